"""`bisect commits`, `envs` and `step`, with real git and real pytest."""

import json
import os
import runpy
import sys

import pytest

from tests.support import REPO, triage_json, write, xputriage
from xputriage.bisect.changes import bisect_commits, bisect_step
from xputriage.bisect.context import BisectContext
from xputriage.options import Options
from xputriage.pipeline import Setup, run_triage
from xputriage.recheck.health import GpuHealth

pytestmark = pytest.mark.slow

BENCHMARK = runpy.run_path(str(REPO / "benchmarks" / "bisect_commits.py"))
git = BENCHMARK["git"]
BUILD = BENCHMARK["BUILD_COMMAND"]
posix_only = pytest.mark.skipif(os.name == "nt", reason="uses a POSIX shell")


@pytest.fixture
def root(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    return tmp_path / "root"


def make_repository(root, *states):
    return BENCHMARK["make_repository"](root, states)


def bisect(kind, root, *options):
    return xputriage("bisect", kind, root.parent / "nightly.xml", "--root", root, *options)


def test_a_flaky_failure_among_broken_builds_and_another_error():
    assert BENCHMARK["search"](seed=1, size=10, rate=0.7, fork=sys.platform == "linux") == "right"


def test_skipped_commits_give_a_range_and_the_checkout_comes_back(root):
    commits = make_repository(root, "", "broken", "bug other", "bug")
    branch = git(root, "symbolic-ref", "HEAD")
    build = f"{BUILD} && echo changed>> source"
    options = ("--good", "HEAD~3", "--bad", "HEAD", "--build", build, "--format", "json")
    done = bisect("commits", root, *options)
    report = json.loads(done.stdout)
    facts = report["rechecks"][0]["facts"]
    assert (report["culprit"], facts["last_good"], facts["candidates"]) == (None, commits[0], 3)
    assert "it does not compile" in done.stderr
    assert "an unrelated error" in done.stderr
    assert git(root, "symbolic-ref", "HEAD") == branch
    assert not git(root, "status", "--porcelain", "-uno")


def test_a_dirty_checkout_and_wrong_ends_are_refused(root):
    make_repository(root, "", "bug")
    for ends, complaint in (
        (("HEAD", "HEAD~"), "does not come before"),
        (("nil", "HEAD"), "no commit"),
    ):
        done = bisect("commits", root, "--good", ends[0], "--bad", ends[1])
        assert (done.returncode, complaint in done.stderr) == (2, True)
    write(root / "source", "my work")
    done = bisect("commits", root, "--good", "HEAD~", "--bad", "HEAD")
    assert (done.returncode, "such as source" in done.stderr) == (2, True)
    assert (root / "source").read_text() == "my work"


@posix_only
@pytest.mark.parametrize("signal", ["TERM", "KILL"])
def test_it_continues_after_an_interruption(root, signal):
    commits = make_repository(root, "", "bug", "bug")
    branch = git(root, "symbolic-ref", "HEAD")
    stop = f"touch stopped; kill -{signal} $PPID; exit 1"
    build = f"if grep -q '^1' source && ! test -e stopped; then {stop}; fi; {BUILD}; echo >> builds"
    options = ("--good", "HEAD~2", "--bad", "HEAD", "--build", build, "--format", "json")
    assert bisect("commits", root, *options).returncode in (143, -9)
    assert git(root, "rev-parse", "HEAD") == commits[2 if signal == "TERM" else 1]
    done = bisect("commits", root, *options)
    assert "Continuing after" in done.stderr
    assert json.loads(done.stdout)["culprit"] == commits[1]
    assert git(root, "symbolic-ref", "HEAD") == branch


def test_an_unhealthy_gpu_stops_the_search(root, monkeypatch):
    commits = make_repository(root, "", "bug")
    monkeypatch.setattr(GpuHealth, "check", lambda *_: ("sick", "xpu:0 is not working."))
    options = Options(root=root)
    report = run_triage([root.parent / "nightly.xml"], options)
    context = BisectContext(report, report.groups[0], Setup(options), 600, 30, print)
    after = bisect_commits(context, root, *commits, BUILD, sys.executable)
    assert (after.culprit, after.rechecks[0].outcome) == (None, "unavailable")
    assert "not working" in after.rechecks[0].detail
    assert bisect_step(context, BUILD, None, sys.executable)[0] == "stopped"


def test_git_bisect_runs_step(root):
    commits = make_repository(root, "", "", "broken", "other", "", "bug", "bug")
    git(root, "bisect", "start", commits[-1], commits[0])
    step = (sys.executable, "-m", "xputriage", "bisect", "step", str(root.parent / "nightly.xml"))
    git(root, "bisect", "run", *step, "--build", BUILD)
    assert git(root, "rev-parse", "refs/bisect/bad") == commits[5]
    assert "# skip" in git(root, "bisect", "log")


def test_no_mistake_and_no_missing_test_looks_like_a_bad_commit(root):
    make_repository(root, "bug")
    assert bisect("step", root, "--nonsense").returncode == 128
    assert bisect("step", root, "--group", "nonsense").returncode == 128
    write(root / "test_kernel.py", "def test_renamed(): pass\n")
    assert bisect("step", root).returncode == 125
    (root / "test_kernel.py").unlink()
    assert bisect("step", root).returncode == 125


def test_step_takes_its_repeats_from_a_saved_rerun(root):
    make_repository(root, "")
    report = triage_json(root.parent / "nightly.xml")
    rerun = {"probe": "rerun", "device": "", "outcome": "confirmed", "detail": ""}
    facts = {"same_cause": 19, "passed": 1}
    report["rechecks"] = [rerun | {"group": report["groups"][0]["id"], "facts": facts}]
    saved = write(root.parent / "saved.json", json.dumps(report))
    done = xputriage("bisect", "step", saved, "--root", root, "--build", BUILD)
    assert (done.returncode, "passed 3 runs" in done.stderr) == (0, True)


@posix_only
def test_it_finds_the_first_bad_python(root, tmp_path):
    make_repository(root, "bug")
    options = []
    for name, state in (("old", ""), ("middle", "bug"), ("new", "bug")):
        script = f'#!/bin/sh\necho {state} > "{root}/built"\nexec "{sys.executable}" "$@"\n'
        write(tmp_path / name, script).chmod(0o755)
        options += ["--python", tmp_path / name]
    report = json.loads(bisect("envs", root, *options, "--format", "json").stdout)
    assert report["culprit"] == str(tmp_path / "middle")
    assert not (root / ".xputriage-bisect.json").exists()
