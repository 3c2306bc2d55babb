"""What both databases promise: fixed outcome codes, any text, and turns at writing."""

import random
import sqlite3
import zlib
from typing import get_args

import pytest

from tests.builders import day_of, night, nights, record
from tests.history.stores import contents, locked, sql
from xputriage.history import add_history
from xputriage.history.store import CODES, FOLLOW_ON, NO_RESULT
from xputriage.model.results import Outcome


def test_the_outcome_codes_are_those_that_stored_histories_hold():
    assert CODES == {"skipped": 1, "xfailed": 2, "passed": 3, "flaky": 4, "error": 5, "failed": 6}
    assert (NO_RESULT, FOLLOW_ON) == (0, 7)
    assert set(CODES) == set(get_args(Outcome))


def test_a_result_holds_one_code_for_each_slot(db):
    nights(db, "sx.rA")
    ((blob,),) = sql(db, "SELECT outcomes FROM results")
    # Slot 0 is the module, which passed by being imported.
    assert list(zlib.decompress(blob)) == [3, 1, 2, 3, 4, 6]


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
    monkeypatch.setattr("xputriage.history.store.Store.set_appearances", broken)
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
