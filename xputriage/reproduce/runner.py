"""What xputriage needs to know of a test runner."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Protocol

from xputriage.model.ids import NodeId
from xputriage.model.results import Suite
from xputriage.reproduce.shells import Invocation

# JOINED runners.interface: What xputriage needs to know of a test runner.


class Runner(Protocol):
    def calls(self, tests: Sequence[NodeId], suite: Suite) -> Iterable[Invocation]:
        """Return the fewest commands that run these tests, and none for one that it cannot run.

        The ids come from a report, so none may become an option, or the program to run.
        """


class FileRunner(Protocol):
    """It takes tests by their Python files, and an experiment can run it and judge the result."""

    # The words that follow `python`.
    START: tuple[str, ...]
    # Ever wider selections that hold a test, for a command that would be too long.
    WIDENINGS: Sequence[Callable[[NodeId], NodeId]]
    # The exit statuses with which it says that it ran no test.
    NOTHING_RAN: tuple[int, ...]

    def select(self, test: NodeId, folder: str) -> tuple[str, ...]:
        """Return the arguments that select a test from `folder`, or none if nothing can."""

    def file_in_traceback(self, test: NodeId, traceback: str) -> str:
        """Return the file of a test whose id names none, or nothing."""

    def reporting(self, xml: Path, scratch: Path, may_crash: bool) -> list[str]:
        """Return the arguments that make it name each test in its log, and write `xml`."""

    def has_started(self, printed: str) -> bool:
        """Whether its output shows that it got as far as a session."""


# JOINED runners.patterns: For the runners that select tests by a pattern.

# Windows allows a command 32,767 characters, and CMake's regular expressions are smaller still.
_LONGEST = 8000
_SPECIAL = re.compile(r"[][(){}.*+?^$|\\]")


def escaped(text: str) -> str:
    """Both Python and CMake read the result."""
    return _SPECIAL.sub(r"\\\g<0>", text)


def batches(words: Iterable[str]) -> Iterator[list[str]]:
    batch, room = list[str](), _LONGEST
    for word in dict.fromkeys(words):
        if batch and len(word) >= room:
            yield batch
            batch, room = [], _LONGEST
        batch.append(word)
        room -= len(word) + 1
    if batch:
        yield batch


def whole_names(patterns: Iterable[str]) -> Iterator[str]:
    for batch in batches(patterns):
        yield f"^({'|'.join(batch)})$" if batch[1:] else f"^{batch[0]}$"
