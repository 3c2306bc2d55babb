"""Whether an error has the cause that a baseline or a known-failure entry expects."""

from collections.abc import Mapping
from typing import NamedTuple

from xputriage.analysis.masking import mask
from xputriage.known.entries import Entry
from xputriage.model.causes import Failure, Group
from xputriage.model.report import Report
from xputriage.text import one_line


class Cause(NamedTuple):
    """One error of one test."""

    group: Group
    message: str
    # The line that decided the group, where it is not part of the message but of a log.
    printed: str = ""

    @property
    def title(self) -> str:
        return one_line(self.group.title or self.message or self.group.id, 120)


def causes_by_group(report: Report) -> dict[str, Group]:
    return {group.id: group for group in report.groups}


def causes_of(failure: Failure, group: Group, groups: Mapping[str, Group]) -> list[Cause]:
    """Return a failure's own cause, then those of its subtests and teardown."""
    printed = "" if failure.evidence in failure.message else failure.evidence
    return [Cause(group, failure.message, printed)] + [
        Cause(groups.get(group_id) or Group(group_id), message)
        for group_id, message in failure.other_errors.items()
    ]


def is_same_cause(now: Cause, before: Cause) -> bool:
    if now.group.id == before.group.id:
        return True
    # Group ids change with the rules, so the text counts too. But a crashed worker's message is
    # the same whatever killed it, and two rules can differ by no more than a status code.
    if not now.message or mask(now.printed) != mask(before.printed):
        return False
    if now.group.rule and before.group.rule and now.group.rule != before.group.rule:
        return (now.message, now.printed) == (before.message, before.printed)
    return mask(now.message) == mask(before.message)


def is_expected(cause: Cause, entry: Entry) -> bool:
    """Whether a cause fits what the entry says of it."""
    group = cause.group
    # The category of an unknown error is no finding.
    names = (group.id, group.rule, group.category) if group.rule else (group.id,)
    if entry.causes and not any(wanted in names for wanted in entry.causes):
        return False
    return entry.message in cause.message or entry.message in cause.printed
