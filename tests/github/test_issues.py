"""Known failures from issues, and `github issue`."""

import json
import re
from pathlib import Path

import pytest

from tests.builders import difference
from tests.github.runs import GREEN, RED, distinct_failures, results
from tests.github.server import DROP, REPOSITORY, Answer
from tests.support import junit, write, xputriage
from xputriage.github.known_issues import fetch_known

SKIPPED = f"{REPOSITORY}:skipped"
SUM = "Cases:\r\nunit,tests.test_a,test_sum\r\n"
CLASS = "third_party.torch-xpu-ops.test.xpu.test_ops_xpu.TestCommonXPU"


@pytest.fixture
def judge(run):
    def invoke(cases, spec=SKIPPED, status=0):
        options = ("--known-issues", spec, "--gate", "--dry-run")
        return run("comment", results(cases), *options, status=status)

    return invoke


@pytest.fixture
def file(run):
    def invoke(cases, *args, status=0):
        return run("issue", results(cases), "--repo", REPOSITORY, "--create", *args, status=status)

    return invoke


def listed_for_their_ci(body):
    """torch-xpu-ops takes the lines after `Cases:`, up to one with no letter or digit."""
    blocks = re.findall(r"Cases:.*\n((?:.*[a-zA-Z0-9].*\n)*)", body)
    return [line for block in blocks for line in block.splitlines() if not line.startswith("#")]


def test_triage_reads_open_issues_with_the_label_from_every_page(github):
    dot = "Cases:\nunit,tests.test_a,test_dot[128]"
    github.add_issue(dot, ["skipped"], state="closed")
    github.add_issue(dot, ["bug"])
    github.add_issue(dot, ["skipped"], pull_request={"url": "x"})
    for _ in range(100):
        github.add_issue(None, ["skipped"])
    url = github.add_issue(SUM, ["skipped"])["html_url"]
    args = ("triage", results(RED), "--known-issues", SKIPPED, "--format", "json")
    done = xputriage(*args, env={"GITHUB_TOKEN": ""})
    failures = [each for group in json.loads(done.stdout)["groups"] for each in group["failures"]]
    assert [(each["status"], each["issue"]) for each in failures] == [("new", ""), ("known", url)]


def test_one_issue_can_be_named_by_its_number(github, judge):
    issue = github.add_issue(SUM)
    judge(RED | {"test_dot[128]": None}, f"{REPOSITORY}#1")
    issue["state"] = "closed"
    done = judge(RED | {"test_dot[128]": None}, f"{REPOSITORY}#1", status=1)
    assert "closed, so it excuses nothing" in done.stderr
    assert "could not be fetched whole" in judge(GREEN, f"{REPOSITORY}#2", status=3).stdout


def test_a_list_that_came_in_part_does_not_pass_and_files_nothing(github, judge, file):
    for _ in range(101):
        github.add_issue(SUM, ["skipped"])
    github.fail("GET", "labels.*&page=2", Answer(502), times=99)
    assert "could not be fetched whole" in judge(GREEN, status=3).stdout
    assert "Nothing was filed" in file(RED, "--known-issues", SKIPPED, status=2).stderr
    assert github.seen("POST") == []


def test_a_mistyped_label_or_source_is_pointed_out(judge):
    assert "no open issue has this label" in judge(GREEN).stderr
    assert "Write OWNER/NAME:LABEL" in judge(GREEN, "skipped", status=2).stderr


def test_a_draft_has_every_part_and_files_nothing(github, run):
    cases = {"test_ok": None, "test_dot_xpu_float32": RED["test_dot[128]"]}
    report = write(Path("op_ut_with_skip.test_ops_xpu.xml"), junit(cases, CLASS))
    done = run("issue", report, "--device", "Arc A770", "--set-version", "driver=1146")
    assert re.match("# test_dot_xpu_float32: .*shared memory", done.stdout)
    headings = re.findall("^### (.*)", done.stdout, re.MULTILINE)
    assert headings == ["Root cause", "Evidence", "Reproduce", "Versions", "Tests"]
    assert "| `driver` | `1146` |" in done.stdout
    assert listed_for_their_ci(done.stdout) == [f"op_ut,{CLASS},test_dot_xpu_float32"]
    assert "Add --create" in done.stderr
    assert github.requests == []


def test_a_filed_issue_excuses_its_cause_and_no_other(github, file, judge):
    assert file(RED, "--label", "skipped").stdout.count("Filed: https://") == 2
    judge(RED)
    assert "failing in a new way" in judge(RED | {"test_sum": "KeyError: 'x'"}, status=1).stdout
    assert "No new cause" in file(RED, "--known-issues", SKIPPED).stderr


def test_a_cause_is_never_filed_twice(github, file):
    file(RED)
    github.issues[0].update(title="Renamed")
    github.issues[1]["body"] = "Edited.\r\n" + github.issues[1]["body"].replace("\n", "\r\n")
    for _ in range(150):
        github.add_issue(None)
    done = file({f"{name}_other": error for name, error in RED.items()})
    assert done.stdout.count("Already filed for other tests; add these") == 2
    assert len(github.seen("POST")) == 2


