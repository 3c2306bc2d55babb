"""What the `history` command lists: runs, causes over time, and the flakiest tests."""

from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from operator import attrgetter
from typing import NamedTuple

from xputriage.history.branches import branches_of, one_branch, projects_of, select_project
from xputriage.history.causes import State, cause_history, count_flips, trace
from xputriage.history.database import HistoryError
from xputriage.history.record import merge_versions
from xputriage.history.store import CODES, FOLLOW_ON, Store, open_store
from xputriage.history.timeline import Place, RecordedResult, Series, Timeline
from xputriage.model.history import CauseHistory, Flips, PastRun
from xputriage.model.ids import NodeId, list_dotted_suffixes, make_dotted
from xputriage.model.platform import Platform
from xputriage.util.addresses import Location
from xputriage.util.text import fit_on_line, format_count

# JOINED history.selection: The part of a history that a listing is about.


@dataclass(frozen=True)
class RunFilter:
    """Each part may be left to its default."""

    project: str = ""
    branch: str = ""
    # The platforms that this covers, or of whose name it is a part.
    device: str = ""
    # Finds the project of the job or checkout in which the command runs.
    nearby_project: Callable[[], str] = str


ANY = RunFilter()


class RunSelection(NamedTuple):
    project: str
    branch: str
    other_branches: tuple[str, ...]


def select(
    store: Store, location: Location, wanted: RunFilter
) -> tuple[RunSelection, Timeline, set[Place]]:
    of_project = select_project(location, store.results(), wanted.project, wanted.nearby_project)
    branch, rows = one_branch(location, of_project, wanted.branch)
    timeline, device = Timeline(store, rows), wanted.device
    places = {
        result.place
        for result in timeline.results.values()
        if device.casefold() in result.run.device.casefold()
        or Platform(device).covers(result.run.platform)
    }
    if device and not places:
        names = {fit_on_line(str(place.platform), 60) for place in timeline.series} - {""}
        known = ", ".join(sorted(names)) or "none"
        raise HistoryError(
            location, f"has no run on a device like '{device}'. Its devices: {known}."
        )
    others = branches_of([row for row in of_project if row.id not in timeline.results])
    project = next(iter(projects_of(of_project)), "")
    return RunSelection(project, branch, tuple(o for o in others if o != branch)), timeline, places


# JOINED history.overview: What the `history` command lists: runs, causes over time, and the flakiest tests.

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


# JOINED history.one_test: One test's results over time.

_OUTCOMES = {0: "absent", FOLLOW_ON: "follow-on", **{code: name for name, code in CODES.items()}}
_MOST_CANDIDATES = 10


@dataclass(frozen=True)
class PastResult:
    run: PastRun
    # An `Outcome`; `absent` if the suite ran without the test; `follow-on` after a lost device.
    outcome: str
    # The id and title of its cause, if it failed.
    cause: str
    title: str
    versions: dict[str, str]


@dataclass(frozen=True)
class HistoryOfTest:
    id: str
    selected: RunSelection
    # Newest first, back to the test's first result in each place.
    results: dict[Place, list[PastResult]]


def load_test_history(location: Location, typed: str, wanted: RunFilter = ANY) -> HistoryOfTest:
    """The path may start in any folder or be left out, and so may the class and the parameters."""
    test = NodeId.typed(typed.strip())
    with open_store(location, "read") as store:
        selected, timeline, places = select(store, location, wanted)
        of_suite = defaultdict(list)
        for place in sorted(places):
            of_suite[place.suite].append(place)
        found: dict[NodeId, dict[Place, int]] = defaultdict(dict)
        for suite, slot, stored in store.find_tests_by_name(test.name):
            for place in of_suite[suite] if _is_in(test, stored) else ():
                if any(result.code(slot) for result in reversed(timeline.series[place].results)):
                    found[stored][place] = slot
        chosen = _the_one(location, test, sorted(found))
        results = {p: _results(timeline.series[p], s) for p, s in sorted(found[chosen].items())}
    return HistoryOfTest(str(chosen), selected, results)


def _is_in(test: NodeId, stored: NodeId) -> bool:
    if not test.scope or _same_scope(test, stored):
        return True
    return not test.classes and bool(stored.file) and _same_scope(test, NodeId(stored.file))


def _same_scope(one: NodeId, other: NodeId) -> bool:
    mine, theirs = make_dotted(one.scope), make_dotted(other.scope)
    return mine in list_dotted_suffixes(theirs) or (
        bool(other.file) and theirs in list_dotted_suffixes(mine)
    )


def _the_one(location: Location, test: NodeId, fitting: list[NodeId]) -> NodeId:
    if test in fitting:
        return test
    fitting = [each for each in fitting if each.name == test.name] or fitting
    if len(fitting) == 1:
        return fitting[0]
    name = fit_on_line(str(test))
    if not fitting:
        fix = "Give its id as a report spells it, such as test_a.py::TestA::test_b[1]."
        raise HistoryError(location, f"has no result of '{name}' on this branch. {fix}")
    named = "".join(f"\n  {fit_on_line(str(each))}" for each in fitting[:_MOST_CANDIDATES])
    raise HistoryError(
        location,
        f"has {format_count(len(fitting), 'test')} like '{name}'. Name one, such as:{named}",
    )


def _results(series: Series, slot: int) -> list[PastResult]:
    first = next(index for index, result in enumerate(series.results) if result.code(slot))
    return [_result(result, slot) for result in reversed(series.results[first:])]


def _result(result: RecordedResult, slot: int) -> PastResult:
    outcome = _OUTCOMES.get(result.code(slot), "absent")
    cause = result.causes.get(slot, "") if outcome in ("failed", "error", "follow-on") else ""
    title = result.sightings[cause].title if cause else ""
    return PastResult(result.run, outcome, cause, title, dict(sorted(result.versions.items())))
