"""Tells a link or a database's address from a file's path, and keeps passwords out of all text."""

import re
from dataclasses import dataclass, field
from pathlib import Path

# Wider than what works, lest a mistyped address become a file that is named after its password.
_ANY_ADDRESS = re.compile(
    r"^\W*(?:jdbc:)?postgres(?:ql)?(?:\+\w+)?:|^\W*[\w+.-]{2,}:[/\\]|:[^/\\]*@|password\s*=", re.I
)
# `Path` makes one slash of the two.
_LINK_START = re.compile(r"\s*(https?):/{1,2}", re.I)
_POSTGRES = re.compile(r"postgres(?:ql)?(?:\+\w+)?:[/\\]", re.I)
_HOST = r"(?:[\w.%-]*|\[[\w:.%]+\])(?::[0-9]{1,5})?"
# Where `@`, `/` or `?` is not escaped, libpq takes part of a password for a host or a database.
_WELL_FORMED = (
    rf"postgres(?:ql)?://(?:[^@/?]*@)?(?P<place>{_HOST}(?:,{_HOST})*(?:/[\w.%$+-]*)?)(?:\?[^@]*)?"
)


@dataclass(frozen=True, repr=False)
class Server:
    """A PostgreSQL server's address.

    As text it is only the host, port and database, and not even those if they are in doubt.
    """

    url: str = field(repr=False)

    @property
    def place(self) -> str | None:
        """The hosts, ports and database. None if the address is malformed."""
        match = re.fullmatch(_WELL_FORMED, self.url)
        if match is None or not self.url.isprintable():
            return None
        return match["place"]

    def __str__(self) -> str:
        return f"postgresql://{self.place or '...'}"

    def __repr__(self) -> str:
        return f"Server({str(self)!r})"


Location = Path | Server


def parse_location(value: str | Location) -> Location:
    """Return the server that a value names, or else the file."""
    if isinstance(value, Server):
        return value
    if not _ANY_ADDRESS.search(str(value)):
        return Path(value)
    if isinstance(value, str):
        return Server(value.strip())
    # `Path` has made one slash of the two.
    return Server(value.as_posix().replace(":/", "://", 1))


def restore_link(path: str | Path) -> str:
    """Return the web address that was given in place of a path, or nothing if it is a path."""
    text = str(path).replace("\\", "/")
    start = _LINK_START.match(text)
    if not start:
        return ""
    return f"{start[1]}://{text[start.end() :]}"


def hide_address(text: str, argument: str) -> str:
    """Remove from `text` the credentials of any PostgreSQL address in a command's `argument`."""
    scheme = _POSTGRES.search(argument)
    if scheme:
        url = argument[scheme.start() :]
        for spelling in (repr(url)[1:-1], url):
            text = text.replace(spelling, str(Server(url)))
    return text


def is_postgres(text: str) -> bool:
    """Return whether a text starts as a PostgreSQL address does."""
    return bool(_POSTGRES.match(text.strip()))
