"""Decides whether two errors have one cause. The gate, the history and reruns all ask here.

A known-failure list cannot hold a whole error, so it has a fingerprint: hashes of the parts that
`is_same_cause` compares.
"""

import re
from collections.abc import Hashable, Iterable, Sequence, Set
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple
from zlib import crc32

from xputriage.messages.normalising import extract_wording, extract_words
from xputriage.messages.printed_errors import is_definite_error, is_generic
from xputriage.messages.tracebacks import is_death, is_plain_assertion
from xputriage.migrations.cause_ids import find_released_error, list_released_aborts
from xputriage.model.causes import Error
from xputriage.util.patterns import encode
from xputriage.util.text import fit_on_line

_NUMBER = re.compile(r"0x[0-9a-fA-F]+|-?\d+(?:[.,]\d+)*(?:[eE][-+]?\d+)?")
# A wrong result, a lost device or a lack of memory is the cause, whatever else is printed.
_SELF_EXPLAINING_CATEGORIES = ("accuracy", "device-lost", "out-of-memory")
_MAX_QUOTE_LENGTH = 160

# With more lines than this, a fingerprint has one hash for all of an explanation.
_MAX_HASHES = 8
# A mark among a fingerprint's hashes: the input showed all of this part.
_COMPLETE = "0"
# A mark among the hashes of the output: it decided the error's kind.
_NAMED_BY_OUTPUT = "1"


def is_same_cause(now: Error, before: Error) -> bool:
    """Return whether an error is an earlier one again, and has gained nothing new."""
    if _have_different_statements(now, before) or _have_different_origins(now, before):
        return False
    if _is_same_but_for_output(now, before) or _is_same_but_for_output(before, now):
        return True
    if _have_same_child_error(now, before):
        return True
    released = find_released_error(now)
    if released and before.message == released.message and not before.printed_errors:
        return True
    if not _is_same_error(now, before):
        return False
    if _find_new_printed_error(now, before):
        return False
    return _has_varying_message(now) or not _find_new_failure(now, before)


def _have_different_statements(one: Error, other: Error) -> bool:
    statement, other_statement = _compact_statement(one), _compact_statement(other)
    return bool(statement and other_statement) and statement != other_statement


def _have_different_origins(one: Error, other: Error) -> bool:
    """Return whether their lines make them two causes, as they would in one run."""
    signature, other_signature = one.signature, other.signature
    are_shown = signature.origin and other_signature.origin
    # Which line counts depends on the rule, and a rule may have been written in between.
    if not are_shown or (signature.version, one.rule) != (other_signature.version, other.rule):
        return False
    return signature.origin != other_signature.origin


def _compact_statement(error: Error) -> str:
    return "".join(error.statement.split())


def _is_same_but_for_output(bare: Error, full: Error) -> bool:
    """Return whether the messages agree, and `bare` lacks the output that gave `full` its kind."""
    if bare.printed_errors is not None or bare.printed or not bare.message:
        return False
    return _is_named_by_output(full) and _have_same_own_message(bare, full)


def _is_named_by_output(error: Error) -> bool:
    """Return whether an error's kind would be another, had the input left out the output."""
    if error.printed_errors is None or is_death(error.message):
        return False
    return bool(error.printed or error.child_lines)


def _have_same_child_error(one: Error, other: Error) -> bool:
    """Return whether two child processes printed the same errors.

    Their ids may differ all the same, by an exception that one of them logged and survived.
    """
    if not (one.child_lines and other.child_lines and one.printed_errors):
        return False
    printed = set(map(extract_words, one.printed_errors))
    other_printed = set(map(extract_words, other.printed_errors or ()))
    return (
        printed == other_printed
        and _have_same_printed_evidence(one, other)
        and _have_same_own_message(one, other)
    )


def _have_same_printed_evidence(one: Error, other: Error) -> bool:
    return extract_words(one.printed) == extract_words(other.printed)


def _have_same_own_message(one: Error, other: Error) -> bool:
    wording, other_wording = extract_wording(one.own_message), extract_wording(other.own_message)
    return wording.failures == other_wording.failures and not wording.is_in_conflict(other_wording)


def _is_same_error(now: Error, before: Error) -> bool:
    """Return whether two errors are alike, whatever else either of them has."""
    if now.cause in before.family or before.cause in now.family:
        return True
    if now.family and before.family:
        return False
    is_same_text = now.message == before.message and now.printed == before.printed
    if now.cause == before.cause:
        return is_same_text or now.strikes_anywhere or _is_alike_within_kind(now, before)
    # Ids change with the rules, and with a number such as a limit, so the text counts too.
    if not now.message:
        return False
    return is_same_text or _is_alike_across_kinds(now, before)


