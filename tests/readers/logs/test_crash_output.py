"""Which test a crash, its stack and its output belong to."""

import pytest

import xputriage
from tests.readers.logs.consoles import (
    causes,
    console,
    read,
    session,
    stack,
    triage_three_ways,
)
from tests.support import FIXTURES, junit, write


@pytest.mark.slow
@pytest.mark.parametrize("version", ["7.3", "9.2"])
@pytest.mark.parametrize(
    ("name", "test", "category"),
    [
        ("abort_no_xdist", "test_abort", "crash"),
        ("timeout_thread_no_xdist", "test_hang", "timeout"),
    ],
)
def test_a_process_that_left_no_report(version, name, test, category):
    report = xputriage.triage(FIXTURES / f"pytest/{version}/console/misc_{name}.log")
    [group] = report.groups
    assert group.category == category
    path = "third_party/torch-xpu-ops/test/xpu/test_crash_xpu.py"
    assert group.example.id == f"(process) {path} in {test}"
    assert f"pytest test_crash_xpu.py -k {test}" in group.reproduce
    assert report.problems[0].kind == "unfinished"


@pytest.mark.slow
@pytest.mark.parametrize("version", ["7.3", "9.2"])
def test_an_abort_goes_to_its_own_test_among_several_workers(version):
    by_test = causes(xputriage.triage(FIXTURES / f"pytest/{version}/console/triton_crash.log"))
    assert {test.rpartition("::")[2]: rule for test, rule in by_test.items()} == {
        "test_abort": "abort",
        "test_abort_once": "abort",
        "test_hang": "worker-crashed",
    }


@pytest.mark.slow
@pytest.mark.parametrize("options", ["-v -s", "-s"])
def test_a_driver_that_ends_the_process(tmp_path, options):
    source = FIXTURES / "replay/suite/python/test/unit/intel/test_masked_load.py"
    write(tmp_path / source.name, source.read_text())
    report = read(tmp_path, console(tmp_path, options))
    [group] = report.groups
    assert group.facts["extension"] == "SPV_INTEL_predicated_io"
    expected = "test_masked_load.py::test_load[True]" if "-v" in options else "(process) run.log"
    assert (group.example.id, report.totals.passed) == (expected, 1)


def test_a_crash_after_the_closing_line_is_a_failure(tmp_path):
    log = "=== test session starts ===\na.py . [100%]\n=== 1 passed in 0.1s ===\n"
    assert read(tmp_path, log).verdict == "pass"
    [group] = read(tmp_path, log + "run.sh: line 3: 41 Segmentation fault (core dumped)\n").groups
    assert (group.category, group.example.id) == ("crash", "(process) run.log")


@pytest.mark.slow
def test_a_workers_crash_output_can_overtake_its_previous_result(tmp_path):
    lines = (FIXTURES / "replay/run/intel.log").read_text().splitlines()
    place = next(number for number, line in enumerate(lines) if "InvalidModule" in line)
    result, marker, words = lines[place].partition("InvalidModule")
    lines[place - 1 : place + 1] = [lines[place - 1] + marker + words, "", result]
    assert list(causes(read(tmp_path, "\n".join(lines))).values()) == ["spirv-predicated-io"]


CRASHING = """
import os, pytest

def test_fine(): ...

@pytest.mark.xdist_group("gpu")
@pytest.mark.parametrize("v", [1, 2])
def test_grouped(v): assert v == 1

def test_abort(): os.abort()
"""


@pytest.mark.slow
def test_a_crashed_worker_is_explained_without_verbose_lines(tmp_path):
    _, *reports = triage_three_ways(tmp_path, CRASHING, "-n1")
    assert [causes(report)["test_a.py::test_abort"] for report in reports] == ["abort"] * 2


@pytest.mark.slow
def test_a_quiet_run_that_dies_keeps_its_earlier_failure(tmp_path):
    write(tmp_path / "test_a.py", CRASHING)
    report = read(tmp_path, console(tmp_path, "-q"))
    assert (report.totals.passed, len(causes(report))) == (2, 2)


def test_a_workers_output_is_a_tests_only_while_no_other_runs(tmp_path):
    output = "error: total scratch space exceeds HW supported limit"
    failed = [output, "[gw0] [ 50%] FAILED a.py::test_a"]
    first = ["a.py::test_0 ", "[gw0] [ 1%] PASSED a.py::test_0", "a.py::test_a "]
    [alone] = read(tmp_path, session(*first, *failed, closing="1 failed in 1s")).failures()
    log = session(*first, "a.py::test_b ", *failed, closing="1 failed in 1s")
    [among_others] = read(tmp_path, log).failures()
    assert (alone.output, among_others.output) == (output, "")


