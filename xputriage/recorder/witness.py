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


def main(paths: list[str]) -> None:
    """Copy standard input until the test process ends, and then deal with its files."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    # No test should find a child that it did not start.
    if hasattr(os, "fork") and os.fork():
        os._exit(0)
    for data in iter(lambda: os.read(0, 65536), b""):
        for stream in (sys.stdout.buffer, sys.stderr.buffer):
            with suppress(OSError):
                stream.write(data)
                stream.flush()
    with suppress(OSError), open(paths[-1], "rb") as stack:
        os.write(2, stack.read())
    for path in paths:
        mask_file(path)


def mask_file(path: str) -> None:
    """Mask the secrets in a file, if the process left it."""
    with suppress(OSError), open(path, "r+b") as file:
        text = file.read().decode("utf-8", "surrogateescape")
        if not text:
            return
        # A script that is run by its path has no package to import from.
        masking = runpy.run_path(os.path.join(os.path.dirname(__file__), "masking.py"))
        masked = masking["mask_secrets"](text)
        if masked != text:
            file.seek(0)
            file.write(masked.encode("utf-8", "surrogateescape"))
            file.truncate()


if __name__ == "__main__":
    main(sys.argv[1:])
