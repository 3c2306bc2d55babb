"""Keeps what a dying process prints in files that outlive it."""

from __future__ import annotations

import faulthandler
import os
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

from .journal import LAST_WORDS, Journal, create, shorten, write_all

_WITNESS = Path(__file__).with_name("witness.py")
_fstat = os.fstat


class LastWords:
    def __init__(self, config: Any, journal: Journal) -> None:
        self._paths = [journal.path.with_suffix(suffix) for suffix in LAST_WORDS]
        self._console = os.dup(2)
        self._stack = create(self._paths[2])
        is_captured = self._take_over_capture(config, journal)
        self._errors = create(self._paths[1])
        self._pipe = self._start_witness()
        # Under `-s` the witness copies standard error, where drivers report.
        self._is_copied = not is_captured and self._pipe is not None
        if self._pipe is not None and self._is_copied:
            os.dup2(self._pipe, 2)
        self._had_faulthandler = faulthandler.is_enabled()
        faulthandler.enable(self._stack)

    def _take_over_capture(self, config: Any, journal: Journal) -> bool:
        """Put named files under pytest's nameless ones, which it goes on emptying for each test."""
        if config.getoption("capture", "no") != "fd":
            return False
        try:
            capturing = config.pluginmanager.getplugin("capturemanager")._global_capturing
            descriptors = [each.tmpfile.fileno() for each in (capturing.out, capturing.err)]
        except (AttributeError, OSError, ValueError):
            journal.event("limit", what="output")
            return False
        for descriptor, path in zip(descriptors, self._paths):  # noqa: B905
            named = create(path, 0)
            os.lseek(descriptor, 0, os.SEEK_SET)
            while earlier := os.read(descriptor, 65536):
                write_all(named, earlier)
            os.dup2(named, descriptor, inheritable=False)
            os.close(named)
        return True

    def _start_witness(self) -> int | None:
        reading, writing = os.pipe()
        command = [sys.executable, "-I", "-S", str(_WITNESS), *map(str, self._paths)]
        try:
            self._witness = subprocess.Popen(command, stdin=reading, stdout=self._errors)
            if not hasattr(os, "fork") or not self._witness.wait():
                return writing
        except OSError:
            pass
        finally:
            os.close(reading)
        os.close(writing)
        return None

    def forget(self) -> None:
        """What came before this test is no evidence of why it dies."""
        with suppress(OSError):
            if _fstat(self._stack).st_size:
                # A forked child crashed.
                write_all(self._console, self._paths[2].read_bytes())
                os.ftruncate(self._stack, 0)
            if self._is_copied and _fstat(self._errors).st_size:
                os.ftruncate(self._errors, 0)

    def output(self) -> str:
        parts = []
        for path in self._paths[:2]:
            with suppress(OSError):
                parts.append(shorten(path.read_bytes().decode("utf-8", "replace")))
        return "\n".join(parts)

    def close(self) -> None:
        self.forget()
        faulthandler.disable()
        with suppress(OSError):
            if self._is_copied:
                os.dup2(self._console, 2)
            if self._had_faulthandler:
                faulthandler.enable(2)
        for descriptor in (self._pipe, self._stack, self._errors, self._console):
            if descriptor is not None:
                with suppress(OSError):
                    os.close(descriptor)
        for path in self._paths:
            with suppress(OSError):
                path.unlink()
