"""`--group` limits what is shown, and never the verdict."""

import json
import sys

import pytest
from click.testing import CliRunner

import xputriage
from tests.support import junit, write
from tests.support import xputriage as run_process
from xputriage.cli import cli
from xputriage.outputs import FORMATS

CASES = {
    "test_import": "ModuleNotFoundError: No module named 'yaml'",
    "test_other": "KeyError: 'walrus'",
    "test_ok": None,
}
GROUP = ("--group", "module-missing")


@pytest.fixture(autouse=True)
def _night(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write(tmp_path / "r.xml", junit(CASES))
    write(tmp_path / "known.txt", "tests/test_a.py::test_import\n")


def run(*args):
    return CliRunner().invoke(cli, args)


@pytest.mark.parametrize("name", sorted(FORMATS.keys() - {"html"}))
def test_a_known_cause_is_shown_alone_and_the_run_still_fails(name):
    done = run("triage", "r.xml", "--known", "known.txt", "--gate", "--format", name, *GROUP)
    assert done.exit_code == 1
    assert "yaml" in done.stdout
    assert "walrus" not in done.stdout
    if name in ("json", "brief"):
        document = json.loads(done.stdout)
        assert (document["verdict"], document["totals"]["failed"]) == ("fail", 2)


@pytest.mark.parametrize("saved", ["one.json", "one.xml"])
def test_a_saved_copy_never_stands_for_the_run(saved, tmp_path):
    run("triage", "r.xml", "--known", "known.txt", "-o", saved, *GROUP)
    for again in ("again.json", "again.xml"):
        run("triage", saved, "-o", again)
        for path in (saved, again):
            options = ("--known", "known.txt", "--expect-tests", "2", "--max-shrink", "100")
            assert run("triage", path, "--gate", *options).exit_code == 3
            assert xputriage.triage(path, history=tmp_path / "h.db").history is None

    later = xputriage.triage("r.xml", baseline=saved)
    assert [failure.status for failure in later.failures()].count("known") == 1
    assert "unfit-baseline" in {problem.kind for problem in later.problems}


def test_the_history_and_the_exports_get_the_whole_run(tmp_path):
    run("triage", "r.xml", "--history", "h.db", "--export", "out", *GROUP)
    assert "walrus" in run("history", "h.db").stdout
    assert "test_other" in (tmp_path / "out/ut_failure_list.csv").read_text()


def test_an_absent_cause_is_an_error_unless_a_gate_decides():
    assert run("triage", "r.xml", "--group", "timeout").exit_code == 2
    done = run("triage", "r.xml", "--group", "timeout", "--gate")
    assert done.exit_code == 1
    assert "no cause 'timeout'" in done.stderr


def test_a_comment_has_the_whole_runs_verdict():
    done = run("github", "comment", "r.xml", "--dry-run", "--known", "known.txt", *GROUP)
    assert "Fail: 2 failures, 2 causes (1 new, 1 known); 1 shown" in done.stdout
    assert "walrus" not in done.stdout


@pytest.mark.slow
def test_run_keeps_every_cause_in_its_own_report(tmp_path):
    write(tmp_path / "test_it.py", "def test_a():\n import nowhere\ndef test_b():\n {}['walrus']\n")
    command = ("--", sys.executable, "-m", "pytest", "test_it.py")
    done = run_process("run", "--out", "out", "--format", "brief", *GROUP, *command, cwd=tmp_path)
    assert done.returncode == 1
    assert [cause["rule"] for cause in json.loads(done.stdout)["causes"]] == ["module-missing"]
    whole = xputriage.triage(tmp_path / "out/junit.xml")
    assert (len(whole.groups), whole.problems) == (2, ())


def test_unknown_names_the_causes_without_a_rule(tmp_path):
    write(tmp_path / "r.xml", junit(CASES | {"test_other": "ValueError: bad axis"}))
    report = json.loads(run("triage", "r.xml", "--format", "json", "--group", "unknown").stdout)
    assert [group["rule"] for group in report["groups"]] == [None]
