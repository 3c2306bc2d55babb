"""Changes to a list's text, kept line by line so that every other line keeps its bytes."""

import re
from collections.abc import Callable, Collection, Iterable, Sequence
from typing import NamedTuple

from xputriage.known_failures.entries import Entry
from xputriage.known_failures.formats.comments import parse_causes

_COMMA = re.compile(r"\s*,[ \t]*")


class TextPosition(NamedTuple):
    """A line's number from 1, and a column from 0."""

    line: int
    column: int


class TextSpan(NamedTuple):
    """The text from `start` up to, but without, `end`."""

    start: TextPosition
    end: TextPosition


class Edits:
    """A text and its pending changes. All positions are those of the unchanged text.

    With `leaves_separators`, something stays where an entry kept two comments or blocks apart.
    """

    def __init__(self, text: str, leaves_separators: bool = False) -> None:
        # Indexed by line number, which starts at 1.
        self.lines = ["", *text.split("\n")]
        # By line number: the new line, or None for one that is removed.
        self.changed: dict[int, str | None] = {}
        self._leaves_separators = leaves_separators
        self._characters: dict[int, list[str]] = {}

    @property
    def text(self) -> str:
        """The text with the changes made."""
        numbers = range(1, len(self.lines))
        *lines, last = [self.changed.get(number, self.lines[number]) for number in numbers]
        # Where the last line is removed, the one before it keeps its ending.
        return "".join(f"{line}\n" for line in lines if line is not None) + (last or "")

    def remove_lines(self, numbers: Iterable[int]) -> None:
        """Remove whole lines."""
        self.changed.update(dict.fromkeys(numbers))

    def replace_character(self, position: TextPosition, text: str) -> None:
        """Put any text in place of one character."""
        line, column = position
        characters = self._characters.setdefault(line, list(self.lines[line]))
        characters[column] = text
        self.changed[line] = "".join(characters)

    def remove_items(
        self, items: Sequence[TextSpan], removed: Collection[int], is_tuple: bool
    ) -> None:
        """Remove the items at these indexes from between brackets, where commas part them."""
        if not removed:
            return
        comma_ends = [self._find_end_of_comma(item.end) for item in items]
        for index in removed:
            self._remove_span(items[index].start, comma_ends[index] or items[index].end)

        kept = [index for index in range(len(items)) if index not in removed]
        has_trailing_comma = comma_ends[-1] is not None
        if not kept or has_trailing_comma:
            return
        # The new last item has no trailing comma either, unless a tuple of one needs it.
        end = items[kept[-1]].end
        comma_end = comma_ends[kept[-1]]
        if comma_end:
            self._remove_span(end, comma_end)
        if is_tuple and len(kept) == 1:
            last = TextPosition(end.line, end.column - 1)
            self.replace_character(last, self.lines[last.line][last.column] + ",")

    def _find_end_of_comma(self, position: TextPosition) -> TextPosition | None:
        line = self.lines[position.line]
        comma = _COMMA.match(line, position.column)
        if comma is None:
            return None
        rest = line[comma.end() :]
        if not rest or rest.startswith("#"):
            # The spaces before a comment are the comment's.
            return TextPosition(position.line, position.column + len(comma[0].rstrip()))
        return TextPosition(position.line, comma.end())

    def _remove_span(self, start: TextPosition, end: TextPosition) -> None:
        for number in range(start.line, end.line + 1):
            line = self.lines[number]
            # A comment between two strings that lack their comma stays.
            if start.line < number < end.line and line.lstrip().startswith("#"):
                continue
            for column in range(len(line)):
                position = TextPosition(number, column)
                if start <= position < end:
                    self.replace_character(position, "")
            rest = (self.changed.get(number) or "").strip()
            # A comment beside an entry is about that entry alone.
            if not rest or rest.startswith("#"):
                self.remove_lines([number])

    def tidy_headings(
        self,
        entries: Sequence[Entry],
        removed: Collection[int],
        make_separator: Callable[[str], str],
        comment_prefix: str = "",
    ) -> None:
        """Keep a heading that has lost all its entries from passing to the entries further down.

        `make_separator` turns an entry's line into one that is no entry.
        """
        kept_lines = {entry.line for index, entry in enumerate(entries) if index not in removed}
        removed_lines = {number for number, line in self.changed.items() if line is None}
        firsts = sorted(number for number in removed_lines if number - 1 not in removed_lines)
        lasts = sorted(number for number in removed_lines if number + 1 not in removed_lines)
        for first, last in zip(firsts, lasts, strict=True):
            if first - 1 in kept_lines or last + 1 in kept_lines:
                continue
            self._remove_cause_comments(first, comment_prefix)
            if self._leaves_separators:
                self.changed[last] = make_separator(self.lines[last])

    def _remove_cause_comments(self, entry_line: int, comment_prefix: str) -> None:
        for number in reversed(range(entry_line)):
            comment = self.lines[number].strip().removeprefix(comment_prefix)
            if not comment.startswith("#"):
                break
            if parse_causes(comment):
                self.remove_lines([number])
