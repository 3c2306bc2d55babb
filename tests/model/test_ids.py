import pytest
from hypothesis import given
from hypothesis import strategies as st

from xputriage.model.ids import NodeId, match_scopes


@given(st.text("ab:[]-/ ", max_size=12))
def test_parameters_may_hold_anything(text):
    test = NodeId.parse(f"a/test_b.py::TestC::test_d[{text}]")
    parts = test.file, test.classes, test.function, test.parameters
    assert parts == ("a/test_b.py", ["TestC"], "test_d", text)
    assert NodeId.parse(str(test)) == test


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
