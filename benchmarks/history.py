#!/usr/bin/env python3
"""Record synthetic nightlies through the command line; measure the file and the queries.

Each night draws every outcome anew, so nothing compresses from one night to the next and
thousands of tests flip. Times are CPU seconds of whole commands, start-up included (POSIX only).
Exits 1 if the file exceeds 100 MB or a query takes a second.
"""

import argparse
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

MOST_BYTES = 100_000_000
MOST_QUERY_SECONDS = 1.0
MAKE_NIGHTLY = Path(__file__).with_name("make_nightly.py")


def python(*arguments: object) -> tuple[float, str]:
    """Return a Python command's CPU seconds and its output."""
    before = os.times()
    command = [sys.executable, *map(str, arguments)]
    output = subprocess.run(command, check=True, stdout=subprocess.PIPE, encoding="utf-8").stdout
    after = os.times()
    spent = after.children_user + after.children_system
    return spent - before.children_user - before.children_system, output


def xputriage(*arguments: object) -> tuple[float, str]:
    return python("-m", "xputriage", *arguments)


def record_nights(args: argparse.Namespace, reports: Path, database: Path) -> None:
    for night in range(1, args.nights + 1):
        shutil.rmtree(reports, ignore_errors=True)
        shape = ("--cases", args.cases, "--failure-rate", args.failure_rate)
        python(MAKE_NIGHTLY, reports, *shape, "--seed", night)
        seconds, _ = xputriage(
            *("triage", reports, "--history", database, "--commit", f"{night:07x}"),
            *("--set-version", f"driver={1100 + night // 7}"),
        )
        print(f"night {night}: {database.stat().st_size / 1e6:.1f} MB", file=sys.stderr)
    without, _ = xputriage("triage", reports)
    print(f"triage of the last night: {seconds:.2f} s with --history, {without:.2f} s without")


def query_seconds(database: Path, *options: str) -> float:
    seconds = statistics.median(xputriage("history", database, *options)[0] for _ in range(5))
    print(f"{' '.join(('history DB', *options))}: {seconds:.2f} s (median of 5)")
    return seconds


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--nights", type=int, default=30)
    parser.add_argument("--cases", type=int, default=178_548)
    parser.add_argument("--failure-rate", type=float, default=0.01)
    args = parser.parse_args()
    if args.nights < 1:
        parser.error("--nights must be at least 1")
    with tempfile.TemporaryDirectory() as scratch:
        database = Path(scratch, "history.db")
        record_nights(args, Path(scratch, "reports"), database)
        totals = json.loads(xputriage("history", database, "--format", "json")[1])["totals"]
        size = database.stat().st_size
        print(f"file: {size / 1e6:.1f} MB; {totals}")
        slowest = max(query_seconds(database), query_seconds(database, "--format", "json"))
        seconds, _ = xputriage("history", "prune", database, "--keep", max(args.nights // 2, 1))
        print(f"pruning half of the runs: {seconds:.2f} s")
    return int(totals["runs"] != args.nights or size > MOST_BYTES or slowest >= MOST_QUERY_SECONDS)


if __name__ == "__main__":
    sys.exit(main())
