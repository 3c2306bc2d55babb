"""Each test gets one outcome from JUnit's elements, and no failure is lost."""

import json

import pytest

import xputriage
from tests.readers.junit.reading import ERROR, FAIL, SKIP, make_case, triage_cases
from tests.support import FIXTURES, write
from xputriage.model.ids import NodeId


def load_truths(folder):
    truth = json.loads((FIXTURES / folder / "truth.json").read_text(encoding="utf-8"))
    return [pytest.param(FIXTURES / folder / name, truth[name], id=name) for name in truth]


@pytest.mark.slow
@pytest.mark.parametrize(("path", "truth"), load_truths("pytest") + load_truths("damaged"))
def test_recorded_reports_give_their_truth(path, truth):
    report = xputriage.triage(path)
    names = [NodeId.parse(f.id)[1] or f.id[:-3].replace("/", ".") for f in report.failures()]
    assert sorted(names) == sorted(truth["failing"])
    assert report.totals.total == truth["total"]
    damage = [problem for problem in report.problems if problem.kind != "skipped-tests"]
    assert bool(damage) == (not truth.get("complete", truth["total"]))


@pytest.mark.parametrize(
    ("attempts", "outcome"),
    [
        (["", ""], "flaky"),
        (["", "", FAIL], "failed"),
        ([FAIL, ""], "failed"),
        ([FAIL, ERROR], "failed"),
        ([FAIL, SKIP], "failed"),
        ([SKIP + ERROR], "error"),
        ([FAIL + SKIP], "failed"),
        ([ERROR + FAIL], "failed"),
        (["<rerun>x</rerun>"], "flaky"),
        (["<flakyFailure><system-out>x</system-out></flakyFailure>"], "flaky"),
        ([FAIL + "<rerunFailure/>"], "failed"),
        (['<skipped type="pytest.xfail"/>'] * 2, "xfailed"),
    ],
)
def test_attempts_give_one_outcome(tmp_path, attempts, outcome):
    report = triage_cases(tmp_path, "".join(make_case("test_x", body) for body in attempts))
    assert list(report.suites[0].results()) == [(("test_a.py", "test_x"), outcome)]
    assert len(list(report.failures())) == (outcome in ("failed", "error"))


def test_a_teardown_error_is_kept_beside_the_failure(tmp_path):
    [failure] = triage_cases(
        tmp_path, make_case("test_x", FAIL) + make_case("test_x", ERROR)
    ).failures()
    assert failure.message == "ValueError: one"
    assert [error.message for error in failure.further_errors] == ["KeyError: two"]


def test_a_pass_in_another_testsuite_hides_no_failure(tmp_path):
    suites = "".join(f"<testsuite>{make_case('test_x', body)}</testsuite>" for body in (FAIL, ""))
    report = xputriage.triage(write(tmp_path / "r.xml", f"<testsuites>{suites}</testsuites>"))
    assert report.verdict == "fail"


def test_a_pass_of_a_namesake_outside_the_rootdir_hides_no_failure(tmp_path):
    report = triage_cases(
        tmp_path, make_case("test_x", FAIL, ".TestA") + make_case("test_x", "", ".TestA")
    )
    assert report.verdict == "fail"


def test_a_failure_outside_any_case_is_kept(tmp_path):
    [failure] = triage_cases(tmp_path, make_case("test_x") + ERROR).failures()
    assert (failure.message, failure.reproduce) == ("KeyError: two", "")


def test_a_suite_that_ran_on_each_worker_is_no_rerun(tmp_path):
    report = triage_cases(
        tmp_path, make_case("a", FAIL) + make_case("a") + make_case("b") + make_case("b")
    )
    assert report.verdict == "fail"


def test_other_runners_results_get_no_invented_command(tmp_path):
    cases = (
        '<testcase classname="DPAS" name="Off" status="notrun"/>'
        '<testcase classname="gemm" name="gemm" status="fail"/>'
        '<testcase classname="DPAS" name="Layout" file="a.cpp"><rerunFailure/></testcase>'
    )
    report = triage_cases(tmp_path, cases)
    assert {f.id: f.reproduce for f in report.failures()} == {"gemm": "", "DPAS::Layout": ""}
    assert report.totals.skipped == 1


@pytest.mark.parametrize(
    ("reason", "verdict"),
    [
        ("Unable to find executable", "fail"),
        ("Fixture dependency failed", "fail"),
        ("SKIP_RETURN_CODE=77", "pass"),
        ("SKIP_REGULAR_EXPRESSION_MATCHED", "pass"),
    ],
)
def test_a_test_that_ctest_could_not_start_is_no_skip(tmp_path, reason, verdict):
    cases = (
        '<testcase classname="gemm" name="gemm" status="run"/><testcase classname="dpas" '
        f'name="dpas" status="notrun"><skipped message="{reason}"/></testcase>'
    )
    assert triage_cases(tmp_path, cases).verdict == verdict


def test_what_a_ctest_test_printed_is_its_error(tmp_path):
    def write_report(folder, printed):
        text = (
            '<testsuite><testcase classname="dpas" name="dpas" status="fail">'
            f'<failure message="Failed"/><system-out>starting\n{printed}</system-out></testcase>'
            '<testcase classname="gemm" name="gemm" status="run"/></testsuite>'
        )
        return write(tmp_path / folder / "ctest.xml", text)

    old = write_report("old", "wrong layout for tile")
    new = write_report(
        "new", "backend failed with error: 39 (UR_RESULT_ERROR_OUT_OF_DEVICE_MEMORY)"
    )
    report = xputriage.triage(new, baseline=old)
    assert (report.verdict, report.groups[0].category) == ("fail", "out-of-memory")
    assert xputriage.triage(write_report("other", "no such file"), baseline=old).verdict == "fail"
    assert (
        xputriage.triage(write_report("same", "wrong layout for tile"), baseline=old).verdict
        == "pass"
    )


def test_a_known_collection_error_alone_cannot_pass():
    path = FIXTURES / "pytest/9.2/triton/collect.xml"
    assert xputriage.triage(path, baseline=path).verdict == "incomplete"


def test_a_bad_nights_causes_do_not_depend_on_which_tracebacks_are_kept(tmp_path, monkeypatch):
    def list_errors():
        report = xputriage.triage(FIXTURES / "pytest/9.2/xpu_ops")
        return [(f.id, f.message, f.location, f.environment) for f in report.failures()]

    whole = list_errors()
    monkeypatch.setattr("xputriage.readers.fragments.TextBudget._TRACEBACK_ROOM", -1)
    assert list_errors() == whole


def test_a_case_inside_a_tests_output_hides_no_later_failure(tmp_path):
    output = f"<system-out>{make_case('test_quoted')}</system-out>"
    report = triage_cases(tmp_path, make_case("test_x", output) + make_case("test_y", FAIL))
    assert [failure.id for failure in report.failures()] == ["test_a.py::test_y"]
