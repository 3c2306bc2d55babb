"""Looks for one rule's patterns in the text of one failure."""

from functools import lru_cache
from typing import NamedTuple

from xputriage.messages.status.codes import load_codes
from xputriage.model.causes import Fact
from xputriage.rules.facts import DERIVATIONS, to_fact
from xputriage.rules.rule import Search
from xputriage.support.patterns import Pattern, Span
from xputriage.support.text import fit_on_line

_BEFORE_MATCH, _AFTER_MATCH, _LONGEST_FACT = 120, 600, 200


@lru_cache(maxsize=1024)
def _tidy(line: bytes) -> str:
    return fit_on_line(line.decode("utf-8", "ignore"), 400)


class Text(NamedTuple):
    """What a test raised, or what it printed."""

    original: bytes
    # The same length as the original, with what is no evidence blanked.
    masked: bytes
    # What is known of the texts of its shape: by the id of a search, where that finds what.
    layouts: dict[int, "Layout | None"]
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


# Where the rule matched, and its facts.
Found = tuple[Span, dict[str, Fact]]
# A fact itself, or where it stands: in which of a failure's two texts, and at which bytes.
_Place = Fact | tuple[int, slice]
Layout = tuple[Span, dict[str, _Place]]


def _capture(each: Pattern, data: bytes, places: dict[str, _Place], which: int = 0) -> Span | None:
    spans = each.search(data)
    if spans is None:
        return None
    for name, number in each.groups:
        start, end = spans[number]
        if start < end and name not in places:
            places[name] = which, slice(start, min(end, start + _LONGEST_FACT))
    return spans[0]


def _locate(search: Search, text: Text, places: dict[str, _Place]) -> Span | None:
    """Return the place of the first pattern that matches, or else of the first code."""
    span = None
    for each in search.match:
        if each in text.present and (span is None or each.groups):
            place = _capture(each, text.masked, places)
            span = span or place
    if search.status and text.codes:
        seen = [(place, name) for name, place in text.codes.items() if name in search.status]
        if seen:
            place, name = min(seen)
            places["status"], places["code"] = name, load_codes()[name].number
            span = span or place
    return span


def _layout(search: Search, text: Text, more: bytes, printed: bool) -> Layout | None:
    data = text.masked
    for each in search.unless:
        if each.search(data) or (printed and each.search(more)):
            return None
    required: dict[str, _Place] = {}
    for each in search.requires:
        if not (_capture(each, data, required) or (printed and _capture(each, more, required, 1))):
            return None
    places: dict[str, _Place] = {}
    span = _locate(search, text, places)
    if span is None:
        return None
    places = required | places
    for each in search.extract:
        # A later pattern is another spelling, needed only for facts that are still missing.
        if not places.keys() >= each.name_set and not _capture(each, data, places) and more:
            _capture(each, more, places, 1)
    return span, places


def _ignores_digits(search: Search) -> bool:
    patterns = (*search.match, *search.requires, *search.unless, *search.extract)
    return not search.status and all(each.ignores_digits for each in patterns)


def find(search: Search, text: Text, other: Text | None, printed: bool) -> Found | None:
    """Search `text`. The failure's `other` text adds facts, and decides only if it was raised."""
    texts = text.masked, other.masked if other else b""
    if other is None and id(search) in text.layouts:
        layout = text.layouts[id(search)]
    else:
        layout = _layout(search, text, texts[1], printed)
        if other is None and _ignores_digits(search):
            text.layouts[id(search)] = layout
    if layout is None:
        return None
    facts = {
        name: to_fact(name, texts[place[0]][place[1]]) if isinstance(place, tuple) else place
        for name, place in layout[1].items()
    }
    for name in search.derive:
        facts.update(DERIVATIONS[name].derive(facts))
    return layout[0], facts
