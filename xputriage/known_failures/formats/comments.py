"""Reads and writes the `#` comments of lists.

A *heading* is the comments above a run of entries. It can name their issue, call them flaky, and
limit them to a cause: `# Out of memory (3 tests) [errors: FINGERPRINT ...] [cause: ID, ...]`.

A *size note* records how many tests a suite had: `# [size: unit=120 on A770]`. XML cannot show that
a run went on after its last failure, but the size of a whole run can.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain
from typing import NamedTuple, TypedDict
from urllib.parse import quote, unquote

from xputriage.grouping.same_cause import make_fingerprint
from xputriage.known_failures.entries import SuiteSize
from xputriage.model.causes import Failure, Group
from xputriage.model.ids import NodeId
from xputriage.model.results import Suite
from xputriage.util.regex import compile_lazily
from xputriage.util.text import escape_workflow_commands, fit_on_line, format_count

_URL = compile_lazily(r"https?://[^\s<>\"')\]]+")
_CAUSE = compile_lazily(r"(?:^[#\s]*|\[)cause: *([^\s\],]+(?:, *[^\s\],]+)*)\]?$")
_ERRORS = compile_lazily(r"\[errors: ([0-9a-f+/~ ]+)\] \[cause: [^\]]*\]$")
_FLAKY = compile_lazily(r"\b(?:flaky|flakiness|intermittent|sporadic|randomly\b)", re.IGNORECASE)
_SIZE_NOTE = compile_lazily(r"# \[size: ([^\s=\]]+)=([0-9]{1,12})(?: on ([^\]\n]+))?\]")
_SIZE_NOTE_LINE = compile_lazily(
    rf"^[ \t]*(?:--deselect=)?{_SIZE_NOTE.pattern}[ \t\r]*$", re.MULTILINE
)
# A list starts a new comment after so many fingerprints.
_FINGERPRINTS_IN_A_SECTION = 4
# An issue has only one comment. With more fingerprints than this, it names just the cause.
_MOST_FINGERPRINTS = 40


class HeadingFields(TypedDict):
    """The fields of an `Entry` that its heading gives."""

    issue: str
    causes: tuple[str, ...]
    errors: tuple[str, ...]
    flaky: bool


class Heading:
    """What the latest comments say. It lasts until a blank line or a comment follows an entry."""

    def __init__(self) -> None:
        self._issue = ""
        self._flaky = False
        self._causes: tuple[str, ...] = ()
        self._errors: tuple[str, ...] = ()
        self._has_entries = False

    def read_blank_line(self) -> None:
        """End the heading. A cause that has no entries yet is kept."""
        # A licence's URL is no issue, but dropping a cause would widen the entries below.
        self._issue = ""
        self._flaky = False
        if self._has_entries:
            self._causes = ()
            self._errors = ()
            self._has_entries = False

    def read_comment(self, line: str) -> None:
        """Add a comment to the heading, or start a new heading with it."""
        if self._has_entries:
            self.read_blank_line()
        if _SIZE_NOTE.fullmatch(line):
            return
        if _FLAKY.search(line):
            self._flaky = True
        url = _URL.search(line)
        if url and not self._issue:
            self._issue = url[0].rstrip(".,;")
        causes = parse_causes(line)
        if causes:
            self._causes = causes
            self._errors = _parse_fingerprints(line)

    def start_entry(self) -> HeadingFields:
        """Note that an entry follows, and return what holds for it."""
        self._has_entries = True
        return self.fields

    @property
    def fields(self) -> HeadingFields:
        return HeadingFields(
            issue=self._issue, causes=self._causes, errors=self._errors, flaky=self._flaky
        )


def parse_causes(comment: str) -> tuple[str, ...]:
    """Return the causes that a comment names at its end."""
    match = _CAUSE.search(comment[-2000:].rstrip())
    if match is None:
        return ()
    return tuple(name.strip() for name in match[1].split(","))


def _parse_fingerprints(comment: str) -> tuple[str, ...]:
    start = max(0, comment.rfind("[errors: "))
    match = _ERRORS.search(comment.rstrip(), start)
    if match is None:
        return ()
    return tuple(match[1].split())


def parse_size_notes(text: str, source: str) -> tuple[SuiteSize, ...]:
    """Return the size notes anywhere in a list."""
    return tuple(
        SuiteSize(source, unquote(name), unquote(device), int(tests))
        for name, tests, device in _SIZE_NOTE_LINE.findall(text)
    )


class ListedTest(NamedTuple):
    """A test that is to be written into a list."""

    suite: Suite
    id: NodeId
    # The folder from which lists name it, relative to the project's root.
    folder: str
    # Its CI compares its node id, and not a `Cases:` line.
    by_id: bool = False


class ListSection(NamedTuple):
    """A heading, and the tests to write below it."""

    comment: str
    tests: Sequence[ListedTest]


def split_by_errors(group: Group) -> Iterator[Group]:
    """Split a group so that each part's comment is short, and true of all of its tests."""
    # By their further errors, and then by the fingerprints of all their errors.
    failures: dict[tuple[str, ...], dict[frozenset[str], list[Failure]]] = defaultdict(dict)
    for failure in group.failures:
        further_errors = tuple(sorted(failure.further_messages))
        fingerprints = frozenset(map(make_fingerprint, group.get_errors(failure)))
        failures[further_errors].setdefault(fingerprints, []).append(failure)
    for further_errors in sorted(failures):
        parts = list(failures[further_errors].values())
        for start in range(0, len(parts), _FINGERPRINTS_IN_A_SECTION):
            section = chain.from_iterable(parts[start : start + _FINGERPRINTS_IN_A_SECTION])
            yield replace(group, failures=tuple(section))


def format_cause_comment(group: Group, tests: int) -> str:
    """Return the comment that limits the entries below it to the errors of the group's failures."""
    errors = {error for failure in group.failures for error in group.get_errors(failure)}
    # The first URL in a comment is read as its issue, and one from an error message is not.
    title = _URL.sub("URL", fit_on_line(group.title, 120))
    comment = f"# {title} ({format_count(tests, 'test')})"
    fingerprints = sorted(set(map(make_fingerprint, errors)))
    if all(fingerprints) and len(fingerprints) <= _MOST_FINGERPRINTS:
        comment += f" [errors: {' '.join(fingerprints)}]"
    other_causes = sorted({error.name for error in errors if group.id not in error.names})
    causes = ", ".join(map(fit_on_line, [group.id, *other_causes]))
    return escape_workflow_commands(f"{comment} [cause: {causes}]")


def format_size_notes(suites: Iterable[Suite]) -> list[str]:
    """Return a size note for each suite."""
    notes = set()
    for suite in suites:
        # Names come from a report, so whatever could end the comment is escaped.
        note = f"{quote(suite.name, safe='', errors='replace')}={suite.size}"
        if suite.device:
            note += f" on {quote(suite.device, safe=' ()', errors='replace')}"
        notes.add(f"# [size: {note}]")
    return sorted(notes)
