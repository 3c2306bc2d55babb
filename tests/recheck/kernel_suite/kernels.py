"""Triton kernels with known faults, for the tests of the kernel probe."""

import helpers
import triton
import triton.language as tl
from triton.language.extra import libdevice


@triton.jit
def copy(source, target, size, BLOCK: tl.constexpr):
    at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(target + at, tl.load(source + at, mask=at < size), mask=at < size)


@triton.jit
def sum_row(row, total, BLOCK: tl.constexpr):
    values = tl.load(row + tl.arange(0, BLOCK))  # no mask
    tl.store(total, tl.sum(values))


@triton.jit
def fill(target, BLOCK: tl.constexpr):
    tl.store(target + (1 << 40) + tl.arange(0, BLOCK), 1.0)  # wild


@triton.jit
def halve_twice(source, target, size, BLOCK: tl.constexpr):
    at = tl.arange(0, BLOCK)
    values = tl.load(source + at)  # its lanes beyond the end are discarded
    tl.store(target + at, helpers.halve(helpers.halve(values)), mask=at < size)


@triton.jit
def add_up(source, total):
    tl.store(total, tl.load(source + tl.program_id(0)))


@triton.jit
def blend(x, y, target, size, scale, BLOCK: tl.constexpr, ACTIVATE: tl.constexpr):
    total = tl.zeros([BLOCK], tl.float32)
    at = tl.arange(0, BLOCK)
    for step in range(2):
        inside = at < size and at >= 0
        product = tl.load(x + at, mask=inside, other=0) * tl.load(y + at, mask=inside, other=0)
        total += libdevice.tanh(product * scale) + step.to(tl.float32)
    tl.store(target + at, ACTIVATE(total), mask=at < size)


@triton.jit
def multiply(a, b, c, K: tl.constexpr, TILE: tl.constexpr, STEP: tl.constexpr):
    rows = tl.program_id(0) * TILE + tl.arange(0, TILE)
    columns = tl.program_id(1) * TILE + tl.arange(0, TILE)
    total = tl.zeros([TILE, TILE], tl.float32)
    for start in range(0, K, STEP):
        along = start + tl.arange(0, STEP)
        left = tl.load(a + rows[:, None] * K + along[None, :])
        total = tl.dot(left, tl.load(b + along[:, None] * K + columns[None, :]), total)
    tl.store(c + rows[:, None] * K + columns[None, :], total)


KERNEL = tl.constexpr(3)


@triton.jit
def fill_rows(target, stride, HALF: tl.constexpr):
    """Its names clash with each other, and with those of the module that is saved."""
    at = tl.arange(0, 4)[:, None] * stride + tl.arange(0, HALF)[None, :]
    tl.store(target + at, helpers.HALF * KERNEL, mask=at < 3 * stride + 6)  # between rows


@triton.jit
def double(values, BLOCK: tl.constexpr):
    at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(values + at, 2 * tl.load(values + at))


@triton.jit
def clear_odd(keep, BLOCK: tl.constexpr):
    at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(keep + at, 0, mask=at % 2 == 1)
