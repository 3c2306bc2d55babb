"""Whether the card that tests use still works."""

import time
from pathlib import Path
from typing import Literal

from xputriage.recheck.attempt import ProbeRunner
from xputriage.recheck.case import Case, Finding, Undecidable
from xputriage.recheck.checks import device
from xputriage.recheck.request import Target
from xputriage.recorder.machine import MASKS
from xputriage.rules import RuleSet

# A card that is being reset fails a probe, and then works again.
_SECONDS_TO_RECOVER = 2
State = Literal["healthy", "sick", "unknown"]


class Health:
    def __init__(self) -> None:
        # The kind of device, for each card that has passed a probe.
        self._kinds: dict[str, str] = {}

    def of(self, python: str, mask: str, rules: RuleSet, scratch: Path) -> tuple[State, str]:
        """`mask` is as `recorder.machine.card_of` gives it. The text says what was seen."""
        found = self._probe(python, mask, rules, scratch)
        if found[0] == "sick":
            time.sleep(_SECONDS_TO_RECOVER)
            return self._probe(python, mask, rules, scratch)
        return found

    def _probe(self, python: str, mask: str, rules: RuleSet, scratch: Path) -> tuple[State, str]:
        known = self._kinds.get(mask)
        findings = []
        for kind in (known,) if known else ("xpu", "cuda"):
            findings.append(finding := _check(python, mask, kind, rules, scratch))
            if finding.outcome == "refuted":
                self._kinds[mask] = kind
                return "healthy", finding.detail
            # A card that worked earlier in this run and is not found now has left the bus.
            is_gone = known and finding.attempt and finding.attempt.notes.get("no_device")
            if finding.outcome == "confirmed" or is_gone:
                return "sick", finding.detail
        return "unknown", findings[0].detail


def _check(python: str, mask: str, kind: str, rules: RuleSet, scratch: Path) -> Finding:
    masks = {name: value for name, _, value in (m.partition("=") for m in mask.split())}
    environment = {name: masks[name] for name in MASKS if name in masks}
    target = Target(kind, 0)
    try:
        return device.check(Case(ProbeRunner(python, None, scratch, environment), target, rules))
    except Undecidable as early:
        return early.finding
