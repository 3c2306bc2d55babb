#!/usr/bin/env python3
"""Time the parameter conditions and the HTML page on a folder that make_nightly.py wrote."""

import argparse
import shutil
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from playwright.sync_api import Page, sync_playwright

import xputriage
from xputriage import outputs
from xputriage.parameters import add_conditions

# Milliseconds from typing a query to the frame that shows its result.
SEARCH = """async (query) => {
  const box = document.querySelector("input");
  const began = performance.now();
  box.value = query;
  box.dispatchEvent(new Event("input"));
  await new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
  return performance.now() - began;
}"""


def make_cpu_meter(page: Page) -> Callable[[], float]:
    """Return a function that gives the CPU time of the page's main thread since its last call."""
    session = page.context.new_cdp_session(page)
    session.send("Performance.enable", {"timeDomain": "threadTicks"})
    readings = [0.0]

    def read_meter() -> float:
        metrics = session.send("Performance.getMetrics")["metrics"]
        values = {metric["name"]: metric["value"] for metric in metrics}
        readings.append(values["TaskDuration"])
        return readings[-1] - readings[-2]

    return read_meter


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder")
    report = xputriage.triage(parser.parse_args().folder)
    print(f"{report.totals.total:,} tests, {report.statuses.total():,} failures")

    began = time.process_time()
    add_conditions(report, None)
    print(f"conditions: {time.process_time() - began:.2f} s of CPU")

    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        path = Path(folder) / "report.html"
        began = time.process_time()
        outputs.save(report, path)
        spent = time.process_time() - began
        print(f"writing: {spent:.2f} s of CPU, {path.stat().st_size / 1e6:.1f} MB")

        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        cpu = make_cpu_meter(page)
        began = time.perf_counter()
        page.goto(path.as_uri(), timeout=0)
        page.locator("h1").wait_for()
        print(f"opening: {time.perf_counter() - began:.2f} s, {cpu():.2f} s of the page's CPU")
        for query in ("f", "float16", "float16 not close"):
            took = page.evaluate(SEARCH, query) / 1000
            print(f"searching for {query!r}: {took:.2f} s, {cpu():.2f} s of the page's CPU")


if __name__ == "__main__":
    main()
