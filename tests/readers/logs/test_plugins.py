"""Runners and plugins that rearrange the log, repeat tests, or write one run to several files."""

import subprocess
import sys

import pytest

import xputriage
from tests.readers.logs.consoles import causes, console, messages, read, session, stack
from tests.support import junit, run_pytest, write

pytestmark = pytest.mark.slow

SUITE = """
import pytest

@pytest.fixture
def late():
    yield
    raise OSError("teardown")

def test_first(): print("said"); raise ValueError("first")
def test_fine(): ...
def test_late(late): ...
class TestBox:
    def test_long(self): raise KeyError("so long that the summary leaves out its end " * 3)
def test_last(): ...
"""


@pytest.mark.parametrize(
    "options",
    [
        "--instafail",
        "--instafail -q --tb=native",
        "--instafail -v -n1",
        "--force-sugar",
        "--force-sugar -v --tb=native",
    ],
)
def test_tracebacks_among_the_progress_lines(tmp_path, options):
    write(tmp_path / "test_a.py", SUITE)
    logged = read(tmp_path, console(tmp_path, f"{options} --junitxml=run.xml"))
    reported = xputriage.triage(tmp_path / "run.xml")
    assert (causes(logged), logged.totals) == (causes(reported), reported.totals)
    assert not logged.problems


def test_a_repeat_that_passes_excuses_no_failure(tmp_path):
    source = "import unittest\nruns = []\nclass T(unittest.TestCase):\n"
    source += "    def test_a(self): runs.append(1); assert len(runs) != 2\n"
    write(tmp_path / "test_a.py", source)
    log = console(tmp_path, "-v --flake-finder --flake-runs=3 --junitxml=run.xml")
    assert read(tmp_path, log).verdict == xputriage.triage(tmp_path / "run.xml").verdict == "fail"


@pytest.mark.parametrize("progress", ["a.py ..", "a.py .. [ 22%]"])
def test_fewer_results_than_were_collected(tmp_path, progress):
    assert read(tmp_path, session(progress, closing="2 passed in 1s")).verdict == "incomplete"


UNITTEST = """
import unittest, xmlrunner
class TestA(unittest.TestCase):
    def test_fine(self): ...
    def test_parts(self):
        for i in range(3):
            with self.subTest("shape", dim=i): self.assertEqual(i, 0)
class TestB(unittest.TestCase):
    def test_fine(self): ...
class TestSetup(unittest.TestCase):
    @classmethod
    def setUpClass(cls): raise OSError("no cache")
    def test_never(self): ...
if __name__ == "__main__":
    unittest.main(testRunner=xmlrunner.XMLTestRunner(output="out/reports", verbosity=VERBOSITY))
"""


@pytest.mark.parametrize("verbosity", ["1", "2"])
def test_unittest_xml_reporting_and_its_log_count_once(tmp_path, verbosity):
    write(tmp_path / "test_u.py", UNITTEST.replace("VERBOSITY", verbosity))
    with write(tmp_path / "out/test.log", "").open("w") as log:
        subprocess.run([sys.executable, "test_u.py"], cwd=tmp_path, stderr=log, check=False)
    report = xputriage.triage(tmp_path / "out", shell="posix")
    assert (report.totals.total, report.problems) == (4, ())
    selected = sorted(failure.reproduce.split()[-1] for failure in report.failures())
    assert selected == ["test_u.py::TestA::test_parts", "test_u.py::TestSetup"]
    assert run_pytest(tmp_path, "--collect-only", *selected).returncode == 0


@pytest.mark.parametrize("prefix", ["xpu/", "tests_xpu_"])
@pytest.mark.parametrize("style", [None, "", "-v"])
def test_the_files_of_make_reports_are_one_run(tmp_path, prefix, style):
    write(tmp_path / "test_a.py", SUITE)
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


def test_the_command_for_a_stack_selects_a_method(tmp_path):
    write(tmp_path / "test_a.py", "import os\nclass TestBox:\n    def test_x(self): os.abort()")
    log = write(tmp_path / "run.log", console(tmp_path))
    [failure] = xputriage.triage(log, shell="posix").failures()
    assert failure.reproduce == "python -m pytest test_a.py -k test_x"


PASTED = """____________________ TestTile.test_check_xpu ____________________
Traceback (most recent call last):
  File "{}", line 40, in test_check
ValueError: bad tile
"""
HINT = "\nTo execute this test, run the following from the base repo dir:\n    python {} T.t\n"


@pytest.mark.parametrize(
    ("text", "selection"),
    [
        (PASTED.format("/__w/x/pytorch/test/nn/test_t.py"), " nn/test_t.py::TestTile::"),
        (PASTED.format("C:\\ci\\pytorch\\test\\nn\\test_t.py"), " nn/test_t.py::TestTile::"),
        (PASTED.format("/ci/job/test_t.py"), "pytest -k 'TestTile and test_check_xpu'"),
        (PASTED.format("/ci/test_base.py") + HINT.format("test/nn/test_t.py"), " nn/test_t.py::"),
    ],
)
def test_a_command_has_none_of_the_runners_paths(tmp_path, text, selection):
    [group] = xputriage.triage(write(tmp_path / "paste.log", text), shell="posix").groups
    assert selection in group.reproduce


@pytest.mark.parametrize(
    "case",
    [
        'classname="pytest" name="internal"><error message="internal error">KeyError: 1</error>',
        'classname="docs.use.txt" name="use.txt"><failure message="Expected: 1"/>',
    ],
)
def test_what_is_no_python_test_gets_no_command(tmp_path, case):
    xml = write(tmp_path / "r.xml", f"<testsuite><testcase {case}</testcase></testsuite>")
    assert [failure.reproduce for failure in xputriage.triage(xml).failures()] == [""]


def test_the_closing_lines_of_pytest_pretty(tmp_path):
    log = (
        "F       [ 50%]test_a.py:0 test_a - assert 0….       [100%]\n=== FAILURES ===\n"
        "___ test_a ___\ntest_a.py:1: in test_a\nE   assert 0\n"
        "Results (0.15s):\n         1 failed\n         1 passed\nResults (2.0s):\nof another tool\n"
    )
    report = read(tmp_path, log)
    assert (report.totals.total, report.totals.failed, report.problems) == (2, 1, ())


def test_a_pass_after_pytest_retry_is_flaky(tmp_path):
    lines = "a.py::test_a RETRY [100%]", "a.py::test_a PASSED [100%]"
    report = read(tmp_path, session(*lines, closing="1 passed, 1 retried in 0.1s"))
    assert (report.verdict, report.totals.flaky) == ("pass", 1)


def test_a_failure_that_a_plugin_counts_as_a_pass(tmp_path):
    lines = "a.py::test_a PARALLEL PASSED [ 50%]", "a.py::test_b FAILED ([thread-unsafe]) [100%]"
    report = read(tmp_path, session(*lines, closing="2 passed in 0.1s"))
    assert (list(messages(report)), report.totals.total) == (["a.py::test_b"], 2)
