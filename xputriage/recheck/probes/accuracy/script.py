"""Writes a wrong call as a script that needs only PyTorch."""

import sys
from functools import reduce
from typing import Any

import torch

from ..notes import scratch_folder
from .measuring import Measurement
from .tensors import is_inexact, mapped, storage_of

# More than this many values go into a file beside the script.
_MOST_WRITTEN = 500
_TEMPLATE = """\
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


def _operator(info: Any) -> tuple[str, str]:
    """Return an import, and the operator's name after it."""
    if (
        reduce(lambda owner, name: getattr(owner, name, None), info.name.split("."), torch)
        is info.op
    ):
        return "", f"torch.{info.name}"
    module, name = getattr(info.op, "__module__", ""), getattr(info.op, "__name__", "")
    if getattr(sys.modules.get(module), name, None) is info.op:
        return f"from {module} import {name}", name
    return (
        "from torch.testing._internal.common_methods_invocations import op_db",
        f"next(op for op in op_db if op.full_name == {info.full_name!r})",
    )


class _Source:
    def __init__(self, device: Any) -> None:
        self._device, self._room = device, _MOST_WRITTEN
        self.saved: list[Any] = []

    def of(self, value: Any) -> str:
        if isinstance(value, torch.Tensor):
            return self._tensor(value)
        if isinstance(value, list | tuple):
            items = ", ".join(map(self.of, value))
            return (
                f"[{items}]" if isinstance(value, list) else f"({items}{',' * (len(value) == 1)})"
            )
        if isinstance(value, torch.dtype) and is_inexact(value):
            return f"torch.promote_types({value}, torch.float64) if widen else {value}"
        if isinstance(value, torch.device | str) and str(value).startswith(self._device.type):
            return "device"
        text = repr(value)
        # It raises for a value, such as a function, that has no spelling.
        compile(text, "", "eval")
        return text

    def _tensor(self, tensor: Any) -> str:
        values = storage_of(tensor).cpu()
        if len(values) <= self._room:
            self._room -= len(values)
            digits = 17 if values.dtype == torch.float64 else 9 if values.element_size() > 2 else 5
            spelled = (
                repr(float(f"{v:.{digits}g}")) if isinstance(v, float) else repr(v)
                for v in values.tolist()
            )
            text = f"[{', '.join(spelled)}]".replace("infj", "inf*1j").replace("nanj", "nan*1j")
        else:
            text = f"saved[{len(self.saved)}]"
            self.saved.append(values)
        layout = f"{tuple(tensor.shape)}, {tensor.stride()}, {tensor.storage_offset()}"
        host = ', device="cpu"' if tensor.device.type != self._device.type else ""
        return f"tensor({text}, {tensor.dtype}, {layout}{host})"


def script_of(found: Measurement) -> dict[str, str]:
    """Return its text and, if the inputs do not fit in that, the file that holds them."""
    call, source = found.call, _Source(found.call.device)
    args, kwargs = mapped(call.inputs, torch.clone)
    words = [*map(source.of, args), *(f"{k}={source.of(v)}" for k, v in kwargs.items())]
    needed, name = _operator(call.info)
    load = 'saved = torch.load(__file__.removesuffix(".py") + ".pt")\n' * bool(source.saved)
    text = _TEMPLATE.format(
        imports="\n".join(filter(None, ("import torch", needed))),
        load=load,
        call=f"{name}(\n" + "".join(f"        {word},\n" for word in words) + "    )",
        pick=f"[{found.place}]" if len(call.outputs) > 1 else "",
        device=call.device.type,
        limit=found.limit,
    )
    if not source.saved:
        return {"script": text}
    path = scratch_folder() / f"inputs-{len(list(scratch_folder().iterdir()))}.pt"
    torch.save(source.saved, path)
    return {"script": text, "inputs": str(path)}
