"""Builds small reports, and reads them."""

import xputriage
from tests.support import write
from xputriage.readers.discovery import find_sources
from xputriage.readers.dispatch import read_inputs

FAIL = '<failure message="ValueError: one">ValueError: one</failure>'
ERROR = '<error message="KeyError: two">KeyError: two</error>'
SKIP = '<skipped type="pytest.skip"/>'


def make_case(name, body="", classname="test_a", time=0):
    return f'<testcase classname="{classname}" name="{name}" time="{time}">{body}</testcase>'


def triage_cases(tmp_path, cases, header=""):
    text = f'<testsuites><testsuite name="pytest" {header}>{cases}</testsuite></testsuites>'
    return xputriage.triage(write(tmp_path / "run.xml", text))


def read_failures(path):
    """Return the failing names, and whether data is missing. It is quick enough for every byte."""
    inputs = read_inputs(find_sources([path]))
    names = set()
    is_missing = bool(inputs.problems)
    for fragment in inputs.fragments:
        names.update(test.name for test in fragment.failures)
        is_missing |= bool(fragment.problems or getattr(fragment, "unfinished", ""))
    return names, is_missing
