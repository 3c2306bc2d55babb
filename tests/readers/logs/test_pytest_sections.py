"""Failures' sections and the summary. They must agree with the JUnit of the same run."""

import pytest

import xputriage
from tests.readers.logs.consoles import (
    PLUGIN_SUITE,
    assert_agree,
    causes,
    console,
    messages,
    read,
    triage_three_ways,
)
from tests.support import FIXTURES, write


@pytest.mark.slow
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


@pytest.mark.slow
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
    assert_agree(*triage_three_ways(tmp_path, MISLEADING, options, CI=ci))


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


@pytest.mark.slow
@pytest.mark.parametrize("options", ["-v -rA", "-q", "-sv"])
def test_pytest_inside_a_test_is_only_output(tmp_path, options):
    assert_agree(*triage_three_ways(tmp_path, NESTING, options))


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


@pytest.mark.slow
@pytest.mark.parametrize("options", ["", "-q", "-v", "-v -n1"])
def test_subtests(tmp_path, options):
    assert_agree(*triage_three_ways(tmp_path, SUBTESTS, options))


@pytest.mark.slow
def test_doctests(tmp_path):
    source = '"""\n>>> 1\n2\n"""\ndef f():\n    """\n    >>> 1\n    3\n    """\n'
    assert_agree(*triage_three_ways(tmp_path, source, "--doctest-modules -v"))


CRASHING = """
import os, pytest

def test_fine(): ...

@pytest.mark.xdist_group("gpu")
@pytest.mark.parametrize("v", [1, 2])
def test_grouped(v): assert v == 1

def test_abort(): os.abort()
"""


@pytest.mark.slow
def test_a_group_is_no_part_of_an_id(tmp_path):
    reports = triage_three_ways(tmp_path, CRASHING, "-n1 -v --dist loadgroup -k grouped")
    assert_agree(*reports)
    assert list(causes(reports[0])) == ["test_a.py::test_grouped[2]"]


@pytest.mark.slow
def test_the_report_spells_a_name_better_than_its_log(tmp_path):
    source = "import pytest\n@pytest.mark.parametrize('v', ['x] - y['])\ndef test_a(v): assert 0"
    reported, _, joined = triage_three_ways(tmp_path, source, "--tb=no")
    assert_agree(reported, joined)


SECTION = """\
____________________________ CommTest.test_unwaited ____________________________
[gw0] linux -- Python 3.10.18 /usr/bin/python
Traceback (most recent call last):
  File "tests/test_comm.py", line 9, in test_unwaited
    wait()
RuntimeError: the whole message
"""


@pytest.mark.parametrize(
    "rest", ["", "FAILED tests/test_comm.py::CommTest::test_unwaited - R...\n"]
)
def test_a_section_with_no_heading(tmp_path, rest):
    assert messages(read(tmp_path, SECTION + rest)) == {
        "tests/test_comm.py::CommTest::test_unwaited": "RuntimeError: the whole message"
    }


@pytest.mark.slow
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
    write(tmp_path / "test_a.py", PLUGIN_SUITE)
    logged = read(tmp_path, console(tmp_path, f"{options} --junitxml=run.xml"))
    reported = xputriage.triage(tmp_path / "run.xml")
    assert (causes(logged), logged.totals) == (causes(reported), reported.totals)
    assert not logged.problems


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
        (
            PASTED.format("/ci/test_base.py") + HINT.format("test/nn/test_t.py"),
            " test/nn/",
        ),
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
