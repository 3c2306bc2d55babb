import subprocess
import sys

import pytest

import xputriage
from tests.readers.logs.consoles import causes, console, read
from tests.support import FIXTURES, write

pytestmark = pytest.mark.slow

LOGS = sorted(FIXTURES.glob("pytest/*/console/*.log"))
SUITE = """
import pytest

@pytest.mark.parametrize("v", ["a - b", "x] - y[", "it's", "a::b"])
def test_odd(v):
    print("_____ not a title _____")
    print("FAILED to open the device")
    raise ValueError(f"odd {len(v)}")

class TestBox:
    def test_chained(self):
        # RuntimeError: UR_RESULT_ERROR_DEVICE_LOST is only mentioned here.
        try:
            raise RuntimeError("Triton Error [ZE]: 0x78000011")
        except RuntimeError as error:
            raise KeyError("wrapped") from error

    def test_fine(self):
        print("ERROR")

@pytest.fixture
def broken():
    raise ValueError("no fixture")

def test_setup(broken): ...

@pytest.mark.skip(reason="FAILED elsewhere")
def test_skipped(): ...
"""
FAILING = {
    *(f"test_a.py::test_odd[{v}]" for v in ("a - b", "x] - y[", "it's", "a::b")),
    "test_a.py::TestBox::test_chained",
    "test_a.py::test_setup",
}


def report_of(log):
    kind = "xpu_ops" if log.stem.startswith("xpu_ops") else log.stem.partition("_")[0]
    return log.parent.parent / kind / f"{log.stem[len(kind) + 1 :]}.xml"


@pytest.mark.parametrize("log", [log for log in LOGS if report_of(log).exists()], ids=str)
def test_a_log_agrees_with_its_report_and_joins_it(log):
    logged, reported = xputriage.triage(log), xputriage.triage(report_of(log))
    joined = xputriage.triage(log, report_of(log))
    crashes = {test for test, cause in causes(reported).items() if cause == "worker-crashed"}
    assert causes(logged).keys() == causes(reported).keys()
    assert {c for c in causes(logged).items() if c[0] not in crashes} <= causes(reported).items()
    assert logged.totals.total == reported.totals.total == joined.totals.total
    assert causes(joined) == causes(logged)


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
    assert "did not finish" in report.problems[0].message


@pytest.mark.parametrize("version", ["7.3", "9.2"])
def test_an_abort_goes_to_its_own_test_among_several_workers(version):
    found = causes(xputriage.triage(FIXTURES / f"pytest/{version}/console/triton_crash.log"))
    assert {test.rpartition("::")[2]: rule for test, rule in found.items()} == {
        "test_abort": "abort",
        "test_abort_once": "abort",
        "test_hang": "worker-crashed",
    }


@pytest.mark.parametrize(
    "options",
    [
        "",
        "-q",
        "-v",
        "-v -s",
        "-vv -rA --showlocals",
        "-v -n2",
        "-q -n2 --tb=native",
        "--color=yes --tb=short",
        "-v -rN --color=yes",
        "-rN",
    ],
)
def test_real_pytest_in_every_style(tmp_path, options):
    write(tmp_path / "test_a.py", SUITE)
    report = read(tmp_path, console(tmp_path, options))
    found = causes(report)
    assert found.keys() == FAILING
    assert (report.totals.total, report.totals.skipped, report.problems) == (8, 1, ())
    chained = next(g for g in report.groups if g.example.id.endswith("test_chained"))
    assert chained.category == "kernel-build"


def test_failures_that_are_only_counted_are_still_failures(tmp_path):
    write(tmp_path / "test_a.py", SUITE)
    log = console(tmp_path, "--tb=no -rN --junitxml=logs/run.xml")
    alone = read(tmp_path, log)
    assert (alone.verdict, alone.statuses["new"]) == ("fail", 6)
    assert causes(xputriage.triage(tmp_path / "logs")).keys() == FAILING


def test_stopping_at_the_first_failure_is_missing_data(tmp_path):
    write(tmp_path / "test_a.py", SUITE)
    assert "stopped early" in read(tmp_path, console(tmp_path, "-x")).problems[0].message


