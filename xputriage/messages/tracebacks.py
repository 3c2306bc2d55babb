"""Reduces a traceback to what was raised, so that rules never see source lines or test names."""

import re
from collections.abc import Mapping
from functools import lru_cache
from typing import NamedTuple

from xputriage.messages.non_evidence import WARNING_LINES
from xputriage.util import limits
from xputriage.util.patterns import encode
from xputriage.util.text import shorten, strip_colours

# JOINED messages.tracebacks: Reduces a traceback to what was raised, so that rules never see source lines or test names.

NATIVE_START = "Traceback (most recent call last):"
_UNINDENTED = re.compile(r"\n[^ \n]")
# What `[rank0]: ` or a logger put before a frame stands before its source lines too.
_FRAMES = re.compile(
    r'^([^\n"]{0,100}?) ?File "[^\n]*", line \d+[^\n]*(?:\n\1  +(?!File ")[^\n]*)*\n?', re.M
)
_SCAFFOLDING = re.compile(
    r"^[^\n]{0,100}?(?:Traceback \(most recent call last\):"
    r"|The above exception was the direct cause of the following exception:"
    r"|During handling of the above exception, another exception occurred:"
    r"|\[Previous line repeated \d+ more times?\])[ ]*$\n?",
    re.M,
)
_GROUP_MARGIN = re.compile(r"^ +(?:\| ?|\+ |\+?-*\+-+(?: \d+ -+)?$)", re.M)
_ERROR_LINES = re.compile(r"^E(?: {1,}[^\n]*)?(?:\nE(?: [^\n]*)?$)*$", re.M)
_INDENTED_ERROR = re.compile(r"\n {1,99}E +[\w.]+(?:Error|Exception)\b")
_INDENT = re.compile(r"^ +", re.M)
_PYTEST_SOURCE = re.compile(r"^(?:>   |    (?:async )?def |\S[^\n]{0,300}?\.py:\d+: in )", re.M)
_PYTEST_PLACE = re.compile(r"^(\S[^\n]{0,300}?\.py):(\d{1,9}):(?: in (\S{1,200})| [\w.]*)?$", re.M)
# In XML, pytest strips the indentation of a traceback's first line.
_DEFINITION = re.compile(r"(?:\A|^[ >]   +)(?:async )?def (\w{1,200})", re.M)
_NATIVE_PLACE = re.compile(r'File "([^"]*)", line (\d{1,9}), in (\S{1,200})(?:\n    +([^\n]*))?')
_KERNEL_SOURCE = re.compile(r"(at \d+:\d+:)[^\n]*\n(?:[^\n]*\n){1,40}? *\^ *$", re.M)
_PHASE = re.compile(r'failed on (?:setup|teardown) with "(.*?)"?$', re.S)
DIED_IN_TEST = "the process died while running this test"
DIED_OUTSIDE_TESTS = "the process died outside any test"
_CRASHED = re.compile(r"(worker '\w+' crashed while running) ['\"].*")
_HINT_START = "To execute this test, run the following from the base repo dir:"
_HINT_END = "This message can be suppressed by setting PYTORCH_PRINT_REPRO_ON_FAILURE=0"
# Only PyTorch's test switches: LD_PRELOAD or PYTEST_ADDOPTS would run a report's own code.
_SWITCH = re.compile(r"(?<!\S)(PYTORCH_(?:TEST|OPINFO)_[A-Z0-9_]+)=([\w.,-]{1,40})(?!\S)", re.A)
_BARE = re.compile(
    r"(?:AssertionError:?\s*)?(?:assert (?:False|0|None)|False is not true|True is not false)?"
)
_LATER_ASSERTION = re.compile(r"AssertionError\b(?:.*\n){1,60}?assert ")
# pytest's rewritten `assert`, and unittest's and GoogleTest's comparisons.
_PLAIN_ASSERTION = re.compile(
    r"(?:AssertionError: )?assert "
    r"|AssertionError: (?:\w+s differ: |.{0,300}?(?: [!=]= "
    r"| (?:not|unexpectedly) (?:found in|less|greater)"
    r"| is not (?:true|false|None|an instance)\b)|unexpectedly None)"
    r"|Expected equality of these values:|Value of: |Expected: \(.*\) [<>!=]=? \("
    r"|The difference between .* exceeds "
)
_EXIT_STATUS = re.compile(r"exited with (?:error )?(?:code|status) -?\d+")
_SAYS_NOTHING = ("collection failure", "internal error", "test setup failure", "test failure")


class Raised(NamedTuple):
    # Chained exceptions stand innermost first.
    message: str
    # `file.py:12 in function`; for an assertion, `: ` and the statement follow.
    location: str
    # What PyTorch's hint says to set.
    environment: dict[str, str]


