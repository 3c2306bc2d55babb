"""Catches a suite that shrank or is absent."""

import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property

from xputriage.compare.baseline import Baseline, missing_tests
from xputriage.compare.suite_pairs import Pairing, list_platforms, subtract_tests
from xputriage.errors import XputriageError
from xputriage.model.benchmarks import RUNNER, is_model
from xputriage.model.ids import NodeId, get_file
from xputriage.model.matching import find_damaged_sources, find_unwritten_sources, get_source_stem
from xputriage.model.problems import Problem, ProblemKind
from xputriage.model.report import Report
from xputriage.model.results import PASSING, Suite, Totals
from xputriage.projects.checkout import Checkout
from xputriage.util.text import fit_on_line, format_count

# JOINED gate.counts: Catches a suite that shrank or is absent.

_USUAL_SHRINK = 5.0
_CHECK_DEVICE = "Check the skip list, and that the device was available."
_EXPECTATION = re.compile(r"(?:(.+?)\s*=\s*)?([0-9]{1,12}|[0-9]{1,3}(?:[,_][0-9]{3}){1,3})")


def parse_expectations(values: Sequence[str]) -> dict[str, int]:
    """Map suite names to sizes; the whole run's name is empty."""
    expected: dict[str, int] = {}
    for name, size in _expectations(values):
        expected[name] = size or expected.get(name, 0)
    return expected


def accepted_suites(values: Sequence[str]) -> set[str]:
    """`--expect-tests SUITE=0` accepts whatever that suite has lost since the baseline."""
    return {name for name, size in _expectations(values) if name and not size}


def _expectations(values: Sequence[str]) -> Iterator[tuple[str, int]]:
    for value in values:
        found = _EXPECTATION.fullmatch(str(value).strip())
        if found is None:
            raise XputriageError(
                f"--expect-tests {value}: not a count. Write N or SUITE=N, such as op_ut=178548."
            )
        yield found[1] or "", int(re.sub("[,_]", "", found[2]))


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
    if max_shrink == 100:
        # A partial run passes, but what it lacks is still said.
        usual, _ = _check_baseline(report, baseline, True, _USUAL_SHRINK)
        oddities += (replace(p, step="baseline") for p in usual if p.kind != "absent-files")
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
    return gives_sizes(baseline, report)


def gives_sizes(baseline: Baseline | None, report: Report) -> bool:
    if baseline is None or _flaw(baseline, report):
        return False
    return not any(suite.failures_only for suite in baseline.suites)


def unread_files(report: Report, baseline: Baseline) -> list[str]:
    """Return the damaged files of the earlier run that no run has written since.

    Nothing says which tests they held, so only their names show that they are missing.
    """
    earlier = baseline.report
    # With no results at all, it is the run's own folder that is named.
    damaged = find_damaged_sources(baseline.gaps) if earlier.suites else []
    unread = [*baseline.expected.unread, *damaged]
    now = (*report.sources, *find_damaged_sources(report.problems))
    absent = find_unwritten_sources(unread, earlier.sources, now)
    return [path for path in absent if all(s.name != get_source_stem(path) for s in report.suites)]


def _is_sized(report: Report, expected: dict[str, int]) -> bool:
    return "" in expected or {suite.name for suite in report.suites} <= expected.keys()


def _check_baseline(
    report: Report, baseline: Baseline, sized: bool, max_shrink: float
) -> tuple[list[Problem], list[Problem]]:
    problems: list[Problem] = []
    warnings: list[Problem] = []
    if flaw := _flaw(baseline, report):
        # Stated sizes make up for the ones that the baseline cannot give. Nor can a nightly
        # choose its baseline: the files that were damaged are looked for by name instead.
        if sized or not (baseline.excuses or baseline.is_from_elsewhere):
            warnings.append(_unfit(f"{flaw}."))
        else:
            advice = "Give a whole run as the baseline, or add --expect-tests."
            problems.append(_unfit(f"{flaw}. {advice}"))
    elif not sized and any(suite.failures_only for suite in baseline.suites):
        message = "lists only failures, so it cannot show that tests are missing. "
        warnings.append(_unfit(message + "Add --expect-tests."))
    if not baseline.excuses:
        for path in unread_files(report, baseline):
            message = f"has nothing in place of {fit_on_line(path, 160)}, which lacked results."
            problems.append(
                Problem("the run", message, kind="absent-files", suite=get_source_stem(path))
            )
    for pairing in baseline.pairings:
        problems += _against_baseline(pairing, max_shrink)
        skipped, passed = _newly_skipped(pairing), Totals.of(pairing.before).passed
        if skipped * 100 > passed * max_shrink:
            message = (
                f"skipped {skipped:,} of the {format_count(passed, 'test')} that passed in the "
            )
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


