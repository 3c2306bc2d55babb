"""What both stores promise: a run's identity, any text, and turns at writing."""

import random
import sqlite3
from dataclasses import replace

import pytest

from tests.builders import day_of, night, nights, record, together
from tests.history.stores import contents, locked
from xputriage.history import add_history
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


def test_any_text_can_be_stored(db):
    odd = "'); DROP TABLE runs; --%s?\t\\N\0\ud800é"

    def run(day, mark):
        return night(day, {f"{odd}.py::test[{odd}]": mark}, odd, odd, {odd: f"{odd}{day}"})

    history = record(db, run(1, odd), run(2, "."), run(3, odd), commit=odd, project=odd, branch=odd)
    assert (day_of(history.causes[odd].last_good), history.flips[0].flips) == (2, 2)


def test_a_lock_that_is_never_released_is_a_warning_until_the_next_try(db, monkeypatch):
    nights(db, ".")
    with locked(db), monkeypatch.context() as patch:
        patch.setenv("XPUTRIAGE_HISTORY_TIMEOUT", "0.5")
        report = add_history(night(2, "A"), db)
    assert (report.verdict, report.history) == ("fail", None)
    assert " 0.5 s. " in report.warnings[0].message
    again = add_history(report, db)
    assert (again.warnings, again.history.runs) == ((), 2)


@pytest.mark.slow
@pytest.mark.parametrize(
    "bug", [TypeError, KeyError, sqlite3.IntegrityError, sqlite3.OperationalError]
)
def test_a_bug_of_ours_is_not_called_damage(db, monkeypatch, bug):
    def broken(*_args, **_options):
        raise bug("ours")

    nights(db, "A.", ".A")
    before = contents(db)
    monkeypatch.setattr("xputriage.history.store.Store.set_sightings", broken)
    with pytest.raises(bug):
        add_history(night(3, "A."), db)
    assert contents(db) == before


def test_names_may_be_longer_than_an_index_holds(db):
    long = random.Random(0).randbytes(6000).hex()
    runs = (
        night(day, {f"{long}.py::test[{long}]": mark}, long) for day, mark in enumerate("A.A", 1)
    )
    assert record(db, *runs, commit=long).flips[0].flips == 2


def test_a_run_may_have_more_scopes_and_causes_than_a_statement_takes_values(db):
    def run(day, mark):
        return night(day, {f"test_{i}.py::test": mark or f"cause {i}" for i in range(950)})

    history = record(db, run(1, "."), run(2, ""))
    assert {day_of(cause.last_good) for cause in history.causes.values()} == {1}


def test_a_past_may_be_longer_than_a_block(db, monkeypatch):
    monkeypatch.setattr("xputriage.history.timeline._RESULTS_IN_BLOCK", 2)
    cause = nights(db, *"..AAA").causes["A"]
    assert (day_of(cause.last_good), cause.counts) == (2, (0, 0, 1, 1, 1))


@pytest.mark.parametrize("seconds", ["soon", "0", "nan", "1e99"])
def test_a_wrong_time_limit_costs_no_verdict(file, monkeypatch, seconds):
    monkeypatch.setenv("XPUTRIAGE_HISTORY_TIMEOUT", seconds)
    assert "must be seconds" in add_history(night(1, "A"), file).warnings[0].message
