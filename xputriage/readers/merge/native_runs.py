"""Joins the logs of lit, CTest and GoogleTest to their reports."""

import posixpath
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from heapq import nlargest

from xputriage.model.causes import Failure
from xputriage.model.ids import NodeId
from xputriage.model.problems import Problem
from xputriage.model.results import FAILING, Outcome
from xputriage.readers.merge.identify import get_stem
from xputriage.readers.merge.logs import MAX_CANDIDATES, is_beside
from xputriage.readers.merge.shards import have_same_results
from xputriage.readers.native.fragment import NativeFragment
from xputriage.util.text import format_count

_VERBOSE_COMMANDS = {"ctest": "ctest --output-on-failure", "lit": "lit -v"}


def merge_native_runs(
    runs: Sequence[NativeFragment], warnings: list[Problem]
) -> list[NativeFragment]:
    """Return the reports, and then the logs that have no report. Add to `warnings`."""
    reports = [run for run in runs if run.is_report]
    unjoined_reports = dict.fromkeys(reports)
    unjoined_logs = []
    for log in _drop_copied_logs([run for run in runs if not run.is_report]):
        candidates = [
            report
            for report in unjoined_reports
            if report.runner == log.runner and report.platform.fits(log.platform)
        ]
        for report in nlargest(MAX_CANDIDATES, candidates, key=partial(_rank_report, log)):
            if _is_same_run(log, report):
                del unjoined_reports[report]
                _add_log(report, log)
                break
        else:
            unjoined_logs.append(log)
            warnings += _check_output(log)
    for report in reports:
        report.problems += report.doubts
    return [*reports, *unjoined_logs]


def _drop_copied_logs(logs: Sequence[NativeFragment]) -> list[NativeFragment]:
    """GitHub's archive of logs has each step by itself and again in its job's log."""
    seen: dict[tuple[str, str, str], list[NativeFragment]] = defaultdict(list)
    kept = []
    for log in logs:
        alike = seen[log.runner, log.device, log.stamp]
        if not log.stamp or not any(_is_copy(log, other) for other in alike[:MAX_CANDIDATES]):
            alike.append(log)
            kept.append(log)
    return kept


def _is_copy(log: NativeFragment, other: NativeFragment) -> bool:
    # Two machines' quick runs may look the same, but their logs lie in sibling folders.
    if log.problems or log.source == other.source or not is_beside(log.source, other.source):
        return False
    return log.unnamed == other.unnamed and have_same_results(log, other)


def _list_results(run: NativeFragment) -> Iterator[tuple[NodeId, Outcome]]:
    for scope, outcomes in run.tests.items():
        for name, outcome in outcomes.items():
            yield NodeId(scope, name), outcome


def _rank_report(log: NativeFragment, report: NativeFragment) -> tuple[int, bool, bool]:
    """Put first the nearest report that shares a test with the log, then one of its name."""
    folders = [posixpath.dirname(run.source).split("/") for run in (log, report)]
    shared_folders = len(posixpath.commonprefix(folders))
    nearness = 0
    if any(report.get_outcome(test) for test, _ in _list_results(log)):
        nearness = shared_folders + 1
    return nearness, get_stem(log.source) == get_stem(report.source), shared_folders > 0


def _is_same_run(log: NativeFragment, report: NativeFragment) -> bool:
    outcomes = {(outcome, report.get_outcome(test)) for test, outcome in _list_results(log)}
    shares_tests = any(reported for _, reported in outcomes)
    is_near = is_beside(report.source, log.source)
    if is_near and shares_tests and get_stem(log.source) == get_stem(report.source):
        return True
    if not all(_do_agree(logged, reported) for logged, reported in outcomes):
        return False
    if log.problems or report.problems:
        return is_near and shares_tests
    extra_errors = log.count("error") - report.count("error")
    is_same_size = _count_started(log) - _count_started(report) in (0, extra_errors)
    return is_same_size and all(map(log.get_outcome, report.failures)) and (shares_tests or is_near)


def _do_agree(logged: Outcome, reported: Outcome | None) -> bool:
    # A report may lack a tear-down's failure, and either may call a failed set-up's tests skipped.
    if reported is None:
        return logged == "error"
    is_failed_setup = {logged, reported} == {"error", "skipped"}
    return is_failed_setup or (logged in FAILING) == (reported in FAILING)


def _count_started(run: NativeFragment) -> int:
    # Only a report names every test that is disabled.
    return run.size - run.count("skipped") - run.unnamed["skipped"]


def _add_log(report: NativeFragment, log: NativeFragment) -> None:
    for test, logged in log.failures.items():
        reported = report.failures.get(test, [])
        if not reported or test not in log.unheard:
            is_stopped = test in log.stopped
            report.failures[test] = logged if is_stopped else _combine_failures(reported, logged)
        elif test in log.stopped and test not in report.stopped:
            # Older versions of CTest do not write how a test ended.
            reported[-1] = _add_ending(reported[-1], logged[-1])
    for test, outcome in _list_results(log):
        known = report.get_outcome(test)
        is_new_failure = outcome in FAILING and (known not in FAILING or test in log.stopped)
        if is_new_failure or (outcome == "xfailed" and known == "passed"):
            report.tests.setdefault(test.scope, {})[test.name] = outcome
        elif known is None or outcome == "flaky":
            report.record_outcome(test, outcome)
    if not log.problems:
        report.doubts.clear()
        report.open_ended.clear()
    messages = {problem.message for problem in report.problems}
    report.problems += [problem for problem in log.problems if problem.message not in messages]
    if log.rootdir:
        report.project = log.project


def _add_ending(reported: Failure, ending: Failure) -> Failure:
    """Return the log's crash or timeout, with the report's texts as its output."""
    printed = reported.output
    if not reported.crashed:
        printed += f"\n{reported.message}"
    output = f"{printed.strip()}\n{ending.output}".strip()
    return replace(ending, output=output, location=reported.location)


def _combine_failures(reported: list[Failure], logged: list[Failure]) -> list[Failure]:
    """A report shows where each message ends, and a log what was printed."""
    if not any(failure.message for failure in reported):
        return logged
    outputs = {failure.location: failure.output for failure in logged}
    combined = [
        replace(failure, output=failure.output or outputs.get(failure.location, ""))
        for failure in reported
    ]
    # An earlier round of a repeated test may have failed elsewhere.
    locations = {failure.location for failure in reported}
    return combined + [failure for failure in logged if failure.location not in locations]


def _check_output(log: NativeFragment) -> Iterator[Problem]:
    """One failing test may be silent. If all are, the runner was not asked for their output."""
    with_output = log.failures.keys() - log.unheard
    if log.unheard and all(log.get_outcome(test) == "error" for test in with_output):
        tests = format_count(len(log.unheard), "failing test")
        yield Problem(
            log.source,
            f"It does not show what {tests} printed, so their causes may be unknown. "
            f"Run `{_VERBOSE_COMMANDS[log.runner]}`, or give the run's XML too.",
        )
