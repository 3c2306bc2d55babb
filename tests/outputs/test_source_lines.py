"""The line that failed, and tracebacks without the runner's frames."""

import subprocess
import sys
from dataclasses import replace

import pytest

import xputriage
from tests.support import write
from xputriage.github.context import GitHubContext
from xputriage.github.issue_drafts import draft_issue
from xputriage.outputs import render
from xputriage.outputs.source_lines import describe_failing_line, drop_runner_frames

LIBRARY = "def pick(table):\n    return table['target']\n"
TESTS = """
import unittest, pytest, shapes

@pytest.mark.parametrize("size", [1, 2])
def test_pick(size):
    shapes.pick({})

class TestSum(unittest.TestCase):
    def test_sum(self):
        self.assertEqual(1 + 1, 3)
"""
RUNNERS = ("_pytest/", "pluggy/", "unittest/")


@pytest.mark.slow
@pytest.mark.parametrize("style", ["--tb=auto", "--tb=short", "--tb=native", "--full-trace"])
def test_every_style_shows_the_line_and_not_the_runner(tmp_path, style):
    write(tmp_path / "shapes.py", LIBRARY)
    write(tmp_path / "test_a.py", TESTS)
    command = [sys.executable, "-m", "pytest", style, "--junitxml=r.xml"]
    subprocess.run(command, cwd=tmp_path, capture_output=True, check=False)
    report = xputriage.triage(tmp_path / "r.xml")
    in_library, in_test = report.groups
    line = "shapes.py:2 in pick: return table['target']"
    assert describe_failing_line(in_library) == line
    assert describe_failing_line(in_test).startswith("test_a.py:10 in test_sum")
    assert all(line in render(report, output) for output in ("terminal", "markdown", "html"))
    for group in report.groups:
        body = draft_issue(report, group, GitHubContext()).body
        traceback = body.partition("<summary>Traceback")[2].partition("</details>")[0]
        assert group.example.message in traceback
        assert "test_a.py" in traceback
        assert not any(runner in traceback for runner in RUNNERS)


def test_a_crashs_stack_loses_the_runner_unless_that_is_all_of_it():
    start = "Fatal Python error: Aborted\n"
    test = '  File "/ci/test_a.py", line 3 in test_a\n'
    runner = '  File "/env/site-packages/pluggy/_hooks.py", line 512 in __call__\n'
    assert drop_runner_frames(start + test + runner) == start + test
    assert drop_runner_frames(start + runner) == start + runner


@pytest.mark.parametrize(
    ("functions", "line"), [("aab", "lib.py:1 in a (2 of 3): a()"), ("ab", "")]
)
def test_a_line_is_shown_only_where_it_is_true_of_most(tmp_path, functions, line):
    cases = "".join(
        f'<testcase classname="test_a" name="test_a[{number}]"><failure>'
        f"lib.py:1: in {name}\n    {name}()\nE   KeyError: 1</failure></testcase>"
        for number, name in enumerate(functions)
    )
    report = xputriage.triage(write(tmp_path / "r.xml", f"<testsuite>{cases}</testsuite>"))
    group = replace(report.groups[0], failures=tuple(report.failures()))
    assert describe_failing_line(group) == line
