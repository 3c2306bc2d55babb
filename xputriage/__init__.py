"""xputriage's Python API (docs/reference/api.md). Names load on first use, for a quick start.

PYTEST_DONT_REWRITE: pytest would warn of a plugin's package that was imported before it.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from xputriage.errors import XputriageError
from xputriage.version import __version__

if TYPE_CHECKING:
    from xputriage.api import triage
    from xputriage.model.causes import Failure, Group
    from xputriage.model.report import Report
    from xputriage.outputs import render, save

__all__ = [
    "Failure",
    "Group",
    "Report",
    "XputriageError",
    "__version__",
    "render",
    "save",
    "triage",
]

_MODULES = {
    "triage": "api",
    "render": "outputs",
    "save": "outputs",
    "Report": "model.report",
    "Group": "model.causes",
    "Failure": "model.causes",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'xputriage' has no attribute '{name}'")
    return getattr(import_module(f"xputriage.{_MODULES[name]}"), name)
