"""Outlives a test process, to show on the console what was kept from it, and to mask its secrets.

Usage: `python witness.py STDOUT_FILE STDERR_FILE STACK_FILE`. It copies standard input to both of
its own streams. Once that input closes, it prints the stack.
"""

import os
import runpy
import signal
import sys
from contextlib import suppress

# Every session waits for this script to start, and pathlib is slow to import.
# ruff: noqa: PTH118, PTH120, PTH123


def mask_file(path: str) -> None:
    with suppress(OSError), open(path, "r+b") as file:
        text = file.read().decode("utf-8", "surrogateescape")
        if not text:
            return
        masking = runpy.run_path(os.path.join(os.path.dirname(__file__), "masking.py"))
        masked = masking["mask_secrets"](text)
        if masked != text:
            file.seek(0)
            file.write(masked.encode("utf-8", "surrogateescape"))
            file.truncate()


if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    # No test should find a child that it did not start.
    if hasattr(os, "fork") and os.fork():
        os._exit(0)
    while data := os.read(0, 65536):
        for stream in (sys.stdout.buffer, sys.stderr.buffer):
            with suppress(OSError):
                stream.write(data)
                stream.flush()
    with suppress(OSError), open(sys.argv[-1], "rb") as stack:
        os.write(2, stack.read())
    for path in sys.argv[1:]:
        mask_file(path)
