"""Known failures from issues: `--known-issues`, and `github issue --strike`."""

import json
from pathlib import Path

import pytest

from tests.github.runs import GREEN, RED, results
from tests.github.server import DROP, REPOSITORY, Answer
from tests.support import junit, write, xputriage
from xputriage.github.known_issues import fetch_known_issues

FIXED, BROKEN = "unit,tests.test_a,test_fixed", "unit,tests.test_a,test_broken"
BODY = f"Né {FIXED}\r\nCases:\r\n  - {FIXED} \r\n{BROKEN}\r\n\r\n{FIXED}"
STRUCK = BODY.replace(f"- {FIXED} ", f"- ~~{FIXED}~~ ")
SKIPPED = f"{REPOSITORY}:skipped"
SUM = "Cases:\r\nunit,tests.test_a,test_sum\r\n"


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
    failures = [
        failure for group in json.loads(done.stdout)["groups"] for failure in group["failures"]
    ]
    assert [(failure["status"], failure["issue"]) for failure in failures] == [
        ("new", ""),
        ("known", url),
    ]


def test_one_issue_can_be_named_by_its_number(github, judge):
    issue = github.add_issue(SUM)
    judge(RED | {"test_dot[128]": None}, f"{REPOSITORY}#1")
    issue["state"] = "closed"
    done = judge(RED | {"test_dot[128]": None}, f"{REPOSITORY}#1", status=1)
    assert "closed, so it excuses nothing" in done.stderr
    assert "could not be fetched whole" in judge(GREEN, f"{REPOSITORY}#2", status=3).stdout


def test_a_list_that_came_in_part_does_not_pass_and_files_nothing(github, judge, file_issues):
    for _ in range(101):
        github.add_issue(SUM, ["skipped"])
    github.fail("GET", "labels.*&page=2", Answer(502), times=99)
    assert "could not be fetched whole" in judge(GREEN, status=3).stdout
    assert "Nothing was filed" in file_issues(RED, "--known-issues", SKIPPED, status=2).stderr
    assert github.seen("POST") == []


def test_a_mistyped_label_or_source_is_pointed_out(judge):
    assert "no open issue has this label" in judge(GREEN).stderr
    assert "Write OWNER/NAME:LABEL" in judge(GREEN, "skipped", status=2).stderr


def test_a_fetch_names_its_lists_as_its_problems_would(github):
    known = fetch_known_issues([f"{REPOSITORY}:skipped", f" {REPOSITORY}#999 "])
    (problem,) = known.problems
    assert problem.kind == "list-unavailable"
    assert known.fetched == (f"{REPOSITORY}:skipped", problem.source)


@pytest.fixture
def strike(run):
    report = junit({"test_broken": "ValueError: bad", "test_fixed": None})
    for day in "123":
        stamp = f'name="pytest" timestamp="2026-01-0{day}T01:00:00"'
        write(Path(day, "unit.xml"), report.replace('name="pytest"', stamp))

    def invoke(*args, nights="123", spec=":skipped", status=0):
        options = "--strike", "--known-issues", REPOSITORY + spec, *args
        return run("issue", *nights, *options, status=status).output

    return invoke


def edit_issue_after(github, monkeypatch, after, change):
    """Change the first issue once the server has answered such a request."""
    answer = github.answer

    def answer_then_change(request):
        response = answer(request)
        if (request.method, request.path.rpartition("/")[2]) == after:
            github.issues[0] = github.issues[0] | change
        return response

    monkeypatch.setattr(github, "answer", answer_then_change)


def test_only_the_fixed_line_changes_and_only_when_asked(github, strike, run):
    issue = github.add_issue(BODY, ["skipped"])
    run("issue", *"123", "--known-issues", f"{REPOSITORY}:skipped")
    output = strike("--dry-run")
    assert f"+  - ~~{FIXED}~~" in output
    assert "Kept, line 4: fails (test_broken)" in output
    assert not github.seen("PATCH")
    assert "Struck out 1 line" in strike()
    assert [request.json for request in github.seen("PATCH")] == [{"body": STRUCK}]
    assert "No line of 1 open issue can go" in strike()
    assert (issue["body"], issue["state"]) == (STRUCK, "open")


@pytest.mark.slow
def test_one_pass_needs_a_history(github, strike):
    issue = github.add_issue(f"Cases: {FIXED}", ["skipped"])
    assert "has passed 1 time in a row, and needs 3" in strike(nights="3")
    for day in "12":
        xputriage("triage", day, "--history", "runs.db")
    recorded = Path("runs.db").read_bytes()
    assert "can be closed" in strike("--history", "runs.db", nights="3")
    assert issue["body"] == f"Cases: ~~{FIXED}~~"
    assert Path("runs.db").read_bytes() == recorded


@pytest.mark.parametrize(
    ("labels", "output"),
    [(["skipped", "random"], "marked as flaky"), (["skipped_bmg"], "is for bmg, but ran on PVC")],
)
def test_labels_keep_lines(github, strike, labels, output):
    github.add_issue(BODY, labels)
    assert output in strike("--device", "PVC", spec="#1")
    assert not github.seen("PATCH")


def test_an_edit_made_after_the_listing_is_kept(github, strike, monkeypatch):
    github.add_issue(BODY, ["skipped"])
    edit_issue_after(github, monkeypatch, ("GET", "issues"), {"body": f"New text.\n{BODY}"})
    strike()
    assert github.issues[0]["body"] == f"New text.\n{STRUCK}"


def test_an_edit_made_while_waiting_to_retry_is_kept(github, strike, monkeypatch):
    github.add_issue(BODY, ["skipped"])
    github.fail("PATCH", "issues/1", Answer(429, {}, {"retry-after": "30"}))
    answer = github.answer
    edit_issue_after(github, monkeypatch, ("PATCH", "1"), {"body": f"New text.\n{BODY}"})
    monkeypatch.setattr(
        "xputriage.github.client.pause", lambda _: vars(github).update(answer=answer)
    )
    strike()
    assert github.issues[0]["body"] == f"New text.\n{STRUCK}"


@pytest.mark.parametrize(
    "change",
    [{"state": "closed"}, {"labels": ["skipped", "random"]}, {"labels": ["skipped_bmg"]}],
)
def test_an_issue_that_came_to_mean_something_else_is_left(github, strike, monkeypatch, change):
    github.add_issue(BODY, ["skipped"])
    edit_issue_after(github, monkeypatch, ("GET", "issues"), change)
    assert "changed meanwhile" in strike()
    assert not github.seen("PATCH")


def test_a_lost_answer_strikes_once_and_a_refusal_stops_no_other_issue(github, strike):
    refused, lost = (github.add_issue(BODY, ["skipped"]) for _ in range(2))
    github.fail("PATCH", "issues/1", Answer(422, {"message": "Validation Failed"}))
    github.fail("PATCH", "issues/2", DROP, carried_out=True)
    output = strike(status=2)
    assert (refused["body"], lost["body"]) == (BODY, STRUCK)
    assert f"Not edited: {refused['html_url']}" in output
    assert f"Struck out 1 line of {lost['html_url']}" in output
