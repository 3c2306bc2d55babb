"""Makes the note of one test from its runs: the verdict, and a tolerance or a script to go with it.

`recheck/accuracy_verdicts.py` puts the note into words.
"""

import math
import sys
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import torch

from ..notes import get_scratch_folder
from ..torch_programs import open_device
from .measuring import Measurement
from .tensors import (
    TensorComparison,
    clone_tensors,
    compute_rms,
    describe_mask,
    is_equal,
    is_inexact,
    list_tensors,
    take_finite_abs,
    view_storage,
)
from .watching import ComparisonWatcher

# Room in a tolerance for the comparison's own arithmetic, which may be in 16 bits.
_HEADROOM = 1.02
# More than this many values go into a file beside the script.
_MAX_VALUES_IN_SCRIPT = 500
_SCRIPT_TEMPLATE = """\
from math import inf, nan  # noqa: F401
{imports}
{load}

def call(device, widen):
    def tensor(values, dtype, *layout, device=device):
        wide = torch.promote_types(dtype, torch.float64) if widen else dtype
        values = torch.as_tensor(values, dtype=dtype)
        inexact = dtype.is_floating_point or dtype.is_complex
        return values.to(device, wide if inexact else dtype).as_strided(*layout)

    return {call}{pick}


actual, exact = call({device!r}, False).cpu(), call("cpu", True)
torch.testing.assert_close(
    actual, exact, rtol=0, atol={limit:.2g}, equal_nan=True, check_dtype=False
)
"""


def summarize_test(item: Any, runs: Sequence[ComparisonWatcher]) -> dict[str, Any]:
    """Return the note of a test, and note the device that it used."""
    last = runs[-1]
    device = _find_device(last)
    # A test may have lost the device.
    with suppress(Exception):
        open_device(device.type, device.index or 0)
    if last.measurements:
        return _summarize_measurements(item, last)
    if any(run.failed_comparison for run in runs):
        return _summarize_comparisons(runs)
    if last.is_skipped:
        verdict = "skipped"
    elif last.error:
        verdict = "other-error"
    else:
        verdict = "passed"
    return {"verdict": verdict, "error": last.error, "runs": len(runs)}


def _find_device(run: ComparisonWatcher) -> Any:
    if run.measurements:
        return run.measurements[0].call.device
    for kind in ("xpu", "cuda"):
        if getattr(torch, kind).is_initialized():
            return torch.device(kind)
    return torch.device("cpu")


def _summarize_measurements(item: Any, run: ComparisonWatcher) -> dict[str, Any]:
    """Summarize an OpInfo test by the gravest verdict of any of its samples."""
    gravest_rank = min(measurement.rank for measurement in run.measurements)
    gravest = [measurement for measurement in run.measurements if measurement.rank == gravest_rank]
    example = min(gravest, key=_rank_as_example)
    summary = {
        "verdict": example.verdict,
        "operator": example.call.info.name,
        "comparisons": len(run.measurements),
    }
    if example.verdict in ("wrong", "varies"):
        # Some inputs, such as sparse ones, cannot be written as source.
        with suppress(Exception):
            summary.update(_write_script(example))
    elif example.verdict != "undecided" and (run.error or run.is_skipped):
        return {**summary, "verdict": "undecided", "doubt": "unfinished", "error": run.error}
    elif example.verdict == "rounding":
        example = max(gravest, key=lambda measurement: float(measurement.comparison.distance.max()))
        summary["atol"], summary["rtol"] = _find_smallest_tolerance(gravest)
        summary["also_tied"] = len(gravest) < len(run.measurements)
        if all(measurement.comparison.takes_overrides for measurement in gravest):
            summary.update(_get_override_names(item))
    return {**example.facts, **summary}


def _rank_as_example(measurement: Measurement) -> tuple[bool, int]:
    """Prefer a small sample, for a short script, unless it is too small to show a pattern."""
    is_too_small = measurement.comparison.actual.numel() < 16
    input_size = sum(tensor.numel() for tensor in list_tensors(measurement.call.inputs))
    return is_too_small, input_size


