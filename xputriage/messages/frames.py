"""Reads the frames of a traceback, and says whose code each one is.

Every style of traceback gives the same frames, but for those that pytest hides.
"""

import re
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal, NamedTuple

from xputriage.messages.tracebacks import (
    NATIVE_START,
    UNINDENTED_LINE,
    shorten_path,
)
from xputriage.util.regex import compile_lazily

# `installed` is code in site-packages, and `library` any other that is not the tests'. A `helper`
# compares, checks or passes a call on for its caller. A `runner` is pytest and its like, Python
# itself, or generated code.
Role = Literal["test", "library", "installed", "helper", "runner"]
INCIDENTAL_ROLES = ("helper", "runner")

_MAX_STATEMENT_LENGTH = 200

_CAUSE = "\nThe above exception was the direct cause of the following exception:"
_CONTEXT = "\nDuring handling of the above exception, another exception occurred:"
_EXCEPTION = compile_lazily(r"(?:\w+\.|<locals>\.)*([A-Z]\w*)(?::|$)|(assert) ", re.MULTILINE)
_NATIVE_LINE = compile_lazily(r'", line (\d{1,9}), in ')
_ERROR_PREFIX = compile_lazily(r"\nE +")
# `a.py:3: in f` stands above its statement. `a.py:3: ` and `a.py:3: KeyError` stand below theirs.
_PYTEST_PLACE = compile_lazily(
    r"\n(?!E |>)(\S[^\n:]{0,300}(?::[\\/][^\n:]{0,300})?):(\d{1,9}):"
    r"(?: in (\S{1,200})(?:\n    +([^\n]*))?| [\w.]*)?(?=\n|\Z)"
)
# XML strips the indentation of a traceback's first line.
_DEFINITION = compile_lazily(r"\n(?:[ >] +)?(?:async )?def (\w{1,200})")
_OUTER_BLOCK = compile_lazily(r"\n    (?:(?:class|if|for|with) [^\n]*|try):\n")

_RUNNER_FILE = compile_lazily(
    r"""
      (?:^|/)(?:_pytest|pluggy|unittest|expecttest|xdist|execnet|hypothesis|parameterized)/
    | -packages/(?:pytest|decorator|mock|flaky)
    | (?:/python3[.\d]*t?|/Lib)/(?!.*-packages/)  # the standard library
    | ^< | \w{32}\.py$ | /tmp\w{8}\.py$           # generated code
    """,
    re.VERBOSE,
)
_TEST_FILE = compile_lazily(r"(?:^|/)(?:test_[^/]*|[^/]*_tests?|tests|conftest)\.py$")
# Far up in an absolute path, `test` may be a user or a CI job.
_TEST_FOLDER = compile_lazily(r"^(?!/|\w:)(?:.*/)?tests?/|/tests?/(?:[^/]*/)?[^/]*$")
# A project's testing utilities, and the dispatchers through which any operator's error passes.
_HELPER_FILE = compile_lazily(
    r"(?:^|[/_])testing(?:(?:/[^/]*){1,3}|\w*\.pyx?)$"
    r"|torch/(?:_ops|overrides|autograd/(?:__init__|graph|gradcheck))\.py$"
)
_CHECKING_FUNCTION = compile_lazily(
    r"(?i:^_*assert|(?:^|_)(?:assert|(?:grad)?check|compare|verify|expect|require|ensure|raise"
    r"|fail|error|warn(?:ing)?|unimplemented|allclose)(?:_|$))|^(?:check|compare|verify)[A-Z]"
)
_RAISING = compile_lazily(r"(?:raise|assert)\b|warnings\.warn\(")
_PASSING_ON = compile_lazily(
    r"""
      [(,]\ ?\*(?:\w*args|inputs?|a)\b                     # `call(*args)`
    | (?<![A-Za-z0-9])(?:fn|func|op|callable|impl|hook)\(  # `self._op(x)`
    | ^raise(?:$|\ [a-z_][a-z_\d.]*(?:$|[ (]))             # `raise`, `raise error from None`
    | ^assert\ \w+,\ (?:msg|message)$
    """,
    re.VERBOSE,
)


@dataclass(frozen=True, slots=True)
class Frame:
    """One line of a stack. All of its text is untrusted."""

    # With forward slashes. For installed code, from site-packages on.
    file: str
    line: int
    # Empty for a module's own code, a lambda and a comprehension.
    function: str = ""
    # The statement's first line.
    statement: str = ""
    role: Role = "library"

    @property
    def raises(self) -> bool:
        """Whether the statement raises an error in its own words."""
        return _RAISING.match(self.statement) is not None

    @property
    def key(self) -> tuple[str, str, str]:
        """What stays when the line moves, or the checkout does."""
        return self.file.rpartition("/")[2], self.function, self.statement

    @property
    def place(self) -> str:
        """`file.py:12 in function`."""
        if self.function:
            return f"{self.file}:{self.line} in {self.function}"
        return f"{self.file}:{self.line}"


class Code(NamedTuple):
    """A frame without its line number. Thousands of tracebacks have a few of these in common."""

    file: str
    function: str
    statement: str
    role: Role


