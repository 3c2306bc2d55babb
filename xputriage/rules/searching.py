"""Looks for the rules' patterns in the text of a failure.

A `Scanner` narrows hundreds of rules to the few whose `match` or `status` may occur in a text.
`run_search` then applies one rule's whole search, and captures its facts.

Thousands of messages in a night differ only in their figures. Texts that are equal once each digit
is a zero have one *shape*, and a pattern without digits matches all of them at the same offsets.
Both steps therefore cache their results by shape, which makes such messages three times as fast.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import cached_property, lru_cache
from itertools import product
from typing import Literal, NamedTuple

from xputriage.messages.non_evidence import PRINTED_MASKS, RAISED_MASKS, Mask, blank_masks
from xputriage.messages.status_codes import SPELLINGS, Spelling, find_codes, load_codes
from xputriage.model.causes import Fact
from xputriage.rules.facts import DERIVATIONS, parse_fact
from xputriage.rules.rule import Rule, RuleSearch
from xputriage.util import limits
from xputriage.util.keywords import KeywordFilter, KeywordTable
from xputriage.util.patterns import Pattern, PatternSet, Span, encode, get_pattern, mask_digits
from xputriage.util.text import fit_on_line, strip_colours

TextKind = Literal["raised", "printed"]

_MASKS = {"raised": RAISED_MASKS, "printed": PRINTED_MASKS}
# An automaton builds its states as texts need them. Small ones of like patterns need far fewer.
_PATTERNS_PER_SET = 50
_MAX_CACHED_SHAPES = 4096
_MAX_SHAPE_LENGTH = 2000
# A long text has the words of many patterns. After so much of such text, automata pay off.
_MAX_LONG_TEXT_BY_WORDS = 128 * limits.KIB
_MAX_FACT_LENGTH = 200
# How much of a very long line is quoted.
_BYTES_BEFORE_MATCH = 120
_BYTES_AFTER_MATCH = 600


class _Capture(NamedTuple):
    """Where the text of a fact stands."""

    offsets: slice
    in_other_text: bool


class _Offsets(NamedTuple):
    """Where a search matched, and where its facts stand. A status code's are given as values."""

    span: Span
    facts: dict[str, _Capture | Fact]


class _Shape(NamedTuple):
    """What holds for all texts of one shape."""

    # The patterns without digits that occur, and the pack's others whose words do.
    hits: tuple[Pattern, ...]
    # By the `id` of each search without digits that has been run.
    offsets: dict[int, _Offsets | None]


class ScannedText(NamedTuple):
    """What a test raised, or what it printed, ready to be searched."""

    kind: TextKind
    original: bytes
    # The same length as the original, with what is no evidence blanked.
    masked: bytes
    shape: _Shape
    # The `match` patterns that may occur in it.
    patterns: list[Pattern]
    # Each status code in it by name, with its first place.
    codes: dict[str, Span]
    # The rules that may match it, highest priority first.
    rules: list[Rule]

    def quote_line(self, span: Span) -> str:
        """Return the line, or lines, of a match. A very long line is cut around the match."""
        data = self.original
        start, end = span
        while start < end - 1 and data.startswith(b"\n", start):
            start += 1
        line_start = data.rfind(b"\n", 0, start) + 1
        line_end = data.find(b"\n", max(start, end - 1), start + _BYTES_AFTER_MATCH)
        if line_end < 0:
            line_end = start + _BYTES_AFTER_MATCH
        if start - line_start > 2 * _BYTES_BEFORE_MATCH:
            return "..." + _decode_line(data[start - _BYTES_BEFORE_MATCH : line_end])
        return _decode_line(data[line_start:line_end])


@lru_cache(maxsize=1024)
def _decode_line(line: bytes) -> str:
    return fit_on_line(line.decode("utf-8", "ignore"), 400)


# All rules at once


class _Candidates(NamedTuple):
    """What may apply to a text, given the patterns that occur in it."""

    patterns: list[Pattern]
    masks: list[Mask]
    spellings: list[Spelling]
    rules: list[Rule]


class RuleIndex(NamedTuple):
    """The ids of rules, by what they look for."""

    # By the source of each pattern of `match`.
    by_pattern: dict[str, list[str]]
    by_code: dict[str, list[str]]
    # Those whose `when` asks about the test, the suite or the device.
    conditional: list[str]


def index_rules(rules: Iterable[Rule]) -> RuleIndex:
    """Return the index of these rules."""
    index = RuleIndex(defaultdict(list), defaultdict(list), [])
    for rule in rules:
        for pattern in rule.search.match:
            index.by_pattern[pattern.source].append(rule.id)
        for name in sorted(rule.search.status):
            index.by_code[name].append(rule.id)
        if rule.when:
            index.conditional.append(rule.id)
    return index


