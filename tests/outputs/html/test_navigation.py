"""Leaving and coming back, links, keys and long lists."""

from dataclasses import replace

import pytest

from tests.outputs.html.pages import (
    click_to_copy,
    full_report,
    is_in_view,
    many_causes,
    search,
    settle,
    titles,
    triage_devices,
)
from tests.support import write
from xputriage import outputs
from xputriage.model.problems import Problem

pytestmark = pytest.mark.browser


def read_view(page):
    settle(page)
    return page.inner_text("body"), page.evaluate("""() => [
      Math.round(scrollY),
      document.documentElement.dataset.theme,
      [...document.querySelectorAll("input, select")].map((control) => control.value),
      document.querySelector("td[aria-selected]")?.title,
    ]""")


def test_back_and_reload_return_to_the_same_view(show, tmp_path):
    cases = {f"test_x[{a}-{b}]": "KeyError: 'x'" for a in range(12) for b in ("int8", "half")}
    cases |= {f"test_y[{n}]": "KeyError: 'x'" for n in range(50)}
    page = show(triage_devices(tmp_path, A770=cases, B580=cases))
    page.get_by_text("Switch theme").click()
    search(page, "test_")
    page.get_by_label("Filter by device").select_option("B580")
    page.locator(".grid .failed:not(.faded)").first.click()
    page.locator(".tests .more").evaluate("button => button.click()")
    page.locator(".tests .failure").nth(30).evaluate("row => row.open = true")
    settle(page)
    page.evaluate("scrollTo(0, 1100)")
    before = read_view(page)
    assert "74 of 148 failures" in before[0]
    assert before[1][:3] == [1100, "dark", ["test_", "B580"]]
    page.reload()
    assert read_view(page) == before
    page.goto(write(tmp_path / "other.html", "<!doctype html><meta charset=utf-8>Away").as_uri())
    page.go_back()
    assert read_view(page) == before
    assert len(click_to_copy(page.get_by_role("search").get_by_text("Copy 74")).splitlines()) == 74


def test_a_filter_that_a_rewritten_page_lacks_hides_nothing(show, tmp_path):
    outputs.save(full_report(), path := tmp_path / "report.html")
    page = show(path)
    page.get_by_label("Filter by device").select_option("B580")
    settle(page)
    outputs.save(many_causes(2), path)
    page.reload()
    assert titles(page) == ["g0", "g1"]


def test_a_copied_link_marks_its_cause_and_a_dead_one_says_so(show):
    page = show(full_report())
    search(page, "fft")
    link = click_to_copy(page.get_by_text("Copy link"))
    assert link == f"{page.url}#no-op"
    search(page, "KeyError")
    settle(page)
    page.goto(link)
    for _ in ("from the open page", "on loading"):
        settle(page)
        assert titles(page) == ["Operator missing", "The device was lost", "KeyError"]
        assert page.locator(".cause[open]").count() == 1
        assert is_in_view(page.locator(".cause.linked[open] .tag.linked"))
        assert page.get_by_role("alert").count() == 0
        page.reload()
    page = show(full_report(), "#fixed-long-ago")
    assert "This report has no cause fixed-long-ago" in page.get_by_role("alert").inner_text()
    assert page.locator(".cause.linked, .cause[open]").count() == 0


def test_j_goes_past_the_causes_that_are_drawn(show):
    page = show(many_causes(42))
    page.locator(".cause > summary").nth(38).focus()
    reached = []
    for key in "jjjjk":
        page.keyboard.press(key)
        reached.append(page.inner_text(":focus h3"))
    assert reached == ["g39", "g40", "g41", "g41", "g40"]
    assert is_in_view(page.locator(":focus"))


def test_escape_and_enter_leave_the_search_box(show):
    page = show(full_report())
    page.keyboard.type("/test_key")
    page.keyboard.press("Enter")
    assert page.inner_text(":focus h3") == "KeyError"
    page.keyboard.press("/")
    page.keyboard.press("Escape")
    page.keyboard.press("j")
    assert page.inner_text(":focus h3") == "The device was lost"
    assert page.get_by_role("searchbox").input_value() == ""


def test_a_late_show_more_adds_no_more_than_an_early_one(show):
    page = show(many_causes(1, size=3000))
    page.locator(".tests > summary").click()
    added = page.locator(".tests .more").evaluate("""(button) => Array.from({ length: 9 }, () => {
      const before = button.previousSibling.childElementCount;
      button.click();
      return button.previousSibling.childElementCount - before;
    })""")
    assert added == [20, 40, *[80] * 7]


def test_reload_keeps_the_focus_and_j_goes_on_from_what_is_in_view(show):
    page = show(many_causes(60))
    page.get_by_text("Show more (20 left)").press("Enter")
    page.keyboard.type("jj")
    before = read_view(page)
    page.reload()
    assert read_view(page) == before
    page.keyboard.press("j")
    assert page.inner_text(":focus h3") == "g43"
    for key, at, reached in (("j", 20, "g20"), ("k", 50, "g49")):
        page.locator(".cause").nth(at).evaluate("card => card.scrollIntoView()")
        settle(page)
        page.reload()
        settle(page)
        page.keyboard.press(key)
        assert page.inner_text(":focus h3") == reached


def test_the_last_show_more_hands_the_focus_to_what_it_added(show, tmp_path):
    cases = {f"test_{n}": f"Kind{chr(65 + n)}Error: x" for n in range(10)}
    report = triage_devices(tmp_path, A770=cases, B580=cases)
    problems = tuple(Problem(f"file{n}.xml", "It is cut short.") for n in range(60))
    page = show(replace(report, problems=problems[:6], warnings=problems))
    page.get_by_text("60 warnings").click()
    for part, added in ((".alert", "file5"), (".platforms", "1 fail"), (".tables", "file50")):
        page.locator(f"{part} .more").press("Enter")
        assert page.locator(f"{part} .more").is_hidden()
        assert added in page.inner_text(f"{part} :focus")
        assert is_in_view(page.locator(":focus"))
