"""Whatever the runs are, nothing is excused or passed without evidence."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.builders import LOST, MEMORY, judge, run, suite

pytestmark = pytest.mark.slow

TESTS = st.dictionaries(
    st.sampled_from(["test_a", "test_b", "b.py::test_a", "b.py::test_c[1]", "b.py::test_c[2]"]),
    st.sampled_from(["passed", "skipped", MEMORY, LOST]),
    min_size=1,
)
KEYS = st.tuples(st.sampled_from(["one", "two", "op_ut"]), st.sampled_from(["", "A770", "Max"]))
SUITES = st.dictionaries(KEYS, TESTS, min_size=1, max_size=3).map(
    lambda drawn: [suite(tests, name, device=device) for (name, device), tests in drawn.items()]
)


def judgement(report):
    return (
        {(f.suite_key, f.id): f.status for f in report.failures()},
        report.verdict,
        set(report.comparison.fixed),
    )


@settings(max_examples=200)
@given(SUITES, SUITES)
def test_no_failure_is_lost_or_excused_without_its_like_in_the_baseline(before, now):
    baseline, report = run(*before), run(*now)
    judged = judge(report, baseline=baseline)
    assert judged.statuses.total() == report.statuses.total()
    for failure in judged.failures():
        assert failure.status != "known" or any(
            (old.id, old.message) == (failure.id, failure.message)
            and (old.device == failure.device or not (old.device and failure.device))
            for old in baseline.failures()
        )


@settings(max_examples=200)
@given(SUITES, SUITES)
def test_the_order_of_suites_changes_nothing(before, now):
    forwards = judge(run(*now), baseline=run(*before))
    backwards = judge(run(*now[::-1]), baseline=run(*before[::-1]))
    assert judgement(forwards) == judgement(backwards)


@given(SUITES)
def test_a_run_passes_against_itself(suites):
    report = judge(run(*suites), baseline=run(*suites))
    assert (report.verdict, report.comparison.fixed, report.comparison.missing) == ("pass", (), ())


@settings(max_examples=200)
@given(SUITES)
def test_a_run_that_lost_a_suite_never_passes(suites):
    assert judge(run(*suites[1:]), baseline=run(*suites)).verdict != "pass"
