"""Looks for one rule's patterns in the text of one failure."""

from functools import lru_cache
from typing import NamedTuple

from xputriage.messages.status.codes import all_codes
from xputriage.model.causes import Fact
from xputriage.rules.facts import DERIVATIONS, to_fact
from xputriage.rules.rule import Search
from xputriage.support.patterns import Pattern, Span
from xputriage.support.text import one_line

_BEFORE_MATCH, _AFTER_MATCH, _LONGEST_FACT = 120, 600, 200


@lru_cache(maxsize=1024)
def _tidy(line: bytes) -> str:
    return one_line(line.decode("utf-8", "ignore"), 400)


class Text(NamedTuple):
    """What a test raised, or what it printed."""

    original: bytes
    # The same length as the original, with what is no evidence blanked.
    masked: bytes
    # The `shape_of` the masked text, if that is short enough to remember.
    shape: bytes
    # The `match` patterns that occur in it.
    present: list[Pattern]
    codes: dict[str, Span]

    def line_at(self, span: Span) -> str:
        """Return the line, or lines, of a match. A very long line is cut around the match."""
        data, (start, end) = self.original, span
        while start < end - 1 and data[start] == 10:
            start += 1
        first = data.rfind(b"\n", 0, start) + 1
        last = data.find(b"\n", max(start, end - 1), start + _AFTER_MATCH)
        cut = start - first > 2 * _BEFORE_MATCH
        line = data[
            start - _BEFORE_MATCH if cut else first : start + _AFTER_MATCH if last < 0 else last
        ]
        return "..." * cut + _tidy(line)


_NO_TEXT = Text(b"", b"", b"", [], {})


class Found(NamedTuple):
    span: Span
    facts: dict[str, Fact]


def _places(each: Pattern, data: bytes) -> tuple[Span, list[tuple[str, slice]]] | None:
    """Return where a pattern matches, and where the facts that it captures stand."""
    spans = each.search(data)
    if spans is None:
        return None
    named = ((name, *spans[number]) for name, number in each.groups)
    return spans[0], [(name, slice(a, min(b, a + _LONGEST_FACT))) for name, a, b in named if a < b]


_places_in_shape = lru_cache(maxsize=16384)(_places)


def _capture(each: Pattern, text: Text, facts: dict[str, Fact]) -> Span | None:
    data, shape = text.masked, text.shape
    found = _places_in_shape(each, shape) if shape and each.ignores_digits else _places(each, data)
    if found is None:
        return None
    for name, place in found[1]:
        if name not in facts:
            facts[name] = to_fact(name, data[place])
    return found[0]


def _locate(search: Search, text: Text, facts: dict[str, Fact]) -> Span | None:
    """Return the place of the first pattern that matches, or else of the first code."""
    span = None
    for each in search.match:
        if each in text.present and (span is None or each.groups):
            place = _capture(each, text, facts)
            span = span or place
    if search.status and text.codes:
        seen = [(place, name) for name, place in text.codes.items() if name in search.status]
        if seen:
            place, name = min(seen)
            facts["status"], facts["code"] = name, all_codes()[name].number
            span = span or place
    return span


def find(search: Search, text: Text, other: Text | None, printed: bool) -> Found | None:
    """Search `text`. The failure's `other` text adds facts, and decides only if it was raised."""
    more = other or _NO_TEXT
    for each in search.unless:
        if _capture(each, text, {}) or (printed and _capture(each, more, {})):
            return None
    required: dict[str, Fact] = {}
    for each in search.requires:
        if not (_capture(each, text, required) or (printed and _capture(each, more, required))):
            return None
    facts: dict[str, Fact] = {}
    span = _locate(search, text, facts)
    if span is None:
        return None
    if required:
        facts = required | facts
    for each in search.extract:
        # A later pattern is another spelling, needed only for facts that are still missing.
        if not facts.keys() >= each.name_set and not _capture(each, text, facts) and more.masked:
            _capture(each, more, facts)
    for name in search.derive:
        facts.update(DERIVATIONS[name].derive(facts))
    return Found(span, facts)
