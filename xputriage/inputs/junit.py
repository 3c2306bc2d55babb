"""Reads JUnit XML as a stream, and falls back on repair where it is not well-formed."""

import re
from xml.parsers import expat

from xputriage.inputs import limits
from xputriage.inputs.junit_events import JUnitEvents, RefusedXmlError
from xputriage.inputs.junit_suite import JUnitReading
from xputriage.inputs.readings import Keeper
from xputriage.inputs.sources import Source

_PIECE = 128 * limits.KIB
_TRACEBACK = b">Traceback (most recent call last):\n"
_UNINDENTED = re.compile(rb"\n[^ \n]")
_INNER_FRAMES = 400


def read_junit(source: Source, keeper: Keeper) -> list[JUnitReading]:
    """Return a reading for each `<testsuite>`. Raises `RefusedXmlError` for a hostile file."""
    try:
        return _well_formed(source, keeper)
    # The last two are encodings that expat does not have.
    except (expat.ExpatError, LookupError, ValueError):
        from xputriage.inputs.xml_repair import replay

        events = JUnitEvents(source.name, keeper, repaired=True)
        return events.finish(replay(source, events))


def _refuse_entities(*_declaration: object) -> None:
    raise RefusedXmlError("it declares XML entities, which no test runner does")


def _well_formed(source: Source, keeper: Keeper) -> list[JUnitReading]:
    parser = expat.ParserCreate()
    events = JUnitEvents(source.name, keeper, parser)
    parser.buffer_text = True
    parser.buffer_size = 1 << 16
    parser.EntityDeclHandler = _refuse_entities
    parser.StartElementHandler = events.start
    parser.EndElementHandler = events.end
    try:
        source.file.seek(0)
        fed = pending = 0
        # Small pieces stay in the cache. But expat reads an unfinished tag again with each piece.
        while piece := source.file.read(max(_PIECE, pending)):
            piece = _without_outer_frames(piece) if keeper.is_full else piece
            parser.Parse(piece, False)
            fed += len(piece)
            pending = fed - max(parser.CurrentByteIndex, 0)
            source.on_chunk()
        parser.Parse(b"", True)
    finally:
        # The handlers form a cycle with the parser, which would keep its buffers alive.
        parser.StartElementHandler = parser.EndElementHandler = None
    return events.finish("")


def _without_outer_frames(piece: bytes) -> bytes:
    """Frames are most of a bad night's bytes. Those that will not be kept need not be parsed."""
    parts = piece.split(_TRACEBACK)
    for number, part in enumerate(parts):
        error = _UNINDENTED.search(part) if number else None
        if error and error.start() > _INNER_FRAMES:
            cut = part.rfind(b'\n  File "', 0, error.start() - _INNER_FRAMES)
            if cut > 0 and part.startswith(b"  File") and part.find(b"<", 0, cut) < 0:
                parts[number] = b"  [... outer frames left out ...]" + part[cut:]
    return _TRACEBACK.join(parts)
