"""Runs a failed test again with its Triton launches saved, and reads what was saved."""

import json
import os
import re
import shutil
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from xputriage.model.causes import Failure, Group
from xputriage.recheck.attempt import ProbeAttempt, read_notes
from xputriage.recheck.probes.notes import ARGUMENTS_FILE, FOLDER_VARIABLE
from xputriage.recheck.trials import Trial, TrialRunner
from xputriage.util.files import read_text, write_text
from xputriage.util.secrets import mask_data

_MAX_RUNS = 3
_MAX_LAUNCHES = 48
_MAX_LAUNCH_BYTES = 1 << 30
_MAX_TOTAL_BYTES = 4 << 30
# Kernels from Inductor's workers and caches come without their Python functions.
_INDUCTOR_VARIABLES = {"TORCHINDUCTOR_COMPILE_THREADS": "1", "TORCHINDUCTOR_FX_GRAPH_CACHE": "0"}
# The relative difference that rounding explains, by the coarsest type that a kernel names. A dot
# of float32 is done in TF32.
_TOLERANCES = {
    "float8": 0.05,
    "bfloat16": 0.01,
    r"float16|dot\(": 0.003,
    r"float|\d\.\d": 0.0001,
}


@dataclass(frozen=True)
class Setting:
    """Another way to launch a kernel."""

    # Constants and options, such as `num_warps`.
    values: Mapping[str, int | str] = field(default_factory=dict)
    variables: Mapping[str, str] = field(default_factory=dict)
    # Only where the constants change it.
    grid: Sequence[int] = ()

    def __str__(self) -> str:
        words = [f"{name}={value!r}" for name, value in self.values.items()]
        return ", ".join([*words, *(f"{name}={value}" for name, value in self.variables.items())])


@dataclass(frozen=True)
class CapturedLaunch:
    """A launch's folder, and the facts in its `launch.json`."""

    folder: Path
    facts: Mapping[str, Any] = field(compare=False)
    root: Path

    @property
    def name(self) -> str:
        return str(self.facts["name"])

    @property
    def location(self) -> str:
        """Where the kernel is defined."""
        if "origin" not in self.facts:
            return ""
        return self._format_place(*self.facts["origin"])

    @cached_property
    def source(self) -> str:
        return read_text(self.folder / "kernel.py")

    @cached_property
    def tolerance(self) -> float:
        """The relative difference between two of its results that rounding explains."""
        return next((v for word, v in _TOLERANCES.items() if re.search(word, self.source)), 0.0)

    @property
    def uses_atomics(self) -> bool:
        return "atomic_" in self.source

    def locate_line(self, line: int) -> tuple[str, str]:
        """Return the project's place of a line of `kernel.py`, and the statement there."""
        start, file, origin = max(each for each in self.facts["origins"] if each[0] <= line)
        statement = self.source.splitlines()[line - 1].strip()
        return self._format_place(file, origin + line - start), statement

    def _format_place(self, file: str, line: int) -> str:
        path = Path(file).resolve()
        if path.is_relative_to(self.root.resolve()):
            path = path.relative_to(self.root.resolve())
        return f"{path.as_posix().rpartition('site-packages/')[2]}:{line}"


@dataclass(frozen=True)
class Capture:
    """One run of the test."""

    trial: Trial
    # What the plugin noted of the device and the test's error.
    attempt: ProbeAttempt
    # Oldest first, without the autotuner's.
    launches: list[CapturedLaunch]
    # The launch that raised the test's error, or in which its process ended.
    failed: CapturedLaunch | None
    # The last launch that wrote a tensor which the failing statement names.
    compared: CapturedLaunch | None
    # Each launch whose tensors the autotuner had written to, with its inputs from before that.
    untuned: list[CapturedLaunch]

    @property
    def is_interpreted(self) -> bool:
        return bool(self.attempt.notes.get("interpreted"))


@dataclass(frozen=True)
class CaptureRunner:
    """Runs one failure's test, with the autotuner held to the failed run's configurations."""

    runner: TrialRunner
    group: Group
    failure: Failure
    scratch: Path

    def capture(self) -> Capture:
        """Run the test, and save its launches. A test that passes gets a few more chances."""
        pins = [asdict(launch) for launch in self.failure.kernels]
        for _ in range(_MAX_RUNS - 1):
            capture = self._run(_MAX_TOTAL_BYTES, pins)
            if capture.trial.result != "passes-alone" or not capture.launches:
                return capture
            shutil.rmtree(capture.launches[0].folder.parent)
        # The fault may lie in the tuning itself, which Triton skips for one configuration.
        return self._run(_MAX_TOTAL_BYTES, [])

    def try_setting(self, first: Capture, launch: CapturedLaunch, setting: Setting) -> Capture:
        """Run the test as it was captured, but with another setting for one kernel."""
        pins = [dict(each.facts) for each in (*first.launches, launch)]
        override = {**launch.facts, "values": setting.values}
        return self._run(0, pins, override, setting.variables)

    def _run(
        self,
        total_bytes: int,
        pins: list[dict[str, Any]],
        override: Mapping[str, Any] | None = None,
        variables: Mapping[str, str] | None = None,
    ) -> Capture:
        folder = Path(tempfile.mkdtemp(dir=self.scratch))
        limits = {"launches": _MAX_LAUNCHES, "launch_bytes": _MAX_LAUNCH_BYTES}
        plan = {**limits, "total_bytes": total_bytes, "pins": pins, "override": override}
        write_text(folder / ARGUMENTS_FILE, json.dumps(plan))
        plugins = filter(None, [os.environ.get("PYTEST_PLUGINS"), "xputriage_kernels"])
        environment = {
            **self.runner.environment,
            **_INDUCTOR_VARIABLES,
            FOLDER_VARIABLE: str(folder),
        }
        environment["PYTEST_PLUGINS"] = ",".join(plugins)
        if variables:
            environment.update(variables, TRITON_ALWAYS_COMPILE="1")
        trial = replace(self.runner, environment=environment).run_trial(self.group, [self.failure])

        notes = read_notes(folder)
        saved = {}
        for path in sorted(folder.glob("launch-*/launch.json")):
            # The process may have died while it wrote the file.
            with suppress(ValueError):
                facts = mask_data(json.loads(read_text(path)))
                saved[path.parent.name] = CapturedLaunch(path.parent, facts, self.runner.setup.root)
        failed = saved.get(notes.get("raised", ""))
        for launch in saved.values():
            if launch.facts["ending"] == "unfinished":
                failed = launch
        launches = [launch for launch in saved.values() if not launch.facts["is_tuning"]]
        compared = saved.get(notes.get("compared", ""))
        attempt = ProbeAttempt(notes, trial.ending)
        untuned = [launch for launch in saved.values() if "is_untuned" in launch.facts]
        return Capture(trial, attempt, launches, failed, compared, untuned)
