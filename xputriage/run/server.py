"""Answers the recorders of one round: which tests are left, and when a process should stop.

Each pytest process opens one connection on loopback, and sends a line of JSON for each question.
`recorder/supervised.py` is the other side.

    started    pytest has begun, with these arguments and variables
    join       which session is this, and what is known of it?
    opened     it has this journal
    ready      it has collected its tests, and runs them on this GPU
    failed     a test has failed; should the process stop?
    died       an xdist worker has died; should the session stop?
    judge      which of the session's failures are excused?
    finished   pytest ends with this status
    closed     not sent: the connection has ended
"""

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
from dataclasses import dataclass, field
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
from xputriage.run.excuses import Excuses, FailedTests
from xputriage.run.folder import RunFolder, read_recording
from xputriage.run.gpu_health import Gpu, GpuMonitor
from xputriage.run.host import HostWatcher
from xputriage.run.identity import PytestCall, SessionFinder, describe_call
from xputriage.util import limits
from xputriage.util.git import query_git

_LONGEST_REQUEST = 16 * limits.MIB
# A broken driver can hang a process on its way out.
_SECONDS_TO_EXIT = 120
# What pytest gives for `--help` or `--collect-only`, which need no session.
_STATUSES_WITHOUT_SESSION = (0, 5)

# pytest prints these as its reason for stopping.
_BROKEN_PROCESS = "xputriage: this error breaks the process, so the tests go on in a new one"
_UNHEALTHY_GPU = "xputriage: a GPU is unhealthy"
_NO_PROGRESS = "xputriage: a worker died before its first test"

Request = dict[str, Any]
Answer = dict[str, object]


@contextmanager
def serve(answer: Callable[[int, Request], Answer]) -> Iterator[dict[str, object]]:
    """Listen on loopback, and yield the port and the token that a recorder needs.

    `answer` gets a number for the connection, and each request that has the token.
    """
    token = secrets.token_hex(16)
    connection_numbers = itertools.count()

    class RecorderHandler(socketserver.StreamRequestHandler):
        def handle(self) -> None:
            connection = next(connection_numbers)
            has_asked = False
            with suppress(OSError):
                while True:
                    request = _parse_request(self.rfile.readline(_LONGEST_REQUEST), token)
                    if request is None:
                        break
                    has_asked = True
                    self.wfile.write(json.dumps(answer(connection, request)).encode() + b"\n")
            if has_asked:
                answer(connection, {"question": "closed"})

    with _RecorderServer(("127.0.0.1", 0), RecorderHandler) as server:
        threading.Thread(
            target=server.serve_forever, kwargs={"poll_interval": 0.05}, daemon=True
        ).start()
        try:
            yield {"port": server.server_address[1], "token": token}
        finally:
            server.shutdown()


class _RecorderServer(socketserver.ThreadingTCPServer):
    daemon_threads = True
    # All of xdist's workers connect at once.
    request_queue_size = 256


def _parse_request(line: bytes, token: str) -> Request | None:
    with suppress(ValueError, TypeError, RecursionError):
        request = json.loads(line)
        if isinstance(request, dict) and secrets.compare_digest(request.get("token", ""), token):
            return request
    return None


@dataclass(frozen=True)
class RunContext:
    """What all rounds share."""

    folder: RunFolder
    journal: Journal
    rules: RuleSet
    gpus: GpuMonitor
    excuses: Excuses
    host: HostWatcher


@dataclass
class _PytestProcess:
    """One start of pytest, which is one connection."""

    call: PytestCall
    command: str
    session_id: str = ""
    journal_id: str = ""
    status: int | None = None
    pid: int = 0
    began: float = field(default_factory=time.time)


