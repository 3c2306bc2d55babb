"""Reads the accuracy CSVs of PyTorch's model benchmarks, and their logs.

A CSV has each model's status, and a log has its error. `merge.model_accuracy` joins the two.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from zlib import crc32

from xputriage.messages.status_codes import describe_status
from xputriage.messages.tracebacks import NATIVE_START
from xputriage.model.benchmarks import DEVICES, parse_model_outcome
from xputriage.model.causes import Failure
from xputriage.model.ids import NodeId
from xputriage.model.problems import Problem
from xputriage.readers import logs, unparsed_results
from xputriage.readers.discovery import Source
from xputriage.readers.fragments import Content, Fragment, TextBudget
from xputriage.readers.logs.fragment import LogFragment
from xputriage.readers.logs.lines import Excerpt, iter_lines, read_blocks, shorten_line
from xputriage.util import limits
from xputriage.util.files import decode
from xputriage.util.patterns import encode
from xputriage.util.regex import compile_lazily
from xputriage.util.tables import Row, find_header, iter_rows
from xputriage.util.text import fit_on_line, format_count

# The statuses that PyTorch's `benchmarks/dynamo/common.py` gives a model.
_STATUS = compile_lazily(
    r"pass|pass_due_to_skip|fail_accuracy|eager_two_runs_differ|timeout|OOM|infra_error|core_dump"
    r"|(?:eager_)?fail_to_run|model_fail_to_load|eager_(?:1st|2nd)_run_(?:fail|OOM)"
    r"|not_bitwise_equivalent|fail_to_run_at_batch_\d+|fail_batch_invariance_at_\d+"
)
# With these nothing was raised, and the log has only what the comparison printed.
_MISMATCHES = {
    "fail_accuracy": "the compiled model's results are not those of eager mode",
    "eager_two_runs_differ": "two runs in eager mode gave different results",
}
TIMEOUT = "timeout"
# Our own status, for a model that the benchmark started and gave none.
NO_RESULT = "no result"
_NO_LOG = "only this status is known, as no log of the model was given"

_SUITE = compile_lazily("huggingface|timm|torchbench")
_NAME_SUFFIX = compile_lazily(r"([_-]accuracy)?(_card[\d,.]*|_all)?(?:\.\w+)?$")
_MODEL_CUE = compile_lazily(r"(?:xpu|cuda|cpu) +(?:eval|train) +\w")
# A launcher's timestamp. The log reader removes GitHub's and GitLab's.
_TIMESTAMP = compile_lazily(
    r"^\[?(?:\d{4}-\d\d-\d\d[ T])?\d\d:\d\d:\d\d(?:[.,]\d+)?\]?(?: |$)", re.M
)
_LOADING = compile_lazily(r"loading model: \d+it \[[^\]]*\] *")
# A tag may follow the name, and before PyTorch 2.1 the status did.
_MODEL = compile_lazily(rf"({'|'.join(DEVICES)}) +(?:eval|train) +(\w\S*)(?: +(\S+))?")
_EXIT = compile_lazily(r"Run failed with return code: +(-?\d{1,10})")
_SUMMARY = compile_lazily(r"accuracy +pass_rate=")
_SPEEDUP = compile_lazily(r"\d+\.\d+x\b")
_NOISE = compile_lazily(r"(?:Output|Error): +None$|WARNING:\w+:Trying to call the empty_gpu_cache")
_LOG_RECORD_START = compile_lazily(
    r"^(?=(?:DEBUG|INFO|WARNING|ERROR|CRITICAL):[\w.]+:|\[?[IWE]\d{3,4} \d\d:\d\d"
    r"|TorchDynamo optimized model failed to run)",
    re.M,
)
# The benchmark goes on without a float64 reference, so that traceback is never the failure.
_HANDLED_ERROR = compile_lazily(r"WARNING:\w+:fp64 golden ref.*")
# Which output differs is left out: with gradients, it is another one each night.
_COMPARISON = compile_lazily(
    r"(?:RMSE \(res-fp64\)|Similarity score=|IoU accuracy failed|Accuracy failed(?::| \()"
    r"|dtype mismatch |Length mismatch).*"
)


@dataclass(eq=False, repr=False)
class ModelFile(Fragment):
    """A benchmark's CSV or log."""

    # The file's name without `_accuracy_card0.log`.
    run: str = ""
    # The job made it by joining other files.
    is_joined: bool = False


