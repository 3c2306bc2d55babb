"""The pytest plugin that keeps a journal. docs/run.md describes it.

It runs in the tests' environment, so it needs only pytest and the standard library. `xputriage run`
loads a copy of this package under the name `COPY`.
"""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pytest

COPY = "xputriage_recorder"
# Set by `xputriage run`: the folder, and how to reach it.
SUPERVISOR = "XPUTRIAGE_RUN"
# Set while tests run, so that a pytest which a test starts stays out of that folder.
RECORDING = "XPUTRIAGE_RECORDING"
# Starts the line that names a session's journal in its log.
ANNOUNCEMENT = "xputriage journal: "


def pytest_addoption(parser: pytest.Parser) -> None:
    if __name__ != COPY:
        parser.getgroup("terminal reporting").addoption(
            "--xputriage",
            metavar="DIR",
            help="Keep a journal in DIR that survives crashes, for `xputriage triage DIR`.",
        )


def pytest_configure(config: pytest.Config) -> None:
    is_supervised = SUPERVISOR in os.environ
    if is_supervised if __name__ == COPY else config.option.xputriage and not is_supervised:
        from .starting import Starter

        config.pluginmanager.register(Starter())
