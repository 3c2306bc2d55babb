"""Every excuse is accounted for."""

import json
import os
import signal
import subprocess
import sys
from xml.dom import minidom
from xml.sax.saxutils import escape

import pytest

from tests.builders import MEMORY, difference, judge, listed, run, statuses
from tests.support import junit, run_pytest, write, xputriage
from xputriage import XputriageError, save, triage
from xputriage.known_failures.writing import write_skip_list

pytestmark = pytest.mark.slow

ENGINE = "RuntimeError: Engine core initialization failed. See root cause above."


def report(tmp_path, name, message):
    return write(tmp_path / name / "r.xml", junit({"test_a": message, "test_ok": None}))


@pytest.mark.parametrize(
    ("before", "now", "verdict"),
    [
        (difference(2e-05), difference(40.0), "pass"),
        (difference(2e-05), difference("nan"), "fail"),
        ("assert 1.001 == 1.0 ± 1.0e-06", "assert 1.5 == 1.0 ± 1.0e-06", "pass"),
        ("assert 1.001 == 1.0 ± 1.0e-06", "assert nan == 1.0 ± 1.0e-06", "fail"),
        ("ValueError: error code 3", "ValueError: error code 4", "fail"),
        ("ValueError: no\nthe tile is odd", "ValueError: no\nthe card is gone", "fail"),
        ("ValueError: bad size 3 at 0x7f0012345678", "ValueError: bad size 9 at 0x7f00ff", "pass"),
    ],
)
def test_a_written_list_excuses_just_what_a_baseline_does(tmp_path, before, now, verdict):
    old, new = report(tmp_path, "old", before), report(tmp_path, "new", now)
    known = write(tmp_path / "k.txt", write_skip_list(triage(old), "cases").text)
    assert triage(new, baseline=old).verdict == triage(new, known=known).verdict == verdict


@pytest.mark.parametrize(
    "second",
    [
        "request.addfinalizer(later)",
        "request.addfinalizer(inline)",
        "with subtests.test(): later()",
    ],
)
def test_a_further_error_at_another_statement_is_not_excused(tmp_path, second):
    source = "def later():\n    size = 9\n    assert size == 0\n"
    source += "def inline(size=9): assert size == 0\n"
    source += "def test_a(request, subtests):\n    {}\n    size = 8\n    assert size == 1\n"
    for name, line in (("old", "pass"), ("new", second)):
        write(tmp_path / "test_a.py", source.format(line))
        run_pytest(tmp_path, f"--junitxml={name}/r.xml")
    known = write(tmp_path / "k.txt", write_skip_list(triage(tmp_path / "old"), "cases").text)
    for options in ({"baseline": tmp_path / "old"}, {"known": known}):
        assert triage(tmp_path / "new", **options).statuses == {"changed": 1}
    assert triage(tmp_path / "new", baseline=tmp_path / "new/r.xml").statuses == {"known": 1}


@pytest.mark.parametrize(
    "wrapper",
    [ENGINE, "subprocess.CalledProcessError: Command 'x' returned non-zero exit status 1."],
)
def test_behind_a_wrapper_the_childs_error_is_the_error(tmp_path, wrapper):
    def wrapped(name, error):
        lines = (
            "Traceback (most recent call last):",
            '  File "c.py", line 3, in run',
            "    go()",
            error,
        )
        printed = "".join(f"(Core pid=7) ERROR 01-02 03:04:05 {line}\n" for line in lines)
        text = junit({"test_a": wrapper, "test_ok": None}).replace(
            "</failure>", f"</failure><system-err>{escape(printed)}</system-err>"
        )
        return write(tmp_path / name / "r.xml", text)

    old = wrapped("old", "ValueError: head size 80 is not handled")
    assert triage(old).groups[0].title == "ValueError: head size 80 is not handled"
    assert (
        triage(wrapped("same", "ValueError: head size 96 is not handled"), baseline=old).verdict
        == "pass"
    )
    assert triage(wrapped("other", "KeyError: 'cache'"), baseline=old).verdict == "fail"


