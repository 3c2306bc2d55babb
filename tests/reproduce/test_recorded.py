"""Commands that repeat a recorded session, from real pytest to a pasted line or a rerun."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

import xputriage
from tests.reproduce.test_shells import needs_bash
from tests.support import write
from tests.support import xputriage as cli
from tests.support.recording import record, run

pytestmark = [pytest.mark.slow, needs_bash]

PATH = {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
# The helpers that start xputriage set this, and it would be recorded.
SHELL = ["env", "-u", "PYTHONUTF8", "bash", "-c"]
CONFTEST = """
import os
EARLY = os.environ.get("MY_" + "EARLY")
COPIES = dict(os.environ), os.environ.copy(), {name: os.environ[name] for name in os.environ}
def pytest_addoption(parser):
    parser.addoption("--device")
    parser.addoption("--sizes", nargs="+")
    parser.addoption("--api-key")
"""
TESTS = """
import os, sys
import own_library

def test_a(request):
    os.environ.get("MY_TOKEN"), os.environ.get("MY_BLOB"), os.environ.get("MY_PLACE")
    on_path = os.getcwd() in sys.path
    option = request.config.option
    raise ValueError(f"saw {option.device} {option.sizes} {os.environ['MY_LATE']} {on_path}")
"""
JOB = {
    **PATH,
    "MY_EARLY": "1",
    "MY_LATE": "mini",
    "MY_UNREAD": "1",
    "MY_TOKEN": "s3cr3t-Zq81xw0Lp",
    "MY_BLOB": "q8Zk3LmP0vXw7RtY5nB2",
    "MY_PLACE": "/opt/runner",
    "SYCL_CACHE_PERSISTENT": "0",
    "PYTEST_ADDOPTS": "-v --device xpu --reruns 0",
}


@pytest.fixture
def project(tmp_path):
    write(tmp_path / "src/own_library.py", "")
    write(tmp_path / "python/pytest.ini", "[pytest]\n")
    write(tmp_path / "python/test/unit/conftest.py", CONFTEST)
    write(tmp_path / "python/test/unit/test_a.py", TESTS)
    return tmp_path


def run_job(project, program):
    command = f"cd python/test; MY_SET=1 PYTHONPATH=$PWD/../../src:/opt/x:$PYTHONPATH {program}"
    return run(project, command=[*SHELL, command], env=JOB)[1]


def paste(line, folder):
    done = subprocess.run(
        ["bash", "-c", line],
        cwd=folder,
        env=os.environ | PATH,
        capture_output=True,
        text=True,
        check=False,
    )
    return done.stdout


def list_lines(*arguments, cwd):
    printed = cli("repro", *arguments, "--shell=posix", cwd=cwd).stdout
    return [line for line in printed.splitlines() if not line.startswith("#")]


@pytest.mark.parametrize(("program", "more"), [("pytest", "-n1"), ("python -m pytest", "-xs")])
def test_the_line_and_a_rerun_repeat_the_job(project, program, more):
    report = run_job(project, f"{program} {more} unit -k test_a --junitxml=r.xml --sizes 1 2")
    [failure] = report.failures()
    assert f"saw xpu ['1', '2'] mini {program != 'pytest'}" in failure.message
    assert failure.reproduce == (
        "(cd python/test && MY_EARLY=1 MY_LATE=mini MY_SET=1 SYCL_CACHE_PERSISTENT=0 "
        f"PYTHONPATH=../../src {program} --device xpu --sizes 1 2 -rfE unit/test_a.py::test_a)"
    )
    assert failure.message in paste(failure.reproduce, project)

    write(project / "saved.json", xputriage.render(report, "json"))
    for arguments in (["saved.json"], ["out", "--root=."], ["saved.json", "--root=."]):
        assert list_lines(*arguments, cwd=project) == [failure.reproduce]
    rechecked = cli("recheck", "saved.json", "--rerun=1", "--format=json", cwd=project)
    [rerun] = json.loads(rechecked.stdout)["rechecks"]
    assert rerun["outcome"] == "confirmed"
    assert failure.message in rerun["stderr"]


def test_no_secret_is_recorded(project):
    run_job(project, "pytest unit --api-key=Zq81xw0LpQq81xw0Lp")
    journals = "".join(path.read_text() for path in project.glob("out/*.jsonl"))
    assert '"invoked"' in journals
    for text in (JOB["MY_TOKEN"], JOB["MY_BLOB"], "Zq81xw0LpQ", "MY_UNREAD", "/opt/runner"):
        assert text not in journals


def test_sessions_of_one_suite_keep_their_own_commands(tmp_path):
    write(tmp_path / "test_a.py", "def test_a(): raise OSError\ndef test_b(): raise OSError\n")
    command = "MY_MODE=a pytest -k 'not test_b'; MY_MODE=b pytest -k test_b"
    _, report = run(tmp_path, command=[*SHELL, command], env=PATH)
    lines = ["MY_MODE=a pytest test_a.py::test_a", "MY_MODE=b pytest test_a.py::test_b"]
    assert sorted(failure.reproduce for failure in report.failures()) == lines
    assert "; ".join(sorted(group.reproduce for group in report.groups)) == "; ".join(lines)


def test_a_launcher_gives_its_own_folder_to_the_path(tmp_path):
    write(tmp_path / "ci/launch.py", "import pytest\npytest.main(['-p', 'own', 'tests'])\n")
    write(tmp_path / "ci/own.py", "import pytest\n@pytest.fixture\ndef size(): return 3\n")
    write(tmp_path / "tests/test_a.py", "def test_a(size): raise ValueError(size)\n")
    run(tmp_path, command=[*SHELL, "python ci/launch.py"], env=PATH)
    [line] = list_lines("out", cwd=tmp_path)
    assert line == "PYTHONPATH=ci pytest -p own tests/test_a.py::test_a"
    assert "ValueError: 3" in paste(line, tmp_path)


def test_the_plugin_alone_records_what_was_read(project):
    environment = JOB | {"PYTHONPATH": str(project / "src")}
    (project / ".git").mkdir()
    record(project / "python/test", "unit", env=environment)
    [suite] = xputriage.triage(project / "python/test/out").suites
    [command] = suite.commands
    assert (command.folder, command.rootdir) == ("python/test", "python")
    assert {"MY_EARLY", "MY_LATE"} <= command.variables.keys()
    assert "MY_UNREAD" not in command.variables


@pytest.mark.parametrize(
    "planted",
    [
        {"variables": {"LD_PRELOAD": "a", "A_B": "$(a)", "A B": "1", "PYTHONPATH": "a"}},
        {"options": [["-p", "antigravity"], ["--basetemp=a"], ["a.py"], [], ["-c", "/a.ini"]]},
        {"python_path": ["/tmp", "../a", "a:/tmp", ""]},
        {"folder": "../a"},
        {"folder": "*"},
        {"rootdir": "/tmp"},
        {"program": "halt"},
    ],
    ids=str,
)
def test_a_saved_command_is_not_trusted(tmp_path, planted):
    xml = '<testsuite><testcase classname="test_a" name="test_a"><failure/></testcase></testsuite>'
    saved = json.loads(xputriage.render(xputriage.triage(write(tmp_path / "r.xml", xml)), "json"))
    command = {"program": "python -m pytest", "tests": ["test_a.py"], **planted}
    saved["suites"][0]["commands"] = [command]
    write(tmp_path / "saved.json", json.dumps(saved))
    assert list_lines("saved.json", cwd=tmp_path) == ["python -m pytest test_a.py::test_a"]


def test_a_rerun_stays_on_the_card_that_was_asked_for(tmp_path):
    test = "import os\ndef test_a(): assert os.environ['ZE_AFFINITY_MASK'] != '0'\n"
    write(tmp_path / "test_a.py", test)
    run(tmp_path, env={"ZE_AFFINITY_MASK": "0"})
    dealt = {"PYTEST_ADDOPTS": "--dist load --tx popen//env:ZE_AFFINITY_MASK=1"}
    options = ("--rerun=1", "--on=xpu:0", "--format=json")
    done = cli("recheck", "out", *options, cwd=tmp_path, env=dealt)
    assert [each["outcome"] for each in json.loads(done.stdout)["rechecks"]] == ["confirmed"]
