"""`history copy` and `history prune`."""

import pytest

from tests.builders import day_of, night, nights, record, together
from tests.history.stores import contents, history, listed, restore, sql
from tests.support import REPO
from xputriage.history.listing import load_overview


@pytest.fixture(params=["up", "down", "files"])
def histories(request, file, tmp_path):
    other = tmp_path / "b.db" if request.param == "files" else request.getfixturevalue("server")
    return (other, file) if request.param == "down" else (file, other)


@pytest.mark.slow
def test_a_copy_lists_the_same_and_may_be_repeated(histories, monkeypatch):
    source, target = histories
    monkeypatch.setattr("xputriage.history.maintenance._RESULTS_IN_BATCH", 3)
    for day, marks in enumerate([" ..s", "A.Br", "..B.", "AxB.C"], 1):
        parts = (
            night(day, marks, os="linux"),
            night(day, marks[1:], "dot", versions={"igc": str(day)}),
        )
        record(source, together(*parts), commit=f"c{day}", project="o/r", branch="main")
    record(source, night(5, "D"), project="o/r", branch="pull/7", base="main")
    assert history("copy", source, target) == "Copied 5 runs; 0 already there.\n"
    for options in ([], ["--branch", "pull/7"]):
        assert listed(target, *options) == listed(source, *options)
    before = contents(source), contents(target)
    for pair in ((source, target), (target, source)):
        assert history("copy", *pair) == "Copied 0 runs; 5 already there.\n"
    assert (contents(source), contents(target)) == before
    following = night(6, "AABBC", os="linux")
    assert record(target, following) == record(source, following)


def test_histories_that_number_and_spell_tests_differently_merge(histories, monkeypatch):
    source, target = histories
    # Each run is then a transaction of its own.
    monkeypatch.setattr("xputriage.history.maintenance._SHARE_OF_TIME_LIMIT", 0)
    record(source, night(1, {"test_a.py::test_z": "A"}), night(2, {"test_a.py::test_z": "."}))
    record(target, night(3, {"t/test_a.py::test_a": ".", "t/test_a.py::test_z": "A"}))
    assert "counting for every project: 2" in history("copy", source, target)
    listing = listed(target)
    assert [(t["id"], t["flips"]) for t in listing["flakiest"]] == [("t/test_a.py::test_z", 2)]
    assert [(c["id"], c["counts"]) for c in listing["causes"]] == [("A", [1, 0, 1])]


def test_a_project_picks_runs_and_names_those_that_have_none(histories):
    source, target = histories
    record(source, night(1, "."))
    record(source, night(2, {"test_b.py::test_private": "."}), project="o/other")
    assert "Copied 1 run;" in history("copy", source, target, "--history-project", "o/r")
    assert [(run["number"], run["project"]) for run in listed(target)["runs"]] == [(1, "o/r")]
    assert not sql(target, "SELECT * FROM tests WHERE name = 'test_private'")
    assert day_of(record(target, night(3, "A"), project="o/r").causes["A"].last_good) == 1


def test_an_error_names_the_history_that_has_it(histories):
    source, target = histories
    assert "Record a run first" in history("copy", source, target, status=2)
    nights(source, "A.")
    assert "Name two histories" in history("copy", source, source, status=2)
    sql(source, "DELETE FROM tests")
    assert f"{source}: is damaged" in history("copy", source, target, status=2)


@pytest.mark.parametrize(
    "dump", ["c4764f0/history.sql", "c4764f0/two-systems.sql", "history-2/history.sql"]
)
def test_an_earlier_format_is_copied_whole_and_left_as_it_is(tmp_path, db, dump):
    old = restore(tmp_path / "old.db", REPO / "tests/released" / dump)
    before = contents(old)
    history("copy", old, db)
    assert (listed(db), contents(old)) == (listed(old), before)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("options", "days"),
    [
        (["--keep", "2"], [5, 4, 1]),
        (["--before", "2026-01-03"], [5, 4, 3]),
        (["--before", "2026-01-04", "--keep", "1"], [5, 4, 1]),
        (["--before", "2027-01-01"], []),
        (["--keep", "9"], [5, 4, 3, 2, 1]),
    ],
)
def test_prune(db, options, days):
    record(db, *(night(day, "A") for day in (5, 2, 4, 3)), night(1, "B", device="BMG"))
    assert history("prune", db, *options, "--dry-run").startswith(f"Would delete {5 - len(days)} ")
    assert load_overview(db).totals["runs"] == 5
    assert history("prune", db, *options) == f"Deleted {5 - len(days)} runs, leaving {len(days)}.\n"
    assert [day_of(entry.run) for entry in load_overview(db).runs] == days
    assert ("No run is on record" in history(db)) == (not days)


def test_prune_needs_to_be_told_what_to_delete(db):
    assert "Say what to delete" in history("prune", db, status=2)


def test_prune_frees_the_names_of_old_tests_and_keeps_the_rest_right(db):
    old = {f"test_old.py::test_{i:0100}": "." for i in range(3000)}
    kept = "test_a.py::test_kept"
    record(db, night(2, {kept: "A"}), night(3, {kept: "."}), night(1, old))
    history("prune", db, "--keep", "2")
    assert sorted(sql(db, "SELECT name FROM tests")) == [("",), ("test_kept",)]
    assert sql(db, "SELECT scope FROM scopes") == [("test_a.py",)]
    after = record(db, night(4, {kept: "A", "test_new.py::test": "B"}))
    assert (after.flips[0].id, after.flips[0].flips) == (kept, 2)
    assert after.causes["B"].last_good is None
    assert after.causes["B"].first_seen.number == 4
