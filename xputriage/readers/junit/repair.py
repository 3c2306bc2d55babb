"""Recovers JUnit's elements from text that is not well-formed XML. It expands no entity.

This is hand-written because lxml's recovery loses failures.
"""

import re
import sys
from collections.abc import Sequence
from functools import lru_cache
from typing import Protocol

from xputriage.readers.discovery import Source
from xputriage.readers.fragments import Fragment
from xputriage.util import limits
from xputriage.util.files import decode, decode_chunks
from xputriage.util.regex import compile_lazily
from xputriage.util.text import shorten

CASE_START = b"<testcase "
_ELEMENTS = (
    b"testsuites|testsuite|testcase|failure|error|skipped|system-out|system-err|properties|property"
    b"|rerunFailure|rerunError|rerun|flakyFailure|flakyError"
)
_MARKUP = compile_lazily(
    rb"<(?:(?P<slash>/?)(?P<tag>" + _ELEMENTS + rb")(?![\w:.-])|!\[CDATA\[|!--)"
)
_ATTRIBUTE = compile_lazily(rb"""\s*([\w:.-]{1,200})\s{0,9}=\s{0,9}(["'])""")
_TAG_END = compile_lazily(rb"\s*(?P<slash>/?)>")
# An unescaped quote inside a value is not followed by another attribute or by the tag's end.
_AFTER_VALUE = rb"""(?=\s{0,99}(?:/?>|$)|\s{1,99}[\w:.-]{1,200}\s{0,9}=\s{0,9}["'])"""
_VALUE_END = {quote: re.compile(quote + _AFTER_VALUE) for quote in (b'"', b"'")}
_PROLOGUE = compile_lazily(r"<\?xml[^>\n]*>")
_ENTITIES = {"lt": "<", "gt": ">", "quot": '"', "apos": "'", "amp": "&"}
_REFERENCE = compile_lazily(r"&(lt|gt|quot|apos|amp|#[0-9]{1,7}|#x[0-9a-fA-F]{1,6});")
_LITERAL_ENDS = {b"<![CDATA[": b"]]>", b"<!--": b"-->"}
_CONTAINERS = ("testsuites", "testsuite", "testcase")
_TEXT_ELEMENTS = ("failure", "error", "skipped", "system-out", "system-err")
_CUT = "It is cut short, so the results after the cut are missing. Get the whole report."
_GARBLED = "Part of it is garbled, so results may be missing. Get the report again."


class XmlHandler(Protocol):
    """Turns a report's elements into fragments, whether expat or the repair finds them."""

    def start(self, tag: str, attributes: dict[str, str]) -> None: ...

    def add_text(self, text: str) -> None: ...

    def end(self, tag: str) -> None: ...

    def abandon_case(self) -> None:
        """End a case that is cut or garbled: a failure in it stands, but it has not passed."""

    def finish(self, damage: str = "") -> Sequence[Fragment]:
        """Return what was read. `damage` tells the user what is missing, if anything is."""


def read_with_repair(source: Source, handler: XmlHandler) -> tuple[Sequence[Fragment], str]:
    """Return what can be recovered, and any text that stands outside the XML."""
    data = bytearray()
    for text in decode_chunks(source.chunks()):
        data += text.encode("utf-8", "replace")
    parser = _LenientParser(data, handler)
    fragments = handler.finish(parser.parse())
    return fragments, _PROLOGUE.sub("", decode(bytes(parser.other_text))).strip()


