"""Finds the error of a child process behind a message that says only that the child failed."""

import re
from collections.abc import Callable

from xputriage.messages.tracebacks import NATIVE_START, drop_frames
from xputriage.support.lazy import regex

# A logger's margin may stand before it.
_EXCEPTION = regex(r"(?<![\w.'\"(])(?:\w+\.)*[A-Z]\w*(?:Error|Exception)(?:: \S.*|$)", re.M)
_COMPLAINT = regex(r"\b(?:\w*Error|\w+Exception|(?i:(?:fatal )?error|fatal)): \S.*")
_MOST_ERRORS = 3


def child_error(message: str, output: str, is_wrapper: Callable[[str], bool]) -> str:
    """Return the child's exceptions, innermost first, or nothing."""
    quoted = _EXCEPTION.findall(message.partition("\n")[2])
    # Only an exception that ends a traceback was raised; others are talked about.
    printed = (_EXCEPTION.search(drop_frames(part)) for part in output.split(NATIVE_START)[1:])
    lines = [*quoted, *(found[0] for found in printed if found)]
    errors = [line for line in dict.fromkeys(lines) if not is_wrapper(line)]
    # A program that is not Python leaves a line instead.
    errors = errors or [line for line in _COMPLAINT.findall(output) if not is_wrapper(line)][-1:]
    # Where there are more, the earlier ones were handled.
    return "\n".join(errors[-_MOST_ERRORS:])
