"""Finds the errors in what a test printed, where a child process or a tool left them."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import lru_cache

from xputriage.messages.non_evidence import SURVIVED
from xputriage.messages.normalising import extract_words, keep_ends
from xputriage.messages.tracebacks import NATIVE_START, is_bare, is_death
from xputriage.util.regex import compile_lazily

_MAX_ERRORS = 24
_MAX_LINE_LENGTH = 500
# Python prints a statement of several lines whole, and marks a part of each.
_MAX_FRAME_LINES = 12

# The words of a message that reports how something else ended, and may not say why.
_OUTCOME = compile_lazily(
    r"(?i)fail|exit|\bdie[ds]?\b|dead|crash|abort|terminat|kill|return.?code|status|non-?zero"
    r"|\b(?:rc|ret|code|ok|success\w*|alive|ready|health\w*)\b|time[ds]?.?out|unexpectedly"
    r"|\b(?:did not|never|could not) (?:start|come|finish|complete|respond|become|build)"
    r"|connection|broken.?pipe|EOFError|\.Empty\b|[=!]= 0$|\b(?:see|check) .{0,30}(?:above|log)"
    r"|error: CHECK"
)
# A line that has none of these, in any case, is no error.
_ERROR_KEYWORDS = (
    *("error", "exception", "fail", "fatal", "critical", "panic", "what()", "cannot", "can't"),
    *("unable", "could not", "not found", "no such", "invalid", "denied", "refused"),
    *("out of memory", "e   assert"),
)
_TRACEBACK_KEYWORDS = ('file "', "traceback")
_ERROR = compile_lazily(
    # `torch.OutOfMemoryError: XPU out of memory`
    r"(?<![\w.'\"(])(?:\w+\.)*(?:[A-Z]\w*)?(?:Error|Exception): \S.*"
    # `error C2065: undeclared identifier`
    r"|\b(?:[Ee]rror|[Ff]atal|panic)(?: ?\[?[A-Z]+\d+\]?)?: \S.*"
    # An uncaught C++ exception, a C assertion, and a nested pytest's assertion.
    r"|\bwhat\(\): .*|\bAssertion\b.*failed.*|(?<=^E   )assert .*"
)
# A test that a nested runner reports: pytest, unittest or GoogleTest.
_FAILED_TEST = compile_lazily(
    r"(?:(?:FAILED|ERROR) \S+?::|(?:FAIL|ERROR): (?=test\w* \()|\[  FAILED  \] (?=\S+\.))(\S+)"
)
# A log record's level, also as glog writes it: `E0422 01:`.
_ERROR_LEVEL = compile_lazily(r"\b(?:ERROR|CRITICAL|FATAL)\b|\b[EF]\d{4} \d\d:")
_SURVIVED = compile_lazily(SURVIVED)
_HARMLESS = compile_lazily(
    rf"{SURVIVED}|\b(?:INFO|DEBUG)\b|(?i:\bignor(?:ed|ing)\b|\bretry|\b(?:0|no) (?:errors|fail))"
)
# Source lines, and what lit and FileCheck add to each failure.
_QUOTED_LINE = compile_lazily(
    r"\s*(?:>|\d+ \|)|.*(?:\b(?:RUN|CHECK[\w-]*):|executed command:|error: no match found"
    r"|error: command failed with exit status)"
)
# `[rank0]:   File "a.py", line 1, in main`
_FRAME = compile_lazily(r'(?P<prefix>.{0,100}?) ?File "[^"]*", line \d+(?:, in (?P<function>\S+))?')
# Where the traceback of an exception that nothing caught starts.
_ENTRY_POINTS = ("<module>", "_bootstrap", "_bootstrap_inner", "_run_module_as_main")
_CHAIN_LINKS = (
    "The above exception was the direct cause",
    "During handling of the above exception",
)
# A traceback's last line, whatever the exception's name: `queue.Empty`, `KeyError: 'x'`.
_EXCEPTION = compile_lazily(r"(?<![\w.'\"(\[])(?:[\w<>]+\.)*[A-Z]\w*[a-z]\w*(?::(?: .*)?)?$")
# pytest explains `assert done.returncode == 0` with the `repr` of what the child wrote.
_CHILD_OUTPUT = compile_lazily(
    r"""CompletedProcess\(.*?((?:stdout=|stderr=|\.\.\.).*)['"]\)\.returncode"""
)


@dataclass
class _OutputErrors:
    """The errors in one output, from the surest kind to the least sure."""

    # Exceptions that ended a process or a thread.
    uncaught: list[str] = field(default_factory=list)
    # Lines such as a compiler's `error:`.
    reported: list[str] = field(default_factory=list)
    # Exceptions that were caught, and then logged with their traceback.
    caught: list[str] = field(default_factory=list)
    # Log records of errors, and other lines that read like a complaint.
    complaints: list[str] = field(default_factory=list)


def find_printed_errors(output: str, message: str, statement: str = "") -> tuple[str, ...]:
    """Return the errors in the output that may be behind the message.

    Tests log errors that they survive, so those count only while nothing else says what happened.
    """
    if "CompletedProcess(" in message:
        child_output = _CHILD_OUTPUT.search(message[:8000])
        if child_output:
            output += "\n" + child_output[1].replace("\\n", "\n").replace("\\'", "'")
    if not output:
        return ()
    candidates = _scan_output(output)
    errors = [*candidates.uncaught, *candidates.reported]
    if is_generic(message, statement):
        if all(map(is_generic, candidates.uncaught)):
            errors = [*candidates.caught, *errors]
        if all(map(is_generic, errors)):
            errors += candidates.complaints
    distinct = {extract_words(error): error for error in errors}
    return tuple(keep_ends(distinct.values(), _MAX_ERRORS))


def is_generic(message: str, statement: str = "") -> bool:
    """Return whether a message may say no more than that something else failed."""
    if is_death(message):
        # What a process printed before it died may be that of earlier tests.
        return False
    if not message or is_bare(message):
        return True
    lines = [*message[:4000].split("\n"), statement]
    return any(_OUTCOME.search(line[:_MAX_LINE_LENGTH]) for line in lines)


def is_definite_error(line: str) -> bool:
    """Return whether a line from `find_printed_errors` is an error, and not just a complaint."""
    return bool(line.startswith("FAILED ") or _ERROR.match(line) or _EXCEPTION.match(line))


@lru_cache(maxsize=256)
def _scan_output(output: str) -> _OutputErrors:
    errors = _OutputErrors()
    lines = _select_lines_near_keywords(output)
    if NATIVE_START in output:
        lines = _extract_tracebacks(lines, errors)
    for number in _find_line_numbers("\n".join(lines), _ERROR_KEYWORDS):
        _classify_line(lines[number], errors)
    return errors


def _select_lines_near_keywords(output: str) -> list[str]:
    """Return the lines with a keyword, and those that may belong to the same traceback."""
    lines = output.split("\n")
    numbers: set[int] = set()
    for number in _find_line_numbers(output, _ERROR_KEYWORDS + _TRACEBACK_KEYWORDS):
        # The line before a traceback is its heading.
        first = max(number - 1, 0)
        end = min(number + _MAX_FRAME_LINES + 1, len(lines))
        numbers.update(range(first, end))
    return [lines[number][:_MAX_LINE_LENGTH].rstrip() for number in sorted(numbers)]


def _find_line_numbers(text: str, keywords: Iterable[str]) -> list[int]:
    """Return the numbers of the lines that have a keyword, in order."""
    text = text.lower()
    numbers = set()
    # `str.find` is many times as fast as a pattern for each line.
    for keyword in keywords:
        number = counted_to = 0
        start = text.find(keyword)
        while start >= 0:
            number += text.count("\n", counted_to, start)
            numbers.add(number)
            counted_to = start + len(keyword)
            start = text.find(keyword, counted_to)
    return sorted(numbers)


def _classify_line(line: str, errors: _OutputErrors) -> None:
    """Add a line that has a keyword to the errors of its kind, unless it is harmless."""
    failed_test = _FAILED_TEST.match(line)
    if failed_test:
        errors.reported.append(f"FAILED {failed_test[1]}")
        return
    error = _ERROR.search(line)
    prefix = line
    if error:
        prefix = line[: error.start()]
    if _QUOTED_LINE.match(line) or _HARMLESS.search(prefix) or _SURVIVED.search(line):
        return
    level = _ERROR_LEVEL.search(prefix)
    if level:
        errors.complaints.append(line[level.start() :])
    elif error:
        errors.reported.append(error[0])
    else:
        errors.complaints.append(line.strip())


@dataclass
class _PrintedTraceback:
    """What has been read of one traceback, whose lines may all carry a prefix."""

    first_function: str = ""
    # The column at which the latest frame has `File`; 0 before any frame.
    column: int = 0
    # The latest frame's first source line.
    statement: str = ""

    def add_frame(self, frame: re.Match[str]) -> None:
        self.first_function = self.first_function or frame["function"]
        self.column = len(frame["prefix"]) + 1
        self.statement = ""

    def add_source_line(self, line: str) -> bool:
        """Note the line if it is indented under the latest frame, and return whether it is."""
        if not self.column or line[self.column - 2 : self.column + 1].strip():
            return False
        self.statement = self.statement or line[self.column :].strip()
        return True

    def find_exception(self, line: str) -> str:
        """Return the exception if the line ends this traceback. A bare one gets its statement."""
        if not self.column:
            return ""
        exception = _EXCEPTION.search(line, max(self.column - 2, 0))
        if not exception:
            return ""
        if is_bare(exception[0]):
            return f"{exception[0]}: {self.statement}"
        return exception[0]


def _extract_tracebacks(lines: list[str], errors: _OutputErrors) -> list[str]:
    """Add the exception of each traceback to `errors`, and return the lines outside tracebacks."""
    outside: list[str] = []
    traceback: _PrintedTraceback | None = None
    # The exceptions of one chain, of which the last says whether it was caught.
    chain: list[str] = []
    is_harmless = is_chained = False
    heading = ""
    for line in lines:
        if NATIVE_START in line:
            if not is_chained:
                is_harmless = bool(_HARMLESS.search(f"{heading} {line}"))
                chain = []
            traceback = _PrintedTraceback()
            is_chained = False
            continue
        if any(link in line for link in _CHAIN_LINKS):
            is_chained = True
            continue
        frame = _FRAME.match(line)
        if frame and traceback:
            traceback.add_frame(frame)
        if frame or (traceback and traceback.add_source_line(line)):
            continue
        exception = traceback and traceback.find_exception(line)
        if not traceback or not exception:
            outside.append(line)
            heading = line
            continue
        chain.append(exception)
        # A process that dies after a warning has still died.
        if traceback.first_function in _ENTRY_POINTS:
            errors.uncaught.extend(chain)
        elif not is_harmless:
            errors.caught.extend(chain)
        traceback = None
        heading = ""
    return outside
