"""What to re-check, and on which device."""

import os
import re
import shutil
import sys
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from xputriage.errors import XputriageError
from xputriage.model.causes import Fact
from xputriage.recheck.probes.environment import SELECTOR, is_selected
from xputriage.recheck.trials import NotRunnableError

_MASK_VARIABLES = {"xpu": "ZE_AFFINITY_MASK", "cuda": "CUDA_VISIBLE_DEVICES"}
_MAX_GPUS = 1000


class Target(NamedTuple):
    """A device as PyTorch spells it: `xpu`, `cuda:1`, `cpu`."""

    kind: str = "xpu"
    # None means the first, or to the `device` probe all of them.
    number: int | None = None

    @classmethod
    def parse(cls, text: str) -> "Target":
        """Parse the value of `--on`."""
        match = re.fullmatch(r"([a-z]+)(?::([0-9]{1,3}))?", text.strip().lower())
        if not match:
            raise XputriageError(
                f"--on {text}: not a device. Write xpu, xpu:1, cpu or another PyTorch device."
            )
        kind, number = match.groups()
        if number is None:
            return cls(kind)
        return cls(kind, int(number))

    def __str__(self) -> str:
        if self.kind == "cpu":
            return "cpu"
        return f"{self.kind}:{self.number or 0}"


@dataclass(frozen=True)
class Request:
    """The options of `xputriage recheck`."""

    # Empty means the probe that each group's rule names.
    probes: tuple[str, ...] = ()
    # Group ids, rule ids or categories; empty means every group.
    groups: tuple[str, ...] = ()
    target: Target = field(default_factory=Target)
    # Whether another device may stand in where `target` is not there.
    stand_ins: bool = False
    python: str = sys.executable
    # They override the facts of every group.
    facts: dict[str, Fact] = field(default_factory=dict)
    reruns: int = 0
    # The limit for each child process; None means the default for a probe or for a test.
    seconds: float | None = None
    # Where `accuracy` writes the scripts that show wrong results.
    scripts: Path = Path("xputriage-scripts")
    # Where `kernel` writes a folder for each cause.
    bundles: Path | None = None


def find_python(name: str) -> str:
    """Return the absolute path of an interpreter.

    Links are not resolved, since a virtual environment's Python is one.
    """
    program = name
    if name.startswith("~"):
        program = str(Path(name).expanduser())
    path = shutil.which(program)
    if path is None:
        raise XputriageError(
            f"--python {name}: no such program. Name an interpreter, such as .venv/bin/python."
        )
    return str(Path(path).absolute())


def make_device_mask(target: Target) -> dict[str, str]:
    """Return the variables that hide the other GPUs from a test, if one GPU was chosen."""
    if target.number is None or target.kind not in _MASK_VARIABLES:
        return {}

    selector = os.environ.get(SELECTOR)
    if target.kind == "xpu" and selector:
        # The selector counts the GPUs that the mask leaves, so a narrower mask could hide them all.
        selected = [position for position in range(_MAX_GPUS) if is_selected(position, selector)]
        if target.number >= len(selected):
            raise NotRunnableError(f"There is no {target} under {SELECTOR}={selector}.")
        return {SELECTOR: f"level_zero:{selected[target.number]}"}

    variable = _MASK_VARIABLES[target.kind]
    mask = os.environ.get(variable)
    if not mask:
        return {variable: str(target.number)}
    visible = mask.split(",")
    if target.kind == "xpu":
        # Unlike CUDA, the driver keeps the GPUs in its own order.
        visible = sorted({gpu.strip() for gpu in visible}, key=_parse_numbers)
    if target.number >= len(visible):
        raise NotRunnableError(f"There is no {target} under {variable}={','.join(visible)}.")
    return {variable: visible[target.number]}


def _parse_numbers(mask_entry: str) -> list[int]:
    return [int(number) for number in re.findall("[0-9]+", mask_entry)]
