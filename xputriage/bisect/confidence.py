"""How far passes can be trusted, when a failure shows only some of the time."""

from collections.abc import Iterable
from math import exp, lgamma

import msgspec

from xputriage.recheck.trials import Trial
from xputriage.util.text import format_count

MAX_REPEATS = 300
# How many failures give a usable estimate of the failure rate.
FAILS_TO_MEASURE = 4


class RunCounts(msgspec.Struct):
    """What the runs of one commit, Python or list of tests showed. A search saves these."""

    fails: int = 0
    passes: int = 0
    # Why it shows nothing either way, such as a failed build or another error.
    skip_reason: str = msgspec.field(default="", name="skipped")
    # It has had all the runs that it was meant to have.
    is_finished: bool = msgspec.field(default=False, name="settled")

    @property
    def runs(self) -> int:
        return self.fails + self.passes

    def add(self, trial: Trial) -> None:
        """Count one run. Only the same cause counts as a failure."""
        if trial.result == "same-cause":
            self.fails += 1
        elif trial.result == "passes-alone":
            self.passes += 1
        else:
            self.skip_reason = trial.reason or trial.ending.describe()

    def describe(self) -> str:
        """Return the counts in words, to follow a test's id."""
        if self.fails:
            return f"failed in {self.fails} of {format_count(self.runs, 'run')}"
        return f"passed {format_count(self.passes, 'run')}"


def sum_counts(all_counts: Iterable[RunCounts]) -> RunCounts:
    """Add up the failures and the passes."""
    total = RunCounts()
    for counts in all_counts:
        total.fails += counts.fails
        total.passes += counts.passes
    return total


def compute_likelihood(fails: int, passes: int) -> float:
    """Return the chance of one sequence of such runs where the bug is present.

    Before any run, the bug is taken to be as likely to show every time as at some unknown rate.
    """
    at_unknown_rate = exp(lgamma(fails + 1) + lgamma(passes + 1) - lgamma(fails + passes + 2))
    if passes:
        return at_unknown_rate / 2
    return (at_unknown_rate + 1) / 2


def compute_miss_chance(observed: RunCounts, runs: int) -> float:
    """Return the chance that a bug that has shown as `observed` hides for so many runs."""
    before = compute_likelihood(observed.fails, observed.passes)
    return compute_likelihood(observed.fails, observed.passes + runs) / before


def count_needed_passes(observed: RunCounts, risk: float) -> int:
    """Return how many passes it takes until the chance of a hidden bug is at most `risk`."""
    for passes in range(1, MAX_REPEATS):
        if compute_miss_chance(observed, passes) <= risk:
            return passes
    return MAX_REPEATS


def format_confidence(confidence: float) -> str:
    """Return a percentage that is rounded down, and never claims certainty."""
    return f"{min(int(confidence * 1000), 999) / 10:g}%"
