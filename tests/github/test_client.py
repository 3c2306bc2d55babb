"""The real client against the server on loopback."""

import io
import socket
import time
from types import SimpleNamespace

import pytest

from tests.github.server import DROP, PERSON, REPOSITORY, SIGNATURE, TOKEN, Answer
from tests.support import write
from xputriage.errors import XputriageError
from xputriage.github import client, errors
from xputriage.github.client import Client
from xputriage.github.errors import GitHubError

COMMENTS = f"/repos/{REPOSITORY}/issues/7/comments"
FAULTS = [DROP, Answer(500), Answer(502, b"<html>Bad gateway"), Answer(200, b"<html>Sign in")]


def list_comments():
    return list(Client("'x: read'").iter_items(COMMENTS))


def post():
    return Client("'x: write'").create(
        COMMENTS, {"body": "hi"}, lambda: [*list_comments(), None][0]
    )


def get_error_message(action):
    with pytest.raises(XputriageError) as raised:
        action()
    assert TOKEN not in str(raised.value)
    assert SIGNATURE not in str(raised.value)
    return str(raised.value)


def test_it_reads_every_page_and_names_itself(github):
    for number in range(250):
        github.add_comment(str(number), PERSON)
    assert [comment["body"] for comment in list_comments()] == list(map(str, range(250)))
    assert len(github.requests) == 3
    headers = github.requests[-1].headers
    assert headers["authorization"] == f"Bearer {TOKEN}"
    assert headers["user-agent"].startswith("xputriage/")
    assert headers["x-github-api-version"] == "2022-11-28"


@pytest.mark.parametrize(
    ("answer", "waits"),
    [
        (Answer(429, headers={"Retry-After": 7}), [7, 7]),
        (Answer(403, headers={"Retry-After": 3, "X-RateLimit-Remaining": 0}), [3, 3]),
        (Answer(429), [60, 120]),
        (Answer(403, {"message": "You have exceeded a secondary rate limit."}), [60, 120]),
    ],
)
def test_it_waits_as_a_rate_limit_asks_and_posts_once(github, pauses, capsys, answer, waits):
    github.fail("POST", "comments", answer, times=2)
    post()
    assert pauses == waits
    assert len(github.comments) == 1
    assert f"Waiting {waits[0]} s" in capsys.readouterr().err


def make_limit_answer(seconds):
    reset = int(time.time()) + seconds
    return Answer(403, headers={"X-RateLimit-Remaining": 0, "X-RateLimit-Reset": reset})


def test_it_waits_for_a_near_reset_and_gives_up_on_a_far_one(github, pauses):
    github.fail("GET", "comments", make_limit_answer(200))
    assert list_comments() == []
    github.fail("GET", "comments", make_limit_answer(3000))
    assert "rate limit: try again in 50 minutes" in get_error_message(list_comments)
    assert pauses == [pytest.approx(200, abs=60)]


def test_it_waits_for_the_later_of_two_limits_by_githubs_clock(github, pauses, monkeypatch):
    answer = make_limit_answer(200)
    answer.headers["Retry-After"] = 3
    github.fail("GET", "comments", answer)
    monkeypatch.setattr(errors, "time", SimpleNamespace(time=lambda: 0))
    assert list_comments() == []
    assert pauses == [pytest.approx(200, abs=60)]


def test_it_asks_nothing_more_once_it_has_given_up_on_a_limit(github):
    github.fail("GET", "comments", make_limit_answer(3000))
    limited = Client("'x: read'")
    for _ in range(2):
        assert "rate limit" in get_error_message(lambda: list(limited.iter_items(COMMENTS)))
    assert len(github.requests) == 1


@pytest.mark.parametrize(
    ("token", "headers", "advice"),
    [
        ("github_pat_made_up", {}, "Give the token 'x: read'"),
        ("ghp_made_up", {}, "Give the token the scope 'repo'"),
        ("ghp_made_up", {"X-GitHub-SSO": "required"}, "single sign-on"),
    ],
)
def test_a_refusal_is_explained_for_the_kind_of_token(github, monkeypatch, token, headers, advice):
    monkeypatch.setenv("GITHUB_TOKEN", token)
    github.fail("GET", "comments", Answer(403, headers=headers))
    assert advice in get_error_message(list_comments)


@pytest.mark.parametrize("status", [301, 302, 307])
def test_a_download_that_is_sent_on_within_the_api_keeps_its_token(github, status):
    github.add_artifact("a", b"data")
    path = f"actions/artifacts/{github.artifacts[0]['id']}/zip"
    moved = {"Location": f"{github.api}/repositories/1/{path}"}
    github.fail("GET", "/repos/", Answer(status, headers=moved))
    out = io.BytesIO()
    Client("'x: read'").download(f"/repos/{REPOSITORY}/{path}", out, "", print)
    assert out.getvalue() == b"data"
    assert "authorization" in github.requests[-1].headers


@pytest.mark.parametrize("fault", FAULTS)
def test_a_read_is_retried_a_few_times(github, pauses, fault):
    github.fail("GET", "comments", fault, times=3)
    assert list_comments() == []
    assert pauses == [1, 2, 4]
    github.fail("GET", "comments", fault, times=4)
    assert ("try again later" if fault.status >= 500 else "GITHUB_API_URL") in get_error_message(
        list_comments
    )


@pytest.mark.parametrize("carried_out", [True, False])
@pytest.mark.parametrize("fault", FAULTS)
def test_a_lost_answer_never_posts_twice(github, fault, carried_out):
    github.fail("POST", "comments", fault, carried_out=carried_out)
    assert [post()] == github.comments
    assert len(github.seen("POST")) == (1 if carried_out else 2)


