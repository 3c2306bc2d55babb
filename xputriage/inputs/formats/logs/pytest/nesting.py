"""Finds the pytest sessions in a log that a test of another session ran."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from xputriage.inputs.formats.logs.lines import SESSION_START
from xputriage.inputs.formats.logs.pytest.session import CLOSING_LINE, HEADING


@dataclass
class _Span:
    first: int
    last: int = 0
    rootdir: str = ""
    # It has got to its sections, in which tests' captured output stands.
    reporting: bool = False
    inner: list[tuple["_Span", bool]] = field(default_factory=list)


@dataclass
class Nesting:
    """From the number of a session's first line to that of its closing line."""

    closed: dict[int, int] = field(default_factory=dict)
    # The sessions that stand inside another.
    inner: dict[int, int] = field(default_factory=dict)


def find_nesting(lines: Iterable[str]) -> Nesting:
    """Only the end of the log tells a session that ran another from one that died before it."""
    nesting = Nesting()
    spans: list[_Span] = []
    for number, line in enumerate(lines):
        if SESSION_START in line:
            spans.append(_Span(number))
        elif spans and line.startswith("rootdir: "):
            spans[-1].rootdir = spans[-1].rootdir or line
        elif spans and line.startswith("="):
            if HEADING.match(line):
                spans[-1].reporting = True
            elif CLOSING_LINE.match(line):
                span = spans.pop()
                span.last = number
                _note(span, nesting)
                if spans:
                    spans[-1].inner.append((span, spans[-1].reporting))
    return nesting


def _note(span: _Span, nesting: Nesting) -> None:
    nesting.closed[span.first] = span.last
    for inner, captured in span.inner:
        # Two sessions of one project that write to one log at once overlap in the same way.
        if captured or inner.rootdir != span.rootdir:
            nesting.inner[inner.first] = inner.last
