"""Copies and converts the values that an operator takes and returns."""

from collections.abc import Callable
from typing import Any

import torch
from torch.utils._pytree import tree_leaves, tree_map


def tensors_in(value: Any) -> list[Any]:
    return [leaf for leaf in tree_leaves(value) if isinstance(leaf, torch.Tensor)]


def is_inexact(dtype: Any) -> bool:
    return bool(dtype.is_floating_point or dtype.is_complex)


def wide(dtype: Any) -> Any:
    if not is_inexact(dtype):
        return dtype
    return torch.complex128 if dtype.is_complex else torch.float64


def storage_of(tensor: Any) -> Any:
    return tensor.as_strided((tensor.untyped_storage().nbytes() // tensor.element_size(),), (1,), 0)


def _keeping_layout(tensor: Any, change: Callable[[Any], Any]) -> Any:
    """Strides and offsets choose the kernel, and a plain copy would lose them."""
    tensor = tensor.detach()
    if tensor.layout != torch.strided or tensor.is_nested or not tensor.numel():
        return change(tensor)
    changed = change(storage_of(tensor))
    return changed.as_strided(tensor.shape, tensor.stride(), tensor.storage_offset())


def mapped(value: Any, change: Callable[[Any], Any]) -> Any:
    def one(leaf: Any) -> Any:
        return _keeping_layout(leaf, change) if isinstance(leaf, torch.Tensor) else leaf

    # A torch.Size would come back as a tuple.
    return tree_map(one, value, is_leaf=lambda leaf: isinstance(leaf, torch.Size))


def copied(value: Any) -> Any:
    return mapped(value, torch.clone)


def on_cpu(inputs: Any) -> Any:
    args, kwargs = mapped(inputs, lambda tensor: tensor.to("cpu", copy=True))
    return args, {**kwargs, **({"device": "cpu"} if "device" in kwargs else {})}


def widened(inputs: Any) -> Any:
    """Copy first and widen second, as the device may have no float64."""
    args, kwargs = mapped(on_cpu(inputs), lambda tensor: tensor.to(wide(tensor.dtype)))
    return args, {k: wide(v) if isinstance(v, torch.dtype) else v for k, v in kwargs.items()}


def plain(tensor: Any) -> Any:
    """Return a dense copy on the CPU, in the widest dtype of its kind."""
    tensor = tensor.detach().cpu().to_dense()
    kind = wide(tensor.dtype) if is_inexact(tensor.dtype) else torch.int64
    return tensor.to(kind, copy=True).resolve_conj().contiguous()


def alike(one: Any, other: Any) -> Any:
    return (one == other) | (one.isnan() & other.isnan())


def same(one: Any, other: Any) -> bool:
    return one.shape == other.shape and bool(alike(one, other).all())


def distance(one: Any, other: Any) -> Any:
    """It is infinite where only one side is a number."""
    gap = (one - other).abs().double().nan_to_num(torch.inf, torch.inf)
    return gap.masked_fill(alike(one, other), 0)


def finite(values: Any) -> Any:
    return values.abs().double().nan_to_num(0, 0)


def rms(values: Any) -> float:
    """Of the finite values. Scaling keeps the squares from overflowing."""
    values = finite(values)
    most = float(values.max()) if values.numel() else 0.0
    return most and most * float((values / most).square().mean().sqrt())
