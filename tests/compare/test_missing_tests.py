"""A test file or a report of the baseline that has no result is named."""

from dataclasses import replace

import pytest

from tests.builders import FILE, MEMORY, Error, judge, only, passes, run, suite
from tests.support import write
from xputriage.outputs import render
from xputriage.outputs.view import ReportView
from xputriage.projects.checkout import Checkout


def test_a_file_that_is_absent_is_named_even_within_the_limit():
    gone = {"b.py::test_b": "passed", "b.py::TestB::test_c": MEMORY}
    report = judge(run(passes(100)), baseline=run({**passes(101), **gone}))
    (problem,) = report.problems
    assert problem.kind == "absent-files"
    assert "b.py (2 tests)" in problem.message
    allowed = judge(run(passes(100)), baseline=run({**passes(101), **gone}), max_shrink=5)
    assert (allowed.verdict, allowed.warnings) == ("pass", (problem,))


def test_a_file_may_be_renamed_or_deleted_but_another_job_does_not_make_up_for_it(tmp_path):
    b = {"b.py::test_b": "passed", "b.py::test_c": "passed"}
    before = run({**passes(100), **b})
    renamed = {test.replace("b.py", "new.py"): outcome for test, outcome in b.items()}
    assert judge(run({**passes(100), **renamed}), baseline=before).verdict == "pass"
    jobs = run(passes(100), suite({**passes(1), **b}, "other"))
    assert judge(jobs, baseline=before).verdict == "incomplete"
    verdicts = []
    for file in ("unrelated.py", FILE, "sub/b.py"):
        write(tmp_path / file, "")
        verdicts.append(
            judge(run(passes(100)), baseline=before, checkout=Checkout(tmp_path)).verdict
        )
    assert verdicts == ["incomplete", "pass", "incomplete"]


def test_a_report_with_part_of_a_file_is_missed_too():
    before = replace(run(passes(101)), sources=("old/a.xml", "old/b.xml"))
    (problem,) = judge(run(passes(100), source="new/a.xml"), baseline=before).problems
    assert problem.kind == "absent-files"
    assert "b.xml and 1 test " in problem.message


def test_an_absent_suite_is_named_whatever_the_limit():
    before = run(passes(100), suite({"b.py::test_b": "passed"}, "small"))
    assert judge(run(passes(100)), baseline=before, max_shrink=100).warnings[0].suite == "small"


def test_a_file_that_moved_was_skipped_or_may_be_unnamed_is_not_absent():
    b, c = {"b.py::test_b": "passed"}, {"c.py::test_c": "passed"}
    before = run(suite({**passes(100), **b}, "one"), suite(c, "two"))
    for now in (
        run(suite(passes(100), "one"), suite({**b, **c}, "two")),
        run(suite({**passes(100), "b.py": "skipped"}, "one"), suite(c, "two")),
        run(suite({}, "one", unnamed={"passed": 101}), suite(c, "two")),
    ):
        assert judge(now, baseline=before).warnings == ()


def test_an_option_that_was_given_is_not_asked_for(tmp_path):
    for file in (FILE, "b.py"):
        write(tmp_path / file, "")
    before = run({**passes(100), "b.py::test_b": "passed"})
    for checkout in (None, Checkout(tmp_path), Checkout(tmp_path / "elsewhere")):
        (problem,) = judge(run(passes(100)), baseline=before, checkout=checkout).problems
        assert ("--root" in problem.message) == (checkout is None)


IMPORT_ERROR = Error("import", "ModuleNotFoundError: No module named 'x'", outcome="error")
IN_B = {"sub/b.py::test_a": "passed", "sub/b.py::TestB::test_b": "passed"}


@pytest.mark.parametrize(
    ("blocker", "count"), [("sub/b.py", 2), ("sub.py", 2), ("sub/b.py::TestB", 1)]
)
def test_a_failure_before_any_test_says_what_it_cost(blocker, count):
    now = run({**passes(100), blocker: IMPORT_ERROR})
    if "::" in blocker:
        (failing,) = now.suites
        tests = {**failing.tests, "sub/b.py": {}, blocker: {"": "error"}}
        now = replace(now, suites=(replace(failing, tests=tests),))
    report = judge(now, baseline=run({**passes(101), **IN_B}))
    assert len(report.get_blocked_tests(only(report))) == count
    assert len(report.comparison.gone) == 3 - count


@pytest.mark.parametrize("output", ["terminal", "markdown", "html", "csv", "junit"])
def test_every_output_gives_the_cost_and_no_other_finding(output):
    now = run({**passes(100), "sub/b.py": IMPORT_ERROR})
    report = judge(now, baseline=run({**passes(100), **IN_B}), excuses=False)
    assert render(report, output).count("2 tests of the baseline did not run") == 1
    assert (ReportView(report).foot, report.problems) == ([], ())


def test_an_error_in_collection_costs_the_whole_suite_and_a_list_does_not_hide_that():
    now = run({"sub/b.py": IMPORT_ERROR, "c.py": "skipped"})
    report = judge(now, "sub/b.py\n", run({**passes(100), **IN_B, "c.py": "skipped"}))
    assert (len(report.get_blocked_tests(only(report))), report.comparison.gone) == (102, [])
    assert [problem.kind for problem in report.problems] == ["too-few-tests"]
