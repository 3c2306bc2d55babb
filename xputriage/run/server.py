"""What the recorders of one round are told: which tests are left, and when to leave a process."""

import itertools
import json
import os
import secrets
import shlex
import socketserver
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from xputriage.history.branches import find_commit
from xputriage.messages.tracebacks import drop_frames, parse_traceback
from xputriage.model.ids import NodeId
from xputriage.readers.journal.recording import Recording
from xputriage.readers.journal.sessions import Session
from xputriage.recorder.journal import Journal
from xputriage.recorder.masking import is_secret_name, mask_arguments
from xputriage.rules import RuleSet
from xputriage.run.excuses import Excuses, Ruling
from xputriage.run.folder import RunFolder
from xputriage.run.gpu_health import Card, Cards
from xputriage.run.identity import Call, SessionFinder, describe_call
from xputriage.util import limits

# JOINED supervisor.answers: What the recorders of one round are told: which tests are left, and when to leave a process.

# A broken driver can hang a process on its way out.
_SECONDS_TO_LEAVE = 120
_BROKEN = "xputriage: this error breaks the process, so the tests go on in a new one"
_SICK = "xputriage: a card is sick"
_NO_PROGRESS = "xputriage: a worker died before its first test"
# What pytest gives for `--help` or `--collect-only`, which need no session.
_STATUSES_WITHOUT_SESSION = (0, 5)

Question = dict[str, Any]
Answer = dict[str, object]


@dataclass(frozen=True)
class RunContext:
    """What all rounds share."""

    folder: RunFolder
    journal: Journal
    rules: RuleSet
    cards: Cards
    excuses: Excuses


@dataclass
class _Pytest:
    """One start of pytest, which is one connection."""

    call: Call
    command: str
    session: str = ""
    is_worker: bool = False
    journal: str = ""
    status: int | None = None


class Round:
    def __init__(
        self,
        number: int,
        context: RunContext,
        recording: Recording,
        sessions: Mapping[str, Session],
        environment: Mapping[str, str],
    ) -> None:
        """`recording` and `sessions` are of the earlier rounds, and `environment` the command's."""
        self.number, self._context, self._sessions = number, context, sessions
        self._environment = environment
        calls = {
            record["session"]: Call(record["shape"], frozenset(record["details"].split()))
            for record in recording.list_events("joined")
        }
        unfinished = {key for key, session in sessions.items() if session.is_open}
        self._finder = SessionFinder(calls, unfinished)
        self._checkouts = {record["folder"] for record in recording.list_events("checkout")}
        # For each session, the ids of the journals that it takes to read it.
        self._journals: dict[str, set[str]] = defaultdict(set)
        for key, processes in recording.sessions.items():
            self._journals[key].update(run.header["id"] for run in recording.runs)
            for process in processes:
                self._journals[key].add(process.header["id"])
                self._journals[key].add(process.last("collected")["collection"])
        self._started: dict[int, _Pytest] = {}
        # By a worker's controller and name.
        self._cards_of_workers: dict[tuple[str, str], Card] = {}
        # By the journal of each serial process that was told to leave and has not.
        self._deadlines: dict[str, float] = {}
        self._lock = threading.Lock()
        # The sessions in which a process was told to leave.
        self.left: set[str] = set()

    def is_overdue(self) -> bool:
        return any(deadline < time.monotonic() for deadline in list(self._deadlines.values()))

    def note_aborted_calls(self) -> None:
        """A script can hide the status of a pytest that never reached its session."""
        for each in self._started.values():
            if not each.session and each.status not in _STATUSES_WITHOUT_SESSION:
                self._context.journal.event("aborted", round=self.number, call=each.command)

    def has_mistaken_call(self, waiting: Collection[str]) -> bool:
        """Whether a session with tests left was not continued, while a new one began."""
        joined = {each.session for each in self._started.values() if each.session}
        is_dropped = any(key in self._sessions and key not in joined for key in waiting)
        return is_dropped and not joined <= self._sessions.keys()

    def judge(self, key: str) -> Ruling:
        journals = {self._context.journal.id, *self._journals[key]}
        recording = self._context.folder.read(journals)
        if key not in recording.sessions:
            return Ruling([], [])
        return self._context.excuses.judge(Session(recording, recording.sessions[key]))

    def answer(self, connection: int, asked: Question) -> Answer:
        question = asked["question"]
        if question == "died":
            # A probe takes seconds, in which the other processes go on asking.
            return self._leave(self._started[connection], self._after_death(asked))
        with self._lock:
            if question == "started":
                self._started[connection] = self._start(asked)
                return {}
            return self._answer_started(self._started[connection], question, asked)

    def _answer_started(self, asker: _Pytest, question: str, asked: Question) -> Answer:
        if question == "join":
            return self._join(asker, asked)
        if question == "failed":
            return self._leave(asker, self._after_failure(asked))
        if question == "judge":
            return self.judge(asker.session)._asdict()
        if question == "opened":
            asker.journal = asked["journal"]
            self._journals[asker.session].add(asker.journal)
            self._context.journal.event("opened", journal=asker.journal)
        elif question == "ready":
            self._journals[asker.session].add(asked["collection"])
            self._cards_of_workers[asked["controller"], asked["worker"]] = Card(*asked["card"])
        elif question == "finished":
            asker.status = asked["status"]
            self._deadlines.pop(asker.journal, None)
        return {}

    def _start(self, asked: Question) -> _Pytest:
        self._context.folder.restore()
        _learn_secrets(asked["environment"])
        arguments = asked["arguments"]
        call = describe_call(
            asked["directory"], asked["python"], arguments, asked["environment"], self._environment
        )
        return _Pytest(call, shlex.join(["pytest", *mask_arguments(arguments)]))

    def _leave(self, asker: _Pytest, why: str) -> Answer:
        if why:
            self.left.add(asker.session)
        return {"leave": why}

    def _join(self, asker: _Pytest, asked: Question) -> Answer:
        context, call = self._context, asker.call
        asker.is_worker = bool(asked["session"])
        is_retry = self._finder.is_retry(call)
        asker.session = asked["session"] or self._finder.find_session(call)
        if not asker.is_worker and not is_retry:
            details = " ".join(sorted(call.details))
            context.journal.event(
                "joined", session=asker.session, shape=call.shape, details=details
            )
            self._note_checkout(asked["rootdir"])
        header = {"run": context.journal.facts["run"], "round": self.number}
        if call.step_key:
            header |= {"stepwise": True, "retries": is_retry}
        told: Answer = {
            "session": asker.session,
            "header": header,
            "sick": sorted(context.cards.sick),
            "may_excuse": context.excuses.exist,
            "is_stepwise": bool(call.step_key),
        }
        if session := self._sessions.get(asker.session):
            told["done"], told["fatal"] = sorted(session.done()), sorted(session.fatal_files)
            told["failed"] = bool(session.fragment.faults)
            if not asker.is_worker and not is_retry:
                told["results"] = _list_results(session)
        return told

    def _note_checkout(self, rootdir: str) -> None:
        if rootdir not in self._checkouts:
            self._checkouts.add(rootdir)
            commit = find_commit(Path(rootdir))
            self._context.journal.event("checkout", folder=rootdir, commit=commit)

    def _after_failure(self, asked: Question) -> str:
        card, cards = Card(*asked["card"]), self._context.cards
        if card.mask in cards.sick:
            return _SICK
        raised = parse_traceback(asked["message"], asked["traceback"]).message
        found = self._context.rules.diagnose(raised, drop_frames(asked["output"]), asked["test"])
        # A test that survives the loss of the device leaves it in doubt, whatever its rule says.
        if not (found and (found.rule.breaks_process or found.category == "device-lost")):
            return ""
        cards.suspect(card, asked["time"])
        if not asked["worker"]:
            self._deadlines[asked["journal"]] = time.monotonic() + _SECONDS_TO_LEAVE
        return _BROKEN

    def _after_death(self, asked: Question) -> str:
        """xdist waits for this before it replaces the worker."""
        cards = self._context.cards
        card = self._cards_of_workers.get((asked["controller"], asked["worker"]))
        if card is None:
            # Its replacement would die in the same import, as often as xdist allows.
            return _NO_PROGRESS
        cards.suspect(card, asked["time"])
        cards.probe(card, self.number)
        return _SICK if card.mask in cards.sick else ""


