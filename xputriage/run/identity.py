"""Recognises a pytest call when the command is started again.

Two calls have the same shape if they differ only in what a script makes up each time: a timestamp,
a process id, a temporary name. Those that choose another card never have.
"""

import hashlib
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

from xputriage.recorder.journal import make_id
from xputriage.recorder.machine import MASKS
from xputriage.recorder.masking import is_secret_name

_MADE_UP = re.compile(
    r"(?:/tmp|\\Temp)[/\\][^/\\\s:;]+|\btmp\.?\w{8,10}\b|\bxputriage-\w{8}\b"
    r"|[0-9a-f]{8}(?:-?[0-9a-f]{4,})*|\d{2,}"
)
# PyTorch's run_test.py calls pytest again after each failure: to run that test alone, and to go on
# after it. These options of its conftest give all such calls one key.
_STEP_OPTION = re.compile(r"--(?:sc|scs|rs)=(.+)")
# Shells keep these for themselves.
_SHELL_VARIABLES = ("_", "OLDPWD", "SHLVL")


class Call(NamedTuple):
    """It holds only digests, so that the journal does not hold the environment."""

    shape: str
    # One for each argument, and for each variable that the command has set.
    details: frozenset[str]
    # Empty unless a launcher steps through the session.
    step_key: str = ""


def describe_call(
    directory: str,
    python: str,
    arguments: Sequence[str],
    environment: Mapping[str, str],
    inherited: Mapping[str, str],
) -> Call:
    """`inherited` is what the command was started with, which a resumed job cannot repeat."""
    changed = {
        name: value
        for name, value in sorted(environment.items())
        if inherited.get(name) != value and name not in _SHELL_VARIABLES
    }
    fixed = [f"{name}={changed.get(name, '')}" for name in MASKS]
    variables = [f"{name}={value}" for name, value in changed.items() if not is_secret_name(name)]
    parts = [directory, python, *arguments, *variables]
    shape = _digest([*fixed, *(_MADE_UP.sub("#", part) for part in parts)])
    steps = [found[1] for found in map(_STEP_OPTION.fullmatch, arguments) if found]
    step_key = _digest([directory, *fixed, steps[-1]]) if steps else ""
    return Call(shape, frozenset(_digest([part]) for part in parts), step_key)


def _digest(parts: Iterable[str]) -> str:
    return hashlib.sha256("\0".join(parts).encode("utf-8", "replace")).hexdigest()[:10]


class SessionFinder:
    """Gives the calls of one round the sessions of the earlier rounds, each at most once."""

    def __init__(self, earlier: Mapping[str, Call], unfinished: Collection[str]) -> None:
        """`earlier` has each session's last call, in the order in which the sessions began."""
        self._unclaimed, self._unfinished = dict(earlier), unfinished
        self._places = {key: place for place, key in enumerate(earlier)}
        # For each shape, the place of the last session that was claimed.
        self._reached: dict[str, int] = {}
        self._stepped: dict[str, str] = {}

    def is_retry(self, call: Call) -> bool:
        return call.step_key in self._stepped

    def find_session(self, call: Call) -> str:
        """Return the key of the session that the call continues, or else a new one."""
        if self.is_retry(call):
            return self._stepped[call.step_key]
        candidates = [key for key in self._unclaimed if self._may_continue(key, call)]
        if candidates:
            key = min(candidates, key=lambda k: len(call.details ^ self._unclaimed[k].details))
            del self._unclaimed[key]
            self._reached[call.shape] = self._places[key]
        else:
            key = make_id()
        if call.step_key:
            self._stepped[call.step_key] = key
        return key

    def _may_continue(self, key: str, call: Call) -> bool:
        earlier = self._unclaimed[key]
        if earlier.shape != call.shape:
            return False
        if earlier.details == call.details or key in self._unfinished:
            return True
        # A script that skips what is done has passed this session, so the call is another one.
        return self._places[key] > self._reached.get(call.shape, -1)
