"""Notes which environment variables the process asks for by name."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping
from typing import Any

from .journal import Journal


class VariableWatcher:
    """Watches `os.environ` from before the first conftest.

    It wraps the functions that convert names, which return before a missing name raises, so no
    traceback changes.
    """

    def __init__(self) -> None:
        self.initial = dict(os.environ)
        self._asked: set[str] = set()
        self._wanted: dict[str, str] = {}
        self._journal: Journal | None = None
        self._environ: Any = os.environ
        self._originals = {
            name: getattr(os.environ, name)
            for name in ("encodekey", "decodekey")
            if hasattr(os.environ, name)
        }
        if len(self._originals) == 2:
            self._wrap(**self._originals)

    def _wrap(self, encodekey: Callable[[str], object], decodekey: Callable[[object], str]) -> None:
        # A copy of the environment asks for the very strings that listing it has just made.
        listed: dict[str, str] = {}

        def note_listed(key: object) -> str:
            name = decodekey(key)
            listed[name] = name
            return name

        def note_asked(name: str) -> object:
            key = encodekey(name)
            if name not in self._asked and listed.get(name) is not name:
                self._asked.add(name)
                self._record(name)
            return key

        for wrapper in (note_listed, note_asked):
            # torch.compile then calls it, and does not trace it and guard on our state.
            vars(wrapper)["_dynamo_marked_constant"] = True
        self._environ.decodekey = note_listed
        self._environ.encodekey = note_asked

    def report_to(self, journal: Journal, wanted: Mapping[str, str]) -> None:
        """Record each of these variables once it is asked for, as the process may die next."""
        self._journal = journal
        self._wanted = dict(wanted)
        for name in sorted(self._asked):
            self._record(name)

    def _record(self, name: str) -> None:
        if self._journal and name in self._wanted:
            self._journal.event("read", variables={name: self._wanted[name]})

    def close(self) -> None:
        """Stop watching."""
        vars(self._environ).update(self._originals)
