"""Finds the check that failed in a frame's source, and runs it again with other values."""

import ast
import copy
import linecache
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from types import FrameType
from typing import Any

import pytest

_MAX_ASSIGNMENTS = 20
_HOOK = "_xputriage_value"


class Check:
    """Statements of a frame that end in the one that failed. An expression is known by its text."""

    def __init__(self, frame: FrameType, statements: Sequence[ast.stmt]) -> None:
        self.function = frame.f_code.co_name
        # The expressions of the first statement, which a shorter check lacks.
        self.first_expressions = {ast.unparse(node) for node in _walk_expressions(statements[0])}
        self._variables = {**frame.f_globals, **frame.f_locals}
        module = _ExpressionWrapper().visit(ast.Module(copy.deepcopy(list(statements)), []))
        self._code = compile(ast.fix_missing_locations(module), "<check>", "exec")

    def run(self, substitutes: Mapping[str, Any]) -> tuple[type | None, dict[str, Any]]:
        """Return the type of the error, if any, and each expression's value."""
        values = {}

        def substitute(text: str, value: Any) -> Any:
            values[text] = substitutes.get(text, value)
            return values[text]

        try:
            exec(self._code, {**self._variables, _HOOK: substitute})
        except (Exception, pytest.fail.Exception) as error:
            return type(error), values
        return None, values


class _ExpressionWrapper(ast.NodeTransformer):
    def visit(self, node: ast.AST) -> Any:
        if not _may_be_tensor(node):
            return self.generic_visit(node)
        text = ast.Constant(ast.unparse(node))
        wrapped: Any = self.generic_visit(node)
        return ast.Call(ast.Name(_HOOK, ast.Load()), [text, wrapped], [])


def _may_be_tensor(node: ast.AST) -> bool:
    if isinstance(node, ast.Name | ast.Attribute | ast.Subscript):
        return isinstance(node.ctx, ast.Load)
    return isinstance(node, ast.Call | ast.BinOp | ast.UnaryOp)


def _walk_expressions(node: ast.AST) -> Iterator[ast.AST]:
    return filter(_may_be_tensor, ast.walk(node))


def is_part_of(part: str, whole: str) -> bool:
    """Return whether one expression is within another, or is that."""
    return any(ast.unparse(node) == part for node in _walk_expressions(ast.parse(whole)))


def list_checks(frame: FrameType, line: int) -> Iterator[Check]:
    """Yield the statement at a line, and then with more and more of the assignments behind it."""
    module = ast.parse("".join(linecache.getlines(frame.f_code.co_filename)))
    path = _find_path(module, line)
    if not path:
        return
    failed = path[-1]
    if isinstance(failed, ast.Assert):
        # Its message may read other tensors.
        yield from _add_assignments(frame, ast.Assert(failed.test), path)
    elif isinstance(failed, ast.Expr):
        yield from _add_assignments(frame, failed, path)
    # `if error > limit: raise ...`
    if len(path) > 1 and isinstance(path[-2], ast.If):
        condition = path[-2].test
        if failed in path[-2].body:
            condition = ast.UnaryOp(ast.Not(), condition)
        yield from _add_assignments(frame, ast.Assert(condition), path[:-1])


def _find_path(module: ast.Module, line: int) -> list[ast.stmt]:
    """Return the statements around a line, from its function down."""
    path: list[ast.stmt] = []
    for node in ast.walk(module):
        if isinstance(node, ast.stmt) and node.lineno <= line <= (node.end_lineno or 0):
            if isinstance(node, ast.FunctionDef):
                path.clear()
            path.append(node)
    return path


def _add_assignments(frame: FrameType, last: ast.stmt, path: Sequence[ast.stmt]) -> Iterator[Check]:
    statements = [last]
    yield Check(frame, statements)
    needed = _collect_names(last, ast.Load)
    assigned_later: set[str] = set()
    for statement in _list_earlier_statements(path):
        reads = _collect_names(statement, ast.Load)
        writes = _collect_names(statement, ast.Store)
        assigned_later |= writes
        # The frame has only the last value of each variable.
        can_repeat = isinstance(statement, ast.Assign) and reads.isdisjoint(assigned_later)
        is_needed = not needed.isdisjoint(writes)
        needed -= writes
        if is_needed and can_repeat and len(statements) <= _MAX_ASSIGNMENTS:
            statements.insert(0, statement)
            needed |= reads
            yield Check(frame, statements)


def _list_earlier_statements(path: Sequence[ast.stmt]) -> Iterator[ast.stmt]:
    """Yield what stands before the path's last statement in the blocks around it, last first."""
    for parent, child in reversed(list(pairwise(path))):
        for _, block in ast.iter_fields(parent):
            if isinstance(block, list) and child in block:
                yield from reversed(block[: block.index(child)])


def _collect_names(statement: ast.stmt, context: type[ast.expr_context]) -> set[str]:
    names = (node for node in ast.walk(statement) if isinstance(node, ast.Name))
    return {name.id for name in names if isinstance(name.ctx, context)}
