"""Reads one file of a recording. CONTRIBUTING.md gives the format."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import Annotated, Any, NamedTuple, TypeVar

import msgspec

from xputriage.model.causes import Failure
from xputriage.model.kernels import Launch
from xputriage.model.problems import Problem
from xputriage.readers import logs
from xputriage.readers.discovery import Source
from xputriage.readers.fragments import Content, TextBudget
from xputriage.readers.journal import FILE_NAME, JournalFile
from xputriage.recorder.journal import MAGIC, VERSION
from xputriage.recorder.launch_file import parse_launches
from xputriage.util import limits
from xputriage.util.files import decode
from xputriage.util.secrets import mask_data
from xputriage.util.text import format_count

# Each maps to itself, so that a night's attempts share a few strings.
_OUTCOMES = {
    outcome: outcome
    for outcome in ("passed", "skipped", "xfailed", "flaky", "failed", "error", "rerun", "")
}
_POSITIONS = re.compile(r"\[[0-9,]+\]")
# JSON's numbers have no bounds.
_BOUNDS = msgspec.Meta(gt=-(10**15), lt=10**15)
_Seconds = Annotated[float, _BOUNDS]


class _Record(msgspec.Struct):
    """What headers and events share. Unknown keys are ignored, so that a release can add some."""

    time: _Seconds = 0.0
    id: str = ""
    session: str = ""
    worker: str = ""
    host: str = ""
    pid: int = 0
    round: int = 0
    commit: str = ""


_RecordT = TypeVar("_RecordT", bound=_Record)


class JournalHeader(_Record, kw_only=True):
    """A journal's first line."""

    version: object = msgspec.field(name=MAGIC)
    role: str = ""
    run: str = ""
    command: list[str] = []
    # The number of tests in a collection.
    count: int = 0
    # The id of the journal of a worker's controller.
    controller: str = ""
    python: str = ""
    os: str = ""
    versions: dict[str, str] = {}
    junit: str = ""
    maxfail: int = 0
    # A program called `pytest.main`, and may go on afterwards.
    embedded: bool = False
    # A launcher such as PyTorch's steps through the file's tests, and this process is a retry.
    stepwise: bool = False
    retries: bool = False

    def __post_init__(self) -> None:
        # Earlier releases gave a library's version the name that a version file uses.
        if self.versions.get("driver", "").startswith("1."):
            self.versions["libze_intel_gpu"] = self.versions.pop("driver")
        if "level_zero" in self.versions:
            self.versions["libze_loader"] = self.versions.pop("level_zero")


class JournalEvent(_Record):
    """Something that happened. Each kind uses a few of the keys, and `JournalEvent()` is false."""

    event: str = ""
    # Not in the file: the index of the last attempt that began before the event.
    attempt: int = msgspec.field(default=-1, name="_attempt")
    # Of `failure`, `raised`, `uncollected` and `timeout`.
    message: str = ""
    traceback: str = ""
    output: str = ""
    stack: str = ""
    seconds: Annotated[int, _BOUNDS] | _Seconds = 0.0
    failed: bool = False
    kernels: list[Any] = []
    # Of `host`: the kernel log's lines that are tied to the process `journal`, and those that are
    # only of the same time. `file` is the core dump, and `failed` says that the process lived on.
    lines: list[str] = []
    other_lines: list[str] = []
    oom_kill: bool = False
    # Of `checkout`: it has no uncommitted changes.
    is_clean: bool = False
    # Of `device`.
    device: str = ""
    # Of `tests`: the ids' common start, the rest of each id, and a column for each parameter.
    start: str = ""
    names: list[str] = []
    parameters: dict[str, list[str]] = {}
    # Of `began`, `importing`, `collected` and `limit`.
    between: list[str] = []
    file: str = ""
    collection: str = ""
    what: str = ""
    # Of `probe`; `collected` has `card` too.
    card: str = ""
    health: str = ""
    detail: str = ""
    since: _Seconds = 0.0
    # Of `end`, `died` and `exit`.
    status: int | None = None
    pending: bool = False
    # Of `round`, `joined`, `checkout`, `opened` and `aborted`.
    console: str = ""
    shape: str = ""
    details: str = ""
    folder: str = ""
    journal: str = ""
    call: str = ""
    # Of `invoked`, which has `folder` too. Each `read` adds to its `variables`.
    rootdir: str = ""
    program: str = ""
    options: tuple[tuple[str, ...], ...] = ()
    python_path: tuple[str, ...] = ()
    variables: dict[str, str] = {}

    def __post_init__(self) -> None:
        if any(len(column) != len(self.names) for column in self.parameters.values()):
            raise ValueError("a parameter needs one value for each test")

    def __bool__(self) -> bool:
        return bool(self.event)