def _get_override_names(item: Any) -> dict[str, Any]:
    """Return the names by which an override finds a test that PyTorch has instantiated."""
    device_type = getattr(item.cls, "device_type", "")
    dtype = item.name.rpartition("_")[2]
    if not (device_type and isinstance(getattr(torch, dtype, None), torch.dtype)):
        return {}
    return {
        "class": item.cls.__name__.removesuffix(device_type.upper()),
        "function": getattr(item.cls, item.name).__name__,
        "device_type": device_type,
        "dtype": dtype,
        **_describe_xpu_table(item.module),
    }


def _describe_xpu_table(module: Any) -> dict[str, list[str]]:
    """Return the operators in torch-xpu-ops' table of tolerances, if it applies to this file."""
    patcher = getattr(module, "XPUPatchForImport", None)
    utilities = sys.modules.get(getattr(patcher, "__module__", ""))
    table = getattr(utilities, "_xpu_tolerance_override", None)
    if table is None:
        return {}
    return {"xpu_table": list(table)}


def _summarize_comparisons(runs: Sequence[ComparisonWatcher]) -> dict[str, Any]:
    """Summarize a test with no operator to call, by the comparisons that ended its runs."""
    failed = [run.failed_comparison for run in runs if run.failed_comparison]
    first = failed[0]
    actual_changed = any(_has_changed(first.actual, later.actual, first) for later in failed)
    expected_changed = any(_has_changed(first.expected, later.expected, first) for later in failed)
    return {
        "verdict": "differs",
        "spread": describe_mask(first.mismatches),
        "worst": float(first.distance[first.mismatches].max()),
        "typical": compute_rms(first.expected),
        "runs": len(runs),
        "failed": len(failed),
        "passed": sum(not run.error for run in runs),
        "sides_changed": sum([actual_changed, expected_changed]),
        "places_changed": not all(is_equal(first.mismatches, later.mismatches) for later in failed),
        **first.own_facts,
    }


def _has_changed(before: Any, after: Any, comparison: TensorComparison) -> bool:
    """Return whether one side differs from itself by more than the comparison allows."""
    if before.shape != after.shape:
        return True
    return bool(TensorComparison(after, before, comparison.rtol, comparison.atol).mismatches.any())


def _find_smallest_tolerance(measurements: Sequence[Measurement]) -> tuple[float, float]:
    """Return the smallest sensible atol and rtol under which every repeat of a comparison passes.

    A few ulps are a matter for rtol, and cancellation for atol.
    """
    comparisons: list[TensorComparison] = []
    for measurement in measurements:
        comparisons += measurement.repeats
    eps = max(measurement.facts["eps"] for measurement in measurements)
    atol = max(comparison.atol for comparison in comparisons)
    rtol = max(comparison.rtol for comparison in comparisons)

    needed_rtol = max(_compute_needed_rtol(comparison, atol) for comparison in comparisons)
    if needed_rtol <= 4 * eps:
        if needed_rtol * _HEADROOM > rtol:
            rtol = _round_up(needed_rtol)
        return atol, rtol
    if rtol < eps:
        rtol = _round_up(eps)
    needed_atol = max(_compute_needed_atol(comparison, rtol) for comparison in comparisons)
    if needed_atol * _HEADROOM > atol:
        atol = _round_up(needed_atol)
    return atol, rtol


def _compute_needed_rtol(comparison: TensorComparison, atol: float) -> float:
    shares = (comparison.distance - atol) / take_finite_abs(comparison.expected)
    return float(shares.nan_to_num(0, math.inf).max())


def _compute_needed_atol(comparison: TensorComparison, rtol: float) -> float:
    return float((comparison.distance - 0.98 * rtol * take_finite_abs(comparison.expected)).max())


def _round_up(value: float) -> float:
    """Round up to one digit, with headroom."""
    value *= _HEADROOM
    power = math.floor(math.log10(value))
    return float(f"{math.ceil(value / 10**power)}e{power}")


