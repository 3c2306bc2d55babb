"""Reduces a traceback to what was raised, so that rules never see source lines or test names.

A traceback is in Python's own style (`--tb=native`) or in pytest's, where the lines of the error
start with `E`.
"""

import re
from collections.abc import Mapping
from functools import lru_cache
from typing import NamedTuple

from xputriage.messages.non_evidence import WARNING_LINES
from xputriage.util import limits
from xputriage.util.patterns import encode
from xputriage.util.regex import compile_lazily
from xputriage.util.text import shorten, strip_colours

NATIVE_START = "Traceback (most recent call last):"
DIED_IN_TEST = "the process died while running this test"
DIED_OUTSIDE_TESTS = "the process died outside any test"

# Python's style.
UNINDENTED_LINE = compile_lazily(r"\n[^ \n]")
_NATIVE_FRAME = compile_lazily(
    r"""
    ^(?P<prefix>[^\n"]{0,100}?)[ ]?               # `[rank0]: `, or a logger's prefix
    File[ ]"[^\n]*",[ ]line[ ]\d+[^\n]*
    (?:\n(?P=prefix)[ ][ ]+(?!File[ ]")[^\n]*)*   # source lines, which have the same prefix
    \n?
    """,
    re.MULTILINE | re.VERBOSE,
)
# `File "a.py", line 3, in test_a`, and the source line after it.
_NATIVE_LOCATION = compile_lazily(
    r'File "(?P<path>[^"]*)", line (?P<line>\d{1,9}), in (?P<function>\S{1,200})'
    r"(?:\n    +(?P<statement>[^\n]*))?"
)
_NATIVE_HEADING = compile_lazily(
    r"^[^\n]{0,100}?(?:Traceback \(most recent call last\):"
    r"|The above exception was the direct cause of the following exception:"
    r"|During handling of the above exception, another exception occurred:"
    r"|\[Previous line repeated \d+ more times?\])[ ]*$\n?",
    re.MULTILINE,
)
# The box around an exception group: `  | `, `  + `, `  +-+------ 1 ------`.
_EXCEPTION_GROUP_PREFIX = compile_lazily(r"^ +(?:\| ?|\+ |\+?-*\+-+(?: \d+ -+)?$)", re.MULTILINE)

# pytest's style. An error block is a run of lines that start with `E`.
_ERROR_BLOCK = compile_lazily(r"^E(?: {1,}[^\n]*)?(?:\nE(?: [^\n]*)?$)*$", re.MULTILINE)
_INDENTED_ERROR = compile_lazily(r"\n {1,99}E +[\w.]+(?:Error|Exception)\b")
_INDENT = compile_lazily(r"^ +", re.MULTILINE)
# `>   call()`, `    def test_a():`, `a.py:3: in test_a`.
_PYTEST_SOURCE = compile_lazily(
    r"^(?:>   |    (?:async )?def |\S[^\n]{0,300}?\.py:\d+: in )", re.MULTILINE
)
# `a.py:3: in test_a` with `--tb=short`, and `a.py:3: KeyError` with `--tb=long`.
_PYTEST_LOCATION = compile_lazily(
    r"^(?P<path>\S[^\n]{0,300}?\.py):(?P<line>\d{1,9}):(?: in (?P<function>\S{1,200})| [\w.]*)?$",
    re.MULTILINE,
)
# In XML, pytest strips the indentation of a traceback's first line.
_DEFINITION = compile_lazily(r"(?:\A|^[ >]   +)(?:async )?def (\w{1,200})", re.MULTILINE)

_PHASE_MESSAGE = compile_lazily(r'failed on (?:setup|teardown) with "(.*?)"?$', re.DOTALL)
_EMPTY_MESSAGES = ("collection failure", "internal error", "test setup failure", "test failure")
_WORKER_CRASHED = compile_lazily(r"(worker '\w+' crashed while running) ['\"].*")
# Triton quotes a kernel's source after `at 2:4:`, down to a line with a caret.
_KERNEL_SOURCE = compile_lazily(r"(at \d+:\d+:)[^\n]*\n(?:[^\n]*\n){1,40}? *\^ *$", re.MULTILINE)

