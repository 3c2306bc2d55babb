"""How a probe program reports: notes that reach the disk at once, and so outlive a crash."""

import json
import os
import sys
import traceback
from importlib import import_module
from pathlib import Path
from typing import NoReturn

ARGUMENTS_FILE = "arguments.json"
NOTES_FILE = "notes.jsonl"
_FOLDER = "XPUTRIAGE_PROBE_FOLDER"


class Unavailable(Exception):
    """A device or library is missing. The arguments say what, and how to get it."""


class NoDevice(Unavailable):
    """There is no device of the kind asked for, so another kind may stand in."""


class CallFailed(Exception):
    """A driver or runtime refused a call. The message is complete without a traceback."""


def scratch_folder() -> Path:
    return Path(os.environ[_FOLDER])


def note(**values: object) -> None:
    """Record values; a later one replaces an earlier one of the same name."""
    with (scratch_folder() / NOTES_FILE).open("a", encoding="utf-8") as out:
        out.write(json.dumps(values) + "\n")


def serve(program: str, folder: Path) -> NoReturn:
    os.environ[_FOLDER] = str(folder)
    arguments = json.loads((folder / ARGUMENTS_FILE).read_text(encoding="utf-8"))
    note(stage="start")
    try:
        import_module(f"{__package__}.{program}").run(**arguments)
    except Unavailable as missing:
        note(missing=missing.args[0], remedy=missing.args[1])
        note(no_device=isinstance(missing, NoDevice))
    except CallFailed as error:
        note(error=str(error))
    except Exception as error:
        traceback.print_exc()
        note(error="".join(traceback.format_exception_only(type(error), error)).strip())
    note(finished=True)
    sys.stdout.flush()
    sys.stderr.flush()
    # A broken driver can hang or crash while it unloads, after the answer is known.
    os._exit(0)
