from dataclasses import replace

import pytest

from tests.outputs.html.pages import (
    ISSUE,
    clipboard,
    failure,
    full_report,
    only_chromium,
    titles,
    unfold,
)
from xputriage.model.causes import Group
from xputriage.model.problems import Problem
from xputriage.model.report import Report
from xputriage.model.results import Suite

pytestmark = pytest.mark.browser

PASSING = (Suite("s", tests={"test_a.py": {"test_ok": "passed"}}),)
# The lowest contrast between any text and what lies behind it, by WCAG's formula.
LOWEST_CONTRAST = """() => {
  const light = (colour) => {
    const [r, g, b] = colour.match(/[\\d.]+/g).map((value) => value / 255)
      .map((v) => (v <= 0.04045 ? v / 12.92 : ((v + 0.055) / 1.055) ** 2.4));
    return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
  };
  const behind = (node) => {
    const colour = getComputedStyle(node).backgroundColor;
    return colour === "rgba(0, 0, 0, 0)" ? behind(node.parentElement) : colour;
  };
  const written = [...document.querySelectorAll("body :not(script, option)")]
    .filter((node) => [...node.childNodes].some((child) => child.nodeType === Node.TEXT_NODE));
  return Math.min(...written.map((node) => {
    const pair = [light(getComputedStyle(node).color), light(behind(node))];
    return Math.max(...pair) / Math.min(...pair);
  }));
}"""


def test_the_first_screen_has_the_verdict_missing_results_and_causes(show):
    page = show(full_report())
    assert page.title() == "Fail: 4 failures, 3 causes (3 new, 1 known); results are missing"
    assert "cut.xml the file ends early" in page.inner_text(".alert")
    assert titles(page) == ["The device was lost", "KeyError", "Operator missing"]
    first = page.locator(".cause").first.inner_text()
    for text in (
        "UR_RESULT_ERROR_DEVICE_LOST",
        "test_a.py::test_store lost the device first",
        "A kernel faulted.",
        "Read dmesg.",
        "ran on H100, not the kind of device on which the tests failed",
        "re-check refuted on another device",
        "Suite\nops\nDevice\nA770",
        "Since run 3.",
        "python -m pytest 'test_a.py::test_store'",
    ):
        assert text in first
    assert page.get_by_role("img", name="oldest first: 0, 0, 1, 2").count() == 1
    assert page.locator(".cause").evaluate_all("c => c.map(c => c.open)") == [True, True, False]
    assert "Traceback of" not in page.inner_text("body")


def test_everything_else_is_there_on_demand(show):
    page = show(full_report())
    unfold(page)
    shown = page.inner_text("body")
    for text in (
        *("Traceback of test_store", "page fault", "teardown broke", "follows a lost device"),
        *("3 flips in 4 runs", "listed in skips.txt", "size 1, inf", "probably the driver"),
        *("-k 'store or later'", "No driver was found.", "no loader", "driver 1.6.3"),
        *("test_mended", "test_gone", "test_old", "test_shaky", "odd.xml", "nn.xml"),
    ):
        assert text in shown
    assert page.get_by_text("intel/torch-xpu-ops#3142").first.get_attribute("href") == ISSUE


@pytest.mark.parametrize(
    ("report", "heading"),
    [
        (Report(suites=PASSING), "PASS No failures"),
        (Report(), "INCOMPLETE No test results"),
        (
            Report(suites=PASSING, problems=(Problem("a.xml", "cut"),)),
            "INCOMPLETE No failures, but results are missing",
        ),
        (Report(rechecks=full_report().rechecks), "Re-checks"),
    ],
)
def test_runs_without_failures(show, report, heading):
    page = show(report)
    assert page.inner_text("h1").strip() == heading
    assert page.locator(".recheck").count() == len(report.rechecks)


@pytest.mark.parametrize(
    ("query", "found"),
    [
        ("TEST_FFT", ["Operator missing"]),
        ("test_key broke", ["KeyError"]),
        ("unsupported", ["Operator missing"]),
        ("b580", ["KeyError"]),
        ("a.py::test_s lost", ["The device was lost"]),
        ("test_.* (", []),
    ],
)
def test_search_needs_every_word_and_never_hides_missing_results(show, query, found):
    page = show(full_report())
    page.get_by_role("searchbox").fill(query)
    assert titles(page) == found
    assert page.locator(".failure").count() == len(found)
    assert page.get_by_role("status").inner_text() == f"{len(found)} of 4 failures"
    assert page.locator(".alert").is_visible()


