#!/usr/bin/env python3
"""Compare `triage --export` with the scripts that it replaces, taken from your own checkouts.

It compares the files. Then it follows the migration guide in copies of their workflows,
and runs their later steps and their bot on jobs that pass, fail and are run again. Stand-ins take
the place of Actions, `gh` and GitHub's API. It runs the checkouts' code.

check-ut.py needs junitparser; Triton's tool needs pandas, defusedxml, packaging and
typing_extensions. Times are CPU seconds (POSIX only). Exits 1 if anything differs or is wrong.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

from migration import torch_xpu_ops, triton
from migration.guide import Mismatch

MAKE_NIGHTLY = Path(__file__).resolve().with_name("make_nightly.py")


def run(label: str, folder: Path, *command: object, **variables: str) -> Path:
    """Run a command in a new folder, and return that folder."""
    folder.mkdir()
    before = os.times()
    subprocess.run(
        list(map(str, command)),
        cwd=folder,
        env={**os.environ, **variables},
        stdout=subprocess.DEVNULL,
        check=True,
    )
    after = os.times()
    spent = after.children_user + after.children_system
    print(f"{label}: {spent - before.children_user - before.children_system:.1f} s")
    return folder


def count_lines(path: Path) -> Counter[str]:
    lines = path.read_text(encoding="utf-8").splitlines() if path.exists() else []
    if path.suffix == ".csv":
        # The message and the source are worded differently on purpose.
        lines = [" | ".join(line.split(" | ")[:4]) for line in lines]
    return Counter(lines)


def compare_lines(ours: Path, theirs: Path) -> bool:
    names = {path.name for folder in (ours, theirs) for path in folder.glob("*.log")}
    same = True
    for name in sorted({*names, "ut_failure_list.csv"}):
        our_lines, their_lines = count_lines(ours / name), count_lines(theirs / name)
        print(f"  {name}: {(our_lines & their_lines).total():,} lines in both")
        for side, extra in (("ours", our_lines - their_lines), ("theirs", their_lines - our_lines)):
            if extra:
                same = False
                print(f"    {extra.total():,} only in {side}, such as {next(iter(extra))!r}")
    return same


def compare_pass_rates(ours: Path, theirs: Path) -> bool:
    our_rate, their_rate = (json.loads((f / "pass_rate.json").read_bytes()) for f in (ours, theirs))
    keys = sorted({*our_rate, *their_rate} - triton.NOT_COMPARED)
    differing = [key for key in keys if our_rate.get(key) != their_rate.get(key)]
    print(f"  pass_rate.json: {len(keys) - len(differing)} of {len(keys)} values equal")
    for key in differing:
        print(f"    {key}: ours {our_rate.get(key)!r}, theirs {their_rate.get(key)!r}")
    return not differing


def compare(args: argparse.Namespace, scratch: Path) -> bool:
    reports = args.reports or run(
        "make_nightly.py", scratch / "reports", sys.executable, MAKE_NIGHTLY, "."
    )
    triage = (sys.executable, "-m", "xputriage", "triage", reports, "--export", ".")
    ours = run("xputriage", scratch / "ours", *triage)
    same = True
    if args.torch_xpu_ops:
        script = args.torch_xpu_ops / ".github/scripts/check-ut.py"
        command = (args.python, script, "-i", *sorted(reports.glob("*.xml")))
        same &= compare_lines(ours, run("check-ut.py", scratch / "check-ut", *command))
    if args.triton:
        theirs = run(
            "triton-utils",
            scratch / "triton",
            *(args.python, "-B", *triton.TOOL),
            *("pass_rate", "--reports", reports, "--save-to-json", "pass_rate.json"),
            *("--merge-test-results", "--tests-with-multiple-testsuites"),
            PYTHONPATH=str(args.triton / triton.SOURCE),
        )
        same &= compare_pass_rates(ours, theirs)
    return same


def follow_guide(args: argparse.Namespace, scratch: Path) -> bool:
    right = True
    for project, checkout in ((torch_xpu_ops, args.torch_xpu_ops), (triton, args.triton)):
        if checkout:
            command = "git", "-C", checkout, "rev-parse", "--short", "HEAD"
            revision = subprocess.run(command, capture_output=True, text=True, check=False).stdout
            print(f"Following the guide in {checkout.name} {revision.strip()}")
            right &= project.follow(checkout, args.python, scratch)
    return right


def parse_existing_path(text: str) -> Path:
    if not Path(text).exists():
        raise argparse.ArgumentTypeError(f"{text} does not exist")
    return Path(text).absolute()


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--torch-xpu-ops", metavar="CHECKOUT", type=parse_existing_path)
    parser.add_argument("--triton", metavar="CHECKOUT", type=parse_existing_path)
    parser.add_argument(
        "--python",
        metavar="PATH",
        type=parse_existing_path,
        default=sys.executable,
        help="runs their scripts",
    )
    parser.add_argument(
        "--reports", metavar="DIR", type=parse_existing_path, help="default: a synthetic nightly"
    )
    parser.add_argument("--only", choices=("files", "guide"), help="default: both")
    args = parser.parse_args()
    if not args.torch_xpu_ops and not args.triton:
        parser.error("name at least one checkout")
    with tempfile.TemporaryDirectory() as scratch:
        try:
            same = args.only == "guide" or compare(args, Path(scratch))
            right = args.only == "files" or follow_guide(args, Path(scratch))
            return int(not (same and right))
        except Mismatch as error:
            print(error, file=sys.stderr)
            return 1
        except subprocess.CalledProcessError as error:
            print(f"That command ended with status {error.returncode}.", file=sys.stderr)
            return 1


if __name__ == "__main__":
    sys.exit(main())