def _write_script(measurement: Measurement) -> dict[str, str]:
    """Write a wrong call as a script that needs only PyTorch.

    Return its text and, if the inputs do not fit in that, the file that holds them.
    """
    call = measurement.call
    formatter = _ArgumentFormatter(call.device)
    args, kwargs = clone_tensors(call.inputs)
    arguments = [formatter.format(value) for value in args]
    arguments += [f"{name}={formatter.format(value)}" for name, value in kwargs.items()]
    argument_lines = "".join(f"        {argument},\n" for argument in arguments)
    import_line, function = _find_operator_name(call.info)
    load = ""
    if formatter.saved:
        load = 'saved = torch.load(__file__.removesuffix(".py") + ".pt")\n'
    pick = ""
    if len(call.outputs) > 1:
        pick = f"[{measurement.output_index}]"
    script = _SCRIPT_TEMPLATE.format(
        imports="\n".join(filter(None, ("import torch", import_line))),
        load=load,
        call=f"{function}(\n{argument_lines}    )",
        pick=pick,
        device=call.device.type,
        limit=measurement.limit,
    )
    if not formatter.saved:
        return {"script": script}
    folder = get_scratch_folder()
    path = folder / f"inputs-{len(list(folder.iterdir()))}.pt"
    torch.save(formatter.saved, path)
    return {"script": script, "inputs": str(path)}


def _find_operator_name(info: Any) -> tuple[str, str]:
    """Return the import that an OpInfo's operator needs, if any, and an expression for it."""
    in_torch: Any = torch
    for part in info.name.split("."):
        in_torch = getattr(in_torch, part, None)
    if in_torch is info.op:
        return "", f"torch.{info.name}"
    module = getattr(info.op, "__module__", "")
    name = getattr(info.op, "__name__", "")
    if getattr(sys.modules.get(module), name, None) is info.op:
        return f"from {module} import {name}", name
    return (
        "from torch.testing._internal.common_methods_invocations import op_db",
        f"next(op for op in op_db if op.full_name == {info.full_name!r})",
    )


class _ArgumentFormatter:
    """Writes a call's arguments as source for `_SCRIPT_TEMPLATE`."""

    def __init__(self, device: Any) -> None:
        self._device = device
        self._values_left = _MAX_VALUES_IN_SCRIPT
        # The storages that are too large for the script.
        self.saved: list[Any] = []

    def format(self, value: Any) -> str:
        if isinstance(value, torch.Tensor):
            return self._format_tensor(value)
        if isinstance(value, list | tuple):
            items = ", ".join(self.format(item) for item in value)
            if isinstance(value, list):
                return f"[{items}]"
            if len(value) == 1:
                return f"({items},)"
            return f"({items})"
        if isinstance(value, torch.dtype) and is_inexact(value):
            return f"torch.promote_types({value}, torch.float64) if widen else {value}"
        if isinstance(value, torch.device | str) and str(value).startswith(self._device.type):
            return "device"
        text = repr(value)
        # This raises for a value, such as a function, whose repr is no expression.
        compile(text, "", "eval")
        return text

    def _format_tensor(self, tensor: Any) -> str:
        storage = view_storage(tensor).cpu()
        if len(storage) <= self._values_left:
            self._values_left -= len(storage)
            values = _format_values(storage)
        else:
            values = f"saved[{len(self.saved)}]"
            self.saved.append(storage)
        layout = f"{tuple(tensor.shape)}, {tensor.stride()}, {tensor.storage_offset()}"
        if tensor.device.type != self._device.type:
            return f'tensor({values}, {tensor.dtype}, {layout}, device="cpu")'
        return f"tensor({values}, {tensor.dtype}, {layout})"


def _format_values(storage: Any) -> str:
    """Return a list of the values, with just enough digits to restore each."""
    if storage.dtype == torch.float64:
        digits = 17
    elif storage.element_size() > 2:
        digits = 9
    else:
        digits = 5
    values = storage.tolist()
    if storage.dtype.is_floating_point:
        values = [float(f"{value:.{digits}g}") for value in values]
    return repr(values).replace("infj", "inf*1j").replace("nanj", "nan*1j")