def _is_alike_within_kind(one: Error, other: Error) -> bool:
    """Compare two errors of one kind, which a broad rule or a loose mask may have given both."""
    if one.printed and other.printed and not _have_same_printed_evidence(one, other):
        return False
    if _is_cut_line(one) or _is_cut_line(other):
        return _is_start(one, other) or _is_start(other, one)
    if _is_summary(one, other) or _is_summary(other, one):
        return True
    # The line that a rule matched counts, wherever in the message it stands.
    is_matched_in_message = one.is_named_by_rule and not (one.printed or other.printed)
    if is_matched_in_message and not (
        _has_line(one, other.evidence) or _has_line(other, one.evidence)
    ):
        return False
    return not extract_wording(one.message).is_in_conflict(extract_wording(other.message))


def _is_alike_across_kinds(now: Error, before: Error) -> bool:
    # A crashed worker's message is the same whatever killed it; what it printed is not.
    if not _have_same_printed_evidence(now, before):
        return False
    wording, old_wording = extract_wording(now.message), extract_wording(before.message)
    if now.is_named_by_rule and before.is_named_by_rule:
        # Rules told them apart, perhaps by a file's name, so nothing but a number may differ.
        return (
            now.category == before.category
            and _strip_numbers(now) == _strip_numbers(before)
            and wording == old_wording
        )
    if now.is_named_by_rule or before.is_named_by_rule:
        recognised, unknown = now, before
        if before.is_named_by_rule:
            recognised, unknown = before, now
        # A rule of no category may rest on pytest's explanation, which a summary line lacks.
        is_summary = recognised.category == "other" and _is_summary(unknown, recognised)
        return is_summary or wording == old_wording
    if wording.errors == old_wording.errors or wording.failures == old_wording.failures:
        return not wording.is_in_conflict(old_wording)
    return _is_summary(now, before) or _is_summary(before, now)


def _strip_numbers(error: Error) -> str:
    return _NUMBER.sub("", f"{error.message}\n{error.printed}")


def _is_one_line(error: Error) -> bool:
    """Return whether an error is known only from a line of pytest's summary."""
    return not error.location and "\n" not in error.message


def _is_cut_line(error: Error) -> bool:
    return _is_one_line(error) and error.message.endswith("...")


def _is_start(line: Error, whole: Error) -> bool:
    """Return whether a summary line, without its last word, starts one of another's exceptions."""
    if not _is_one_line(line):
        return False
    start = extract_words(line.message)[:-1]
    return any(words[: len(start)] == start for words in extract_wording(whole.message).errors)


def _is_summary(short: Error, whole: Error) -> bool:
    """Return whether one error is another's summary, which has just the outermost exception."""
    wording = extract_wording(whole.message)
    if _is_one_line(short):
        return extract_words(short.message) in wording.errors
    if short.location:
        return False
    # In CI, pytest's summary has all the lines of that exception.
    short_wording = extract_wording(short.message)
    return short_wording.errors < wording.errors and not short_wording.is_in_conflict(wording)


def _has_line(error: Error, line: str) -> bool:
    words = extract_words(line)
    lines = [error.evidence, *error.message.split("\n")]
    return any(extract_words(own_line) == words for own_line in lines)


def _has_varying_message(error: Error) -> bool:
    """Return whether an error's words may change from run to run while its cause stays."""
    return bool(error.family) or error.strikes_anywhere


def _has_complete_message(error: Error) -> bool:
    """Return False for a summary line, which lacks chained exceptions and further checks."""
    return bool(error.location) or "\nFAILURE: " in f"\n{error.message}"


def _find_new_failure(now: Error, before: Error) -> str:
    """Return an exception or a failed check that the message has gained, or nothing."""
    if now.message == before.message or not _has_complete_message(before):
        return ""
    old_failures = extract_wording(before.own_message).failures
    gained = extract_wording(now.own_message).failures - old_failures
    if gained:
        for line in map(str.strip, now.message.split("\n")):
            if extract_words(line, None) in gained:
                return line
    return ""


def _find_new_printed_error(now: Error, before: Error) -> str:
    """Return a printed error that took another's place, or is new behind a generic message."""
    lines, old_lines = _get_compared_output(now), _get_compared_output(before)
    if not lines or old_lines is None or lines == old_lines:
        return ""
    old_words = set(map(extract_words, old_lines))
    gained = [line for line in lines if extract_words(line) not in old_words]
    has_lost_none = old_words <= set(map(extract_words, lines))
    if has_lost_none:
        gained = _select_decisive_lines(gained, now)
    return next(iter(gained), "")


