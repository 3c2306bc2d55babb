"""Measures what the recorder costs a test, and the triage of a journal against that of its XML.

Usage: `python benchmarks/recording.py`, with pytest-reportlog installed.
"""

import argparse
import statistics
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
    parser.add_argument("--only", choices=("recording", "reading"))
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as one, tempfile.TemporaryDirectory() as other:
        is_cheap = args.only == "reading" or check_recording_cost(Path(one), args.rounds)
        is_quick = args.only == "recording" or check_reading_speed(
            Path(other), args.rounds, args.workers
        )
    sys.exit(None if is_cheap and is_quick else "A target was missed.")
