"""Projects, branches and pull requests in one history."""

import subprocess
from dataclasses import replace

import pytest

import xputriage
from tests import builders
from tests.builders import day_of, night, record
from tests.history.stores import history, listed
from tests.support import junit, write
from xputriage.history import add_history
from xputriage.known_failures.entries import PlatformScope
from xputriage.model.history import BranchRef
from xputriage.options import Options
from xputriage.pipeline import load_prune_evidence

MAIN = {"project": "o/r", "branch": "main"}
PULL = {"project": "o/r", "branch": "pull/7", "base": "main"}
RELEASE = {"project": "o/r", "branch": "release/2"}


def test_a_pull_request_reads_its_base_and_leaves_no_mark_on_it(db):
    record(db, night(1, ".B"), night(2, ".B"), **MAIN)
    before = listed(db)
    pushed = night(3, "AB")
    pushed = replace(
        pushed, groups=tuple(replace(group, title="Its own") for group in pushed.groups)
    )
    causes = record(db, pushed, **PULL).causes
    assert causes["A"].summary.startswith("Against main: First seen in this run. Last good: run 2")
    assert causes["B"].summary.startswith("Against main: Already there in run 1")
    assert listed(db) == before | {"other_branches": ["pull/7"]}
    after = record(db, night(4, "A."), **MAIN)
    assert (after.runs, day_of(after.causes["A"].first_seen), after.flips) == (3, 4, ())


def test_what_a_pull_request_breaks_in_each_push_does_not_seem_flaky(db):
    for day in (1, 3, 5):
        record(db, night(day, "."), **MAIN)
        past = record(db, night(day + 1, "A"), **PULL)
    assert (past.flips, day_of(past.causes["A"].last_good)) == ((), 5)
    assert [run["branch"] for run in listed(db, "--branch", "pull/7")["runs"]] == ["pull/7"] * 3


def test_a_branch_starts_from_the_main_one_and_then_goes_its_own_way(db):
    record(db, night(1, "."), **MAIN)
    record(db, night(2, "A"), **RELEASE)
    record(db, night(3, "."), **MAIN)
    release = record(db, night(4, "A"), **RELEASE)
    assert (release.runs, day_of(release.causes["A"].last_good), release.flips) == (3, 1, ())
    backport = record(db, night(5, "A"), **PULL | {"base": "release/2"})
    assert day_of(backport.causes["A"].first_seen) == 2
    assert history(db).startswith("Project: o/r. Branch: main. --branch lists others: release/2, ")
    assert "01:00  main  " in history(db, "--branch", "release/2")
    assert "Its branches: release/2, main, pull/7." in history(db, "--branch", "x", status=2)


def test_equal_results_on_two_branches_are_two_runs(db):
    record(db, night(0, "."), **PULL)
    assert listed(db)["branch"] == "pull/7"
    record(db, night(0, "."), **MAIN)
    record(db, night(0, "."))
    assert [(run["number"], run["branch"]) for run in listed(db)["runs"]] == [(2, "main")]


