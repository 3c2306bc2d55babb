"""Runs a saved launch in Triton's interpreter, and checks each load and store against its argument.

Importing this patches the interpreter for good, and needs TRITON_INTERPRET=1. The patches make it
compute what compiled code does: for bfloat16, libdevice, loop variables, scalars, `and` and `or`.
"""

import ast
import dataclasses
import functools
import inspect
import itertools
import math
import pkgutil
import re
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from importlib import import_module
from typing import Any

import numpy as np
import torch
import triton.language as tl
import triton.language.extra
from triton.runtime import interpreter

from .replay import wrap_method

Handle = interpreter.TensorHandle
_BUILDER = interpreter.interpreter_builder
_SEMANTIC = interpreter.interpreter_semantic
# An address has its argument's number above this bit, so a pointer never loses its origin.
_TAG_SHIFT = 52
# What an undefined load gives, when asked whether its value matters.
_JUNK = 3
# How long the last program may go on after the time is up.
_PROGRAM_SECONDS = 30
_NAMED_ALIKE = (
    "abs acos acosh asin asinh atan atan2 atanh ceil copysign cos cosh div divide erf erfc erfinv "
    "exp exp2 expm1 floor fmod hypot isinf isnan lgamma log log10 log1p log2 pow rsqrt signbit sin "
    "sinh sqrt tan tanh trunc"
)
# libdevice's functions, and torch's name for each.
_LIBDEVICE = {name: name for name in _NAMED_ALIKE.split()} | {"rint": "round", "nearbyint": "round"}


class _TimeUp(BaseException):
    """Stops the interpreter, which would wrap an `Exception`."""


class Memory:
    """Stands between the interpreter and memory, and notes each line that leaves its argument."""

    def __init__(self, native: Any) -> None:
        self._native = native
        self.reset("", "", math.inf)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._native, name)

    def reset(self, file: str, change: str, deadline: float) -> None:
        self.file = file
        self.change = change
        self.deadline = deadline
        self.arguments: list[tuple[str, Any]] = []
        self.outside: dict[tuple[int, int, str], dict[str, Any]] = {}

    def check_time(self) -> None:
        if time.monotonic() > self.deadline:
            raise _TimeUp

    def tag(self, name: str, tensor: Any, pointer: Any) -> None:
        """Mark the handle of a pointer as coming from this argument."""
        self.arguments.append((name, getattr(tensor, "base", tensor)))
        pointer.data = pointer.data + np.uint64(len(self.arguments) << _TAG_SHIFT)

    def load(self, pointers: Any, mask: Any, other: Any, dtype: Any) -> Any:
        addresses, in_view, in_storage = self._check("load", pointers, mask)
        if self.change != "outside":
            return self._native.load(addresses, in_storage, other, dtype)
        values = self._native.load(addresses, in_view, other, dtype)
        return np.where(mask & ~in_view, _make_junk(dtype), values)

    def store(self, pointers: Any, values: Any, mask: Any) -> Any:
        addresses, _, in_storage = self._check("store", pointers, mask)
        return self._native.store(addresses, values, in_storage)

    def atomic_rmw(self, operation: Any, pointers: Any, values: Any, mask: Any, order: Any) -> Any:
        addresses, _, in_storage = self._check("store", pointers, mask)
        return self._native.atomic_rmw(operation, addresses, values, in_storage, order)

    def atomic_cas(self, pointers: Any, old: Any, new: Any, order: Any) -> Any:
        addresses, _, in_storage = self._check("store", pointers, True)
        if not in_storage.all():
            return old
        return self._native.atomic_cas(addresses, old, new, order)

    def _check(self, access: str, pointers: Any, mask: Any) -> tuple[Any, Any, Any]:
        """Return the real addresses, and which active ones are in their view and their storage."""
        self.check_time()
        active = np.broadcast_to(mask, pointers.shape).astype(bool)
        tags = (pointers + np.uint64(1 << (_TAG_SHIFT - 1))) >> np.uint64(_TAG_SHIFT)
        addresses = pointers - (tags << np.uint64(_TAG_SHIFT))
        in_view, in_storage = active.copy(), active.copy()
        for tag in np.unique(tags[active]).tolist():
            if not 0 < tag <= len(self.arguments):
                raise NotImplementedError("a pointer that comes from no argument")
            name, tensor = self.arguments[tag - 1]
            offsets = (addresses.view(np.int64) - tensor.data_ptr()) // tensor.element_size()
            extent = _count_extent(tensor)
            is_outside = (offsets < 0) | (offsets >= extent)
            if access == "store":
                is_outside |= _find_gaps(tensor, offsets)
            leaves = active & (tags == tag) & is_outside
            if not leaves.any():
                continue
            positions = offsets + tensor.storage_offset()
            length = tensor.untyped_storage().nbytes() // tensor.element_size()
            is_wild = leaves & ((positions < 0) | (positions >= length))
            in_view &= ~leaves
            in_storage &= ~is_wild
            line = self._find_line()
            first = {"access": access, "line": line, "argument": name, "extent": extent}
            first.update(element=int(offsets[leaves][0]), program=list(_BUILDER.grid_idx))
            noted = self.outside.setdefault((line, tag, access), first)
            noted["leaves_storage"] = noted.get("leaves_storage") or bool(is_wild.any())
        return addresses, in_view, in_storage

    def _find_line(self) -> int:
        frame: Any = sys._getframe()
        while frame.f_code.co_filename != self.file:
            frame = frame.f_back
        return int(frame.f_lineno)


