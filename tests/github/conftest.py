"""Every test here talks to its own stand-in for GitHub, on loopback."""

import pytest
from click.testing import CliRunner

from tests.github.runner import Step
from tests.github.runs import results
from tests.github.server import REPOSITORY, SIGNATURE, TOKEN, GitHub, Storage, serving
from xputriage.cli import cli
from xputriage.github import client


@pytest.fixture(autouse=True)
def github(outside_ci, monkeypatch, tmp_path):
    """Point every test of this folder at its own server, from an empty workspace."""
    (tmp_path / "workspace").mkdir()
    monkeypatch.chdir(tmp_path / "workspace")
    with serving(Storage()) as storage, serving(GitHub(storage)) as server:
        monkeypatch.setenv("GITHUB_API_URL", server.api)
        monkeypatch.setenv("GITHUB_TOKEN", TOKEN)
        monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield server
    assert not any("authorization" in request.headers for request in storage.requests)


@pytest.fixture(autouse=True)
def pauses(monkeypatch):
    """The seconds for which the client would have slept."""
    seconds = []
    monkeypatch.setattr(client, "pause", seconds.append)
    return seconds


@pytest.fixture
def run():
    """Run `xputriage github ...` and check its exit status, and that no secret shows."""

    def invoke(*args, status=0):
        done = CliRunner().invoke(cli, ["github", *map(str, args)], env={"XPUTRIAGE_DEBUG": "1"})
        assert done.exit_code == status, done.output
        assert TOKEN not in done.output
        assert SIGNATURE not in done.output
        return done

    return invoke


@pytest.fixture
def actions(monkeypatch, tmp_path):
    """Enter a step of a workflow that an event started."""

    def enter(name, event, run=55):
        step = Step(tmp_path / "runner")
        for variable, value in step.environment(name, event, run).items():
            monkeypatch.setenv(variable, value)
        return step

    return enter


@pytest.fixture
def judge(run):
    """Gate these cases with the known issues, and post nothing."""

    def invoke(cases, spec=f"{REPOSITORY}:skipped", status=0):
        # Without a size, a report that ends at a known failure may have been cut short.
        options = ("--known-issues", spec, "--expect-tests", len(cases), "--gate", "--dry-run")
        return run("comment", results(cases), *options, status=status)

    return invoke


@pytest.fixture
def file_issues(run):
    """File the issues for these cases."""

    def invoke(cases, *args, status=0):
        return run("issue", results(cases), "--repo", REPOSITORY, "--create", *args, status=status)

    return invoke
