"""How far from the float64 result rounding can take each element."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import torch

from .comparisons import Call
from .tensors import alike, distance, finite, is_inexact, mapped, rms, tensors_in, widened

_DRAWS = 12
# float32 products may use TF32, and float64 functions float32 constants. That is not plain
# rounding, but neither does it show a wrong kernel.
_COARSEST = {32: 2.0**-10, 64: 2.0**-23}


def _sensitivity(call: Call, place: int, exact: Any, step: float) -> tuple[Any, Any]:
    """Return how far the result moves if the inputs move by `step`: least and most.

    They differ at a jump, such as floor's, which lies to one side only.
    """
    inputs, generator = widened(call.inputs), torch.Generator()

    def moved(seed: int, by: float) -> Any:
        def nudge(tensor: Any) -> Any:
            if not is_inexact(tensor.dtype):
                return tensor
            signs = torch.randint(2, tensor.shape, generator=generator, dtype=torch.float64) * 2 - 1
            return tensor * (1 + by * signs)

        generator.manual_seed(seed)
        try:
            return distance(call.again(mapped(inputs, nudge))[place].view(exact.shape), exact)
        except Exception:
            # The inputs left the operator's domain, so rounding may do anything or nothing.
            return torch.full(exact.shape, torch.inf)

    least = most = torch.zeros(exact.shape, dtype=torch.float64)
    for seed in range(_DRAWS):
        up, down = moved(seed, step), moved(seed, -step)
        least = least.hypot(finite(up.minimum(down)))
        most = most.hypot(finite(up).maximum(finite(down)))
    return least / _DRAWS**0.5, most / _DRAWS**0.5


@dataclass
class Bounds:
    """One output of one call. Between `is_rounding` and `wrong` lies what is left undecided."""

    call: Call
    place: int
    exact: Any

    def __post_init__(self) -> None:
        self.dtype = self.call.outputs[self.place].dtype
        dtypes = [self.dtype, *(tensor.dtype for tensor in tensors_in(self.call.inputs))]
        formats = [torch.finfo(dtype) for dtype in dtypes if is_inexact(dtype)]
        # A float32 result of float16 inputs is computed in float32.
        self.eps = formats[0].eps if formats else 0.0
        self.coarse = max(self.eps, _COARSEST.get(formats[0].bits, 0)) if formats else 0.0
        self.size = torch.zeros(self.exact.shape, dtype=torch.float64)
        if is_inexact(self.dtype):
            self.size = finite(self.exact).clamp(min=formats[0].tiny)
        self._least, self._most = _sensitivity(self.call, self.place, self.exact, self.eps / 2)

    def error(self, result: Any) -> Any:
        """An overflow to infinity is no error if the exact result overflows too."""
        error = distance(result, self.exact)
        if not is_inexact(self.dtype):
            return error
        rounded = self.exact.to(self.dtype).to(self.exact.dtype)
        return error.masked_fill(alike(result, rounded) & ~result.isfinite(), 0)

    def unexplained(self, result: Any, others: Any) -> Any:
        """Mark what exceeds a few roundings of the element, of its inputs, or `others`' error."""
        local = (self.eps * self.size).maximum(self._least)
        return self.error(result) > (4 * local).maximum(2 * finite(others))

    def is_rounding(self, result: Any, others: Any, mismatched: Any) -> bool:
        if not is_inexact(self.dtype) or (self.unexplained(result, others) & mismatched).any():
            return False
        usual = max(3 * rms(others), 1.5 * self.eps * rms(self.size), 2 * rms(self._least))
        return rms(self.error(result)) <= usual and not self.scale(result)

    @cached_property
    def _reach(self) -> Any:
        return self._most * (self.coarse / self.eps if self.eps else 0)

    def wrong(self, result: Any, others: Any) -> Any:
        """Mark the elements that no rounding explains, alone or taken together."""
        error = self.error(result)
        # A small element may be the difference of values as large as its neighbours.
        local = (self.coarse * self.size.clamp(min=rms(self.size))).maximum(self._reach)
        beyond = error > 8 * local.maximum(others)
        usual = max(rms(others), self.coarse * rms(self.size), 2 * rms(self._reach))
        together = is_inexact(self.dtype) and rms(error) > 4 * usual
        if beyond.any() or together or self.scale(result):
            return beyond | (self.unexplained(result, others) & others.isfinite())
        return beyond

    def scale(self, result: Any) -> float | None:
        """Return the factor by which all elements are off, if there is one. Rounding has none."""
        usable = self.exact.isfinite() & result.isfinite() & (self.exact != 0)
        if not self.dtype.is_floating_point or len(self.exact[usable].unique()) < 4:
            return None
        ratios = result[usable] / self.exact[usable]
        factor = float(ratios.median())
        is_common = ((ratios - factor).abs() <= abs(factor - 1) / 4).double().mean() >= 0.9
        return factor if is_common and abs(factor - 1) > 4 * self.coarse else None
