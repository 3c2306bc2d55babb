"""The database as a file: its identity, its versions, and what happens when it cannot be used."""

import random
import sqlite3
from contextlib import suppress
from pathlib import Path

import pytest

from tests.builders import night, nights, record
from tests.history.stores import restore, sql
from xputriage.errors import XputriageError
from xputriage.history import add_history, sqlite
from xputriage.history.listing import load_overview
from xputriage.history.maintenance import prune_runs
from xputriage.migrations.sqlite import MIGRATIONS
from xputriage.model.report import Report
from xputriage.outputs.history_listing import format_overview

VERSION_1 = Path(__file__).parent.parent / "released/c4764f0/history.sql"


def test_a_version_1_database_opens_and_takes_new_runs(file):
    restore(file, VERSION_1)
    assert [(test.id, test.flips) for test in load_overview(file).flakiest] == [
        ("test_a.py::test_1", 2)
    ]
    # The last run of the dump: it must be recognised, so the digest is part of the format.
    again = record(file, night(3, "A.sx", versions={"driver": "1146"}))
    history = record(file, night(4, "A..."))
    assert (again.runs, history.runs) == (3, 4)
    assert history.causes["A"].summary == (
        "First seen in run 3 (2026-01-03, c3). Last good: run 2 (2026-01-02, c2). "
        "Changed: driver 1099 -> 1146."
    )


def test_a_new_database_has_the_schema_of_a_migrated_one(file, tmp_path):
    restore(tmp_path / "old.db", VERSION_1)
    nights(tmp_path / "old.db", ".")
    nights(file, ".")
    for statement in ("SELECT sql FROM sqlite_master ORDER BY name", "PRAGMA user_version"):
        assert sql(file, statement) == sql(tmp_path / "old.db", statement)


def test_a_migration_is_applied_whole_or_not_at_all(file, monkeypatch):
    nights(file, ".")
    before = file.read_bytes()
    step = "ALTER TABLE runs ADD COLUMN later TEXT"
    monkeypatch.setattr(sqlite, "MIGRATIONS", (*MIGRATIONS, (step, "not SQL")))
    with pytest.raises(sqlite3.OperationalError):
        record(file, night(2, "A"))
    assert file.read_bytes() == before
    monkeypatch.setattr(sqlite, "MIGRATIONS", (*MIGRATIONS, (step,)))
    assert record(file, night(2, "A")).runs == 2
    assert sql(file, "PRAGMA user_version") == [(len(MIGRATIONS) + 1,)]


def write_newer_format(path):
    nights(path, ".")
    sql(path, "PRAGMA user_version = 99")


def write_truncated_file(path):
    nights(path, ".")
    path.write_bytes(path.read_bytes()[:9000])


def write_truncated_outcomes(path):
    nights(path, ".", "..")
    sql(path, "UPDATE results SET outcomes = substr(outcomes, 1, 4)")


@pytest.mark.parametrize(
    ("make", "reason"),
    [
        (write_newer_format, "a newer xputriage wrote this history (format 99"),
        (lambda path: sql(path, "CREATE TABLE runs (x)"), "not an xputriage history"),
        (lambda path: sql(path, "PRAGMA application_id = 7"), "not an xputriage history"),
        (lambda path: sql(path, "PRAGMA user_version = 1"), "not an xputriage history"),
        (lambda path: sql(path, "PRAGMA journal_mode = WAL", "CREATE TABLE t (x)"), "not an"),
        (lambda path: path.write_text("<testsuites/>" * 50), "not an xputriage history"),
        (lambda path: path.write_text("x"), "not an xputriage history"),
        (write_truncated_file, "is damaged"),
        (write_truncated_outcomes, "is damaged"),
    ],
)
def test_a_file_that_cannot_be_used_is_left_alone_and_costs_no_verdict(tmp_path, make, reason):
    path = tmp_path / "history.db"
    make(path)
    before = path.read_bytes()
    for results, verdict in (("A", "fail"), ("..", "pass")):
        if make is write_truncated_outcomes and verdict == "pass":
            continue
        report = add_history(night(9, results), path)
        assert (report.verdict, report.history) == (verdict, None)
        assert reason in report.warnings[0].message
        assert report.warnings[0].message.endswith("This run was not recorded.")
    for command in (load_overview, lambda path: prune_runs(path, keep=1)):
        with pytest.raises(XputriageError, match=r"history\.db: "):
            command(path)
    assert path.read_bytes() == before
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.slow
def test_damage_to_any_byte_costs_no_verdict_and_shows_no_traceback(file):
    nights(file, "A.B.r", ".A..s", "AAB..")
    sound = file.read_bytes()
    used = [offset for offset, byte in enumerate(sound) if byte and offset >= 4096]
    refusals = 0
    for offset in random.Random(0).sample(used, 120):
        file.write_bytes(sound[:offset] + b"\0" + sound[offset + 1 :])
        with suppress(XputriageError):
            assert format_overview(load_overview(file))
        report = add_history(night(9, "AAB.A"), file)
        assert report.verdict == "fail"
        refusals += report.history is None
    assert refusals


def test_paths_that_cannot_hold_a_database(tmp_path):
    (tmp_path / "file").write_text("")
    for path, reason in ((tmp_path, "is a folder"), (tmp_path / "file" / "h.db", "Check the path")):
        assert reason in add_history(night(1, "A"), path).warnings[0].message


def test_an_empty_run_is_not_recorded(file):
    assert "no test results" in add_history(Report(), file).warnings[0].message
    assert not file.exists()


def test_a_history_at_rest_is_one_file_and_pruning_shrinks_it(file):
    record(file, night(1, {f"test_old.py::test_{i:0100}": "." for i in range(3000)}), night(2, "."))
    before = file.stat().st_size
    prune_runs(file, keep=1)
    assert file.stat().st_size < before / 4
    assert list(file.parent.iterdir()) == [file]


def test_an_empty_file_becomes_a_history(tmp_path):
    (tmp_path / "h.db").touch()
    assert nights(tmp_path / "h.db", "A").runs == 1


def test_listing_an_old_history_leaves_its_file_as_it_is(file):
    restore(file, VERSION_1)
    before = file.read_bytes()
    assert load_overview(file).totals["runs"] == 3
    assert file.read_bytes() == before


def test_the_migration_parts_the_systems_that_version_1_mixed(file):
    restore(file, VERSION_1.with_name("two-systems.sql"))
    overview = load_overview(file)
    assert [entry.run.os for entry in overview.runs].count("windows") == 2
    states = {(cause.id, cause.os): cause.state for cause in overview.causes}
    assert states["tile-offline-5f879390", "linux"] == "failing"
    assert ("tile-offline-5f879390", "windows") not in states
