"""Tells each file's format from its content, and hands it to its reader."""

import os
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from xputriage.errors import XputriageError
from xputriage.inputs.discovery.files import (
    ARCHIVE_EXTENSIONS,
    Container,
    Found,
    Source,
    unreadable,
)
from xputriage.inputs.formats.junit.events import RefusedXmlError
from xputriage.inputs.formats.junit.fragment import JUnitFragment
from xputriage.inputs.formats.junit.reader import read_junit
from xputriage.inputs.formats.logs.fragment import LogFragment
from xputriage.inputs.formats.version_files import ENVIRONMENT_FILES, Environments
from xputriage.inputs.fragments import Keeper
from xputriage.model.report import Problem, Report
from xputriage.support import limits
from xputriage.support.files import decode
from xputriage.support.text import counted, one_line

_JUNIT = re.compile(r"(?:^|>)\s*<test(?:suites?|case)[\s/>]", re.M)
_LOG_START = re.compile(r"=+ (?:test session starts|FAILURES|short test summary info) =")
_OTHER_XML = re.compile(r"\s*(?:<[?!][^>]*>\s*)*<(?!html|test|Error\b)[\w:.-]+[\s/>]", re.I)
_SAVED = re.compile(r'\s*\{.*?"schema_version"\s*:', re.S)
_SAVED_START = '{"schema_version":1,"xputriage'
_SAVED_KEYS = re.compile(r'"(?:verdict|groups|totals|xputriage)"\s*:')
_LOG_EXTENSION = re.compile(r"|\.(?:log|txt|out|err|output|stdout|stderr|xml|\d+)")
_NEVER_LOGS = (".py", ".md", ".rst", ".html", ".yaml", ".yml", ".csv", ".json", ".sh")
_OWN_TERMINAL_REPORT = re.compile(r"[\d,]+ failures?, [\d,]+ causes?\b")
_STANDARD_ERROR = re.compile(r"(?:error|stderr)\.\w+$|\.(?:err|stderr)$")


@dataclass
class Inputs:
    reports: list[JUnitFragment] = field(default_factory=list)
    logs: list[LogFragment] = field(default_factory=list)
    # Each with its file's name, and whether the user named that file.
    saved: list[tuple[str, bool, Report]] = field(default_factory=list)
    environments: Environments = field(default_factory=Environments)
    problems: list[Problem] = field(default_factory=list)
    warnings: list[Problem] = field(default_factory=list)


def read_inputs(found: Iterable[Found]) -> Inputs:
    inputs, keeper = Inputs(), Keeper()
    containers = []
    for source in found:
        if isinstance(source, Problem):
            inputs.problems.append(source)
            continue
        if isinstance(source, Container):
            containers.append(source.name)
            continue
        try:
            _read(source, keeper, inputs)
        except OSError as error:
            inputs.problems.append(unreadable(source.name, error))
        except RefusedXmlError as refusal:
            message = f"Refused: {refusal}. Get the report again from the test runner."
            inputs.problems.append(Problem(source.name, message))
    inputs.problems += _without_results(containers, inputs)
    inputs.warnings += _oddities(inputs.reports)
    return inputs


def _read(source: Source, keeper: Keeper, inputs: Inputs) -> None:
    start = source.head(64 * limits.KIB)
    if source.file_name in ENVIRONMENT_FILES:
        inputs.environments.add(source.folder, source.file_name, start)
        return
    head = decode(start)
    if source.is_output and _is_raw(source, head):
        raise XputriageError(
            f"{source.name}: -o would write over this input, which holds test results. "
            "Choose another name."
        )
    if source.is_output and not source.named:
        return
    if source.extension == ".missing":
        name = source.name.removesuffix(".missing")
        inputs.problems.append(Problem(name, one_line(head, 500) or "It is marked as missing."))
    elif _is_saved(source, head):
        from xputriage.inputs.formats.saved_report import read_saved

        saved = read_saved(source)
        if isinstance(saved, Problem):
            inputs.problems.append(saved)
        else:
            inputs.saved.append((source.name, source.named, saved))
    elif _is_junit(source, head):
        inputs.reports += read_junit(source, keeper)
    elif logs := (_read_log(source, keeper) if _may_be_log(source, head) else []):
        inputs.logs += logs
    else:
        _pass_over(source, head, inputs)


