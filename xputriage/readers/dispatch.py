"""Tells each file's format from its content, and hands it to its reader."""

import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from xputriage.errors import XputriageError
from xputriage.model.problems import Problem
from xputriage.readers import (
    journal,
    junit,
    logs,
    missing_note,
    saved_report,
    side_files,
    version_files,
)
from xputriage.readers import model_accuracy as models
from xputriage.readers.discovery import ARCHIVE_EXTENSIONS, Container, Found, Source, unreadable
from xputriage.readers.fragments import (
    Content,
    FolderVersion,
    Format,
    Fragment,
    SavedReport,
    TextBudget,
)
from xputriage.readers.logs.fragment import FinalStatus
from xputriage.readers.logs.pytest_variants import Pieces
from xputriage.readers.unrelated_files import is_code_or_binary, is_quiet
from xputriage.util import limits
from xputriage.util.files import decode

# JOINED inputs.formats.dispatch: Tells each file's format from its content, and hands it to its reader.

_OTHER_XML = re.compile(r"\s*(?:<[?!][^>]*>\s*)*<(?!html|test|Error\b)[\w:.-]+[\s/>]", re.I)
_STANDARD_ERROR = re.compile(r"(?:error|stderr)\.\w+$|\.(?:err|stderr)$")


FORMATS: tuple[Format, ...] = (
    version_files,
    missing_note,
    journal,
    saved_report,
    junit,
    models,
    side_files,
    logs,
)


@dataclass
class Inputs:
    """All that the files held, before assembly."""

    fragments: list[Fragment] = field(default_factory=list)
    saved: list[SavedReport] = field(default_factory=list)
    versions: list[FolderVersion] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    warnings: list[Problem] = field(default_factory=list)

    def add(self, content: Content) -> None:
        if isinstance(content, Fragment):
            self.fragments.append(content)
        elif isinstance(content, SavedReport):
            self.saved.append(content)
        elif isinstance(content, FolderVersion):
            self.versions.append(content)
        else:
            self.problems.append(content)


def read_inputs(found: Iterable[Found]) -> Inputs:
    inputs, budget, pieces = Inputs(), TextBudget(), Pieces()
    containers = []
    for source in found:
        if isinstance(source, Problem):
            inputs.add(source)
        elif isinstance(source, Container):
            containers.append(source.name)
        else:
            try:
                _read(source, budget, inputs, pieces)
            except OSError as error:
                inputs.add(unreadable(source.name, error))
    for content in pieces.read(budget):
        inputs.add(content)
    inputs.problems += _without_results(containers, inputs)
    inputs.warnings += junit.oddities(inputs.fragments)
    inputs.warnings += (warning for each in inputs.fragments for warning in each.warnings)
    return inputs


def _read(source: Source, budget: TextBudget, inputs: Inputs, pieces: Pieces) -> None:
    head = decode(source.head(64 * limits.KIB))
    if source.is_output and _is_raw(source, head):
        raise XputriageError(
            f"{source.name}: -o would write over this input, which holds test results. "
            "Choose another name."
        )
    if source.is_output and not source.named:
        return
    # A dead process's output may start like anything, and a night has hundreds of journals.
    if not journal.can_read(source, head) and (
        pieces.takes(source, head) or (not source.named and is_quiet(source, head))
    ):
        return
    for each in FORMATS:
        if each.can_read(source, head) and (contents := each.read(source, budget)):
            for content in contents:
                inputs.add(content)
            return
    if not (contents := _with_signs(source, head, budget)):
        _pass_over(source, head, inputs)
        if logs.can_read(source, head) and _may_be_console(source, head):
            from xputriage.readers.logs.job_failures import find_final_statuses

            contents = find_final_statuses(source)
    for content in contents:
        inputs.add(content)


def _may_be_console(source: Source, head: str) -> bool:
    return not _STANDARD_ERROR.search(source.name) and not is_code_or_binary(source, head)


def _with_signs(source: Source, head: str, budget: TextBudget) -> Sequence[Content]:
    """No format has taken the file. If it shows test results all the same, they are not lost."""
    if not head or is_code_or_binary(source, head):
        return []
    from xputriage.readers import unparsed_results as signs

    is_settled = side_files.can_read(source, head) or is_quiet(source, head)
    if not is_settled and (found := side_files.read(source, budget)):
        return found
    # The reader of logs has looked for the signs of a log already.
    if not (line := signs.in_file(source, is_read=logs.can_read(source, head))):
        return []
    is_log = source.extension not in logs.NEVER_LOGS
    return (is_log and logs.read(source, budget)) or [signs.not_understood(source.name, line)]


def _is_raw(source: Source, head: str) -> bool:
    if source.extension == ".xml":
        return junit.can_read(source, head) and 'name="xputriage"' not in head
    if models.has_rows(head):
        return True
    return source.extension not in logs.NEVER_LOGS and logs.LOG_START.search(head) is not None


def _without_results(containers: list[str], inputs: Inputs) -> list[Problem]:
    if not containers:
        return []
    names = {each.source for each in inputs.fragments} | {each.source for each in inputs.saved}
    for problem in inputs.problems:
        if isinstance(problem, FinalStatus):
            continue
        # Counts alone do not stand for a job's results.
        if not isinstance(problem, side_files.SideFile) or problem.results:
            names.add(problem.source)
    places = {place for name in names for place in (Path(name), *Path(name).parents)}
    filled = set(map(os.path.realpath, places))
    message = "It holds no test results. The job may have died before it wrote any."
    return [
        Problem(name, message, kind="no-results")
        for name in containers
        if os.path.realpath(name) not in filled
    ]


def _pass_over(source: Source, head: str, inputs: Inputs) -> None:
    """A file that should have held results is missing data; an unrelated one is not."""
    if source.extension in ARCHIVE_EXTENSIONS:
        inputs.problems.append(
            Problem(source.name, "It is no archive. Download it again.", kind="damaged")
        )
        return
    if source.extension == ".xml":
        expected = source.named or not _OTHER_XML.match(head)
    else:
        holds_results = (
            logs.LOG_EXTENSION.fullmatch(source.extension) or source.extension == ".json"
        )
        expected = source.named and bool(holds_results) and not _STANDARD_ERROR.search(source.name)
    if not head.strip():
        message = "It is empty. The run may have died before it wrote anything; see its log."
    else:
        message = "It holds no test results. Give JUnit XML, a console log or a saved report."
    if expected:
        inputs.problems.append(Problem(source.name, message, kind="no-results"))
    elif source.named and not _STANDARD_ERROR.search(source.name):
        inputs.warnings.append(
            Problem(source.name, "Passed over: it holds no test results.", kind="passed-over")
        )
