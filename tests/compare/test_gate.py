"""What a saved report says stands until the same thing is checked again."""

import pytest

from tests.builders import LOST, MEMORY, judge, only, passes, run, suite
from tests.support import junit, write, xputriage
from xputriage.known_failures import KnownFailures
from xputriage.model.problems import Problem

SMALL = run({"test_a": MEMORY, **passes(9)})


@pytest.mark.slow
def test_from_files_to_the_exit_status(tmp_path):
    write(tmp_path / "r.xml", junit({"test_a": "ValueError: no"}))
    write(tmp_path / "k.txt", "test_a\n")

    def status(*args):
        return xputriage("triage", *args, "--gate", cwd=tmp_path).returncode

    assert status("r.xml", "--known", "k.txt", "--expect-tests", 100, "-o", "short.json") == 3
    assert status("short.json", "--known", "k.txt") == 3
    assert status("short.json", "--expect-tests", 1) == 0


@pytest.mark.parametrize(
    ("first", "again", "verdict"),
    [
        ({"expect": ["100"]}, {}, "incomplete"),
        ({"expect": ["100"]}, {"baseline": SMALL}, "incomplete"),
        ({"expect": ["100"]}, {"expect": ["unit=10"]}, "incomplete"),
        ({"expect": ["100"]}, {"expect": ["10"]}, "pass"),
        ({"expect": ["unit=100"]}, {"expect": ["unit=10"]}, "pass"),
        ({"expect": ["unit2=5"]}, {"expect": ["unit=10", "10"]}, "incomplete"),
        ({"baseline": run(passes(100))}, {}, "incomplete"),
        ({"baseline": run(passes(100))}, {"expect": ["unit=10"]}, "incomplete"),
        ({"baseline": run(passes(100))}, {"baseline": SMALL}, "pass"),
        (
            {"baseline": run(passes(100))},
            {"baseline": run(suite({"test_a": MEMORY}, failures_only=True))},
            "incomplete",
        ),
        ({"baseline": run(passes(9), problems=(Problem("x", "cut"),))}, {"expect": ["10"]}, "pass"),
    ],
)
def test_a_shortfall_stands_until_it_is_counted_again(first, again, verdict):
    saved = judge(SMALL, "test_a", **first)
    assert saved.verdict == "incomplete"
    assert judge(saved, "test_a", **again).verdict == verdict


def test_a_list_that_was_not_fetched_stands_until_it_is():
    problem = Problem("o/r:skipped", "no answer", "known", "list-unavailable")
    lost = KnownFailures(problems=(problem,), fetched=("o/r:skipped",))
    saved = judge(run(passes(1)), lost)
    assert judge(saved, expect=["1"]).verdict == "incomplete"
    assert judge(saved, KnownFailures(fetched=("o/r:other",))).verdict == "incomplete"
    assert judge(saved, KnownFailures(fetched=("o/r:skipped",))).verdict == "pass"


def test_counting_alone_keeps_statuses_warnings_and_the_comparison():
    saved = judge(SMALL, "test_a\ntest_gone\nnot an entry!\n", run(passes(10)))
    assert judge(saved, expect=["10"]) == saved


def test_the_same_call_again_changes_nothing():
    call = "test_a\nnot an entry!\n", run({**passes(100), "b.py::test_b": "passed"}), ["100"]
    saved = judge(SMALL, *call)
    assert judge(saved, *call) == saved


def test_another_list_replaces_the_statuses():
    assert only(judge(judge(SMALL, "test_a"), "test_b")).status == "new"


def test_a_plain_entry_does_not_undo_what_the_baseline_showed():
    saved = judge(SMALL, "test_a", run({"test_a": LOST}))
    assert only(judge(saved, "test_a")).status == "changed"
    assert only(judge(saved, "- {tests: test_a, cause: memory}")).status == "known"
