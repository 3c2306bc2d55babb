from collections import Counter
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.parameters.grids import build_report, grid
from xputriage.outputs.html.grids import build_grids
from xputriage.parameters import add_conditions
from xputriage.parameters.contrast import Contrast

pytestmark = pytest.mark.slow

AXES = {"size": (16, 128, 32), "warps": (2, 4), "dtype": ("int8", "float16")}


def result(size, warps, dtype):
    if size == 128:
        return "bug" if dtype == "int8" else "other" if warps == 2 else "passed"
    return "skipped" if (size, warps, dtype) == (16, 4, "int8") else "passed"


def cell(page, **values):
    words = "".join(f'[title*="{name} = {value}"]' for name, value in values.items())
    return page.locator(f".grid td{words}")


def colour(locator):
    return locator.evaluate("node => getComputedStyle(node).backgroundColor")


@pytest.mark.browser
def test_cells_have_the_colour_and_letter_of_their_cause(show):
    page = show(build_report(grid(result, **AXES), names=AXES))
    bug, other = (cell(page, size=128, warps=2, dtype=dtype) for dtype in AXES["dtype"])
    assert (bug.inner_text(), other.inner_text()) == ("A", "B")
    badges = page.locator(".cause > summary .badge").all()
    assert [colour(bug), colour(other)] == list(map(colour, badges))
    assert colour(bug) != colour(other)
    kinds = page.locator(".grid td").evaluate_all("cells => cells.map(c => c.classList[0])")
    assert Counter(kinds) == {"failed": 3, "passed": 8, "skipped": 1}


@pytest.mark.browser
def test_a_case_that_the_input_lacks_is_not_drawn_as_a_pass(show):
    failing = grid(lambda **_: True, **AXES)
    del failing["test_x[32-4-int8]"]
    page = show(build_report(failing, names=AXES, failures_only=True))
    assert page.locator(".pictures .passed").count() == 0
    absent = cell(page, size=32, warps=4, dtype="int8")
    assert absent.get_attribute("title").endswith("not in the input")


@pytest.mark.browser
def test_one_failure_shows_in_a_cell_of_many_passes(show):
    axes = dict.fromkeys("abcd", range(8))
    page = show(build_report(grid(lambda **case: set(case.values()) == {3}, **axes), names=axes))
    assert page.locator(".grid .failed").get_attribute("title").endswith("1 failed (A), 63 passed")
    assert "linear-gradient" in page.locator(".grid .failed").get_attribute("style")
    assert "A cell holds 64 cases, whatever their c, d." in page.inner_text(".pictures")


@pytest.mark.browser
def test_keys_move_in_the_grid_and_open_a_cell_and_a_search_fades_the_rest(show):
    page = show(build_report(grid(result, **AXES), names=AXES))
    page.locator(".grid td").first.focus()
    for key in ("ArrowUp", "ArrowDown", "ArrowDown", "ArrowDown", "ArrowRight", "ArrowLeft"):
        page.keyboard.press(key)
    page.keyboard.press("Enter")
    assert page.inner_text(".picked .id") == "Btest_a.py::test_x[128-2-float16]"
    assert page.locator('.grid [tabindex="0"]').count() == 1
    page.get_by_role("searchbox").fill("int8")
    assert page.locator(".grid .faded").all_inner_texts() == ["B"]


@given(st.lists(st.integers(1, 7), min_size=1, max_size=4), st.randoms(use_true_random=True))
def test_every_case_is_counted_in_the_cell_that_has_its_values(sizes, rng):
    axes = {f"p{at}": range(size) for at, size in enumerate([4, *sizes])}
    full = grid(lambda **_: rng.choice(("bug", "other", "passed", "skipped")), **axes)
    results = {name: r for at, (name, r) in enumerate(full.items()) if at < 4 or rng.random() < 0.8}
    results |= dict.fromkeys(list(full)[-1:], "bug")
    report = build_report(results, names=axes)
    (drawn,) = build_grids(report)
    names = drawn["rowNames"] + drawn["columnNames"]

    def place(test):
        values = dict(zip(axes, test.partition("[")[2][:-1].split("-"), strict=True))
        return tuple(values[name] for name in names)

    ids = [failure.id for failure in report.failures()]
    found = Counter()
    for row, cells in zip(drawn["rows"], drawn["cells"], strict=True):
        for column, held in zip(drawn["columns"], cells, strict=True):
            for kind in ("passed", "skipped") if held else ():
                found[row + column, kind] += sum(held[kind].values())
            for number in held["failures"] if held else ():
                found[row + column, ids[number].partition("::")[2]] += 1
    wanted = ((place(n), r if r in ("passed", "skipped") else n) for n, r in results.items())
    assert +found == Counter(wanted)


def test_rows_that_are_left_out_are_counted():
    (drawn,) = build_grids(build_report(grid(lambda seed: seed % 4 == 0, seed=range(1000))))
    assert (len(drawn["rows"]), drawn["rowsLeftOut"], drawn["failingRowsLeftOut"]) == (200, 800, 50)


def test_tests_without_parameters_have_no_grid():
    assert build_grids(build_report({"test_a": "bug", "test_b": "bug", "test_c": "passed"})) == []


def test_the_order_of_grids_is_read_from_the_conditions(monkeypatch):
    small = grid(lambda size, **_: size == 16, **AXES)
    large = grid(lambda warps, **_: warps == 2, **AXES)
    results = small | {name.replace("test_x", "test_y"): r for name, r in large.items()}
    report = add_conditions(build_report(results), None)
    without_conditions = replace(report, groups=(replace(report.groups[0], conditions=()),))
    searched = build_grids(without_conditions)
    monkeypatch.delattr(Contrast, "describe")
    assert build_grids(report) == searched
    assert [drawn["test"] for drawn in searched] == ["test_y", "test_x"]
