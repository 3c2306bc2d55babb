"""The command that runs a report's tests again. Nothing in a report is trusted."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

from xputriage.model.causes import Failure
from xputriage.model.results import is_placeholder
from xputriage.projects.checkout import find_source
from xputriage.projects.conventions import Project
from xputriage.recheck.request import Target
from xputriage.runners.commands import invocation
from xputriage.runners.shells import Invocation
from xputriage.support.text import one_line

# A report may set only PyTorch's test switches; LD_PRELOAD or PYTEST_ADDOPTS would run its code.
_SWITCH = re.compile(r"PYTORCH_(?:TEST|OPINFO)\w*=[\w,]{0,64}", re.ASCII)
_MASKS = {"xpu": "ZE_AFFINITY_MASK", "cuda": "CUDA_VISIBLE_DEVICES"}
_LONGEST_ID = 4000


class NotRunnable(Exception):
    """A test cannot be run again. The message says why."""


def command_for(failures: Sequence[Failure], project: Project, root: Path) -> Invocation:
    """Return one pytest command for failures of one suite, or raise `NotRunnable`."""
    first, ids = failures[0], [failure.id for failure in failures]
    for test_id in ids:
        if is_placeholder(test_id) or not test_id.isprintable() or len(test_id) > _LONGEST_ID:
            raise NotRunnable(f"'{one_line(test_id, 100)}' names no test.")
    switches = {k: v for k, v in first.environment.items() if _SWITCH.fullmatch(f"{k}={v}")}
    call = invocation(project, first.suite, ids, switches, root)
    # What counts is the path as pytest will read it, from its folder and up to any bracket.
    if call is None or not all(
        find_source(root, str(Path(call.folder, argument.partition("::")[0].partition("[")[0])))
        for argument in call.arguments[-len(ids) :]
    ):
        raise NotRunnable(
            f"{one_line(first.id, 100)} is in no file under {root}. "
            "Give --root the checkout of the project under test."
        )
    return call


def device_mask(target: Target) -> dict[str, str]:
    """Hide the other cards from a test, if one was chosen."""
    if target.number is None or target.kind not in _MASKS:
        return {}
    variable = _MASKS[target.kind]
    visible = os.environ.get(variable, "").split(",")
    if visible == [""]:
        return {variable: str(target.number)}
    if target.number >= len(visible):
        raise NotRunnable(f"There is no {target} under {variable}={','.join(visible)}.")
    return {variable: visible[target.number]}