@dataclass(eq=False, repr=False)
class ModelRows(ModelFile):
    """The rows of one CSV that have the same `dev`."""

    backend: str = ""
    statuses: dict[str, list[str]] = field(default_factory=dict)


@dataclass(eq=False, repr=False)
class ModelProcess:
    """One process in a log. Each model has its own, which names the model only after loading it."""

    # The last model that the log named before.
    after: str
    model: str = ""
    backend: str = ""
    status: str = ""
    exit_status: int | None = None
    is_loading: bool = False
    lines: Excerpt = field(default_factory=lambda: Excerpt(2 * limits.OUTPUT))


@dataclass(eq=False, repr=False)
class ModelLog(ModelFile):
    """A benchmark's log, split into its processes."""

    parts: list[ModelProcess] = field(default_factory=list)
    # It has the summary that follows the last model, unless one was run with `--only`.
    is_closed: bool = False


def can_read(source: Source, head: str) -> bool:
    """Return whether the file is an accuracy CSV, or may be a benchmark's log."""
    if _is_csv(source, head):
        return True
    if source.extension == ".xml" or not logs.LOG_EXTENSION.fullmatch(source.extension):
        return False
    if _is_accuracy_file(source.file_name):
        return True
    model = (" eval " in head or " train " in head) and _MODEL_CUE.search(head)
    if not model or "_performance" in source.file_name:
        return False
    # After the start of a session, it may be what one of pytest's tests printed.
    return not logs.LOG_START.search(head, 0, model.start())


def read(source: Source, budget: TextBudget) -> Sequence[Content]:
    """Read a CSV or a log. Return nothing for the log of a speed run, or of no benchmark."""
    if _is_csv(source, decode(source.read_head(64 * limits.KIB))):
        return _read_csv(source)
    return _read_log(source, budget)


def has_rows(head: str) -> bool:
    """Return whether the text is a table of results. One of expected results has no `dev`."""
    if "accuracy" not in head[:4096].lower():
        return False
    header = find_header("accuracy", head)
    return header is not None and {"dev", "name"} <= set(header.columns)


def _is_csv(source: Source, head: str) -> bool:
    if source.extension in (".csv", ".tsv"):
        return _is_accuracy_file(source.file_name) or has_rows(head)
    return has_rows(head.lstrip().partition("\n")[0])


def _is_accuracy_file(file_name: str) -> bool:
    suffix = _NAME_SUFFIX.search(file_name)
    return bool(suffix and suffix[1] and _SUITE.search(file_name))


def _get_run_name(file_name: str) -> str:
    return _NAME_SUFFIX.sub("", file_name, count=1)


def _read_csv(source: Source) -> Sequence[Content]:
    """Return a table for each device, and for each file that a summary repeats."""
    text = decode(b"".join(source.chunks()))
    header = find_header("accuracy", text)
    if header is None or "name" not in header.columns:
        defect = "It has no `name` and `accuracy` columns" if text.strip() else "It is empty"
        message = f"{defect}. The benchmark may have died while writing it; see its log."
        return [Problem(source.name, message, kind="damaged")]
    columns = header.columns
    statuses: dict[tuple[str, str], dict[str, list[str]]] = {}
    cut_rows: list[Row] = []
    for row in iter_rows(header, text):
        lower_cells = [cell.lower() for cell in row.cells]
        if {"name", "accuracy"} <= set(lower_cells):
            columns = lower_cells
        elif not row.is_comment:
            cells = dict(zip(columns, row.cells, strict=False))
            lacks_cells = any(columns[len(row.cells) :])
            status, is_whole = _parse_row(cells, lacks_cells, is_file_cut=not text.endswith("\n"))
            if not is_whole:
                cut_rows.append(row)
            if status is not None:
                key = (_find_original_file(source, columns, cells), cells.get("dev", "").lower())
                statuses.setdefault(key, {}).setdefault(cells["name"], []).append(status)
    stamp = f"{crc32(encode(text)):08x}"
    tables = []
    for file, backend in statuses or [(source.file_name, "")]:
        table = ModelRows(source.name, run=_get_run_name(file), backend=backend, stamp=stamp)
        table.is_joined = file != source.file_name
        table.statuses = statuses.get((file, backend), {})
        tables.append(table)
    if cut_rows:
        defect = f"Line {cut_rows[0].line} is cut or garbled"
        if len(cut_rows) > 1:
            defect += f", and so is {format_count(len(cut_rows) - 1, 'other row')}"
        tables[0].add_problem(
            "damaged",
            f"{defect}: '{fit_on_line(cut_rows[0].text, 80)}'. "
            "Models may be missing; download the file again, or run them again.",
        )
    return tables


