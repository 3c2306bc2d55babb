"""Compares triage with torch-xpu-ops' check-ut.py, which only counts and lists.

    python benchmarks/speed.py PATH/TO/torch-xpu-ops [--rows NAME...] [--repeats N]

Prints the figures of the performance page, and exits 1 if a target is missed. It needs 1 GB of
temporary disk space.
"""

import argparse
import shutil
import statistics
import sys
import tempfile
from collections.abc import Callable
from functools import cache, partial
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

from measuring import MAKE_NIGHTLY, RESHAPE_NIGHTLY, Cost, measure, print_heading, print_row, triage

NIGHT = 178_548


class Target(NamedTuple):
    label: str
    # The least ratio of CPU times, and the most memory in MiB.
    ratio: float
    memory: int
    failure_rate: float = 0.01
    shape: str = ""
    tests: int = NIGHT
    # A command with outputs is a CI job's, which also has a list, a baseline and the gate.
    outputs: str = ""


TARGETS = {
    "gate": Target(
        "`--known LIST --compare LAST.json --gate -o tonight.json`, 1% failing",
        ratio=2.5,
        memory=150,
        outputs="-o {0}/tonight.json",
    ),
    "outputs": Target(
        "The same, with the page, Markdown and `--export`",
        ratio=1.5,
        memory=170,
        outputs="-o {0}/tonight.json -o {0}/tonight.html -o {0}/tonight.md --export {0}/export",
    ),
    "bare": Target("Bare, 1% failing", 4, 100),
    "failing": Target("Bare, 30% failing", 5, 200, failure_rate=0.3),
    "attributes": Target("Bare, 1%, with PyTorch's attributes", 4, 100, shape="attributes"),
    "properties": Target("Bare, 1%, with properties", 3, 100, shape="properties"),
    "captured": Target("Bare, 1%, with captured output", 3, 100, shape="output"),
    "large": Target("Bare, 1%, ten times the tests", 4, 700, tests=10 * NIGHT),
}
MAX_LOG_RATIO = 25
MAX_JUNIT_RATIO = 1
MAX_START_RATIO = 2.5
A770_LOG = Path(__file__).parent.parent / "fixtures/a770/test_dot.log"
BARE_IMPORTS = "import click, rich.console, rich.table, yaml, re2"
COUNT_LINES = "import sys; sum(1 for _ in open(sys.argv[1], encoding='utf-8'))"
RUN_WITHOUT_LXML = """
import runpy, sys
sys.modules["lxml"] = None
del sys.argv[0]
runpy.run_path(sys.argv[0], run_name="__main__")
"""


def make_nightly(scratch: Path, rate: float = 0.01, shape: str = "", tests: int = NIGHT) -> Path:
    folder = scratch / f"{tests}-{rate}{shape}"
    if shape:
        measure(RESHAPE_NIGHTLY, shape, make_nightly(scratch, rate, "", tests), folder)
    elif not folder.exists():
        measure(MAKE_NIGHTLY, folder, f"--cases={tests}", f"--failure-rate={rate}")
    return folder


@cache
def make_last_night(scratch: Path) -> tuple[Path, Path]:
    """Return a list of last night's failures, and its report. One file in ten ended otherwise."""
    folder = scratch / "last-night"
    measure(MAKE_NIGHTLY, folder, "--seed=1")
    for number, file in enumerate(sorted(make_nightly(scratch).iterdir())):
        if number % 10 != 4:
            shutil.copy(file, folder)
    known, report = scratch / "known.txt", scratch / "last-night.json"
    triage(folder, "-o", report)
    measure("-m", "xputriage", "skiplist", report, "--style=cases", "-o", known)
    return known, report


def summarise(costs: list[Cost]) -> Cost:
    """Return the median times and the peak memory."""
    return Cost(
        statistics.median(cost.cpu for cost in costs),
        statistics.median(cost.wall for cost in costs),
        max(cost.mebibytes for cost in costs),
    )


def measure_in_turns(repeats: int, *runs: Callable[[], Cost]) -> list[Cost]:
    rounds = [[run() for run in runs] for _ in range(repeats)]
    return [summarise(list(costs)) for costs in zip(*rounds, strict=True)]


