"""Shows the command's output live, and keeps it in a file without its secrets."""

import os
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

from xputriage.recorder.journal import AppendedFile, write_all
from xputriage.support import limits
from xputriage.support.secrets import mask_text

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
