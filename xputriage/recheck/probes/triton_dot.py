"""Compiles and runs one `tl.dot`, and compares it with the CPU's product."""

import os
from typing import Any

from .notes import note, scratch_folder
from .torch_device import open_device, require

# Stages pipeline a loop, so a tile with stages takes this many steps along K.
_STEPS = 8
_TORCH_NAMES = {"float8e4nv": "float8_e4m3fn", "float8e5": "float8_e5m2"}
_ACCUMULATORS = {"int8": "int32", "float64": "float64"}


def _operand(torch: Any, rows: int, columns: int, column_major: bool) -> Any:
    """Values of -1, 0 and 1 are exact in every dtype, so the comparison needs no tolerance."""
    values = torch.randint(-1, 2, (columns, rows) if column_major else (rows, columns)).float()
    return values.T if column_major else values


def run(kind: str, index: int, tile: dict[str, Any]) -> None:
    if kind == "cpu":
        os.environ["TRITON_INTERPRET"] = "1"
    # A cached kernel would speak for the compiler of an earlier day.
    os.environ["TRITON_CACHE_DIR"] = str(scratch_folder().parent / "triton")
    device = open_device(kind, index)
    torch, triton = require("torch"), require("triton")
    from .dot_kernel import tile_product

    interpreted = not isinstance(tile_product, triton.JITFunction)
    note(triton=triton.__version__, interpreted=interpreted)

    m, n, k, dtype = (tile[name] for name in ("m", "n", "k", "dtype"))
    depth = k * _STEPS if tile["stages"] else k
    torch.manual_seed(0)
    a, b = _operand(torch, m, depth, tile["col_a"]), _operand(torch, depth, n, tile["col_b"])
    expected = a.double() @ b.double()
    result_type = _ACCUMULATORS.get(dtype, "float16" if tile["half_output"] else "float32")
    # No sum of `depth` such products reaches this, so an unwritten result is never right.
    blank = torch.full((m, n), 2 * depth, dtype=getattr(torch, result_type))
    operand_type = getattr(torch, _TORCH_NAMES.get(dtype, dtype))
    out = blank.clone().to(device)
    arguments = [a.to(operand_type).to(device), b.to(operand_type).to(device), out, depth, m, n, k]
    arguments += [tile["col_a"], tile["col_b"], tile["precision"] or None, bool(tile["stages"])]
    options = {"num_warps": tile["warps"], "num_stages": tile["stages"], "grf_mode": tile["grf"]}
    options = {name: value for name, value in options.items() if value}

    note(stage="build")
    if not interpreted:
        compiled = tile_product.warmup(*arguments, grid=(1,), **options)
        note(shared=compiled.metadata.shared)
        # This loads the kernel, which is where the driver compiles it and limits are checked.
        compiled[1, 1, 1]
        note(spills=compiled.n_spills)
    note(stage="launch")
    tile_product[(1,)](*arguments, **options)
    seen = out.cpu()
    if torch.equal(seen.double(), expected):
        note(result="right")
    else:
        note(result="unwritten" if torch.equal(seen, blank) else "wrong")
