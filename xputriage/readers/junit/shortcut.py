"""Reads the test cases that are written exactly as pytest writes them, and spares expat those.

They are nearly all of a nightly's bytes, and one pattern reads them several times as fast.
"""

import re
from collections.abc import Callable

from xputriage.model.ids import NodeId
from xputriage.model.results import Outcome
from xputriage.readers.fragments import TextBudget
from xputriage.readers.junit.events import RESULTS, SPECIAL_MESSAGES, JUnitEvents
from xputriage.readers.junit.fragment import seconds
from xputriage.readers.junit.repair import unescaped
from xputriage.util.files import decode

# ASCII with nothing that needs decoding.
_PLAIN = r"[ !#-%'-;=-~]"
_IS_PLAIN = re.compile(f"{_PLAIN}*")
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
    """Records plain cases itself, and gives all that lies between them to `parse`."""

    def __init__(
        self, events: JUnitEvents, budget: TextBudget, parse: Callable[[bytes], int]
    ) -> None:
        self._events, self._budget, self._parse = events, budget, parse
        self._between_cases = False

    def feed(self, piece: bytes) -> None:
        budget = self._budget
        # Latin-1 maps bytes to characters one to one, whatever the file's encoding.
        cells = _PLAIN_CASE.split(piece.decode("latin-1"))
        rows = zip(*[iter(cells)] * (1 + _PLAIN_CASE.groups), strict=False)
        suite, scopes = self._events.suite, self._scopes()
        known, its_class, its_file = None, "", ""
        for gap, classname, name, file, time, last_file, skip, tag, message, text, extras in rows:
            if gap:
                self._gap(gap)
                suite, scopes, known = self._events.suite, self._scopes(), None
            if tag:
                message, text = _decoded(message), _decoded(text)
            file = file or last_file
            # Neighbours are mostly of one class, and comparing costs less than hashing.
            if not known or classname != its_class or file != its_file:
                known = scopes.get(classname) or (file and scopes.get(f"{file}\0{classname}"))
                its_class, its_file = classname, file
            if (
                not known
                or name in known[1]
                or (" " in name and (file or not suite.is_pytests))
                or (file and name == classname)
                or (tag and message in SPECIAL_MESSAGES)
            ):
                self._start(classname, name, file or "", time)
                self._end(skip, tag, message, text, extras)
                scopes, known = self._scopes(), None
                continue
            # A new test of a known class needs no more than this.
            scope, names = known
            suite.times.append(time)
            if not tag:
                names[name] = _OUTCOMES[skip]
                if skip and suite.trail:
                    suite.note_skip(scope, name)
                continue
            names[name], key = RESULTS[tag], NodeId(scope, name)
            suite.failures[key] = [budget.make_failure(suite.source, message, text, seconds(time))]
            suite.note_failure(key)
            if extras:
                suite.add_output(key, 0, budget.keep_output("\n".join(_outputs(extras))))
        self._gap(cells[-1])

    def _scopes(self) -> dict[str, tuple[str, dict[str, Outcome]]]:
        """Return the classes to which a test can be added with no events."""
        is_ready = self._between_cases and not self._events.awaits_name
        return self._events.suite.scopes if is_ready else {}

    def _start(self, classname: str, name: str, file: str, time: str) -> None:
        if not (self._between_cases and _IS_PLAIN.fullmatch(classname + file)):
            raise NotPlainError
        case = {"classname": classname, "name": name, "time": time}
        self._events.start("testcase", {**case, "file": file} if file else case)

    def _end(self, skip: str | None, tag: str | None, message: str, text: str, extras: str) -> None:
        if skip:
            self._element("skipped", {"type": f"pytest.{skip}"}, "")
        elif tag:
            self._element(tag, {"message": message}, text)
            for printed in _outputs(extras):
                self._element("system-out", {}, printed)
        self._events.end("testcase")

    def _element(self, tag: str, attributes: dict[str, str], text: str) -> None:
        self._events.start(tag, attributes)
        self._events.text(text)
        self._events.end(tag)

    def _gap(self, text: str) -> None:
        # In a comment or CDATA a test case is only text.
        if "!" in text and "<!" in text:
            raise NotPlainError
        self._parse(text.encode("latin-1"))
        if markup := text.rstrip():
            self._between_cases = self._events.is_between_cases and markup.endswith(">")


def _outputs(extras: str) -> list[str]:
    return list(map(_decoded, _OUTPUT_TEXT.findall(extras)))


def _decoded(text: str) -> str:
    if not text.isascii() or "\r" in text:
        text = decode(text.encode("latin-1"))
    return unescaped(text) if "&" in text else text
