"""Whether two errors have one cause. The gate, the history and reruns all ask here."""

import re
from collections.abc import Iterable
from zlib import crc32

from xputriage.messages.normalising import words_of
from xputriage.messages.wording import wording_of
from xputriage.model.causes import Error
from xputriage.support.patterns import encode
from xputriage.support.text import one_line

_NUMBER = re.compile(r"0x[0-9a-fA-F]+|-?\d+(?:[.,]\d+)*(?:[eE][-+]?\d+)?")


def is_same_cause(now: Error, before: Error) -> bool:
    if _at_other_statements(now, before):
        return False
    if now.cause in before.family or before.cause in now.family:
        return True
    if now.family and before.family:
        return False
    is_same_text = (now.message, now.printed) == (before.message, before.printed)
    if now.cause == before.cause:
        return is_same_text or now.strikes_anywhere or _agree_within_group(now, before)
    # Group ids change with the rules, and with a number such as a limit, so the text counts too.
    if not now.message or is_same_text:
        return bool(now.message)
    # A crashed worker's message is the same whatever killed it; what it printed is not.
    if words_of(now.printed) != words_of(before.printed):
        return False
    mine, theirs = wording_of(now.message), wording_of(before.message)
    if now.rule and before.rule:
        # Rules told them apart, perhaps by a file's name, so nothing but a number may differ.
        texts = {_NUMBER.sub("", f"{cause.message}\n{cause.printed}") for cause in (now, before)}
        return now.category == before.category and len(texts) == 1 and mine == theirs
    if now.rule or before.rule:
        whole, short = (now, before) if now.rule else (before, now)
        # A rule of no category may rest on pytest's explanation, which a summary line lacks.
        return mine == theirs or (whole.category == "other" and _summarises(short, whole))
    if mine.errors == theirs.errors:
        return not mine.contradicts(theirs)
    return _summarises(now, before) or _summarises(before, now)


def _at_other_statements(one: Error, other: Error) -> bool:
    mine, theirs = ("".join(cause.statement.split()) for cause in (one, other))
    return bool(mine and theirs) and mine != theirs


def _agree_within_group(one: Error, other: Error) -> bool:
    """A broad rule, or the loose mask of unknown errors, puts different errors in one group."""
    if one.printed and other.printed and words_of(one.printed) != words_of(other.printed):
        return False
    if any(_is_one_line(cause) and cause.message.endswith("...") for cause in (one, other)):
        return _starts_alike(one, other) or _starts_alike(other, one)
    if _summarises(one, other) or _summarises(other, one):
        return True
    mine, theirs = wording_of(one.message), wording_of(other.message)
    if one.rule and not (one.printed or other.printed):
        # The line that the rule matched counts, wherever in the message it stands.
        pairs = (one, other), (other, one)
        if not any(_has_line(whole, part.evidence) for part, whole in pairs):
            return False
    return not mine.contradicts(theirs)


def _is_one_line(cause: Error) -> bool:
    return not cause.location and "\n" not in cause.message


def _summarises(short: Error, whole: Error) -> bool:
    """A summary line shows just the outermost of chained exceptions."""
    if _is_one_line(short):
        return words_of(short.message) in wording_of(whole.message).errors
    # In CI, pytest's summary has all the lines of that exception.
    part, full = wording_of(short.message), wording_of(whole.message)
    return not short.location and part.errors < full.errors and not part.contradicts(full)


def _starts_alike(cut: Error, whole: Error) -> bool:
    start = words_of(cut.message)[:-1]
    errors = wording_of(whole.message).errors
    return _is_one_line(cut) and any(words[: len(start)] == start for words in errors)


def _has_line(cause: Error, line: str) -> bool:
    words = words_of(line)
    return words == words_of(cause.evidence) or words in map(words_of, cause.message.split("\n"))


def worsening(now: Error, expected: Iterable[str]) -> str:
    """Say so if a difference has outgrown the worst grade among `expected`."""
    grades = [now.family.index(name) for name in expected if name in now.family]
    if grades and now.is_measured and now.cause in now.family[max(grades) + 1 :]:
        return f"; it got worse, from {now.family[max(grades)]} to {now.cause}"
    return ""


def what_differed(before: Error, now: Error) -> str:
    """Describe an earlier error by what sets it apart from the present one."""
    if _at_other_statements(before, now):
        return one_line(before.statement, 160)
    if before.cause != now.cause:
        return before.summary
    mine, theirs = wording_of(before.message), wording_of(now.message)
    own = (mine.errors - theirs.errors) | (mine.details - theirs.prose)
    lines = (line for line in before.message.split("\n") if words_of(line.strip()) in own)
    return one_line(next(lines, before.evidence or before.message), 160)


def fingerprint(error: Error) -> str:
    """Return hashes of what `is_same_cause` compares, short enough for a list's comment.

    A line that pytest cut short has none.
    """
    if _is_one_line(error) and error.message.endswith("..."):
        return ""
    wording = wording_of(error.message)
    statement = "".join(error.statement.split())
    printed = {words_of(error.printed)} if error.printed else set()
    parts: tuple[Iterable[object], ...] = (wording.errors, wording.details, printed)
    if error.family or error.strikes_anywhere:
        parts = ([error.family[0] if error.family else error.cause], (), ())
    hashes = (
        sorted({f"{crc32(encode(repr(each))):08x}"[:5] for each in part})
        for part in (*parts, [statement] * bool(statement))
    )
    grade = f"~{error.family.index(error.cause)}" if error.cause in error.family else ""
    return "/".join(map("+".join, hashes)).rstrip("/") + grade


def grades_in(fingerprints: Iterable[str], error: Error) -> list[str]:
    """Return the rules of the error's family for which the fingerprints were made."""
    grades = {each.partition("~")[2] for each in fingerprints}
    return [rule for grade, rule in enumerate(error.family) if str(grade) in grades]


def fits_fingerprint(error: Error, known: str) -> bool:
    """As in a baseline, one of the two may say more than the other."""
    pairs = zip(
        *(each.partition("~")[0].split("/") for each in (fingerprint(error), known)), strict=False
    )
    parts = ((set(a.split("+")) - {""}, set(b.split("+")) - {""}) for a, b in pairs)
    return all(mine <= theirs or theirs <= mine for mine, theirs in parts)
