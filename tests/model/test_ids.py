from hypothesis import given
from hypothesis import strategies as st

from xputriage.model.ids import NodeId


@given(st.text("ab:[]-/ ", max_size=12))
def test_parameters_may_hold_anything(text):
    test = NodeId.parse(f"a/test_b.py::TestC::test_d[{text}]")
    parts = test.file, test.classes, test.function, test.parameters
    assert parts == ("a/test_b.py", ["TestC"], "test_d", text)
    assert NodeId.parse(str(test)) == test
