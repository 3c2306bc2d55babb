"""The search for earlier tests, against simulated runs."""

import random

import pytest

from xputriage.bisect.order import OrderSearch
from xputriage.model.ids import NodeId
from xputriage.recheck.trials import Trial
from xputriage.util.children import ChildExit

EARLIER = tuple(NodeId(f"test_{n // 100}.py", f"test_{n}") for n in range(1000))


def make_search(fails):
    def run_after(tests):
        return Trial("same-cause" if fails(tests) else "passes-alone", ChildExit(0, 1, ""))

    return OrderSearch(run_after, tries=10)


@pytest.mark.parametrize("indexes", [[0], [999], [412], [3, 700], [10, 11, 950]])
def test_it_finds_just_the_tests_that_it_takes(indexes):
    needed = tuple(EARLIER[index] for index in indexes)
    search = make_search(lambda tests: set(needed) <= set(tests))
    assert search.run(EARLIER).culprits == needed
    assert len(search.trials) < 45 * len(indexes)


def test_of_two_that_each_suffice_it_names_one():
    either = {EARLIER[5], EARLIER[600]}
    (culprit,) = make_search(lambda tests: either & set(tests)).run(EARLIER).culprits
    assert culprit in either


def test_flaky_pollution_gets_repeats():
    answers = []
    for seed in range(100):
        dice = random.Random(seed)
        search = make_search(lambda tests, d=dice: EARLIER[321] in tests and d.random() < 0.5)
        answers.append(search.run(EARLIER).culprits)
    assert set(answers) <= {(EARLIER[321],), ()}
    assert answers.count((EARLIER[321],)) >= 95


def test_a_test_that_is_flaky_by_itself_blames_no_other():
    for seed in range(100):
        dice = random.Random(seed)
        assert not make_search(lambda _, d=dice: d.random() < 0.3).run(EARLIER).culprits


def test_what_does_not_come_back_has_no_culprit():
    answer = make_search(lambda _: False).run(EARLIER)
    assert (answer.result, answer.counts.passes) == ("not-reproduced", 10)


def test_a_leak_to_which_every_test_adds_has_no_culprit():
    assert make_search(lambda tests: len(tests) > 900).run(EARLIER).result == "gave-up"
