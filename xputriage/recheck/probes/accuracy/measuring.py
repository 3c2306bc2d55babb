"""Judges one failed comparison by computing its operator's result in float64."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import torch

from .bounds import Bounds
from .choices import Randomness, has_one_answer, is_valid_choice
from .comparisons import Call, Comparison, spread_of
from .tensors import distance, finite, on_cpu, rms, same, widened

# The gravest first: it is the verdict of the whole test.
VERDICTS = ("varies", "wrong", "undecided", "rounding", "equally-valid")
_REPEATS = 5


@dataclass
class Measurement:
    comparison: Comparison
    call: Call
    # Which of the call's outputs was compared.
    place: int
    verdict: str = "undecided"
    facts: dict[str, Any] = field(default_factory=dict)
    # For rounding: the comparison as each call with these inputs would have met it.
    repeats: list[Comparison] = field(default_factory=list)
    # For a wrong result: an error that the worst element exceeds, and a right one would not.
    limit: float = 0.0

    @property
    def rank(self) -> int:
        return VERDICTS.index(self.verdict)


def measure(comparison: Comparison, calls: Iterable[Call]) -> Measurement | None:
    """Return None unless one side is what one of the calls returned."""
    found = []
    sides = comparison.actual, comparison.expected
    for result, other in (sides, sides[::-1]):
        # A test of an input that no call can copy or convert is still compared as it stands.
        with suppress(Exception):
            for call in sorted(calls, key=lambda c: c.device.type == "cpu"):
                if (place := call.place_of(result)) is not None:
                    found.append((Measurement(comparison, call, place), result, other))
                    break
    on_device = [each for each in found if each[0].call.device.type != "cpu"] or found[:1]
    for measurement, result, other in on_device:
        try:
            with torch.random.fork_rng(devices=[]):
                measurement.verdict = _judge(measurement, result, other)
        except Exception as error:
            measurement.facts.update(doubt="error", error=f"{type(error).__name__}: {error}"[:300])
    return min((each[0] for each in on_device), key=lambda m: m.rank, default=None)


def _judge(found: Measurement, result: Any, other: Any) -> str:
    call, place, facts = found.call, found.place, found.facts
    with Randomness() as randomness:
        exact = call.again(widened(call.inputs))
    if randomness.drawn:
        facts["doubt"] = "random"
        return "undecided"
    if (valid := is_valid_choice(call, exact)) is not None:
        if valid:
            return "equally-valid"
        if not same(result, exact[place]):
            facts["spread"] = spread_of(distance(result, exact[place]) > 0)
            return "wrong"
    bounds = Bounds(call, place, exact[place].view(result.shape))
    others = bounds.error(other)
    facts.update(device_error=rms(bounds.error(result)), reference_error=rms(others))
    # The CPU lacks some operators in some dtypes.
    with suppress(Exception):
        if call.device.type != "cpu":
            on_host = bounds.error(call.again(on_cpu(call.inputs))[place])
            facts["cpu_error"] = rms(on_host)
            others = others.maximum(finite(on_host))
    results = [result, *(call.again(call.inputs)[place] for _ in range(_REPEATS))]
    facts["moves"] = not all(same(result, again) for again in results)
    return _verdict(found, bounds, results, other, others)


def _verdict(
    found: Measurement, bounds: Bounds, results: list[Any], other: Any, others: Any
) -> str:
    facts, compared = found.facts, found.comparison
    results = results if facts["moves"] else results[:1]
    for result in results:
        if not (wrong := bounds.wrong(result, others)).any():
            continue
        if not has_one_answer(found.call):
            facts["doubt"] = "not-unique"
            return "undecided"
        worst = float(bounds.error(result)[wrong].max())
        facts.update(spread=spread_of(wrong), worst=worst, scale=bounds.scale(result))
        found.limit = min(worst, float(bounds.size.max()) or worst) / 2
        # Steadily wrong elements stay wrong, whatever the last digits of the others do.
        erratic = any(bounds.wrong(again, others).ne(wrong).any() for again in results)
        wild = any((distance(again, result)[wrong] > worst / 4).any() for again in results)
        return "varies" if erratic and wild else "wrong"
    if (bounds.wrong(other, torch.zeros_like(others)) & compared.mismatched).any():
        facts["doubt"] = "reference"
        return "undecided"
    for result in results:
        sides = (result, other) if other is compared.expected else (other, result)
        again = Comparison(*sides, compared.rtol, compared.atol)
        if not (
            again.gap.isfinite().all() and bounds.is_rounding(result, others, again.mismatched)
        ):
            facts.update(doubt="between", spread=spread_of(compared.mismatched))
            return "undecided"
        found.repeats.append(again)
    facts["eps"] = bounds.eps
    return "rounding"
