"""Puts each failing test into exactly one group, by its cause."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from operator import attrgetter

from xputriage.causes import unknown
from xputriage.causes.by_subject import Pending, by_subject
from xputriage.causes.classifying import Cause, Classifier
from xputriage.causes.describing import described
from xputriage.causes.follow_on import followers
from xputriage.causes.subjects import Subject
from xputriage.causes.unknown import Unknown
from xputriage.model.causes import STATUS_ORDER, Error, Failure, Group
from xputriage.model.ids import NodeId
from xputriage.model.report import by_urgency
from xputriage.model.run import Fault, Run, SuiteRun
from xputriage.rules.matching import RuleSet
from xputriage.rules.rule import Rule
from xputriage.runners.commands import Commands
from xputriage.support import limits
from xputriage.support.text import shorten


def group_failures(
    run: Run, rules: Callable[[], RuleSet], commands: Commands, afresh: bool
) -> tuple[Group, ...]:
    """A saved failure keeps its cause and status, unless all is to be classified `afresh`."""
    grouper = _Grouper(run, Classifier(rules), commands, afresh)
    for part in run.suites:
        grouper.add(part)
    return by_urgency(grouper.groups())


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
        # The failures whose group depends on their subject, and on the other failures.
        self._pending: list[Pending] = []

    def add(self, part: SuiteRun) -> None:
        suite, key = part.suite, part.suite.key
        linked = sorted({*part.after, *part.after.values()} & part.faults.keys())
        breaking = (
            test
            for test in linked
            if (self._afresh or not part.faults[test][0].saved)
            and any(cause.breaks_process for cause, _ in self._classifier.causes_of(part, test))
        )
        suspects = followers(part.after, dict.fromkeys(breaking))
        # In the order of reading, which is the order in memory; each group is sorted afterwards.
        for test, faults in part.faults.items():
            if faults[0].saved and not self._afresh:
                self._keep(part, test)
                continue
            if len(faults) == 1:
                (cause, fault), others = self._classifier.cause_of(faults[0], test, suite), None
            else:
                (cause, fault), *others = self._classifier.causes_of(part, test)
            suspect = suspects.get(test) if suspects else None
            further = tuple(_error(*other) for other in others) if others else ()
            failure = Failure(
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
                rule=cause.rule_id,
                family=cause.family,
                ids=cause.ids,
                sick_card=fault.sick_card,
                reported_as=fault.reported_as,
            )
            if cause.needs_subject and not test.is_placeholder:
                self._pending.append(Pending(failure, test, cause))
            else:
                self._causes.setdefault(cause.ids[-1], cause)
                self._failures[cause.ids[-1]].append(failure)

    def _keep(self, part: SuiteRun, test: NodeId) -> None:
        _, device, folder = part.suite.key
        follows = str(part.after[test]) if test in part.after else None
        for group, f in (fault.saved for fault in part.faults[test] if fault.saved):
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
                yield self._with_batches(replace(saved, failures=tuple(failures)))
                continue
            elif saved:
                group = described(saved, failures, self._name_of(saved))
            yield self._commands.for_group(group)

    def _with_batches(self, saved: Group) -> Group:
        """An earlier release did not say where a line runs other tests too."""
        return replace(saved, batches=saved.batches or self._commands.for_group(saved).batches)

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


def _error(cause: Cause, fault: Fault) -> Error:
    alone = [Failure("", evidence=cause.evidence, facts=cause.facts, rule=cause.rule_id)]
    group = described(cause.kind, alone, cause.name)
    error = group.error(fault.message, cause.evidence, fault.location, cause.facts)
    return replace(error, aliases=cause.ids[1:])


def _by_cause(errors: Iterable[Error]) -> dict[str, str]:
    messages: dict[str, list[str]] = defaultdict(list)
    for error in errors:
        messages[error.cause].append(error.message)
    return {cause: shorten("\n".join(texts), limits.MESSAGE) for cause, texts in messages.items()}
