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
# How many of a test's last Triton launches are kept.
KEPT_LAUNCHES = 16
_SESSION_PLUGIN = "xputriage-session"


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
    """Start recording before a conftest can fail, or read a variable."""
    if __name__ == COPY and SUPERVISOR_VARIABLE in os.environ:
        from .session import record_for_supervisor

        record_for_supervisor(early_config)
    else:
        _record_alone(early_config, getattr(early_config.known_args_namespace, "xputriage", None))


def pytest_configure(config: pytest.Config) -> None:
    """Start recording where it took a conftest to load this plugin, or to set its option."""
    _record_alone(config, config.getoption("xputriage", None))


def _record_alone(config: pytest.Config, folder: str | None) -> None:
    """Start recording for `pytest --xputriage=DIR`, once."""
    if __name__ == COPY or not folder or SUPERVISOR_VARIABLE in os.environ:
        return
    if not config.pluginmanager.has_plugin(_SESSION_PLUGIN):
        from .session import SessionRecorder

        config.pluginmanager.register(SessionRecorder(config, folder, None), _SESSION_PLUGIN)