def _learn_secrets(environment: Mapping[str, str]) -> None:
    """Masking goes by our own environment, so add to it the secrets that a script has set."""
    for name, value in environment.items():
        if is_secret_name(name) and value not in os.environ.values():
            os.environ[f"XPUTRIAGE_{len(os.environ)}_SECRET"] = value


def _list_results(session: Session) -> list[tuple[str, ...]]:
    """Return each test's id and outcome, and for a failure its message, traceback and output."""
    fragment = session.fragment
    results: list[tuple[str, ...]] = []
    for scope, outcomes in fragment.tests.items():
        for name, outcome in outcomes.items():
            test = NodeId(scope, name)
            if test not in fragment.faults:
                # pytest reports a skipped module again by itself.
                if name:
                    results.append((str(test), outcome))
                continue
            fault = fragment.faults[test][0]
            traceback = fault.traceback or f"E   {fault.message}"
            results.append((str(test), outcome, fault.message, traceback, fault.output))
    return results


# JOINED supervisor.server: The other end of `recorder.link`: takes questions on loopback, from those with the token.

# Takes a number for the connection, and a question.
Answerer = Callable[[int, dict[str, Any]], dict[str, object]]
_LONGEST_QUESTION = 16 * limits.MIB


@contextmanager
def serving(answer: Answerer) -> Iterator[dict[str, object]]:
    """Yield what a recorder needs in order to ask."""
    token = secrets.token_hex(16)
    numbers = itertools.count()

    class Handler(socketserver.StreamRequestHandler):
        def handle(self) -> None:
            connection = next(numbers)
            with suppress(OSError):
                while question := _decoded(self.rfile.readline(_LONGEST_QUESTION), token):
                    self.wfile.write(json.dumps(answer(connection, question)).encode() + b"\n")

    class Server(socketserver.ThreadingTCPServer):
        daemon_threads, request_queue_size = True, 256

    with Server(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield {"port": server.server_address[1], "token": token}
        finally:
            server.shutdown()


def _decoded(line: bytes, token: str) -> dict[str, Any] | None:
    with suppress(ValueError, TypeError, RecursionError):
        question = json.loads(line)
        if isinstance(question, dict) and secrets.compare_digest(question.get("token", ""), token):
            return question
    return None
