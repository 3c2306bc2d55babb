"""The grids and the picture of platforms, on a laptop and on a phone."""

from dataclasses import replace

import pytest

import xputriage
from tests.outputs.html.pages import (
    LAPTOP,
    PHONE,
    failure,
    is_in_view,
    many_causes,
    search,
    settle,
    triage_devices,
    unfold,
)
from tests.outputs.html.test_page import LOWEST_CONTRAST
from tests.parameters.grids import build_report, grid
from tests.support import junit, write
from xputriage.model.causes import Group
from xputriage.model.report import Report

pytestmark = pytest.mark.browser
screens = pytest.mark.parametrize("screen", [LAPTOP, PHONE], ids=["laptop", "phone"])

AXES = {"layout": [f"blocked_layout_of_kind_{n}" for n in range(40)], "size": range(100, 124)}
KEY, OTHER = "KeyError: 'x'", "OSError: y"
FLEET = {
    "A770": {"test_a": KEY, "test_b": KEY, "test_c": None},
    "B580": {"test_a": None, "test_b": "skip", "test_c": OTHER},
    "PVC": {"test_a": KEY, "test_b": OTHER},
}


def wide_grid():
    """On two devices, and with many other causes."""
    cases = grid(lambda size, **_: size % 2 == 1, **AXES)
    report = build_report(cases, cases, names=AXES)
    return replace(report, groups=report.groups + many_causes(45).groups)


def open_grid(show, screen):
    page = show(wide_grid(), viewport=screen)
    if screen == PHONE:
        assert is_in_view(page.get_by_text("Pictures: "))
        page.get_by_text("Pictures: ").click()
    settle(page)
    return page


@screens
def test_a_picked_cell_is_marked_and_its_failures_are_in_view(show, screen):
    page = open_grid(show, screen)
    for at in (0, 100, -1):
        cell = page.locator(".grid .failed").nth(at)
        cell.evaluate("cell => cell.scrollIntoView({block: 'end', inline: 'nearest'})")
        cell.click()
        settle(page)
        assert cell.get_attribute("aria-selected") == "true"
        assert page.locator("[aria-selected]").count() == 1
        assert is_in_view(cell)
        assert is_in_view(page.locator(".picked .failure > summary").first)
    assert "test_x[blocked_layout_of_kind_39-123]" in page.inner_text(".picked")
    page.keyboard.press("Escape")
    assert page.locator(".picked, [aria-selected]").count() == 0


@screens
def test_every_cell_of_a_wide_grid_can_be_seen_with_its_labels(show, screen):
    page = open_grid(show, screen)
    assert is_in_view(page.locator(".grid td").first)
    assert page.get_by_text("Scroll sideways").is_visible()
    cells = page.locator(".grid tbody tr").last.locator("td")
    for start, key, end in ((-2, "ArrowRight", -1), (1, "ArrowLeft", 0)):
        cells.nth(start).focus()
        page.keyboard.press(key)
        assert is_in_view(cells.nth(end))
        assert is_in_view(page.locator(".grid tbody th").last)
    assert page.evaluate("document.documentElement.scrollWidth") <= screen["width"]


def test_a_card_leads_to_its_grid_on_a_phone(show):
    page = show(wide_grid(), viewport=PHONE)
    page.get_by_text("Show grid").click()
    settle(page)
    assert is_in_view(page.locator(".grid td").first)


def test_a_traceback_wraps_on_a_phone(show):
    traced = failure("test_a", traceback="File " + "deep/" * 80)
    page = show(Report(groups=(Group("g", failures=(traced,)),)), viewport=PHONE)
    unfold(page)
    assert page.locator(".long pre").evaluate("pre => pre.scrollWidth <= pre.clientWidth")


def matrix(page):
    rows = page.get_by_role("grid", name="Causes by platform").locator("tbody tr").all()
    return [[" ".join(t.split()) for t in row.locator("td").all_inner_texts()] for row in rows]


def test_platforms_read_without_colour_and_follow_the_filter(show, tmp_path):
    page = show(triage_devices(tmp_path, **FLEET))
    assert page.locator(".matrix .top").all_inner_texts() == list(FLEET)
    assert matrix(page) == [
        ["2 fail", "1 pass 1 skip", "1 fail 1 other error"],
        ["1 other error 1 pass", "1 fail 1 skip", "1 fail 1 not run"],
    ]
    assert "Platforms\nfails on A770; 1 fails and 1" in page.locator(".cause").first.inner_text()
    search(page, "::test_a")
    assert matrix(page) == [["1 of 2 fail", "1 pass 1 skip", "1 fail 1 other error"]]
    page.get_by_label("Filter by device").select_option("PVC")
    assert page.locator(".matrix .outside").all_inner_texts() == ["2 fail"]
    page.locator(".matrix td").last.click()
    assert page.locator(".picked .id").all_text_contents() == ["Atests/test_a.py::test_aPVC"]
    for _ in ("light", "dark"):
        assert page.evaluate(LOWEST_CONTRAST) >= 4.5
        page.get_by_text("Switch theme").click()


def test_one_platform_has_no_picture_but_says_what_the_reference_did(show, tmp_path):
    triage_devices(tmp_path, A770=FLEET["A770"])
    write(tmp_path / "cuda/gpu.txt", "H100")
    write(tmp_path / "cuda/unit.xml", junit({"test_a": None, "test_b": None}))
    page = show(xputriage.triage(tmp_path / "run", reference=[tmp_path / "cuda"]))
    assert page.locator(".platforms").count() == 0
    assert "Platforms" not in page.inner_text(".cause")
    assert "Reference\nOurs: passes on H100" in page.inner_text(".cause")
