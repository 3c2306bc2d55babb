"""Runs a child process and measures it. Needs Linux or macOS."""

import os
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

MAKE_NIGHTLY = Path(__file__).with_name("make_nightly.py")
RESHAPE_NIGHTLY = Path(__file__).with_name("reshape_nightly.py")


class Cost(NamedTuple):
    cpu: float
    wall: float
    mebibytes: float


def measure(*arguments: object, cwd: Path | None = None, status: int = 0) -> Cost:
    """Run this Python with `arguments`, as an installed package runs: from cached bytecode."""
    environment = {k: v for k, v in os.environ.items() if k != "PYTHONDONTWRITEBYTECODE"}
    command = [sys.executable, *map(str, arguments)]
    began = time.monotonic()
    child = subprocess.Popen(command, cwd=cwd, env=environment, stdout=subprocess.DEVNULL)
    _, wait_status, usage = os.wait4(child.pid, 0)
    child.returncode = os.waitstatus_to_exitcode(wait_status)
    if child.returncode != status:
        sys.exit(f"Exit status {child.returncode} from: {' '.join(command[:6])}")
    peak = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    return Cost(usage.ru_utime + usage.ru_stime, time.monotonic() - began, peak)


def triage(*arguments: object, status: int = 0) -> Cost:
    return measure("-m", "xputriage", "triage", *arguments, status=status)


def print_heading(*headings: str) -> None:
    print()
    print_row(*headings)
    print("|---" * len(headings) + "|")


def print_row(*cells: object, is_met: bool = True) -> None:
    text = " | ".join(map(str, cells))
    if not is_met:
        text += " **missed**"
    print(f"| {text} |", flush=True)
