#!/usr/bin/env python3
"""Time the parameter conditions and the HTML page on a folder that make_nightly.py wrote."""

import argparse
import shutil
import tempfile
import time
from pathlib import Path

from playwright.sync_api import sync_playwright

import xputriage
from xputriage import outputs
from xputriage.parameters import with_parameters

# Milliseconds from typing a query to the frame that shows its result.
SEARCH = """async (query) => {
  const box = document.querySelector("input");
  const began = performance.now();
  box.value = query;
  box.dispatchEvent(new Event("input"));
  await new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
  return performance.now() - began;
}"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder")
    report = xputriage.triage(parser.parse_args().folder)
    print(f"{report.totals.total:,} tests, {report.statuses.total():,} failures")

    began = time.process_time()
    with_parameters(report, None)
    print(f"conditions: {time.process_time() - began:.2f} s of CPU")

    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        path = Path(folder) / "report.html"
        began = time.process_time()
        outputs.save(report, path)
        spent = time.process_time() - began
        print(f"writing: {spent:.2f} s of CPU, {path.stat().st_size / 1e6:.1f} MB")

        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        began = time.perf_counter()
        page.goto(path.as_uri())
        page.locator("h1").wait_for()
        print(f"opening: {time.perf_counter() - began:.2f} s")
        for query in ("f", "float16", "float16 not close"):
            print(f"searching for {query!r}: {page.evaluate(SEARCH, query):.0f} ms")


if __name__ == "__main__":
    main()
