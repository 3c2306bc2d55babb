"""Turns libpq's errors into a reason and a fix, which give no password away."""

import os
import re
from collections.abc import Mapping
from typing import Any

import psycopg
from psycopg import errors

from xputriage.history.postgres.schema import SCHEMA
from xputriage.support.text import fit_on_line

_PREAMBLE = r"^(?:connection [a-z ]+: )?(?:connection to server .*? failed: )?(?:FATAL: +)?"
_FIXES: dict[type[psycopg.Error], str] = {
    errors.InsufficientPrivilege: f"Let the user create the schema '{SCHEMA}', or use its tables.",
    errors.ReadOnlySqlTransaction: "Name a server and a user that can write.",
    errors.UntranslatableCharacter: "Use a database whose encoding is UTF8.",
}
# A failed connection has no SQLSTATE, so these go by libpq's words. The first match counts.
_TLS_FIXES = {
    "does not match host name": "Put a name that the certificate has into the address.",
    "root certificate file|certificate verify failed": (
        "Set sslrootcert in the address, or PGSSLROOTCERT, to the file of the CA that signed "
        "the server's certificate, and check that neither has expired."
    ),
    "private key|client certificate|certificate file|certificate auth|alert .*(certificate| ca)": (
        "Set sslcert and sslkey to a client certificate that the server trusts and its key, "
        "with mode 0600. An encrypted key needs sslpassword."
    ),
    "does not support SSL": "Turn on ssl in the server's settings, or change sslmode.",
    "no encryption|SSL off": "Set sslmode=require, or allow this client in pg_hba.conf.",
    "SSL error|sslmode": "Check sslmode and the other ssl parameters, and the server's log.",
}
# psycopg lists these after its first line where a host has several addresses.
_ATTEMPT = r"(?m)^- host: .*?, hostaddr: \S+: (connection .*)"
_WRONG_HOST = (
    r'server certificate for "[^"]*"(?: \(and \d+ other names?\))? does not match host name'
)


def explain_refusal(error: Exception, parameters: Mapping[str, Any]) -> str:
    """Say why no connection was made."""
    fix = "Check the address, the password and that the server runs."
    if not isinstance(error, psycopg.Error):
        return f"cannot connect (a name or password is not valid text). {fix}"
    reasons = [_unquote(text) for text in (str(error), *re.findall(_ATTEMPT, str(error)))]
    # An address that got as far as TLS says more than one at which nothing listens.
    reason = next(filter(_find_tls_fix, reasons), reasons[0])
    return f"cannot connect ({_screen(reason, error, parameters)}). {_find_tls_fix(reason) or fix}"


def explain_failure(error: psycopg.Error, parameters: Mapping[str, Any]) -> str:
    """Say why a statement failed."""
    fix = _FIXES.get(type(error), "Check the server's log.")
    return f"cannot be used ({_screen(_unquote(str(error)), error, parameters)}). {fix}"


def _find_tls_fix(reason: str) -> str | None:
    return next((fix for words, fix in _TLS_FIXES.items() if re.search(words, reason)), None)


def _unquote(message: str) -> str:
    """Return a message's first line, without the values that it quotes from the address."""
    line = re.sub(_PREAMBLE, "", message.partition("\n")[0])
    # The certificate's name comes from the server.
    if wrong_host := re.match(_WRONG_HOST, line):
        return wrong_host[0]
    # A mistyped separator puts the password into the user's name, or into another quoted value.
    return re.sub(r":? ?[\"'«»](?:.*[\"'«»]|.*)", "", line)


def _screen(reason: str, error: Exception, parameters: Mapping[str, Any]) -> str:
    """Return the reason, or only the error's type if it holds a password."""
    secrets = [value for name, value in parameters.items() if "password" in name]
    if any(secret and secret in reason for secret in (*secrets, os.environ.get("PGPASSWORD"))):
        return type(error).__name__
    return fit_on_line(reason, 150)
