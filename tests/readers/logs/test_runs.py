"""Logs among the other files of a run: torch-xpu-ops' artifact, shards, and run_test.py."""

import shutil

import pytest

import xputriage
from tests.readers.logs.consoles import causes, console, messages, read, session, stack
from tests.support import FIXTURES, junit, write

ERROR_LOG = "op_ut/op_ut_with_skip_test_error.log"
LOG = "op_ut/op_ut_with_skip_test.log"


def crashed(*names):
    return {name: f"worker 'gw0' crashed while running 'x::{name}'" for name in names}


def by_name(report):
    return {test.rpartition("::")[2]: cause for test, cause in causes(report).items()}


@pytest.mark.slow
@pytest.mark.parametrize("version", ["7.3", "9.2"])
def test_the_artifact_of_torch_xpu_ops(tmp_path, version):
    recorded, logs = FIXTURES / "pytest" / version, []
    for report in sorted((recorded / "xpu_ops").glob("op_ut*")):
        shutil.copy(report, tmp_path)
        logs.append((recorded / f"console/xpu_ops_{report.stem}.log").read_text(encoding="utf-8"))
    reported = xputriage.triage(tmp_path)
    logged = xputriage.triage(write(tmp_path / LOG, "".join(logs)))
    joined = xputriage.triage(tmp_path)
    assert causes(reported).keys() == causes(logged).keys() == causes(joined).keys()
    assert reported.totals.total == joined.totals.total
    assert (len(joined.suites), joined.problems) == (1, reported.problems)


@pytest.mark.parametrize(
    ("errors", "expected"),
    [
        (["Aborted", "Segmentation fault"], ["abort", "segmentation-fault"]),
        (["Aborted"] * 6, ["abort", "abort"]),
        (["Aborted", "Aborted", "Segmentation fault"], ["worker-crashed"] * 2),
        (["Aborted"], ["worker-crashed"] * 2),
    ],
)
def test_stacks_of_one_function_go_to_its_cases_only_where_that_is_sure(tmp_path, errors, expected):
    write(tmp_path / "op_ut.xml", junit(crashed("test_x_xpu_int8", "test_x_xpu_int16")))
    write(tmp_path / ERROR_LOG, "".join(stack("test_a.py", "test_x", error) for error in errors))
    found = by_name(xputriage.triage(tmp_path))
    assert found == dict(zip(["test_x_xpu_int8", "test_x_xpu_int16"], expected, strict=True))


@pytest.mark.parametrize("result", [None, "RuntimeError: Process 0 exited with error code -6"])
def test_the_crash_of_a_tests_child_is_no_further_failure(tmp_path, result):
    write(tmp_path / "op_ut.xml", junit({"test_x": result}))
    write(tmp_path / ERROR_LOG, stack("test_a.py", "test_x"))
    report = xputriage.triage(tmp_path)
    assert (report.totals.total, report.problems) == (1, ())


def test_the_error_log_explains_a_session_that_broke_off(tmp_path):
    write(tmp_path / LOG, session("test_a.py::test_x[1] PASSED [ 50%]", "test_a.py::test_x[2] "))
    write(tmp_path / ERROR_LOG, stack("test_a.py", "test_x"))
    assert by_name(xputriage.triage(tmp_path)) == {"test_x[2]": "segmentation-fault"}


def test_old_output_in_an_error_log_explains_no_crash(tmp_path):
    write(tmp_path / "op_ut.xml", junit(crashed("test_x")))
    old = "Abort in an earlier test: UR_RESULT_ERROR_DEVICE_LOST\n" + "compiling\n" * 100
    write(tmp_path / ERROR_LOG, old + stack("test_a.py", "test_x"))
    assert by_name(xputriage.triage(tmp_path)) == {"test_x": "segmentation-fault"}


def test_a_shard_takes_nothing_from_its_neighbour(tmp_path):
    write(tmp_path / "1/run.xml", junit({"test_x": None}))
    write(tmp_path / "2/run.log", session("tests/test_a.py .F"))
    write(tmp_path / "2/error.log", stack("test_a.py", "test_x"))
    report = xputriage.triage(tmp_path)
    assert (report.totals.passed, len(causes(report))) == (2, 2)


def test_logs_and_reports_in_sibling_folders(tmp_path):
    write(tmp_path / "reports/run.xml", junit(crashed("test_x")))
    write(tmp_path / "logs/error.log", stack("test_a.py", "test_x"))
    write(tmp_path / "logs/job.log", "FAILED tests/test_a.py::test_x - worker 'gw0' crashed\n")
    assert by_name(xputriage.triage(tmp_path)) == {"test_x": "segmentation-fault"}


RETRIED = """
import os

def first_time(name):
    return not os.path.exists(name) and open(name, "w")

class TestXPU:
    def test_fine(self): ...
    def test_flaky(self): assert not first_time("flaky")
    def test_dies_once(self): first_time("dies") and os.abort()
    def test_broken(self): raise KeyError("always")
    def test_last(self): ...
"""
RETRY = "Got exit code 1\nRetrying single test...\n"
PASSED = "Got exit code 0\nTest succeeded in new process, continuing with the rest of the tests\n"
GAVE_UP = (
    "Got exit code 1\nFAILED CONSISTENTLY: test/inductor/test_a.py::TestXPU::test_broken\n"
    "Test failed consistently, continuing with the rest of the tests\n"
)


