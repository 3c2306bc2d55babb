"""Finds signs of test results in text that no reader has taken. Such text stops a pass."""

from collections.abc import Iterator
from dataclasses import dataclass

from xputriage.model.problems import Problem
from xputriage.readers.discovery import Source
from xputriage.util.files import decode_chunks
from xputriage.util.patterns import Pattern, encode
from xputriage.util.regex import compile_lazily
from xputriage.util.text import fit_on_line, strip_colours


def _compile_any(*sources: str) -> Pattern:
    return Pattern("(?m)" + "|".join(sources), exact=True)


# Any line prefix may stand before these.
_CONSOLE_SIGNS = (
    # pytest
    r"= (?:test session starts|FAILURES|ERRORS|short test summary info) =|Test session starts \(",
    r"\b\d+ (?:x?failed|x?passed|errors?|skipped)(?:, \d+ [a-z ]+)* in \d+\.\d+s\b",
    r"\b(?:FAILED|PASSED|ERROR) \S+\.py::\w|\.py::\w.* (?:FAILED|PASSED|ERROR)\b",
    r"\bcollected \d+ items?(?: /|\s*$)|\.py [.sx]*F[.FEsx]*\s*$",
    # A quiet run that died: `..Killed`, `..run.sh: line 3: 41 `, `..F.`
    r"(?:^|[ \]:])[.FEsx]+(?:Killed|Aborted|Terminated|Segmentation fault|Bus error)\b",
    r"^[.FEsx]*\.[.FEsx]*[\w./-]*: line \d+: +\d+ ",
    r"(?:^|[ \]:])[.FEsx]*(?:\.\.F|\.F[.F]|F[.F]\.)[.FEsx]*\s*$|!!! (?:_pytest\.|stopping after)",
    r"INTERNALERROR> |\w while loading conftest '|ERROR: file or directory not found: ",
    r"pytest: error: |: No module named pytest|^Exit: [A-Za-z]",
    # unittest
    r"\bRan \d+ tests? in \d|\bFAILED \((?:failures|errors|unexpected successes)=\d",
    r"\b(?:FAIL|ERROR): test\w* \(\w+\.[\w.]+\)",
    # GoogleTest, CTest, lit, Catch2 and doctest
    r"\[  (?:FAILED|PASSED)  \] \S|\[ RUN      \] \S",
    r"\d% tests passed, \d+ tests? failed|\bTest +#\d+: .*(?:\*\*\*\w| Passed )",
    r"\b(?:FAIL|PASS|UNRESOLVED|TIMEOUT|XPASS): .+ :: \S|\b(?:Failed|Unresolved) Tests \(\d+\):",
    r"\bTotal Discovered Tests: \d|\btest cases: +\d+ \||\bAll tests passed \(\d+ assertion",
    r"error: (?:did not discover any tests|filter did not match any tests .*\.  Use)",
    r"\blit(?:\.py)?: \S+:\d+: fatal: |^\d+ error\(s\) in tests",
    # TAP, Automake, Go, Cargo, Maven and Jest
    r"^\s*not ok \d|^TAP version \d|^# FAIL: +[1-9]",
    r"--- (?:FAIL|PASS): Test|\btest result: (?:ok|FAILED)\.",
    r"\bTests run: \d+, Failures: \d|\bTests: +\d+ (?:failed|passed)",
)
# The signs of those last runners that show no failure.
_ONLY_PASSES = compile_lazily(
    r"\s*(?:TAP version \d+|--- PASS: Test\S* \(\S+\)|test result: ok\. .*"
    r"|(?:\[INFO\] )?Tests run: \d+, Failures: 0, Errors: 0\b.*|Tests: +\d+ passed, \d+ total)\s*"
)
_OUTCOME = r"(?i:pass(?:ed)?|fail(?:ed|ure|_\w+)?|error|broken)"
_XML_SIGNS = (
    # JUnit, NUnit, TestNG, TRX, xUnit.net, CTest, Catch2 and Robot Framework
    r"<(?:testcase|test-case|test-method|UnitTestResult) [^>]*\w=|<Test Status=|<robot generator",
    r"<test name=[^>]* result=|<OverallResult success=",
)
_DATA_SIGNS = (
    *_XML_SIGNS,
    # pytest-json-report, pytest-reportlog, pytest-html, lit, Go and GoogleTest
    r'"outcome": ?"(?:passed|failed|error)"|"\$report_type":|data-jsonblob=|id="results-table"',
    r'"code": ?"(?:PASS|FAIL)"|"Action": ?"(?:pass|fail)"|"testsuites?": ?\[',
    # Any record that gives a test an outcome: `{"name": "a", "status": "failed"}`
    r'"(?:name|test|id)": ?"[^{}]*"(?i:status|result|outcome)": ?"(?i:fail(?:ed)?)"',
    r"^[ -]+(?:outcome|result|status): (?i:fail(?:ed)?)\s*$",
    rf'"(?i:status|result|outcome)": ?"{_OUTCOME}"[^{{}}]*"(?:[^"]*[./:])?test_\w',
    rf'"(?:[^"]*[./:])?test_\w[^"]*"(?:: ?|[^{{}}]*"(?i:status|result|outcome)": ?)"{_OUTCOME}"',
)
_MODEL_STATUS = (
    r"^(?:fail_accuracy|(?:eager_)?fail_to_run|model_fail_to_load|eager_two_runs_differ)\r?$"
)
# pytest's `..F.  [ 50%]`, which a program's progress bar can resemble.
_PROGRESS = r"[.FEsx]+ +\[ *\d+%\]\s*$"
_PROGRESS_MARKS = compile_lazily(r"(?<![.FEsx])([.FEsx]+) +\[ *\d+%\]\s*$")
_WORD = compile_lazily(r"[^\W\d]{3}")
# pytest pads its line to the terminal's width, which is 80 where there is no terminal.
_PROGRESS_WIDTH = 78
_IN_LOGS = _compile_any(*_CONSOLE_SIGNS, _PROGRESS, *_XML_SIGNS, _MODEL_STATUS)
_IN_DATA = _compile_any(*_DATA_SIGNS)
_IN_ANY = _compile_any(*_CONSOLE_SIGNS, _PROGRESS, *_DATA_SIGNS)
_BESIDE_PROGRESS = _compile_any(*_CONSOLE_SIGNS, *_DATA_SIGNS)
# Prose and settings quote logs.
_PROSE_EXTENSIONS = (".md", ".rst", ".yaml", ".yml")
# Around a cell of a table in CSV, Markdown, HTML or plain text.
_CELL_START = r"(?:^|[,;|│\t]|<t[dh][^>]*>|  )(?:[\"'*` ✅❌✔✖✓✗]|<\w[^<>]*>)*"
_CELL_END = r"[\"'*` ✅❌✔✖✓✗]*(?:[,;|│\t]|</\w|\r?$|  )"
# These prove nothing, but a file without one is not worth parsing.
_IN_SIDE_FILES = _compile_any(
    *_DATA_SIGNS,
    f"{_CELL_START}(?:{_OUTCOME}|(?i:failures)){_CELL_END}",
    r'"(?i:passed|fail(?:ed|ures)?|errors?|broken)": ?[1-9\[]',
    rf'": ?"{_OUTCOME}"|"exit(?:code|status)":|^[ -]+(?:outcome|result|status): {_OUTCOME}',
    r"^\s*(?:not )?ok \d|^[-* ]*[1-9]\d* failed\W*$",
)


