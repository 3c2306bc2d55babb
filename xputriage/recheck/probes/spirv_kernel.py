"""Builds a SPIR-V kernel, runs it and checks the word that it writes."""

import random

from .level_zero import Gpu
from .notes import note
from .opencl import Cpu


def new_seed() -> int:
    """Random, so that stale memory is never right; odd and large, so that float32 is never."""
    return random.randrange(2**28, 2**29) | 1


def note_result(seed: int, word: int) -> None:
    """Every kernel in `kernels/` writes `3 * seed`. The word is 0 until something does."""
    note(result="right" if word == 3 * seed else "wrong" if word else "unwritten")


def run(kind: str, index: int, spirv: str) -> None:
    device = Cpu() if kind == "cpu" else Gpu(index)
    note(stage="build")
    kernel = device.build(bytes.fromhex(spirv))
    note(stage="launch")
    seed = new_seed()
    note_result(seed, device.launch(kernel, seed))
