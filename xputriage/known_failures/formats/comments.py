"""The `#` comments of skip lists, which can name an issue and a cause for the entries below."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain
from typing import NamedTuple, TypedDict
from urllib.parse import quote, unquote

from xputriage.grouping.same_cause import make_fingerprint
from xputriage.known_failures.entries import SuiteSize
from xputriage.model.causes import Failure, Group
from xputriage.model.ids import NodeId
from xputriage.model.report import Report
from xputriage.model.results import FAILING, Suite
from xputriage.util.text import escape_workflow_commands, fit_on_line, format_count

# JOINED known.formats.sizes: The comments in which a list notes how many tests a suite had: `# [size: unit=120 on A770]`.
#
# XML cannot show that a run went on after its last failure. The size of a whole run can.

_NOTE = r"# \[size: ([^\s=\]]+)=([0-9]{1,12})(?: on ([^\]\n]+))?\]"
_ALONE = re.compile(_NOTE)
_IN_A_LIST = re.compile(rf"^[ \t]*(?:--deselect=)?{_NOTE}[ \t\r]*$", re.MULTILINE)


def is_size_note(comment: str) -> bool:
    return _ALONE.fullmatch(comment) is not None


def read_sizes(text: str, source: str) -> tuple[SuiteSize, ...]:
    return tuple(
        SuiteSize(source, unquote(name), unquote(device), int(tests))
        for name, tests, device in _IN_A_LIST.findall(text)
    )


def size_notes(suites: list[Suite]) -> list[str]:
    """Names come from a report, so whatever could end the comment is escaped."""
    notes = set()
    for suite in suites:
        name, device = (
            quote(text, safe=safe, errors="replace")
            for text, safe in ((suite.name, ""), (suite.device, " ()"))
        )
        where = f" on {device}" if device else ""
        notes.add(f"# [size: {name}={suite.size}{where}]")
    return sorted(notes)


def whole_suites(report: Report) -> Iterator[Suite]:
    """Yield the suites that are known to have run to their end."""
    # A damaged file may have been part of any suite.
    if any(p.step != "known" and p.kind != "open-ended" for p in report.problems):
        return
    for suite in report.suites:
        lost_a_file = any(outcomes.get("") in FAILING for outcomes in suite.tests.values())
        if suite.shows_its_end and not lost_a_file and suite.size == suite.totals.total:
            yield suite


# JOINED known.formats.comments: The `#` comments of skip lists, which can name an issue and a cause for the entries below.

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
        alike[tuple(sorted(failure.further_messages))].setdefault(prints, []).append(failure)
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
