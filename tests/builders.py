"""Builds small reports, and judges and records them."""

from collections import defaultdict
from dataclasses import replace
from datetime import date
from pathlib import Path
from typing import NamedTuple

from xputriage.compare.gate import apply_gate
from xputriage.history import add_history
from xputriage.known_failures.loading import parse_known
from xputriage.model.causes import Failure, Group
from xputriage.model.history import BranchRef
from xputriage.model.ids import NodeId
from xputriage.model.report import Report
from xputriage.model.results import Suite
from xputriage.rules import load_rules

TODAY = date(2027, 1, 15)
FILE = "tests/test_a.py"
OUTCOMES = {".": "passed", "s": "skipped", "x": "xfailed", "r": "flaky"}
_RULES = load_rules()


class Error(NamedTuple):
    """How a test fails, and the group that it is put in. `others` are its further errors."""

    group: str
    message: str
    rule: str | None = None
    category: str = "other"
    evidence: str = ""
    location: str = ""
    others: tuple = ()
    title: str = ""
    outcome: str = "failed"

    @property
    def kind(self):
        """Its group, without failures."""
        group = Group(self.group, self.rule, self.category, self.title or self.message)
        if not self.rule:
            return group
        # A built-in rule of this id, or else one of the same category, lends its traits.
        alike = (rule for rule in _RULES if rule.category == self.category and not rule.family)
        rule = _RULES.get(self.rule) or next(alike)
        return replace(group, family=rule.family, strikes_anywhere=rule.strikes_anywhere)


MEMORY = Error("memory", "OutOfMemoryError: tried to allocate 20 MiB", "memory", "out-of-memory")
LOST = Error("lost", "RuntimeError: UR_RESULT_ERROR_DEVICE_LOST", "lost", "device-lost")


def full_id(test, scope=FILE):
    """Return the node id for a test's name. A node id or a placeholder stays as it is."""
    if ".py" in test or test.startswith("("):
        return test
    return f"{scope}::{test}"


def passes(count, start=0):
    """Return so many passing tests."""
    return {f"test_ok[{n}]": "passed" for n in range(start, start + count)}


def suite(tests, name="unit", scope=FILE, **fields):
    """Return a suite and its errors. `tests` maps a name or node id to an outcome or an `Error`."""
    outcomes = defaultdict(dict)
    errors = {}
    for test, result in tests.items():
        test_id = full_id(test, scope)
        if isinstance(result, Error):
            errors[test_id] = result
            result = result.outcome
        test_scope, test_name = NodeId.parse(test_id)
        outcomes[test_scope][test_name] = result
    classnames = {
        path: path.replace(".py", "").replace("/", ".").replace("::", ".") for path in outcomes
    }
    return Suite(name, tests=dict(outcomes), classnames=classnames, **fields), errors


def run(*suites, problems=(), source="r.xml"):
    """Return a report. Each of `suites` is a `suite(...)`, or the tests of one."""
    built_suites = []
    errors_by_group = {}
    failures = defaultdict(list)
    for given in suites:
        if isinstance(given, dict):
            given = suite(given)
        built_suite, errors = given
        built_suites.append(built_suite)
        for test_id, error in errors.items():
            errors_by_group[error.group] = error
            failures[error.group].append(_make_failure(test_id, built_suite, error, source))
    return Report(
        problems=tuple(problems),
        groups=tuple(
            replace(error.kind, failures=tuple(failures[group_id]))
            for group_id, error in errors_by_group.items()
        ),
        sources=(source,),
        suites=tuple(built_suites),
    )


def _make_failure(test_id, built_suite, error, source):
    return Failure(
        test_id,
        *built_suite.key,
        outcome=error.outcome,
        source=source,
        message=error.message,
        evidence=error.evidence or error.message,
        location=error.location,
        further_errors=tuple(
            other.kind.make_error(other.message, "", "", ()) for other in error.others
        ),
    )


def listed(text, name="known.txt"):
    """Return the known failures of a list with this text."""
    return parse_known(text, Path(name))


def judge(report, known=None, baseline=None, expect=(), max_shrink=None, **options):
    """Return the report after the gate. `known` may be the text of a list."""
    if isinstance(known, str):
        known = listed(known)
    return apply_gate(report, known, baseline, expect, max_shrink, today=TODAY, **options)


def statuses(report):
    """Map the name of each failing test to its status."""
    return {failure.test.name or failure.id: failure.status for failure in report.failures()}


def only(report):
    """Return a report's one failure."""
    (failure,) = report.failures()
    return failure


def stale(report):
    """Return the entries that excused nothing, each with the reason."""
    return [(entry.entry, entry.reason) for entry in report.comparison.stale_entries]


def night(day, results, name="language", device="PVC", versions=None, **fields):
    """A run on a day of January 2026. `results` maps ids to marks, or is test_0's mark and so on.

    A mark is one of `OUTCOMES`, a space for a test that is absent, or else a cause's id.
    """
    if isinstance(results, str):
        results = {f"test_a.py::test_{i}": mark for i, mark in enumerate(results) if mark != " "}
    tests = {
        test: OUTCOMES.get(mark) or Error(mark, f"Error {mark}", title=f"Cause {mark}")
        for test, mark in results.items()
    }
    if day:
        fields.setdefault("started", f"2026-01-{day:02}T01:00:00+00:00")
    name = fields.pop("suite", name)
    return run(suite(tests, name, device=device, versions=versions or {}, **fields))


def together(*reports):
    """Return one report with all of these reports' suites."""
    groups = {}
    for report in reports:
        for group in report.groups:
            if group.id in groups:
                group = replace(group, failures=groups[group.id].failures + group.failures)
            groups[group.id] = group
    suites = tuple(suite for report in reports for suite in report.suites)
    return Report(groups=tuple(groups.values()), suites=suites)


def record(database, *reports, commit="", **line):
    """Record the reports in order, and return the last one's history."""
    for report in reports:
        recorded = add_history(report, database, commit, BranchRef(**line))
        assert recorded.history is not None, recorded.warnings
    return recorded.history


def nights(database, *results):
    """Record a `night` for each of the results, and return the last one's history."""
    return record(database, *(night(day, marks) for day, marks in enumerate(results, 1)))


def day_of(past):
    """Return the day of the month of a past run, if there is one."""
    return past and int(past.started[8:10])


def difference(size):
    """PyTorch's message for a wrong result, with tolerances of 1e-05."""
    return (
        "AssertionError: Tensor-likes are not close!\n\nMismatched elements: 1 / 10 (10.0%)\n"
        f"Greatest absolute difference: {size} at index (0,) (up to 1e-05 allowed)\n"
        f"Greatest relative difference: {size} at index (0,) (up to 1e-05 allowed)"
    )
