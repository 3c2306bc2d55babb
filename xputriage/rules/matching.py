"""Decides which rule explains a failure.

What a test raised counts first. What it printed holds errors that were handled, so output decides
only where the exception says little: there is none, it is a plain assertion, or its rule is a
wrapper, such as "worker crashed".
"""

from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property, lru_cache
from typing import NamedTuple
from zlib import crc32

from xputriage.messages.non_evidence import drop_exception_lines
from xputriage.model.causes import Category, Fact
from xputriage.rules.context import FailureContext
from xputriage.rules.facts import parse_fact
from xputriage.rules.rule import Description, Rule
from xputriage.rules.searching import (
    NO_PACK,
    Pack,
    RuleIndex,
    ScannedText,
    Scanner,
    SearchHit,
    index_rules,
    run_search,
)
from xputriage.util.patterns import Pattern, encode, get_pattern

_MAX_CACHED = 4096
# Long texts rarely repeat, and thousands of them would hold hundreds of megabytes.
_MAX_CACHED_LENGTH = 8192
_EXCEPTION = get_pattern(
    # What may stand before it: `[rank0]: `, pytest's `E   `.
    r"^[^\w\n]*(?:\[?rank\d+\]: )?(?:E[ ]+)?"
    # `assert`, `Failed:`, `OSError`, `UserWarning`, `queue.Empty:`.
    r"(?:assert\b|Failed(?::|$)|[\w.]*(?:[a-zS]Error|[a-z]Warning|Exception)\b"
    r"|[a-z_]\w*(?:\.\w+)*\.[A-Z]\w+:)"
)
_ASSERTION = get_pattern(r"\A[^\w\n]*(?:E[ ]+)?(?:assert\b|AssertionError\b)")


class RuleMatch(NamedTuple):
    """The result of `RuleSet.diagnose`: the rule that won, and what it matched."""

    rule: Rule
    # The rule's id, with a hash of the facts that it groups by.
    group_id: str
    # The matched line.
    evidence: str
    facts: dict[str, Fact]
    # Selects the steps of `description`.
    context: FailureContext = FailureContext()
    # The match of the wrapper that quoted this error, as its fact `inner_error`.
    wrapper: "RuleMatch | None" = None

    @property
    def category(self) -> Category:
        """The rule's category."""
        return self.rule.category

    @property
    def description(self) -> Description:
        """The rule's texts, worded for this one failure."""
        facts = {name: [value] for name, value in self.facts.items()}
        return self.rule.describe(facts, [self.context])


class RuleSet:
    """Rules, in order of id."""

    def __init__(self, rules: Iterable[Rule], pack: Pack = NO_PACK) -> None:
        """`rules` replace those of the pack that have their ids."""
        self._rules = {rule.id: rule for rule in rules}
        self._pack = pack
        conditional_ids = {*pack.rule_index.conditional, *self._index.conditional}
        self._conditional_rules = [rule for rule in self._list(conditional_ids) if rule.when]
        self._choose_rule_cached = lru_cache(_MAX_CACHED)(self._choose_rule)

    def __iter__(self) -> Iterator[Rule]:
        return iter(self._list({*self._rules, *self._pack.ids}))

    def __len__(self) -> int:
        return len({*self._rules, *self._pack.ids})

    @property
    def has_conditions(self) -> bool:
        """Whether a diagnosis can depend on the test, the suite or the device."""
        return bool(self._conditional_rules)

    def get(self, rule_id: str) -> Rule | None:
        """Return the rule with this id."""
        if rule_id not in self._rules and rule_id in self._pack.ids:
            return self._pack.parse_rule(rule_id)
        return self._rules.get(rule_id)

    def _list(self, ids: Iterable[str]) -> list[Rule]:
        return [rule for rule in map(self.get, sorted(ids)) if rule]

    def diagnose(
        self, raised: str, printed: str = "", test: str = "", suite: str = "", device: str = ""
    ) -> RuleMatch | None:
        """Return the winning rule's match. `test`, `suite` and `device` serve only `when`."""
        excluded: tuple[Rule, ...] = ()
        if self._conditional_rules:
            context = {"test": test, "suite": suite, "device": device}
            excluded = tuple(
                rule for rule in self._conditional_rules if not _match_all(rule.when, context)
            )
        if len(raised) + len(printed) > _MAX_CACHED_LENGTH:
            match = self._choose_rule(raised, printed, excluded)
        else:
            match = self._choose_rule_cached(raised, printed, excluded)
        inner_error = match and str(match.facts.get("inner_error", ""))
        if match and inner_error and inner_error in raised:
            inner = self._choose_rule_cached(inner_error, "", excluded)
            # "Other" would say less than the wrapper's category does.
            if inner and inner.category not in ("other", match.category):
                return inner._replace(wrapper=match)
        return match

    @cached_property
    def _index(self) -> RuleIndex:
        return index_rules(self._rules.values())

    @cached_property
    def _scanner(self) -> Scanner:
        return Scanner(self._index, self._pack, self._list)

    def _choose_rule(
        self, raised: str, printed: str, excluded: tuple[Rule, ...]
    ) -> RuleMatch | None:
        message = self._scanner.scan(raised, "raised", excluded)
        if not printed:
            return _find_best_match(message.rules, message, None)

        has_exception = _EXCEPTION.search(message.original)
        is_assertion = has_exception and _ASSERTION.search(message.original)
        if has_exception and not (message.rules or is_assertion):
            return None
        output = self._scanner.scan(printed, "printed", excluded)
        best = _find_best_match(message.rules, message, output)
        if is_assertion and (best is None or best.rule.vague):
            # The assertion only noticed that a process, usually a child, had died.
            fatal = [rule for rule in output.rules if _is_fatal(rule, output)]
            best = _find_best_match(fatal, output, message) or best
        if not has_exception and (best is None or best.rule.general):
            return _find_best_match(output.rules, output, message) or best
        if best is None or not best.rule.wraps:
            return best

        wrapper = _narrow_wrapper(best, output, message)
        wrapped = _find_wrapped_error(wrapper, output, message)
        # A Python exception before a sudden crash had been handled. A lost device outlives it.
        if wrapped and wrapper.rule.sudden and not wrapped.rule.breaks_process:
            output = self._scanner.scan(drop_exception_lines(printed), "printed", excluded)
            wrapped = _find_wrapped_error(wrapper, output, message)
        return wrapped or wrapper


