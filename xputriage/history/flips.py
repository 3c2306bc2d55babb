"""Counts how often each test of a suite changed between passing and failing in recent runs."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass

from xputriage.history.encoding import list_used_slots
from xputriage.history.store import CODES, FAILED, RAN
from xputriage.history.timeline import RECENT_RUNS, Series, SuitePlace
from xputriage.model.history import Flips
from xputriage.model.platform import Platform

# A test that broke, or was fixed, flipped once. That is no sign of flakiness.
_MIN_FLAKY_FLIPS = 2


@dataclass(frozen=True)
class FlipCounts:
    """The counts of one suite on one platform. Each has one byte for each slot."""

    place: SuitePlace
    flips: bytes
    # The runs in which the test passed or failed.
    runs: bytes
    # The runs in which it passed only after a failed attempt.
    reruns: bytes

    def filter_flaky(self, slots: Iterable[int], min_flips: int = _MIN_FLAKY_FLIPS) -> list[int]:
        """Return those of the tests that flipped this often, or needed a rerun."""
        size = len(self.flips)
        return [
            slot
            for slot in slots
            if slot < size and (self.flips[slot] >= min_flips or self.reruns[slot])
        ]

    def get_rank(self, slot: int) -> tuple[int, int]:
        """Return a key that sorts the flakiest test first."""
        return -(self.flips[slot] + self.reruns[slot]), self.runs[slot]

    def describe_test(self, slot: int, test_id: str, platform: Platform) -> Flips:
        """Return one test's counts as a report holds them."""
        return Flips(
            test_id,
            self.place.suite,
            platform.device,
            flips=self.flips[slot],
            runs=self.runs[slot],
            flaky=self.reruns[slot],
            os=platform.os,
        )


def count_flips(series: Series) -> FlipCounts:
    """Count the flips of all tests at once. For speed, each test is one byte of a long integer."""
    recent = series.results[-RECENT_RUNS:]
    flips = runs = reruns = 0
    ran_before = failed_last_time = 0
    for result in recent:
        ran = _make_mask(result.codes, RAN)
        failed = _make_mask(result.codes, FAILED)
        flips += (failed ^ failed_last_time) & ran & ran_before
        runs += ran
        reruns += _make_mask(result.codes, {CODES["flaky"]})
        ran_before |= ran
        failed_last_time = (failed_last_time & ~ran) | failed
    size = max(len(result.codes) for result in recent)
    return FlipCounts(
        recent[0].place,
        flips.to_bytes(size, "little"),
        runs.to_bytes(size, "little"),
        reruns.to_bytes(size, "little"),
    )


def find_silenced_failures(series: Series) -> list[int]:
    """Return the tests whose last earlier result is a failure, and that did not run this time."""
    *earlier, latest = series.results[-RECENT_RUNS:]
    failed_last_time = 0
    for result in earlier:
        has_outcome = _make_mask(result.codes, CODES.values())
        failed_last_time = (failed_last_time & ~has_outcome) | _make_mask(result.codes, FAILED)
    silenced = failed_last_time & ~_make_mask(latest.codes, RAN)
    return list_used_slots([silenced.to_bytes((silenced.bit_length() + 7) // 8, "little")])


def _make_mask(codes: bytes, wanted: Collection[int]) -> int:
    """Return an integer whose byte for each test is 1 if the test has a wanted code, or else 0."""
    table = bytes(code in wanted for code in range(256))
    return int.from_bytes(codes.translate(table), "little")
