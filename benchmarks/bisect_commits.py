"""Seeded searches of real git repositories with broken builds, another error and a flaky failure.

Usage: python benchmarks/bisect_commits.py [--searches 20] [--commits 64] [--rate 0.3] [--jobs 1]

Nearly all of the time goes into starting pytest. With --fork, on Linux, each run of pytest is
instead forked from a process that has imported it.
"""

import argparse
import gc
import json
import os
import random
import subprocess
import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from importlib import import_module
from pathlib import Path

# The dice depend on the seed and on how many runs came before, so a search can be repeated.
TEST = """\
import os, pathlib, random

def test_kernel():
    state = pathlib.Path("built").read_text()
    with open("runs", "a") as runs:
        runs.write(".")
    if "other" in state:
        raise KeyError("an unrelated error")
    dice = random.Random(f"{seed} {{os.path.getsize('runs')}}").random()
    if "bug" in state and (dice < {rate} or "NIGHTLY" in os.environ):
        raise ValueError("the kernel gave a wrong result")
"""
BUILD = """\
import shutil, sys
if "broken" in open("source").read():
    sys.exit("error: it does not compile")
shutil.copy("source", "built")
"""
BUILD_COMMAND = f'"{sys.executable}" -S build.py'
ENVIRONMENT = {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}


def git(root, *arguments):
    identity = ("-c", "user.name=CI", "-c", "user.email=ci@example.com")
    command = ["git", "-C", str(root), *identity, "-c", "commit.gpgsign=false", *arguments]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout.strip()


def make_repository(root, states, rate=1.0, seed=0):
    """Commit each state, run the last as a nightly would, and return the commits."""
    root.mkdir(parents=True)
    git(root, "init", "-q")
    (root / "test_kernel.py").write_text(TEST.format(seed=seed, rate=rate))
    (root / "build.py").write_text(BUILD)
    (root / "pytest.ini").write_text("[pytest]\n")
    for number, state in enumerate(states):
        (root / "source").write_text(f"{number} {state}")
        git(root, "add", ".")
        git(root, "commit", "-q", "-m", f"Change {number}")
    (root / "built").write_text("bug")
    command = [sys.executable, "-B", "-m", "pytest", f"--junitxml={root.parent / 'nightly.xml'}"]
    nightly = os.environ | ENVIRONMENT | {"NIGHTLY": "1"}
    subprocess.run(command, cwd=root, env=nightly, capture_output=True, check=False)
    return git(root, "rev-list", "--reverse", "HEAD").split()


def plan_states(seed, size):
    """Return the states and the culprit. It and its parent work, or no search could name it."""
    dice = random.Random(seed)
    culprit = dice.randrange(1, size)
    states = ["bug" if number >= culprit else "" for number in range(size)]
    free = sorted(set(range(1, size - 1)) - {culprit - 1, culprit})
    start = dice.randrange(len(free))
    for number in free[start : start + size // 10]:
        states[number] += " other"
    for number in dice.sample(free, size // 8):
        states[number] += " broken"
    return states, culprit


def run_forked(command, log, seconds, environment, folder):
    """Stand in for `run_child`, with a fork in place of a new Python."""
    import pytest

    from xputriage.util.children import ChildExit

    child = os.fork()
    if not child:
        os.setsid()
        gc.freeze()
        os.chdir(folder)
        os.environ.update(environment)
        with log.open("w") as sys.stdout:
            status = pytest.main([*command[3:], "--assert=plain"])
        os._exit(status)
    return ChildExit(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), seconds, log.read_text())


def run_xputriage_with_forks():
    from _pytest.config import default_plugins

    from xputriage.cli import main
    from xputriage.recheck import trials

    for plugin in default_plugins:
        import_module(f"_pytest.{plugin}")
    for module in ("pdb", "readline", "unittest.mock"):
        import_module(module)
    trials.run_child = run_forked
    main()


def search(seed, size, rate, fork=False):
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder, "root")
        states, culprit = plan_states(seed, size)
        commits = make_repository(root, states, rate, seed)
        program = [__file__] if fork else ["-m", "xputriage"]
        command = [sys.executable, *program, "bisect", "commits", "--format", "json"]
        command += [str(root.parent / "nightly.xml"), "--root", str(root), "--build", BUILD_COMMAND]
        command += ["--good", commits[0], "--bad", commits[-1]]
        done = subprocess.run(
            command, env=os.environ | ENVIRONMENT, capture_output=True, check=False
        )
    report = json.loads(done.stdout)
    verdict = {commits[culprit]: "right", None: "none"}.get(report["culprit"], "wrong")
    facts = report["rechecks"][0]["facts"]
    shown = (f"{name} {facts.get(name)}" for name in ("result", "runs", "skipped", "confidence"))
    print(f"seed {seed}: {verdict}; {', '.join(shown)}", flush=True)
    return verdict


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    for name, default in (("searches", 20), ("commits", 64), ("rate", 0.3), ("jobs", 1)):
        parser.add_argument(f"--{name}", type=type(default), default=default)
    parser.add_argument("--fork", action="store_true")
    args = parser.parse_args()
    with ThreadPoolExecutor(args.jobs) as pool:
        run_search = partial(search, size=args.commits, rate=args.rate, fork=args.fork)
        counts = Counter(pool.map(run_search, range(args.searches)))
    print(f"{counts['right']} right, {counts['wrong']} wrong, {counts['none']} with no answer")


if __name__ == "__main__":
    if sys.argv[1:2] == ["bisect"]:
        run_xputriage_with_forks()
    else:
        main()
