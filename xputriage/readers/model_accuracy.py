"""The accuracy CSVs of PyTorch's model benchmarks, and their logs."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from zlib import crc32

from xputriage.messages.tracebacks import NATIVE_START
from xputriage.model.benchmarks import DEVICES, parse_model_outcome
from xputriage.model.causes import Failure
from xputriage.model.ids import NodeId
from xputriage.model.problems import Problem
from xputriage.readers import logs
from xputriage.readers import unparsed_results as signs
from xputriage.readers.discovery import Source
from xputriage.readers.fragments import Content, Fragment, TextBudget
from xputriage.readers.journal.recording import describe_status
from xputriage.readers.logs.fragment import LogFragment
from xputriage.readers.logs.job_failures import JobFailures
from xputriage.readers.logs.lines import Excerpt, bounded, texts
from xputriage.util import limits
from xputriage.util.files import decode
from xputriage.util.patterns import encode
from xputriage.util.tables import Row, find_header, iter_rows
from xputriage.util.text import fit_on_line, format_count

# JOINED inputs.formats.models.__init__: The accuracy CSVs of PyTorch's model benchmarks, and their logs.

_TABLE_EXTENSIONS = (".csv", ".tsv")
_MODEL_LINE = re.compile(r"(?:xpu|cuda|cpu) +(?:eval|train) +\w")
_SUITE = re.compile("huggingface|timm|torchbench")
_ENDING = re.compile(r"([_-]accuracy)?(_card[\d,.]*|_all)?(?:\.\w+)?$")


@dataclass(eq=False, repr=False)
class ModelFile(Fragment):
    """A CSV or a log. Assembly makes one suite of a CSV and its logs."""

    # The file's name without `_accuracy_card0.log`.
    run: str = ""
    # The job made it by joining other files.
    is_joined: bool = False


@dataclass(eq=False, repr=False)
class ModelRows(ModelFile):
    """The rows of one CSV."""

    # What its `dev` column says.
    backend: str = ""
    statuses: dict[str, list[str]] = field(default_factory=dict)


def run_of(file_name: str) -> str:
    return _ENDING.sub("", file_name, count=1)


def is_named_for_accuracy(file_name: str) -> bool:
    ending = _ENDING.search(file_name)
    return bool(ending and ending[1] and _SUITE.search(file_name))


def has_rows(head: str) -> bool:
    """Only results have a device in each row; a table of expected results has none."""
    if "accuracy" not in head[:4096].lower():
        return False
    from xputriage.util.tables import find_header

    header = find_header("accuracy", head)
    return header is not None and {"dev", "name"} <= set(header.columns)


def _is_csv(source: Source, head: str) -> bool:
    if source.extension in _TABLE_EXTENSIONS:
        return is_named_for_accuracy(source.file_name) or has_rows(head)
    return has_rows(head.lstrip().partition("\n")[0])


def can_read(source: Source, head: str) -> bool:
    if _is_csv(source, head):
        return True
    if source.extension == ".xml" or not logs.LOG_EXTENSION.fullmatch(source.extension):
        return False
    if is_named_for_accuracy(source.file_name):
        return True
    found = (" eval " in head or " train " in head) and _MODEL_LINE.search(head)
    # After the start of a session, it may be what one of pytest's tests printed.
    is_own = found and not logs.LOG_START.search(head, 0, found.start())
    return bool(is_own) and "_performance" not in source.file_name


def read(source: Source, budget: TextBudget) -> Sequence[Content]:

    if _is_csv(source, decode(source.head(64 * limits.KIB))):
        return read_rows(source)
    log = read_log(source)
    return [log, *read_rest(source, log, budget)] if log else []


# JOINED inputs.formats.models.statuses: The statuses that PyTorch's `benchmarks/dynamo/common.py` gives a model.

# With these nothing was raised, and the log has only what the comparison printed.
MISMATCHES = {
    "fail_accuracy": "the compiled model's results are not those of eager mode",
    "eager_two_runs_differ": "two runs in eager mode gave different results",
}
TIMEOUT = "timeout"
# Ours, for a model that the benchmark started and gave no status.
NO_RESULT = "no result"

_STATUS = re.compile(
    r"pass|pass_due_to_skip|fail_accuracy|eager_two_runs_differ|timeout|OOM|infra_error|core_dump"
    r"|(?:eager_)?fail_to_run|model_fail_to_load|eager_(?:1st|2nd)_run_(?:fail|OOM)"
    r"|not_bitwise_equivalent|fail_to_run_at_batch_\d+|fail_batch_invariance_at_\d+"
)


def is_status(text: str) -> bool:
    return _STATUS.fullmatch(text) is not None


# JOINED inputs.formats.models.rows: Reads the status of each model from an accuracy CSV.


def read_rows(source: Source) -> list[Content]:
    """Return one part for each device, and for each file that a summary repeats."""
    text = decode(b"".join(source.chunks()))
    header = find_header("accuracy", text)
    if header is None or "name" not in header.columns:
        what = "It has no `name` and `accuracy` columns" if text.strip() else "It is empty"
        message = f"{what}. The benchmark may have died while writing it; see its log."
        return [Problem(source.name, message, kind="damaged")]
    columns, parts, cut = header.columns, dict[tuple[str, str], ModelRows](), list[Row]()
    for row in iter_rows(header, text):
        lowered = [cell.lower() for cell in row.cells]
        if {"name", "accuracy"} <= set(lowered):
            columns = lowered
        elif not row.is_comment:
            cells = dict(zip(columns, row.cells, strict=False))
            status, is_whole = _status(cells), len(row.cells) >= _width(columns)
            # A `pass` in a cut row may be the start of `pass_due_to_skip`.
            is_failure = bool(status) and not "pass_due_to_skip".startswith(status)
            # The launcher with this column ends a dead model's row at its status.
            is_whole |= is_failure and "scenario" in cells and text.endswith("\n")
            if not (is_whole and cells.get("name")):
                cut.append(row)
            # Its summary also has the rows of quantised models, which have a score and no status.
            is_score = not status and bool(cells.get("top1"))
            if (
                cells.get("name")
                and not is_score
                and (is_whole or (is_failure and is_status(status)))
            ):
                part = _part(parts, source, _file_of(columns, cells), cells.get("dev", "").lower())
                part.statuses.setdefault(cells["name"], []).append(status)
    if not parts:
        _part(parts, source, "", "")
    for part in parts.values():
        part.stamp = f"{crc32(encode(text)):08x}"
    if cut:
        others = f", and so is {format_count(len(cut) - 1, 'other row')}" if cut[1:] else ""
        next(iter(parts.values())).add_problem(
            "damaged",
            f"Line {cut[0].line} is cut or garbled{others}: '{fit_on_line(cut[0].text, 80)}'. "
            "Models may be missing; download the file again, or run them again.",
        )
    return list(parts.values())


def _width(columns: list[str]) -> int:
    return max(number for number, column in enumerate(columns, 1) if column)


def _status(cells: dict[str, str]) -> str:
    """The row of a model that did not load leaves out its tag, so its status stands there."""
    status, tag = cells.get("accuracy", ""), cells.get("tag", "")
    return (
        tag if status == "0" and is_status(tag) and parse_model_outcome(tag) == "failed" else status
    )


def _file_of(columns: list[str], cells: dict[str, str]) -> str:
    """A summary joins many files. torch-xpu-ops gives each row's file by name, or in columns."""
    words = [cells.get(column, "") for column in ("suite", "dtype", "mode", "dev")]
    if all(words):
        return "-".join((cells.get("backend") or "inductor", *words, "accuracy.csv"))
    return columns[-1] if is_named_for_accuracy(columns[-1]) else ""


