"""What the `history` command lists: runs, causes, the flakiest tests, and one test's results."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from operator import attrgetter
from typing import NamedTuple

from xputriage.history.branches import list_branches, list_projects, select_branch, select_project
from xputriage.history.causes import CauseState, summarize_traces, trace_cause
from xputriage.history.database import HistoryError
from xputriage.history.flips import count_flips
from xputriage.history.record import merge_versions
from xputriage.history.store import CODES, FAILED, FOLLOW_ON, Store, open_store
from xputriage.history.timeline import RecordedResult, Series, SuitePlace, Timeline
from xputriage.model.history import CauseHistory, Flips, PastRun
from xputriage.model.ids import NodeId
from xputriage.model.matching import is_same_scope
from xputriage.model.platform import Platform
from xputriage.util.addresses import Location
from xputriage.util.text import fit_on_line, format_count

_STATES_WORST_FIRST: tuple[CauseState, ...] = ("failing", "absent", "passing")
_OUTCOME_NAMES = {FOLLOW_ON: "follow-on", **{code: name for name, code in CODES.items()}}
_MAX_CANDIDATES = 10


@dataclass(frozen=True)
class RunFilter:
    """The runs that the user asks about. Each part may be left to its default."""

    project: str = ""
    branch: str = ""
    # The platforms that this covers, or of whose name it is a part.
    device: str = ""
    # Finds the project of the job or checkout in which the command runs.
    nearby_project: Callable[[], str] = str


DEFAULT_FILTER = RunFilter()


class RunSelection(NamedTuple):
    """The project and branch that a `RunFilter` came to."""

    project: str
    branch: str
    other_branches: tuple[str, ...]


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
    state: CauseState
    last_seen: PastRun
    os: str
    history: CauseHistory


@dataclass(frozen=True)
class Overview:
    """What `history show` lists."""

    # The length of each list before it was cut.
    totals: dict[str, int]
    # Newest first.
    runs: tuple[RunEntry, ...]
    # Those that still fail first, and of those the latest to break, then the largest.
    causes: tuple[CauseEntry, ...]
    flakiest: tuple[Flips, ...]
    selected: RunSelection


@dataclass(frozen=True)
class PastResult:
    """One test in one run."""

    run: PastRun
    # An `Outcome`; `absent` if the suite ran without the test; `follow-on` after a lost device.
    outcome: str
    # The id and title of its cause, if it failed.
    cause: str
    title: str
    versions: dict[str, str]


@dataclass(frozen=True)
class ResultHistory:
    """What `history test` lists."""

    id: str
    selected: RunSelection
    # Newest first, back to the test's first result in each place.
    results: dict[SuitePlace, list[PastResult]]


def _apply_filter(
    store: Store, location: Location, wanted: RunFilter
) -> tuple[RunSelection, Timeline, set[SuitePlace]]:
    """Return the chosen branch, its timeline, and the places on the wanted devices."""
    project_rows = select_project(
        location, store.load_results(), wanted.project, wanted.nearby_project
    )
    branch, rows = select_branch(location, project_rows, wanted.branch)
    timeline = Timeline(store, rows)
    device = wanted.device
    places = {
        result.place
        for result in timeline.results.values()
        if device.casefold() in result.run.device.casefold()
        or Platform(device).covers(result.run.platform)
    }
    if device and not places:
        names = {fit_on_line(str(place.platform), 60) for place in timeline.series} - {""}
        devices = ", ".join(sorted(names)) or "none"
        raise HistoryError(
            location, f"has no run on a device like '{device}'. Its devices: {devices}."
        )
    other_rows = [row for row in project_rows if row.id not in timeline.results]
    other_branches = tuple(name for name in list_branches(other_rows) if name != branch)
    project = next(iter(list_projects(project_rows)), "")
    return RunSelection(project, branch, other_branches), timeline, places


def load_overview(
    location: Location, wanted: RunFilter = DEFAULT_FILTER, limit: int | None = None
) -> Overview:
    """List the runs, the causes and the flakiest tests, at most `limit` of each."""
    with open_store(location, "read") as store:
        selected, timeline, places = _apply_filter(store, location, wanted)
        runs = _group_by_run(timeline, places)
        # Every cause is ranked cheaply, and only those that are listed are traced.
        causes = _rank_causes(timeline, places)
        flaky_count, flakiest = _list_flakiest(timeline, places, limit)
        return Overview(
            {"runs": len(runs), "causes": len(causes), "flakiest": flaky_count},
            tuple(_build_run_entry(results) for results in runs[:limit]),
            tuple(_build_cause_entry(timeline, *cause) for cause in causes[:limit]),
            flakiest,
            selected,
        )


def _group_by_run(timeline: Timeline, places: set[SuitePlace]) -> list[list[RecordedResult]]:
    """Return the results of each run on each platform, newest first."""
    runs = defaultdict(list)
    for result in reversed(timeline.results.values()):
        if result.place in places:
            runs[result.order, result.place.platform].append(result)
    return list(runs.values())


def _build_run_entry(results: Sequence[RecordedResult]) -> RunEntry:
    rows = [result.row for result in results]
    return RunEntry(
        # Prefer a result that names its system.
        run=max((row.run for row in rows), key=attrgetter("os")),
        suites=tuple(sorted(row.suite for row in rows)),
        tests=sum(row.tests for row in rows),
        failures=sum(row.failures for row in rows),
        complete=bool(rows[0].complete),
        versions=merge_versions(result.versions for result in results),
        project=rows[0].branch_ref.project,
        branch=rows[0].branch_ref.branch,
    )


def _rank_causes(
    timeline: Timeline, places: set[SuitePlace]
) -> list[tuple[str, list[RecordedResult]]]:
    """Return each cause on each platform, with its last result in each suite, in listing order."""
    last_results: dict[tuple[str, Platform], list[RecordedResult]] = defaultdict(list)
    # Of the causes that still fail: since which run, and in how many tests.
    onsets: dict[tuple[str, Platform], int] = {}
    failure_counts: Counter[tuple[str, Platform]] = Counter()
    for place in sorted(places):
        results = timeline.series[place].results
        last_indexes, failing_since = _scan_causes(results)
        for cause, index in last_indexes.items():
            key = (cause, place.platform)
            result = results[index]
            if cause in failing_since:
                onset = failing_since[cause]
                onsets[key] = min(onsets.get(key, onset), onset)
                failure_counts[key] += len(result.get_slots(cause))
            elif results[index + 1].find_similar_failures(cause, result.get_errors(cause)):
                # It goes on failing under another id.
                continue
            last_results[key].append(result)

    def rank(key: tuple[str, Platform]) -> tuple[object, ...]:
        if key in onsets:
            return 0, -onsets[key], -failure_counts[key], key
        return 1, -max(result.order for result in last_results[key]), key

    ranked = sorted(last_results, key=rank)
    return [(cause, last_results[cause, platform]) for cause, platform in ranked]


def _scan_causes(results: Sequence[RecordedResult]) -> tuple[dict[str, int], dict[str, int]]:
    """Return each cause's last index, and for those that still fail, the order of their onset."""
    last_indexes = {}
    failing_since: dict[str, int] = {}
    for index, result in enumerate(results):
        failing_since = {
            cause: failing_since.get(cause, result.order) for cause in result.appearances
        }
        last_indexes.update(dict.fromkeys(result.appearances, index))
    return last_indexes, failing_since


