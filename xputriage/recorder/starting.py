"""Opens a process's journal when its session starts, and ends it."""

from __future__ import annotations

import json
import os
import platform
import sys
import traceback
from collections.abc import Generator
from datetime import datetime
from pathlib import Path
from typing import Any

import pytest

from . import ANNOUNCEMENT, LOADER, RECORDING, SUPERVISOR
from .exiting import EXIT_WATCHER
from .journal import Journal, shorten
from .link import Link
from .machine import versions
from .testing import TestRecorder
from .verdict import SessionVerdict
from .workers import WorkerWatcher, drop_sick_workers

_RUNS_NO_TEST = ("collectonly", "setuponly", "showfixtures", "show_fixtures_per_test", "cacheshow")
_FOR_WORKERS = "xputriage"


def record_for_supervisor(config: pytest.Config) -> None:
    """Tell `xputriage run` of this pytest before any conftest can fail."""
    supervisor = json.loads(os.environ[SUPERVISOR])
    try:
        link = Link(supervisor["port"], supervisor["token"])
    except OSError:
        # As in a container. The tests run all the same, and `run` reads the console.
        return
    called = config.invocation_params
    link.ask(
        "started",
        directory=str(called.dir),
        arguments=[str(argument) for argument in called.args],
        environment=dict(os.environ),
        python=sys.executable,
    )
    EXIT_WATCHER.install()
    config.pluginmanager.register(SessionRecorder(supervisor["folder"], link))


class SessionRecorder:
    def __init__(self, folder: str, link: Link | None) -> None:
        self._folder, self._link = folder, link
        self._journal: Journal | None = None
        self._tests: TestRecorder | None = None
        self._shared: dict[str, Any] = {}
        self._environment: dict[str, str | None] = {}
        self._status: int | None = None

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_cmdline_main(self, config: pytest.Config) -> Generator[None, Any, None]:
        """Only under `xputriage run` is this plugin there in time to see how pytest ends."""
        outcome = yield
        status = int(pytest.ExitCode.INTERNAL_ERROR if outcome.excinfo else outcome.get_result())
        if self._journal and not hasattr(config, "workerinput"):
            if outcome.excinfo:
                self._journal.event("raised", **_describe_exception(outcome.excinfo))
            elif status != self._status:
                self._journal.event("end", status=status)
            EXIT_WATCHER.watch(self._journal)
        elif self._journal:
            self._journal.close()
        if self._link:
            self._link.ask("finished", status=status)
            self._link.close()

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_sessionstart(self, session: pytest.Session) -> Generator[None, Any, None]:
        config = session.config
        began = datetime.now().astimezone().isoformat()
        if not any(config.getoption(name, False) for name in _RUNS_NO_TEST):
            try:
                self._start(session)
            except OSError as error:
                message = f"xputriage cannot keep its journal: {error}"
                if not self._link:
                    raise pytest.UsageError(message) from error
                print(message, file=sys.stderr)
        yield
        if self._journal and not hasattr(config, "workerinput"):
            # By these the session's JUnit file and its log are known for the same run.
            self._journal.event("began", between=[began, datetime.now().astimezone().isoformat()])
            if terminal := config.pluginmanager.getplugin("terminalreporter"):
                terminal.write_line(ANNOUNCEMENT + self._journal.id)

    def _start(self, session: pytest.Session) -> None:
        config, link = session.config, self._link
        worker = getattr(config, "workerinput", {})
        inherited = worker.get(_FOR_WORKERS, {})
        folder = (config.invocation_params.dir / inherited.get("folder", self._folder)).resolve()
        if os.environ.get(RECORDING) == str(folder) or (worker and not inherited):
            return
        # What `xputriage run` knows of this session from its earlier processes.
        earlier = {}
        if link:
            rootdir = str(config.rootpath)
            earlier = link.ask("join", session=inherited.get("session"), rootdir=rootdir)
        has_workers = config.pluginmanager.has_plugin("dsession")
        key = inherited.get("session") or earlier.get("session", "")
        if worker:
            role, facts = "worker", {}
        else:
            role, facts = ("controller" if has_workers else "serial"), _describe_session(config)
        journal = self._journal = Journal(
            folder,
            role,
            session=key,
            **earlier.get("header", {"round": 0}),
            controller=inherited.get("controller", ""),
            worker=worker.get("workerid", ""),
            host=platform.node(),
            pid=os.getpid(),
            python=sys.executable,
            **facts,
        )
        key = key or journal.id
        self._shared = {"folder": str(folder), "session": key, "controller": journal.id}
        if link:
            link.ask("opened", journal=journal.id)
            if not worker:
                config.pluginmanager.register(SessionVerdict(session, journal, link, earlier))
        if has_workers:
            drop_sick_workers(config, earlier.get("sick", ()))
            config.pluginmanager.register(WorkerWatcher(config, journal, link))
            return
        if worker and earlier.get("may_excuse"):
            # The controller counts the failures that are not excused.
            config.option.maxfail = 0
        self._hide_from_tests(folder)
        self._tests = TestRecorder(session, journal, key, link, earlier)
        config.pluginmanager.register(self._tests)

    def _hide_from_tests(self, folder: Path) -> None:
        listed = os.environ.get("PYTEST_PLUGINS", "").split(",")
        plugins = ",".join(name for name in listed if name != LOADER)
        hidden = {RECORDING: str(folder), SUPERVISOR: None, "PYTEST_PLUGINS": plugins}
        self._environment = {name: os.environ.get(name) for name in hidden}
        _set_environment(hidden)

    @pytest.hookimpl(optionalhook=True)
    def pytest_configure_node(self, node: Any) -> None:
        node.workerinput[_FOR_WORKERS] = self._shared

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_sessionfinish(self, session: pytest.Session) -> Generator[None, Any, None]:
        if self._link and self._journal and not hasattr(session.config, "workerinput"):
            EXIT_WATCHER.expect_exit(self._journal)
        outcome = yield
        if self._journal:
            status = pytest.ExitCode.INTERNAL_ERROR if outcome.excinfo else session.exitstatus
            self._status = int(status)
            self._journal.event("end", status=self._status)

    def pytest_unconfigure(self) -> None:
        if self._tests:
            self._tests.close()
        if self._journal and not self._link:
            self._journal.close()
        _set_environment(self._environment)


def _set_environment(values: dict[str, str | None]) -> None:
    for name, value in values.items():
        if value:
            os.environ[name] = value
        else:
            os.environ.pop(name, None)


def _describe_session(config: pytest.Config) -> dict[str, object]:
    called = config.invocation_params
    report = os.path.expandvars(config.getoption("xmlpath", None) or "")
    return {
        "rootdir": config.rootpath.as_posix(),
        "junit": (called.dir / Path(report).expanduser()).as_posix() if report else "",
        "maxfail": config.getoption("maxfail", 0) or 0,
        # A script called `pytest.main`, and may have more to do.
        "embedded": list(called.args) != sys.argv[1:],
        "os": platform.system(),
        "pytest": pytest.__version__,
        "versions": versions(),
    }


def _describe_exception(excinfo: Any) -> dict[str, str]:
    text = "".join(traceback.format_exception(*excinfo))
    return {"message": "", "traceback": shorten(text)}
