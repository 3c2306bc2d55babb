"""The written lists, given to real pytest and the real pytest-skip plugin."""

import re
import runpy
from xml.etree import ElementTree

import pytest

from tests.support import FIXTURES, run_pytest, write, xputriage

pytestmark = pytest.mark.slow

A770_GRID = """
import pytest

SHAPES = [(128, 256, 32, 8), (128, 16, 32, 4), (32, 128, 64, 4), (128, 128, 64, 4),
          (64, 128, 128, 4), (32, 128, 64, 2), (64, 64, 32, 4), (32, 32, 128, 16),
          (128, 128, 64, 2), (64, 128, 128, 2)]
DTYPES = [("int8", "int8"), ("float16", "float16"), ("float16", "float32"), ("float32", "float32")]

@pytest.mark.parametrize(
    "M, N, K, warps, col_a, col_b, epilogue, precision, in_dtype, out_dtype, kpack",
    [(*shape, a, b, "none", "tf32", *dtypes, 1) for shape in SHAPES for a in (True, False)
     for b in (True, False) for dtypes in DTYPES for _ in range(2)])
@pytest.mark.parametrize("ctas", [1])
def test_dot(ctas, M, N, K, warps, col_a, col_b, epilogue, precision, in_dtype, out_dtype, kpack):
    pass
"""
H100_GRID = """
import pytest

@pytest.mark.parametrize("dtype", ["float16", "bfloat16", "float32"])
@pytest.mark.parametrize("stages", [1, 3, 5])
@pytest.mark.parametrize("k", [32, 128])
@pytest.mark.parametrize("n", [64, 128])
@pytest.mark.parametrize("m", [64, 128])
def test_dot(m, n, k, stages, dtype):
    pass
"""
ODD_IDS = r"""
import pytest

BAD = ["a b", "a.b", "a|b", 'say "x"', "it's", "x::y", "[1]", "é", "a\\b", "x # y", "a,b", "$", ""]

@pytest.mark.parametrize("text", [*BAD, "aXb", "a", "b", "a b c"])
@pytest.mark.parametrize("size", [1, 10])
def test_ids(size, text):
    assert size == 10 or text not in BAD, "odd id"

class TestOuter:
    class TestInner:
        def test_plain(self):
            raise ValueError("né")

    def test_plain(self):
        pass
"""
SIMILAR_NAMES = """
def test_add():
    raise ValueError("wrong")

def test_addmm():
    pass

def test_sub():
    pass
"""


def outcomes(report):
    """Map each test's class and name to `failure`, `skipped` or `passed`."""
    return {
        (case.get("classname"), case.get("name")): case[0].tag if len(case) else "passed"
        for case in ElementTree.parse(report).iter("testcase")
    }


def having(outcome, results):
    return {test for test, own in results.items() if own == outcome}


def run_suite(root, *args, cwd="."):
    write(root / "pytest.ini", "[pytest]\n")
    done = run_pytest(root / cwd, "-q", f"--junitxml={root / 'run.xml'}", *args)
    assert done.returncode in (0, 1), done.stdout
    assert "Not all tests to skip exist" not in done.stdout
    return outcomes(root / "run.xml")


def skiplist(source, style, path):
    done = xputriage("skiplist", source, "--style", style, "-o", path)
    assert done.returncode == 0, done.stderr
    return done


def test_the_a770_list_skips_exactly_its_116_of_320(tmp_path):
    log, path = FIXTURES / "a770" / "test_dot.log", tmp_path / "language.txt"
    failed = set(re.findall(r"^FAILED \S+::(\S+)", log.read_text(), re.MULTILINE))
    write(tmp_path / "python/test/unit/language/test_core.py", A770_GRID)
    skiplist(log, "triton", path)
    flags = f"--skip-from-file={path}", "--select-fail-on-missing"
    results = run_suite(tmp_path, *flags, cwd="python/test/unit")
    assert (len(results), len(failed)) == (320, 116)
    assert {name for _, name in having("skipped", results)} == failed
    assert len(path.read_text(encoding="utf-8").splitlines()) <= 16


def test_the_h100_list_skips_exactly_its_30_of_72(tmp_path):
    report, path = FIXTURES / "h100" / "dot.xml", tmp_path / "dot.txt"
    recorded = outcomes(report)
    write(tmp_path / "suite/test_dot.py", H100_GRID)
    skiplist(report, "triton", path)
    results = run_suite(tmp_path, f"--skip-from-file={path}", "--select-fail-on-missing")
    assert results.keys() == recorded.keys()
    assert (len(results), len(having("skipped", results))) == (72, 30)
    assert having("skipped", results) == having("failure", recorded)
    assert len(path.read_text(encoding="utf-8").splitlines()) <= 10


@pytest.mark.parametrize(("style", "flag"), [("triton", "--skip-from-file="), ("deselect", "@")])
def test_odd_ids_are_left_out_and_every_other_test_runs(tmp_path, style, flag):
    write(tmp_path / "my tests/test_odd.py", ODD_IDS)
    before = run_suite(tmp_path)
    assert skiplist(tmp_path / "run.xml", style, tmp_path / "list.txt").stderr == ""
    gate = xputriage("triage", "run.xml", "--known", "list.txt", "--gate", cwd=tmp_path)
    assert gate.returncode == 0, gate.stdout
    after = run_suite(tmp_path, f"{flag}list.txt")
    assert len(having("failure", before)) == 14
    assert having("failure", after) == set()
    assert having("passed", after) == having("passed", before)


@pytest.mark.parametrize("style", ["deselect", "dict"])
def test_the_warning_names_the_passing_test_that_pytest_really_drops(tmp_path, style):
    write(tmp_path / "test_ops.py", SIMILAR_NAMES)
    run_suite(tmp_path)
    done = skiplist(tmp_path / "run.xml", style, tmp_path / "list")
    assert "also hits 1 passing test, such as test_ops.py::test_addmm" in done.stderr
    flags = ["@list"]
    if style == "dict":
        ((file, words),) = runpy.run_path(str(tmp_path / "list"))["skip_dict"].items()
        flags = [file, "-k", " and ".join(f"not {word}" for word in words)]
    assert list(run_suite(tmp_path, *flags)) == [("test_ops", "test_sub")]
