"""Judges one failed comparison by computing its operator's result in float64.

Throughout, `exact` is that float64 result, `result` is the side of the comparison that the operator
gave, and `reference` is the other side. `baseline` is each element's error in the reference or on
the CPU, whichever is larger: an error that the operator may have too.
"""

import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import torch
from torch.utils._python_dispatch import TorchDispatchMode

from .tensors import (
    OperatorCall,
    TensorComparison,
    compute_distance,
    compute_rms,
    copy_to_cpu,
    describe_mask,
    is_equal,
    is_inexact,
    list_tensors,
    map_tensors,
    mark_equal,
    normalize,
    take_finite_abs,
    widen_inputs,
)

# The gravest verdict of any comparison is that of the whole test.
_VERDICTS_GRAVEST_FIRST = ("varies", "wrong", "undecided", "rounding", "equally-valid")
_REPEATS = 5
_PERTURBATIONS = 12
# By a dtype's bits. float32 products may use TF32, and float64 functions float32 constants. That is
# not plain rounding, but neither does it show a wrong kernel.
_COARSEST_EPS = {32: 2.0**-10, 64: 2.0**-23}
# The operators that may return any of several tied indices, and the position of their `dim`.
# argmax, max and their like promise the first index.
_DIM_POSITIONS = {
    **dict.fromkeys(("sort", "argsort", "median", "nanmedian", "mode", "cummax", "cummin"), 1),
    **dict.fromkeys(("topk", "kthvalue"), 2),
}
_PERMUTING_OPERATORS = ("sort", "argsort", "topk")
# Signs and pivots are free, a write to one place twice has no order, and new memory holds anything.
_HAS_SEVERAL_ANSWERS = re.compile(
    r"(linalg\.)?(svd|eig|eigh|eigvals|qr|lu|lu_factor|ldl_factor)(_ex)?|geqrf|\w+_lowrank"
    r"|scatter|put|index_put|index_copy|.*max_unpool.*|\w*empty\w*|resize\w*"
)


@dataclass
class Measurement:
    """The verdict on one side of a failed comparison."""

    comparison: TensorComparison
    call: OperatorCall
    # Which of the call's outputs was compared.
    output_index: int
    result: Any
    reference: Any
    verdict: str = "undecided"
    facts: dict[str, Any] = field(default_factory=dict)
    # For rounding: the comparison as each call with these inputs would have met it.
    repeats: list[TensorComparison] = field(default_factory=list)
    # For a wrong result: an error that the worst element exceeds, and a right one would not.
    limit: float = 0.0

    @property
    def rank(self) -> int:
        """Lower for a graver verdict."""
        return _VERDICTS_GRAVEST_FIRST.index(self.verdict)


def measure_comparison(
    comparison: TensorComparison, calls: Iterable[OperatorCall]
) -> Measurement | None:
    """Judge a failed comparison. Return None unless one side is what one of the calls returned."""
    candidates = []
    sides = (comparison.actual, comparison.expected)
    for result, reference in (sides, sides[::-1]):
        # A test of an input that no call can copy or convert is still compared as it stands.
        with suppress(Exception):
            for call in sorted(calls, key=lambda call: call.is_on_cpu):
                index = call.find_output(result)
                if index is not None:
                    candidates.append(Measurement(comparison, call, index, result, reference))
                    break

    on_device = [candidate for candidate in candidates if not candidate.call.is_on_cpu]
    measurements = on_device or candidates[:1]
    for measurement in measurements:
        try:
            with torch.random.fork_rng(devices=[]):
                measurement.verdict = _judge_side(measurement)
        except Exception as error:
            measurement.facts.update(doubt="error", error=f"{type(error).__name__}: {error}"[:300])
    return min(measurements, key=lambda measurement: measurement.rank, default=None)


