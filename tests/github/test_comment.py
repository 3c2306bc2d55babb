"""`github comment`: one comment, kept up to date."""

import json
from pathlib import Path

import pytest

from tests.github.runner import COMMIT, FORK, pull_request_event, workflow_run_event
from tests.github.runs import GREEN, RED, distinct_failures, results
from tests.github.server import ACTIONS_BOT, DROP, PERSON, REPOSITORY, Answer
from tests.support import write, xputriage

APP = {"login": "triage-app[bot]", "type": "Bot"}


@pytest.fixture
def comment(run):
    def invoke(cases, *args, status=0):
        where = ("--repo", REPOSITORY, "--pr", 7)
        return run("comment", results(cases), *where, *args, status=status)

    return invoke


def list_verdicts(github):
    headings = (comment["body"].partition("## ")[2] for comment in github.comments)
    return [heading.split()[1].rstrip(":") for heading in headings]


@pytest.mark.slow
@pytest.mark.parametrize("identity", [ACTIONS_BOT, APP, PERSON])
def test_it_creates_then_updates_then_turns_green(github, comment, identity):
    github.identity = identity
    done = comment(RED)
    (posted,) = github.comments
    assert done.stdout == f"Fail: 2 failures, 2 causes\nPosted the comment: {posted['html_url']}\n"
    for part in ("**Why:**", "**Next:**", "```sh\n"):
        assert part in posted["body"]
    assert "up to date" in comment(RED).stdout
    comment(RED | {"test_sum": None})
    assert "1 failure, 1 cause" in posted["body"]
    comment(GREEN)
    assert list_verdicts(github) == ["Pass"]
    assert len(github.seen("PATCH")) == 2


def test_a_pull_request_that_was_always_green_gets_none(github, comment):
    assert "gets none" in comment(GREEN).stdout
    assert github.comments == []


def test_missing_results_get_a_comment(github, comment):
    comment(GREEN, "--expect-tests", 100, "--gate", status=3)
    assert list_verdicts(github) == ["Incomplete"]


@pytest.mark.parametrize("path", ["absent.xml", "absent/*.xml", "empty.xml", "empty"])
def test_a_run_that_left_no_results_leaves_no_pass_standing(github, run, actions, comment, path):
    actions("pull_request", pull_request_event())
    comment(RED)
    comment(GREEN)
    Path("empty.xml").touch()
    Path("empty").mkdir()
    run("comment", path, status=2)
    assert list_verdicts(github) == ["Incomplete"]


def test_a_path_mistyped_by_hand_posts_nothing(github, run):
    run("comment", "absent.xml", "--repo", REPOSITORY, "--pr", 7, status=2)
    assert github.requests == []


def test_each_key_has_its_own_comment(github, comment):
    keys = ["a770", "a770 py3", "a770 -->", ""]
    for key in keys:
        comment(RED, "--key", key)
    comment(GREEN, "--key", "a770")
    assert list_verdicts(github) == ["Pass", "Fail", "Fail", "Fail"]


def test_it_finds_its_comment_on_page_two(github, comment):
    for _ in range(120):
        github.add_comment(None, PERSON)
    comment(RED)
    comment(GREEN)
    assert len(github.comments) == 121
    assert "Pass" in github.comments[-1]["body"]


@pytest.mark.parametrize("identity", [ACTIONS_BOT, APP, PERSON])
def test_it_edits_no_quotation_and_no_copy(github, comment, identity):
    body = comment(RED, "--dry-run").stdout
    github.identity = identity
    github.add_comment("> " + body.replace("\n", "\n> "), identity)
    for author in (ACTIONS_BOT, APP, PERSON, None):
        if author != identity:
            github.add_comment(body, author)
    comment(RED)
    comment(GREEN)
    assert list_verdicts(github) == ["Fail"] * 4 + ["Pass"]


def test_a_token_that_cannot_ask_its_name_is_taken_for_the_workflows(github, comment):
    github.fail("POST", "graphql", Answer(403), times=9)
    comment(RED)
    comment(GREEN)
    assert list_verdicts(github) == ["Pass"]


def test_a_comment_deleted_meanwhile_is_posted_anew(github, comment):
    comment(RED)
    github.fail("PATCH", "", Answer(404))
    comment(GREEN)
    assert list_verdicts(github)[-1] == "Pass"


@pytest.mark.parametrize("fault", [DROP, Answer(502)])
def test_a_lost_answer_leaves_one_comment(github, comment, fault):
    github.fail("POST", "comments", fault, carried_out=True)
    comment(RED)
    assert list_verdicts(github) == ["Fail"]


def test_an_outage_is_an_error_but_hides_no_verdict(github, comment):
    github.fail("GET", "", Answer(503), times=99)
    assert "not posted" in comment(RED, status=2).stderr
    assert "not posted" in comment(RED, "--gate", status=1).stderr
    assert "not posted" in comment(GREEN, "--gate", status=2).stderr


def test_outside_actions_a_read_only_or_absent_token_is_an_error(github, comment, monkeypatch):
    github.read_only = True
    assert "'pull-requests: write'" in comment(RED, status=2).stderr
    monkeypatch.delenv("GITHUB_TOKEN")
    assert "No token" in comment(RED, status=2).stderr


def test_a_dry_run_needs_no_token_and_prints_what_would_be_posted(github, comment):
    env = {"GITHUB_TOKEN": "", "PYTHONUTF8": "0", "PYTHONIOENCODING": "cp1252"}
    done = xputriage("github", "comment", results(RED), "--dry-run", env=env)
    assert (done.returncode, github.requests) == (0, [])
    comment(RED)
    assert done.stdout == github.comments[0]["body"]


