"""Catches a suite that shrank or is absent."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from xputriage.errors import XputriageError
from xputriage.gate.baseline import Baseline
from xputriage.gate.pairing import Pairing, platforms_of
from xputriage.model.ids import PROCESS
from xputriage.model.problems import Problem, ProblemKind
from xputriage.model.report import Report
from xputriage.model.results import PASSING, Suite, Totals
from xputriage.support.text import counted, one_line

_USUAL_SHRINK = 5.0
_CHECK_DEVICE = "Check the skip list, and that the device was available."
_EXPECTATION = re.compile(r"(?:(.+?)\s*=\s*)?([0-9]{1,12}|[0-9]{1,3}(?:[,_][0-9]{3}){1,3})")


def parse_expectations(values: Sequence[str]) -> dict[str, int]:
    """Map suite names to sizes; the whole run's name is empty."""
    expected = {}
    for value in values:
        found = _EXPECTATION.fullmatch(str(value).strip())
        if found is None:
            raise XputriageError(
                f"--expect-tests {value}: not a count. Write N or SUITE=N, such as op_ut=178548."
            )
        expected[found[1] or ""] = int(re.sub("[,_]", "", found[2]))
    return expected


def check_counts(
    report: Report, baseline: Baseline | None, expected: dict[str, int], max_shrink: float | None
) -> tuple[list[Problem], list[Problem]]:
    """Return the problems and the warnings."""
    max_shrink = _USUAL_SHRINK if max_shrink is None else max_shrink
    problems = list(_against_expectations(report.suites, expected, max_shrink))
    if baseline is None:
        return problems, []
    short, oddities = (
        [replace(problem, step="baseline") for problem in found]
        for found in _check_baseline(report, baseline, _is_sized(report, expected), max_shrink)
    )
    return problems + short, oddities


def is_counted_again(
    problem: Problem, report: Report, baseline: Baseline | None, expected: dict[str, int]
) -> bool:
    """Whether `check_counts` repeats the check from which a saved report has this finding."""
    if problem.step == "count":
        return problem.suite in expected
    if problem.step != "baseline":
        return False
    if problem.kind == "unfit-baseline":
        return baseline is not None or _is_sized(report, expected)
    if baseline is None or _flaw(baseline, report):
        return False
    return not any(suite.failures_only for suite in baseline.report.suites)


def _is_sized(report: Report, expected: dict[str, int]) -> bool:
    return "" in expected or {suite.name for suite in report.suites} <= expected.keys()


def _check_baseline(
    report: Report, baseline: Baseline, sized: bool, max_shrink: float
) -> tuple[list[Problem], list[Problem]]:
    problems: list[Problem] = []
    warnings: list[Problem] = []
    if flaw := _flaw(baseline, report):
        # Stated sizes make up for the ones that the baseline cannot give.
        advice = "." if sized else ". Give a whole run as the baseline, or add --expect-tests."
        (warnings if sized else problems).append(_unfit(flaw + advice))
    elif not sized and any(suite.failures_only for suite in baseline.report.suites):
        message = "lists only failures, so it cannot show that tests are missing. "
        warnings.append(_unfit(message + "Add --expect-tests."))
    for pairing in baseline.pairings:
        problems += _against_baseline(pairing, max_shrink)
        skipped, passed = _newly_skipped(pairing), Totals.of(pairing.before).passed
        if skipped * 100 > passed * max_shrink:
            message = f"skipped {skipped:,} of the {counted(passed, 'test')} that passed in the "
            problem = problem_with(
                pairing.after, f"{message}baseline. {_CHECK_DEVICE}", "skipped-tests"
            )
            # A longer skip list explains a few of them, but hardly most.
            (problems if 2 * skipped > passed else warnings).append(problem)
    return problems, warnings


def problem_with(
    suites: Sequence[Suite], message: str, kind: ProblemKind = "too-few-tests"
) -> Problem:
    """With no suites it is about the whole run."""
    if not suites:
        return Problem("the run", message, "count", kind)
    first = suites[0]
    label = f"suite {first.name}" + (f" in {first.folder}" if first.folder else "")
    if len(suites) > 1:
        label += f" and {len(suites) - 1:,} more"
    label += f" on {first.device}" if first.device else ""
    return Problem(label, message, "count", kind, first.name)


