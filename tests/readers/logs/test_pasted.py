"""Logs as CI systems decorate them and as people cut them."""

import pytest

import xputriage
from tests.readers.logs.consoles import causes, messages, read, session
from tests.support import FIXTURES, write

BASIC = FIXTURES / "pytest/9.2/console/triton_basic.log"
SECTION = """\
____________________________ CommTest.test_unwaited ____________________________
[gw0] linux -- Python 3.10.18 /usr/bin/python
Traceback (most recent call last):
  File "tests/test_comm.py", line 9, in test_unwaited
    wait()
RuntimeError: the whole message
"""
UNITTEST = """\
======================================================================
FAIL: test_dim_-1_xpu (__main__.TestOpsXPU.test_dim_-1_xpu)
----------------------------------------------------------------------
Traceback (most recent call last):
  File "test_u.py", line 3, in test_dim
AssertionError: 1 != 2

Stdout:
printed

----------------------------------------------------------------------
Ran 2 tests in 0.001s

FAILED (failures=1)
"""


@pytest.mark.slow
@pytest.mark.parametrize(
    "margin",
    [
        "\x1b_bk;t=1747718671{n}\x07",
        "[2026-05-20T05:24:31Z] ",
        "[2026-07-17 01:58:{n}] ",
        "#12 {n}.25 ",
        "tests-1  | ",
        "    ",
    ],
)
def test_margins(tmp_path, margin):
    lines = BASIC.read_text(encoding="utf-8").splitlines()
    text = "".join(f"{margin.format(n=n)}{line}  \n" for n, line in enumerate(lines))
    report, plain = read(tmp_path, text), xputriage.triage(BASIC)
    assert (causes(report), report.totals, report.problems) == (causes(plain), plain.totals, ())


def test_windows(tmp_path):
    lines = [
        "nn\\test_a.py::test_x[a\\b] FAILED [100%]",
        "=== short test summary info ===",
        "##[error]FAILED nn\\test_a.py::test_x[a\\b] - ValueError: x",
    ]
    log = session(*lines, closing="1 failed in 1.0s", rootdir="C:\\My Work\\r")
    assert messages(read(tmp_path, log.replace("\n", "\r\n"))) == {
        "nn/test_a.py::test_x[a\\b]": "ValueError: x"
    }


@pytest.mark.parametrize(
    "rest", ["", "FAILED tests/test_comm.py::CommTest::test_unwaited - R...\n"]
)
def test_a_section_with_no_heading(tmp_path, rest):
    assert messages(read(tmp_path, SECTION + rest)) == {
        "tests/test_comm.py::CommTest::test_unwaited": "RuntimeError: the whole message"
    }


def test_failures_printed_again_count_once(tmp_path):
    text = BASIC.read_text(encoding="utf-8")
    again = "".join(line for line in text.splitlines(keepends=True) if "FAILED" in line)
    report = read(tmp_path, text + again)
    assert (report.totals, report.problems) == (xputriage.triage(BASIC).totals, ())


def test_a_step_and_its_job_count_once(tmp_path):
    log = session("test_a.py ..F", "FAILED test_a.py::test_x", closing="3 passed in 14.21s")
    write(tmp_path / "0_job.txt", f"set-up\n{log}")
    write(tmp_path / "job/4_Run tests.txt", log)
    assert xputriage.triage(tmp_path).totals.total == 3


@pytest.mark.parametrize("before", ["FAILED a.py::test_a - x\n", session("a.py::test_a FAILED")])
def test_a_session_with_no_end_swallows_no_other_runner(tmp_path, before):
    found = messages(read(tmp_path, before + UNITTEST))
    assert found.keys() == {"a.py::test_a", "TestOpsXPU::test_dim_-1_xpu"}
    assert found["TestOpsXPU::test_dim_-1_xpu"] == "AssertionError: 1 != 2"


@pytest.mark.parametrize("printed", ["ERROR:root:retrying", "ERROR", "ERROR: retry (again)"])
def test_logging_is_no_verdict_of_unittest(tmp_path, printed):
    log = f"test_a (m.T) ... {printed}\ntest_b (m.T) ... ok\n\nRan 2 tests in 0.1s\n\nOK\n"
    report = read(tmp_path, log)
    assert (report.verdict, report.totals.passed) == ("pass", 2)


def test_sessions_that_overlap_lose_no_failure(tmp_path):
    first = session("a.py::test_a FAILED [100%]")
    second = session("b.py::test_b FAILED [100%]", closing="1 failed in 1.0s")
    report = read(tmp_path, f"{first}{second}===== 1 failed in 2.0s =====\n")
    assert {"a.py::test_a", "b.py::test_b"} <= causes(report).keys()


def test_output_glued_to_a_verdict_loses_no_pass(tmp_path):
    lines = ["a.py::test_a PASSED[rank0]: bye", "a.py::test_b PASSED"]
    assert read(tmp_path, session(*lines, closing="2 passed in 1.0s")).totals.passed == 2


def test_each_dead_session_keeps_its_own_nameless_failure(tmp_path):
    assert read(tmp_path, session("a.py .F") + session("b.py F.")).totals.failed == 2


def test_a_workers_output_is_a_tests_only_while_no_other_runs(tmp_path):
    said = "error: total scratch space exceeds HW supported limit"
    failed = [said, "[gw0] [ 50%] FAILED a.py::test_a"]
    first = ["a.py::test_0 ", "[gw0] [ 1%] PASSED a.py::test_0", "a.py::test_a "]
    [alone] = read(tmp_path, session(*first, *failed, closing="1 failed in 1s")).failures()
    log = session(*first, "a.py::test_b ", *failed, closing="1 failed in 1s")
    [among_others] = read(tmp_path, log).failures()
    assert (alone.output, among_others.output) == (said, "")


def test_a_log_cut_after_a_skips_reason_invents_no_death(tmp_path):
    report = read(tmp_path, session("a.py::test_a SKIPPED (known", "error in the driver) [ 5%]"))
    assert (report.verdict, report.totals.skipped) == ("incomplete", 1)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["triton_crash", "triton_subtests", "misc_rerun"])
def test_a_log_cut_at_any_line_never_passes(tmp_path, name):
    lines = BASIC.with_stem(name).read_text(encoding="utf-8").splitlines(keepends=True)
    for end in range(1, len(lines), 1 + len(lines) // 40):
        report = read(tmp_path, "".join(lines[:end]))
        assert report.problems