def _build_cause_entry(
    timeline: Timeline, cause: str, last_results: Sequence[RecordedResult]
) -> CauseEntry:
    traces = [
        trace_cause(timeline.series[result.place], result, cause, result.get_errors(cause))
        for result in last_results
    ]
    last = max(last_results, key=attrgetter("order"))
    return CauseEntry(
        id=cause,
        device=last.place.platform.device,
        category=last.appearances[cause].category,
        title=last.appearances[cause].title,
        state=min((trace.state for trace in traces), key=_STATES_WORST_FIRST.index),
        last_seen=last.run,
        os=last.place.platform.os,
        history=summarize_traces(traces),
    )


def _list_flakiest(
    timeline: Timeline, places: set[SuitePlace], limit: int | None
) -> tuple[int, tuple[Flips, ...]]:
    """Return the number of flaky tests, and the `limit` flakiest."""
    counts_by_place = {place: count_flips(timeline.series[place]) for place in places}
    ranked = []
    for place, counts in counts_by_place.items():
        for slot in counts.filter_flaky(range(len(counts.flips))):
            ranked.append((counts.get_rank(slot), place, slot))
    ranked.sort()

    slots_by_suite = defaultdict(set)
    for _, place, slot in ranked[:limit]:
        slots_by_suite[place.suite].add(slot)
    tests = {
        suite: timeline.store.load_tests(suite, slots) for suite, slots in slots_by_suite.items()
    }
    flakiest = []
    for _, place, slot in ranked[:limit]:
        test_id = str(tests[place.suite].get(slot, ""))
        flakiest.append(counts_by_place[place].describe_test(slot, test_id, place.platform))
    return len(ranked), tuple(flakiest)


