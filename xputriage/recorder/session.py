"""Opens and ends a process's journal, and registers the plugins that its role needs.

A process is `serial`, or xdist's `controller`, or a `worker`. A controller runs no tests, but only
it can see how a worker died.
"""

from __future__ import annotations

import json
import os
import platform
import re
import subprocess
import sys
import traceback
from collections.abc import Collection, Generator
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Any

import pytest

from . import ANNOUNCEMENT, LOADER, RECORDING_VARIABLE, SUPERVISOR_VARIABLE
from .crashes import EXIT_WATCHER
from .invocation import Invocation
from .journal import Journal, mask_and_shorten, now
from .machine import find_versions, identify_card
from .outer_process import find_outer_pid
from .results import ResultRecorder
from .supervised import SessionState, SessionVerdict, SupervisorClient
from .variables import VariableWatcher

_OPTIONS_THAT_RUN_NO_TEST = (
    "collectonly",
    "setuponly",
    "showfixtures",
    "show_fixtures_per_test",
    "cacheshow",
)
# Our entry in what xdist's controller sends to each worker.
_WORKER_INPUT_KEY = "xputriage"
# A process stuck in a driver can be slow to go.
_SECONDS_TO_DIE = 5


def record_for_supervisor(config: pytest.Config) -> None:
    """Tell `xputriage run` of this pytest before any conftest can fail."""
    settings = json.loads(os.environ[SUPERVISOR_VARIABLE])
    try:
        supervisor = SupervisorClient(settings["port"], settings["token"])
    except OSError:
        # As in a container. The tests run all the same, and `run` reads the console.
        return
    invocation = config.invocation_params
    supervisor.ask(
        "started",
        directory=str(invocation.dir),
        arguments=[str(argument) for argument in invocation.args],
        environment=dict(os.environ),
        python=sys.executable,
    )
    EXIT_WATCHER.begin_session()
    config.pluginmanager.register(SessionRecorder(config, settings["folder"], supervisor))


