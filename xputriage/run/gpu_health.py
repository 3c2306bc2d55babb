"""Probes a GPU after a crash or a lost device, and remembers which ones are unhealthy."""

import threading
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from xputriage.readers.journal.recording import format_gpu_name
from xputriage.recheck.health import GpuHealth
from xputriage.recorder.journal import Journal
from xputriage.rules import RuleSet


class Gpu(NamedTuple):
    """A GPU as a test process sees it."""

    host: str
    # The variables that choose it, as `recorder.machine.identify_card` gives them.
    card: str
    # The interpreter that ran the tests.
    python: str


class GpuMonitor:
    """The health of a run's GPUs. Each probe goes into the run's journal."""

    def __init__(
        self, journal: Journal, rules: RuleSet, scratch: Path, notify: Callable[[str], None]
    ) -> None:
        self._journal = journal
        self._rules = rules
        self._scratch = scratch
        self._notify = notify
        self._health = GpuHealth()
        self.unhealthy_cards: set[str] = set()
        self._absent_cards: set[str] = set()
        # When each GPU first came under suspicion since it was last probed.
        self._suspected_since: dict[Gpu, float] = {}
        self._probe_lock = threading.Lock()

    def suspect(self, gpu: Gpu, since: float) -> None:
        """Mark a GPU for a probe. If it is unhealthy, failures from `since` on are its fault."""
        self._suspected_since[gpu] = min(since, self._suspected_since.get(gpu, since))

    def probe_suspects(self, round_number: int) -> None:
        """Probe every GPU that is under suspicion."""
        for gpu in list(self._suspected_since):
            self.probe(gpu, round_number)

    def probe(self, gpu: Gpu, round_number: int) -> None:
        """Probe a GPU, if it is under suspicion and is not known to be unhealthy or absent."""
        with self._probe_lock:
            since = self._suspected_since.pop(gpu, None)
            if since is None or gpu.card in self.unhealthy_cards | self._absent_cards:
                return
            health, detail = self._health.check(gpu.python, gpu.card, self._rules, self._scratch)
            self._journal.event(
                "probe",
                host=gpu.host,
                card=gpu.card,
                round=round_number,
                health=health,
                detail=detail,
                since=since,
            )
            name = format_gpu_name(gpu.host, gpu.card)
            if health == "unknown":
                self._absent_cards.add(gpu.card)
                self._notify(f"There is no card to probe, so the run goes on. {detail}")
            elif health == "sick":
                self.unhealthy_cards.add(gpu.card)
                self._notify(f"A GPU is unhealthy, and gets no more tests: {name}. {detail}")
            else:
                self._notify(f"The card still works: {name}.")
