"""Runs the user's command once: loads the recorder, shows its output, and stops on a signal."""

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
from xputriage.util.children import reap_on_exit, start_child
from xputriage.util.files import list_stop_signals
from xputriage.util.secrets import mask_text

if sys.platform != "win32":
    import fcntl
    import termios
    import tty

# GitHub kills a cancelled step after ten seconds, and the report must be out by then.
_SECONDS_TO_STOP = 3
# For the recorder's witness to print a stack.
_SECONDS_TO_PRINT_STACK = 0.3
# A process that escaped the reaper can hold a pipe open for ever.
_SECONDS_TO_DRAIN = 5
_SECONDS_BETWEEN_POLLS = 0.05
_STDOUT = 1
_STDERR = 2


class RunStopped(KeyboardInterrupt):
    """A signal asked the run to stop."""


def find_program(command: Sequence[str]) -> str:
    """Find the command's program on the PATH. Windows would look beside our own Python first."""
    program = shutil.which(command[0])
    if program is None:
        raise XputriageError(
            f"{command[0]}: no such program. End with the tests' command: -- python -m pytest tests"
        )
    return program


def install_recorder(scratch: Path, settings: Mapping[str, object]) -> dict[str, str]:
    """Copy the recorder into `scratch`, and return the environment in which pytest loads it.

    Only that copy goes on the path, so none of our libraries shadows one of the tests'.
    """
    modules = scratch / "modules"
    shutil.copytree(Path(recorder.__file__).parent, modules / recorder.COPY)
    (modules / f"{recorder.LOADER}.py").write_text(f"pytest_plugins = [{recorder.COPY!r}]\n")
    environment = dict(os.environ)
    environment.pop(recorder.RECORDING_VARIABLE, None)
    environment["PYTHONPATH"] = _extend_variable("PYTHONPATH", os.pathsep, str(modules))
    environment["PYTEST_PLUGINS"] = _extend_variable("PYTEST_PLUGINS", ",", recorder.LOADER)
    # An abort loses what is still in C's buffer for standard output.
    environment["PYTHONUNBUFFERED"] = "1"
    environment[recorder.SUPERVISOR_VARIABLE] = json.dumps({"modules": str(modules), **settings})
    return environment


def _extend_variable(name: str, separator: str, value: str) -> str:
    if os.environ.get(name):
        return os.environ[name] + separator + value
    return value


def run_once(
    command: Sequence[str],
    environment: Mapping[str, str],
    mark: Mapping[str, str],
    streams: tuple[int, int],
    on_stop: Callable[[], None],
    is_overdue: Callable[[], bool],
) -> tuple[int, int | None]:
    """Run the command. Return its process id, and its status unless it had to be ended."""
    stdout, stderr = streams
    try:
        child = start_child(
            [find_program(command), *command[1:]], environment, stdout=stdout, stderr=stderr
        )
    except OSError as error:
        raise XputriageError(
            f"{command[0]}: cannot be run ({error.strerror}). Check the command after --."
        ) from error
    with reap_on_exit(child, mark):
        try:
            while child.poll() is None and not is_overdue():
                time.sleep(_SECONDS_BETWEEN_POLLS)
            if child.returncode not in (None, 0):
                time.sleep(_SECONDS_TO_PRINT_STACK)
        except RunStopped:
            on_stop()
            _interrupt_child(child)
            raise
        return child.pid, child.returncode


def _interrupt_child(child: "subprocess.Popen[bytes]") -> None:
    """Let pytest tear down and print its summary. A Windows console tells it of Ctrl-C itself."""
    if sys.platform != "win32":
        with suppress(OSError):
            os.killpg(child.pid, signal.SIGINT)
    with suppress(subprocess.TimeoutExpired):
        child.wait(_SECONDS_TO_STOP)


