"""Ends a child and all that it started, once standard input closes. Not for Windows.

Usage: `python reaper.py PID NAME=VALUE`. It is a process of its own so that it also acts when
xputriage is killed, as a cancelled CI job is.
"""

import os
import signal
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

assert sys.platform != "win32"


def kill_process_tree(pid: int, mark: bytes) -> None:
    """Kill a process, its group, and every process that has `mark` in its environment."""
    with suppress(OSError):
        os.killpg(pid, signal.SIGKILL)
    # Workers that left the process group, as torchrun's do, still carry the child's mark.
    # One may start another during a search, so search until there is none that is new.
    killed: set[int] = set()
    while True:
        workers = set(_find_marked_processes(mark)) - killed
        if not workers:
            return
        for worker in workers:
            with suppress(OSError):
                os.kill(worker, signal.SIGKILL)
        killed |= workers


def _find_marked_processes(mark: bytes) -> Iterator[int]:
    if sys.platform != "linux":
        return
    for entry in Path("/proc").iterdir():
        with suppress(OSError):
            if entry.name.isdigit() and mark in (entry / "environ").read_bytes().split(b"\0"):
                yield int(entry.name)


if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    sys.stdin.buffer.read()
    kill_process_tree(int(sys.argv[1]), sys.argv[2].encode())
