"""Passes that the input cannot prove, as where no failing test explains a failed step."""

import os
import shutil
import subprocess
import sys

import pytest

import xputriage
from tests import support
from tests.support import junit, write

GREEN = {"test_ok": None}
KNOWN = {"test_ok": None, "test_known": "ValueError: no"}
FAILS = "def test_ok(): pass\ndef test_known(): raise ValueError('no')\n"
PYTEST = f'"{sys.executable}" -m pytest -q -p no:cacheprovider --junitxml=r.xml'


@pytest.fixture
def judge(tmp_path):
    known = write(tmp_path / "known.txt", "test_known\n")

    def triage(cases, outcome):
        report = write(tmp_path / "r.xml", junit(cases))
        return xputriage.triage(report, known=known, step_outcome=outcome)

    return triage


def kinds(report):
    return [problem.kind for problem in report.problems]


@pytest.mark.parametrize(
    ("cases", "outcome"),
    [(GREEN, "success"), (GREEN, 0), (KNOWN, "success"), (KNOWN, "Failure"), (KNOWN, [1, "0"])],
)
def test_an_outcome_that_fits_the_results_adds_nothing(judge, cases, outcome):
    assert "unexplained-failure" not in kinds(judge(cases, outcome))


@pytest.mark.parametrize("cases", [GREEN, KNOWN])
@pytest.mark.parametrize(
    "outcome", ["cancelled", "skipped", "timed_out", 2, 3, 5, 8, 124, 137, -9, 0xC0000005]
)
def test_no_failing_test_explains_a_step_that_was_cut_short(judge, cases, outcome):
    report = judge(cases, outcome)
    assert report.verdict == "incomplete"
    assert "unexplained-failure" in kinds(report)


@pytest.mark.parametrize("outcome", ["failure", 1, ["success", "failure"]])
def test_a_failed_step_without_a_failing_test_is_incomplete(judge, outcome):
    assert kinds(judge(GREEN, outcome)) == ["unexplained-failure"]


def test_a_new_failure_still_fails(judge):
    assert judge({"test_new": "ValueError: no"}, "cancelled").verdict == "fail"


@pytest.mark.parametrize(("second", "found"), [(GREEN, ["unexplained-failure"]), (KNOWN, [])])
def test_each_failed_step_needs_its_own_failing_test(tmp_path, second, found):
    write(tmp_path / "a.xml", junit(KNOWN, "tests.test_a"))
    write(tmp_path / "b.xml", junit(second, "tests.test_b"))
    assert kinds(xputriage.triage(tmp_path, step_outcome=["failure", "failure"])) == found


@pytest.mark.parametrize("outcome", ["", " ", "passed", "1.0", True])
def test_a_wrong_outcome_is_an_error(judge, outcome):
    with pytest.raises(xputriage.XputriageError):
        judge(GREEN, outcome)


@pytest.mark.parametrize("again", [{}, {"step_outcome": "success"}, {"expect_tests": 1}])
def test_a_saved_report_keeps_the_finding(judge, tmp_path, again):
    xputriage.save(judge(GREEN, "failure"), tmp_path / "saved.json")
    assert kinds(xputriage.triage(tmp_path / "saved.json", **again)) == ["unexplained-failure"]


@pytest.mark.slow
def test_a_report_beside_its_files_counts_until_the_tests_run_again(tmp_path):
    write(tmp_path / "test_a.py", "def test_ok(): pass\n")
    reports = tmp_path / "reports"
    support.run_pytest(tmp_path, "--junitxml=reports/r.xml")
    xputriage.save(xputriage.triage(reports, step_outcome=139), reports / "saved.json")
    again = xputriage.triage(reports)
    assert (kinds(again), again.totals.total) == (["unexplained-failure"], 1)

    support.run_pytest(tmp_path, "--junitxml=reports/r.xml")
    assert xputriage.triage(reports).verdict == "pass"


@pytest.mark.slow
@pytest.mark.skipif(os.name == "nt", reason="`bash` may be WSL's launcher there")
@pytest.mark.parametrize(
    ("tests", "script", "expected"),
    [
        (FAILS, PYTEST, 0),
        (FAILS, f"{PYTEST} -k test_ok; false", 3),
        (FAILS, f"{PYTEST} || true; timeout 0.1 sleep 9", 3),
        (f"import atexit, os\natexit.register(os.abort)\n{FAILS}", PYTEST, 3),
    ],
    ids=["known failure", "later command", "time-out", "crash on exit"],
)
def test_the_status_of_a_real_script(tmp_path, tests, script, expected):
    write(tmp_path / "test_a.py", tests)
    write(tmp_path / "known.txt", "test_known\n")
    status = subprocess.run(["bash", "-ec", script], cwd=tmp_path, capture_output=True).returncode
    gate = "triage", "r.xml", "--known", "known.txt", "--expect-tests", 1, "--gate"
    assert support.xputriage(*gate, cwd=tmp_path).returncode == 0
    assert support.xputriage(*gate, "--step-outcome", status, cwd=tmp_path).returncode == expected


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("ctest"), reason="needs CTest")
def test_ctest_has_its_own_status_for_failing_tests(tmp_path):
    write(tmp_path / "CTestTestfile.cmake", 'add_test(bad "cmake" "-E" "false")\n')
    done = subprocess.run(["ctest", "--output-junit", "r.xml"], cwd=tmp_path, capture_output=True)
    report = xputriage.triage(tmp_path / "r.xml", step_outcome=done.returncode)
    assert (report.totals.failed, report.problems) == (1, ())


def test_a_suite_of_import_errors_is_not_told_to_give_its_size():
    path = support.FIXTURES / "pytest/9.2/triton/collect.xml"
    report = xputriage.triage(path, baseline=path)
    assert [problem.kind for problem in report.problems] == ["no-results"]
