"""A child has a time limit, and nothing that it started outlives it."""

import subprocess
import sys
import time

import pytest

from tests.support import REPO, is_alive, write
from xputriage.errors import XputriageError
from xputriage.util.children import ChildExit, run_child

finds_workers = pytest.mark.skipif(sys.platform == "darwin", reason="macOS has no /proc")

# Starts one worker in its own process group and one outside, then notes all three ids.
FAMILY = """
import os, subprocess, sys, time
sleep = [sys.executable, "-c", "import time; time.sleep(300)"]
ids = [subprocess.Popen(sleep, start_new_session=new).pid for new in (False, True)]
with open(sys.argv[1] + ".draft", "w") as out:
    print(os.getpid(), *ids, file=out)
os.rename(sys.argv[1] + ".draft", sys.argv[1])
time.sleep(float(sys.argv[2]))
"""


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.02)
    return condition()


def have_all_ended(ids):
    return wait_for(lambda: not any(map(is_alive, ids.read_text().split())))


def run_python(code, tmp_path, seconds=60):
    return run_child([sys.executable, "-c", code], tmp_path / "log", seconds)


def test_both_streams_and_the_status_are_kept(tmp_path):
    ending = run_python("import sys; print('out'); sys.exit('err')", tmp_path)
    assert (ending.status, ending.output) == (1, "out\nerr")


def test_a_flood_of_output_neither_blocks_nor_fills_the_report(tmp_path):
    ending = run_python("print('first'); print('x' * 5_000_000); print('last')", tmp_path)
    assert ending.output.startswith("first")
    assert ending.output.endswith("last")
    assert len(ending.output) < 10_000


def test_a_child_cannot_wait_for_the_keyboard(tmp_path):
    assert "EOFError" in run_python("input()", tmp_path).output


def test_a_child_that_ignores_sigterm_is_stopped(tmp_path):
    code = "import signal, time; signal.signal(signal.SIGTERM, signal.SIG_IGN); time.sleep(300)"
    assert run_python(code, tmp_path, 0.5).status is None


def test_a_windows_crash_is_shown_in_hexadecimal():
    assert ChildExit(0xC0000005, 1, "").describe().endswith("status 0xc0000005")


def test_a_program_that_cannot_start_is_a_usage_error(tmp_path):
    with pytest.raises(XputriageError, match="cannot be run"):
        run_child([str(write(tmp_path / "text", "hello"))], tmp_path / "log", 5)


@finds_workers
def test_workers_end_with_the_child(tmp_path):
    ids = tmp_path / "ids"
    assert (
        run_child([sys.executable, "-c", FAMILY, str(ids), "0"], tmp_path / "log", 60).status == 0
    )
    assert have_all_ended(ids)


@finds_workers
def test_everything_ends_when_xputriage_is_killed(tmp_path):
    ids = tmp_path / "ids"
    code = (
        "import sys, pathlib; from xputriage.util.children import run_child; "
        "run_child(sys.argv[2:], pathlib.Path(sys.argv[1]), 300)"
    )
    command = [
        sys.executable,
        "-c",
        code,
        tmp_path / "log",
        sys.executable,
        "-c",
        FAMILY,
        ids,
        "300",
    ]
    with subprocess.Popen(command, cwd=REPO) as parent:
        try:
            assert wait_for(ids.exists)
        finally:
            parent.kill()
    assert have_all_ended(ids)
