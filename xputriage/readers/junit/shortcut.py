"""Reads the test cases that are written exactly as pytest writes them, and spares expat those.

They are nearly all of a nightly's bytes, and one pattern reads them several times as fast.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import compress, count, pairwise
from operator import ne
from typing import Any

from xputriage.model.results import Outcome
from xputriage.readers.junit.events import SPECIAL_MESSAGES, FailureElement, JUnitHandler
from xputriage.readers.junit.repair import unescape_xml
from xputriage.util.files import decode

# ASCII with nothing that needs decoding.
_PLAIN = r"[ !#-%'-;=-~]"
_PLAIN_TEXT = re.compile(f"{_PLAIN}*")
# Only our own properties mean anything.
_PROPERTIES = r'<properties>(?:<property name="(?!xputriage)[^"]*" value="[^"]*" />)*</properties>'
_EXTRAS = rf"(?:<system-out>[^<]*</system-out>|<system-err>[^<]*</system-err>|{_PROPERTIES})+"
_OUTPUT_TEXT = re.compile(r"<system-(?:out|err)>([^<]*)")
# `(?:x|)` is `(?:x)?`, which costs `re` more. PyTorch puts `file` last, and pytest before `time`.
_PLAIN_CASE = re.compile(
    rf'<testcase classname="([^"]+)" name="({_PLAIN}+)" (?:file="([^"]+)" (?:line="[0-9]*" |)|)'
    rf'time="([0-9.]*)"(?: file="([^"]+)"|)(?: />|>(?:{_PROPERTIES}|)(?:'
    r'(?:<skipped type="pytest\.(skip|xfail)" message="[^"]*"(?: />|>[^<]*</skipped>)|)'
    rf"(?:</testcase>|{_EXTRAS}</testcase>)"
    rf'|<((?:failure message="[^"]*">[^<]*</failure>|error message="[^"]*">[^<]*</error>)'
    rf"(?:{_EXTRAS}|))</testcase>))"
)
# A row has the text before a case, and then the pattern's groups.
_ROW = 1 + _PLAIN_CASE.groups
_GAP, _CLASSNAME, _NAME, _FILE, _TIME, _LAST_FILE, _SKIP, _FAILURE = range(_ROW)
# Fewer cases are recorded more quickly one by one.
_SHORTEST_RUN = 8
_OUTCOMES: dict[str | None, Outcome] = {None: "passed", "skip": "skipped", "xfail": "xfailed"}


class NotPlainError(Exception):
    """What looks like a test case may not be one, so expat must read the whole file."""


class Shortcut:
    """Gives plain cases straight to the handler, and all that lies between them to `parse`."""

    def __init__(self, handler: JUnitHandler, parse: Callable[[bytes], int]) -> None:
        self._handler = handler
        self._parse = parse
        self._is_between_cases = False

    def feed(self, piece: bytes) -> None:
        """Read the next piece of the file."""
        # Latin-1 maps bytes to characters one to one, whatever the file's encoding.
        cells = _PLAIN_CASE.split(piece.decode("latin-1"))
        last_gap = cells.pop()
        done = 0
        for start, end in _find_runs(cells):
            self._add_cases(cells[done:start])
            done = start
            if self._add_run(cells, start, end):
                done = end
        self._add_cases(cells[done:])
        if last_gap:
            self._parse_gap(last_gap)

    def _add_run(self, cells: list[Any], start: int, end: int) -> bool:
        """Record a run of cases at once. Return False if any of them needs more than that."""
        classname = cells[start + _CLASSNAME]
        file = cells[start + _FILE] or cells[start + _LAST_FILE]
        names = cells[start + _NAME : end : _ROW]
        if not (self._is_between_cases and self._handler.enter_class(classname, file)):
            return False
        if (file or not self._handler.suite.is_from_pytest) and " " in "".join(names):
            return False
        if file and classname in names:
            return False
        outcomes = list(map(_OUTCOMES.__getitem__, cells[start + _SKIP : end : _ROW]))
        return self._handler.add_plain_run(names, cells[start + _TIME : end : _ROW], outcomes)

    def _add_cases(self, cells: list[Any]) -> None:
        handler = self._handler
        rows = zip(*[iter(cells)] * _ROW, strict=True)
        in_class = False
        current_classname = current_file = ""
        for gap, classname, name, file, time, last_file, skip, failure in rows:
            if gap:
                self._parse_gap(gap)
                in_class = False
            file = file or last_file
            # Neighbours are mostly of one class, and comparing costs less than hashing.
            if not in_class or classname != current_classname or file != current_file:
                in_class = self._is_between_cases and handler.enter_class(classname, file)
                current_classname = classname
                current_file = file
            # A subtest, a fixture, a CTest test or one of pytest's own errors needs the events.
            is_plain = in_class
            if " " in name and (file or not handler.suite.is_from_pytest):
                is_plain = False
            if file and name == classname:
                is_plain = False
            element = None
            if failure:
                element = _parse_failure(failure)
                is_plain = is_plain and element.message not in SPECIAL_MESSAGES
            if not (is_plain and handler.add_plain_case(name, time, _OUTCOMES[skip])):
                self._start_case(classname, name, file or "", time)
                self._end_case(skip, element)
                in_class = False
            elif element:
                handler.fail_plain_case(name, element)

    def _parse_gap(self, text: str) -> None:
        # In a comment or CDATA, a test case is only text.
        if "!" in text and "<!" in text:
            raise NotPlainError
        self._handler.finish_plain_cases()
        self._parse(text.encode("latin-1"))
        markup = text.rstrip()
        if markup:
            self._is_between_cases = self._handler.is_between_cases and markup.endswith(">")

    def _start_case(self, classname: str, name: str, file: str, time: str) -> None:
        if not (self._is_between_cases and _PLAIN_TEXT.fullmatch(classname + file)):
            raise NotPlainError
        attributes = {"classname": classname, "name": name, "time": time, "file": file}
        self._handler.finish_plain_cases()
        self._handler.start("testcase", attributes)

    def _end_case(self, skip: str, failure: FailureElement | None) -> None:
        if skip:
            self._send_element("skipped", {"type": f"pytest.{skip}"}, "")
        elif failure:
            self._send_element(failure.tag, {"message": failure.message}, failure.text)
            for output in failure.outputs:
                self._send_element("system-out", {}, output)
        self._handler.end("testcase")

    def _send_element(self, tag: str, attributes: dict[str, str], text: str) -> None:
        self._handler.start(tag, attributes)
        self._handler.add_text(text)
        self._handler.end(tag)


def _find_runs(cells: Sequence[str | None]) -> Iterator[tuple[int, int]]:
    """Yield the cells of each long run of cases that follow one of their class, and do not fail."""
    breaks = {0, len(cells)}
    for column in (_GAP, _FAILURE):
        breaks.update(compress(count(0, _ROW), cells[column::_ROW]))
    for column in (_CLASSNAME, _FILE, _LAST_FILE):
        values = cells[column::_ROW]
        if values and values.count(values[0]) < len(values):
            breaks.update(compress(count(_ROW, _ROW), map(ne, values[1:], values)))
    for first, end in pairwise(sorted(breaks)):
        if end - first > _SHORTEST_RUN * _ROW:
            yield first + _ROW, end


def _parse_failure(markup: str) -> FailureElement:
    """Parse `failure message="...">...</failure>`, and the output that follows it."""
    message_start = markup.index('"') + 1
    message_end = markup.index('"', message_start)
    text_end = markup.index("<", message_end)
    return FailureElement(
        markup[: message_start - len(' message="')],
        _decode_text(markup[message_start:message_end]),
        _decode_text(markup[message_end + len('">') : text_end]),
        list(map(_decode_text, _OUTPUT_TEXT.findall(markup, text_end))),
    )


def _decode_text(text: str) -> str:
    if not text.isascii() or "\r" in text:
        text = decode(text.encode("latin-1"))
    return unescape_xml(text)
