#!/usr/bin/env python3
"""Time `triage --root --good` over 1,000 commits, and count what suspects save a bisect.

The repository is synthetic: 300 Python and 100 C++ files of 100 functions each. A commit changes a
function in each of three files, and every hundredth in each of 80. The run has 50 causes. The
bisect is the real search over 20 commits, with simulated builds and runs. Exits 1 if ranking takes
over 5 CPU seconds, git's included, or misses a guilty commit.
"""

import argparse
import json
import random
import subprocess
import sys
import tempfile
from itertools import product
from pathlib import Path

from measuring import print_heading, print_row, triage

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from tests.bisect.test_search import FakeCommits, search

MAX_SECONDS = 5
CAUSES = 50
FUNCTIONS = 100
PATHS = [f"lib/part{n}.py" for n in range(300)] + [f"src/Part{n}Kernel.cpp" for n in range(100)]
PYTHON = '''\
def step_{file}_{number}(values, scale):
    """Scale the values, and add them up."""
    total = {constant}
    for value in values:
        total += value * scale
    return total
'''
NATIVE = """\
float step_{file}_{number}(const float* values, int count) {{
  float total = {constant};
  for (int i = 0; i < count; i++) total += values[i];
  return total;
}}
"""
CASE = """\
<testcase classname="tests.test_steps" name="test_{file}"><failure message="{error}">\
tests/test_steps.py:2: in test_{file}
    step_{file}_0([1], 2)
lib/part{file}.py:5: in step_{file}_0
    total += value * scale
E   {error}</failure></testcase>"""


def format_file(file, constants):
    template = PYTHON if PATHS[file].endswith(".py") else NATIVE
    functions = [template.format(file=file, number=n, constant=c) for n, c in enumerate(constants)]
    text = "\n".join(functions)
    return f"M 644 inline {PATHS[file]}\ndata {len(text)}\n{text}\n"


def make_repository(root, commits):
    """Write the history. Commit N, up to the number of causes, is guilty of cause N."""
    dice = random.Random(0)
    constants = [[0] * FUNCTIONS for _ in PATHS]
    subprocess.run(["git", "init", "-q", "-b", "main", root], check=True)
    command = ["git", "-C", root, "fast-import", "--quiet"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, text=True) as git:
        for number in range(commits + 1):
            files = dice.sample(range(len(PATHS)), 3 if number % 100 else 80)
            for file in files:
                constants[file][dice.randrange(1, FUNCTIONS)] = number
            if not number:
                files = range(len(PATHS))
            elif number <= CAUSES:
                constants[number][0] = number
                files.append(number)
            git.stdin.write("commit refs/heads/main\ncommitter CI <ci@example.com> 0 +0000\n")
            git.stdin.write(f"data <<END\nChange {number}\nEND\n")
            git.stdin.writelines(format_file(file, constants[file]) for file in files)


def time_ranking(folder, commits):
    root, run, saved = folder / "root", folder / "run.xml", folder / "report.json"
    make_repository(root, commits)
    # Errors that differ only in a number would be one cause.
    errors = [f"Step{''.join(letters)}Error: wrong" for letters in product("abcdefgh", repeat=2)]
    cases = "".join(CASE.format(file=file, error=errors[file]) for file in range(1, CAUSES + 1))
    (root / "tests").mkdir()
    (root / "tests/test_steps.py").touch()
    run.write_text(f"<testsuite>{cases}</testsuite>")
    cost = triage(run, "--root", root, "--good", f"HEAD~{commits}", "-o", saved)
    right = 0
    for group in json.loads(saved.read_text())["groups"]:
        guilty = f"Change {group['failures'][0]['id'].rpartition('_')[2]}"
        right += [suspect["subject"] for suspect in group["suspects"][:1]] == [guilty]
    is_met = cost.cpu <= MAX_SECONDS and right == CAUSES
    print_heading("Commits", "CPU s", "Wall s", "Guilty commit first")
    print_row(commits, f"{cost.cpu:.1f}", f"{cost.wall:.1f}", f"{right} of {CAUSES}", is_met=is_met)
    return is_met


def count_searches(rate, kind, searches=1000):
    runs = builds = wrong = 0
    for seed in range(searches):
        culprit, *others = random.Random(-seed - 1).sample(range(1, 21), 4)
        suspects = {"none": [], "right": [culprit], "one wrong": others[:1], "three wrong": others}
        commits = FakeCommits(culprit, rate, seed=seed)
        answer = search(commits, suspects=suspects[kind], size=21)
        runs += commits.runs
        builds += len(commits.builds)
        wrong += answer.result == "found" and answer.bad != culprit
    return f"{runs / searches:.1f}", f"{builds / searches:.1f}", f"{wrong / searches:.1%}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--commits", type=int, default=1000)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        is_met = time_ranking(Path(folder), args.commits)
    print_heading("Failure rate", "Suspects", "Runs", "Builds", "Wrong answers")
    for rate in (1.0, 0.5):
        for kind in ("none", "right", "one wrong", "three wrong"):
            print_row(f"{rate:.0%}", kind, *count_searches(rate, kind))
    sys.exit(not is_met)


if __name__ == "__main__":
    main()
