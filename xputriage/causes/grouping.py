"""Puts each failing test into exactly one group, by its cause."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import cached_property
from operator import attrgetter
from typing import NamedTuple

from xputriage.causes import unknown
from xputriage.causes.describing import described, kind_of
from xputriage.causes.follow_on import followers
from xputriage.causes.unknown import Unknown
from xputriage.messages.normalising import mask
from xputriage.messages.tracebacks import without_frames
from xputriage.model.causes import STATUS_ORDER, Error, Fact, Failure, Group
from xputriage.model.ids import NodeId
from xputriage.model.report import by_urgency
from xputriage.model.results import Suite
from xputriage.model.run import Fault, Run, SuiteRun
from xputriage.rules.matching import RuleSet
from xputriage.rules.rule import Rule
from xputriage.runners.commands import Commands
from xputriage.support import limits
from xputriage.support.text import shorten


class _Cause(NamedTuple):
    group_id: str
    evidence: str
    facts: dict[str, Fact]
    name: Rule | Unknown

    @property
    def kind(self) -> Group:
        name = self.name
        return kind_of(self.group_id, name) if isinstance(name, Rule) else Group(self.group_id)

    @property
    def breaks_process(self) -> bool:
        return isinstance(self.name, Rule) and self.name.breaks_process


def group_failures(
    run: Run, rules: Callable[[], RuleSet], commands: Commands, afresh: bool
) -> tuple[Group, ...]:
    """A saved failure keeps its cause and status, unless all is to be classified `afresh`."""
    grouper = _Grouper(rules, commands, afresh)
    for part in run.suites:
        grouper.add(part)
    return by_urgency(grouper.groups())


class _Grouper:
    def __init__(self, rules: Callable[[], RuleSet], commands: Commands, afresh: bool) -> None:
        self._load_rules, self._commands, self._afresh = rules, commands, afresh
        self._failures: dict[str, list[Failure]] = defaultdict(list)
        self._causes: dict[str, _Cause] = {}
        self._saved: dict[str, Group] = {}
        # The causes that follow from a message alone.
        self._by_message: dict[str, _Cause] = {}

    @cached_property
    def _rules(self) -> RuleSet:
        return self._load_rules()

    def add(self, part: SuiteRun) -> None:
        suite, key = part.suite, part.suite.key
        linked = sorted({*part.after, *part.after.values()} & part.faults.keys())
        breaking = (
            test
            for test in linked
            if (self._afresh or not part.faults[test][0].saved)
            and any(cause.breaks_process for cause, _ in self._causes_of(part, test))
        )
        suspects = followers(part.after, dict.fromkeys(breaking))
        # In the order of reading, which is the order in memory; each group is sorted afterwards.
        for test, faults in part.faults.items():
            if faults[0].saved and not self._afresh:
                self._keep(part, test)
                continue
            if len(faults) == 1:
                fault, others = faults[0], None
                cause = self._cause(fault, test, suite)
            else:
                (cause, fault), *others = self._causes_of(part, test)
            suspect = suspects.get(test) if suspects else None
            further = tuple(_error(*other) for other in others) if others else ()
            self._causes.setdefault(cause.group_id, cause)
            self._failures[cause.group_id].append(
                Failure(
                    str(test),
                    *key,
                    "error" if suite.tests[test.scope][test.name] == "error" else "failed",
                    fault.source,
                    fault.seconds,
                    fault.message,
                    cause.evidence,
                    cause.facts,
                    fault.location,
                    fault.traceback,
                    fault.output,
                    _by_cause(further) if further else {},
                    fault.environment,
                    # Only a failure whose own cause is the lost device follows one.
                    str(suspect) if suspect and cause.breaks_process else None,
                    self._commands.for_test(key, test, fault.environment, fault.traceback),
                    crashed=fault.crashed,
                    further_errors=further,
                )
            )

    def _keep(self, part: SuiteRun, test: NodeId) -> None:
        _, device, folder = part.suite.key
        follows = str(part.after[test]) if test in part.after else None
        for group, f in (fault.saved for fault in part.faults[test] if fault.saved):
            if (f.id, f.device, f.folder, f.follows) != (str(test), device, folder, follows):
                f = replace(f, id=str(test), device=device, folder=folder, follows=follows)
            self._saved.setdefault(group.id, group)
            self._failures[group.id].append(f)

    def _causes_of(self, part: SuiteRun, test: NodeId) -> list[tuple[_Cause, Fault]]:
        """Return the distinct causes of a test's errors. The first error is the test's cause."""
        faults = part.faults[test]
        distinct: dict[tuple[str, str], tuple[_Cause, Fault]] = {}
        for fault in [fault for fault in faults if fault.message] or faults:
            cause = self._cause(fault, test, part.suite)
            # One broad rule can cover errors that a baseline must tell apart.
            distinct.setdefault((cause.group_id, mask(cause.evidence)), (cause, fault))
        return list(distinct.values())

    def _cause(self, fault: Fault, test: NodeId, suite: Suite) -> _Cause:
        message, printed = fault.message, fault.output
        if not printed and (cause := self._by_message.get(message)):
            return cause
        found = self._rules.diagnose(
            message, printed and without_frames(printed), str(test), suite.name, suite.device
        )
        if found:
            cause = _Cause(found.group_id, found.evidence, found.facts, found.rule)
        elif named := unknown.by_message(message):
            cause = _Cause(named.group_id, named.evidence, {}, named)
        else:
            named = unknown.by_place(message, fault.location, test)
            return _Cause(named.group_id, named.evidence, {}, named)
        if not printed and not self._rules.looks_at_context:
            self._by_message[message] = cause
        return cause

    def groups(self) -> Iterator[Group]:
        for group_id, failures in self._failures.items():
            failures.sort(key=attrgetter("id"))
            cause, saved = self._causes.get(group_id), self._saved.get(group_id)
            if saved:
                failures.sort(key=lambda failure: STATUS_ORDER[failure.status])
            if cause:
                group = described(cause.kind, failures, cause.name)
            elif saved and len(saved.failures) == len(failures):
                yield replace(saved, failures=tuple(failures))
                continue
            elif saved:
                group = described(saved, failures, self._name_of(saved))
            yield replace(group, reproduce=self._commands.for_group(failures))

    def _name_of(self, saved: Group) -> Rule | Unknown | None:
        if saved.rule:
            return self._rules.get(saved.rule)
        return unknown.by_message(saved.failures[0].message)


def _error(cause: _Cause, fault: Fault) -> Error:
    alone = [Failure("", evidence=cause.evidence, facts=cause.facts)]
    group = described(cause.kind, alone, cause.name)
    return group.error(fault.message, cause.evidence, fault.location, cause.facts)


def _by_cause(errors: Iterable[Error]) -> dict[str, str]:
    messages: dict[str, list[str]] = defaultdict(list)
    for error in errors:
        messages[error.cause].append(error.message)
    return {cause: shorten("\n".join(texts), limits.MESSAGE) for cause, texts in messages.items()}
