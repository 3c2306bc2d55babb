"""Runs one probe program: `python launch.py NAME FOLDER`. The folder holds its arguments.

This file keeps to syntax that an old Python can parse, so that it can say that it is too old.
"""

import sys
from importlib import import_module
from pathlib import Path
from types import ModuleType

# The module of each program, which has a function `run_NAME(kind, index, **arguments)`.
PROGRAMS = {
    "spirv_kernel": "spirv_programs",
    "sycl_graph": "spirv_programs",
    "physical_memory": "level_zero",
    "ipc_handle": "level_zero",
    "torch_device": "torch_programs",
    "torch_symmetric": "torch_programs",
    "triton_dot": "torch_programs",
    "accuracy": "accuracy",
    "replay": "kernel",
}

if __name__ == "__main__":
    if sys.hexversion < 0x030A0000:
        sys.exit("Python " + sys.version.split()[0] + " is too old")
    program, scratch = sys.argv[1:]
    folder = Path(__file__).resolve().parent
    # As a package of its own, so that neither xputriage nor a namesake of ours is imported.
    sys.path[:] = [entry for entry in sys.path if Path(entry).resolve() != folder]
    package = sys.modules["xputriage_probes"] = ModuleType("xputriage_probes")
    package.__path__ = [str(folder)]
    notes = import_module("xputriage_probes.notes")
    notes.run_and_exit(PROGRAMS[program], "run_" + program, Path(scratch))