def _is_fatal(rule: Rule, output: ScannedText) -> bool:
    return bool(rule.fatal and rule.fatal.search(output.masked))


def _narrow_wrapper(wrapper: RuleMatch, output: ScannedText, message: ScannedText) -> RuleMatch:
    """Return a more specific wrapper of the same category, if the output shows one.

    A crashed worker that printed a segfault is then open only to what explains a segfault.
    """
    overriding = _list_overriding_rules(wrapper.rule, output)
    wrappers = [rule for rule in overriding if rule.wraps and rule.category == wrapper.category]
    return _find_best_match(wrappers, output, message) or wrapper


def _find_wrapped_error(
    wrapper: RuleMatch, output: ScannedText, message: ScannedText
) -> RuleMatch | None:
    return _find_best_match(_list_overriding_rules(wrapper.rule, output), output, message)


def _list_overriding_rules(wrapper: Rule, output: ScannedText) -> list[Rule]:
    return [
        rule
        for rule in output.rules
        if rule.priority > wrapper.priority and rule.category in wrapper.wraps
    ]


def _find_best_match(
    rules: list[Rule], text: ScannedText, other: ScannedText | None
) -> RuleMatch | None:
    """Pick the highest priority. Among equals the earliest match wins, which is the innermost."""
    best: Rule | None = None
    best_span = (0, 0)
    best_facts: dict[str, Fact] = {}
    # Equal searches are one object, and hashing one costs as much as a match.
    hits: dict[int, SearchHit | None] = {}
    for rule in rules:
        if best and rule.priority < best.priority:
            break
        key = id(rule.search)
        if key not in hits:
            hits[key] = run_search(rule.search, text, other)
        hit = hits[key]
        if hit is None or (best and hit.span[0] >= best_span[0]):
            continue
        facts = rule.facts | hit.facts
        if _match_all(rule.when_facts, facts):
            best = rule
            best_span = hit.span
            best_facts = facts
    if best is None:
        return None
    group_id = _make_group_id(best.id, best.group_by, best_facts)
    return RuleMatch(best, group_id, text.quote_line(best_span), best_facts)


@lru_cache(maxsize=256)
def find_former_ids(rule: Rule, error: str) -> dict[str, str]:
    """Return the id that each rule in a rule's `formerly` gave this error, by that rule's id."""
    ids = {}
    for rule_id, pattern in rule.formerly.items():
        data = encode(error)
        spans = pattern.search(data)
        if spans:
            captured = {name: data[slice(*spans[number])] for name, number in pattern.groups}
            facts = {name: parse_fact(name, value) for name, value in captured.items() if value}
            ids[rule_id] = _make_group_id(rule_id, facts, facts)
    return ids


def _make_group_id(rule_id: str, group_by: Iterable[str], facts: dict[str, Fact]) -> str:
    lines = [f"{name}={facts[name]}" for name in sorted(group_by) if name in facts]
    if not lines:
        return rule_id
    checksum = crc32(encode("\n".join(lines)))
    return f"{rule_id}-{checksum:08x}"


def _match_all(conditions: dict[str, Pattern], values: Mapping[str, Fact]) -> bool:
    for key, pattern in conditions.items():  # noqa: SIM110 (`all` takes three times as long)
        if not _match_value(pattern, values.get(key, "")):
            return False
    return True


@lru_cache(maxsize=_MAX_CACHED, typed=True)
def _match_value(pattern: Pattern, value: Fact) -> bool:
    return pattern.search(encode(str(value))) is not None