def _get_compared_output(error: Error) -> tuple[str, ...] | None:
    """Return an error's printed errors, or None where they are unknown or do not count."""
    # A plain assertion only quotes what its rule matched, such as a child's standard error.
    is_raised = not error.printed and not is_plain_assertion(error.message)
    if error.category in _SELF_EXPLAINING_CATEGORIES and is_raised:
        return None
    return error.printed_errors


def _select_decisive_lines(printed_errors: Sequence[str], error: Error) -> list[str]:
    """Return the printed lines that change a failure just by being there."""
    if not printed_errors or not is_generic(error.message, error.statement):
        return []
    return [line for line in printed_errors if is_definite_error(line)]


def describe_worsening(now: Error, expected: Iterable[str]) -> str:
    """Return a clause that says so if a difference has outgrown the worst `expected` grade."""
    grades = [now.family.index(name) for name in expected if name in now.family]
    if grades and now.is_measured and now.cause in now.family[max(grades) + 1 :]:
        return f"; it got worse, from {now.family[max(grades)]} to {now.cause}"
    return ""


def describe_difference(before: Error, now: Error) -> str:
    """Describe an earlier error by what sets it apart from the present one."""
    if _have_different_statements(before, now):
        return _quote(before.statement)
    if _is_same_error(now, before):
        new_failure = _find_new_failure(now, before)
        if new_failure:
            return f"{before.summary}; now also: {_quote(new_failure)}"
        new_line = _find_new_printed_error(now, before)
        if new_line:
            old_line = _find_new_printed_error(before, now) or before.summary
            return f"{_quote(old_line)}; now it prints: {_quote(new_line)}"
    if before.cause != now.cause:
        return before.summary
    frame = before.signature.failing_frame
    if frame and _have_different_origins(before, now):
        return _quote(f"the same words from {frame.function or frame.file}: {frame.statement}")

    old, new = extract_wording(before.message), extract_wording(now.message)
    lost = (
        (old.errors - new.errors)
        | (old.details - new.prose)
        | (old.failures - new.failures)
        | (old.explanation - new.explanation)
    )
    for line in before.message.split("\n"):
        if extract_words(line.strip(), None) in lost:
            return _quote(line)
    return _quote(before.evidence or before.message)


def _quote(text: str) -> str:
    return fit_on_line(text, _MAX_QUOTE_LENGTH)


class _Fingerprint(NamedTuple):
    """Sets of hashes. Earlier releases wrote the first four, so what goes into those is fixed."""

    errors: Set[str] = frozenset()
    details: Set[str] = frozenset()
    evidence: Set[str] = frozenset()
    statement: Set[str] = frozenset()
    failures: Set[str] = frozenset()
    explanation: Set[str] = frozenset()
    output: Set[str] = frozenset()
    # One hash of the rule and the signature's version, and one of those with the origin.
    origin: Set[str] = frozenset()

    def has_other_origin(self, other: "_Fingerprint") -> bool:
        """Decide as `_have_different_origins` does."""
        return len(self.origin & other.origin) == 1 and self.origin != other.origin


def make_fingerprint(error: Error) -> str:
    """Return an error's fingerprint, which is short enough for a list's comment.

    `/` separates its parts and `+` their hashes, and a grade within a family follows `~`. A line
    that pytest cut short has no fingerprint.
    """
    text = "/".join("+".join(sorted(hashes)) for hashes in _hash_error(error)).rstrip("/")
    if text and error.cause in error.family:
        return f"{text}~{error.family.index(error.cause)}"
    return text


def find_fingerprint_grades(fingerprints: Iterable[str], error: Error) -> list[str]:
    """Return the rules of the error's family for which the fingerprints were made."""
    grades = {fingerprint.partition("~")[2] for fingerprint in fingerprints}
    return [rule for grade, rule in enumerate(error.family) if str(grade) in grades]


def matches_fingerprint(error: Error, fingerprint: str) -> bool:
    """Decide as `is_same_cause` would, had the fingerprint's error been in a baseline."""
    before = _parse_fingerprint(fingerprint)
    if _has_hashes(error, before):
        return True
    forms = _list_former_forms(error) + list_released_aborts(error)
    return any(_has_hashes(form, before) for form in forms)


def _list_former_forms(error: Error) -> list[Error]:
    """Return an error that is hashed by its kind as it was under another rule, or under none."""
    if not _has_varying_message(error) or error.is_measured or error.printed or error.child_lines:
        return []
    # With more exceptions, an alias may be that of a wrapper, which any child's error would have.
    if len(extract_wording(error.message).errors) != 1:
        return []
    by_words = replace(error, strikes_anywhere=False, family=())
    return [by_words, *(replace(error, cause=alias) for alias in error.aliases)]


