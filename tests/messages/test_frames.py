"""Every style of traceback gives the same frames, and runners and helpers are not among them."""

import pytest

import xputriage
from tests.support import run_pytest, write
from xputriage.messages.frames import make_code
from xputriage.readers.fragments import TextBudget

LIBRARY = """
import functools, json

def logged(function):
    @functools.wraps(function)
    def wrapper(*args, **kwargs):
        return function(*args, **kwargs)
    return wrapper

@logged
def last_tile(tiles):
    def unused():
        pass
    return tiles[len(tiles)]

def plan(tiles):
    try:
        return last_tile(tiles)
    except IndexError as error:
        raise ValueError("no plan") from error

def load(cache):
    try:
        return cache["config"]
    except KeyError:
        return json.loads("{")
"""
SUITE = """
import unittest
import tiles

def assert_same(one, other):
    assert one == other

def test_cause():
    tiles.plan([1])

def test_context():
    tiles.load({})

def test_helper():
    assert_same(1, 2)

class TestCase(unittest.TestCase):
    def test_method(self):
        self.assertEqual([1], [2])
"""


@pytest.mark.slow
@pytest.mark.parametrize("style", ["auto", "long", "short", "native"])
def test_each_style_gives_the_same_signature_in_xml_and_log(tmp_path, style):
    write(tmp_path / "tiles.py", LIBRARY)
    write(tmp_path / "test_a.py", SUITE)
    log = run_pytest(tmp_path, f"--tb={style}", "--junitxml=run.xml").stdout
    for path in (tmp_path / "run.xml", write(tmp_path / "run.log", log)):
        failures = {failure.test.name: failure for failure in xputriage.triage(path).failures()}
        found = {}
        for name, failure in failures.items():
            signature = failure.signature
            found[name] = signature.exception, signature.failing_frame.function, signature.statement
        assert found == {
            "test_cause": ("IndexError", "last_tile", "return tiles[len(tiles)]"),
            "test_context": ("JSONDecodeError", "load", 'return json.loads("{")'),
            "test_helper": ("AssertionError", "test_helper", "assert_same(1, 2)"),
            "test_method": ("AssertionError", "test_method", "self.assertEqual([1], [2])"),
        }
        helped = failures["test_helper"]
        assert helped.location.endswith("test_a.py:15 in test_helper: assert_same(1, 2)")
        assert helped.statement == "assert one == other"


@pytest.mark.parametrize(
    ("path", "function", "statement", "role"),
    [
        ("/v/lib/python3.11/site-packages/_pytest/python.py", "f", "g()", "runner"),
        ("/v/lib/python3.11/site-packages/expecttest/__init__.py", "f", "g()", "runner"),
        ("/usr/lib/python3.11/json/decoder.py", "f", "g()", "runner"),
        ("C:\\Python311\\Lib\\json\\decoder.py", "f", "g()", "runner"),
        ("C:\\v\\Lib\\site-packages\\torch\\fx\\node.py", "f", "g()", "installed"),
        ("/v/lib/python3.11/site-packages/torch/fx/node.py", "f", "g()", "installed"),
        ("/v/site-packages/torch/testing/_internal/common_utils.py", "f", "g()", "helper"),
        ("/v/site-packages/torch/autograd/graph.py", "f", "g()", "helper"),
        ("pyarrow/error.pxi", "pyarrow.lib.check_status", "???", "installed"),
        ("tests/utils.py", "check_output", "g()", "helper"),
        ("tests/utils.py", "make_data", "g()", "test"),
        ("tests/test_a.py", "test_a", "op(*args)", "test"),
        ("/home/test/project/tiles/plan.py", "f", "g()", "library"),
        ("tiles/plan.py", "__call__", "return self._op(x)", "helper"),
        ("tiles/plan.py", "f", "raise error from None", "helper"),
        ("tiles/plan.py", "_check", "raise RuntimeError(message)", "helper"),
        ("tiles/plan.py", "check_version", "major = parts[0]", "library"),
        ("tiles/plan.py", "f", "raise errors.LayoutError('no')", "library"),
    ],
)
def test_whose_code_a_frame_is(path, function, statement, role):
    assert make_code(path, function, statement).role == role


def test_a_full_budget_changes_no_signature():
    traceback = "test_a.py:3: in test_a\n    f()\nlib.py:9: in f\n    g[0]\nE   KeyError: 0"
    full = TextBudget()
    for number in range(700):
        full.make_failure("r.xml", f"{chr(97 + number % 26) * (number // 26)}", "x" * 60_000)
    for _ in range(4):
        failure = full.make_failure("r.xml", "", traceback)
    assert not failure.traceback
    assert failure.signature == TextBudget().make_failure("r.xml", "", traceback).signature
    assert failure.signature.failing_frame.place == "lib.py:9 in f"


def test_a_statement_after_a_definition_is_not_in_it():
    body = "    class A:\n        def method(self):\n            pass\n>       size = 1 / 0\n"
    traceback = f"x = 1\n\n{body}E       ZeroDivisionError: division by zero\n\nlib.py:4: "
    signature = TextBudget().make_failure("r.xml", "", traceback).signature
    assert signature.failing_frame.place == "lib.py:4"