# PyTorch adds a hint to each error, with a command that runs the test again.
_HINT_START = "To execute this test, run the following from the base repo dir:"
_HINT_END = "This message can be suppressed by setting PYTORCH_PRINT_REPRO_ON_FAILURE=0"
_HINT_FILE = compile_lazily(r"base repo dir:\s*(?:\w+=\S* )*python (\S+\.py) ")
# Only PyTorch's test switches: LD_PRELOAD or PYTEST_ADDOPTS would run a report's own code.
_SWITCH = compile_lazily(
    r"(?<!\S)(PYTORCH_(?:TEST|OPINFO)_[A-Z0-9_]+)=([\w.,-]{1,40})(?!\S)", re.ASCII
)


class ParsedTraceback(NamedTuple):
    """The result of `parse_traceback`."""

    # Chained exceptions stand innermost first.
    message: str
    # `file.py:12 in function`; for an assertion, `: ` and the statement follow.
    location: str
    # The variables that PyTorch's hint says to set.
    environment: dict[str, str]


def parse_traceback(message: str, traceback: str) -> ParsedTraceback:
    """Return what was raised, and where.

    `message` is JUnit's attribute or a summary line's. Either text may be empty or cut.
    """
    message = clean_text(message)
    phase = _PHASE_MESSAGE.match(message)
    if phase:
        message = phase[1]
    traceback = clean_text(traceback) or message
    raised, frames = _split_traceback(traceback, message)
    raised = _merge_message(raised, message, traceback)
    raised, environment = _extract_hints(raised)
    if "crashed while running" in raised:
        raised = _WORKER_CRASHED.sub(r"\1 a test", raised)
    if "Compil" in raised:
        raised = _KERNEL_SOURCE.sub(r"\1", raised)
    raised = shorten(raised.strip(), limits.MESSAGE)
    location = _find_native_location(frames, raised) or _find_pytest_location(frames, raised)
    return ParsedTraceback(raised, location, environment)


def clean_text(text: str) -> str:
    """Return a runner's text without colours, and with plain line ends."""
    text = strip_colours(shorten(text, limits.TEXT))
    if "\r" in text:
        text = text.replace("\r\n", "\n")
    return text.strip("\n")


def _split_traceback(traceback: str, message: str) -> tuple[str, str]:
    """Return what was raised, and the frames that lead to the innermost exception."""
    if traceback.startswith(NATIVE_START):
        exception = UNINDENTED_LINE.search(traceback)
        if not exception:
            return "", ""
        return drop_frames(traceback[exception.start() + 1 :]), traceback[: exception.start()]
    if _INDENTED_ERROR.search(traceback) and not _ERROR_BLOCK.search(traceback):
        # An editor has indented the whole report.
        traceback = _INDENT.sub("", traceback)
    blocks = list(_ERROR_BLOCK.finditer(traceback))
    if blocks:
        raised = "\n".join(_strip_error_prefix(block[0]) for block in blocks)
        # `--tb=short` gives the location before the error, and `--tb=long` after it.
        frames_end = blocks[0].start()
        location = _PYTEST_LOCATION.search(traceback, blocks[0].end())
        if location and not location["function"]:
            frames_end = location.end()
        return drop_frames(raised), traceback[:frames_end]
    if _PYTEST_SOURCE.search(traceback) and traceback != message:
        # The text was cut before its error.
        return "", ""
    return drop_frames(traceback), traceback


@lru_cache(maxsize=256)
def _strip_error_prefix(block: str) -> str:
    """Remove the `E` of each line, and the indentation that the lines share."""
    lines = [line[1:] for line in block.split("\n")]
    indent = min((len(line) - len(line.lstrip()) for line in lines if line.strip()), default=0)
    return "\n".join(line[indent:] for line in lines)


def _merge_message(raised: str, message: str, traceback: str) -> str:
    """Add to the traceback's error what only the message says."""
    first_line, _, other_lines = message.partition("\n")
    start = first_line[:80].removesuffix("...").strip()
    if not raised or (start not in raised and not _is_redundant(message, traceback)):
        message = drop_frames(message)
        if message not in raised:
            return f"{raised}\n{message}"
    elif other_lines and raised.endswith(first_line):
        # `--tb=no` and `--tb=line` write only an error's first line as the text.
        return f"{raised}\n{drop_frames(other_lines)}"
    return raised


def _is_redundant(message: str, traceback: str) -> bool:
    if message in _EMPTY_MESSAGES:
        return True
    # Old pytest repeats the whole traceback as the message, source lines and all.
    start = traceback[:60].partition("\n")[0]
    return message.startswith(start) and "E  " in message