def _parse_row(
    cells: dict[str, str], lacks_cells: bool, is_file_cut: bool
) -> tuple[str | None, bool]:
    """Return the row's status, or None if it has none to trust, and whether the row is whole."""
    if not cells.get("name"):
        return None, False
    status = cells.get("accuracy", "")
    tag = cells.get("tag", "")
    # The row of a model that did not load leaves out its tag, so its status stands there.
    if status == "0" and _STATUS.fullmatch(tag) and parse_model_outcome(tag) == "failed":
        status = tag
    # A `pass` in a cut row may be the start of `pass_due_to_skip`.
    is_failure = not "pass_due_to_skip".startswith(status)
    # The launcher with a `scenario` column ends a dead model's row at its status.
    is_whole = not lacks_cells or (is_failure and "scenario" in cells and not is_file_cut)
    # Its summary also has the rows of quantised models, which have a score and no status.
    is_score = not status and cells.get("top1")
    if not is_score and (is_whole or (is_failure and _STATUS.fullmatch(status))):
        return status, is_whole
    return None, is_whole


def _find_original_file(source: Source, columns: list[str], cells: dict[str, str]) -> str:
    """Return the file of a row. A summary of torch-xpu-ops gives it in columns, or by name."""
    if not _is_accuracy_file(source.file_name):
        words = [cells.get(column, "") for column in ("suite", "dtype", "mode", "dev")]
        if all(words):
            return "-".join((cells.get("backend") or "inductor", *words, "accuracy.csv"))
        if _is_accuracy_file(columns[-1]):
            return columns[-1]
    return source.file_name


def _read_log(source: Source, budget: TextBudget) -> list[Content]:
    name = source.file_name
    log = ModelLog(source.name, run=_get_run_name(name), is_joined="_all." in name)
    splitter = _ProcessSplitter(log)
    for line in _iter_lines(source):
        splitter.add_line(shorten_line(line))
        splitter.line_number += 1
    unexplained = splitter.finish(is_benchmark_log=_is_accuracy_file(name))
    # `cpu eval loss` alone could be any program's line.
    is_benchmark = any(part.model and (part.status or part.is_loading) for part in log.parts)
    if not _is_accuracy_file(name) and (splitter.has_speedups or not is_benchmark):
        return []
    if not unparsed_results.find_in_file(source, is_read=False):
        return [log, *unexplained]
    # A job's log may hold other tests too, which may explain how the job ended.
    taken = set(chain.from_iterable(splitter.taken_lines))
    other_lines = [
        line
        for number, line in enumerate(_iter_lines(source))
        if number not in taken and not _STATUS.fullmatch(line)
    ]
    contents = logs.read(source.make_part("\n".join(other_lines)), budget)
    if any(isinstance(content, LogFragment) and content.size for content in contents):
        return [log, *contents]
    return [log, *contents, *unexplained]


def _iter_lines(source: Source) -> Iterator[str]:
    return iter_lines(_TIMESTAMP.sub("", text) for text in read_blocks(source))


