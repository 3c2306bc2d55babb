"""Folded lines match the failing cases and nothing else, as the real plugin reads them."""

import itertools
import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest_skip.plugin import Matcher

from tests.builders import FILE, MEMORY, judge, run
from xputriage.known_failures.formats.folding import fold
from xputriage.known_failures.writing import write_skip_list

FIELDS = st.sampled_from(["1", "12", "x", "", "a.b", "a|b", "(1, 2)", "[3]", '"', "\\n", "$", "é"])
TEXTS = st.lists(FIELDS | st.sampled_from(['[r"', '"]@regexp', " #"]), min_size=1, max_size=4)
CASES = st.sets(TEXTS.map("-".join).filter(bool), min_size=1, max_size=30)


def written(failing):
    return write_skip_list(run({f"test_a[{text}]": MEMORY for text in failing}), "triton").text


def skipped(text, cases):
    matcher = Matcher()
    for line in text.splitlines()[1:]:
        matcher.add(line.strip())
    return {case for case in cases if matcher.match_name(f"{FILE}::test_a[{case}]")}


@pytest.mark.slow
@settings(max_examples=200)
@given(CASES, CASES)
def test_the_plugin_and_the_gate_match_exactly_the_failing_cases(failing, others):
    cases = failing | others | {f"{text}0" for text in failing} | {f"0{text}" for text in failing}
    text = written(failing)
    assert skipped(text, cases) == failing
    report = judge(run({f"test_a[{case}]": MEMORY for case in cases}), text)
    known = {failure.id for failure in report.failures() if failure.status == "known"}
    assert known == {f"{FILE}::test_a[{case}]" for case in failing}


def test_a_block_of_a_grid_is_one_line():
    block = itertools.product(["128", "64"], ["x"], ["int8", "float16"])
    assert list(fold(map("-".join, block))) == [("(64|128)-x-(float16|int8)$", True)]


def test_one_case_stays_a_plain_line():
    assert list(fold(["1-a.b"])) == [("1-a.b", False)]


def test_a_large_ragged_grid_stays_exact_and_readable():
    cases = ["-".join(row) for row in itertools.product("0123", repeat=6)]
    failing = set(random.Random(1).sample(cases, 1500))
    text = written(failing)
    assert skipped(text, cases) == failing
    assert max(map(len, text.splitlines())) < 200
    assert len(text.splitlines()) < len(failing) / 4


def test_the_order_of_failures_changes_nothing():
    cases = ["-".join(row) for row in itertools.product("012", repeat=4)]
    failing = random.Random(2).sample(cases, 40)
    assert written(failing) == written(failing[::-1])
