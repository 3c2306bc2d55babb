"""The `#` comments of skip lists, which can name an issue and a cause for the entries below."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from xputriage.model.causes import Group
from xputriage.model.ids import NodeId
from xputriage.model.results import Suite
from xputriage.support.text import counted, one_line

_URL = re.compile(r"https?://[^\s<>\"')\]]+")
_CAUSE = re.compile(r"(?:^[#\s]*|\[)cause: *([^\s\],]+(?:, *[^\s\],]+)*)\]?$")


def cause_comment(group: Group, tests: int) -> str:
    """Write the comment that ties the entries below it to the causes of the group's failures."""
    others = {other for failure in group.failures for other in failure.other_errors}
    causes = ", ".join(map(one_line, (group.id, *sorted(others))))
    # The first URL in a comment is read as its issue, and one from an error message is not.
    title = _URL.sub("URL", one_line(group.title, 120))
    return f"# {title} ({counted(tests, 'test')}) [cause: {causes}]"


class Heading:
    """What the latest comments say. It lasts until a gap or a comment that follows an entry."""

    def __init__(self) -> None:
        self._issue = ""
        self._causes: tuple[str, ...] = ()
        self._has_entries = False

    def gap(self) -> None:
        # A licence's URL is no issue, but dropping a cause would widen the entries below.
        self._issue = ""
        if self._has_entries:
            self._causes, self._has_entries = (), False

    def comment(self, line: str) -> None:
        if self._has_entries:
            self.gap()
        if not self._issue and (url := _URL.search(line)):
            self._issue = url[0].rstrip(".,;")
        if cause := _CAUSE.search(line[-2000:].rstrip()):
            self._causes = tuple(name.strip() for name in cause[1].split(","))

    def for_entry(self) -> tuple[str, tuple[str, ...]]:
        """Return the issue and the causes of the next entry."""
        self._has_entries = True
        return self._issue, self._causes


class Listed(NamedTuple):
    suite: Suite
    id: NodeId
    # Where its suite's pytest runs, relative to the project's root.
    folder: str


class Section(NamedTuple):
    comment: str
    tests: Sequence[Listed]
