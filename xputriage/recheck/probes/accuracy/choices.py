"""Operators that have more than one right answer."""

import re
from typing import Any

import torch
from torch.utils._python_dispatch import TorchDispatchMode

from .comparisons import Call
from .tensors import is_inexact, plain, same

# They may return any of several tied indices; the number is the position of `dim`. argmax, max and
# their like promise the first.
_DIM_POSITIONS = {
    **dict.fromkeys(("sort", "argsort", "median", "nanmedian", "mode", "cummax", "cummin"), 1),
    **dict.fromkeys(("topk", "kthvalue"), 2),
}
_PERMUTING = ("sort", "argsort", "topk")
# Signs and pivots are free, a write to one place twice has no order, and new memory holds anything.
_NOT_UNIQUE = re.compile(
    r"(linalg\.)?(svd|eig|eigh|eigvals|qr|lu|lu_factor|ldl_factor)(_ex)?|geqrf|\w+_lowrank"
    r"|scatter|put|index_put|index_copy|.*max_unpool.*|\w*empty\w*|resize\w*"
)


def has_one_answer(call: Call) -> bool:
    return not _NOT_UNIQUE.fullmatch(call.info.name)


class Randomness(TorchDispatchMode):  # type: ignore[misc]
    """Sees whether random numbers are drawn, even if the generator is put back afterwards."""

    drawn = False

    def __torch_dispatch__(self, function: Any, _types: Any, args: Any = (), kw: Any = None) -> Any:
        before = torch.get_rng_state()
        result = function(*args, **(kw or {}))
        self.drawn |= not same(before, torch.get_rng_state())
        return result


def is_valid_choice(call: Call, exact: list[Any]) -> bool | None:
    """Whether its indices pick the right values. None if the operator has no such choice."""
    name, (args, kwargs) = call.info.name, call.inputs
    if name not in _DIM_POSITIONS or is_inexact(call.outputs[-1].dtype) or not args[0].dim():
        return None
    position, source = _DIM_POSITIONS[name], plain(args[0])
    dim = args[position] if len(args) > position else kwargs.get("dim", -1)
    dim = -1 if dim is None else dim
    *values, indices = (plain(output) for output in call.outputs)
    right = exact[-1]
    if not (values or name == "argsort"):
        return None
    if kwargs.get("stable") or ((indices < 0) | (indices >= source.shape[dim])).any():
        return same(indices, right)
    if indices.dim() < source.dim():
        indices, right = indices.unsqueeze(dim), right.unsqueeze(dim)
    picked, wanted = source.gather(dim, indices), source.gather(dim, right)
    if values and not same(values[0].flatten(), picked.flatten()):
        return False
    if name in _PERMUTING and (indices.sort(dim).values.diff(dim=dim) == 0).any():
        return False
    if name.startswith("cum"):
        here = torch.arange(source.shape[dim])
        return same(picked, wanted) and bool((indices.movedim(dim, -1) <= here).all())
    if name == "topk" and not (args[4] if len(args) > 4 else kwargs.get("sorted", True)):
        picked, wanted = picked.sort(dim).values, wanted.sort(dim).values
    return same(picked, wanted)
