"""The command line as a process: exit statuses, mistakes, signals and broken outputs."""

import os
import signal
import subprocess
import sys

import pytest

from tests.support import FIXTURES, junit, triage_json, write, xputriage
from xputriage.cli import COMMANDS, common

pytestmark = pytest.mark.slow

REPLAY = FIXTURES / "replay/run"
COMMAND = [sys.executable, "-m", "xputriage", "triage"]
posix_only = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's signals and limits")


@pytest.mark.parametrize(
    ("text", "plain", "gated"),
    [
        (junit({"test_a": None}), 0, 0),
        (junit({"test_a": "KeyError: 1"}), 0, 1),
        (junit({"test_a": None})[:-5], 0, 3),
        (junit({}), 0, 3),
        ("", 2, 2),
    ],
)
def test_exit_statuses(tmp_path, text, plain, gated):
    path = write(tmp_path / "run.xml", text)
    assert xputriage("triage", path).returncode == plain
    assert xputriage("triage", path, "--gate").returncode == gated


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        (["nowhere.xml"], "nowhere.xml: no such file"),
        ([REPLAY, "-o", "report.doc"], "report.doc: its extension names no format"),
        ([REPLAY, "--root", "nowhere"], "nowhere: not a folder"),
        ([REPLAY, "--project", "nope"], "No project 'nope'"),
        ([REPLAY, "--set-version", "1146"], "Write NAME=VALUE"),
        ([REPLAY, "--config", "nowhere.yaml"], "nowhere.yaml: cannot be read"),
        ([REPLAY, "--baseline", FIXTURES / "damaged/empty.xml"], "baseline is not usable"),
    ],
)
def test_mistakes_name_their_cause(tmp_path, arguments, complaint):
    done = xputriage("triage", *arguments, cwd=tmp_path)
    assert (done.returncode, done.stdout) == (2, "")
    assert complaint in done.stderr
    assert "Traceback" not in done.stderr


def test_every_command_has_help():
    text = xputriage("--help").stdout
    assert all(f"\n  {name} " in text for name in COMMANDS)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_settings_are_read_and_options_win(tmp_path, encoding):
    write(tmp_path / "old runs/run.xml", junit({"test_a": "KeyError: 1", "test_b": None}))
    write(tmp_path / "run.xml", junit({"test_a": "KeyError: 2", "test_b": None}))
    settings = "device: Écran\r\nbaseline: old runs\\run.xml\r\nversions: {driver: '1.10'}\r\n"
    (tmp_path / "xputriage.yaml").write_bytes(settings.encode(encoding))
    report = triage_json("run.xml", cwd=tmp_path)
    assert (report["verdict"], report["suites"][0]["device"]) == ("pass", "Écran")
    assert report["suites"][0]["versions"] == {"driver": "1.10"}
    assert triage_json("run.xml", "--device=B", cwd=tmp_path)["suites"][0]["device"] == "B"


def test_a_misspelt_setting_is_an_error_with_its_line(tmp_path):
    write(tmp_path / "xputriage.yaml", "device: A\ngait: true\n")
    assert (
        "xputriage.yaml:2: unknown key 'gait'" in xputriage("triage", REPLAY, cwd=tmp_path).stderr
    )


def test_a_progress_bar_appears_only_on_a_terminal(monkeypatch, capsys):
    monkeypatch.setattr(common, "_SECONDS_BEFORE_PROGRESS", -1)
    monkeypatch.setenv("TERM", "xterm")
    for is_terminal in (False, True):
        monkeypatch.setattr(sys.stderr, "isatty", lambda value=is_terminal: value)
        with common.show_progress("Reading") as advance:
            advance(1, 2)
        assert ("Reading" in capsys.readouterr().err) == is_terminal


@posix_only
def test_a_closed_pipe_costs_no_file(tmp_path):
    reader, writer = os.pipe()
    os.close(reader)
    command = [*COMMAND, REPLAY, "-o", tmp_path / "report.json"]
    done = subprocess.run(command, stdout=writer, stderr=subprocess.PIPE, check=False)
    os.close(writer)
    assert (done.returncode, done.stderr) == (141, b"")
    assert triage_json(tmp_path / "report.json")["totals"]["total"] == 348


@posix_only
def test_a_full_disk_leaves_the_old_file(tmp_path):
    import resource

    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

    old = write(tmp_path / "report.json", "old")
    command = [*COMMAND, REPLAY, "-o", old]
    done = subprocess.run(command, capture_output=True, preexec_fn=limit_files, check=False)
    assert (done.returncode, b"report.json: cannot be written" in done.stderr) == (2, True)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]
    with open("/dev/full", "w") as full:  # noqa: PTH123
        done = subprocess.run([*COMMAND, REPLAY], stdout=full, stderr=subprocess.PIPE, check=False)
    (line,) = done.stderr.splitlines()
    assert done.returncode == 2
    assert b"disk is full" in line


@posix_only
def test_ctrl_c(tmp_path):
    child = subprocess.Popen(
        [*COMMAND, "-", "-o", tmp_path / "report.json"],
        stdin=subprocess.PIPE,
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    # More than a pipe holds, so the write returns only once the command is reading.
    child.stdin.write(b"x" * 3_000_000)
    child.send_signal(signal.SIGINT)
    assert (child.communicate()[1], child.returncode) == (b"Interrupted.\n", 130)
    assert not list(tmp_path.iterdir())
