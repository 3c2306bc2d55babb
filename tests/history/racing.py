"""Sixteen processes record at the same moment. Each has runs of its own, and some that all have."""

import multiprocessing
import sys
from importlib import import_module

from tests.builders import night, record
from xputriage.util.addresses import parse_location

WRITERS, DAYS = 16, 3


def write(location, writer, start):
    start.wait()
    for day in range(1, DAYS + 1):
        results = {f"test_a.py::test_of_{writer}": ".A"[day % 2], "test_a.py::test_shared": "."}
        record(location, night(day, results, device=f"card {writer}"), night(day, "B"))


if __name__ == "__main__":
    # Forking spares sixteen start-ups.
    import_module("xputriage.history.postgres")
    context = multiprocessing.get_context("fork" if sys.platform == "linux" else None)
    location, start = parse_location(sys.argv[1]), context.Barrier(WRITERS)
    writers = [context.Process(target=write, args=(location, n, start)) for n in range(WRITERS)]
    for process in writers:
        process.start()
    for process in writers:
        process.join()
    sys.exit(any(process.exitcode for process in writers))
