"""An uncaught C++ exception is classified by its `what():` line."""

import pytest

from tests.support import junit, write
from xputriage import triage

TERMINATE = "terminate called after throwing an instance of 'std::runtime_error'\n  what():  "
# As written when every such exception was an abort.
RELEASED_LIST = (
    "--deselect=# The process aborted [errors: 8c368] [cause: abort-705980b7-510952a2]\n"
    "--deselect=test_m0.py::test_a0\n"
)


@pytest.mark.parametrize(
    ("text", "category"),
    [
        ("Make sure that ZES_ENABLE_SYSMAN=1 is set", "environment"),
        ("grid should be less than 65536", "resource-limit"),
        ("map::at", "crash"),
    ],
)
def test_the_text_decides_and_a_list_keeps_matching(tmp_path, text, category):
    report = write(tmp_path / "report.xml", junit({"test_a0": TERMINATE + text}, "test_m0"))
    (failure,) = triage(report, known=write(tmp_path / "list.txt", RELEASED_LIST)).failures()
    assert (failure.category, failure.status) == (category, "known")


def test_an_abort_quotes_a_text_that_no_rule_knows(pack):
    match = pack.diagnose(TERMINATE + "the frobnicator jammed")
    assert match.rule.id == "abort"
    assert "the frobnicator jammed" in match.description.why