def _unfit(message: str) -> Problem:
    return Problem("baseline", message, "baseline", "unfit-baseline")


def _size(suites: Sequence[Suite]) -> int:
    dead = sum(name.startswith(PROCESS) for suite in suites for name in suite.tests.get("", ()))
    return Totals.of(suites).total - dead


def _ran_nothing(suites: Sequence[Suite]) -> bool:
    totals = Totals.of(suites)
    return 0 < totals.skipped == totals.total - totals.xfailed


def _shortfall(
    label: Sequence[Suite], suites: Sequence[Suite], size: int, origin: str, max_shrink: float
) -> Iterator[Problem]:
    actual = _size(suites)
    if actual * 100 >= size * (100 - max_shrink):
        return
    if any(suite.failures_only for suite in suites):
        message = f"lists only failures, so nothing shows that {origin} ran. Give its JUnit XML."
    else:
        message = (
            f"has {counted(actual, 'test')}, {size - actual:,} fewer than {origin} "
            f"(the limit is {max_shrink:g}%). Find what cut it short, or raise --max-shrink."
        )
    yield problem_with(label, message)


def _against_expectations(
    suites: Sequence[Suite], expected: dict[str, int], max_shrink: float
) -> Iterator[Problem]:
    for name, size in expected.items():
        origin = f"the {size:,} expected"
        named = [([suite], [suite]) for suite in suites if suite.name == name]
        parts = named if name else [([], list(suites))]
        if not parts and size:
            present = one_line(", ".join(sorted({suite.name for suite in suites})), 200)
            message = f"is absent; {counted(size, 'test')} expected. The run has: {present}."
            yield problem_with([Suite(name)], message)
        for label, part in parts if size else ():
            yield from _shortfall(label, part, size, origin, max_shrink)
            if _ran_nothing(part):
                yield problem_with(label, f"skipped every test. {_CHECK_DEVICE}", "skipped-tests")


def _flaw(baseline: Baseline, report: Report) -> str:
    """Say why a baseline's sizes cannot be trusted."""
    earlier = baseline.report
    if baseline.is_from_elsewhere:
        sides = (", ".join(map(str, platforms_of(each.suites))) for each in (earlier, report))
        devices = ", not ".join(sides)
        return f"ran on {devices}, so it excuses nothing and gives no sizes"
    # A flaw of the baseline's own baseline would otherwise be handed on for ever.
    steps = "input", "count", "baseline"
    gaps = [p for p in earlier.problems if p.step in steps and p.kind != "unfit-baseline"]
    if gaps:
        gap = one_line(f"{gaps[0].source}: {gaps[0].message}", 200).rstrip(".")
        return f"is itself incomplete, so tests could be missing unnoticed ({gap})"
    return "" if earlier.totals.total else "holds no test results"


def _against_baseline(pairing: Pairing, max_shrink: float) -> Iterator[Problem]:
    before, after = pairing.before, pairing.after
    size = _size(before)
    if not after:
        if size and max_shrink < 100:
            message = f"is absent; the baseline has {counted(size, 'test')} in it."
            yield problem_with(before, message)
        return
    if all(suite.failures_only for suite in before) and any(s.failures_only for s in after):
        return
    short = list(_shortfall(after, after, size, f"the baseline's {size:,}", max_shrink))
    if not short and len(after) > 1 and len({suite.name for suite in pairing.suites}) == 1:
        # Copies of one suite in several folders are not shards: each must be whole.
        least = min(_size([old]) for old in before)
        origin = f"the baseline's {least:,}"
        short = [p for s in after for p in _shortfall([s], [s], least, origin, max_shrink)]
    yield from short


def _newly_skipped(pairing: Pairing) -> int:
    """Count the tests that passed in the baseline and are skipped now."""
    before, after = Totals.of(pairing.before), Totals.of(pairing.after)
    if not all(suite.names_every_test for suite in pairing.suites):
        return max(0, min(after.skipped - before.skipped, before.passed - after.passed))
    skipped = {
        (scope, name)
        for suite in pairing.after
        for scope, outcomes in suite.tests.items()
        for name, outcome in outcomes.items()
        if outcome == "skipped"
    }
    return sum(
        outcome in PASSING and (scope, name) in skipped
        for old in pairing.before
        for scope, outcomes in old.tests.items()
        for name, outcome in outcomes.items()
    )
