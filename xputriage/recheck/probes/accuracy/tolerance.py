"""The smallest sensible tolerance under which comparisons pass."""

import math
from collections.abc import Sequence

from .comparisons import Comparison
from .tensors import finite


def _rounded_up(value: float) -> float:
    """To one digit, with room for the comparison's own arithmetic, which may be in 16 bits."""
    value *= 1.02
    power = math.floor(math.log10(value))
    return float(f"{math.ceil(value / 10**power)}e{power}")


def smallest(comparisons: Sequence[Comparison], eps: float) -> tuple[float, float]:
    """Return atol and rtol. A few ulps are a matter for rtol, and cancellation for atol."""
    atol, rtol = max(c.atol for c in comparisons), max(c.rtol for c in comparisons)
    gaps = [(c.gap, finite(c.expected)) for c in comparisons]
    needed = max(float(((gap - atol) / size).nan_to_num(0, math.inf).max()) for gap, size in gaps)
    if needed <= 4 * eps:
        return atol, _rounded_up(needed) if needed * 1.02 > rtol else rtol
    rtol = rtol if rtol >= eps else _rounded_up(eps)
    needed = max(float((gap - 0.98 * rtol * size).max()) for gap, size in gaps)
    return _rounded_up(needed) if needed * 1.02 > atol else atol, rtol
