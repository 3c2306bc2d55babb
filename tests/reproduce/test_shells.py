"""Quoted commands, run by real shells."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support import write
from xputriage.reproduce import shells

pytestmark = pytest.mark.slow

needs_bash = pytest.mark.skipif(os.name == "nt", reason="needs a POSIX shell")
SHELLS = [
    pytest.param("posix", marks=needs_bash),
    pytest.param(
        "powershell", marks=pytest.mark.skipif(not shutil.which("pwsh"), reason="needs pwsh")
    ),
]


def run_script(shell, script, cwd, folder, **variables):
    path = write(folder / ("run.sh" if shell == "posix" else "run.ps1"), script)
    clean = {key: value for key, value in os.environ.items() if not key.startswith("PYTEST_")}
    environment = clean | {
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
        "PYTHONDONTWRITEBYTECODE": "1",
        "PYTHONUTF8": "1",
        "POWERSHELL_TELEMETRY_OPTOUT": "1",
        "POWERSHELL_UPDATECHECK": "Off",
    }
    command = ["bash", path] if shell == "posix" else ["pwsh", "-NoProfile", "-File", path]
    return subprocess.run(
        command, cwd=cwd, env=environment | variables, capture_output=True, check=False
    )


ANY_TEXT = st.text(st.characters(exclude_categories=["Cs"], exclude_characters="\0"), max_size=12)
SHELL_SYNTAX = st.text("'\"`$\\!*?~#;&|<>(){}[]=%@,- \n\t\x1b\u2018\u201c", max_size=8)


@pytest.mark.parametrize("shell", SHELLS)
@settings(max_examples=4)
@given(st.lists((ANY_TEXT | SHELL_SYNTAX).map("a.py::test[{}]".format), min_size=40, max_size=40))
def test_any_id_survives_quoting(tmp_path_factory, shell, ids):
    folder = tmp_path_factory.mktemp("quoting")
    write(folder / "it's here/echo.py", "import json, sys; print(json.dumps(sys.argv[1:]))")
    line = shells.format_command(
        shells.Invocation("it's here", {"A": "1"}, ("echo.py", *ids)), shell
    )
    assert len(line.splitlines()) == 1
    assert json.loads(run_script(shell, line, folder, folder).stdout) == ids


@pytest.mark.parametrize("shell", SHELLS)
def test_a_command_leaves_the_shell_as_it_was(tmp_path, shell):
    write(tmp_path / "deep/show.py", "import os; print(os.environ.get('A'))")
    first = shells.format_command(shells.Invocation("deep", {"A": "1"}, ("show.py",)), shell)
    done = run_script(shell, f"{first}\npython deep/show.py", tmp_path, tmp_path)
    assert done.stdout.split() == [b"1", b"None"]
