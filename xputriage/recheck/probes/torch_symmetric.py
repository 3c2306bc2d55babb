"""Allocates PyTorch's symmetric memory in a group of one process, and reads it back."""

import os
import sys
from typing import Any

from .notes import CallFailed, note, scratch_folder
from .torch_device import open_device, require

_ELEMENTS = 1024
_BACKENDS = {"xpu": "xccl", "cuda": "nccl"}
_COMPOSITES = (
    "CompositeImplicitAutograd",
    "CompositeExplicitAutograd",
    "CompositeExplicitAutogradNonFunctional",
)


def has_kernel(torch: Any, operator: str, kind: str) -> bool:
    """A fallback does not count: XPU has one for every operator, which only raises."""
    return bool(torch._C._dispatch_has_kernel(operator)) and any(
        torch._C._dispatch_has_kernel_for_dispatch_key(operator, key)
        for key in (kind.upper(), *_COMPOSITES)
    )


def run(kind: str, index: int, operator: str, pool: bool) -> None:
    if sys.platform == "linux":
        os.environ.update(NCCL_SOCKET_IFNAME="lo", GLOO_SOCKET_IFNAME="lo")
    device = open_device(kind, index)
    torch = require("torch")
    note(stage="query")
    import torch.distributed._symmetric_memory as symmetric

    if operator and not has_kernel(torch, operator, kind):
        raise CallFailed(f"{operator} has no {kind.upper()} implementation")
    if pool:
        symmetric.get_mempool_allocator(device)
    tensor = symmetric.empty(_ELEMENTS, dtype=torch.float32, device=device)
    store = torch.distributed.FileStore(str(scratch_folder() / "store"), 1)
    torch.distributed.init_process_group(
        _BACKENDS.get(kind, "gloo"), store=store, rank=0, world_size=1
    )
    handle = symmetric.rendezvous(tensor, group=torch.distributed.group.WORLD)
    note(stage="launch")
    tensor.fill_(3)
    handle.barrier()
    seen = handle.get_buffer(0, (_ELEMENTS,), torch.float32)
    note(result="right" if seen.eq(3).all().item() else "wrong")
