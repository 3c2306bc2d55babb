"""The lines of running tests, and the shortcut through quiet ones."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import xputriage
from tests.readers.logs.consoles import (
    console,
    messages,
    read,
    session,
)
from tests.support import write
from xputriage.readers.discovery import find_sources
from xputriage.readers.dispatch import read_inputs
from xputriage.readers.logs.pytest_progress import find_quiet_tests

CHATTER = ["onednn_verbose,v1,exec,src:f32::blocked", "", "UserWarning: slow", "PASSED", "..F"]
EVENTS = [
    "FAILED",
    "XFAIL (why) 1.2ms",
    "SKIPPED (why) [ 50%]",
    "PASSED [ 3/9]",
    "RERUN",
    "SUBFAIL",
    "see a.py::test_z",
    "a b.py::test_z PASSED",
    "doc.rst::doc.rst FAILED",
    "doc.txt::doc.txt",
    "::test_y",
    "[gw0] [ 50%] PASSED a.py::test_g",
    "[gw1] node down: Not properly terminated",
    "Fatal Python error: Segmentation fault",
    '  File "a.py", line 3 in test_b',
    "terminate called after throwing an instance of 'sycl::exception'",
    "Killed",
    "Killed  ",
    "é PASSED [ 50%] ",
    "=== test session starts ===",
    "=== FAILURES ===",
    "____ test_a ____",
    "=== 1 passed in 0.1s ===",
    "1 passed in 0.1s",
    "!!!! KeyboardInterrupt !!!!",
    "INTERNALERROR> boom",
    "- generated xml file: a.xml -",
    "Running 3 items in this shard",
    "FAIL: test_u (a.B.test_u)",
    "Ran 3 tests in 0.1s",
    "Retrying single test...",
    "FAIL Required test coverage of 90% not reached",
]
printed = st.sampled_from(CHATTER * 30 + EVENTS)
tests = st.builds(
    lambda name, first, lines, verdict: "\n".join([f"a.py::{name} {first}", *lines, verdict]),
    st.sampled_from(["test_a", "test_b", "C::test_c[1 2]", "test_d@group"]),
    printed | st.just("SKIPPED (a long"),
    st.lists(printed, max_size=3),
    st.sampled_from(["PASSED"] * 4 + ["PASSED [0.01s]", "SKIPPED (why)", "XFAIL", "FAILED", ""]),
)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("quiet")


def read_both_ways(path):
    def read_all():
        inputs = read_inputs(find_sources([path]))
        strays = [[p.lines.text() for p in vars(f).pop("stray", ())] for f in inputs.fragments]
        return list(map(vars, inputs.fragments)), strays, inputs.problems

    quick = read_all()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("xputriage.readers.logs.reader.find_quiet_tests", lambda text: ())
        return quick, read_all()


@pytest.mark.slow
@settings(max_examples=200)
@given(
    st.sampled_from(["collected 9 items"] * 3 + ["", "2 workers [9 items]"]),
    st.lists(tests, min_size=2, max_size=9),
    st.sampled_from(["", "=== 1 failed, 8 passed in 1.0s ==="]),
)
def test_skipping_output_changes_nothing(folder, header, lines, end):
    text = "\n".join(["=== test session starts ===", header, *lines, end])
    quick, line_by_line = read_both_ways(write(folder / "run.log", text))
    assert quick == line_by_line


@pytest.mark.slow
def test_of_a_real_run_only_the_output_of_tests_that_did_not_fail_is_skipped(tmp_path):
    write(
        tmp_path / "test_a.py",
        "import pytest\n"
        "@pytest.mark.parametrize('n', range(5))\n"
        "def test_a(n):\n"
        "    print(f'kernel {n}\\ndone')\n"
        "    assert n != 2\n",
    )
    text = console(tmp_path, "-v -s")
    skipped = [test.name for _, _, tests in find_quiet_tests(text) for test, _ in tests]
    assert skipped == ["test_a[0]", "test_a[1]", "test_a[3]"]
    quick, line_by_line = read_both_ways(write(tmp_path / "run.log", text))
    assert quick == line_by_line


def test_output_glued_to_a_verdict_loses_no_pass(tmp_path):
    lines = ["a.py::test_a PASSED[rank0]: bye", "a.py::test_b PASSED"]
    assert read(tmp_path, session(*lines, closing="2 passed in 1.0s")).totals.passed == 2


@pytest.mark.slow
def test_a_repeat_that_passes_excuses_no_failure(tmp_path):
    source = "import unittest\nruns = []\nclass T(unittest.TestCase):\n"
    source += "    def test_a(self): runs.append(1); assert len(runs) != 2\n"
    write(tmp_path / "test_a.py", source)
    log = console(tmp_path, "-v --flake-finder --flake-runs=3 --junitxml=run.xml")
    assert read(tmp_path, log).verdict == xputriage.triage(tmp_path / "run.xml").verdict == "fail"


def test_a_pass_after_pytest_retry_is_flaky(tmp_path):
    lines = "a.py::test_a RETRY [100%]", "a.py::test_a PASSED [100%]"
    report = read(tmp_path, session(*lines, closing="1 passed, 1 retried in 0.1s"))
    assert (report.verdict, report.totals.flaky) == ("pass", 1)


def test_a_failure_that_a_plugin_counts_as_a_pass(tmp_path):
    lines = "a.py::test_a PARALLEL PASSED [ 50%]", "a.py::test_b FAILED ([thread-unsafe]) [100%]"
    report = read(tmp_path, session(*lines, closing="2 passed in 0.1s"))
    assert (list(messages(report)), report.totals.total) == (["a.py::test_b"], 2)


def test_the_verbose_lines_of_pytorch(tmp_path):
    lines = [
        "Running 3 items in this shard: test/test_a.py::T::test_error, test/test_a.py::T::test_b",
        "test_a.py::T::test_b ('RERUN', {'yellow': True}) [0.0064s] [ 11%]",
        "test_a.py::T::test_b <- test/test_base.py PASSED [0.0059s] [ 11%]",
        "test_a.py::T::test_c SKIPPED [0.0001s] (Only runs on cuda) [ 22%]",
        "test_a.py::T::test_d W0514 06:28:46 a warning",
        "XFAIL [1.0000s] [ 33%]",
    ]
    report = read(tmp_path, session(*lines, closing="1 passed, 1 skipped, 1 xfailed in 1.0s"))
    totals = report.totals
    assert (report.verdict, totals.total, totals.flaky, totals.xfailed) == ("pass", 3, 1, 1)


def test_a_failure_follows_only_one_of_its_own_worker(tmp_path):
    lost = "RuntimeError: level_zero backend failed with error: 20 (UR_RESULT_ERROR_DEVICE_LOST)"
    order = [(0, "FAILED"), (1, "FAILED"), (0, "FAILED"), (1, "PASSED"), (1, "FAILED")]
    lines = [f"[gw{w}] [ 1%] {word} a.py::test_{n}" for n, (w, word) in enumerate(order)]
    summary = [f"FAILED a.py::test_{n} - {lost}" for n in (0, 1, 2, 4)]
    log = session(*lines, "=== short test summary info ===", *summary, closing="4 failed in 1s")
    follows = {f.id: f.follows for f in read(tmp_path, log).failures() if f.follows}
    assert follows == {"a.py::test_2": "a.py::test_0"}
