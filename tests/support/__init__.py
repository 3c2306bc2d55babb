"""Helpers that the tests share."""

import json
import os
import subprocess
import sys
from pathlib import Path
from xml.sax.saxutils import escape, quoteattr

import psutil

REPO = Path(__file__).resolve().parents[2]
FIXTURES = REPO / "fixtures"


def xputriage(*args, cwd=None, stdin=None, env=None):
    """Run the real command line in a child process."""
    return subprocess.run(
        [sys.executable, "-m", "xputriage", *map(str, args)],
        cwd=cwd,
        input=stdin or "",
        env={**os.environ, "XPUTRIAGE_DEBUG": "1", "PYTHONUTF8": "1", **(env or {})},
        capture_output=True,
        encoding="utf-8",
        check=False,
    )


def triage_json(*args, **kwargs):
    done = xputriage("triage", *args, "--format", "json", **kwargs)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def junit(cases, classname="tests.test_a"):
    """Build a report from test names, each with None (a pass), "skip" or a failure's message."""
    elements = []
    for name, message in cases.items():
        if message is None:
            child = ""
        elif message == "skip":
            child = '<skipped type="pytest.skip" message="skipped"/>'
        else:
            child = f"<failure message={quoteattr(message)}>{escape(message)}</failure>"
        attributes = f"classname={quoteattr(classname)} name={quoteattr(name)}"
        elements.append(f"<testcase {attributes}>{child}</testcase>")
    return f'<testsuites><testsuite name="pytest">{"".join(elements)}</testsuite></testsuites>'


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8", newline="")
    return path


def is_alive(pid):
    try:
        return psutil.Process(int(pid)).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def run_pytest(cwd, *args, env=None):
    """Run real pytest; the result's `stdout` is the console log, standard error included."""
    clean = {key: value for key, value in os.environ.items() if not key.startswith("PYTEST_")}
    return subprocess.run(
        [sys.executable, "-m", "pytest", "-p", "no:cacheprovider", *map(str, args)],
        cwd=cwd,
        env={**clean, "PYTHONDONTWRITEBYTECODE": "1", "PYTHONUTF8": "1", **(env or {})},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        check=False,
    )
