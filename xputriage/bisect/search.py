"""A binary search for the first candidate with which a test fails.

It steps around candidates that cannot be judged, and repeats the test as often as a flaky failure
needs. Suspects are tried first.
"""

from collections.abc import Callable, Sequence
from itertools import groupby
from typing import Literal, NamedTuple, Protocol

from xputriage.bisect.confidence import (
    FAILS_TO_MEASURE,
    MAX_REPEATS,
    RunCounts,
    compute_likelihood,
    compute_miss_chance,
    count_needed_passes,
    sum_counts,
)
from xputriage.recheck.trials import (
    Trial,
)

# The accepted chance of taking a bad candidate for a good one. Such a miss costs more builds but no
# wrong answer, as the last check finds it.
_RISK_WHILE_NARROWING = 0.03
_WANTED_CONFIDENCE = 0.999
_MIN_CONFIDENCE = 0.95
# The first suspect is right about three times in four, so fewer runs confirm it: this many
# failures without a pass, and then as many passes of its parent as the confidence takes.
_ODDS_AGAINST_SUSPECT = 1 / 3
_FAILS_OF_SUSPECT = 2
_CONFIDENCE_IN_SUSPECT = 0.99


class Candidates(Protocol):
    """What a search chooses among, oldest first. The first should be good, and the last bad."""

    def select(self, index: int) -> str:
        """Make one candidate ready to be tested. Return why that failed, or ""."""

    def run_trial(self) -> Trial:
        """Run the test once with the selected candidate."""


class ChangeAnswer(NamedTuple):
    """How a search ended. `result` is the JSON's `facts.result`."""

    result: Literal["found", "range", "unsure", "not-reproduced", "always-bad", "end-skipped"]
    # The indexes of the last good candidate and the first bad one. All between them were skipped.
    good: int
    bad: int
    confidence: float = 0.0


