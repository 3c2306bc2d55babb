"""Small reports for the writers of files."""

from dataclasses import replace

from hypothesis import strategies as st

from xputriage.model.causes import Failure, Group
from xputriage.model.report import Problem, Report
from xputriage.model.results import Suite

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
    device, folder = suite_fields.get("device", ""), suite_fields.get("folder", "")
    failures = tuple(
        Failure(f"{SCOPE}::{name}", suite, device, folder, outcome, "run.xml", message=message)
        for name, outcome in outcomes.items()
        if outcome in ("failed", "error")
    )
    group = Group("boom", "boom", "runtime", "It went boom", failures=failures)
    return Report(
        problems=tuple(problems),
        groups=(group,) if failures else (),
        sources=("run.xml",),
        suites=(
            Suite(suite, tests={SCOPE: outcomes}, classnames={SCOPE: CLASSNAME}, **suite_fields),
        ),
    )


def every_outcome(**fields):
    outcomes = ("passed", "flaky", "failed", "error", "skipped", "xfailed")
    return run({f"test_{outcome}": outcome for outcome in outcomes}, **fields)


def merged(*reports):
    return Report(
        groups=tuple(group for report in reports for group in report.groups),
        suites=tuple(suite for report in reports for suite in report.suites),
    )


def with_first_failure(report, **fields):
    group = report.groups[0]
    failures = (replace(group.failures[0], **fields), *group.failures[1:])
    return replace(report, groups=(replace(group, failures=failures), *report.groups[1:]))
