"""Stand-ins for a device's kernels. Like a device, they leave float64 to the CPU."""

from itertools import count

import torch

_calls = count()


def _faulty(change):
    def kernel(x):
        result = x.exp()
        if x.dtype != torch.float64:
            change(result)
        return result

    return kernel


def bad_row(x):
    """It shows only with these strides, so the probe and the script must keep them."""
    return x.exp() if x.is_contiguous() else _faulty(lambda y: y[3].zero_())(x)


def _rounds_then_breaks(result):
    result *= 1 + torch.finfo(result.dtype).eps
    if len(result) == 40:
        result[7, 7] = torch.nan


def late_bug(x):
    return _faulty(_rounds_then_breaks)(x)


ulp = _faulty(lambda y: y.mul_(1 + torch.finfo(y.dtype).eps))
tf32 = _faulty(lambda y: y.mul_(1.0003))
race = _faulty(lambda y: y[next(_calls) % 5].zero_())


def other_ties(x, **options):
    if x.dtype == torch.float64:
        return x.argsort(stable=True)
    return x.shape[-1] - 1 - x.flip(-1).argsort(stable=True)


def repeated_index(x):
    order = x.argsort(stable=True)
    if x.dtype != torch.float64:
        order[:, 1] = order[:, 0]
    return order
