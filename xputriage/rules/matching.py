"""Decides which rule explains a failure."""

from collections.abc import Iterable, Iterator
from functools import cached_property, lru_cache
from typing import NamedTuple
from zlib import crc32

from xputriage.messages.non_evidence import drop_exception_lines
from xputriage.model.causes import Category, Fact
from xputriage.rules.context import FailureContext
from xputriage.rules.rule import Description, Rule
from xputriage.rules.scanning import Scanner
from xputriage.rules.searching import Found, Text, find
from xputriage.support.patterns import Pattern, encode, get_pattern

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
