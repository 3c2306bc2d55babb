"""Known failures in YAML, where an entry can name its cause, device, issue and expiry."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from datetime import date, datetime
from typing import TYPE_CHECKING

from xputriage.errors import XputriageError
from xputriage.known_failures.entries import Entry, KnownFailures
from xputriage.known_failures.formats.cases_block import parse_case_line
from xputriage.known_failures.formats.edits import Edits, TextPosition, TextSpan
from xputriage.known_failures.patterns import LITERAL_STAR
from xputriage.model.ids import NodeId
from xputriage.util.yamlfile import Section, parse_yaml

if TYPE_CHECKING:
    import yaml

_KEYS = ("tests", "suite", "cause", "message", "device", "issue", "expires", "flaky")
_FIRST_LINE = re.compile(rf"%YAML|- +\{{? *(?:{'|'.join(_KEYS)}|test) *:(?: |$)")


def is_yaml_list(text: str) -> bool:
    """Whether a file starts as a list in this format does, whatever its extension."""
    for line in map(str.strip, text.split("\n")):
        if line.strip("-") and not line.startswith("#"):
            return _FIRST_LINE.match(line) is not None
    return False


def parse_yaml_list(text: str, source: str) -> KnownFailures:
    """Return an entry for each test of each item. Any mistake is an error."""
    document = parse_yaml(text, source)
    if document is None:
        return KnownFailures()
    if not isinstance(document, list) or not all(isinstance(item, Section) for item in document):
        raise XputriageError(
            f"{source}: not a list of known failures. Start each entry with '- tests:'."
        )
    return KnownFailures(tuple(entry for item in document for entry in _parse_item(item)))


def _parse_item(item: Section) -> Iterator[Entry]:
    item.allow_only(_KEYS)
    tests = _read_texts(item, "tests")
    if not tests:
        raise item.error("tests", "'tests' is missing; add a node id or a list of them.")
    template = Entry(
        item.locate(),
        text="",
        kind="test",
        suite=_read_text(item, "suite"),
        causes=_read_texts(item, "cause"),
        message=_read_text(item, "message"),
        devices=_read_texts(item, "device"),
        issue=item.get_text("issue", ""),
        expires=_read_expiry(item),
        flaky=item.get_flag("flaky"),
    )
    for test in tests:
        if not any(map(str.isalnum, test)) and not template.names_a_cause:
            message = f"'{test}' would excuse everything. Add 'cause' or 'message'."
            raise item.error("tests", message)
        yield _parse_test(test, template)


def _parse_test(text: str, template: Entry) -> Entry:
    """Parse a pattern with `*`, a `suite,classname,name` or a node id."""
    head, bracket, parameters = text.partition("[")
    name = head.replace("\\", "/") + bracket + parameters
    if "*" in name.replace(LITERAL_STAR, ""):
        return replace(template, text=text, kind="glob", name=name)
    if LITERAL_STAR in name:
        text = name = name.replace(LITERAL_STAR, "*")
    case = parse_case_line(text, template.source)
    if case:
        suite = template.suite or case.suite
        return replace(
            template, text=text, kind="case", scope=case.scope, name=case.name, suite=suite
        )
    test = NodeId.parse_typed(name)
    return replace(template, text=text, scope=test.scope, name=test.name)


def _read_texts(item: Section, key: str) -> tuple[str, ...]:
    """Return a key's texts. A key left empty is an error, as it would silently widen the entry."""
    texts = tuple(text.strip() for text in item.get_texts(key))
    if key in item and not (texts and all(texts)):
        raise item.error(key, f"'{key}' is empty. Give it a value or remove it.")
    return texts


def _read_text(item: Section, key: str) -> str:
    if not _read_texts(item, key):
        return ""
    return item.get_text(key)


def _read_expiry(item: Section) -> date | None:
    if "expires" not in item:
        return None
    value = item["expires"]
    if isinstance(value, datetime):
        return value.date()
    if isinstance(value, date):
        return value
    try:
        return datetime.strptime(str(value), "%Y-%m-%d").date()
    except ValueError:
        raise item.error("expires", "'expires' must be a date such as 2027-01-31.") from None


def remove_tests(edits: Edits, _entries: Sequence[Entry], removed: Collection[int]) -> None:
    """Remove the entries' tests, and each item that has none left."""
    import yaml

    document = yaml.compose(edits.text, yaml.SafeLoader)
    assert isinstance(document, yaml.SequenceNode)
    emptied_items = set()
    first_entry = 0
    for item_index, item in enumerate(document.value):
        # A merge key may supply `tests`. The item's own come last, and override those.
        yaml.constructor.SafeConstructor().flatten_mapping(item)
        tests = [value for key, value in item.value if key.value == "tests"][-1]
        count = 1
        if isinstance(tests, yaml.SequenceNode):
            count = len(tests.value)
        indexes = {index for index in range(count) if first_entry + index in removed}
        first_entry += count
        if len(indexes) == count:
            emptied_items.add(item_index)
        elif indexes:
            _remove_items(edits, tests, indexes)
    _remove_items(edits, document, emptied_items)


def _remove_items(edits: Edits, sequence: "yaml.SequenceNode", indexes: Collection[int]) -> None:
    spans = [_get_span(item) for item in sequence.value]
    if sequence.flow_style:
        edits.remove_items(spans, indexes, is_tuple=False)
        return
    for index in indexes:
        start, end = spans[index]
        # The item's dash may be on a line above it.
        first = start.line
        while first > 1 and not edits.lines[first].lstrip().startswith("-"):
            first -= 1
        # A block of text ends where the next line starts.
        last = end.line
        if not edits.lines[last][: end.column].strip():
            last -= 1
        for number in range(first, last + 1):
            if not edits.lines[number].lstrip().startswith("#"):
                edits.remove_lines([number])


def _get_span(node: "yaml.Node") -> TextSpan:
    import yaml

    # To the parser a block ends only at the next thing after its comments, so take its last value.
    last = node
    while isinstance(last, yaml.CollectionNode) and not last.flow_style:
        if isinstance(last, yaml.MappingNode):
            _, last = last.value[-1]
        else:
            last = last.value[-1]
    start, end = node.start_mark, last.end_mark
    return TextSpan(
        TextPosition(start.line + 1, start.column), TextPosition(end.line + 1, end.column)
    )