def _judge_side(measurement: Measurement) -> str:
    """Return the verdict, and record the facts behind it in the measurement."""
    call = measurement.call
    index = measurement.output_index
    result = measurement.result
    facts = measurement.facts
    with _RandomnessDetector() as randomness:
        exact_outputs = call.repeat(widen_inputs(call.inputs))
    if randomness.has_drawn:
        facts["doubt"] = "random"
        return "undecided"
    if _may_break_ties(call):
        if _is_valid_tie_break(call, exact_outputs[-1]):
            return "equally-valid"
        if not is_equal(result, exact_outputs[index]):
            facts["spread"] = describe_mask(compute_distance(result, exact_outputs[index]) > 0)
            return "wrong"

    bounds = RoundingBounds(call, index, exact_outputs[index].view(result.shape))
    baseline = bounds.compute_error(measurement.reference)
    facts["device_error"] = compute_rms(bounds.compute_error(result))
    facts["reference_error"] = compute_rms(baseline)
    # The CPU lacks some operators in some dtypes.
    with suppress(Exception):
        if not call.is_on_cpu:
            cpu_error = bounds.compute_error(call.repeat(copy_to_cpu(call.inputs))[index])
            facts["cpu_error"] = compute_rms(cpu_error)
            baseline = baseline.maximum(take_finite_abs(cpu_error))

    repeats = [call.repeat(call.inputs)[index] for _ in range(_REPEATS)]
    facts["moves"] = not all(is_equal(result, repeat) for repeat in repeats)
    results = [result]
    if facts["moves"]:
        results += repeats
    verdict = _check_for_wrong_result(measurement, bounds, results, baseline)
    return verdict or _check_for_rounding(measurement, bounds, results, baseline)


def _check_for_wrong_result(
    measurement: Measurement, bounds: "RoundingBounds", results: list[Any], baseline: Any
) -> str | None:
    """Return the verdict if one of the results is further off than any rounding explains."""
    for result in results:
        wrong = bounds.mark_wrong(result, baseline)
        if not wrong.any():
            continue
        if _HAS_SEVERAL_ANSWERS.fullmatch(measurement.call.info.name):
            measurement.facts["doubt"] = "not-unique"
            return "undecided"
        worst = float(bounds.compute_error(result)[wrong].max())
        scale = bounds.find_common_factor(result)
        measurement.facts.update(spread=describe_mask(wrong), worst=worst, scale=scale)
        measurement.limit = min(worst, float(bounds.magnitude.max()) or worst) / 2
        # Steadily wrong elements stay wrong, whatever the last digits of the others do.
        places_vary = any(bounds.mark_wrong(other, baseline).ne(wrong).any() for other in results)
        values_vary = any(
            (compute_distance(other, result)[wrong] > worst / 4).any() for other in results
        )
        if places_vary and values_vary:
            return "varies"
        return "wrong"
    return None


def _check_for_rounding(
    measurement: Measurement, bounds: "RoundingBounds", results: list[Any], baseline: Any
) -> str:
    """Return `rounding` if that explains every result, and otherwise `undecided`."""
    comparison = measurement.comparison
    reference = measurement.reference
    wrong_in_reference = bounds.mark_wrong(reference, torch.zeros_like(baseline))
    if (wrong_in_reference & comparison.mismatches).any():
        measurement.facts["doubt"] = "reference"
        return "undecided"
    for result in results:
        if reference is comparison.expected:
            repeat = TensorComparison(result, reference, comparison.rtol, comparison.atol)
        else:
            repeat = TensorComparison(reference, result, comparison.rtol, comparison.atol)
        is_finite = repeat.distance.isfinite().all()
        if not (is_finite and bounds.is_rounding(result, baseline, repeat.mismatches)):
            measurement.facts.update(doubt="between", spread=describe_mask(comparison.mismatches))
            return "undecided"
        measurement.repeats.append(repeat)
    measurement.facts["eps"] = bounds.eps
    return "rounding"


