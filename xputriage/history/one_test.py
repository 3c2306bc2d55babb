"""One test's results over time."""

from collections import defaultdict
from dataclasses import dataclass

from xputriage.history.database import HistoryError
from xputriage.history.encoding import CODES, FOLLOW_ON
from xputriage.history.selection import ANY, RunFilter, RunSelection, select
from xputriage.history.store import open_store
from xputriage.history.timeline import Place, RecordedResult, Series
from xputriage.model.history import PastRun
from xputriage.model.ids import NodeId, list_dotted_suffixes, make_dotted
from xputriage.support.addresses import Location
from xputriage.support.text import fit_on_line, format_count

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
