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
from xputriage.recorder import collection
from xputriage.recorder.journal import Journal

TESTS, MOST_MILLISECONDS = 20_000, 0.3
SETUPS = {
    "plain": (),
    "recorder": ("-p", "xputriage.recorder", "--xputriage=journal"),
    "pytest-reportlog": ("-p", "pytest_reportlog.plugin", "--report-log=reportlog/log.jsonl"),
}


def in_turns(contenders: dict[str, Callable[[], Cost]], rounds: int) -> dict[str, float]:
    """Return each one's median CPU time."""
    times: dict[str, list[float]] = {name: [] for name in contenders}
    for _ in range(rounds):
        for name, contender in contenders.items():
            times[name].append(contender().cpu)
    for name, each in times.items():
        print(f"{name:18}{statistics.median(each):6.2f} s of", *(f"{t:.2f}" for t in each))
    return {name: statistics.median(each) for name, each in times.items()}


def size(folder: Path) -> float:
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file()) / 1e6


def recording_is_cheap(folder: Path, rounds: int) -> bool:
    (folder / "pytest.ini").write_text("[pytest]\n")
    for number in range(TESTS // 500):
        code = "import pytest\n@pytest.mark.parametrize('n', range(500))\ndef test_a(n): pass\n"
        (folder / f"test_{number}.py").write_text(code)
    pytest = "-m", "pytest", "-q", "-p", "no:cacheprovider", "--disable-plugin-autoload"
    cpu = in_turns(
        {name: lambda o=o: measure(*pytest, *o, cwd=folder) for name, o in SETUPS.items()}, rounds
    )
    cost = {name: 1000 * (seconds - cpu["plain"]) / TESTS for name, seconds in cpu.items()}
    sizes = {"recorder": size(folder / "journal") / rounds}
    sizes["pytest-reportlog"] = size(folder / "reportlog")
    for name, megabytes in sizes.items():
        print(f"{name:18}{cost[name]:6.3f} ms a test, {megabytes:.1f} MB")
    return cost["recorder"] <= MOST_MILLISECONDS


def record(report: Path, folder: Path, workers: int) -> None:
    """Write the journals of the xdist session that would have given this report."""
    cases = list(ElementTree.parse(report).iter("testcase"))
    ids = (f"{parse_classname(case.get('classname', ''))}::{case.get('name')}" for case in cases)
    controller = Journal(folder, "controller", junit=report.name)
    saved = collection.save(folder, controller.id, [SimpleNamespace(nodeid=i) for i in ids])
    for number in range(workers):
        names = {"session": controller.id, "controller": controller.id, "worker": f"gw{number}"}
        journal = Journal(folder, "worker", **names)
        journal.event("collected", collection=saved)
        for place in range(number, len(cases), workers):
            journal.append(f"[{place}]\n")
            outcome = "passed"
            for result in cases[place]:
                if result.tag == "skipped":
                    outcome = "xfailed" if result.get("type") == "pytest.xfail" else "skipped"
                elif result.tag in ("failure", "error"):
                    outcome = "failed" if result.tag == "failure" else "error"
                    journal.event("failure", message=result.get("message"), traceback=result.text)
            journal.append(f'[{place},"{outcome}",1,120,0]\n')
        journal.event("end", status=0)
        journal.close()
    controller.event("end", status=0)
    controller.close()


def reading_is_quick(folder: Path, rounds: int, workers: int) -> bool:
    xml, journal = folder / "xml", folder / "journal"
    measure(MAKE_NIGHTLY, xml, "--failure-rate", 0.01)
    for report in sorted(xml.rglob("*.xml")):
        record(report, journal, workers)
    ours, theirs = xputriage.triage(journal), xputriage.triage(xml)
    if ours.totals != theirs.totals or ours.problems:
        sys.exit(f"The journal gives {ours.totals}, and the XML {theirs.totals}.")
    print(
        f"{ours.totals.total:,} tests: {size(xml):.0f} MB of XML, {size(journal):.0f} MB of journal"
    )
    cpu = in_turns({"XML": lambda: triage(xml), "journal": lambda: triage(journal)}, rounds)
    return cpu["journal"] <= cpu["XML"]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--workers", type=int, default=4, help="for each of the night's sessions")
    parser.add_argument("--only", choices=("recording", "reading"))
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as one, tempfile.TemporaryDirectory() as other:
        is_cheap = given.only == "reading" or recording_is_cheap(Path(one), given.rounds)
        is_quick = given.only == "recording" or reading_is_quick(
            Path(other), given.rounds, given.workers
        )
    sys.exit(None if is_cheap and is_quick else "A target was missed.")
