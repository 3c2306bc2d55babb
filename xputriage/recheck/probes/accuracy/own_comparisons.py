"""Finds the two tensors in a comparison that a project wrote itself.

No name or helper is trusted. Two values in the failed check are its sides if it passes whenever
they are made equal, and fails whenever either is moved far from the other, up or down.
"""

import sys
import time
from collections.abc import Iterable, Sequence
from itertools import combinations
from types import FrameType
from typing import Any, NamedTuple

import torch

from .statements import Check, is_part_of, list_checks
from .tensors import (
    TensorComparison,
    compute_distance,
    compute_rms,
    is_equal,
    is_inexact,
    normalize,
    take_finite_abs,
)

_MAX_SECONDS = 60
# The check's tolerance is unknown, so differences count from this share of the largest.
_NOTABLE_SHARE = 0.1
# A difference of this share of an element, and of the usual element, is beyond any rounding.
_GROSS_SHARE = 0.5


class _Side(NamedTuple):
    text: str
    tensor: Any
    is_array: bool

    def imitate(self, values: Any) -> dict[str, Any]:
        """Return a substitute for this side, of its type, dtype and device."""
        values = values.to(self.tensor, copy=True)
        if self.is_array:
            return {self.text: values.numpy()}
        return {self.text: values}


_Pair = tuple[_Side, _Side]


def find_comparison(
    error: BaseException, frames: Iterable[tuple[FrameType, int]]
) -> TensorComparison | None:
    """Return the comparison in the first of the frames that has one."""
    deadline = time.monotonic() + _MAX_SECONDS
    for frame, line in frames:
        for check in list_checks(frame, line):
            raised, values = check.run({})
            if raised not in (type(error), AssertionError):
                continue
            pairs = []
            for pair in combinations(_list_sides(values), 2):
                if time.monotonic() > deadline:
                    return None
                is_new = any(side.text in check.first_expressions for side in pair)
                if is_new and _is_compared(check, pair, raised):
                    pairs.append(pair)
            if pairs:
                chosen = _choose_pair(pairs)
                return chosen and _make_comparison(check, chosen)
    return None


def _list_sides(values: dict[str, Any]) -> list[_Side]:
    """Return the floating-point tensors. Other integers could send a kernel out of bounds."""
    numpy = sys.modules.get("numpy")
    sides = []
    for text, value in values.items():
        if numpy and isinstance(value, numpy.ndarray) and value.dtype.kind in "fc":
            sides.append(_Side(text, torch.as_tensor(value.copy()), is_array=True))
        elif isinstance(value, torch.Tensor) and is_inexact(value.dtype):
            sides.append(_Side(text, value.detach(), is_array=False))
    return [side for side in sides if side.tensor.numel() and side.tensor.layout == torch.strided]


def _is_compared(check: Check, pair: _Pair, failure: type | None) -> bool:
    one, other = pair
    if one.tensor.shape != other.tensor.shape:
        return False
    if is_part_of(one.text, other.text) or is_part_of(other.text, one.text):
        return False

    def run(first: Any, second: Any) -> type | None:
        return check.run(one.imitate(first) | other.imitate(second))[0]

    def make_common(values: Any) -> Any:
        """Return finite values that both dtypes hold."""
        values = values.to(one.tensor).to(other.tensor)
        return values.to(torch.promote_types(_widen(one), _widen(other))).nan_to_num(0, 0, 0)

    first, second = make_common(one.tensor), make_common(other.tensor)
    if run(first, first) or run(second, second):
        return False
    size = 2 * float(first.abs().max() + second.abs().max()) or 1.0
    generator = torch.Generator().manual_seed(0)
    shift = size * (0.5 + torch.rand(first.shape, generator=generator)).to(first)
    # A kernel's inputs can fail a check by their size alone.
    far = make_common(first + shift)
    if run(far, far):
        return False
    # An error and its limit pass if the error is lower, or the limit higher.
    moved = (first + shift, first - shift)
    return all(run(values, first) is run(first, values) is failure for values in moved)


def _widen(side: _Side) -> Any:
    if side.tensor.element_size() < 4:
        return torch.float32
    return side.tensor.dtype


def _choose_pair(pairs: Sequence[_Pair]) -> _Pair | None:
    """Prefer `a[:8]` to `a`, as less is compared; but `a` to `a.flatten()`, for its shape.

    Return None if unrelated pairs are left.
    """
    outermost = [
        pair
        for pair in pairs
        if not any(other is not pair and _is_within(pair, other) for other in pairs)
    ]
    if not all(_have_same_values(outermost[0], pair) for pair in outermost[1:]):
        return None
    alike = [pair for pair in pairs if _have_same_values(outermost[0], pair)]
    return min(alike, key=lambda pair: (-pair[0].tensor.dim(), len(_name_pair(pair))))


def _is_within(inner: _Pair, outer: _Pair) -> bool:
    return all(any(is_part_of(side.text, whole.text) for whole in outer) for side in inner)


def _have_same_values(pair: _Pair, other: _Pair) -> bool:
    values = [normalize(side.tensor).flatten() for side in other]
    return all(
        any(is_equal(normalize(side.tensor).flatten(), value) for value in values) for side in pair
    )


def _name_pair(pair: _Pair) -> str:
    return " and ".join(f"`{side.text}`" for side in pair)


def _make_comparison(check: Check, pair: _Pair) -> TensorComparison:
    one, other = (normalize(side.tensor) for side in pair)
    distance = compute_distance(one, other)
    atol = _NOTABLE_SHARE * float(take_finite_abs(distance).max())
    # Either may be the reference, so the smaller gives the scale.
    typical = min(compute_rms(one), compute_rms(other))
    scale = take_finite_abs(one).minimum(take_finite_abs(other)).clamp(min=typical)
    is_gross = (distance > _GROSS_SHARE * scale) & ((scale > 0) | distance.isinf())
    # The check may mask those elements, or allow for a few of them.
    only_gross = pair[0].imitate(one.where(is_gross, other))
    fails_grossly = bool(is_gross.any() and check.run(only_gross)[0])
    own = {
        "sides": f"{_name_pair(pair)} in {check.function}",
        "typical": typical,
        "gross": fails_grossly,
    }
    return TensorComparison(one, other, 0, atol, own_facts=own)
