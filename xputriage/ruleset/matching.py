"""Decides which rule explains a failure."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import NamedTuple
from zlib import crc32

from xputriage.errors import XputriageError
from xputriage.model.causes import Category, Fact
from xputriage.ruleset.masking import PRINTED_MASKS, RAISED_MASKS, Mask, blank
from xputriage.ruleset.patterns import Pattern, PatternSet, encode
from xputriage.ruleset.rule import Description, Rule, Search
from xputriage.ruleset.searching import Found, Text, find
from xputriage.ruleset.status_spellings import SPELLINGS, Spelling, find_codes
from xputriage.text import strip_colours

_MOST_CACHED = 4096
_EXCEPTION = re.compile(
    r"^\W*(?:\[rank\d+\]: )?(?:E +)?(?:assert\b|Failed\b[:\n]|[\w.]*[a-z](?:Error|Warning)\b"
    r"|[\w.]*Exception\b|[a-z_]\w*(?:\.\w+)*\.[A-Z]\w+:)",
    re.MULTILINE,
)


class Diagnosis(NamedTuple):
    rule: Rule
    group_id: str
    category: Category
    # The matched line.
    evidence: str
    facts: dict[str, Fact]

    @property
    def description(self) -> Description:
        return self.rule.describe({name: [value] for name, value in self.facts.items()})


class _Plan(NamedTuple):
    """What follows from one combination of hits; a night has few distinct ones."""

    present: list[Pattern]
    masks: list[Mask]
    spellings: list[Spelling]
    # Highest priority first.
    rules: list[Rule]


def _rank(rule: Rule) -> tuple[int, str]:
    return -rule.priority, rule.id


class _Scanner:
    """Narrows the rules to those whose `match` or `status` occurs in a text."""

    def __init__(self, rules: Iterable[Rule], masks: tuple[Mask, ...]) -> None:
        self._masks = masks
        self._by_pattern: dict[Pattern, list[Rule]] = defaultdict(list)
        self._by_code: dict[str, list[Rule]] = defaultdict(list)
        for rule in rules:
            for each in rule.search.match:
                self._by_pattern[each].append(rule)
            for name in rule.search.status:
                self._by_code[name].append(rule)
        triggers = [mask.trigger for mask in masks] + [each.trigger for each in SPELLINGS]
        self._patterns = list(dict.fromkeys([*self._by_pattern, *triggers]))
        self._set = PatternSet(self._patterns)
        self._plans: dict[tuple[int, ...], _Plan] = {}
        for bad in self._set.invalid:
            place = self._by_pattern[bad][0].location
            raise XputriageError(f"{place}: bad pattern '{bad.source}' ({bad.error}). Correct it.")

    def _plan(self, data: bytes) -> _Plan:
        hits = tuple(self._set.search(data))
        plan = self._plans.get(hits)
        if plan is None:
            present = [self._patterns[hit] for hit in hits]
            plan = self._plans[hits] = _Plan(
                present,
                [mask for mask in self._masks if mask.trigger in present],
                [spelling for spelling in SPELLINGS if spelling.trigger in present],
                sorted({r for each in present for r in self._by_pattern.get(each, ())}, key=_rank),
            )
        return plan

    def scan(self, text: str) -> tuple[Text, list[Rule]]:
        masked = original = encode(strip_colours(text).replace("\r\n", "\n"))
        plan = self._plan(original)
        if plan.masks and (plan.rules or plan.spellings):
            masked = blank(original, plan.masks)
            plan = self._plan(masked)
        rules = plan.rules
        codes = find_codes(masked, plan.spellings) if plan.spellings else {}
        if codes:
            by_code = (rule for name in codes for rule in self._by_code.get(name, ()))
            rules = sorted({*rules, *by_code}, key=_rank)
        return Text(original, masked, plan.present, codes), rules


def _group_id(rule: Rule, facts: dict[str, Fact]) -> str:
    if not rule.group_by:
        return rule.id
    values = "\n".join(f"{name}={facts[name]}" for name in sorted(rule.group_by) if name in facts)
    return f"{rule.id}-{crc32(encode(values)):08x}" if values else rule.id


def _holds(conditions: dict[str, Pattern], values: dict[str, Fact]) -> bool:
    return all(each.search(encode(str(values.get(key, "")))) for key, each in conditions.items())


def _best(rules: list[Rule], text: Text, other: Text | None, printed: bool) -> Diagnosis | None:
    """Pick the highest priority. Among equals the earliest match wins, which is the innermost."""
    best: tuple[Rule, Found] | None = None
    results: dict[Search, Found | None] = {}
    for rule in rules:
        if best and rule.priority < best[0].priority:
            break
        search = rule.search
        if search not in results:
            results[search] = find(search, text, other, other_excludes=printed)
        found = results[search]
        if found is None or (best and found.span[0] >= best[1].span[0]):
            continue
        if rule.facts:
            found = Found(found.span, rule.facts | found.facts)
        if not rule.when_facts or _holds(rule.when_facts, found.facts):
            best = rule, found
    if best is None:
        return None
    rule, (span, facts) = best
    return Diagnosis(rule, _group_id(rule, facts), rule.category, text.line_at(span), facts)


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

    def get(self, rule_id: str) -> Rule | None:
        return self._rules.get(rule_id)

    @cached_property
    def _raised(self) -> _Scanner:
        return _Scanner((rule for rule in self if rule.scope != "printed"), RAISED_MASKS)

    @cached_property
    def _printed(self) -> _Scanner:
        return _Scanner((rule for rule in self if rule.scope != "raised"), PRINTED_MASKS)

    def diagnose(
        self, raised: str, printed: str = "", test: str = "", suite: str = "", device: str = ""
    ) -> Diagnosis | None:
        """Return the winning rule's diagnosis. `test`, `suite` and `device` serve only `when`."""
        barred: tuple[Rule, ...] = ()
        if self._conditional:
            context: dict[str, Fact] = {"test": test, "suite": suite, "device": device}
            barred = tuple(rule for rule in self._conditional if not _holds(rule.when, context))
        key = raised, printed, barred
        if key in self._cache:
            return self._cache[key]
        if len(self._cache) >= _MOST_CACHED:
            self._cache.clear()
        diagnosis = self._cache[key] = self._decide(raised, printed, barred)
        return diagnosis

    def _decide(self, raised: str, printed: str, barred: tuple[Rule, ...]) -> Diagnosis | None:
        message, rules = self._raised.scan(raised)
        if not rules and (not printed or _EXCEPTION.search(raised)):
            return None
        output, printed_rules = self._printed.scan(printed) if printed else (None, [])
        if barred:
            rules = [rule for rule in rules if rule not in barred]
        first = _best(rules, message, output, printed=False)
        # Output holds errors that were handled, so it never outranks an exception that says more.
        if output is None or (not first.rule.wraps if first else _EXCEPTION.search(raised)):
            return first
        rivals = [rule for rule in printed_rules if rule not in barred]
        if first:
            floor, wraps = first.rule.priority, first.rule.wraps
            rivals = [rule for rule in rivals if rule.priority > floor and rule.category in wraps]
        return _best(rivals, output, message, printed=True) or first
