"""Writes a launch as a folder for a compiler or driver engineer, and checks that it reproduces."""

import json
import platform
import re
import shlex
import shutil
import sys
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from xputriage.errors import XputriageError
from xputriage.model.report import Recheck
from xputriage.recheck.kernel.capture import CapturedLaunch
from xputriage.recheck.kernel.replays import REPLAY_SECONDS, ReplayRunner
from xputriage.recheck.kernel.verdicts import WRONG_FACTOR, Finding, Symptom
from xputriage.recorder.machine import GPU_VARIABLES
from xputriage.util.children import ChildExit, run_child
from xputriage.util.files import read_text, write_text
from xputriage.util.secrets import mask_text

_PROGRAMS = Path(__file__).parent.parent / "probes" / "kernel"
_STAGES = (".ttir", ".ttgir", ".llir", ".spv", ".zebin", ".ptx", ".amdgcn", ".json")
_SCRIPT_RUNS = 3
_HOST_SECONDS = 20
_LARGE_REGISTERS = "-cl-intel-256-GRF-per-thread"
# What compute-runtime's form asks to be pasted, and a pattern for the lines that matter.
_HOST_COMMANDS = {
    "ls -ls /dev/dri": "",
    "lspci -vvv -k -d ::0300": "",
    "lspci -vvv -k -d ::0380": "",
    "uname -r": "",
    "cat /proc/cmdline": "",
    "cat /proc/modules": r"^(?:xe|i915|nvidia|drm)",
    "dpkg-query --show *igc* *gmm* *opencl* *level-zero* *ocloc* *libze*": r"\t\S",
}

_SCRIPT = '''"""Runs one launch of {name}. It exits with an error while the fault is there."""

import os
import sys
import time
from pathlib import Path

os.environ["TRITON_INTERPRET"] = "{interprets}"

import torch

from support.replay import SavedLaunch

launch = SavedLaunch(Path(__file__).parent)
device = torch.device("{device}")
{check}
print("The fault did not show.")
'''
_COMPARISON = """
if difference > {limit:g}:
    sys.exit(f"FAULT: {{argument}} has a relative difference of {{difference:.2g}} {versus}.")"""
_INTERPRET = "from support.interpreter import interpret\n\n"
_CHECKS: dict[Symptom, str] = {
    "": "launch.prepare(device, {{}})()",
    "error": 'print("Launching.", flush=True)\nlaunch.prepare(device, {{}})()',
    "result": (
        "# expected.pt is the result of {setting}, with which the interpreter agrees.\n"
        'expected, _ = launch.load_outputs("expected")\n'
        "difference, argument = launch.compare(launch.prepare(device, {{}})(), expected)"
        + _COMPARISON.replace("{versus}", "from the expected result")
    ),
    "replays": (
        "run = launch.prepare(device, {{}})\nfirst = run()\n"
        "difference, deadline = 0, time.monotonic() + 20\n"
        "while difference <= {limit:g} and time.monotonic() < deadline:\n"
        "    difference, argument = launch.compare(run(), first)"
        + _COMPARISON.replace("{versus}", "between two launches")
    ),
    "order": (
        f'{_INTERPRET}forwards, _ = interpret(launch, "", 600)\n'
        'backwards, _ = interpret(launch, "order", 600)\n'
        "difference, argument = launch.compare(forwards, backwards)"
        + _COMPARISON.replace("{versus}", "when the programs run in reverse")
    ),
    "bounds": (
        f'{_INTERPRET}_, found = interpret(launch, "", 60)\n'
        'for access in found["outside"]:\n'
        '    print("kernel.py:{{line}}: {{argument}}[{{element}}]".format(**access))\n'
        'if found["outside"]:\n'
        '    sys.exit("FAULT: the kernel leaves its arguments.")'
    ),
}


class Bundle(NamedTuple):
    """A bundle that was written."""

    folder: Path
    # In how many of `runs` its script showed the fault.
    reproduced: int
    runs: int


