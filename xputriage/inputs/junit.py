"""Reads JUnit XML as a stream, and falls back on repair where it is not well-formed."""

from xml.parsers import expat

from xputriage.inputs.junit_events import JUnitEvents, RefusedXmlError
from xputriage.inputs.junit_suite import JUnitReading
from xputriage.inputs.readings import Keeper
from xputriage.inputs.sources import Source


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
        for chunk in source.chunks():
            parser.Parse(chunk, False)
        parser.Parse(b"", True)
    finally:
        # The handlers form a cycle with the parser, which would keep its buffers alive.
        parser.StartElementHandler = parser.EndElementHandler = None
    return events.finish("")
