"""Probes a card after a death or a lost device, and remembers which cards are sick."""

import threading
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from xputriage.readers.journal.recording import name_card
from xputriage.recheck.health import Health
from xputriage.recorder.journal import Journal
from xputriage.rules import RuleSet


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
        self._health = Health()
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
            health, detail = self._health.of(card.python, card.mask, self._rules, self._scratch)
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