def write_bundle(
    folder: Path, finding: Finding, launch: CapturedLaunch, recheck: Recheck, replayer: ReplayRunner
) -> Bundle:
    """Fill a draft, run its script there, and move it to `folder`."""
    draft = Path(tempfile.mkdtemp(dir=replayer.scratch)) / "bundle"
    (draft / "support").mkdir(parents=True)
    replayer.seconds_left = REPLAY_SECONDS
    for name in ("replay.py", "interpreter.py"):
        shutil.copy(_PROGRAMS / name, draft / "support")
    write_text(draft / "support" / "__init__.py", "")
    if finding.symptom == "result" and finding.setting:
        replayer.save_expected(launch, finding.setting)
    for name in ("kernel.py", "inputs.pt", "expected.pt"):
        if (launch.folder / name).exists():
            shutil.copy(launch.folder / name, draft)
    kept = ("name", "grid", "warps", "stages", "constants", "variables", "storages")
    facts = {name: launch.facts[name] for name in kept}
    write_text(draft / "launch.json", json.dumps(facts, indent=2) + "\n")
    write_text(draft / "repro.py", _format_script(finding, launch, replayer.target.kind))

    builds: list[str] = []
    if replayer.target.kind != "cpu":
        replayer.announce(f"building {launch.name} for its IR")
        cache = draft.with_name("cache")
        replayer.build(launch, cache)
        builds = copy_stages(cache, draft / "ir", str(recheck.facts.get("device_id", "")))

    endings = []
    if finding.symptom:
        replayer.announce("running the bundle's repro.py")
        endings = [_run_script(draft, replayer) for _ in range(_SCRIPT_RUNS)]
    failed = [ending for ending in endings if _shows_fault(ending, finding, launch)]
    bundle = Bundle(folder, len(failed), len(endings))
    lines = _format_report(finding, recheck, bundle, [*failed, *endings], builds, replayer)
    write_text(draft / "report.md", mask_text("\n".join(lines)) + "\n")
    _move(draft, folder)
    return bundle


def copy_stages(cache: Path, folder: Path, device_id: str) -> list[str]:
    """Copy each stage's IR from Triton's cache, and return the `ocloc` lines for its SPIR-V."""
    for path in cache.glob("*/*"):
        if path.suffix in _STAGES and not path.name.startswith("__grp__"):
            folder.mkdir(exist_ok=True)
            shutil.copy(path, folder)
    lines = []
    for spirv in folder.glob("*.spv"):
        metadata = {}
        # Triton writes it last, so a build that failed has none.
        with suppress(XputriageError, ValueError):
            metadata = json.loads(read_text(spirv.with_suffix(".json")))
        device = metadata.get("target", {}).get("arch", {}).get("arch") or device_id
        command = ["ocloc", "compile", "-file", f"{folder.name}/{spirv.name}", "-spirv_input"]
        command += ["-device", device or "DEVICE", "-options"]
        flags = metadata.get("build_flags", "").strip()
        lines.append(shlex.join([*command, flags]))
        if "GRF" not in flags:
            # Triton builds again like this after a spill or a failure.
            lines.append(shlex.join([*command, f"{flags} {_LARGE_REGISTERS}".strip()]))
    return lines


def _format_script(finding: Finding, launch: CapturedLaunch, kind: str) -> str:
    limit = launch.tolerance
    if finding.symptom != "order":
        limit *= WRONG_FACTOR
    if finding.symptom in ("order", "bounds"):
        kind = "cpu"
    check = _CHECKS[finding.symptom].format(limit=limit, setting=finding.setting)
    return _SCRIPT.format(name=launch.name, interprets=int(kind == "cpu"), device=kind, check=check)


def _run_script(draft: Path, replayer: ReplayRunner) -> ChildExit:
    environment = {**replayer.environment, "PYTHONDONTWRITEBYTECODE": "1"}
    command = [replayer.python, "repro.py"]
    return run_child(command, draft.with_name("output"), REPLAY_SECONDS, environment, draft)


