"""Finds the earlier tests that make a test fail."""

from collections.abc import Callable, Sequence
from typing import Literal, NamedTuple

from xputriage.experiments.interface import Trial
from xputriage.experiments.odds import RunCounts, chance_to_miss, count_needed_passes, total
from xputriage.model.causes import Failure
from xputriage.model.ids import NodeId
from xputriage.model.run import Run

MOST_TRIALS = 300
# A miss while halving only leaves a test too many, which the last check takes out again.
_RISK_WHILE_HALVING, _RISK_AT_THE_END = 0.005, 0.0001
_FAILS_TO_MEASURE = 4
# Runs the test after these. One with no name stands for importing its file.
After = Callable[[Sequence[NodeId]], Trial]


class OrderAnswer(NamedTuple):
    result: Literal["found", "fails-alone", "not-reproduced", "not-run", "gave-up"]
    # In the order in which they ran. One with no name does harm when its file is imported.
    culprits: tuple[NodeId, ...] = ()
    # The runs after the culprits, or after all earlier tests.
    seen: RunCounts = RunCounts()
    confidence: float = 0.0
    reason: str = ""


def find_earlier_tests(run: Run, failure: Failure) -> tuple[NodeId, ...] | None:
    """Return what ran before it in its process, or None where no input shows that."""
    test = failure.test
    starts = [
        process.tests[: process.tests.index(test)]
        for part in run.suites
        if part.suite.key == failure.suite_key
        for process in part.processes
        if test in process.tests
    ]
    return tuple(dict.fromkeys(next(filter(None, starts), ()))) if starts else None


class _OutOfTrialsError(Exception):
    pass


class OrderSearch:
    def __init__(self, after: After, tries: int) -> None:
        self._after, self._tries = after, tries
        self._tallies: dict[tuple[NodeId, ...], RunCounts] = {}
        self.trials: list[Trial] = []

    def among(self, earlier: tuple[NodeId, ...]) -> OrderAnswer:
        alone = self._run((), 1, 1)
        if alone.fails:
            return OrderAnswer("fails-alone", seen=alone)
        if alone.skipped:
            return OrderAnswer("not-run", reason=alone.skipped)
        whole = self._run(earlier, 1, self._tries)
        if not whole.fails:
            return OrderAnswer("not-reproduced", seen=whole, reason=whole.skipped)
        try:
            return self._checked(self._halved(earlier, earlier))
        except _OutOfTrialsError:
            return OrderAnswer("gave-up", seen=whole)

    def _run(self, tests: tuple[NodeId, ...], fails: int, passes: int) -> RunCounts:
        """Run until it has failed, or passed, so often."""
        tally = self._tallies.setdefault(tests, RunCounts())
        while tally.fails < fails and tally.passes < passes and not tally.skipped:
            if len(self.trials) >= MOST_TRIALS + self._tries:
                raise _OutOfTrialsError
            self.trials.append(trial := self._after(tests))
            tally.add(trial)
        return tally

    def _halved(
        self, failing: tuple[NodeId, ...], suspects: Sequence[NodeId]
    ) -> tuple[NodeId, ...]:
        """Take as many of the suspects out of a failing list as leaves it failing."""
        if len(suspects) < 2:
            return failing
        early, late = suspects[: len(suspects) // 2], suspects[len(suspects) // 2 :]
        # One half usually fails at once. Only if neither does are they run again, in turn.
        passes = 0
        while passes < count_needed_passes(self._failing(), _RISK_WHILE_HALVING):
            passes += 1
            for dropped, kept in ((set(early), late), (set(late), early)):
                rest = tuple(test for test in failing if test not in dropped)
                if self._run(rest, 1, passes).fails:
                    return self._halved(rest, kept)
        return self._halved(self._halved(failing, early), late)

    def _failing(self) -> RunCounts:
        return total(tally for tally in self._tallies.values() if tally.fails)

    def _checked(self, tests: tuple[NodeId, ...]) -> OrderAnswer:
        """Name a test only if the failure goes when it is left out, with its file still loaded."""
        if not tests:
            return OrderAnswer("fails-alone", seen=self._tallies[tests])
        fails = _FAILS_TO_MEASURE * len(tests)
        seen = self._run(tests, fails, fails * self._tries)
        rate = self._pooled(tests)
        # Few failures take several tests, so such an answer needs more proof.
        passes = count_needed_passes(rate, _RISK_AT_THE_END / len(tests) ** 4)
        for at, test in enumerate(tests):
            lesser = (NodeId(test.file),) if test.name else ()
            rest = tuple(dict.fromkeys((*tests[:at], *lesser, *tests[at + 1 :])))
            without = self._run(rest, 1, passes)
            if without.fails:
                return self._checked(rest)
            if without.skipped:
                return OrderAnswer("not-run", reason=without.skipped)
        return OrderAnswer("found", tests, seen, 1 - len(tests) * chance_to_miss(rate, passes))

    def _pooled(self, tests: tuple[NodeId, ...]) -> RunCounts:
        """Add up every list that holds these. The one that was kept for failing had luck."""
        return total(
            tally
            for others, tally in self._tallies.items()
            if {*others, *(NodeId(other.file) for other in others)}.issuperset(tests)
        )