def test_a_regression_stays_red_on_its_second_night(tmp_path):
    known = write(tmp_path / "k.txt", "test_listed\n")
    earlier, found = {}, []
    for night, (a, b) in enumerate([(None, "KeyError: 1"), *[("OSError: x", "ValueError: y")] * 2]):
        xml = write(tmp_path / f"{night}/r.xml", junit({"test_a": a, "test_listed": b}))
        judged = triage(xml, known=known, **earlier)
        save(judged, tmp_path / f"{night}.json")
        earlier, found = {"compare": tmp_path / f"{night}.json"}, [*found, statuses(judged)]
    assert found[1] == found[2] == {"test_a": "new", "test_listed": "changed"}
    assert {f.status_kind for f in judged.failures()} == {"unlisted-again", "otherwise-in-baseline"}
    with pytest.raises(XputriageError, match="Give one"):
        triage(xml, baseline=xml, **earlier)


def test_a_flaky_test_is_not_fixed_on_its_good_night(tmp_path):
    earlier = {}
    for night, (flaky, fixed) in enumerate(["..", "F.", "..", "FF", ".."]):
        results = {"test_flaky": flaky, "test_fixed": fixed, f"test_{night}": "."}
        xml = write(
            tmp_path / f"{night}/r.xml",
            junit({k: None if v == "." else "OSError: x" for k, v in results.items()}),
        )
        comparison = triage(xml, history=tmp_path / "h.db", **earlier).comparison
        earlier = {"compare": xml}
    assert [[t.id[-10:] for t in each] for each in (comparison.fixed, comparison.flaky)] == [
        ["test_fixed"],
        ["test_flaky"],
    ]
    judged = judge(
        run({"test_a": "passed"}),
        listed("- {tests: test_a, flaky: true}", "k.yaml"),
        run({"test_a": MEMORY}),
    )
    assert (len(judged.comparison.fixed), len(judged.comparison.flaky)) == (0, 1)


@pytest.mark.parametrize(
    ("written", "known", "warns"),
    [
        (r"test_op[\*]", "*", False),
        ("test_op[*]", "*", True),
        ("test_op[**]", "*+", False),
        (r"test_o*[\*]", "*", False),
    ],
)
def test_a_star_can_be_literal(written, known, warns):
    judged = judge(
        run({"test_op[*]": MEMORY, "test_op[+]": MEMORY}), listed(f"- tests: '{written}'", "k.yaml")
    )
    assert "".join(f.test.parameters for f in judged.failures() if f.status == "known") == known
    assert bool(judged.warnings) is warns


@pytest.mark.parametrize(
    "option",
    ["--known", "--baseline", "--compare", "--root", "--device", "--history", "--config", "-o"],
)
def test_an_empty_option_is_a_usage_error(tmp_path, option):
    done = xputriage("triage", report(tmp_path, "run", None), option, "", cwd=tmp_path)
    assert (done.returncode, "it is empty" in done.stderr) == (2, True)


@pytest.mark.parametrize("setting", ["known:", "known: ''", "baseline: [a, '']", "device: ' '"])
def test_an_empty_setting_is_an_error(tmp_path, setting):
    with pytest.raises(XputriageError, match=r"s\.yaml:1: .* is empty"):
        triage(report(tmp_path, "run", None), config=write(tmp_path / "s.yaml", setting))


def test_a_folder_never_supplies_the_runs_own_files(tmp_path):
    write(tmp_path / "test_a.py", "def test_a(): assert 0\n")
    write(tmp_path / "out/run.log", run_pytest(tmp_path, "--junitxml=out/r.xml").stdout)
    save(triage(tmp_path / "out"), tmp_path / "earlier-call.json")
    with pytest.raises(XputriageError, match="own files do not count"):
        triage(tmp_path / "out", baseline=tmp_path)
    save(triage(tmp_path / "out"), tmp_path / "out/report.md")
    for own in ("out", "out/r.xml"):
        assert triage(tmp_path / own, known=tmp_path / "out").verdict == "fail"


