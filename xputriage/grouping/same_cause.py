"""Whether two errors have one cause. The gate, the history and reruns all ask here."""

import re
from collections.abc import Iterable, Set
from typing import NamedTuple
from zlib import crc32

from xputriage.messages.normalising import extract_wording, extract_words
from xputriage.messages.printed_errors import is_generic, states_error
from xputriage.messages.tracebacks import is_death
from xputriage.model.causes import Error
from xputriage.util.patterns import encode
from xputriage.util.text import fit_on_line

_NUMBER = re.compile(r"0x[0-9a-fA-F]+|-?\d+(?:[.,]\d+)*(?:[eE][-+]?\d+)?")
# With more lines than this, a fingerprint has one hash for all of an explanation.
_MOST_HASHES = 8
# Marks among a fingerprint's hashes: the input showed all of this part; the output named the cause.
_WHOLE, _NAMED_BY_OUTPUT = "0", "1"


def is_same_cause(now: Error, before: Error) -> bool:
    if _at_other_statements(now, before):
        return False
    if _only_lacks_output(now, before) or _only_lacks_output(before, now):
        return True
    if _have_one_child_error(now, before):
        return True
    if not _is_same_error(now, before):
        return False
    if _is_reworded_freely(now):
        return not _new_printed_error(now, before)
    return not (_new_failure(now, before) or _new_printed_error(now, before))


def _is_same_error(now: Error, before: Error) -> bool:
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
    if extract_words(now.printed) != extract_words(before.printed):
        return False
    mine, theirs = extract_wording(now.message), extract_wording(before.message)
    if now.rule and before.rule:
        # Rules told them apart, perhaps by a file's name, so nothing but a number may differ.
        texts = {_NUMBER.sub("", f"{cause.message}\n{cause.printed}") for cause in (now, before)}
        return now.category == before.category and len(texts) == 1 and mine == theirs
    if now.rule or before.rule:
        whole, short = (now, before) if now.rule else (before, now)
        # A rule of no category may rest on pytest's explanation, which a summary line lacks.
        return mine == theirs or (whole.category == "other" and _summarises(short, whole))
    if mine.errors == theirs.errors or mine.failures == theirs.failures:
        return not mine.contradicts(theirs)
    return _summarises(now, before) or _summarises(before, now)


def _is_reworded_freely(error: Error) -> bool:
    return bool(error.family) or error.strikes_anywhere


def _is_named_by_output(error: Error) -> bool:
    """Whether its cause would be another, had the input left out the output."""
    if error.printed_errors is None or is_death(error.message):
        return False
    return bool(error.printed or error.child_lines)


def _only_lacks_output(bare: Error, full: Error) -> bool:
    """Whether the messages agree, and one input does not show what named the other's cause."""
    if bare.printed_errors is not None or bare.printed or not bare.message:
        return False
    return _is_named_by_output(full) and _raised_alike(bare, full)


def _have_one_child_error(one: Error, other: Error) -> bool:
    """An exception that the child logged and survived can have gone into a cause's id."""
    if not (one.child_lines and other.child_lines and one.printed_errors):
        return False
    mine, theirs = (set(map(extract_words, error.printed_errors or ())) for error in (one, other))
    is_same_evidence = extract_words(one.printed) == extract_words(other.printed)
    return mine == theirs and is_same_evidence and _raised_alike(one, other)


def _raised_alike(one: Error, other: Error) -> bool:
    mine, theirs = extract_wording(one.own_message), extract_wording(other.own_message)
    return mine.failures == theirs.failures and not mine.contradicts(theirs)


def _is_whole(error: Error) -> bool:
    """A summary line leaves out chained exceptions and further checks, and has no place."""
    return bool(error.location) or "\nFAILURE: " in f"\n{error.message}"


def _new_failure(now: Error, before: Error) -> str:
    """Return an error or a failed check that the message has gained."""
    if now.message == before.message or not _is_whole(before):
        return ""
    gained = (
        extract_wording(now.own_message).failures - extract_wording(before.own_message).failures
    )
    lines = (line.strip() for line in now.message.split("\n")) if gained else ()
    return next((line for line in lines if extract_words(line, None) in gained), "")