def test_a_test_without_a_traceback_offers_another_and_says_whose(show):
    failures = (failure("test_a"), failure("test_b", traceback=""))
    page = show(Report(groups=(Group("g", failures=failures),)))
    page.get_by_role("searchbox").fill("test_b")
    page.get_by_text("None for this test. Show that of test_a.py::test_a").click()
    page.get_by_text("Traceback of test_a").wait_for()
    assert set(page.locator(".command pre").all_inner_texts()) == {failures[1].reproduce}


def test_filters_combine(show):
    page = show(full_report())
    page.get_by_label("Filter by status").select_option("new")
    assert titles(page) == ["The device was lost", "KeyError"]
    page.get_by_label("Filter by device").select_option("A770")
    assert titles(page) == ["The device was lost"]
    page.get_by_label("Filter by status").select_option("Any status")
    page.get_by_label("Filter by category").select_option("unsupported")
    assert titles(page) == ["Operator missing"]
    page.get_by_label("Filter by suite").select_option("nn")
    assert page.inner_text(".causes") == "No failure matches."


@pytest.mark.parametrize("clipboard_api", [True, False])
def test_copy_buttons(show, clipboard_api):
    page = show(full_report())
    if not clipboard_api:
        page.evaluate("navigator.clipboard.writeText = undefined")
    page.locator(".command button").first.click()
    page.get_by_text("Copied").wait_for()
    assert clipboard(page) == "python -m pytest 'test_a.py::test_store'"
    page.locator(".tests > summary").first.click()
    page.get_by_text("Copy 2 test ids").click()
    page.locator(".tests").get_by_text("Copied").wait_for()
    assert clipboard(page) == "test_a.py::test_store\ntest_a.py::test_later"


def test_the_keyboard_reaches_a_traceback_and_the_search(show):
    page = show(full_report())
    for key in "jjjk":
        page.keyboard.press(key)
    assert "KeyError" in page.inner_text(":focus")
    for _ in range(4):
        if "with tracebacks" not in page.inner_text(":focus"):
            page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    page.get_by_text("Traceback of test_key").wait_for()
    page.keyboard.type("/test_key")
    assert page.get_by_role("searchbox").input_value() == "test_key"
    assert titles(page) == ["KeyError"]


@only_chromium
def test_both_themes_follow_the_system_switch_and_are_legible(show):
    groups = [Group(f"g{n}", failures=(failure(f"test_{n}"),)) for n in range(5)]
    report = replace(full_report(), groups=(*full_report().groups, *groups))
    background = "getComputedStyle(document.body).backgroundColor"
    light, dark = (show(report, color_scheme=scheme) for scheme in ("light", "dark"))
    for page in (light, dark):
        unfold(page)
        assert page.evaluate(LOWEST_CONTRAST) >= 4.5
    assert light.evaluate(background) != dark.evaluate(background)
    light.get_by_text("Switch theme").click()
    assert light.evaluate(background) == dark.evaluate(background)


@only_chromium
def test_without_scripts_the_causes_are_plain_text(show):
    shown = show(full_report(), java_script_enabled=False).inner_text("body")
    for text in ("Fail: 4 failures", "Missing results: cut.xml", "The device was lost (2 new)"):
        assert text in shown


@pytest.mark.parametrize("causes", [5, 5000])
def test_fifty_thousand_failures_stay_a_small_page_and_each_can_be_found(show, causes):
    groups = tuple(
        Group(f"g{at}", failures=tuple(failure(f"test_{n}_x") for n in range(at, 50_000, causes)))
        for at in range(causes)
    )
    page = show(Report(groups=groups, suites=PASSING))
    page.get_by_role("searchbox").fill("test_")
    assert page.get_by_role("status").inner_text() == "50,000 of 50,000 failures"
    assert page.locator("*").count() < 2500
    listed = page.locator(".failure, .cause").count()
    page.locator("button.more:visible").first.click()
    assert page.locator(".failure, .cause").count() > listed
    page.get_by_role("searchbox").fill("test_49999_x")
    page.get_by_text("Traceback of test_49999_x").wait_for()
