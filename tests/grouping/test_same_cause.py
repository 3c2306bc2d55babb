"""Which changes to an error make it another, under the real rules."""

import pytest

from tests.builders import only
from tests.support import junit, run_pytest, write, xputriage
from xputriage import triage

pytestmark = pytest.mark.slow

TRITON = "triton.compiler.errors.CompilationError: at {}:4:\ndef k():\n  ^\n{}"
STUB = "RuntimeError: DispatchStub: missing kernel for xpu in {}"
PASS = "RuntimeError: PassManager::run failed\na.py:{}:0: error: {}"
SAMPLE = "ValueError: no\nException: Caused by sample input at index {}: SampleInput({})"
ABORT = "Abort was called at 43 line in file:\n./shared/source/{}.cpp"
NOT_CLOSE = """AssertionError: Tensor-likes are not close!

Mismatched elements: 1 / 100 (1.0%)
Greatest absolute difference: {0} at index (3,) (up to 1e-05 allowed)
Greatest relative difference: {0} at index (3,) (up to 1.3e-06 allowed)"""


@pytest.fixture
def write_run(tmp_path):
    """Write a run in which one test fails with a message."""
    return lambda day, message: write(tmp_path / day / "r.xml", junit({"test_a": message}))


@pytest.fixture
def compare(write_run):
    """Return a test's failure, judged against a baseline in which it had another message."""

    def compare_messages(before, now):
        return only(triage(write_run("now", now), baseline=write_run("old", before)))

    return compare_messages


@pytest.mark.parametrize(
    ("template", "one", "other"),
    [
        ("ValueError: {} broke", "conv2d", "conv3d"),
        ("ValueError: {} broke", "log2", "log10"),
        ("ValueError: no {}", "float8_e4m3fn", "float8_e5m2"),
        ("RuntimeError: failed {}", "0x1234abcd", "0x00000002"),
        ("RuntimeError: failed with code {}", 5, 7),
        ("RuntimeError: bad\nreason: {}", "shape mismatch", "null pointer"),
        ("RuntimeError: bad\n\n  The {}.", "shapes differ", "pointer is null"),
        ("ValueError: expected {}", "Half, got Float", "Float, got Half"),
        ("AssertionError: Max diff: 0.5, mean {}", 0.1, "nan"),
        (TRITON.format(3, "{}"), "NameError('x')", "AssertionError('dot needs K>=16')"),
        (TRITON.format(3, "{}"), "NameError('x')", "NameError('y')"),
        (STUB, "cummax", "polar"),
        (PASS.format(3, "{}"), "bad layout", "operand does not dominate"),
        (ABORT, "built_ins", "engine_info"),
        (NOT_CLOSE, 2e-5, "nan"),
    ],
)
def test_another_error_is_not_excused(compare, template, one, other):
    one, other = template.format(one), template.format(other)
    assert compare(one, other).status == compare(other, one).status == "changed"


@pytest.mark.parametrize(
    ("template", "one", "other"),
    [
        ("ValueError: {} left", "1 element, 1.5 GiB", "12 elements, 512 MiB"),
        ("ValueError: shape {}", "[2]", "[4, 128, -1]"),
        ("ValueError: <A object at {}>", "0x2a3b4c0", "0x7f3a12345678"),
        ("ValueError: cannot parse '{}'", "/tmp/pytest-3/a.bin", "C:\\Temp\\x\\b.bin"),
        ("ValueError: no module {}", "tmpab_cdxyz", "tmp0q9w8e7r"),
        ("ValueError: no module {}", "k_5f3a9c01d2e4", "k_00ab77c1ffe0"),
        ("ValueError: {} is unset", "buf12 of rank0", "buf7 of rank3"),
        ("ValueError: dtypes {}", "{torch.half, torch.int8}", "{torch.int8, torch.half}"),
        ("ValueError: got {} here", "tensor([1., nan])", "tensor([[0.],\n  [2.]], device='xpu:0')"),
        ("ValueError: odd\n{}", "[[True, 1]\n [inf, 2]]", "[[False, 1]]"),
        ("ValueError: busy\n{}", " 12 python\n 40 sshd", " 99 vllm"),
        ("ValueError: busy\nUSER   PID CMD\n{}", "root    12 python", "ci      99 vllm"),
        ("ValueError: busy\nOther processes:\n{}", "python", "sshd\nbash"),
        ("ValueError: died\nCaptured stderr:\n{}", "loading weights", "warming up"),
        ("ValueError: no\nreason: null{}", "", "\nSet DEBUG=1 for more."),
        ("assert [1] == [2]\n  {}", "At index 0 diff: 1 != 2", "Left contains one more item"),
        (SAMPLE.format(3, "{}"), "args=(), broadcasts=False", "kwargs=dim"),
        (TRITON.format("{}", "NameError('x')"), 3, 19),
        ("RuntimeError: {}: UR_RESULT_ERROR_DEVICE_LOST", "in copy", "while waiting"),
        ("torch.OutOfMemoryError: XPU out of memory. {}", "Process 1 has 2 GiB.", "None is free."),
    ],
)
def test_noise_does_not_make_an_error_new(compare, template, one, other):
    one, other = template.format(one), template.format(other)
    assert compare(one, other).status == compare(other, one).status == "known"


