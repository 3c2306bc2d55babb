"""Opens a process's journal when its session starts, and ends it."""

from __future__ import annotations

import hashlib
import json
import os
import platform
import sys
from collections.abc import Generator
from datetime import datetime
from pathlib import Path
from typing import Any

import pytest

from . import ANNOUNCEMENT, COPY, RECORDING, SUPERVISOR
from .journal import Journal, encode
from .link import Link
from .machine import versions
from .testing import TestRecorder
from .workers import WorkerWatcher, drop_sick_workers

_RUNS_NO_TEST = ("collectonly", "setuponly", "showfixtures", "show_fixtures_per_test", "cacheshow")
_FOR_WORKERS = "xputriage"


class Starter:
    def __init__(self) -> None:
        self._journal: Journal | None = None
        self._link: Link | None = None
        self._tests: TestRecorder | None = None
        self._shared: dict[str, Any] = {}
        # What `xputriage run` knows of this session from its earlier rounds.
        self._earlier: dict[str, Any] = {}
        self._environment: dict[str, str | None] = {}

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_sessionstart(self, session: pytest.Session) -> Generator[None, Any, None]:
        config = session.config
        began = datetime.now().astimezone().isoformat()
        if not any(config.getoption(name, False) for name in _RUNS_NO_TEST):
            try:
                self._start(session)
            except OSError as error:
                raise pytest.UsageError(f"xputriage cannot keep its journal: {error}") from error
        yield
        if self._journal and not hasattr(config, "workerinput"):
            # By these the session's JUnit file and its log are known for the same run.
            self._journal.event("began", between=[began, datetime.now().astimezone().isoformat()])
            if terminal := config.pluginmanager.getplugin("terminalreporter"):
                terminal.write_line(ANNOUNCEMENT + self._journal.id)

    def _start(self, session: pytest.Session) -> None:
        config = session.config
        worker = getattr(config, "workerinput", {})
        supervisor = json.loads(os.environ.get(SUPERVISOR, "{}"))
        inherited = worker.get(_FOR_WORKERS, {})
        named = inherited.get("folder") or supervisor.get("folder") or config.option.xputriage
        folder = (config.invocation_params.dir / named).resolve()
        if os.environ.get(RECORDING) == str(folder) or (worker and not inherited):
            return
        if supervisor:
            self._link = Link(supervisor["port"], supervisor["token"])
            self._earlier = self._link.ask(
                "join", session=inherited.get("session"), command=_digest(config)
            )
        has_workers = config.pluginmanager.has_plugin("dsession")
        journal = self._journal = Journal(
            folder,
            "worker" if worker else "controller" if has_workers else "serial",
            session=inherited.get("session") or self._earlier.get("session", ""),
            round=self._earlier.get("round", 0),
            controller=inherited.get("controller", ""),
            worker=worker.get("workerid", ""),
            host=platform.node(),
            pid=os.getpid(),
            python=sys.executable,
            **({} if worker else _facts(config)),
        )
        key = inherited.get("session") or self._earlier.get("session") or journal.id
        self._shared = {"folder": str(folder), "session": key, "controller": journal.id}
        if self._link:
            self._link.ask("opened", journal=journal.id)
        if has_workers:
            drop_sick_workers(config, self._earlier.get("sick", ()))
            config.pluginmanager.register(WorkerWatcher(config, journal, self._link))
            return
        self._hide_from_tests(folder)
        self._tests = TestRecorder(session, journal, key, self._link, self._earlier)
        config.pluginmanager.register(self._tests)

    def _hide_from_tests(self, folder: Path) -> None:
        plugins = [name for name in os.environ.get("PYTEST_PLUGINS", "").split(",") if name != COPY]
        hidden = {RECORDING: str(folder), SUPERVISOR: None, "PYTEST_PLUGINS": ",".join(plugins)}
        self._environment = {name: os.environ.get(name) for name in hidden}
        _set_environment(hidden)

    @pytest.hookimpl(optionalhook=True)
    def pytest_configure_node(self, node: Any) -> None:
        node.workerinput[_FOR_WORKERS] = self._shared

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_sessionfinish(self, session: pytest.Session) -> Generator[None, Any, None]:
        earlier, codes = self._earlier, pytest.ExitCode
        if earlier.get("done") and session.exitstatus == codes.NO_TESTS_COLLECTED:
            session.exitstatus = codes.OK
        # A script that runs pytest must not take the last round for the whole.
        if earlier.get("failed") and session.exitstatus == codes.OK:
            session.exitstatus = codes.TESTS_FAILED
        outcome = yield
        if self._journal:
            status = codes.INTERNAL_ERROR if outcome.excinfo else session.exitstatus
            self._journal.event("end", status=int(status))

    def pytest_unconfigure(self) -> None:
        if self._link and self._journal:
            self._link.ask("closed", journal=self._journal.id)
        for part in (self._tests, self._link, self._journal):
            if part:
                part.close()
        _set_environment(self._environment)


def _set_environment(values: dict[str, str | None]) -> None:
    for name, value in values.items():
        if value:
            os.environ[name] = value
        else:
            os.environ.pop(name, None)


def _digest(config: pytest.Config) -> str:
    """The same when the command starts this session again."""
    called = config.invocation_params
    parts = [str(called.dir), *map(str, called.args), os.environ.get("PYTEST_ADDOPTS", "")]
    return hashlib.sha256(encode(parts).encode()).hexdigest()[:12]


def _facts(config: pytest.Config) -> dict[str, object]:
    report = os.path.expandvars(config.getoption("xmlpath", None) or "")
    return {
        "rootdir": config.rootpath.as_posix(),
        "junit": (config.invocation_params.dir / Path(report).expanduser()).as_posix()
        if report
        else "",
        "maxfail": config.getoption("maxfail", 0) or 0,
        "os": platform.system(),
        "pytest": pytest.__version__,
        "versions": versions(),
    }
