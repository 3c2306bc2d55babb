"""The check of an existing list against a run."""

from dataclasses import replace

import pytest

from tests.builders import FILE, LOST, MEMORY, TODAY, listed, run
from xputriage.known_failures.checking import check_list
from xputriage.model.problems import Problem

RUN = run({"test_a[1]": MEMORY, "test_a[2]": MEMORY, "test_a[3]": "passed", "test_b": LOST})


def findings(text, report=RUN):
    check = check_list(listed(text), report, TODAY)
    return [(finding.source.partition(":")[2], finding.kind) for finding in check.findings]


def test_a_dead_regex_does_not_hide_behind_a_live_one():
    assert findings(f'{FILE}::test_a[r"1"]@regexp\n{FILE}::test_a[r"9"]@regexp') == [("2", "dead")]


def test_each_kind_of_finding():
    text = "test_a\ntest_a[3]\ntest_b\ntest_b # why\n"
    assert findings(text) == [("1", "too wide"), ("2", "passes"), ("4", "ignored")]
    assert findings("- {tests: test_b, expires: 2020-01-01}") == [("1", "expired")]
    assert findings('skip_dict = {"test_a.py": ("_A[", "test_z")}') == [
        ("1", "too wide"),
        ("1", "dead"),
    ]


def test_a_path_that_the_plugin_would_not_match_is_dead():
    text = f"test_a.py::test_b\ntests\\test_a.py::test_b\n{FILE}::test_b\npython/{FILE}::test_b"
    assert findings(text) == [("1", "dead"), ("2", "dead")]


@pytest.mark.parametrize(
    ("text", "report"),
    [
        ("test_a", run({"test_a": "skipped"})),
        ('skip_dict = {"test_a.py": ("test_removed",)}', RUN),
        ("test_lost", replace(RUN, problems=(Problem("r.xml", "cut short"),))),
    ],
)
def test_the_check_says_when_the_run_shows_nothing(text, report):
    check = check_list(listed(text), report, TODAY)
    assert (check.findings, check.untested) == ((), 1)
    assert "The run says nothing about 1 of them" in list(check.lines())[-1]
