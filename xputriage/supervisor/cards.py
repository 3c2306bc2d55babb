"""Probes a card after a death or a lost device, and remembers which cards are sick."""

import re
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from xputriage.inputs.formats.journal.recording import name_card
from xputriage.recheck.attempt import Bench
from xputriage.recheck.case import Case, Finding, Undecidable
from xputriage.recheck.checks import device
from xputriage.recheck.request import Target
from xputriage.recorder.journal import Journal
from xputriage.recorder.machine import MASKS
from xputriage.rules import RuleSet

# A card that is being reset fails a probe, and then works again.
_SECONDS_TO_RECOVER = 2
_SELECTED = re.compile(r"ONEAPI_DEVICE_SELECTOR=level_zero:(\d{1,3})\b")


class Card(NamedTuple):
    host: str
    # As `recorder.machine.card_of` gives it.
    mask: str
    # The interpreter that ran the tests.
    python: str


class Cards:
    def __init__(
        self, journal: Journal, rules: RuleSet, scratch: Path, say: Callable[[str], None]
    ) -> None:
        self._journal, self._rules, self._scratch, self._say = journal, rules, scratch, say
        self.sick: set[str] = set()
        # The kind of device, for each card that has passed a probe.
        self._kinds: dict[str, str] = {}
        self._absent: set[str] = set()
        # When each card first came under suspicion since it was last probed.
        self._suspected: dict[Card, float] = {}
        self._probing = threading.Lock()

    def suspect(self, card: Card, since: float) -> None:
        self._suspected[card] = min(since, self._suspected.get(card, since))

    def probe_suspects(self, round_number: int) -> None:
        for card in list(self._suspected):
            self.probe(card, round_number)

    def probe(self, card: Card, round_number: int) -> None:
        with self._probing:
            since = self._suspected.pop(card, None)
            if since is None or card.mask in self.sick | self._absent:
                return
            health, detail = self._health(card)
            if health == "sick":
                time.sleep(_SECONDS_TO_RECOVER)
                health, detail = self._health(card)
            where = {"host": card.host, "card": card.mask, "round": round_number}
            self._journal.event("probe", **where, health=health, detail=detail, since=since)
            name = name_card(card.host, card.mask)
            if health == "unknown":
                self._absent.add(card.mask)
                self._say(f"There is no card to probe, so the run goes on. {detail}")
            elif health == "sick":
                self.sick.add(card.mask)
                self._say(f"A card is sick, and gets no more tests: {name}. {detail}")
            else:
                self._say(f"The card still works: {name}.")

    def _health(self, card: Card) -> tuple[str, str]:
        known = self._kinds.get(card.mask)
        findings = []
        for kind in (known,) if known else ("xpu", "cuda"):
            findings.append(finding := self._check(card, kind))
            if finding.outcome == "refuted":
                self._kinds[card.mask] = kind
                return "healthy", finding.detail
            # A card that worked earlier in this run and is not found now has left the bus.
            is_gone = known and finding.attempt and finding.attempt.notes.get("no_device")
            if finding.outcome == "confirmed" or is_gone:
                return "sick", finding.detail
        return "unknown", findings[0].detail

    def _check(self, card: Card, kind: str) -> Finding:
        masks = {name: value for name, _, value in (m.partition("=") for m in card.mask.split())}
        environment = {name: masks[name] for name in MASKS if name in masks}
        # Level Zero itself ignores SYCL's selector.
        selected = _SELECTED.search(card.mask) if kind == "xpu" else None
        target = Target(kind, int(selected[1]) if selected else 0)
        bench = Bench(card.python, None, self._scratch, environment)
        try:
            return device.check(Case(bench, target, self._rules))
        except Undecidable as early:
            return early.finding
