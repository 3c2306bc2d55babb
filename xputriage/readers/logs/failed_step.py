"""Finds the error in the output of a step that failed in GitHub Actions."""

import re
from itertools import filterfalse
from typing import NamedTuple

from xputriage.messages.printed_errors import find_printed_errors, is_definite_error, is_generic
from xputriage.util.regex import compile_lazily

# `k.cpp:3:1: error: ...`, and MSVC's `k.h(3): fatal error C1083: ...`
COMPILER_ERROR = compile_lazily(r"[\d)]: ((?:fatal )?error(?: C\d+)?: .*)")
_FAILED_BUILD = compile_lazily(r"(?i)compil|build")
_ERROR_TAG = "##[error]"
# Before its output, a step shows its script or its inputs.
_SCRIPT = compile_lazily(r"\A##\[group\]Run .*?^##\[endgroup\]\n?", re.S | re.M)
_OTHER_TAG = compile_lazily(r"^##\[(?:warning|notice|debug|group|endgroup)\].*\n?", re.M)
_EXIT_STATUS = compile_lazily(r"exit code:? '?-?\d+'?\.?$")
# GitHub puts the results of `needs` into the script that checks them.
_OTHER_JOBS = compile_lazily(
    r"(?i)\b(?:failure|cancelled|needs)\b|(?<![\w-])jobs?\b.{0,80} (?:fail|succe)"
)
# A line that only reads like a complaint counts this near to the end.
_LAST_LINES = 10
# Source code, a diff and a test's name can hold any word.
_QUOTED = compile_lazily(r"^[\s+>-]|\.py::")


class FailedStep(NamedTuple):
    """What a step's output says of why it failed."""

    # Empty where it gives no more than an exit status.
    error: str
    # The runner's last word, such as `Process completed with exit code 1.`
    ending: str
    output: str
    # It has no error of its own, and is silent or speaks of other jobs' results.
    may_sum_up: bool


def parse_failed_step(text: str) -> FailedStep:
    """Read the lines of one step, as they are in the log but for timestamps and colours."""
    lines = _OTHER_TAG.sub("", _SCRIPT.sub("", text)).split("\n")
    tagged = [line.removeprefix(_ERROR_TAG) for line in lines if line.startswith(_ERROR_TAG)]
    ending = "".join(tagged[-1:])
    annotations = [line for line in tagged if not _EXIT_STATUS.search(line)]
    lines = [line.removeprefix(_ERROR_TAG) for line in lines if line.strip()]
    output = "\n".join(lines)
    printed = [line for line in lines if line != ending]

    errors = list(filter(is_definite_error, find_printed_errors("\n".join(printed), "")))
    last_lines = filterfalse(_QUOTED.search, printed[-_LAST_LINES:])
    complaints = find_printed_errors("\n".join(last_lines), "")
    # An error that says why beats one that only says that something else failed.
    marked_errors = filter(is_definite_error, reversed(annotations))
    candidates = [*marked_errors, *reversed(errors), *annotations, *reversed(complaints)]
    error = min(candidates, key=is_generic, default="")
    compiler_errors = COMPILER_ERROR.findall(output)
    if compiler_errors and (is_generic(error) or _FAILED_BUILD.search(error)):
        error = compiler_errors[-1]
    if ending in annotations:
        # An action or the runner itself ended the step, and said why.
        error = annotations[0]
    is_silent = not (printed or error)
    has_own_error = not all(is_generic(line) and _OTHER_JOBS.search(line) for line in errors)
    may_sum_up = is_silent or (not has_own_error and bool(_OTHER_JOBS.search(text)))
    return FailedStep(error.strip(), ending, output, may_sum_up)