class Pack(NamedTuple):
    """Rules that were indexed beforehand. One is parsed only once a text has its words."""

    ids: frozenset[str]
    parse_rule: Callable[[str], Rule]
    rule_index: RuleIndex
    keywords: KeywordTable


NO_PACK = Pack(
    frozenset(), dict[str, Rule]().__getitem__, index_rules(()), KeywordTable([], {}, [])
)


class Scanner:
    """Finds the rules, masks and status codes that may apply to a text.

    The pack's patterns are mostly found by their words, and all others by automata.
    """

    def __init__(
        self, index: RuleIndex, pack: Pack, list_rules: Callable[[Iterable[str]], list[Rule]]
    ) -> None:
        self._indexes = (index, pack.rule_index)
        self._list_rules = list_rules
        self._keywords = pack.keywords
        self._keyword_filter = KeywordFilter(pack.keywords)
        self._long_text_size = 0
        self._sources = {*index.by_pattern, *pack.keywords.wordless}
        self._sources.update(mask.trigger.source for mask in (*RAISED_MASKS, *PRINTED_MASKS))
        self._sources.update(spelling.trigger.source for spelling in SPELLINGS)
        patterns = [get_pattern(source) for source in sorted(self._sources)]
        self._shape_patterns = [pattern for pattern in patterns if pattern.ignores_digits]
        self._digit_patterns = [pattern for pattern in patterns if not pattern.ignores_digits]
        self._shape_set = PatternSet(self._shape_patterns, size=_PATTERNS_PER_SET)
        self._digit_set = PatternSet(self._digit_patterns, size=_PATTERNS_PER_SET)
        self._get_shape = lru_cache(_MAX_CACHED_SHAPES)(self._make_shape)
        # A night has few distinct combinations of hits.
        self._get_candidates = lru_cache(maxsize=None)(self._select_candidates)

    def scan(self, text: str, kind: TextKind, excluded: tuple[Rule, ...]) -> ScannedText:
        """Prepare a text for searching, and list the rules that may match it."""
        original = encode(strip_colours(text).replace("\r\n", "\n"))
        masked = original
        shape, candidates = self._find_candidates(original, kind)
        if candidates.masks:
            masked = blank_masks(original, candidates.masks)
            shape, candidates = self._find_candidates(masked, kind)
        rules = candidates.rules
        codes = find_codes(masked, candidates.spellings)
        if codes:
            ids: list[str] = []
            for index, name in product(self._indexes, codes):
                ids += index.by_code.get(name, ())
            rules = _rank_rules(rules + self._list_rules(ids), kind)
        if excluded:
            rules = [rule for rule in rules if rule not in excluded]
        return ScannedText(kind, original, masked, shape, candidates.patterns, codes, rules)

    def _find_candidates(self, data: bytes, kind: TextKind) -> tuple[_Shape, _Candidates]:
        if len(data) <= _MAX_SHAPE_LENGTH:
            shape = self._get_shape(mask_digits(data))
        else:
            shape = self._make_shape(data)
        digit_hits = tuple(self._digit_set.search(data))
        return shape, self._get_candidates(kind, shape.hits, digit_hits)

    def _make_shape(self, data: bytes) -> _Shape:
        hits = [self._shape_patterns[position] for position in self._shape_set.search(data)]
        if len(data) > _MAX_SHAPE_LENGTH:
            self._long_text_size += len(data)
            if self._long_text_size > _MAX_LONG_TEXT_BY_WORDS:
                patterns, pattern_set = self._pack_automata
                hits += [patterns[position] for position in pattern_set.search(data)]
                return _Shape(tuple(hits), {})
        for source in self._keyword_filter.search(data):
            pattern = get_pattern(source)
            if source not in self._sources and (not pattern.ignores_digits or pattern.search(data)):
                hits.append(pattern)
        return _Shape(tuple(hits), {})

    @cached_property
    def _pack_automata(self) -> tuple[list[Pattern], PatternSet]:
        patterns = list(map(get_pattern, sorted(set(self._keywords.sources) - self._sources)))
        return patterns, PatternSet(patterns, size=_PATTERNS_PER_SET)

    def _select_candidates(
        self, kind: TextKind, shape_hits: tuple[Pattern, ...], digit_hits: tuple[int, ...]
    ) -> _Candidates:
        patterns = [*shape_hits, *(self._digit_patterns[position] for position in digit_hits)]
        ids: list[str] = []
        for index, pattern in product(self._indexes, patterns):
            ids += index.by_pattern.get(pattern.source, ())
        return _Candidates(
            patterns=patterns,
            masks=[mask for mask in _MASKS[kind] if mask.trigger in patterns],
            spellings=[spelling for spelling in SPELLINGS if spelling.trigger in patterns],
            rules=_rank_rules(self._list_rules(ids), kind),
        )


