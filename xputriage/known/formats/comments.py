"""The `#` comments of skip lists, which can name an issue and a cause for the entries below."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain
from typing import NamedTuple, TypedDict

from xputriage.causes.likeness import make_fingerprint
from xputriage.known.formats.sizes import is_size_note
from xputriage.model.causes import Failure, Group
from xputriage.model.ids import NodeId
from xputriage.model.results import Suite
from xputriage.support.text import escape_workflow_commands, fit_on_line, format_count

_URL = re.compile(r"https?://[^\s<>\"')\]]+")
_CAUSE = re.compile(r"(?:^[#\s]*|\[)cause: *([^\s\],]+(?:, *[^\s\],]+)*)\]?$")
_ERRORS = re.compile(r"\[errors: ([0-9a-f+/~ ]+)\] \[cause: [^\]]*\]$")
_FLAKY = re.compile(r"\b(?:flaky|flakiness|intermittent|sporadic|randomly\b)", re.IGNORECASE)
# A list starts a new comment at the first number. An issue has only one comment.
_MOST_FINGERPRINTS, _MOST_IN_A_COMMENT = 4, 40


def format_cause_comment(group: Group, tests: int) -> str:
    """Write the comment that ties the entries below it to the errors of the group's failures."""
    errors = {error for failure in group.failures for error in group.get_errors(failure)}
    others = {error.name for error in errors if group.id not in error.names}
    causes = ", ".join(map(fit_on_line, (group.id, *sorted(others))))
    prints = sorted(set(map(make_fingerprint, errors)))
    tie = (
        f"[errors: {' '.join(prints)}] "
        if all(prints) and len(prints) <= _MOST_IN_A_COMMENT
        else ""
    )
    # The first URL in a comment is read as its issue, and one from an error message is not.
    title = _URL.sub("URL", fit_on_line(group.title, 120))
    return escape_workflow_commands(
        f"# {title} ({format_count(tests, 'test')}) {tie}[cause: {causes}]"
    )


def names_a_cause(comment: str) -> bool:
    return _CAUSE.search(comment[-2000:].rstrip()) is not None


def sections_of(group: Group) -> Iterator[Group]:
    """Split a group so that each part's comment is short, and true of all of its tests."""
    alike: dict[tuple[str, ...], dict[frozenset[str], list[Failure]]] = defaultdict(dict)
    for failure in group.failures:
        prints = frozenset(map(make_fingerprint, group.get_errors(failure)))
        alike[tuple(sorted(failure.other_errors))].setdefault(prints, []).append(failure)
    for _, by_prints in sorted(alike.items()):
        parts = list(by_prints.values())
        for start in range(0, len(parts), _MOST_FINGERPRINTS):
            failures = chain.from_iterable(parts[start : start + _MOST_FINGERPRINTS])
            yield replace(group, failures=tuple(failures))


class Tie(TypedDict):
    issue: str
    causes: tuple[str, ...]
    errors: tuple[str, ...]
    flaky: bool


class Heading:
    """What the latest comments say. It lasts until a gap or a comment that follows an entry."""

    def __init__(self) -> None:
        self._issue = ""
        self._causes: tuple[str, ...] = ()
        self._errors: tuple[str, ...] = ()
        self._has_entries = self._flaky = False

    def gap(self) -> None:
        # A licence's URL is no issue, but dropping a cause would widen the entries below.
        self._issue, self._flaky = "", False
        if self._has_entries:
            self._causes, self._errors, self._has_entries = (), (), False

    def comment(self, line: str) -> None:
        if self._has_entries:
            self.gap()
        if is_size_note(line):
            return
        self._flaky = self._flaky or _FLAKY.search(line) is not None
        if not self._issue and (url := _URL.search(line)):
            self._issue = url[0].rstrip(".,;")
        if cause := _CAUSE.search(line[-2000:].rstrip()):
            self._causes = tuple(name.strip() for name in cause[1].split(","))
            errors = _ERRORS.search(line.rstrip(), max(0, line.rfind("[errors: ")))
            self._errors = tuple(errors[1].split()) if errors else ()

    def for_entry(self) -> Tie:
        """Return what holds for the next entry."""
        self._has_entries = True
        return Tie(issue=self._issue, causes=self._causes, errors=self._errors, flaky=self._flaky)


class Listed(NamedTuple):
    suite: Suite
    id: NodeId
    # The folder from which lists name it, relative to the project's root.
    folder: str
    # Its CI compares its node id, and not a `Cases:` line.
    by_id: bool = False


class Section(NamedTuple):
    comment: str
    tests: Sequence[Listed]
