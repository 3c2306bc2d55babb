"""Runs a saved Triton launch again, and measures how far apart two of its results are.

A launch is a folder: `kernel.py` has the kernel and its arguments, `inputs.pt` the bytes of each
storage before the launch, and `launch.json` the grid. A result is those bytes afterwards.
"""

import json
import math
import os
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from typing import Any
from unittest.mock import patch

import torch
import triton

# How many times the limit on the mean difference a single element may be off.
_PEAK_ALLOWANCE = 4
# So many elements are widened to float64 at a time.
_CHUNK = 1 << 22


class SavedLaunch:
    """One launch, as it was saved in a folder."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.facts = json.loads((folder / "launch.json").read_text(encoding="utf-8"))
        self.inputs = torch.load(folder / "inputs.pt")

    def load_kernel(self, storages: list[Any]) -> tuple[Any, dict[str, Any]]:
        """Return the kernel's module, imported afresh, and its arguments as views of `storages`."""

        def view(number: int, dtype: Any, shape: Any, strides: Any, offset: int) -> Any:
            empty = torch.tensor([], dtype=dtype, device=storages[number].device)
            return empty.set_(storages[number].untyped_storage(), offset, shape, strides)

        spec: Any = spec_from_file_location("saved_kernel", self.folder / "kernel.py")
        module = sys.modules["saved_kernel"] = module_from_spec(spec)
        spec.loader.exec_module(module)
        return module, module.make_arguments(view)

    def prepare(self, device: Any, setting: Mapping[str, Any]) -> Callable[[], list[Any]]:
        """Return a function that launches the kernel on the saved inputs, and returns the result.

        `setting` may have `values` for arguments and options, a `grid`, and `variables`.
        """
        storages = [storage.to(device, copy=True) for storage in self.inputs]
        module, arguments = self.load_kernel(storages)
        arguments.update(setting.get("values", {}))
        grid = tuple(setting.get("grid") or self.facts["grid"])
        # Tensor descriptors that a kernel makes need scratch memory.
        triton.set_allocator(lambda size, *_: torch.empty(size, dtype=torch.int8, device=device))

        def run() -> list[Any]:
            for storage, saved in zip(storages, self.inputs, strict=True):
                storage.copy_(saved)
            with self.set_variables(setting.get("variables", {})):
                module.KERNEL[grid](**arguments)
            synchronize(device)
            return [storage.to("cpu", copy=True) for storage in storages]

        return run

    def build(self, device: Any) -> None:
        """Compile the kernel, and do not run it."""
        module, arguments = self.load_kernel([storage.to(device) for storage in self.inputs])
        with self.set_variables({}):
            module.KERNEL.run(**arguments, grid=tuple(self.facts["grid"]), warmup=True)

    @contextmanager
    def set_variables(self, changed: Mapping[str, str]) -> Iterator[None]:
        """Give Triton the variables that it had at the launch, but for those that are `changed`."""
        variables = {**self.facts["variables"], **changed}
        if changed:
            # Not every variable is part of the cache's key.
            variables["TRITON_ALWAYS_COMPILE"] = "1"
        with patch.dict(os.environ, variables):
            yield

    def save_outputs(self, name: str, outputs: list[Any], is_partial: bool = False) -> None:
        save_outputs(self.folder / f"{name}.pt", self.inputs, outputs, is_partial)

    def load_outputs(self, name: str) -> tuple[list[Any], bool]:
        """Return a saved result, and whether only some of the grid's programs made it."""
        changed, is_partial = torch.load(self.folder / f"{name}.pt")
        return [changed.get(at, saved) for at, saved in enumerate(self.inputs)], is_partial

    def compare(
        self,
        actual: list[Any],
        expected: list[Any],
        actual_is_partial: bool = False,
        expected_is_partial: bool = False,
    ) -> tuple[float, str]:
        """Return the largest relative difference of two results, and the argument that has it.

        Only written elements count: of a partial result, those that it wrote.
        """
        worst = (0.0, "")
        for number, (name, dtype) in enumerate(self.facts["storages"]):
            if torch.equal(actual[number], expected[number]):
                continue
            size = getattr(torch, dtype).itemsize
            length = len(actual[number]) // size * size
            before, one, other = (
                each[number][:length].view(-1, size) for each in (self.inputs, actual, expected)
            )
            one_wrote, other_wrote = (one != before).any(1), (other != before).any(1)
            counted = one_wrote | other_wrote
            if actual_is_partial:
                counted &= one_wrote
            if expected_is_partial:
                counted &= other_wrote
            one, other = (each[counted].view(getattr(torch, dtype)) for each in (one, other))
            worst = max(worst, (_measure_difference(one, other), name))
        return worst


def save_outputs(path: Path, inputs: list[Any], outputs: list[Any], is_partial: bool) -> None:
    """Save the storages that a launch changed."""
    changed = {at: now for at, now in enumerate(outputs) if not torch.equal(now, inputs[at])}
    torch.save((changed, is_partial), path)


def synchronize(device: Any) -> None:
    """Wait for a GPU, which raises if a kernel has faulted."""
    if device.type != "cpu":
        getattr(torch, device.type).synchronize(device)


def wrap_method(owner: Any, name: str, hook: Callable[..., Any]) -> None:
    """Send a method's calls to `hook(original, self, ...)`."""
    original = getattr(owner, name)
    setattr(owner, name, lambda *args, **kwargs: hook(original, *args, **kwargs))


def _measure_difference(actual: Any, expected: Any) -> float:
    """Return the relative RMS difference, or more where a few elements are far off."""
    error_norm = size_norm = error_peak = size_peak = 0.0
    for chunks in zip(actual.split(_CHUNK), expected.split(_CHUNK), strict=True):
        one, other = (chunk.double() for chunk in chunks)
        is_finite = one.isfinite() & other.isfinite()
        if not (is_finite | (one == other) | (one.isnan() & other.isnan())).all():
            return math.inf
        if is_finite.any():
            error = (one - other)[is_finite].abs()
            size = torch.maximum(one.abs(), other.abs())[is_finite]
            error_norm = math.hypot(error_norm, error.norm())
            size_norm = math.hypot(size_norm, size.norm())
            error_peak = max(error_peak, float(error.max()))
            size_peak = max(size_peak, float(size.max()))
    if not error_peak:
        return 0.0
    return max(error_norm / size_norm, error_peak / size_peak / _PEAK_ALLOWANCE)
