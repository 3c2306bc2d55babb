"""The folder of a run: its journals, and whether a run may start or go on there."""

import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from xputriage.errors import XputriageError
from xputriage.inputs.discovery.files import find_sources
from xputriage.inputs.formats.dispatch import read_inputs
from xputriage.inputs.formats.journal import FILE_NAME, JournalFile
from xputriage.inputs.formats.journal.recording import Recording

JUNIT_FILE = "junit.xml"


def journal_files(folder: Path) -> list[Path]:
    return sorted(path for path in folder.glob("xputriage-*") if FILE_NAME.fullmatch(path.name))


def read_recording(folder: Path) -> Recording:
    fragments = read_inputs(find_sources(journal_files(folder))).fragments
    return Recording(each.part for each in fragments if isinstance(each, JournalFile))


@contextmanager
def claimed(folder: Path, command: Sequence[str], resume: bool) -> Iterator[None]:
    """Hold the folder. Unless resuming, clear the last run, so that none of it counts."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        lock = _lock(folder)
    except BlockingIOError as error:
        raise XputriageError(f"{folder}: another run is using it. Give another --out.") from error
    except OSError as error:
        raise XputriageError(
            f"{folder}: cannot be written ({error.strerror}). Give --out another folder."
        ) from error
    try:
        _prepare(folder, command, resume)
        yield
    finally:
        if lock is not None:
            os.close(lock)


def _lock(folder: Path) -> int | None:
    if sys.platform == "win32":
        return None
    import fcntl

    lock = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError as error:
        os.close(lock)
        if isinstance(error, BlockingIOError):
            raise
        # Some network file systems have no locks.
        return None
    return lock


def _prepare(folder: Path, command: Sequence[str], resume: bool) -> None:
    runs, files = read_recording(folder).runs, journal_files(folder)
    if files and not runs:
        raise XputriageError(
            f"{folder}: holds journals that `xputriage run` did not write. Give another --out."
        )
    was_stopped = bool(runs) and (not runs[-1].last("end") or bool(runs[-1].last("stop")))
    if runs and resume:
        if not was_stopped and not runs[-1].last("end")["pending"]:
            raise XputriageError(
                f"{folder}: its run is over, so there is nothing to resume. Leave out --resume "
                f"to start afresh, or see its result with `xputriage triage {folder}`."
            )
        if runs[-1].header["command"] != list(command):
            raise XputriageError(
                f"{folder}: its run had another command, so it cannot be resumed with this one. "
                f"It was: {' '.join(runs[-1].header['command'])}"
            )
        files = []
    elif was_stopped:
        raise XputriageError(
            f"{folder}: holds a run that was stopped. Add --resume to go on with it, or delete "
            "the folder to start afresh."
        )
    try:
        for path in (*files, folder / JUNIT_FILE):
            path.unlink(missing_ok=True)
    except OSError as error:
        raise XputriageError(
            f"{error.filename}: cannot be removed ({error.strerror}). Give --out another folder."
        ) from error
