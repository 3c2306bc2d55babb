"""Fills in the keys that reports of release c4764f0 lack, from their sentences.

No other code knows those sentences.
"""

import re
from dataclasses import replace
from typing import Any

import msgspec

from xputriage.messages.tracebacks import is_death
from xputriage.model.causes import Failure, Group, StatusKind
from xputriage.model.platform import detect_system
from xputriage.model.problems import Problem
from xputriage.model.report import Report
from xputriage.model.results import Suite

_FAMILIES = (
    ("accuracy-marginal", "accuracy-mismatch", "accuracy-gross"),
    ("accuracy-non-finite", "accuracy-unexpected-nan"),
)
# The categories and rules whose errors strike anywhere.
_STRIKE_ANYWHERE = {"device-lost", "out-of-memory", "timeout", "crash", "distributed-peer-lost"}
_SUITE_SOURCE = re.compile(r"suite (.*?)(?: (?:in|on) .*)?")


def upgrade_report(report: Report, document: dict[str, Any]) -> Report:
    """Return the report with what its release did not write.

    `document` is the JSON that it was loaded from, which has keys that the model lacks.
    """
    groups = [_upgrade_group(group) for group in report.groups]
    groups_by_id = {group.id: group for group in groups}
    upgraded_groups = []
    for group, saved_group in zip(groups, document["groups"], strict=True):
        failures = tuple(
            _upgrade_failure(failure, saved.get("other_errors", {}), groups_by_id)
            for failure, saved in zip(group.failures, saved_group.get("failures", ()), strict=True)
        )
        upgraded_groups.append(replace(group, failures=failures))
    return replace(
        report,
        problems=tuple(_upgrade_problem(problem, is_warning=False) for problem in report.problems),
        warnings=tuple(_upgrade_problem(warning, is_warning=True) for warning in report.warnings),
        groups=tuple(upgraded_groups),
        suites=tuple(map(_upgrade_suite, report.suites)),
    )


def _upgrade_group(group: Group) -> Group:
    family = next((family for family in _FAMILIES if group.id in family), ())
    is_assertion = group.category == "crash" and "Assertion" in group.evidence
    may_strike_anywhere = group.category in _STRIKE_ANYWHERE or group.rule in _STRIKE_ANYWHERE
    return replace(group, family=family, strikes_anywhere=may_strike_anywhere and not is_assertion)


def _upgrade_failure(failure: Failure, other_errors: object, groups: dict[str, Group]) -> Failure:
    further_errors = []
    for group_id, message in msgspec.convert(other_errors, dict[str, str]).items():
        group = groups.get(group_id) or _upgrade_group(Group(group_id))
        further_errors.append(group.make_error(message, evidence="", location="", facts=()))
    return replace(
        failure,
        status_kind=_infer_status_kind(failure),
        crashed=is_death(failure.message),
        further_errors=tuple(further_errors),
    )


def _infer_status_kind(failure: Failure) -> StatusKind:
    is_listed = failure.status_reason.startswith("listed ")
    if failure.status == "changed":
        if is_listed:
            return "listed-otherwise"
        # In doubt, the kind that no plain entry undoes.
        return "otherwise-in-baseline"
    if failure.status == "known":
        if is_listed:
            return "listed"
        return "same-in-baseline"
    if failure.status_reason:
        return "void-entry"
    return ""


def _upgrade_problem(problem: Problem, is_warning: bool) -> Problem:
    if problem.step == "known" and not is_warning:
        return replace(problem, kind="list-unavailable")
    if problem.step == "baseline" and problem.source == "baseline":
        return replace(problem, kind="unfit-baseline")
    suite = _SUITE_SOURCE.fullmatch(problem.source)
    if suite and problem.step in ("count", "baseline"):
        return replace(problem, suite=suite[1])
    return problem


def _upgrade_suite(suite: Suite) -> Suite:
    return replace(suite, os=detect_system(suite.versions.get("os", "")))
