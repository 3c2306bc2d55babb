"""Reads `parametrize` decorators from a test's source. Nothing is imported or run."""

import ast
import warnings
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import TypeVar

from xputriage.errors import XputriageError
from xputriage.projects.checkout import find_source
from xputriage.util.files import read_text
from xputriage.util.regex import compile_lazily

# A value that is longer than this does not read at a glance.
LONGEST_VALUE = 32

_PLAIN_NUMBER = compile_lazily(r"-?\d+(?:\.\d+)?(?:e[-+]\d+)?")
_MARK_ARGUMENTS = ("argnames", "argvalues", "indirect", "ids")

_Function = ast.FunctionDef | ast.AsyncFunctionDef
_Definition = TypeVar("_Definition", bound=_Function | ast.ClassDef)


@dataclass(frozen=True)
class DeclaredParameter:
    """One parameter of a `parametrize` decorator."""

    name: str
    # The values in order. There are none where code computes them or the id does not show them.
    values: tuple[ast.expr, ...] = ()

    def list_literals(self) -> list[str | None]:
        """Return how pytest writes each value into an id, or None where it numbers the value."""
        return list(map(_spell_literal, self.values))

    def map_numbered_values(self, numbers_none: bool = False) -> dict[str, str]:
        """Map `shape0` to `(64, 32)`: a value with no text of its own goes by name and position.

        PyTorch numbers `None` too, which pytest writes out.
        """
        numbered = {}
        for index, node in enumerate(self.values):
            text = _unparse_value(node)
            is_numbered = _spell_literal(node) is None or (numbers_none and text == "None")
            if text and is_numbered:
                numbered[f"{self.name}{index}"] = text
        return numbered


def read_module(root: Path, scope: str) -> "SourceModule | None":
    """Parse the file of a test's scope. One that cannot be read or parsed only costs its names."""
    path = find_source(root, scope)
    if path is None:
        return None
    try:
        return _parse_module(read_text(path))
    except (XputriageError, SyntaxError, ValueError, RecursionError, MemoryError):
        return None


@lru_cache(maxsize=16)
def _parse_module(text: str) -> "SourceModule":
    with warnings.catch_warnings():
        # An invalid escape in the project's source is no concern of a triage.
        warnings.simplefilter("ignore")
        return SourceModule(ast.parse(text))


class SourceModule:
    """The syntax tree of one test file."""

    def __init__(self, tree: ast.Module) -> None:
        self._tree = tree
        self._constants = _find_constants(tree)

    @cached_property
    def dashed_strings(self) -> frozenset[str]:
        """The file's strings that hold a dash, and so may span several fields of an id."""
        return frozenset(
            node.value
            for node in ast.walk(self._tree)
            if isinstance(node, ast.Constant) and isinstance(node.value, str) and "-" in node.value
        )

    def find_pytest_parameters(self, classes: list[str], test: str) -> list[DeclaredParameter]:
        """Return a test's parameters in the order of its id: from the innermost mark outwards."""
        body = self._tree.body
        marks = self._read_pytestmark(body)
        for name in classes:
            definition = _find_unique([n for n in body if isinstance(n, ast.ClassDef)], name)
            if definition is None:
                return []
            body = definition.body
            marks = [*self._read_pytestmark(body), *reversed(definition.decorator_list), *marks]
        function = _find_unique(_list_functions(body), test)
        if function is None:
            return []
        return self._read_marks([*reversed(function.decorator_list), *marks])

    def find_pytorch_parameters(self, name: str) -> tuple[str, list[DeclaredParameter]]:
        """Return the function behind a generated name and its parameters, from the top down."""
        prefixes = [f.name for f in self._functions if name.startswith(f.name + "_")]
        function = _find_unique(self._functions, max(prefixes, key=len, default=""))
        if function is None:
            return "", []
        return function.name, self._read_marks(function.decorator_list)

    @cached_property
    def _functions(self) -> list[_Function]:
        """The functions of the module and of its classes."""
        functions = _list_functions(self._tree.body)
        for node in self._tree.body:
            if isinstance(node, ast.ClassDef):
                functions += _list_functions(node.body)
        return functions

    def _read_pytestmark(self, body: list[ast.stmt]) -> list[ast.expr]:
        value = dict(_iter_assignments(body)).get("pytestmark")
        if value is None:
            return []
        return self._list_items(value) or [value]

    def _read_marks(self, marks: list[ast.expr]) -> list[DeclaredParameter]:
        """Return the parameters of all `parametrize` marks, or none if one cannot be read."""
        parameters = []
        for mark in marks:
            call = _match_call(self._resolve(mark), "parametrize")
            if call is None:
                continue
            declared = self._read_parametrize(call)
            if not declared:
                return []
            parameters += declared
        return parameters

    def _read_parametrize(self, call: ast.Call) -> list[DeclaredParameter]:
        arguments = {keyword.arg: keyword.value for keyword in call.keywords}
        arguments.update(zip(_MARK_ARGUMENTS, call.args, strict=False))
        names = self._read_names(arguments.get("argnames"))
        if not names:
            return []
        without_values = [DeclaredParameter(name) for name in names]
        ids = arguments.get("ids")
        if isinstance(ids, ast.Lambda) or getattr(ids, "id", "") in ("str", "repr"):
            return without_values
        cases = self._list_items(arguments.get("argvalues"))
        if ids or any(map(_has_explicit_id, cases)):
            # One label stands for all of the mark's values.
            return [DeclaredParameter("/".join(names))]
        rows = [self._read_case(case, len(names)) for case in cases]
        if not rows or any(len(row) != len(names) for row in rows):
            return without_values
        return [
            DeclaredParameter(name, tuple(map(self._resolve, values)))
            for name, values in zip(names, zip(*rows, strict=True), strict=True)
        ]

    def _read_names(self, node: ast.expr | None) -> list[str]:
        """Return the names in `"a, b"` or `("a", "b")`, or none if code computes them."""
        if node is None:
            return []
        names = []
        for item in self._list_items(node) or [self._resolve(node)]:
            if not (isinstance(item, ast.Constant) and isinstance(item.value, str)):
                return []
            names += [name.strip() for name in item.value.split(",") if name.strip()]
        return names

    def _read_case(self, case: ast.expr, width: int) -> list[ast.expr]:
        """Return the values of one item of `argvalues`."""
        param = _match_call(case, "param")
        if param:
            return param.args
        if width == 1:
            return [case]
        return self._list_items(case)

    def _list_items(self, node: ast.expr | None) -> list[ast.expr]:
        """Return the items of a list or tuple that is written out, else none."""
        if node is None:
            return []
        node = self._resolve(node)
        if not isinstance(node, ast.List | ast.Tuple):
            return []
        if any(isinstance(item, ast.Starred) for item in node.elts):
            return []
        return node.elts

    def _resolve(self, node: ast.expr) -> ast.expr:
        """Return the value of a constant's name, and any other node as it is."""
        if isinstance(node, ast.Name):
            return self._constants.get(node.id, node)
        return node


