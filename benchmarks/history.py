#!/usr/bin/env python3
"""Record synthetic nightlies in SQLite and in PostgreSQL, in turn; time that and the listings.

Each night and platform draws every outcome anew, so nothing compresses and thousands of tests
flip. It starts its own server on loopback, with fsync on. Times are wall seconds, so that the
server's work counts. Exits 1 if the stores list different things, if PostgreSQL takes over twice
SQLite's time, if the file exceeds 100 MB, or if listing it takes a CPU second for each platform.
"""

import argparse
import os
import shutil
import statistics
import sys
import tempfile
import time
from collections import defaultdict, deque
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from measuring import MAKE_NIGHTLY, measure

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

import xputriage
from tests.support import postgres
from xputriage.history import add_history
from xputriage.history.listing import load_overview
from xputriage.model.history import BranchRef
from xputriage.util.addresses import Location, Server

MAX_BYTES = 100_000_000
MAX_RATIO = 2.0
MAX_SECONDS_PER_PLATFORM = 1.0
DEVICES = ("Max 1550", "Max 1100", "Arc B580", "Arc A770", "Arc Pro B60")
BRANCH = BranchRef("bench/mark", "main")
# Done once for a history, or seldom: shown, but not held to the ratio.
FIRST_NIGHT = "Recording the first night"
PRUNING = "`history prune`, half of the runs"


class Race:
    def __init__(self, *stores: Location) -> None:
        self.stores = stores
        self._turns = 0
        self.seconds: dict[str, dict[Location, list[float]]] = defaultdict(
            lambda: defaultdict(list)
        )

    def time(self, name: str, work: Callable[[Location], object]) -> None:
        """Time `work` on each store. They take turns at going first."""
        self._turns += 1
        stores = self.stores
        if self._turns % 2:
            stores = stores[::-1]
        for store in stores:
            began = time.monotonic()
            work(store)
            self.seconds[name][store].append(time.monotonic() - began)


def move_to_device(report: xputriage.Report, device: str, night: int) -> xputriage.Report:
    versions = {"driver": str(1100 + night // 7)}
    suites = tuple(replace(suite, device=device, versions=versions) for suite in report.suites)
    groups = tuple(
        replace(
            group, failures=tuple(replace(failure, device=device) for failure in group.failures)
        )
        for group in report.groups
    )
    return replace(report, suites=suites, groups=groups)


def record(reports: list[xputriage.Report], night: int, store: Location) -> None:
    for report in reports:
        recorded = add_history(report, store, f"{night:07x}", BRANCH)
        if recorded.history is None:
            sys.exit(recorded.warnings[0].message)


def make_command(*words: object) -> Callable[[Location], object]:
    return lambda store: measure("-m", "xputriage", *(store if w == "DB" else w for w in words))


def record_nights(args: argparse.Namespace, race: Race, folder: Path) -> str:
    """Return the id of a failing test. A nightly moves on to another platform each night."""
    devices = DEVICES[: args.platforms]
    nightlies = deque[xputriage.Report](maxlen=len(devices))
    for night in range(2 - len(devices), args.nights + 1):
        shutil.rmtree(folder, ignore_errors=True)
        shape = ("--cases", args.cases, "--failure-rate", args.failure_rate)
        measure(MAKE_NIGHTLY, folder, *shape, "--seed", night + len(devices))
        if night == args.nights:
            break
        nightlies.append(xputriage.triage(folder))
        if night > 0:
            reports = [
                move_to_device(*pair, night) for pair in zip(nightlies, devices, strict=True)
            ]
            name = "Recording a later night" if night > 1 else FIRST_NIGHT
            race.time(name, partial(record, reports, night))
            print(f"night {night}", file=sys.stderr)
    branch_options = (
        "--history-project",
        BRANCH.project,
        "--branch",
        BRANCH.branch,
        "--commit",
        "last",
    )
    for device in devices:
        triage = make_command(
            "triage", folder, "--history", "DB", "--device", device, *branch_options
        )
        race.time("`triage --history`, one platform of the last night", triage)
    return next(nightlies[-1].failures()).id


def compare(args: argparse.Namespace, scratch: Path, server: Server) -> bool:
    file = scratch / "history.db"
    race = Race(file, server)
    test = record_nights(args, race, scratch / "reports")
    listings = {
        "`history DB`": make_command("history", "DB"),
        "`history DB --format json`": make_command("history", "DB", "--format", "json"),
        "`history test DB TEST`": make_command("history", "test", "DB", test),
    }
    for name, work in listings.items():
        for _ in range(5):
            race.time(name, work)
    listed = load_overview(file)
    size = file.stat().st_size
    print(f"The file has {size / 1e6:.1f} MB; {listed.totals}")
    is_met = (
        listed == load_overview(server) and listed.totals["runs"] == args.nights * args.platforms
    )
    print("Both stores list every run, alike." if is_met else "THE LISTINGS ARE WRONG.")
    slowest = measure("-m", "xputriage", "history", file, "--format", "json").cpu
    print(f"The file's full listing takes {slowest:.2f} CPU seconds.")
    is_met &= size <= MAX_BYTES and slowest < MAX_SECONDS_PER_PLATFORM * args.platforms
    race.time(PRUNING, make_command("history", "prune", "DB", "--keep", args.nights // 2))
    print("\n| Measure | Median of | SQLite | PostgreSQL | Ratio |\n|---|---|---|---|---|")
    for name, seconds in race.seconds.items():
        ours, theirs = (statistics.median(seconds[store]) for store in race.stores)
        cells = name, len(seconds[file]), f"{ours:.2f} s", f"{theirs:.2f} s", f"{theirs / ours:.2f}"
        print("|", " | ".join(map(str, cells)), "|")
        is_met &= theirs <= MAX_RATIO * ours or name in (FIRST_NIGHT, PRUNING)
    return is_met


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--nights", type=int, default=30)
    parser.add_argument("--platforms", type=int, default=5, choices=range(1, len(DEVICES) + 1))
    parser.add_argument("--cases", type=int, default=178_548)
    parser.add_argument("--failure-rate", type=float, default=0.01)
    args = parser.parse_args()
    if args.nights < 2:
        parser.error("--nights must be at least 2")
    if not postgres.programs():
        parser.error("it needs PostgreSQL's server; on Debian: apt-get install postgresql")
    os.environ.update(PGUSER=postgres.USER, PGPASSWORD=postgres.PASSWORD)
    with tempfile.TemporaryDirectory() as scratch, postgres.running_server(durable=True) as port:
        server = Server(f"postgresql://127.0.0.1:{port}/postgres")
        return int(not compare(args, Path(scratch), server))


if __name__ == "__main__":
    sys.exit(main())
