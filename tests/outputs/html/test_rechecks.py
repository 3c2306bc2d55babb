from dataclasses import replace

import pytest

from tests.outputs.html.pages import PHONE, click_to_copy, failure, is_in_view
from xputriage.model.causes import Group
from xputriage.model.report import Recheck, Report

pytestmark = pytest.mark.browser

PATCH = (
    'DecorateInfo(\n    toleranceOverride({torch.half: tol(atol=2e-3, rtol=0)}),\n    "TestX",\n)'
)
SCRIPT = "import torch\n\n" + "".join(f"if x[{n}] < 1:\n\tcheck({n})\n" for n in range(60))
RAN = Recheck("accuracy", "g", "B580", "confirmed", "", "ran", True)


def test_each_accuracy_verdict_has_its_tolerance_or_script_to_copy(show):
    wrong = replace(
        RAN,
        detail="test_a is wrong in its last 32 values.",
        advice="`repro_a.py` shows it without the test.",
        facts={"verdict": "wrong", "error": float("nan")},
        script=SCRIPT,
        tests=("test_a.py::test_a",),
    )
    tests = ("test_a.py::test_b", "test_a.py::test_c")
    rounding = replace(RAN, outcome="refuted", detail="It only rounds.", patch=PATCH, tests=tests)
    group = Group("g", failures=tuple(failure(f"test_{name}") for name in "abc"))
    page = show(Report(groups=(group,), rechecks=(wrong, rounding)), viewport=PHONE)
    tags = page.locator(".cause > summary .tag").all_inner_texts()
    assert tags[:2] == ["re-check confirmed", "re-check refuted"]
    first, second = page.locator(".recheck").all()
    for text in ("for 1 test, ran on B580", "last 32 values. repro_a.py shows it", "error nan"):
        assert text in first.inner_text()
    assert "for 2 tests, ran on B580" in second.inner_text()
    assert "import torch" not in first.inner_text()
    first.get_by_text("Stand-alone script").click()
    assert click_to_copy(first.get_by_role("button")) == SCRIPT
    # Unlike a traceback, a script opens at its start.
    assert first.locator("pre").evaluate("pre => getComputedStyle(pre).display") == "block"
    assert click_to_copy(second.get_by_role("button")) == PATCH
    assert is_in_view(second.locator("pre"))
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]
