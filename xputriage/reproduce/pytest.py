"""pytest as a `FileRunner`."""

import re
from collections.abc import Callable, Sequence
from functools import lru_cache
from pathlib import Path

from xputriage.messages.tracebacks import find_own_file
from xputriage.model.ids import NodeId, get_file, is_absolute
from xputriage.recorder.masking import MASK

START: tuple[str, ...] = ("-m", "pytest")
WIDENINGS: Sequence[Callable[[NodeId], NodeId]] = (
    NodeId.strip_parameters,
    lambda test: NodeId(test.scope),
    lambda test: NodeId(test.file),
)
# A usage error, such as an id that names no test, and no tests.
NOTHING_RAN: tuple[int, ...] = (4, 5)

_TEST_FRAME = re.compile(
    r'File "([^"\n]+\.py)", line \d+,? in (test\w*)|^(\S[^\n:]{0,300}\.py):\d+: in (test\w*)', re.M
)
_PYTHON_TEST = re.compile(r"(?:\w+::)*test\w*")


def select(test: NodeId, folder: str) -> tuple[str, ...]:
    scope, name = test
    if MASK in name:
        # No test has this id, so all of the function's cases run.
        name = test.function
    if (path := _as_argument(scope, folder)) is not None:
        return (f"{path}::{name}" if name else path,)
    if frame := test.stack_frame:
        return (*select(NodeId(frame[0]), folder), "-k", frame[1])
    if "." in scope and not test.file:
        return ()
    words = "::".join(filter(None, (*test.classes, test.function)))
    return ("-k", words.replace("::", " and ")) if _PYTHON_TEST.fullmatch(words) else ()


@lru_cache(maxsize=4096)
def _as_argument(scope: str, folder: str) -> str | None:
    if not get_file(scope) or is_absolute(scope):
        return None
    path = scope.removeprefix(f"{folder}/") if folder else scope
    # pytest would take these for an option, or for a file of options.
    return f"./{path}" if path.startswith(("-", "@")) else path


def file_in_traceback(test: NodeId, traceback: str) -> str:
    """Return the file of the test's own frame. PyTorch's test names extend their function's."""
    for found in _TEST_FRAME.finditer(traceback):
        if test.name.startswith(found[2] or found[4]):
            return find_own_file((found[1] or found[3]).replace("\\", "/"), traceback)
    return find_own_file("", traceback)


def reporting(xml: Path, scratch: Path, may_crash: bool) -> list[str]:
    arguments = ["--verbosity=1", f"--junitxml={xml}", "-o", f"cache_dir={scratch}"]
    # What pytest has captured dies with it.
    return arguments + ["--capture=no"] * may_crash


def has_started(printed: str) -> bool:
    return "test session starts" in printed