def _has_hashes(error: Error, before: _Fingerprint) -> bool:
    now = _hash_error(error)
    if now == before:
        return True
    if now.has_other_origin(before):
        return False
    now = now._replace(origin=set())
    if _has_varying_message(error):
        now = now._replace(failures=set())
    if _COMPLETE in before.failures and not now.failures <= before.failures:
        return False
    decisive_lines = _select_decisive_lines(_get_compared_output(error) or (), error)
    if _COMPLETE in before.output and not _hash_lines(decisive_lines) <= before.output:
        return False
    marks = {_COMPLETE, _NAMED_BY_OUTPUT}
    for new_part, old_part in zip(now, before, strict=True):
        new_hashes, old_hashes = new_part - marks, old_part - marks
        if not (new_hashes <= old_hashes or old_hashes <= new_hashes):
            return False
    return True


def has_same_words(error: Error, fingerprint: str) -> bool:
    """Return whether a fingerprint is of this very message, and no output decided either's kind."""
    before = _parse_fingerprint(fingerprint)
    if error.printed or before.evidence or not before.errors:
        return False
    return _hash_error(error).errors == before.errors


def matches_ignoring_output(error: Error, fingerprint: str) -> bool:
    """Return whether they are one failure, though more or less output gave them different kinds."""
    now, before = _hash_error(error), _parse_fingerprint(fingerprint)
    if now.statement and before.statement and now.statement != before.statement:
        return False
    if now.has_other_origin(before):
        return False
    # As in `_have_same_child_error`.
    has_child_error = error.child_lines and _get_compared_output(error)
    alike = now._replace(errors=before.errors, details=before.details, origin=before.origin)
    if has_child_error and alike == before:
        return True
    # As in `_is_same_but_for_output`.
    for bare, full in ((now, before), (before, now)):
        if _NAMED_BY_OUTPUT in full.output and not (bare.output or bare.evidence):
            raised = (bare.failures or bare.errors) - {_COMPLETE}
            return bool(raised) and raised == full.failures - {_COMPLETE}
    return False


@lru_cache(maxsize=1024)
def _parse_fingerprint(text: str) -> _Fingerprint:
    parts = text.partition("~")[0].split("/")[: len(_Fingerprint._fields)]
    return _Fingerprint(*(set(part.split("+")) - {""} for part in parts))


def _hash_error(error: Error) -> _Fingerprint:
    if _is_cut_line(error):
        return _Fingerprint()
    statement = _hash_items(filter(None, [_compact_statement(error)]))
    output = _hash_lines(_get_compared_output(error) or ())
    if error.printed_errors is not None:
        output.add(_COMPLETE)
    if _is_named_by_output(error):
        output.add(_NAMED_BY_OUTPUT)

    if _has_varying_message(error):
        kind = _hash_items(error.family[:1] or [error.cause])
        # Only a run without output is compared with the failures.
        failures = set()
        if _NAMED_BY_OUTPUT in output:
            failures = _hash_failures(error)
        return _Fingerprint(errors=kind, statement=statement, failures=failures, output=output)

    explanation = _hash_items(extract_wording(error.own_message).explanation)
    if len(explanation) > _MAX_HASHES:
        explanation = {_hash_text(repr(sorted(explanation)))}
    wording = extract_wording(error.message)
    return _Fingerprint(
        errors=_hash_items(wording.errors),
        details=_hash_items(wording.details),
        evidence=_hash_lines(filter(None, [error.printed])),
        statement=statement,
        failures=_hash_failures(error),
        explanation=explanation,
        output=output,
        origin=_hash_origin(error),
    )


def _hash_failures(error: Error) -> set[str]:
    failures = _hash_items(extract_wording(error.own_message).failures)
    if _has_complete_message(error):
        failures.add(_COMPLETE)
    return failures


def _hash_origin(error: Error) -> set[str]:
    if not error.signature.origin:
        return set()
    scheme = error.signature.version, error.rule
    return _hash_items([scheme, (scheme, error.signature.origin)])


def _hash_lines(lines: Iterable[str]) -> set[str]:
    return _hash_items(map(extract_words, lines))


def _hash_items(items: Iterable[Hashable]) -> set[str]:
    return set(map(_hash_item, items))


@lru_cache(maxsize=4096)
def _hash_item(item: Hashable) -> str:
    return _hash_text(repr(item))


def _hash_text(text: str) -> str:
    return f"{crc32(encode(text)):08x}"[:5]
