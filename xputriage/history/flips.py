"""Counts how often each test of a suite changed between passing and failing."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass

from xputriage.history.encoding import CODES, FAILED, RAN
from xputriage.history.timeline import RECENT_RUNS, Place, Series
from xputriage.model.history import Flips
from xputriage.model.platform import Platform

# A test that broke, or was fixed, flipped once. That is no sign of flakiness.
_FEWEST_FLIPS = 2


@dataclass(frozen=True)
class FlipCounts:
    """Each holds one count for each slot."""

    place: Place
    flips: bytes
    runs: bytes
    flaky: bytes

    def unsteady(self, slots: Iterable[int]) -> list[int]:
        flips, flaky, size = self.flips, self.flaky, len(self.flips)
        return [s for s in slots if s < size and (flips[s] >= _FEWEST_FLIPS or flaky[s])]

    def rank(self, slot: int) -> tuple[int, int]:
        """Sorts the flakiest first."""
        return -self.flips[slot] - self.flaky[slot], self.runs[slot]

    def of(self, slot: int, test_id: str, on: Platform) -> Flips:
        counts = self.flips[slot], self.runs[slot], self.flaky[slot]
        return Flips(test_id, self.place.suite, on.device, *counts, on.os)


def count_flips(series: Series) -> FlipCounts:
    """Count for all tests at once: each is one byte of a long integer."""
    recent = series.results[-RECENT_RUNS:]
    flips = runs = flaky = ran_before = failed_before = 0
    for result in recent:
        ran, failed = _ones(result.codes, RAN), _ones(result.codes, FAILED)
        flips += (failed ^ failed_before) & ran & ran_before
        runs += ran
        flaky += _ones(result.codes, {CODES["flaky"]})
        ran_before |= ran
        failed_before = failed_before & ~ran | failed
    size = max(len(result.codes) for result in recent)
    return FlipCounts(recent[0].place, *(n.to_bytes(size, "little") for n in (flips, runs, flaky)))


def _ones(codes: bytes, wanted: Collection[int]) -> int:
    return int.from_bytes(codes.translate(bytes(code in wanted for code in range(256))), "little")
