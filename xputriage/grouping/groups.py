"""Puts each failing test into exactly one group, by its cause."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import takewhile
from operator import attrgetter

from xputriage.grouping import unknown
from xputriage.grouping.by_subject import Pending, by_subject
from xputriage.grouping.classify import Cause, Classifier, errors_printed_by
from xputriage.grouping.describe import described
from xputriage.grouping.subjects import Subject
from xputriage.grouping.unknown import Unknown
from xputriage.messages.normalising import normalise_line
from xputriage.model.causes import STATUS_ORDER, Error, Failure, Group
from xputriage.model.ids import NodeId
from xputriage.model.report import sort_by_urgency
from xputriage.model.results import Suite
from xputriage.model.run import Run, SuiteRun
from xputriage.reproduce.commands import Commands
from xputriage.rules.matching import RuleSet
from xputriage.rules.rule import Rule
from xputriage.util.text import fit_on_line

# JOINED causes.follow_on: Finds the failures that come after a lost device in the same process.


def followers(after: Mapping[NodeId, NodeId], breaking: Collection[NodeId]) -> dict[NodeId, NodeId]:
    """Map each later failure that shows a broken process to the first one that did.

    `after` links each failure to the one before it in its process, where no test passed between.
    """
    # The first breaking failure at or before a test in its chain.
    first: dict[NodeId, NodeId | None] = {}
    for start in breaking:
        chain, key = [], start
        while key not in first:
            first[key] = None
            chain.append(key)
            key = after.get(key, key)
        suspect = first[key]
        for key in reversed(chain):
            suspect = first[key] = suspect or (key if key in breaking else None)
    return {key: suspect for key in breaking if (suspect := first[key]) and suspect != key}


# JOINED causes.grouping: Puts each failing test into exactly one group, by its cause.


def group_failures(
    run: Run, rules: Callable[[], RuleSet], commands: Commands, afresh: bool
) -> tuple[Group, ...]:
    """A saved failure keeps its cause and status, unless all is to be classified `afresh`."""
    grouper = _Grouper(run, Classifier(rules), commands, afresh)
    for part in run.suites:
        grouper.add(part)
    groups = sort_by_urgency(grouper.groups())
    return tuple(map(grouper.with_commands, groups))


class _Grouper:
    def __init__(self, run: Run, classifier: Classifier, commands: Commands, afresh: bool) -> None:
        self._run, self._classifier, self._commands, self._afresh = (
            run,
            classifier,
            commands,
            afresh,
        )
        self._failures: dict[str, list[Failure]] = defaultdict(list)
        self._causes: dict[str, Cause] = {}
        self._saved: dict[str, Group] = {}
        self._origins = {id(f): g for r in run.saved for g in r.groups for f in g.failures}
        # The failures whose group depends on their subject, and on the other failures.
        self._pending: list[Pending] = []
        # The failures that have no command yet, by identity, with their tests.
        self._uncommanded: dict[int, NodeId] = {}
        # The groups that are just as a report saved them.
        self._unchanged: set[str] = set()

    def add(self, part: SuiteRun) -> None:
        suite = part.suite
        linked = sorted(
            {*part.previous_failure, *part.previous_failure.values()} & part.failures.keys()
        )
        breaking = (
            test
            for test in linked
            if (self._afresh or id(part.failures[test][0]) not in self._origins)
            and any(cause.breaks_process for cause, _ in self._classifier.causes_of(part, test))
        )
        suspects = followers(part.previous_failure, dict.fromkeys(breaking))
        # In the order of reading, which is the order in memory; each group is sorted afterwards.
        for test, faults in part.failures.items():
            if id(faults[0]) in self._origins and not self._afresh:
                self._keep(part, test)
                continue
            if len(faults) == 1:
                (cause, fault), others = self._classifier.cause_of(faults[0], test, suite), None
            else:
                (cause, fault), *others = self._classifier.causes_of(part, test)
            failure = _failure(suite, test, fault, cause)
            if others:
                failure.further_errors = tuple(_error(*other) for other in others)
            # Only a failure whose own cause is the lost device follows one.
            if cause.breaks_process and test in suspects:
                failure.follows = str(suspects[test])
            self._uncommanded[id(failure)] = test
            if cause.needs_subject and not test.is_placeholder:
                self._pending.append(Pending(failure, test, cause))
            else:
                self._causes.setdefault(cause.ids[-1], cause)
                self._failures[cause.ids[-1]].append(failure)

    def _keep(self, part: SuiteRun, test: NodeId) -> None:
        _, device, folder = part.suite.key
        follows = str(part.previous_failure[test]) if test in part.previous_failure else None
        for f in part.failures[test]:
            group = self._origins.get(id(f))
            if group is None:
                continue
            if (f.id, f.device, f.folder, f.follows) != (str(test), device, folder, follows):
                f = replace(f, id=str(test), device=device, folder=folder, follows=follows)
            # What one shard's failures have in common may look different among all.
            is_open = group.basis and not self._run.is_reopened
            cause = self._classifier.saved_cause(f, test) if is_open else None
            if cause and cause.needs_subject:
                self._pending.append(Pending(replace(f), test, cause))
            else:
                self._saved.setdefault(group.id, group)
                self._failures[group.id].append(f)

    def groups(self) -> Iterator[Group]:
        leads = self._place_by_subject()
        for group_id, failures in self._failures.items():
            failures.sort(key=attrgetter("id"))
            cause, subject = leads.get(group_id) or (self._causes.get(group_id), None)
            saved = self._saved.get(group_id)
            if self._run.saved:
                failures.sort(key=lambda failure: STATUS_ORDER[failure.status])
            if cause:
                group = described(replace(cause.kind, id=group_id), failures, cause.name, subject)
            elif saved and len(saved.failures) == len(failures):
                group = replace(saved, failures=tuple(failures))
                self._unchanged.add(group.id)
            elif saved:
                group = described(saved, failures, self._name_of(saved))
            yield group

    def with_commands(self, group: Group) -> Group:
        if group.id in self._unchanged:
            # An earlier release did not say where a line runs other tests too.
            return replace(
                group, batches=group.batches or self._commands.build_for_group(group).batches
            )
        for f in group.failures:
            if (test := self._uncommanded.get(id(f))) is not None:
                f.reproduce = self._commands.build_for_test(
                    f.suite_key, test, f.environment, f.traceback
                )
        return self._commands.build_for_group(group)

    def _place_by_subject(self) -> dict[str, tuple[Cause, Subject]]:
        leads = {}
        suites = [part.suite for part in self._run.suites]
        for group_id, lead, subject, failures in by_subject(self._pending, suites):
            self._failures[group_id] += failures
            leads[group_id] = lead, subject
        return leads

    def _name_of(self, saved: Group) -> Rule | Unknown | None:
        if saved.rule:
            return self._classifier.rules.get(saved.rule)
        return unknown.by_message(saved.failures[0].message)


def _failure(suite: Suite, test: NodeId, fault: Failure, cause: Cause) -> Failure:
    """Arguments by name would take twice as long, which counts for 50,000 failures."""
    scope, name = test
    failure = Failure(
        str(test),
        suite.name,
        suite.device,
        suite.folder,
        "error" if suite.tests[scope][name] == "error" else "failed",
        fault.source,
        fault.seconds,
        fault.message,
        cause.evidence,
        cause.facts,
        fault.location,
        fault.traceback,
        fault.output,
        fault.environment,
    )
    failure.rule, failure.family, failure.ids = cause.rule_id, cause.family, cause.ids
    failure.crashed, failure.sick_card = fault.crashed, fault.sick_card
    failure.reported_as = fault.reported_as
    return failure


def _error(cause: Cause, fault: Failure) -> Error:
    alone = [Failure("", evidence=cause.evidence, facts=cause.facts, rule=cause.rule_id)]
    group = described(cause.kind, alone, cause.name)
    printed = errors_printed_by(fault)
    error = group.error(fault.message, cause.evidence, fault.location, cause.facts, printed)
    return replace(error, aliases=cause.ids[1:])


# JOINED causes.titles: Tells apart the causes that came out with one title. Their ids stay.

_LONGEST_LABEL = 36


def with_distinct_titles(groups: Sequence[Group]) -> tuple[Group, ...]:
    """Add the first thing in which namesakes all differ. Doing it again changes nothing."""
    by_title = defaultdict(list)
    for group in groups:
        by_title[group.title or group.id].append(group)
    titles = {}
    for title, namesakes in by_title.items():
        if len(namesakes) > 1:
            for group, label in zip(namesakes, _labels(namesakes), strict=True):
                titles[group.id] = f"{title} ({label})"
    return tuple(replace(g, title=titles[g.id]) if g.id in titles else g for g in groups)


def _labels(groups: Sequence[Group]) -> list[str]:
    for labels in _candidates(groups):
        short = [fit_on_line(label, _LONGEST_LABEL) for label in labels]
        if all(short) and len(set(short)) == len(groups):
            return short
    return [group.id for group in groups]


def _candidates(groups: Sequence[Group]) -> Iterator[list[str]]:
    def each(describe: Callable[[Group], set[str]]) -> list[str]:
        """A label must be true of every failure of its cause."""
        return [found.pop() if len(found := describe(group)) == 1 else "" for group in groups]

    # Where the message does not say what broke, its words did not separate the causes.
    if not all(group.subject for group in groups):
        yield _where_they_part([normalise_line(group.evidence) for group in groups])
    yield each(lambda group: {f.test.file.rpartition("/")[2] for f in group.failures})
    yield each(lambda group: {f.test.scope.rpartition("::")[2] for f in group.failures})
    yield each(lambda group: {f.suite for f in group.failures})
    yield each(lambda g: {f.location.partition(" ")[0].rpartition("/")[2] for f in g.failures})
    yield [group.rule or "" for group in groups]


def _where_they_part(texts: Sequence[str]) -> list[str]:
    """Quote each text from the first word in which they differ."""
    words = [text.split() for text in texts]
    shared = len(list(takewhile(lambda same: len(set(same)) == 1, zip(*words, strict=False))))
    rests = (fit_on_line(" ".join(each[shared:]), _LONGEST_LABEL - 8) for each in words)
    return [rest and f'"{rest}"' for rest in rests]
