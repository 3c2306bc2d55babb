"""Turns captured text into facts, and works out the facts that no pattern can capture."""

import math
import re
from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import NamedTuple

from xputriage.model.causes import Fact

_NUMBER = re.compile(rb"-?(?:0|[1-9]\d{0,19})(\.\d*(?:[eE][-+]?\d+)?|[eE][-+]\d+)?")
_NOT_FINITE = frozenset({"nan", "inf", "-inf", "NaN", "Inf"})
# Reordered sums and fused multiply-adds move a result by a few tolerances, not by dozens.
_BARELY, _GROSSLY = 10, 100
# No floating-point type that kernels use rounds by this share of a value.
_BEYOND_ROUNDING = 0.5


@lru_cache(maxsize=4096)
def to_fact(name: str, raw: bytes) -> Fact:
    """Return a number where the text is one, unless it is a version: 2.10 is not 2.1."""
    number = _NUMBER.fullmatch(raw)
    if number and "version" not in name:
        if not number[1]:
            return int(raw)
        if math.isfinite(value := float(raw)):
            return value
    return " ".join(raw.decode("utf-8", "ignore").split())


def _ratio(difference: Fact | None, tolerance: Fact | None) -> float:
    if difference is None or isinstance(difference, str) or isinstance(tolerance, str):
        return math.inf
    return difference / tolerance if tolerance else math.inf


def _rounded_up(times: float) -> Fact:
    """The figure is quoted as a bound, so it must not shrink."""
    return math.ceil(round(times * 10, 6)) / 10 if times < _GROSSLY else math.ceil(round(times, 6))


def _severity(facts: Mapping[str, Fact]) -> dict[str, Fact]:
    absolute, relative = facts.get("abs_diff"), facts.get("rel_diff")
    # An infinite relative difference only means that zero was expected.
    if absolute in _NOT_FINITE:
        return {"severity": "non-finite"}
    if absolute is None or isinstance(absolute, str):
        return {}
    # A value passes within either tolerance, so the smaller ratio bounds how far any value is out.
    times = min(_ratio(absolute, facts.get("atol")), _ratio(relative, facts.get("rtol")))
    derived: dict[str, Fact] = {}
    if 1 <= times < math.inf:
        derived["times_tolerance"] = _rounded_up(times)
    far = relative is not None and (isinstance(relative, str) or relative >= _BEYOND_ROUNDING)
    if times <= _BARELY:
        derived["severity"] = "marginal"
    elif far and times >= _GROSSLY and absolute >= _BEYOND_ROUNDING:
        derived["severity"] = "gross"
    return derived


class Derivation(NamedTuple):
    gives: tuple[str, ...]
    derive: Callable[[Mapping[str, Fact]], dict[str, Fact]]


DERIVATIONS = {"severity": Derivation(("severity", "times_tolerance"), _severity)}
