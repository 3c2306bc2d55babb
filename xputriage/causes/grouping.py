"""Puts each failing test into exactly one group, by its cause."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from operator import attrgetter
from typing import NamedTuple

from xputriage.causes import unknown
from xputriage.causes.follow_on import followers
from xputriage.inputs.formats.logs.process_output import without_source
from xputriage.inputs.fragments import Fault, Fragment, Key
from xputriage.messages.masking import mask
from xputriage.model.causes import Fact, Failure, Group
from xputriage.model.report import by_urgency
from xputriage.model.results import SuiteKey, node_id
from xputriage.rules import Rule, RuleSet
from xputriage.runners.commands import Commands
from xputriage.support import limits
from xputriage.support.text import shorten

_MOST_VARYING = 5


class _Cause(NamedTuple):
    group_id: str
    evidence: str
    facts: dict[str, Fact]
    rule: Rule | None
    title: str = ""


def group_failures(
    suites: Iterable[Fragment], rules: RuleSet, commands: Commands
) -> tuple[Group, ...]:
    grouper = _Grouper(rules, commands)
    for suite in suites:
        grouper.add(suite)
    return by_urgency(grouper.groups())


class _Grouper:
    def __init__(self, rules: RuleSet, commands: Commands) -> None:
        self._rules, self._commands = rules, commands
        self._failures: dict[str, list[Failure]] = defaultdict(list)
        self._causes: dict[str, _Cause] = {}
        # The causes that follow from a message alone.
        self._by_message: dict[str, _Cause] = {}

    def add(self, suite: Fragment) -> None:
        linked = sorted({*suite.after, *suite.after.values()} & suite.faults.keys())
        breaking = (
            key for key in linked if any(_breaks(c) for c, _ in self._causes_of(suite, key))
        )
        suspects = followers(suite.after, dict.fromkeys(breaking))
        suite_key = SuiteKey(suite.suite, suite.device, suite.folder)
        # In the order of reading, which is the order in memory; each group is sorted afterwards.
        for key, faults in suite.faults.items():
            if len(faults) == 1:
                fault, others = faults[0], None
                cause = self._cause(fault, key, suite)
            else:
                (cause, fault), *others = self._causes_of(suite, key)
            test_id, suspect = node_id(*key), suspects.get(key) if suspects else None
            self._causes.setdefault(cause.group_id, cause)
            self._failures[cause.group_id].append(
                Failure(
                    test_id,
                    suite=suite.suite,
                    device=suite.device,
                    folder=suite.folder,
                    outcome="error" if suite.outcome(key) == "error" else "failed",
                    source=fault.source,
                    seconds=fault.seconds,
                    message=fault.message,
                    evidence=cause.evidence,
                    facts=cause.facts,
                    location=fault.location,
                    traceback=fault.traceback,
                    output=fault.output,
                    other_errors=_other_errors(others) if others else {},
                    environment=fault.environment,
                    # Only a failure whose own cause is the lost device follows one.
                    follows=node_id(*suspect) if suspect and _breaks(cause) else None,
                    reproduce=self._commands.for_test(
                        suite_key, test_id, fault.environment, fault.traceback
                    ),
                )
            )

    def _causes_of(self, suite: Fragment, key: Key) -> list[tuple[_Cause, Fault]]:
        """Return the distinct causes of a test's errors. The first error is the test's cause."""
        faults = suite.faults[key]
        distinct: dict[tuple[str, str], tuple[_Cause, Fault]] = {}
        for fault in [fault for fault in faults if fault.message] or faults:
            cause = self._cause(fault, key, suite)
            # One broad rule can cover errors that a baseline must tell apart.
            distinct.setdefault((cause.group_id, mask(cause.evidence)), (cause, fault))
        return list(distinct.values())

    def _cause(self, fault: Fault, key: Key, suite: Fragment) -> _Cause:
        message, printed = fault.message, fault.output
        if not printed and (cause := self._by_message.get(message)):
            return cause
        test_id = node_id(*key)
        found = self._rules.diagnose(
            message, printed and without_source(printed), test_id, suite.suite, suite.device
        )
        if found:
            cause = _Cause(found.group_id, found.evidence, found.facts, found.rule)
        elif named := unknown.by_message(message):
            cause = _Cause(named.group_id, named.evidence, {}, None, named.title)
        else:
            named = unknown.by_place(message, fault.location, test_id)
            return _Cause(named.group_id, named.evidence, {}, None, named.title)
        if not printed and not self._rules.looks_at_context:
            self._by_message[message] = cause
        return cause

    def groups(self) -> Iterable[Group]:
        for group_id, failures in self._failures.items():
            failures.sort(key=attrgetter("id"))
            cause, values = self._causes[group_id], fact_values(failures)
            first = next((failure for failure in failures if not failure.follows), failures[0])
            shared, varying = split_facts(values, failures)
            reproduce = self._commands.for_group(failures)
            if (rule := cause.rule) is None:
                title = _unknown_title(cause, failures)
                yield Group(
                    group_id,
                    title=title,
                    evidence=first.evidence,
                    reproduce=reproduce,
                    failures=tuple(failures),
                )
                continue
            title, why, steps = rule.describe(values)
            yield Group(
                group_id,
                rule=rule.id,
                category=rule.category,
                title=title,
                evidence=first.evidence,
                facts=shared,
                varying_facts=varying,
                why=why,
                next=steps,
                owner=rule.owner,
                links=rule.links,
                probe=rule.probe,
                reproduce=reproduce,
                failures=tuple(failures),
            )


def _other_errors(others: Iterable[tuple[_Cause, Fault]]) -> dict[str, str]:
    messages: dict[str, list[str]] = defaultdict(list)
    for cause, fault in others:
        messages[cause.group_id].append(fault.message)
    return {cause: shorten("\n".join(texts), limits.MESSAGE) for cause, texts in messages.items()}


def _breaks(cause: _Cause) -> bool:
    return cause.rule is not None and cause.rule.breaks_process


def _unknown_title(cause: _Cause, failures: Sequence[Failure]) -> str:
    masked = " with no message in " not in cause.title
    same = all(failure.evidence == cause.evidence for failure in failures)
    return cause.evidence if masked and same and len(cause.evidence) <= 160 else cause.title


def fact_values(failures: Iterable[Failure]) -> dict[str, list[Fact]]:
    """Return each fact's distinct values in order, numbers first."""
    values: dict[str, set[Fact]] = defaultdict(set)
    # Failures with one message share one dictionary.
    for facts in {id(failure.facts): failure.facts for failure in failures}.values():
        for name, value in facts.items():
            values[name].add(value)
    return {name: _in_order(seen) for name, seen in values.items()}


def _in_order(values: set[Fact]) -> list[Fact]:
    words = {value for value in values if isinstance(value, str)}
    return [*sorted(values - words), *sorted(words)]


def split_facts(
    values: dict[str, list[Fact]], failures: Sequence[Failure]
) -> tuple[dict[str, Fact], dict[str, tuple[Fact, ...]]]:
    """Return the facts that every failure shares, and a few values of the others."""
    shared = {
        name: seen[0]
        for name, seen in values.items()
        if len(seen) == 1 and all(name in failure.facts for failure in failures)
    }
    varying = {
        name: tuple(seen[: _MOST_VARYING - 1] + seen[_MOST_VARYING - 1 :][-1:])
        for name, seen in values.items()
        if name not in shared
    }
    return shared, varying
