"""Reads `parametrize` decorators from a test's source. Nothing is imported or run."""

import ast
import warnings
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path

from xputriage.errors import XputriageError
from xputriage.util.files import read_text

_Function = ast.FunctionDef | ast.AsyncFunctionDef


@dataclass(frozen=True)
class Declared:
    name: str
    # The values in order, or None where code computes them or the id does not show them.
    values: tuple[ast.expr, ...] | None = None


class Module:
    def __init__(self, tree: ast.Module) -> None:
        self._tree = tree
        self._constants = _constants(tree)

    @cached_property
    def dashed_strings(self) -> frozenset[str]:
        return frozenset(
            node.value
            for node in ast.walk(self._tree)
            if isinstance(node, ast.Constant) and isinstance(node.value, str) and "-" in node.value
        )

    def pytest_parameters(self, classes: list[str], test: str) -> list[Declared]:
        """Return a test's parameters in the order of its id: from the innermost mark outwards."""
        body = self._tree.body
        marks = self._pytestmark(body)
        for name in classes:
            owner = _only([n for n in body if isinstance(n, ast.ClassDef) and n.name == name])
            if owner is None:
                return []
            body = owner.body
            marks = [*self._pytestmark(body), *reversed(owner.decorator_list), *marks]
        function = _only([n for n in body if isinstance(n, _Function) and n.name == test])
        return self._declared([*reversed(function.decorator_list), *marks]) if function else []

    def pytorch_parameters(self, name: str) -> tuple[str, list[Declared]]:
        """Return the function behind a generated name and its parameters, from the top down."""
        functions = [f for f in self._functions if name.startswith(f.name + "_")]
        longest = max((function.name for function in functions), key=len, default="")
        function = _only([function for function in functions if function.name == longest])
        return (longest, self._declared(function.decorator_list)) if function else ("", [])

    @cached_property
    def _functions(self) -> list[_Function]:
        bodies = [node.body for node in self._tree.body if isinstance(node, ast.ClassDef)]
        return [n for body in [self._tree.body, *bodies] for n in body if isinstance(n, _Function)]

    def _pytestmark(self, body: list[ast.stmt]) -> list[ast.expr]:
        value = dict(_assignments(body)).get("pytestmark")
        return [] if value is None else self._elements(value) or [value]

    def _resolve(self, node: ast.expr) -> ast.expr:
        return self._constants.get(node.id, node) if isinstance(node, ast.Name) else node

    def _elements(self, node: ast.expr) -> list[ast.expr]:
        """Return the items of a list or tuple that is written out, else []."""
        node = self._resolve(node)
        items = node.elts if isinstance(node, ast.List | ast.Tuple) else []
        return [] if any(isinstance(item, ast.Starred) for item in items) else items

    def _declared(self, marks: list[ast.expr]) -> list[Declared]:
        calls = [call for mark in marks if (call := _call_to(self._resolve(mark), "parametrize"))]
        declared = [self._one_mark(call) for call in calls]
        return [parameter for mark in declared for parameter in mark] if all(declared) else []

    def _one_mark(self, call: ast.Call) -> list[Declared]:
        given = {keyword.arg: keyword.value for keyword in call.keywords}
        given.update(zip(("argnames", "argvalues", "indirect", "ids"), call.args, strict=False))
        names = self._names(given["argnames"]) if "argnames" in given else []
        rows = self._elements(given["argvalues"]) if "argvalues" in given else []
        wrapped = [_call_to(row, "param") for row in rows]
        ids = given.get("ids")
        if isinstance(ids, ast.Lambda) or getattr(ids, "id", "") in ("str", "repr"):
            return [Declared(name) for name in names]
        if ids or any(k.arg == "id" for param in wrapped if param for k in param.keywords):
            # One label stands for all of the mark's values.
            return [Declared("/".join(names))] if names else []
        table = [
            param.args if param else [row] if len(names) == 1 else self._elements(row)
            for row, param in zip(rows, wrapped, strict=True)
        ]
        if not table or any(len(row) != len(names) for row in table):
            return [Declared(name) for name in names]
        return [
            Declared(name, tuple(map(self._resolve, values)))
            for name, values in zip(names, zip(*table, strict=True), strict=True)
        ]

    def _names(self, node: ast.expr) -> list[str]:
        texts = [getattr(item, "value", None) for item in self._elements(node)]
        texts = texts or [getattr(self._resolve(node), "value", None)]
        if not all(isinstance(text, str) for text in texts):
            return []
        return [name.strip() for text in texts for name in str(text).split(",") if name.strip()]


def _only(nodes: list[_Function] | list[ast.ClassDef]) -> _Function | ast.ClassDef | None:
    return nodes[0] if len(nodes) == 1 else None


def _call_to(node: ast.expr, name: str) -> ast.Call | None:
    if not isinstance(node, ast.Call):
        return None
    return node if name in (getattr(node.func, "attr", ""), getattr(node.func, "id", "")) else None


def _assignments(body: list[ast.stmt]) -> Iterator[tuple[str, ast.expr]]:
    for node in body:
        if isinstance(node, ast.Assign | ast.AnnAssign) and node.value:
            for target in node.targets if isinstance(node, ast.Assign) else [node.target]:
                if isinstance(target, ast.Name):
                    yield target.id, node.value


def _constants(tree: ast.Module) -> dict[str, ast.expr]:
    """Return the module's names that are assigned once and that its top level never changes."""
    changes = Counter[str]()
    for statement in tree.body:
        for node in () if isinstance(statement, _Function | ast.ClassDef) else ast.walk(statement):
            if isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Load):
                changes[node.id] += 1
            elif isinstance(node, ast.Attribute | ast.Subscript):
                changes[getattr(node.value, "id", "")] += 1
    return {name: value for name, value in _assignments(tree.body) if changes[name] == 1}


def read_module(path: Path) -> Module | None:
    """Parse a file. One that cannot be read or parsed only costs its names."""
    try:
        return _parse(read_text(path))
    except (XputriageError, SyntaxError, ValueError, RecursionError, MemoryError):
        return None


@lru_cache(maxsize=16)
def _parse(text: str) -> Module:
    with warnings.catch_warnings():
        # An invalid escape in the project's source is no concern of a triage.
        warnings.simplefilter("ignore")
        return Module(ast.parse(text))
