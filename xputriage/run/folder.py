"""The folder of a run: whether a run may start or go on there, its journals and its JUnit files."""

import shutil
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

import filelock

from xputriage.errors import XputriageError
from xputriage.history.branches import find_commit
from xputriage.model.problems import Problem
from xputriage.model.report import Report
from xputriage.pipeline import Setup
from xputriage.readers.discovery import find_sources
from xputriage.readers.dispatch import Inputs, read_inputs
from xputriage.readers.journal import FILE_NAME, JournalFile
from xputriage.readers.journal.recording import Recording
from xputriage.readers.journal.sessions import Session
from xputriage.readers.merge.journals import name_suite
from xputriage.recorder.journal import CONSOLE_SUFFIX, CRASH_OUTPUT_SUFFIXES, PREFIX, AppendedFile
from xputriage.recorder.masking import mask_arguments, mask_secrets
from xputriage.run.times import save_timed_junit
from xputriage.util import limits

JUNIT_FILE = "junit.xml"
# Takes its place where the folder has someone else's.
_SPARE_JUNIT_FILE = "xputriage-junit.xml"
_LOCK_FILE = ".xputriage.lock"


@contextmanager
def claim_folder(folder: Path, command: Sequence[str], commit: str, resume: bool) -> Iterator[None]:
    """Lock the folder. Unless resuming, clear the last run, so that none of it counts."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise XputriageError(
            f"{folder}: cannot be written ({error.strerror}). Give --out another folder."
        ) from error
    lock = filelock.FileLock(folder / _LOCK_FILE)
    try:
        lock.acquire(blocking=False)
    except filelock.Timeout as error:
        raise XputriageError(f"{folder}: another run is using it. Give another --out.") from error
    except (OSError, NotImplementedError):
        # Some network file systems have no locks. An unwritable folder shows at the first journal.
        pass
    try:
        _prepare_folder(folder, command, commit, resume)
        yield
    finally:
        lock.release()


def _prepare_folder(folder: Path, command: Sequence[str], commit: str, resume: bool) -> None:
    recording = read_recording(folder)
    journal_files = list_journal_files(folder)
    if not recording.runs:
        if journal_files:
            raise XputriageError(
                f"{folder}: holds journals that `xputriage run` did not write. Give another --out."
            )
        return
    last_run = recording.runs[-1]
    was_stopped = not last_run.get_last_event("end") or bool(last_run.get_last_event("stop"))
    if resume:
        if not was_stopped and not last_run.get_last_event("end").pending:
            raise XputriageError(
                f"{folder}: its run is over, so there is nothing to resume. Leave out --resume "
                f"to start afresh, or see its result with `xputriage triage {folder}`."
            )
        _require_same_run(folder, recording, command, commit)
    elif was_stopped:
        raise XputriageError(
            f"{folder}: holds a run that was stopped. Add --resume to go on with it, or delete "
            "the folder to start afresh."
        )
    else:
        _remove_files(journal_files)
    reports = [folder / JUNIT_FILE, folder / _SPARE_JUNIT_FILE]
    _remove_files([path for path in reports if _is_our_report(path)])


def _require_same_run(
    folder: Path, recording: Recording, command: Sequence[str], commit: str
) -> None:
    header = recording.runs[-1].header
    old_command = mask_arguments(header.command)
    if old_command != mask_arguments(command):
        raise XputriageError(
            f"{folder}: its run had another command, so it cannot be resumed with this one. "
            f"It was: {' '.join(old_command)}"
        )
    commits = [(header.commit, commit)]
    for checkout in recording.list_events("checkout"):
        # A script may clone the tests again before it runs them.
        if Path(checkout.folder).is_dir():
            commits.append((checkout.commit, find_commit(Path(checkout.folder))))
    for old, new in commits:
        if old != new:
            raise XputriageError(
                f"{folder}: its run was at commit {old[:12] or 'unknown'}, and this one is at "
                f"{new[:12] or 'an unknown one'}. Go back to that commit, or delete the folder "
                "to start afresh."
            )


def _remove_files(paths: Sequence[Path]) -> None:
    try:
        for path in paths:
            path.unlink(missing_ok=True)
    except OSError as error:
        raise XputriageError(
            f"{error.filename}: cannot be removed ({error.strerror}). Give --out another folder."
        ) from error


def _is_our_report(path: Path) -> bool:
    with suppress(OSError), path.open("rb") as file:
        return b'<testsuites name="xputriage"' in file.read(limits.KIB)
    return False


def list_journal_files(folder: Path) -> list[Path]:
    """Return the journals in a folder, with their consoles and crash output."""
    return sorted(path for path in folder.glob(f"{PREFIX}*") if FILE_NAME.fullmatch(path.name))


def read_recording(folder: Path, ids: Collection[str] | None = None) -> Recording:
    """Read all journals, or those with these ids. The console is left to the final triage."""
    paths = [path for path in list_journal_files(folder) if path.suffix != CONSOLE_SUFFIX]
    if ids is not None:
        paths = [path for path in paths if path.stem.removeprefix(PREFIX) in ids]
    fragments = read_inputs(find_sources(paths)).fragments
    return Recording(file.part for file in fragments if isinstance(file, JournalFile))


class RunFolder:
    """Keeps a copy of the journals, since a script may start by emptying its report folder."""

    def __init__(self, path: Path, backup: Path) -> None:
        self.path = path
        # The files that `run` itself is writing.
        self.open_files: list[AppendedFile] = []
        self._backup = backup
        backup.mkdir()

    def back_up(self) -> None:
        """Copy the finished files. Call it between rounds, when no test process is writing."""
        open_paths = {file.path for file in self.open_files}
        for path in list_journal_files(self.path):
            if path not in open_paths and not self._has_backup(path):
                shutil.copyfile(path, self._backup / path.name)

    def restore(self) -> None:
        """Put back the files that have been deleted."""
        for file in self.open_files:
            file.restore()
        for copy in self._backup.iterdir():
            if not (self.path / copy.name).exists():
                shutil.copyfile(copy, self.path / copy.name)

    def mask_crash_output(self) -> None:
        """Mask this round's crash output, which a dying process cannot, and delete empty files."""
        for path in list_journal_files(self.path):
            if path.suffix not in CRASH_OUTPUT_SUFFIXES or self._has_backup(path):
                continue
            text = path.read_bytes().decode("utf-8", "surrogateescape")
            masked = mask_secrets(text)
            if not text:
                path.unlink()
            elif masked != text:
                path.write_bytes(masked.encode("utf-8", "surrogateescape"))

    def _has_backup(self, path: Path) -> bool:
        return (self._backup / path.name).exists()


