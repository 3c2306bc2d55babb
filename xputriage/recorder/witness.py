"""Outlives a test process, to show on the console what was kept from it.

Usage: `python witness.py STACK_FILE`. It copies standard input to both of its own streams, and
prints the file once that input closes.
"""

import os
import signal
import sys
from contextlib import suppress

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
    with suppress(OSError), open(sys.argv[1], "rb") as stack:  # noqa: PTH123
        os.write(2, stack.read())