@pytest.mark.parametrize(
    "arguments",
    [
        "triage run --baseline old.json -o ./old.json",
        "triage old.json -o link.json",
        "triage run --known out/failures_r.log --export out",
        "triage run --known out -o out/known.md",
        "skiplist run -o run/r.log",
    ],
)
def test_no_output_overwrites_an_input(tmp_path, arguments):
    save(triage(report(tmp_path, "run", "KeyError: 1")), tmp_path / "old.json")
    os.link(tmp_path / "old.json", tmp_path / "link.json")
    write(tmp_path / "run/r.log", "===== test session starts =====\n")
    files = [
        write(tmp_path / "out" / name, "r,a,test_b\n") for name in ("failures_r.log", "known.md")
    ]
    before = {
        path: path.read_bytes() for path in (*files, tmp_path / "old.json", tmp_path / "run/r.log")
    }
    assert xputriage(*arguments.split(), cwd=tmp_path).returncode == 2
    assert {path: path.read_bytes() for path in before} == before


def test_text_on_standard_output_is_no_workflow_command_and_loses_nothing(tmp_path):
    message = "ValueError: ##[error]y\n  ::error::z"
    xml = write(
        tmp_path / "a\x1b[2J.xml" if os.name != "nt" else tmp_path / "a.xml",
        junit({"test_a[##[x]]": message, "test_b": message}),
    )
    printed = {
        name: xputriage("triage", xml, "--format", name).stdout
        for name in ("json", "junit", "csv", "html")
    }
    printed |= {
        style: xputriage("skiplist", xml, "--style", style).stdout for style in ("cases", "dict")
    }
    for text in printed.values():
        assert "##[" not in text
        assert "\x1b" not in text
        assert not any(line.strip().startswith("::") for line in text.splitlines())
    assert json.loads(printed["json"])["groups"][0]["failures"][0]["message"] == message
    assert (
        minidom.parseString(printed["junit"]).getElementsByTagName("failure")[0].firstChild.data
        == message
    )


STALLED = """
import sys
from xputriage import cli, outputs
def stall(*_args):
    print("writing", flush=True)
    sys.stdin.read()
outputs.write = stall
cli.main()
"""


@pytest.mark.skipif(os.name == "nt", reason="Windows ends a process without a signal")
def test_sigterm_leaves_no_temporary_file(tmp_path):
    command = [
        sys.executable,
        "-c",
        STALLED,
        "triage",
        report(tmp_path, "run", None),
        "-o",
        tmp_path / "out/r.json",
    ]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as child:
        child.stdout.readline()
        assert list((tmp_path / "out").iterdir())
        child.send_signal(signal.SIGTERM)
        assert child.wait() == 143
    assert not list((tmp_path / "out").iterdir())


def test_the_same_words_from_another_check_of_a_test_are_another_error(tmp_path):
    source = (
        "def close(ok):\n    __tracebackhide__ = True\n    if not ok: raise AssertionError({!r})\n"
    )
    for name, first in (("old", True), ("new", False)):
        checks = f"def test_a():\n    forward = {first}\n    close(forward)\n    close(False)\n"
        write(tmp_path / "test_a.py", source.format(difference(0.1)) + checks)
        run_pytest(tmp_path, f"--junitxml={name}/r.xml")
    assert triage(tmp_path / "new", baseline=tmp_path / "old").statuses == {"changed": 1}


def test_a_child_that_is_not_python_has_an_error_too(tmp_path):
    source = "import subprocess, sys\ndef test_a():\n    subprocess.run({!r}, check=True)\n"
    for name, said in (("old", "no such tile"), ("new", "the card is gone")):
        write(tmp_path / "child.py", f"raise SystemExit('tool: error: {said}')")
        write(tmp_path / "test_a.py", source.format([sys.executable, "child.py"]))
        run_pytest(tmp_path, f"--junitxml={name}/r.xml", "-o", "junit_logging=all")
    judged = triage(tmp_path / "new", baseline=tmp_path / "old")
    assert (judged.verdict, judged.groups[0].title) == ("fail", "error: the card is gone")
