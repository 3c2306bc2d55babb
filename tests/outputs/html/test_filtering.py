"""Every part of the page follows the search and the filters, and its labels are true."""

from dataclasses import replace

import pytest

from tests.grouping.test_titles import NO_KERNEL
from tests.outputs.html.pages import (
    click_to_copy,
    failure,
    full_report,
    is_in_view,
    many_causes,
    search,
    settle,
    titles,
    triage_devices,
)
from tests.reproduce.test_batches import CASES, FAILING, NAME, SUITE
from tests.reproduce.test_commands import needs_bash, run_by
from tests.support import write
from xputriage.model.causes import Group
from xputriage.model.report import Report

pytestmark = pytest.mark.browser

KEY = "KeyError: 'x'"


def row(page, label):
    return page.locator(f".cause > .body > dl > dt:text-is('{label}') + dd").first


def test_a_search_while_scrolled_down_shows_results_from_the_top(show):
    page = show(many_causes(40, size=2))
    page.evaluate("scrollTo(0, 2000)")
    page.keyboard.type("/test")
    settle(page)
    assert is_in_view(page.locator(".cause h3").first)


def test_an_operators_tests_come_first_and_the_match_is_marked(show):
    close = "Not close\nGreatest absolute difference: 1"
    tests = [failure(f"test_{name}", message=close) for name in ("add", "fabs", "abs_int8", "mul")]
    others = tuple(failure(f"test_sum_{n}", message=close) for n in range(9))
    page = show(
        Report(groups=(Group("large", failures=others), Group("small", failures=(*tests,))))
    )
    search(page, "ABS")
    assert titles(page) == ["small", "large"]
    rows = page.locator(".cause").first.locator(".failure > summary")
    names = [text.partition("::")[2] for text in rows.locator(".id").all_inner_texts()]
    assert names == ["test_abs_int8", "test_fabs", "test_add", "test_mul"]
    assert [row.locator("mark").first.inner_text() for row in rows.all()] == ["abs"] * 4
    assert rows.last.locator(".excerpt").inner_text() == "Greatest absolute difference: 1"
    page.get_by_label("Whole words only (1)").click()
    assert page.get_by_role("status").inner_text() == "1 of 13 failures"


def test_one_button_copies_all_that_match_and_one_clears(show):
    page = show(full_report())
    search(page, "broke")
    page.get_by_label("Filter by device").select_option("A770")
    ids = click_to_copy(page.get_by_role("search").get_by_text("Copy 3 test ids")).splitlines()
    assert sorted(ids) == [f"test_a.py::test_{name}" for name in ("fft", "later", "store")]
    page.get_by_text("Clear filters").click()
    assert len(titles(page)) == 3
    assert page.get_by_role("searchbox").input_value() == ""
    assert page.get_by_label("Filter by device").input_value() == "Any device"
    assert page.get_by_role("search").get_by_role("button").count() == 0


def test_where_commands_and_grid_follow_the_filter(show, tmp_path):
    names = [f"test_x[{size}-{dtype}]" for size in (1, 2, 3) for dtype in ("half", "int8")]
    a770 = dict.fromkeys(names, KEY) | {f"test_y[{n}]": "OSError: y" for n in range(3)}
    b580 = {name: KEY if "int8" in name and "1" not in name else None for name in names}
    page = show(triage_devices(tmp_path, A770=a770, B580=b580))
    grids = page.locator(".pictures .card:not(.platforms) h3")
    assert grids.all_inner_texts() == ["test_x", "test_y"]
    page.get_by_label("Filter by device").select_option("B580")
    page.get_by_text("Run 2 matching tests").click()
    settle(page)
    assert (row(page, "Where").inner_text(), row(page, "Device").inner_text()) == (
        "test_x (2)",
        "B580",
    )
    two, three = (f"'tests/test_a.py::test_x[{size}-int8]'" for size in (2, 3))
    assert row(page, "Run").locator("pre").inner_text() == f"python -m pytest {two}"
    assert page.inner_text(".run pre") == f"python -m pytest {two} {three}"
    assert grids.all_inner_texts() == ["test_x"]
    assert [page.locator(f".grid .{kind}").count() for kind in ("failed", "passed")] == [2, 4]
    search(page, "[3-")
    assert row(page, "Where").inner_text() == "tests/test_a.py::test_x[3-int8]"
    assert page.locator(".grid .faded").get_attribute("title").endswith("outside the filter")
    assert "1 failed outside the filter" in page.inner_text(".legend")


@needs_bash
def test_run_all_and_run_matching_run_exactly_their_tests(show, tmp_path):
    write(tmp_path / "tests/test_a.py", SUITE)
    cases = {f"{NAME}[{case}]": None if n % 2 else KEY for n, case in enumerate(CASES)}
    page = show(triage_devices(tmp_path, A770=cases | {f"{NAME}[none]": None}))
    page.get_by_text("Run all 80").click()
    every = click_to_copy(page.locator(".run .lines button"))
    assert "One line that runs other tests too" in page.inner_text(".run")
    search(page, "1")
    some = [test for test in FAILING if "1" in test]
    page.get_by_text(f"Run {len(some)} matching tests").click()
    *batches, matching = run_by(
        [every, click_to_copy(page.locator(".run button"))], tmp_path, tmp_path
    )
    assert sorted(test for batch in batches for test in batch) == FAILING
    assert sorted(matching) == some


def test_the_lines_of_a_filter_fit_a_command_line(show, tmp_path):
    page = show(triage_devices(tmp_path, A770={f"test_x[{n}]": KEY for n in range(3000)}))
    search(page, "1")
    page.locator(".run > summary").click()
    lines = page.inner_text(".run pre").splitlines()
    assert (len(lines), max(map(len, lines)) < 32_767) == (2, True)
    assert sum(line.count("::") for line in lines) == sum("1" in str(n) for n in range(3000))


def test_labels_count_tests_tracebacks_and_what_runs(show):
    a, b = failure("test_a"), failure("test_b", traceback="", follows="test_a.py::test_a")
    failures = (a, b, replace(a, device="B580", traceback=""), failure("test_c", traceback=""))
    page = show(Report(groups=(Group("g", failures=failures, reproduce="pytest -k 'a or c'"),)))
    page.get_by_text("Run 2 of 3").click()
    page.get_by_text("Tests that only follow a lost device are left out.").wait_for()
    page.get_by_text("3 tests, 4 failures, 1 with tracebacks").click()
    ids = click_to_copy(page.get_by_text("Copy 3 test ids")).splitlines()
    assert sorted(ids) == [f"test_a.py::test_{name}" for name in "abc"]


def test_two_causes_never_share_a_title(show, tmp_path):
    assert len(set(titles(show(triage_devices(tmp_path, A770=NO_KERNEL))))) == 3