@dataclass(eq=False, repr=False)
class ParsedJournal:
    """The journal of a process, of a collection, or of `xputriage run` itself."""

    source: str
    header: JournalHeader
    budget: TextBudget
    # For each attempt that began, its test: a position in the collection, or else an id.
    tests: list[int | str] = field(default_factory=list)
    # The outcome of each of those attempts, or None if it did not end.
    outcomes: list[str | None] = field(default_factory=list)
    # By an attempt's index in those lists, its failures and the time of the last one.
    failures: dict[int, list[Failure]] = field(default_factory=dict)
    failure_times: dict[int, float] = field(default_factory=dict)
    events: dict[str, list[JournalEvent]] = field(default_factory=dict)

    def list_events(self, kind: str) -> list[JournalEvent]:
        """Return the events of one kind, in order."""
        return self.events.get(kind, [])

    def get_last_event(self, kind: str) -> JournalEvent:
        """Return the last event of one kind, or an empty event."""
        return self.events[kind][-1] if kind in self.events else JournalEvent()

    def make_failure(self, event: JournalEvent) -> Failure:
        """Return the failure that an event describes."""
        seconds = max(0.0, event.seconds)
        failure = self.budget.make_failure(self.source, event.message, event.traceback, seconds)
        if event.output:
            failure.output = self.budget.keep_output(event.output)
        if event.kernels:
            failure.kernels = _convert_launches(event.kernels)
        return failure


class CrashStream(NamedTuple):
    """The `stdout`, `stderr` or `stack` that a dying process left beside its journal."""

    # The journal's id.
    id: str
    stream: str
    text: str


class LastLaunches(NamedTuple):
    """The Triton launches that a dying process left beside its journal."""

    id: str
    kernels: tuple[Launch, ...]


class RoundLog(NamedTuple):
    """What the command printed in one round, read as any log is."""

    id: str
    contents: Sequence[Content]


RecordedFile = ParsedJournal | CrashStream | LastLaunches | RoundLog


def read_recorded_file(source: Source, budget: TextBudget) -> list[Content]:
    """Return a `JournalFile` if anything can be read, and a problem if anything cannot."""
    name = FILE_NAME.fullmatch(source.file_name)
    if not name or name["kind"] == "jsonl":
        return _read_journal(source, budget)
    if name["kind"] == "log":
        return [JournalFile(source.name, part=RoundLog(name["id"], logs.read(source, budget)))]
    if name["kind"] == "coredump":
        # It is for the driver's team.
        return []
    if name["kind"] == "launches":
        records = parse_launches(next(source.chunks(), b""))
        # The process outlived any error that a launch raised.
        kernels = _convert_launches([{**each, "handled": "error" in each} for each in records])
        return [JournalFile(source.name, part=LastLaunches(name["id"], kernels))]
    stream = CrashStream(name["id"], name["kind"], _read_start_and_end(source))
    return [JournalFile(source.name, part=stream)]


def _convert_launches(records: list[Any]) -> tuple[Launch, ...]:
    """Return none if they are damaged, since the failure counts without them."""
    try:
        return msgspec.convert(mask_data(records), tuple[Launch, ...])
    except (ValueError, RecursionError, msgspec.ValidationError):
        return ()


