"""Runs the user's command once, with the recorder loaded and its output live."""

import json
import os
import shutil
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from xputriage import recorder
from xputriage.errors import XputriageError
from xputriage.support.children import new_mark, reaped

# GitHub kills a cancelled step after ten seconds, and the report must be out by then.
_SECONDS_TO_STOP = 3
# For the recorder's witness to print a stack.
_SECONDS_TO_SETTLE = 0.3
_SIGNALS = ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK")


class Stopped(KeyboardInterrupt):
    """A signal asked the run to stop."""


@contextmanager
def stopping_on_signals() -> Iterator[Callable[[], None]]:
    """Raise `Stopped` for the first signal alone. Yield a function that ignores that one too."""
    is_armed = True

    def disarm() -> None:
        nonlocal is_armed
        is_armed = False

    def stop(_number: int, _frame: object) -> None:
        if is_armed:
            disarm()
            raise Stopped

    numbers = [getattr(signal, name) for name in _SIGNALS if hasattr(signal, name)]
    # `nohup` has asked that a hang-up be ignored.
    numbers = [n for n in numbers if n.name != "SIGHUP" or signal.getsignal(n) != signal.SIG_IGN]
    earlier = {number: signal.signal(number, stop) for number in numbers}
    try:
        yield disarm
    finally:
        for number, handler in earlier.items():
            signal.signal(number, handler)


def require_program(command: Sequence[str]) -> None:
    if shutil.which(command[0]) is None:
        raise XputriageError(
            f"{command[0]}: no such program. End with the tests' command: -- python -m pytest tests"
        )


def recording_environment(scratch: Path, supervisor: dict[str, object]) -> dict[str, str]:
    """Only a copy of the recorder goes on the path, so none of our libraries shadows theirs."""
    modules = scratch / "modules"
    shutil.copytree(Path(recorder.__file__).parent, modules / recorder.COPY)

    def extended(name: str, separator: str, value: str) -> str:
        return separator.join(filter(None, (os.environ.get(name), value)))

    return {
        **{name: value for name, value in os.environ.items() if name != recorder.RECORDING},
        "PYTHONPATH": extended("PYTHONPATH", os.pathsep, str(modules)),
        "PYTEST_PLUGINS": extended("PYTEST_PLUGINS", ",", recorder.COPY),
        # An abort loses what is still in C's buffer for standard output.
        "PYTHONUNBUFFERED": "1",
        recorder.SUPERVISOR: json.dumps(supervisor),
    }


def run_once(
    command: Sequence[str],
    environment: dict[str, str],
    keeps_stdout: bool,
    on_stop: Callable[[], None],
    is_overdue: Callable[[], bool],
) -> tuple[int, int | None]:
    """Return the command's process id, and its status unless it had to be ended."""
    mark = new_mark()
    try:
        child = subprocess.Popen(
            command,
            env=environment | mark,
            stdout=None if keeps_stdout else sys.stderr,
            start_new_session=True,
        )
    except OSError as error:
        raise XputriageError(
            f"{command[0]}: cannot be run ({error.strerror}). Check the command after --."
        ) from error
    with reaped(child, mark):
        try:
            while child.poll() is None and not is_overdue():
                time.sleep(0.05)
            if child.returncode not in (None, 0):
                time.sleep(_SECONDS_TO_SETTLE)
        except Stopped:
            on_stop()
            _interrupt(child)
            raise
        return child.pid, child.returncode


def _interrupt(child: "subprocess.Popen[bytes]") -> None:
    """Let pytest tear down and print its summary. A Windows console tells it of Ctrl-C itself."""
    if sys.platform != "win32":
        with suppress(OSError):
            os.killpg(child.pid, signal.SIGINT)
    with suppress(subprocess.TimeoutExpired):
        child.wait(_SECONDS_TO_STOP)
