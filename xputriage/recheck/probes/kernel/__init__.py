"""The programs of the `kernel` probe.

`capture` is a pytest plugin, which has `saving` put each Triton launch in a folder, with the module
that `source` writes. `replay` runs such a launch again, on the device or in `interpreter`. A bundle
carries those two, so they import nothing else of ours. `run_replay` does a list of replays.
"""

import os
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from ..notes import note
from ..torch_programs import import_package, open_device

_SECONDS_OF_REPEATS = 3


def run_replay(kind: str, index: int, jobs: list[dict[str, Any]]) -> None:
    """Do each job on the device, or for `cpu` in the interpreter, and note its result."""
    os.environ["TRITON_INTERPRET"] = str(int(kind == "cpu"))
    device = open_device(kind, index)
    import_package("triton")
    from .replay import SavedLaunch, synchronize

    do_job: Callable[..., dict[str, Any]] = _interpret
    if kind != "cpu":
        do_job = partial(_launch, device)
    note(stage="launch")
    for number, job in enumerate(jobs):
        note(running=number)
        try:
            result = do_job(SavedLaunch(Path(job["folder"])), job)
        except Exception as error:
            result = describe_error(error)
        note(**{f"job {number}": result}, running=None)
        # After a fault this raises, and a new process takes the other jobs.
        synchronize(device)


def describe_error(error: BaseException) -> dict[str, Any]:
    """Return an error as notes hold it. Triton's overruns say what they need, and the limit."""
    # Triton wraps an error once for each function that it passes.
    cause = error
    while cause.__cause__:
        cause = cause.__cause__
    lines = str(cause).strip().splitlines() or [""]
    if hasattr(cause, "node"):
        # The front end's error quotes the source first.
        lines.reverse()
    return {
        "error": f"{type(cause).__name__}: {lines[0]}"[:500],
        "error_types": [kind.__name__ for kind in (*type(error).__mro__, *type(cause).__mro__)],
        "required": getattr(error, "required", None),
        "limit": getattr(error, "limit", None),
    }


def _interpret(launch: Any, job: dict[str, Any]) -> dict[str, Any]:
    from .interpreter import interpret

    outputs, result = interpret(launch, job["change"], job["seconds"])
    is_partial = result["share"] < 1
    if not job["change"]:
        launch.save_outputs("interpreted", outputs, is_partial)
        return result | _compare(launch, outputs, is_partial, "recorded")
    return result | _compare(launch, outputs, is_partial, "interpreted")


def _launch(device: Any, launch: Any, job: dict[str, Any]) -> dict[str, Any]:
    if job["cache"]:
        os.environ["TRITON_CACHE_DIR"] = job["cache"]
        launch.build(device)
        return {}
    run = launch.prepare(device, job["setting"])
    outputs = run()
    result = _compare(launch, outputs, False, "recorded", "interpreted")
    if job["save_as"]:
        launch.save_outputs(job["save_as"], outputs)
    deadline = time.monotonic() + _SECONDS_OF_REPEATS
    spreads: list[tuple[float, str]] = []
    while len(spreads) < job["repeats"] and (len(spreads) < 2 or time.monotonic() < deadline):
        spreads.append(launch.compare(run(), outputs))
    if spreads:
        result.update(spread=max(spreads), replays=len(spreads) + 1)
    return result


def _compare(launch: Any, outputs: Any, is_partial: bool, *names: str) -> dict[str, Any]:
    differences = {}
    for name in names:
        if (launch.folder / f"{name}.pt").exists():
            other, other_is_partial = launch.load_outputs(name)
            differences[name] = launch.compare(outputs, other, is_partial, other_is_partial)
    return differences