@dataclass(frozen=True)
class UnreadPasses(Problem):
    """Results of another runner, with no sign of a failure. Its job's success settles them."""


def shows_only_passes(line: str) -> bool:
    """Return whether a sign is of a runner that is not read, and tells of no failure."""
    return bool(_ONLY_PASSES.fullmatch(line))


def find_in_log(text: str) -> list[str]:
    """Return the lines that show a sign."""
    return list(_find_signs(_IN_LOGS, text))


def find_in_file(source: Source, is_read: bool) -> str:
    """Return a line that shows a sign, or nothing. `is_read` leaves out the signs of a log."""
    if is_read or source.extension in _PROSE_EXTENSIONS:
        return _find_first_sign(_IN_DATA, source)
    return _find_first_sign(_IN_ANY, source)


def find_in_text(source: Source, text: str) -> str:
    """Return a line that shows a sign in the unread `text` of a file, or nothing."""
    if source.extension in _PROSE_EXTENSIONS and not source.named:
        return next(_find_signs(_IN_DATA, text), "")
    return next(_find_signs(_IN_ANY, text), "")


def find_in_side_file(source: Source) -> str:
    """Return a line that may give a test an outcome, or count failures."""
    return _find_first_sign(_IN_SIDE_FILES, source)


def split_near_results(text: str, reach: int) -> tuple[str, str]:
    """Return the lines within `reach` bytes of what `find_in_side_file` finds, and the others."""
    data = encode(text)
    near, far = [], []
    position = 0
    while position < len(data):
        spans = _IN_SIDE_FILES.search(data, position)
        if not spans:
            break
        start, end = spans[0]
        start = max(position, data.rfind(b"\n", 0, max(0, start - reach)) + 1)
        end = data.find(b"\n", end + reach) + 1 or len(data)
        far.append(data[position:start])
        near.append(data[start:end])
        position = end
    far.append(data[position:])
    return b"".join(near).decode(), b"".join(far).decode()


def make_problem(source: str, line: str) -> Problem:
    """Return the problem of a file in which this line shows a sign."""
    message = (
        f"It shows test results that were not understood: '{fit_on_line(line, 120)}'. "
        "Give them as JUnit XML or as pytest's whole log, or leave this file out."
    )
    return Problem(source, message, kind="not-understood")


def _find_first_sign(pattern: Pattern, source: Source) -> str:
    overlap = ""
    for chunk in decode_chunks(source.chunks()):
        text = overlap + strip_colours(chunk)
        for line in _find_signs(pattern, text):
            return line
        overlap = text[-1000:]
    return ""


def _find_signs(pattern: Pattern, text: str) -> Iterator[str]:
    """Yield each line that matches, or of a long one the part around the match."""
    data = encode(text)
    line_end = -1
    for spans in pattern.matches(data):
        start, end = spans[0]
        if start <= line_end:
            continue
        earliest = max(0, start - 200)
        line_start = max(earliest, data.rfind(b"\n", earliest, start) + 1)
        line_end = data.find(b"\n", max(start, end - 1), end + 400)
        if line_end < 0:
            line_end = end + 400
        line = data[line_start:line_end].decode("utf-8", "replace")
        if not _is_progress_bar(line):
            yield line


def _is_progress_bar(line: str) -> bool:
    """Return whether it ends as pytest's line of progress does, but is another program's."""
    marks = _PROGRESS_MARKS.search(line)
    if not marks or _BESIDE_PROGRESS.search(encode(line)):
        return False
    label = line[: marks.start()]
    if label[-1:].isalnum() or label.endswith("/"):
        # The marks run on from a word, as in `Downloading...` and `2 MB/s`.
        return ".F" not in marks[1] and ".E" not in marks[1]
    if "F" in marks[1] or "E" in marks[1] or label.rstrip().endswith(".py"):
        return False
    # Words before pytest's marks are a line prefix, which adds to the width.
    return bool(_WORD.search(label)) and len(marks[0]) < _PROGRESS_WIDTH
