"""Records runs in SQLite or PostgreSQL, and says what earlier runs show about this one."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import astuple, replace

from xputriage.history.branches import explain_missing_past, select_comparable_results
from xputriage.history.causes import summarize_traces, trace_cause
from xputriage.history.database import HistoryError
from xputriage.history.encoding import make_storable
from xputriage.history.flips import count_flips, find_silenced_failures
from xputriage.history.record import NewResult, record_run
from xputriage.history.store import CODES, open_store
from xputriage.history.timeline import Timeline
from xputriage.model.history import BranchRef, CauseHistory, Flips, History
from xputriage.model.ids import NodeId, get_file
from xputriage.model.matching import match_scopes
from xputriage.model.problems import Problem
from xputriage.model.report import Report, ResultRef
from xputriage.model.results import SKIPPING
from xputriage.util.addresses import Location
from xputriage.util.text import fit_on_line

_NO_BRANCH = BranchRef()
# A test that broke and was fixed flipped twice.
_MIN_FLIPS_TO_DOUBT_A_FIX = 3


def add_history(
    report: Report, location: Location, commit: str = "", branch_ref: BranchRef = _NO_BRANCH
) -> Report:
    """Record the run and fill `Report.history`.

    A database that cannot be used is a warning: it costs neither the report nor its verdict.
    """
    other_warnings = tuple(warning for warning in report.warnings if warning.step != "history")
    report = replace(report, history=None, warnings=other_warnings)
    branch_ref = BranchRef(*map(make_storable, astuple(branch_ref)))
    comparison = report.comparison
    is_committed = False
    try:
        if not report.totals.total:
            raise HistoryError(location, "the run has no test results.")
        if report.is_partial:
            raise HistoryError(location, "the report was saved with --group, so it lacks causes.")
        with open_store(location, "create") as store:
            run, new_results = record_run(store, report, commit, branch_ref)
            is_committed = store.stop_writing()
            rows = store.load_results()
            if not any(row.run.number == run for row in rows):
                raise HistoryError(location, "the run was pruned at once.")
            timeline = Timeline(store, select_comparable_results(rows, run), until=run)
            causes = _trace_causes(timeline, report, run, new_results, branch_ref.base)
            flips = _list_flaky_failures(timeline, new_results)
            skipped = tuple(_find_skipped_failures(timeline, new_results))
            if comparison:
                comparison = comparison.mark_flaky(_find_doubtful_fixes(timeline, new_results))
    except HistoryError as error:
        consequence = "This run was not recorded."
        if is_committed:
            consequence = "This run was recorded, but not compared."
        return _add_warning(report, location, f"{error.reason} {consequence}")

    history = History(timeline.run_count, causes, flips, branch_ref, skipped)
    report = replace(report, history=history, comparison=comparison)
    explanation = explain_missing_past(rows, run, branch_ref)
    if explanation:
        return _add_warning(report, location, explanation)
    return report


def _add_warning(report: Report, location: Location, message: str) -> Report:
    # First, so that a long list of warnings does not push it off the screen.
    return replace(report, warnings=(Problem(str(location), message, "history"), *report.warnings))


def _trace_causes(
    timeline: Timeline, report: Report, run: int, new_results: Sequence[NewResult], base: str
) -> dict[str, CauseHistory]:
    """Return the past of each of the report's causes. `base` is a pull request's base branch."""
    traces_by_cause = defaultdict(list)
    for new_result in new_results:
        result = timeline.results[new_result.id]
        series = timeline.series[result.place]
        for cause, errors in new_result.errors.items():
            traces_by_cause[cause].append(trace_cause(series, result, cause, errors))
    results_by_cause = timeline.find_results_by_cause(traces_by_cause)

    histories = {}
    for group in report.groups:
        cause = make_storable(group.id)
        traces = traces_by_cause[cause]
        places = {trace.last.place for trace in traces}
        elsewhere = (result for result in results_by_cause[cause] if result.place not in places)
        history = summarize_traces(traces, run, next(elsewhere, None))
        if base:
            summary = f"Against {fit_on_line(base, 60)}: {history.summary}"
            history = replace(history, summary=summary)
        histories[group.id] = history
    return histories


def _list_flaky_failures(timeline: Timeline, new_results: Sequence[NewResult]) -> tuple[Flips, ...]:
    """Return the flaky tests among those that fail in this run, the flakiest first."""
    ranked = []
    for new_result in new_results:
        if not new_result.failing:
            continue
        result = timeline.results[new_result.id]
        counts = count_flips(timeline.series[result.place])
        slots_by_id = sorted(new_result.failing, key=new_result.failing.__getitem__)
        for slot in counts.filter_flaky(slots_by_id):
            flips = counts.describe_test(slot, new_result.failing[slot], result.run.platform)
            ranked.append((counts.get_rank(slot), flips))
    ranked.sort(key=lambda entry: (entry[0], entry[1].suite, entry[1].device))
    return tuple(flips for _, flips in ranked)


def _find_skipped_failures(
    timeline: Timeline, new_results: Sequence[NewResult]
) -> Iterator[tuple[str, str, str]]:
    """Yield the id, suite and device of each test that failed last time, and is skipped now."""
    skip_codes = {CODES[outcome] for outcome in SKIPPING}
    for new_result in new_results:
        result = timeline.results[new_result.id]
        silenced = find_silenced_failures(timeline.series[result.place])
        if not silenced:
            continue
        tests = timeline.store.load_tests(result.place.suite, set(silenced))
        spellings = match_scopes({test.scope for test in tests.values()}, new_result.slots)
        for slot, test in sorted(tests.items()):
            scope = spellings.get(test.scope, test.scope)
            # A module that is skipped whole stands for its tests.
            module_slot = new_result.slots.get(get_file(scope), {}).get("", slot)
            code = result.get_code(slot) or result.get_code(module_slot)
            if code in skip_codes:
                yield str(NodeId(scope, test.name)), result.place.suite, result.run.platform.device


def _find_doubtful_fixes(timeline: Timeline, new_results: Sequence[NewResult]) -> set[ResultRef]:
    """Return the tests that seem fixed, but may only be flaky."""
    doubtful = set()
    for new_result in new_results:
        if not new_result.fixed:
            continue
        result = timeline.results[new_result.id]
        counts = count_flips(timeline.series[result.place])
        for slot in counts.filter_flaky(new_result.fixed, _MIN_FLIPS_TO_DOUBT_A_FIX):
            doubtful.add(new_result.fixed[slot])
    return doubtful
