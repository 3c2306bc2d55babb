"""The folder of a run: its journals, and whether a run may start or go on there."""

import os
import shutil
import sys
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from xputriage import outputs
from xputriage.errors import XputriageError
from xputriage.history.branches import find_commit
from xputriage.model.problems import Problem
from xputriage.pipeline import Setup
from xputriage.readers.discovery import find_sources
from xputriage.readers.dispatch import Inputs, read_inputs
from xputriage.readers.journal import FILE_NAME, JournalFile
from xputriage.readers.journal.recording import Recording
from xputriage.readers.journal.sessions import Session
from xputriage.readers.merge.journals import name_suite
from xputriage.recorder.journal import CONSOLE, LAST_WORDS, AppendedFile
from xputriage.recorder.masking import mask_arguments, mask_secrets
from xputriage.util import limits
from xputriage.util.files import open_atomically

# JOINED supervisor.folder: The folder of a run: its journals, and whether a run may start or go on there.

JUNIT_FILE = "junit.xml"
# Takes its place where the folder has someone else's.
_SPARE_JUNIT_FILE = "xputriage-junit.xml"


def list_journal_files(folder: Path) -> list[Path]:
    return sorted(path for path in folder.glob("xputriage-*") if FILE_NAME.fullmatch(path.name))


def read_recording(folder: Path, ids: Collection[str] | None = None) -> Recording:
    """Read all journals, or those with these ids. The console is left to the final triage."""
    paths = [path for path in list_journal_files(folder) if path.suffix != CONSOLE]
    if ids is not None:
        paths = [path for path in paths if path.stem.removeprefix("xputriage-") in ids]
    fragments = read_inputs(find_sources(paths)).fragments
    return Recording(each.part for each in fragments if isinstance(each, JournalFile))


class RunFolder:
    """Keeps a copy of the journals, since a script may start by emptying its report folder."""

    def __init__(self, path: Path, backup: Path) -> None:
        self.path, self._backup = path, backup
        backup.mkdir()
        # The files that `run` itself is writing.
        self.open_files: list[AppendedFile] = []

    def read(self, ids: Collection[str] | None = None) -> Recording:
        return read_recording(self.path, ids)

    def back_up(self) -> None:
        """Call it between rounds, when no test process is writing."""
        still_open = {each.path for each in self.open_files}
        for path in list_journal_files(self.path):
            if path not in still_open and not (self._backup / path.name).exists():
                shutil.copyfile(path, self._backup / path.name)

    def restore(self) -> None:
        for each in self.open_files:
            each.restore()
        for copy in self._backup.iterdir():
            if not (self.path / copy.name).exists():
                shutil.copyfile(copy, self.path / copy.name)

    def clean_last_words(self) -> None:
        """A dying process writes these itself, so they are the only files that are not masked."""
        for path in list_journal_files(self.path):
            if path.suffix not in LAST_WORDS or (self._backup / path.name).exists():
                continue
            text = path.read_bytes().decode("utf-8", "surrogateescape")
            masked = mask_secrets(text)
            if not text:
                path.unlink()
            elif masked != text:
                path.write_bytes(masked.encode("utf-8", "surrogateescape"))


def choose_junit_path(folder: Path) -> Path:
    """Replace a `junit.xml` only if this run's journals hold all that it does."""
    path = folder / JUNIT_FILE
    if not path.exists():
        return path
    reports = {process.header["junit"] for process in read_recording(folder).processes}
    if any(Path(report).resolve() == path.resolve() for report in reports if report):
        return path
    return folder / _SPARE_JUNIT_FILE


@contextmanager
def claim_folder(folder: Path, command: Sequence[str], commit: str, resume: bool) -> Iterator[None]:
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
        _prepare(folder, command, commit, resume)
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


def _prepare(folder: Path, command: Sequence[str], commit: str, resume: bool) -> None:
    recording, files = read_recording(folder), list_journal_files(folder)
    runs = recording.runs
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
        _require_same_run(folder, recording, command, commit)
        files = []
    elif was_stopped:
        raise XputriageError(
            f"{folder}: holds a run that was stopped. Add --resume to go on with it, or delete "
            "the folder to start afresh."
        )
    reports = [folder / JUNIT_FILE, folder / _SPARE_JUNIT_FILE] if runs else []
    try:
        for path in (*files, *filter(_is_own_report, reports)):
            path.unlink(missing_ok=True)
    except OSError as error:
        raise XputriageError(
            f"{error.filename}: cannot be removed ({error.strerror}). Give --out another folder."
        ) from error


def _require_same_run(
    folder: Path, recording: Recording, command: Sequence[str], commit: str
) -> None:
    header = recording.runs[-1].header
    if mask_arguments(header["command"]) != mask_arguments(command):
        raise XputriageError(
            f"{folder}: its run had another command, so it cannot be resumed with this one. "
            f"It was: {' '.join(mask_arguments(header['command']))}"
        )
    commits = [(header["commit"], commit)]
    for record in recording.list_events("checkout"):
        # A script may clone the tests again before it runs them.
        if Path(record["folder"]).is_dir():
            commits.append((record["commit"], find_commit(Path(record["folder"]))))
    for before, now in commits:
        if before != now:
            raise XputriageError(
                f"{folder}: its run was at commit {before[:12] or 'unknown'}, and this one is at "
                f"{now[:12] or 'an unknown one'}. Go back to that commit, or delete the folder "
                "to start afresh."
            )


def _is_own_report(path: Path) -> bool:
    with suppress(OSError), path.open("rb") as file:
        return b'<testsuites name="xputriage"' in file.read(limits.KIB)
    return False


# JOINED supervisor.junit_files: Makes whole the JUnit files that the command itself asks for.


def complete_junit_files(folder: Path, setup: Setup) -> Iterator[Problem]:
    """After a restart pytest's file has only the last round's tests, and so may look green.

    Yield a warning for each file that cannot be written.
    """
    recording = read_recording(folder)
    # An earlier start's journals are only data; they do not get to name a file to write.
    first_round = recording.runs[-1].header["round"] if recording.runs else 0
    writers = {
        process.header["junit"]: process
        for process in recording.processes
        if process.header["junit"] and process.header["round"] >= first_round > 0
    }
    for path, last in writers.items():
        processes = recording.sessions[last.header["session"] or last.header["id"]]
        session = Session(recording, processes).fragment
        if len(session.launches) > 1 or session.problems or not last.last("end"):
            name_suite(session, setup.projects, setup.projects.get(setup.options.project))
            try:
                with open_atomically(Path(path)) as out:
                    outputs.write(setup.group_run(setup.assemble(Inputs([session]))), "junit", out)
            except XputriageError as error:
                yield Problem(path, f"It lacks tests of this run. {error}")
