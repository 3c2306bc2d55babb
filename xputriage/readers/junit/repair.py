"""Recovers JUnit's elements from text that is not well-formed XML. It expands no entity."""

import re
import sys
from typing import Protocol

from xputriage.readers.discovery import Source
from xputriage.util import limits
from xputriage.util.files import decode, decode_chunks
from xputriage.util.text import shorten

# JOINED inputs.formats.junit.references: Resolves XML's own references, for the readers that do without expat. It expands no entity.

_NUMERIC = re.compile(r"&#(?:([0-9]{1,7})|x([0-9a-fA-F]{1,6}));")


def unescaped(text: str) -> str:
    """Any other `&` stays as it is."""
    # Each search for one character spares a far slower one for several.
    text = text.replace("&#10;", "\n") if "#" in text else text
    if "&" in text:
        text = text.replace("&lt;", "<").replace("&gt;", ">")
    if "&" in text:
        text = text.replace("&quot;", '"').replace("&apos;", "'")
        # Last, or the `&` that it gives would start another reference.
        text = _NUMERIC.sub(_character, text).replace("&amp;", "&")
    return text


def _character(found: re.Match[str]) -> str:
    code = int(found[1]) if found[1] else int(found[2], 16)
    return "&amp;" if code == ord("&") else chr(code) if 0 < code <= sys.maxunicode else ""


# JOINED inputs.formats.junit.repair: Recovers JUnit's elements from text that is not well-formed XML. It expands no entity.

_ELEMENTS = (
    b"testsuites|testsuite|testcase|failure|error|skipped|system-out|system-err|properties|property"
    b"|rerunFailure|rerunError|rerun|flakyFailure|flakyError"
)
_MARKUP = re.compile(rb"<(?:(/?)(" + _ELEMENTS + rb")(?![\w:.-])|!\[CDATA\[|!--)")
_ATTRIBUTE = re.compile(rb"""\s*([\w:.-]{1,200})\s{0,9}=\s{0,9}(["'])""")
_TAG_END = re.compile(rb"\s*(/?)>")
# An unescaped quote inside a value is not followed by another attribute or by the tag's end.
_AFTER_VALUE = rb"""(?=\s{0,99}(?:/?>|$)|\s{1,99}[\w:.-]{1,200}\s{0,9}=\s{0,9}["'])"""
_VALUE_END = {quote: re.compile(quote + _AFTER_VALUE) for quote in (b'"', b"'")}
_PROLOGUE = re.compile(r"<\?xml[^>\n]*>")
_CONTAINERS = ("testsuites", "testsuite", "testcase")
_TEXT_ELEMENTS = ("failure", "error", "skipped", "system-out", "system-err")
_CUT = "It is cut short, so the results after the cut are missing. Get the whole report."
_GARBLED = "Part of it is garbled, so results may be missing. Get the report again."


class Listener(Protocol):
    def start(self, tag: str, attributes: dict[str, str]) -> None: ...

    def text(self, text: str) -> None: ...

    def end(self, tag: str) -> None: ...

    def abandon_case(self) -> None: ...


def replay(source: Source, events: Listener) -> tuple[str, str]:
    """Send what can be recovered to `events`. Return what is missing, and what is not XML."""
    data = bytearray()
    for text in decode_chunks(source.chunks()):
        data += text.encode("utf-8", "replace")
    replayed = _Replay(data, events)
    return replayed.run(), _PROLOGUE.sub("", decode(b"".join(replayed.outside))).strip()


def _text(data: bytes | bytearray) -> str:
    text = shorten(decode(bytes(data).replace(b"\0", b"")), limits.TEXT)
    return unescaped(text)


class _Replay:
    def __init__(self, data: bytearray, events: Listener) -> None:
        self._data, self._events = data, events
        self._open: list[str] = []
        self._damage = ""
        self._seen_suite = False
        self.outside: list[bytes] = []
        self._found: dict[bytes, int] = {}

    def run(self) -> str:
        data, position = self._data, 0
        while found := _MARKUP.search(data, position):
            self._between(position, found.start())
            if not found[2]:
                position = self._literal(found.end(), cdata=found[0].endswith(b"["))
            elif found[1]:
                position = self._end_tag(found[2].decode(), found.end())
            else:
                position = self._start_tag(found[2].decode(), found.end())
        self._between(position, len(data))
        # A second document can be cut inside its prologue.
        cut = self._open or not self._seen_suite or data[position:].lstrip().startswith(b"<")
        return _CUT if cut else self._damage

    def _find(self, text: bytes, start: int) -> int:
        """Return the next place of `text`, or the end. No stretch is searched twice."""
        if self._found.get(text, -1) < start:
            place = self._data.find(text, start)
            self._found[text] = len(self._data) if place < 0 else place
        return self._found[text]

    def _between(self, start: int, end: int) -> None:
        if start == end:
            return
        if not self._open:
            self.outside.append(bytes(self._data[start:end]))
        elif self._open[-1] not in _CONTAINERS:
            self._events.text(_text(self._data[start:end]))
        elif self._data[start:end].strip():
            self._damage = _GARBLED
            if self._open[-1] == "testcase":
                # What is garbled may have been its failure.
                self._events.abandon_case()

    def _literal(self, start: int, cdata: bool) -> int:
        closer = b"]]>" if cdata else b"-->"
        end = self._find(closer, start)
        if end == len(self._data):
            return start
        if cdata:
            self._events.text(decode(bytes(self._data[start:end])))
        elif self._find(b"<failure", start) < end and self._open:
            # Unescaped `<!--` in a traceback is no comment.
            return start
        return end + len(closer)

    def _start_tag(self, tag: str, position: int) -> int:
        attributes, position = self._attributes(position)
        closing = _TAG_END.match(self._data, position)
        if tag in _CONTAINERS:
            self._close_down_to("testsuite", "testsuites")
        elif self._open and self._open[-1] in _TEXT_ELEMENTS and not attributes:
            self._events.text(f"<{tag}")
            return position
        if not closing:
            self._damage = _GARBLED
            if tag not in ("failure", "error"):
                return position
        self._seen_suite = self._seen_suite or tag.startswith("testsuite")
        self._events.start(tag, attributes)
        self._open.append(tag)
        if closing and closing[1]:
            self._events.end(self._open.pop())
        return closing.end() if closing else position

    def _attributes(self, position: int) -> tuple[dict[str, str], int]:
        data, attributes = self._data, {}
        # A value that was never closed must not swallow the next test case.
        limit = self._find(CASE_START, position)
        while found := _ATTRIBUTE.match(data, position):
            end = _VALUE_END[bytes(found[2])].search(data, found.end(), limit)
            attributes[found[1].decode()] = _text(data[found.end() : end.start() if end else limit])
            if not end:
                return attributes, limit
            position = end.end()
        return attributes, position

    def _end_tag(self, tag: str, position: int) -> int:
        closing = _TAG_END.match(self._data, position)
        if not closing:
            return position
        if tag in self._open:
            self._close_down_to(tag)
            self._events.end(self._open.pop())
        elif tag in (*_CONTAINERS, "failure", "error"):
            self._damage = _GARBLED
        return closing.end()

    def _close_down_to(self, *tags: str) -> None:
        while self._open and self._open[-1] not in tags:
            self._damage = _GARBLED
            if self._open[-1] == "testcase":
                self._events.abandon_case()
            self._events.end(self._open.pop())


CASE_START = b"<testcase "
