"""A journal's files, and appending to one. docs/run.md gives the format."""

from __future__ import annotations

import json
import os
import sys
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from .masking import mask_secrets

VERSION = 1
MAGIC = "xputriage_journal"
PREFIX, SUFFIX = "xputriage-", ".jsonl"
# What the command printed in one round of `xputriage run`.
CONSOLE = ".log"
# Beside its journal, a process that died leaves these.
LAST_WORDS = (".stdout", ".stderr", ".stack")

# Tests replace these with mocks.
_write, now = os.write, time.time
encode = json.JSONEncoder(separators=(",", ":")).encode


def make_id() -> str:
    return os.urandom(6).hex()


def get_journal_path(folder: Path, identity: str, suffix: str = SUFFIX) -> Path:
    return folder / f"{PREFIX}{identity}{suffix}"


def header(role: str, identity: str, **facts: object) -> str:
    return encode({MAGIC: VERSION, "role": role, "id": identity, **facts}) + "\n"


def create(path: Path, flags: int = os.O_APPEND) -> int:
    return os.open(path, os.O_RDWR | os.O_CREAT | getattr(os, "O_BINARY", 0) | flags, 0o666)


def write_all(descriptor: int, data: bytes) -> None:
    while data:
        data = data[_write(descriptor, data) :]


def shorten(text: str, limit: int = 128 * 1024) -> str:
    """Return text as a journal may hold it: without secrets, and without the middle if long."""
    text = mask_secrets(text)
    half = limit // 2
    return text if len(text) <= limit else f"{text[:half]}\n[...]\n{text[-half:]}"


def label_tests(ids: Iterable[str]) -> list[str]:
    """Tell apart tests that share an id, as those outside the rootdir can."""
    seen: dict[str, int] = {}
    result = []
    for each in ids:
        count = seen[each] = seen.get(each, 0) + 1
        result.append(each if count == 1 else f"{each}\0{count}")
    return result


class AppendedFile:
    """Nothing is buffered, so every line outlives SIGKILL."""

    def __init__(self, path: Path) -> None:
        self.path = path
        path.parent.mkdir(parents=True, exist_ok=True)
        self._file: int | None = create(path)

    def append(self, text: str) -> None:
        if self._file is None:
            return
        try:
            write_all(self._file, text.encode("utf-8", "surrogateescape"))
        except OSError as error:
            # A full disk must not fail tests. The journal has no end, so the run cannot pass.
            self._file = None
            print(f"xputriage: {self.path}: recording stopped ({error}).", file=sys.stderr)

    def restore(self) -> None:
        """Write the file again if it was deleted while it was open."""
        if self._file is None or self.path.exists():
            return
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with os.fdopen(self._file, "rb") as deleted:
            deleted.seek(0)
            self._file = create(self.path)
            write_all(self._file, deleted.read())

    def close(self) -> None:
        file, self._file = self._file, None
        if file is not None:
            with suppress(OSError):
                os.close(file)


class Journal(AppendedFile):
    def __init__(self, folder: Path, role: str, **facts: object) -> None:
        self.id, self.facts = make_id(), facts
        super().__init__(get_journal_path(folder, self.id))
        assert self._file is not None
        write_all(self._file, header(role, self.id, time=now(), **facts).encode())

    def event(self, name: str, **facts: object) -> None:
        self.append(encode({"event": name, "time": now(), **facts}) + "\n")
