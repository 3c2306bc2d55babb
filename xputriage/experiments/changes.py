"""Finds the first of a row of commits, or of Pythons, with which a test fails."""

from collections.abc import Callable, Sequence
from itertools import groupby
from typing import Literal, NamedTuple, Protocol

from xputriage.experiments.interface import Trial
from xputriage.experiments.odds import (
    MOST_REPEATS,
    RunCounts,
    count_needed_passes,
    likelihood,
    total,
)

# A miss on the way costs more builds, but no wrong answer: the last check finds it.
_RISK_ON_THE_WAY = 0.03
_WANTED_CONFIDENCE, _LEAST_CONFIDENCE = 0.999, 0.95
_FAILS_TO_MEASURE = 4


class Row(Protocol):
    """The candidates, oldest first. The first should be good, and the last bad."""

    def enter(self, place: int) -> str:
        """Make one ready to be tested. Return why that failed, or nothing."""

    def trial(self) -> Trial: ...


class ChangeAnswer(NamedTuple):
    result: Literal["found", "range", "unsure", "not-reproduced", "always-bad", "end-skipped"]
    # The last good place, and the first bad one. All between them were skipped.
    good: int
    bad: int
    confidence: float = 0.0


class ChangeSearch:
    """All that it knows is in `tallies`, so a search that is given them goes on where one ended."""

    def __init__(
        self, row: Row, tallies: Sequence[RunCounts], tries: int, noted: Callable[[int], object]
    ) -> None:
        self._row, self._tallies, self._tries, self._noted = row, tallies, tries, noted
        self._entered: int | None = None

    def run(self) -> ChangeAnswer:
        tallies, last = self._tallies, len(self._tallies) - 1
        if not tallies[last].settled:
            self._examine(last, self._needs_measuring)
        if not tallies[last].fails:
            return ChangeAnswer(
                "end-skipped" if tallies[last].skipped else "not-reproduced", 0, last
            )
        if not tallies[0].settled:
            self._examine(0, self._needs_repeats)
        while not (tallies[0].fails or tallies[0].skipped):
            good, bad = self._bounds()
            if (place := self._next(good, bad)) is not None:
                self._examine(place, self._needs_repeats)
            elif self._needs_proof(tallies[good]):
                self._examine(good, self._needs_proof)
            else:
                sure = self._confidence()
                if sure < _LEAST_CONFIDENCE:
                    return ChangeAnswer("unsure", good, bad, sure)
                return ChangeAnswer("found" if bad == good + 1 else "range", good, bad, sure)
        return ChangeAnswer("always-bad" if tallies[0].fails else "end-skipped", 0, last)

    def _examine(self, place: int, needs_more: Callable[[RunCounts], bool]) -> None:
        tally = self._tallies[place]
        if self._entered != place and not tally.skipped:
            tally.skipped, self._entered = self._row.enter(place), place
        while not tally.skipped and needs_more(tally):
            tally.add(self._row.trial())
            self._noted(place)
        # Once the cause has shown, another error takes nothing from that.
        tally.skipped = "" if tally.fails else tally.skipped
        tally.settled = True
        self._noted(place)

    def _needs_measuring(self, tally: RunCounts) -> bool:
        most = self._tries * (3 if tally.fails else 1)
        return tally.fails < _FAILS_TO_MEASURE and tally.runs < most

    def _needs_repeats(self, tally: RunCounts) -> bool:
        return not tally.fails and tally.passes < count_needed_passes(
            sum_bad_runs(self._tallies), _RISK_ON_THE_WAY
        )

    def _needs_proof(self, tally: RunCounts) -> bool:
        may_go_on = not tally.fails and tally.passes < MOST_REPEATS
        return may_go_on and self._confidence() < _WANTED_CONFIDENCE

    def _bounds(self) -> tuple[int, int]:
        bad = _first_bad(self._tallies)
        good = (at for at, t in enumerate(self._tallies[:bad]) if t.settled and not t.skipped)
        return max(good), bad

    def _next(self, good: int, bad: int) -> int | None:
        """The middle of the longest untested stretch, which keeps away from broken builds."""
        between = groupby(range(good + 1, bad), key=lambda at: self._tallies[at].settled)
        longest = max((list(run) for settled, run in between if not settled), key=len, default=[])
        return longest[len(longest) // 2] if longest else None

    def _confidence(self) -> float:
        """The chance that the failure began after the last good place, and not at or before it."""
        good, bad = self._bounds()
        seen = sum_bad_runs(self._tallies)
        weights, missed = [], seen.passes
        for tally in self._tallies[bad::-1]:
            # Had it begun here, every pass from here on would be a miss.
            missed += 0 if tally.skipped or tally.fails else tally.passes
            weights.append(likelihood(seen.fails, missed))
        return sum(weights[: bad - good]) / sum(weights)


def _first_bad(tallies: Sequence[RunCounts]) -> int:
    return next((at for at, tally in enumerate(tallies) if tally.fails), len(tallies))


def sum_bad_runs(tallies: Sequence[RunCounts]) -> RunCounts:
    """Add up the runs from the first bad place on."""
    return total(tally for tally in tallies[_first_bad(tallies) :] if not tally.skipped)
