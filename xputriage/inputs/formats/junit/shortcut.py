"""Reads the test cases that are written exactly as pytest writes them, and spares expat those.

They are nearly all of a nightly's bytes, and one pattern reads them several times as fast.
"""

import re
from collections.abc import Callable

from xputriage.inputs.formats.junit.events import JUnitEvents
from xputriage.inputs.formats.junit.references import unescaped
from xputriage.inputs.keeper import Keeper
from xputriage.messages.tracebacks import without_outer_frames
from xputriage.model.results import Outcome
from xputriage.support.files import decode

CASE_START = b"<testcase "
# ASCII with nothing that needs decoding.
_PLAIN = r"[ !#-%'-;=-~]"
# A whole pass or skip, or a failure up to its text.
_PLAIN_CASE = re.compile(
    rf'<testcase classname="([^"]*)" name="({_PLAIN}+)" time="([0-9.]*)"(?: />|><(?:'
    r'skipped type="pytest\.(skip|xfail)" message="[^"]*"(?: />|>[^<]*</skipped>)</testcase>'
    r'|(failure|error) message="([^"]*)">))'
)
_ENDS = {"failure": "</failure></testcase>", "error": "</error></testcase>"}
_PLAIN_CLASSNAME = re.compile(f"{_PLAIN}*")
_OUTCOMES: dict[str | None, Outcome] = {None: "passed", "skip": "skipped", "xfail": "xfailed"}


class NotPlainError(Exception):
    """What looks like a test case may not be one, so expat must read the whole file."""


class Shortcut:
    """Gives plain cases straight to `events`, and all that lies between them to `parse`."""

    def __init__(self, events: JUnitEvents, keeper: Keeper, parse: Callable[[bytes], int]) -> None:
        self._events, self._keeper, self._parse = events, keeper, parse
        self._classnames: set[str] = set()
        self._between_cases = False

    def feed(self, piece: bytes) -> None:
        # Latin-1 maps bytes to characters one to one, whatever the file's encoding.
        data, events = piece.decode("latin-1"), self._events
        done = position = 0
        while found := _PLAIN_CASE.search(data, position):
            classname, name, time, skip, tag, message = found.groups()
            start, position = found.span()
            # Searching for one character passes over a traceback far faster than a pattern does.
            if tag and not data.startswith(_ENDS[tag], end := data.find("<", position)):
                continue
            if start > done:
                self._gap(data[done:start])
            if classname not in self._classnames or not self._between_cases:
                self._admit(classname)
            if tag:
                text = data[position:end]
                if self._keeper.is_full:
                    text = without_outer_frames(text)
                events.add_failed((classname, name, time), tag, _decoded(message), _decoded(text))
                position = end + len(_ENDS[tag])
            else:
                events.add_plain(classname, name, time, _OUTCOMES[skip])
            done = position
        self._gap(data[done:])

    def _admit(self, classname: str) -> None:
        if not (self._between_cases and _PLAIN_CLASSNAME.fullmatch(classname)):
            raise NotPlainError
        self._classnames.add(classname)

    def _gap(self, text: str) -> None:
        # In a comment or CDATA a test case is only text.
        if "!" in text and "<!" in text:
            raise NotPlainError
        self._parse(text.encode("latin-1"))
        if markup := text.rstrip():
            self._between_cases = self._events.is_between_cases and markup.endswith(">")


def _decoded(text: str) -> str:
    if not text.isascii() or "\r" in text:
        text = decode(text.encode("latin-1"))
    return unescaped(text)
