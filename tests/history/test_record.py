"""When two recordings are one run."""

from dataclasses import replace

import pytest

from tests.builders import night, record, together
from tests.history.stores import contents
from xputriage.history.listing import load_overview


def test_recording_a_run_twice_changes_nothing(db):
    parts = night(2, "A."), night(2, ".B", suite="matmul")
    first = record(db, night(1, ".."), together(*parts), commit="abc")
    before = contents(db)
    assert record(db, together(*parts), commit="abc") == first
    assert record(db, together(*reversed(parts))) == first
    assert contents(db) == before


def test_a_commit_that_is_given_later_is_filled_in(db):
    record(db, night(1, "A"))
    history = record(db, night(1, "A"), commit="abc")
    assert (history.runs, history.causes["A"].first_seen.commit) == (1, "abc")


def test_the_commit_comes_from_the_reports_unless_it_is_given(db):
    assert (
        record(db, night(1, "A", versions={"commit": "abc"})).causes["A"].first_seen.commit == "abc"
    )


@pytest.mark.parametrize(
    ("other", "commit"),
    [
        (night(0, "A."), "def"),
        (night(0, "B."), "abc"),
        (night(0, "As"), "abc"),
        (night(0, "A.", device="BMG"), "abc"),
        (night(0, "A.", versions={"driver": "2"}), "abc"),
        (night(0, "A.", unnamed={"passed": 3}), "abc"),
        (night(1, "A."), "abc"),
    ],
)
def test_runs_that_differ_in_anything_are_two_runs(db, other, commit):
    record(db, night(0, "A."), commit="abc")
    record(db, other, commit=commit)
    assert load_overview(db).totals["runs"] == 2


def test_a_run_that_new_rules_group_anew_stays_one_run(db):
    report = night(1, "A")
    history = record(db, report, replace(report, groups=(replace(report.groups[0], id="named"),)))
    assert (history.runs, [cause.id for cause in load_overview(db).causes]) == (1, ["named"])
