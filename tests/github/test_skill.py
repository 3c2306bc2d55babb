"""The commands of `SKILL.md` lead from a job's link to a verified fix."""

import json
import re
import shlex
import subprocess
import sys

import pytest
import yaml

from tests.github.server import REPOSITORY
from tests.support import REPO, run_pytest, write, xputriage

SKILL = REPO / "xputriage/SKILL.md"
AREA = "def area(width, height):\n    return width * height\n"
BROKEN = AREA.replace("height\n", "height.real.size\n")
TESTS = """\
from shapes import area

def test_area():
    assert area(2, 3) == 6

def test_other():
    pass
"""


def test_it_starts_with_the_name_of_its_folder_and_a_description():
    header = yaml.safe_load(SKILL.read_text(encoding="utf-8").split("---\n")[1])
    assert header["name"] == SKILL.parent.name
    assert 0 < len(header["description"]) < 1024


def commit(root, name, text):
    write(root / name, text)
    git = ("git", "-C", root, "-c", "user.name=A", "-c", "user.email=a@example.com")
    subprocess.run([*git, "add", name], check=True)
    subprocess.run([*git, "commit", "-qm", f"Change {name}"], check=True)
    return subprocess.check_output([*git, "rev-parse", "HEAD"], text=True).strip()


@pytest.mark.slow
def test_its_commands_lead_to_a_verified_fix(github, tmp_path):
    root = tmp_path / "project"
    subprocess.run(["git", "init", "-q", root], check=True)
    commit(root, "shapes.py", AREA)
    good = commit(root, "test_shapes.py", TESTS)
    guilty = commit(root, "shapes.py", BROKEN)
    tested = github.run["head_sha"] = commit(root, "README", "Shapes")
    job = github.add_job(
        "unit", "failure", {"pytest": run_pytest(root, "-v").stdout}, head_sha=tested
    )
    url = f"https://github.com/{REPOSITORY}/actions/runs/55/job/{job['id']}"

    words = {"URL": url, "GOOD": good, "FILES": "test_shapes.py", "python": sys.executable}
    lines = re.findall(r"(?m)^xputriage (.*)", SKILL.read_text(encoding="utf-8"))
    triage, detail, recheck, bisect, verify = lines

    def follow(line):
        arguments = [words.get(word, word) for word in shlex.split(line)]
        done = xputriage(*arguments, cwd=root, env={"PYTHONDONTWRITEBYTECODE": "1"})
        assert done.stdout, done.stderr
        return json.loads(done.stdout)

    [cause] = follow(triage)["causes"]
    assert [suspect["commit"] for suspect in cause["suspects"]] == [guilty]
    words["ID"] = cause["id"]
    assert "height.real.size" in follow(detail)["causes"][0]["traceback"]
    assert [each["outcome"] for each in follow(recheck)["causes"][0]["rechecks"]] == ["confirmed"]
    assert follow(f"{bisect} --tries 2")["culprit"] == guilty

    write(
        root / "test_shapes.py",
        "import pytest\n" + TESTS.replace("def", "@pytest.mark.skip\ndef", 1),
    )
    muted = follow(verify)
    assert (muted["fixed"], muted["now_skipped"]) == ([], [cause["test"]])

    write(root / "test_shapes.py", TESTS)
    write(root / "shapes.py", AREA)
    fixed = follow(verify)
    assert (fixed["verdict"], fixed["fixed"], fixed["problems"]) == ("pass", [cause["test"]], [])
