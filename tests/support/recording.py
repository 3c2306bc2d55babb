"""Suites that kill their process, and ways to record them."""

import os
import re
import shlex
import sys
from textwrap import dedent

import pytest

from tests.support import run_pytest, write, xputriage
from xputriage import triage

# Another Python, such as one with pytest 7 and without xputriage, can run the suites of `run`.
PYTHON = os.environ.get("XPUTRIAGE_TEST_PYTHON", sys.executable)
PYTEST = [PYTHON, "-m", "pytest", "-p", "no:cacheprovider", "-p", "no:hypothesispytest"]
PRELUDE = """
import ctypes, os, pathlib, signal, sys, time
import pytest

PAGE_FAULT = b"Segmentation fault from GPU at 0xff00000917b81000, ctx_id: 1 (CCS), aborting.\\n"
lost = []

def segfault():
    # On Windows, ctypes turns a fault inside a call into an exception. This is no call.
    ctypes.c_int.from_address(8).value

def lose_device():
    lost.append(True)
    use_device()

def use_device():
    if lost:
        raise RuntimeError("level_zero backend failed with error: 20 (UR_RESULT_ERROR_DEVICE_LOST)")

def first_time(name):
    mark = pathlib.Path(name)
    return not mark.exists() and not mark.touch()
"""


def suite(folder, code, name="test_a.py"):
    """Write a test file that can use the names of PRELUDE."""
    write(folder / "pytest.ini", "[pytest]\n")
    return write(folder / name, PRELUDE + dedent(code))


def record(folder, *options, env=None):
    """Run pytest with the plugin alone."""
    plugins = "-p", "xputriage.recorder", "-p", "no:hypothesispytest"
    return run_pytest(folder, *plugins, "--xputriage=out", *options, env=env)


def run(folder, *options, ours=(), command=PYTEST, env=None):
    """Return the ended `xputriage run`, and the report of its folder."""
    done = xputriage("run", "--out", "out", *ours, "--", *command, *options, cwd=folder, env=env)
    assert "Internal error" not in done.stderr, done.stderr
    return done, triage(folder / "out") if (folder / "out").exists() else None


def script(text):
    """Return the command for a shell script, in which PYTEST starts pytest."""
    if sys.platform == "win32":
        pytest.skip("needs a POSIX shell")
    return ["bash", "-c", re.sub(r"\bPYTEST\b", shlex.join(PYTEST), text)]


def outcomes(report):
    """Return each test's outcome, by the test's name."""
    by_name = {}
    for part in report.suites:
        for test, outcome in part.results():
            by_name[test.name or test.scope] = outcome
    return by_name


def causes(report):
    """Return each failure's rule, by the test's name."""
    by_name = {}
    for group in report.groups:
        for failure in group.failures:
            by_name[failure.test.name or failure.id] = group.rule
    return by_name


def kinds(report):
    """Return the kinds of the report's problems."""
    return sorted(problem.kind for problem in report.problems)