class Round:
    """One start of the user's command, which may start pytest any number of times."""

    def __init__(
        self,
        number: int,
        context: RunContext,
        recording: Recording,
        sessions: Mapping[str, Session],
        environment: Mapping[str, str],
    ) -> None:
        """`recording` and `sessions` are of the earlier rounds, and `environment` the command's."""
        self.number = number
        # The sessions in which a process was told to stop.
        self.stopped_sessions: set[str] = set()
        self._context = context
        self._earlier_sessions = sessions
        self._environment = environment
        self._started_in = str(Path.cwd())
        self._finder = _make_session_finder(recording, sessions)
        self._checkouts = {event.folder for event in recording.list_events("checkout")}
        self._session_journals = _index_journals(recording)
        # By the number of their connection.
        self._processes: dict[int, _PytestProcess] = {}
        # By a worker's controller and name.
        self._worker_gpus: dict[tuple[str, str], Gpu] = {}
        # By the journal of each serial process that was told to stop and has not.
        self._deadlines: dict[str, float] = {}
        self._lock = threading.Lock()

    def is_overdue(self) -> bool:
        """Return whether a process that was told to stop hangs."""
        return any(deadline < time.monotonic() for deadline in list(self._deadlines.values()))

    def record_aborted_calls(self) -> None:
        """Record each pytest that never reached its session, since a script can hide its status."""
        for process in self._processes.values():
            if not process.session_id and process.status not in _STATUSES_WITHOUT_SESSION:
                self._context.journal.event("aborted", round=self.number, call=process.command)

    def record_deaths(self) -> None:
        """Record the host's evidence for each process whose connection is yet to be seen to end."""
        with self._lock:
            for process in self._processes.values():
                self._record_death(process)

    def _record_death(self, process: _PytestProcess) -> None:
        if process.pid and process.status is None:
            self._context.host.record(process.journal_id, process.pid, process.began, False)
            process.pid = 0

    def has_unrecognised_call(self, unfinished: Collection[str]) -> bool:
        """Return whether a session with tests left was not continued, while a new one began."""
        joined = {process.session_id for process in self._processes.values() if process.session_id}
        earlier = set(self._earlier_sessions)
        abandoned = earlier.intersection(unfinished) - joined
        return bool(abandoned) and bool(joined - earlier)

    def judge(self, session_id: str) -> FailedTests:
        """Read a session's journals as they stand, and sort its failures."""
        journal_ids = {self._context.journal.id, *self._session_journals[session_id]}
        recording = read_recording(self._context.folder.path, journal_ids)
        if session_id not in recording.sessions:
            return FailedTests([], [])
        return self._context.excuses.judge(Session(recording, recording.sessions[session_id]))

    def answer(self, connection: int, request: Request) -> Answer:
        """Answer a recorder. Each connection calls this from its own thread."""
        if request["question"] == "died":
            # Not under the lock: a probe takes seconds, in which the other processes go on asking.
            return self._answer_stop(self._processes[connection], self._check_death(request))
        with self._lock:
            if request["question"] == "started":
                self._processes[connection] = self._register_process(request)
                return {}
            if request["question"] == "closed":
                # It may be of an earlier round.
                if connection in self._processes:
                    self._record_death(self._processes[connection])
                return {}
            return self._answer_process(self._processes[connection], request)

    def _answer_process(self, process: _PytestProcess, request: Request) -> Answer:
        question = request["question"]
        if question == "join":
            return self._join_session(process, request)
        if question == "failed":
            return self._answer_stop(process, self._check_failure(process, request))
        if question == "judge":
            return self.judge(process.session_id)._asdict()
        if question == "opened":
            process.journal_id = request["journal"]
            process.pid = request["pid"]
            self._session_journals[process.session_id].add(process.journal_id)
            self._context.journal.event("opened", journal=process.journal_id)
        elif question == "ready":
            self._session_journals[process.session_id].add(request["collection"])
            self._worker_gpus[request["controller"], request["worker"]] = Gpu(*request["card"])
        elif question == "finished":
            process.status = request["status"]
            self._deadlines.pop(process.journal_id, None)
        return {}

    def _answer_stop(self, process: _PytestProcess, reason: str) -> Answer:
        if reason:
            self.stopped_sessions.add(process.session_id)
        return {"stop": reason}

    def _register_process(self, request: Request) -> _PytestProcess:
        self._context.folder.restore()
        arguments = request["arguments"]
        environment = request["environment"]
        _learn_secrets(environment)
        call = describe_call(
            request["directory"], request["python"], arguments, environment, self._environment
        )
        return _PytestProcess(call, shlex.join(["pytest", *mask_arguments(arguments)]))

    def _join_session(self, process: _PytestProcess, request: Request) -> Answer:
        """Give a process its session. The answer has the fields of `SessionState`."""
        context = self._context
        call = process.call
        is_retry = self._finder.is_retry(call)
        # Only an xdist worker knows its session already.
        is_first_process = not request["session"] and not is_retry
        process.session_id = request["session"] or self._finder.find_session(call)
        if is_first_process:
            details = " ".join(sorted(call.details))
            context.journal.event(
                "joined", session=process.session_id, shape=call.shape, details=details
            )
            self._record_checkout(request["rootdir"])
        header = {"run": context.journal.header["run"], "round": self.number}
        if call.step_key:
            header |= {"stepwise": True, "retries": is_retry}
        state: Answer = {
            "session_id": process.session_id,
            "header": header,
            "unhealthy_cards": sorted(context.gpus.unhealthy_cards),
            "may_excuse": context.excuses.may_excuse,
            "is_stepwise": bool(call.step_key),
            "run_folder": self._started_in,
            "set_by_command": call.variables,
        }
        session = self._earlier_sessions.get(process.session_id)
        if session:
            state["finished_tests"] = sorted(session.done())
            state["fatal_files"] = sorted(session.fatal_files)
            state["has_failures"] = bool(session.fragment.failures)
            if is_first_process:
                state["results"] = _list_results(session)
        return state

    def _record_checkout(self, rootdir: str) -> None:
        if rootdir not in self._checkouts:
            self._checkouts.add(rootdir)
            commit = find_commit(Path(rootdir))
            is_clean = not query_git(Path(rootdir), "diff", "--name-only", "HEAD")
            self._context.journal.event(
                "checkout", folder=rootdir, commit=commit, is_clean=is_clean
            )

    def _check_failure(self, process: _PytestProcess, request: Request) -> str:
        """Return why the process should stop after this failure, or nothing."""
        gpu = Gpu(*request["card"])
        gpus = self._context.gpus
        if gpu.card in gpus.unhealthy_cards:
            return _UNHEALTHY_GPU
        message = parse_traceback(request["message"], request["traceback"]).message
        output = drop_frames(request["output"])
        diagnosis = self._context.rules.diagnose(message, output, request["test"])
        if not diagnosis:
            return ""
        # A test that survives the loss of the device leaves it in doubt, whatever its rule says.
        if not diagnosis.rule.breaks_process and diagnosis.category != "device-lost":
            return ""
        gpus.suspect(gpu, request["time"])
        self._context.host.record(process.journal_id, process.pid, process.began, True)
        if not request["worker"]:
            self._deadlines[request["journal"]] = time.monotonic() + _SECONDS_TO_EXIT
        return _BROKEN_PROCESS

    def _check_death(self, request: Request) -> str:
        """Return why xdist should stop rather than replace a dead worker, or nothing."""
        gpu = self._worker_gpus.get((request["controller"], request["worker"]))
        if gpu is None:
            # Its replacement would die in the same import, as often as xdist allows.
            return _NO_PROGRESS
        gpus = self._context.gpus
        gpus.suspect(gpu, request["time"])
        gpus.probe(gpu, self.number)
        if gpu.card in gpus.unhealthy_cards:
            return _UNHEALTHY_GPU
        return ""


