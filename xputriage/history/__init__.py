"""Records runs in SQLite, and says what earlier runs show about this one."""

from dataclasses import replace
from pathlib import Path

from xputriage.history.flips import count_flips
from xputriage.history.record import Recorded, place_of, record
from xputriage.history.sqlite.connection import HistoryError, connect, transaction
from xputriage.history.summary import cause_history
from xputriage.history.timeline import Timeline
from xputriage.history.trace import trace
from xputriage.model.causes import Group
from xputriage.model.history import CauseHistory, Flips, History
from xputriage.model.report import Problem, Report


def with_history(report: Report, database: Path, commit: str = "") -> Report:
    """Record the run and fill `Report.history`.

    A database that cannot be used is a warning: it costs neither the report nor its verdict.
    """
    warnings = tuple(warning for warning in report.warnings if warning.step != "history")
    try:
        if not report.totals.total:
            raise HistoryError(database, "the run has no test results.")
        with connect(database, create=True) as db, transaction(db, write=True):
            recorded = record(db, report, commit)
            history = _history(Timeline(db, until=recorded.run), report, recorded)
    except HistoryError as error:
        # First, so that a long list of warnings does not push it off the screen.
        warning = Problem(str(database), f"{error.reason} This run was not recorded.", "history")
        return replace(report, history=None, warnings=(warning, *warnings))
    return replace(report, history=history, warnings=warnings)


def _history(timeline: Timeline, report: Report, recorded: Recorded) -> History:
    causes = {group.id: _cause(timeline, group, recorded.run) for group in report.groups}
    return History(timeline.runs, causes, _flips(timeline, recorded))


def _cause(timeline: Timeline, group: Group, run: int) -> CauseHistory:
    appearances = timeline.appearances(group.id)
    places = sorted(set(map(place_of, group.failures)))
    traces = [trace(timeline.series[place], appearances) for place in places]
    earliest = min(appearances, key=lambda result: (result.order, result.place))
    return cause_history(traces, run, earliest)


def _flips(timeline: Timeline, recorded: Recorded) -> tuple[Flips, ...]:
    ranked = []
    for place, slots in recorded.slots.items():
        if slots:
            counts = count_flips(timeline.series[place])
            ids = {slot: test_id for test_id, slot in slots.items()}
            ranked += [(counts.rank(s), counts.of(s, ids[s])) for s in counts.unsteady(ids)]
    return tuple(flips for _, flips in sorted(ranked, key=lambda pair: pair[0]))