@pytest.mark.slow
def test_the_sessions_of_run_test_py_are_one_run(tmp_path):
    write(tmp_path / "pytorch/pytest.ini", "[pytest]")
    folder = write(tmp_path / "pytorch/test/inductor/test_a.py", RETRIED).parent.parent
    steps = [
        ("", RETRY),
        ("flaky", PASSED),
        ("dies", "Got exit code -6 (SIGABRT)\nRetrying single test...\n"),
        ("dies", PASSED),
        ("broken", RETRY),
        ("broken", GAVE_UP),
        ("last", "inductor/test_a 1/1 failed!\n"),
    ]
    log = ""
    for number, (selected, after) in enumerate(steps):
        report = f"--junitxml=../../logs/test_a/inductor.test_a-{number:016x}.xml"
        log += console(folder, f"-vv -x -k{selected or 'test'} {report}") + after
    for report in (read(tmp_path, log), xputriage.triage(tmp_path / "logs")):
        assert list(causes(report)) == ["test/inductor/test_a.py::TestXPU::test_broken"]
        assert (report.totals.total, report.totals.flaky, report.problems) == (5, 2, ())
    pasted = read(tmp_path, log[log.rindex(RETRY) :])
    assert (causes(pasted), pasted.problems) == (causes(report), ())
    cut = read(tmp_path, log[: log.index(PASSED) + len(PASSED)])
    assert cut.verdict == "incomplete"


def test_the_verbose_lines_of_pytorch(tmp_path):
    lines = [
        "Running 3 items in this shard: test/test_a.py::T::test_error, test/test_a.py::T::test_b",
        "test_a.py::T::test_b ('RERUN', {'yellow': True}) [0.0064s] [ 11%]",
        "test_a.py::T::test_b <- test/test_base.py PASSED [0.0059s] [ 11%]",
        "test_a.py::T::test_c SKIPPED [0.0001s] (Only runs on cuda) [ 22%]",
        "test_a.py::T::test_d W0514 06:28:46 a warning",
        "XFAIL [1.0000s] [ 33%]",
    ]
    report = read(tmp_path, session(*lines, closing="1 passed, 1 skipped, 1 xfailed in 1.0s"))
    totals = report.totals
    assert (report.verdict, totals.total, totals.flaky, totals.xfailed) == ("pass", 3, 1, 1)


def test_a_test_that_run_test_py_interrupts_each_time_is_a_failure(tmp_path):
    lines = ["test_a.py::T::test_hang ", "!!!!! KeyboardInterrupt !!!!!"]
    attempt = session(*lines, closing="no tests ran in 1800.0s")
    last = "FAILED CONSISTENTLY: test/test_a.py::T::test_hang\n"
    assert list(causes(read(tmp_path, attempt + RETRY + attempt + last))) == [
        "test/test_a.py::T::test_hang"
    ]


def test_a_file_that_fails_before_pytest_starts(tmp_path):
    error = 'Traceback (most recent call last):\n  File "test_b.py", line 1, in <module>\n'
    error += "ImportError: no triton\nGot exit code 1\nNo stepcurrent file found.\n"
    log = session("test_a.py .", closing="1 passed in 1.0s") + error + "xpu/test_b 1/1 failed!\n"
    assert messages(read(tmp_path, log)) == {"test/xpu/test_b.py": "ImportError: no triton"}


def test_a_file_that_a_signal_ends_says_so(tmp_path):
    report = read(tmp_path, "nn/test_b 1/1 failed! Received signal: SIGBUS\n")
    assert "SIGBUS" in messages(report)["test/nn/test_b.py"]


def test_a_retry_goes_on_only_from_its_own_file(tmp_path):
    retry = "Got exit code 1, retrying (retries left=1)\n"
    dead, again = session("a.py::test_a FAILED [ 1%]"), "{}::test_a PASSED [100%]"
    same, other = (session(again.format(f), closing="1 passed in 1s") for f in ("a.py", "b.py"))
    assert read(tmp_path, dead + retry + same).verdict == "pass"
    report = read(tmp_path, dead + retry + other)
    assert (report.verdict, len(report.problems)) == ("fail", 1)


@pytest.mark.parametrize(
    "clue",
    [
        "Running 1 items in this shard: test/test_torch.py::T::test_a",
        "- generated xml file: /r/test/test-reports/test_torch-e6754ab9e0215913.xml -",
    ],
)
def test_the_folder_in_which_run_test_py_runs(tmp_path, clue):
    log = session("test_torch.py::T::test_a FAILED [100%]", clue, closing="1 failed in 1s")
    assert list(causes(read(tmp_path, log))) == ["test/test_torch.py::T::test_a"]


@pytest.mark.parametrize(
    "end",
    [
        "The action 'Test' has timed out after 360 minutes.",
        "The operation was canceled.",
        "Process completed with exit code 124.",
    ],
)
def test_a_job_that_is_ended_between_two_sessions(tmp_path, end):
    log = session("a.py .", closing="1 passed in 1s") + f"##[error]{end}\n"
    assert read(tmp_path, log).verdict == "incomplete"


def test_a_failure_follows_only_one_of_its_own_worker(tmp_path):
    lost = "RuntimeError: level_zero backend failed with error: 20 (UR_RESULT_ERROR_DEVICE_LOST)"
    order = [(0, "FAILED"), (1, "FAILED"), (0, "FAILED"), (1, "PASSED"), (1, "FAILED")]
    lines = [f"[gw{w}] [ 1%] {word} a.py::test_{n}" for n, (w, word) in enumerate(order)]
    summary = [f"FAILED a.py::test_{n} - {lost}" for n in (0, 1, 2, 4)]
    log = session(*lines, "=== short test summary info ===", *summary, closing="4 failed in 1s")
    follows = {f.id: f.follows for f in read(tmp_path, log).failures() if f.follows}
    assert follows == {"a.py::test_2": "a.py::test_0"}
