"""The programs that reach a device through PyTorch: arithmetic, symmetric memory and `tl.dot`.

torch and triton are imported as a program needs them, so that a missing one becomes a note.
"""

import os
import sys
from importlib import import_module
from typing import Any

from .environment import is_simulated
from .notes import (
    CallFailedError,
    NoDeviceError,
    UnavailableError,
    get_scratch_folder,
    note,
    note_result,
)

_PYTHON_ADVICE = "Give --python the interpreter that ran the tests"
# A device's properties, which differ between backends, and the notes that they become.
_NOTES_BY_PROPERTY = {
    "driver_version": "driver",
    "shared_memory_per_block_optin": "limit",
    "local_mem_size": "limit",
    "total_memory": "memory",
    "has_fp64": "fp64",
}

_SYMMETRIC_ELEMENTS = 1024
_COLLECTIVE_BACKENDS = {"xpu": "xccl", "cuda": "nccl"}
_COMPOSITE_DISPATCH_KEYS = (
    "CompositeImplicitAutograd",
    "CompositeExplicitAutograd",
    "CompositeExplicitAutogradNonFunctional",
)

# Stages pipeline a loop, so a tile with stages takes this many steps along K.
_PIPELINE_STEPS = 8
_TORCH_DTYPE_NAMES = {"float8e4nv": "float8_e4m3fn", "float8e5": "float8_e5m2"}


def import_package(name: str) -> Any:
    """Import a package of the user's, or end the program as unavailable."""
    try:
        return import_module(name)
    except (ImportError, OSError) as error:
        raise UnavailableError(
            f"{sys.executable} cannot import {name} ({error}).",
            f"{_PYTHON_ADVICE}, or install PyTorch's XPU build, which brings Triton.",
        ) from error


def open_device(kind: str, index: int) -> Any:
    """Make a device current, note its properties and return it. An empty `kind` means any GPU."""
    torch = import_package("torch")
    note(stage="open", torch=str(torch.__version__))
    kind = kind or _find_gpu_kind(torch)
    if kind == "cpu":
        note(device="CPU")
        return torch.device("cpu")
    count = _count_devices(torch, kind)
    if index >= count:
        missing = f"torch {torch.__version__} has no device {kind}:{index}."
        available_kind = _find_gpu_kind(torch)
        if available_kind:
            raise NoDeviceError(missing, f"Try --on {available_kind}.")
        raise NoDeviceError(missing, f"{_PYTHON_ADVICE}, and check the GPU's driver.")
    backend = getattr(torch, kind)
    note(count=count, device=kind, simulated=kind == "xpu" and is_simulated())
    if hasattr(backend, "get_device_properties"):
        backend.set_device(index)
        _note_properties(backend.get_device_properties(index))
    return torch.device(kind, index)


def _find_gpu_kind(torch: Any) -> str:
    for kind in ("xpu", "cuda"):
        if _count_devices(torch, kind):
            return kind
    return ""


def _count_devices(torch: Any, kind: str) -> int:
    backend: Any = getattr(torch, kind, None)
    if not hasattr(backend, "device_count"):
        return 0
    return int(backend.device_count())


def _note_properties(properties: Any) -> None:
    note(device=str(properties.name))
    if hasattr(properties, "device_id"):
        note(device_id=f"{properties.device_id:#06x}")
    for property_name, note_name in _NOTES_BY_PROPERTY.items():
        if hasattr(properties, property_name):
            note(**{note_name: getattr(properties, property_name)})


def run_torch_device(kind: str, index: int, dtype: str = "") -> None:
    """Open a device and, given a dtype, do arithmetic on it."""
    device = open_device(kind, index)
    if not dtype:
        return
    torch = import_package("torch")
    note(stage="launch")
    # Three times this is exact in int32 and float64, but not in float32.
    values = torch.full((1024,), 2**28 + 1, dtype=getattr(torch, dtype))
    note_result(is_right=torch.equal((values.to(device) * 3).cpu(), values * 3))


