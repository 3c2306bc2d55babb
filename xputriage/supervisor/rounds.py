"""Decides whether the command runs again, and keeps the run's own journal."""

import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from xputriage.inputs.formats.journal.recording import Recording
from xputriage.inputs.formats.journal.sessions import Session
from xputriage.recorder.journal import Journal
from xputriage.rules import RuleSet
from xputriage.supervisor.answers import Round
from xputriage.supervisor.cards import Card, Cards
from xputriage.supervisor.command import Stopped, recording_environment, run_once
from xputriage.supervisor.folder import read_recording
from xputriage.supervisor.server import serving
from xputriage.support.text import counted


@dataclass(frozen=True)
class Request:
    command: Sequence[str]
    folder: Path
    most_restarts: int
    # Otherwise standard output is kept for the report, and the command's goes to standard error.
    keeps_stdout: bool = True


class _State(NamedTuple):
    recording: Recording
    sessions: dict[str, Session]

    @classmethod
    def read(cls, folder: Path) -> "_State":
        recording = read_recording(folder)
        sessions = {key: Session(recording, each) for key, each in recording.sessions.items()}
        return cls(recording, sessions)

    @property
    def progress(self) -> int:
        return sum(len(s.done()) + len(s.fatal_files) for s in self.sessions.values())


def supervise(
    request: Request, rules: RuleSet, say: Callable[[str], None], disarm: Callable[[], None]
) -> bool:
    """Return whether the run was stopped. Once `disarm` is called, no signal stops it."""
    with tempfile.TemporaryDirectory(prefix="xputriage-", ignore_cleanup_errors=True) as scratch:
        supervisor = _Supervisor(request, rules, Path(scratch), say)
        try:
            supervisor.run()
            disarm()
        except Stopped:
            supervisor.note_stop()
        finally:
            supervisor.journal.close()
    return supervisor.was_stopped


class _Supervisor:
    def __init__(
        self, request: Request, rules: RuleSet, scratch: Path, say: Callable[[str], None]
    ) -> None:
        self._request, self._rules, self._scratch, self._say = request, rules, scratch, say
        self._state = _State.read(request.folder)
        earlier = (r["round"] for run in self._state.recording.runs for r in run.all("round"))
        first = max(earlier, default=0) + 1
        self.journal = Journal(request.folder, "run", round=first, command=list(request.command))
        self._cards = Cards(self.journal, rules, scratch, say)
        self._round = self._new_round(first)
        self.was_stopped = False

    def _new_round(self, number: int) -> Round:
        self.journal.event("round", round=number)
        return Round(number, self._state.sessions, self.journal, self._rules, self._cards)

    def note_stop(self) -> None:
        if not self.was_stopped:
            self.was_stopped = True
            self.journal.event("stop", round=self._round.number)

    def run(self) -> None:
        request = self._request
        with serving(lambda asked: self._round.answer(asked)) as address:
            folder = str(request.folder.resolve())
            environment = recording_environment(self._scratch, {"folder": folder, **address})
            for restarts in range(request.most_restarts + 1):
                before, had_death = self._state.progress, self._run_round(environment)
                waiting = [session for session in self._state.sessions.values() if session.is_open]
                if not waiting or not (had_death or self._round.has_left):
                    break
                if why := self._why_not_again(waiting, before, restarts):
                    self._say(f"The tests that are left do not run: {why}.")
                    break
                left = sum(len(session.pending) for session in waiting)
                tests = f"the {counted(left, 'test')} left" if left else "the other files"
                self._say(f"Going on with {tests}, in a new process.")
                self._round = self._new_round(self._round.number + 1)
        self.journal.event("end", pending=bool(waiting))

    def _run_round(self, environment: dict[str, str]) -> bool:
        """Return whether a process died in it."""
        request, number = self._request, self._round.number
        pid, status = run_once(
            request.command,
            environment,
            request.keeps_stdout,
            self.note_stop,
            self._round.is_overdue,
        )
        self.journal.event("exit", round=number, pid=pid, status=status)
        self._state = _State.read(request.folder)
        recording, had_death = self._state.recording, False
        for process in recording.processes:
            header = process.header
            if header["round"] == number and (death := recording.death(process)):
                had_death = True
                # A worker's card was probed when it died.
                if header["role"] == "serial" and process.tests:
                    card = Card(header["host"], process.last("collected")["card"], header["python"])
                    self._cards.suspect(card, death.time)
        self._cards.probe_suspects(number)
        return had_death

    def _why_not_again(self, waiting: Sequence[Session], before: int, restarts: int) -> str:
        collected = (process.last("collected") for process in self._state.recording.processes)
        cards = {record["card"] for record in collected if record}
        if cards and cards <= self._cards.sick:
            return "no healthy card is left"
        for fragment in (session.fragment for session in waiting):
            most = fragment.launches[-1].header["maxfail"] if fragment.launches else 0
            if 0 < most <= len(fragment.faults):
                return f"the command asks to stop after {counted(most, 'failure')}"
        if self._state.progress <= before:
            return "the last round finished no test"
        if restarts == self._request.most_restarts:
            return f"--max-restarts is {restarts}"
        return ""