def _part(
    parts: dict[tuple[str, str], ModelRows], source: Source, file: str, backend: str
) -> ModelRows:
    file = source.file_name if is_named_for_accuracy(source.file_name) else file or source.file_name
    if (file, backend) not in parts:
        parts[file, backend] = ModelRows(
            source.name, run=run_of(file), is_joined=file != source.file_name, backend=backend
        )
    return parts[file, backend]


# JOINED inputs.formats.models.log: Splits a benchmark's log into the parts of its models, each of which has its own process.

# A launcher's clock. GitHub's and GitLab's are gone by now.
_CLOCK = re.compile(r"^\[?(?:\d{4}-\d\d-\d\d[ T])?\d\d:\d\d:\d\d(?:[.,]\d+)?\]?(?: |$)", re.M)
_LOADING = re.compile(r"loading model: \d+it \[[^\]]*\] *")
# A tag may follow the name, and before PyTorch 2.1 the status did.
_MODEL = re.compile(rf"({'|'.join(DEVICES)}) +(?:eval|train) +(\w\S*)(?: +(\S+))?")
_EXIT = re.compile(r"Run failed with return code: +(-?\d{1,10})")
_SUMMARY = re.compile(r"accuracy +pass_rate=")
_SPEED = re.compile(r"\d+\.\d+x\b")
_NOISE = re.compile(r"(?:Output|Error): +None$|WARNING:\w+:Trying to call the empty_gpu_cache")


