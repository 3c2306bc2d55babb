"""`history show` and `history test`."""

from dataclasses import replace

import pytest
from click.testing import CliRunner

from tests.builders import night, nights, record
from tests.history.stores import history, listed
from xputriage.cli import cli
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


def test_runs_in_a_row_with_one_result_share_a_line(db):
    nights(db, ". ", "..", "..", ". ", ".r", ".A", ".A")
    record(db, night(8, ".s", device="BMG", versions={"driver": "2"}), commit="abc")
    assert history("test", db, "test_a.py::test_1").splitlines() == [
        "test_a.py::test_1",
        "",
        "language on BMG, newest first",
        "Result   Runs  From",
        "skipped     1  run 8 (2026-01-08, abc)",
        "",
        "language on PVC, newest first",
        "Result  Runs  From                To                  Cause",
        "failed     2  run 6 (2026-01-06)  run 7 (2026-01-07)  Cause A",
        "flaky      1  run 5 (2026-01-05)",
        "absent     1  run 4 (2026-01-04)",
        "passed     2  run 2 (2026-01-02)  run 3 (2026-01-03)",
    ]
    assert history("test", db, "test_1", "--limit", "1").endswith("--limit 0 lists everything.\n")
    assert listed("test", db, "test_1", "--device", "bmg")["results"] == [
        {
            "suite": "language",
            "outcome": "skipped",
            "cause": "",
            "title": "",
            "versions": {"driver": "2"},
            "number": 8,
            "started": "2026-01-08T01:00:00+00:00",
            "commit": "abc",
            "device": "BMG",
            "os": "",
        }
    ]


def test_a_test_is_found_by_the_end_of_its_id(db):
    dot, module = "t/test_a.py::Case::test_dot[a::b]", "t/test_c.py"
    others = ["t/test_a.py::test_add[1]", "t/test_a.py::test_add[2]", "t/test_b.py::test_dot2"]
    record(db, night(1, dict.fromkeys([dot, module, *others], "A")))
    record(db, night(2, {"t/test_a.py::test_new": "."}), branch="pull/7", base="main")
    for typed in (dot, f"top/{dot}", "t\\test_a.py::test_dot", "Case::test_dot", "test_dot[a::b]"):
        assert listed("test", db, typed)["test"] == dot
    assert listed("test", db, "test_c.py")["test"] == module
    assert "2 tests like 'test_add'" in history("test", db, "test_add", status=2)
    for typed in ("test_b.py::test_dot", "Other::test_dot", "test_d%", "test_new"):
        assert "has no result" in history("test", db, typed, status=2)
    assert listed("test", db, "test_new", "--branch", "pull/7")["results"][0]["outcome"] == "passed"


@pytest.mark.parametrize("words", [["h.db", "test[a", "b]"], ["h.db", " "]])
def test_it_takes_one_test(words):
    assert "one test" in history("test", *words, status=2)