def drop_frames(text: str) -> str:
    """Drop the frames of any Python stack: their source lines and test names are no evidence."""
    if 'File "' not in text and "Traceback" not in text:
        return text
    if "Exception Group Traceback" in text:
        text = _EXCEPTION_GROUP_PREFIX.sub("", text)
    text = _NATIVE_FRAME.sub("", text)
    text = _NATIVE_HEADING.sub("", text)
    return re.sub(r"\n{3,}", "\n\n", text)


def find_frameless_cause(traceback: str) -> str:
    """Return a leading `__cause__` that has no frames, as one from another process has none.

    pytest prints such an exception without the `E` prefix.
    """
    cause, separator, _ = traceback.partition("The above exception was the direct cause")
    has_frames = traceback.startswith(NATIVE_START) or "\nE " in cause
    if has_frames or not separator:
        return ""
    return cause


# Locations


def _find_native_location(frames: str, raised: str) -> str:
    start = frames.rfind('File "')
    while start >= 0:
        frame = _NATIVE_LOCATION.match(frames, start)
        # The location of `self.assertTrue` is its caller's.
        if frame and not frame["path"].endswith(("unittest/case.py", "unittest\\case.py")):
            return _format_location(frame, frame["function"], frame["statement"], raised)
        start = frames.rfind('File "', 0, start)
    return ""


def _find_pytest_location(frames: str, raised: str) -> str:
    locations = list(_PYTEST_LOCATION.finditer(frames))
    if not locations:
        return ""
    last = locations.pop()
    if last["function"]:
        # `--tb=short` has the statement in the next line.
        statement = frames[last.end() :].strip().partition("\n")[0]
        return _format_location(last, last["function"], statement, raised)
    # `--tb=long` has the function's source first, with `>` before the statement.
    source = frames
    if locations:
        source = frames[locations[-1].end() :]
    function = ""
    definition = _DEFINITION.search(source)
    if definition:
        function = definition[1]
    _, _, from_statement = f"\n{source}".partition("\n>")
    statement = from_statement.partition("\n")[0].strip()
    return _format_location(last, function, statement, raised)


def _format_location(
    frame: re.Match[str], function: str, statement: str | None, raised: str
) -> str:
    location = f"{shorten_path(frame['path'])}:{frame['line']}"
    if function:
        location += f" in {function}"
    return add_statement(location, function, statement, raised)


def add_statement(location: str, function: str, statement: str | None, raised: str) -> str:
    """Return a location with its statement, if that is an assertion."""
    # Two checks in one test can fail in the same words.
    is_check = raised.startswith("AssertionError") and function.startswith("test")
    if statement and (is_check or is_plain_assertion(raised)):
        location += f": {statement[:200]}"
    return location


@lru_cache(maxsize=1024)
def shorten_path(path: str) -> str:
    """Return a frame's path with forward slashes, and from site-packages on if it is there."""
    return path[-300:].replace("\\", "/").rpartition("-packages/")[2]


# PyTorch's hints


def _extract_hints(raised: str) -> tuple[str, dict[str, str]]:
    """Return the error without its hints, and the switches that the hints' commands set."""
    error, *hints = raised.split(_HINT_START)
    environment: dict[str, str] = {}
    for hint in hints:
        command, _, rest = hint.lstrip().partition("\n")
        if "PYTORCH_" in command:
            environment.update(_SWITCH.findall(command))
        error += rest.lstrip("\n").removeprefix(_HINT_END)
    return error, environment


def filter_switches(variables: Mapping[str, str]) -> dict[str, str]:
    """Return those of a report's variables that a command may set."""
    return {
        name: value for name, value in variables.items() if _SWITCH.fullmatch(f"{name}={value}")
    }


def find_own_file(frame_file: str, traceback: str) -> str:
    """Return the file from which a test runs, given the file of its frame.

    An inherited test has its frame in the base class's file. PyTorch's hint names the right one.
    """
    hint = "base repo dir" in traceback and _HINT_FILE.search(traceback)
    if not hint:
        return frame_file
    hint_file = hint[1].replace("\\", "/")
    # Outside PyTorch's `test` folder the hint has the right name, but not the right folder.
    has_same_name = hint_file.rpartition("/")[2] == frame_file.rpartition("/")[2]
    if frame_file and (has_same_name or "../" in hint_file):
        return frame_file
    return hint_file


# Kinds of message

