"""A test file or a report of the baseline that has no result is named."""

from dataclasses import replace

from tests.builders import FILE, MEMORY, judge, passes, run, suite
from tests.support import write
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
