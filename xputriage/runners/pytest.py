"""pytest as a `Runner`."""

import re
from collections.abc import Callable, Sequence
from pathlib import Path

from xputriage.model.ids import NodeId, file_of

START: tuple[str, ...] = ("-m", "pytest")
WIDENINGS: Sequence[Callable[[NodeId], NodeId]] = (
    NodeId.without_parameters,
    lambda test: NodeId(test.scope),
    lambda test: NodeId(test.file),
)
# A usage error, such as an id that names no test, and no tests.
NOTHING_RAN: tuple[int, ...] = (4, 5)

_TEST_FRAME = re.compile(
    r'File "([^"\n]+\.py)", line \d+,? in (test\w*)|^(\S[^\n:]{0,300}\.py):\d+: in (test\w*)', re.M
)
_PYTHON_TEST = re.compile(r"(?:\w+::)*test\w*")
_HINTED_FILE = re.compile(r"base repo dir:\s*(?:\w+=\S* )*python (\S+\.py) ")


def select(test: NodeId, folder: str) -> tuple[str, ...]:
    if not file_of(test.scope):
        words = str(test.without_parameters())
        return ("-k", words.replace("::", " and ")) if _PYTHON_TEST.fullmatch(words) else ()
    scope = test.scope.removeprefix(f"{folder}/") if folder else test.scope
    argument = f"{scope}::{test.name}" if test.name else scope
    # pytest would take these for an option, or for a file of options.
    return (f"./{argument}" if argument.startswith(("-", "@")) else argument,)


def file_in_traceback(test: NodeId, traceback: str) -> str:
    """Return the file of the test's own frame. PyTorch's test names extend their function's."""
    for found in _TEST_FRAME.finditer(traceback):
        if test.name.startswith(found[2] or found[4]):
            return (found[1] or found[3]).replace("\\", "/")
    hinted = _HINTED_FILE.search(traceback)
    return hinted[1] if hinted else ""


def reporting(xml: Path, scratch: Path, may_crash: bool) -> list[str]:
    arguments = ["--verbosity=1", f"--junitxml={xml}", "-o", f"cache_dir={scratch}"]
    # What pytest has captured dies with it.
    return arguments + ["--capture=no"] * may_crash


def has_started(printed: str) -> bool:
    return "test session starts" in printed
