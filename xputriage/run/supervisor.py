"""Starts the user's command again until no test is left, and keeps the run's own journal."""

import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from xputriage.errors import XputriageError
from xputriage.readers.journal.sessions import Session
from xputriage.recorder.journal import (
    CONSOLE_SUFFIX,
    AppendedFile,
    Journal,
    get_journal_path,
    make_id,
)
from xputriage.recorder.masking import mask_arguments
from xputriage.rules import RuleSet
from xputriage.run.command import RunStopped, copy_console, install_recorder, run_once
from xputriage.run.excuses import Excuses
from xputriage.run.folder import RunFolder, read_recording
from xputriage.run.gpu_health import Gpu, GpuMonitor
from xputriage.run.host import HostWatcher
from xputriage.run.server import Answer, Request, Round, RunContext, serve
from xputriage.util.children import make_child_mark
from xputriage.util.text import format_count


@dataclass(frozen=True)
class RunRequest:
    """What the user asked `xputriage run` to do."""

    command: Sequence[str]
    folder: Path
    max_restarts: int
    commit: str
    # Otherwise standard output is kept for the report, and the command's goes to standard error.
    keeps_stdout: bool = True


def supervise(
    request: RunRequest,
    rules: RuleSet,
    excuses: Excuses,
    notify: Callable[[str], None],
    disarm: Callable[[], None],
) -> bool:
    """Run the command to the end, and return whether a signal stopped it first.

    `notify` shows a message to the user. Once `disarm` is called, no signal stops the run.
    """
    try:
        with tempfile.TemporaryDirectory(prefix="xputriage-", ignore_cleanup_errors=True) as name:
            supervisor = _Supervisor(request, rules, excuses, Path(name), notify)
            try:
                supervisor.run()
                disarm()
            except RunStopped:
                supervisor.record_stop()
            finally:
                supervisor.close()
    except OSError as error:
        raise XputriageError(
            f"{error.filename or request.folder}: the run cannot be recorded ({error.strerror}). "
            "Free some space there and in the temporary folder, or set TMPDIR."
        ) from error
    return supervisor.was_stopped


