"""Takes failures' own commands apart, so that a reader can join any few into one line."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from xputriage.model.causes import Failure
from xputriage.runners import shells
from xputriage.settings import Shell

_SHELLS: tuple[Shell, ...] = ("posix", "powershell")


class CommandParts(NamedTuple):
    """A line is `before`, a space, `word` and `after`. Without a word, it is `before` alone."""

    before: str
    word: str = ""
    after: str = ""


def split_commands(failures: Iterable[Failure]) -> Iterator[CommandParts]:
    """Lines that differ only in their word can be one line with all of the words.

    That holds for the failures of a `FileRunner`, whose lines end with the test's id.
    """
    start, shell = 0, _SHELLS[0]
    for failure in failures:
        # Neighbours mostly run from one folder.
        if not (parts := _cut(failure, start, shell)):
            for start, shell in _spellings(failure.id):
                if parts := _cut(failure, start, shell):
                    break
        yield parts or CommandParts(failure.reproduce)


def _spellings(test_id: str) -> Iterator[tuple[int, Shell]]:
    """A line spells the id from the folder in which it runs."""
    file = test_id.partition("::")[0]
    for start in (0, *(at + 1 for at, character in enumerate(file) if character == "/")):
        for shell in _SHELLS:
            yield start, shell


def _cut(failure: Failure, start: int, shell: Shell) -> CommandParts | None:
    if start and failure.id[start - 1 : start] != "/":
        return None
    word = shells.quote(failure.id[start:], shell)
    before, found, after = failure.reproduce.rpartition(f" {word}")
    # After `-k`, the word is that option's value.
    is_selection = found and shells.is_ending(after) and not before.endswith(" -k")
    return CommandParts(before, word, after) if is_selection else None
