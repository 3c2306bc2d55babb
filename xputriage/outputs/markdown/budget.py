"""How much a Markdown report may show, and the count of what it left out."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import TypeVar

from xputriage.support.text import format_count

_Item = TypeVar("_Item")


@dataclass(frozen=True)
class Detail:
    # Causes shown in full, and further ones shown as table rows.
    causes: int = 200
    rows: int = 5000
    known_causes: int = 50
    known_rows: int = 1000
    # Tests named under each cause.
    tests: int = 50
    # Entries of each other list.
    entries: int = 200
    # The longest that is shown, in characters.
    traceback: int = 4000
    group_command: int = 20_000
    command: int = 20_000
    script: int = 12_000


# What gives way, least important first.
_CUTS: tuple[dict[str, int], ...] = (
    {"known_causes": 0, "known_rows": 100},
    {"tests": 10, "entries": 20, "traceback": 1500, "group_command": 4000},
    {"traceback": 0},
    {"tests": 0, "known_rows": 20},
    {"group_command": 0, "command": 4000, "script": 0},
    {"known_rows": 0, "entries": 5},
    {"causes": 50, "rows": 1500},
    {"causes": 10, "rows": 300},
    {"rows": 150},
    {"rows": 75},
    {"rows": 30},
    {"causes": 5},
    {"causes": 2, "rows": 10},
    {"causes": 0, "rows": 5, "entries": 1},
    {"rows": 0, "entries": 0},
)


def iter_smaller_details(detail: Detail) -> Iterator[Detail]:
    """Yield `detail`, then ever less of it, down to the verdict alone."""
    yield detail
    for cut in _CUTS:
        less = replace(detail, **{key: min(most, vars(detail)[key]) for key, most in cut.items()})
        if less != detail:
            detail = less
            yield detail


@dataclass
class LeftOut:
    counts: Counter[tuple[str, str]] = field(default_factory=Counter)

    def add(self, noun: str, plural: str = "", count: int = 1) -> None:
        if count > 0:
            self.counts[noun, plural] += count

    def first(
        self, items: Sequence[_Item], most: int, noun: str, plural: str = ""
    ) -> Sequence[_Item]:
        self.add(noun, plural, len(items) - most)
        return items[:most]

    def sentence(self) -> str:
        if not self.counts:
            return ""
        parts = ", ".join(format_count(count, *nouns) for nouns, count in self.counts.items())
        return f"Left out here: {parts}. The JSON report has everything."
