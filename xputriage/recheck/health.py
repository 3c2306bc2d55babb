"""Tells `xputriage run` and `xputriage bisect` whether the GPU that tests use still works."""

import time
from pathlib import Path
from typing import Literal

from xputriage.recheck.attempt import ProbeRunner
from xputriage.recheck.case import ProbeCase, run_check
from xputriage.recheck.checks import check_device
from xputriage.recheck.request import Target
from xputriage.recorder.machine import GPU_VARIABLES
from xputriage.rules import RuleSet

# A GPU that is being reset fails a probe, and then works again.
_SECONDS_TO_RECOVER = 2
# Journals store these words.
GpuState = Literal["healthy", "sick", "unknown"]


class GpuHealth:
    """Probes GPUs, and remembers which of them have worked."""

    def __init__(self) -> None:
        # The kind of device, for each mask that has passed a probe.
        self._kinds: dict[str, str] = {}

    def check(self, python: str, mask: str, rules: RuleSet, scratch: Path) -> tuple[GpuState, str]:
        """Probe a GPU, and return its state with a sentence on what was seen.

        `mask` is as `recorder.machine.identify_card` gives it.
        """
        state, detail = self._probe(python, mask, rules, scratch)
        if state == "sick":
            time.sleep(_SECONDS_TO_RECOVER)
            state, detail = self._probe(python, mask, rules, scratch)
        return state, detail

    def _probe(self, python: str, mask: str, rules: RuleSet, scratch: Path) -> tuple[GpuState, str]:
        has_worked = mask in self._kinds
        kinds = ["xpu", "cuda"]
        if has_worked:
            kinds = [self._kinds[mask]]
        runner = ProbeRunner(python, None, scratch, _parse_mask(mask))
        details = []
        for kind in kinds:
            result = run_check(check_device, ProbeCase(runner, Target(kind, 0), rules))
            if result.outcome == "refuted":
                self._kinds[mask] = kind
                return "healthy", result.detail
            # A GPU that worked earlier in this run and is not found has left the bus.
            is_gone = has_worked and result.attempt and result.attempt.notes.get("no_device")
            if result.outcome == "confirmed" or is_gone:
                return "sick", result.detail
            details.append(result.detail)
        return "unknown", details[0]


def _parse_mask(mask: str) -> dict[str, str]:
    environment = {}
    for assignment in mask.split():
        name, _, value = assignment.partition("=")
        if name in GPU_VARIABLES:
            environment[name] = value
    return environment
