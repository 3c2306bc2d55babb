"""The checks: each runs a subject and a control, and says what their notes mean."""

from collections.abc import Callable
from typing import NamedTuple

from xputriage.recheck.case import Case, Finding
from xputriage.recheck.checks import (
    device,
    dot,
    fp64,
    graph_scratch,
    shared_memory,
    spirv_extension,
    symmetric_memory,
    virtual_memory,
)
from xputriage.recheck.tiles.configuration import TILE_FACTS


class Check(NamedTuple):
    run: Callable[[Case], Finding]
    # The kinds of device that it can reach; empty means any that PyTorch has.
    kinds: tuple[str, ...] = ()
    # The facts that it reads.
    facts: tuple[str, ...] = ()


def _needs_a_run(_case: Case) -> Finding:
    advice = "Give the PATH of a run with an accuracy failure, and its checkout as --root."
    return Finding("unavailable", "This probe measures tests that failed.", advice=advice)


CHECKS = {
    "device": Check(device.check),
    "shared-memory": Check(shared_memory.check, ("xpu", "cpu"), ("required",)),
    "dot": Check(dot.check, facts=TILE_FACTS),
    "graph-scratch": Check(graph_scratch.check, ("xpu", "cpu")),
    "spirv-extension": Check(spirv_extension.check, ("xpu", "cpu"), ("extension",)),
    "virtual-memory": Check(virtual_memory.check, ("xpu",), ("size",)),
    "symmetric-memory": Check(symmetric_memory.check, facts=("missing",)),
    "fp64": Check(fp64.check),
    # The tests of all causes are measured together, in `recheck.accuracy`.
    "accuracy": Check(_needs_a_run),
}
