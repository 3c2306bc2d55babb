"""Narrows the rules to those whose `match` or `status` occurs in a text, in one pass over it."""

from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache
from typing import Literal, NamedTuple

from xputriage.errors import XputriageError
from xputriage.messages.non_evidence import PRINTED_MASKS, RAISED_MASKS, Mask, blank_masks
from xputriage.messages.status.spellings import SPELLINGS, Spelling, find_codes
from xputriage.rules.rule import Rule
from xputriage.rules.searching import Layout, Text
from xputriage.support.patterns import Pattern, PatternSet, encode, mask_digits
from xputriage.support.text import strip_colours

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
