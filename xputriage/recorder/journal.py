"""Names a journal's files and appends to them. CONTRIBUTING.md gives the format."""

from __future__ import annotations

import json
import os
import sys
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from .masking import mask_secrets

VERSION = 1
# The first key of every journal. Its value is the version.
MAGIC = "xputriage_journal"
PREFIX = "xputriage-"
SUFFIX = ".jsonl"
# What the command printed in one round of `xputriage run`.
CONSOLE_SUFFIX = ".log"
# A process that died leaves these beside its journal.
STACK_SUFFIX = ".stack"
CRASH_OUTPUT_SUFFIXES = (".stdout", ".stderr", STACK_SUFFIX)
LAUNCHES_SUFFIX = ".launches"
CORE_DUMP_SUFFIX = ".coredump"

# Bound here, because the tests being recorded may replace them with mocks.
_write = os.write
now = time.time
encode_json = json.JSONEncoder(separators=(",", ":")).encode


class AppendedFile:
    """A file that only grows. Nothing is buffered, so every line outlives SIGKILL."""

    def __init__(self, path: Path) -> None:
        self.path = path
        path.parent.mkdir(parents=True, exist_ok=True)
        self._descriptor: int | None = open_descriptor(path)

    def append(self, text: str) -> None:
        """Write text. After an error, say so once and write no more."""
        if self._descriptor is None:
            return
        try:
            write_all(self._descriptor, text.encode("utf-8", "surrogateescape"))
        except OSError as error:
            # A full disk must not fail tests. The journal has no end, so the run cannot pass.
            self._descriptor = None
            print(f"xputriage: {self.path}: recording stopped ({error}).", file=sys.stderr)

    def restore(self) -> None:
        """Write the file again if it was deleted while it was open."""
        if self._descriptor is None or self.path.exists():
            return
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with os.fdopen(self._descriptor, "rb") as deleted:
            deleted.seek(0)
            self._descriptor = open_descriptor(self.path)
            write_all(self._descriptor, deleted.read())

    def close(self) -> None:
        """Close the file. Later text is dropped."""
        descriptor = self._descriptor
        self._descriptor = None
        if descriptor is not None:
            with suppress(OSError):
                os.close(descriptor)


class Journal(AppendedFile):
    """One process's journal: a header, and then a record on each line."""

    def __init__(self, folder: Path, role: str, **header: Any) -> None:
        self.id = make_id()
        self.header = header
        super().__init__(get_journal_path(folder, self.id))
        # Not `append`: a journal that cannot even be started is an error.
        assert self._descriptor is not None
        write_all(self._descriptor, format_header(role, self.id, time=now(), **header).encode())

    def event(self, name: str, **fields: object) -> None:
        """Append an event, which has the present time unless `fields` gives one."""
        self.append(encode_json({"event": name, "time": now(), **fields}) + "\n")


def make_id() -> str:
    """Return a random id for a journal, a session or a run."""
    return os.urandom(6).hex()


def get_journal_path(folder: Path, journal_id: str, suffix: str = SUFFIX) -> Path:
    """Return the path of a journal, or of a file that goes with it."""
    return folder / f"{PREFIX}{journal_id}{suffix}"


def format_header(role: str, journal_id: str, **fields: object) -> str:
    """Return a journal's first line."""
    return encode_json({MAGIC: VERSION, "role": role, "id": journal_id, **fields}) + "\n"


def mask_and_shorten(text: str, limit: int = 128 * 1024) -> str:
    """Return text as a journal may hold it: without secrets, and without the middle if long."""
    text = mask_secrets(text)
    if len(text) <= limit:
        return text
    half = limit // 2
    return f"{text[:half]}\n[...]\n{text[-half:]}"


def label_tests(ids: Iterable[str]) -> list[str]:
    """Return a distinct label for each test. Tests outside the rootdir can share an id."""
    counts: dict[str, int] = {}
    labels = []
    for test in ids:
        count = counts.get(test, 0) + 1
        counts[test] = count
        labels.append(test if count == 1 else f"{test}\0{count}")
    return labels


def open_descriptor(path: Path, flags: int = os.O_APPEND) -> int:
    """Open or create a file for unbuffered reading and writing."""
    return os.open(path, os.O_RDWR | os.O_CREAT | getattr(os, "O_BINARY", 0) | flags, 0o666)


def write_all(descriptor: int, data: bytes) -> None:
    """Write all of `data`, which one system call need not do."""
    while data:
        written = _write(descriptor, data)
        data = data[written:]
