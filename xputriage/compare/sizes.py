"""Catches a suite that shrank, is absent or was skipped, by `--expect-tests` and the baseline."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from xputriage.compare.baseline import Baseline, find_missing_tests
from xputriage.compare.missing_tests import find_unread_files
from xputriage.compare.suite_pairs import Pairing, describe_suites
from xputriage.errors import XputriageError
from xputriage.model.matching import get_source_stem
from xputriage.model.problems import Problem, ProblemKind
from xputriage.model.report import Report
from xputriage.model.results import PASSING, Suite, Totals, name_every_test
from xputriage.util.text import fit_on_line, format_count

# Values of `--max-shrink`, in per cent.
_DEFAULT_LIMIT = 5.0
NO_LIMIT = 100

_CHECK_DEVICE = "Check the skip list, and that the device was available."
_FIND_CUT = "Find what cut it short."
_EXPECTATION = re.compile(r"(?:(.+?)\s*=\s*)?([0-9]{1,12}|[0-9]{1,3}(?:[,_][0-9]{3}){1,3})")


@dataclass(frozen=True)
class Expectations:
    """The values of `--expect-tests`."""

    # By suite. The whole run's name is empty.
    sizes: Mapping[str, int]
    # `SUITE=0` accepts whatever that suite has lost since the baseline.
    accepted: frozenset[str]

    @classmethod
    def parse(cls, values: Sequence[str]) -> "Expectations":
        """Parse each `N` or `SUITE=N`."""
        sizes: dict[str, int] = {}
        accepted = set()
        for value in values:
            match = _EXPECTATION.fullmatch(str(value).strip())
            if match is None:
                raise XputriageError(
                    f"--expect-tests {value}: not a count. Write N or SUITE=N, such as "
                    "op_ut=178548."
                )
            name = match[1] or ""
            size = int(re.sub("[,_]", "", match[2]))
            sizes[name] = size or sizes.get(name, 0)
            if name and not size:
                accepted.add(name)
        return cls(sizes, frozenset(accepted))

    def has_every_size(self, report: Report) -> bool:
        """Whether there is a size for the whole run, or for each of its suites."""
        return "" in self.sizes or all(suite.name in self.sizes for suite in report.suites)


def check_sizes(
    report: Report, baseline: Baseline | None, expectations: Expectations, max_shrink: float | None
) -> tuple[list[Problem], list[Problem]]:
    """Return the problems and the warnings about how many tests the run has."""
    if max_shrink is None:
        max_shrink = _DEFAULT_LIMIT
    problems = list(_check_expectations(report.suites, expectations, max_shrink))
    if baseline is None:
        return problems, []

    short, warnings = _check_baseline_is_fit(baseline, report, expectations)
    if not baseline.excuses:
        short += _report_unread_files(report, baseline)
    shrunk, skipped = _check_pairings(baseline.pairings, max_shrink)
    short += shrunk
    warnings += skipped
    if max_shrink == NO_LIMIT:
        # A partial run passes, but what it lacks is still said.
        shrunk, _ = _check_pairings(baseline.pairings, _DEFAULT_LIMIT)
        warnings += shrunk
    problems += [replace(problem, step="baseline") for problem in short]
    return problems, [replace(warning, step="baseline") for warning in warnings]


def is_counted_again(
    problem: Problem, report: Report, baseline: Baseline | None, expectations: Expectations
) -> bool:
    """Whether `check_sizes` repeats the check from which a saved report has this problem."""
    if problem.step == "count":
        return problem.suite in expectations.sizes
    if problem.step != "baseline":
        return False
    if problem.kind == "unfit-baseline":
        return baseline is not None or expectations.has_every_size(report)
    return baseline is not None and baseline.gives_sizes


def count_tests(suites: Sequence[Suite]) -> int:
    """Return the sum of the suites' sizes."""
    return sum(suite.size for suite in suites)


def _check_expectations(
    suites: Sequence[Suite], expectations: Expectations, max_shrink: float
) -> Iterator[Problem]:
    for name, due in expectations.sizes.items():
        if not due:
            continue
        if not name:
            for problem in _check_expected_size(suites, due, max_shrink):
                yield replace(problem, source="the run", suite="")
            continue
        copies = [suite for suite in suites if suite.name == name]
        for suite in copies:
            yield from _check_expected_size([suite], due, max_shrink)
        if not copies:
            present = fit_on_line(", ".join(sorted({suite.name for suite in suites})), 200)
            message = f"is absent; {format_count(due, 'test')} expected. The run has: {present}."
            yield _make_problem([Suite(name)], message)


def _check_expected_size(suites: Sequence[Suite], due: int, max_shrink: float) -> Iterator[Problem]:
    shortfall = _describe_shortfall(suites, due, f"the {due:,} expected", max_shrink)
    if shortfall:
        yield _make_problem(suites, f"{shortfall} If that is on purpose, lower --expect-tests.")
    totals = Totals.count(suites)
    if totals.skipped and totals.skipped + totals.xfailed == totals.total:
        yield _make_problem(suites, f"skipped every test. {_CHECK_DEVICE}", "skipped-tests")