def size_of(suites: Sequence[Suite]) -> int:
    return sum(suite.size for suite in suites)


def _ran_nothing(suites: Sequence[Suite]) -> bool:
    totals = Totals.of(suites)
    return 0 < totals.skipped == totals.total - totals.xfailed


def _shortfall(
    label: Sequence[Suite], suites: Sequence[Suite], size: int, origin: str, max_shrink: float
) -> Iterator[Problem]:
    actual = size_of(suites)
    if actual * 100 >= size * (100 - max_shrink):
        return
    if any(suite.failures_only for suite in suites):
        message = f"lists only failures, so nothing shows that {origin} ran. Give its JUnit XML."
    else:
        message = (
            f"has {format_count(actual, 'test')}, {size - actual:,} fewer than {origin} "
            f"(the limit is {max_shrink:g}%). Find what cut it short."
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
            present = fit_on_line(", ".join(sorted({suite.name for suite in suites})), 200)
            message = f"is absent; {format_count(size, 'test')} expected. The run has: {present}."
            yield problem_with([Suite(name)], message)
        for label, part in parts if size else ():
            for short in _shortfall(label, part, size, origin, max_shrink):
                advice = "If that is on purpose, lower --expect-tests."
                yield replace(short, message=f"{short.message} {advice}")
            if _ran_nothing(part):
                yield problem_with(label, f"skipped every test. {_CHECK_DEVICE}", "skipped-tests")


def _flaw(baseline: Baseline, report: Report) -> str:
    """Say why a baseline's sizes cannot be trusted."""
    if baseline.is_from_elsewhere:
        sides = (", ".join(map(str, list_platforms(s))) for s in (baseline.suites, report.suites))
        devices = ", not ".join(sides)
        return f"ran on {devices}, so it excuses nothing and gives no sizes"
    if gaps := baseline.gaps:
        gap = fit_on_line(f"{gaps[0].source}: {gaps[0].message}", 200).rstrip(".")
        return f"is itself incomplete, so tests could be missing unnoticed ({gap})"
    return "" if Totals.of(baseline.suites).total else "holds no test results"


def _against_baseline(pairing: Pairing, max_shrink: float) -> Iterator[Problem]:
    before, after = pairing.before, pairing.after
    size = size_of(before)
    if not after:
        if size and max_shrink < 100:
            message = f"is absent; the baseline has {format_count(size, 'test')} in it."
            yield problem_with(before, message)
        return
    if all(suite.failures_only for suite in before) and any(s.failures_only for s in after):
        return
    short = list(_shortfall(after, after, size, f"the baseline's {size:,}", max_shrink))
    if not short and len(after) > 1 and pairing.has_copies:
        least = min(old.size for old in before)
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


# JOINED gate.absences: Finds the test files and reports of the baseline that have no result at all.
#
# A pytest that dies writes no report, and one file can be far less than the limit on shrinking.

_MOST_NAMED = 5
_ADVICE = "Look for a crash, or give --root to show that a file was deleted."


class Absences:
    """What the baseline has and this run lacks, less the files that moved or were deleted."""

    def __init__(self, report: Report, baseline: Baseline, checkout: Checkout | None) -> None:
        self._report, self._baseline = report, baseline
        # A checkout that has none of the files that ran is the wrong one, and shows nothing.
        scopes = (scope for suite in report.suites for scope in suite.tests)
        self._checkout = checkout if checkout and any(map(checkout.resolve, scopes)) else None

    @cached_property
    def _arrived(self) -> set[str]:
        return _arrivals(self._report, self._baseline)

    @cached_property
    def reports(self) -> list[str]:
        """The baseline's reports that this run has not written."""
        before = (*self._baseline.report.sources, *self._baseline.expected.reports)
        return _absent_reports(before, self._report.sources)

    def _has_moved(self, names: set[str]) -> bool:
        return 2 * len(names & self._arrived) > len(names)

    def is_deleted(self, part: str) -> bool:
        return bool(self._checkout and get_file(part) and not self._checkout.may_hold(part))

    def tests(self, pairing: Pairing) -> list[NodeId]:
        """Return the tests that are absent and did not move."""
        moved = {part for part, names in _gone(pairing).items() if self._has_moved(names)}
        return [test for _, test in missing_tests(pairing) if _part(test.scope) not in moved]

    def problems(self, found: Sequence[Problem]) -> Iterator[Problem]:
        """`found` are the problems so far; a suite that is absent whole is among them."""
        named = {problem.suite for problem in found if problem.kind == "too-few-tests"}
        lost = Counter[str]()
        for pairing in self._baseline.pairings:
            if not pairing.after and pairing.name in named:
                continue
            if not all(suite.names_every_test for suite in pairing.after):
                continue
            present = {_part(scope) for suite in pairing.after for scope in suite.tests}
            sizes = Counter[str]()
            for part, tests in _gone(pairing).items():
                if self._has_moved(tests) or self.is_deleted(part):
                    continue
                if part in present:
                    lost[pairing.name] += len(tests - self._arrived)
                else:
                    sizes[part] = len(tests)
            if sizes:
                yield _absent_files(pairing.after or pairing.before, sizes)
        for suite, count in lost.items():
            if count and self.reports:
                reports = _some([fit_on_line(posixpath.basename(r), 160) for r in self.reports])
                tests_lost = format_count(count, "test")
                message = f"lacks {reports} and {tests_lost} of the baseline. Look for a crash."
                yield Problem("the run", message, "baseline", "absent-files", suite)


def _absent_files(suites: Sequence[Suite], sizes: Counter[str]) -> Problem:
    names = [f"{fit_on_line(f, 160)} ({format_count(n, 'test')})" for f, n in sizes.most_common()]
    noun = "model" if suites[0].runner == RUNNER else "file"
    message = f"has no result from {format_count(len(sizes), noun)} of the baseline: "
    problem = problem_with(suites, f"{message}{_some(names)}. {_ADVICE}", "absent-files")
    return replace(problem, step="baseline")


def _part(scope: str) -> str:
    return get_file(scope) or scope


def _gone(pairing: Pairing) -> dict[str, set[str]]:
    """Return, by file, the names of the baseline's tests that this run lacks."""
    gone = defaultdict(set)
    for _, scope, name in subtract_tests(pairing.before, pairing.after):
        if scope:
            # A model has a process of its own, as a file has.
            test = NodeId(scope, name)
            gone[str(test) if is_model(test) else _part(scope)].add(name)
    return gone


def _arrivals(report: Report, baseline: Baseline) -> set[str]:
    """Return the names of the tests that the baseline has not where they are now."""
    paired = {suite.key for pairing in baseline.pairings for suite in pairing.after}
    fresh = [suite for suite in report.suites if suite.key not in paired]
    sides = [(fresh, ()), *((pairing.after, pairing.before) for pairing in baseline.pairings)]
    old = {_part(scope) for p in baseline.pairings for suite in p.before for scope in suite.tests}
    # Another job that runs the same files does not make up for them.
    return {
        name
        for after, before in sides
        for _, scope, name in subtract_tests(after, before)
        if name and (before or _part(scope) not in old)
    }


def _absent_reports(before: Sequence[str], now: Sequence[str]) -> list[str]:
    """Where any report has a new name, names say nothing."""
    old, new = (
        Counter(posixpath.basename(source) for source in sources if source.endswith(".xml"))
        for sources in (before, now)
    )
    return [] if new - old or not new else sorted((old - new).elements())


def _some(names: Sequence[str]) -> str:
    rest = len(names) - _MOST_NAMED
    return ", ".join(names[:_MOST_NAMED]) + (f" and {rest:,} more" if rest > 0 else "")