def _make_session_finder(recording: Recording, sessions: Mapping[str, Session]) -> SessionFinder:
    calls = {
        event.session: PytestCall(event.shape, frozenset(event.details.split()))
        for event in recording.list_events("joined")
    }
    unfinished = {session_id for session_id, session in sessions.items() if session.is_open}
    return SessionFinder(calls, unfinished)


def _index_journals(recording: Recording) -> defaultdict[str, set[str]]:
    """Return, for each session, the ids of the journals that it takes to read it."""
    journal_ids: defaultdict[str, set[str]] = defaultdict(set)
    for session_id, processes in recording.sessions.items():
        journal_ids[session_id].update(run.header.id for run in recording.runs)
        for process in processes:
            journal_ids[session_id].add(process.header.id)
            journal_ids[session_id].add(process.get_last_event("collected").collection)
    return journal_ids


def _learn_secrets(environment: Mapping[str, str]) -> None:
    """Add the secrets that a script has set to our own environment, by which masking goes."""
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
            if test in fragment.failures:
                failure = fragment.failures[test][0]
                traceback = failure.traceback or f"E   {failure.message}"
                results.append((str(test), outcome, failure.message, traceback, failure.output))
            elif name:
                # What has no name is a skipped module, which pytest reports again by itself.
                results.append((str(test), outcome))
    return results
