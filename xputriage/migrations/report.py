"""Fills in what reports of release c4764f0 say only in words. No other code knows those words."""

import re
from dataclasses import replace
from typing import Any

import msgspec

from xputriage.messages.tracebacks import is_death
from xputriage.model.causes import Failure, Group, StatusKind
from xputriage.model.platform import detect_system
from xputriage.model.problems import Problem
from xputriage.model.report import Report

_FAMILIES = (
    ("accuracy-marginal", "accuracy-mismatch", "accuracy-gross"),
    ("accuracy-non-finite", "accuracy-unexpected-nan"),
)
_STRIKE_ANYWHERE = {"device-lost", "out-of-memory", "timeout", "crash", "distributed-peer-lost"}
_SUITE = re.compile(r"suite (.*?)(?: (?:in|on) .*)?")


def upgrade_report(report: Report, document: dict[str, Any]) -> Report:
    """`document` is the JSON that `report` was loaded from, with the keys that the model lacks."""
    by_id = {group.id: _with_traits(group) for group in report.groups}
    groups = []
    for group, saved_group in zip(report.groups, document["groups"], strict=True):
        failures = tuple(
            _failure(failure, saved.get("other_errors", {}), by_id)
            for failure, saved in zip(group.failures, saved_group.get("failures", ()), strict=True)
        )
        groups.append(replace(_with_traits(group), failures=failures))
    return replace(
        report,
        problems=tuple(_problem(problem, is_warning=False) for problem in report.problems),
        warnings=tuple(_problem(warning, is_warning=True) for warning in report.warnings),
        groups=tuple(groups),
        suites=tuple(replace(s, os=detect_system(s.versions.get("os", ""))) for s in report.suites),
    )


def _with_traits(group: Group) -> Group:
    is_assertion = group.category == "crash" and "Assertion" in group.evidence
    return replace(
        group,
        family=next((family for family in _FAMILIES if group.id in family), ()),
        strikes_anywhere=not is_assertion and bool(_STRIKE_ANYWHERE & {group.category, group.rule}),
    )


def _failure(failure: Failure, other_errors: object, groups: dict[str, Group]) -> Failure:
    further = tuple(
        (groups.get(cause) or _with_traits(Group(cause))).error(message, "", "", ())
        for cause, message in msgspec.convert(other_errors, dict[str, str]).items()
    )
    kind, crashed = _status_kind(failure), is_death(failure.message)
    return replace(failure, status_kind=kind, crashed=crashed, further_errors=further)


def _status_kind(failure: Failure) -> StatusKind:
    is_listed = failure.status_reason.startswith("listed ")
    if failure.status == "changed":
        # In doubt, the kind that no plain entry undoes.
        return "listed-otherwise" if is_listed else "otherwise-in-baseline"
    if failure.status == "known":
        return "listed" if is_listed else "same-in-baseline"
    return "void-entry" if failure.status_reason else ""


def _problem(problem: Problem, is_warning: bool) -> Problem:
    if problem.step == "known" and not is_warning:
        return replace(problem, kind="list-unavailable")
    if problem.step == "baseline" and problem.source == "baseline":
        return replace(problem, kind="unfit-baseline")
    suite = _SUITE.fullmatch(problem.source) if problem.step in ("count", "baseline") else None
    return replace(problem, suite=suite[1]) if suite else problem
