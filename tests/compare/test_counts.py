"""A suite that shrank, is absent or was skipped is no pass."""

from dataclasses import replace

import pytest

from tests.builders import FILE, MEMORY, judge, passes, run, suite
from tests.support import write
from xputriage.errors import XputriageError
from xputriage.model.problems import Problem
from xputriage.projects.checkout import Checkout


def messages(report):
    return [f"{problem.source}: {problem.message}" for problem in report.problems]


@pytest.mark.parametrize("expect", ["178548", "op_ut=178548", "op_ut = 178,548", "178_548"])
def test_two_tests_of_a_nightly_are_no_pass(expect):
    report = judge(run(suite(passes(2), "op_ut")), expect=[expect])
    assert report.verdict == "incomplete"
    assert "has 2 tests, 178,546 fewer than the 178,548 expected" in messages(report)[0]


@pytest.mark.parametrize(
    ("size", "limit", "verdict"),
    [
        (95, 5, "pass"),
        (94, 5, "incomplete"),
        (200, 5, "pass"),
        (99, 0, "incomplete"),
        (1, 100, "pass"),
    ],
)
def test_the_limit(size, limit, verdict):
    report = run(passes(size))
    assert judge(report, expect=["100"], max_shrink=limit).verdict == verdict
    assert judge(report, baseline=run(passes(100)), max_shrink=limit).verdict == verdict


@pytest.mark.parametrize("value", ["", "many", "op_ut=", "-5", "1.5", "=3", "1,23"])
def test_an_expectation_that_is_no_count_is_refused(value):
    with pytest.raises(XputriageError, match="Write N or SUITE=N"):
        judge(run(passes(1)), expect=[value])


def test_an_absent_suite():
    small = suite({"b.py::test_b": "passed"}, "small")
    now = run(passes(100))
    assert messages(judge(now, expect=["small=1"])) == [
        "suite small: is absent; 1 test expected. The run has: unit."
    ]
    report = judge(now, baseline=run(passes(100), small))
    assert [(p.kind, p.suite) for p in report.problems] == [("too-few-tests", "small")]
    assert [test.id for test in report.comparison.missing] == ["b.py::test_b"]


def test_a_suite_that_grew_does_not_hide_one_that_shrank():
    def night(big, small):
        return run(suite(passes(big), "big"), suite(passes(small, 5000), "small"))

    report = judge(night(2000, 5), baseline=night(1000, 10))
    assert [problem.source for problem in report.problems] == ["suite small"]


@pytest.mark.parametrize("key", ["device", "folder"])
def test_each_copy_of_a_suite_must_be_whole(key):
    now = run(suite(passes(100), **{key: "one"}), suite(passes(10), **{key: "two"}))
    for report in (judge(now, expect=["unit=100"]), judge(now, baseline=run(passes(100)))):
        (message,) = messages(report)
        assert "two: has 10 tests" in message


def test_a_new_failure_outranks_missing_results():
    report = judge(run({"test_a": MEMORY}), expect=["100"])
    assert (report.verdict, len(report.problems)) == ("fail", 1)


def test_a_dead_process_is_no_test():
    report = judge(run({"(process) a.log": MEMORY}), expect=["1"])
    assert "has 0 tests" in messages(report)[0]


def test_tests_that_a_log_only_counts_do_count():
    log = run(suite({}, "console", unnamed={"passed": 100}))
    assert judge(log, baseline=run(passes(100)), expect=["100"]).verdict == "pass"
    assert judge(log, baseline=run(passes(200))).verdict == "incomplete"


def test_a_summary_of_failures_proves_no_size():
    summary = run(suite({"test_a": MEMORY}, failures_only=True))
    assert "lists only failures" in messages(judge(summary, "test_a", expect=["100"]))[0]
    report = judge(summary, baseline=summary)
    assert report.verdict == "pass"
    assert "cannot show that tests are missing" in report.warnings[0].message


@pytest.mark.parametrize(
    ("skipped", "warnings", "verdict"), [(5, 0, "pass"), (6, 1, "pass"), (51, 0, "incomplete")]
)
def test_tests_that_passed_and_are_now_skipped(skipped, warnings, verdict):
    named = run({**passes(100), **dict.fromkeys(passes(skipped), "skipped")})
    counted = run(suite({}, unnamed={"passed": 100 - skipped, "skipped": skipped}))
    for now in (named, counted):
        report = judge(now, baseline=run(passes(100)))
        assert (len(report.warnings), report.verdict) == (warnings, verdict)


def test_an_expected_suite_that_skipped_every_test():
    now = run(passes(5), suite({"b.py::test_b": "skipped"}, "gpu"))
    assert messages(judge(now, expect=["gpu=1"]))[0].startswith("suite gpu: skipped every test")


def test_a_damaged_baseline_gives_no_sizes():
    damaged = run(passes(2), problems=(Problem("old.xml", "cut short"),))
    report = judge(run(passes(2)), baseline=damaged)
    assert "baseline: is itself incomplete" in messages(report)[0]
    assert judge(run(passes(2)), baseline=report).verdict == "pass"
    sized = judge(run(passes(2)), baseline=damaged, expect=["2"])
    assert (sized.verdict, len(sized.warnings)) == ("pass", 1)


def test_a_run_that_shrank_does_not_lower_the_bar_as_a_baseline():
    shrunk = judge(run(passes(2)), baseline=run(passes(100)))
    assert judge(run(passes(2)), baseline=shrunk).verdict == "incomplete"


def test_a_file_that_is_absent_is_named_even_within_the_limit():
    gone = {"b.py::test_b": "passed", "b.py::TestB::test_c": MEMORY}
    report = judge(run(passes(100)), baseline=run({**passes(101), **gone}))
    (problem,) = report.problems
    assert "no result from 1 file of the baseline: b.py (2 tests)." in problem.message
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
    assert problem.message.startswith("lacks b.xml and 1 test ")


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
