"""Records runs, and says what earlier runs show about this one."""

from collections import defaultdict
from dataclasses import astuple, replace

from xputriage.history.branches import doubt_about, seen_by
from xputriage.history.causes import cause_history, count_flips, trace
from xputriage.history.database import HistoryError
from xputriage.history.record import Recorded, record
from xputriage.history.store import open_store, storable
from xputriage.history.timeline import Timeline
from xputriage.model.history import BranchRef, History
from xputriage.model.problems import Problem
from xputriage.model.report import Report, ResultRef
from xputriage.util.addresses import Location
from xputriage.util.text import fit_on_line

_UNSTATED = BranchRef()


def add_history(
    report: Report, location: Location, commit: str = "", line: BranchRef = _UNSTATED
) -> Report:
    """Record the run and fill `Report.history`.

    A database that cannot be used is a warning: it costs neither the report nor its verdict.
    """
    warnings = tuple(warning for warning in report.warnings if warning.step != "history")
    line, is_recorded = BranchRef(*map(storable, astuple(line))), False
    try:
        if not report.totals.total:
            raise HistoryError(location, "the run has no test results.")
        with open_store(location, "create") as store:
            run, recorded = record(store, report, commit, line)
            is_recorded = store.stop_writing()
            rows = store.results()
            if not any(row.run.number == run for row in rows):
                raise HistoryError(location, "the run was pruned at once.")
            timeline = Timeline(store, seen_by(run, rows), until=run)
            history = _history(timeline, report, run, recorded, line)
            comparison = report.comparison and report.comparison.add_doubts(
                _unsteady(timeline, recorded)
            )
    except HistoryError as error:
        lost = "was recorded, but not compared" if is_recorded else "was not recorded"
        # First, so that a long list of warnings does not push it off the screen.
        warning = Problem(str(location), f"{error.reason} This run {lost}.", "history")
        return replace(report, history=None, warnings=(warning, *warnings))
    if doubt := doubt_about(run, rows, line):
        warnings = (Problem(str(location), doubt, "history"), *warnings)
    return replace(report, history=history, comparison=comparison, warnings=warnings)


def _unsteady(timeline: Timeline, recorded: list[Recorded]) -> set[ResultRef]:
    """Of the tests that seem fixed, return those that flipped more than a break and a fix do."""
    found = set()
    for each in (each for each in recorded if each.fixed):
        counts = count_flips(timeline.series[timeline.results[each.result].place])
        found |= {
            t for slot, t in each.fixed.items() if counts.flips[slot] > 2 or counts.flaky[slot]
        }
    return found


def _history(
    timeline: Timeline, report: Report, run: int, recorded: list[Recorded], line: BranchRef
) -> History:
    traces, ranked = defaultdict(list), []
    for each in recorded:
        result = timeline.results[each.result]
        series = timeline.series[result.place]
        for cause, errors in each.errors.items():
            traces[cause].append(trace(series, result, cause, errors))
        if each.tests:
            counts = count_flips(series)
            ranked += [
                (counts.rank(slot), counts.of(slot, each.tests[slot], result.run.platform))
                for slot in counts.unsteady(sorted(each.tests, key=each.tests.__getitem__))
            ]
    causes, sighted = {}, timeline.find_sighted(traces)
    for group in report.groups:
        own = traces[storable(group.id)]
        places = {found.last.place for found in own}
        others = (r for r in sighted[storable(group.id)] if r.place not in places)
        past = cause_history(own, run, next(others, None))
        compared = f"Against {fit_on_line(line.base, 60)}: " if line.base else ""
        causes[group.id] = replace(past, summary=compared + past.summary)
    ranked.sort(key=lambda pair: (pair[0], pair[1].suite, pair[1].device))
    return History(timeline.runs, causes, tuple(flips for _, flips in ranked), line)