def parse_stack(traceback: str) -> tuple[str, list[Code], list[str]]:
    """Return the type of a traceback's exception, and its frames' code and lines, outermost first.

    `raise ... from` is followed to the cause. An exception that was only being handled is not.
    """
    exception = ""
    stack: list[Code] = []
    lines: list[str] = []
    parts = [traceback]
    # Both separators have these words, and one search is quicker than two.
    if "he above exception" in traceback:
        parts = traceback.rpartition(_CONTEXT)[2].split(_CAUSE)
    for part in reversed(parts):
        part = part.lstrip("\n")
        if part.startswith(NATIVE_START):
            end = UNINDENTED_LINE.search(part)
            error_start = len(part)
            if end:
                error_start = end.start() + 1
            # Most frames are the runner's, above the test's.
            start = part.rfind("\n", 0, max(part.find(", in test", 0, error_start), 0)) + 1
            codes, numbers = _parse_native_frames(part[start:error_start])
            stack += codes
            lines += numbers
        else:
            part = f"\n{part}"
            prefix = _ERROR_PREFIX.search(part)
            error_start = 0
            if prefix:
                error_start = prefix.end()
            for code, line in _parse_pytest_frames(part):
                stack.append(code)
                lines.append(line)
        exception = parse_exception(part[error_start : error_start + 200]) or exception
    return exception, stack, lines


def parse_exception(message: str) -> str:
    """Return the type that a message starts with, without its module, or nothing."""
    match = _EXCEPTION.match(message)
    if not match:
        return ""
    return sys.intern(match[1] or "AssertionError")


@lru_cache(maxsize=256)
def _parse_native_frames(text: str) -> tuple[Sequence[Code], Sequence[str]]:
    """Return the frames' code and lines. The cases of one test mostly have the same."""
    pieces = _NATIVE_LINE.split(text)
    return list(map(_parse_native_code, pieces[::2], pieces[2::2])), pieces[1::2]


@lru_cache(maxsize=8192)
def _parse_native_code(before: str, after: str) -> Code:
    """Return the frame whose line number stands between these pieces of a stack."""
    function, _, source = after.partition("\n")
    statement = ""
    if source.startswith("    "):
        statement = source.partition("\n")[0]
    return make_code(before.rpartition('File "')[2], function[:200], statement)


def _parse_pytest_frames(text: str) -> Iterator[tuple[Code, str]]:
    source_start = 0
    for place in _PYTEST_PLACE.finditer(text):
        path, line, function, statement = place.groups("")
        if not function:
            function, statement = _parse_source(text[source_start : place.start()])
        source_start = place.end()
        if statement or path.endswith(".py"):
            yield make_code(path, function, statement), line


def _parse_source(text: str) -> tuple[str, str]:
    """Return the function and the marked statement in a frame of `--tb=long`."""
    source, marker, rest = text.partition("\n>   ")
    if not marker:
        return "", ""
    marked = rest.partition("\n")[0]
    # Any later definition is nested in the first. A module's own statement is not indented.
    definition = _DEFINITION.search(f"{source}\n{marked}".rpartition("\n_ _ _ _")[2])
    if not definition or not marked.startswith((" ", "def ")):
        return "", marked
    # The source of a class's body or of a module has definitions that end before the statement.
    if _OUTER_BLOCK.search(source.rpartition("\n_ _ _ _")[2]):
        return "", marked
    return definition[1], marked


@lru_cache(maxsize=8192)
def make_code(path: str, function: str, statement: str) -> Code:
    """Return the code that a traceback spells so."""
    if function.startswith("<"):
        function = ""
    statement = statement.strip()[:_MAX_STATEMENT_LENGTH]
    role = _find_role(path[-300:].replace("\\", "/"), function, statement)
    return Code(shorten_path(path), function, statement, role)


def is_test_module(path: str) -> bool:
    """Return whether pytest would collect tests from a file."""
    return _TEST_FILE.search(path) is not None and not path.endswith("conftest.py")


def _find_role(path: str, function: str, statement: str) -> Role:
    file = shorten_path(path)
    is_test_file = _TEST_FILE.search(file)
    if is_test_file and function.startswith("test"):
        return "test"
    if _RUNNER_FILE.search(path):
        return "runner"
    if _PASSING_ON.search(statement):
        return "helper"
    is_check = _CHECKING_FUNCTION.search(function)
    is_helper_file = _HELPER_FILE.search(file) and not is_test_file
    # A test may be inherited from a class among the utilities.
    if function.startswith("test") and (is_helper_file or _TEST_FOLDER.search(file)):
        return "test"
    if is_helper_file or (is_check and _RAISING.match(statement)):
        return "helper"
    if is_test_file or _TEST_FOLDER.search(file):
        if is_check:
            return "helper"
        return "test"
    if function.startswith("assert"):
        return "helper"
    # Cython names its source from where the package was built.
    if "-packages/" in path or path.endswith((".pyx", ".pxi")):
        return "installed"
    return "library"
