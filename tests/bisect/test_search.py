"""The search of commits, against simulated builds and runs."""

import random
from collections import Counter

import pytest

from xputriage.bisect.confidence import RunCounts
from xputriage.bisect.search import ChangeSearch
from xputriage.recheck.trials import Trial
from xputriage.util.children import ChildExit


class FakeCommits:
    def __init__(self, culprit, rate=1.0, broken=(), other=(), seed=0, stop_after=None):
        self.culprit = culprit
        self.rate = rate
        self.broken = broken
        self.other = other
        self.stop_after = stop_after
        self.dice = random.Random(seed)
        self.builds = []
        self.runs = 0

    def select(self, index):
        self.builds.append(index)
        if index in self.broken:
            return "the build failed"
        return ""

    def run_trial(self):
        if self.runs == self.stop_after:
            raise KeyboardInterrupt
        self.runs += 1
        index = self.builds[-1]
        fails = index >= self.culprit and self.dice.random() < self.rate
        result = "passes-alone"
        if index in self.other:
            result = "another-cause"
        elif fails:
            result = "same-cause"
        return Trial(result, ChildExit(1, 1, ""))


def search(commits, counts=None, suspects=(), size=64, earlier_fails=0):
    counts = counts or [RunCounts() for _ in range(size)]
    searcher = ChangeSearch(commits, counts, 30, lambda _: None, suspects)
    return searcher.confirm_suspect(earlier_fails) or searcher.run()


@pytest.mark.parametrize(("earlier_fails", "runs"), [(0, 4), (2, 3)])
def test_a_right_suspect_takes_two_builds(earlier_fails, runs):
    for culprit in range(1, 21):
        commits = FakeCommits(culprit)
        answer = search(commits, suspects=[culprit], size=21, earlier_fails=earlier_fails)
        assert answer[:3] == ("found", culprit - 1, culprit)
        assert (commits.builds, commits.runs) == ([culprit, culprit - 1], runs)


def test_a_wrong_or_unbuildable_suspect_changes_no_answer():
    for culprit in range(1, 21):
        for suspect in range(1, 21):
            commits = FakeCommits(culprit)
            assert search(commits, suspects=[suspect], size=21).bad == culprit
            assert len(commits.builds) <= 9
    assert search(FakeCommits(5, broken=[9]), suspects=[9])[:3] == ("found", 4, 5)
    assert search(FakeCommits(9, broken=[8]), suspects=[9])[:3] == ("range", 7, 9)
    assert search(FakeCommits(0), suspects=[9]).result == "always-bad"
    assert search(FakeCommits(64), suspects=[9]).result == "not-reproduced"


@pytest.mark.parametrize("suspect", [3, 10, 15])
def test_a_flaky_failure_is_found_whichever_commit_is_suspected(suspect):
    answers = [
        search(FakeCommits(10, 0.3, seed=n), suspects=[suspect], size=21) for n in range(100)
    ]
    right = sum(answer[:3] == ("found", 9, 10) for answer in answers)
    # After the culprit, a suspect fails twice and its parent passes twice in 4.4% of searches.
    assert right >= (95 if suspect > 10 else 98)


def test_a_steady_failure_takes_few_builds_and_both_ends_come_first():
    for culprit in range(1, 64):
        commits = FakeCommits(culprit)
        assert search(commits)[:3] == ("found", culprit - 1, culprit)
        assert commits.builds[:2] == [63, 0]
        assert len(commits.builds) <= 9


@pytest.mark.slow
@pytest.mark.parametrize("rate", [0.3, 0.7])
def test_a_flaky_failure_is_found_as_often_as_the_confidence_says(rate):
    counts = Counter()
    for seed in range(500):
        dice = random.Random(-seed - 1)
        culprit = dice.randrange(1, 64)
        unusable = dice.sample(sorted(set(range(1, 63)) - {culprit - 1, culprit}), 14)
        answer = search(FakeCommits(culprit, rate, unusable[:8], unusable[8:], seed))
        counts[answer.result, answer.bad == culprit] += 1
    assert counts["found", True] >= 497


@pytest.mark.parametrize("suspects", [[], [22], [40]])
def test_the_search_starts_where_a_new_test_passes(suspects):
    for culprit in range(23, 64):
        commits = FakeCommits(culprit, other=range(22))
        assert search(commits, suspects=suspects)[:3] == ("found", culprit - 1, culprit)
        assert len(commits.builds) <= 12
    assert search(FakeCommits(0, other=range(22)), suspects=suspects)[:3] == ("end-skipped", 21, 22)


def test_a_suspect_that_passes_saves_building_the_oldest():
    commits = FakeCommits(30)
    assert (search(commits, suspects=[22]).bad, 0 in commits.builds) == (30, False)


def test_skipped_commits_that_hide_the_culprit_give_a_range():
    assert search(FakeCommits(30, broken=range(27, 31), other=[31]))[:3] == ("range", 26, 32)


@pytest.mark.parametrize(
    ("commits", "result"),
    [
        (FakeCommits(0), "always-bad"),
        (FakeCommits(64), "not-reproduced"),
        (FakeCommits(9, other=[63]), "end-skipped"),
    ],
)
def test_an_end_that_is_not_as_claimed_ends_the_search(commits, result):
    assert search(commits).result == result
    assert len(commits.builds) <= 2


def test_a_search_continues_from_any_run_and_repeats_none():
    whole = FakeCommits(21)
    search(whole)
    for done in range(whole.runs):
        counts = [RunCounts() for _ in range(64)]
        with pytest.raises(KeyboardInterrupt):
            search(FakeCommits(21, stop_after=done), counts)
        rest = FakeCommits(21)
        assert search(rest, counts)[:3] == ("found", 20, 21)
        assert done + rest.runs == whole.runs