def test_it_does_not_post_again_when_it_cannot_look(github):
    github.fail("POST", "comments", DROP, carried_out=True)
    github.fail("GET", "comments", Answer(503), times=99)
    assert "try again later" in get_error_message(post)
    assert len(github.seen("POST")) == 1


def test_a_silent_server_times_out(monkeypatch):
    monkeypatch.setattr(client, "TIMEOUT", (1, 0.05))
    with socket.create_server(("127.0.0.1", 0)) as silent:
        monkeypatch.setenv("GITHUB_API_URL", f"http://127.0.0.1:{silent.getsockname()[1]}")
        assert "no answer in time. Check the network" in get_error_message(list_comments)


@pytest.mark.parametrize(
    ("status", "advice"),
    [
        (401, "Set GITHUB_TOKEN"),
        (403, "Give the token 'x: write'"),
        (404, "Check the name and number"),
        (410, "switched off"),
        (422, "Check the options"),
    ],
)
def test_a_refusal_says_what_to_do_and_is_not_retried(github, status, advice):
    github.fail("POST", "comments", Answer(status, {"message": f"No, {TOKEN}"}))
    message = get_error_message(post)
    assert f"GitHub answered {status} (No, ***)" in message
    assert advice in message
    assert len(github.requests) == 1


def test_a_renamed_repository_keeps_the_method_and_the_token(github):
    moved = {"Location": f"{github.api}/repositories/1/issues/7/comments"}
    github.fail("POST", "/repos/", Answer(301, headers=moved))
    assert [post()] == github.comments


def test_neither_a_redirect_nor_a_page_link_leads_to_another_host(github):
    elsewhere = f"{github.storage.url}/api/v3/x"
    github.fail("GET", "comments", Answer(302, headers={"Location": elsewhere}))
    assert "redirects elsewhere" in get_error_message(list_comments)
    github.fail("GET", "comments", Answer(200, [], {"Link": f'<{elsewhere}>; rel="next"'}))
    assert "Check GITHUB_API_URL" in get_error_message(list_comments)
    assert github.storage.requests == []


def test_pages_that_go_round_are_an_error(github):
    again = {"Link": f'<{github.api}{COMMENTS}?page=2>; rel="next"'}
    github.fail("GET", "comments", Answer(200, [], again), times=99)
    assert "not what GitHub's API sends" in get_error_message(list_comments)


@pytest.mark.parametrize(
    "fault", [DROP, Answer(200, b"da", {"Content-Length": 4}), Answer(200, b"date"), Answer(503)]
)
def test_a_broken_download_starts_again_from_a_fresh_address(github, fault):
    github.add_artifact("a", b"data")
    (artifact,) = github.artifacts
    path = f"/repos/{REPOSITORY}/actions/artifacts/{artifact['id']}/zip"
    out = io.BytesIO()

    def download():
        Client("").download(path, out, artifact["digest"], lambda _: None)

    github.storage.fail("GET", "", fault)
    download()
    assert out.getvalue() == b"data"
    assert len(github.requests) == 2
    github.storage.fail("GET", "", fault, times=4)
    assert path in get_error_message(download)


@pytest.mark.parametrize(
    "fault",
    [
        *(Answer(status, b"<Error>Denied</Error>") for status in (401, 403, 404, 407, 410, 429)),
        Answer(403, {"message": "rate limit"}, {"Retry-After": 9999}),
        DROP,
    ],
)
def test_a_downloads_host_is_not_taken_for_the_api(github, fault):
    github.add_artifact("reports", b"data")
    path = f"/repos/{REPOSITORY}/actions/artifacts/{github.artifacts[0]['id']}/zip"
    github.storage.fail("GET", "", fault, times=4)
    reader = Client("'actions: read'")
    message = get_error_message(lambda: reader.download(path, io.BytesIO(), "", lambda _: None))
    assert github.storage.url.removeprefix("http://") in message
    assert "token" not in message.lower()
    assert list(reader.iter_items(COMMENTS)) == []


def test_a_proxys_refusal_is_not_put_down_to_the_token(github, monkeypatch):
    proxy = github.storage
    monkeypatch.delenv("GITHUB_TOKEN")
    monkeypatch.setenv("no_proxy", "")
    monkeypatch.delenv("NO_PROXY", raising=False)
    monkeypatch.setenv("http_proxy", proxy.url)
    proxy.fail("GET", "", Answer(403, b"<html>Blocked by policy"))
    with pytest.raises(GitHubError, match="proxy") as raised:
        list_comments()
    assert raised.value.status == 0
    assert (len(proxy.requests), github.requests) == (1, [])


def test_without_a_token_nothing_else_is_sent_in_its_place(github, monkeypatch, tmp_path):
    monkeypatch.delenv("GITHUB_TOKEN")
    monkeypatch.setenv("NETRC", str(write(tmp_path / "netrc", "default login a password b")))
    list_comments()
    assert "authorization" not in github.requests[0].headers
    with pytest.raises(GitHubError, match="Set GITHUB_TOKEN to one with 'x'"):
        Client("'x'").require_token()


def test_a_damaged_token_is_not_shown(github, monkeypatch):
    monkeypatch.setenv("GH_TOKEN", f"{TOKEN}\nx")
    assert "Copy it again" in get_error_message(list_comments)
    monkeypatch.setenv("GH_TOKEN", f" {TOKEN}\r\n")
    assert list_comments() == []


def test_an_address_with_a_password_is_refused_and_not_shown(github, monkeypatch):
    monkeypatch.setenv("GITHUB_API_URL", github.api.replace("//", f"//x:{TOKEN}@"))
    assert "not a plain address" in get_error_message(list_comments)
