"""Compares the default triage with torch-xpu-ops' check-ut.py, which only counts and lists.

    python benchmarks/speed.py PATH/TO/torch-xpu-ops [--repeats N] [--skip-large]

Exits 1 if a target is missed. The largest input needs 500 MB of temporary disk space.
"""

import argparse
import statistics
import sys
import tempfile
from pathlib import Path

from measuring import MAKE_NIGHTLY, measure, triage

NIGHT = 178_548
# Tests, the share that fails, the least ratio of CPU times, and the most memory in MiB.
TARGETS = [(NIGHT, 0.01, 2.5, 120), (NIGHT, 0.3, 4.0, 250), (10 * NIGHT, 0.01, 2.5, 700)]
MOST_START_RATIO = 2.5
A770_LOG = Path(__file__).parent.parent / "fixtures/a770/test_dot.log"
BARE_IMPORTS = "import click, rich.console, rich.table, yaml, re2"
BARE_EXPAT = """
import sys
from xml.parsers import expat
for path in sys.argv[1:]:
    with open(path, "rb") as file:
        expat.ParserCreate().ParseFile(file)
"""


def compare(peer: Path, target: tuple[int, float, float, int], repeats: int) -> bool:
    tests, rate, least_ratio, most_memory = target
    with tempfile.TemporaryDirectory() as scratch:
        night = Path(scratch, "night")
        measure(MAKE_NIGHTLY, night, f"--cases={tests}", f"--failure-rate={rate}")
        files = sorted(night.glob("*.xml"))
        rounds = [
            (
                measure(peer, "-n", "op_ut", "-i", *files, cwd=Path(tempfile.mkdtemp(dir=scratch))),
                triage(night),
                measure("-c", BARE_EXPAT, *files),
            )
            for _ in range(repeats)
        ]
    columns = list(zip(*rounds, strict=True))
    theirs, ours, floor = (statistics.median(cost.cpu for cost in costs) for costs in columns)
    their_memory, memory, _ = (max(cost.mebibytes for cost in costs) for costs in columns)
    print(
        f"| {tests:,} tests, {rate:.0%} failing | {theirs:.2f} s | {ours:.2f} s | "
        f"{theirs / ours:.1f} | {theirs / floor:.1f} | "
        f"{their_memory:,.0f} MiB | {memory:.0f} MiB |",
        flush=True,
    )
    return theirs / ours >= least_ratio and memory <= most_memory


def compare_start() -> bool:
    rounds = [(triage(A770_LOG).wall, measure("-c", BARE_IMPORTS).wall) for _ in range(21)]
    ours, bare = map(statistics.median, zip(*rounds, strict=True))
    print(f"\nThe A770 log: {ours:.3f} s; the imports alone: {bare:.3f} s; ratio {ours / bare:.1f}")
    return ours / bare <= MOST_START_RATIO


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("checkout", type=Path, help="a checkout of intel/torch-xpu-ops")
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("--skip-large", action="store_true", help="leave out ten times the tests")
    args = parser.parse_args()
    peer = args.checkout.resolve() / ".github/scripts/check-ut.py"
    if not peer.is_file():
        parser.error(f"{peer} does not exist. Give the root of the checkout.")
    print("| Input | Peer | xputriage | Ratio | Bare expat's ratio | Peer's memory | Our memory |")
    print("|---|---|---|---|---|---|---|")
    targets = TARGETS[:-1] if args.skip_large else TARGETS
    met = [compare(peer, target, args.repeats) for target in targets] + [compare_start()]
    print("Every target is met." if all(met) else "A target is missed.")
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
