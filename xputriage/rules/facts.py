"""Turns captured text into facts, and derives the facts that no pattern can capture."""

import math
import re
from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import NamedTuple

from xputriage.model.causes import Fact

# `-12`, `0.5`, `1e-05`; but not `007`, which is a code.
_NUMBER = re.compile(rb"-?(?:0|[1-9]\d{0,19})(?P<fraction>\.\d*(?:[eE][-+]?\d+)?|[eE][-+]\d+)?")
_NOT_FINITE = frozenset({"nan", "inf", "-inf", "NaN", "Inf"})
# Reordered sums and fused multiply-adds move a result by a few tolerances, not by dozens.
_MARGINAL_TOLERANCES = 10
_GROSS_TOLERANCES = 100
# No floating-point type that kernels use rounds by this share of a value.
_BEYOND_ROUNDING = 0.5


@lru_cache(maxsize=4096)
def parse_fact(name: str, captured: bytes) -> Fact:
    """Return a number where the text is one, unless it is a version: 2.10 is not 2.1."""
    number = _NUMBER.fullmatch(captured)
    if number and "version" not in name:
        if not number["fraction"]:
            return int(captured)
        value = float(captured)
        if math.isfinite(value):
            return value
    return " ".join(captured.decode("utf-8", "ignore").split())


def _derive_severity(facts: Mapping[str, Fact]) -> dict[str, Fact]:
    """Say how wrong a result is, from the differences and tolerances that a comparison printed."""
    absolute = facts.get("abs_diff")
    relative = facts.get("rel_diff")
    # An infinite relative difference only means that zero was expected.
    if absolute in _NOT_FINITE:
        return {"severity": "non-finite"}
    if absolute is None or isinstance(absolute, str):
        return {}
    # A value passes within either tolerance, so the smaller ratio bounds how far any value is out.
    tolerances = min(
        _count_tolerances(absolute, facts.get("atol")),
        _count_tolerances(relative, facts.get("rtol")),
    )
    derived: dict[str, Fact] = {}
    if 1 <= tolerances < math.inf:
        derived["times_tolerance"] = _round_up(tolerances)
    is_far = relative is not None and (isinstance(relative, str) or relative >= _BEYOND_ROUNDING)
    if tolerances <= _MARGINAL_TOLERANCES:
        derived["severity"] = "marginal"
    elif is_far and tolerances >= _GROSS_TOLERANCES and absolute >= _BEYOND_ROUNDING:
        derived["severity"] = "gross"
    return derived


def _count_tolerances(difference: Fact | None, tolerance: Fact | None) -> float:
    if difference is None or isinstance(difference, str):
        return math.inf
    if not tolerance or isinstance(tolerance, str):
        return math.inf
    return difference / tolerance


def _round_up(tolerances: float) -> Fact:
    """Round to a tenth, or a large figure to a whole number. It is a bound, so it never shrinks."""
    if tolerances < _GROSS_TOLERANCES:
        return math.ceil(round(tolerances * 10, 6)) / 10
    return math.ceil(round(tolerances, 6))


class Derivation(NamedTuple):
    """A function that makes further facts from the captured ones."""

    fact_names: tuple[str, ...]
    derive: Callable[[Mapping[str, Fact]], dict[str, Fact]]


# By the name that a rule's `derive` key gives.
DERIVATIONS = {"severity": Derivation(("severity", "times_tolerance"), _derive_severity)}