def test_the_reason_quotes_the_line_that_differs(compare):
    failure = compare(TRITON.format(3, "NameError('x')"), TRITON.format(3, "TypeError('y')"))
    assert failure.status_reason == "in the baseline it failed with: NameError('x')"


@pytest.mark.parametrize(
    ("before", "now", "status", "worse"),
    [
        (9e-5, 9.5e-5, "known", ""),
        (9e-5, 1.2e-4, "known", "accuracy-marginal to accuracy-mismatch"),
        (9e-5, 40.0, "known", "accuracy-marginal to accuracy-gross"),
        (40.0, 9e-5, "known", ""),
        (9e-5, "nan", "changed", ""),
        ("inf", 9e-5, "changed", ""),
    ],
)
def test_a_list_and_a_baseline_agree_on_accuracy(write_run, tmp_path, before, now, status, worse):
    old, new = write_run("old", NOT_CLOSE.format(before)), write_run("now", NOT_CLOSE.format(now))
    xputriage("skiplist", old, "-o", tmp_path / "list.txt")
    for options in ({"baseline": old}, {"known": tmp_path / "list.txt"}):
        failure = only(triage(new, **options))
        assert failure.status == status
        assert failure.status_reason.partition("it got worse, from ")[2] == worse


def test_an_entry_for_any_test_means_just_its_grade(write_run, tmp_path):
    known = write(tmp_path / "known.yaml", "- {tests: '*', cause: accuracy-marginal}")
    assert only(triage(write_run("now", NOT_CLOSE.format(40.0)), known=known)).status == "new"


SUITE = """
import os

def test_two_assertions():
    rc, n = int(os.environ["RC"]), 32
    assert rc == 0
    assert n == 64

def test_lists():
    assert list(range(int(os.environ["RC"]) + 30)) == ["a"], "they differ"

def test_chained():
    try:
        {}["key"]
    except KeyError as error:
        raise RuntimeError("bad\\nreason: no key") from error

def test_a_long_line():
    raise ModuleNotFoundError("No module named 'a'. " + "Install it first. " * 40)
"""


@pytest.mark.parametrize("ci", ["", "true"])
@pytest.mark.parametrize("style", ["long", "short", "native", "no"])
def test_under_real_pytest(tmp_path, monkeypatch, style, ci):
    monkeypatch.setenv("CI", ci)
    write(tmp_path / "test_real.py", SUITE)
    flags = f"--tb={style}", "--junitxml=first.xml"
    log = run_pytest(tmp_path, *flags, env={"RC": "1", "COLUMNS": "160"}).stdout
    first = write(tmp_path / "first.log", log), tmp_path / "first.xml"
    run_pytest(tmp_path, "--junitxml=second.xml", env={"RC": "0"})
    for now, before in (first, first[::-1]):
        assert triage(now, baseline=before).statuses == {"known": 4}
    if style == "no":
        return
    for before in first:
        failures = triage(tmp_path / "second.xml", baseline=before).failures()
        assert [(f.id, f.status_reason) for f in failures if f.status != "known"] == [
            ("test_real.py::test_two_assertions", "in the baseline it failed with: assert rc == 0")
        ]
