"""What is left of a traceback once it is reduced to what was raised."""

import pytest

import xputriage
from tests.support import FIXTURES, run_pytest, write
from xputriage.messages.tracebacks import parse_traceback

SUITE = '''
import subprocess, sys
import pytest

def test_UR_RESULT_ERROR_DEVICE_LOST():
    """out of resource: shared memory, Required: 1, Hardware limit: 2"""
    expected = "Triton Error [ZE]: 0x78000011"
    raise ValueError("plain") if expected else RuntimeError("UR_RESULT_ERROR_DEVICE_LOST")

def test_nested_traceback():
    open("child.py", "w").write("raise KeyError('inner') or OSError('ZE_RESULT_ERROR_DEVICE_LOST')")
    done = subprocess.run([sys.executable, "child.py"], capture_output=True, text=True)
    raise RuntimeError("Process 0 exited with:\\n" + done.stderr)

def test_context():
    try:
        raise RuntimeError("Triton Error [ZE]: 0x78000011")
    except RuntimeError:
        raise ValueError("while handling")

def helper():
    raise AssertionError

def test_bare_one(): helper()
def test_bare_two(): helper()

@pytest.mark.parametrize("first", [True, False])
def test_two_places(first):
    if first:
        raise AssertionError
    raise AssertionError()
'''


@pytest.mark.slow
@pytest.mark.parametrize("style", ["long", "short", "native", "auto"])
def test_only_what_was_raised_counts(tmp_path, style):
    write(tmp_path / "test_a.py", SUITE)
    run_pytest(tmp_path, f"--tb={style}", "--junitxml=run.xml")
    report = xputriage.triage(tmp_path / "run.xml")
    # By a failure's own id, since the cases of one test may then merge.
    by_id = {}
    for failure in report.failures():
        by_id.setdefault(failure.ids[-1], []).append(failure)
    categories = {}
    for failures in by_id.values():
        categories[tuple(failure.test.name for failure in failures)] = failures[0].category
    assert categories == {
        ("test_UR_RESULT_ERROR_DEVICE_LOST",): "other",
        ("test_nested_traceback",): "other",
        ("test_context",): "kernel-build",
        ("test_bare_one", "test_bare_two"): "other",
        ("test_two_places[True]",): "other",
        ("test_two_places[False]",): "other",
    }
    bare = next(failure for failure in report.failures() if failure.test.name == "test_bare_one")
    assert bare.location.endswith(":22 in helper: raise AssertionError")


def test_a_cut_message_gives_way_to_the_whole_text():
    text = (
        'Traceback (most recent call last):\n  File "a.py", line 1, in f\n    g()\nKeyError: whole'
    )
    assert parse_traceback("KeyError: wh...", text) == ("KeyError: whole", "a.py:1 in f", {})


def test_a_cut_text_gives_way_to_the_message():
    source = "def test_a():\n    def check():\n        raise OSError('DEVICE_LOST')"
    assert parse_traceback("KeyError: x", source).message == "KeyError: x"


def test_a_text_of_one_line_is_completed_from_the_message():
    assert (
        parse_traceback("KeyError: a\nreason: b", "E   KeyError: a").message
        == "KeyError: a\nreason: b"
    )


def test_a_whole_traceback_as_the_message():
    text = "self = <T>\n\n    def test_a(self):\n>       lose('DEVICE_LOST')\nE       KeyError: 1"
    for element_text in (text, text.replace("\n", "\n        "), ""):
        assert parse_traceback(text, element_text).message == "KeyError: 1"
    assert parse_traceback(text.replace("\n", " "), text).message == "KeyError: 1"


def test_exception_groups_and_rank_prefixes():
    group = (
        "  + Exception Group Traceback (most recent call last):\n"
        '  |   File "a.py", line 1, in f\n  |     source()\n  | ExceptionGroup: two\n'
        "  +-+---------------- 1 ----------------\n    | ValueError: one\n    +--------------"
    )
    assert parse_traceback("", group).message.split() == [
        "ExceptionGroup:",
        "two",
        "ValueError:",
        "one",
    ]
    ranked = '[rank0]:   File "a.py", line 1, in f\n[rank0]:     source()\n[rank0]: KeyError: x'
    assert parse_traceback("", ranked).message == "[rank0]: KeyError: x"


def test_a_triton_kernels_source_is_dropped():
    message = "CompilationError: at 2:4:\ndef kernel():\n    # out of memory\n    ^\nNameError('x')"
    assert parse_traceback(message, "").message == "CompilationError: at 2:4:\nNameError('x')"


def test_pytorchs_hint_gives_only_pytorchs_switches():
    hint = (
        "Error: x\n\nTo execute this test, run the following from the base repo dir:\n"
        "    LD_PRELOAD=x.so PYTORCH_A=$(id) PYTORCH_OPINFO_SAMPLE_INPUT_INDEX=2 python t.py T.test"
    )
    assert parse_traceback("", hint) == ("Error: x", "", {"PYTORCH_OPINFO_SAMPLE_INPUT_INDEX": "2"})


def test_the_sample_index_reaches_the_failures_command_alone():
    path = FIXTURES / "pytest/9.2/xpu_ops/op_ut_with_all.test_opinfo_xpu.xml"
    report = xputriage.triage(path, shell="posix")
    [failure] = (f for f in report.failures() if "mul" in f.id)
    assert "PYTORCH_OPINFO_SAMPLE_INPUT_INDEX=2 " in failure.reproduce
    assert all("INDEX" not in g.reproduce for g in report.groups if len(g.failures) > 1)