def run_torch_symmetric(kind: str, index: int, operator: str, pool: bool) -> None:
    """Allocate symmetric memory in a group of one process, and read it back."""
    if sys.platform == "linux":
        os.environ.update(NCCL_SOCKET_IFNAME="lo", GLOO_SOCKET_IFNAME="lo")
    device = open_device(kind, index)
    torch = import_package("torch")
    note(stage="query")
    import torch.distributed._symmetric_memory as symmetric

    if operator and not has_kernel(torch, operator, kind):
        raise CallFailedError(f"{operator} has no {kind.upper()} implementation")
    if pool:
        symmetric.get_mempool_allocator(device)
    tensor = symmetric.empty(_SYMMETRIC_ELEMENTS, dtype=torch.float32, device=device)
    store = torch.distributed.FileStore(str(get_scratch_folder() / "store"), 1)
    backend = _COLLECTIVE_BACKENDS.get(kind, "gloo")
    torch.distributed.init_process_group(backend, store=store, rank=0, world_size=1)
    handle = symmetric.rendezvous(tensor, group=torch.distributed.group.WORLD)
    note(stage="launch")
    tensor.fill_(3)
    handle.barrier()
    read_back = handle.get_buffer(0, (_SYMMETRIC_ELEMENTS,), torch.float32)
    note_result(is_right=read_back.eq(3).all().item())


def has_kernel(torch: Any, operator: str, kind: str) -> bool:
    """Return whether an operator is implemented for this kind of device.

    A fallback does not count: XPU has one for every operator, which only raises.
    """
    return bool(torch._C._dispatch_has_kernel(operator)) and any(
        torch._C._dispatch_has_kernel_for_dispatch_key(operator, key)
        for key in (kind.upper(), *_COMPOSITE_DISPATCH_KEYS)
    )


def run_triton_dot(kind: str, index: int, tile: dict[str, Any]) -> None:
    """Compile and run one `tl.dot`, and compare it with the CPU's product."""
    if kind == "cpu":
        os.environ["TRITON_INTERPRET"] = "1"
    # A cached kernel would speak for the compiler of an earlier day.
    os.environ["TRITON_CACHE_DIR"] = str(get_scratch_folder().parent / "triton")
    device = open_device(kind, index)
    torch = import_package("torch")
    triton = import_package("triton")
    from .dot_kernel import tile_product

    is_interpreted = not isinstance(tile_product, triton.JITFunction)
    note(triton=triton.__version__, interpreted=is_interpreted)

    m, n, k = tile["m"], tile["n"], tile["k"]
    is_loop = bool(tile["stages"])
    depth = k * _PIPELINE_STEPS if is_loop else k
    torch.manual_seed(0)
    a = _make_operand(torch, m, depth, tile["col_a"])
    b = _make_operand(torch, depth, n, tile["col_b"])
    expected = a.double() @ b.double()
    # No sum of `depth` such products reaches this, so an unwritten result is never right.
    blank = torch.full((m, n), 2 * depth, dtype=getattr(torch, _choose_result_dtype(tile)))
    operand_dtype = getattr(torch, _TORCH_DTYPE_NAMES.get(tile["dtype"], tile["dtype"]))
    out = blank.clone().to(device)
    arguments = [a.to(operand_dtype).to(device), b.to(operand_dtype).to(device), out, depth]
    arguments += [m, n, k, tile["col_a"], tile["col_b"], tile["precision"] or None, is_loop]
    options = {"num_warps": tile["warps"], "num_stages": tile["stages"], "grf_mode": tile["grf"]}
    options = {name: value for name, value in options.items() if value}

    note(stage="build")
    if not is_interpreted:
        compiled = tile_product.warmup(*arguments, grid=(1,), **options)
        note(shared=compiled.metadata.shared)
        # This loads the kernel, which is where the driver compiles it and limits are checked.
        compiled[1, 1, 1]
        note(spills=compiled.n_spills)
    note(stage="launch")
    tile_product[(1,)](*arguments, **options)
    actual = out.cpu()
    note_result(
        is_right=torch.equal(actual.double(), expected), is_unwritten=torch.equal(actual, blank)
    )


def _make_operand(torch: Any, rows: int, columns: int, is_column_major: bool) -> Any:
    # Values of -1, 0 and 1 are exact in every dtype, so the comparison needs no tolerance.
    if is_column_major:
        return torch.randint(-1, 2, (columns, rows)).float().T
    return torch.randint(-1, 2, (rows, columns)).float()


def _choose_result_dtype(tile: dict[str, Any]) -> str:
    if tile["dtype"] == "int8":
        return "int32"
    if tile["dtype"] == "float64":
        return "float64"
    if tile["half_output"]:
        return "float16"
    return "float32"
