"""How release ff12330 saw the failures of which more is known now.

Lists, issues and histories hold ids that were made of them, so nothing here may change.
"""

import re
from dataclasses import replace

from xputriage.model.causes import Error, Failure
from xputriage.model.ids import NodeId
from xputriage.projects.facts import get_module_name

_FRAME = re.compile(r"(?P<file>.*?):\d+ in (?P<function>\S+?)(?:: .*)?")
_HELPER_FILE = re.compile(
    r"(?:^|/)(?:unittest|testing|_pytest|tests?|expecttest)/"
    r"|(?:^|/)[^/]*(?:test|util|common|helper)[^/]*$"
)
_FAILED_FILE = "run_test.py says that the file failed."


def find_released_error(error: Error) -> Error | None:
    """Return what was read of a file that run_test.py failed: nothing of what it printed."""
    if not error.message.endswith(_FAILED_FILE):
        return None
    return Error("unknown-3b81412774", _FAILED_FILE, printed_errors=error.printed_errors)


def list_released_aborts(error: Error) -> list[Error]:
    """Return an uncaught C++ exception as the abort that it was, whatever its text said."""
    ids = [alias for alias in error.aliases if alias.partition("-")[0] == "abort"]
    return [replace(error, cause=cause_id, strikes_anywhere=True) for cause_id in ids]


def find_released_frame(failure: Failure, test: NodeId) -> tuple[str, str] | None:
    """Return the function and module that were a plain assertion's subject, if any were."""
    frame = _FRAME.fullmatch(failure.raised_at)
    if not frame or test.name.startswith(frame["function"]):
        return None
    module = get_module_name(frame["file"])
    is_helper = module == get_module_name(test.scope) or _HELPER_FILE.search(frame["file"])
    if is_helper and failure.outcome != "error":
        return None
    return frame["function"], module