def choose_junit_path(folder: Path) -> Path:
    """Return where the run's report goes. It replaces only a `junit.xml` that the journals hold."""
    path = folder / JUNIT_FILE
    if not path.exists():
        return path
    reports = {process.header.junit for process in read_recording(folder).processes}
    if any(Path(report).resolve() == path.resolve() for report in reports if report):
        return path
    return folder / _SPARE_JUNIT_FILE


def save_junit(report: Report, path: Path, folder: Path, setup: Setup) -> None:
    """Write the whole run's JUnit file."""
    recording = read_recording(folder)
    sessions = [Session(recording, each).fragment for each in recording.sessions.values()]
    for session in sessions:
        name_suite(session, setup.projects, setup.projects.get(setup.options.project))
    save_timed_junit(report, path, folder, sessions)


def complete_junit_files(folder: Path, setup: Setup) -> Iterator[Problem]:
    """Rewrite each JUnit file that the command asked for, and that a crash or restart left short.

    Such a file may look green. Yield a warning for each one that cannot be written.
    """
    recording = read_recording(folder)
    if not recording.runs:
        return
    # An earlier start's journals are only data; they do not get to name a file to write.
    first_round = recording.runs[-1].header.round
    last_writers = {
        process.header.junit: process
        for process in recording.processes
        if process.header.junit and process.header.round >= first_round > 0
    }
    for path, writer in last_writers.items():
        processes = recording.sessions[writer.header.session or writer.header.id]
        fragment = Session(recording, processes).fragment
        if len(fragment.launches) <= 1 and not fragment.problems and writer.get_last_event("end"):
            continue
        name_suite(fragment, setup.projects, setup.projects.get(setup.options.project))
        try:
            report = setup.group_run(setup.merge(Inputs([fragment])))
            save_timed_junit(report, Path(path), folder, [fragment])
        except XputriageError as error:
            yield Problem(path, f"It lacks tests of this run. {error}")