@pytest.mark.parametrize(
    ("args", "advice"),
    [
        ((), "--dry-run"),
        (("--pr", 7), "--repo OWNER/NAME"),
        (("--repo", REPOSITORY), "--pr N"),
        (("--repo", "../..", "--pr", 7), "Write it as OWNER/NAME"),
    ],
)
def test_it_says_what_is_missing(github, run, args, advice):
    assert advice in run("comment", results(RED), *args, status=2).stderr
    assert github.requests == []


def test_known_failures_and_a_baseline_are_folded_away(github, comment):
    known = write(Path("known.txt"), "Cases:\nunit,tests.test_a,test_sum\n")
    comment(RED, "--known", known, "--gate", status=1)
    shown, folded = github.comments[0]["body"].split("<summary>1 known failure")
    assert "shared memory" in shown
    assert "bad axis" in folded
    comment(RED, "--baseline", results(RED, "before/unit.xml"), "--expect-tests=3", "--gate")
    assert list_verdicts(github) == ["Pass"]


def test_a_saved_report_gives_the_same_comment(run, comment):
    known = write(Path("known.txt"), "Cases:\nunit,tests.test_a,test_sum\n")
    first = comment(RED, "--known", known, "--dry-run", "-o", "report.json")
    assert json.loads(Path("report.json").read_bytes())["verdict"] == "fail"
    assert run("comment", "report.json", "--dry-run").stdout == first.stdout


@pytest.mark.slow
def test_fifty_thousand_failures_fit(github, comment):
    causes = list(distinct_failures(2000).values())
    comment({f"test_op[{n}-{'é' * 40}]": causes[n % 2000] for n in range(50_000)})
    body = github.comments[0]["body"]
    assert len(body) < 65_536
    assert "50,000 failures, 2,000 causes" in body
    assert body.count("<details>") == body.count("</details>")
    assert body.count("```") % 2 == 0
    assert "causes" in body.splitlines()[-1].partition("Left out here:")[2]


@pytest.mark.parametrize(
    ("name", "event", "commit"),
    [
        ("pull_request", pull_request_event(), True),
        ("pull_request_target", pull_request_event(), True),
        ("issue_comment", {"issue": {"number": 7, "pull_request": {"url": "x"}}}, False),
    ],
)
def test_the_event_names_the_pull_request(github, run, actions, name, event, commit):
    actions(name, event)
    run("comment", results(RED))
    (posted,) = github.comments
    assert posted["pull"] == 7
    assert f"(https://github.com/{REPOSITORY}/actions/runs/55)" in posted["body"]
    assert (f"commit `{COMMIT[:10]}`" in posted["body"]) == commit
    assert "`fffff" not in posted["body"]
    assert "fork" not in posted["body"]


def test_a_workflow_run_finds_the_forks_pull_request_by_its_commit(github, run, actions):
    github.add_pull(3, "visitor/other", "fix", COMMIT)
    github.add_pull(9, FORK, "fix", COMMIT)
    actions("workflow_run", workflow_run_event(), run=56)
    run("comment", results(RED))
    assert "Leave out --pr" in run("comment", results(RED), "--pr", 3, status=2).stderr
    (posted,) = github.comments
    assert posted["pull"] == 9
    assert "actions/runs/55" in posted["body"]
    assert "from a fork's code" in posted["body"]


def test_a_workflow_run_with_no_single_pull_request_posts_nothing(github, run, actions):
    actions("workflow_run", workflow_run_event(), run=56)
    github.add_pull(1, FORK, "fix", "1" * 40)
    assert "No open pull request" in run("comment", results(RED)).stdout
    github.add_pull(2, FORK, "fix", COMMIT)
    github.add_pull(3, FORK, "fix", COMMIT)
    assert "2, 3 share this commit" in run("comment", results(RED), status=2).stderr
    assert github.comments == []


def test_a_slow_run_of_an_old_commit_does_not_replace_later_news(github, run, actions):
    actions("pull_request", pull_request_event("2" * 40), run=60)
    run("comment", results(RED))
    actions("pull_request", pull_request_event("1" * 40), run=50)
    assert "later push" in run("comment", results(GREEN)).stdout
    assert list_verdicts(github) == ["Fail"]


def test_the_events_number_is_not_used_in_another_repository(github, run, actions):
    actions("pull_request", pull_request_event())
    assert "no pull request" in run("comment", results(RED), "--repo", "acme/other").stdout
    assert github.requests == []


def test_a_pass_that_skips_a_failing_test_gets_a_comment(github, comment):
    before = results({"test_muted": "KeyError: 'x'", "test_ok": None}, "before.xml")
    comment({"test_muted": "skip", "test_ok": None}, "--compare", before)
    assert list_verdicts(github) == ["Pass"]
    assert "test_muted" in github.comments[0]["body"]


PULL = {"number": 7, "base": {"sha": "b" * 40}, "head": {"sha": COMMIT}}


@pytest.mark.parametrize(
    ("name", "event", "is_named"),
    [
        ("pull_request", {"pull_request": PULL}, True),
        ("workflow_run", workflow_run_event(pull_requests=[PULL]), True),
        ("workflow_run", workflow_run_event(pull_requests=[PULL], head_sha="c" * 40), False),
        ("workflow_run", workflow_run_event(), False),
        ("push", {}, False),
    ],
)
def test_the_report_names_the_pull_request_of_the_event(
    github, actions, run, name, event, is_named
):
    actions(name, event)
    run("comment", results(RED), "--dry-run", "-o", "saved.json")
    actions("push", {})
    run("comment", "saved.json", "--dry-run", "-o", "again.json")
    pull = json.loads(Path("again.json").read_text())["pull_request"]
    assert bool(pull) == is_named
    if is_named:
        assert (pull["number"], pull["base_commit"], pull["head_commit"]) == (7, "b" * 40, COMMIT)
