"""Ends a child and all that it started, once standard input closes.

Usage: `python reaper.py PID NAME=VALUE`. It is a process of its own so that it also acts when
xputriage is killed, as a cancelled CI job is.
"""

import os
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path


def reap(pid: int, mark: bytes) -> None:
    if sys.platform == "win32":
        subprocess.run(["taskkill", "/T", "/F", "/PID", str(pid)], check=False)
    else:
        with suppress(OSError):
            os.killpg(pid, signal.SIGKILL)
        # Workers that left the process group, as torchrun's do, still carry the child's mark.
        for environment in Path("/proc").glob("[0-9]*/environ"):
            with suppress(OSError):
                if mark in environment.read_bytes().split(b"\0"):
                    os.kill(int(environment.parent.name), signal.SIGKILL)


if __name__ == "__main__":
    sys.stdin.buffer.read()
    reap(int(sys.argv[1]), sys.argv[2].encode())
