import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.readers.logs.consoles import console
from tests.support import write
from xputriage.readers.discovery import find_sources
from xputriage.readers.dispatch import read_inputs
from xputriage.readers.logs.quiet_tests import quiet_tests

pytestmark = pytest.mark.slow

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


def both_readings(path):
    def reading():
        inputs = read_inputs(find_sources([path]))
        strays = [[p.lines.text() for p in vars(f).pop("stray", ())] for f in inputs.fragments]
        return list(map(vars, inputs.fragments)), strays, inputs.problems

    quick = reading()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("xputriage.readers.logs.reader.quiet_tests", lambda text: ())
        return quick, reading()


@settings(max_examples=200)
@given(
    st.sampled_from(["collected 9 items"] * 3 + ["", "2 workers [9 items]"]),
    st.lists(tests, min_size=2, max_size=9),
    st.sampled_from(["", "=== 1 failed, 8 passed in 1.0s ==="]),
)
def test_passing_over_output_changes_nothing(folder, header, lines, end):
    text = "\n".join(["=== test session starts ===", header, *lines, end])
    quick, line_by_line = both_readings(write(folder / "run.log", text))
    assert quick == line_by_line


def test_of_a_real_run_only_the_output_of_tests_that_did_not_fail_is_passed_over(tmp_path):
    write(
        tmp_path / "test_a.py",
        "import pytest\n"
        "@pytest.mark.parametrize('n', range(5))\n"
        "def test_a(n):\n"
        "    print(f'kernel {n}\\ndone')\n"
        "    assert n != 2\n",
    )
    text = console(tmp_path, "-v -s")
    passed_over = [test.name for _, _, tests in quiet_tests(text) for test, _ in tests]
    assert passed_over == ["test_a[0]", "test_a[1]", "test_a[3]"]
    quick, line_by_line = both_readings(write(tmp_path / "run.log", text))
    assert quick == line_by_line
