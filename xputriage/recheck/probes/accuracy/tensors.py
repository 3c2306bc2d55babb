"""An operator's call and a comparison of tensors, and how their values are copied and compared."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import torch
from torch.utils._pytree import tree_leaves, tree_map

_MAX_INDICES_NOTED = 4096


@dataclass
class OperatorCall:
    """One call of an OpInfo."""

    info: Any
    # The arguments and keywords, as they were before the call.
    inputs: Any
    outputs: list[Any]

    @property
    def device(self) -> Any:
        """The first device among its tensors that is not the CPU, or else the CPU."""
        for tensor in (*self.outputs, *list_tensors(self.inputs)):
            if tensor.device.type != "cpu":
                return tensor.device
        return torch.device("cpu")

    @property
    def is_on_cpu(self) -> bool:
        return bool(self.device.type == "cpu")

    def repeat(self, inputs: Any) -> list[Any]:
        """Call the operator on a copy of `inputs`, and return its outputs, normalized."""
        args, kwargs = clone_tensors(inputs)
        return [normalize(output) for output in list_tensors(self.info.op(*args, **kwargs))]

    def find_output(self, tensor: Any) -> int | None:
        """Return the index of the output that equals a normalized tensor."""
        for index, output in enumerate(self.outputs):
            if is_equal(normalize(output), tensor):
                return index
        return None


@dataclass
class TensorComparison:
    """A comparison of two normalized tensors."""

    actual: Any
    expected: Any
    rtol: float
    atol: float
    # PyTorch's tolerance overrides reach only `assertEqual`.
    takes_overrides: bool = False
    # For the note of a project's own comparison, in which either side may be the reference.
    own_facts: dict[str, Any] = field(default_factory=dict)

    @cached_property
    def distance(self) -> Any:
        return compute_distance(self.actual, self.expected)

    @cached_property
    def mismatches(self) -> Any:
        """A mask of the elements that fail the comparison."""
        is_close = self.distance <= self.atol + self.rtol * self.expected.abs().double()
        return ~((is_close & self.distance.isfinite()) | mark_equal(self.actual, self.expected))


def list_tensors(value: Any) -> list[Any]:
    """Return the tensors in a nested value."""
    return [leaf for leaf in tree_leaves(value) if isinstance(leaf, torch.Tensor)]


def map_tensors(value: Any, convert: Callable[[Any], Any]) -> Any:
    """Convert each tensor in a nested value.

    Strides and offsets choose the kernel, and a plain copy would lose them. So the whole storage is
    converted, and viewed as before.
    """

    def convert_leaf(leaf: Any) -> Any:
        if not isinstance(leaf, torch.Tensor):
            return leaf
        tensor = leaf.detach()
        if tensor.layout != torch.strided or tensor.is_nested or not tensor.numel():
            return convert(tensor)
        storage = convert(view_storage(tensor))
        return storage.as_strided(tensor.shape, tensor.stride(), tensor.storage_offset())

    # A torch.Size would come back as a tuple.
    return tree_map(convert_leaf, value, is_leaf=lambda leaf: isinstance(leaf, torch.Size))


def view_storage(tensor: Any) -> Any:
    """Return a tensor's whole storage, in one dimension."""
    length = tensor.untyped_storage().nbytes() // tensor.element_size()
    return tensor.as_strided((length,), (1,), 0)


def clone_tensors(value: Any) -> Any:
    """Copy each tensor in a nested value, with its layout."""
    return map_tensors(value, torch.clone)


def copy_to_cpu(inputs: Any) -> Any:
    """Return a call's arguments and keywords for the CPU."""
    args, kwargs = map_tensors(inputs, lambda tensor: tensor.to("cpu", copy=True))
    if "device" in kwargs:
        kwargs = {**kwargs, "device": "cpu"}
    return args, kwargs


def widen_inputs(inputs: Any) -> Any:
    """Return a call's arguments and keywords for the CPU, in float64 or complex128."""
    # Copy first and widen second, as the device may have no float64.
    on_cpu = copy_to_cpu(inputs)
    args, kwargs = map_tensors(on_cpu, lambda tensor: tensor.to(_widen_dtype(tensor.dtype)))
    dtypes = {
        name: _widen_dtype(value)
        for name, value in kwargs.items()
        if isinstance(value, torch.dtype)
    }
    return args, {**kwargs, **dtypes}


def _widen_dtype(dtype: Any) -> Any:
    if dtype.is_complex:
        return torch.complex128
    if dtype.is_floating_point:
        return torch.float64
    return dtype


def is_inexact(dtype: Any) -> bool:
    """Return whether a dtype rounds."""
    return bool(dtype.is_floating_point or dtype.is_complex)


def normalize(tensor: Any) -> Any:
    """Return a dense copy on the CPU, in the widest dtype of its kind."""
    tensor = tensor.detach().cpu().to_dense()
    dtype = torch.int64
    if is_inexact(tensor.dtype):
        dtype = _widen_dtype(tensor.dtype)
    return tensor.to(dtype, copy=True).resolve_conj().contiguous()


def mark_equal(one: Any, other: Any) -> Any:
    """Return a mask of the elements that are equal, or NaN on both sides."""
    return (one == other) | (one.isnan() & other.isnan())


def is_equal(one: Any, other: Any) -> bool:
    """Return whether two tensors have one shape and equal elements. NaN equals NaN."""
    return one.shape == other.shape and bool(mark_equal(one, other).all())


def compute_distance(one: Any, other: Any) -> Any:
    """Return each element's distance, which is infinite where only one side is a number."""
    distance = (one - other).abs().double().nan_to_num(torch.inf, torch.inf)
    return distance.masked_fill(mark_equal(one, other), 0)


def take_finite_abs(values: Any) -> Any:
    """Return absolute values in float64, with 0 in place of NaN and infinity."""
    return values.abs().double().nan_to_num(0, 0)


def compute_rms(values: Any) -> float:
    """Return the root mean square, with 0 in place of NaN and infinity."""
    values = take_finite_abs(values)
    if not values.numel():
        return 0.0
    largest = float(values.max())
    if not largest:
        return 0.0
    # Scaling keeps the squares from overflowing.
    return largest * float((values / largest).square().mean().sqrt())


def describe_mask(mask: Any) -> dict[str, Any]:
    """Describe where the marked elements lie, in few enough numbers for a note."""
    positions = mask.flatten().nonzero().flatten()
    along = []
    for dim, size in enumerate(mask.shape):
        indices = mask.movedim(dim, 0).reshape(size, -1).any(1).nonzero().flatten()
        if len(indices) <= _MAX_INDICES_NOTED:
            along.append(indices.tolist())
        else:
            along.append([])
    return {
        "shape": list(mask.shape),
        "count": len(positions),
        "first": int(positions[0]),
        "last": int(positions[-1]),
        "along": along,
    }
