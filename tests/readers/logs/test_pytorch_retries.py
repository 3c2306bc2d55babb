"""The sessions in which PyTorch's run_test.py retries a file."""

import pytest

import xputriage
from tests.readers.logs.consoles import (
    causes,
    console,
    messages,
    read,
    session,
)
from tests.support import write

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


def test_a_test_that_run_test_py_interrupts_each_time_is_a_failure(tmp_path):
    lines = ["test_a.py::T::test_hang ", "!!!!! KeyboardInterrupt !!!!!"]
    attempt = session(*lines, closing="no tests ran in 1800.0s")
    last = "FAILED CONSISTENTLY: test/test_a.py::T::test_hang\n"
    assert list(causes(read(tmp_path, attempt + RETRY + attempt + last))) == [
        "test/test_a.py::T::test_hang"
    ]


def test_a_file_that_fails_before_pytest_starts(tmp_path):
    error = 'Traceback (most recent call last):\n  File "test_b.py", line 1, in <module>\n'
    error += "ImportError: no triton\nGot exit code 1\nNo stepcurrent file by_test.\n"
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


def print_log(module, text):
    return (
        f"PRINTING LOG FILE of {module} 1/1 (a.log)\n{text}\n"
        f"FINISHED PRINTING LOG FILE of {module} 1/1 (a.log)\n"
    )


@pytest.mark.parametrize(
    ("printed", "error"),
    [
        ("This file needs two GPUs\nGot exit code 1\nNo stepcurrent file found.", "two GPUs"),
        ("usage: test_b.py [-h]\ntest_b.py: error: unrecognized arguments: -k", "unrecognized"),
        ("oneCCL is not built\nCleaning up\nb.py:1: UserWarning: no cache\n  warn()", "oneCCL"),
        ("b.py:1: UserWarning: no cache\n  warn()\nGot exit code 1", "the file failed"),
    ],
)
def test_a_file_that_gives_up_without_a_traceback_keeps_its_own_words(tmp_path, printed, error):
    other = print_log("test_c", "Traceback (most recent call last):\nKeyError: 1\nGot exit code 0")
    log = other + print_log("test_b", printed) + other + "test_b 1/1 failed!\n" * 2
    (group,) = read(tmp_path, log).groups
    assert error in group.evidence
    assert not group.example.further_errors
