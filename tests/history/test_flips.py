"""How often a test changed between passing and failing."""

from dataclasses import replace
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.builders import night, nights, record
from xputriage.history.listing import load_overview
from xputriage.model.history import Flips

pytestmark = pytest.mark.slow


def test_a_report_lists_the_failing_tests_that_flip(db):
    history = nights(db, "A.A.r.", ".AA..A", "A.A.s.", ".sA.. ", "AAAAA.")
    assert history.flips == (
        Flips("test_a.py::test_0", "language", "PVC", flips=4, runs=5),
        Flips("test_a.py::test_1", "language", "PVC", flips=3, runs=4),
        Flips("test_a.py::test_4", "language", "PVC", flips=1, runs=4, flaky=1),
    )


def test_tests_that_failed_after_another_lost_the_device_do_not_flip(db):
    def lose_device(day):
        report = night(day, "AAA")
        first, *later = report.groups[0].failures
        failures = (first, *(replace(failure, follows=first.id) for failure in later))
        return replace(report, groups=(replace(report.groups[0], failures=failures),))

    history = record(db, night(1, "..."), lose_device(2), night(3, "..."), lose_device(4))
    assert [(test.id, test.flips) for test in history.flips] == [("test_a.py::test_0", 3)]
    assert (history.causes["A"].counts, history.causes["A"].last_good.number) == ((0, 3, 0, 3), 3)


def test_only_recent_runs_count(db):
    marks = "A." * 3 + "A" * 30
    runs = [night(0, mark, started=f"2026-01-01T00:{i:02}:00") for i, mark in enumerate(marks)]
    history = record(db, *runs)
    assert (history.flips, history.causes["A"].counts) == ((), (1,) * 30)
    assert history.causes["A"].returned.number == 7


@settings(max_examples=20)
@given(st.lists(st.text(".Ars ", max_size=5), min_size=1, max_size=7))
def test_flips_equal_a_plain_count(tmp_path_factory, runs):
    db = tmp_path_factory.mktemp("flips") / "history.db"
    nights(db, *(f".{marks}" for marks in runs))
    expected = set()
    for index in range(5):
        marks = [run[index] for run in runs if run[index : index + 1] in tuple(".Ar")]
        flips = sum((a == "A") != (b == "A") for a, b in pairwise(marks))
        if flips > 1 or "r" in marks:
            expected.add((f"test_a.py::test_{index + 1}", flips, len(marks), marks.count("r")))
    assert {(t.id, t.flips, t.runs, t.flaky) for t in load_overview(db).flakiest} == expected


def test_an_unhealthy_gpus_failures_are_no_flips_of_its_tests(db):
    def fail_on_unhealthy_gpu(day):
        report = night(day, "AAA")
        failures = tuple(replace(failure, sick_card="card 0") for failure in report.failures())
        return replace(report, groups=(replace(report.groups[0], failures=failures),))

    assert (
        record(
            db, night(1, "..."), fail_on_unhealthy_gpu(2), night(3, "..."), fail_on_unhealthy_gpu(4)
        ).flips
        == ()
    )
