"""Runs one probe program: `python launch.py NAME FOLDER`; the folder holds its arguments."""

import sys
from importlib import import_module
from pathlib import Path
from types import ModuleType

if __name__ == "__main__":
    if sys.hexversion < 0x030A0000:
        sys.exit("Python " + sys.version.split()[0] + " is too old")
    folder = Path(__file__).resolve().parent
    # As a package of its own, so that neither xputriage nor a namesake of ours is imported.
    sys.path[:] = [entry for entry in sys.path if Path(entry).resolve() != folder]
    package = sys.modules["xputriage_probes"] = ModuleType("xputriage_probes")
    package.__path__ = [str(folder)]
    import_module("xputriage_probes.notes").serve(sys.argv[1], Path(sys.argv[2]))
