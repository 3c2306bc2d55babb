"""Says where in a tensor its errors lie."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from xputriage.util.text import format_count

_TILES = (4, 8, 16, 32, 64, 128, 256, 512, 1024)


class Spread(NamedTuple):
    shape: Sequence[int]
    errors: int
    # Positions in the flattened tensor.
    first: int
    last: int
    # For each dimension, the indices at which there is an error; empty if they are too many.
    along: Sequence[Sequence[int]]


class Place(NamedTuple):
    # element, tail, row, column, slice, tile-edge, everywhere or scattered
    kind: str
    words: str


def place_of(spread: Spread) -> Place:
    total = math.prod(spread.shape)
    share = f"{spread.errors:,} of {format_count(total, 'element')}"
    if total == 1:
        return Place("everywhere", "in its only element")
    if spread.errors == 1:
        index = [places[0] for places in spread.along]
        last = ", the last" * (spread.last == total - 1)
        return Place("element", f"in one element of {total:,}, at {index}{last}")
    span = total - spread.first
    # A few of the elements in a bad stretch are right by chance.
    if 2 * span <= total and spread.errors >= 0.7 * span:
        return Place("tail", f"in the tail, the last {span:,} of {total:,} elements")
    for dim in reversed(range(len(spread.shape))):
        if found := _along(spread, dim, total):
            return Place(found.kind, f"{found.words} ({share})")
    if 2 * spread.errors >= total:
        return Place("everywhere", f"everywhere ({share})")
    return Place("scattered", f"scattered over {share}")


def _along(spread: Spread, dim: int, total: int) -> Place | None:
    size, places = spread.shape[dim], spread.along[dim]
    if not places or 2 * len(places) > size or 2 * spread.errors <= len(places) * total // size:
        return None
    rank = len(spread.shape)
    noun = "element" if rank == 1 else {1: "column", 2: "row"}.get(rank - dim, "slice")
    of = f" of dimension {dim}" * (noun == "slice")
    if places[0] == size - len(places):
        return Place("tail", f"in the tail, the last {len(places):,} of {size:,} {noun}s{of}")
    kind = "slice" if rank == 1 else noun
    if len(places) == 1:
        return Place(kind, f"in {noun} {places[0]}{of}")
    if places[-1] - places[0] + 1 == len(places):
        return Place(kind, f"in {noun}s {places[0]} to {places[-1]}{of}")
    for tile in _TILES:
        offsets = {place % tile for place in places}
        at_edge = all(min(offset, tile - 1 - offset) < max(1, tile // 8) for offset in offsets)
        if at_edge and size >= 2 * tile and len(places) >= 0.7 * len(offsets) * (size // tile):
            return Place("tile-edge", f"at the edge of each tile of {tile} {noun}s{of}")
    return None
