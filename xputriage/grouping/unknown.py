"""Names the cause of a failure that no rule knows."""

import re
from functools import lru_cache
from typing import NamedTuple

from xputriage.messages.normalising import normalise_line, replace_values
from xputriage.messages.tracebacks import is_bare, is_plain_assertion
from xputriage.model.causes import Error
from xputriage.model.ids import NodeId
from xputriage.util.text import fit_on_line

_EXCEPTION = re.compile(r"^(?:\w+\.)*[A-Z]\w*(?:Error|Exception)\b[^\n]*", re.M)
_LOCATION = re.compile(r"(?:.*/)?(.*?):\d+(?: in (\S+))?$")
_LONGEST_LINE = 400
_MOST_EXCEPTIONS = 3


class Unknown(NamedTuple):
    group_id: str
    # With numbers masked; a group whose failures all have the same evidence shows that instead.
    title: str
    evidence: str
    # The title is the message, and not the place where it was raised.
    is_masked: bool = False
    # What its group's id is made from. Release c4764f0 made `group_id`, which lists may hold.
    key: str = ""
    # As in `Rule`.
    subject: str = ""


@lru_cache(maxsize=1024)
def by_message(message: str) -> Unknown | None:
    """Return None for a bare assertion, or no message at all."""
    if is_bare(message):
        return None
    lines = [line.strip() for line in message[:4000].split("\n", 40)[:40] if line.strip()]
    if not lines:
        return None
    # A line that ends in a colon only announces the next.
    first = " ".join(lines[: 2 if lines[0].endswith(":") else 1])[:_LONGEST_LINE]
    heads = [first]
    for found in _EXCEPTION.finditer(message, len(lines[0])):
        head = found[0][:_LONGEST_LINE]
        # PyTorch raises a plain Exception around each failing sample.
        if len(heads) < _MOST_EXCEPTIONS and not head.startswith("Exception: "):
            heads.append(head)
    evidence = " -> ".join(dict.fromkeys(heads))
    key = normalise_line(replace_values(evidence))
    released = unknown_id(normalise_line(evidence))
    return Unknown(
        released, fit_on_line(key, 160), fit_on_line(evidence, 600), is_masked=True, key=key
    )


def _by_place(message: str, location: str, test: NodeId) -> Unknown:
    """Line numbers move between commits, so the statement stands for the line."""
    evidence = fit_on_line(message).rstrip(":")
    what = "Assertion with no message" if message else "Failure with no message"
    if place := _LOCATION.match(location.partition(": ")[0]):
        statement = location.partition(": ")[2]
        where = f"{place[2]} ({place[1]})" if place[2] else place[1]
        key = f"{where}\n{statement or location.rpartition(':')[2]}"
    else:
        where = test.function or test.scope
        key = f"{test.scope.rpartition('/')[2]}::{where}"
    return Unknown(unknown_id(f"{what}\n{key}"), fit_on_line(f"{what} in {where}", 160), evidence)


def name_of(message: str, location: str, test: NodeId) -> Unknown:
    """A plain assertion says nothing but values, so its statement and its subject name it."""
    named = by_message(message)
    if named and not is_plain_assertion(message):
        return named
    named = named or _by_place(message, location, test)
    statement = location.partition(": ")[2]
    what = (
        f"`{fit_on_line(statement, 100)}`"
        if statement
        else fit_on_line(named.key.partition(" -> ")[0], 100)
    )
    subject = f"{{subject}} fails at {what}" if statement else f"{{subject}} fails with {what}"
    subject = subject if what else "{subject} fails with no message"
    return named._replace(key="".join(statement.split()) or named.key, subject=subject)


def is_unknown(cause: str) -> bool:
    return cause.startswith("unknown-")


def list_released_ids(error: Error) -> tuple[str, ...]:
    """Return the ids that release c4764f0 may have given an error that no rule knew then."""
    if named := None if error.printed else by_message(error.message):
        return (named.group_id,)
    # It did not see the function of a test that takes no arguments.
    place = re.sub(r" in \w+", "", error.location, count=1)
    return (
        (_by_place(error.message, place, NodeId("")).group_id,) if place and not error.rule else ()
    )


@lru_cache(maxsize=1024)
def unknown_id(key: str) -> str:
    # It loads OpenSSL, which a run of known errors has no need of.
    from hashlib import sha256

    return f"unknown-{sha256(key.encode('utf-8', 'replace')).hexdigest()[:10]}"