_BARE_ASSERTION = compile_lazily(
    r"(?:AssertionError:?\s*)?(?:assert (?:False|0|None)|False is not true|True is not false)?"
)
_PLAIN_ASSERTION = compile_lazily(
    # pytest: `assert 1 == 2`
    r"(?:AssertionError: )?assert "
    # unittest: `Lists differ: `, `1 != 2`, `0 not greater than 0`
    r"|AssertionError: (?:\w+s differ: |.{0,300}?(?: [!=]= "
    r"| (?:not|unexpectedly) (?:found in|less|greater)"
    r"| is not (?:true|false|None|an instance)\b)|unexpectedly None)"
    # GoogleTest
    r"|Expected equality of these values:|Value of: |Expected: \(.*\) [<>!=]=? \("
    r"|The difference between .* exceeds "
)
# `assert a == b, "why"` puts its own message first, and pytest's comparison in a later line.
_ASSERTION_AFTER_MESSAGE = compile_lazily(r"AssertionError\b(?:.*\n){1,60}?assert ")
_EXIT_STATUS = compile_lazily(r"exited with (?:error )?(?:code|status) -?\d+")


def is_bare(message: str) -> bool:
    """Return whether the message says no more than that an assertion failed."""
    return len(message) < 40 and _BARE_ASSERTION.fullmatch(message) is not None


@lru_cache(maxsize=256)
def is_plain_assertion(message: str) -> bool:
    """Return whether the message only shows the values that a test compared."""
    first_line, _, other_lines = message.partition("\n")
    if _is_comparison(first_line) or is_bare(message):
        return True
    return "assert " in other_lines and _ASSERTION_AFTER_MESSAGE.match(message) is not None


@lru_cache(maxsize=256)
def _is_comparison(line: str) -> bool:
    return _PLAIN_ASSERTION.match(line) is not None


def is_death(message: str) -> bool:
    """Return whether it is how xdist, or xputriage, reports a process that died in a test."""
    return message.endswith("crashed while running a test") or message == DIED_IN_TEST


def is_exit_status(message: str) -> bool:
    """Return whether the message is a program's exit status and nothing else, as Bazel's is."""
    return _EXIT_STATUS.fullmatch(message) is not None


# Pasted text, in which errors, source lines and output are mixed

_TIMESTAMP = compile_lazily(r"^\d{4}-\d\d-\d\dT[\d:.]+Z ", re.MULTILINE)
# `::test_a[1]`, with the end of its file's name.
_TEST_ID = compile_lazily(r"\.py::[^\s\[]+(?:\[[^\]\n]{0,500}\])?")
# `FAILED [0.1s] a.py - `, once the rest of the id is gone.
_SUMMARY_START = compile_lazily(
    r"^(?:FAILED|ERROR) (?:\[[\d.]+s\] )?\S+\.py(?: - |$)", re.MULTILINE
)
# `self = <Test>`, above a function's source.
_ARGUMENT_LINE = compile_lazily(r"\w+ += ")
_ERROR_LINE = compile_lazily(r"E(?: {3,}|$)")
# `___ test_a ___` or `a.py:3: in test_a`, which source lines follow.
_SOURCE_HEADING = compile_lazily(r"_{3,} .* _{3,}$|\S+\.py:\d+: (?:in \S+|[\w.]*)$")
_SECTION_HEADING = compile_lazily(r"-{3,} Captured |={3,} ")


def split_pasted(text: str) -> list[tuple[str, str]]:
    """Return the ways to read pasted text as (raised, printed), the most trustworthy first."""
    text = _TIMESTAMP.sub("", strip_colours(text))
    text = _TEST_ID.sub(".py", text)
    text = _SUMMARY_START.sub("", text)
    text = drop_frames(_drop_pytest_source(text))
    lines = text.split("\n")
    errors = "\n".join(line for line in lines if not WARNING_LINES.trigger.search(encode(line)))
    # A warning is explained only where the text holds nothing else that a rule knows.
    return [(errors, errors), ("", errors), (text, "")]


def _drop_pytest_source(text: str) -> str:
    lines = text.splitlines()
    is_from_pytest = any(map(_ERROR_LINE.match, lines))
    in_source = is_from_pytest
    kept = []
    for line in lines:
        if _SECTION_HEADING.match(line):
            in_source = False
        elif _SOURCE_HEADING.match(line):
            in_source = is_from_pytest
        elif _ERROR_LINE.match(line):
            kept.append(line[1:].lstrip())
        elif not (in_source and (line.startswith((" ", ">")) or _ARGUMENT_LINE.match(line))):
            kept.append(line)
    return "\n".join(kept)
