"""Splitting source by its layout."""

import ast
import inspect

import pytest

from xputriage.suspects.definitions import compare_versions, find_definition

PYTHON = '''\
import os

LIMIT = 1


@cache(
    size=1,
)
def first(
    x,
):
    """Says a."""
    text = """
def fake():
"""
    def inner():
        return 2  # why
    return inner


class Layer(Base):
    size = 3

    def forward(self):
        return 4

if os.name:
    def chosen():
        return 5
'''
NATIVE = """\
#include <a.h>

namespace at::native::xpu {

// Says a.
template <typename scalar_t, int size = sizeof(int)>
struct TanhFunctor {
  int operator()(int a) const { return 6; }
};

void tanh_kernel(TensorIteratorBase& iter) {
  launch(7);

#pragma unroll
  launch(8);
}

TORCH_IMPL_FUNC(softmax_out)(const Tensor& self) {
  launch(9);
}

} // namespace
"""


@pytest.mark.parametrize(
    ("path", "old", "new", "names"),
    [
        ("a.py", "import os", "import sys", [""]),
        ("a.py", "LIMIT = 1", "LIMIT = 0", ["LIMIT"]),
        ("a.py", "size=1", "size=0", ["first"]),
        ("a.py", "return 2", "return 0", ["first"]),
        ("a.py", "fake", "other", ["first"]),
        ("a.py", "size = 3", "size = 0", ["Layer"]),
        ("a.py", "return 4", "return 0", ["Layer.forward"]),
        ("a.py", "return 5", "return 0", ["chosen"]),
        ("a.py", "Says a.", "Says b.", []),
        ("a.py", "# why", "# because", []),
        ("a.cpp", "return 6", "return 0", ["TanhFunctor"]),
        ("a.cpp", "launch(8)", "launch(0)", ["tanh_kernel"]),
        ("a.cpp", "launch(9)", "launch(0)", ["softmax_out"]),
        ("a.cpp", "Says a.", "Says b.", []),
        ("a.cpp", "launch(7)", "launch(\n      7)", []),
    ],
)
def test_a_change_belongs_to_the_definition_that_holds_it(path, old, new, names):
    source = {"a.py": PYTHON, "a.cpp": NATIVE}[path]
    changes = compare_versions(path, source, source.replace(old, new))
    assert [name for name, _, _ in changes] == names


@pytest.mark.parametrize("module", [inspect, ast])
def test_lines_belong_to_the_functions_that_the_parser_says(module):
    source = inspect.getsource(module)
    for node in ast.parse(source).body:
        members = [("", node)]
        if isinstance(node, ast.ClassDef):
            members = [(f"{node.name}.", member) for member in node.body]
        for owner, member in members:
            if isinstance(member, ast.FunctionDef):
                for line in (member.lineno, member.end_lineno):
                    assert find_definition(source, line).name == owner + member.name