class _ProcessSplitter:
    def __init__(self, log: ModelLog) -> None:
        # Every run imports this module, and few need that one's many patterns.
        from xputriage.readers.logs.job_failures import JobFailures

        self._log = log
        self._part = ModelProcess(after="")
        self._job_failures = JobFailures(log.source)
        self.has_speedups = False
        self.line_number = 0
        # The first line that is surely the open process's, and the lines of those that ended.
        self._first_line = 0
        self.taken_lines: list[range] = []

    def add_line(self, line: str) -> None:
        if "loading model" in line and _LOADING.search(line):
            self._begin_process()
            self._part.is_loading = True
            line = _LOADING.sub("", line)
            if not line:
                return
        model = _MODEL.fullmatch(line)
        if model:
            self._begin_process()
            self._part.backend, self._part.model, line = model.groups("")
        self._add_output(line)

    def finish(self, is_benchmark_log: bool) -> list[Problem]:
        """Return the failures between and after the processes that none of those explains."""
        # In the benchmark's own log, a traceback after the last model is the benchmark's.
        has_failed = not self._log.parts or NATIVE_START in self._part.lines.text()
        self._end_process(has_run=is_benchmark_log and has_failed and not self._log.is_closed)
        return self._job_failures.problems()

    def _add_output(self, line: str) -> None:
        part = self._part
        exit_status = _EXIT.search(line)
        if part.model and _STATUS.fullmatch(line):
            part.status = line
            self._end_process()
        elif exit_status:
            self._note_first_line()
            part.lines.add(line[: exit_status.start()])
            part.exit_status = int(exit_status[1])
            self._end_process(has_run=True)
        elif _SUMMARY.match(line):
            # A model that timed out while loading has its row.
            part.is_loading = False
            self._end_process()
            self._log.is_closed = True
        elif part.model and _SPEEDUP.match(line):
            self.has_speedups = True
        elif not _NOISE.match(line):
            part.lines.add(line)
            # The CSV has the row of a model that timed out before it began to load.
            if not (part.model or part.is_loading or _STATUS.fullmatch(line.lower())):
                self._job_failures.add(line)

    def _begin_process(self) -> None:
        if self._part.model:
            self._end_process()
        self._note_first_line()
        self._log.is_closed = False

    def _note_first_line(self) -> None:
        if not (self._part.model or self._part.is_loading):
            self._first_line = self.line_number

    def _end_process(self, has_run: bool = False) -> None:
        part = self._part
        self._part = ModelProcess(after=part.model or part.after)
        if not (part.model or part.is_loading or has_run):
            return
        self._log.parts.append(part)
        if part.status or part.exit_status is not None:
            self.taken_lines.append(range(self._first_line, self.line_number + 1))
        process = Fragment(self._log.source)
        if not part.status:
            self._job_failures.add_failure(process, is_crash=True)
        elif part.status == "pass":
            part.lines = Excerpt()
        elif parse_model_outcome(part.status) == "failed":
            failure = Failure(source=process.source, message=part.status)
            process.record_failure(NodeId("", part.model), "failed", failure)
        # A process prints before it names its model.
        self._job_failures.begin_session(is_at_start=False)
        self._job_failures.add_session(process)


def make_model_failure(
    budget: TextBudget, source: str, status: str, part: ModelProcess | None
) -> Failure:
    """Return the failure of a model with this status. `source` is its log, or else its CSV."""
    output, traceback = _find_traceback(part) if part else ("", "")
    if status in _MISMATCHES:
        message = f"{status}: {_MISMATCHES[status]}"
        comparison = _COMPARISON.search(output)
        if comparison:
            message += f"\n{comparison[0].rstrip()}"
        elif not part:
            message += f"\n({_NO_LOG})"
    elif status == TIMEOUT:
        message = f"{status}: the benchmark stopped the model at its time limit"
    elif traceback:
        return _make_exception_failure(budget, source, output, traceback)
    elif not _STATUS.fullmatch(status):
        message = f"the benchmark's status '{fit_on_line(status, 80)}' is not understood"
    elif part:
        message = f"{status}: the log shows no error"
    else:
        message = f"{status}: {_NO_LOG}"
    return Failure(source=source, message=message, output=budget.keep_output(output))


def make_process_failure(budget: TextBudget, source: str, part: ModelProcess) -> Failure:
    """Return the failure of a process that gave no status."""
    output, traceback = _find_traceback(part)
    # Python exits with 1 after an exception that nothing caught.
    if traceback and (part.exit_status == 1 or (part.exit_status is None and not part.model)):
        return _make_exception_failure(budget, source, output, traceback)
    if part.exit_status is not None:
        output += f"\nThe process {describe_status(part.exit_status)}."
    return budget.make_crash(source, output)


def _make_exception_failure(
    budget: TextBudget, source: str, output: str, traceback: str
) -> Failure:
    failure = budget.make_failure(source, "", traceback)
    return replace(failure, output=budget.keep_output(output.replace(traceback, "")))


def _find_traceback(part: ModelProcess) -> tuple[str, str]:
    """Return a process's output, and of that the last traceback with those chained to it."""
    records = []
    traceback = ""
    for record in _LOG_RECORD_START.split(part.lines.text()):
        handled = _HANDLED_ERROR.match(record)
        if handled:
            record = f"{handled[0]}\n"
        if NATIVE_START in record:
            traceback = record[record.index(NATIVE_START) :].rstrip()
        records.append(record)
    return "".join(records), traceback