def _read_log(source: Source, keeper: Keeper) -> list[LogFragment]:
    # Its many patterns take a while to compile.
    from xputriage.inputs.formats.logs.reader import read_log

    return read_log(source, keeper)


def _is_raw(source: Source, head: str) -> bool:
    if source.extension == ".xml":
        return _is_junit(source, head) and 'name="xputriage"' not in head
    return source.extension == ".txt" and _LOG_START.search(head) is not None


def _is_saved(source: Source, head: str) -> bool:
    if _SAVED.match(head) and _SAVED_KEYS.search(head):
        return True
    # Its keys may have been sorted, or it may be cut before the second of them.
    start = "".join(head[:200].split())
    is_cut = source.extension == ".json" and len(start) > 3 and _SAVED_START.startswith(start[:29])
    return is_cut or start.startswith('{"comparison":')


def _without_results(containers: list[str], inputs: Inputs) -> list[Problem]:
    if not containers:
        return []
    names = {report.source for report in inputs.reports} | {log.source for log in inputs.logs}
    names.update(problem.source for problem in inputs.problems)
    names.update(name for name, _, _ in inputs.saved)
    places = {place for name in names for place in (Path(name), *Path(name).parents)}
    filled = set(map(os.path.realpath, places))
    message = "It holds no test results. The job may have died before it wrote any."
    return [Problem(name, message) for name in containers if os.path.realpath(name) not in filled]


def _is_junit(source: Source, head: str) -> bool:
    if not source.named and source.extension in _NEVER_LOGS:
        return False
    found = _JUNIT.search(head)
    if found is None:
        return "<!ENTITY" in head and "<!DOCTYPE test" in head
    # A test's captured output can hold a report.
    return not _LOG_START.search(head, 0, found.start()) or source.extension == ".xml"


def _may_be_log(source: Source, head: str) -> bool:
    if source.named:
        return True
    if source.extension in _NEVER_LOGS or _OWN_TERMINAL_REPORT.match(head):
        return False
    return bool(_LOG_EXTENSION.fullmatch(source.extension) or _LOG_START.search(head))


def _pass_over(source: Source, head: str, inputs: Inputs) -> None:
    """A file that should have held results is missing data; an unrelated one is not."""
    if source.extension in ARCHIVE_EXTENSIONS:
        inputs.problems.append(Problem(source.name, "It is no archive. Download it again."))
        return
    if source.extension == ".xml":
        expected = source.named or not _OTHER_XML.match(head)
    else:
        holds_results = _LOG_EXTENSION.fullmatch(source.extension) or source.extension == ".json"
        expected = source.named and bool(holds_results) and not _STANDARD_ERROR.search(source.name)
    if not head.strip():
        message = "It is empty. The run may have died before it wrote anything; see its log."
    else:
        message = "It holds no test results. Give JUnit XML, a console log or a saved report."
    if expected:
        inputs.problems.append(Problem(source.name, message))
    elif source.named and not _STANDARD_ERROR.search(source.name):
        inputs.warnings.append(Problem(source.name, "Passed over: it holds no test results."))


def _oddities(reports: list[JUnitFragment]) -> list[Problem]:
    """A night has hundreds of reports, so each kind of oddity gets one line."""
    warnings = []
    if odd := [report for report in reports if report.miscount]:
        more = f" (as in {counted(len(odd) - 1, 'other report')})" if len(odd) > 1 else ""
        message = f"Its header's counts differ from the tests that it holds{more}. Subtests cause"
        warnings.append(Problem(odd[0].source, f"{message} this, and so do edits."))
    if odd := [report for report in reports if report.untraced_attempts]:
        attempts = counted(sum(report.untraced_attempts for report in odd), "attempt")
        message = f"{attempts} crashed and ran again; only the run's log can name the tests."
        warnings.append(Problem(odd[0].source, message))
    for report in reports:
        warnings += report.warnings
    return warnings
