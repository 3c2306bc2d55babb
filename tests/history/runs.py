"""Builds small reports, one for each night of January 2026."""

from collections import defaultdict

from xputriage.history import with_history
from xputriage.model.causes import Failure, Group
from xputriage.model.report import Report
from xputriage.model.results import Suite, split_node_id

OUTCOMES = {".": "passed", "s": "skipped", "x": "xfailed", "r": "flaky"}


def night(day, results, suite="language", device="PVC", versions=None, **suite_fields):
    """`results` maps test ids to marks, or is the marks of test_0, test_1 and so on.

    A mark is one of `OUTCOMES`, a space for a test that is absent, or else a cause's id.
    """
    if isinstance(results, str):
        results = {f"test_a.py::test_{i}": mark for i, mark in enumerate(results) if mark != " "}
    tests, groups = defaultdict(dict), defaultdict(list)
    folder = suite_fields.get("folder", "")
    for test_id, mark in results.items():
        scope, name = split_node_id(test_id)
        tests[scope][name] = OUTCOMES.get(mark, "failed")
        if mark not in OUTCOMES:
            groups[mark].append(Failure(test_id, suite, device, folder, message=f"Error {mark}"))
    suite_fields.setdefault("started", f"2026-01-{day:02}T01:00:00+00:00" if day else "")
    return Report(
        groups=tuple(Group(c, title=f"Cause {c}", failures=tuple(f)) for c, f in groups.items()),
        sources=(f"{suite}.xml",),
        suites=(Suite(suite, device, versions=versions or {}, tests=dict(tests), **suite_fields),),
    )


def together(*reports):
    """One run with all of these suites."""
    groups = defaultdict(tuple)
    for report in reports:
        for group in report.groups:
            groups[group.id] += group.failures
    return Report(
        groups=tuple(Group(c, title=f"Cause {c}", failures=f) for c, f in groups.items()),
        suites=tuple(suite for report in reports for suite in report.suites),
    )


def record(database, *reports, commit=""):
    """Record the reports in order, and return the last one's history."""
    for report in reports:
        recorded = with_history(report, database, commit)
        assert recorded.history is not None, recorded.warnings
    return recorded.history


def nights(database, *results):
    return record(database, *(night(day, marks) for day, marks in enumerate(results, 1)))


def day_of(run):
    return run and int(run.started[8:10])