class ChangeSearch:
    """The binary search. Its whole state is `counts`, so a new search can continue an old one.

    `on_change` is called with a candidate's index whenever its counts have changed.
    """

    def __init__(
        self,
        candidates: Candidates,
        counts: Sequence[RunCounts],
        tries: int,
        on_change: Callable[[int], object],
        suspects: Sequence[int] = (),
    ) -> None:
        self._suspects = suspects
        self._candidates = candidates
        self._counts = counts
        self._tries = tries
        self._on_change = on_change
        self._selected: int | None = None

    def confirm_suspect(self, earlier_fails: int = 0) -> ChangeAnswer | None:
        """Try the first suspect and its parent. Any sign of flakiness leaves the answer to `run`.

        `earlier_fails` are reruns at the newest candidate, none of which passed.
        """
        if not self._suspects:
            return None
        index = self._suspects[0]
        suspect, parent = self._counts[index], self._counts[index - 1]
        needed_fails = max(_FAILS_OF_SUSPECT - earlier_fails, 1)
        self._test(index, lambda _: not suspect.passes and suspect.fails < needed_fails)
        if suspect.passes or suspect.fails < needed_fails:
            # One pass does not show yet that it is good.
            suspect.is_finished = bool(suspect.fails or suspect.skip_reason)
            return None

        def compute_confidence() -> float:
            miss_chance = compute_miss_chance(
                RunCounts(suspect.fails + earlier_fails), parent.passes
            )
            return 1 / (1 + _ODDS_AGAINST_SUSPECT * miss_chance)

        self._test(
            index - 1, lambda _: not parent.fails and compute_confidence() < _CONFIDENCE_IN_SUSPECT
        )
        # A search that is continued may have seen an earlier commit fail.
        if parent.skip_reason or _find_first_bad(self._counts) < index:
            return None
        return ChangeAnswer("found", index - 1, index, compute_confidence())

    def run(self) -> ChangeAnswer:
        """Find both ends, narrow the range, and then repeat the last good candidate as proof."""
        oldest, newest = self._counts[0], self._counts[-1]
        last = len(self._counts) - 1
        # Where a suspect has failed, the newest would add nothing.
        known_bad = min(_find_first_bad(self._counts), last)
        self._test(known_bad, self._needs_measuring)
        if not self._counts[known_bad].fails:
            if newest.skip_reason:
                return ChangeAnswer("end-skipped", 0, last)
            return ChangeAnswer("not-reproduced", 0, last)

        # A failure during the proof moves the range back, perhaps as far as the oldest.
        while not oldest.fails:
            good, bad = self._find_bounds()
            if good < 0:
                start = self._choose_start(bad)
                if start is None:
                    return ChangeAnswer("end-skipped", bad - 1, bad)
                self._test(start, self._needs_repeats)
                continue
            middle = self._choose_next(good, bad)
            if middle is not None:
                self._test(middle, self._needs_repeats)
            elif self._needs_proof(self._counts[good]):
                self._test(good, self._needs_proof)
            else:
                return self._conclude(good, bad)
        return ChangeAnswer("always-bad", 0, last)

    def _test(self, index: int, needs_more_runs: Callable[[RunCounts], bool]) -> None:
        counts = self._counts[index]
        if self._selected != index and not counts.skip_reason and needs_more_runs(counts):
            counts.skip_reason = self._candidates.select(index)
            self._selected = index
        while not counts.skip_reason and needs_more_runs(counts):
            counts.add(self._candidates.run_trial())
            self._on_change(index)
        if counts.fails:
            # Once the cause has shown, another error takes nothing from that.
            counts.skip_reason = ""
        counts.is_finished = True
        self._on_change(index)

    def _needs_measuring(self, counts: RunCounts) -> bool:
        if not counts.fails:
            return counts.runs < self._tries
        observed = sum_bad_runs(self._counts)
        return observed.fails < FAILS_TO_MEASURE and observed.runs < 3 * self._tries

    def _needs_repeats(self, counts: RunCounts) -> bool:
        if counts.fails:
            return False
        needed = count_needed_passes(sum_bad_runs(self._counts), _RISK_WHILE_NARROWING)
        return counts.passes < needed

    def _needs_proof(self, counts: RunCounts) -> bool:
        if counts.fails or counts.passes >= MAX_REPEATS:
            return False
        return self._compute_confidence() < _WANTED_CONFIDENCE

    def _find_bounds(self) -> tuple[int, int]:
        """Return the indexes of the last good candidate, or -1, and of the first bad one."""
        bad = _find_first_bad(self._counts)
        good = [
            index
            for index, counts in enumerate(self._counts[:bad])
            if counts.is_finished and not counts.skip_reason
        ]
        return max(good, default=-1), bad

    def _choose_start(self, bad: int) -> int | None:
        """Return a candidate that may serve as the good end, while none is known to be good."""
        untested = [index for index in range(bad) if not self._counts[index].is_finished]
        for index in reversed(untested):
            if self._counts[index].passes or index == 0:
                return index
        # The oldest was skipped. It may lack the test, so look after the last that was.
        last_skipped = max(index for index in range(bad) if self._counts[index].is_finished)
        if last_skipped + 1 == bad:
            return None
        return (last_skipped + bad) // 2

    def _choose_next(self, good: int, bad: int) -> int | None:
        """Return a suspect, the parent of one that is bad, or else a candidate in the middle."""
        for suspect in self._suspects:
            index = suspect
            if suspect == bad:
                index -= 1
            if good < index < bad and not self._counts[index].is_finished:
                return index
        # The longest untested stretch keeps away from broken builds.
        stretches = groupby(range(good + 1, bad), key=lambda index: self._counts[index].is_finished)
        untested = [list(indexes) for is_finished, indexes in stretches if not is_finished]
        if not untested:
            return None
        longest = max(untested, key=len)
        return longest[len(longest) // 2]

    def _conclude(self, good: int, bad: int) -> ChangeAnswer:
        confidence = self._compute_confidence()
        if confidence < _MIN_CONFIDENCE:
            return ChangeAnswer("unsure", good, bad, confidence)
        if bad > good + 1:
            return ChangeAnswer("range", good, bad, confidence)
        return ChangeAnswer("found", good, bad, confidence)

    def _compute_confidence(self) -> float:
        """Return the chance that the failure began after the last good candidate."""
        good, bad = self._find_bounds()
        observed = sum_bad_runs(self._counts)
        # For each candidate, from the first bad one back: how well a start there fits the runs.
        likelihoods = []
        misses = observed.passes
        for counts in self._counts[bad::-1]:
            # Had the failure begun here, every pass from here on would be a miss.
            if not counts.skip_reason and not counts.fails:
                misses += counts.passes
            likelihoods.append(compute_likelihood(observed.fails, misses))
        return sum(likelihoods[: bad - good]) / sum(likelihoods)


def _find_first_bad(all_counts: Sequence[RunCounts]) -> int:
    for index, counts in enumerate(all_counts):
        if counts.fails:
            return index
    return len(all_counts)


def sum_bad_runs(all_counts: Sequence[RunCounts]) -> RunCounts:
    """Add up the runs from the first bad candidate on."""
    bad_counts = all_counts[_find_first_bad(all_counts) :]
    return sum_counts(counts for counts in bad_counts if not counts.skip_reason)
