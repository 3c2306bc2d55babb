"""Loads a JSON report that xputriage saved, checking every value against the model's types."""

import json
import re
from collections import defaultdict
from dataclasses import replace
from io import BytesIO
from typing import Any, Literal

from xputriage.model.causes import Failure
from xputriage.model.ids import NodeId
from xputriage.model.problems import Problem
from xputriage.model.report import SCHEMA_VERSION, Report
from xputriage.model.results import FAILING, WEIGHTS, Suite, SuiteKey
from xputriage.readers.discovery import Source
from xputriage.readers.fragments import SavedReport, TextBudget
from xputriage.util.files import decode
from xputriage.util.secrets import mask_data, mask_names, mask_text, mask_texts, may_hold_secret
from xputriage.util.text import fit_on_line, format_count

_VERSION_KEY = re.compile(r'\s*\{.*?"schema_version"\s*:', re.S)
_OTHER_KEY = re.compile(r'"(?:verdict|groups|totals|xputriage)"\s*:')
# How a report starts, without white space: as we write it, and with its keys sorted.
_START = '{"schema_version":1,"xputriage'
_SORTED_START = '{"comparison":'
_JSON_STRING = re.compile(rb'"[^"\\]*(?:\\.[^"\\]*)*"')
_REQUIRED_KEYS = ("problems", "groups", "suites")


def can_read(source: Source, head: str) -> bool:
    """Return whether a file starts like a saved report."""
    if _VERSION_KEY.match(head) and _OTHER_KEY.search(head):
        return True
    start = "".join(head[:200].split())
    if start.startswith(_SORTED_START):
        return True
    # It may be cut before the end of its second key.
    is_our_start = _START.startswith(start[: len(_START) - 1])
    return source.extension == ".json" and len(start) > 3 and is_our_start


def read(source: Source, budget: TextBudget) -> list[SavedReport | Problem]:
    """Return the report in a file, or what is wrong with it."""
    source.file.seek(0)
    data = source.file.read()
    loaded = _decode_as_written(data) or _convert_report(decode(data), source.name)
    if isinstance(loaded, Report):
        loaded = _reconcile(loaded, source.name)
    if isinstance(loaded, Problem):
        return [loaded]
    return [SavedReport(source.name, source.named, loaded)]


def _decode_as_written(data: bytes) -> Report | None:
    """Return the report if it needs no upgrade, masking or word on damage. This is much quicker."""
    import msgspec

    fields: list[Any] = [("schema_version", Literal[SCHEMA_VERSION]), ("schema_revision", int)]
    for name, field_type in Report.__annotations__.items():
        if name in _REQUIRED_KEYS:
            fields.append((name, field_type))
        else:
            fields.append((name, field_type, getattr(Report(), name)))
    # With the keys that a `Report` lacks or does not require, one pass reads and checks it all.
    document_type = msgspec.defstruct("Document", fields, kw_only=True)
    try:
        document = msgspec.json.decode(data, type=document_type)
        if _has_secret(data):
            return None
    except (ValueError, RecursionError, msgspec.DecodeError):
        return None
    return Report(**{name: getattr(document, name) for name in Report.__annotations__})


def _has_secret(data: bytes) -> bool:
    """Return whether masking would change well-formed JSON. `key=value` alone is often harmless."""
    if not may_hold_secret(data):
        return False
    lines = filter(may_hold_secret, BytesIO(data))
    strings = {string for line in lines for string in _JSON_STRING.findall(line)}
    return bool(mask_texts(json.loads(b"[" + b",".join(strings) + b"]")))


def _convert_report(text: str, name: str) -> Report | Problem:
    """Return the report in the text of the file `name`, or what is wrong with it."""
    import msgspec

    from xputriage.migrations.report import upgrade_report

    try:
        # Not msgspec's own parser, which refuses the lone surrogates that a test can print.
        document = json.loads(text, parse_constant=int)
        problem = _check_keys(document, name)
        if problem:
            return problem
        # Masking relies on the document's shape, so the types are checked first.
        report = msgspec.convert(document, Report)
        if may_hold_secret(text):
            document = _mask_document(document)
            report = msgspec.convert(document, Report)
        if "schema_revision" not in document:
            report = upgrade_report(report, document)
    except (ValueError, RecursionError, msgspec.ValidationError) as error:
        return _describe_damage(name, f"is cut or damaged ({error})")
    return report