class SessionRecorder:
    """The plugin that every recorded process has. `supervisor` is None without `xputriage run`."""

    def __init__(
        self, config: pytest.Config, folder: str, supervisor: SupervisorClient | None
    ) -> None:
        self._variables = VariableWatcher()
        config.add_cleanup(self._variables.close)
        self._folder = folder
        self._supervisor = supervisor
        self._journal: Journal | None = None
        self._results: ResultRecorder | None = None
        self._worker_input: dict[str, Any] = {}
        self._saved_environment: dict[str, str | None] = {}
        self._recorded_status: int | None = None

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_cmdline_main(self, config: pytest.Config) -> Generator[None, Any, None]:
        """Record how pytest ends, under `xputriage run`."""
        outcome = yield
        if not self._supervisor:
            return
        status = int(pytest.ExitCode.INTERNAL_ERROR)
        if not outcome.excinfo:
            status = int(outcome.get_result())
        if self._journal and _is_worker(config):
            self._journal.close()
        elif self._journal:
            if outcome.excinfo:
                text = "".join(traceback.format_exception(*outcome.excinfo))
                self._journal.event("raised", message="", traceback=mask_and_shorten(text))
            elif status != self._recorded_status:
                self._journal.event("end", status=status)
            EXIT_WATCHER.end_session(self._journal)
        self._supervisor.ask("finished", status=status)
        self._supervisor.close()

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_sessionstart(self, session: pytest.Session) -> Generator[None, Any, None]:
        """Open the journal, and note what ties it to the session's JUnit file and log."""
        config = session.config
        before = datetime.now().astimezone().isoformat()
        if not any(config.getoption(name, False) for name in _OPTIONS_THAT_RUN_NO_TEST):
            try:
                self._start_recording(session)
            except OSError as error:
                message = f"xputriage cannot keep its journal: {error}"
                if not self._supervisor:
                    raise pytest.UsageError(message) from error
                print(message, file=sys.stderr)
        yield
        if self._journal and not _is_worker(config):
            # The JUnit file's timestamp lies between these two.
            after = datetime.now().astimezone().isoformat()
            self._journal.event("began", between=[before, after])
            terminal = config.pluginmanager.getplugin("terminalreporter")
            if terminal:
                terminal.write_line(ANNOUNCEMENT + self._journal.id)

    @pytest.hookimpl(optionalhook=True)
    def pytest_configure_node(self, node: Any) -> None:
        """Tell an xdist worker which session it belongs to."""
        node.workerinput[_WORKER_INPUT_KEY] = self._worker_input

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_sessionfinish(self, session: pytest.Session) -> Generator[None, Any, None]:
        """Record the session's exit status."""
        if self._supervisor and self._journal and not _is_worker(session.config):
            EXIT_WATCHER.allow_hard_exit(self._journal)
        outcome = yield
        if self._journal:
            status = session.exitstatus
            if outcome.excinfo:
                status = pytest.ExitCode.INTERNAL_ERROR
            self._recorded_status = int(status)
            self._journal.event("end", status=self._recorded_status)

    def pytest_unconfigure(self) -> None:
        """Undo what was changed in the process."""
        if self._results:
            self._results.close()
        if self._journal and not self._supervisor:
            self._journal.close()
        _update_environment(self._saved_environment)

    def _start_recording(self, session: pytest.Session) -> None:
        config = session.config
        from_controller = getattr(config, "workerinput", {}).get(_WORKER_INPUT_KEY, {})
        folder = config.invocation_params.dir / from_controller.get("folder", self._folder)
        folder = folder.resolve()
        is_started_by_test = os.environ.get(RECORDING_VARIABLE) == str(folder)
        if is_started_by_test or (_is_worker(config) and not from_controller):
            return
        state = SessionState()
        if self._supervisor:
            answer = self._supervisor.ask(
                "join", session=from_controller.get("session"), rootdir=str(config.rootpath)
            )
            state = SessionState(**answer)
        session_id = from_controller.get("session") or state.session_id
        journal = _open_journal(
            config,
            folder,
            session=session_id,
            **state.header,
            controller=from_controller.get("controller", ""),
        )
        self._journal = journal
        session_id = session_id or journal.id
        variables = from_controller.get("variables", {})
        if not _is_worker(config):
            variables = self._record_invocation(config, journal, state)
        self._variables.report_to(journal, variables)
        self._worker_input = {
            "variables": variables,
            "folder": str(folder),
            "session": session_id,
            "controller": journal.id,
        }
        self._register_plugins(session, journal, session_id, state)

    def _record_invocation(
        self, config: pytest.Config, journal: Journal, state: SessionState
    ) -> dict[str, str]:
        """Record how pytest was started, and return the variables that may be recorded."""
        try:
            invocation = Invocation(config, self._variables.initial, state.run_folder)
            journal.event("invoked", **invocation.describe(state.set_by_command))
        except (AttributeError, ValueError, SystemExit):
            # pytest's parser is private, and argparse exits on what it cannot split.
            journal.event("limit", what="command")
            return {}
        return invocation.variables

    def _register_plugins(
        self, session: pytest.Session, journal: Journal, session_id: str, state: SessionState
    ) -> None:
        config = session.config
        supervisor = self._supervisor
        if supervisor:
            supervisor.ask("opened", journal=journal.id, pid=os.getpid())
            if not _is_worker(config):
                config.pluginmanager.register(SessionVerdict(session, journal, supervisor, state))
        if _is_controller(config):
            _drop_unhealthy_workers(config, state.unhealthy_cards)
            config.pluginmanager.register(WorkerWatcher(config, journal, supervisor))
            return
        if _is_worker(config) and state.may_excuse:
            # The controller counts the failures that are not excused.
            config.option.maxfail = 0
        self._hide_from_tests(journal.path.parent)
        self._results = ResultRecorder(session, journal, session_id, supervisor, state)
        config.pluginmanager.register(self._results)

    def _hide_from_tests(self, folder: Path) -> None:
        """Keep a pytest that a test starts from being recorded as a session of this run."""
        plugins = os.environ.get("PYTEST_PLUGINS", "").split(",")
        changes = {
            RECORDING_VARIABLE: str(folder),
            SUPERVISOR_VARIABLE: None,
            "PYTEST_PLUGINS": ",".join(name for name in plugins if name != LOADER),
        }
        self._saved_environment = {name: os.environ.get(name) for name in changes}
        _update_environment(changes)


