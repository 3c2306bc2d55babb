"""Whether an error has the cause that a baseline or a known-failure entry expects."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from xputriage.known.entries import Entry
from xputriage.model.causes import Fact, Failure, Group
from xputriage.model.report import Report
from xputriage.text import one_line

# Amounts and addresses. Digits in a name (`float16`) and a 32-bit status code say what happened.
_NUMBER = re.compile(r"\b0x[0-9a-fA-F]{9,}|(?<![\w.])-?(?!0[xX])\d+(?:[.,]\d+)*(?:[eE][-+]?\d+)?")


class Cause(NamedTuple):
    """One error of one test."""

    group: Group
    message: str
    # The line that decided the group, where it is not part of the message but of a log.
    printed: str = ""
    facts: Mapping[str, Fact] | None = None

    @property
    def title(self) -> str:
        return one_line(self.group.title or self.message or self.group.id, 120)

    @property
    def names(self) -> tuple[str, ...]:
        """What an entry may call it. The category of an unknown error is no finding."""
        group = self.group
        return (group.id, group.rule, group.category) if group.rule else (group.id,)


def causes_by_group(report: Report) -> dict[str, Group]:
    return {group.id: group for group in report.groups}


def causes_of(failure: Failure, group: Group, groups: Mapping[str, Group]) -> list[Cause]:
    """Return a failure's own cause, then those of its subtests and teardown."""
    printed = "" if failure.evidence in failure.message else failure.evidence
    return [Cause(group, failure.message, printed, failure.facts)] + [
        Cause(groups.get(group_id) or Group(group_id), message)
        for group_id, message in failure.other_errors.items()
    ]


def is_same_cause(now: Cause, before: Cause) -> bool:
    if now.group.id == before.group.id:
        return True
    # Group ids change with the rules, and with a number such as a limit, so the text counts too.
    # A crashed worker's message is the same whatever killed it; what it printed is not.
    texts = (now.message, before.message), (now.printed, before.printed)
    if not now.message or not all(_without_numbers(a) == _without_numbers(b) for a, b in texts):
        return False
    if all(one == other for one, other in texts):
        return True
    # A number that selects another rule, or that a rule decodes to another name, is a code.
    if now.group.rule and before.group.rule and now.group.rule != before.group.rule:
        return False
    mine, theirs = _text_facts(now), _text_facts(before)
    return all(mine[key] == theirs[key] for key in mine.keys() & theirs.keys())


def _without_numbers(text: str) -> str:
    return _NUMBER.sub("0", text)


def _text_facts(cause: Cause) -> dict[str, str]:
    facts = (cause.facts or {}).items()
    return {key: _without_numbers(value) for key, value in facts if isinstance(value, str)}


def is_expected(cause: Cause, entry: Entry) -> bool:
    """Whether a cause fits what the entry says of it."""
    if entry.causes and not any(name in entry.causes for name in cause.names):
        return False
    return entry.message in cause.message or entry.message in cause.printed
