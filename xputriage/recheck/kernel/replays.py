"""Has captured launches run again, on the device or in the interpreter, within a time limit."""

import math
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Literal

from xputriage.recheck.attempt import ProbeRunner
from xputriage.recheck.kernel.capture import CapturedLaunch, Setting
from xputriage.recheck.request import Target

# For all the replays of one cause.
REPLAY_SECONDS = 600
# For one launch, and for all together. The programs that it has not reached by then are left out.
_INTERPRETER_SECONDS = 20
_ALL_INTERPRETER_SECONDS = 240
_SECONDS_PER_PROCESS = 60
_SECONDS_PER_JOB = 60
_INTERPRETER = Target("cpu")

# What the interpreter does otherwise than at first.
Change = Literal["", "order", "outside", "masked", "again"]


@dataclass(frozen=True)
class Replay:
    """What one replay showed."""

    notes: Mapping[str, Any]

    @property
    def error(self) -> str:
        """Why it has no result."""
        return str(self.notes.get("error", ""))

    @property
    def is_partial(self) -> bool:
        """Whether the interpreter had time for only some of the grid's programs."""
        return bool(self.notes.get("share", 1) < 1)

    @property
    def accesses(self) -> list[dict[str, Any]]:
        """The interpreter's loads and stores that leave their argument, one for each line."""
        return list(self.notes.get("outside", ()))

    def get_difference(self, other: Literal["recorded", "interpreted", "spread"]) -> float:
        """Return how far it is from the test's result, the interpreter's, or its own repeats.

        That is NaN, of which no comparison is true, where one side is missing.
        """
        return float(self.notes.get(other, [math.nan])[0])

    def describe_difference(self, other: Literal["recorded", "interpreted", "spread"]) -> str:
        """Return `` `dk` by 59% ``."""
        difference, argument = self.notes[other]
        if math.isinf(difference):
            return f"`{argument}` in its NaNs or infinities"
        return f"`{argument}` by {float(f'{100 * difference:.2g}'):g}%"


@dataclass
class ReplayRunner:
    """Replays the launches of one cause."""

    python: str
    target: Target
    environment: Mapping[str, str]
    scratch: Path
    seconds_left: float
    announce: Callable[[str], object] = field(repr=False)

    def interpret(self, launches: Sequence[CapturedLaunch], change: Change = "") -> list[Replay]:
        """Run each launch in the interpreter."""
        seconds = min(_INTERPRETER_SECONDS, _ALL_INTERPRETER_SECONDS / max(len(launches), 1))
        job = {"change": change, "seconds": seconds}
        jobs = [{"folder": str(launch.folder), **job} for launch in launches]
        return self._run(_INTERPRETER, jobs)

    def repeat(self, launches: Sequence[CapturedLaunch], repeats: int) -> list[Replay]:
        """Run each launch on the device, and then up to `repeats` times more."""
        jobs = [_make_job(launch, Setting(), repeats=repeats) for launch in launches]
        return self._run(self.target, jobs)

    def vary(self, launch: CapturedLaunch, settings: Sequence[Setting]) -> list[Replay]:
        """Run a launch on the device with each setting, three times."""
        return self._run(self.target, [_make_job(launch, each, repeats=2) for each in settings])

    def save_expected(self, launch: CapturedLaunch, setting: Setting) -> None:
        """Leave the result of a setting in the launch's folder, as `expected.pt`."""
        self._run(self.target, [_make_job(launch, setting, save_as="expected")])

    def build(self, launch: CapturedLaunch, cache: Path) -> None:
        """Compile a kernel with an empty cache, which then has each stage that was reached."""
        self._run(self.target, [_make_job(launch, Setting(), cache=str(cache))])

    def _run(self, target: Target, jobs: Sequence[Mapping[str, Any]]) -> list[Replay]:
        replays: list[Replay] = []
        # After a fault or a crash, a new process takes the jobs that are left.
        while len(replays) < len(jobs) and self.seconds_left > 0:
            pending = jobs[len(replays) :]
            seconds = min(self.seconds_left, _SECONDS_PER_PROCESS + _SECONDS_PER_JOB * len(pending))
            runner = ProbeRunner(self.python, math.ceil(seconds), self.scratch, self.environment)
            started = time.monotonic()
            attempt = runner.run("replay", target, jobs=pending)
            self.seconds_left -= time.monotonic() - started
            notes = attempt.notes
            done = [Replay(notes[f"job {n}"]) for n in range(len(pending)) if f"job {n}" in notes]
            if notes.get("running") is not None:
                done.append(Replay({"error": attempt.ending.describe()}))
            elif not done:
                error = notes.get("missing") or f"the replay {attempt.summary}"
                done = [Replay({"error": error, "is_not_run": True})] * len(pending)
            replays += done
        out_of_time = Replay({"error": "the time for replays ran out", "is_not_run": True})
        return replays + [out_of_time] * (len(jobs) - len(replays))


def _make_job(launch: CapturedLaunch, setting: Setting, **details: object) -> dict[str, Any]:
    job = {"folder": str(launch.folder), "setting": asdict(setting)}
    return job | {"repeats": 0, "save_as": "", "cache": ""} | details
