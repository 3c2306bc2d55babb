"""`history test`."""

import pytest

from tests.builders import night, nights, record
from tests.history.stores import history, listed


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
