"""`xputriage history`."""

from dataclasses import replace

import pytest
from click.testing import CliRunner

from tests.builders import day_of, night, nights, record
from tests.history.stores import history, listed, sql
from xputriage.cli import cli
from xputriage.history.listing import load_overview
from xputriage.model.problems import Problem


def test_the_terminal_lists_runs_causes_and_flaky_tests(db):
    record(db, night(1, ".B.", versions={"driver": "1099"}), commit="aaa")
    record(db, night(2, "..r", versions={"driver": "1099"}), commit="bbb")
    last = night(3, "A..", versions={"driver": "1146"})
    record(db, replace(last, problems=(Problem("x.xml", "cut short"),)), commit="ccc")
    assert history(db).splitlines() == [
        "Runs, newest first",
        "Run  Started (UTC)     Commit  Device  Suite     Tests  Failing",
        "  3  2026-01-03 01:00  ccc     PVC     language      3        1  incomplete",
        "  2  2026-01-02 01:00  bbb     PVC     language      3        0",
        "  1  2026-01-01 01:00  aaa     PVC     language      3        1",
        "",
        "Causes",
        "failing  Cause A",
        "         A; PVC; failures 0 0 1",
        "         First seen in run 3 (2026-01-03, ccc). Last good: run 2 (2026-01-02,",
        "         bbb). Changed: driver 1099 -> 1146.",
        "passing  Cause B",
        "         B; PVC; failures 1 0 0",
        "         Last seen in run 1 (2026-01-01, aaa). Already there in run 1",
        "         (2026-01-01, aaa), the oldest on record.",
        "",
        "Flakiest tests, over the last 30 runs",
        "Flips  Reruns  Runs  Device  Suite     Test",
        "    0       1     3  PVC     language  test_a.py::test_2",
    ]  # fmt: skip


def test_json_holds_everything_and_the_terminal_says_what_it_left_out(db):
    record(db, night(1, "......."), night(2, "ABCDEFG", versions={"igc": "2"}), commit="abc")
    document = listed("show", db)
    assert document["totals"] == {"runs": 2, "causes": 7, "flakiest": 0}
    assert document["runs"][0] == {
        "number": 2,
        "started": "2026-01-02T01:00:00+00:00",
        "commit": "abc",
        "device": "PVC",
        "os": "",
        "suites": ["language"],
        "tests": 7,
        "failures": 7,
        "complete": True,
        "versions": {"igc": "2"},
        "project": "",
        "branch": "",
    }
    assert [(c["last_good"]["number"], c["counts"]) for c in document["causes"]] == [
        (1, [0, 1])
    ] * 7
    assert "Causes (5 of 7)" in history(db)
    assert "Cause G" in history(db, "--limit", "0")
    assert len(listed(db, "--limit", "2")["causes"]) == 2


def test_a_cause_is_passing_only_once_its_tests_have_passed(db):
    nights(db, "ABCCDE", ".s. FE")
    record(db, night(3, ".", suite="matmul"), night(4, "......", device="BMG"))
    states = [(cause["id"], cause["state"]) for cause in listed(db)["causes"]]
    assert states[:2] == [("F", "failing"), ("E", "failing")]
    assert dict(states[2:]) == {"A": "passing", "B": "absent", "C": "absent", "D": "absent"}


def test_the_causes_that_broke_last_come_first_and_of_those_the_largest(db):
    nights(db, "AA...E", "...CC.", "AABCC.")
    assert [cause["id"] for cause in listed(db)["causes"]] == ["A", "B", "C", "E"]


def test_device_filter(db):
    record(db, night(1, "A", device="Arc A770"), night(2, "B", device="Max 1550"))
    assert [cause["id"] for cause in listed(db, "--device", "a770")["causes"]] == ["A"]
    assert "Its devices: Arc A770, Max 1550." in history(db, "--device", "BMG", status=2)


@pytest.mark.slow
def test_text_from_the_database_cannot_drive_the_terminal(db):
    evil = "\x1b]0;owned\x07\r\n::error:: ##[error]\u202e"
    for day, mark in enumerate([evil, ".", evil], 1):
        run = night(day, {f"t.py::t[{evil}]": mark}, evil, evil, {evil: f"{evil}{day}"})
        record(db, run, commit=evil, project=evil, branch=evil)
    one_test = history("test", db, f"t[{evil}]")
    assert ("##[" in one_test, one_test.replace("\n", "").isprintable()) == (False, True)
    for width in range(40, 121):
        text = CliRunner().invoke(cli, ["history", str(db)], env={"COLUMNS": str(width)}).output
        assert "owned" in text
        assert "##[" not in text
        assert all(line.isprintable() for line in text.split("\n"))
        assert not any(line.lstrip().startswith("::") for line in text.splitlines())
    assert history(db, "--format", "json").isascii()


def test_the_database_can_come_from_the_settings(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert "Name the database" in history(status=2)
    (tmp_path / "xputriage.yaml").write_text("history: runs.db\n")
    assert "no such file. Record a run first" in history(status=2)
    assert not (tmp_path / "runs.db").exists()
    nights(tmp_path / "runs.db", "A")
    assert "Cause A" in history()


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
