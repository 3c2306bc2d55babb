"""Writes a Triton kernel and its arguments as a module that needs only torch and Triton."""

import ast
import dataclasses
import enum
import inspect
import math
import sys
from collections.abc import Callable, Iterator, Mapping
from types import ModuleType
from typing import Any

import torch
import triton
import triton.language as tl
from triton.runtime.jit import JITFunction, TensorWrapper

_LIBRARIES = ("triton", "torch", *sys.stdlib_module_names)
# The module's own names, and those that the interpreter replaces.
_RESERVED = ("KERNEL", "make_arguments", "view", "dict", "range", "min", "max")


class NotExtractableError(Exception):
    """The kernel or an argument needs something of the project that cannot be written out."""


class ModuleWriter:
    """Collects all that a kernel names. A function keeps its lines, which map to the origin."""

    def __init__(self, format_tensor: Callable[[str, Any], str]) -> None:
        self._format_tensor = format_tensor
        self._head = ["import torch", "import triton", "import triton.language as tl"]
        self._objects: dict[str, Any] = {"torch": torch, "triton": triton, "tl": tl}
        self._objects |= dict.fromkeys(_RESERVED, object())
        # The text of each function, and the file and line of its `def`.
        self._functions: list[tuple[str, str, int]] = []

    def write(self, kernel: Any, arguments: Mapping[str, Any]) -> tuple[str, list[list[Any]]]:
        """Return the module, and for each `def` in it its line, and its file and line of origin."""
        name = self._define(kernel.fn.__name__, kernel)
        values = [f"        {key}={self._format(key, value)}," for key, value in arguments.items()]
        lines = list(self._head)
        origins = []
        for text, file, line in self._functions:
            lines += ["", ""]
            # The decorator comes first.
            origins.append([len(lines) + 2, file, line])
            lines += text.rstrip().splitlines()
        lines += ["", "", f"KERNEL = {name}", "", "", "def make_arguments(view):"]
        lines += ["    # view(storage, dtype, shape, strides, offset)", "    return dict("]
        return "\n".join([*lines, *values, "    )", ""]), origins

    def _define(self, name: str, value: Any) -> str:
        """Make a value a global of the module, and return its name there."""
        while name in self._objects:
            if self._objects[name] is value:
                return name
            name += "_"
        self._objects[name] = value
        if isinstance(value, ModuleType) and _is_in_library(value.__name__):
            self._head.append(f"import {value.__name__} as {name}")
        elif callable(value) and _find_library(value):
            library = _find_library(value)
            self._head.append(f"from {library} import {value.__name__} as {name}")
        elif _is_triton_function(value):
            self._add_function(name, value)
        else:
            self._head.append(f"{name} = {self._format(name, value)}")
        return name

    def _add_function(self, name: str, function: Any) -> None:
        source = getattr(function, "src", None) or JITFunction(function.fn).src
        scope = {**function.fn.__globals__, **inspect.getclosurevars(function.fn).nonlocals}
        definition = ast.parse(source).body[0]
        # The source may have been edited since Python compiled the function.
        local_names = set()
        for part in ast.walk(definition):
            if isinstance(part, ast.arg):
                local_names.add(part.arg)
            elif isinstance(part, ast.Name) and isinstance(part.ctx, ast.Store):
                local_names.add(part.id)
        scope = {key: value for key, value in scope.items() if key not in local_names}
        # Columns count bytes.
        lines = [line.encode() for line in source.splitlines()]
        uses = sorted(_find_globals(definition, scope), key=lambda use: -use[0].col_offset)
        for node, short_name, value in uses:
            line = lines[node.lineno - 1]
            # `sizes.BLOCK` must not turn into the parameter `BLOCK`.
            while short_name in local_names:
                short_name += "_"
            new_name = self._define(short_name, value).encode()
            lines[node.lineno - 1] = (
                line[: node.col_offset] + new_name + line[node.end_col_offset :]
            )
        signature = b"\n".join(lines).decode().partition("(")[2]
        text = f"{_format_decorator(function)}\ndef {name}({signature}"
        self._functions.append((text, *locate_function(function)))

    def _format(self, name: str, value: Any) -> str:
        """Return an expression for a value. `name` is the argument of which it is a part."""
        if isinstance(value, torch.Tensor):
            return self._format_tensor(name, value)
        if isinstance(value, TensorWrapper):
            base, dtype = self._format(name, value.base), self._format(name, value.dtype)
            return f"triton.reinterpret({base}, {dtype})"
        if isinstance(value, tl.constexpr):
            return f"tl.constexpr({self._format(name, value.value)})"
        if isinstance(value, tl.dtype):
            return f"tl.{value.codegen_name()}"
        if isinstance(value, tuple | list):
            return self._format_sequence(name, value)
        if dataclasses.is_dataclass(value) and _find_library(type(value)):
            fields = (getattr(value, field.name) for field in dataclasses.fields(value))
            constructor = self._define(type(value).__name__, type(value))
            return f"{constructor}({', '.join(self._format(name, each) for each in fields)})"
        if _is_triton_function(value) or (callable(value) and _find_library(value)):
            return self._define(value.__name__, value)
        return _format_scalar(name, value)

    def _format_sequence(self, name: str, values: Any) -> str:
        items = "".join(f"{self._format(name, value)}, " for value in values)
        if isinstance(values, list):
            return f"[{items}]"
        if not hasattr(values, "_fields"):
            return f"({items})"
        collections = self._define("collections", sys.modules["collections"])
        return f"{collections}.namedtuple({type(values).__name__!r}, {values._fields})({items})"