class RoundingBounds:
    """How far rounding can take each element of one output from its exact value.

    What neither `is_rounding` nor `mark_wrong` claims is left undecided.
    """

    def __init__(self, call: OperatorCall, output_index: int, exact: Any) -> None:
        self._exact = exact
        self._dtype = call.outputs[output_index].dtype
        # The output comes first: a float32 result of float16 inputs is computed in float32.
        dtypes = [self._dtype, *(tensor.dtype for tensor in list_tensors(call.inputs))]
        formats = [torch.finfo(dtype) for dtype in dtypes if is_inexact(dtype)]
        self.eps = 0.0
        self._coarse_eps = 0.0
        coarseness = 0.0
        if formats:
            self.eps = formats[0].eps
            self._coarse_eps = max(self.eps, _COARSEST_EPS.get(formats[0].bits, 0))
            coarseness = self._coarse_eps / self.eps
        self.magnitude = torch.zeros(exact.shape, dtype=torch.float64)
        if is_inexact(self._dtype):
            self.magnitude = take_finite_abs(exact).clamp(min=formats[0].tiny)
        self._least_shift, most_shift = _measure_shifts(call, output_index, exact, self.eps / 2)
        self._coarse_shift = most_shift * coarseness

    def compute_error(self, result: Any) -> Any:
        """Return each element's error. An overflow is none if the exact result overflows too."""
        error = compute_distance(result, self._exact)
        if not is_inexact(self._dtype):
            return error
        rounded = self._exact.to(self._dtype).to(self._exact.dtype)
        return error.masked_fill(mark_equal(result, rounded) & ~result.isfinite(), 0)

    def is_rounding(self, result: Any, baseline: Any, mismatches: Any) -> bool:
        """Return whether rounding clearly explains each mismatch, and the error as a whole."""
        if not is_inexact(self._dtype):
            return False
        if (self._mark_unexplained(result, baseline) & mismatches).any():
            return False
        allowed_rms = max(
            3 * compute_rms(baseline),
            1.5 * self.eps * compute_rms(self.magnitude),
            2 * compute_rms(self._least_shift),
        )
        error_rms = compute_rms(self.compute_error(result))
        return error_rms <= allowed_rms and not self.find_common_factor(result)

    def mark_wrong(self, result: Any, baseline: Any) -> Any:
        """Return a mask of the elements that no rounding explains, alone or taken together."""
        error = self.compute_error(result)
        usual_magnitude = compute_rms(self.magnitude)
        # A small element may be the difference of values as large as its neighbours.
        step = self._coarse_eps * self.magnitude.clamp(min=usual_magnitude)
        unit = step.maximum(self._coarse_shift)
        wrong_alone = error > 8 * unit.maximum(baseline)
        usual_rms = max(
            compute_rms(baseline),
            self._coarse_eps * usual_magnitude,
            2 * compute_rms(self._coarse_shift),
        )
        is_wrong_together = is_inexact(self._dtype) and compute_rms(error) > 4 * usual_rms
        if wrong_alone.any() or is_wrong_together or self.find_common_factor(result):
            return wrong_alone | (self._mark_unexplained(result, baseline) & baseline.isfinite())
        return wrong_alone

    def find_common_factor(self, result: Any) -> float | None:
        """Return the factor by which all elements are off, if there is one. Rounding has none."""
        exact = self._exact
        usable = exact.isfinite() & result.isfinite() & (exact != 0)
        if not self._dtype.is_floating_point or len(exact[usable].unique()) < 4:
            return None
        ratios = result[usable] / exact[usable]
        factor = float(ratios.median())
        is_common = ((ratios - factor).abs() <= abs(factor - 1) / 4).double().mean() >= 0.9
        if is_common and abs(factor - 1) > 4 * self._coarse_eps:
            return factor
        return None

    def _mark_unexplained(self, result: Any, baseline: Any) -> Any:
        """Mark what exceeds a few roundings of the element or of its inputs, and the baseline."""
        unit = (self.eps * self.magnitude).maximum(self._least_shift)
        return self.compute_error(result) > (4 * unit).maximum(2 * take_finite_abs(baseline))


