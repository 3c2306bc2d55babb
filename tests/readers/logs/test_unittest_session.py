"""Logs of unittest."""

import subprocess
import sys

import pytest

import xputriage
from tests.readers.logs.consoles import (
    causes,
    read,
)
from tests.support import run_pytest, write

UNITTEST_SUITE = '''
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
    write(tmp_path / "test_u.py", UNITTEST_SUITE)
    done = subprocess.run(
        [sys.executable, "-u", *arguments],
        cwd=tmp_path,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        check=False,
    )
    return xputriage.triage(write(tmp_path / "run.log", done.stdout), root=tmp_path, shell="posix")


@pytest.mark.slow
@pytest.mark.parametrize("command", ["test_u.py", "test_u.py -v", "-m unittest -v test_u"])
def test_real_unittest(tmp_path, command):
    report = run_unittest(tmp_path, *command.split())
    assert {f.reproduce: g.category for g in report.groups for f in g.failures} == {
        "python -m pytest test_u.py::TestA::test_error": "kernel-build",
        "python -m pytest test_u.py::TestA::test_parts": "other",
    }
    assert (report.totals.passed, report.totals.skipped, report.problems) == (2, 1, ())


@pytest.mark.slow
def test_unittest_that_dies(tmp_path, monkeypatch):
    monkeypatch.setenv("DIE", "1")
    report = run_unittest(tmp_path, "-X", "faulthandler", "test_u.py", "-v")
    assert causes(report)["TestA::test_zap"] == "abort"
    assert report.problems


@pytest.mark.slow
def test_a_module_that_unittest_cannot_import_is_no_pass(tmp_path):
    report = run_unittest(tmp_path, "-m", "unittest", "test_u", "test_absent")
    assert "test_absent.py" in causes(report)
    assert report.totals.passed == 2


@pytest.mark.parametrize("printed", ["ERROR:root:retrying", "ERROR", "ERROR: retry (again)"])
def test_logging_is_no_verdict_of_unittest(tmp_path, printed):
    log = f"test_a (m.T) ... {printed}\ntest_b (m.T) ... ok\n\nRan 2 tests in 0.1s\n\nOK\n"
    report = read(tmp_path, log)
    assert (report.verdict, report.totals.passed) == ("pass", 2)


XML_RUNNER_SUITE = """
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


@pytest.mark.slow
@pytest.mark.parametrize("verbosity", ["1", "2"])
def test_unittest_xml_reporting_and_its_log_count_once(tmp_path, verbosity):
    write(tmp_path / "test_u.py", XML_RUNNER_SUITE.replace("VERBOSITY", verbosity))
    with write(tmp_path / "out/test.log", "").open("w") as log:
        subprocess.run([sys.executable, "test_u.py"], cwd=tmp_path, stderr=log, check=False)
    report = xputriage.triage(tmp_path / "out", shell="posix")
    assert (report.totals.total, report.problems) == (4, ())
    selected = sorted(failure.reproduce.split()[-1] for failure in report.failures())
    assert selected == ["test_u.py::TestA::test_parts", "test_u.py::TestSetup"]
    assert run_pytest(tmp_path, "--collect-only", *selected).returncode == 0
