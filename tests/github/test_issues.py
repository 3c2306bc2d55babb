"""`github issue --create`: one issue for each cause, and never two."""

import re
from pathlib import Path

import pytest

from tests.builders import difference
from tests.github.runs import RED, distinct_failures, results
from tests.github.server import DROP, REPOSITORY, Answer

SKIPPED = f"{REPOSITORY}:skipped"
SUM = "Cases:\r\nunit,tests.test_a,test_sum\r\n"


def test_a_filed_issue_excuses_its_cause_and_no_other(github, file_issues, judge):
    assert file_issues(RED, "--label", "skipped").stdout.count("Filed: https://") == 2
    judge(RED)
    assert "failing in a new way" in judge(RED | {"test_sum": "KeyError: 'x'"}, status=1).stdout
    assert "No new cause" in file_issues(RED, "--known-issues", SKIPPED).stderr


def test_a_cause_is_never_filed_twice(github, file_issues):
    file_issues(RED)
    github.issues[0].update(title="Renamed")
    github.issues[1]["body"] = "Edited.\r\n" + github.issues[1]["body"].replace("\n", "\r\n")
    for _ in range(150):
        github.add_issue(None)
    done = file_issues({f"{name}_other": error for name, error in RED.items()})
    assert done.stdout.count("Already filed for other tests; add these") == 2
    assert len(github.seen("POST")) == 2


def test_a_cause_that_has_an_issue_for_other_tests_is_not_filed(github, file_issues):
    url = github.add_issue(SUM, ["skipped"])["html_url"]
    cases = dict.fromkeys(("test_sum", "test_mean"), RED["test_sum"])
    assert f"add these: {url}" in file_issues(cases, "--known-issues", SKIPPED).stdout
    assert github.seen("POST") == []


@pytest.mark.parametrize("carried_out", [True, False])
def test_a_lost_answer_files_once(github, file_issues, carried_out):
    github.fail("POST", "issues", DROP, carried_out=carried_out)
    file_issues(RED)
    assert len(github.issues) == 2


def test_it_files_a_few_at_a_time_a_second_apart(github, file_issues, pauses):
    assert "Not filed: 2 more causes" in file_issues(distinct_failures(5), "--limit", 3).stdout
    assert pauses == [1, 1]
    file_issues(distinct_failures(5), "--limit", 3)
    assert len({issue["title"] for issue in github.issues}) == len(github.issues) == 5


def test_one_cause_can_be_chosen(github, file_issues):
    names = file_issues(RED, "--group", "absent", status=2).stderr.partition("It has: ")[2]
    file_issues(RED, "--group", names.split(",")[0])
    assert len(github.issues) == 1


def test_filing_says_which_permission_it_lacks(github, file_issues):
    github.read_only = True
    assert "'issues: write'" in file_issues(RED, status=2).stderr


def test_a_dry_run_prints_drafts_and_asks_github_nothing(github, file_issues):
    assert "Cases:" in file_issues(RED, "--dry-run").stdout
    assert (github.issues, github.requests) == ([], [])


def test_issues_that_the_last_release_filed_are_recognised(github, run):
    samples = Path(__file__).parent.parent / "released/c4764f0"
    for body in (samples / "issues.txt").read_text(encoding="utf-8").split("\n---\n"):
        github.add_issue(body)
    options = "--rules", samples / "rules.yaml", "--repo", REPOSITORY, "--create"
    assert run("issue", samples / "night-2", *options).stdout.count("Already filed") == 5


def test_a_closed_issue_does_not_silence_a_regression(github, file_issues):
    file_issues(RED)
    github.issues[0]["state"] = "closed"
    assert "Filed again" in file_issues(RED).stdout
    assert "had this cause, and was closed" in github.issues[2]["body"]
    assert file_issues(RED).stdout.count("Already filed:") == 2


def test_another_operator_is_another_issue_and_another_size_is_not(github, file_issues):
    file_issues({"test_out_exp_xpu_float32": difference(2e-05)})
    assert "Already filed:" in file_issues({"test_out_exp_xpu_float32": difference(0.9)}).stdout
    assert "Filed:" in file_issues({"test_out_tanh_xpu_float32": difference(2e-05)}).stdout


def test_open_issues_that_name_the_same_tests_or_error_are_suggested(github, file_issues, run):
    error = RED["test_dot[128]"].partition(": ")[2]
    urls = [github.add_issue(body)["html_url"] for body in ("test_sum fails", f"We get {error}")]
    github.add_issue("test_sum fails", state="closed")
    github.add_issue("test_summary fails")
    drafts = run("issue", results(RED), "--repo", REPOSITORY).stdout
    assert re.findall(r"names the same (\w+)", drafts) == ["error", "test"]
    output = file_issues(RED).stdout
    assert sorted(re.findall(r"See also (\S+):", output)) == urls
    assert output.count("Filed:") == 2


def test_it_says_when_github_drops_the_labels(github, run):
    made = {"html_url": "https://github.com/acme/kernels/issues/1", "labels": []}
    github.fail("POST", "issues", Answer(201, made))
    command = "issue", results(RED), "--create", "--repo", REPOSITORY, "--label", "skipped"
    assert run(*command).stdout.count("dropped its labels") == 1
