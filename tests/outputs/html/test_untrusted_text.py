"""Whatever a report says stays text. The `show` fixture fails on any error, dialog or request."""

from dataclasses import fields, is_dataclass, replace

import pytest

from tests.outputs.html.pages import clipboard, failure, full_report, unfold
from tests.parameters.grids import build_report, grid
from xputriage.model.causes import Group
from xputriage.model.report import Report

pytestmark = pytest.mark.browser

MARKUP = (
    "</script></pre></title><!--<script>alert(1)</script><img src=x onerror=alert(2)>"
    "\"' onfocus=alert(3) &amp; ${alert(4)} {title} \\u003c 測試 😀"
)
FIXED_WORDS = {"category", "status", "outcome", "reason", "execution", "step", "tests", "ending"}


def add_suffix(value, suffix):
    """Add text to every free-form string of a report."""
    if is_dataclass(value):
        names = {field.name for field in fields(value)} - FIXED_WORDS
        return replace(value, **{n: add_suffix(getattr(value, n), suffix) for n in names})
    if isinstance(value, dict):
        return {key + suffix: add_suffix(item, suffix) for key, item in value.items()}
    if isinstance(value, tuple):
        return tuple(add_suffix(item, suffix) for item in value)
    return value + suffix if isinstance(value, str) else value


def one_failure(name, **group):
    return Report(groups=(Group("g", failures=(failure(name),), **group),))


@pytest.mark.parametrize(
    ("engine", "scripts"), [("chromium", True), ("chromium", False), ("firefox", True)]
)
def test_markup_in_every_field_stays_text(show, scripts):
    page = show(add_suffix(full_report(), MARKUP), java_script_enabled=scripts)
    if scripts:
        unfold(page)
        assert f"test_a.py::test_store{MARKUP}" in page.inner_text(".failure")
    assert f"The device was lost{MARKUP}" in page.inner_text("body")
    assert page.locator("img, [onfocus], [onerror]").count() == 0
    assert page.locator("script:not([type])").count() == 1


def test_markup_and_property_names_as_parameters(show):
    values = ("<img src=x onerror=alert(1)>", "__proto__", "constructor")
    page = show(build_report(grid(lambda a, **_: a == "__proto__", a=values, b=values)))
    assert set(page.locator(".grid th.top").all_text_contents()) == set(values)
    assert page.locator("img").count() == 0


def test_only_web_addresses_become_links(show):
    links = ("javascript:alert(1)", "data:text/html,x", "//a.invalid", "https://a.invalid/b")
    page = show(one_failure("test_a", links=links))
    unfold(page)
    assert page.locator("a[target]").evaluate_all("a => a.map(a => a.href)") == [links[-1]]
    assert all(link in page.inner_text(".about") for link in links[:-1])


def test_a_command_is_copied_exactly(show):
    report = one_failure(f"test_a[{MARKUP}  `x`\t]")
    page = show(report)
    page.locator(".command button").click()
    page.get_by_text("Copied").wait_for()
    assert clipboard(page) == report.groups[0].example.reproduce


def test_invisible_characters_are_spelled_out_and_never_copied_into_a_command(show):
    page = show(one_failure("test_a[\x00\x1b[2J\r\u202e\ud800]"))
    unfold(page)
    assert r"test_a[\x00\x1b[2J\x0d\u202e\ud800]" in page.inner_text(".failure .id")
    assert page.locator(".command").count() == 0
    assert "The command holds control characters" in page.inner_text(".cause")


@pytest.mark.parametrize("width", [360, 1440])
def test_long_words_do_not_widen_the_page(show, width):
    cases = build_report(grid(lambda a, **_: a == 1, a=range(20), b=[c * 300 for c in "abc"]))
    for report in (add_suffix(full_report(), "W" * 500), cases):
        page = show(report, viewport={"width": width, "height": 800})
        unfold(page)
        assert page.evaluate("document.documentElement.scrollWidth") <= width
