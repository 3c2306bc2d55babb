"""Lays out untrusted text for a terminal. Prose is wrapped; a command never is."""

import math
import os
import shutil
import sys
import textwrap
from collections.abc import Sequence
from typing import NamedTuple, TextIO

from xputriage.outputs.view import shorten_title
from xputriage.util.text import escape_workflow_commands, fit_on_line, make_printable

_PLAIN_WIDTH = 100
_WIDEST = 140
_NARROWEST = 50
_NOTE_INDENT = 9
_LONGEST_TEXT = 4000

# Pieces of text, each with its style in rich's terms.
_StyledLine = list[tuple[str, str]]


class LabelledText(NamedTuple):
    """Text beside a label. An empty label continues the row above."""

    label: str
    text: str
    style: str = ""
    # Code and commands keep their spaces, and stay on one line.
    is_verbatim: bool = False


class Screen:
    """Collects lines, and prints them in colour where the stream is a terminal."""

    def __init__(self, out: TextIO, indent: int) -> None:
        """`indent` is the width of the column that holds each cause's count."""
        self._out = out
        self._indent = indent
        is_forced = out is sys.stdout and bool(os.environ.get("FORCE_COLOR"))
        self._is_styled = out.isatty() or is_forced
        self._width = _PLAIN_WIDTH
        if self._is_styled:
            columns = shutil.get_terminal_size((_PLAIN_WIDTH, 0)).columns or _PLAIN_WIDTH
            self._width = max(_NARROWEST, min(columns, _WIDEST))
        self._lines: list[_StyledLine] = []

    @property
    def height(self) -> int:
        """How many lines it takes so far, once the terminal has wrapped the commands."""
        lengths = (sum(len(text) for text, _ in line) for line in self._lines)
        return sum(max(1, math.ceil(length / self._width)) for length in lengths)

    def add_blank_line(self) -> None:
        """Add an empty line, except at the top."""
        if self._lines:
            self._lines.append([])

    def add_heading(self, left: str, style: str, right: str) -> None:
        """Put two texts at the ends of a line, or on two lines."""
        left = _escape(left)
        right = _escape(right)
        gap = self._width - len(left) - len(right)
        if right and gap >= 2:
            self._lines.append([(left, style), (" " * gap, ""), (right, "dim")])
        else:
            self._add_wrapped("", "", left, style)
            self._add_wrapped("", "", right, "dim")

    def add_title(self, count: int, title: str, tag: str, style: str, one_line: bool) -> None:
        """Add a count and a title, with the tag at the right edge."""
        tag = _escape(tag)
        lead = f"{count:,}".rjust(self._indent - 2) + "  "
        room = max(20, self._width - len(lead) - len(tag) - 2)
        if one_line:
            title_lines = [escape_workflow_commands(shorten_title(title, room))]
        else:
            title_lines = _wrap(title, room) or [""]
        first = [(lead + title_lines[0], style)]
        if tag:
            gap = max(2, self._width - len(lead + title_lines[0] + tag))
            first += [(" " * gap, ""), (tag, "cyan")]
        self._lines.append(first)
        for line in title_lines[1:]:
            self._lines.append([(" " * len(lead) + line, style)])

    def add_paragraph(self, text: str, style: str, most_lines: int | None = None) -> None:
        """Add text under a title, cut to about `most_lines`."""
        if most_lines and len(_wrap(text, self._width - self._indent)) > most_lines:
            text = fit_on_line(text, most_lines * (self._width - self._indent) - 20)
        self._add_wrapped(" " * self._indent, "", text, style)

    def add_rows(self, rows: Sequence[LabelledText]) -> None:
        """Add rows under a title, with their texts aligned."""
        label_width = max((len(row.label) for row in rows), default=0) + 2
        for row in rows:
            lead = " " * self._indent + row.label.ljust(label_width)
            if row.is_verbatim:
                line = escape_workflow_commands(make_printable(row.text)).replace("\n", "\\n")
                self._lines.append([(lead, "dim"), (line, row.style)])
            else:
                self._add_wrapped(lead, "dim", row.text, row.style)

    def add_note(self, label: str, text: str, label_style: str = "dim") -> None:
        """Add labelled text that belongs to no cause."""
        self._add_wrapped(label.ljust(_NOTE_INDENT), label_style, text, "")

    def flush(self) -> None:
        """Print all lines."""
        if not self._is_styled:
            for line in self._lines:
                self._out.write("".join(text for text, _ in line) + "\n")
            return
        from rich.console import Console
        from rich.text import Text

        page = Text("\n").join(Text.assemble(*line) for line in self._lines)
        Console(file=self._out, soft_wrap=True, highlight=False).print(page)

    def _add_wrapped(self, lead: str, lead_style: str, text: str, style: str) -> None:
        start = (lead, lead_style)
        for line in _wrap(text, self._width - len(lead)):
            self._lines.append([start, (line, style)])
            start = (" " * len(lead), "")


def _escape(text: str) -> str:
    return escape_workflow_commands(fit_on_line(text, _LONGEST_TEXT))


def _wrap(text: str, width: int) -> list[str]:
    lines = textwrap.wrap(_escape(text), width, break_long_words=False, break_on_hyphens=False)
    # Wrapping can bring `::` to the start of a line.
    return list(map(escape_workflow_commands, lines))
