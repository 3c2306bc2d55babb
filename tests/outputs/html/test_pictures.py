"""The grids and the picture of platforms, on a laptop and on a phone."""

from dataclasses import replace

import pytest

import xputriage
from tests.outputs.html.pages import (
    LAPTOP,
    NARROW_LAPTOP,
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
from tests.support import FIXTURES, junit, write
from xputriage.model.causes import Group
from xputriage.model.platform import UNNAMED_DEVICE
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


CARDS = {
    "Intel(R) Arc(TM) A750 Graphics": "Arc A750",
    "Intel(R) Arc(TM) A770 Graphics": "Arc A770",
    "Intel(R) Data Center GPU Max 1550": "Max 1550",
}


def three_cards(folder):
    """The last cases fail on the last card, so they are drawn last."""
    axes = {"m": range(8), "n": (16, 32), "k": range(5), "dtype": ("half", "int8")}
    cases = dict.fromkeys(CARDS, grid(lambda **_: None, **axes))
    cases[max(CARDS)] = grid(
        lambda m, dtype, **_: KEY if (m, dtype) == (7, "int8") else None, **axes
    )
    return triage_devices(folder, **cases)


def list_cards(page):
    return {text for text in page.locator(".grid th span").all_inner_texts() if text[0] in "AMI"}


@screens
def test_a_grid_of_three_cards_has_short_names_and_starts_at_its_failures(show, screen, tmp_path):
    page = show(three_cards(tmp_path), viewport=screen)
    if screen == PHONE:
        page.get_by_text("Pictures: ").click()
    page.locator(".scroll:has(.grid)").evaluate("node => node.scrollIntoView()")
    settle(page)
    assert list_cards(page) == set(CARDS.values())
    assert all(map(is_in_view, page.locator(".grid .failed").all()))
    page.locator(".scroll:has(.grid)").evaluate("node => node.scrollTo(0, 0)")
    page.get_by_text("for 10 more failing cells").wait_for()


def test_a_grid_that_is_filtered_to_one_card_has_only_that_cards_cells(show, tmp_path):
    page = show(three_cards(tmp_path))
    page.get_by_label("Filter by device").select_option("Max 1550")
    page.get_by_text("Show grid").click()
    settle(page)
    assert list_cards(page) == {"Max 1550"}
    assert page.locator(".grid td").count() == page.locator(".grid :is(.passed, .failed)").count()
    assert page.locator(".grid td").count() == 160
    assert all(map(is_in_view, page.locator(".grid .failed").all()))


@screens
def test_a_card_leads_to_its_failures_in_a_folded_grid(show, screen):
    cases = {}
    for name in "abcdef":
        own = grid(lambda m, name=name, **_: name if m == 39 else False, m=range(40), n=range(3))
        cases |= {test.replace("test_x", f"test_{name}"): result for test, result in own.items()}
    page = show(build_report(cases), viewport=screen)
    for at in (5, 3, 4, 0):
        card = page.locator(".cause").nth(at)
        card.evaluate("card => card.open = true")
        card.get_by_text("Show grid").click()
        settle(page)
        assert is_in_view(page.locator(".pictures summary:focus"))
        assert is_in_view(page.locator(".card:has(:focus) .grid .failed").first)
        assert page.inner_text(".card:has(:focus) .grid .failed") == "ABCDEF"[at]


@pytest.mark.parametrize("key", ["j", "Shift+Tab"])
def test_the_drawer_does_not_cover_a_cause_that_gets_the_focus(show, key):
    page = show(wide_grid(), viewport=NARROW_LAPTOP)
    page.locator(".grid .failed").first.click()
    for _ in range(5):
        page.keyboard.press(key)
    settle(page)
    assert is_in_view(page.locator(".causes :focus"))


@pytest.mark.parametrize("classname", ["tests.test_a", "python.tests.test_a"])
def test_a_cell_of_other_errors_opens_those_failures(show, tmp_path, classname):
    triage_devices(tmp_path, A770=FLEET["A770"], PVC={})
    write(tmp_path / "run/PVC/unit.xml", junit({"test_a": OTHER, "test_c": OTHER}, classname))
    page = show(xputriage.triage(tmp_path / "run"))
    page.locator(".matrix tr", has_text="KeyError").get_by_text("1 other error").click()
    settle(page)
    [text] = page.locator(".picked .failure").all_inner_texts()
    assert "::test_a" in text
    assert OTHER in text


def test_a_report_that_is_cut_short_has_no_result(show, tmp_path):
    cases = {"test_a": None, "test_b": None, "test_c": KEY}
    triage_devices(tmp_path, A770=cases, B580={"test_a": None}, PVC=cases)
    write(tmp_path / "run/PVC/unit.xml", junit(cases).partition("test_b")[0])
    page = show(xputriage.triage(tmp_path / "run"))
    assert matrix(page) == [["1 fail", "1 not run", "1 no result"]]
    assert "did not run on B580; has no result on PVC" in page.inner_text(".cause")


def test_identical_files_in_folders_with_no_device_are_each_folders(show, tmp_path):
    for folder, cases in FLEET.items():
        write(tmp_path / folder / "dot.xml", (FIXTURES / "h100/dot.xml").read_text("utf-8"))
        write(tmp_path / folder / "unit.xml", junit(cases))
    page = show(xputriage.triage(*(tmp_path / folder for folder in FLEET)))
    assert page.locator(".matrix .top").all_inner_texts() == list(FLEET)
    assert "95 failures" in page.inner_text("h1")
    assert len(set(matrix(page)[0])) == 1


def test_an_unnamed_platform_has_one_name(show, tmp_path):
    cases = grid(lambda m, **_: KEY if m == 1 else None, m=range(3), n=range(2))
    write(tmp_path / "run/other/unit.xml", junit(cases))
    report = triage_devices(tmp_path, A770=dict.fromkeys(cases))
    page = show(report)
    unfold(page)
    for part in ("select", ".matrix thead", ".grid", ".cause .tags", ".failure .id", ".tables"):
        assert UNNAMED_DEVICE in page.text_content(part)
    assert f"fails on {UNNAMED_DEVICE}" in xputriage.render(report, "markdown")
