"""Lays out untrusted text for a terminal. Prose is wrapped; a command never is."""

import os
import sys
import textwrap
from collections.abc import Iterable
from typing import TextIO

from xputriage.outputs.view import shorten_title
from xputriage.support.text import escape_workflow_commands, fit_on_line, make_printable

_LABEL_WIDTH = 7
_PLAIN_WIDTH = 100
_WIDEST = 140
_NARROWEST = 50
_LONGEST_TEXT = 4000
_Line = list[tuple[str, str]]


def _columns() -> int:
    # It loads the compression libraries.
    from shutil import get_terminal_size

    return get_terminal_size((_PLAIN_WIDTH, 0)).columns


class Page:
    def __init__(self, out: TextIO, margin: int) -> None:
        self._out, self._margin = out, margin
        self._styled = out.isatty() or (out is sys.stdout and bool(os.environ.get("FORCE_COLOR")))
        columns = _columns() if self._styled else 0
        self._width = max(_NARROWEST, min(columns or _PLAIN_WIDTH, _WIDEST))
        self._lines: list[_Line] = []

    def blank(self) -> None:
        if self._lines:
            self._lines.append([])

    def spread(self, left: str, style: str, right: str) -> None:
        """Put two texts at the ends of a line, or on two lines."""
        left, right = _clean(left), _clean(right)
        gap = self._width - len(left) - len(right)
        if gap >= 2 and right:
            self._lines.append([(left, style), (" " * gap, ""), (right, "dim")])
        else:
            self._wrapped([], 0, left, style)
            self._wrapped([], 0, right, "dim")

    def title(self, count: str, title: str, tag: str, style: str, cut: bool) -> None:
        tag = _clean(tag)
        lead = count.rjust(self._margin - 2) + "  "
        room = max(20, self._width - len(lead) - len(tag) - 2)
        first, *rest = (
            [escape_workflow_commands(shorten_title(title, room))]
            if cut
            else _wrap(title, room) or [""]
        )
        gap = " " * max(2, self._width - len(lead + first + tag))
        self._lines.append([(lead + first, style), *([(gap, ""), (tag, "cyan")] if tag else [])])
        self._lines += [[(" " * len(lead) + line, style)] for line in rest]

    def evidence(self, text: str, lines: int) -> None:
        room = self._width - self._margin
        text = fit_on_line(text, lines * room - 20) if lines else text
        self._wrapped([(" " * self._margin, "")], self._margin, text, "yellow")

    def rows(self, label: str, texts: Iterable[str], style: str = "") -> None:
        for text in filter(None, texts):
            self._wrapped(self._label(label), self._margin + _LABEL_WIDTH, text, style)
            label = ""

    def note(self, label: str, text: str, style: str = "") -> None:
        self._wrapped([(label.ljust(_LABEL_WIDTH + 2), style or "dim")], _LABEL_WIDTH + 2, text, "")

    def hint(self, text: str) -> None:
        self._wrapped([(" " * self._margin, "")], self._margin, text, "dim")

    def verbatim(self, lines: Iterable[str]) -> None:
        self._lines += [
            [*self._label(""), (escape_workflow_commands(make_printable(line)), "dim")]
            for line in lines
        ]

    def command(self, label: str, command: str) -> None:
        if command:
            line = escape_workflow_commands(make_printable(command)).replace("\n", "\\n")
            self._lines.append([*self._label(label), (line, "green")])

    def flush(self) -> None:
        if not self._styled:
            self._out.writelines("".join(text for text, _ in line) + "\n" for line in self._lines)
            return
        from rich.console import Console
        from rich.text import Text

        page = Text("\n").join(Text.assemble(*line) for line in self._lines)
        Console(file=self._out, soft_wrap=True, highlight=False).print(page)

    def _label(self, label: str) -> _Line:
        return [(" " * self._margin + label.ljust(_LABEL_WIDTH), "dim")]

    def _wrapped(self, lead: _Line, indent: int, text: str, style: str) -> None:
        for line in _wrap(text, self._width - indent):
            self._lines.append([*lead, (line, style)])
            lead = [(" " * indent, "")]


def _clean(text: str) -> str:
    return escape_workflow_commands(fit_on_line(text, _LONGEST_TEXT))


def _wrap(text: str, width: int) -> list[str]:
    text = _clean(text)
    if len(text) <= width:
        lines = [text] if text else []
    else:
        lines = textwrap.wrap(text, width, break_long_words=False, break_on_hyphens=False)
    return list(map(escape_workflow_commands, lines))
