"""Loads a JSON report, checking every value against the model's types."""

import json
from collections import defaultdict
from dataclasses import replace
from typing import Any

import msgspec

from xputriage.model.ids import NodeId
from xputriage.model.problems import Problem
from xputriage.model.report import SCHEMA_VERSION, Report
from xputriage.model.results import FAILING, Suite
from xputriage.model.saved.first_revision import upgraded
from xputriage.support.secrets import mask_data, mask_names, mask_text, may_hold_secret
from xputriage.support.text import fit_on_line, format_count


def load_report(text: str, name: str) -> Report | Problem:
    def damaged(what: str) -> Problem:
        message = f"This saved report {fit_on_line(what)}. Save it again with xputriage triage -o."
        return Problem(name, message, kind="damaged")

    try:
        # Not msgspec's own parser, which refuses the lone surrogates that a test can print.
        document = json.loads(text, parse_constant=int)
        for key in ("schema_version", "problems", "groups", "suites"):
            if key not in document:
                return damaged(f"has no '{key}'")
            if document["schema_version"] != SCHEMA_VERSION:
                version = fit_on_line(str(document["schema_version"]), 20)
                message = f"Its schema version is {version}, and this xputriage reads "
                return Problem(
                    name, f"{message}{SCHEMA_VERSION}. Upgrade xputriage.", kind="unreadable"
                )
        report = msgspec.convert(document, Report)
        if may_hold_secret(text):
            report = msgspec.convert(_mask_document(document), Report)
    except (ValueError, RecursionError, msgspec.ValidationError) as error:
        return damaged(f"is cut or damaged ({error})")
    return _consistent(report if "schema_revision" in document else upgraded(report), name)


def _mask_document(document: dict[str, Any]) -> Any:
    """An earlier release may have saved it, or a job that did not know the secret."""
    names: dict[str, set[str]] = defaultdict(set)
    for suite in document["suites"]:
        for scope, outcomes in suite.get("tests", {}).items():
            names[scope].update(outcomes)
    renamed = {scope: mask_names(names[scope]) for scope in names}
    for suite in document["suites"]:
        suite["tests"] = {
            scope: {renamed[scope].get(name, name): outcome for name, outcome in outcomes.items()}
            for scope, outcomes in suite.get("tests", {}).items()
        }
    ids = {
        str(NodeId(scope, old)): str(NodeId(mask_text(scope), new))
        for scope in renamed
        for old, new in renamed[scope].items()
    }
    return mask_data(document, ids)


def _consistent(report: Report, name: str) -> Report:
    """A report that was edited must not lose a failure unnoticed, or break an output."""
    groups = tuple(group for group in report.groups if group.failures)
    listed = {(failure.suite_key, failure.test) for failure in report.failures()}
    unlisted = sum(
        outcome in FAILING and (suite.key, test) not in listed
        for suite in report.suites
        for test, outcome in suite.results()
    ) + sum(suite.unnamed.get(outcome, 0) for suite in report.suites for outcome in FAILING)
    problems = report.problems
    if unlisted:
        message = (
            f"No group holds {format_count(unlisted, 'failure')} of its suites. Save it again."
        )
        problems += (Problem(name, message, kind="damaged"),)
    absent = {key for key, _ in listed} - {suite.key for suite in report.suites}
    suites = report.suites + tuple(Suite(*key) for key in sorted(absent))
    return replace(report, groups=groups, problems=problems, suites=suites)