class _LenientParser:
    """Each `_parse_` method starts at a position, and returns the one at which to go on."""

    def __init__(self, data: bytearray, handler: XmlHandler) -> None:
        self._data = data
        self._handler = handler
        self._open_tags: list[str] = []
        self._damage = ""
        self._has_suite = False
        self._next_positions: dict[bytes, int] = {}
        self.other_text = bytearray()

    def parse(self) -> str:
        """Send the elements to the handler. Return a description of the damage, if any."""
        position = 0
        while markup := _MARKUP.search(self._data, position):
            self._take_text(self._data[position : markup.start()])
            if not markup["tag"]:
                position = self._parse_literal(markup.end(), _LITERAL_ENDS[bytes(markup[0])])
            elif markup["slash"]:
                position = self._parse_end_tag(markup["tag"].decode(), markup.end())
            else:
                position = self._parse_start_tag(markup["tag"].decode(), markup.end())
        rest = self._data[position:]
        self._take_text(rest)
        # A second document can be cut inside its prologue.
        if self._open_tags or not self._has_suite or rest.lstrip().startswith(b"<"):
            return _CUT
        return self._damage

    def _take_text(self, text: bytearray) -> None:
        if not text:
            return
        if not self._open_tags:
            self.other_text += text
        elif self._open_tags[-1] not in _CONTAINERS:
            self._handler.add_text(_decode_escaped(text))
        elif text.strip():
            self._note_garbled()

    def _parse_literal(self, start: int, closer: bytes) -> int:
        """Parse a CDATA section or a comment."""
        end = self._find_next(closer, start)
        if end == len(self._data):
            return start
        if closer == b"]]>":
            self._handler.add_text(decode(bytes(self._data[start:end])))
        elif self._open_tags and self._find_next(b"<failure", start) < end:
            # An unescaped `<!--` in a traceback is no comment.
            return start
        return end + len(closer)

    def _parse_start_tag(self, tag: str, position: int) -> int:
        attributes: dict[str, str] = {}
        position = self._parse_attributes(position, attributes)
        tag_end = _TAG_END.match(self._data, position)
        if tag in _CONTAINERS:
            self._close_tags_inside("testsuite", "testsuites")
        elif self._open_tags and self._open_tags[-1] in _TEXT_ELEMENTS and not attributes:
            self._handler.add_text(f"<{tag}")
            return position
        if not tag_end:
            self._damage = _GARBLED
            if tag not in ("failure", "error"):
                return position
        self._has_suite |= tag.startswith("testsuite")
        self._handler.start(tag, attributes)
        self._open_tags.append(tag)
        if not tag_end:
            return position
        if tag_end["slash"]:
            self._handler.end(self._open_tags.pop())
        return tag_end.end()

    def _parse_attributes(self, position: int, attributes: dict[str, str]) -> int:
        data = self._data
        # A value that was never closed must not swallow the next test case.
        limit = self._find_next(CASE_START, position)
        while opening := _ATTRIBUTE.match(data, position):
            name = opening[1].decode()
            closing = _VALUE_END[bytes(opening[2])].search(data, opening.end(), limit)
            if not closing:
                attributes[name] = _decode_escaped(data[opening.end() : limit])
                return limit
            attributes[name] = _decode_escaped(data[opening.end() : closing.start()])
            position = closing.end()
        return position

    def _parse_end_tag(self, tag: str, position: int) -> int:
        tag_end = _TAG_END.match(self._data, position)
        if not tag_end:
            return position
        if tag in self._open_tags:
            self._close_tags_inside(tag)
            self._handler.end(self._open_tags.pop())
        elif tag in (*_CONTAINERS, "failure", "error"):
            self._damage = _GARBLED
        return tag_end.end()

    def _close_tags_inside(self, *tags: str) -> None:
        while self._open_tags and self._open_tags[-1] not in tags:
            self._note_garbled()
            self._handler.end(self._open_tags.pop())

    def _note_garbled(self) -> None:
        self._damage = _GARBLED
        if self._open_tags[-1] == "testcase":
            # The garbled part may have been its failure.
            self._handler.abandon_case()

    def _find_next(self, text: bytes, start: int) -> int:
        """Return the next position of `text`, or the end. No stretch is searched twice."""
        position = self._next_positions.get(text, -1)
        if position < start:
            position = self._data.find(text, start)
            if position < 0:
                position = len(self._data)
            self._next_positions[text] = position
        return position


def _decode_escaped(data: bytearray) -> str:
    return unescape_xml(shorten(decode(bytes(data).replace(b"\0", b"")), limits.TEXT))


def unescape_xml(text: str) -> str:
    """Resolve XML's own references. Any other `&` stays as it is."""
    if "&" not in text:
        return text
    # One pass over a traceback takes half as long as a `replace` for each reference.
    pieces = _REFERENCE.split(text)
    pieces[1::2] = map(_resolve_reference, pieces[1::2])
    return "".join(pieces)


@lru_cache(maxsize=256)
def _resolve_reference(name: str) -> str:
    if name in _ENTITIES:
        return _ENTITIES[name]
    base = 10
    if name.startswith("#x"):
        base = 16
    code = int(name.lstrip("#x"), base)
    if 0 < code <= sys.maxunicode:
        return chr(code)
    return ""
