"""Runs a probe program in a process of its own, and reads the notes that it left."""

import json
import re
import tempfile
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from xputriage.messages.status_codes import LEVEL_ZERO, OPENCL, get_code_by_value
from xputriage.model.report import Execution
from xputriage.recheck.probes.notes import ARGUMENTS_FILE, NOTES_FILE
from xputriage.recheck.request import Target
from xputriage.recheck.trials import TEST_SECONDS
from xputriage.util.children import ChildExit, run_child
from xputriage.util.files import read_text, write_text
from xputriage.util.secrets import mask_data
from xputriage.util.text import fit_on_line

# A call to the driver needs about a second. The other programs import torch or run a compiler.
DRIVER_SECONDS = 30
PROBE_SECONDS = 120
_SECONDS_BY_PROGRAM = {
    "spirv_kernel": DRIVER_SECONDS,
    "physical_memory": DRIVER_SECONDS,
    "ipc_handle": DRIVER_SECONDS,
    "accuracy": TEST_SECONDS,
}
_LAUNCHER = Path(__file__).parent / "probes" / "launch.py"
_FAILED_CALL = re.compile(r"\b(?P<prefix>ze|cl)[A-Z]\w+ returned (?P<status>0x[0-9a-f]{8}|-\d+)")
_APIS_BY_PREFIX = {"ze": LEVEL_ZERO, "cl": OPENCL}
_FAILURES_BY_STAGE = {
    "start": "failed before reaching the device",
    "open": "failed while opening the device",
    "build": "failed in the build",
    "record": "failed while recording the graph",
    "launch": "failed at launch",
}
_BAD_RESULTS = {
    "wrong": "ran and gave a wrong result",
    "unwritten": "was built and launched, but its result was never written",
}


@dataclass(frozen=True)
class ProbeAttempt:
    """One run of one probe program."""

    # What the program noted, up to its end or its death.
    notes: Mapping[str, Any]
    ending: ChildExit

    @property
    def stage(self) -> str:
        """The last of start, open, query, build, record and launch that it began."""
        return str(self.notes.get("stage", ""))

    @property
    def is_correct(self) -> bool:
        """Whether it ran to its end and gave the right result."""
        return self.notes.get("result") == "right"

    @property
    def is_only_built(self) -> bool:
        """Whether a simulated device took the kernel. Such a device runs none."""
        return self.notes.get("result") == "unwritten" and bool(self.notes.get("simulated"))

    @property
    def has_timed_out(self) -> bool:
        return self.ending.status is None and "finished" not in self.notes

    @property
    def has_reached_kernel(self) -> bool:
        """Whether the device was open, so that the kernel is to blame for any failure."""
        return self.stage in ("build", "launch")

    @property
    def is_refused(self) -> bool:
        """Whether an error or the death of the process, not a hang, kept it from a result."""
        return "result" not in self.notes and not self.has_timed_out

    @property
    def is_kernel_refused(self) -> bool:
        return self.is_refused and self.has_reached_kernel

    @property
    def error(self) -> str:
        """What was raised, or else all that the process printed."""
        raised = str(self.notes.get("error", ""))
        return _FAILED_CALL.sub(_append_status_name, raised) or self.ending.output

    @property
    def device(self) -> str:
        """The name that the device gives itself; empty if none was opened."""
        name = fit_on_line(str(self.notes.get("device", "")), 100)
        if name and self.notes.get("simulated"):
            return f"{name} (simulated)"
        if self.notes.get("interpreted"):
            return "CPU (Triton's interpreter)"
        return name

    @property
    def execution(self) -> Execution:
        """How far its kernel got."""
        if self.stage == "launch" and self.notes.get("result") in ("right", "wrong"):
            return "ran"
        if self.stage in ("record", "launch"):
            return "built"
        if self.device:
            return "queried"
        return "nothing"

    @property
    def summary(self) -> str:
        """What happened, as the rest of a sentence: `failed in the build: ...`."""
        if self.is_only_built:
            return "was built but not run, as a simulated GPU runs nothing"
        if "result" in self.notes:
            return _BAD_RESULTS.get(self.notes["result"], "ran and gave the right result")
        failure = _FAILURES_BY_STAGE.get(self.stage, "failed")
        if "error" in self.notes:
            return f"{failure}: {fit_on_line(self.error, 240).rstrip('.')}"
        last_line = fit_on_line(self.ending.output.rpartition("\n")[2], 200)
        if last_line:
            return f'{failure}: {self.ending.describe()} after printing "{last_line}"'
        return f"{failure}: {self.ending.describe()}"


class ProbeRunner:
    """Runs probe programs in `python`. Equal attempts, such as a shared control, run once."""

    def __init__(
        self,
        python: str,
        seconds: float | None,
        folder: Path,
        environment: Mapping[str, str] | None = None,
    ) -> None:
        self.python = python
        self._seconds = seconds
        self._folder = folder
        self._environment = environment
        self._attempts: dict[tuple[str, str], ProbeAttempt] = {}

    def run(self, program: str, target: Target, **arguments: object) -> ProbeAttempt:
        """Run one of the programs that `probes/launch.py` lists."""
        arguments_json = json.dumps({"kind": target.kind, "index": target.number or 0, **arguments})
        key = (program, arguments_json)
        if key not in self._attempts:
            self._attempts[key] = self._launch(program, arguments_json)
        return self._attempts[key]

    def _launch(self, program: str, arguments_json: str) -> ProbeAttempt:
        folder = Path(tempfile.mkdtemp(dir=self._folder))
        write_text(folder / ARGUMENTS_FILE, arguments_json)
        command = [self.python, str(_LAUNCHER), program, str(folder)]
        seconds = self._seconds or _SECONDS_BY_PROGRAM.get(program, PROBE_SECONDS)
        ending = run_child(command, folder / "output", seconds, self._environment)
        return ProbeAttempt(read_notes(folder), ending)


def read_notes(folder: Path) -> dict[str, Any]:
    """Return what a program noted in its folder."""
    path = folder / NOTES_FILE
    if not path.exists():
        return {}
    notes: dict[str, Any] = {}
    for line in read_text(path).splitlines():
        # A process that was killed can leave half a line.
        with suppress(ValueError):
            notes.update(mask_data(json.loads(line)))
    return notes


def _append_status_name(call: re.Match[str]) -> str:
    code = get_code_by_value(_APIS_BY_PREFIX[call["prefix"]], int(call["status"], 0))
    if not code:
        return call[0]
    return f"{call[0]} ({code.name})"