@dataclass(eq=False, repr=False)
class Part:
    """One process. It names its model only after loading it."""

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
    parts: list[Part] = field(default_factory=list)
    # It has the summary that follows the last model, unless one was run with `--only`.
    is_closed: bool = False
    # The numbers of the lines of each process that ended with a status.
    ended: list[range] = field(default_factory=list)
    # Failures between and after the models' processes that none of those explains.
    unexplained: list[Problem] = field(default_factory=list)


def read_log(source: Source) -> ModelLog | None:
    """Return None for the log of a run that measured speed, or of no benchmark."""
    name = source.file_name
    log = ModelLog(source.name, run=run_of(name), is_joined="_all." in name)
    splitter = _Splitter(log)
    for line in _lines(source):
        splitter.add(bounded(line))
        splitter.number += 1
    splitter.finish(is_named_for_accuracy(name))
    # `cpu eval loss` alone could be any program's line.
    is_benchmark = any(part.model and (part.status or part.is_loading) for part in log.parts)
    is_accuracy = is_benchmark and not splitter.has_speeds
    return log if is_accuracy or is_named_for_accuracy(name) else None


def read_rest(source: Source, log: ModelLog, budget: TextBudget) -> list[Content]:
    """A job's log may hold other tests too, which may explain how the job ended."""
    if not signs.in_file(source, is_read=False):
        return [*log.unexplained]
    taken = set(chain.from_iterable(log.ended))
    rest = (line for n, line in enumerate(_lines(source)) if n not in taken and not is_status(line))
    contents = logs.read(source.holding("\n".join(rest)), budget)
    if any(isinstance(content, LogFragment) and content.size for content in contents):
        return contents
    return [*contents, *log.unexplained]


def _lines(source: Source) -> Iterator[str]:
    for text in texts(source):
        yield from map(str.rstrip, _CLOCK.sub("", text[:-1]).split("\n"))


class _Splitter:
    def __init__(self, log: ModelLog) -> None:
        self._log, self._part = log, Part("")
        self.has_speeds = False
        self._job = JobFailures(log.source)
        # The numbers of this line, and of the first that is surely this process's.
        self.number = self._first = 0

    def add(self, line: str) -> None:
        if "loading model" in line and _LOADING.search(line):
            if self._part.model:
                self.close()
            self._note_start()
            self._part.is_loading, self._log.is_closed = True, False
            if not (line := _LOADING.sub("", line)):
                return
        part = self._part
        if found := _MODEL.fullmatch(line):
            if part.model:
                self.close()
            self._note_start()
            self._part.backend, self._part.model, self._log.is_closed = found[1], found[2], False
            self.add(found[3] or "")
        elif part.model and is_status(line):
            part.status = line
            self.close()
        elif found := _EXIT.search(line):
            self._note_start()
            part.lines.add(line[: found.start()])
            part.exit_status = int(found[1])
            self.close(is_begun=True)
        elif _SUMMARY.match(line):
            # A model that timed out while loading has its row.
            part.is_loading = False
            self.close()
            self._log.is_closed = True
        elif part.model and _SPEED.match(line):
            self.has_speeds = True
        elif not _NOISE.match(line):
            part.lines.add(line)
            # The CSV has the row of a model that timed out before it began to load.
            if not (part.model or part.is_loading or is_status(line.lower())):
                self._job.add(line)

    def _note_start(self) -> None:
        if not (self._part.model or self._part.is_loading):
            self._first = self.number

    def finish(self, is_own_log: bool) -> None:
        """In the benchmark's own log, a traceback after the last model is the benchmark's."""
        has_failed = not self._log.parts or NATIVE_START in self._part.lines.text()
        self.close(is_begun=is_own_log and has_failed and not self._log.is_closed)
        self._log.unexplained = self._job.problems()

    def close(self, is_begun: bool = False) -> None:
        part = self._part
        if part.model or part.is_loading or is_begun:
            self._log.parts.append(part)
            self._note_end(part)
        if part.status == "pass":
            part.lines = Excerpt()
        self._part = Part(part.model or part.after)

    def _note_end(self, part: Part) -> None:
        if part.status or part.exit_status is not None:
            self._log.ended.append(range(self._first, self.number + 1))
        process = Fragment(self._log.source)
        if not part.status:
            self._job.add_failure(process, is_crash=True)
        elif parse_model_outcome(part.status) == "failed":
            process.record_failure(
                NodeId("", part.model),
                "failed",
                Failure(source=process.source, message=part.status),
            )
        # A process prints before it names its model.
        self._job.begin_session(is_at_start=False)
        self._job.add_session(process)


