"""A JSON report that xputriage saved."""

import json
import re
from collections import defaultdict
from dataclasses import replace
from typing import Any

import msgspec

from xputriage.migrations.report import upgrade_report
from xputriage.model.ids import NodeId
from xputriage.model.problems import Problem
from xputriage.model.report import SCHEMA_VERSION, Report
from xputriage.model.results import FAILING, Suite
from xputriage.readers.discovery import Source
from xputriage.readers.fragments import SavedReport, TextBudget
from xputriage.util.files import decode
from xputriage.util.secrets import mask_data, mask_names, mask_text, may_hold_secret
from xputriage.util.text import fit_on_line, format_count

# JOINED inputs.formats.saved_report: A JSON report that xputriage saved.

_SAVED = re.compile(r'\s*\{.*?"schema_version"\s*:', re.S)
_SAVED_START = '{"schema_version":1,"xputriage'
_SAVED_KEYS = re.compile(r'"(?:verdict|groups|totals|xputriage)"\s*:')


def can_read(source: Source, head: str) -> bool:
    if _SAVED.match(head) and _SAVED_KEYS.search(head):
        return True
    # Its keys may have been sorted, or it may be cut before the second of them.
    start = "".join(head[:200].split())
    is_cut = source.extension == ".json" and len(start) > 3 and _SAVED_START.startswith(start[:29])
    return is_cut or start.startswith('{"comparison":')


def read(source: Source, budget: TextBudget) -> list[SavedReport | Problem]:

    loaded = load_report(decode(b"".join(source.chunks())), source.name)
    return [
        loaded if isinstance(loaded, Problem) else SavedReport(source.name, source.named, loaded)
    ]


# JOINED model.saved.reading: Loads a JSON report, checking every value against the model's types.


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
        if not all(failure.id for failure in report.failures()):
            return damaged("has a failure with no 'id'")
        if may_hold_secret(text):
            document = _mask_document(document)
            report = msgspec.convert(document, Report)
        if "schema_revision" not in document:
            report = upgrade_report(report, document)
    except (ValueError, RecursionError, msgspec.ValidationError) as error:
        return damaged(f"is cut or damaged ({error})")
    return _consistent(report, name)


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
