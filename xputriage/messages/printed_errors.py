"""Finds the errors in what a test printed, where a child process or a tool left them."""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from xputriage.messages.non_evidence import SURVIVED
from xputriage.messages.normalising import extract_words
from xputriage.messages.tracebacks import NATIVE_START, is_bare, is_death

_MOST_ERRORS = 24
_LONGEST_LINE = 500
# Python prints a statement of several lines whole, and marks a part of each.
_LINES_OF_A_FRAME = 12

# The words of a message that reports how something else ended, and may not say why.
_OUTCOME = re.compile(
    r"(?i)fail|exit|\bdie[ds]?\b|dead|crash|abort|terminat|kill|return.?code|status|non-?zero"
    r"|\b(?:rc|ret|code|ok|success\w*|alive|ready|health\w*)\b|time[ds]?.?out|unexpectedly"
    r"|\b(?:did not|never|could not) (?:start|come|finish|complete|respond|become|build)"
    r"|connection|broken.?pipe|EOFError|\.Empty\b|[=!]= 0$|\b(?:see|check) .{0,30}(?:above|log)"
    r"|error: CHECK"
)
# A line that has none of these, in any case, is no error.
_SIGNS = (
    *("error", "exception", "fail", "fatal", "critical", "panic", "what()", "cannot", "can't"),
    *("unable", "could not", "not found", "no such", "invalid", "denied", "refused"),
    *("out of memory", "e   assert"),
)
_TRACEBACK_SIGNS = ('file "', "traceback")
_ERROR = re.compile(
    r"(?<![\w.'\"(])(?:\w+\.)*(?:[A-Z]\w*)?(?:Error|Exception): \S.*"
    r"|\b(?:[Ee]rror|[Ff]atal|panic)(?: ?\[?[A-Z]+\d+\]?)?: \S.*"
    r"|\bwhat\(\): .*|\bAssertion\b.*failed.*|(?<=^E   )assert .*"
)
# A test that a nested runner reports: pytest, unittest or GoogleTest.
_FAILED_TEST = re.compile(
    r"(?:(?:FAILED|ERROR) \S+?::|(?:FAIL|ERROR): (?=test\w* \()|\[  FAILED  \] (?=\S+\.))(\S+)"
)
_LEVEL = re.compile(r"\b(?:ERROR|CRITICAL|FATAL)\b|\b[EF]\d{4} \d\d:")
_HARMLESS = re.compile(
    rf"{SURVIVED}|\b(?:INFO|DEBUG)\b|(?i:\bignor(?:ed|ing)\b|\bretry|\b(?:0|no) (?:errors|fail))"
)
# Source lines, and what lit and FileCheck add to each failure.
_QUOTED = re.compile(
    r"\s*(?:>|\d+ \|)|.*(?:\b(?:RUN|CHECK[\w-]*):|executed command:|error: no match found"
    r"|error: command failed with exit status)"
)
_FRAME = re.compile(r'(.{0,100}?) ?File "[^"]*", line \d+(?:, in (\S+))?')
# Where the traceback of an exception that nothing caught starts.
_ENTRY_POINTS = ("<module>", "_bootstrap", "_bootstrap_inner", "_run_module_as_main")
_CHAINED = ("The above exception was the direct cause", "During handling of the above exception")
_RAISED = re.compile(r"(?<![\w.'\"(\[])(?:[\w<>]+\.)*[A-Z]\w*[a-z]\w*(?::(?: .*)?)?$")
# pytest explains `assert done.returncode == 0` with the `repr` of what the child wrote.
_CAPTURED = re.compile(r"""CompletedProcess\(.*?((?:stdout=|stderr=|\.\.\.).*)['"]\)\.returncode""")


class _Found(NamedTuple):
    # Exceptions that ended a process or a thread.
    uncaught: list[str]
    # Lines such as a compiler's `error:`.
    stated: list[str]
    # Exceptions that were caught, and then logged with their traceback.
    caught: list[str]
    # Log records of errors, and other lines that read like a complaint.
    complaints: list[str]


def is_generic(message: str, statement: str = "") -> bool:
    """Whether a message may say no more than that something else failed."""
    if is_death(message):
        # What a process printed before it died may be that of earlier tests.
        return False
    if not message or is_bare(message):
        return True
    lines = [*message[:4000].split("\n"), statement]
    return any(_OUTCOME.search(line[:_LONGEST_LINE]) for line in lines)


