"""A journal's files, and appending to one. docs/run.md gives the format."""

from __future__ import annotations

import json
import os
import sys
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

VERSION = 1
MAGIC = "xputriage_journal"
PREFIX, SUFFIX = "xputriage-", ".jsonl"
# Beside its journal, a process that died leaves these.
LAST_WORDS = (".stdout", ".stderr", ".stack")

# Tests replace these with mocks.
_write, now = os.write, time.time
encode = json.JSONEncoder(separators=(",", ":")).encode


def new_id() -> str:
    return os.urandom(6).hex()


def path_of(folder: Path, identity: str, suffix: str = SUFFIX) -> Path:
    return folder / f"{PREFIX}{identity}{suffix}"


def header(role: str, identity: str, **facts: object) -> str:
    return encode({MAGIC: VERSION, "role": role, "id": identity, **facts}) + "\n"


def create(path: Path, flags: int = os.O_APPEND) -> int:
    return os.open(path, os.O_RDWR | os.O_CREAT | getattr(os, "O_BINARY", 0) | flags, 0o666)


def write_all(descriptor: int, data: bytes) -> None:
    while data:
        data = data[_write(descriptor, data) :]


def shorten(text: str, limit: int = 128 * 1024) -> str:
    half = limit // 2
    return text if len(text) <= limit else f"{text[:half]}\n[...]\n{text[-half:]}"


def labels(ids: Iterable[str]) -> list[str]:
    """Tell apart tests that share an id, as those outside the rootdir can."""
    seen: dict[str, int] = {}
    result = []
    for each in ids:
        count = seen[each] = seen.get(each, 0) + 1
        result.append(each if count == 1 else f"{each}\0{count}")
    return result


class Journal:
    """Nothing is buffered, so every record outlives SIGKILL."""

    def __init__(self, folder: Path, role: str, **facts: object) -> None:
        self.id, self.facts = new_id(), facts
        self.path = path_of(folder, self.id)
        folder.mkdir(parents=True, exist_ok=True)
        self._file: int | None = create(self.path)
        write_all(self._file, header(role, self.id, time=now(), **facts).encode())

    def append(self, line: str) -> None:
        if self._file is None:
            return
        try:
            write_all(self._file, line.encode())
        except OSError as error:
            # A full disk must not fail tests. The journal has no end, so the run cannot pass.
            self._file = None
            print(f"xputriage: {self.path}: recording stopped ({error}).", file=sys.stderr)

    def event(self, name: str, **facts: object) -> None:
        self.append(encode({"event": name, "time": now(), **facts}) + "\n")

    def close(self) -> None:
        file, self._file = self._file, None
        if file is not None:
            with suppress(OSError):
                os.close(file)
