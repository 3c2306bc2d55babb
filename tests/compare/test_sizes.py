"""A suite that shrank, is absent or was skipped is no pass."""

import pytest

from tests.builders import MEMORY, judge, passes, run, suite
from xputriage.errors import XputriageError
from xputriage.model.problems import Problem


def problems(report):
    return [(problem.kind, problem.source) for problem in report.problems]


@pytest.mark.parametrize("expect", ["178548", "op_ut=178548", "op_ut = 178,548", "178_548"])
def test_two_tests_of_a_nightly_are_no_pass(expect):
    report = judge(run(suite(passes(2), "op_ut")), expect=[expect])
    assert report.verdict == "incomplete"
    assert "has 2 tests, 178,546 fewer than the 178,548 expected" in report.problems[0].message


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
    assert problems(judge(now, expect=["small=1"])) == [("too-few-tests", "suite small")]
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
        ((kind, source),) = problems(report)
        assert (kind, source.split()[-1]) == ("too-few-tests", "two")


def test_a_new_failure_outranks_missing_results():
    report = judge(run({"test_a": MEMORY}), expect=["100"])
    assert (report.verdict, len(report.problems)) == ("fail", 1)


def test_a_dead_process_is_no_test():
    report = judge(run({"(process) a.log": MEMORY}), expect=["1"])
    assert problems(report) == [("too-few-tests", "the run")]


def test_tests_that_a_log_only_counts_do_count():
    log = run(suite({}, "console", unnamed={"passed": 100}))
    assert judge(log, baseline=run(passes(100)), expect=["100"]).verdict == "pass"
    assert judge(log, baseline=run(passes(200))).verdict == "incomplete"


def test_a_summary_of_failures_proves_no_size():
    summary = run(suite({"test_a": MEMORY}, failures_only=True))
    assert "lists only failures" in judge(summary, "test_a", expect=["100"]).problems[0].message
    report = judge(summary, baseline=summary)
    assert report.verdict == "pass"
    assert [warning.kind for warning in report.warnings] == ["unfit-baseline"]


@pytest.mark.parametrize(
    ("skipped", "warnings", "verdict"), [(5, 0, "pass"), (6, 1, "pass"), (51, 0, "incomplete")]
)
def test_tests_that_passed_and_are_now_skipped(skipped, warnings, verdict):
    named = run({**passes(100), **dict.fromkeys(passes(skipped), "skipped")})
    counted = run(suite({}, unnamed={"passed": 100 - skipped, "skipped": skipped}))
    for now in (named, counted):
        report = judge(now, baseline=run(passes(100)))
        assert (len(report.warnings), report.verdict) == (warnings, verdict)


@pytest.mark.parametrize("outcomes", [("skipped", "passed"), ("passed", "skipped")])
def test_tests_that_one_copy_of_a_suite_now_skips(outcomes):
    copies = [
        suite(dict.fromkeys(passes(10), outcome), folder=folder)
        for folder, outcome in zip("ab", outcomes, strict=True)
    ]
    report = judge(run(*copies), baseline=run(passes(10)))
    assert [problem.kind for problem in report.problems] == ["skipped-tests"]


def test_an_expected_suite_that_skipped_every_test():
    now = run(passes(5), suite({"b.py::test_b": "skipped"}, "gpu"))
    assert problems(judge(now, expect=["gpu=1"])) == [("skipped-tests", "suite gpu")]


def test_a_damaged_baseline_gives_no_sizes():
    damaged = run(passes(2), problems=(Problem("old.xml", "cut short"),))
    report = judge(run(passes(2)), baseline=damaged)
    assert problems(report) == [("unfit-baseline", "baseline")]
    assert judge(run(passes(2)), baseline=report).verdict == "pass"
    sized = judge(run(passes(2)), baseline=damaged, expect=["2"])
    assert (sized.verdict, len(sized.warnings)) == ("pass", 1)


def test_a_run_that_shrank_does_not_lower_the_bar_as_a_baseline():
    shrunk = judge(run(passes(2)), baseline=run(passes(100)))
    assert judge(run(passes(2)), baseline=shrunk).verdict == "incomplete"
