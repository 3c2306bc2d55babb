"""Tells each file's format from its content, and hands the file to that format's reader."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from xputriage.errors import XputriageError
from xputriage.model.problems import Problem
from xputriage.readers import journal, junit, logs, saved_report
from xputriage.readers.discovery import (
    ARCHIVE_EXTENSIONS,
    Container,
    Found,
    Source,
    make_unreadable_problem,
)
from xputriage.readers.fragments import (
    Content,
    FolderVersion,
    Format,
    Fragment,
    SavedReport,
    TextBudget,
)
from xputriage.readers.job_records import Records
from xputriage.readers.logs import Pieces
from xputriage.readers.logs.fragment import FinalStatus
from xputriage.readers.metadata_files import MissingNoteFormat, VersionFormat
from xputriage.readers.unrelated_files import is_code_or_binary, is_unrelated
from xputriage.util import limits
from xputriage.util.files import MixedEncodingsError, decode

# XML whose root is neither a report's nor that of a server's error page.
_UNRELATED_XML = re.compile(r"\s*(?:<[?!][^>]*>\s*)*<(?!html|test|Error\b)[\w:.-]+[\s/>]", re.I)
_STDERR_NAME = re.compile(r"(?:error|stderr)\.\w+$|\.(?:err|stderr)$")


@dataclass
class Inputs:
    """All that the files held, before merging."""

    fragments: list[Fragment] = field(default_factory=list)
    saved: list[SavedReport] = field(default_factory=list)
    versions: list[FolderVersion] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    warnings: list[Problem] = field(default_factory=list)
    records: Records = field(default_factory=Records)

    def add(self, contents: Iterable[Content]) -> None:
        """Sort what a reader returned into the lists."""
        for content in contents:
            if isinstance(content, Fragment):
                self.fragments.append(content)
            elif isinstance(content, SavedReport):
                self.saved.append(content)
            elif isinstance(content, FolderVersion):
                self.versions.append(content)
            else:
                self.problems.append(content)


def read_inputs(sources: Iterable[Found]) -> Inputs:
    """Read all that `find_sources` yields."""
    inputs = Inputs()
    budget = TextBudget()
    log_pieces = Pieces()
    containers = []
    for source in sources:
        if isinstance(source, Problem):
            inputs.problems.append(source)
        elif isinstance(source, Container):
            containers.append(source.name)
        else:
            try:
                _read_source(source, budget, inputs, log_pieces)
            except MixedEncodingsError:
                # It is an input of the run, although none of its results can be trusted.
                fragment = Fragment(source.name)
                fragment.add_problem(
                    "damaged", "It mixes UTF-16 with another encoding. Save it as UTF-8."
                )
                inputs.fragments.append(fragment)
            except OSError as error:
                inputs.problems.append(make_unreadable_problem(source.name, error))
    inputs.add(log_pieces.read(budget))
    if containers:
        inputs.problems += _check_containers(containers, inputs)
    inputs.warnings += junit.report_oddities(inputs.fragments)
    for fragment in inputs.fragments:
        inputs.warnings += fragment.warnings
    return inputs


def _read_source(source: Source, budget: TextBudget, inputs: Inputs, log_pieces: Pieces) -> None:
    head = decode(source.read_head(64 * limits.KIB))
    if source.is_output and _has_raw_results(source, head):
        raise XputriageError(
            f"{source.name}: -o would write over this input, which holds test results. "
            "Choose another name."
        )
    if source.is_output and not source.named:
        return
    if inputs.records.take(source, head, inputs.problems):
        return
    # A dead process's output may start like anything, and a night has hundreds of journals.
    if not journal.can_read(source, head):
        is_log_piece = log_pieces.take(source, head)
        if is_log_piece or (not source.named and is_unrelated(source, head)):
            return

    contents = _read_known_format(source, head, budget)
    contents = contents or _read_unknown_format(source, head, budget)
    if not contents:
        _report_no_results(source, head, inputs)
        is_console = logs.can_read(source, head) and not _STDERR_NAME.search(source.name)
        if is_console and not is_code_or_binary(source, head):
            from xputriage.readers.logs.job_failures import find_final_statuses

            contents = find_final_statuses(source)
    inputs.add(contents)


def _has_raw_results(source: Source, head: str) -> bool:
    from xputriage.readers import model_accuracy

    if source.extension == ".xml":
        return junit.can_read(source, head) and 'name="xputriage"' not in head
    if model_accuracy.has_rows(head):
        return True
    return source.extension not in logs.NEVER_LOGS and logs.LOG_START.search(head) is not None


def _iter_formats() -> Iterator[Format]:
    """Yield the formats. The first that finds anything in a file has it."""
    yield from (VersionFormat(), MissingNoteFormat(), journal, saved_report, junit)
    # A run that has only JUnit does without loading these.
    from xputriage.readers import model_accuracy, side_files

    yield from (model_accuracy, side_files, logs)


def _read_known_format(source: Source, head: str, budget: TextBudget) -> Sequence[Content]:
    for input_format in _iter_formats():
        if input_format.can_read(source, head):
            contents = input_format.read(source, budget)
            if contents:
                return contents
    return []


def _read_unknown_format(source: Source, head: str, budget: TextBudget) -> Sequence[Content]:
    """Read a file that no format took, so that any test results in it are not lost."""
    from xputriage.readers import side_files, unparsed_results

    if not head or is_code_or_binary(source, head):
        return []
    contents: Sequence[Content] = []
    if not side_files.can_read(source, head) and not is_unrelated(source, head):
        contents = side_files.read(source, budget)
    if contents:
        return contents
    # If the reader of logs has had the file, it has looked for a log's results already.
    line = unparsed_results.find_in_file(source, logs.can_read(source, head))
    if not line:
        return []
    if source.extension not in logs.NEVER_LOGS:
        contents = logs.read(source, budget)
    return contents or [unparsed_results.make_problem(source.name, line)]


def _report_no_results(source: Source, head: str, inputs: Inputs) -> None:
    """Add a problem if the file should have held results, or else a warning if it was named."""
    is_wanted = source.named and not _STDERR_NAME.search(source.name)
    if source.extension == ".xml":
        should_have_results = source.named or not _UNRELATED_XML.match(head)
    else:
        is_log = bool(logs.LOG_EXTENSION.fullmatch(source.extension))
        should_have_results = is_wanted and (is_log or source.extension == ".json")

    if source.extension in ARCHIVE_EXTENSIONS:
        message = "It is no archive. Download it again."
        inputs.problems.append(Problem(source.name, message, kind="damaged"))
    elif should_have_results:
        message = "It holds no test results. Give JUnit XML, a console log or a saved report."
        if not head.strip():
            message = "It is empty. The run may have died before it wrote anything; see its log."
        inputs.problems.append(Problem(source.name, message, kind="no-results"))
    elif is_wanted:
        message = "Skipped: it holds no test results."
        inputs.warnings.append(Problem(source.name, message, kind="passed-over"))


def _check_containers(containers: list[str], inputs: Inputs) -> list[Problem]:
    """Return a problem for each named folder or archive that gave nothing."""
    sources = {fragment.source for fragment in inputs.fragments}
    sources.update(saved.source for saved in inputs.saved)
    # A job that did not succeed is reported as that.
    jobs = inputs.records.jobs
    sources.update(name for name in jobs if jobs[name].conclusion in ("failure", "cancelled", ""))
    sources.update(problem.source for problem in inputs.problems if _stands_for_results(problem))
    paths = {path for source in sources for path in (Path(source), *Path(source).parents)}
    real_paths = set(map(os.path.realpath, paths))
    message = "It holds no test results. The job may have died before it wrote any."
    if jobs:
        message = "It holds no test results."
    empty = [name for name in containers if os.path.realpath(name) not in real_paths]
    return [Problem(name, message, kind="no-results") for name in empty]


def _stands_for_results(problem: Problem) -> bool:
    """Return False for counts or an exit status alone, which are not a job's results."""
    from xputriage.readers.side_files import SideFile

    has_only_counts = isinstance(problem, SideFile) and not problem.results
    return not has_only_counts and not isinstance(problem, FinalStatus)
