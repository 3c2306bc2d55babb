"""How a probe program reports: in notes that reach the disk at once, and so outlive a crash."""

import json
import os
import sys
import traceback
from importlib import import_module
from pathlib import Path
from typing import NoReturn

ARGUMENTS_FILE = "arguments.json"
NOTES_FILE = "notes.jsonl"
FOLDER_VARIABLE = "XPUTRIAGE_PROBE_FOLDER"


class UnavailableError(Exception):
    """A device or library is missing."""

    def __init__(self, missing: str, remedy: str) -> None:
        super().__init__(missing, remedy)
        self.missing = missing
        self.remedy = remedy


class NoDeviceError(UnavailableError):
    """There is no device of the kind asked for, so another kind may stand in."""


class CallFailedError(Exception):
    """A driver or runtime refused a call. The message is complete without a traceback."""


def get_scratch_folder() -> Path:
    """Return this attempt's folder. The attempts of one command share the folder above it."""
    return Path(os.environ[FOLDER_VARIABLE])


def note(**values: object) -> None:
    """Record values. A later one replaces an earlier one of the same name."""
    with (get_scratch_folder() / NOTES_FILE).open("a", encoding="utf-8") as file:
        file.write(json.dumps(values) + "\n")


def note_result(is_right: bool, is_unwritten: bool = False) -> None:
    """Record what was read back from the device."""
    if is_right:
        note(result="right")
    elif is_unwritten:
        note(result="unwritten")
    else:
        note(result="wrong")


def run_and_exit(module: str, function: str, folder: Path) -> NoReturn:
    """Call a program's function with the arguments in `folder`, and note how it ends."""
    os.environ[FOLDER_VARIABLE] = str(folder)
    arguments = json.loads((folder / ARGUMENTS_FILE).read_text(encoding="utf-8"))
    note(stage="start")
    try:
        program = getattr(import_module(f"{__package__}.{module}"), function)
        program(**arguments)
    except UnavailableError as error:
        note(missing=error.missing, remedy=error.remedy)
        note(no_device=isinstance(error, NoDeviceError))
    except CallFailedError as error:
        note(error=str(error))
    except Exception as error:
        traceback.print_exc()
        note(error="".join(traceback.format_exception_only(type(error), error)).strip())
    note(finished=True)
    sys.stdout.flush()
    sys.stderr.flush()
    # A broken driver can hang or crash while it unloads, after the answer is known.
    os._exit(0)