def _rank_rules(rules: Iterable[Rule], kind: TextKind) -> list[Rule]:
    """Return the rules that look at this kind of text, highest priority first."""
    in_scope = {rule for rule in rules if rule.scope in (kind, "both")}
    return sorted(in_scope, key=lambda rule: (-rule.priority, rule.id))


# One rule's search


class SearchHit(NamedTuple):
    """Where a search matched, and the facts that it captured and derived."""

    span: Span
    facts: dict[str, Fact]


def run_search(
    search: RuleSearch, text: ScannedText, other: ScannedText | None
) -> SearchHit | None:
    """Search one of a failure's two texts. The `other` one adds facts.

    If the other text is what was raised, it also counts for `requires` and `unless`.
    """
    if other:
        other_data = other.masked
        offsets = _find_offsets(search, text, other_data)
    else:
        other_data = b""
        offsets = _find_offsets_by_shape(search, text)
    if offsets is None:
        return None
    facts = {}
    for name, source in offsets.facts.items():
        if not isinstance(source, _Capture):
            facts[name] = source
        elif source.in_other_text:
            facts[name] = parse_fact(name, other_data[source.offsets])
        else:
            facts[name] = parse_fact(name, text.masked[source.offsets])
    for name in search.derive:
        facts.update(DERIVATIONS[name].derive(facts))
    return SearchHit(offsets.span, facts)


def _find_offsets_by_shape(search: RuleSearch, text: ScannedText) -> _Offsets | None:
    cached = text.shape.offsets
    if id(search) in cached:
        return cached[id(search)]
    offsets = _find_offsets(search, text, b"")
    patterns = (*search.match, *search.requires, *search.unless, *search.extract)
    if not search.status and all(pattern.ignores_digits for pattern in patterns):
        cached[id(search)] = offsets
    return offsets


def _find_offsets(search: RuleSearch, text: ScannedText, other_data: bytes) -> _Offsets | None:
    data = text.masked
    other_counts = text.kind == "printed"
    for pattern in search.unless:
        if pattern.search(data) or (other_counts and pattern.search(other_data)):
            return None
    required_facts: dict[str, _Capture | Fact] = {}
    for pattern in search.requires:
        span = _capture_facts(pattern, data, required_facts)
        if not span and other_counts:
            span = _capture_facts(pattern, other_data, required_facts, in_other_text=True)
        if not span:
            return None
    match = _find_match(search, text)
    if match is None:
        return None
    facts = required_facts | match.facts
    for pattern in search.extract:
        # A later pattern is another spelling, needed only for facts that are still missing.
        if facts.keys() >= pattern.name_set:
            continue
        if not _capture_facts(pattern, data, facts) and other_data:
            _capture_facts(pattern, other_data, facts, in_other_text=True)
    return _Offsets(match.span, facts)


def _find_match(search: RuleSearch, text: ScannedText) -> _Offsets | None:
    """Find the first pattern of `match` that occurs, or else the first code of `status`."""
    first_span = None
    facts: dict[str, _Capture | Fact] = {}
    for pattern in search.match:
        # After the first, a pattern matters only for its facts.
        if pattern in text.patterns and (first_span is None or pattern.groups):
            span = _capture_facts(pattern, text.masked, facts)
            first_span = first_span or span
    codes = [(place, name) for name, place in text.codes.items() if name in search.status]
    if codes:
        span, name = min(codes)
        facts["status"] = name
        facts["code"] = load_codes()[name].number
        first_span = first_span or span
    if first_span is None:
        return None
    return _Offsets(first_span, facts)


def _capture_facts(
    pattern: Pattern, data: bytes, facts: dict[str, _Capture | Fact], in_other_text: bool = False
) -> Span | None:
    """Return where the pattern matches, and add the captures that `facts` still lacks."""
    spans = pattern.search(data)
    if spans is None:
        return None
    for name, number in pattern.groups:
        start, end = spans[number]
        if start < end and name not in facts:
            facts[name] = _Capture(slice(start, min(end, start + _MAX_FACT_LENGTH)), in_other_text)
    return spans[0]
