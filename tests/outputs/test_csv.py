"""The CSV table."""

import csv
import io
from dataclasses import replace

from hypothesis import given

from tests.outputs.reports import (
    CUT_SHORT,
    ODD_TEXT,
    SCOPE,
    change_first_failure,
    every_outcome,
    run,
)
from xputriage.model.history import CauseHistory, Flips, History, PastRun
from xputriage.model.problems import Problem
from xputriage.model.report import Comparison, Recheck, Report, ResultRef, StaleEntry
from xputriage.outputs import render, save


def rows(report):
    text = render(report, "csv").removeprefix("\ufeff")
    table = csv.DictReader(io.StringIO(text, newline=""))
    return [{column: cell for column, cell in row.items() if cell} for row in table]


def test_a_failure_has_all_that_is_known_of_it():
    test = f"{SCOPE}::test_a"
    report = replace(
        change_first_failure(run({"test_a": "failed"}, device="PVC"), reproduce='pytest "a,b"'),
        rechecks=(Recheck("launch", "boom", "H100", "refuted", "It ran.", "ran"),),
        history=History(
            9,
            {"boom": CauseHistory(PastRun(1, ""), summary="First seen in run 1.")},
            (Flips(test, "op_ut", "PVC", flips=4, runs=9),),
        ),
    )
    assert rows(report) == [
        {
            "kind": "failure",
            "status": "new",
            "suite": "op_ut",
            "device": "PVC",
            "test": test,
            "outcome": "failed",
            "cause": "boom",
            "category": "runtime",
            "title": "It went boom",
            "evidence": "RuntimeError: boom",
            "recheck": "launch refuted (ran on H100): It ran.",
            "history": "First seen in run 1.",
            "flips": "4 in 9 runs",
            "reproduce": 'pytest "a,b"',
            "source": "run.xml",
        }
    ]


def test_missing_data_and_new_failures_come_first():
    report = replace(
        change_first_failure(every_outcome(problems=[CUT_SHORT]), status="known"),
        rechecks=(Recheck("launch", None, "", "unavailable", "No driver."),),
        comparison=Comparison(
            (ResultRef("a"),), (ResultRef("b"),), (StaleEntry("known.txt:1", "c", "passes"),)
        ),
    )
    assert [row.get("status", row["kind"]) for row in rows(report)] == [
        *("problem", "new", "known", "recheck", "fixed", "missing", "stale")
    ]


def test_only_a_clean_run_has_no_rows():
    assert rows(run({"a": "passed"})) == []
    assert [row["kind"] for row in rows(Report())] == ["problem"]


@given(ODD_TEXT)
def test_no_cell_is_a_formula_whichever_separator_the_spreadsheet_expects(text):
    report = run({"a": "failed"}, text, text, [Problem(text, text)], device=text)
    lines = render(change_first_failure(report, id=text, reproduce=text), "csv").splitlines()
    assert len(lines) == 3
    for separator in ",;\t":
        for line in lines:
            cells = next(csv.reader([line], delimiter=separator))
            assert not any(cell.lstrip().startswith(tuple("=+-@")) for cell in cells)


def test_a_long_message_fits_a_cell():
    assert len(rows(run({"a": "failed"}, message="x" * 50_000))[0]["evidence"]) < 32_767


def test_the_byte_order_mark_is_there_only_when_excel_needs_it(tmp_path):
    for message, start in (("plain", b"kind,"), ("größe", b"\xef\xbb\xbfkind,")):
        save(run({"a": "failed"}, message=message), tmp_path / "out.csv")
        assert (tmp_path / "out.csv").read_bytes().startswith(start)
