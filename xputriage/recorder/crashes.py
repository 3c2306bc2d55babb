"""Keeps the evidence of a crash: a dying process's output, and whether its exit went well."""

from __future__ import annotations

import atexit
import faulthandler
import os
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any, NoReturn

from .journal import (
    CRASH_OUTPUT_SUFFIXES,
    STACK_SUFFIX,
    Journal,
    encode_json,
    mask_and_shorten,
    open_descriptor,
    write_all,
)

_WITNESS = Path(__file__).with_name("witness.py")
_STDERR = 2
# Bound here, because the tests being recorded may replace it with a mock.
_fstat = os.fstat


class CrashOutput:
    """Keeps what the running test prints, and its Python stack, in files that outlive a crash."""

    def __init__(self, config: Any, journal: Journal) -> None:
        self._paths = [journal.path.with_suffix(suffix) for suffix in CRASH_OUTPUT_SUFFIXES]
        self._stdout_path, self._stderr_path, self._stack_path = self._paths
        self._console = os.dup(_STDERR)
        self._stack = open_descriptor(self._stack_path)
        is_captured = self._redirect_capture(config, journal)
        self._stderr = open_descriptor(self._stderr_path)
        self._witness_pipe = self._start_witness()
        # Under `-s` the witness copies standard error, where drivers report.
        self._is_stderr_copied = False
        if not is_captured and self._witness_pipe is not None:
            os.dup2(self._witness_pipe, _STDERR)
            self._is_stderr_copied = True
        self._had_faulthandler = faulthandler.is_enabled()
        faulthandler.enable(self._stack)

    def _redirect_capture(self, config: Any, journal: Journal) -> bool:
        """Put named files under pytest's nameless ones, which it goes on emptying for each test.

        Return whether that was possible.
        """
        if config.getoption("capture", "no") != "fd":
            return False
        try:
            capture = config.pluginmanager.getplugin("capturemanager")._global_capturing
            stdout = capture.out.tmpfile.fileno()
            stderr = capture.err.tmpfile.fileno()
        except (AttributeError, OSError, ValueError):
            journal.event("limit", what="output")
            return False
        _move_to_file(stdout, self._stdout_path)
        _move_to_file(stderr, self._stderr_path)
        return True

    def _start_witness(self) -> int | None:
        """Start `witness.py`. Return the pipe to it, or None if it could not start."""
        read_end, write_end = os.pipe()
        command = [sys.executable, "-I", "-S", str(_WITNESS), *map(str, self._paths)]
        try:
            # Kept, since a dropped `Popen` warns that its process still runs.
            self._witness = subprocess.Popen(command, stdin=read_end, stdout=self._stderr)
            # Where it can, the witness forks, and its first process ends at once.
            if not hasattr(os, "fork") or self._witness.wait() == 0:
                return write_end
        except OSError:
            pass
        finally:
            os.close(read_end)
        os.close(write_end)
        return None

    def clear(self) -> None:
        """Empty the files. What came before a test is no evidence of why it dies."""
        with suppress(OSError):
            if _fstat(self._stack).st_size:
                # A forked child crashed.
                write_all(self._console, self._stack_path.read_bytes())
                os.ftruncate(self._stack, 0)
            if self._is_stderr_copied and _fstat(self._stderr).st_size:
                os.ftruncate(self._stderr, 0)
                # On Windows the witness does not append, but shares this position.
                os.lseek(self._stderr, 0, os.SEEK_SET)

    def read(self) -> str:
        """Return what the running test has printed."""
        parts = []
        for path in (self._stdout_path, self._stderr_path):
            with suppress(OSError):
                parts.append(mask_and_shorten(path.read_bytes().decode("utf-8", "replace")))
        return "\n".join(parts)

    def close(self) -> None:
        """Give the process its standard error back, and delete the files."""
        self.clear()
        faulthandler.disable()
        with suppress(OSError):
            if self._is_stderr_copied:
                os.dup2(self._console, _STDERR)
            if self._had_faulthandler:
                faulthandler.enable(_STDERR)
        for descriptor in (self._witness_pipe, self._stack, self._stderr, self._console):
            if descriptor is not None:
                with suppress(OSError):
                    os.close(descriptor)
        for path in self._paths:
            with suppress(OSError):
                path.unlink()


def _move_to_file(descriptor: int, path: Path) -> None:
    """Make a descriptor refer to the file at `path`, which gets all that it held."""
    named = open_descriptor(path, 0)
    os.lseek(descriptor, 0, os.SEEK_SET)
    for data in iter(lambda: os.read(descriptor, 65536), b""):
        write_all(named, data)
    os.dup2(named, descriptor, inheritable=False)
    os.close(named)


class ExitWatcher:
    """Notes in the journal whether a process that has finished its session also ends well.

    Drivers crash while they unload, and a script can hide the status that shows it. A process has
    one watcher, however many sessions it runs.
    """

    def __init__(self) -> None:
        self._is_installed = False
        self._real_exit = os._exit
        # The last session's journal, the process that wrote it, and the file for its stack.
        self._journal: Journal | None = None
        self._pid = 0
        self._stack: int | None = None

    def begin_session(self) -> None:
        """Install the watcher, or else note that the process outlived its previous session.

        Call it before the tests are imported, so that their exit handlers run first.
        """
        if not self._is_installed:
            self._is_installed = True
            atexit.register(self._record_exit)
        journal = self._get_journal()
        if journal:
            journal.event("exited")
            journal.close()
        self._journal = None
        if self._stack is not None:
            faulthandler.disable()
            os.close(self._stack)
            self._stack = None

    def allow_hard_exit(self, journal: Journal) -> None:
        """Record `os._exit` as a proper end. Some projects use it so that no driver unloads."""
        self._journal = journal
        self._pid = os.getpid()
        os._exit = self._record_hard_exit

    def end_session(self, journal: Journal) -> None:
        """Note that the process is on its way out, and keep its stack if it crashes."""
        self.allow_hard_exit(journal)
        with suppress(OSError):
            self._stack = open_descriptor(journal.path.with_suffix(STACK_SUFFIX))
            faulthandler.enable(self._stack)
        journal.event("exiting")

    def _get_journal(self) -> Journal | None:
        """Return None in a forked child, whose exit is not the session's."""
        if self._pid != os.getpid():
            return None
        return self._journal

    def _record_hard_exit(self, status: int) -> NoReturn:
        journal = self._get_journal()
        if journal:
            journal.event("end", status=int(status))
            journal.event("exited")
        self._real_exit(status)

    def _record_exit(self) -> None:
        journal = self._get_journal()
        if not journal:
            return
        try:
            _append_after_unloading(journal, encode_json({"event": "exited"}) + "\n")
        except (ImportError, OSError, AttributeError):
            journal.event("exited")


def _append_after_unloading(journal: Journal, line: str) -> None:
    """Leave the line in a buffer of C's, which `exit` flushes after every library has unloaded."""
    if sys.platform != "linux":
        journal.append(line)
        return
    # Python can be built without it.
    import ctypes

    libc = ctypes.CDLL(None)
    libc.fopen.restype = ctypes.c_void_p
    stream = libc.fopen(os.fsencode(journal.path), b"ae")
    if not stream:
        raise OSError
    libc.fputs(line.encode(), ctypes.c_void_p(stream))


EXIT_WATCHER = ExitWatcher()
