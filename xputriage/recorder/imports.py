"""Calls a function on a module once the tests have imported it, and never imports one itself."""

from __future__ import annotations

import sys
from collections.abc import Callable, Mapping
from contextlib import suppress
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

__tracebackhide__ = True


class ImportWatcher:
    """A finder that leaves the finding to the others. An error in a callback is dropped."""

    def __init__(self, callbacks: Mapping[str, Callable[[Any], None]]) -> None:
        self._callbacks = dict(callbacks)
        sys.meta_path.insert(0, self)
        for name in callbacks:
            if name in sys.modules:
                self._notify(name, sys.modules[name])

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        """Return the next finder's answer for a watched module, and else None."""
        if name not in self._callbacks:
            return None
        for finder in sys.meta_path[sys.meta_path.index(self) + 1 :]:
            spec = hasattr(finder, "find_spec") and finder.find_spec(name, path, target)
            if spec:
                # Only a loader that serves this one module may be changed.
                if getattr(spec.loader, "name", None) == name:
                    self._watch_loader(name, spec.loader)
                return spec
        return None

    def close(self) -> None:
        """Stop watching."""
        self._callbacks.clear()
        with suppress(ValueError):
            sys.meta_path.remove(self)

    def _watch_loader(self, name: str, loader: Any) -> None:
        execute = loader.exec_module

        def exec_module(module: ModuleType) -> None:
            loader.exec_module = execute
            try:
                execute(module)
            except BaseException as error:
                hide_frame(error)
                raise
            self._notify(name, module)

        with suppress(AttributeError):
            loader.exec_module = exec_module

    def _notify(self, name: str, module: ModuleType) -> None:
        with suppress(Exception):
            self._callbacks[name](module)


def hide_frame(error: BaseException) -> None:
    """Take the frame that has caught an error out of its traceback, before a bare `raise`."""
    if error.__traceback__:
        error.with_traceback(error.__traceback__.tb_next)
