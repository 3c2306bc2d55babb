"""Known failures in YAML, where an entry can name its cause, device, issue and expiry."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from datetime import date, datetime

import yaml

from xputriage.errors import XputriageError
from xputriage.known_failures.entries import Entry, KnownFailures
from xputriage.known_failures.formats.cases_block import parse_case_line
from xputriage.known_failures.formats.edits import Edits, Span
from xputriage.known_failures.patterns import LITERAL_STAR
from xputriage.model.ids import NodeId
from xputriage.util.yamlfile import Section, parse_yaml

_KEYS = ("tests", "suite", "cause", "message", "device", "issue", "expires", "flaky")
_FIRST_LINE = re.compile(rf"%YAML|- +\{{? *(?:{'|'.join(_KEYS)}|test) *:(?: |$)")


def has_yaml(text: str) -> bool:
    lines = (line.strip() for line in text.split("\n"))
    first = next((line for line in lines if line.strip("-") and not line.startswith("#")), "")
    return _FIRST_LINE.match(first) is not None


def parse_yaml_list(text: str, source: str) -> KnownFailures:
    document = parse_yaml(text, source)
    if document is None:
        return KnownFailures()
    if not isinstance(document, list) or not all(isinstance(item, Section) for item in document):
        raise XputriageError(
            f"{source}: not a list of known failures. Start each entry with '- tests:'."
        )
    return KnownFailures(tuple(entry for section in document for entry in _entries(section)))


def _entries(section: Section) -> Iterator[Entry]:
    section.allow_only(_KEYS)
    tests = _filled(section, "tests")
    if not tests:
        raise section.error("tests", "'tests' is missing; add a node id or a list of them.")
    shared = Entry(
        section.where(),
        "",
        "test",
        suite=section.text("suite") if _filled(section, "suite") else "",
        causes=_filled(section, "cause"),
        message=section.text("message") if _filled(section, "message") else "",
        devices=_filled(section, "device"),
        issue=section.text("issue", ""),
        expires=_expiry(section),
        flaky=section.flag("flaky"),
    )
    for test in tests:
        if not any(map(str.isalnum, test)) and not shared.names_a_cause:
            raise section.error(
                "tests", f"'{test}' would excuse everything. Add 'cause' or 'message'."
            )
        head, bracket, parameters = test.partition("[")
        written = head.replace("\\", "/") + bracket + parameters
        if LITERAL_STAR in parameters and "*" not in written.replace(LITERAL_STAR, ""):
            written = test = written.replace(LITERAL_STAR, "*")
            is_pattern = False
        else:
            is_pattern = "*" in written
        if is_pattern:
            yield replace(shared, text=test, kind="glob", name=written)
        elif case := parse_case_line(test, shared.source):
            where = shared.suite or case.suite
            yield replace(
                shared, text=test, kind="case", scope=case.scope, name=case.name, suite=where
            )
        else:
            scope, name = NodeId.typed(written)
            yield replace(shared, text=test, scope=scope, name=name)


def _filled(section: Section, key: str) -> tuple[str, ...]:
    """Return a key's texts. A key left empty would silently widen the entry."""
    texts = tuple(text.strip() for text in section.texts(key))
    if key in section and not (texts and all(texts)):
        raise section.error(key, f"'{key}' is empty. Give it a value or remove it.")
    return texts


def _expiry(section: Section) -> date | None:
    if "expires" not in section:
        return None
    value = section["expires"]
    if isinstance(value, date):
        return value.date() if isinstance(value, datetime) else value
    try:
        return datetime.strptime(str(value), "%Y-%m-%d").date()
    except ValueError:
        raise section.error("expires", "'expires' must be a date such as 2027-01-31.") from None


def remove_tests(edits: Edits, _entries: Sequence[Entry], gone: Collection[int]) -> None:
    """An item whose tests all go, goes whole."""
    document = yaml.compose(edits.text, yaml.SafeLoader)
    assert isinstance(document, yaml.SequenceNode)
    first, emptied = 0, set()
    for number, section in enumerate(document.value):
        tests = next(value for key, value in section.value if key.value == "tests")
        count = len(tests.value) if isinstance(tests, yaml.SequenceNode) else 1
        places = {at for at in range(count) if first + at in gone}
        first += count
        if len(places) == count:
            emptied.add(number)
        elif places:
            _remove_items(edits, tests, places)
    _remove_items(edits, document, emptied)


def _remove_items(edits: Edits, sequence: yaml.SequenceNode, places: Collection[int]) -> None:
    spans = [_span(item) for item in sequence.value]
    if sequence.flow_style:
        edits.drop_items(spans, places, is_tuple=False)
        return
    for (first, _), (last, column) in (spans[at] for at in places):
        while first > 1 and not edits.lines[first].lstrip().startswith("-"):
            first -= 1
        # A block of text ends where the next line starts.
        numbers = range(first, last + bool(edits.lines[last][:column].strip()))
        edits.drop(n for n in numbers if not edits.lines[n].lstrip().startswith("#"))


def _span(node: yaml.Node) -> Span:
    """A block ends, for the parser, only at the next thing after its comments."""
    last = node
    while isinstance(last, yaml.CollectionNode) and not last.flow_style:
        last = last.value[-1][1] if isinstance(last, yaml.MappingNode) else last.value[-1]
    start, end = node.start_mark, last.end_mark
    return Span((start.line + 1, start.column), (end.line + 1, end.column))
