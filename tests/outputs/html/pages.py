"""Reports that use every part of the page, and ways to read a page."""

import pytest

import xputriage
from tests.support import junit, write
from xputriage.model.causes import Error, Failure, Group, Suspect
from xputriage.model.history import CauseHistory, Flips, History, PastRun
from xputriage.model.kernels import Launch
from xputriage.model.problems import Problem
from xputriage.model.report import Comparison, Recheck, Report, ResultRef, StaleEntry
from xputriage.model.results import Suite

ISSUE = "https://github.com/intel/torch-xpu-ops/issues/3142"
LAPTOP = {"width": 1366, "height": 657}
NARROW_LAPTOP = {"width": 1280, "height": 720}
PHONE = {"width": 390, "height": 700}
# Playwright can neither block scripts in Firefox nor set its system's theme.
only_chromium = pytest.mark.parametrize("engine", ["chromium"])


def failure(name, suite="ops", device="A770", **fields):
    texts = {"message": f"RuntimeError: {name} broke", "traceback": f"Traceback of {name}"}
    command = f"python -m pytest 'test_a.py::{name}'"
    return Failure(f"test_a.py::{name}", suite, device, reproduce=command, **texts | fields)


def full_report():
    lost = Group(
        "device-lost",
        rule="device-lost",
        category="device-lost",
        title="The device was lost",
        evidence="UR_RESULT_ERROR_DEVICE_LOST",
        facts={"code": 20},
        varying_facts={"size": (1, float("inf"))},
        why="A kernel faulted.",
        next=("Read `dmesg`.",),
        owner="the driver",
        links=(ISSUE,),
        suspects=(Suspect("4f2a9c0d" * 5, "Widen the store", "changes `store`"),),
        reproduce="python -m pytest test_a.py -k 'store or later'",
        failures=(
            failure("test_later", follows="test_a.py::test_store", kernels=(Launch("fill"),)),
            failure(
                "test_store", output="page fault", further_errors=(Error("x", "teardown broke"),)
            ),
        ),
    )
    unknown = Group("unknown-1", title="KeyError", failures=(failure("test_key", "nn", "B580"),))
    listed = failure("test_fft", status="known", status_reason="listed in skips.txt", issue=ISSUE)
    known = Group("no-op", "no-op", "unsupported", "Operator missing", failures=(listed,))
    ops = dict.fromkeys(("test_later", "test_store", "test_fft"), "failed")
    return Report(
        problems=(Problem("cut.xml", "the file ends early"),),
        warnings=(Problem("odd.xml", "the header's counts are wrong"),),
        groups=(lost, unknown, known),
        rechecks=(
            Recheck("launch", "device-lost", "H100", "refuted", "It launched.", "ran", False),
            Recheck("fp64", None, "", "unavailable", "No driver was found.", stderr="no loader"),
        ),
        comparison=Comparison(
            fixed=(ResultRef("test_a.py::test_mended"),),
            missing=(ResultRef("test_a.py::test_gone"),),
            stale_entries=(StaleEntry("skips.txt:3", "test_old", "passes"),),
        ),
        history=History(
            4,
            {lost.id: CauseHistory(PastRun(3, ""), counts=(0, 0, 1, 2), summary="Since run 3.")},
            (Flips("test_a.py::test_store", "ops", "A770", 3, 4),),
        ),
        sources=("ops.xml", "nn.xml"),
        suites=(
            Suite(
                "ops",
                "A770",
                versions={"driver": "1.6.3"},
                tests={"test_a.py": ops | {"test_ok": "passed", "test_shaky": "flaky"}},
            ),
            Suite("nn", "B580", tests={"test_a.py": {"test_key": "failed"}}),
        ),
    )


def many_causes(causes, size=1):
    return Report(
        groups=tuple(
            Group(f"g{at}", failures=tuple(failure(f"test_{at}_{n}") for n in range(size)))
            for at in range(causes)
        )
    )


def triage_devices(folder, **platforms):
    """Triage real files: for each device, test names with None (a pass), "skip" or a message."""
    for device, cases in platforms.items():
        write(folder / "run" / device / "unit.xml", junit(cases))
        write(folder / "run" / device / "gpu.txt", device)
    return xputriage.triage(folder / "run", shell="posix")


def search(page, query):
    page.get_by_role("searchbox").fill(query)


def click_to_copy(button):
    pressed = button.element_handle()
    answer = pressed.evaluate_handle("""(button) => ({ label: new Promise((done) => {
      new MutationObserver(() => done(button.textContent)).observe(button, { childList: true });
    }) })""")
    pressed.click()
    assert answer.evaluate("answer => answer.label") == "Copied"
    return clipboard(button.page)


def is_in_view(locator):
    """Whether a reader sees its middle: inside the window, and under nothing else."""
    return locator.evaluate("""(node) => {
      const box = node.getBoundingClientRect();
      const top = document.elementFromPoint(box.x + box.width / 2, box.y + box.height / 2);
      return node.contains(top);
    }""")


def settle(page):
    """Wait until the page has drawn all that it was asked for, and has saved its view."""
    page.evaluate("""async () => {
      const frame = () => new Promise(requestAnimationFrame);
      do await frame().then(frame);
      while (loading.size || JSON.stringify(history.state) !== JSON.stringify(view));
    }""")


def titles(page):
    return page.locator(".cause h3").all_inner_texts()


def clipboard(page):
    return page.evaluate("navigator.clipboard.readText()").replace("\r\n", "\n")


def unfold(page):
    """Open every section, those that appear on the way included."""
    closed = page.locator("details:not([open])")
    while closed.count():
        closed.evaluate_all("folds => folds.forEach(fold => fold.open = true)")
        page.locator("details[open] > .body:empty").first.wait_for(state="detached")
