"""Joins the logs of lit, CTest and GoogleTest to their reports."""

import posixpath
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from heapq import nlargest

from xputriage.model.causes import Failure
from xputriage.model.ids import NodeId
from xputriage.model.problems import Problem
from xputriage.model.results import FAILING, Outcome
from xputriage.readers.merge.identify import stem_of
from xputriage.readers.merge.logs import is_beside
from xputriage.readers.native.fragment import NativeFragment
from xputriage.util.text import format_count

_MOST_CANDIDATES = 20
_SHOWS_OUTPUT = {"ctest": "ctest --output-on-failure", "lit": "lit -v"}


def joined(runs: Sequence[NativeFragment]) -> tuple[list[NativeFragment], list[Problem]]:
    """Return the reports, then the logs that have none; and warnings."""
    reports = [run for run in runs if run.is_report]
    free, alone = dict.fromkeys(reports), []
    # GitHub's archive of logs has each step by itself and again in its job's log.
    seen: dict[tuple[str, str, str], list[NativeFragment]] = defaultdict(list)
    for log in (run for run in runs if not run.is_report):
        alike = seen[log.runner, log.device, log.stamp]
        if log.stamp and any(_is_copy(log, other) for other in alike[:_MOST_CANDIDATES]):
            continue
        alike.append(log)
        fitting = (r for r in free if r.runner == log.runner and r.platform.fits(log.platform))
        nearest = nlargest(_MOST_CANDIDATES, fitting, key=lambda r: _nearness(log, r))
        if report := next((r for r in nearest if _is_same_run(log, r)), None):
            del free[report]
            _absorb(report, log)
        else:
            alone.append(log)
    for report in reports:
        report.problems += report.doubts
    return [*reports, *alone], [_unheard(log) for log in alone if _lacks_output(log)]


def _results(run: NativeFragment) -> Iterable[tuple[NodeId, Outcome]]:
    return ((NodeId(s, n), o) for s, names in run.tests.items() for n, o in names.items())


def _is_copy(log: NativeFragment, other: NativeFragment) -> bool:
    """Two machines' quick runs may look the same, but their logs lie in sibling folders."""
    is_near = log.source != other.source and is_beside(log.source, other.source)
    errors = ([[f.message for f in fs] for fs in run.failures.values()] for run in (log, other))
    same = log.tests == other.tests and log.unnamed == other.unnamed and not log.problems
    return is_near and same and next(errors) == next(errors)


def _nearness(log: NativeFragment, report: NativeFragment) -> tuple[int, bool, bool]:
    folders = [posixpath.dirname(run.source).split("/") for run in (log, report)]
    shared = len(posixpath.commonprefix(folders))
    shares_tests = any(report.get_outcome(test) for test, _ in _results(log))
    return shares_tests * (shared + 1), stem_of(log.source) == stem_of(report.source), shared > 0


def _is_same_run(log: NativeFragment, report: NativeFragment) -> bool:
    pairs = [(outcome, report.get_outcome(test)) for test, outcome in _results(log)]
    shared = [(ours, theirs) for ours, theirs in pairs if theirs]
    is_near = is_beside(report.source, log.source)
    if is_near and stem_of(log.source) == stem_of(report.source) and shared:
        return True
    # One of them may call the tests of a failed set-up skipped, or lack a tear-down's failure.
    agrees = all(
        (ours in FAILING) == (theirs in FAILING) or {ours, theirs} == {"error", "skipped"}
        for ours, theirs in shared
    ) and all(theirs or ours == "error" for ours, theirs in pairs)
    if log.problems or report.problems:
        return agrees and is_near and bool(shared)
    # Only a report names every test that is disabled.
    ran = (run.size - run.count("skipped") - run.unnamed["skipped"] for run in (log, report))
    errors = log.count("error") - report.count("error")
    fits = next(ran) - next(ran) in (0, errors) and all(map(log.get_outcome, report.failures))
    return agrees and fits and bool(shared or is_near)


def _absorb(report: NativeFragment, log: NativeFragment) -> None:
    for test, failures in log.failures.items():
        own = report.failures.get(test)
        if own and test in log.stopped and test in log.unheard:
            # Older versions of CTest do not write how a test ended.
            if test not in report.stopped:
                said = "\n".join((own[-1].output, own[-1].message * (not own[-1].crashed)))
                output = f"{said.strip()}\n{failures[-1].output}".strip()
                own[-1] = replace(failures[-1], output=output, location=own[-1].location)
        elif not own or test not in log.unheard:
            report.failures[test] = _combined(own or [], failures, test in log.stopped)
    for test, outcome in _results(log):
        known = report.get_outcome(test)
        if outcome in FAILING and (known not in FAILING or test in log.stopped):
            report.tests.setdefault(test.scope, {})[test.name] = outcome
        elif outcome == "xfailed" and known == "passed":
            report.tests[test.scope][test.name] = outcome
        elif known is None or outcome == "flaky":
            report.record_outcome(test, outcome)
    if not log.problems:
        report.doubts.clear()
        report.open_ended.clear()
    told = {problem.message for problem in report.problems}
    report.problems += (problem for problem in log.problems if problem.message not in told)
    report.project = log.project if log.rootdir else report.project


def _combined(reported: list[Failure], logged: list[Failure], is_stopped: bool) -> list[Failure]:
    """A report shows where each message ends, and a log what was printed and how the test ended."""
    if is_stopped or not any(failure.message for failure in reported):
        return logged
    printed = {failure.location: failure.output for failure in logged}
    failures = [replace(f, output=f.output or printed.get(f.location, "")) for f in reported]
    # An earlier round of a repeated test may have failed elsewhere.
    places = {failure.location for failure in reported}
    return failures + [failure for failure in logged if failure.location not in places]


def _lacks_output(log: NativeFragment) -> bool:
    """One test may be silent. If all are, the runner was not asked to show their output."""
    heard = (test for test in log.failures if test not in log.unheard)
    return bool(log.unheard) and all(log.get_outcome(test) == "error" for test in heard)


def _unheard(log: NativeFragment) -> Problem:
    return Problem(
        log.source,
        f"It does not show what {format_count(len(log.unheard), 'failing test')} printed, so their "
        f"causes may be unknown. Run `{_SHOWS_OUTPUT[log.runner]}`, or give the run's XML too.",
    )
