"""What the `history` command lists: runs, causes over time, and the flakiest tests."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from operator import attrgetter

from xputriage.history.flips import count_flips
from xputriage.history.identity import merge_versions
from xputriage.history.selection import ANY, RunFilter, RunSelection, select
from xputriage.history.store import open_store
from xputriage.history.summary import cause_history
from xputriage.history.timeline import Place, RecordedResult, Timeline
from xputriage.history.trace import State, trace
from xputriage.model.history import CauseHistory, Flips, PastRun
from xputriage.model.platform import Platform
from xputriage.support.addresses import Location

_WORST_FIRST: tuple[State, ...] = ("failing", "absent", "passing")


@dataclass(frozen=True)
class RunEntry:
    """One run on one platform."""

    run: PastRun
    suites: tuple[str, ...]
    tests: int
    failures: int
    complete: bool
    versions: dict[str, str]
    project: str
    branch: str


@dataclass(frozen=True)
class CauseEntry:
    """One cause on one platform."""

    id: str
    device: str
    category: str
    title: str
    state: State
    last_seen: PastRun
    os: str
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
    selected: RunSelection


def load_overview(
    location: Location, wanted: RunFilter = ANY, limit: int | None = None
) -> Overview:
    """List at most `limit` of each."""
    with open_store(location, "read") as store:
        selected, timeline, places = select(store, location, wanted)
        run_count, runs = _runs(timeline, places, limit)
        cause_count, causes = _causes(timeline, places, limit)
        flaky_count, flakiest = _flakiest(timeline, places, limit)
    totals = {"runs": run_count, "causes": cause_count, "flakiest": flaky_count}
    return Overview(totals, runs, causes, flakiest, selected)


def _runs(
    timeline: Timeline, places: set[Place], limit: int | None
) -> tuple[int, tuple[RunEntry, ...]]:
    runs: dict[tuple[int, Platform], list[RecordedResult]] = defaultdict(list)
    for result in reversed(timeline.results.values()):
        if result.place in places:
            runs[result.order, result.place.platform].append(result)
    return len(runs), tuple(map(_run, list(runs.values())[:limit]))


def _run(results: list[RecordedResult]) -> RunEntry:
    rows = [result.row for result in results]
    return RunEntry(
        max((row.run for row in rows), key=attrgetter("os")),
        tuple(sorted(row.suite for row in rows)),
        sum(row.tests for row in rows),
        sum(row.failures for row in rows),
        bool(rows[0].complete),
        merge_versions(result.versions for result in results),
        rows[0].line.project,
        rows[0].line.branch,
    )


def _causes(
    timeline: Timeline, places: set[Place], limit: int | None
) -> tuple[int, tuple[CauseEntry, ...]]:
    """Rank every cause cheaply, and trace only those that are listed."""
    lasts: dict[tuple[str, Platform], list[RecordedResult]] = defaultdict(list)
    onsets: dict[tuple[str, Platform], int] = {}
    failing: Counter[tuple[str, Platform]] = Counter()
    for place in sorted(places):
        results, since, last = timeline.series[place].results, dict[str, int](), {}
        for position, result in enumerate(results):
            since = {cause: since.get(cause, result.order) for cause in result.sightings}
            last.update(dict.fromkeys(since, position))
        for cause, position in last.items():
            key, result = (cause, place.platform), results[position]
            if cause in since:
                onsets[key] = min(onsets.get(key, since[cause]), since[cause])
                failing[key] += len(result.get_slots(cause))
            elif results[position + 1].find_failing_like(cause, result.get_errors(cause)):
                # It lives on under another id.
                continue
            lasts[key].append(result)
    latest = {key: max(result.order for result in results) for key, results in lasts.items()}
    ranked = sorted(
        lasts, key=lambda k: (k not in onsets, -onsets.get(k, latest[k]), -failing[k], k)
    )
    return len(ranked), tuple(_cause(timeline, key[0], lasts[key]) for key in ranked[:limit])


def _cause(timeline: Timeline, cause: str, lasts: list[RecordedResult]) -> CauseEntry:
    traces = [trace(timeline.series[r.place], r, cause, r.get_errors(cause)) for r in lasts]
    state = min((found.state for found in traces), key=_WORST_FIRST.index)
    last = max(lasts, key=attrgetter("order"))
    on, (category, title, *_) = last.place.platform, last.sightings[cause]
    return CauseEntry(
        cause, on.device, category, title, state, last.run, on.os, cause_history(traces)
    )


def _flakiest(
    timeline: Timeline, places: set[Place], limit: int | None
) -> tuple[int, tuple[Flips, ...]]:
    counts = {place: count_flips(timeline.series[place]) for place in places}
    ranked = sorted(
        (counted.rank(slot), place, slot)
        for place, counted in counts.items()
        for slot in counted.unsteady(range(len(counted.flips)))
    )
    slots: dict[str, set[int]] = defaultdict(set)
    for _, place, slot in ranked[:limit]:
        slots[place.suite].add(slot)
    ids = {suite: timeline.store.tests(suite, wanted) for suite, wanted in slots.items()}
    return len(ranked), tuple(
        counts[place].of(slot, str(ids[place.suite].get(slot, "")), place.platform)
        for _, place, slot in ranked[:limit]
    )