def _check_baseline_is_fit(
    baseline: Baseline, report: Report, expectations: Expectations
) -> tuple[list[Problem], list[Problem]]:
    """Return the problems and the warnings about a baseline that gives no sizes."""
    has_every_size = expectations.has_every_size(report)
    sizes = "--expect-tests"
    if expectations.sizes and not has_every_size:
        names = {suite.name for suite in report.suites} - expectations.sizes.keys()
        sizes = f"a size for {fit_on_line(', '.join(sorted(names)), 160)} to --expect-tests"
    if baseline.flaw:
        # Expected sizes make up for the ones that the baseline cannot give. Nor can a nightly
        # under `--compare` choose its baseline: its damaged files are looked for by name instead.
        is_only_damaged = not baseline.is_from_other_platform
        if has_every_size or (is_only_damaged and not baseline.excuses):
            return [], [_report_unfit_baseline(f"{baseline.flaw}.")]
        advice = f"Give a whole run as the baseline, or add {sizes}."
        return [_report_unfit_baseline(f"{baseline.flaw}. {advice}")], []
    if baseline.lists_only_failures and not has_every_size:
        message = "lists only failures, so it cannot show that tests are missing."
        return [], [_report_unfit_baseline(f"{message} Add {sizes}.")]
    return [], []


def _report_unfit_baseline(message: str) -> Problem:
    return Problem("baseline", message, "baseline", "unfit-baseline")


def _report_unread_files(report: Report, baseline: Baseline) -> Iterator[Problem]:
    for path in find_unread_files(report, baseline):
        message = f"has nothing in place of {fit_on_line(path, 160)}, which lacked results."
        yield Problem("the run", message, "baseline", "absent-files", get_source_stem(path))


def _check_pairings(
    pairings: Sequence[Pairing], max_shrink: float
) -> tuple[list[Problem], list[Problem]]:
    """Return the problems and the warnings about suites that ran less than in the baseline."""
    problems: list[Problem] = []
    warnings: list[Problem] = []
    for pairing in pairings:
        problems += _check_shrinkage(pairing, max_shrink)
        skipped = _count_newly_skipped(pairing)
        passed = Totals.count(pairing.before).passed
        if skipped * 100 <= passed * max_shrink:
            continue
        message = (
            f"skipped {skipped:,} of the {format_count(passed, 'test')} that passed in the "
            f"baseline. {_CHECK_DEVICE}"
        )
        problem = _make_problem(pairing.after, message, "skipped-tests")
        # A longer skip list explains a few of them, but hardly most.
        if 2 * skipped > passed:
            problems.append(problem)
        else:
            warnings.append(problem)
    return problems, warnings


def _check_shrinkage(pairing: Pairing, max_shrink: float) -> Iterator[Problem]:
    before, after = pairing.before, pairing.after
    due = count_tests(before)
    if not after:
        if due and max_shrink < NO_LIMIT:
            message = f"is absent; the baseline has {format_count(due, 'test')} in it."
            yield _make_problem(before, message)
        return
    # Two lists of failures say nothing of each other's size.
    if all(old.failures_only for old in before) and any(suite.failures_only for suite in after):
        return
    advice = _name_blockers(pairing) or _FIND_CUT
    shortfall = _describe_shortfall(after, due, f"the baseline's {due:,}", max_shrink, advice)
    if shortfall:
        yield _make_problem(after, shortfall)
    elif len(after) > 1 and pairing.has_copies:
        due = min(old.size for old in before)
        for suite in after:
            shortfall = _describe_shortfall([suite], due, f"the baseline's {due:,}", max_shrink)
            if shortfall:
                yield _make_problem([suite], shortfall)


def _name_blockers(pairing: Pairing) -> str:
    """Return a sentence on the failures that kept tests from running, if they explain most."""
    if not pairing.blockers or not name_every_test(pairing.after):
        return ""
    missing = [pairing.find_blocker(test.scope) for _, test in find_missing_tests(pairing)]
    blocked = [blocker.scope for blocker in missing if blocker]
    if 2 * len(blocked) <= len(missing):
        return ""
    first, *others = dict.fromkeys(blocked)
    names = fit_on_line(first, 160)
    if others:
        names += f" and {len(others):,} more"
    return f"The failure of {names} kept tests from running."


def _count_newly_skipped(pairing: Pairing) -> int:
    """Count the tests that passed in the baseline and are skipped in this run."""
    if not name_every_test(pairing.suites):
        before, after = Totals.count(pairing.before), Totals.count(pairing.after)
        return max(0, min(after.skipped - before.skipped, before.passed - after.passed))
    count = 0
    for old, scope, names, now in pairing.changes:
        earlier = old.tests[scope]
        count += sum(earlier[name] in PASSING for name in names if now.get(name) == "skipped")
    return count


def _describe_shortfall(
    suites: Sequence[Suite], due: int, origin: str, max_shrink: float, advice: str = _FIND_CUT
) -> str:
    """Say so if the suites are further below `due` than the limit. `origin` words that number."""
    size = count_tests(suites)
    if size * 100 >= due * (100 - max_shrink):
        return ""
    if any(suite.failures_only for suite in suites):
        return f"lists only failures, so nothing shows that {origin} ran. Give its JUnit XML."
    return (
        f"has {format_count(size, 'test')}, {due - size:,} fewer than {origin} "
        f"(the limit is {max_shrink:g}%). {advice}"
    )


def _make_problem(
    suites: Sequence[Suite], message: str, kind: ProblemKind = "too-few-tests"
) -> Problem:
    if not suites:
        return Problem("the run", message, "count", kind)
    return Problem(describe_suites(suites), message, "count", kind, suites[0].name)
