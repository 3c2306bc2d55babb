"""The one view of a cause, behind the terminal, Markdown and the page."""

import json
import re
from dataclasses import replace

import pytest

from tests.outputs.html.pages import ISSUE, full_report
from xputriage.compare.platforms import add_platform_counts
from xputriage.model.causes import Failure, Group
from xputriage.model.report import Report
from xputriage.model.results import Suite
from xputriage.outputs import render, view
from xputriage.outputs.html import data
from xputriage.outputs.view import CauseRow, CauseView, ReportView


def read_rows(report, group, omit=()):
    return {row.key: lines for row, lines in CauseView(report, group).list_rows(omit)}


def read_page_data(report):
    return json.loads(re.search(r'id="data">(.*?)</script>', render(report, "html"))[1])


def test_a_cause_has_only_the_rows_that_say_something():
    report = full_report()
    lost, unknown, known = report.groups
    assert list(read_rows(report, unknown)) == ["suites", "id", "run"]
    assert list(read_rows(report, unknown, omit={"id", "suites"})) == ["run"]
    assert read_rows(report, known)["issues"] == [ISSUE]
    assert read_rows(report, lost)["facts"] == ["code = 20", "size = 1 | inf"]


def test_a_new_row_appears_in_all_three_formats(monkeypatch):
    rows = (*view.CAUSE_ROWS, CauseRow("kernel", "Kernel", "text", lambda cause: ["softmax"]))
    monkeypatch.setattr(view, "CAUSE_ROWS", rows)
    monkeypatch.setattr(data, "CAUSE_ROWS", rows)
    report = full_report()
    assert re.search(r"Kernel +softmax", render(report, "terminal"))
    assert "**Kernel:** softmax" in render(report, "markdown")
    page = read_page_data(report)
    assert page["causeRows"][-1]["label"] == "Kernel"
    assert page["causes"][0]["rows"]["kernel"] == ["softmax"]


def test_the_foot_has_the_lists_that_are_not_empty():
    report = full_report()
    sizes = {section.key: len(section.entries) for section in ReportView(report).foot}
    assert sizes == {"missing": 1, "fixed": 1, "stale": 1, "flips": 1}
    assert ReportView(replace(report, comparison=None, history=None)).foot == []


@pytest.mark.parametrize(
    ("suites", "platforms"),
    [
        (
            [Suite("a", "B580", os="linux"), Suite("b", "B580"), Suite("a", "PVC")],
            ["B580", "B580", "PVC"],
        ),
        (
            [Suite("a", "B580", os="windows"), Suite("b", "B580", os="linux")],
            ["Windows", "Linux"],
        ),
        (
            [Suite("a", folder="bmg/ut"), Suite("a", folder="pvc/ut"), Suite("b")],
            ["bmg", "pvc", "an unnamed device"],
        ),
        ([Suite("a", folder="ci"), Suite("a", folder="ci/pvc")], ["ci", "ci/pvc"]),
        ([Suite("a", folder="ci/ut"), Suite("a", folder="ci/ut/ut")], ["ci", "ci/ut"]),
    ],
)
def test_the_page_puts_each_suite_under_the_platform_that_counts_it(suites, platforms):
    group = Group("g", failures=(Failure("test_a.py::test_a", *suites[0].key),))
    report = add_platform_counts(Report(groups=(group,), suites=tuple(suites)))
    assert [place["platform"] for place in read_page_data(report)["places"]] == platforms