def _compared_output(error: Error) -> tuple[str, ...] | None:
    """A wrong result, a lost device or a lack of memory is the cause, whatever else is printed."""
    says_why = error.category in ("accuracy", "device-lost", "out-of-memory") and not error.printed
    return None if says_why else error.printed_errors


def _new_printed_error(now: Error, before: Error) -> str:
    """Return a printed error that took another's place, or is new behind a generic message."""
    mine, theirs = _compared_output(now), _compared_output(before)
    if not mine or theirs is None or mine == theirs:
        return ""
    old = set(map(extract_words, theirs))
    gained = [line for line in mine if extract_words(line) not in old]
    if old <= set(map(extract_words, mine)):
        gained = _decisive(gained, now)
    return gained[0] if gained else ""


def _decisive(printed: Iterable[str], error: Error) -> list[str]:
    """Return the lines that change a failure just by being there."""
    if not is_generic(error.message, error.statement):
        return []
    return [line for line in printed if states_error(line)]


def _at_other_statements(one: Error, other: Error) -> bool:
    mine, theirs = ("".join(cause.statement.split()) for cause in (one, other))
    return bool(mine and theirs) and mine != theirs


def _agree_within_group(one: Error, other: Error) -> bool:
    """A broad rule, or the loose mask of unknown errors, puts different errors in one group."""
    if one.printed and other.printed and extract_words(one.printed) != extract_words(other.printed):
        return False
    if any(_is_one_line(cause) and cause.message.endswith("...") for cause in (one, other)):
        return _starts_alike(one, other) or _starts_alike(other, one)
    if _summarises(one, other) or _summarises(other, one):
        return True
    mine, theirs = extract_wording(one.message), extract_wording(other.message)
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
        return extract_words(short.message) in extract_wording(whole.message).errors
    # In CI, pytest's summary has all the lines of that exception.
    part, full = extract_wording(short.message), extract_wording(whole.message)
    return not short.location and part.errors < full.errors and not part.contradicts(full)


def _starts_alike(cut: Error, whole: Error) -> bool:
    start = extract_words(cut.message)[:-1]
    errors = extract_wording(whole.message).errors
    return _is_one_line(cut) and any(words[: len(start)] == start for words in errors)


def _has_line(cause: Error, line: str) -> bool:
    words = extract_words(line)
    return words == extract_words(cause.evidence) or words in map(
        extract_words, cause.message.split("\n")
    )


def describe_worsening(now: Error, expected: Iterable[str]) -> str:
    """Say so if a difference has outgrown the worst grade among `expected`."""
    grades = [now.family.index(name) for name in expected if name in now.family]
    if grades and now.is_measured and now.cause in now.family[max(grades) + 1 :]:
        return f"; it got worse, from {now.family[max(grades)]} to {now.cause}"
    return ""


def describe_difference(before: Error, now: Error) -> str:
    """Describe an earlier error by what sets it apart from the present one."""
    if _at_other_statements(before, now):
        return fit_on_line(before.statement, 160)
    if _is_same_error(now, before):
        if failure := _new_failure(now, before):
            return f"{before.summary}; now also: {fit_on_line(failure, 160)}"
        if printed := _new_printed_error(now, before):
            lost = _new_printed_error(before, now) or before.summary
            return f"{fit_on_line(lost, 160)}; now it prints: {fit_on_line(printed, 160)}"
    if before.cause != now.cause:
        return before.summary
    mine, theirs = extract_wording(before.message), extract_wording(now.message)
    own = (mine.errors - theirs.errors) | (mine.details - theirs.prose)
    own |= (mine.failures - theirs.failures) | (mine.explanation - theirs.explanation)
    lines = (
        line for line in before.message.split("\n") if extract_words(line.strip(), None) in own
    )
    return fit_on_line(next(lines, before.evidence or before.message), 160)


class _Fingerprint(NamedTuple):
    """Sets of hashes. Earlier releases wrote the first four, so what goes into those is fixed."""

    errors: Set[str] = frozenset()
    details: Set[str] = frozenset()
    evidence: Set[str] = frozenset()
    statement: Set[str] = frozenset()
    failures: Set[str] = frozenset()
    explanation: Set[str] = frozenset()
    output: Set[str] = frozenset()


