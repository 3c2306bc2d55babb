"""The recorded results of each suite on each platform, in the order in which they ran."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from xputriage.causes.likeness import is_same_cause
from xputriage.history.encoding import PASSED, as_stored, inflated, unpack_errors, unpack_slots
from xputriage.history.store import ResultRow, Sighting, Store
from xputriage.model.causes import Error
from xputriage.model.history import PastRun
from xputriage.model.platform import Platform

# How many runs the counts of failures and flips look back over. At most 255; see `flips`.
RECENT_RUNS = 30
_RESULTS_IN_BLOCK = 64


class Place(NamedTuple):
    suite: str
    platform: Platform


@dataclass(eq=False)
class _Block:
    """Neighbouring results. They are read together, to spare trips to a server."""

    store: Store
    ids: list[int] = field(default_factory=list)

    @cached_property
    def outcomes(self) -> dict[int, bytes]:
        return self.store.outcomes(self.ids)

    @cached_property
    def versions(self) -> dict[int, dict[str, str]]:
        return self.store.versions(self.ids)

    @cached_property
    def sightings(self) -> dict[int, dict[str, Sighting]]:
        return self.store.sightings(self.ids)


@dataclass(eq=False)
class RecordedResult:
    """One suite on one platform in one run. Its bulk is read when it is first needed."""

    block: _Block
    row: ResultRow
    # The run's position in time among all runs.
    order: int
    place: Place

    @property
    def run(self) -> PastRun:
        return self.row.run

    @cached_property
    def codes(self) -> bytes:
        return inflated(self.block.outcomes[self.row.id])

    @cached_property
    def versions(self) -> dict[str, str]:
        return self.block.versions[self.row.id]

    @cached_property
    def sightings(self) -> dict[str, Sighting]:
        return self.block.sightings[self.row.id]

    @cached_property
    def causes(self) -> dict[int, str]:
        return {slot: cause for cause in self.sightings for slot in self.get_slots(cause)}

    def code(self, slot: int) -> int:
        return self.codes[slot] if slot < len(self.codes) else 0

    def get_slots(self, cause: str) -> tuple[int, ...]:
        return unpack_slots(self.sightings[cause].slots) if cause in self.sightings else ()

    def get_errors(self, cause: str) -> dict[int, Error]:
        """Where a test's own error was not kept, its group's first stands for it."""
        kept = unpack_errors(self.sightings[cause].errors)
        return dict.fromkeys(self.get_slots(cause), next(iter(kept.values()), Error(cause))) | kept

    def find_failing_like(self, cause: str, errors: Mapping[int, Error]) -> list[int]:
        """Return the tests that had a cause here, which elsewhere gave these errors.

        A test that failed both times is judged as the gate would judge it, whatever the ids.
        """
        shared = defaultdict(list)
        for slot in self.causes.keys() & errors.keys():
            shared[self.causes[slot]].append(slot)
        found = [] if cause in shared else list(self.get_slots(cause))
        for other, slots in shared.items():
            kept = unpack_errors(self.sightings[other].errors)
            if other == cause:
                alike = any(s not in kept or _alike(errors[s], kept[s]) for s in slots)
                found += self.get_slots(cause) if alike else ()
            else:
                first = next(iter(kept.values()), Error(other))
                found += (s for s in slots if _alike(errors[s], kept.get(s, first)))
        # A few tests that had such an error before do not make a wider cause old.
        return found if cause in self.sightings or 2 * len(found) >= len(errors) else []


def _alike(now: Error, before: Error) -> bool:
    # Version 1 kept no errors.
    if not (now.message and before.message) and now.cause == before.cause:
        return True
    return is_same_cause(as_stored(now), before)


@dataclass
class Series:
    """The results of one suite on one platform, oldest first."""

    results: list[RecordedResult] = field(default_factory=list)
    _first_passes: dict[int, int] = field(default_factory=dict)

    def first_pass(self, slot: int) -> int:
        """Return the index of the first result in which the test passed, or one past the last."""
        if slot not in self._first_passes:
            passes = (i for i, result in enumerate(self.results) if result.code(slot) in PASSED)
            self._first_passes[slot] = next(passes, len(self.results))
        return self._first_passes[slot]


class Timeline:
    def __init__(self, store: Store, rows: Sequence[ResultRow], until: int | None = None) -> None:
        """Take all these results, or those that started no later than run number `until`."""
        self.store = store
        self.series: dict[Place, Series] = {}
        self.results: dict[int, RecordedResult] = {}
        orders: dict[int, int] = {}
        blocks: dict[tuple[Place, int], _Block] = defaultdict(lambda: _Block(store))
        lanes = _lanes(rows)
        for row in rows:
            if until in orders and row.run.number != until:
                break
            order = orders.setdefault(row.run.number, len(orders))
            place = Place(row.suite, lanes[row.run.platform])
            results = self.series.setdefault(place, Series()).results
            block = blocks[place, len(results) // _RESULTS_IN_BLOCK]
            block.ids.append(row.id)
            self.results[row.id] = RecordedResult(block, row, order, place)
            results.append(self.results[row.id])
        self.runs = len(orders)

    def find_sighted(self, causes: Iterable[str]) -> dict[str, list[RecordedResult]]:
        """Return the results that have each of these group ids, oldest first."""
        of_result, results = defaultdict(list), defaultdict(list)
        for cause, result in self.store.find_results_with(causes):
            of_result[result].append(cause)
        for number, each in self.results.items():
            for cause in of_result.get(number, ()):
                results[cause].append(each)
        return results


def _lanes(rows: Sequence[ResultRow]) -> dict[Platform, Platform]:
    """Give the platforms that fit each other, and no third that differs, the fullest name."""
    runs = defaultdict(set)
    for row in rows:
        runs[row.run.platform].add((row.run.number, row.suite))

    def fits(one: Platform, other: Platform) -> bool:
        return one == other or (one.fits(other) and runs[one].isdisjoint(runs[other]))

    fitting = {one: {other for other in runs if fits(one, other)} for one in runs}
    clear = {one for one, near in fitting.items() if all(near <= fitting[o] for o in near)}
    return {
        one: _fullest(near & clear if one in clear else (o for o in near if o.key == one.key))
        for one, near in fitting.items()
    }


def _fullest(platforms: Iterable[Platform]) -> Platform:
    names = sorted(platforms, key=lambda platform: (len(platform.device), platform))
    return Platform(names[-1].device, max(platform.os for platform in names))
