"""Classifies an error that no rule knows: by its words, or else by where it was raised.

Such an error has up to two ids. The first is the one that release c4764f0 made, which lists may
hold. Its group's id masks values too, and may add a subject.
"""

import re
from functools import lru_cache
from hashlib import sha256

from xputriage.grouping.error_kinds import ErrorKind
from xputriage.grouping.subjects import find_name_traits
from xputriage.messages.normalising import normalise_line, replace_values
from xputriage.messages.tracebacks import is_bare, is_plain_assertion
from xputriage.migrations.cause_ids import find_released_error
from xputriage.model.causes import Error, parse_statement
from xputriage.model.ids import NodeId
from xputriage.util.text import fit_on_line

_EXCEPTION = re.compile(r"^(?:\w+\.)*[A-Z]\w*(?:Error|Exception)\b[^\n]*", re.M)
_FRAME = re.compile(r"(?:.*/)?(?P<file>.*?):\d+(?: in (?P<function>\S+))?$")
_MAX_LINE_LENGTH = 400
_MAX_EXCEPTIONS = 3


def classify_unknown(message: str, location: str, test: NodeId) -> ErrorKind:
    """Return the kind of an error that no rule knows."""
    kind = classify_by_message(message)
    if kind and not is_plain_assertion(message):
        return kind
    kind = kind or _classify_by_location(message, location, test)

    # A plain assertion says nothing but values, so its statement and its subject name it.
    statement = parse_statement(location)
    masked_message = _mask_evidence(_extract_evidence(message))
    if statement:
        subject_title = f"{{subject}} fails at `{fit_on_line(statement, 100)}`"
    else:
        exception = fit_on_line(masked_message.partition(" -> ")[0], 100)
        subject_title = f"{{subject}} fails with {exception or 'no message'}"
    # With no values at all, the location is the subject, unless the test names an operator.
    needs_subject = not is_bare(message) or find_name_traits(test).subject.basis == "operator"
    return kind._replace(
        ids=kind.ids[:1],
        base_id=make_unknown_id("".join(statement.split()) or masked_message),
        needs_subject=needs_subject,
        subject_title=subject_title,
    )


def make_no_details_kind(test: NodeId) -> ErrorKind:
    """Return the one kind of all the failures of which nothing is known."""
    kind = _classify_by_location("", "", test)
    # Its first id is its test's own: that two tests failed does not make their errors alike.
    return kind._replace(
        ids=(*kind.ids, make_unknown_id("no details")),
        title="Failed, and the input does not say why",
    )


@lru_cache(maxsize=1024)
def classify_by_message(message: str) -> ErrorKind | None:
    """Return the kind that a message's words give, or None for a bare assertion or no message."""
    evidence = _extract_evidence(message)
    if not evidence:
        return None
    masked = _mask_evidence(evidence)
    released_id = make_unknown_id(normalise_line(evidence))
    base_id = make_unknown_id(masked)
    return ErrorKind(
        ids=tuple(dict.fromkeys((released_id, base_id))),
        evidence=fit_on_line(evidence, 600),
        facts={},
        base_id=base_id,
        title=fit_on_line(masked, 160),
        is_titled_by_message=True,
    )


@lru_cache(maxsize=1024)
def _extract_evidence(message: str) -> str:
    """Return the first lines of a message's exceptions, joined by arrows."""
    if is_bare(message):
        return ""
    lines = [line.strip() for line in message[:4000].split("\n", 40)[:40] if line.strip()]
    if not lines:
        return ""
    first_line = lines[0]
    if first_line.endswith(":"):
        # It only announces the next line.
        first_line = " ".join(lines[:2])
    exceptions = [first_line[:_MAX_LINE_LENGTH]]
    for match in _EXCEPTION.finditer(message, len(lines[0])):
        # PyTorch raises a plain Exception around each failing sample.
        if len(exceptions) < _MAX_EXCEPTIONS and not match[0].startswith("Exception: "):
            exceptions.append(match[0][:_MAX_LINE_LENGTH])
    return " -> ".join(dict.fromkeys(exceptions))


@lru_cache(maxsize=1024)
def _mask_evidence(evidence: str) -> str:
    return normalise_line(replace_values(evidence))


def make_template(message: str) -> str:
    """Return a message's first line with its values masked."""
    return _mask_evidence(message[:_MAX_LINE_LENGTH].partition("\n")[0])


def _classify_by_location(message: str, location: str, test: NodeId) -> ErrorKind:
    what = "Failure with no message"
    if message:
        what = "Assertion with no message"
    frame_text, _, statement = location.partition(": ")
    frame = _FRAME.match(frame_text)
    if frame:
        where = frame["file"]
        if frame["function"]:
            where = f"{frame['function']} ({frame['file']})"
        # Line numbers move between commits, so the statement stands for the line.
        key = f"{where}\n{statement or location.rpartition(':')[2]}"
    else:
        where = test.function or test.scope
        key = f"{test.scope.rpartition('/')[2]}::{where}"
    kind_id = make_unknown_id(f"{what}\n{key}")
    return ErrorKind(
        ids=(kind_id,),
        evidence=fit_on_line(message).rstrip(":"),
        facts={},
        base_id=kind_id,
        title=fit_on_line(f"{what} in {where}", 160),
    )


def list_released_ids(error: Error) -> tuple[str, ...]:
    """Return the ids that a release may have given an error that no rule knew then."""
    error = find_released_error(error) or error
    if error.printed:
        return ()
    kind = classify_by_message(error.message)
    if kind:
        return kind.ids
    # It did not see the function of a test that takes no arguments.
    location = re.sub(r" in \w+", "", error.raised_at, count=1)
    if location:
        return _classify_by_location(error.message, location, NodeId("")).ids
    return ()


@lru_cache(maxsize=1024)
def make_unknown_id(key: str) -> str:
    """Return the id of the unknown errors that have this text in common."""
    return f"unknown-{sha256(key.encode('utf-8', 'replace')).hexdigest()[:10]}"


def is_unknown(cause_id: str) -> bool:
    """Return whether an id is that of an error that no rule knows."""
    return cause_id.startswith("unknown-")
