"""The changes to try on a failing tile, smallest first."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

from xputriage.recheck.tiles.configuration import Tile

MOST_CHANGES = 12
_MOST_WARPS = 32
_DEFAULT_WARPS = 4
_LEAST_SIDE = 16


def changes(tile: Tile, overrun: bool, on_xpu: bool, triton: str = "") -> list[Tile]:
    """Launch options come before the tile, since they leave the kernel's source as it is.

    More warps or registers do little for an `overrun` of shared memory, so they are not tried.
    """
    options = _fewer_stages(tile) if overrun else _more_registers(tile, on_xpu, triton)
    return list(islice(dict.fromkeys([*options, *_smaller(tile)]), MOST_CHANGES))


def _fewer_stages(tile: Tile) -> Iterator[Tile]:
    if tile.stages > 1:
        for stages in (tile.stages - 1, 3, 2, 1):
            if stages < tile.stages:
                yield replace(tile, stages=stages)


def _more_registers(tile: Tile, on_xpu: bool, triton: str) -> Iterator[Tile]:
    warps = tile.warps or _DEFAULT_WARPS
    for count in (2 * warps, 4 * warps) if warps < _MOST_WARPS else (warps // 2, warps // 4):
        if count <= _MOST_WARPS:
            yield replace(tile, warps=count)
    if on_xpu and warps <= _MOST_WARPS:
        # Up to 3.5, Triton has another name for it, and silently ignores this one.
        yield replace(tile, grf="large" if re.match(r"2\.|3\.[0-5](?!\d)", triton) else "256")
    if tile.stages > 1:
        yield replace(tile, stages=1)


def _smaller(tile: Tile) -> Iterator[Tile]:
    """Halve each side alone, then go on halving the longest, with one stage."""
    yield from _halved(tile)
    tile = replace(tile, stages=min(tile.stages, 1))
    while halves := _halved(tile):
        tile = halves[0]
        yield tile


def _halved(tile: Tile) -> list[Tile]:
    # Of equal sides K goes first, as it changes neither the result's shape nor the grid.
    halves = [
        (tile.k, replace(tile, k=tile.k // 2)),
        (tile.m, replace(tile, m=tile.m // 2)),
        (tile.n, replace(tile, n=tile.n // 2)),
    ]
    return [half for side, half in sorted(halves, key=lambda pair: -pair[0]) if side > _LEAST_SIDE]


def difference(before: Tile, after: Tile) -> str:
    """`num_stages=1 and a tile of 64x64x32`."""
    pairs = (
        (before.warps, after.warps, f"num_warps={after.warps}"),
        (before.stages, after.stages, f"num_stages={after.stages}"),
        (before.grf, after.grf, f"grf_mode={after.grf!r}"),
        (before.shape, after.shape, f"a tile of {after.shape}"),
    )
    return " and ".join(text for old, new, text in pairs if old != new)