@pytest.mark.parametrize(
    "prefix", ["2026-08-01T10:00:00.1234567Z ", "job\tstep\t2026-08-01T10:00:00.1Z "]
)
def test_timestamps_and_several_sessions(tmp_path, prefix):
    texts = [
        (FIXTURES / f"pytest/9.2/console/triton_{n}.log").read_text() for n in ("ids", "rerun")
    ]
    lines = ["##[group]Run tests", *"".join(texts).splitlines(), "##[error]exit code 1."]
    report = read(tmp_path, "".join(f"{prefix}{line}\r\n" for line in lines))
    assert [(s.name, s.totals.failed) for s in report.suites] == [("ids", 16), ("rerun", 1)]
    assert not report.problems


def test_the_a770_summary_has_three_causes():
    report = xputriage.triage(FIXTURES / "a770/test_dot.log")
    assert [(len(g.failures), g.category) for g in report.groups] == [
        (92, "kernel-build"),
        (16, "resource-limit"),
        (8, "other"),
    ]
    assert {98304, 65536} <= set(report.groups[1].facts.values())


def test_a_pasted_summary_cannot_pass(tmp_path):
    log = write(tmp_path / "pasted.txt", "  FAILED a\\test_b.py::test_c - ValueError: x\n")
    report = xputriage.triage(log, baseline=log)
    assert [(f.id, f.status) for f in report.failures()] == [("a/test_b.py::test_c", "known")]
    assert report.verdict == "incomplete"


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


def test_pytest_that_cannot_start(tmp_path):
    assert read(tmp_path, console(tmp_path, "--no-such-option")).verdict == "incomplete"
    write(tmp_path / "conftest.py", "import no_such_module")
    [failure] = read(tmp_path, console(tmp_path)).failures()
    assert "No module named 'no_such_module'" in failure.message


UNITTEST = '''
import os, unittest
class TestA(unittest.TestCase):
    def test_error(self):
        """Mentions UR_RESULT_ERROR_DEVICE_LOST in its description."""
        raise RuntimeError("Triton Error [ZE]: 0x78000011")
    def test_fine(self): print("output")
    def test_parts(self):
        for i in range(3):
            with self.subTest(i=i):
                self.assertEqual(i, 0)
    @unittest.skip("no")
    def test_skipped(self): ...
    def test_zap(self):
        if os.environ.get("DIE"):
            os.abort()
if __name__ == "__main__":
    unittest.main()
'''


def run_unittest(tmp_path, *arguments):
    write(tmp_path / "test_u.py", UNITTEST)
    done = subprocess.run(
        [sys.executable, "-u", *arguments],
        cwd=tmp_path,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        check=False,
    )
    return xputriage.triage(write(tmp_path / "run.log", done.stdout), root=tmp_path, shell="posix")


@pytest.mark.parametrize("command", ["test_u.py", "test_u.py -v", "-m unittest -v test_u"])
def test_real_unittest(tmp_path, command):
    report = run_unittest(tmp_path, *command.split())
    assert {f.reproduce: g.category for g in report.groups for f in g.failures} == {
        "python -m pytest test_u.py::TestA::test_error": "kernel-build",
        "python -m pytest test_u.py::TestA::test_parts": "other",
    }
    assert (report.totals.passed, report.totals.skipped, report.problems) == (2, 1, ())


def test_unittest_that_dies(tmp_path, monkeypatch):
    monkeypatch.setenv("DIE", "1")
    report = run_unittest(tmp_path, "-X", "faulthandler", "test_u.py", "-v")
    assert causes(report)["TestA::test_zap"] == "abort"
    assert report.problems


def test_a_module_that_unittest_cannot_import_is_no_pass(tmp_path):
    report = run_unittest(tmp_path, "-m", "unittest", "test_u", "test_absent")
    assert "test_absent.py" in causes(report)
    assert report.totals.passed == 2


def test_a_workers_last_words_can_overtake_its_previous_result(tmp_path):
    lines = (FIXTURES / "replay/run/intel.log").read_text().splitlines()
    place = next(number for number, line in enumerate(lines) if "InvalidModule" in line)
    result, marker, words = lines[place].partition("InvalidModule")
    lines[place - 1 : place + 1] = [lines[place - 1] + marker + words, "", result]
    assert list(causes(read(tmp_path, "\n".join(lines))).values()) == ["spirv-predicated-io"]
