"""A comparison that failed, and the operator's call that gave one of its sides."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import torch

from .tensors import alike, copied, distance, plain, same, tensors_in

_MOST_PLACES = 4096


@dataclass
class Call:
    info: Any
    # The arguments and keywords, as they were before the call.
    inputs: Any
    outputs: list[Any]

    @property
    def device(self) -> Any:
        devices = [tensor.device for tensor in (*self.outputs, *tensors_in(self.inputs))]
        return next((device for device in devices if device.type != "cpu"), torch.device("cpu"))

    def again(self, inputs: Any) -> list[Any]:
        args, kwargs = copied(inputs)
        return [plain(output) for output in tensors_in(self.info.op(*args, **kwargs))]

    def place_of(self, side: Any) -> int | None:
        return next((n for n, out in enumerate(self.outputs) if same(plain(out), side)), None)


@dataclass
class Comparison:
    """Both sides are `plain`."""

    actual: Any
    expected: Any
    rtol: float
    atol: float
    # PyTorch's tolerance overrides reach only `assertEqual`.
    takes_overrides: bool = False

    @cached_property
    def gap(self) -> Any:
        return distance(self.actual, self.expected)

    @cached_property
    def mismatched(self) -> Any:
        within = self.gap <= self.atol + self.rtol * self.expected.abs().double()
        return ~((within & self.gap.isfinite()) | alike(self.actual, self.expected))


def spread_of(mask: Any) -> dict[str, Any]:
    """Describe where the marked elements lie, in few enough numbers for a note."""
    flat = mask.flatten().nonzero().flatten()
    along = [
        mask.movedim(dim, 0).reshape(size, -1).any(1).nonzero().flatten()
        for dim, size in enumerate(mask.shape)
    ]
    return {
        "shape": list(mask.shape),
        "count": len(flat),
        "first": int(flat[0]),
        "last": int(flat[-1]),
        "along": [places.tolist() if len(places) <= _MOST_PLACES else [] for places in along],
    }