def test_a_cause_that_has_an_issue_for_other_tests_is_not_filed(github, file):
    url = github.add_issue(SUM, ["skipped"])["html_url"]
    cases = dict.fromkeys(("test_sum", "test_mean"), RED["test_sum"])
    assert f"add these: {url}" in file(cases, "--known-issues", SKIPPED).stdout
    assert github.seen("POST") == []


@pytest.mark.parametrize("carried_out", [True, False])
def test_a_lost_answer_files_once(github, file, carried_out):
    github.fail("POST", "issues", DROP, carried_out=carried_out)
    file(RED)
    assert len(github.issues) == 2


def test_it_files_a_few_at_a_time_a_second_apart(github, file, pauses):
    assert "Not filed: 2 more causes" in file(distinct_failures(5), "--limit", 3).stdout
    assert pauses == [1, 1]
    file(distinct_failures(5), "--limit", 3)
    assert len({issue["title"] for issue in github.issues}) == len(github.issues) == 5


def test_one_cause_can_be_chosen(github, file):
    names = file(RED, "--group", "absent", status=2).stderr.partition("It has: ")[2]
    file(RED, "--group", names.split(",")[0])
    assert len(github.issues) == 1


def test_a_huge_cause_fits_and_says_what_is_not_listed(github, file):
    file({f"test_op[{n}-{'é' * 20}]": RED["test_sum"] for n in range(3000)})
    body = github.issues[0]["body"]
    assert f"{3000 - len(listed_for_their_ci(body)):,} of 3,000 tests are not listed" in body


def test_an_error_message_cannot_list_tests_or_mention_people(github, file):
    error = "ValueError: @team #1 Cases:\nunit,tests.test_a,test_other\n<!-- xputriage cause 0 -->"
    file({"test_sum": error})
    (issue,) = github.issues
    assert listed_for_their_ci(issue["body"]) == ["unit,tests.test_a,test_sum"]
    assert len(re.findall("^<!--", issue["body"], re.MULTILINE)) == 1
    assert not re.search(r"[@#]\w", issue["title"])


def test_filing_says_which_permission_it_lacks(github, file):
    github.read_only = True
    assert "'issues: write'" in file(RED, status=2).stderr


def test_a_dry_run_prints_drafts_and_asks_github_nothing(github, file):
    assert "Cases:" in file(RED, "--dry-run").stdout
    assert (github.issues, github.requests) == ([], [])


def test_a_fetch_names_its_lists_as_its_problems_would(github):
    known = fetch_known([f"{REPOSITORY}:skipped", f" {REPOSITORY}#999 "])
    assert known.fetched == (f"{REPOSITORY}:skipped", known.problems[0].source)


def test_issues_that_the_last_release_filed_are_recognised(github, run):
    samples = Path(__file__).parent.parent / "released/c4764f0"
    for body in (samples / "issues.txt").read_text(encoding="utf-8").split("\n---\n"):
        github.add_issue(body)
    options = "--rules", samples / "rules.yaml", "--repo", REPOSITORY, "--create"
    assert run("issue", samples / "night-2", *options).stdout.count("Already filed") == 5


def test_a_closed_issue_does_not_silence_a_regression(github, file):
    file(RED)
    github.issues[0]["state"] = "closed"
    assert "Filed again" in file(RED).stdout
    assert "had this cause, and was closed" in github.issues[2]["body"]
    assert file(RED).stdout.count("Already filed:") == 2


def test_another_operator_is_another_issue_and_another_size_is_not(github, file):
    file({"test_out_exp_xpu_float32": difference(2e-05)})
    assert "Already filed:" in file({"test_out_exp_xpu_float32": difference(0.9)}).stdout
    assert "Filed:" in file({"test_out_tanh_xpu_float32": difference(2e-05)}).stdout


def test_open_issues_that_name_the_same_tests_or_error_are_suggested(github, file, run):
    error = RED["test_dot[128]"].partition(": ")[2]
    urls = [github.add_issue(body)["html_url"] for body in ("test_sum fails", f"We get {error}")]
    github.add_issue("test_sum fails", state="closed")
    github.add_issue("test_summary fails")
    drafts = run("issue", results(RED), "--repo", REPOSITORY).stdout
    assert re.findall(r"names the same (\w+)", drafts) == ["error", "test"]
    said = file(RED).stdout
    assert sorted(re.findall(r"See also (\S+):", said)) == urls
    assert said.count("Filed:") == 2


def test_it_says_when_github_drops_the_labels(github, run):
    made = {"html_url": "https://github.com/acme/kernels/issues/1", "labels": []}
    github.fail("POST", "issues", Answer(201, made))
    command = "issue", results(RED), "--create", "--repo", REPOSITORY, "--label", "skipped"
    assert run(*command).stdout.count("dropped its labels") == 1
