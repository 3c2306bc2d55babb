"""Journals that are damaged, incomplete or of another version."""

import json
import shutil

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support import REPO, write
from tests.support.recording import kinds, outcomes
from xputriage import triage

pytestmark = pytest.mark.slow

SAMPLES = REPO / "tests/released/journal-1"
HEADER = '{"xputriage_journal":1,"role":"serial","id":"aaaaaaaaaaaa"}\n'
COLLECTION = (
    '{"xputriage_journal":1,"role":"collection","id":"bbbbbbbbbbbb","count":2}\n'
    '{"event":"tests","start":"test_a.py::","names":["test_a","test_b"]}\n'
)
GREEN = (
    HEADER + '{"event":"collected","collection":"bbbbbbbbbbbb"}\n'
    '[0]\n[0,"passed",0,1,0]\n[1]\n[1,"passed",0,1,0]\n{"event":"end","status":0}\n'
)


def triage_journal(folder, journal, collection=COLLECTION):
    write(folder / "xputriage-aaaaaaaaaaaa.jsonl", journal)
    write(folder / "xputriage-bbbbbbbbbbbb.jsonl", collection)
    return triage(folder)


@pytest.mark.parametrize(
    "journal",
    [
        GREEN,
        "\ufeff" + GREEN.replace("\n", "\r\n"),
        GREEN + '{"event":"of a later release","key":[1]}\n{"torn',
        GREEN.replace("[1]", '["test_a.py::test_added"]\n["test_a.py::test_added","skipped"]\n[1]'),
    ],
    ids=["plain", "windows", "unknown-and-torn", "added-test"],
)
def test_a_whole_journal_passes(tmp_path, journal):
    report = triage_journal(tmp_path, journal)
    assert (report.verdict, report.totals.passed) == ("pass", 2)


def test_no_cut_and_no_lost_line_passes(tmp_path):
    lines = GREEN.splitlines(keepends=True)
    journals = [GREEN[:size] for size in range(0, len(GREEN), 7)]
    journals += ["".join(lines[:n] + lines[n + 1 :]) for n in range(len(lines))]
    assert {triage_journal(tmp_path, journal).verdict for journal in journals} == {
        "fail",
        "incomplete",
    }
    for size in range(0, len(COLLECTION), 7):
        assert triage_journal(tmp_path, GREEN, COLLECTION[:size]).verdict == "incomplete"


def test_a_failure_stands_without_its_text(tmp_path):
    report = triage_journal(tmp_path, GREEN.replace('1,"passed"', '1,"failed"'))
    assert outcomes(report) == {"test_a": "passed", "test_b": "error"}


@pytest.mark.parametrize(
    "event",
    [
        '{"event":"end","status":"0"}',
        '{"event":"end","status":0,"time":NaN}',
        json.dumps({"event": "end", "status": 0, "time": 10**400}),
        '{"event":"tests","names":["test_a"],"parameters":{"size":[]}}',
    ],
    ids=["wrong-type", "nan", "huge", "short-column"],
)
def test_an_invalid_event_is_damage(tmp_path, event):
    assert kinds(triage_journal(tmp_path, f"{GREEN}{event}\n")) == ["damaged"]


def test_a_failure_may_hold_a_lone_surrogate(tmp_path):
    event = json.dumps({"event": "failure", "message": "ValueError: \udc80"})
    report = triage_journal(tmp_path, GREEN.replace('[1,"passed"', f'{event}\n[1,"failed"'))
    assert (outcomes(report)["test_b"], report.problems) == ("failed", ())


def test_a_status_that_no_test_explains_does_not_pass(tmp_path):
    report = triage_journal(tmp_path, GREEN.replace('"status":0', '"status":1'))
    assert kinds(report) == ["unexplained-failure"]


def test_a_later_version_is_refused(tmp_path):
    report = triage_journal(tmp_path, GREEN.replace('journal":1', 'journal":2'))
    assert report.problems[0].kind == "unreadable"


@pytest.mark.parametrize("name", sorted(path.name for path in SAMPLES.glob("*.jsonl")))
def test_an_absent_file_is_missing_data(tmp_path, name):
    shutil.copytree(SAMPLES, tmp_path / "out", ignore=shutil.ignore_patterns(name))
    assert "damaged" in kinds(triage(tmp_path / "out"))


def test_an_archive_beside_its_files_counts_once(tmp_path):
    shutil.make_archive(tmp_path / "out", "zip", shutil.copytree(SAMPLES, tmp_path / "out"))
    assert triage(tmp_path).totals == triage(SAMPLES).totals


VALUES = st.recursive(
    st.none() | st.integers() | st.floats() | st.sampled_from(["", "passed", "bbbbbbbbbbbb"]),
    lambda inner: st.lists(inner, max_size=3),
    max_leaves=4,
)
KEYS = st.sampled_from(["status", "time", "seconds", "names", "parameters", "id", "collection"])
EVENTS = st.sampled_from(["failure", "timeout", "end", "collected", "uncollected", "tests"])
RECORDS = VALUES | st.builds(lambda e, k, v: {"event": e, k: v}, EVENTS, KEYS, VALUES)


@given(record=RECORDS, place=st.integers(1, 6))
def test_no_record_hides_a_failure_or_raises(tmp_path_factory, record, place):
    lines = GREEN.replace('1,"passed"', '1,"failed"').splitlines()
    lines.insert(place, json.dumps(record))
    report = triage_journal(tmp_path_factory.mktemp("journal"), "\n".join(lines) + "\n")
    assert report.verdict != "pass"
