"""For the runners that select tests by a pattern."""

import re
from collections.abc import Iterable, Iterator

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