# JOINED inputs.formats.models.failures: Finds a model's error in its part of the log.

_RECORD = re.compile(
    r"^(?=(?:DEBUG|INFO|WARNING|ERROR|CRITICAL):[\w.]+:|\[?[IWE]\d{3,4} \d\d:\d\d"
    r"|TorchDynamo optimized model failed to run)",
    re.M,
)
# The benchmark goes on without a float64 reference, so that traceback is never the failure.
_HANDLED = re.compile(r"WARNING:\w+:fp64 golden ref.*")
# Which output differs is left out: with gradients, it is another one each night.
_COMPARISON = re.compile(
    r"(?:RMSE \(res-fp64\)|Similarity score=|IoU accuracy failed|Accuracy failed(?::| \()"
    r"|dtype mismatch |Length mismatch).*"
)
_NO_LOG = "only this status is known, as no log of the model was given"


def failure_of(budget: TextBudget, source: str, status: str, part: Part | None) -> Failure:
    """`source` is the file that says most: the log, if there is a part."""
    printed, traceback = _split(part)
    if status in MISMATCHES:
        found = _COMPARISON.search(printed)
        detail = found[0] if found else "" if part else f"({_NO_LOG})"
        failure = Failure(
            source=source, message=f"{status}: {MISMATCHES[status]}\n{detail}".strip()
        )
    elif status == TIMEOUT:
        failure = Failure(
            source=source, message=f"{status}: the benchmark stopped the model at its time limit"
        )
    elif traceback:
        failure = budget.make_failure(source, "", traceback)
        printed = printed.replace(traceback, "")
    elif is_status(status):
        failure = Failure(
            source=source, message=f"{status}: {'the log shows no error' if part else _NO_LOG}"
        )
    else:
        failure = Failure(
            source=source,
            message=f"the benchmark's status '{fit_on_line(status, 80)}' is not understood",
        )
    return replace(failure, output=budget.keep_output(printed))


def death_of(budget: TextBudget, source: str, part: Part) -> Failure:
    """The process gave no status. Python exits with 1 after an exception that nothing caught."""
    printed, traceback = _split(part)
    if traceback and (part.exit_status == 1 or (part.exit_status is None and not part.model)):
        failure = budget.make_failure(source, "", traceback)
        return replace(failure, output=budget.keep_output(printed.replace(traceback, "")))
    if part.exit_status is not None:
        printed += f"\nThe process {describe_status(part.exit_status)}."
    return budget.make_crash(source, printed)


def _split(part: Part | None) -> tuple[str, str]:
    """Return what was printed, and of that the last traceback with those that it is chained to."""
    records = _RECORD.split(part.lines.text()) if part else []
    records = [f"{found[0]}\n" if (found := _HANDLED.match(each)) else each for each in records]
    last = next((record for record in reversed(records) if NATIVE_START in record), "")
    return "".join(records), "".join(last.partition(NATIVE_START)[1:]).rstrip()
