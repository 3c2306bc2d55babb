"""Reads the test cases that are written exactly as pytest writes them, and spares expat those.

They are nearly all of a nightly's bytes, and one pattern reads them several times as fast.
"""

import re
from collections.abc import Callable

from xputriage.model.results import Outcome
from xputriage.readers.junit.events import SPECIAL_MESSAGES, JUnitHandler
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
    rf'|<(failure|error) message="([^"]*)">([^<]*)</\7>({_EXTRAS}|)</testcase>))'
)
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
        """Read the next piece of the file. This is the program's hottest loop."""
        handler = self._handler
        # Latin-1 maps bytes to characters one to one, whatever the file's encoding.
        cells = _PLAIN_CASE.split(piece.decode("latin-1"))
        # Each row is the text before a case, and then the pattern's groups.
        rows = zip(*[iter(cells)] * (1 + _PLAIN_CASE.groups), strict=False)
        in_class = False
        current_classname = current_file = ""
        for gap, classname, name, file, time, last_file, skip, tag, message, text, extras in rows:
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
            if tag:
                message = _decode_text(message)
                text = _decode_text(text)
                is_plain = is_plain and message not in SPECIAL_MESSAGES
            if not (is_plain and handler.add_plain_case(name, time, _OUTCOMES[skip])):
                self._start_case(classname, name, file or "", time)
                self._end_case(skip, tag, message, text, extras)
                in_class = False
            elif tag:
                handler.fail_plain_case(name, tag, message, text, _find_outputs(extras))
        self._parse_gap(cells[-1])

    def _parse_gap(self, text: str) -> None:
        # In a comment or CDATA, a test case is only text.
        if "!" in text and "<!" in text:
            raise NotPlainError
        self._parse(text.encode("latin-1"))
        markup = text.rstrip()
        if markup:
            self._is_between_cases = self._handler.is_between_cases and markup.endswith(">")

    def _start_case(self, classname: str, name: str, file: str, time: str) -> None:
        if not (self._is_between_cases and _PLAIN_TEXT.fullmatch(classname + file)):
            raise NotPlainError
        attributes = {"classname": classname, "name": name, "time": time, "file": file}
        self._handler.start("testcase", attributes)

    def _end_case(self, skip: str, tag: str, message: str, text: str, extras: str) -> None:
        if skip:
            self._send_element("skipped", {"type": f"pytest.{skip}"}, "")
        elif tag:
            self._send_element(tag, {"message": message}, text)
            for output in _find_outputs(extras):
                self._send_element("system-out", {}, output)
        self._handler.end("testcase")

    def _send_element(self, tag: str, attributes: dict[str, str], text: str) -> None:
        self._handler.start(tag, attributes)
        self._handler.add_text(text)
        self._handler.end(tag)


def _find_outputs(extras: str) -> list[str]:
    if not extras:
        return []
    return [_decode_text(output) for output in _OUTPUT_TEXT.findall(extras)]


def _decode_text(text: str) -> str:
    if not text.isascii() or "\r" in text:
        text = decode(text.encode("latin-1"))
    return unescape_xml(text)