def locate_function(function: Any) -> tuple[str, int]:
    """Return the file of a Triton function, and the line of its `def`."""
    lines, first = inspect.getsourcelines(function.fn)
    decorators = next(at for at, line in enumerate(lines) if line.lstrip().startswith("def "))
    return function.fn.__code__.co_filename, first + decorators


def _find_globals(node: ast.AST, scope: Mapping[str, Any]) -> Iterator[tuple[ast.expr, str, Any]]:
    """Yield each use of a global with its name and value, looking into the project's modules."""
    if isinstance(node, ast.Name | ast.Attribute):
        first, *attributes = ast.unparse(node).split(".")
        if first in scope and all(map(str.isidentifier, attributes)):
            name, value = first, scope[first]
            while attributes and _is_project_namespace(value):
                name = attributes.pop(0)
                value = getattr(value, name)
            if not attributes:
                yield node, name, value
                return
    for child in ast.iter_child_nodes(node):
        yield from _find_globals(child, scope)


def _is_project_namespace(value: Any) -> bool:
    if isinstance(value, ModuleType):
        return not _is_in_library(value.__name__)
    return isinstance(value, type) and not _is_in_library(value.__module__)


def _is_in_library(module: str) -> bool:
    # Inductor makes a module of its own for each kernel.
    return module.partition(".")[0] in _LIBRARIES and ".compile_tasks." not in module


def _find_library(value: Any) -> str:
    """Return the module of torch, Triton or Python from which a callable can be imported."""
    module = getattr(getattr(value, "fn", value), "__module__", None) or ""
    name = getattr(value, "__name__", "")
    if _is_in_library(module) and hasattr(sys.modules.get(module), name):
        return module
    return ""


def _is_triton_function(value: Any) -> bool:
    kinds = {kind.__name__ for kind in type(value).__mro__}
    return bool(kinds & {"JITFunction", "InterpretedFunction", "ConstexprFunction"})


def _format_decorator(function: Any) -> str:
    if type(function).__name__ == "ConstexprFunction":
        return "@triton.constexpr_function"
    # The interpreter keeps the decorator's arguments in a dictionary.
    given = getattr(function, "kwargs", vars(function))
    names = ("do_not_specialize", "do_not_specialize_on_alignment", "noinline", "debug")
    arguments = ", ".join(f"{name}={given[name]!r}" for name in names if given.get(name))
    return f"@triton.jit({arguments})".removesuffix("()")


def _format_scalar(name: str, value: Any) -> str:
    if isinstance(value, enum.Enum):
        value = value.value
    if type(value).__module__ == "numpy" and not value.shape:
        value = value.item()
    if isinstance(value, float) and not math.isfinite(value):
        return f"float('{value}')"
    if value is None or isinstance(value, int | float | str | torch.dtype):
        return repr(value)
    raise NotExtractableError(f"`{name}` is a {type(value).__name__}, which cannot be saved")
