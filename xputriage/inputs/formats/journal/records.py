"""Reads one file of a recording. docs/run.md gives the format."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from xputriage.inputs.discovery.files import Source
from xputriage.inputs.formats.journal import FILE_NAME
from xputriage.inputs.keeper import Keeper
from xputriage.model.problems import Problem
from xputriage.model.run import Fault
from xputriage.recorder.journal import MAGIC, VERSION
from xputriage.support import limits
from xputriage.support.files import decode
from xputriage.support.text import counted

Record = dict[str, Any]
OUTCOMES = {o: o for o in ("passed", "skipped", "xfailed", "flaky", "failed", "error", "rerun", "")}
_NUMBER, _NONE = (int, float), type(None)
# Every key that is read, with its type. Others are passed over, so that later ones can be added.
_TYPES: dict[str, Any] = {
    **dict.fromkeys(("event", "role", "id", "session", "controller", "worker", "host"), str),
    **dict.fromkeys(("python", "junit", "os", "pytest", "file", "collection", "card"), str),
    **dict.fromkeys(("message", "traceback", "output", "stack", "what", "start", "journal"), str),
    **dict.fromkeys(("detail", "health", "why"), str),
    **dict.fromkeys(("round", "pid", "maxfail", "count"), int),
    **dict.fromkeys(("time", "seconds", "since"), _NUMBER),
    **dict.fromkeys(("names", "between", "command"), list),
    **dict.fromkeys(("versions", "parameters"), dict),
    "status": (int, _NONE),
}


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


@dataclass(eq=False)
class Journal:
    source: str
    header: Facts
    keeper: Keeper
    # For each attempt that began, its test: a place in the collection, or else an id.
    tests: list[int | str] = field(default_factory=list)
    # The outcome of each of those, or None if it did not end.
    outcomes: list[str | None] = field(default_factory=list)
    # An attempt's place in those lists, to its errors and when the last one happened.
    faults: dict[int, list[Fault]] = field(default_factory=dict)
    times: dict[int, float] = field(default_factory=dict)
    events: dict[str, list[Facts]] = field(default_factory=dict)

    def all(self, event: str) -> list[Facts]:
        return self.events.get(event, [])

    def last(self, event: str) -> Facts:
        """Return an empty record if there is none."""
        return self.events[event][-1] if event in self.events else Facts()

    def fault(self, record: Facts) -> Fault:
        texts = record["message"], record["traceback"]
        fault = self.keeper.fault(self.source, *texts, max(0.0, record["seconds"]))
        printed = record["output"]
        return fault._replace(output=self.keeper.output(printed)) if printed else fault


Part = Journal | LastWords


def read_part(source: Source, keeper: Keeper) -> tuple[Part | None, list[Problem]]:
    named = FILE_NAME.fullmatch(source.file_name)
    if named and named[2] != "jsonl":
        return LastWords(source.name, named[1], named[2], _excerpt(source)), []
    batches = _batches(source)
    header, *rest = next(batches, None) or [None]
    if not _is_sound(header) or MAGIC not in header:
        message = "It does not begin as a journal does. Get it again."
        return None, [Problem(source.name, message, kind="damaged")]
    if header[MAGIC] != VERSION:
        message = f"It is not a journal of version {VERSION}. Upgrade xputriage."
        return None, [Problem(source.name, message, kind="unreadable")]
    journal = Journal(source.name, Facts(header), keeper)
    if bad := _add(journal, rest) + sum(_add(journal, batch) for batch in batches):
        message = f"{counted(bad, 'line')} of it cannot be read. Get it again."
        return journal, [Problem(source.name, message, kind="damaged")]
    return journal, []


def _excerpt(source: Source) -> str:
    start = end = b""
    for chunk in source.chunks():
        room = limits.OUTPUT // 4 - len(start)
        start, end = start + chunk[:room], (end + chunk[room:])[-limits.OUTPUT // 2 :]
    return decode(start + end).replace("\0", "").strip()


def _batches(source: Source) -> Iterator[list[Any]]:
    """Yield the records, with None for a bad line. A death can tear the last line; it is left."""
    held: list[bytes] = []
    for chunk in source.chunks():
        whole, newline, torn = chunk.rpartition(b"\n")
        if newline:
            lines, held = b"".join([*held, whole]), []
            # One call for many lines is several times as quick.
            batch = _decoded(b"[%s]" % lines.replace(b"\n", b","))
            yield batch or [_decoded(line) for line in lines.split(b"\n") if line.strip()]
        held.append(torn)


def _decoded(data: bytes) -> Any:
    try:
        return json.loads(data)
    except (ValueError, RecursionError):
        return None


def _is_sound(record: Any) -> bool:
    if not isinstance(record, dict):
        return False
    if not all(isinstance(value, _TYPES.get(key, object)) for key, value in record.items()):
        return False
    texts = [record.get(key, []) for key in ("names", "between", "command")]
    texts.append(list(record.get("versions", {}).values()))
    columns = list(record.get("parameters", {}).values())
    if not all(isinstance(c, list) and len(c) == len(texts[0]) for c in columns):
        return False
    return all(set(map(type, each)) <= {str} for each in texts + columns)


def _add(journal: Journal, records: list[Any]) -> int:
    """Return how many records are bad."""
    bad, tests, outcomes = 0, journal.tests, journal.outcomes
    for record in records:
        if type(record) is list:
            try:
                if len(record) == 1 and type(record[0]) in (int, str):
                    tests.append(record[0])
                    outcomes.append(None)
                elif record[0] == tests[-1] and outcomes[-1] is None:
                    outcomes[-1] = OUTCOMES[record[1]]
                else:
                    bad += 1
            except (LookupError, TypeError):
                bad += 1
        elif not _is_sound(record):
            bad += 1
        elif (facts := Facts(record))["event"] == "failure" and tests:
            journal.faults.setdefault(len(tests) - 1, []).append(journal.fault(facts))
            journal.times[len(tests) - 1] = facts["time"]
        else:
            facts["attempt"] = len(tests) - 1
            journal.events.setdefault(facts["event"], []).append(facts)
    return bad
