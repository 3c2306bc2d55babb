"""Runs a child process, with no shell, under a time limit, and leaves no process behind."""

import os
import signal
import subprocess
import sys
import uuid
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from xputriage.errors import XputriageError
from xputriage.util.files import decode
from xputriage.util.secrets import mask_text
from xputriage.util.text import strip_colours

if sys.platform == "win32":
    from xputriage.util.windows_job import hold_in_job

# Every process that a child starts inherits this variable, and the reaper finds it by that.
_MARK = "XPUTRIAGE_CHILD"
_REAPER = Path(__file__).with_name("reaper.py")
_CREATE_SUSPENDED = 0x4
_KEPT_BYTES = 8000
# A process stuck inside a GPU driver can outlast even SIGKILL.
_SECONDS_TO_DIE = 5


@dataclass(frozen=True)
class ChildExit:
    """How a child process ended."""

    # None where the time ran out.
    status: int | None
    seconds: float
    # The start and the end of what it printed, on either stream.
    output: str

    @property
    def crashed(self) -> bool:
        """Whether a signal, or on Windows an exception, ended it."""
        return self.status is not None and not 0 <= self.status <= 255

    def describe(self) -> str:
        """Say how it ended, as a clause of a message."""
        if self.status is None:
            return f"the process was stopped at the time limit of {self.seconds:g} s"
        if self.status < 0:
            return f"the process was killed by {_name_signal(-self.status)}"
        if self.status > 255:
            # Windows reports a crash as a status such as 0xc0000005.
            return f"the process exited with status {self.status:#x}"
        return f"the process exited with status {self.status}"


def _name_signal(number: int) -> str:
    try:
        return signal.Signals(number).name
    except ValueError:
        return f"signal {number}"


def start_child(
    command: Sequence[str], environment: Mapping[str, str], **options: Any
) -> "subprocess.Popen[bytes]":
    """Start a child for `reap_on_exit`, which must follow. The options are `Popen`'s."""
    if sys.platform == "win32":
        # It waits until it is in its job, or it could start a process outside it.
        options["creationflags"] = _CREATE_SUSPENDED
    return subprocess.Popen(command, env=environment, start_new_session=True, **options)


def run_child(
    command: Sequence[str],
    log: Path,
    seconds: float,
    environment: Mapping[str, str] | None = None,
    folder: Path | None = None,
) -> ChildExit:
    """Run `command` with both of its streams going to `log`, which no full pipe can block."""
    mark = make_child_mark()
    with log.open("wb") as out:
        try:
            child = start_child(
                command,
                {**os.environ, "PYTHONUNBUFFERED": "1", **(environment or {}), **mark},
                cwd=folder,
                stdin=subprocess.DEVNULL,
                stdout=out,
                stderr=subprocess.STDOUT,
            )
        except OSError as error:
            raise XputriageError(
                f"{command[0]}: cannot be run ({error.strerror}). Give --python an interpreter."
            ) from error
    status = None
    with reap_on_exit(child, mark), suppress(subprocess.TimeoutExpired):
        status = child.wait(seconds)
    return ChildExit(status, seconds, read_excerpt(log, _KEPT_BYTES))


def make_child_mark() -> dict[str, str]:
    """Return a variable by which to know a child's own children."""
    return {_MARK: uuid.uuid4().hex}


@contextmanager
def reap_on_exit(child: "subprocess.Popen[bytes]", mark: Mapping[str, str]) -> Iterator[None]:
    """End the child and all that it started when the block ends, or when we are killed."""
    try:
        if sys.platform == "win32":
            reaper = hold_in_job(child)
        else:
            reaper = _start_reaper(child, mark)
        with reaper:
            yield
    finally:
        child.kill()
        with suppress(subprocess.TimeoutExpired):
            child.wait(_SECONDS_TO_DIE)


@contextmanager
def _start_reaper(child: "subprocess.Popen[bytes]", mark: Mapping[str, str]) -> Iterator[None]:
    with subprocess.Popen(
        [sys.executable, "-I", "-S", str(_REAPER), str(child.pid), f"{_MARK}={mark[_MARK]}"],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    ) as reaper:
        try:
            yield
        finally:
            # On Ctrl-C, Popen itself would not wait.
            reaper.communicate()


def read_excerpt(log: Path, most: int) -> str:
    """Return the start and the end of a log, about `most` bytes in all."""
    size = log.stat().st_size
    with log.open("rb") as file:
        if size <= most:
            data = file.read(most)
        else:
            data = file.read(most // 2) + b"\n[...]\n"
            file.seek(size - most // 2)
            data += file.read(most // 2)
    return mask_text(strip_colours(decode(data, allow_mixed=True))).strip()
