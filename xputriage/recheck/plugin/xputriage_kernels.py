"""Loads the plugin that saves Triton launches, from `probes/`, as `probes/launch.py` would."""

import os
import sys
from importlib import import_module
from pathlib import Path
from types import ModuleType

import pytest


def pytest_configure(config: pytest.Config) -> None:
    # A pytest that a test starts could not import this module.
    plugins = os.environ.get("PYTEST_PLUGINS", "").split(",")
    os.environ["PYTEST_PLUGINS"] = ",".join(name for name in plugins if name != __name__)
    package = sys.modules["xputriage_probes"] = ModuleType("xputriage_probes")
    package.__path__ = [str(Path(__file__).parent.with_name("probes"))]
    capture = import_module("xputriage_probes.kernel.capture")
    config.pluginmanager.register(capture.CapturePlugin())