def test_projects_are_kept_apart(db, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    record(db, night(1, "."), night(2, "."), **MAIN)
    other = add_history(night(3, "A"), db, branch_ref=BranchRef("o/other", "main"))
    assert (other.history.runs, other.history.causes["A"].last_good) == (1, None)
    assert "other projects: o/r" in other.warnings[0].message
    assert "names no project" in add_history(night(2, "."), db).warnings[0].message
    for command in (["show"], ["prune", "--keep", "1"]):
        assert "several projects: o/other, o/r" in history(*command, db, status=2)
    assert listed(db, "--history-project", "O/R")["totals"]["runs"] == 2
    assert "Its projects: " in history(db, "--history-project", "o/x", status=2)
    monkeypatch.setenv("GITHUB_REPOSITORY", "o/other")
    assert history("prune", db, "--before", "2027-01-01") == "Deleted 1 run, leaving 0.\n"
    assert listed(db)["totals"]["runs"] == 2


def test_runs_that_name_no_branch_are_the_main_branchs(db):
    record(db, night(1, "."))
    assert day_of(record(db, night(2, "A"), **PULL).causes["A"].last_good) == 1
    assert day_of(record(db, night(3, "A"), **MAIN).causes["A"].last_good) == 1
    assert day_of(record(db, night(4, "A")).causes["A"].first_seen) == 3


def test_a_run_with_a_past_only_on_another_branch_says_so(db):
    record(db, night(1, "."), branch="develop")
    alone = add_history(night(2, "A"), db, branch_ref=BranchRef(branch="fix"))
    assert "other branches: develop" in alone.warnings[0].message


def test_pull_requests_push_no_night_out_when_pruning(db):
    record(db, night(1, "."), night(2, "."), **MAIN)
    for day in (3, 4, 5):
        record(db, night(day, "A"), **PULL | {"branch": f"pull/{day}"})
    assert history("prune", db, "--keep", "2") == "Deleted 1 run, leaving 4.\n"
    assert listed(db)["other_branches"] == ["pull/5", "pull/4"]


@pytest.mark.parametrize(
    ("detected", "overrides", "expected"),
    [
        (BranchRef("o/r", "pull/7", "main"), ("", "fix", ""), BranchRef("o/r", "fix", "main")),
        (BranchRef("o/r", "pull/7", "main"), ("", "main", ""), BranchRef("o/r", "main")),
        (BranchRef("o/r", "main"), ("P", "pull/7", ""), BranchRef("p", "pull/7", "main")),
        (BranchRef("o/r", "main"), ("", "", "main"), BranchRef("o/r", "main", "main")),
        (BranchRef(), ("", "refs/heads/main", ""), BranchRef("", "main")),
    ],
)
def test_options_override_what_is_detected(detected, overrides, expected):
    assert detected.override(*overrides) == expected


def test_a_pull_requests_saved_report_stays_out_of_the_main_branch(tmp_path, monkeypatch, file):
    run = write(tmp_path / "unit.xml", junit({"test_a": "ValueError: no"}))
    xputriage.save(xputriage.triage(run, history=file, branch="pull/7"), tmp_path / "saved.json")
    monkeypatch.setenv("GITHUB_REF", "refs/heads/main")
    xputriage.triage(tmp_path / "saved.json", history=file)
    assert [run["branch"] for run in listed(file)["runs"]] == ["pull/7"]


def test_only_its_own_branch_and_project_say_that_an_entry_can_go(db):
    record(db, night(1, "A"), **MAIN)
    record(db, night(2, "."), night(3, "."), **PULL)
    record(db, night(2, "."), night(3, "."), project="o/other")

    def why(project):
        options = Options(history=db, history_project=project, branch="main")
        evidence = load_prune_evidence(night(4, "."), options, None)
        (entry,) = builders.listed("test_a.py::test_0").entries
        return evidence.judge([(entry, PlatformScope())])[0].why_it_stays

    assert ("passed 1 time" in why("o/r"), why("o/other")) == (True, "")


@pytest.mark.usefixtures("git_program")
def test_the_defaults_in_a_checkout(tmp_path, monkeypatch, file):
    def detect(classname, **options):
        run = write(tmp_path / "unit.xml", junit({"test_a": None}, classname))
        return xputriage.triage(run, history=file, **options).history.line

    def git(words):
        subprocess.run(["git", *words.split()], check=True)

    monkeypatch.chdir(write(tmp_path / "checkout/python/tests/test_a.py", "").parents[2])
    for words in ("init -q -b fix", "add .", "remote add origin https://me:token@host/Me/Ops.git"):
        git(words)
    assert detect("tests.test_a") == BranchRef("me/ops", "fix")
    # The current folder is some other checkout.
    assert detect("tests.test_b") == BranchRef()
    git("remote add upstream git@host:intel/ops")
    assert detect("tests.test_b", root=".") == BranchRef("intel/ops", "fix")
    assert detect("tests.test_a", history_project="p", base_branch="v2") == BranchRef(
        "p", "fix", "v2"
    )
