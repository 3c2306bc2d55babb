"""Measures what the recorder costs a test and a launch, and a journal's triage against its XML's.

Usage: `python benchmarks/recording.py`, with pytest-reportlog installed. For launches, add
`--triton-python PYTHON`, a Python that has PyTorch, Triton and pytest. No GPU is needed.
"""

import argparse
import shutil
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from types import SimpleNamespace
from xml.etree import ElementTree

from measuring import MAKE_NIGHTLY, Cost, measure, triage

import xputriage
from xputriage.model.ids import parse_classname
from xputriage.recorder.journal import Journal
from xputriage.recorder.results import save_collection

TESTS = 20_000
MAX_MILLISECONDS = 0.3
MAX_MICROSECONDS = 5
REPOSITORY = Path(__file__).resolve().parents[1]
# Prints the microseconds of a launch without and with the recorder: the best of many turns.
TIME_LAUNCHES = """
import pathlib, timeit, torch, triton, triton.language as tl
import pretend_gpu
from recorder.journal import Journal
from recorder.launches import LaunchRecorder

@triton.jit
def add(a, b, c, d, e, f, g, h, n, A: tl.constexpr, B: tl.constexpr, C: tl.constexpr):
    pass

@triton.jit
def fill(x, xnumel, XBLOCK: tl.constexpr):
    pass

x, folder = torch.zeros(8), pathlib.Path.cwd()
named = dict(zip("abcdefgh", [x] * 8), n=8, A=1, B=2, C=3, num_warps=4)
times = {}
for is_recorded in [False, True] * 10:
    recorder = is_recorded and LaunchRecorder(Journal(folder, "serial"), folder)
    inductor = pretend_gpu.make_inductor_kernel(fill, [8], is_static=True)
    for name, launch in {
        "by position": lambda: add[(1,)](x, x, x, x, x, x, x, x, 8, 1, 2, 3),
        "by keyword": lambda: add[(1,)](**named),
        "Inductor": lambda: inductor.run(x, 8, stream=0),
    }.items():
        best = min(timeit.repeat(launch, number=100, repeat=20)) * 1e4
        times.setdefault(name, ([], []))[is_recorded].append(best)
    if recorder:
        assert len(recorder.read("")) == 16
        recorder.close()
for name, (plain, recorded) in times.items():
    print(name, min(plain), min(recorded))
"""
SETUPS = {
    "plain": (),
    "recorder": ("-p", "xputriage.recorder", "--xputriage=journal"),
    "pytest-reportlog": ("-p", "pytest_reportlog.plugin", "--report-log=reportlog/log.jsonl"),
}


def measure_in_turns(contenders: dict[str, Callable[[], Cost]], rounds: int) -> dict[str, float]:
    """Return each one's median CPU time."""
    times: dict[str, list[float]] = {name: [] for name in contenders}
    for _ in range(rounds):
        for name, contender in contenders.items():
            times[name].append(contender().cpu)
    for name, seconds in times.items():
        print(f"{name:18}{statistics.median(seconds):6.2f} s of", *(f"{t:.2f}" for t in seconds))
    return {name: statistics.median(seconds) for name, seconds in times.items()}


def measure_megabytes(folder: Path) -> float:
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file()) / 1e6


