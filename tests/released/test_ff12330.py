"""What release ff12330 wrote keeps working. Never edit the samples in `ff12330/`.

Real pytest ran both nights, the second under `xputriage run` with a restart. Only paths and the
host's name were changed.
"""

import json
from pathlib import Path

import jsonschema
import pytest

from tests.history.stores import listed, restore
from tests.released.test_c4764f0 import check_opens_whole, includes, load_json
from tests.support import REPO, junit, write
from xputriage import triage

pytestmark = pytest.mark.slow

SAMPLES = Path(__file__).with_name("ff12330")
SECOND_NIGHT = {
    "test_dot[64]": "known",
    "test_dot[128]": "known",
    "test_two_errors": "known",
    "test_child": "known",
    "test_key": "changed",
    "test_abort": "new",
}


def collect_statuses(report):
    return {failure.test.name: failure.status for failure in report.failures()}


@pytest.mark.parametrize("name", ["night-1.json", "night-2.json"])
def test_a_report_opens_whole(name):
    jsonschema.validate(load_json(SAMPLES / name), load_json(REPO / "docs/report.schema.json"))
    check_opens_whole(SAMPLES / name)


@pytest.mark.parametrize("baseline", ["night-1.json", "night-1"])
def test_a_report_is_a_baseline(baseline):
    report = triage(SAMPLES / "night-2", device="B580", baseline=SAMPLES / baseline)
    assert collect_statuses(report) == SECOND_NIGHT
    assert [test.id for test in report.comparison.fixed] == ["test_ops.py::test_fixed"]


@pytest.mark.parametrize("name", ["cases.txt", "unit.txt", "deselect.txt"])
def test_a_list_excuses_the_errors_that_it_names(name):
    assert collect_statuses(triage(SAMPLES / "night-2", known=SAMPLES / name)) == SECOND_NIGHT


@pytest.mark.parametrize("name", ["night-2", "night-2.xml"])
def test_the_journals_and_the_merged_junit_give_the_same_causes(tmp_path, name):
    report, stored = triage(SAMPLES / name), load_json(SAMPLES / "night-2.json")
    entries = [{"tests": "*", "cause": group["id"]} for group in stored["groups"]]
    entries += [
        {"tests": failure["id"], "cause": error["cause"]}
        for group in stored["groups"]
        for failure in group["failures"]
        for error in failure["further_errors"]
    ]
    known = write(tmp_path / "known.yaml", json.dumps(entries))
    assert set(triage(SAMPLES / name, known=known).statuses) == {"known"}
    assert len(report.groups) == len(stored["groups"])
    assert (report.totals.total, report.problems) == (11, ())


def test_a_history_lists_what_it_listed_and_knows_its_causes(tmp_path):
    file = restore(tmp_path / "history.db", SAMPLES / "history.sql")
    assert includes(listed(file), load_json(SAMPLES / "listing.json"))
    line = {"history_project": "o/r", "branch": "main", "commit": "ccc3333"}
    report = triage(SAMPLES / "night-2", device="B580", history=file, **line)
    first_runs = {past.first_seen.number for past in report.history.causes.values()}
    assert (report.history.runs, first_runs) == (3, {1, 2})


def test_a_history_knows_an_error_that_has_a_rule_now_in_another_test(tmp_path):
    file = restore(tmp_path / "history.db", SAMPLES / "history.sql")
    xml = write(tmp_path / "unit.xml", junit({"test_other": "KeyError: 'head_dim'"}))
    line = {"history_project": "o/r", "branch": "main", "commit": "ccc3333"}
    [past] = triage(xml, device="B580", history=file, **line).history.causes.values()
    assert past.first_seen.number == 2


def test_each_id_and_fingerprint_still_matches_where_a_cause_now_has_a_line(tmp_path):
    run, stored = SAMPLES / "lines/unit.xml", SAMPLES / "lines/report.json"
    assert triage(run, known=SAMPLES / "lines/known.txt").statuses == {"known": 9}
    assert triage(run, baseline=stored).statuses == {"known": 9}
    ids = {failure.id: set(failure.ids) for failure in triage(run).failures()}
    for group in load_json(stored)["groups"]:
        for failure in group["failures"]:
            # A rule that was written since gives other ids.
            if failure["ids"][0] in ids[failure["id"]]:
                assert {group["id"], *failure["ids"]} <= ids[failure["id"]]
            entry = [{"tests": failure["id"], "cause": group["id"]}]
            known = write(tmp_path / "known.yaml", json.dumps(entry))
            assert triage(run, known=known).statuses["known"] == 1, failure["id"]


def test_a_report_gets_signatures_from_its_tracebacks():
    failures = triage(SAMPLES / "lines/report.json").failures()
    functions = {each.test.name: each.signature.failing_frame.function for each in failures}
    assert (functions["test_conv"], functions["test_same"]) == ("last_tile", "test_same")


@pytest.mark.parametrize(
    ("comment", "message"),
    [
        (
            "[errors: e488a] [cause: tensor-shapes-conflict-e955f57e-b5ffc774]",
            "ValueError: The truth value of an array with more than one element is ambiguous. "
            "Use a.any() or a.all()",
        ),
        (
            "[errors: f5a28] [cause: unknown-5d276b5c62]",
            "ValueError: Assignment destination is a view.  Do you want to .copy() array first?",
        ),
    ],
)
def test_its_entry_still_excuses_an_error_that_has_another_rule_now(tmp_path, comment, message):
    known = write(tmp_path / "known.txt", f"# {comment}\ntest_x\ntest_y\n")
    xml = write(tmp_path / "r.xml", junit({"test_x": message, "test_y": "ValueError: another"}))
    statuses = {f.test.name: f.status for f in triage(xml, known=known).failures()}
    assert statuses == {"test_x": "known", "test_y": "changed"}
