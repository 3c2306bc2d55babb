"""The other settings to try for a kernel: those that expose a miscompile, and those that fit."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from xputriage.recheck.kernel.capture import CapturedLaunch, Setting
from xputriage.recheck.kernel.replays import Replay, ReplayRunner

_DEFAULT_WARPS = 4
_DEFAULT_STAGES = {"xpu": 2, "cuda": 3}
_MAX_WARPS = 32
# What each back end can build otherwise, beside LLVM's optimiser.
_BUILDS = {
    "xpu": (
        Setting({"grf_mode": "256"}),
        Setting(variables={"TRITON_INTEL_DISABLE_IGC_OPT": "1"}),
    ),
    "cuda": (Setting(variables={"DISABLE_PTXAS_OPT": "1"}),),
}
_MAX_BUILDS = 30
_BUILDS_PER_PROCESS = 4
# Memory does not shrink by quite the product of what each change saves alone.
_ESTIMATE_ERROR = 1.25


def list_other_builds(launch: CapturedLaunch, kind: str) -> list[Setting]:
    """Return settings that must not change a kernel's result, the easiest to adopt first."""
    warps, stages = _get_warps_and_stages(launch, kind)
    other_warps = [count for count in (warps // 2, 2 * warps) if 1 <= count <= _MAX_WARPS]
    settings = [Setting({"num_warps": count}) for count in other_warps]
    settings.append(Setting({"num_stages": next(count for count in (1, 2) if count != stages)}))
    settings += [*_BUILDS.get(kind, ()), Setting(variables={"DISABLE_LLVM_OPT": "1"})]
    # A kernel that reads one of these as a constant may compute something else with it.
    return [each for each in settings if each.values.keys().isdisjoint(launch.facts["constants"])]


def _get_warps_and_stages(launch: CapturedLaunch, kind: str) -> tuple[int, int]:
    warps = launch.facts["warps"] or _DEFAULT_WARPS
    return warps, launch.facts["stages"] or _DEFAULT_STAGES.get(kind, 2)


class Fit(NamedTuple):
    """A setting that builds and runs."""

    setting: Setting
    # Whether it computes what the original would; None where the interpreter cannot say.
    is_right: bool | None


def find_nearest_fit(launch: CapturedLaunch, replayer: ReplayRunner) -> tuple[Fit | None, int]:
    """Return the setting with the fewest halvings that runs, and how many settings were tried.

    One that keeps the result is preferred: a constant may be the data's size and not the tile's.
    """
    candidates = sorted(_list_smaller_settings(launch, replayer.target.kind), key=lambda c: c[0])
    # For each change that was built alone, the share of the need that is left.
    shares: dict[tuple[str, object], float] = {}
    wrong: list[Fit] = []
    tried = 0
    while tried < _MAX_BUILDS:
        candidates = [each for each in candidates if _may_help(launch, each[1], shares, wrong)]
        if not candidates:
            break
        nearest = [setting for distance, setting in candidates if distance == candidates[0][0]]
        batch = nearest[:_BUILDS_PER_PROCESS]
        del candidates[: len(batch)]
        tried += len(batch)
        for setting, replay in zip(batch, replayer.vary(launch, batch), strict=True):
            if not replay.error:
                fit = Fit(setting, _is_right(launch, replay))
                if fit.is_right is not False:
                    return fit, tried
                wrong.append(fit)
            elif len(setting.values) == 1 and replay.notes.get("limit") == launch.facts["limit"]:
                (change,) = setting.values.items()
                required = replay.notes.get("required") or 1
                shares[change] = required / (launch.facts["required"] or 1)
    return next(iter(wrong), None), tried


def _list_smaller_settings(launch: CapturedLaunch, kind: str) -> Iterator[tuple[int, Setting]]:
    """Yield each setting with its distance in steps. Those that keep the tile come first."""
    warps, stages = _get_warps_and_stages(launch, kind)
    options: list[tuple[int, dict[str, int | str]]] = [(0, {})]
    options += [(stages - fewer, {"num_stages": fewer}) for fewer in range(stages - 1, 0, -1)]
    options += [(n, {"num_warps": warps >> n}) for n in range(1, warps.bit_length())]
    if kind == "xpu":
        # More warps, or more registers, leave less to spill into scratch memory.
        options += [(1, {"num_warps": 2 * warps}), (1, {"grf_mode": "256"})]
    tiles: list[tuple[dict[str, int], Sequence[int]]] = [({}, ()), *launch.facts.get("tiles", ())]
    sizes = launch.facts["constants"]
    for tile, grid in tiles:
        halvings = sum(int(math.log2(int(sizes[name]) // size)) for name, size in tile.items())
        for steps, values in options:
            if halvings or steps:
                yield halvings + steps, Setting({**tile, **values}, grid=grid)


def _may_help(
    launch: CapturedLaunch,
    setting: Setting,
    shares: dict[tuple[str, object], float],
    wrong: list[Fit],
) -> bool:
    """Return False for a setting that the earlier builds show to be too large still, or wrong."""
    for fit in wrong:
        constants = fit.setting.values.keys() & launch.facts["constants"].keys()
        if constants and constants <= setting.values.keys():
            return False
    known = [shares[change] for change in setting.values.items() if change in shares]
    if len(setting.values) == 1 or not launch.facts["required"]:
        return True
    if any(share >= 1 for share in known):
        return False
    if len(known) < len(setting.values):
        return True
    estimate = launch.facts["required"] * math.prod(known)
    return bool(estimate <= _ESTIMATE_ERROR * launch.facts["limit"])


def _is_right(launch: CapturedLaunch, replay: Replay) -> bool | None:
    difference = replay.get_difference("interpreted")
    if math.isnan(difference):
        return None
    return difference <= launch.tolerance
