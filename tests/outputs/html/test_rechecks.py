from dataclasses import replace

import pytest

from tests.outputs.html.pages import PHONE, click_to_copy, failure, is_in_view, unfold
from xputriage.model.causes import Group, Suspect
from xputriage.model.kernels import Launch
from xputriage.model.report import Recheck, Report
from xputriage.model.signature import Signature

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
    assert tags[:2] == ["re-check confirmed for 1 of 3 tests", "re-check refuted for 2 of 3 tests"]
    first, second = page.locator(".recheck").all()
    for text in (
        "For test_a.py::test_a",
        "ran on B580",
        "last 32 values. repro_a.py shows it",
        "error nan",
    ):
        assert text in first.inner_text()
    assert "refuted for 2 of 3 tests" in second.inner_text()
    assert "import torch" not in first.inner_text()
    first.get_by_text("Stand-alone script").click()
    assert click_to_copy(first.get_by_role("button")) == SCRIPT
    # Unlike a traceback, a script opens at its start.
    assert first.locator("pre").evaluate("pre => getComputedStyle(pre).display") == "block"
    assert click_to_copy(second.get_by_role("button")) == PATCH
    assert is_in_view(second.locator("pre"))
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]


def large_cause(**fields):
    return Group("g", failures=tuple(failure(f"test_{n}", **fields) for n in range(92)))


@pytest.mark.parametrize(
    ("fields", "words", "is_green"),
    [
        ({}, "refuted", True),
        ({"tests": ("test_a.py::test_0",)}, "refuted for 1 of 92 tests", False),
        ({"same_device": False}, "refuted on another device", False),
        ({"probe": "kernel", "facts": {"verdict": "not-the-compiler"}}, "refuted", False),
    ],
)
def test_green_is_only_for_a_recheck_that_clears_the_whole_cause(show, fields, words, is_green):
    recheck = replace(RAN, outcome="refuted", **fields)
    page = show(Report(groups=(large_cause(),), rechecks=(recheck,)))
    assert page.inner_text(".cause > summary .tag") == f"re-check {words}"
    assert (page.locator(".tag.refuted").count() > 0) == is_green


def test_a_cause_shows_its_kernel_verdict_bundle_and_suspects(show):
    name = "scan<img src=x onerror=alert(1)>"
    subject = "Fix `<b>scan</b>` and ` more, in a subject that is longer than a terminal's line"
    failing = Launch(name, "ops.py:12", (4,), {"BLOCK": "128"}, warps=8, ending="raised")
    group = replace(
        large_cause(kernels=(Launch("fill"), failing), signature=Signature(kernel=name)),
        suspects=(Suspect("4f2a9c0d" * 5, subject, "changes `scan`"),),
    )
    facts = {"verdict": "out-of-bounds", "kernel": name, "location": "ops.py:14"}
    kernel = replace(
        RAN,
        probe="kernel",
        detail="A load reads 32 values past the end of `x`.",
        facts=facts,
        tests=("test_a.py::test_0",),
        bundle="bundles/scan",
    )
    layers = replace(kernel, probe="layers", detail="", facts={"setting": "A=0"}, bundle="")
    page = show(Report(groups=(group,), rechecks=(kernel, layers)), viewport=PHONE)

    def read_row(label):
        return page.locator(f".cause > .body > dl > dt:text-is('{label}') + dd").inner_text()

    assert f"{name} at ops.py:12 raised" in read_row("Kernel")
    assert "BLOCK=128" in read_row("Kernel")
    assert f"4f2a9c0d4f {subject}" in read_row("Suspects")
    assert "bundles/scan" in read_row("Bundle")
    verdict = f"out of bounds, in {name} at ops.py:14"
    for text in (verdict, "32 values", "for 1 of 92 tests", "test_a.py::test_0", "with A=0"):
        assert text in read_row("Re-check")
    page.locator(".cause > summary").click()
    assert verdict in page.inner_text(".cause > summary")
    unfold(page)
    assert "Launched\nfill" in page.inner_text(".failure").replace("\n\n", "\n")
    assert page.locator("img, .cause b").count() == 0
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]
