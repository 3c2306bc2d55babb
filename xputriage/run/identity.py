"""Recognises a pytest call when the command is started again.

Two calls have the same shape if they differ only in what a script makes up each time: a timestamp,
a process id, a temporary name. Calls that choose different GPUs never have.
"""

import hashlib
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

from xputriage.recorder.journal import make_id
from xputriage.recorder.machine import GPU_VARIABLES
from xputriage.recorder.masking import is_secret_name

# Temporary folders and names, hashes and UUIDs, and numbers.
_VOLATILE = re.compile(
    r"(?:/tmp|\\Temp)[/\\][^/\\\s:;]+|\btmp\.?\w{8,10}\b|\bxputriage-\w{8}\b"
    r"|[0-9a-f]{8}(?:-?[0-9a-f]{4,})*|\d{2,}"
)
# PyTorch's run_test.py calls pytest again after each failure: to run that test alone, and to go on
# after it. These options of its conftest give all such calls one key.
_STEP_OPTION = re.compile(r"--(?:sc|scs|rs)=(.+)")
# Shells keep these for themselves.
_SHELL_VARIABLES = ("_", "OLDPWD", "SHLVL")


class PytestCall(NamedTuple):
    """How pytest was started, as digests, so that the journal does not hold the environment."""

    shape: str
    # One for each argument, and for each variable that the command has set.
    details: frozenset[str]
    # Empty unless a launcher steps through the session.
    step_key: str = ""
    # The names of those variables.
    variables: tuple[str, ...] = ()


def describe_call(
    directory: str,
    python: str,
    arguments: Sequence[str],
    environment: Mapping[str, str],
    inherited: Mapping[str, str],
) -> PytestCall:
    """Describe a call by its arguments, and by the variables that the command has set.

    `inherited` is what the command itself was started with, which a resumed job cannot repeat.
    """
    changed = {
        name: value
        for name, value in sorted(environment.items())
        if inherited.get(name) != value and name not in _SHELL_VARIABLES
    }
    gpu_choice = [f"{name}={changed.get(name, '')}" for name in GPU_VARIABLES]
    variables = [f"{name}={value}" for name, value in changed.items() if not is_secret_name(name)]
    parts = [directory, python, *arguments, *variables]
    stable_parts = [_VOLATILE.sub("#", part) for part in parts]
    step_key = ""
    for argument in arguments:
        step_option = _STEP_OPTION.fullmatch(argument)
        if step_option:
            step_key = _hash_parts([directory, *gpu_choice, step_option[1]])
    return PytestCall(
        shape=_hash_parts([*gpu_choice, *stable_parts]),
        details=frozenset(_hash_parts([part]) for part in parts),
        step_key=step_key,
        variables=tuple(changed),
    )


def _hash_parts(parts: Iterable[str]) -> str:
    return hashlib.sha256("\0".join(parts).encode("utf-8", "replace")).hexdigest()[:10]


class SessionFinder:
    """Gives the calls of one round the sessions of the earlier rounds, each at most once."""

    def __init__(self, earlier: Mapping[str, PytestCall], unfinished: Collection[str]) -> None:
        """`earlier` has each session's last call, in the order in which the sessions began."""
        self._unclaimed = dict(earlier)
        self._unfinished = unfinished
        self._positions = {session_id: position for position, session_id in enumerate(earlier)}
        # For each shape, the position of the last session that was claimed.
        self._last_claimed: dict[str, int] = {}
        self._sessions_by_step_key: dict[str, str] = {}

    def is_retry(self, call: PytestCall) -> bool:
        """Return whether a stepping launcher has started this call's session in this round."""
        return call.step_key in self._sessions_by_step_key

    def find_session(self, call: PytestCall) -> str:
        """Return the id of the closest session that the call may continue, or else a new id."""
        if self.is_retry(call):
            return self._sessions_by_step_key[call.step_key]
        differences = {
            session_id: len(call.details ^ earlier.details)
            for session_id, earlier in self._unclaimed.items()
            if self._may_continue(session_id, call)
        }
        if differences:
            session_id = min(differences, key=lambda candidate: differences[candidate])
            del self._unclaimed[session_id]
            self._last_claimed[call.shape] = self._positions[session_id]
        else:
            session_id = make_id()
        if call.step_key:
            self._sessions_by_step_key[call.step_key] = session_id
        return session_id

    def _may_continue(self, session_id: str, call: PytestCall) -> bool:
        earlier = self._unclaimed[session_id]
        if earlier.shape != call.shape:
            return False
        if earlier.details == call.details or session_id in self._unfinished:
            return True
        # A script that skips what is done has passed this session, so the call is another one.
        return self._positions[session_id] > self._last_claimed.get(call.shape, -1)