def compare_with_peer(peer: Path, scratch: Path, target: Target, repeats: int) -> bool:
    night = make_nightly(scratch, target.failure_rate, target.shape, target.tests)
    files = sorted(night.glob("*.xml"))

    def check_ut(*python_arguments: str) -> Cost:
        with tempfile.TemporaryDirectory(dir=scratch) as folder:
            return measure(*python_arguments, peer, "-n", "op_ut", "-i", *files, cwd=Path(folder))

    def run_ours() -> Cost:
        if not target.outputs:
            return triage(night)
        known, last = make_last_night(scratch)
        options = ["--known", known, "--compare", last, "--gate"]
        options += [option.format(scratch) for option in target.outputs.split()]
        # The gate fails on the new failures.
        return triage(night, *options, status=1)

    # Only the faster peer is run again.
    peers = {"with lxml": check_ut, "without lxml": partial(check_ut, "-c", RUN_WITHOUT_LXML)}
    first_costs = {name: run() for name, run in peers.items()}
    faster = min(first_costs, key=lambda name: first_costs[name].cpu)
    their_costs, our_costs = [first_costs[faster]], [run_ours()]
    for _ in range(repeats - 1):
        their_costs.append(peers[faster]())
        our_costs.append(run_ours())

    theirs, ours = summarise(their_costs), summarise(our_costs)
    ratio = theirs.cpu / ours.cpu
    is_met = ratio >= target.ratio and ours.mebibytes <= target.memory
    print_row(
        target.label,
        f"{theirs.cpu:.2f} s {faster}",
        f"{ours.cpu:.2f} s",
        f"{ratio:.1f}",
        *(f"{cost.mebibytes:,.0f} MiB" for cost in (theirs, ours)),
        f"{target.ratio}, in {target.memory} MiB",
        is_met=is_met,
    )
    return is_met


def check_ratio(label: str, cost: float, yardstick: str, measured: float, most: float) -> bool:
    cells = label, f"{cost:.2f} s", yardstick, f"{measured:.2f} s", f"{cost / measured:.1f}", most
    print_row(*cells, is_met=cost <= most * measured)
    return cost <= most * measured


def check_console_log(scratch: Path, repeats: int) -> bool:
    (log,) = make_nightly(scratch, shape="log").iterdir()
    ours, count = measure_in_turns(
        repeats, partial(triage, log), partial(measure, "-c", COUNT_LINES, log)
    )
    label = f"The nightly as one `pytest -v -s` log of {log.stat().st_size / 1e6:.0f} MB"
    return check_ratio(label, ours.cpu, "Python counts its lines", count.cpu, MAX_LOG_RATIO)


def check_merged_junit(scratch: Path, repeats: int, rate: float) -> bool:
    plain = partial(triage, make_nightly(scratch, rate))
    alone, both = measure_in_turns(repeats, plain, partial(plain, "-o", scratch / "merged.xml"))
    label = f"What the merged JUnit adds, {rate:.0%} failing"
    return check_ratio(label, both.cpu - alone.cpu, "The triage", alone.cpu, MAX_JUNIT_RATIO)


def check_start_up(_scratch: Path, repeats: int) -> bool:
    ours, bare = measure_in_turns(
        7 * repeats, partial(triage, A770_LOG), partial(measure, "-c", BARE_IMPORTS)
    )
    yardstick = "Python imports click, rich, yaml and re2"
    return check_ratio(
        "The A770 log, in wall time", ours.wall, yardstick, bare.wall, MAX_START_RATIO
    )


CHECKS = {
    "log": check_console_log,
    "junit": partial(check_merged_junit, rate=0.01),
    "junit-failing": partial(check_merged_junit, rate=0.3),
    "start": check_start_up,
}


def main() -> int:
    rows = [*TARGETS, *CHECKS]
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("checkout", type=Path, help="a checkout of intel/torch-xpu-ops")
    parser.add_argument(
        "--rows",
        nargs="+",
        choices=rows,
        default=[row for row in rows if row not in ("large", "junit-failing")],
        help="default: all but large and junit-failing",
    )
    parser.add_argument("--repeats", type=int, default=3)
    args = parser.parse_args()
    peer = args.checkout.resolve() / ".github/scripts/check-ut.py"
    if not peer.is_file():
        parser.error(f"{peer} does not exist. Give the root of the checkout.")
    if not find_spec("lxml"):
        parser.error("The peer is timed with lxml and without it. Run: pip install lxml")
    if args.repeats < 1:
        parser.error("--repeats must be at least 1.")
    targets = [TARGETS[row] for row in args.rows if row in TARGETS]
    checks = [CHECKS[row] for row in args.rows if row in CHECKS]
    # The first run writes the bytecode.
    triage(A770_LOG)
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        if targets:
            memory = "Peer's memory", "Our memory"
            print_heading(f"{NIGHT:,} tests", "Peer", "xputriage", "Ratio", *memory, "Target")
        met = [compare_with_peer(peer, scratch, target, args.repeats) for target in targets]
        if checks:
            print_heading("Work", "Time", "Yardstick", "Time", "Ratio", "At most")
        met += [check(scratch, args.repeats) for check in checks]
    print("\nEvery target is met." if all(met) else "\nA target is missed.")
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
