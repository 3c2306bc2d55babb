"""The pytest plugin that keeps a journal of a session. docs/reference/run.md describes it.

It runs in the tests' environment, so it needs only Python 3.9, pytest 7 and the standard library.
`xputriage run` loads a copy of this package under the name `COPY`, so its imports are relative.
Every pytest beside an installed xputriage loads this file, so the rest is imported only if needed.
"""

from __future__ import annotations

import json
import os
import sys
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pytest

COPY = "xputriage_recorder"
# The name in PYTEST_PLUGINS. `run` shadows this idle module of the standard library with one that
# loads the copy. Where a script replaces PYTHONPATH, pytest imports the real one and goes on.
LOADER = "_aix_support"
# Set by `xputriage run`: the folders of the journals and of the copy, and how to reach it.
SUPERVISOR_VARIABLE = "XPUTRIAGE_RUN"
# Set while tests run, so that a pytest which a test starts stays out of that folder.
RECORDING_VARIABLE = "XPUTRIAGE_RECORDING"
# Starts the line that names a session's journal in its log.
ANNOUNCEMENT = "xputriage journal: "


def pytest_addoption(parser: pytest.Parser, pluginmanager: pytest.PytestPluginManager) -> None:
    """Add `--xputriage`, and load the copy where a script has taken it off PYTHONPATH."""
    if __name__ == COPY:
        return
    parser.getgroup("terminal reporting").addoption(
        "--xputriage",
        metavar="DIR",
        help="Keep a journal in DIR that survives crashes, for `xputriage triage DIR`.",
    )
    modules = json.loads(os.environ.get(SUPERVISOR_VARIABLE, "{}")).get("modules", "")
    if modules and os.access(modules, os.R_OK | os.X_OK):
        if modules not in sys.path:
            sys.path.append(modules)
        pluginmanager.import_plugin(COPY)


def pytest_load_initial_conftests(early_config: pytest.Config) -> None:
    """Start recording under `xputriage run`."""
    if __name__ == COPY and SUPERVISOR_VARIABLE in os.environ:
        from .session import record_for_supervisor

        record_for_supervisor(early_config)


def pytest_configure(config: pytest.Config) -> None:
    """Start recording for `pytest --xputriage=DIR`."""
    if __name__ != COPY and config.option.xputriage and SUPERVISOR_VARIABLE not in os.environ:
        from .session import SessionRecorder

        config.pluginmanager.register(SessionRecorder(config.option.xputriage, None))
