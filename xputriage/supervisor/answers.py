"""What the recorders of one round are told: which tests are left, and when to leave a process."""

import threading
import time
from collections import Counter
from collections.abc import Mapping
from typing import Any

from xputriage.inputs.formats.journal.sessions import Session
from xputriage.messages.tracebacks import condense, without_frames
from xputriage.recorder.journal import Journal
from xputriage.rules import RuleSet
from xputriage.supervisor.cards import Card, Cards

# A broken driver can hang a process on its way out.
_SECONDS_TO_LEAVE = 120
_BROKEN = "xputriage: this error breaks the process, so the tests go on in a new one"
_SICK = "xputriage: a card is sick"
_NO_PROGRESS = "xputriage: a worker died before its first test"


class Round:
    def __init__(
        self,
        number: int,
        sessions: Mapping[str, Session],
        journal: Journal,
        rules: RuleSet,
        cards: Cards,
    ) -> None:
        self.number, self._sessions = number, sessions
        self._journal, self._rules, self._cards = journal, rules, cards
        self._commands: Counter[str] = Counter()
        # By a worker's controller and name.
        self._cards_of_workers: dict[tuple[str, str], Card] = {}
        # By the journal of each serial process that was told to leave and has not.
        self._deadlines: dict[str, float] = {}
        self._lock = threading.Lock()
        # A process was told to leave.
        self.has_left = False

    def is_overdue(self) -> bool:
        return any(deadline < time.monotonic() for deadline in list(self._deadlines.values()))

    def answer(self, asked: dict[str, Any]) -> dict[str, object]:
        question = asked["question"]
        if question == "died":
            return self._leave(self._after_death(asked))
        with self._lock:
            if question == "join":
                return self._join(asked)
            if question == "failed":
                return self._leave(self._after_failure(asked))
            if question == "opened":
                self._journal.event("opened", journal=asked["journal"])
            elif question == "ready":
                self._cards_of_workers[asked["controller"], asked["worker"]] = Card(*asked["card"])
            elif question == "closed":
                self._deadlines.pop(asked["journal"], None)
        return {}

    def _leave(self, why: str) -> dict[str, object]:
        self.has_left |= bool(why)
        return {"leave": why}

    def _join(self, asked: dict[str, Any]) -> dict[str, object]:
        if not (key := asked["session"]):
            # A script can start the same pytest command twice, under different variables.
            self._commands[asked["command"]] += 1
            key = f"{asked['command']}-{self._commands[asked['command']]}"
        told: dict[str, object] = {"session": key, "round": self.number}
        if session := self._sessions.get(key):
            told["done"], told["fatal"] = sorted(session.done()), sorted(session.fatal_files)
            told["failed"] = bool(session.fragment.faults)
        return told | {"sick": sorted(self._cards.sick)}

    def _after_failure(self, asked: dict[str, Any]) -> str:
        card = Card(*asked["card"])
        if card.mask in self._cards.sick:
            return _SICK
        raised = condense(asked["message"], asked["traceback"]).message
        found = self._rules.diagnose(raised, without_frames(asked["output"]), asked["test"])
        # A test that survives the loss of the device leaves it in doubt, whatever its rule says.
        if not (found and (found.rule.breaks_process or found.category == "device-lost")):
            return ""
        self._cards.suspect(card, asked["time"])
        if not asked["worker"]:
            self._deadlines[asked["journal"]] = time.monotonic() + _SECONDS_TO_LEAVE
        return _BROKEN

    def _after_death(self, asked: dict[str, Any]) -> str:
        """xdist waits for this before it replaces the worker."""
        card = self._cards_of_workers.get((asked["controller"], asked["worker"]))
        if card is None:
            # Its replacement would die in the same import, as often as xdist allows.
            return _NO_PROGRESS
        self._cards.suspect(card, asked["time"])
        self._cards.probe(card, self.number)
        return _SICK if card.mask in self._cards.sick else ""