def load_test_history(
    location: Location, typed: str, wanted: RunFilter = DEFAULT_FILTER
) -> ResultHistory:
    """List the results of the one test that the user typed.

    The path may start in any folder or be left out, and so may the class and the parameters.
    """
    query = NodeId.parse_typed(typed.strip())
    with open_store(location, "read") as store:
        selected, timeline, places = _apply_filter(store, location, wanted)
        candidates = _find_tests(timeline, places, query)
        test = _choose_test(location, query, sorted(candidates))
        results = {
            place: _list_past_results(timeline.series[place], slot)
            for place, slot in sorted(candidates[test].items())
        }
    return ResultHistory(str(test), selected, results)


def _find_tests(
    timeline: Timeline, places: set[SuitePlace], query: NodeId
) -> dict[NodeId, dict[SuitePlace, int]]:
    """Return the tests that the query may mean, with their slot wherever they have a result."""
    places_by_suite = defaultdict(list)
    for place in places:
        places_by_suite[place.suite].append(place)
    tests: dict[NodeId, dict[SuitePlace, int]] = defaultdict(dict)
    for suite, slot, test in timeline.store.find_tests_by_name(query.name):
        if not _is_in_scope(test, query):
            continue
        for place in places_by_suite[suite]:
            if any(result.get_code(slot) for result in reversed(timeline.series[place].results)):
                tests[test][place] = slot
    return tests


def _is_in_scope(test: NodeId, query: NodeId) -> bool:
    if not query.scope or is_same_scope(query.scope, test.scope):
        return True
    # The user may have left out the class.
    return not query.classes and is_same_scope(query.scope, test.file)


def _choose_test(location: Location, query: NodeId, candidates: list[NodeId]) -> NodeId:
    if query in candidates:
        return query
    candidates = [test for test in candidates if test.name == query.name] or candidates
    if len(candidates) == 1:
        return candidates[0]
    name = fit_on_line(str(query))
    if not candidates:
        fix = "Give its id as a report spells it, such as test_a.py::TestA::test_b[1]."
        raise HistoryError(location, f"has no result of '{name}' on this branch. {fix}")
    examples = "".join(f"\n  {fit_on_line(str(test))}" for test in candidates[:_MAX_CANDIDATES])
    count = format_count(len(candidates), "test")
    raise HistoryError(location, f"has {count} like '{name}'. Name one, such as:{examples}")


def _list_past_results(series: Series, slot: int) -> list[PastResult]:
    """Return a test's results, newest first, back to its first one."""
    past_results: list[PastResult] = []
    for result in series.results:
        code = result.get_code(slot)
        if not code and not past_results:
            continue
        cause = title = ""
        if (code in FAILED or code == FOLLOW_ON) and slot in result.cause_by_slot:
            cause = result.cause_by_slot[slot]
            title = result.appearances[cause].title
        outcome = _OUTCOME_NAMES.get(code, "absent")
        versions = dict(sorted(result.versions.items()))
        past_results.append(PastResult(result.run, outcome, cause, title, versions))
    return past_results[::-1]