def _is_worker(config: pytest.Config) -> bool:
    return hasattr(config, "workerinput")


def _is_controller(config: pytest.Config) -> bool:
    return config.pluginmanager.has_plugin("dsession")


def _open_journal(config: pytest.Config, folder: Path, **header: object) -> Journal:
    header |= {
        "worker": getattr(config, "workerinput", {}).get("workerid", ""),
        "host": platform.node(),
        "pid": find_outer_pid(),
        "python": sys.executable,
    }
    if _is_worker(config):
        return Journal(folder, "worker", **header)
    role = "controller" if _is_controller(config) else "serial"
    return Journal(folder, role, **header, **_describe_session(config))


def _describe_session(config: pytest.Config) -> dict[str, object]:
    invocation = config.invocation_params
    junit = os.path.expandvars(config.getoption("xmlpath", None) or "")
    if junit:
        junit = (invocation.dir / Path(junit).expanduser()).as_posix()
    return {
        "rootdir": config.rootpath.as_posix(),
        "junit": junit,
        "maxfail": config.getoption("maxfail", 0) or 0,
        # A script called `pytest.main`, and may have more to do.
        "embedded": list(invocation.args) != sys.argv[1:],
        "os": platform.system(),
        "pytest": pytest.__version__,
        "versions": find_versions(),
    }


def _update_environment(values: dict[str, str | None]) -> None:
    """Set variables, and remove those that have no value."""
    for name, value in values.items():
        if value:
            os.environ[name] = value
        else:
            os.environ.pop(name, None)


def _drop_unhealthy_workers(config: pytest.Config, unhealthy_cards: Collection[str]) -> None:
    """Remove the `--tx` options whose variables choose an unhealthy GPU."""
    healthy = []
    for spec in config.option.tx:
        variables = dict(re.findall(r"(?:^|//)env:(\w+)=(.*?)(?=//|$)", spec))
        if identify_card({**os.environ, **variables}) not in unhealthy_cards:
            healthy.append(spec)
    # If none is left, all start, and each declines its tests.
    if healthy:
        config.option.tx = healthy


class WorkerWatcher:
    """The controller's plugin: records how a worker died, and whether its test runs again."""

    def __init__(
        self, config: pytest.Config, journal: Journal, supervisor: SupervisorClient | None
    ) -> None:
        self._config = config
        self._journal = journal
        self._supervisor = supervisor

    @pytest.hookimpl(optionalhook=True)
    def pytest_testnodeready(self, node: Any) -> None:
        """Keep xdist from ending the session when it writes to a worker that has just died."""
        send_command = node.sendcommand

        def send_unless_dead(*arguments: object, **options: object) -> None:
            # xdist notices the death a moment later, and gives the worker's tests to others.
            with suppress(OSError):
                send_command(*arguments, **options)

        node.sendcommand = send_unless_dead

    @pytest.hookimpl(optionalhook=True, tryfirst=True)
    def pytest_testnodedown(self, node: Any, error: object) -> None:
        """Record a worker's death, and stop the session if `xputriage run` says so."""
        if error is None or hasattr(node, "workeroutput"):
            return
        time = now()
        worker = node.gateway.id
        self._journal.event("died", worker=worker, status=self._wait_for_status(node), time=time)
        if not self._supervisor:
            return
        answer = self._supervisor.ask("died", controller=self._journal.id, worker=worker, time=time)
        if answer.get("stop"):
            xdist: Any = self._config.pluginmanager.getplugin("dsession")
            xdist.shouldstop = answer["stop"]
            # Nor is the worker to be replaced.
            xdist._max_worker_restart = 0

    def pytest_runtest_logreport(self, report: Any) -> None:
        """Record that a dead worker's test will run again."""
        # xdist makes up a report with this phase for a test whose worker died.
        if report.when == "???" and report.outcome == "rerun":
            self._journal.event("rerun", worker=report.node.gateway.id)

    def _wait_for_status(self, node: Any) -> int | None:
        try:
            status: int = node.gateway._io.popen.wait(_SECONDS_TO_DIE)
        except subprocess.TimeoutExpired:
            return None
        except AttributeError:
            self._journal.event("limit", what="status")
            return None
        return status
