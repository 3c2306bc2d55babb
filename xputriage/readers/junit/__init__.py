"""JUnit XML."""

import re
from collections.abc import Iterator, Sequence
from xml.parsers import expat

from xputriage.model.problems import Problem
from xputriage.readers import logs, native
from xputriage.readers.discovery import Source
from xputriage.readers.fragments import Content, Fragment, TextBudget
from xputriage.readers.junit.events import JUnitEvents, RefusedXmlError
from xputriage.readers.junit.fragment import JUnitFragment
from xputriage.readers.junit.repair import CASE_START
from xputriage.readers.junit.shortcut import NotPlainError, Shortcut
from xputriage.readers.logs import LOG_START, NEVER_LOGS
from xputriage.util import limits
from xputriage.util.files import decode
from xputriage.util.text import format_count

# JOINED inputs.formats.junit.__init__: JUnit XML.

_JUNIT = re.compile(r"(?:^|>)\s*<test(?:suites?|case)[\s/>]", re.M)


def can_read(source: Source, head: str) -> bool:
    if not source.named and source.extension in NEVER_LOGS:
        return False
    found = _JUNIT.search(head)
    if found is None:
        return "<!ENTITY" in head and "<!DOCTYPE test" in head
    # The reader of logs finds the reports in a log, and tells them from a test's output.
    if source.extension == ".xml":
        return True
    return head.lstrip().startswith("<") and not LOG_START.search(head, 0, found.start())


def read(source: Source, budget: TextBudget) -> Sequence[Content]:

    contents, outside = read_junit(source, budget)
    return [*contents, *(logs.read(source.holding(outside), budget) if outside else ())]


def oddities(fragments: Sequence[Fragment]) -> list[Problem]:
    """A night has hundreds of reports, so each kind of oddity gets one line."""
    reports = [fragment for fragment in fragments if isinstance(fragment, JUnitFragment)]
    warnings = []
    if odd := [report for report in reports if report.miscount]:
        more = f" (as in {format_count(len(odd) - 1, 'other report')})" if len(odd) > 1 else ""
        message = f"Its header's counts differ from the tests that it holds{more}. Subtests cause"
        warnings.append(Problem(odd[0].source, f"{message} this, and so do edits."))
    if odd := [report for report in reports if report.untraced_attempts]:
        attempts = format_count(sum(report.untraced_attempts for report in odd), "attempt")
        message = f"{attempts} crashed and ran again; only the run's log can name the tests."
        warnings.append(Problem(odd[0].source, message, kind="retried"))
    return warnings


# JOINED inputs.formats.junit.reader: Reads JUnit XML as a stream, and falls back on repair where it is not well-formed.

_PIECE = 128 * limits.KIB
_OTHER_ENCODING = re.compile(rb"""<\?xml[^>]*encoding=["'](?!utf-8)""", re.I)


class _LongTagError(Exception):
    """expat reads an unfinished tag again with each mebibyte. Repair reads it once."""


def read_junit(source: Source, budget: TextBudget) -> tuple[Sequence[Fragment | Problem], str]:
    """Return a fragment for each `<testsuite>`, and any text that stands outside the XML."""
    try:
        if runner := native.writer_of(decode(source.head(16 * limits.KIB))):
            return _read_native(source, budget, runner)
        return _read(source, budget)
    except RefusedXmlError as refusal:
        message = f"Refused: {refusal}. Get the report again from the test runner."
        return [Problem(source.name, message, kind="unreadable")], ""


def _read(source: Source, budget: TextBudget) -> tuple[list[JUnitFragment], str]:
    is_utf8 = not _OTHER_ENCODING.search(source.head(200))
    try:
        try:
            fragments = _well_formed(source, budget, with_shortcut=is_utf8)
        except NotPlainError:
            return _well_formed(source, budget, with_shortcut=False), ""
        if any(fragment.is_short for fragment in fragments):
            # The shortcut does not check the text that it passes over. Damage may hide there.
            _check_form(source)
        return fragments, ""
    # The last two are encodings that expat does not have.
    except (expat.ExpatError, _LongTagError, LookupError, ValueError):
        from xputriage.readers.junit.repair import replay

        events = JUnitEvents(source.name, budget, repaired=True)
        damage, outside = replay(source, events)
        return events.finish(damage), outside


def _read_native(source: Source, budget: TextBudget, runner: str) -> tuple[Sequence[Fragment], str]:
    from xputriage.readers.junit.repair import replay
    from xputriage.readers.native.reports import Events

    events, parser = Events(source.name, budget, runner), expat.ParserCreate()
    parser.buffer_text, parser.EntityDeclHandler = True, _refuse_entities
    parser.StartElementHandler, parser.EndElementHandler = events.start, events.end
    parser.CharacterDataHandler = events.text
    try:
        for chunk in source.chunks():
            parser.Parse(chunk)
        parser.Parse(b"", True)
    except (expat.ExpatError, LookupError, ValueError):
        events = Events(source.name, budget, runner)
        damage, outside = replay(source, events)
        return events.finish(damage), outside
    return events.finish(""), ""


def _refuse_entities(*_declaration: object) -> None:
    raise RefusedXmlError("it declares XML entities, which no test runner does")


def _check_form(source: Source) -> None:
    parser = expat.ParserCreate()
    for piece in _pieces(source):
        parser.Parse(piece)


def _well_formed(source: Source, budget: TextBudget, with_shortcut: bool) -> list[JUnitFragment]:
    parser = expat.ParserCreate()
    events = JUnitEvents(source.name, budget, parser)
    parser.buffer_text = True
    parser.buffer_size = 1 << 16
    parser.EntityDeclHandler = _refuse_entities
    parser.StartElementHandler = events.start
    parser.EndElementHandler = events.end
    # Newer expat may hold events back, which would put them out of order with the shortcut's.
    if hasattr(parser, "SetReparseDeferralEnabled"):
        parser.SetReparseDeferralEnabled(False)
    feed = Shortcut(events, budget, parser.Parse).feed if with_shortcut else parser.Parse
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