def states_error(line: str) -> bool:
    """Whether one of `find_printed_errors` is an error for certain, and not just a complaint."""
    return bool(line.startswith("FAILED ") or _ERROR.match(line) or _RAISED.match(line))


def find_printed_errors(output: str, message: str, statement: str = "") -> tuple[str, ...]:
    """Return the errors in the output that may be behind the message.

    Tests log errors that they survive, so those count only while nothing else says what happened.
    """
    if "CompletedProcess(" in message and (captured := _CAPTURED.search(message[:8000])):
        output += "\n" + captured[1].replace("\\n", "\n").replace("\\'", "'")
    if not output:
        return ()
    found = _find_errors(output)
    errors = [*found.uncaught, *found.stated]
    if is_generic(message, statement):
        if all(map(is_generic, found.uncaught)):
            errors = [*found.caught, *errors]
        if all(map(is_generic, errors)):
            errors += found.complaints
    return _distinct(errors)


def _distinct(lines: Iterable[str]) -> tuple[str, ...]:
    kept = list({extract_words(line): line for line in lines}.values())
    del kept[_MOST_ERRORS // 2 : -_MOST_ERRORS // 2]
    return tuple(kept)


@lru_cache(maxsize=256)
def _find_errors(output: str) -> _Found:
    found = _Found([], [], [], [])
    lines = output.split("\n")
    signed = _lines_with(output, _SIGNS + _TRACEBACK_SIGNS)
    # A traceback's heading, source lines and exception stand next to a line with a sign.
    near = {number + step for number in signed for step in range(-1, _LINES_OF_A_FRAME + 1)}
    numbers = sorted(near.intersection(range(len(lines))))
    lines = [lines[number][:_LONGEST_LINE].rstrip() for number in numbers]
    if NATIVE_START in output:
        lines = _take_tracebacks(lines, found)
    for line in (lines[number] for number in sorted(_lines_with("\n".join(lines), _SIGNS))):
        if test := _FAILED_TEST.match(line):
            found.stated.append(f"FAILED {test[1]}")
            continue
        error = _ERROR.search(line)
        margin = line[: error.start()] if error else line
        if _QUOTED.match(line) or _HARMLESS.search(margin) or re.search(SURVIVED, line):
            continue
        if level := _LEVEL.search(margin):
            found.complaints.append(line[level.start() :])
        elif error:
            found.stated.append(error[0])
        else:
            found.complaints.append(line.strip())
    return found


def _lines_with(text: str, signs: Iterable[str]) -> set[int]:
    """Return their numbers. `str.find` is many times as fast as a pattern for each line."""
    text, numbers = text.lower(), set()
    for sign in signs:
        number = done = 0
        while (start := text.find(sign, done)) >= 0:
            number += text.count("\n", done, start)
            numbers.add(number)
            done = start + len(sign)
    return numbers


def _take_tracebacks(lines: list[str], found: _Found) -> list[str]:
    """Move the exception of each traceback into `found`, and return the lines outside them."""
    rest: list[str] = []
    # The exceptions of one chain, of which the last says whether it was caught.
    chain: list[str] = []
    is_open = is_harmless = is_chained = False
    first_function = source = ""
    frame_width = 0
    for line in lines:
        if NATIVE_START in line:
            if not is_chained:
                heading = rest[-1] if rest else ""
                is_harmless = bool(_HARMLESS.search(f"{heading} {line}"))
                chain = []
            is_open, is_chained, first_function, frame_width = True, False, "", 0
        elif any(words in line for words in _CHAINED):
            is_chained = True
        elif frame := _FRAME.match(line):
            first_function = first_function or frame[2]
            frame_width, source = len(frame[1]) + 1, ""
        elif is_open and frame_width and not line[frame_width - 2 : frame_width + 1].strip():
            source = source or line[frame_width:].strip()
        elif is_open and frame_width and (raised := _RAISED.search(line, max(frame_width - 2, 0))):
            is_open = False
            chain.append(f"{raised[0]}: {source}" if is_bare(raised[0]) else raised[0])
            # A process that dies after a warning has still died.
            if first_function in _ENTRY_POINTS:
                found.uncaught.extend(chain)
            elif not is_harmless:
                found.caught.extend(chain)
            # What comes before the next traceback is no longer this one's heading.
            rest.append("")
        else:
            rest.append(line)
    return rest
