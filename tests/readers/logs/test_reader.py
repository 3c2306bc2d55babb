"""Logs with several sessions, in several files, or with none."""

import shutil

import pytest

import xputriage
from tests.readers.logs.consoles import (
    PLUGIN_SUITE,
    causes,
    console,
    messages,
    read,
    session,
)
from tests.support import FIXTURES, write


@pytest.mark.slow
def test_pytest_that_cannot_start(tmp_path):
    assert read(tmp_path, console(tmp_path, "--no-such-option")).verdict == "incomplete"
    write(tmp_path / "conftest.py", "import no_such_module")
    [failure] = read(tmp_path, console(tmp_path)).failures()
    assert "No module named 'no_such_module'" in failure.message


@pytest.mark.slow
def test_a_healthy_job_passes(tmp_path):
    write(tmp_path / "test_a.py", "".join(f"def test_{n}(): ...\n" for n in range(4)))
    write(tmp_path / "test_b.py", "import pytest\npytest.skip(allow_module_level=True)")
    shard = "def pytest_collection_modifyitems(items):\n    del items[2:]"
    write(tmp_path / "conftest.py", shard)
    log = console(tmp_path, "--collect-only") + "12 files in 0.3s\n" + console(tmp_path)
    report = read(tmp_path, log)
    assert (report.verdict, report.totals.passed, report.totals.skipped) == ("pass", 2, 1)


BASIC = FIXTURES / "pytest/9.2/console/triton_basic.log"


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


UNITTEST_LOG = """\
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


@pytest.mark.parametrize("before", ["FAILED a.py::test_a - x\n", session("a.py::test_a FAILED")])
def test_a_session_with_no_end_swallows_no_other_runner(tmp_path, before):
    by_test = messages(read(tmp_path, before + UNITTEST_LOG))
    assert by_test.keys() == {"a.py::test_a", "TestOpsXPU::test_dim_-1_xpu"}
    assert by_test["TestOpsXPU::test_dim_-1_xpu"] == "AssertionError: 1 != 2"


def test_sessions_that_overlap_lose_no_failure(tmp_path):
    first = session("a.py::test_a FAILED [100%]")
    second = session("b.py::test_b FAILED [100%]", closing="1 failed in 1.0s")
    report = read(tmp_path, f"{first}{second}===== 1 failed in 2.0s =====\n")
    assert {"a.py::test_a", "b.py::test_b"} <= causes(report).keys()


def test_each_dead_session_keeps_its_own_nameless_failure(tmp_path):
    assert read(tmp_path, session("a.py .F") + session("b.py F.")).totals.failed == 2


@pytest.mark.slow
@pytest.mark.parametrize("prefix", ["xpu/", "tests_xpu_"])
@pytest.mark.parametrize("style", [None, "", "-v"])
def test_the_files_of_make_reports_are_one_run(tmp_path, prefix, style):
    write(tmp_path / "test_a.py", PLUGIN_SUITE)
    log = console(tmp_path, f"-rA {style or ''}")
    starts = {"errors": "= ERRORS", "failures_long": "= FAILURES", "passes": "= PASSES"}
    starts |= {"summary_short": "= short test", "stats": " passed, "}
    places = [log.rindex("\n", 0, log.index(start)) + 1 for start in starts.values()]
    pieces = {n: log[a:b] for n, a, b in zip(starts, places, [*places[1:], None], strict=True)}
    pieces["failures_short"] = pieces["failures_long"].replace("FAILURES", "FAILURES SHORT STACK")
    for name, text in (pieces | {"warnings": "", "durations": "slowest durations\n"}).items():
        write(tmp_path / f"reports/{prefix}{name}.txt", text)
    if style is not None:
        write(tmp_path / "reports/console.log", log)
    report, whole = xputriage.triage(tmp_path / "reports"), read(tmp_path, log)
    assert (messages(report), report.totals, report.problems) == (messages(whole), whole.totals, ())


LOG = "op_ut/op_ut_with_skip_test.log"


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
