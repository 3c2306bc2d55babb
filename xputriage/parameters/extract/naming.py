"""Names the fields of a test's ids, where the source and the ids agree."""

import ast
import re
from collections.abc import Sequence
from pathlib import Path

from xputriage.model.ids import NodeId
from xputriage.model.parameters import Parameter
from xputriage.parameters.extract import brackets
from xputriage.parameters.extract.decorators import Declared, Module, read_module
from xputriage.projects.checkout import find_source

_LONGEST_VALUE = 32
_PLAIN_NUMBER = re.compile(r"-?\d+(?:\.\d+)?(?:e[-+]\d+)?")


def bracket_parameters(
    root: Path, scope: str, test: str, texts: Sequence[str]
) -> tuple[Parameter, ...]:
    """Return the parameters behind the ids `scope::test[text]`, or () if the source differs."""
    module = _module(root, scope)
    declared = module.pytest_parameters(NodeId(scope).classes, test) if module else []
    if not module or not declared:
        return ()
    columns = brackets.split(texts, len(declared), module.dashed_strings)
    parameters = [_checked(d, set(column)) for d, column in zip(declared, columns, strict=False)]
    return () if None in parameters else tuple(filter(None, parameters))


def _checked(declared: Declared, texts: set[str]) -> Parameter | None:
    """Return None if an id holds a value that the source does not list."""
    literals = [_literal(node) for node in declared.values or ()]
    numbered = _numbered(declared)
    listed = {literal: literal for literal in literals if literal is not None} | numbered
    spellings = {}
    for text in sorted(texts):
        spelled = brackets.without_repeat(text, listed)
        if spelled not in listed and literals and None not in literals:
            return None
        if spelled in numbered or len(brackets.pieces(spelled)) > 1:
            spellings[spelled] = listed.get(spelled, spelled)
        elif brackets.without_repeat(text) != spelled:
            spellings[spelled] = spelled
    return Parameter(declared.name, spellings)


def pytorch_parameters(root: Path, scope: str, name: str) -> tuple[str, tuple[Parameter, ...]]:
    """Return the function that PyTorch made `name` from, and its parameters."""
    module = _module(root, scope)
    test, declared = module.pytorch_parameters(name) if module else ("", [])
    return test, tuple(Parameter(d.name, _numbered(d, plain=False)) for d in declared)


def _module(root: Path, scope: str) -> Module | None:
    path = find_source(root, scope)
    return read_module(path) if path else None


def _literal(node: ast.expr) -> str | None:
    """Return how pytest writes a plain value into an id."""
    if isinstance(node, ast.Constant) and isinstance(node.value, str):
        return node.value.encode("unicode_escape").decode("ascii")
    text = _written(node)
    return text if text in ("True", "False", "None") or _PLAIN_NUMBER.fullmatch(text) else None


def _numbered(declared: Declared, plain: bool = True) -> dict[str, str]:
    """Map `shape0` to `(64, 32)`: a value with no text of its own goes by name and position."""
    return {
        f"{declared.name}{index}": text
        for index, node in enumerate(declared.values or ())
        if (text := _written(node)) and (_literal(node) is None or (text == "None" and not plain))
    }


def _written(node: ast.expr) -> str:
    """Return a value as the source has it, or nothing if that is too long to read at a glance."""
    try:
        text = ast.unparse(node)
    except (RecursionError, ValueError):
        return ""
    return text if len(text) <= _LONGEST_VALUE else ""
