"""A run that is stopped reports, leaves no process, and can be resumed."""

import shlex
import signal
import subprocess
import sys
import time

import pytest

from tests.support import is_alive
from tests.support.recording import PYTEST, kinds, outcomes, run, suite
from xputriage import triage

pytestmark = pytest.mark.slow
needs_signals = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")

STUCK = """
    import subprocess

    def test_before(): assert first_time("before")
    def test_stuck():
        if first_time("stuck"):
            signal.signal(signal.SIGINT, signal.SIG_IGN if os.getenv("DEAF") else signal.SIG_DFL)
            sleep = [sys.executable, "-c", "import time; time.sleep(600)"]
            child = subprocess.Popen(sleep, start_new_session=True)
            pathlib.Path("draft").write_text(f"{os.getpid()} {child.pid}")
            os.rename("draft", "pids")
            time.sleep(600)
    def test_after(): pass
"""


def wait_until(condition):
    while not condition():
        time.sleep(0.05)


@pytest.mark.parametrize(
    ("name", "mode", "deaf"),
    [
        pytest.param("SIGINT", ["-n1"], "", marks=needs_signals),
        pytest.param("SIGTERM", [], "yes", marks=needs_signals),
        pytest.param("SIGKILL", [], "", marks=pytest.mark.windows),
        ("SIGKILL", ["-n1"], ""),
    ],
    ids=str,
)
def test_stop_and_resume(tmp_path, monkeypatch, name, mode, deaf):
    suite(tmp_path, STUCK)
    monkeypatch.setenv("DEAF", deaf)
    command = [sys.executable, "-m", "xputriage", "run", "--out", "out", "--", *PYTEST, *mode]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE, text=True) as running:
        wait_until(lambda: (tmp_path / "pids").exists() or running.poll() is not None)
        assert "another run is using it" in run(tmp_path, *mode, ours=["--resume"])[0].stderr
        if name == "SIGKILL":
            running.kill()
        else:
            running.send_signal(getattr(signal, name))
        printed = running.stdout.read()
    wait_until(lambda: not any(map(is_alive, (tmp_path / "pids").read_text().split())))
    if name != "SIGKILL":
        assert (running.returncode, "Gate: incomplete" in printed) == (130, True)
        assert triage(tmp_path / "out/junit.xml").verdict == "incomplete"
    report = triage(tmp_path / "out")
    assert (outcomes(report), set(kinds(report))) == ({"test_before": "passed"}, {"unfinished"})

    done, _ = run(tmp_path, *mode)
    assert (done.returncode, "--resume" in done.stderr) == (2, True)
    done, report = run(tmp_path, *mode, ours=["--resume"])
    assert (done.returncode, report.totals.passed) == (0, 3)


@needs_signals
def test_it_stops_when_the_shell_of_a_cancelled_step_dies(tmp_path, monkeypatch):
    suite(tmp_path, STUCK)
    monkeypatch.setenv("DEAF", "")
    command = [sys.executable, "-m", "xputriage", "run", "--out", "out", "--", *PYTEST]
    with subprocess.Popen(
        ["bash", "-c", f"{shlex.join(command)}; echo never"],
        cwd=tmp_path,
        stdout=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: [
            signal.signal(n, signal.SIG_DFL) for n in (signal.SIGINT, signal.SIGHUP)
        ],
    ) as shell:
        wait_until(lambda: (tmp_path / "pids").exists() or shell.poll() is not None)
        shell.terminate()
        assert "Gate: incomplete" in shell.stdout.read()
    assert outcomes(triage(tmp_path / "out/junit.xml"))["test_before"] == "passed"
