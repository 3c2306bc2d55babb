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
        """A rule of the pack, or else one of the same category, lends its traits."""
        alike = (rule for rule in _RULES if rule.category == self.category)
        rule = self.rule and (_RULES.get(self.rule) or next(r for r in alike if not r.family))
        traits = {"family": rule.family, "strikes_anywhere": rule.strikes_anywhere} if rule else {}
        return Group(self.group, self.rule, self.category, self.title or self.message, **traits)


MEMORY = Error("memory", "OutOfMemoryError: tried to allocate 20 MiB", "memory", "out-of-memory")
LOST = Error("lost", "RuntimeError: UR_RESULT_ERROR_DEVICE_LOST", "lost", "device-lost")


def full_id(test, scope=FILE):
    return test if ".py" in test or test.startswith("(") else f"{scope}::{test}"


def passes(count, start=0):
    return {f"test_ok[{n}]": "passed" for n in range(start, start + count)}


def suite(tests, name="unit", scope=FILE, **fields):
    """`tests` maps a name or node id to an outcome or an `Error`."""
    outcomes, errors = defaultdict(dict), {}
    for test, result in tests.items():
        own, test_name = NodeId.parse(full_id(test, scope))
        outcomes[own][test_name] = result.outcome if isinstance(result, Error) else result
        if isinstance(result, Error):
            errors[full_id(test, scope)] = result
    classnames = {s: s.replace(".py", "").replace("/", ".").replace("::", ".") for s in outcomes}
    return Suite(name, tests=dict(outcomes), classnames=classnames, **fields), errors


def run(*suites, problems=(), source="r.xml"):
    """Each of `suites` is a `suite(...)`, or the tests of one."""
    built = [suite(each) if isinstance(each, dict) else each for each in suites]
    failures, kinds = defaultdict(list), {}
    for own, errors in built:
        for test_id, error in errors.items():
            kinds[error.group] = error
            failure = Failure(
                test_id,
                *own.key,
                error.outcome,
                source,
                message=error.message,
                evidence=error.evidence or error.message,
                location=error.location,
                further_errors=tuple(o.kind.error(o.message, "", "", ()) for o in error.others),
            )
            failures[error.group].append(failure)
    groups = tuple(
        replace(error.kind, failures=tuple(failures[key])) for key, error in kinds.items()
    )
    return Report(
        tuple(problems), groups=groups, sources=(source,), suites=tuple(s for s, _ in built)
    )


def listed(text, name="known.txt"):
    return parse_known(text, Path(name))


def judge(report, known=None, baseline=None, expect=(), max_shrink=None, **options):
    known = listed(known) if isinstance(known, str) else known
    return apply_gate(report, known, baseline, expect, max_shrink, today=TODAY, **options)


def statuses(report):
    return {f.test.name or f.id: f.status for f in report.failures()}


def only(report):
    (failure,) = report.failures()
    return failure


def stale(report):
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
    fields.setdefault("started", f"2026-01-{day:02}T01:00:00+00:00" if day else "")
    name = fields.pop("suite", name)
    return run(suite(tests, name, device=device, versions=versions or {}, **fields))


def together(*reports):
    """One run with all of these suites."""
    groups = {}
    for group in (group for report in reports for group in report.groups):
        earlier = groups[group.id].failures if group.id in groups else ()
        groups[group.id] = replace(group, failures=earlier + group.failures)
    suites = tuple(suite for report in reports for suite in report.suites)
    return Report(groups=tuple(groups.values()), suites=suites)


def record(database, *reports, commit="", **line):
    """Record the reports in order, and return the last one's history."""
    for report in reports:
        recorded = add_history(report, database, commit, BranchRef(**line))
        assert recorded.history is not None, recorded.warnings
    return recorded.history


def nights(database, *results):
    return record(database, *(night(day, marks) for day, marks in enumerate(results, 1)))


def day_of(past):
    return past and int(past.started[8:10])


def difference(size):
    """PyTorch's message for a wrong result, with tolerances of 1e-05."""
    return (
        "AssertionError: Tensor-likes are not close!\n\nMismatched elements: 1 / 10 (10.0%)\n"
        f"Greatest absolute difference: {size} at index (0,) (up to 1e-05 allowed)\n"
        f"Greatest relative difference: {size} at index (0,) (up to 1e-05 allowed)"
    )