def _check_keys(document: dict[str, Any], name: str) -> Problem | None:
    if "schema_version" not in document:
        return _describe_damage(name, "has no 'schema_version'")
    if document["schema_version"] != SCHEMA_VERSION:
        version = fit_on_line(str(document["schema_version"]), 20)
        message = (
            f"Its schema version is {version}, and this xputriage reads {SCHEMA_VERSION}. "
            "Upgrade xputriage."
        )
        return Problem(name, message, kind="unreadable")
    for key in _REQUIRED_KEYS:
        if key not in document:
            return _describe_damage(name, f"has no '{key}'")
    return None


def _describe_damage(name: str, damage: str) -> Problem:
    message = f"This saved report {fit_on_line(damage)}. Save it again with xputriage triage -o."
    return Problem(name, message, kind="damaged")


def _mask_document(document: dict[str, Any]) -> Any:
    """Mask the secrets that an earlier release left in, or a job that did not know them."""
    names_by_scope: dict[str, set[str]] = defaultdict(set)
    for suite in document["suites"]:
        for scope, outcomes in suite.get("tests", {}).items():
            names_by_scope[scope].update(outcomes)
    new_names = {scope: mask_names(names) for scope, names in names_by_scope.items()}

    for suite in document["suites"]:
        tests = suite.get("tests", {})
        for scope, outcomes in tests.items():
            renames = new_names[scope]
            tests[scope] = {renames.get(name, name): outcome for name, outcome in outcomes.items()}

    new_ids = {}
    for scope, renames in new_names.items():
        for old, new in renames.items():
            new_ids[str(NodeId(scope, old))] = str(NodeId(mask_text(scope), new))
    return mask_data(document, new_ids)


def _reconcile(report: Report, name: str) -> Report | Problem:
    """Make groups and suites agree, so that no edit loses a failure or breaks an output."""
    grouped: dict[SuiteKey, set[NodeId]] = defaultdict(set)
    # The failures that the groups hold and the suites lack.
    lacking: dict[SuiteKey, list[Failure]] = defaultdict(list)
    for failure in report.failures():
        if not failure.id:
            return _describe_damage(name, "has a failure with no 'id'")
        test = failure.test
        grouped[failure.suite_key].add(test)
        outcome = report.get_suite(failure).tests.get(test.scope, {}).get(test.name, "skipped")
        if WEIGHTS[outcome] < WEIGHTS[failure.outcome]:
            lacking[failure.suite_key].append(failure)

    ungrouped = 0
    for suite in report.suites:
        ungrouped += sum(suite.counts[outcome] for outcome in FAILING)
        for scope, test_name in grouped[suite.key]:
            if suite.tests.get(scope, {}).get(test_name) in FAILING:
                ungrouped -= 1
    problems = report.problems
    if ungrouped:
        count = format_count(ungrouped, "failure")
        message = f"No cause holds {count} of its suites. Save it again."
        if report.omitted:
            message = f"--group left out {count}. Save the whole run, without --group."
        problems += (Problem(name, message, kind="damaged"),)

    suites = {suite.key: suite for suite in report.suites}
    for key, failures in sorted(lacking.items()):
        suites[key] = _add_failures(report.get_suite(failures[0]), failures)
    groups = tuple(group for group in report.groups if group.failures)
    return replace(report, groups=groups, problems=problems, suites=tuple(suites.values()))


def _add_failures(suite: Suite, failures: list[Failure]) -> Suite:
    tests = {scope: dict(outcomes) for scope, outcomes in suite.tests.items()}
    for failure in failures:
        scope, name = failure.test
        tests.setdefault(scope, {})[name] = failure.outcome
    return replace(suite, tests=tests)
