import pytest

from xputriage.model.ids import NodeId
from xputriage.model.matching import (
    NameIndex,
    find_suites,
    find_unwritten_sources,
    is_same_test,
    match_scopes,
    match_suite_names,
    match_suites,
    split_named_path,
    split_path,
    split_scope,
)
from xputriage.model.results import Suite


def make_index(*names, split=split_scope):
    index = NameIndex(split)
    for name in names:
        index.add(name, name)
    return index


def make_suite(name, *tests, **fields):
    return Suite(name, tests={"t.py": dict.fromkeys(tests, "passed")}, **fields)


def may_be_renamed(one, other):
    return "distinct" not in (one, other)


def test_a_name_is_found_by_whole_parts_of_its_ending():
    index = make_index("a/t.py::C", "t.py::C", "at.py::C")
    assert index.find_equal("t.C") == ["t.py::C"]
    assert index.find_longer("t.C") == ["a/t.py::C", "t.py::C"]
    assert index.find_shorter("x/a/t.py::C") == ["a/t.py::C", "t.py::C"]


@pytest.mark.parametrize("name", ["", ".py", "::"])
def test_a_name_with_no_parts_is_the_ending_of_nothing(name):
    index = make_index("t.py")
    assert index.find_longer(name) == index.find_shorter(name) == index.find_nearest(name) == []


def test_an_item_is_found_once_by_its_name_and_its_alias():
    index = NameIndex()
    index.add("test/t.py::C", "item", alias="pkg.t.C")
    assert index.find_longer("t.C") == index.find_longer("pkg.t.C") == ["item"]
    assert index.find_equal("pkg.t.C") == []


@pytest.mark.parametrize(
    ("name", "expected"),
    [("a/t.py", "a/t.py"), ("x/b/t.py", "b/t.py"), ("t.py", None), ("a.t", None)],
)
def test_a_name_that_fits_several_items_finds_none(name, expected):
    index = make_index("a/t.py", "x/a/t.py", "b/t.py", "b/t.py", split=split_path)
    assert index.find_only(name) == expected


def test_the_nearest_names_share_the_most_folders():
    index = make_index("x/nn/t.py", "x/fx/t.py", "./t.py", split=split_named_path)
    assert index.find_nearest("y/nn/t.py") == ["x/nn/t.py"]
    assert len(index.find_nearest("./t.py")) == 3
    assert index.find_nearest("x/nn/u.py") == []


@pytest.mark.parametrize(
    ("other", "expected"),
    [("t.py::f", True), ("s/a/t.py::f", True), ("b/t.py::f", False), ("a/t.py::g", False)],
)
def test_a_test_is_the_same_wherever_its_path_starts(other, expected):
    assert is_same_test(NodeId.parse("a/t.py::f"), NodeId.parse(other)) is expected


@pytest.mark.parametrize(
    ("these", "those", "expected"),
    [
        (["t.py::A", "t.py::B"], ["s/t.py::A"], {"t.py::A": "s/t.py::A", "t.py::B": "s/t.py::B"}),
        (["t.py"], ["a/t.py", "b/t.py"], {}),
        (["a/t.py"], ["b/t.py"], {}),
        (["t.py", "a/t.py"], ["a/t.py"], {}),
    ],
)
def test_two_paths_pair_up_if_one_ends_in_the_other_and_no_third_fits(these, those, expected):
    assert match_scopes(these, those) == expected


def test_another_suite_stands_in_only_where_none_has_the_name():
    assert match_suite_names("a", {"a", "b"}, may_be_renamed) == {"a"}
    assert match_suite_names("a", {"b", "c", "distinct"}, may_be_renamed, taken={"c"}) == {"b"}
    suites = [make_suite("b"), make_suite("distinct")]
    assert find_suites("a", suites, may_be_renamed) == suites[:1]


def test_suites_are_matched_by_platform_and_folder_and_then_by_shared_tests():
    earlier = [
        make_suite("unit", "a", device="B580", folder="monday/x"),
        make_suite("unit", "a", device="B580", folder="monday/y"),
        make_suite("unit", "a", device="Max 1550", folder="monday/x"),
        make_suite("old", "b"),
    ]
    suites = [
        make_suite("unit", "a", device="B580", folder="tuesday/x"),
        make_suite("renamed", "b"),
        make_suite("distinct", "b"),
        make_suite("added", "c"),
    ]
    matches = match_suites(suites, earlier, may_be_renamed)
    assert [matches[suite.key] for suite in suites] == [earlier[:1], earlier[3:], [], []]


def test_a_file_of_another_folder_does_not_make_up_for_a_damaged_one():
    damaged, before = ["card1/unit.xml"], ["card0/unit.xml"]
    assert find_unwritten_sources(damaged, before, before) == damaged
    assert find_unwritten_sources(damaged, before, [*before, *damaged]) == []
