import io
import re

import pytest

import xputriage
from tests.support import FIXTURES, junit, write
from tests.support import xputriage as run
from xputriage.outputs import terminal

pytestmark = pytest.mark.slow

REPLAY = FIXTURES / "replay/run"


class Terminal(io.StringIO):
    def isatty(self):
        return True


def render_on_terminal(report, monkeypatch, columns=80):
    monkeypatch.setenv("COLUMNS", str(columns))
    monkeypatch.setenv("TERM", "xterm")
    terminal.write(report, out := Terminal())
    return out.getvalue()


def test_prose_is_wrapped_and_commands_are_not(monkeypatch):
    report = xputriage.triage(FIXTURES / "a770/test_dot.log")
    text = render_on_terminal(report, monkeypatch, columns=60)
    lines = re.sub(r"\x1b\[[\d;]*m", "", text).splitlines()
    assert "\x1b[32m" in text
    assert {line.split()[0] for line in lines if len(line) > 60} == {"Run", "Test"}


def test_a_long_command_is_printed_once_unless_every_cause_is_shown_in_full():
    path = FIXTURES / "a770/test_dot.log"
    first, *others = [group.example for group in xputriage.triage(path).groups]
    text = run("triage", path).stdout
    assert re.findall(r"^ +Run +(.*)", text, re.M) == [first.reproduce]
    tests = re.findall(r"^ +Test +(\S+)", text, re.M)
    assert all(test in other.reproduce for test, other in zip(tests, others, strict=True))
    assert all(other.reproduce in run("triage", path, "-v").stdout for other in others)


def test_no_color(monkeypatch):
    monkeypatch.setenv("NO_COLOR", "1")
    assert not re.search(
        r"\x1b\[[\d;]*3\dm", render_on_terminal(xputriage.triage(REPLAY), monkeypatch)
    )


def test_piped_output_is_plain_and_short(tmp_path):
    many = {f"test_{n}": f"OddError: {chr(97 + n % 26) * (1 + n // 26)}" for n in range(200)}
    text = run("triage", REPLAY, write(tmp_path / "many.xml", junit(many))).stdout
    assert "\x1b" not in text
    assert len(text.splitlines()) <= 50
    # The terminal wraps the commands.
    assert sum(1 + len(line[1:]) // 100 for line in text.splitlines()) <= 52
    assert re.search(r"(\d+)  in \1 more unknown causes: OddError: ", text)


def test_verbose_shows_every_cause():
    text = run("triage", REPLAY, "-v").stdout
    ids = [group.id for group in xputriage.triage(REPLAY).groups]
    assert re.findall(r"^ +Cause +(\S+)$", text, re.M) == ids


@pytest.mark.parametrize("styled", [False, True])
def test_report_text_stays_text(tmp_path, monkeypatch, styled):
    hostile = (
        "[link=x][bold]a \x1b]0;title\x07 \x1b[2J \x9b1m \u202e ##[error]x" + " ::error::x" * 40
    )
    log = write(
        tmp_path / "run.log", f"FAILED a.py::test[\x08\x9b##[group]] - KeyError: {hostile}\n"
    )
    report = xputriage.triage(log)
    text = (
        render_on_terminal(report, monkeypatch) if styled else xputriage.render(report, "terminal")
    )
    text = re.sub(r"\x1b\[[\d;]*m", "", text)
    assert "[link=x][bold]a" in text
    assert not re.search(r"[\x00-\x09\x0b-\x1f\x7f-\x9f\u202e]|##\[|^\s*::", text, re.M)


def test_an_ascii_console(tmp_path):
    path = write(tmp_path / "é.xml", junit({"test_é": "KeyError: \u2603"}))
    done = run("triage", path, env={"PYTHONIOENCODING": "ascii", "PYTHONUTF8": "0"})
    assert (done.returncode, "\\u2603" in done.stdout) == (0, True)


def test_new_causes_come_first_and_fixes_are_listed(tmp_path):
    old = dict.fromkeys("abc", "KeyError: old") | {"d": None, "e": "KeyError: old", "f": None}
    write(tmp_path / "before/run.xml", junit(old))
    del old["f"]
    write(tmp_path / "now/run.xml", junit(old | {"d": "TypeError: fresh", "e": None}))
    text = run("triage", tmp_path / "now", "--baseline", tmp_path / "before").stdout
    assert text.index("TypeError: fresh") < text.index("KeyError: old")
    assert re.search(r"^Gone +tests/test_a.py::f\nFixed +tests/test_a.py::e$", text, re.M)