def test_a_log_cut_after_a_skips_reason_invents_no_death(tmp_path):
    report = read(tmp_path, session("a.py::test_a SKIPPED (known", "error in the driver) [ 5%]"))
    assert (report.verdict, report.totals.skipped) == ("incomplete", 1)


def test_a_stack_that_fits_several_crashes_is_shown_unassigned(tmp_path):
    crashes = {f"test_x_xpu_{n}": "worker 'gw0' crashed while running 'x'" for n in "ab"}
    write(tmp_path / "run.xml", junit(crashes))
    write(tmp_path / "error.log", stack("test_a.py", "test_x"))
    report = xputriage.triage(tmp_path)
    assert len(causes(report)) == 2
    assert "Segmentation fault, in test_x of test_a.py" in report.warnings[0].message


def test_a_cancelled_jobs_crashed_worker_gets_its_stack(tmp_path):
    lines = ["[gw0] node down: Not properly terminated", "[gw0] [ 33%] FAILED a.py::T::test_x_xpu"]
    write(tmp_path / "logs/error.log", stack("a.py", "test_x"))
    report = xputriage.triage(write(tmp_path / "logs/run.log", session(*lines)).parent)
    assert causes(report) == {"a.py::T::test_x_xpu": "segmentation-fault"}


@pytest.mark.slow
def test_the_command_for_a_stack_selects_a_method(tmp_path):
    write(tmp_path / "test_a.py", "import os\nclass TestBox:\n    def test_x(self): os.abort()")
    log = write(tmp_path / "run.log", console(tmp_path))
    [failure] = xputriage.triage(log, shell="posix").failures()
    assert failure.reproduce == "python -m pytest test_a.py -k test_x"


ERROR_LOG = "op_ut/op_ut_with_skip_test_error.log"


def make_crashes(*names):
    return {name: f"worker 'gw0' crashed while running 'x::{name}'" for name in names}


def index_by_name(report):
    return {test.rpartition("::")[2]: cause for test, cause in causes(report).items()}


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
    write(tmp_path / "op_ut.xml", junit(make_crashes("test_x_xpu_int8", "test_x_xpu_int16")))
    write(tmp_path / ERROR_LOG, "".join(stack("test_a.py", "test_x", error) for error in errors))
    by_test = index_by_name(xputriage.triage(tmp_path))
    assert by_test == dict(zip(["test_x_xpu_int8", "test_x_xpu_int16"], expected, strict=True))


@pytest.mark.parametrize("result", [None, "RuntimeError: Process 0 exited with error code -6"])
def test_the_crash_of_a_tests_child_is_no_further_failure(tmp_path, result):
    write(tmp_path / "op_ut.xml", junit({"test_x": result}))
    write(tmp_path / ERROR_LOG, stack("test_a.py", "test_x"))
    report = xputriage.triage(tmp_path)
    assert (report.totals.total, report.problems) == (1, ())


LOG = "op_ut/op_ut_with_skip_test.log"


def test_the_error_log_explains_a_session_that_broke_off(tmp_path):
    write(tmp_path / LOG, session("test_a.py::test_x[1] PASSED [ 50%]", "test_a.py::test_x[2] "))
    write(tmp_path / ERROR_LOG, stack("test_a.py", "test_x"))
    assert index_by_name(xputriage.triage(tmp_path)) == {"test_x[2]": "segmentation-fault"}


def test_old_output_in_an_error_log_explains_no_crash(tmp_path):
    write(tmp_path / "op_ut.xml", junit(make_crashes("test_x")))
    old = "Abort in an earlier test: UR_RESULT_ERROR_DEVICE_LOST\n" + "compiling\n" * 100
    write(tmp_path / ERROR_LOG, old + stack("test_a.py", "test_x"))
    assert index_by_name(xputriage.triage(tmp_path)) == {"test_x": "segmentation-fault"}


def test_a_shard_takes_nothing_from_its_neighbour(tmp_path):
    write(tmp_path / "1/run.xml", junit({"test_x": None}))
    write(tmp_path / "2/run.log", session("tests/test_a.py .F"))
    write(tmp_path / "2/error.log", stack("test_a.py", "test_x"))
    report = xputriage.triage(tmp_path)
    assert (report.totals.passed, len(causes(report))) == (2, 2)


def test_logs_and_reports_in_sibling_folders(tmp_path):
    write(tmp_path / "reports/run.xml", junit(make_crashes("test_x")))
    write(tmp_path / "logs/error.log", stack("test_a.py", "test_x"))
    write(tmp_path / "logs/job.log", "FAILED tests/test_a.py::test_x - worker 'gw0' crashed\n")
    assert index_by_name(xputriage.triage(tmp_path)) == {"test_x": "segmentation-fault"}