def is_bare(message: str) -> bool:
    """Whether the message says no more than that an assertion failed."""
    return len(message) < 40 and _BARE.fullmatch(message) is not None


def is_plain_assertion(message: str) -> bool:
    """Whether the message only shows the values that a test compared."""
    line, _, rest = message.partition("\n")
    if _opens_plainly(line) or is_bare(message):
        return True
    return "assert " in rest and _LATER_ASSERTION.match(message) is not None


@lru_cache(maxsize=256)
def _opens_plainly(line: str) -> bool:
    return _PLAIN_ASSERTION.match(line) is not None


def is_death(message: str) -> bool:
    """Whether it is how xdist, or a file that we wrote, reports a process that died in a test."""
    return message.endswith("crashed while running a test") or message == DIED_IN_TEST


def is_exit_status(message: str) -> bool:
    """Whether the message is a program's exit status and nothing else, as Bazel's is."""
    return _EXIT_STATUS.fullmatch(message) is not None


def find_frameless_cause(traceback: str) -> str:
    """pytest prints a cause that has no frames, as one from another process, with no `E` margin."""
    cause, separator, _ = traceback.partition("The above exception was the direct cause")
    has_frames = traceback.startswith(NATIVE_START) or "\nE " in cause
    return cause if separator and not has_frames else ""


def filter_switches(variables: Mapping[str, str]) -> dict[str, str]:
    """Return those of a report's variables that a command may set."""
    return {k: v for k, v in variables.items() if _SWITCH.fullmatch(f"{k}={v}")}


def parse_traceback(message: str, traceback: str) -> Raised:
    """`message` is JUnit's attribute or a summary line's; either text may be empty or cut."""
    message = _plain(message)
    if message.startswith("failed on ") and (phase := _PHASE.match(message)):
        message = phase[1]
    traceback = _plain(traceback) or message
    raised, frames = _split(traceback, message)
    line, _, rest = message.partition("\n")
    first_line = line[:80].removesuffix("...").strip()
    if not raised or (first_line not in raised and not _says_nothing_more(message, traceback)):
        stated = drop_frames(message)
        raised = raised if stated in raised else f"{raised}\n{stated}"
    elif rest and raised.endswith(line):
        # `--tb=no` and `--tb=line` write only an error's first line as the text.
        raised = f"{raised}\n{drop_frames(rest)}"
    environment: dict[str, str] = {}
    raised = _without_hints(raised, environment)
    if "crashed while running" in raised:
        raised = _CRASHED.sub(r"\1 a test", raised)
    if "Compil" in raised:
        raised = _KERNEL_SOURCE.sub(r"\1", raised)
    raised = shorten(raised.strip(), limits.MESSAGE)
    return Raised(raised, _location(frames, raised), environment)


def _says_nothing_more(message: str, traceback: str) -> bool:
    """Old pytest repeats the whole traceback as the message, source lines and all."""
    start = traceback[:60].partition("\n")[0]
    return message in _SAYS_NOTHING or (message.startswith(start) and "E  " in message)


def _without_hints(raised: str, environment: dict[str, str]) -> str:
    """Move the variables of PyTorch's hints into `environment`."""
    kept, *hints = raised.split(_HINT_START)
    for hint in hints:
        command, _, rest = hint.lstrip().partition("\n")
        if "PYTORCH_" in command:
            environment.update(_SWITCH.findall(command))
        kept += rest.lstrip("\n").removeprefix(_HINT_END)
    return kept


def _plain(text: str) -> str:
    if len(text) > limits.TEXT:
        text = shorten(text, limits.TEXT)
    text = strip_colours(text)
    return (text.replace("\r\n", "\n") if "\r" in text else text).strip("\n")


def _split(traceback: str, message: str) -> tuple[str, str]:
    """Return what was raised, and the frames that lead to the innermost exception."""
    if traceback.startswith(NATIVE_START):
        found = _UNINDENTED.search(traceback)
        if not found:
            return "", ""
        return drop_frames(traceback[found.start() + 1 :]), traceback[: found.start()]
    if _INDENTED_ERROR.search(traceback) and not _ERROR_LINES.search(traceback):
        # An editor has indented the whole report.
        traceback = _INDENT.sub("", traceback)
    if blocks := list(_ERROR_LINES.finditer(traceback)):
        raised = "\n".join(_without_margin(block[0]) for block in blocks)
        # `--tb=long` gives the place after the error, and `--tb=short` before it.
        after = _PYTEST_PLACE.search(traceback, blocks[0].end())
        end = after.end() if after and not after[3] else blocks[0].start()
        return drop_frames(raised), traceback[:end]
    if _PYTEST_SOURCE.search(traceback) and traceback != message:
        return "", ""
    return drop_frames(traceback), traceback


def _without_margin(block: str) -> str:
    lines = [line[1:] for line in block.split("\n")]
    margin = min((len(line) - len(line.lstrip()) for line in lines if line.strip()), default=0)
    return "\n".join(line[margin:] for line in lines)


