"""The subjects that release ff12330 gave failures, where their own ids now have a line instead.

Lists, issues and histories hold ids that were made of them, so nothing here may change.
"""

import re

from xputriage.model.causes import Failure
from xputriage.model.ids import NodeId
from xputriage.projects.facts import get_module_name

_FRAME = re.compile(r"(?P<file>.*?):\d+ in (?P<function>\S+?)(?:: .*)?")
_HELPER_FILE = re.compile(
    r"(?:^|/)(?:unittest|testing|_pytest|tests?|expecttest)/"
    r"|(?:^|/)[^/]*(?:test|util|common|helper)[^/]*$"
)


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
