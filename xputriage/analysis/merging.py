"""Combines reports that were triaged apart, and turns a report back into readings."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import chain
from typing import TypeVar

from xputriage.causes.grouping import fact_values, split_facts
from xputriage.inputs.fragments import Fault, Fragment
from xputriage.model.causes import Failure, Group
from xputriage.model.comparison import Comparison
from xputriage.model.report import Report, by_urgency
from xputriage.model.results import Outcome, Results, Suite, SuiteKey, overlap, split_node_id

_Item = TypeVar("_Item")


def _all(parts: Iterable[Iterable[_Item]]) -> tuple[_Item, ...]:
    return tuple(chain.from_iterable(parts))


def merge_reports(named: Sequence[tuple[str, Report]]) -> Report:
    """Shards of a suite become one. Where they share tests, their reports' names part them."""
    if len(named) == 1:
        return named[0][1]
    clashing = {
        key
        for key, parts in _by_key(report for _, report in named).items()
        if len(parts) > 1 and overlap(part.tests for part in parts)
    }
    reports = [
        with_suites(report, {s.key: _apart(s, name) for s in report.suites if s.key in clashing})
        for name, report in named
    ]
    groups: dict[str, list[Group]] = defaultdict(list)
    for group in _all(report.groups for report in reports):
        groups[group.id].append(group)
    compared = [report.comparison for report in reports if report.comparison]
    return Report(
        problems=_all(report.problems for report in reports),
        warnings=_all(report.warnings for report in reports),
        groups=by_urgency(map(_merged_group, groups.values())),
        rechecks=_all(report.rechecks for report in reports),
        comparison=_merged_comparison(compared) if compared else None,
        parameters={test: p for report in reports for test, p in report.parameters.items()},
        sources=tuple(sorted(set(_all(report.sources for report in reports)))),
        suites=tuple(_merged_suite(parts) for _, parts in sorted(_by_key(reports).items())),
    )


def _by_key(reports: Iterable[Report]) -> dict[SuiteKey, list[Suite]]:
    suites = defaultdict(list)
    for suite in _all(report.suites for report in reports):
        suites[suite.key].append(suite)
    return suites


def _merged_suite(parts: list[Suite]) -> Suite:
    if len(parts) == 1:
        return parts[0]
    tests: Results = {}
    for scope, names in _all(part.tests.items() for part in parts):
        tests.setdefault(scope, {}).update(names)
    return replace(
        parts[0],
        versions=dict(_all(part.versions.items() for part in reversed(parts))),
        started=min(filter(None, (part.started for part in parts)), default=""),
        tests=tests,
        classnames=dict(_all(part.classnames.items() for part in parts)),
        unnamed=dict(sum((Counter(part.unnamed) for part in parts), Counter[Outcome]())),
        failures_only=all(part.failures_only for part in parts),
    )


def _apart(suite: Suite, name: str) -> Suite:
    return replace(suite, folder="/".join(filter(None, (name, suite.folder))))


def with_suites(report: Report, changed: dict[SuiteKey, Suite]) -> Report:
    """Replace suites, and keep their failures pointing at them."""
    if not changed:
        return report

    def moved(failure: Failure) -> Failure:
        suite = changed.get(failure.suite_key)
        return replace(failure, device=suite.device, folder=suite.folder) if suite else failure

    groups = (replace(g, failures=tuple(map(moved, g.failures))) for g in report.groups)
    suites = (changed.get(suite.key, suite) for suite in report.suites)
    return replace(report, groups=tuple(groups), suites=tuple(suites))


def _merged_group(parts: list[Group]) -> Group:
    if len(parts) == 1:
        return parts[0]
    failures = _all(part.failures for part in parts)
    shared, varying = split_facts(fact_values(failures), failures)
    return replace(
        parts[0],
        facts=shared,
        varying_facts=varying,
        conditions=(),
        reproduce="; ".join(dict.fromkeys(part.reproduce for part in parts if part.reproduce)),
        failures=failures,
    )


def _merged_comparison(parts: list[Comparison]) -> Comparison:
    # An entry that excused nothing in one report may have been used in another.
    everywhere = set.intersection(*(set(part.stale_entries) for part in parts))
    stale = [entry for entry in parts[0].stale_entries if entry in everywhere]
    return Comparison(_all(p.fixed for p in parts), _all(p.missing for p in parts), tuple(stale))


def readings_of(report: Report) -> list[Fragment]:
    """Undo the grouping, so that other rules can be applied."""
    readings = {
        suite.key: Fragment("", *suite.key, tests={s: dict(n) for s, n in suite.tests.items()})
        for suite in report.suites
    }
    for f in report.failures():
        reading, key = readings[f.suite_key], split_node_id(f.id)
        first = Fault(
            f.source, f.message, f.location, f.environment, f.traceback, f.output, f.seconds
        )
        reading.fail(key, f.outcome, first)
        reading.faults[key] += (Fault(f.source, message) for message in f.other_errors.values())
        if f.follows:
            reading.after[key] = split_node_id(f.follows)
    return list(readings.values())
