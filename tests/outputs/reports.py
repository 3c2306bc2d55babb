"""Small reports for the writers of files."""

from dataclasses import replace

from hypothesis import strategies as st

from tests import builders
from xputriage.model.problems import Problem
from xputriage.model.results import FAILING

SCOPE = "test/test_ops.py::TestOps"
CLASSNAME = "test.test_ops.TestOps"
CUT_SHORT = Problem("op_ut.xml", "The file is cut short.")
ODD_TEXT = st.lists(
    st.sampled_from([*"a é,;|\"'<&=+-@`\t\r\n\0\x1b\ud800\ufffe", "---", "]]>", "><testcase "]),
    min_size=1,
    max_size=6,
).map("".join)


def run(outcomes, suite="op_ut", message="RuntimeError: boom", problems=(), **suite_fields):
    """One suite whose failures share a cause. `outcomes` maps test names to outcomes."""
    boom = builders.Error("boom", message, "boom", "runtime", title="It went boom")
    tests = {
        f"{SCOPE}::{name}": boom._replace(outcome=outcome) if outcome in FAILING else outcome
        for name, outcome in outcomes.items()
    }
    part = builders.suite(tests, suite, **suite_fields)
    return builders.run(part, problems=problems, source="run.xml")


def every_outcome(**fields):
    outcomes = ("passed", "flaky", "failed", "error", "skipped", "xfailed")
    return run({f"test_{outcome}": outcome for outcome in outcomes}, **fields)


def change_first_failure(report, **fields):
    group = report.groups[0]
    failures = (replace(group.failures[0], **fields), *group.failures[1:])
    return replace(report, groups=(replace(group, failures=failures), *report.groups[1:]))
