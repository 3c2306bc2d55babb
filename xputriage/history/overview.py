"""What the `history` command lists: runs, causes over time, and the flakiest tests."""

import sqlite3
from collections import Counter, defaultdict
from dataclasses import dataclass
from pathlib import Path

from xputriage.history.flips import count_flips
from xputriage.history.identity import merge_versions
from xputriage.history.record import Place
from xputriage.history.slots import ids_of
from xputriage.history.sqlite.connection import HistoryError, connect, transaction
from xputriage.history.summary import cause_history
from xputriage.history.timeline import Result, Timeline
from xputriage.history.trace import State, trace
from xputriage.model.history import CauseHistory, Flips, PastRun
from xputriage.support.text import one_line

_WORST_FIRST: tuple[State, ...] = ("failing", "absent", "passing")


@dataclass(frozen=True)
class RunEntry:
    """One run on one device."""

    run: PastRun
    suites: tuple[str, ...]
    tests: int
    failures: int
    complete: bool
    versions: dict[str, str]


@dataclass(frozen=True)
class CauseEntry:
    """One cause on one device."""

    id: str
    device: str
    category: str
    title: str
    state: State
    last_seen: PastRun
    history: CauseHistory


@dataclass(frozen=True)
class Overview:
    # The length of each list before it was cut.
    totals: dict[str, int]
    # Newest first.
    runs: tuple[RunEntry, ...]
    # Those that still fail first, and of those the latest to break, then the largest.
    causes: tuple[CauseEntry, ...]
    flakiest: tuple[Flips, ...]


def overview(database: Path, device: str = "", limit: int | None = None) -> Overview:
    """List at most `limit` of each, on the devices whose name holds `device`."""
    with connect(database) as db, transaction(db):
        timeline = Timeline(db)
        places = {place for place in timeline.series if device.casefold() in place[1].casefold()}
        if device and not places:
            known = ", ".join(sorted({one_line(name, 60) for _, name in timeline.series} - {""}))
            raise HistoryError(
                database, f"has no run on a device like '{device}'. Its devices: {known or 'none'}."
            )
        run_count, runs = _runs(timeline, places, limit)
        cause_count, causes = _causes(timeline, places, limit)
        flaky_count, flakiest = _flakiest(timeline, places, limit)
    totals = {"runs": run_count, "causes": cause_count, "flakiest": flaky_count}
    return Overview(totals, runs, causes, flakiest)


def _runs(
    timeline: Timeline, places: set[Place], limit: int | None
) -> tuple[int, tuple[RunEntry, ...]]:
    runs: dict[PastRun, list[Result]] = defaultdict(list)
    for result in reversed(timeline.results.values()):
        if result.place in places:
            runs[result.run].append(result)
    return len(runs), tuple(_run(timeline.db, run, runs[run]) for run in list(runs)[:limit])


def _run(db: sqlite3.Connection, run: PastRun, results: list[Result]) -> RunEntry:
    tests, failures, complete = db.execute(
        "SELECT sum(total), sum(failures), complete FROM runs JOIN results ON run = number "
        "WHERE number = ? AND device = ?",
        (run.number, run.device),
    ).fetchone()
    suites = tuple(sorted(result.place[0] for result in results))
    versions = merge_versions(result.versions for result in results)
    return RunEntry(run, suites, tests, failures, bool(complete), versions)


def _causes(
    timeline: Timeline, places: set[Place], limit: int | None
) -> tuple[int, tuple[CauseEntry, ...]]:
    """Rank every cause cheaply, and trace only those that are listed."""
    lasts: dict[tuple[int, str], int] = {}
    onsets: dict[tuple[int, str], int] = {}
    failing: Counter[tuple[int, str]] = Counter()
    query = "SELECT cause, length(slots) FROM appearances WHERE result = ?"
    for place in places:
        since: dict[int, int] = {}
        sizes: dict[int, int] = {}
        for result in timeline.series[place].results:
            sizes = dict(timeline.db.execute(query, (result.id,)))
            since = {cause: since.get(cause, result.order) for cause in sizes}
            for cause in sizes:
                lasts[cause, place[1]] = max(lasts.get((cause, place[1]), 0), result.order)
        for cause, size in sizes.items():
            key = cause, place[1]
            onsets[key] = min(onsets.get(key, since[cause]), since[cause])
            failing[key] += size
    ranked = sorted(
        lasts, key=lambda k: (k not in onsets, -onsets.get(k, lasts[k]), -failing[k], k)
    )
    return len(ranked), tuple(_cause(timeline, *key) for key in ranked[:limit])


def _cause(timeline: Timeline, cause: int, device: str) -> CauseEntry:
    query = "SELECT group_id, category, title FROM causes WHERE id = ?"
    group_id, category, title = timeline.db.execute(query, (cause,)).fetchone()
    appearances = timeline.appearances(group_id)
    places = sorted({result.place for result in appearances if result.run.device == device})
    traces = [trace(timeline.series[place], appearances) for place in places]
    state = min((found.state for found in traces), key=_WORST_FIRST.index)
    last = max((found.last for found in traces), key=lambda result: result.order)
    return CauseEntry(group_id, device, category, title, state, last.run, cause_history(traces))


def _flakiest(
    timeline: Timeline, places: set[Place], limit: int | None
) -> tuple[int, tuple[Flips, ...]]:
    counts = {place: count_flips(timeline.series[place]) for place in places}
    ranked = sorted(
        (counted.rank(slot), place, slot)
        for place, counted in counts.items()
        for slot in counted.unsteady(range(len(counted.flips)))
    )
    listed = ranked[:limit]
    slots: dict[str, set[int]] = defaultdict(set)
    for _, (suite, _), slot in listed:
        slots[suite].add(slot)
    ids = {suite: ids_of(timeline.db, suite, wanted) for suite, wanted in slots.items()}
    return len(ranked), tuple(
        counts[place].of(slot, ids[place[0]].get(slot, "")) for _, place, slot in listed
    )