def drop_frames(text: str) -> str:
    """Drop the frames of any stack: their source lines and test names are no evidence."""
    if 'File "' not in text and "Traceback" not in text:
        return text
    if "Exception Group Traceback" in text:
        text = _GROUP_MARGIN.sub("", text)
    return re.sub(r"\n{3,}", "\n\n", _SCAFFOLDING.sub("", _FRAMES.sub("", text)))


def _location(frames: str, raised: str) -> str:
    end = len(frames)
    while (start := frames.rfind('File "', 0, end)) >= 0:
        if found := _NATIVE_PLACE.match(frames, start):
            path, line, function, statement = found.groups()
            # The place of `self.assertTrue` is its caller's.
            if not path.endswith(("unittest/case.py", "unittest\\case.py")):
                return _place(path, line, function, statement, raised)
        end = start
    places = list(_PYTEST_PLACE.finditer(frames))
    if not places:
        return ""
    last = places[-1]
    if last[3]:
        function, statement = last[3], frames[last.end() :].strip().partition("\n")[0]
    else:
        entry = frames[places[-2].end() if len(places) > 1 else 0 :]
        function = next(iter(_DEFINITION.findall(entry)), "")
        statement = f"\n{entry}".partition("\n>")[2].partition("\n")[0].strip()
    return _place(last[1], last[2], function, statement, raised)


@lru_cache(maxsize=1024)
def _short_path(path: str) -> str:
    return path[-300:].replace("\\", "/").rpartition("-packages/")[2]


def _place(path: str, line: str, function: str, statement: str | None, raised: str) -> str:
    path = _short_path(path)
    place = f"{path}:{line} in {function}" if function else f"{path}:{line}"
    # Two checks in one test can fail in the same words.
    is_check = raised.startswith("AssertionError") and function.startswith("test")
    if statement and (is_check or is_plain_assertion(raised)):
        return f"{place}: {statement[:200]}"
    return place


# JOINED messages.pasted: Prepares text that someone pasted, in which errors, source lines and output are mixed.

_TIMESTAMP = re.compile(r"^\d{4}-\d\d-\d\dT[\d:.]+Z ", re.MULTILINE)
_SUMMARY_ID = re.compile(r"^(?:FAILED|ERROR) (?:\[[\d.]+s\] )?\S+\.py(?: - |$)", re.MULTILINE)
_TEST_ID = re.compile(r"\.py::[^\s\[]+(?:\[[^\]\n]{0,500}\])?")
_ARGUMENT = re.compile(r"\w+ += ")
_PYTEST_ERROR = re.compile(r"E(?: {3,}|$)")
_PYTEST_TITLE = re.compile(r"_{3,} .* _{3,}$|\S+\.py:\d+: (?:in \S+|[\w.]*)$")
_PYTEST_SECTION = re.compile(r"-{3,} Captured |={3,} ")


def _without_source(lines: list[str]) -> list[str]:
    """Drop the source lines of pytest's own style of traceback."""
    from_pytest = any(map(_PYTEST_ERROR.match, lines))
    kept, in_source = [], from_pytest
    for line in lines:
        if _PYTEST_SECTION.match(line):
            in_source = False
        elif _PYTEST_TITLE.match(line):
            in_source = from_pytest
        elif _PYTEST_ERROR.match(line):
            kept.append(line[1:].lstrip())
        elif not (in_source and (line.startswith((" ", ">")) or _ARGUMENT.match(line))):
            kept.append(line)
    return kept


def split_pasted(text: str) -> list[tuple[str, str]]:
    """Return readings of the text as (raised, printed), the most trustworthy first."""
    text = _TEST_ID.sub(".py", _TIMESTAMP.sub("", strip_colours(text)))
    text = "\n".join(_without_source(_SUMMARY_ID.sub("", text).splitlines()))
    lines = drop_frames(text).split("\n")
    errors = "\n".join(line for line in lines if not WARNING_LINES.trigger.search(encode(line)))
    # A warning is explained only where the text holds nothing else that a rule knows.
    return [(errors, errors), ("", errors), ("\n".join(lines), "")]


_HINTED_FILE = re.compile(r"base repo dir:\s*(?:\w+=\S* )*python (\S+\.py) ")


def find_own_file(framed: str, traceback: str) -> str:
    """An inherited test runs in another file than its own, which PyTorch's hint names."""
    found = _HINTED_FILE.search(traceback) if "base repo dir" in traceback else None
    hinted = found[1].replace("\\", "/") if found else framed
    # Outside PyTorch's `test` folder the hint has the right name, but not the right folder.
    is_alike = hinted.rpartition("/")[2] == framed.rpartition("/")[2]
    return framed if framed and (is_alike or "../" in hinted) else hinted
