"""Whether an error has the cause that a baseline or a known-failure entry expects."""

import re
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from xputriage.known.entries import Entry
from xputriage.messages.normalising import wording_of, words_of
from xputriage.model.causes import Failure, Group
from xputriage.model.report import Report
from xputriage.support.text import one_line

# The rules that grade one comparison by the size of its difference, mildest first.
_GRADES = ("accuracy-marginal", "accuracy-mismatch", "accuracy-gross")
_NOT_FINITE = ("accuracy-non-finite", "accuracy-unexpected-nan")
_FAMILIES = {rule: family for family in (_GRADES, _NOT_FINITE) for rule in family}
# Categories and rules whose errors are worded by whichever call happened to be running.
_STRIKES_ANYWHERE = frozenset(
    {"device-lost", "out-of-memory", "timeout", "crash", "distributed-peer-lost"}
)
_NUMBER = re.compile(r"0x[0-9a-fA-F]+|-?\d+(?:[.,]\d+)*(?:[eE][-+]?\d+)?")


class Cause(NamedTuple):
    """One error of one test."""

    group: Group
    message: str
    # The line that decided the group.
    evidence: str = ""
    # Where it was raised. A summary line has no place, and only a message's first line.
    location: str = ""
    # The message says how far off the values are.
    is_measured: bool = False

    @property
    def printed(self) -> str:
        """The evidence, where it is not part of the message but of a log."""
        # An unknown error's evidence is pieced together from its message.
        return self.evidence if self.group.rule and self.evidence not in self.message else ""

    @property
    def statement(self) -> str:
        """The assertion that failed."""
        return self.location.partition(": ")[2]

    @property
    def title(self) -> str:
        title = self.group.title or self.message or self.group.id
        return one_line(f"{title}: {self.statement}" if self.statement else title, 160)

    @property
    def names(self) -> tuple[str, ...]:
        """What an entry may call it. The category of an unknown error is no finding."""
        group = self.group
        return (group.id, group.rule, group.category) if group.rule else (group.id,)

    @property
    def family(self) -> tuple[str, ...]:
        """The groups that a changed number can move it between."""
        return _FAMILIES.get(self.group.id, ())


def causes_by_group(report: Report) -> dict[str, Group]:
    return {group.id: group for group in report.groups}


def causes_of(failure: Failure, group: Group, groups: Mapping[str, Group]) -> list[Cause]:
    """Return a failure's own cause, then those of its subtests and teardown."""
    is_measured = "abs_diff" in failure.facts
    return [Cause(group, failure.message, failure.evidence, failure.location, is_measured)] + [
        Cause(groups.get(group_id) or Group(group_id), message)
        for group_id, message in failure.other_errors.items()
    ]


def is_same_cause(now: Cause, before: Cause) -> bool:
    if _at_other_statements(now, before):
        return False
    if now.family and before.family:
        return now.family == before.family
    is_same_text = (now.message, now.printed) == (before.message, before.printed)
    if now.group.id == before.group.id:
        return is_same_text or _strikes_anywhere(now) or _agree_within_group(now, before)
    # Group ids change with the rules, and with a number such as a limit, so the text counts too.
    if not now.message or is_same_text:
        return bool(now.message)
    # A crashed worker's message is the same whatever killed it; what it printed is not.
    if words_of(now.printed) != words_of(before.printed):
        return False
    mine, theirs = wording_of(now.message), wording_of(before.message)
    if now.group.rule and before.group.rule:
        # Rules told them apart, perhaps by a file's name, so nothing but a number may differ.
        texts = {_NUMBER.sub("", f"{cause.message}\n{cause.printed}") for cause in (now, before)}
        return now.group.category == before.group.category and len(texts) == 1 and mine == theirs
    if now.group.rule or before.group.rule:
        return mine == theirs
    if mine.errors == theirs.errors:
        return not mine.contradicts(theirs)
    return _summarises(now, before) or _summarises(before, now)


def _at_other_statements(one: Cause, other: Cause) -> bool:
    mine, theirs = ("".join(cause.statement.split()) for cause in (one, other))
    return bool(mine and theirs) and mine != theirs


def _strikes_anywhere(cause: Cause) -> bool:
    """Whether the group alone says what happened. A failed native assertion names itself."""
    group = cause.group
    is_assertion = group.category == "crash" and "Assertion" in cause.evidence
    return not is_assertion and not _STRIKES_ANYWHERE.isdisjoint((group.category, group.rule))


def _agree_within_group(one: Cause, other: Cause) -> bool:
    """A broad rule, or the loose mask of unknown errors, puts different errors in one group."""
    if one.printed and other.printed and words_of(one.printed) != words_of(other.printed):
        return False
    if any(_is_one_line(cause) and cause.message.endswith("...") for cause in (one, other)):
        return _starts_alike(one, other) or _starts_alike(other, one)
    if _summarises(one, other) or _summarises(other, one):
        return True
    mine, theirs = wording_of(one.message), wording_of(other.message)
    if one.group.rule and not (one.printed or other.printed):
        # The line that the rule matched counts, wherever in the message it stands.
        pairs = (one, other), (other, one)
        if not any(_has_line(whole, part.evidence) for part, whole in pairs):
            return False
    return not mine.contradicts(theirs)


def _is_one_line(cause: Cause) -> bool:
    return not cause.location and "\n" not in cause.message


def _summarises(short: Cause, whole: Cause) -> bool:
    """A summary line shows just the outermost of chained exceptions."""
    if _is_one_line(short):
        return words_of(short.message) in wording_of(whole.message).errors
    # In CI, pytest's summary has all the lines of that exception.
    part, full = wording_of(short.message), wording_of(whole.message)
    return not short.location and part.errors < full.errors and not part.contradicts(full)


def _starts_alike(cut: Cause, whole: Cause) -> bool:
    start = words_of(cut.message)[:-1]
    errors = wording_of(whole.message).errors
    return _is_one_line(cut) and any(words[: len(start)] == start for words in errors)


def _has_line(cause: Cause, line: str) -> bool:
    words = words_of(line)
    return words == words_of(cause.evidence) or words in map(words_of, cause.message.split("\n"))


def is_expected(cause: Cause, entry: Entry) -> bool:
    """Whether a cause fits what the entry says of it."""
    # An entry for any test is no record of one that failed, so it means just the grade it names.
    names = cause.names if entry.is_cause_alone else cause.names + cause.family
    if entry.causes and not any(name in entry.causes for name in names):
        return False
    return entry.message in cause.message or entry.message in cause.printed


def worsening(now: Cause, expected: Iterable[str]) -> str:
    """Say so if a difference has outgrown the worst grade among `expected`."""
    grades = [_GRADES.index(name) for name in expected if name in _GRADES]
    if grades and now.is_measured and now.group.id in _GRADES[max(grades) + 1 :]:
        return f"; it got worse, from {_GRADES[max(grades)]} to {now.group.id}"
    return ""


def what_differed(before: Cause, now: Cause) -> str:
    """Describe an earlier error by what sets it apart from the present one."""
    if _at_other_statements(before, now):
        return one_line(before.statement, 160)
    if before.group.id != now.group.id:
        return before.title
    mine, theirs = wording_of(before.message), wording_of(now.message)
    own = (mine.errors - theirs.errors) | (mine.details - theirs.prose)
    lines = (line for line in before.message.split("\n") if words_of(line.strip()) in own)
    return one_line(next(lines, before.evidence or before.message), 160)
