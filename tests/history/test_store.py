"""The database as a file: its identity, its versions, and what happens when it cannot be used."""

import random
import sqlite3
from contextlib import closing, suppress
from dataclasses import replace
from pathlib import Path

import pytest

from tests.builders import day_of, night, nights, record, together
from xputriage.errors import XputriageError
from xputriage.history import with_history
from xputriage.history.overview import overview
from xputriage.history.prune import prune
from xputriage.history.sqlite import connection as database
from xputriage.history.sqlite.schema import MIGRATIONS
from xputriage.model.report import Report
from xputriage.outputs.history_listing import as_text

VERSION_1 = Path(__file__).parent.parent / "released/c4764f0/history.sql"


def run_sql(path, script):
    path.parent.mkdir(exist_ok=True)
    with closing(sqlite3.connect(path)) as db:
        db.executescript(script)


def query(path, statement):
    with closing(sqlite3.connect(path)) as db:
        return db.execute(statement).fetchall()


def test_recording_a_run_twice_changes_no_byte(db):
    parts = night(2, "A."), night(2, ".B", suite="matmul")
    first = record(db, night(1, ".."), together(*parts), commit="abc")
    before = db.read_bytes()
    assert record(db, together(*parts), commit="abc") == first
    assert record(db, together(*reversed(parts))) == first
    assert db.read_bytes() == before
    assert [path.name for path in db.parent.iterdir()] == [db.name]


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
    assert overview(db).totals["runs"] == 2


def test_a_run_that_new_rules_group_anew_stays_one_run(db):
    report = night(1, "A")
    history = record(db, report, replace(report, groups=(replace(report.groups[0], id="named"),)))
    assert (history.runs, [cause.id for cause in overview(db).causes]) == (1, ["named"])


def test_any_text_can_be_stored(db):
    odd = "'); DROP TABLE runs; --\0\ud800é"

    def run(day, mark):
        return night(day, {f"{odd}.py::test[{odd}]": mark}, odd, odd, {odd: f"{odd}{day}"})

    history = record(db, run(1, odd), run(2, "."), run(3, odd), commit=odd)
    assert (day_of(history.causes[odd].last_good), history.flips[0].flips) == (2, 2)


def test_a_version_1_database_opens_and_takes_new_runs(db):
    run_sql(db, VERSION_1.read_text(encoding="utf-8"))
    assert [(test.id, test.flips) for test in overview(db).flakiest] == [("test_a.py::test_1", 2)]
    # The last run of the dump: it must be recognised, so the digest is part of the format.
    again = record(db, night(3, "A.sx", versions={"driver": "1146"}))
    history = record(db, night(4, "A..."))
    assert (again.runs, history.runs) == (3, 4)
    assert history.causes["A"].summary == (
        "First seen in run 3 (2026-01-03, c3). Last good: run 2 (2026-01-02, c2). "
        "Changed: driver 1099 -> 1146."
    )


def test_a_new_database_has_the_schema_of_a_migrated_one(db, tmp_path):
    run_sql(tmp_path / "old.db", VERSION_1.read_text(encoding="utf-8"))
    nights(tmp_path / "old.db", ".")
    nights(db, ".")
    for statement in ("SELECT sql FROM sqlite_master ORDER BY name", "PRAGMA user_version"):
        assert query(db, statement) == query(tmp_path / "old.db", statement)


def test_a_migration_is_applied_whole_or_not_at_all(db, monkeypatch):
    nights(db, ".")
    before = db.read_bytes()
    step = "ALTER TABLE runs ADD COLUMN branch TEXT"
    monkeypatch.setattr(database, "MIGRATIONS", (*MIGRATIONS, (step, "not SQL")))
    with pytest.raises(sqlite3.OperationalError):
        record(db, night(2, "A"))
    assert db.read_bytes() == before
    monkeypatch.setattr(database, "MIGRATIONS", (*MIGRATIONS, (step,)))
    assert record(db, night(2, "A")).runs == 2
    assert query(db, "PRAGMA user_version") == [(len(MIGRATIONS) + 1,)]


def newer(path):
    nights(path, ".")
    run_sql(path, "PRAGMA user_version = 99")


def cut_short(path):
    nights(path, ".")
    path.write_bytes(path.read_bytes()[:9000])


def garbled(path):
    nights(path, ".", "..")
    run_sql(path, "UPDATE results SET outcomes = substr(outcomes, 1, 4)")


