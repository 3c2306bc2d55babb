"""Spares expat the two things that make up most of a nightly: plain cases, and outer frames."""

import re
from collections.abc import Callable

from xputriage.inputs.junit_events import JUnitEvents
from xputriage.model.results import Outcome

CASE_START = b"<testcase "
# A pass or a skip exactly as pytest writes it, with a name that needs no decoding.
_PLAIN_CASE = re.compile(
    r"""<testcase classname="([^"]*)" name="([ !#-%'-;=-~]+)" time="([0-9.]*)"(?: />|>"""
    r"""<skipped type="pytest\.(skip|xfail)" message="[^"]*"(?: />|>[^<]*</skipped>)</testcase>)"""
)
_PLAIN_CLASSNAME = re.compile(r"[ !#-%'-;=-~]*")
_OUTCOMES: dict[str | None, Outcome] = {None: "passed", "skip": "skipped", "xfail": "xfailed"}
_TRACEBACK = b">Traceback (most recent call last):\n"
_UNINDENTED = re.compile(rb"\n[^ \n]")
_INNER_FRAMES = 300


class NotPlainError(Exception):
    """What looks like a test case may not be one, so expat must read the whole file."""


class PlainCases:
    """Gives plain cases straight to `events`, and all that lies between them to `parse`."""

    def __init__(self, events: JUnitEvents, parse: Callable[[bytes], object]) -> None:
        self._events, self._parse = events, parse
        self._classnames: set[str] = set()
        self._between_cases = False

    def feed(self, piece: bytes) -> None:
        # Latin-1 maps bytes to characters one to one, whatever the file's encoding.
        parts = _PLAIN_CASE.split(piece.decode("latin-1"))
        add, fields = self._events.add_plain, iter(parts)
        for gap, classname, name, time, skip in zip(*[fields] * 5, strict=False):
            if gap:
                self._gap(gap)
            if classname not in self._classnames or not self._between_cases:
                if not (self._between_cases and _PLAIN_CLASSNAME.fullmatch(classname)):
                    raise NotPlainError
                self._classnames.add(classname)
            add(classname, name, time, _OUTCOMES[skip])
        self._gap(parts[-1])

    def _gap(self, text: str) -> None:
        # In a comment or CDATA a test case is only text.
        if "!" in text and "<!" in text:
            raise NotPlainError
        self._parse(text.encode("latin-1"))
        if markup := text.rstrip():
            self._between_cases = self._events.is_between_cases and markup.endswith(">")


def without_outer_frames(piece: bytes) -> bytes:
    """Frames are most of a bad night's bytes. Those that will not be kept need not be parsed."""
    parts = piece.split(_TRACEBACK)
    for number, part in enumerate(parts):
        error = _UNINDENTED.search(part) if number else None
        if error and error.start() > _INNER_FRAMES:
            cut = part.rfind(b'\n  File "', 0, error.start() - _INNER_FRAMES)
            if cut > 0 and part.startswith(b"  File") and part.find(b"<", 0, cut) < 0:
                parts[number] = b"  [... outer frames left out ...]" + part[cut:]
    return _TRACEBACK.join(parts)