_MEMORY = interpreter._interpreter = Memory(interpreter._interpreter)


def interpret(launch: Any, change: str, seconds: float) -> tuple[list[Any], dict[str, Any]]:
    """Return a launch's result, the share of its programs that ran, and its accesses out of bounds.

    `change` varies what the source leaves open: the programs' `order`, the value of a load that is
    `outside` its argument, or of one that is `masked` with no `other`. With `again` it starts from
    its own result.
    """
    inputs = launch.inputs
    if change == "again":
        inputs, _ = launch.load_outputs("interpreted")
    storages = [storage.clone() for storage in inputs]
    module, arguments = launch.load_kernel(storages)
    vars(module).update(range=_loop, min=_minimum, max=_maximum)
    function = module.KERNEL.rewrite()
    _patch_language(function)
    _MEMORY.reset(module.__file__, change, time.monotonic() + seconds + _PROGRAM_SECONDS)
    is_debug = arguments.get("debug") or launch.facts["variables"].get("TRITON_DEBUG") == "1"
    _BUILDER.options = dataclasses.replace(
        _BUILDER.options, sanitize_overflow=False, debug=bool(is_debug)
    )
    values = {}
    for name, parameter in inspect.signature(module.KERNEL.fn).parameters.items():
        values[name] = arguments.get(name, parameter.default)
        if "constexpr" not in str(parameter.annotation):
            values[name] = _convert_argument(name, values[name], parameter.annotation)

    grid = (*launch.facts["grid"], 1, 1)[:3]
    _BUILDER.set_grid_dim(*grid)
    programs = math.prod(grid)
    done = 0
    with launch.set_variables({}), np.errstate(all="ignore"):
        try:
            for number in _order_programs(programs, change == "order", seconds):
                _BUILDER.set_grid_idx(*map(int, np.unravel_index(number, grid)))
                function(**values)
                done += 1
        except _TimeUp:
            raise TimeoutError(f"one program takes over {_PROGRAM_SECONDS} s") from None
    share = max(done, 1) / max(programs, 1)
    return storages, {"share": share, "outside": list(_MEMORY.outside.values())}


def _order_programs(count: int, is_reversed: bool, seconds: float) -> Iterator[int]:
    """Yield the programs while there is time. The first and the last meet the edges of the data."""
    started = time.monotonic()
    left = range(count)
    if is_reversed:
        left = left[::-1]
    for deadline in (started + seconds / 2, started + seconds):
        while left and time.monotonic() < deadline:
            yield left[0]
            left = left[1:]
        left = left[::-1]


def _count_extent(tensor: Any) -> int:
    """Count the elements from a view's first to its last."""
    if not tensor.numel():
        return 0
    steps = zip(tensor.shape, tensor.stride(), strict=True)
    return int(1 + sum((size - 1) * stride for size, stride in steps))