@pytest.mark.parametrize(
    ("make", "reason"),
    [
        (newer, "a newer xputriage wrote this history (format 99"),
        (lambda path: run_sql(path, "CREATE TABLE runs (x)"), "not an xputriage history"),
        (lambda path: run_sql(path, "PRAGMA application_id = 7"), "not an xputriage history"),
        (lambda path: run_sql(path, "PRAGMA user_version = 1"), "not an xputriage history"),
        (lambda path: run_sql(path, "PRAGMA journal_mode = WAL; CREATE TABLE t (x)"), "not an"),
        (lambda path: path.write_text("<testsuites/>" * 50), "not an xputriage history"),
        (lambda path: path.write_text("x"), "not an xputriage history"),
        (cut_short, "is damaged"),
        (garbled, "is damaged"),
    ],
)
def test_a_file_that_cannot_be_used_is_left_alone_and_costs_no_verdict(tmp_path, make, reason):
    path = tmp_path / "history.db"
    make(path)
    before = path.read_bytes()
    for results, verdict in (("A", "fail"), ("..", "pass")):
        if make is garbled and verdict == "pass":
            continue
        report = with_history(night(9, results), path)
        assert (report.verdict, report.history) == (verdict, None)
        assert reason in report.warnings[0].message
        assert report.warnings[0].message.endswith("This run was not recorded.")
    for command in (overview, lambda path: prune(path, keep=1)):
        with pytest.raises(XputriageError, match=r"history\.db: "):
            command(path)
    assert path.read_bytes() == before
    assert list(tmp_path.iterdir()) == [path]


def test_damage_to_any_byte_costs_no_verdict_and_shows_no_traceback(db):
    nights(db, "A.B.r", ".A..s", "AAB..")
    sound = db.read_bytes()
    used = [offset for offset, byte in enumerate(sound) if byte and offset >= 4096]
    refusals = 0
    for offset in random.Random(0).sample(used, 120):
        db.write_bytes(sound[:offset] + b"\0" + sound[offset + 1 :])
        with suppress(XputriageError):
            assert as_text(overview(db))
        report = with_history(night(9, "AAB.A"), db)
        assert report.verdict == "fail"
        refusals += report.history is None
    assert refusals


def test_paths_that_cannot_hold_a_database(tmp_path):
    (tmp_path / "file").write_text("")
    for path, reason in ((tmp_path, "is a folder"), (tmp_path / "file" / "h.db", "Check the path")):
        assert reason in with_history(night(1, "A"), path).warnings[0].message


def test_a_lock_that_is_never_released_is_a_warning_until_the_next_try(db, monkeypatch):
    nights(db, ".")
    monkeypatch.setattr(database, "LOCK_SECONDS", 0.05)
    with closing(sqlite3.connect(db)) as holder:
        holder.execute("BEGIN IMMEDIATE")
        report = with_history(night(2, "A"), db)
    assert "kept it locked" in report.warnings[0].message
    again = with_history(report, db)
    assert (again.warnings, again.history.runs) == ((), 2)


def test_an_empty_run_is_not_recorded(db):
    assert "no test results" in with_history(Report(), db).warnings[0].message
    assert not db.exists()


def test_an_empty_file_becomes_a_history(tmp_path):
    (tmp_path / "h.db").touch()
    assert nights(tmp_path / "h.db", "A").runs == 1


def test_listing_an_old_history_leaves_its_file_as_it_is(db):
    run_sql(db, VERSION_1.read_text(encoding="utf-8"))
    before = db.read_bytes()
    assert overview(db).totals["runs"] == 3
    assert db.read_bytes() == before


def test_the_migration_parts_the_systems_that_version_1_mixed(db):
    run_sql(db, VERSION_1.with_name("two-systems.sql").read_text(encoding="utf-8"))
    found = overview(db)
    assert [entry.run.os for entry in found.runs].count("windows") == 2
    states = {(cause.id, cause.os): cause.state for cause in found.causes}
    assert states["tile-offline-5f879390", "linux"] == "failing"
    assert ("tile-offline-5f879390", "windows") not in states


@pytest.mark.parametrize(
    "bug", [TypeError, KeyError, sqlite3.IntegrityError, sqlite3.OperationalError]
)
def test_a_bug_of_ours_is_not_called_damage(db, monkeypatch, bug):
    def broken(*_args):
        raise bug("ours")

    nights(db, "A.", ".A")
    before = db.read_bytes()
    monkeypatch.setattr("xputriage.history.trace", broken)
    with pytest.raises(bug):
        with_history(night(3, "A."), db)
    assert db.read_bytes() == before
