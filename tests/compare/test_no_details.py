"""A failure of which nothing is known is not excused by a cause, and has not changed."""

import pytest

import xputriage
from tests.support import junit, write
from tests.support import xputriage as run
from xputriage.github.issue_drafts import select_new_causes

TESTS = ("test_a", "test_b")
PROGRESS = "=== test session starts ===\ncollected 3 items\n\n" + "".join(
    f"tests/test_a.py::{test} FAILED [ 50%]\n" for test in TESTS
)
ENDINGS = {
    "killed": "tests/test_a.py::test_ok ",
    # As with `--tb=no -rN`.
    "bare": "tests/test_a.py::test_ok PASSED [100%]\n\n=== 2 failed, 1 passed in 1.0s ===\n",
}
ERRORS = {"unknown": "KeyError: 'target'", "explained": "ModuleNotFoundError: No module named 'a'"}


def write_run(folder, kind):
    if kind in ENDINGS:
        return write(folder / kind / "unit.log", PROGRESS + ENDINGS[kind])
    results = dict.fromkeys(TESTS, ERRORS[kind]) | {"test_ok": None}
    return write(folder / kind / "unit.xml", junit(results))


def judge(folder, kind, **options):
    report = xputriage.triage(write_run(folder, kind), **options)
    return set(report.statuses), report.verdict


@pytest.mark.parametrize(
    ("listed", "now", "status", "verdict"),
    [
        ("unknown", "killed", "new", "fail"),
        ("unknown", "bare", "new", "fail"),
        ("explained", "bare", "new", "fail"),
        ("bare", "unknown", "new", "fail"),
        ("bare", "bare", "known", "pass"),
    ],
)
def test_under_a_list_that_names_a_cause(tmp_path, listed, now, status, verdict):
    known = tmp_path / "known.txt"
    run("skiplist", write_run(tmp_path, listed), "-o", known)
    assert judge(tmp_path, now, known=known) == ({status}, verdict)


@pytest.mark.parametrize("baseline", [None, "unknown"])
@pytest.mark.parametrize(("now", "verdict"), [("killed", "incomplete"), ("bare", "pass")])
def test_a_list_that_names_no_cause_asks_for_no_error(tmp_path, now, verdict, baseline):
    options = {"known": write(tmp_path / "known.txt", "test_a\ntest_b\n")}
    if baseline:
        options["baseline"] = write_run(tmp_path, baseline)
    assert judge(tmp_path, now, **options) == ({"known"}, verdict)


@pytest.mark.parametrize("option", ["baseline", "compare"])
@pytest.mark.parametrize(
    ("before", "now"),
    [("unknown", "killed"), ("explained", "bare"), ("bare", "unknown"), ("bare", "bare")],
)
def test_a_baseline_neither_excuses_it_nor_shows_a_change(tmp_path, before, now, option):
    earlier = write_run(tmp_path / "before", before)
    assert judge(tmp_path, now, **{option: earlier}) == ({"new"}, "fail")


def test_it_gets_an_issue_only_on_request(tmp_path):
    report = xputriage.triage(write_run(tmp_path, "killed"))
    assert select_new_causes(report, ()) == []
    assert select_new_causes(report, [report.groups[0].id]) == [report.groups[0]]