def _measure_shifts(
    call: OperatorCall, output_index: int, exact: Any, step: float
) -> tuple[Any, Any]:
    """Return how far each element shifts if the inputs move by the share `step`: least and most.

    They differ at a jump, such as floor's, which lies to one side only.
    """
    inputs = widen_inputs(call.inputs)
    generator = torch.Generator()

    def measure_shift(seed: int, signed_step: float) -> Any:
        def perturb(tensor: Any) -> Any:
            if not is_inexact(tensor.dtype):
                return tensor
            signs = torch.randint(2, tensor.shape, generator=generator, dtype=torch.float64) * 2 - 1
            return tensor * (1 + signed_step * signs)

        generator.manual_seed(seed)
        try:
            output = call.repeat(map_tensors(inputs, perturb))[output_index]
            return compute_distance(output.view(exact.shape), exact)
        except Exception:
            # The inputs left the operator's domain, so rounding may do anything or nothing.
            return torch.full(exact.shape, torch.inf)

    least = most = torch.zeros(exact.shape, dtype=torch.float64)
    for seed in range(_PERTURBATIONS):
        up = measure_shift(seed, step)
        down = measure_shift(seed, -step)
        least = least.hypot(take_finite_abs(up.minimum(down)))
        most = most.hypot(take_finite_abs(up).maximum(take_finite_abs(down)))
    return least / _PERTURBATIONS**0.5, most / _PERTURBATIONS**0.5


class _RandomnessDetector(TorchDispatchMode):  # type: ignore[misc]
    """Sees whether random numbers are drawn, even if the generator is put back afterwards."""

    has_drawn = False

    def __torch_dispatch__(
        self, function: Any, _types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        state_before = torch.get_rng_state()
        result = function(*args, **(kwargs or {}))
        self.has_drawn |= not is_equal(state_before, torch.get_rng_state())
        return result


def _may_break_ties(call: OperatorCall) -> bool:
    """Return whether the call's last output holds indices, of which ties allow several."""
    name = call.info.name
    args, _ = call.inputs
    if name not in _DIM_POSITIONS or is_inexact(call.outputs[-1].dtype) or not args[0].dim():
        return False
    # With one output, the others return values alone.
    return len(call.outputs) > 1 or name == "argsort"


def _is_valid_tie_break(call: OperatorCall, exact_indices: Any) -> bool:
    """Return whether the call's indices pick the same values as the exact ones."""
    name = call.info.name
    args, kwargs = call.inputs
    source = normalize(args[0])
    dim = _get_argument(call, _DIM_POSITIONS[name], "dim", default=None)
    if dim is None:
        dim = -1
    *values, indices = (normalize(output) for output in call.outputs)
    if kwargs.get("stable") or ((indices < 0) | (indices >= source.shape[dim])).any():
        return is_equal(indices, exact_indices)

    if indices.dim() < source.dim():
        indices = indices.unsqueeze(dim)
        exact_indices = exact_indices.unsqueeze(dim)
    picked = source.gather(dim, indices)
    expected = source.gather(dim, exact_indices)
    if values and not is_equal(values[0].flatten(), picked.flatten()):
        return False
    if name in _PERMUTING_OPERATORS and (indices.sort(dim).values.diff(dim=dim) == 0).any():
        # An index is repeated.
        return False
    if name.startswith("cum"):
        # A running extreme cannot come from further on.
        positions = torch.arange(source.shape[dim])
        return is_equal(picked, expected) and bool((indices.movedim(dim, -1) <= positions).all())
    if name == "topk" and not _get_argument(call, 4, "sorted", default=True):
        return is_equal(picked.sort(dim).values, expected.sort(dim).values)
    return is_equal(picked, expected)


def _get_argument(call: OperatorCall, position: int, keyword: str, default: Any) -> Any:
    args, kwargs = call.inputs
    if len(args) > position:
        return args[position]
    return kwargs.get(keyword, default)
