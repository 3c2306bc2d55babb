"""Reads the test cases that are written exactly as pytest writes them, and spares expat those.

They are nearly all of a nightly's bytes, and one pattern reads them several times as fast.
"""

import re
from collections.abc import Callable

from xputriage.files import decode
from xputriage.inputs.junit.events import JUnitEvents
from xputriage.inputs.junit.references import unescaped
from xputriage.inputs.readings import Keeper
from xputriage.inputs.tracebacks import without_outer_frames
from xputriage.model.results import Outcome

CASE_START = b"<testcase "
# ASCII with nothing that needs decoding.
_PLAIN = r"[ !#-%'-;=-~]"
_PLAIN_CASE = re.compile(
    rf'<testcase classname="([^"]*)" name="({_PLAIN}+)" time="([0-9.]*)"(?: />|><(?:'
    r'skipped type="pytest\.(skip|xfail)" message="[^"]*"(?: />|>[^<]*</skipped>)'
    r'|(failure|error) message="([^"]*)">([^<]*)</\5>)</testcase>)'
)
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
        parts = _PLAIN_CASE.split(piece.decode("latin-1"))
        events, fields = self._events, iter(parts)
        for gap, classname, name, time, skip, tag, message, text in zip(
            *[fields] * 8, strict=False
        ):
            if gap:
                self._gap(gap)
            if classname not in self._classnames or not self._between_cases:
                if not (self._between_cases and _PLAIN_CLASSNAME.fullmatch(classname)):
                    raise NotPlainError
                self._classnames.add(classname)
            if not tag:
                events.add_plain(classname, name, time, _OUTCOMES[skip])
                continue
            if self._keeper.is_full:
                text = without_outer_frames(text)
            events.add_failed((classname, name, time), tag, _decoded(message), _decoded(text))
        self._gap(parts[-1])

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
