"""Builds small reports, and judges them."""

from collections import defaultdict
from datetime import date
from pathlib import Path
from typing import NamedTuple

from xputriage.gate.statuses import apply_gate
from xputriage.known.loading import parse_known
from xputriage.model.causes import Failure, Group
from xputriage.model.report import Report
from xputriage.model.results import Suite, split_node_id

TODAY = date(2027, 1, 15)
FILE = "tests/test_a.py"


class Error(NamedTuple):
    group: str
    message: str
    rule: str | None = None
    category: str = "other"
    evidence: str = ""
    location: str = ""
    others: tuple = ()


MEMORY = Error("memory", "OutOfMemoryError: tried to allocate 20 MiB", "memory", "out-of-memory")
LOST = Error("lost", "RuntimeError: UR_RESULT_ERROR_DEVICE_LOST", "lost", "device-lost")


def full_id(test):
    return test if ".py" in test or test.startswith("(") else f"{FILE}::{test}"


def passes(count, start=0):
    return {f"test_ok[{n}]": "passed" for n in range(start, start + count)}


def suite(tests, name="unit", **fields):
    """`tests` maps a name or node id to an outcome or an `Error`."""
    outcomes, errors = defaultdict(dict), {}
    for test, result in tests.items():
        scope, test_name = split_node_id(full_id(test))
        outcomes[scope][test_name] = "failed" if isinstance(result, Error) else result
        if isinstance(result, Error):
            errors[full_id(test)] = result
    classnames = {s: s.replace(".py", "").replace("/", ".").replace("::", ".") for s in outcomes}
    return Suite(name, tests=dict(outcomes), classnames=classnames, **fields), errors


def run(*suites, problems=()):
    """Each of `suites` is a `suite(...)`, or the tests of one."""
    built = [suite(each) if isinstance(each, dict) else each for each in suites]
    failures, kinds = defaultdict(list), {}
    for own, errors in built:
        for test_id, error in errors.items():
            kinds[error.group] = error
            failure = Failure(
                test_id,
                *own.key,
                message=error.message,
                evidence=error.evidence or error.message,
                location=error.location,
                other_errors={other.group: other.message for other in error.others},
            )
            failures[error.group].append(failure)
    groups = tuple(
        Group(key, kind.rule, kind.category, kind.message, failures=tuple(failures[key]))
        for key, kind in kinds.items()
    )
    return Report(problems, groups=groups, sources=("r.xml",), suites=tuple(s for s, _ in built))


def listed(text, name="known.txt"):
    return parse_known(text, Path(name))


def judge(report, known=None, baseline=None, expect=(), max_shrink=5.0):
    known = listed(known) if isinstance(known, str) else known
    return apply_gate(report, known, baseline, expect, max_shrink, today=TODAY)


def statuses(report):
    return {split_node_id(f.id)[1] or f.id: f.status for f in report.failures()}


def only(report):
    (failure,) = report.failures()
    return failure


def stale(report):
    return [(entry.entry, entry.reason) for entry in report.comparison.stale_entries]
