"""Splits a benchmark's log into the parts of its models, each of which has its own process."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import chain

from xputriage.inputs.discovery.files import Source
from xputriage.inputs.formats import logs, signs
from xputriage.inputs.formats.interface import Content
from xputriage.inputs.formats.logs.fragment import LogFragment
from xputriage.inputs.formats.logs.job_failures import JobFailures
from xputriage.inputs.formats.logs.lines import Excerpt, bounded, texts
from xputriage.inputs.formats.models import ModelFile, is_named_for_accuracy, run_of
from xputriage.inputs.formats.models.statuses import is_status
from xputriage.inputs.fragments import Fragment
from xputriage.inputs.keeper import TextBudget
from xputriage.messages.tracebacks import NATIVE_START
from xputriage.model.benchmarks import DEVICES, parse_model_outcome
from xputriage.model.ids import NodeId
from xputriage.model.problems import Problem
from xputriage.model.run import Fault
from xputriage.support import limits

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


def read_rest(source: Source, log: ModelLog, keeper: TextBudget) -> list[Content]:
    """A job's log may hold other tests too, which may explain how the job ended."""
    if not signs.in_file(source, is_read=False):
        return [*log.unexplained]
    taken = set(chain.from_iterable(log.ended))
    rest = (line for n, line in enumerate(_lines(source)) if n not in taken and not is_status(line))
    contents = logs.read(source.holding("\n".join(rest)), keeper)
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
            process.fail(NodeId("", part.model), "failed", Fault(process.source, part.status))
        # A process prints before it names its model.
        self._job.begin_session(is_at_start=False)
        self._job.add_session(process)