def _shows_fault(ending: ChildExit, finding: Finding, launch: CapturedLaunch) -> bool:
    """Return whether the script failed of the fault, and not of a missing module or the like."""
    if finding.symptom != "error":
        return ending.status == 1 and "FAULT: " in ending.output
    if launch.facts["ending"] == "unfinished":
        return "Launching." in ending.output and (ending.crashed or ending.status is None)
    message = launch.facts["error"].partition(": ")[2]
    return ending.status != 0 and "Launching." in ending.output and message[:60] in ending.output


def _format_report(
    finding: Finding,
    recheck: Recheck,
    bundle: Bundle,
    endings: Sequence[ChildExit],
    builds: Sequence[str],
    replayer: ReplayRunner,
) -> Iterator[str]:
    """Yield a report with the fields of compute-runtime's form for a bug."""
    facts = recheck.facts
    yield f"# `{facts['kernel']}`: {finding.verdict.replace('-', ' ') or 'inconclusive'}\n"
    yield f"## Actual behaviour\n\n{finding.detail}\n"
    if endings:
        yield _indent("\n".join(endings[0].output.splitlines()[-12:]))
    yield "## Expected behaviour\n\n`python repro.py` exits with status 0.\n"
    yield "## Steps to reproduce\n\nIt needs only PyTorch and Triton. The kernel is in kernel.py.\n"
    variables = _list_variables(replayer.environment)
    yield _indent(" ".join([*variables, "python", "repro.py"]))
    if builds:
        yield "`ir/` has each stage. To build its SPIR-V without Triton:\n"
        yield _indent("\n".join(builds))
    yield "## Reproduction rate\n"
    if bundle.runs:
        yield f"{bundle.reproduced} of {bundle.runs} runs of `repro.py`.\n"
    else:
        yield "The script only replays the launch, since it has no fault to show.\n"
    yield "## Environment\n\n| | |\n|---|---|"
    rows = {
        "GPU model": recheck.device,
        "PCI device id": facts.get("device_id"),
        "Driver version": facts.get("driver"),
        "How the driver was installed": "Fill this in.",
        "Distribution": _name_system(),
        "PyTorch": facts.get("torch"),
        "Triton": facts.get("triton"),
    }
    yield from (f"| {name} | {value} |" for name, value in rows.items() if value)
    yield ""
    if sys.platform == "linux":
        yield from _describe_host(replayer.scratch)


def _list_variables(environment: Mapping[str, str]) -> list[str]:
    names = sorted(environment.keys() - {"PYTHONPATH", "TRITON_INTERPRET", *GPU_VARIABLES})
    return [f"{name}={shlex.quote(environment[name])}" for name in names]


def _name_system() -> str:
    with suppress(OSError):
        return platform.freedesktop_os_release()["PRETTY_NAME"]
    return platform.platform()


def _describe_host(scratch: Path) -> Iterator[str]:
    for command, pattern in _HOST_COMMANDS.items():
        output = "(not installed)"
        if shutil.which(command.split()[0]):
            output = run_child(command.split(), scratch / "host", _HOST_SECONDS).output
        lines = [line for line in output.splitlines() if re.search(pattern, line)]
        yield _indent("\n".join([f"$ {shlex.join(command.split())}", *lines]))


def _indent(text: str) -> str:
    """Return a Markdown block of code, which no text can end early."""
    return "".join(f"    {line}\n" for line in text.splitlines())


def _move(draft: Path, folder: Path) -> None:
    """Put the draft in place of an earlier bundle, but of nothing else."""
    try:
        if folder.exists() and not (folder / "launch.json").exists():
            raise XputriageError(
                f"{folder}: exists, and is no bundle. Give --bundle another folder."
            )
        folder.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder.parent) as beside:
            copy = shutil.copytree(draft, Path(beside, "new"))
            if folder.exists():
                folder.rename(Path(beside, "old"))
            copy.rename(folder)
    except OSError as error:
        raise XputriageError(
            f"{folder}: cannot be written ({error.strerror}). Give --bundle another folder."
        ) from error
