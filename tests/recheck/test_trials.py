"""The command that runs a test again. test_rerun.py covers the judging, with real pytest."""

import sys

import pytest

from tests.support import write
from xputriage.model.causes import Failure
from xputriage.model.results import Suite
from xputriage.projects.conventions import load_projects
from xputriage.recheck.trials import NotRunnableError, build_command
from xputriage.reproduce.commands import Commands

COMMANDS = Commands(load_projects(), [Suite("")])
FAILS = "def test_a():\n    raise ValueError\n"


@pytest.fixture
def root(tmp_path):
    write(tmp_path / "root" / "pytest.ini", "[pytest]\n")
    return tmp_path / "root"


@pytest.mark.parametrize(
    "test_id",
    [
        "--version",
        "../outside.py::test_a",
        "{outside}::test_a",
        "link.py::test_a",
        "pytest.ini",
        "[x]/test_it.py::test_a",
        "test_it.py::test_a\0",
        "(process) run.log",
        "",
    ],
)
def test_an_id_cannot_name_anything_but_a_test_file_in_the_root(root, tmp_path, test_id):
    outside = write(tmp_path / "outside.py", FAILS)
    write(root / "test_it.py", FAILS)
    write(root / "[x]" / "test_it.py", FAILS)
    if sys.platform != "win32":
        (root / "link.py").symlink_to(outside)
    with pytest.raises(NotRunnableError):
        build_command([Failure(test_id.format(outside=outside))], COMMANDS, root)


@pytest.mark.parametrize("file", ["-p.py", "@options.py"])
def test_a_file_named_like_an_option_stays_a_path(root, file):
    write(root / file, FAILS)
    call = build_command([Failure(f"{file}::test_a")], COMMANDS, root)
    assert call.arguments[-1] == f"./{file}::test_a"
