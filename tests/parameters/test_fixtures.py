"""Conditions on recorded runs, checked against the XML with none of the product's readers."""

import re
from xml.etree import ElementTree

import pytest

from tests.parameters.grids import check, evaluate_condition
from tests.support import FIXTURES, triage_json

pytestmark = pytest.mark.slow

A770 = (
    *("num_ctas", "M", "N", "K", "num_warps", "col_a", "col_b", "epilogue", "input_precision"),
    *("in_dtype", "out_dtype", "kpack"),
)
RUNS = {
    "replay": ("replay/run/language.xml", A770),
    "h100": ("h100/dot.xml", ("m", "n", "k", "stages", "dtype")),
}


def fields(test, names):
    return dict(zip(names, test.partition("[")[2][:-1].split("-"), strict=True))


def texts(report):
    return [condition["text"] for group in report["groups"] for condition in group["conditions"]]


@pytest.mark.parametrize("named", [True, False])
@pytest.mark.parametrize("run", RUNS)
def test_every_cause_has_a_short_and_true_condition(run, named):
    path, names = RUNS[run]
    report = triage_json(FIXTURES / path, *(["--root", FIXTURES / run / "suite"] if named else []))
    causes = {
        failure["id"].partition("::")[2]: group["id"]
        for group in report["groups"]
        for failure in group["failures"]
    }
    cases = [
        (fields(case.get("name"), names), causes[case.get("name")] if len(case) else "passed")
        for case in ElementTree.parse(FIXTURES / path).iter("testcase")
    ]
    assert len(report["groups"]) > 1
    for group in report["groups"]:
        (condition,) = group["conditions"]
        assert len(check(condition["text"], cases, group["id"])) == len(group["failures"])
        assert len(condition["text"]) <= 110
        assert ("[" not in condition["text"]) == named


def test_the_a770_tiles_are_named_and_a_saved_report_keeps_the_names(tmp_path):
    run, saved = FIXTURES / "replay/run/language.xml", tmp_path / "report.json"
    report = triage_json(run, "--root", FIXTURES / "replay/suite", "-o", saved)
    assert texts(report) == [
        "fails only when M-N-K = 64-128-128 (36 of 64) or 128-128-64 (56 of 64); "
        "16 more fail another way",
        "fails when M-N-K = 64-128-128 and in_dtype = float32: 16 of 16, and no other case",
        "fails only when M-N-K = 32-128-64 and num_warps = 2 and col_a = False: 8 of 16",
    ]
    assert texts(triage_json(saved)) == texts(report)


def test_the_a770_summary_gets_only_what_its_failures_share():
    groups = triage_json(FIXTURES / "a770/test_dot.log")["groups"]
    assert len(groups) == 3
    for group in groups:
        (condition,) = group["conditions"]
        assert condition["text"].startswith("failures all match ")
        cases = [fields(failure["id"], A770) for failure in group["failures"]]
        patterns = re.findall(r"(\[.*?\])(?: \((\d+)\))?", condition["text"])
        matched = [
            sum(evaluate_condition(pattern, case) for case in cases) for pattern, _ in patterns
        ]
        assert matched == [int(count or len(cases)) for _, count in patterns]
        assert sum(matched) == len(cases)