def _hashes(items: Iterable[object]) -> set[str]:
    return {f"{crc32(encode(repr(each))):08x}"[:5] for each in items}


def _fingerprint_of(error: Error) -> _Fingerprint:
    if _is_one_line(error) and error.message.endswith("..."):
        return _Fingerprint()
    wording, own = extract_wording(error.message), extract_wording(error.own_message)
    statement = "".join(error.statement.split())
    explanation = _hashes(own.explanation)
    if len(explanation) > _MOST_HASHES:
        explanation = _hashes([sorted(explanation)])
    failures = _hashes(own.failures)
    if _is_whole(error):
        failures.add(_WHOLE)
    output = _hashes(map(extract_words, _compared_output(error) or ()))
    if error.printed_errors is not None:
        output.add(_WHOLE)
    if _is_named_by_output(error):
        output.add(_NAMED_BY_OUTPUT)
    whole = _Fingerprint(
        _hashes(wording.errors),
        _hashes(wording.details),
        _hashes([extract_words(error.printed)] if error.printed else []),
        _hashes([statement] if statement else []),
        failures,
        explanation,
        output,
    )
    if not _is_reworded_freely(error):
        return whole
    kind = _hashes([error.family[0] if error.family else error.cause])
    return whole._replace(
        errors=kind,
        details=set(),
        evidence=set(),
        # Only a run without output is compared with these.
        failures=failures if _NAMED_BY_OUTPUT in output else set(),
        explanation=set(),
    )


def _parse_fingerprint(text: str) -> _Fingerprint:
    parts = text.partition("~")[0].split("/")[: len(_Fingerprint._fields)]
    return _Fingerprint(*(set(part.split("+")) - {""} for part in parts))


def make_fingerprint(error: Error) -> str:
    """Return hashes of what `is_same_cause` compares, short enough for a list's comment.

    A line that pytest cut short has none.
    """
    text = "/".join("+".join(sorted(part)) for part in _fingerprint_of(error)).rstrip("/")
    if text and error.cause in error.family:
        return f"{text}~{error.family.index(error.cause)}"
    return text


def find_fingerprint_grades(fingerprints: Iterable[str], error: Error) -> list[str]:
    """Return the rules of the error's family for which the fingerprints were made."""
    grades = {each.partition("~")[2] for each in fingerprints}
    return [rule for grade, rule in enumerate(error.family) if str(grade) in grades]


def matches_fingerprint(error: Error, known: str) -> bool:
    """Decide as `is_same_cause` would, had `known` been a baseline."""
    now, before = _fingerprint_of(error), _parse_fingerprint(known)
    if _is_reworded_freely(error):
        now = now._replace(failures=set())
    if _WHOLE in before.failures and not now.failures <= before.failures:
        return False
    decisive = _hashes(map(extract_words, _decisive(_compared_output(error) or (), error)))
    if _WHOLE in before.output and not decisive <= before.output:
        return False
    marks = {_WHOLE, _NAMED_BY_OUTPUT}
    pairs = ((mine - marks, theirs - marks) for mine, theirs in zip(now, before, strict=True))
    return all(mine <= theirs or theirs <= mine for mine, theirs in pairs)


def matches_ignoring_output(error: Error, known: str) -> bool:
    """Whether they are one failure, though more or less output gave them different causes."""
    now, before = _fingerprint_of(error), _parse_fingerprint(known)
    if now.statement and before.statement and now.statement != before.statement:
        return False
    # As in `_have_one_child_error`.
    has_child_error = error.child_lines and _compared_output(error)
    if has_child_error and now._replace(errors=before.errors, details=before.details) == before:
        return True
    for bare, full in ((now, before), (before, now)):
        if _NAMED_BY_OUTPUT in full.output and not (bare.output or bare.evidence):
            said = (bare.failures or bare.errors) - {_WHOLE}
            return bool(said) and said == full.failures - {_WHOLE}
    return False
