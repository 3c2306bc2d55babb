"""Follows one cause back through the runs of one suite on one platform."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from xputriage.history.encoding import PASSED, RAN
from xputriage.history.timeline import RECENT_RUNS, RecordedResult, Series
from xputriage.model.causes import Error
from xputriage.model.history import VersionChange

# `absent`: the latest run does not have the cause, but its tests have not been seen to pass.
State = Literal["failing", "absent", "passing"]


@dataclass(frozen=True)
class GoodRun:
    result: RecordedResult
    # How many of the cause's `tests` passed in it.
    passed: int
    tests: int


@dataclass(frozen=True)
class Trace:
    first: RecordedResult
    # Where its latest stretch of failures began.
    onset: RecordedResult
    last: RecordedResult
    good: GoodRun | None
    # Whether the suite has any run on this platform before `first`.
    has_past: bool
    state: State
    # Failures by `Result.order`, for the recent runs in which its tests ran.
    counts: dict[int, int]
    # How many of its tests passed in the run before the last, which had the cause too.
    joined: int

    @property
    def changes(self) -> tuple[VersionChange, ...]:
        """The versions that are known on both sides and differ."""
        before, after = self.good.result.versions if self.good else {}, self.onset.versions
        return tuple(
            VersionChange(component, before[component], after[component])
            for component in sorted(before.keys() & after.keys())
            if before[component] != after[component]
        )


def trace(series: Series, latest: RecordedResult, cause: str, errors: Mapping[int, Error]) -> Trace:
    """Trace a cause that gave these errors in its `latest` result."""
    results = series.results
    earlier = (result for result in results if result.order < latest.order)
    appearances = {r: slots for r in earlier if (slots := r.find_failing_like(cause, errors))}
    appearances[latest] = list(errors)
    seen = [index for index, result in enumerate(results) if result in appearances]
    onset, good = seen[0], None
    for start, previous in zip(reversed(seen), reversed([-1, *seen[:-1]]), strict=True):
        between = range(previous + 1, start)
        if between and (good := _last_good(series, between, appearances[results[start]])):
            onset = start
            break
    tests = appearances[latest]
    counts = {
        result.order: len(appearances.get(result, ()))
        for result in results[-RECENT_RUNS:]
        if result in appearances or any(result.code(slot) in RAN for slot in tests)
    }
    before = results[seen[-1] - 1] if seen[-1] - 1 in seen else None
    joined = sum(before.code(slot) in PASSED for slot in tests) if before else 0
    state = _state(results[seen[-1] + 1 :], tests)
    return Trace(
        results[seen[0]],
        results[onset],
        results[seen[-1]],
        good,
        seen[0] > 0,
        state,
        counts,
        joined,
    )


def _last_good(series: Series, candidates: range, tests: Sequence[int]) -> GoodRun | None:
    """Find the last run in which all of these tests ran and most of them passed.

    Tests that had never passed by then, such as new ones, say nothing either way.
    """
    witnesses = [slot for slot in tests if series.first_pass(slot) < candidates.stop]
    for index in reversed(candidates if witnesses else ()):
        result = series.results[index]
        codes = list(map(result.code, witnesses))
        passed = sum(code in PASSED for code in codes)
        if RAN.issuperset(codes) and 2 * passed > len(codes):
            return GoodRun(result, passed, len(tests))
    return None


def _state(later: Sequence[RecordedResult], tests: Sequence[int]) -> State:
    if not later:
        return "failing"
    passed = all(any(result.code(slot) in PASSED for result in later) for slot in tests)
    return "passing" if passed else "absent"