def check_recording_cost(folder: Path, rounds: int) -> bool:
    (folder / "pytest.ini").write_text("[pytest]\n")
    for number in range(TESTS // 500):
        code = "import pytest\n@pytest.mark.parametrize('n', range(500))\ndef test_a(n): pass\n"
        (folder / f"test_{number}.py").write_text(code)
    pytest = "-m", "pytest", "-q", "-p", "no:cacheprovider", "--disable-plugin-autoload"
    cpu = measure_in_turns(
        {name: lambda o=o: measure(*pytest, *o, cwd=folder) for name, o in SETUPS.items()}, rounds
    )
    cost = {name: 1000 * (seconds - cpu["plain"]) / TESTS for name, seconds in cpu.items()}
    sizes = {"recorder": measure_megabytes(folder / "journal") / rounds}
    sizes["pytest-reportlog"] = measure_megabytes(folder / "reportlog")
    for name, megabytes in sizes.items():
        print(f"{name:18}{cost[name]:6.3f} ms a test, {megabytes:.1f} MB")
    return cost["recorder"] <= MAX_MILLISECONDS


def check_launch_cost(folder: Path, python: str) -> bool:
    (folder / "launch.py").write_text(TIME_LAUNCHES)
    shutil.copy(REPOSITORY / "tests" / "support" / "pretend_gpu.py", folder)
    shutil.copytree(REPOSITORY / "xputriage" / "recorder", folder / "recorder")
    output = subprocess.check_output([python, "launch.py"], cwd=folder, text=True)
    costs = []
    for line in output.splitlines():
        name, plain, recorded = line.rsplit(maxsplit=2)
        costs.append(float(recorded) - float(plain))
        print(f"{name:18}{costs[-1]:6.2f} microseconds more than {float(plain):.1f} a launch")
    return max(costs) <= MAX_MICROSECONDS


def record(report: Path, folder: Path, workers: int) -> None:
    """Write the journals of the xdist session that would have given this report."""
    cases = list(ElementTree.parse(report).iter("testcase"))
    ids = [f"{parse_classname(case.get('classname', ''))}::{case.get('name')}" for case in cases]
    controller = Journal(folder, "controller", junit=report.name)
    saved = save_collection(folder, controller.id, [SimpleNamespace(nodeid=i) for i in ids], ids)
    for number in range(workers):
        names = {"session": controller.id, "controller": controller.id, "worker": f"gw{number}"}
        journal = Journal(folder, "worker", **names)
        journal.event("collected", collection=saved)
        for index in range(number, len(cases), workers):
            journal.append(f"[{index}]\n")
            outcome = "passed"
            for result in cases[index]:
                if result.tag == "skipped":
                    outcome = "xfailed" if result.get("type") == "pytest.xfail" else "skipped"
                elif result.tag in ("failure", "error"):
                    outcome = "failed" if result.tag == "failure" else "error"
                    journal.event("failure", message=result.get("message"), traceback=result.text)
            journal.append(f'[{index},"{outcome}",1,120,0]\n')
        journal.event("end", status=0)
        journal.close()
    controller.event("end", status=0)
    controller.close()


def check_reading_speed(folder: Path, rounds: int, workers: int) -> bool:
    xml, journal = folder / "xml", folder / "journal"
    measure(MAKE_NIGHTLY, xml, "--failure-rate", 0.01)
    for report in sorted(xml.rglob("*.xml")):
        record(report, journal, workers)
    ours, theirs = xputriage.triage(journal), xputriage.triage(xml)
    if ours.totals != theirs.totals or ours.problems:
        sys.exit(f"The journal gives {ours.totals}, and the XML {theirs.totals}.")
    print(
        f"{ours.totals.total:,} tests: {measure_megabytes(xml):.0f} MB of XML, "
        f"{measure_megabytes(journal):.0f} MB of journal"
    )
    cpu = measure_in_turns({"XML": lambda: triage(xml), "journal": lambda: triage(journal)}, rounds)
    return cpu["journal"] <= cpu["XML"]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--workers", type=int, default=4, help="for each of the night's sessions")
    parser.add_argument("--only", choices=("recording", "reading", "launches"))
    parser.add_argument("--triton-python")
    args = parser.parse_args()
    checks = {
        "recording": lambda folder: check_recording_cost(folder, args.rounds),
        "reading": lambda folder: check_reading_speed(folder, args.rounds, args.workers),
    }
    if args.triton_python:
        checks["launches"] = lambda folder: check_launch_cost(folder, args.triton_python)
    elif args.only == "launches":
        parser.error("--only launches needs --triton-python")
    results = []
    for name, check in checks.items():
        if args.only in (None, name):
            with tempfile.TemporaryDirectory() as scratch:
                results.append(check(Path(scratch)))
    sys.exit(None if all(results) else "A target was missed.")
