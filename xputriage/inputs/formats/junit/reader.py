"""Reads JUnit XML as a stream, and falls back on repair where it is not well-formed."""

import re
from collections.abc import Iterator, Sequence
from xml.parsers import expat

from xputriage.inputs.discovery.files import Source
from xputriage.inputs.formats import native
from xputriage.inputs.formats.junit.events import JUnitEvents, RefusedXmlError
from xputriage.inputs.formats.junit.fragment import JUnitFragment
from xputriage.inputs.formats.junit.shortcut import CASE_START, NotPlainError, Shortcut
from xputriage.inputs.fragments import Fragment
from xputriage.inputs.keeper import TextBudget
from xputriage.model.problems import Problem
from xputriage.support import limits
from xputriage.support.files import decode

_PIECE = 128 * limits.KIB
_OTHER_ENCODING = re.compile(rb"""<\?xml[^>]*encoding=["'](?!utf-8)""", re.I)


class _LongTagError(Exception):
    """expat reads an unfinished tag again with each mebibyte. Repair reads it once."""


def read_junit(source: Source, keeper: TextBudget) -> tuple[Sequence[Fragment | Problem], str]:
    """Return a fragment for each `<testsuite>`, and any text that stands outside the XML."""
    try:
        if runner := native.writer_of(decode(source.head(16 * limits.KIB))):
            return _read_native(source, keeper, runner)
        return _read(source, keeper)
    except RefusedXmlError as refusal:
        message = f"Refused: {refusal}. Get the report again from the test runner."
        return [Problem(source.name, message, kind="unreadable")], ""


def _read(source: Source, keeper: TextBudget) -> tuple[list[JUnitFragment], str]:
    is_utf8 = not _OTHER_ENCODING.search(source.head(200))
    try:
        try:
            fragments = _well_formed(source, keeper, with_shortcut=is_utf8)
        except NotPlainError:
            return _well_formed(source, keeper, with_shortcut=False), ""
        if any(fragment.is_short for fragment in fragments):
            # The shortcut does not check the text that it passes over. Damage may hide there.
            _check_form(source)
        return fragments, ""
    # The last two are encodings that expat does not have.
    except (expat.ExpatError, _LongTagError, LookupError, ValueError):
        from xputriage.inputs.formats.junit.repair import replay

        events = JUnitEvents(source.name, keeper, repaired=True)
        damage, outside = replay(source, events)
        return events.finish(damage), outside


def _read_native(source: Source, keeper: TextBudget, runner: str) -> tuple[Sequence[Fragment], str]:
    from xputriage.inputs.formats.junit.repair import replay
    from xputriage.inputs.formats.native.reports import Events

    events, parser = Events(source.name, keeper, runner), expat.ParserCreate()
    parser.buffer_text, parser.EntityDeclHandler = True, _refuse_entities
    parser.StartElementHandler, parser.EndElementHandler = events.start, events.end
    parser.CharacterDataHandler = events.text
    try:
        for chunk in source.chunks():
            parser.Parse(chunk)
        parser.Parse(b"", True)
    except (expat.ExpatError, LookupError, ValueError):
        events = Events(source.name, keeper, runner)
        damage, outside = replay(source, events)
        return events.finish(damage), outside
    return events.finish(""), ""


def _refuse_entities(*_declaration: object) -> None:
    raise RefusedXmlError("it declares XML entities, which no test runner does")


def _check_form(source: Source) -> None:
    parser = expat.ParserCreate()
    for piece in _pieces(source):
        parser.Parse(piece)


def _well_formed(source: Source, keeper: TextBudget, with_shortcut: bool) -> list[JUnitFragment]:
    parser = expat.ParserCreate()
    events = JUnitEvents(source.name, keeper, parser)
    parser.buffer_text = True
    parser.buffer_size = 1 << 16
    parser.EntityDeclHandler = _refuse_entities
    parser.StartElementHandler = events.start
    parser.EndElementHandler = events.end
    # Newer expat may hold events back, which would put them out of order with the shortcut's.
    if hasattr(parser, "SetReparseDeferralEnabled"):
        parser.SetReparseDeferralEnabled(False)
    feed = Shortcut(events, keeper, parser.Parse).feed if with_shortcut else parser.Parse
    place = waiting = 0
    try:
        for piece in _pieces(source):
            feed(piece)
            events.bound_text()
            is_stuck = parser.CurrentByteIndex == place and CASE_START not in piece
            place, waiting = parser.CurrentByteIndex, waiting + len(piece) if is_stuck else 0
            if waiting > limits.XML_TAG:
                raise _LongTagError
        parser.Parse(b"", True)
    finally:
        # The handlers form a cycle with the parser, which would keep its buffers alive.
        parser.StartElementHandler = parser.EndElementHandler = None
    return events.finish("")


def _pieces(source: Source) -> Iterator[bytes]:
    """Yield pieces that fit the cache, and that end before a test case where they hold one."""
    source.file.seek(0)
    rest, size = b"", _PIECE
    while data := source.file.read(size):
        end = data.rfind(CASE_START)
        # expat reads an unfinished tag again with each piece, so a huge case gets large pieces.
        size = _PIECE if end >= 0 else min(2 * size, limits.CHUNK)
        end = len(data) if end < 0 else end
        yield rest + memoryview(data)[:end]
        rest = data[end:]
        source.on_chunk()
    yield rest