class _Supervisor:
    """One start of `xputriage run`. It goes on from whatever rounds the folder holds."""

    def __init__(
        self,
        request: RunRequest,
        rules: RuleSet,
        excuses: Excuses,
        scratch: Path,
        notify: Callable[[str], None],
    ) -> None:
        self.was_stopped = False
        self._request = request
        self._scratch = scratch
        self._notify = notify
        self._folder = RunFolder(request.folder, scratch / "backup")
        self._read_folder()
        earlier_rounds = [event.round for event in self._recording.list_events("round")]
        self._round_number = max(earlier_rounds, default=0) + 1
        run_id = make_id()
        if self._recording.runs:
            run_id = self._recording.runs[0].header.run
        self._journal = Journal(
            request.folder,
            "run",
            run=run_id,
            round=self._round_number,
            command=mask_arguments(request.command),
            commit=request.commit,
        )
        self._folder.open_files.append(self._journal)
        self._gpus = GpuMonitor(self._journal, rules, scratch, notify)
        host = HostWatcher(self._journal)
        self._context = RunContext(self._folder, self._journal, rules, self._gpus, excuses, host)
        self._round: Round

    def run(self) -> None:
        """Run rounds for as long as a crash or a broken process leaves work undone."""
        with self._context.host.watch(), serve(self._answer) as address:
            settings = {"folder": str(self._request.folder.resolve()), **address}
            environment = install_recorder(self._scratch, settings)
            for restarts in range(self._request.max_restarts + 1):
                finished_before = self._count_finished()
                status = self._run_round(environment)
                broken = self._probe_after_deaths() | self._round.stopped_sessions
                unfinished = {key for key, session in self._sessions.items() if session.is_open}
                if not broken:
                    break
                if not unfinished and not self._has_excused_crash_ended_script(broken, status):
                    break
                reason = self._find_reason_to_give_up(unfinished, finished_before, restarts)
                if reason:
                    self._notify(f"The command does not run again: {reason}.")
                    break
                self._notify(f"Going on with {self._describe_rest(unfinished)}, in a new process.")
                self._round_number += 1
        self._journal.event("end", pending=bool(unfinished))

    def record_stop(self) -> None:
        """Note, once, that a signal stopped the run."""
        if not self.was_stopped:
            self.was_stopped = True
            self._journal.event("stop", round=self._round_number)

    def close(self) -> None:
        """Close the run's journal."""
        self._journal.close()

    def _answer(self, connection: int, request: Request) -> Answer:
        return self._round.answer(connection, request)

    def _read_folder(self) -> None:
        self._recording = read_recording(self._folder.path)
        self._sessions = {
            session_id: Session(self._recording, processes)
            for session_id, processes in self._recording.sessions.items()
        }

    def _count_finished(self) -> int:
        sessions = self._sessions.values()
        return sum(len(session.done()) + len(session.fatal_files) for session in sessions)

    def _run_round(self, environment: dict[str, str]) -> int | None:
        """Run the command once. Return its status, unless it had to be ended."""
        number = self._round_number
        folder = self._folder
        folder.back_up()
        mark = make_child_mark()
        environment = environment | mark
        self._round = Round(number, self._context, self._recording, self._sessions, environment)
        console_id = make_id()
        console = AppendedFile(get_journal_path(folder.path, console_id, CONSOLE_SUFFIX))
        folder.open_files.append(console)
        self._journal.event("round", round=number, console=console_id)
        try:
            with copy_console(console, self._request.keeps_stdout) as streams:
                pid, status = run_once(
                    self._request.command,
                    environment,
                    mark,
                    streams,
                    on_stop=self.record_stop,
                    is_overdue=self._round.is_overdue,
                )
        finally:
            folder.restore()
            folder.open_files.remove(console)
            console.close()
            folder.mask_crash_output()
        self._round.record_deaths()
        self._round.record_aborted_calls()
        self._journal.event("exit", round=number, pid=pid, status=status)
        self._read_folder()
        return status

    def _probe_after_deaths(self) -> set[str]:
        """Probe the suspect GPUs. Return the sessions in which a process died in this round."""
        session_ids = set()
        for process in self._recording.processes:
            header = process.header
            if header.round != self._round_number:
                continue
            death = self._recording.find_death(process)
            if not death:
                continue
            session_ids.add(header.session)
            # A worker's GPU was probed when it died.
            if header.role == "serial" and process.tests:
                gpu = Gpu(header.host, process.get_last_event("collected").card, header.python)
                self._gpus.suspect(gpu, death.time)
        self._gpus.probe_suspects(self._round_number)
        return session_ids

    def _has_excused_crash_ended_script(self, broken: set[str], status: int | None) -> bool:
        """Return whether the script may have more to run, though no session has a test left."""
        launches = self._recording.list_launches(self._round_number)
        is_plain_pytest = any(self._recording.is_command(launch) for launch in launches)
        if status == 0 or is_plain_pytest:
            return False
        failed = {
            launch.header.session for launch in launches if launch.get_last_event("end").status != 0
        }
        crashed = broken & failed
        if not crashed:
            return False
        return not any(self._round.judge(session_id).unexcused for session_id in crashed)

    def _find_reason_to_give_up(
        self, unfinished: set[str], finished_before: int, restarts: int
    ) -> str:
        """Return why the command should not be started again, or nothing."""
        collections = [process.get_last_event("collected") for process in self._recording.processes]
        cards = {event.card for event in collections if event}
        if cards and cards <= self._gpus.unhealthy_cards:
            return "no healthy card is left"
        for session_id in unfinished:
            launches = self._sessions[session_id].fragment.launches
            if not launches:
                continue
            maxfail = launches[-1].header.maxfail
            if 0 < maxfail <= len(self._round.judge(session_id).unexcused):
                return f"it asks to stop after {format_count(maxfail, 'failure')}"
        if self._count_finished() <= finished_before:
            return "the last round finished no test"
        if self._round.has_unrecognised_call(unfinished):
            return "its pytest calls differ each time, so they would only start afresh"
        if restarts == self._request.max_restarts:
            return f"--max-restarts is {restarts}"
        return ""

    def _describe_rest(self, unfinished: set[str]) -> str:
        pending = sum(len(self._sessions[session_id].pending) for session_id in unfinished)
        if pending:
            return f"the {format_count(pending, 'test')} left"
        if unfinished:
            return "the other files"
        return "the rest of the command"
