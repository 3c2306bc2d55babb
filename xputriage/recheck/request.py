"""What to re-check, and where."""

import os
import re
import shutil
import sys
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from xputriage.errors import XputriageError
from xputriage.model.causes import Fact
from xputriage.recheck.probes.numbering import SELECTOR, is_selected
from xputriage.recheck.trials import NotRunnable


class Target(NamedTuple):
    """A device as PyTorch spells it: `xpu`, `cuda:1`, `cpu`."""

    kind: str = "xpu"
    # None means the first, or to the `device` probe all of them.
    number: int | None = None

    @classmethod
    def parse(cls, text: str) -> "Target":
        found = re.fullmatch(r"([a-z]+)(?::([0-9]{1,3}))?", text.strip().lower())
        if not found:
            raise XputriageError(
                f"--on {text}: not a device. Write xpu, xpu:1, cpu or another PyTorch device."
            )
        return cls(found[1], int(found[2]) if found[2] else None)

    def __str__(self) -> str:
        return "cpu" if self.kind == "cpu" else f"{self.kind}:{self.number or 0}"


@dataclass(frozen=True)
class Request:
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


def find_python(name: str) -> str:
    """Return an absolute path. Links stay, since a virtual environment's Python is one."""
    found = shutil.which(str(Path(name).expanduser()) if name.startswith("~") else name)
    if found is None:
        raise XputriageError(
            f"--python {name}: no such program. Name an interpreter, such as .venv/bin/python."
        )
    return str(Path(found).absolute())


_MASKS = {"xpu": "ZE_AFFINITY_MASK", "cuda": "CUDA_VISIBLE_DEVICES"}


def device_mask(target: Target) -> dict[str, str]:
    """Hide the other cards from a test, if one was chosen."""
    if target.number is None or target.kind not in _MASKS:
        return {}
    if target.kind == "xpu" and (selector := os.environ.get(SELECTOR)):
        # It counts the cards that the mask leaves, so a narrower mask could hide them all.
        selected = [position for position in range(1000) if is_selected(position, selector)]
        if target.number >= len(selected):
            raise NotRunnable(f"There is no {target} under {SELECTOR}={selector}.")
        return {SELECTOR: f"level_zero:{selected[target.number]}"}
    variable = _MASKS[target.kind]
    visible = os.environ.get(variable, "").split(",")
    if visible == [""]:
        return {variable: str(target.number)}
    if target.kind == "xpu":
        # Unlike CUDA, the driver keeps the cards in its own order.
        cards = {card.strip() for card in visible}
        visible = sorted(cards, key=lambda card: [int(n) for n in re.findall("[0-9]+", card)])
    if target.number >= len(visible):
        raise NotRunnable(f"There is no {target} under {variable}={','.join(visible)}.")
    return {variable: visible[target.number]}
