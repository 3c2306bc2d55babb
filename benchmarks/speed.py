"""Compares the default triage with torch-xpu-ops' check-ut.py, which only counts and lists.

    python benchmarks/speed.py PATH/TO/torch-xpu-ops [--repeats N] [--skip-large]

Prints the figures of the performance page, and exits 1 if a target is missed. It needs 1 GB of
temporary disk space.
"""

import argparse
import statistics
import sys
import tempfile
from collections.abc import Callable
from functools import partial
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


TARGETS = [
    Target("1% failing", 4, 100),
    Target("30% failing", 5, 200, failure_rate=0.3),
    Target("PyTorch's `file` and `line` attributes", 4, 100, shape="attributes"),
    Target("Properties", 3, 100, shape="properties"),
    Target("Captured output", 3, 100, shape="output"),
]
LARGE = Target("Ten times the tests", 4, 700, tests=10 * NIGHT)
MAX_LOG_RATIO = 25
MAX_JUNIT_RATIO = 1
MAX_START_RATIO = 2.5
A770_LOG = Path(__file__).parent.parent / "fixtures/a770/test_dot.log"
BARE_IMPORTS = "import click, rich.console, rich.table, yaml, re2"
COUNT_LINES = "import sys; sum(1 for _ in open(sys.argv[1], encoding='utf-8'))"
BARE_EXPAT = """
import sys
from xml.parsers import expat
for path in sys.argv[1:]:
    with open(path, "rb") as file:
        expat.ParserCreate().ParseFile(file)
"""


def make_nightly(scratch: Path, rate: float = 0.01, shape: str = "", tests: int = NIGHT) -> Path:
    folder = scratch / f"{tests}-{rate}{shape}"
    if shape:
        measure(RESHAPE_NIGHTLY, shape, make_nightly(scratch, rate, "", tests), folder)
    elif not folder.exists():
        measure(MAKE_NIGHTLY, folder, f"--cases={tests}", f"--failure-rate={rate}")
    return folder


def measure_in_turns(repeats: int, *runs: Callable[[], Cost]) -> list[Cost]:
    """Return the median times and the peak memory of each."""
    rounds = [[run() for run in runs] for _ in range(repeats)]
    return [
        Cost(
            statistics.median(cost.cpu for cost in costs),
            statistics.median(cost.wall for cost in costs),
            max(cost.mebibytes for cost in costs),
        )
        for costs in zip(*rounds, strict=True)
    ]


def compare_with_peer(peer: Path, scratch: Path, target: Target, repeats: int) -> bool:
    night = make_nightly(scratch, target.failure_rate, target.shape, target.tests)
    files = sorted(night.glob("*.xml"))

    def check_ut() -> Cost:
        with tempfile.TemporaryDirectory(dir=scratch) as folder:
            return measure(peer, "-n", "op_ut", "-i", *files, cwd=Path(folder))

    runs = check_ut, partial(triage, night), partial(measure, "-c", BARE_EXPAT, *files)
    theirs, ours, expat = measure_in_turns(repeats, *runs)
    ratio = theirs.cpu / ours.cpu
    is_met = ratio >= target.ratio and ours.mebibytes <= target.memory
    print_row(
        target.label,
        *(f"{cost.cpu:.2f} s" for cost in (expat, theirs, ours)),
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


def check_merged_junit(scratch: Path, rate: float, repeats: int) -> bool:
    plain = partial(triage, make_nightly(scratch, rate))
    alone, both = measure_in_turns(repeats, plain, partial(plain, "-o", scratch / "merged.xml"))
    label = f"What the merged JUnit adds, {rate:.0%} failing"
    return check_ratio(label, both.cpu - alone.cpu, "The triage", alone.cpu, MAX_JUNIT_RATIO)


def check_start_up() -> bool:
    ours, bare = measure_in_turns(
        21, partial(triage, A770_LOG), partial(measure, "-c", BARE_IMPORTS)
    )
    yardstick = "Python imports click, rich, yaml and re2"
    return check_ratio(
        "The A770 log, in wall time", ours.wall, yardstick, bare.wall, MAX_START_RATIO
    )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("checkout", type=Path, help="a checkout of intel/torch-xpu-ops")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--skip-large", action="store_true", help="leave out ten times the tests")
    args = parser.parse_args()
    peer = args.checkout.resolve() / ".github/scripts/check-ut.py"
    if not peer.is_file():
        parser.error(f"{peer} does not exist. Give the root of the checkout.")
    if not find_spec("lxml"):
        parser.error("The peer's junitparser has lxml in torch-xpu-ops' CI. Run: pip install lxml")
    # The first run writes the bytecode.
    triage(A770_LOG)
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        memory = "Peer's memory", "Our memory"
        print_heading(
            f"{NIGHT:,} tests", "Bare expat", "Peer", "xputriage", "Ratio", *memory, "Target"
        )
        met = [compare_with_peer(peer, scratch, target, args.repeats) for target in TARGETS]
        if not args.skip_large:
            met.append(compare_with_peer(peer, scratch, LARGE, repeats=1))
        print_heading("Work", "Time", "Yardstick", "Time", "Ratio", "At most")
        met.append(check_console_log(scratch, args.repeats))
        met += [check_merged_junit(scratch, rate, args.repeats) for rate in (0.01, 0.3)]
    met.append(check_start_up())
    print("\nEvery target is met." if all(met) else "\nA target is missed.")
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
