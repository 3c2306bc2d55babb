"""One run of one probe program, and the bench that runs them."""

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

DRIVER_SECONDS, PROBE_SECONDS = 30, 120
_SECONDS = {
    # These need about a second; the others import torch or run a compiler.
    **dict.fromkeys(("spirv_kernel", "physical_memory", "ipc_handle"), DRIVER_SECONDS),
    "accuracy": TEST_SECONDS,
}
_LAUNCHER = Path(__file__).parent / "probes" / "launch.py"
_RETURNED = re.compile(r"\b(ze|cl)[A-Z]\w+ returned (0x[0-9a-f]{8}|-\d+)")
_STAGES = {
    "start": "before reaching the device",
    "open": "while opening the device",
    "build": "in the build",
    "record": "while recording the graph",
    "launch": "at launch",
}
_RESULTS = {
    "wrong": "ran and gave a wrong result",
    "unwritten": "was built and launched, but its result was never written",
}


def _with_name(returned: re.Match[str]) -> str:
    code = get_code_by_value(LEVEL_ZERO if returned[1] == "ze" else OPENCL, int(returned[2], 0))
    return f"{returned[0]} ({code.name})" if code else returned[0]


@dataclass(frozen=True)
class Attempt:
    # What the program noted, up to its end or its death.
    notes: Mapping[str, Any]
    ending: ChildExit

    @property
    def stage(self) -> str:
        """The last of start, open, query, build, record and launch that it began."""
        return str(self.notes.get("stage", ""))

    @property
    def worked(self) -> bool:
        return self.notes.get("result") == "right"

    @property
    def only_built(self) -> bool:
        """Whether a simulated device took the kernel; such a device runs none."""
        return self.notes.get("result") == "unwritten" and bool(self.notes.get("simulated"))

    @property
    def timed_out(self) -> bool:
        return self.ending.status is None and "finished" not in self.notes

    @property
    def refused(self) -> bool:
        """Whether an error or the death of the process, not a hang, kept it from a result."""
        return "result" not in self.notes and not self.timed_out

    @property
    def kernel_refused(self) -> bool:
        """Whether it was refused once the device was open, so that the kernel is to blame."""
        return self.refused and self.stage in ("build", "launch")

    @property
    def error(self) -> str:
        """What was raised, or else all that the process printed."""
        return _RETURNED.sub(_with_name, str(self.notes.get("error", ""))) or self.ending.output

    @property
    def device(self) -> str:
        name = fit_on_line(str(self.notes.get("device", "")), 100)
        if name and self.notes.get("simulated"):
            return f"{name} (simulated)"
        return "CPU (Triton's interpreter)" if self.notes.get("interpreted") else name

    @property
    def execution(self) -> Execution:
        if self.stage == "launch" and self.notes.get("result") in ("right", "wrong"):
            return "ran"
        if self.stage in ("record", "launch"):
            return "built"
        return "queried" if self.device else "nothing"

    @property
    def story(self) -> str:
        """What became of it, to follow a subject: `failed in the build: ...`."""
        if self.only_built:
            return "was built but not run, as a simulated GPU runs nothing"
        if "result" in self.notes:
            return _RESULTS.get(self.notes["result"], "ran and gave the right result")
        failed = f"failed {_STAGES.get(self.stage, '')}".strip()
        if "error" in self.notes:
            return f"{failed}: {fit_on_line(self.error, 240).rstrip('.')}"
        last = fit_on_line(self.ending.output.rpartition("\n")[2], 200)
        return f"{failed}: {self.ending.describe()}" + (f' after printing "{last}"' if last else "")


class ProbeRunner:
    """Runs probe programs in `python`. Equal attempts, such as a shared control, run once."""

    def __init__(
        self,
        python: str,
        seconds: float | None,
        folder: Path,
        environment: Mapping[str, str] | None = None,
    ) -> None:
        self.python, self._environment = python, environment
        self._seconds = seconds
        self._folder = folder
        self._done: dict[tuple[str, str], Attempt] = {}

    def new_folder(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self._folder))

    def run(self, program: str, target: Target, **arguments: object) -> Attempt:
        key = program, json.dumps({"kind": target.kind, "index": target.number or 0, **arguments})
        if key not in self._done:
            folder = self.new_folder()
            write_text(folder / ARGUMENTS_FILE, key[1])
            command = [self.python, str(_LAUNCHER), program, str(folder)]
            usual = _SECONDS.get(program, PROBE_SECONDS)
            ending = run_child(
                command, folder / "output", self._seconds or usual, self._environment
            )
            self._done[key] = Attempt(_read_notes(folder / NOTES_FILE), ending)
        return self._done[key]


def _read_notes(path: Path) -> dict[str, Any]:
    notes: dict[str, Any] = {}
    for line in read_text(path).splitlines() if path.exists() else ():
        # A process that was killed can leave half a line.
        with suppress(ValueError):
            notes.update(mask_data(json.loads(line)))
    return notes