def _list_functions(body: list[ast.stmt]) -> list[_Function]:
    return [node for node in body if isinstance(node, _Function)]


def _find_unique(definitions: Sequence[_Definition], name: str) -> _Definition | None:
    matches = [definition for definition in definitions if definition.name == name]
    if len(matches) != 1:
        return None
    return matches[0]


def _match_call(node: ast.expr, name: str) -> ast.Call | None:
    """Return the node if it calls `name` or `anything.name`."""
    if not isinstance(node, ast.Call):
        return None
    if name in (getattr(node.func, "attr", ""), getattr(node.func, "id", "")):
        return node
    return None


def _has_explicit_id(case: ast.expr) -> bool:
    param = _match_call(case, "param")
    return param is not None and any(keyword.arg == "id" for keyword in param.keywords)


def _iter_assignments(body: list[ast.stmt]) -> Iterator[tuple[str, ast.expr]]:
    for node in body:
        if isinstance(node, ast.Assign):
            for target in node.targets:
                if isinstance(target, ast.Name):
                    yield target.id, node.value
        elif isinstance(node, ast.AnnAssign) and node.value and isinstance(node.target, ast.Name):
            yield node.target.id, node.value


def _find_constants(tree: ast.Module) -> dict[str, ast.expr]:
    """Return the module's names that are assigned once and that its top level never changes."""
    changes = Counter[str]()
    for statement in tree.body:
        if isinstance(statement, _Function | ast.ClassDef):
            continue
        for node in ast.walk(statement):
            if isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Load):
                changes[node.id] += 1
            elif isinstance(node, ast.Attribute | ast.Subscript):
                changes[getattr(node.value, "id", "")] += 1
    return {name: value for name, value in _iter_assignments(tree.body) if changes[name] == 1}


def _spell_literal(node: ast.expr) -> str | None:
    """Return how pytest writes a plain value into an id, or None for any other value."""
    if isinstance(node, ast.Constant) and isinstance(node.value, str):
        return node.value.encode("unicode_escape").decode("ascii")
    text = _unparse_value(node)
    if text in ("True", "False", "None") or _PLAIN_NUMBER.fullmatch(text):
        return text
    return None


def _unparse_value(node: ast.expr) -> str:
    """Return a value as the source has it, or nothing if that is too long."""
    try:
        text = ast.unparse(node)
    except (RecursionError, ValueError):
        return ""
    if len(text) > LONGEST_VALUE:
        return ""
    return text