def _read_start_and_end(source: Source) -> str:
    start = end = b""
    for chunk in source.chunks():
        room = limits.OUTPUT // 4 - len(start)
        start += chunk[:room]
        end = (end + chunk[room:])[-limits.OUTPUT // 2 :]
    return decode(start + end).replace("\0", "").strip()


def _read_journal(source: Source, budget: TextBudget) -> list[Content]:
    blocks = _read_whole_lines(source)
    first_line, _, rest = next(blocks, "").partition("\n")
    header = _convert_record(_parse_json(first_line.removeprefix("\ufeff")), JournalHeader)
    if header is None:
        message = "It does not begin as a journal does. Get it again."
        return [Problem(source.name, message, kind="damaged")]
    if header.version != VERSION:
        message = f"It is not a journal of version {VERSION}. Upgrade xputriage."
        return [Problem(source.name, message, kind="unreadable")]
    journal = ParsedJournal(source.name, header, budget)
    contents: list[Content] = [JournalFile(source.name, part=journal)]
    bad_lines = sum(_add_block(journal, block) for block in chain([rest], blocks))
    if bad_lines:
        message = f"{format_count(bad_lines, 'line')} of it cannot be read. Get it again."
        contents.append(Problem(source.name, message, kind="damaged"))
    return contents


def _read_whole_lines(source: Source) -> Iterator[str]:
    """Yield many lines at a time. A crash can tear the last line, which is left out."""
    pending: list[bytes] = []
    for chunk in source.chunks():
        whole, newline, torn = chunk.rpartition(b"\n")
        if newline:
            yield b"".join([*pending, whole, newline]).decode("utf-8", "replace")
            pending = []
        pending.append(torn)


def _parse_json(line: str) -> Any:
    # Not msgspec's own parser, which refuses the lone surrogates that a test can print.
    try:
        return json.loads(line)
    except (ValueError, RecursionError):
        return None


def _convert_record(data: object, record_type: type[_RecordT]) -> _RecordT | None:
    try:
        return msgspec.convert(data, record_type)
    except (ValueError, msgspec.ValidationError):
        return None


def _add_block(journal: ParsedJournal, text: str) -> int:
    """Add whole lines to the journal, and return how many are bad."""
    bad_lines = position = 0
    while position < len(text):
        # Take an event's line, or all lines up to the next event.
        ending = "\n" if text[position] == "{" else "\n{"
        end = text.find(ending, position) + 1 or len(text)
        lines = text[position : end - 1].split("\n")
        position = end
        # The attempts before and after an event may each lie half outside these lines.
        first = 1 if "," in lines[0] else 0
        last = len(lines) - (len(lines) - first) % 2
        bad_lines += _add_lines(journal, lines[:first])
        if not _add_whole_attempts(journal, lines[first:last]):
            bad_lines += _add_lines(journal, lines[first:last])
        bad_lines += _add_lines(journal, lines[last:])
    return bad_lines


def _add_whole_attempts(journal: ParsedJournal, lines: list[str]) -> bool:
    """Add pairs of `[0]` and `[0,"passed",...]` at once, which is several times as quick.

    Return False, having added nothing, if the lines are anything else.
    """
    starts = "".join(lines[::2]).replace("][", ",")
    if not _POSITIONS.fullmatch(starts):
        return False
    positions = _parse_json(starts) or []
    quoted_words = "".join(lines[1::2]).split('"')[1::2]
    outcomes = list(map(_OUTCOMES.get, quoted_words))
    if None in outcomes or not len(positions) == len(outcomes) == len(lines) // 2:
        return False
    journal.tests += positions
    journal.outcomes += outcomes
    return True


def _add_lines(journal: ParsedJournal, lines: list[str]) -> int:
    """Add lines one by one, and return how many are bad."""
    bad_lines = 0
    for line in filter(str.strip, lines):
        data = _parse_json(line)
        add = _add_attempt if isinstance(data, list) else _add_event
        if not add(journal, data):
            bad_lines += 1
    return bad_lines


def _add_attempt(journal: ParsedJournal, data: list[Any]) -> bool:
    """Add the start or the end of an attempt, and return whether it is valid."""
    if len(data) == 1 and type(data[0]) in (int, str):
        journal.tests.append(data[0])
        journal.outcomes.append(None)
        return True
    is_open = journal.tests[-1:] == data[:1] and journal.outcomes[-1:] == [None]
    if is_open and len(data) > 1 and isinstance(data[1], str) and data[1] in _OUTCOMES:
        journal.outcomes[-1] = data[1]
        return True
    return False


def _add_event(journal: ParsedJournal, data: Any) -> bool:
    """Add an event, and return whether it is valid."""
    event = _convert_record(data, JournalEvent)
    if event is None:
        return False
    event.attempt = len(journal.tests) - 1
    if event.event != "failure":
        journal.events.setdefault(event.event, []).append(event)
        return True
    journal.failures.setdefault(event.attempt, []).append(journal.make_failure(event))
    journal.failure_times[event.attempt] = event.time
    return event.attempt >= 0
