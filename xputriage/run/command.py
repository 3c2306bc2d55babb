"""Runs the user's command once, with the recorder loaded and its output live."""

import json
import os
import shutil
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from xputriage import recorder
from xputriage.errors import XputriageError
from xputriage.recorder.journal import AppendedFile, write_all
from xputriage.util import limits
from xputriage.util.children import reap_on_exit
from xputriage.util.secrets import mask_text

# JOINED supervisor.command: Runs the user's command once, with the recorder loaded and its output live.

# GitHub kills a cancelled step after ten seconds, and the report must be out by then.
_SECONDS_TO_STOP = 3
# For the recorder's witness to print a stack.
_SECONDS_TO_SETTLE = 0.3
_SECONDS_BETWEEN_LOOKS = 0.1
_SIGNALS = ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK")


class Stopped(KeyboardInterrupt):
    """A signal asked the run to stop."""


@contextmanager
def stop_on_signals() -> Iterator[Callable[[], None]]:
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
    is_attached = _is_attached_to_parent()
    earlier = {number: signal.signal(number, stop) for number in numbers}
    is_over = threading.Event()
    if is_attached:
        threading.Thread(target=_stop_with_parent, args=(os.getppid(), is_over)).start()
    try:
        yield disarm
    finally:
        is_over.set()
        for number, handler in earlier.items():
            signal.signal(number, handler)


def _is_attached_to_parent() -> bool:
    """It is not under `nohup` or `setsid`, in the background, or an interactive shell's job."""
    if sys.platform == "win32" or os.getpgrp() == os.getpid():
        return False
    return signal.SIG_IGN not in map(signal.getsignal, (signal.SIGINT, signal.SIGHUP))


def _stop_with_parent(parent: int, is_over: threading.Event) -> None:
    """GitHub cancels a step by signalling only its shell, which passes nothing on."""
    while not is_over.wait(_SECONDS_BETWEEN_LOOKS):
        if os.getppid() != parent:
            os.kill(os.getpid(), signal.SIGTERM)
            return


def find_program(command: Sequence[str]) -> str:
    """Windows would look beside our own Python before it looks on the PATH."""
    program = shutil.which(command[0])
    if program is None:
        raise XputriageError(
            f"{command[0]}: no such program. End with the tests' command: -- python -m pytest tests"
        )
    return program


def recording_environment(scratch: Path, supervisor: dict[str, object]) -> dict[str, str]:
    """Only a copy of the recorder goes on the path, so none of our libraries shadows theirs."""
    modules = scratch / "modules"
    shutil.copytree(Path(recorder.__file__).parent, modules / recorder.COPY)
    (modules / f"{recorder.LOADER}.py").write_text(f"pytest_plugins = [{recorder.COPY!r}]\n")

    def extended(name: str, separator: str, value: str) -> str:
        return separator.join(filter(None, (os.environ.get(name), value)))

    return {
        **{name: value for name, value in os.environ.items() if name != recorder.RECORDING},
        "PYTHONPATH": extended("PYTHONPATH", os.pathsep, str(modules)),
        "PYTEST_PLUGINS": extended("PYTEST_PLUGINS", ",", recorder.LOADER),
        # An abort loses what is still in C's buffer for standard output.
        "PYTHONUNBUFFERED": "1",
        recorder.SUPERVISOR: json.dumps({"modules": str(modules), **supervisor}),
    }


def run_once(
    command: Sequence[str],
    environment: Mapping[str, str],
    mark: Mapping[str, str],
    streams: tuple[int, int],
    on_stop: Callable[[], None],
    is_overdue: Callable[[], bool],
) -> tuple[int, int | None]:
    """Return the command's process id, and its status unless it had to be ended."""
    try:
        child = subprocess.Popen(
            [find_program(command), *command[1:]],
            env=environment,
            stdout=streams[0],
            stderr=streams[1],
            start_new_session=True,
        )
    except OSError as error:
        raise XputriageError(
            f"{command[0]}: cannot be run ({error.strerror}). Check the command after --."
        ) from error
    with reap_on_exit(child, mark):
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


# JOINED supervisor.console: Shows the command's output live, and keeps it in a file without its secrets.

# A process that escaped the reaper can hold a pipe open for ever.
_SECONDS_TO_DRAIN = 5
_STDOUT, _STDERR = 1, 2


@contextmanager
def copy_console(kept: AppendedFile, keeps_stdout: bool) -> Iterator[tuple[int, int]]:
    """Yield the descriptors for the command's standard output and standard error."""
    lock = threading.Lock()
    with ExitStack() as stack:
        errors = stack.enter_context(_copy_stream(_STDERR, kept, lock))
        # One pipe keeps the order of the two streams.
        if not keeps_stdout or os.path.sameopenfile(_STDOUT, _STDERR):
            yield errors, errors
        else:
            yield stack.enter_context(_copy_stream(_STDOUT, kept, lock)), errors


@contextmanager
def _copy_stream(console: int, kept: AppendedFile, lock: threading.Lock) -> Iterator[int]:
    reading, writing = _open_pipe(console)
    copier = threading.Thread(target=_copy, args=(reading, console, kept, lock), daemon=True)
    copier.start()
    try:
        yield writing
    finally:
        os.close(writing)
        copier.join(_SECONDS_TO_DRAIN)


def _open_pipe(console: int) -> tuple[int, int]:
    """On a terminal the command gets one too, for its colours and its width."""
    if sys.platform == "win32" or not os.isatty(console):
        return os.pipe()
    import fcntl
    import termios
    import tty

    reading, writing = os.openpty()
    tty.setraw(writing)
    size = fcntl.ioctl(console, termios.TIOCGWINSZ, bytes(8))
    fcntl.ioctl(writing, termios.TIOCSWINSZ, size)
    return reading, writing


def _copy(reading: int, console: int, kept: AppendedFile, lock: threading.Lock) -> None:
    def keep(data: bytes) -> None:
        text = mask_text(data.decode("utf-8", "surrogateescape"))
        with lock:
            kept.append(text)

    # A secret may be split between two reads, so only whole lines are kept.
    held = b""
    # A terminal reports its end as an error.
    with suppress(OSError):
        while data := os.read(reading, 64 * limits.KIB):
            with suppress(OSError):
                write_all(console, data)
            held += data
            end = len(held) if len(held) > limits.MIB else held.rfind(b"\n") + 1
            if end:
                keep(held[:end])
                held = held[end:]
    if held:
        keep(held + b"\n")
    os.close(reading)
