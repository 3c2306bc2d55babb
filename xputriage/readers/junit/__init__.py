"""Reads JUnit XML as a stream, and falls back on repair where it is not well-formed."""

import re
from collections.abc import Iterator, Sequence
from xml.parsers import expat

from xputriage.model.problems import Problem
from xputriage.readers import logs, native
from xputriage.readers.discovery import Source
from xputriage.readers.fragments import Content, Fragment, TextBudget
from xputriage.readers.junit.events import JUnitHandler, RefusedXmlError
from xputriage.readers.junit.fragment import JUnitFragment
from xputriage.readers.junit.repair import CASE_START, XmlHandler, read_with_repair
from xputriage.readers.junit.shortcut import NotPlainError, Shortcut
from xputriage.util import limits
from xputriage.util.files import decode
from xputriage.util.text import format_count

_JUNIT_TAG = re.compile(r"(?:^|>)\s*<test(?:suites?|case)[\s/>]", re.M)
_OTHER_ENCODING = re.compile(rb"""<\?xml[^>]*encoding=["'](?!utf-8)""", re.I)
# Small enough to fit the CPU's cache.
_PIECE_SIZE = 128 * limits.KIB
# The last two are raised for encodings that expat does not have.
_EXPAT_ERRORS = (expat.ExpatError, LookupError, ValueError)


class _LongTagError(Exception):
    """A tag is too long for expat, which parses an unfinished one again with each piece."""


def can_read(source: Source, head: str) -> bool:
    """Return whether the file starts like JUnit XML."""
    if not source.named and source.extension in logs.NEVER_LOGS:
        return False
    tag = _JUNIT_TAG.search(head)
    if tag is None:
        return "<!ENTITY" in head and "<!DOCTYPE test" in head
    if source.extension == ".xml":
        return True
    # The log reader finds the reports in a log, and tells them from a test's output.
    return head.lstrip().startswith("<") and not logs.LOG_START.search(head, 0, tag.start())


def read(source: Source, budget: TextBudget) -> Sequence[Content]:
    """Read a report, and any text around it as a log."""
    contents, other_text = read_junit(source, budget)
    if not other_text:
        return contents
    return [*contents, *logs.read(source.make_part(other_text), budget)]


def read_junit(source: Source, budget: TextBudget) -> tuple[Sequence[Fragment | Problem], str]:
    """Return a fragment for each `<testsuite>`, and any text that stands outside the XML."""
    runner = native.identify_runner(decode(source.read_head(16 * limits.KIB)))
    try:
        if runner:
            return _read_native_report(source, budget, runner)
        return _read_report(source, budget)
    except RefusedXmlError as refusal:
        message = f"Refused: {refusal}. Get the report again from the test runner."
        return [Problem(source.name, message, kind="unreadable")], ""


def report_oddities(fragments: Sequence[Fragment]) -> list[Problem]:
    """Return one warning for each kind of oddity, since a night has hundreds of reports."""
    reports = [fragment for fragment in fragments if isinstance(fragment, JUnitFragment)]
    warnings = []
    miscounted = [report for report in reports if report.is_miscounted]
    if miscounted:
        message = "Its header's counts differ from the tests that it holds"
        if len(miscounted) > 1:
            message += f" (as in {format_count(len(miscounted) - 1, 'other report')})"
        message += ". Subtests cause this, and so do edits."
        warnings.append(Problem(miscounted[0].source, message))
    retried = [report for report in reports if report.untraced_attempts]
    if retried:
        attempts = format_count(sum(report.untraced_attempts for report in retried), "attempt")
        message = f"{attempts} crashed and ran again; only the run's log can name the tests."
        warnings.append(Problem(retried[0].source, message, kind="retried"))
    return warnings


def _read_report(source: Source, budget: TextBudget) -> tuple[Sequence[Fragment], str]:
    is_utf8 = not _OTHER_ENCODING.search(source.read_head(200))
    try:
        try:
            fragments = _parse_report(source, budget, use_shortcut=is_utf8)
        except NotPlainError:
            return _parse_report(source, budget, use_shortcut=False), ""
        if any(fragment.lacks_cases for fragment in fragments):
            # The shortcut does not check the text that it skips, so damage may hide there.
            checker = expat.ParserCreate()
            for piece in _iter_pieces(source):
                checker.Parse(piece)
        return fragments, ""
    except (*_EXPAT_ERRORS, _LongTagError):
        return read_with_repair(source, JUnitHandler(source.name, budget, is_repaired=True))


def _read_native_report(
    source: Source, budget: TextBudget, runner: str
) -> tuple[Sequence[Fragment], str]:
    # Most runs have no native tests, and their readers take a while to load.
    from xputriage.readers.native.reports import NativeHandler

    handler = NativeHandler(source.name, budget, runner)
    parser = expat.ParserCreate()
    _connect_handler(parser, handler)
    parser.CharacterDataHandler = handler.add_text
    try:
        for chunk in source.chunks():
            parser.Parse(chunk)
        parser.Parse(b"", True)
    except _EXPAT_ERRORS:
        return read_with_repair(source, NativeHandler(source.name, budget, runner))
    return handler.finish(), ""


def _parse_report(source: Source, budget: TextBudget, use_shortcut: bool) -> list[JUnitFragment]:
    parser = expat.ParserCreate()
    handler = JUnitHandler(source.name, budget, parser)
    _connect_handler(parser, handler)
    # Newer expat may hold events back, which would put them out of order with the shortcut's.
    if hasattr(parser, "SetReparseDeferralEnabled"):
        parser.SetReparseDeferralEnabled(False)
    feed = Shortcut(handler, parser.Parse).feed if use_shortcut else parser.Parse
    position = unparsed_size = 0
    try:
        for piece in _iter_pieces(source):
            feed(piece)
            handler.shorten_text()
            unparsed_size += len(piece)
            if parser.CurrentByteIndex != position or CASE_START in piece:
                position = parser.CurrentByteIndex
                unparsed_size = 0
            if unparsed_size > limits.XML_TAG:
                raise _LongTagError
        parser.Parse(b"", True)
    finally:
        # The handlers form a cycle with the parser, which would keep its buffers alive.
        parser.StartElementHandler = parser.EndElementHandler = None
    return handler.finish()


def _connect_handler(parser: expat.XMLParserType, handler: XmlHandler) -> None:
    parser.buffer_text = True
    parser.buffer_size = 64 * limits.KIB
    parser.EntityDeclHandler = _refuse_entities
    parser.StartElementHandler = handler.start
    parser.EndElementHandler = handler.end


def _refuse_entities(*_declaration: object) -> None:
    raise RefusedXmlError("it declares XML entities, which no test runner does")


def _iter_pieces(source: Source) -> Iterator[bytes]:
    """Yield the file in pieces, each of which ends before a test case if it holds one."""
    source.file.seek(0)
    rest = b""
    size = _PIECE_SIZE
    while data := source.file.read(size):
        end = data.rfind(CASE_START)
        if end >= 0:
            size = _PIECE_SIZE
        else:
            # expat parses an unfinished tag again with each piece, so a huge case gets large ones.
            size = min(2 * size, limits.CHUNK)
            end = len(data)
        yield rest + memoryview(data)[:end]
        rest = data[end:]
        source.on_chunk()
    yield rest