def _find_gaps(tensor: Any, offsets: Any) -> Any:
    """Return which offsets fall between the elements of a strided view."""
    if tensor.is_contiguous():
        return False
    steps = zip(tensor.stride(), tensor.shape, strict=True)
    axes = sorted((stride, size) for stride, size in steps if stride and size > 1)
    for (stride, size), (outer_stride, _) in itertools.pairwise(axes):
        if stride * size > outer_stride:
            # The axes overlap, so an offset has no single index.
            return False
    for stride, size in reversed(axes):
        offsets = offsets - np.minimum(offsets // stride, size - 1) * stride
    return offsets != 0


def _make_junk(dtype: Any) -> Any:
    if dtype == np.uint16:
        return _round_to_bfloat16(np.array([_JUNK], np.float32)).data
    return np.array([_JUNK]).astype(dtype)


def _convert_argument(name: str, value: Any, annotation: Any = None) -> Any:
    if isinstance(value, tuple):
        items = [_convert_argument(name, item) for item in value]
        return getattr(value, "_make", tuple)(items)
    if isinstance(value, bool):
        return tl.tensor(_BUILDER.get_int1(value), tl.int1)
    if isinstance(value, int | float) and isinstance(annotation, tl.dtype):
        return _SEMANTIC.scalar_constant(value, annotation)
    if isinstance(value, float):
        return tl.tensor(_BUILDER.get_fp32(value), tl.float32)
    converted = interpreter._implicit_cvt(value)
    if hasattr(value, "data_ptr"):
        _MEMORY.tag(name, value, converted.handle)
    elif hasattr(value, "block_shape"):
        _MEMORY.tag(name, value.base, converted.handle.base)
    return converted


# The language.


class _BooleanRewriter(ast.NodeTransformer):
    """Python's `and` and `or` pick one operand, where Triton's combine blocks."""

    def visit_BoolOp(self, node: ast.BoolOp) -> ast.AST:
        self.generic_visit(node)
        no_parameters = ast.arguments([], [], None, [], [], None, [])
        operands: list[ast.expr] = [ast.Lambda(no_parameters, value) for value in node.values]
        is_and = ast.Constant(isinstance(node.op, ast.And))
        call = ast.Call(ast.Name("_combine", ast.Load()), [is_and, *operands], [])
        return ast.copy_location(call, node)


def _combine(is_and: bool, *operands: Callable[[], Any]) -> Any:
    tensors = []
    for operand in operands:
        value = operand()
        if isinstance(value, tl.tensor):
            tensors.append(value)
        elif bool(value) != is_and:
            return value
    if not tensors:
        return value
    if is_and:
        return functools.reduce(_SEMANTIC.logical_and, tensors)
    return functools.reduce(_SEMANTIC.logical_or, tensors)


def _convert_to_bool(tensor: Any) -> bool:
    if tensor.handle.data.size == 1:
        return bool(tensor.handle.data.item())
    if sys._getframe(1).f_code.co_filename == _MEMORY.file:
        raise NotImplementedError("a block as a condition")
    # Triton's own code asks whether there is a tensor.
    return True


def _loop(arg1: Any, arg2: Any = None, step: Any = None, **_hints: Any) -> Iterator[Any]:
    bounds = [bound for bound in (arg1, arg2, step) if bound is not None]
    dtype = tl.int32
    if any(getattr(bound, "dtype", None) == tl.int64 for bound in bounds):
        dtype = tl.int64
    for value in range(*bounds):
        yield _SEMANTIC.scalar_constant(value, dtype)


def _minimum(*values: Any) -> Any:
    if any(isinstance(value, tl.tensor) for value in values):
        return functools.reduce(tl.minimum, values)
    return min(*values)


def _maximum(*values: Any) -> Any:
    if any(isinstance(value, tl.tensor) for value in values):
        return functools.reduce(tl.maximum, values)
    return max(*values)


_patch_for_one_call = interpreter._patch_lang
_patched_modules: set[str] = set()


def _patch_language(function: Any) -> None:
    # Triton patches again at each call of a function, which takes most of its time.
    if function.__module__ not in _patched_modules:
        _patched_modules.add(function.__module__)
        _patch_for_one_call(function)
        tl.range = _loop
        tl.tensor.__index__ = lambda self: int(self.handle.data.item())
        tl.tensor.__bool__ = _convert_to_bool


def _call_libdevice(name: str, *values: Any, **_: Any) -> Any:
    plain_name = re.sub(r"^fast_(\w+)f$|^(\w+)_rn$", r"\1\2", name)
    if plain_name not in _LIBDEVICE:
        raise NotImplementedError(f"libdevice's {name}")
    tensors = [_SEMANTIC.to_tensor(value) for value in values]
    arrays = [torch.tensor(_widen(tensor.handle).data) for tensor in tensors]
    data = getattr(torch, _LIBDEVICE[plain_name])(*arrays).numpy()
    dtype = getattr(tl, data.dtype.name.replace("bool", "int1"))
    kind = dtype
    if any(tensor.type.is_block() for tensor in tensors):
        kind = tl.block_type(dtype, list(data.shape))
    return tl.tensor(Handle(data, dtype), kind)


def _patch_libdevice() -> None:
    extra = triton.language.extra
    backends = [each.name for each in pkgutil.iter_modules(extra.__path__) if each.ispkg]
    for path in ("libdevice", *(f"{backend}.libdevice" for backend in backends)):
        with suppress(ImportError):
            module = import_module(f"{extra.__name__}.{path}")
            for name, _ in inspect.getmembers(module, inspect.isfunction):
                setattr(module, name, functools.partial(_call_libdevice, name))


# The interpreter holds a bfloat16 as its 16 bits, and would compute with those as an integer.


def _is_bfloat16(value: Any) -> bool:
    is_handle = isinstance(value, Handle)
    return is_handle and value.dtype.scalar == tl.bfloat16 and value.data.dtype == np.uint16


def _widen(value: Any) -> Any:
    if not _is_bfloat16(value):
        return value
    return Handle((value.data.astype(np.uint32) << 16).view(np.float32), tl.float32)


def _round_to_bfloat16(data: Any) -> Any:
    bits = np.ascontiguousarray(data, np.float32).view(np.uint32)
    rounded = (bits + (0x7FFF + ((bits >> 16) & 1))) >> 16
    return Handle(np.where(np.isnan(data), 0x7FC0, rounded).astype(np.uint16), tl.bfloat16)


def _compute(original: Any, builder: Any, *arguments: Any) -> Any:
    _MEMORY.check_time()
    handles = [argument for argument in arguments if isinstance(argument, Handle)]
    result = original(builder, *map(_widen, arguments))
    # The last operand has the result's type, as the accumulator of a dot does.
    if _is_bfloat16(handles[-1]) and result.data.dtype == np.float32:
        return _round_to_bfloat16(result.data)
    return result


def _cast(original: Any, builder: Any, source: Any, target: Any, *mode: Any) -> Any:
    source = _widen(source)
    if target.scalar != tl.bfloat16:
        if source.dtype.scalar == target.scalar:
            return Handle(source.data.astype(interpreter._get_np_dtype(target)), target.scalar)
        return original(builder, source, target, *mode)
    if source.dtype.scalar.is_fp8():
        source = original(builder, source, tl.float32, *mode)
    return _round_to_bfloat16(source.data.astype(np.float32))


def _reduce(original: Any, operation: Any, tensors: Any) -> Any:
    if len(tensors) > 1 or tensors[0].dtype != tl.bfloat16:
        return original(operation, tensors)
    results = original(operation, (tensors[0].to(tl.float32),))
    if isinstance(results, tl.tensor):
        results = [results]
    return [result.to(tl.bfloat16) for result in results]


def _add_atomically(original: Any, builder: Any, kind: Any, *operands: Any) -> Any:
    pointers, values, mask, *_ = operands
    if not _is_bfloat16(values):
        return original(builder, kind, *operands)
    zeros = np.zeros_like(values.data)
    old = Handle(_MEMORY.load(pointers.data, mask.data, zeros, zeros.dtype), tl.bfloat16)
    _MEMORY.store(pointers.data, builder.create_fadd(old, values).data, mask.data)
    return old


def _load(original: Any, builder: Any, pointers: Any, mask: Any, *rest: Any, **named: Any) -> Any:
    other, *hints = rest
    if other is None and _MEMORY.change == "masked":
        dtype = pointers.get_element_ty()
        junk = _make_junk(interpreter._get_np_dtype(dtype))
        other = Handle(np.full(pointers.data.shape, junk[0]), dtype)
    return original(builder, pointers, mask, other, *hints, **named)


def _rewrite(original: Any, rewriter: Any, source: str) -> Any:
    return ast.fix_missing_locations(_BooleanRewriter().visit(original(rewriter, source)))


def _install_patches() -> None:
    builder = interpreter.InterpreterBuilder
    for name in ("binary_op", "unary_op", "ternary_op", "create_fma", "create_dot"):
        wrap_method(builder, name, _compute)
    wrap_method(builder, "cast_impl", _cast)
    wrap_method(builder, "create_fp_to_fp", _cast)
    wrap_method(builder, "create_atomic_rmw", _add_atomically)
    wrap_method(builder, "create_masked_load", _load)
    builder.get_bf16 = lambda _, value: _round_to_bfloat16(np.array([value], np.float32))
    wrap_method(interpreter.ReduceOps, "apply_impl", _reduce)
    wrap_method(interpreter.ScanOps, "apply_impl", _reduce)
    wrap_method(interpreter.FunctionRewriter, "_transform_ast", _rewrite)
    # The interpreter gives its own globals to each function that it rewrites.
    interpreter._combine = _combine
    interpreter._patch_lang = _patch_language
    _patch_libdevice()


_install_patches()
