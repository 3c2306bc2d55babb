"""What release c4764f0 wrote and accepted keeps working. Never edit the samples in `c4764f0/`."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

import jsonschema
import pytest

from tests.support import REPO, triage_json, xputriage

pytestmark = pytest.mark.slow

SAMPLES = Path(__file__).with_name("c4764f0")
REPORTS = ("report.json", "night-1.json", "night-2-judged.json")
NIGHT_2 = ("night-2", "--rules", "rules.yaml", "--device", "Arc A770")


def load_json(path):
    return json.loads(path.read_text(encoding="utf-8"))


def includes(loaded, stored):
    """Return whether the loaded JSON has all that was stored. It may have more keys."""
    if isinstance(stored, dict):
        return all(key in loaded and includes(loaded[key], stored[key]) for key in stored)
    if isinstance(stored, list):
        return len(loaded) == len(stored) and all(map(includes, loaded, stored))
    return loaded == stored


def check_opens_whole(path):
    """Check that a report keeps all that it stored, apart from which release wrote it."""
    stored, loaded = load_json(path), triage_json(path)
    del stored["xputriage"]
    stored.pop("schema_revision", None)
    for stored_group, group in zip(stored["groups"], loaded["groups"], strict=True):
        for stored_failure, failure in zip(
            stored_group["failures"], group["failures"], strict=True
        ):
            # `further_errors` has taken the place of this key.
            messages = stored_failure.pop("other_errors")
            assert {
                error["cause"]: error["message"] for error in failure["further_errors"]
            } == messages
    assert includes(loaded, stored)


def collect_statuses(*args):
    statuses = {}
    for group in triage_json(*args, cwd=SAMPLES)["groups"]:
        for failure in group["failures"]:
            statuses[failure["id"].partition("::")[2]] = failure["status"]
    return statuses


@pytest.mark.parametrize("name", REPORTS)
def test_a_report_opens_whole(name):
    check_opens_whole(SAMPLES / name)


@pytest.mark.parametrize("name", REPORTS)
def test_an_old_report_fits_todays_schema(name):
    jsonschema.validate(load_json(SAMPLES / name), load_json(REPO / "docs/report.schema.json"))


@pytest.mark.parametrize("run", [NIGHT_2, ("night-2-judged.json",)])
def test_a_report_is_a_baseline(run):
    assert collect_statuses(*run, "--baseline", "night-1.json") == {
        "test_dot[128]": "known",
        "test_exp": "known",
        "test_key": "changed",
        "test_sum": "new",
        "test_tile": "new",
    }


def test_a_judged_report_keeps_its_findings_until_they_are_checked_again(tmp_path):
    (tmp_path / "plain.txt").write_text("test_key\n")
    again = collect_statuses("night-2-judged.json", "--known", tmp_path / "plain.txt")
    assert again["test_key"] == "changed"
    for expected, steps in (("unit=6", ["baseline"]), ("6", ["count", "baseline"])):
        report = triage_json("night-2-judged.json", "--expect-tests", expected, cwd=SAMPLES)
        assert [problem["step"] for problem in report["problems"]] == steps


@pytest.mark.parametrize("name", ["cases.txt", "unit.txt", "deselect.txt", "issues.txt"])
def test_a_list_excuses_the_causes_that_it_names(name):
    assert set(collect_statuses(*NIGHT_2, "--known", name).values()) == {"known"}
    assert collect_statuses("night-1", "--known", name)["test_key"] == "changed"


def test_a_history_takes_new_runs_and_knows_its_own(tmp_path):
    database = tmp_path / "history.db"
    with closing(sqlite3.connect(database)) as db:
        db.executescript((SAMPLES / "two-systems.sql").read_text(encoding="utf-8"))
    options = "--set-version", "os=linux", "--commit", "c2", "--history", database
    report = triage_json(*NIGHT_2, *options, cwd=SAMPLES)
    assert report["history"]["causes"]["tile-offline-5f879390"]["last_good"]["commit"] in "c1 c2"
    listed = json.loads(xputriage("history", database, "--format", "json").stdout)
    assert listed["totals"]["runs"] == 4


@pytest.mark.parametrize("line", (SAMPLES / "options.txt").read_text().splitlines())
def test_every_option_is_still_there(line):
    command, _, options = line.partition(":")
    words = xputriage(*command.split(), "--help").stdout.replace(",", " ").split()
    assert {"--help", *options.split()} <= set(words)
