"""The search of a row of commits, against a simulated judge."""

import random
from collections import Counter

import pytest

from xputriage.bisect.changes import ChangeSearch
from xputriage.bisect.confidence import RunCounts
from xputriage.recheck.trials import Trial
from xputriage.util.children import ChildExit


class Row:
    def __init__(self, culprit, rate=1.0, broken=(), other=(), seed=0, stop_after=None):
        self.culprit, self.rate, self.broken, self.other = culprit, rate, broken, other
        self.dice, self.builds, self.runs, self.stop_after = random.Random(seed), [], 0, stop_after

    def enter(self, place):
        self.builds.append(place)
        return "the build failed" if place in self.broken else ""

    def trial(self):
        if self.runs == self.stop_after:
            raise KeyboardInterrupt
        self.runs += 1
        place = self.builds[-1]
        fails = place >= self.culprit and self.dice.random() < self.rate
        result = (
            "another-cause" if place in self.other else "same-cause" if fails else "passes-alone"
        )
        return Trial(result, ChildExit(1, 1, ""))


def search(row, tallies=None):
    return ChangeSearch(row, tallies or [RunCounts() for _ in range(64)], 30, lambda _: None).run()


def test_a_steady_failure_takes_few_builds_and_both_ends_come_first():
    for culprit in range(1, 64):
        row = Row(culprit)
        assert search(row)[:3] == ("found", culprit - 1, culprit)
        assert row.builds[:2] == [63, 0]
        assert len(row.builds) <= 9


@pytest.mark.slow
@pytest.mark.parametrize("rate", [0.3, 0.7])
def test_a_flaky_failure_is_found_as_often_as_the_confidence_says(rate):
    counts = Counter()
    for seed in range(500):
        dice = random.Random(-seed - 1)
        culprit = dice.randrange(1, 64)
        spoilt = dice.sample(sorted(set(range(1, 63)) - {culprit - 1, culprit}), 14)
        answer = search(Row(culprit, rate, spoilt[:8], spoilt[8:], seed))
        counts[answer.result, answer.bad == culprit] += 1
    assert counts["found", True] >= 497


def test_skipped_commits_that_hide_the_culprit_give_a_range():
    assert search(Row(30, broken=range(27, 31), other=[31]))[:3] == ("range", 26, 32)


@pytest.mark.parametrize(
    ("row", "result"),
    [
        (Row(0), "always-bad"),
        (Row(64), "not-reproduced"),
        (Row(9, broken=[0]), "end-skipped"),
        (Row(9, other=[63]), "end-skipped"),
    ],
)
def test_an_end_that_is_not_as_claimed_ends_the_search(row, result):
    assert search(row).result == result
    assert len(row.builds) <= 2


def test_a_search_goes_on_from_any_run_and_repeats_none():
    search(whole := Row(21))
    for done in range(whole.runs):
        tallies = [RunCounts() for _ in range(64)]
        with pytest.raises(KeyboardInterrupt):
            search(Row(21, stop_after=done), tallies)
        assert search(rest := Row(21), tallies)[:3] == ("found", 20, 21)
        assert done + rest.runs == whole.runs
