"""Notes in the journal whether a process that has finished its session also ends well.

Drivers crash while they unload, and a script can hide the status that shows it.
"""

from __future__ import annotations

import atexit
import faulthandler
import os
import sys
from contextlib import suppress
from typing import NoReturn

from .journal import Journal, create, encode


class ExitWatcher:
    """One for each process, however many sessions it runs."""

    def __init__(self) -> None:
        self._is_installed = False
        self._exit = os._exit
        # The last session's journal, the process that wrote it, and the file for its stack.
        self._journal: Journal | None = None
        self._pid = 0
        self._stack: int | None = None

    def install(self) -> None:
        """Call it before the tests are imported, so that their exit handlers run first."""
        if not self._is_installed:
            self._is_installed = True
            atexit.register(self._note_exit)
        if self._journal and self._pid == os.getpid():
            self._journal.event("exited")
            self._journal.close()
        self._journal = None
        if self._stack is not None:
            faulthandler.disable()
            os.close(self._stack)
            self._stack = None

    def expect_exit(self, journal: Journal) -> None:
        """Some projects end with `os._exit`, to spare the driver its unloading."""
        self._journal, self._pid = journal, os.getpid()
        os._exit = self._exit_at_once

    def watch(self, journal: Journal) -> None:
        self.expect_exit(journal)
        with suppress(OSError):
            self._stack = create(journal.path.with_suffix(".stack"))
            faulthandler.enable(self._stack)
        journal.event("exiting")

    def _exit_at_once(self, status: int) -> NoReturn:
        if self._journal and self._pid == os.getpid():
            self._journal.event("end", status=int(status))
            self._journal.event("exited")
        self._exit(status)

    def _note_exit(self) -> None:
        if not self._journal or self._pid != os.getpid():
            return
        try:
            _append_last_of_all(self._journal, encode({"event": "exited"}) + "\n")
        except (ImportError, OSError, AttributeError):
            self._journal.event("exited")


def _append_last_of_all(journal: Journal, line: str) -> None:
    """Leave the line in a buffer of C's, which `exit` flushes after every library has unloaded."""
    if sys.platform != "linux":
        journal.append(line)
        return
    import ctypes

    libc = ctypes.CDLL(None)
    libc.fopen.restype = ctypes.c_void_p
    stream = libc.fopen(os.fsencode(journal.path), b"ae")
    if not stream:
        raise OSError
    libc.fputs(line.encode(), ctypes.c_void_p(stream))


EXIT_WATCHER = ExitWatcher()