@contextmanager
def stop_on_signals() -> Iterator[Callable[[], None]]:
    """Raise `RunStopped` for the first signal alone. Yield a function that ignores that one too."""
    is_armed = True

    def disarm() -> None:
        nonlocal is_armed
        is_armed = False

    def stop(_number: int, _frame: object) -> None:
        if is_armed:
            disarm()
            raise RunStopped

    is_attached = _is_attached_to_parent()
    old_handlers = {}
    for number in list_stop_signals():
        is_under_nohup = number.name == "SIGHUP" and signal.getsignal(number) == signal.SIG_IGN
        if not is_under_nohup:
            old_handlers[number] = signal.signal(number, stop)
    finished = threading.Event()
    if is_attached:
        threading.Thread(target=_stop_with_parent, args=(os.getppid(), finished)).start()
    try:
        yield disarm
    finally:
        finished.set()
        for number, handler in old_handlers.items():
            signal.signal(number, handler)


def _is_attached_to_parent() -> bool:
    """Return False under `nohup` or `setsid`, in the background, or as an interactive job."""
    if sys.platform == "win32" or os.getpgrp() == os.getpid():
        return False
    return signal.SIG_IGN not in (signal.getsignal(signal.SIGINT), signal.getsignal(signal.SIGHUP))


def _stop_with_parent(parent: int, finished: threading.Event) -> None:
    """Stop when the parent dies. GitHub cancels a step by signalling only its shell."""
    while not finished.wait(_SECONDS_BETWEEN_POLLS):
        if os.getppid() != parent:
            os.kill(os.getpid(), signal.SIGTERM)
            return


@contextmanager
def copy_console(log: AppendedFile, keeps_stdout: bool) -> Iterator[tuple[int, int]]:
    """Yield descriptors for the command's standard output and standard error.

    What it writes to them is shown live, and goes into `log` without its secrets.
    """
    lock = threading.Lock()

    def append_to_log(data: bytes) -> None:
        text = mask_text(data.decode("utf-8", "surrogateescape"))
        with lock:
            log.append(text)

    with ExitStack() as stack:
        stderr = stack.enter_context(_copy_stream(_STDERR, append_to_log))
        # Where both go to one place, one pipe keeps their order.
        stdout = stderr
        if keeps_stdout and not _is_one_console():
            stdout = stack.enter_context(_copy_stream(_STDOUT, append_to_log))
        yield stdout, stderr


def _is_one_console() -> bool:
    # Windows gives pipes and terminals no inode, so that they all look the same.
    if not os.fstat(_STDOUT).st_ino:
        return os.isatty(_STDOUT) and os.isatty(_STDERR)
    return os.path.sameopenfile(_STDOUT, _STDERR)


@contextmanager
def _copy_stream(console: int, append_to_log: Callable[[bytes], None]) -> Iterator[int]:
    read_end, write_end = _open_pipe(console)
    thread = threading.Thread(
        target=_drain_pipe, args=(read_end, console, append_to_log), daemon=True
    )
    thread.start()
    try:
        yield write_end
    finally:
        os.close(write_end)
        thread.join(_SECONDS_TO_DRAIN)


def _open_pipe(console: int) -> tuple[int, int]:
    """Open a pipe, or a terminal if the console is one, for the command's colours and width."""
    if sys.platform == "win32" or not os.isatty(console):
        return os.pipe()
    read_end, write_end = os.openpty()
    tty.setraw(write_end)
    size = fcntl.ioctl(console, termios.TIOCGWINSZ, bytes(8))
    fcntl.ioctl(write_end, termios.TIOCSWINSZ, size)
    return read_end, write_end


def _drain_pipe(read_end: int, console: int, append_to_log: Callable[[bytes], None]) -> None:
    # A secret may be split between two reads, so only whole lines go to the log.
    pending = b""
    # A terminal reports its end as an error.
    with suppress(OSError):
        for data in iter(lambda: os.read(read_end, 64 * limits.KIB), b""):
            with suppress(OSError):
                write_all(console, data)
            pending += data
            end = pending.rfind(b"\n") + 1
            if len(pending) > limits.MIB:
                end = len(pending)
            if end:
                append_to_log(pending[:end])
                pending = pending[end:]
    if pending:
        append_to_log(pending + b"\n")
    os.close(read_end)
