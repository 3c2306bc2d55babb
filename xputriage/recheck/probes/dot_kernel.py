"""The Triton kernel of the `dot` probe. It has a module of its own, as defining it needs Triton."""

from typing import Any

import triton
import triton.language as tl


def _multiply_tile(  # type: ignore[no-untyped-def]
    a,
    b,
    out,
    depth,
    M: tl.constexpr,
    N: tl.constexpr,
    K: tl.constexpr,
    COL_A: tl.constexpr,
    COL_B: tl.constexpr,
    PRECISION: tl.constexpr,
    LOOP: tl.constexpr,
):
    # Triton reads annotations as device types, so the run-time arguments have none.
    rows, columns, inner = tl.arange(0, M), tl.arange(0, N), tl.arange(0, K)
    result: tl.constexpr = out.dtype.element_ty
    row_length = depth if LOOP else K
    if COL_A:
        left = a + rows[:, None] + inner[None, :] * M
    else:
        left = a + rows[:, None] * row_length + inner[None, :]
    if COL_B:
        right = b + inner[:, None] + columns[None, :] * row_length
    else:
        right = b + inner[:, None] * N + columns[None, :]
    if LOOP:
        total = tl.zeros((M, N), result)
        for start in range(0, depth, K):
            x = tl.load(left + start * (M if COL_A else 1))
            y = tl.load(right + start * (1 if COL_B else N))
            total = tl.dot(x, y, total, input_precision=PRECISION, out_dtype=result)
    else:
        total = tl.dot(tl.load(left), tl.load(right), input_precision=PRECISION, out_dtype=result)
    tl.store(out + rows[:, None] * N + columns[None, :], total)


tile_product: Any = triton.jit(_multiply_tile)
