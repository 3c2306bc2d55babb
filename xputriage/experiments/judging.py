"""What one rerun showed, and what several add up to."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Literal, NamedTuple

from xputriage.causes.likeness import causes_by_group, causes_of, is_same_cause
from xputriage.inputs.fragments import DIED_IN_TEST, Fault
from xputriage.model.causes import Failure, Group
from xputriage.model.recheck import Recheck, RecheckOutcome
from xputriage.model.report import Report
from xputriage.rules import RuleSet
from xputriage.support.children import Ending
from xputriage.support.text import counted, one_line

Result = Literal["same-cause", "another-cause", "passes-alone", "not-run"]
# pytest's statuses for a usage error, such as an id that names no test, and for no tests.
_NOTHING_RAN = (4, 5)
_OUTCOMES: dict[str, RecheckOutcome] = {
    "same-cause": "confirmed",
    "k-of-n": "confirmed",
    "passes-alone": "refuted",
    "another-cause": "inconclusive",
    "not-run": "unavailable",
}
_ADVICE = {
    "k-of-n": "It is intermittent, so one pass does not show that it is fixed.",
    "passes-alone": "Suspect the tests before it in its process, load, or a different machine.",
    "not-run": "Check that --python and --root are those of the run.",
}


class Run(NamedTuple):
    result: Result
    ending: Ending
    # The other cause, how the process died, or why nothing ran.
    reason: str = ""
    # The id and category of another cause, where it has them.
    other: tuple[str, str] | None = None


def is_death(message: str) -> bool:
    return Fault("", message).is_crash


def _is_unexplained_death(failure: Failure) -> bool:
    """A report with no log says only that the process died, so any death is its like."""
    return is_death(failure.message) and failure.evidence in failure.message


def judge_hang(ending: Ending, group: Group, failure: Failure) -> Run:
    # A limit well below the time that the test was given shows nothing.
    limit = str(failure.facts.get("seconds", ""))
    given = max(failure.seconds, float(limit) if re.fullmatch(r"\d+(?:\.\d+)?", limit) else 0)
    same = group.category == "timeout" and ending.seconds >= 0.9 * given
    return Run("same-cause" if same else "another-cause", ending, ending.describe())


def judge_death(
    printed: str, ending: Ending, group: Group, failure: Failure, rules: RuleSet
) -> Run:
    """Judge a pytest that ended without writing its report."""
    if "test session starts" not in printed and not ending.crashed:
        return Run("not-run", ending, _complaint(ending))
    now = rules.diagnose(DIED_IN_TEST, printed, failure.id, failure.suite, failure.device)
    title = now.description.title if now and now.evidence != DIED_IN_TEST else "a crash"
    reason = f"{title}; {ending.describe()}"
    if _is_unexplained_death(failure) or (now and now.group_id == group.id):
        return Run("same-cause", ending, reason)
    other = (now.group_id, now.rule.category) if now else None
    return Run("another-cause", ending, reason, other)


def judge(now: Report, ending: Ending, group: Group, failures: Sequence[Failure]) -> Run:
    """Compare the triage of a finished rerun with the failures that it ran again."""
    groups = causes_by_group(now)
    before = causes_of(failures[0], group, {})[0]
    causes = [c for g in now.groups for f in g.failures for c in causes_of(f, g, groups)]
    if any(is_same_cause(cause, before) for cause in causes):
        return Run("same-cause", ending)
    if causes and is_death(causes[0].message) and _is_unexplained_death(failures[0]):
        return Run("same-cause", ending, causes[0].title)
    totals = now.totals
    if ending.status in _NOTHING_RAN or not totals.total:
        return Run("not-run", ending, causes[0].title if causes else _complaint(ending))
    if causes:
        other = causes[0].group
        return Run("another-cause", ending, causes[0].title, (other.id, other.category))
    if ending.status or now.problems:
        return Run("another-cause", ending, f"no test failed, but {ending.describe()}")
    if totals.flaky:
        return Run("another-cause", ending, "it passed only when the suite's settings retried it")
    if totals.passed < len(failures):
        return Run("not-run", ending, "skipped, or marked as an expected failure, here")
    return Run("passes-alone", ending)


def _complaint(ending: Ending) -> str:
    lines = ending.output.splitlines() or [ending.describe()]
    return next((line for line in lines if re.search(r"\b(?:ERROR|error):", line)), lines[-1])


def summary(group: Group, failures: Sequence[Failure], runs: Sequence[Run]) -> Recheck:
    counts = Counter(run.result for run in runs)
    result: str = runs[0].result
    if len(counts) > 1:
        result = "k-of-n" if counts["same-cause"] else "another-cause"
    first = failures[0]
    advice = _ADVICE.get(result, "")
    if first.follows and result == "passes-alone":
        advice = f"Fix {one_line(first.follows, 150)} first."
    other = next((run.other for run in reversed(runs) if run.other), ())
    return Recheck(
        probe="rerun",
        group=group.id,
        device="",
        outcome=_OUTCOMES[result],
        detail=_detail(failures, runs, counts),
        execution="nothing" if result == "not-run" else "ran",
        advice=advice,
        facts={
            "test": first.id,
            "tests": len(failures),
            "result": result,
            "runs": len(runs),
            "same_cause": counts["same-cause"],
            "passed": counts["passes-alone"],
            **dict(zip(("other_cause", "other_category"), other, strict=False)),
        },
        stderr=next((run.ending.output for run in runs if run.result != "passes-alone"), ""),
    )


def _detail(failures: Sequence[Failure], runs: Sequence[Run], counts: Counter[Result]) -> str:
    first = failures[0]
    subject = one_line(first.id, 150)
    if first.follows:
        subject = f"{counted(len(failures), 'test')} that followed {one_line(first.follows, 150)}"
    words = {
        "same-cause": "failed with the same cause",
        "another-cause": "failed with another cause",
        "passes-alone": "passed alone",
        "not-run": "did not run",
    }
    reasons = {run.result: f" ({one_line(run.reason, 160)})" for run in runs if run.reason}
    told = [
        f"{words[result]} in {count:,} of {counted(len(runs), 'run')}{reasons.get(result, '')}"
        for result, count in counts.most_common()
    ]
    without = ", in a fresh process without that test" if first.follows else ""
    return f"{subject} {', and '.join(told)}{without}."
