"""What only xdist's controller sees: how a worker died, and whether its test runs again."""

from __future__ import annotations

import os
import re
import subprocess
from collections.abc import Collection
from typing import Any

import pytest

from .journal import Journal, now
from .link import Link
from .machine import identify_card

# A process stuck in a driver can be slow to go.
_SECONDS_TO_DIE = 5


def drop_sick_workers(config: pytest.Config, sick: Collection[str]) -> None:
    def is_healthy(spec: str) -> bool:
        own = dict(re.findall(r"(?:^|//)env:(\w+)=(.*?)(?=//|$)", spec))
        return identify_card({**os.environ, **own}) not in sick

    # If none is left, each worker declines its tests.
    config.option.tx = list(filter(is_healthy, config.option.tx)) or config.option.tx


class WorkerWatcher:
    def __init__(self, config: pytest.Config, journal: Journal, link: Link | None) -> None:
        self._config, self._journal, self._link = config, journal, link

    @pytest.hookimpl(optionalhook=True, tryfirst=True)
    def pytest_testnodedown(self, node: Any, error: object) -> None:
        if error is None or hasattr(node, "workeroutput"):
            return
        status, time, worker = None, now(), node.gateway.id
        try:
            status = node.gateway._io.popen.wait(_SECONDS_TO_DIE)
        except subprocess.TimeoutExpired:
            pass
        except AttributeError:
            self._journal.event("limit", what="status")
        self._journal.event("died", worker=worker, status=status, time=time)
        if self._link:
            answer = self._link.ask("died", controller=self._journal.id, worker=worker, time=time)
            if answer.get("leave"):
                dsession: Any = self._config.pluginmanager.getplugin("dsession")
                dsession.shouldstop = answer["leave"]
                # Nor is the worker to be replaced.
                dsession._max_worker_restart = 0

    def pytest_runtest_logreport(self, report: Any) -> None:
        # xdist makes up this report for a test whose worker died.
        if report.when == "???" and report.outcome == "rerun":
            self._journal.event("rerun", worker=report.node.gateway.id)
