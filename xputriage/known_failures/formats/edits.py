"""Changes to a list's text, kept line by line so that every other line keeps its bytes."""

import re
from collections.abc import Callable, Collection, Iterable, Sequence
from typing import NamedTuple

from xputriage.known_failures.formats.comments import names_a_cause

# A line's number from 1, and a column from 0.
Position = tuple[int, int]
_COMMA = re.compile(r"\s*,[ \t]*")


class Span(NamedTuple):
    start: Position
    end: Position


class Edits:
    """With `separates`, something stays where an entry kept two comments or blocks apart."""

    def __init__(self, text: str, separates: bool = False) -> None:
        self.lines, self.separates = ["", *text.split("\n")], separates
        # By number: the new line, or None for one that goes.
        self.changed: dict[int, str | None] = {}
        self._characters: dict[int, list[str]] = {}

    @property
    def text(self) -> str:
        lines = [self.changed.get(number, line) for number, line in enumerate(self.lines)][1:]
        # Where the last line goes, the one before it keeps its ending.
        return "\n".join(line for line in [*lines[:-1], lines[-1] or ""] if line is not None)

    def drop(self, numbers: Iterable[int]) -> None:
        self.changed.update(dict.fromkeys(numbers))

    def drop_items(self, items: Sequence[Span], gone: Collection[int], is_tuple: bool) -> None:
        """Remove items from between brackets, where commas part them."""
        if not gone:
            return
        ends = [self._after_comma(item.end) for item in items]
        kept = [at for at in range(len(items)) if at not in gone]
        for at in gone:
            self._cut(items[at].start, ends[at] or items[at].end)
        if kept and ends[-1] is None:
            last, comma = items[kept[-1]].end, ends[kept[-1]]
            if comma:
                self._cut(last, comma)
            if is_tuple and len(kept) == 1:
                self.put((last[0], last[1] - 1), self.lines[last[0]][last[1] - 1] + ",")

    def put(self, position: Position, text: str) -> None:
        """Replace one character."""
        number, column = position
        characters = self._characters.setdefault(number, list(self.lines[number]))
        characters[column] = text
        self.changed[number] = "".join(characters)

    def _cut(self, start: Position, end: Position) -> None:
        for number in range(start[0], end[0] + 1):
            # A comment between two strings that lack their comma.
            if start[0] < number < end[0] and self.lines[number].lstrip().startswith("#"):
                continue
            last = end[1] if number == end[0] else len(self.lines[number])
            for column in range(start[1] if number == start[0] else 0, last):
                self.put((number, column), "")
            rest = (self.changed.get(number) or "").strip()
            # A comment beside an entry is about that entry alone.
            if not rest or rest.startswith("#"):
                self.changed[number] = None

    def _after_comma(self, position: Position) -> Position | None:
        number, column = position
        comma = _COMMA.match(self.lines[number], column)
        if comma is None:
            return None
        # The spaces before a comment are the comment's.
        is_last = self.lines[number][comma.end() :][:1] in ("#", "")
        return number, column + len(comma[0].rstrip()) if is_last else comma.end()

    def tidy_headings(
        self, kept: Collection[int], separator: Callable[[str], str], prefix: str = ""
    ) -> None:
        """Keep what stood above lost entries from passing to the entries further down.

        `kept` are the lines of the entries that stay. `prefix` may stand before a comment.
        """
        dropped = {number for number, line in self.changed.items() if line is None}
        for first in sorted(dropped - {number + 1 for number in dropped}):
            last = first
            while last + 1 in dropped:
                last += 1
            if first - 1 in kept or last + 1 in kept:
                continue
            above = first - 1
            while (line := self.lines[above].strip().removeprefix(prefix)).startswith("#"):
                if names_a_cause(line):
                    self.drop([above])
                above -= 1
            if self.separates:
                self.changed[last] = separator(self.lines[last])
