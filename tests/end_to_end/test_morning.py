"""From a red job's address, with only a console log, to the commit that broke it."""

import json
import subprocess

import pytest

from tests.github.server import REPOSITORY, TOKEN, GitHub, Storage, serving
from tests.support import run_pytest, write, xputriage

pytestmark = pytest.mark.slow

TESTS = """\
from geometry import transform_points


def test_empty():
    assert transform_points([]) == []


def test_shift():
    assert transform_points([(1, 2)]) == [(2, 3)]
"""
SOURCE = """\
def transform_points(points):
    return [(point[0] + 1, point[{}] + 1) for point in points]
"""
GUILTY = 5


def git(root, *args):
    identity = ("-c", "user.name=A", "-c", "user.email=a@example.com", "-c", "commit.gpgsign=false")
    return subprocess.check_output(["git", *identity, *args], cwd=root, text=True).strip()


def make_commits(root):
    write(root / "test_geometry.py", TESTS)
    write(root / "geometry.py", SOURCE.format(1))
    git(root, "init", "-q")
    commits = []
    for number in range(16):
        if number == GUILTY:
            write(root / "geometry.py", SOURCE.format(2))
        else:
            write(root / f"other{number}.py", f"def helper{number}():\n    return {number}\n")
        git(root, "add", ".")
        git(root, "commit", "-qm", f"Change {number}")
        commits.append(git(root, "rev-parse", "HEAD"))
    return commits


def test_a_link_leads_to_the_cause_its_suspect_and_the_proof(tmp_path, monkeypatch):
    root = tmp_path / "geometry"
    commits = make_commits(root)
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")
    log = run_pytest(root).stdout

    with serving(Storage()) as storage, serving(GitHub(storage)) as github:
        monkeypatch.setenv("GITHUB_API_URL", github.api)
        monkeypatch.setenv("GITHUB_TOKEN", TOKEN)
        monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        github.run.update(conclusion="failure", head_sha=commits[-1])
        job = github.add_job("unit (xpu)", "failure", {"Install": "", "pytest": log})
        link = f"https://github.com/{REPOSITORY}/actions/runs/55/job/{job['id']}#step:2:1"
        saved = tmp_path / "tonight.json"

        done = xputriage(
            "triage", link, "--root", root, "--good", commits[0], "-o", saved, "--gate"
        )
        assert done.returncode == 1, done.stderr
        report = json.loads(saved.read_text(encoding="utf-8"))
        [cause] = report["groups"]
        assert [failure["id"] for failure in cause["failures"]] == ["test_geometry.py::test_shift"]
        assert [suspect["commit"] for suspect in cause["suspects"]] == [commits[GUILTY]]
        assert report["problems"] == []

        for source in [saved], [link, "--good", commits[0]]:
            done = xputriage("bisect", "commits", *source, "--root", root, "--format", "json")
            assert done.returncode == 0, done.stderr
            assert json.loads(done.stdout)["culprit"] == commits[GUILTY]
            # A plain binary search would have gone through the middle of the range.
            assert commits[8][:10] not in done.stderr

    assert len(storage.requests) == 1
    assert git(root, "rev-parse", "HEAD") == commits[-1]
