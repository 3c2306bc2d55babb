"""Runs the demo or the tests, and first installs what they need into ./.venv.

python tasks.py demo [OPTION]...   triage the replay in fixtures/
python tasks.py test [OPTION]...   run the tests; options go to pytest
python tasks.py lint               run ruff, the check of layers, and mypy
"""

import hashlib
import os
import subprocess
import sys
from pathlib import Path

REPO = Path(__file__).resolve().parent
VENV = REPO / ".venv"
PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
# Each task's requirement, and the programs that it runs; further options go to the last.
TASKS = {
    "demo": (".", [["xputriage", "triage", "fixtures/replay/run", "--root=fixtures/replay/suite"]]),
    "test": (".[dev]", [["python", "-m", "pytest", "--numprocesses=auto", "--maxprocesses=8"]]),
    "lint": (
        ".[dev]",
        [["ruff", "check"], ["ruff", "format", "--check"], ["lint-imports"], ["mypy"]],
    ),
}


def run(*command: object) -> None:
    status = subprocess.call(list(map(str, command)), cwd=REPO)
    if status:
        sys.exit(status)


def install(requirement: str) -> None:
    wanted = hashlib.sha256((REPO / "pyproject.toml").read_bytes()).hexdigest()
    record = VENV / ("installed-dev" if "dev" in requirement else "installed")
    if PYTHON.exists() and record.exists() and record.read_text() == wanted:
        return
    print(f"Installing into {VENV.name} ...", file=sys.stderr, flush=True)
    if not PYTHON.exists() or not list(PYTHON.parent.glob("pip*")):
        run(sys.executable, "-m", "venv", VENV)
    run(PYTHON, "-m", "pip", "install", "--quiet", "--disable-pip-version-check", "-e", requirement)
    record.write_text(wanted)


def main() -> None:
    if sys.version_info < (3, 10):  # noqa: UP036
        sys.exit("xputriage needs Python 3.10 or later.")
    if len(sys.argv) < 2 or sys.argv[1] not in TASKS:
        sys.exit(__doc__)
    requirement, commands = TASKS[sys.argv[1]]
    install(requirement)
    for command in commands[:-1]:
        run(PYTHON.parent / command[0], *command[1:])
    run(PYTHON.parent / commands[-1][0], *commands[-1][1:], *sys.argv[2:])


if __name__ == "__main__":
    main()
