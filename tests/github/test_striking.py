"""`github issue --strike`."""

from pathlib import Path

import pytest

from tests.github.server import DROP, REPOSITORY, Answer
from tests.support import junit, write, xputriage

FIXED, BROKEN = "unit,tests.test_a,test_fixed", "unit,tests.test_a,test_broken"
BODY = f"Né {FIXED}\r\nCases:\r\n  - {FIXED} \r\n{BROKEN}\r\n\r\n{FIXED}"
STRUCK = BODY.replace(f"- {FIXED} ", f"- ~~{FIXED}~~ ")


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


def meanwhile(github, monkeypatch, after, change):
    """Change the first issue once the server has answered such a request."""
    answer = github.answer

    def answer_then_change(request):
        given = answer(request)
        if (request.method, request.path.rpartition("/")[2]) == after:
            github.issues[0] = github.issues[0] | change
        return given

    monkeypatch.setattr(github, "answer", answer_then_change)


def test_only_the_fixed_line_changes_and_only_when_asked(github, strike, run):
    issue = github.add_issue(BODY, ["skipped"])
    run("issue", *"123", "--known-issues", f"{REPOSITORY}:skipped")
    said = strike("--dry-run")
    assert f"+  - ~~{FIXED}~~" in said
    assert "Kept, line 4: fails (test_broken)" in said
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
    ("labels", "said"),
    [(["skipped", "random"], "marked as flaky"), (["skipped_bmg"], "is for bmg, but ran on PVC")],
)
def test_labels_keep_lines(github, strike, labels, said):
    github.add_issue(BODY, labels)
    assert said in strike("--device", "PVC", spec="#1")
    assert not github.seen("PATCH")


def test_an_edit_made_after_the_listing_is_kept(github, strike, monkeypatch):
    github.add_issue(BODY, ["skipped"])
    meanwhile(github, monkeypatch, ("GET", "issues"), {"body": f"New text.\n{BODY}"})
    strike()
    assert github.issues[0]["body"] == f"New text.\n{STRUCK}"


def test_so_is_one_made_while_waiting_to_try_again(github, strike, monkeypatch):
    github.add_issue(BODY, ["skipped"])
    github.fail("PATCH", "issues/1", Answer(429, {}, {"retry-after": "30"}))
    answer = github.answer
    meanwhile(github, monkeypatch, ("PATCH", "1"), {"body": f"New text.\n{BODY}"})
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
    meanwhile(github, monkeypatch, ("GET", "issues"), change)
    assert "changed meanwhile" in strike()
    assert not github.seen("PATCH")


def test_a_lost_answer_strikes_once_and_a_refusal_stops_no_other_issue(github, strike):
    refused, lost = (github.add_issue(BODY, ["skipped"]) for _ in range(2))
    github.fail("PATCH", "issues/1", Answer(422, {"message": "Validation Failed"}))
    github.fail("PATCH", "issues/2", DROP, carried_out=True)
    said = strike(status=2)
    assert (refused["body"], lost["body"]) == (BODY, STRUCK)
    assert f"Not edited: {refused['html_url']}" in said
    assert f"Struck out 1 line of {lost['html_url']}" in said
