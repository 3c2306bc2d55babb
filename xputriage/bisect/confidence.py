"""How far passes can be trusted, when a failure shows only some of the time."""

from collections.abc import Iterable
from dataclasses import dataclass
from math import exp, lgamma

from xputriage.recheck.trials import Trial

MOST_REPEATS = 300


@dataclass
class RunCounts:
    """What the runs of one commit, Python or list of tests showed."""

    fails: int = 0
    passes: int = 0
    # Why it says nothing either way.
    skipped: str = ""
    # It has had all the runs that it was meant to have.
    settled: bool = False

    def add(self, trial: Trial) -> None:
        if trial.result == "same-cause":
            self.fails += 1
        elif trial.result == "passes-alone":
            self.passes += 1
        else:
            self.skipped = trial.reason or trial.ending.describe()

    @property
    def runs(self) -> int:
        return self.fails + self.passes


def total(tallies: Iterable[RunCounts]) -> RunCounts:
    each = list(tallies)
    return RunCounts(sum(tally.fails for tally in each), sum(tally.passes for tally in each))


def likelihood(fails: int, passes: int) -> float:
    """The chance of one sequence of such runs where the fault is present.

    Before any run, it is taken to be as likely to show every time as at some unknown rate.
    """
    at_any_rate = exp(lgamma(fails + 1) + lgamma(passes + 1) - lgamma(fails + passes + 2))
    return (at_any_rate + (not passes)) / 2


def chance_to_miss(seen: RunCounts, runs: int) -> float:
    """The chance that a fault that has shown as `seen` hides for so many runs."""
    return likelihood(seen.fails, seen.passes + runs) / likelihood(seen.fails, seen.passes)


def count_needed_passes(seen: RunCounts, risk: float) -> int:
    """How many passes it takes until the chance of a hidden fault is at most `risk`."""
    enough = (n for n in range(1, MOST_REPEATS) if chance_to_miss(seen, n) <= risk)
    return next(enough, MOST_REPEATS)


def format_confidence(confidence: float) -> str:
    """Round down, and never claim certainty."""
    return f"{min(int(confidence * 1000), 999) / 10:g}%"
