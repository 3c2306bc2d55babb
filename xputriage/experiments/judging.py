"""Says whether tests that ran again failed with the cause that they had."""

import re
from collections.abc import Sequence
from dataclasses import replace

from xputriage.causes.describing import make_empty_group
from xputriage.causes.likeness import is_same_cause
from xputriage.experiments.interface import Trial
from xputriage.inputs.formats.journal.recording import describe_status
from xputriage.messages.tracebacks import DIED_IN_TEST
from xputriage.model.causes import Error, Failure, Group
from xputriage.model.ids import NodeId, list_dotted_suffixes, make_dotted
from xputriage.model.report import Report
from xputriage.rules import RuleSet
from xputriage.runners.interface import FileRunner
from xputriage.support.children import ChildExit


def _is_unexplained_death(failure: Failure) -> bool:
    """A report with no log says only that the process died, so any death is its like."""
    return failure.crashed and failure.evidence in failure.message


def judge_hang(ending: ChildExit, group: Group, failure: Failure) -> Trial:
    # A limit well below the time that the test was given shows nothing.
    limit = str(failure.facts.get("seconds", ""))
    given = max(failure.seconds, float(limit) if re.fullmatch(r"\d+(?:\.\d+)?", limit) else 0)
    same = group.category == "timeout" and ending.seconds >= 0.9 * given
    return Trial("same-cause" if same else "another-cause", ending, ending.describe())


def judge_death(
    printed: str,
    ending: ChildExit,
    group: Group,
    failure: Failure,
    rules: RuleSet,
    runner: FileRunner,
) -> Trial:
    """Judge a pytest that ended without writing its report."""
    if not runner.has_started(printed) and not ending.crashed:
        return Trial("not-run", ending, complaint(ending))
    trial = _judge_last_words(printed, ending, group, failure, rules)
    if trial.result != "same-cause" and ending.status is not None:
        # A journal adds how the process ended, and where it printed nothing that is the cause.
        witnessed = f"{printed}\nThe process {describe_status(ending.status)}."
        again = _judge_last_words(witnessed, ending, group, failure, rules)
        return again if again.result == "same-cause" else trial
    return trial


def _judge_last_words(
    printed: str, ending: ChildExit, group: Group, failure: Failure, rules: RuleSet
) -> Trial:
    now = rules.diagnose(DIED_IN_TEST, printed, failure.id, failure.suite, failure.device)
    title = now.description.title if now and now.evidence != DIED_IN_TEST else "a crash"
    reason = f"{title}; {ending.describe()}"
    error = now and make_empty_group(now.group_id, now.rule).error(
        DIED_IN_TEST, now.evidence, "", now.facts
    )
    # Who reported the death, xdist or we, is no part of its cause.
    before = group.get_errors(failure)[0]
    before = replace(before, message=DIED_IN_TEST) if failure.crashed else before
    if _is_unexplained_death(failure) or (error and is_same_cause(error, before)):
        return Trial("same-cause", ending, reason)
    other = (now.group_id, now.rule.category) if now else None
    return Trial("another-cause", ending, reason, other)


def judge(
    now: Report, ending: ChildExit, group: Group, failures: Sequence[Failure], runner: FileRunner
) -> Trial:
    """Compare the triage of a finished rerun with the failures that it ran again."""
    before = group.get_errors(failures[0])[0]
    causes = [error for g in now.groups for f in g.failures for error in g.get_errors(f)]
    if same := next((cause for cause in causes if is_same_cause(cause, before)), None):
        return Trial("same-cause", ending, error=_told(same))
    if any(f.crashed for f in now.failures()) and _is_unexplained_death(failures[0]):
        return Trial("same-cause", ending, causes[0].summary)
    totals = now.totals
    if ending.status in runner.NOTHING_RAN or not totals.total:
        return Trial("not-run", ending, causes[0].summary if causes else complaint(ending))
    if causes:
        other = causes[0]
        kind = other.cause, other.category
        return Trial("another-cause", ending, other.summary, kind, _told(other))
    if ending.status or now.problems:
        return Trial("another-cause", ending, f"no test failed, but {ending.describe()}")
    if totals.flaky:
        return Trial("another-cause", ending, "it passed only when the suite's settings retried it")
    if totals.passed < len(failures):
        return Trial("not-run", ending, "skipped, or marked as an expected failure, here")
    return Trial("passes-alone", ending)


def only(test: NodeId, now: Report) -> Report:
    """Leave the other tests out of a rerun's triage, whose paths may start elsewhere."""

    def is_it(other: NodeId) -> bool:
        shorter, longer = sorted((make_dotted(test.scope), make_dotted(other.scope)), key=len)
        return other.name == test.name and shorter in list_dotted_suffixes(longer)

    groups = (
        replace(g, failures=tuple(f for f in g.failures if is_it(f.test))) for g in now.groups
    )
    suites = (
        replace(s, tests={t.scope: {t.name: o} for t, o in s.results() if is_it(t)}, unnamed={})
        for s in now.suites
    )
    return Report(groups=tuple(g for g in groups if g.failures), suites=tuple(suites))


def _told(error: Error) -> str:
    return "\n".join(filter(None, (error.location, error.message, error.printed)))


def complaint(ending: ChildExit) -> str:
    lines = ending.output.splitlines() or [ending.describe()]
    return next((line for line in lines if re.search(r"\b(?:ERROR|error):", line)), lines[-1])
