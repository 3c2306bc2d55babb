"""Reads one file of a recording. docs/run.md gives the format."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import Any, NamedTuple

from xputriage.model.causes import Failure
from xputriage.model.ids import NodeId
from xputriage.model.problems import Problem
from xputriage.readers import logs
from xputriage.readers.discovery import Source
from xputriage.readers.fragments import Content, TextBudget
from xputriage.readers.journal import FILE_NAME
from xputriage.recorder.journal import MAGIC, VERSION
from xputriage.util import limits
from xputriage.util.files import decode
from xputriage.util.text import format_count

# JOINED inputs.formats.journal.records: Reads one file of a recording. docs/run.md gives the format.

Record = dict[str, Any]
OUTCOMES = {o: o for o in ("passed", "skipped", "xfailed", "flaky", "failed", "error", "rerun", "")}
_PLACES = re.compile(r"\[[0-9,]+\]")
_NUMBER, _NONE = (int, float), type(None)
# Every key that is read, with its type. Others are passed over, so that later ones can be added.
_TYPES: dict[str, Any] = {
    **dict.fromkeys(("event", "role", "id", "session", "controller", "worker", "host"), str),
    **dict.fromkeys(("python", "junit", "os", "pytest", "file", "collection", "card"), str),
    **dict.fromkeys(("message", "traceback", "output", "stack", "what", "start", "journal"), str),
    **dict.fromkeys(("detail", "health", "why", "run", "console", "commit", "folder"), str),
    **dict.fromkeys(("shape", "details", "call"), str),
    **dict.fromkeys(("round", "pid", "maxfail", "count"), int),
    **dict.fromkeys(("time", "seconds", "since"), _NUMBER),
    **dict.fromkeys(("names", "between", "command"), list),
    **dict.fromkeys(("versions", "parameters"), dict),
    "status": (int, _NONE),
}
_COLLECTIONS = {key for key, kind in _TYPES.items() if kind in (list, dict)}


class Facts(dict[str, Any]):
    """A record. What it lacks reads as the empty value of its type."""

    def __missing__(self, key: str) -> Any:
        kind = _TYPES.get(key, bool)
        return None if key == "status" else (float if kind is _NUMBER else kind)()


class LastWords(NamedTuple):
    source: str
    journal: str
    stream: str
    text: str


@dataclass(eq=False, repr=False)
class Journal:
    source: str
    header: Facts
    budget: TextBudget
    # For each attempt that began, its test: a place in the collection, or else an id.
    tests: list[int | str] = field(default_factory=list)
    # The outcome of each of those, or None if it did not end.
    outcomes: list[str | None] = field(default_factory=list)
    # An attempt's place in those lists, to its errors and when the last one happened.
    failures: dict[int, list[Failure]] = field(default_factory=dict)
    times: dict[int, float] = field(default_factory=dict)
    events: dict[str, list[Facts]] = field(default_factory=dict)

    def all(self, event: str) -> list[Facts]:
        return self.events.get(event, [])

    def last(self, event: str) -> Facts:
        """Return an empty record if there is none."""
        return self.events[event][-1] if event in self.events else Facts()

    def failure(self, record: Facts) -> Failure:
        texts = record["message"], record["traceback"]
        failure = self.budget.make_failure(self.source, *texts, max(0.0, record["seconds"]))
        printed = record["output"]
        return replace(failure, output=self.budget.keep_output(printed)) if printed else failure


class Console(NamedTuple):
    """What the command printed in one round, read as any log is."""

    source: str
    id: str
    contents: Sequence[Content]


Part = Journal | LastWords | Console


def read_part(source: Source, budget: TextBudget) -> tuple[Part | None, list[Problem]]:
    named = FILE_NAME.fullmatch(source.file_name)
    if named and named[2] == "log":
        return Console(source.name, named[1], logs.read(source, budget)), []
    if named and named[2] != "jsonl":
        return LastWords(source.name, named[1], named[2], _excerpt(source)), []
    texts = _whole_lines(source)
    first, _, rest = next(texts, "").partition("\n")
    header = _decoded(first.removeprefix("\ufeff"))
    if not _is_sound(header) or MAGIC not in header:
        message = "It does not begin as a journal does. Get it again."
        return None, [Problem(source.name, message, kind="damaged")]
    if header[MAGIC] != VERSION:
        message = f"It is not a journal of version {VERSION}. Upgrade xputriage."
        return None, [Problem(source.name, message, kind="unreadable")]
    journal = Journal(source.name, Facts(header), budget)
    if bad := sum(_add_lines(journal, text) for text in chain([rest], texts)):
        message = f"{format_count(bad, 'line')} of it cannot be read. Get it again."
        return journal, [Problem(source.name, message, kind="damaged")]
    return journal, []


def _excerpt(source: Source) -> str:
    start = end = b""
    for chunk in source.chunks():
        room = limits.OUTPUT // 4 - len(start)
        start, end = start + chunk[:room], (end + chunk[room:])[-limits.OUTPUT // 2 :]
    return decode(start + end).replace("\0", "").strip()


def _whole_lines(source: Source) -> Iterator[str]:
    """Yield many lines at a time. A death can tear the last line; it is left out."""
    held: list[bytes] = []
    for chunk in source.chunks():
        whole, newline, torn = chunk.rpartition(b"\n")
        if newline:
            yield b"".join([*held, whole, newline]).decode("utf-8", "replace")
            held = []
        held.append(torn)


def _decoded(line: str) -> Any:
    try:
        return json.loads(line)
    except (ValueError, RecursionError):
        return None


def _is_sound(record: Any) -> bool:
    if not isinstance(record, dict):
        return False
    if not all(isinstance(value, _TYPES.get(key, object)) for key, value in record.items()):
        return False
    # JSON's numbers have no bounds.
    if not all(abs(record.get(key, 0)) < 1e15 for key in ("time", "seconds", "since")):
        return False
    if _COLLECTIONS.isdisjoint(record):
        return True
    texts = [record.get(key, []) for key in ("names", "between", "command")]
    texts.append(list(record.get("versions", {}).values()))
    columns = list(record.get("parameters", {}).values())
    if not all(isinstance(c, list) and len(c) == len(texts[0]) for c in columns):
        return False
    return all(set(map(type, each)) <= {str} for each in texts + columns)


def _add_lines(journal: Journal, text: str) -> int:
    """Return how many lines are bad."""
    bad = position = 0
    while position < len(text):
        # An event's line, or all lines up to the next event.
        ending = "\n" if text[position] == "{" else "\n{"
        end = text.find(ending, position) + 1 or len(text)
        lines, position = text[position : end - 1].split("\n"), end
        # The attempts before and after an event may each lie half outside these lines.
        first = int("," in lines[0])
        last = len(lines) - (len(lines) - first) % 2
        bad += _add_singly(journal, lines[:first])
        if not _add_usual_attempts(journal, lines[first:last]):
            bad += _add_singly(journal, lines[first:last])
        bad += _add_singly(journal, lines[last:])
    return bad


def _add_usual_attempts(journal: Journal, lines: list[str]) -> bool:
    """Take pairs of a start and its end all at once, which is several times as quick."""
    starts = "".join(lines[::2]).replace("][", ",")
    places = _decoded(starts) if _PLACES.fullmatch(starts) else None
    outcomes = list(map(OUTCOMES.get, "".join(lines[1::2]).split('"')[1::2]))
    if not places or not 2 * len(places) == 2 * len(outcomes) == len(lines) or None in outcomes:
        return False
    journal.tests += places
    journal.outcomes += outcomes
    return True


def _add_singly(journal: Journal, lines: list[str]) -> int:
    records = (_decoded(line) for line in lines if line and not line.isspace())
    return sum(
        not (_add_attempt if isinstance(r, list) else _add_event)(journal, r) for r in records
    )


def _add_attempt(journal: Journal, record: list[Any]) -> bool:
    if len(record) == 1 and type(record[0]) in (int, str):
        journal.tests.append(record[0])
        journal.outcomes.append(None)
        return True
    is_open = journal.tests[-1:] == record[:1] and journal.outcomes[-1:] == [None]
    if is_open and len(record) > 1 and isinstance(record[1], str) and record[1] in OUTCOMES:
        journal.outcomes[-1] = record[1]
        return True
    return False


def _add_event(journal: Journal, record: Any) -> bool:
    if not _is_sound(record):
        return False
    facts, attempt = Facts(record), len(journal.tests) - 1
    if facts["event"] == "failure":
        journal.failures.setdefault(attempt, []).append(journal.failure(facts))
        journal.times[attempt] = facts["time"]
        return attempt >= 0
    facts["attempt"] = attempt
    journal.events.setdefault(facts["event"], []).append(facts)
    return True


# JOINED inputs.formats.journal.collected: Lists of tests that make an id only when it is asked for, since most tests just pass.


class Collected:
    """The tests that a session collected, by their places."""

    def __init__(self, records: Iterable[Facts] = ()) -> None:
        # Each run of tests with one scope.
        self.runs: list[tuple[str, list[str]]] = []
        for record in records:
            if scope := record["start"].removesuffix("::"):
                self.runs.append((scope, record["names"]))
            else:
                self.runs += ((s, [name]) for s, name in map(NodeId.parse, record["names"]))
        self._scopes: list[str] = []
        self._names: list[str] = []
        for scope, names in self.runs:
            self._scopes += [scope] * len(names)
            self._names += names

    def __len__(self) -> int:
        return len(self._names)

    def test(self, place: int | str) -> NodeId:
        """A test that a plugin added later is given by its id."""
        if isinstance(place, str):
            return NodeId.parse(place)
        return NodeId(self._scopes[place], self._names[place])

    def has(self, places: Sequence[Any]) -> bool:
        try:
            return not places or 0 <= min(places) <= max(places) < len(self)
        except TypeError:
            return all(isinstance(place, str) or 0 <= place < len(self) for place in places)

    def ids(self) -> list[str]:
        return [str(self.test(place)) for place in range(len(self))]


class Order(Sequence[NodeId]):
    """The tests that one process ran."""

    def __init__(self, collected: Collected, places: Sequence[int | str]) -> None:
        self._collected, self._places = collected, places

    def __len__(self) -> int:
        return len(self._places)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return Order(self._collected, self._places[index])
        return self._collected.test(self._places[index])
