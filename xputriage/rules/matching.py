"""Decides which rule explains a failure."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property, lru_cache
from typing import Literal, NamedTuple
from zlib import crc32

from xputriage.errors import XputriageError
from xputriage.messages.non_evidence import (
    PRINTED_MASKS,
    RAISED_MASKS,
    Mask,
    blank_masks,
    drop_exception_lines,
)
from xputriage.messages.status_codes import SPELLINGS, Spelling, find_codes, load_codes
from xputriage.model.causes import Category, Fact
from xputriage.rules.context import FailureContext
from xputriage.rules.facts import DERIVATIONS, to_fact
from xputriage.rules.rule import Description, Rule, Search
from xputriage.util.patterns import Pattern, PatternSet, Span, encode, get_pattern, mask_digits
from xputriage.util.text import fit_on_line, strip_colours

# JOINED rules.searching: Looks for one rule's patterns in the text of one failure.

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


# JOINED rules.scanning: Narrows the rules to those whose `match` or `status` occurs in a text, in one pass over it.

Scope = Literal["raised", "printed"]
_MASKS = {"raised": RAISED_MASKS, "printed": PRINTED_MASKS}
# Messages are short, so building the automata costs more than running them.
_PATTERNS_PER_SET = 120
_MOST_SHAPES, _LONGEST_SHAPE = 4096, 2000
# What holds for all texts of one shape: which patterns without digits occur, and where.
_Shape = tuple[tuple[int, ...], dict[int, Layout | None]]


class _Plan(NamedTuple):
    """What follows from one combination of hits; a night has few distinct ones."""

    present: list[Pattern]
    masks: list[Mask]
    spellings: list[Spelling]
    rules: list[Rule]


def _ranked(rules: Iterable[Rule], scope: Scope) -> list[Rule]:
    in_scope = {rule for rule in rules if rule.scope in (scope, "both")}
    return sorted(in_scope, key=lambda rule: (-rule.priority, rule.id))


class Scanner:
    def __init__(self, rules: Iterable[Rule]) -> None:
        self._by_pattern: dict[Pattern, list[Rule]] = defaultdict(list)
        self._by_code: dict[str, list[Rule]] = defaultdict(list)
        for rule in rules:
            for each in rule.search.match:
                self._by_pattern[each].append(rule)
            for name in rule.search.status:
                self._by_code[name].append(rule)
        masks = [mask.trigger for mask in (*RAISED_MASKS, *PRINTED_MASKS)]
        spellings = [each.trigger for each in SPELLINGS]
        patterns = dict.fromkeys([*self._by_pattern, *masks, *spellings])
        self._worded = [each for each in patterns if each.ignores_digits]
        self._numbered = [each for each in patterns if not each.ignores_digits]
        self._words = PatternSet(self._worded, size=_PATTERNS_PER_SET)
        self._numbers = PatternSet(self._numbered, size=_PATTERNS_PER_SET)
        self._remembered = lru_cache(_MOST_SHAPES)(self._shape)
        self._plans: dict[tuple[object, ...], _Plan] = {}
        for bad in self._words.invalid + self._numbers.invalid:
            place = self._by_pattern[bad][0].location
            raise XputriageError(f"{place}: bad pattern '{bad.source}' ({bad.error}). Correct it.")

    def _shape(self, data: bytes) -> _Shape:
        return tuple(self._words.search(data)), {}

    def _plan(self, data: bytes, scope: Scope) -> tuple[_Plan, dict[int, Layout | None]]:
        is_short = len(data) <= _LONGEST_SHAPE
        words, layouts = self._remembered(mask_digits(data)) if is_short else self._shape(data)
        numbers = self._numbers.search(data)
        plan = self._plans.get(key := (scope, words, *numbers))
        if plan is None:
            present = [self._worded[n] for n in words] + [self._numbered[n] for n in numbers]
            plan = self._plans[key] = _Plan(
                present,
                [mask for mask in _MASKS[scope] if mask.trigger in present],
                [spelling for spelling in SPELLINGS if spelling.trigger in present],
                _ranked((r for each in present for r in self._by_pattern.get(each, ())), scope),
            )
        return plan, layouts

    def scan(self, text: str, scope: Scope, barred: tuple[Rule, ...]) -> tuple[Text, list[Rule]]:
        """Return the prepared text, and the rules that may match it, highest priority first."""
        masked = original = encode(strip_colours(text).replace("\r\n", "\n"))
        plan, layouts = self._plan(original, scope)
        if plan.masks:
            masked = blank_masks(original, plan.masks)
            plan, layouts = self._plan(masked, scope)
        rules = plan.rules
        codes = find_codes(masked, plan.spellings) if plan.spellings else {}
        if codes:
            by_code = [rule for name in codes for rule in self._by_code.get(name, ())]
            rules = _ranked(rules + by_code, scope)
        if barred:
            rules = [rule for rule in rules if rule not in barred]
        return Text(original, masked, layouts, plan.present, codes), rules


# JOINED rules.matching: Decides which rule explains a failure.

_MOST_CACHED = 4096
# Long texts rarely repeat, and thousands of them would hold hundreds of megabytes.
_LONGEST_CACHED = 8192
_EXCEPTION = get_pattern(
    r"^[^\w\n]*(?:\[?rank\d+\]: )?(?:E[ ]+)?(?:assert\b|Failed(?::|$)|[\w.]*(?:[a-zS]Error|"
    r"[a-z]Warning|Exception)\b|[a-z_]\w*(?:\.\w+)*\.[A-Z]\w+:)"
)
_ASSERTION = get_pattern(r"\A[^\w\n]*(?:E[ ]+)?(?:assert\b|AssertionError\b)")


class Diagnosis(NamedTuple):
    rule: Rule
    group_id: str
    category: Category
    # The matched line.
    evidence: str
    facts: dict[str, Fact]
    context: FailureContext = FailureContext()

    @property
    def description(self) -> Description:
        facts = {name: [value] for name, value in self.facts.items()}
        return self.rule.describe(facts, [self.context])


def _group_id(rule: Rule, facts: dict[str, Fact]) -> str:
    if not rule.group_by:
        return rule.id
    values = "\n".join(f"{name}={facts[name]}" for name in sorted(rule.group_by) if name in facts)
    return f"{rule.id}-{crc32(encode(values)):08x}" if values else rule.id


@lru_cache(maxsize=_MOST_CACHED, typed=True)
def _meets(condition: Pattern, value: Fact) -> bool:
    return condition.search(encode(str(value))) is not None


def _holds(conditions: dict[str, Pattern], values: dict[str, Fact]) -> bool:
    for key, each in conditions.items():  # noqa: SIM110 (`all` takes three times as long)
        if not _meets(each, values.get(key, "")):
            return False
    return True


def _best(rules: list[Rule], text: Text, other: Text | None, printed: bool) -> Diagnosis | None:
    """Pick the highest priority. Among equals the earliest match wins, which is the innermost."""
    best: Rule | None = None
    span, facts = (0, 0), {}
    # Equal searches are one object, and hashing one costs as much as a match.
    results: dict[int, Found | None] = {}
    for rule in rules:
        if best and rule.priority < best.priority:
            break
        search = id(rule.search)
        if search not in results:
            results[search] = find(rule.search, text, other, printed)
        found = results[search]
        if found is None or (best and found[0][0] >= span[0]):
            continue
        own = rule.facts | found[1] if rule.facts else found[1]
        if not rule.when_facts or _holds(rule.when_facts, own):
            best, span, facts = rule, found[0], own
    if best is None:
        return None
    return Diagnosis(best, _group_id(best, facts), best.category, text.line_at(span), facts)


def _inside(wrapper: Diagnosis, rules: list[Rule]) -> list[Rule]:
    """Return the rules that may override a wrapper."""
    floor, categories = wrapper.rule.priority, wrapper.rule.wraps
    return [rule for rule in rules if rule.priority > floor and rule.category in categories]


class RuleSet:
    """Rules, in order of id."""

    def __init__(self, rules: Iterable[Rule]) -> None:
        self._rules = {rule.id: rule for rule in sorted(rules, key=lambda rule: rule.id)}
        self._conditional = [rule for rule in self if rule.when]
        self._cache: dict[tuple[str, str, tuple[Rule, ...]], Diagnosis | None] = {}

    def __iter__(self) -> Iterator[Rule]:
        return iter(self._rules.values())

    def __len__(self) -> int:
        return len(self._rules)

    @property
    def looks_at_context(self) -> bool:
        """Whether a diagnosis can depend on the test, the suite or the device."""
        return bool(self._conditional)

    def get(self, rule_id: str) -> Rule | None:
        return self._rules.get(rule_id)

    @cached_property
    def _scanner(self) -> Scanner:
        return Scanner(self)

    def diagnose(
        self, raised: str, printed: str = "", test: str = "", suite: str = "", device: str = ""
    ) -> Diagnosis | None:
        """Return the winning rule's diagnosis. `test`, `suite` and `device` serve only `when`."""
        barred: tuple[Rule, ...] = ()
        if self._conditional:
            context: dict[str, Fact] = {"test": test, "suite": suite, "device": device}
            barred = tuple(rule for rule in self._conditional if not _holds(rule.when, context))
        if len(raised) + len(printed) > _LONGEST_CACHED:
            return self._decide(raised, printed, barred)
        key = raised, printed, barred
        if key in self._cache:
            return self._cache[key]
        if len(self._cache) >= _MOST_CACHED:
            self._cache.clear()
        diagnosis = self._cache[key] = self._decide(raised, printed, barred)
        return diagnosis

    def _decide(self, raised: str, printed: str, barred: tuple[Rule, ...]) -> Diagnosis | None:
        message, rules = self._scanner.scan(raised, "raised", barred)
        if not printed:
            return _best(rules, message, None, printed=False)
        # Output holds errors that were handled, so it never outranks an exception that says more.
        has_exception = _EXCEPTION.search(message.original)
        is_assertion = has_exception and _ASSERTION.search(message.original)
        if has_exception and not (rules or is_assertion):
            return None
        output, rivals = self._scanner.scan(printed, "printed", barred)
        first = _best(rules, message, output, printed=False)
        if is_assertion and (first is None or first.rule.vague):
            # The assertion only noticed that a process, usually a child, had died.
            fatal = [rule for rule in rivals if rule.fatal and rule.fatal.search(output.masked)]
            first = _best(fatal, output, message, printed=True) or first
        if first is None:
            return None if has_exception else _best(rivals, output, message, printed=True)
        if first.rule.wraps:
            # A crashed worker that printed a segfault is open only to what explains a segfault.
            alike = [r for r in _inside(first, rivals) if r.wraps and r.category == first.category]
            first = _best(alike, output, message, printed=True) or first
        cause = _best(_inside(first, rivals), output, message, printed=True)
        # A lost device outlives the exception that reported it.
        if cause and first.rule.sudden and not cause.rule.breaks_process:
            output, rivals = self._scanner.scan(drop_exception_lines(printed), "printed", barred)
            cause = _best(_inside(first, rivals), output, message, printed=True)
        return cause or first
