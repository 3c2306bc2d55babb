"""What the runs of one test add up to, as a note."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import torch

from ..torch_device import open_device
from .comparisons import Comparison, spread_of
from .measuring import Measurement
from .script import script_of
from .tensors import rms, same, tensors_in
from .tolerance import smallest
from .watching import Watch


def summarise(item: Any, runs: Sequence[Watch]) -> dict[str, Any]:
    last = runs[-1]
    used = [kind for kind in ("xpu", "cuda") if getattr(torch, kind).is_initialized()]
    device = last.measured[0].call.device if last.measured else torch.device([*used, "cpu"][0])
    # A test may have lost the device.
    with suppress(Exception):
        open_device(device.type, device.index or 0)
    if last.measured:
        return _of_operator(item, last)
    if failed := [run.failed for run in runs if run.failed]:
        return _of_tensors(failed, len(runs), sum(not run.raised for run in runs))
    verdict = "skipped" if last.skipped else "other-error" if last.raised else "passed"
    return {"verdict": verdict, "error": last.raised, "runs": len(runs)}


def _size(found: Measurement) -> tuple[bool, int]:
    """A small sample makes a short script, but too small a one shows no pattern."""
    values = sum(tensor.numel() for tensor in tensors_in(found.call.inputs))
    return found.comparison.actual.numel() < 16, values


def _of_operator(item: Any, run: Watch) -> dict[str, Any]:
    rank = min(found.rank for found in run.measured)
    gravest = [found for found in run.measured if found.rank == rank]
    shown = min(gravest, key=_size)
    note = {"verdict": shown.verdict, "operator": shown.call.info.name}
    note["comparisons"] = len(run.measured)
    if shown.verdict in ("wrong", "varies"):
        # Some inputs, such as sparse ones, have no spelling.
        with suppress(Exception):
            note.update(script_of(shown))
    elif shown.verdict != "undecided" and (run.raised or run.skipped):
        return {**note, "verdict": "undecided", "doubt": "unfinished", "error": run.raised}
    elif shown.verdict == "rounding":
        shown = max(gravest, key=lambda found: float(found.comparison.gap.max()))
        repeats = [again for found in gravest for again in found.repeats]
        note["atol"], note["rtol"] = smallest(repeats, max(m.facts["eps"] for m in gravest))
        note["also_tied"] = len(gravest) < len(run.measured)
        if all(found.comparison.takes_overrides for found in gravest):
            note.update(_names(item))
    return {**shown.facts, **note}


def _names(item: Any) -> dict[str, str]:
    """Return the names by which an override finds a test that PyTorch has instantiated."""
    kind, dtype = getattr(item.cls, "device_type", ""), item.name.rpartition("_")[2]
    if not (kind and isinstance(getattr(torch, dtype, None), torch.dtype)):
        return {}
    return {
        "class": item.cls.__name__.removesuffix(kind.upper()),
        "function": getattr(item.cls, item.name).__name__,
        "device_type": kind,
        "dtype": dtype,
    }


def _of_tensors(failed: Sequence[Comparison], runs: int, passes: int) -> dict[str, Any]:
    first = failed[0]
    changed = [
        any(_has_moved(first, again, side) for again in failed) for side in ("actual", "expected")
    ]
    return {
        "verdict": "differs",
        "spread": spread_of(first.mismatched),
        "worst": float(first.gap[first.mismatched].max()),
        "typical": rms(first.expected),
        "runs": runs,
        "failed": len(failed),
        "passed": passes,
        "sides_changed": sum(changed),
        "places_changed": not all(same(first.mismatched, again.mismatched) for again in failed),
    }


def _has_moved(first: Comparison, again: Comparison, side: str) -> bool:
    """Whether one side differs from itself by more than the test allows."""
    before, after = getattr(first, side), getattr(again, side)
    if before.shape != after.shape:
        return True
    return bool(Comparison(after, before, first.rtol, first.atol).mismatched.any())
