"""Decides whether the command runs again, and keeps the run's own journal."""

import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from xputriage.errors import XputriageError
from xputriage.readers.journal.sessions import Session
from xputriage.recorder.journal import CONSOLE, AppendedFile, Journal, get_journal_path, make_id
from xputriage.recorder.masking import mask_arguments
from xputriage.rules import RuleSet
from xputriage.run.command import Stopped, copy_console, recording_environment, run_once
from xputriage.run.excuses import Excuses
from xputriage.run.folder import RunFolder
from xputriage.run.gpu_health import Card, Cards
from xputriage.run.server import Answer, Question, Round, RunContext, serving
from xputriage.util.children import make_child_mark
from xputriage.util.text import format_count


@dataclass(frozen=True)
class RunRequest:
    command: Sequence[str]
    folder: Path
    most_restarts: int
    commit: str
    # Otherwise standard output is kept for the report, and the command's goes to standard error.
    keeps_stdout: bool = True


def supervise(
    request: RunRequest,
    rules: RuleSet,
    excuses: Excuses,
    say: Callable[[str], None],
    disarm: Callable[[], None],
) -> bool:
    """Return whether the run was stopped. Once `disarm` is called, no signal stops it."""
    try:
        with tempfile.TemporaryDirectory(prefix="xputriage-", ignore_cleanup_errors=True) as name:
            supervisor = _Supervisor(request, rules, excuses, Path(name), say)
            try:
                supervisor.run()
                disarm()
            except Stopped:
                supervisor.note_stop()
            finally:
                supervisor.close()
    except OSError as error:
        raise XputriageError(
            f"{error.filename or request.folder}: the run cannot be recorded ({error.strerror}). "
            "Free some space there and in the temporary folder, or set TMPDIR."
        ) from error
    return supervisor.was_stopped


class _Supervisor:
    def __init__(
        self,
        request: RunRequest,
        rules: RuleSet,
        excuses: Excuses,
        scratch: Path,
        say: Callable[[str], None],
    ) -> None:
        self._request, self._scratch, self._say = request, scratch, say
        self._folder = RunFolder(request.folder, scratch / "backup")
        self._read_folder()
        runs = self._recording.runs
        earlier = (record["round"] for record in self._recording.list_events("round"))
        self._number = max(earlier, default=0) + 1
        self._journal = Journal(
            request.folder,
            "run",
            run=runs[0].header["run"] if runs else make_id(),
            round=self._number,
            command=mask_arguments(request.command),
            commit=request.commit,
        )
        self._folder.open_files.append(self._journal)
        self._cards = Cards(self._journal, rules, scratch, say)
        self._context = RunContext(self._folder, self._journal, rules, self._cards, excuses)
        self._round: Round
        self.was_stopped = False

    def _read_folder(self) -> None:
        recording = self._recording = self._folder.read()
        self._sessions = {key: Session(recording, each) for key, each in recording.sessions.items()}

    def _count_finished(self) -> int:
        return sum(len(each.done()) + len(each.fatal_files) for each in self._sessions.values())

    def _answer(self, connection: int, asked: Question) -> Answer:
        return self._round.answer(connection, asked)

    def note_stop(self) -> None:
        if not self.was_stopped:
            self.was_stopped = True
            self._journal.event("stop", round=self._number)

    def close(self) -> None:
        self._journal.close()

    def run(self) -> None:
        request = self._request
        with serving(self._answer) as address:
            folder = str(request.folder.resolve())
            environment = recording_environment(self._scratch, {"folder": folder, **address})
            for restarts in range(request.most_restarts + 1):
                finished_before = self._count_finished()
                status = self._run_round(environment)
                broken = self._probe_after_deaths() | self._round.left
                waiting = {key for key, session in self._sessions.items() if session.is_open}
                if not broken or not (waiting or self._was_stopped_by_excused(broken, status)):
                    break
                if why := self._why_not_again(waiting, finished_before, restarts):
                    self._say(f"The command does not run again: {why}.")
                    break
                self._say(f"Going on with {self._describe_rest(waiting)}, in a new process.")
                self._number += 1
        self._journal.event("end", pending=bool(waiting))

    def _run_round(self, environment: dict[str, str]) -> int | None:
        """Return the command's status, unless it had to be ended."""
        request, number, folder = self._request, self._number, self._folder
        folder.back_up()
        mark = make_child_mark()
        environment = environment | mark
        self._round = Round(number, self._context, self._recording, self._sessions, environment)
        console_id = make_id()
        console = AppendedFile(get_journal_path(request.folder, console_id, CONSOLE))
        folder.open_files.append(console)
        self._journal.event("round", round=number, console=console_id)
        try:
            with copy_console(console, request.keeps_stdout) as streams:
                pid, status = run_once(
                    request.command,
                    environment,
                    mark,
                    streams,
                    self.note_stop,
                    self._round.is_overdue,
                )
        finally:
            folder.restore()
            folder.open_files.remove(console)
            console.close()
            folder.clean_last_words()
        self._round.note_aborted_calls()
        self._journal.event("exit", round=number, pid=pid, status=status)
        self._read_folder()
        return status

    def _probe_after_deaths(self) -> set[str]:
        """Return the sessions in which a process died in this round."""
        sessions = set()
        for process in self._recording.processes:
            header = process.header
            if header["round"] == self._number and (death := self._recording.death(process)):
                sessions.add(header["session"])
                # A worker's card was probed when it died.
                if header["role"] == "serial" and process.tests:
                    card = Card(header["host"], process.last("collected")["card"], header["python"])
                    self._cards.suspect(card, death.time)
        self._cards.probe_suspects(self._number)
        return sessions

    def _was_stopped_by_excused(self, broken: set[str], status: int | None) -> bool:
        """A crash in a session's last test leaves it no test, but may have ended the script."""
        launches = self._recording.list_launches(self._number)
        if status == 0 or any(map(self._recording.is_command, launches)):
            return False
        ended_badly = {
            each.header["session"] for each in launches if each.last("end")["status"] != 0
        }
        stopped = broken & ended_badly
        return bool(stopped) and not any(self._round.judge(key).unexcused for key in stopped)

    def _describe_rest(self, waiting: set[str]) -> str:
        left = sum(len(self._sessions[key].pending) for key in waiting)
        if left:
            return f"the {format_count(left, 'test')} left"
        return "the other files" if waiting else "the rest of the command"

    def _why_not_again(self, waiting: set[str], finished_before: int, restarts: int) -> str:
        collected = (process.last("collected") for process in self._recording.processes)
        cards = {record["card"] for record in collected if record}
        if cards and cards <= self._cards.sick:
            return "no healthy card is left"
        for key in waiting:
            launches = self._sessions[key].fragment.launches
            most = launches[-1].header["maxfail"] if launches else 0
            if 0 < most <= len(self._round.judge(key).unexcused):
                return f"it asks to stop after {format_count(most, 'failure')}"
        if self._count_finished() <= finished_before:
            return "the last round finished no test"
        if self._round.has_mistaken_call(waiting):
            return "its pytest calls differ each time, so they would only start afresh"
        if restarts == self._request.most_restarts:
            return f"--max-restarts is {restarts}"
        return ""
