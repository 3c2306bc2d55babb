"""Whether an error has the cause that a baseline or a known-failure entry expects."""

import re
from collections.abc import Mapping
from functools import lru_cache
from typing import NamedTuple

from xputriage.inputs.tracebacks import is_bare
from xputriage.known.entries import Entry
from xputriage.model.causes import Failure, Group
from xputriage.model.report import Report
from xputriage.ruleset.patterns import encode
from xputriage.ruleset.status_spellings import find_codes
from xputriage.text import one_line

# Amounts and addresses. Stricter than the mask that groups unknown errors: digits in a name
# (`conv2d`) and a 32-bit status code say what happened.
_NUMBER = re.compile(r"\b0x[0-9a-fA-F]{9,}|(?<![\w.])-?(?!0[xX])\d+(?:[.,]\d+)*(?:[eE][-+]?\d+)?")


class Cause(NamedTuple):
    """One error of one test."""

    group: Group
    message: str
    # The line that decided the group, where it is not part of the message but of a log.
    printed: str = ""
    # The statement that failed, where the message says nothing.
    statement: str = ""

    @property
    def title(self) -> str:
        title = self.group.title or self.message or self.group.id
        return one_line(f"{title}: {self.statement}" if self.statement else title, 160)

    @property
    def names(self) -> tuple[str, ...]:
        """What an entry may call it. The category of an unknown error is no finding."""
        group = self.group
        return (group.id, group.rule, group.category) if group.rule else (group.id,)


def causes_by_group(report: Report) -> dict[str, Group]:
    return {group.id: group for group in report.groups}


def causes_of(failure: Failure, group: Group, groups: Mapping[str, Group]) -> list[Cause]:
    """Return a failure's own cause, then those of its subtests and teardown."""
    # An unknown error's evidence is pieced together from its message.
    is_printed = group.rule and failure.evidence not in failure.message
    statement = failure.location.partition(": ")[2] if is_bare(failure.message) else ""
    return [Cause(group, failure.message, failure.evidence if is_printed else "", statement)] + [
        Cause(groups.get(group_id) or Group(group_id), message)
        for group_id, message in failure.other_errors.items()
    ]


def is_same_cause(now: Cause, before: Cause) -> bool:
    if now.group.id == before.group.id:
        return True
    if not now.message or (now.statement and before.statement not in ("", now.statement)):
        return False
    # Group ids change with the rules, and with a number such as a limit, so the text counts too.
    # A crashed worker's message is the same whatever killed it; what it printed is not.
    mine, theirs = (f"{cause.message}\n{cause.printed}" for cause in (now, before))
    if mine == theirs:
        return True
    if now.group.rule and before.group.rule and now.group.category != before.group.category:
        return False
    return _NUMBER.sub("0", mine) == _NUMBER.sub("0", theirs) and _codes(mine) == _codes(theirs)


@lru_cache(maxsize=4096)
def _codes(text: str) -> frozenset[str]:
    return frozenset(find_codes(encode(text)))


def is_expected(cause: Cause, entry: Entry) -> bool:
    """Whether a cause fits what the entry says of it."""
    if entry.causes and not any(name in entry.causes for name in cause.names):
        return False
    return entry.message in cause.message or entry.message in cause.printed
