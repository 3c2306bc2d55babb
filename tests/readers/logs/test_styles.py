"""A log must say what the JUnit of the same run says, alone and joined to it."""

import pytest

import xputriage
from tests.readers.logs.consoles import causes, console, messages, read
from tests.support import write

pytestmark = pytest.mark.slow

MISLEADING = """
import logging, pytest, unittest

@pytest.mark.parametrize("v", ["a - b", "PASSED now", "a@b"])
def test_odd(v):
    print("_____ not_a_title _____", "....", sep="\\n")
    raise ValueError("odd\\nFAILED other.py::test_ghost - quoted\\nlast")

@pytest.fixture
def noisy():
    yield
    print("status of the server: FAILED")

def test_fine(noisy):
    print("!!!!!!! Segfault encountered !!!!!!!", "Fetching", "3 passed in 0.1s", sep="\\n")
    logging.getLogger("x").error("it FAILED")

@pytest.fixture
def late():
    yield
    raise OSError("teardown broke")

def test_teardown(late): ...
def test_both(late): raise TypeError("call broke")
def test_same_title(missing): ...

@pytest.mark.skip(reason="a reason that goes on " * 9 + "FAILED")
def test_skipped(): ...

@pytest.mark.xfail(reason="known ERROR")
def test_xfail(): raise ValueError

class TestXPU(unittest.TestCase): ...
for name in ("test_dim_-1_xpu", "test_dim_-2_xpu", "test_shape_(1, 2)_xpu"):
    setattr(TestXPU, name, lambda self: {}["key"])
"""
NESTING = """
import subprocess, sys

def inner(folder, *options):
    (folder / "test_inner.py").write_text("def test_in(): assert 0\\ndef test_in_ok(): ...")
    return subprocess.run([sys.executable, "-m", "pytest", *options], cwd=folder).returncode

def test_first(): raise IndexError("first")
def test_expects_a_failure(tmp_path): assert inner(tmp_path) == 1
def test_runs(tmp_path): assert inner(tmp_path, "-v") == 0, "inner failed"
def test_runs_quietly(tmp_path): assert inner(tmp_path, "-q") == 0, "quiet one failed"
def test_last(): raise KeyError("last")
"""
SUBTESTS = """
import unittest

class TestParts(unittest.TestCase):
    def test_parts(self):
        for i in range(3):
            with self.subTest("shape [x]", i=i):
                self.assertEqual(i, 0)

def test_fixture(subtests):
    for i in range(2):
        with subtests.test(shape=(i, 2)):
            assert i == 0

def test_fine(): ...
"""
CRASHING = """
import os, pytest

def test_fine(): ...

@pytest.mark.xdist_group("gpu")
@pytest.mark.parametrize("v", [1, 2])
def test_grouped(v): assert v == 1

def test_abort(): os.abort()
"""


def three_ways(tmp_path, source, options, **env):
    write(tmp_path / "test_a.py", source)
    logged = read(tmp_path, console(tmp_path, f"{options} --junitxml=logs/run.xml", **env))
    return xputriage.triage(tmp_path / "logs/run.xml"), logged, xputriage.triage(tmp_path / "logs")


def assert_agree(reported, *others):
    assert reported.groups
    for other in others:
        assert (causes(other), other.problems) == (causes(reported), ())
        assert (other.totals.total, other.totals.passed) == (
            reported.totals.total,
            reported.totals.passed,
        )


@pytest.mark.parametrize(
    ("options", "ci"),
    [
        ("", "true"),
        ("-vv -rA", "true"),
        ("-q -ra", ""),
        ("-sv", ""),
        ("-s", ""),
        ("-v -rN", ""),
        ("-rf", ""),
        ("-v -o log_cli=true -o console_output_style=times", ""),
        ("-n2 -sv --dist worksteal", ""),
    ],
)
def test_output_that_looks_like_pytest_misleads_nobody(tmp_path, options, ci):
    write(tmp_path / "sub dir/test_b.py", "def test_same_title(): raise IndexError('other file')")
    assert_agree(*three_ways(tmp_path, MISLEADING, options, CI=ci))


@pytest.mark.parametrize("options", ["-v -rA", "-q", "-sv"])
def test_pytest_inside_a_test_is_only_output(tmp_path, options):
    assert_agree(*three_ways(tmp_path, NESTING, options))


@pytest.mark.parametrize("options", ["", "-q", "-v", "-v -n1"])
def test_subtests(tmp_path, options):
    assert_agree(*three_ways(tmp_path, SUBTESTS, options))


def test_doctests(tmp_path):
    source = '"""\n>>> 1\n2\n"""\ndef f():\n    """\n    >>> 1\n    3\n    """\n'
    assert_agree(*three_ways(tmp_path, source, "--doctest-modules -v"))


def test_a_group_is_no_part_of_an_id(tmp_path):
    reports = three_ways(tmp_path, CRASHING, "-n1 -v --dist loadgroup -k grouped")
    assert_agree(*reports)
    assert list(causes(reports[0])) == ["test_a.py::test_grouped[2]"]


def test_a_crashed_worker_is_explained_without_verbose_lines(tmp_path):
    _, *reports = three_ways(tmp_path, CRASHING, "-n1")
    assert [causes(report)["test_a.py::test_abort"] for report in reports] == ["abort"] * 2


def test_a_quiet_run_that_dies_keeps_its_earlier_failure(tmp_path):
    write(tmp_path / "test_a.py", CRASHING)
    report = read(tmp_path, console(tmp_path, "-q"))
    assert (report.totals.passed, len(causes(report))) == (2, 2)


def test_the_report_spells_a_name_better_than_its_log(tmp_path):
    source = "import pytest\n@pytest.mark.parametrize('v', ['x] - y['])\ndef test_a(v): assert 0"
    reported, _, joined = three_ways(tmp_path, source, "--tb=no")
    assert_agree(reported, joined)


@pytest.mark.parametrize(
    ("source", "options", "whole"),
    [
        ("def test_a(): ...\ndef test_b(): assert 0", "-x", True),
        ("def test_a(): assert 0\ndef test_b(): ...", "-x", False),
        ("def test_a(): raise KeyboardInterrupt\ndef test_b(): ...", "", False),
        ("import pytest\ndef test_a(): ...\ndef test_b(): pytest.exit('bye')", "-v", False),
    ],
)
def test_a_stop_is_missing_data_only_where_tests_were_left(tmp_path, source, options, whole):
    write(tmp_path / "test_a.py", source)
    assert (not read(tmp_path, console(tmp_path, options)).problems) == whole


def test_an_error_in_collection_keeps_the_other_files_from_running(tmp_path):
    write(tmp_path / "test_a.py", "import no_such_module")
    assert not read(tmp_path, console(tmp_path)).problems
    write(tmp_path / "test_b.py", "def test_b(): ...")
    report = read(tmp_path, console(tmp_path))
    assert "no_such_module" in messages(report)["test_a.py"]
    assert "stopped early" in report.problems[0].message


def test_a_healthy_job_passes(tmp_path):
    write(tmp_path / "test_a.py", "".join(f"def test_{n}(): ...\n" for n in range(4)))
    write(tmp_path / "test_b.py", "import pytest\npytest.skip(allow_module_level=True)")
    shard = "def pytest_collection_modifyitems(items):\n    del items[2:]"
    write(tmp_path / "conftest.py", shard)
    log = console(tmp_path, "--collect-only") + "12 files in 0.3s\n" + console(tmp_path)
    report = read(tmp_path, log)
    assert (report.verdict, report.totals.passed, report.totals.skipped) == ("pass", 2, 1)
