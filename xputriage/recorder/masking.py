"""Replaces secrets with `***`. docs/secrets.md says what counts as one.

The recorder runs this in the tests' environment, so it needs only the standard library.
"""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from urllib.parse import quote, quote_plus, unquote

MASK = "***"

_SECRET_WORDS = "token|secret|password|passwd|passphrase|credentials?|apikey|authorization|cookie"
_SECRET_NAME = re.compile(
    rf"(?:{_SECRET_WORDS}|(?:api|access|secret|private|account|auth|signing|license)_?key"
    r"|(?:^|_)(?:auth|pat|jwt|webhook(?:_url)?)|_pass|_pwd|_secrets)"
    r"(?:_(?:\d+|base|base64|b64|json|value|ro|rw|read|write|prod|ci))?\d*$"
)
# A tokenizer's tokens and a cache's keys.
_ORDINARY_NAME = re.compile(
    r"(?:^|_)(?:(?:[be]os|pad|unk|sep|cls|mask|stop|next|last|per|image|video|audio)_token"
    r"|(?:gpg|public|pub|cache|restore|hash|sort|dispatch|primary|project|config)_key)$"
)
_WORD = r"(?:[A-Z]?[a-z]{1,15}|[A-Z]{1,15})"
_WORDS = re.compile(rf"{_WORD}(?:[-_. ]{_WORD})*")
_PLACEHOLDERS = re.compile(
    r"(?i)(?:test(?:ing)?|dummy|fake|example|none|not|needed|my|api|key|token|password|[-_. ])+"
)
# A number, a file's path, or a reference such as `$HF_TOKEN`.
_ORDINARY_VALUE = re.compile(
    r"[-+.\d]{1,15}|(?:~|\.\.?)?(?:/[a-z_.][\w.-]*)+/?|[A-Z]:\\.*|\$[A-Z_]+|\$?\{.*\}|<.*>|[*.]+"
)
_SHORTEST = 8

# How pytest, unittest and we mark the place where a long text was cut.
_CUT = r"(?:\.\.\.|\[\d+ chars\])"
_PREFIXES = (
    r"gh[pousr]_[A-Za-z0-9]{20,}|github_pat_\w{30,}|hf_[A-Za-z0-9]{30,}|glpat-[\w-]{20,}"
    r"|xox[abeprs]-[A-Za-z0-9-]{20,}|sk-(?:ant|proj|svcacct)-[\w-]{20,}|sk-[A-Za-z0-9]{32,}"
    r"|[sr]k_live_[A-Za-z0-9]{20,}|pypi-AgE[\w-]{30,}|npm_[A-Za-z0-9]{36,}|dckr_pat_[\w-]{20,}"
    r"|A[KS]IA[A-Z0-9]{16}\b|AIza[\w-]{35}|eyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]*"
    r"|hooks\.slack\.com/services/[\w/]{20,}"
)
_CUT_PREFIXES = r"(?:gh[pousr]_|github_pat_|glpat-|hf_[a-z]*[A-Z]|sk-ant-|sk-proj-)[\w-]*"
_TOKEN = rf"{_CUT_PREFIXES}{_CUT}[\w-]*|{_PREFIXES}"
_KEY_START = r"-----BEGIN [A-Z ]*PRIVATE KEY(?: BLOCK)?-----"
_ADDRESS = r"://[^\s/:@'\"<>]*:(?P<secret>[^\s/'\"<>]+)@"
_HEADER = r"(?:Bearer|bearer|Basic|basic|: token|: ['\"]token) (?P<secret>[\w.~+/=-]{8,})"
_NAME_END = rf"(?i:{_SECRET_WORDS}|key|auth|_pat|_pass|_pwd|signature|[?&;]sig)"
_ASSIGNED = (
    r"(?P<sign>\\?['\"]?(?:=|: ?| = | ))"
    r"(?:b?\\?'(?P<single>[^'\\\n]{8,})|b?\\?\"(?P<double>[^\"\\\n]{8,})"
    r"|(?P<bare>[^\s'\"\\&,;<>()\[\]{}]{8,}))"
)


def is_secret_name(name: str) -> bool:
    """Whether a variable, a test's parameter or an option such as `--api-key` holds a secret."""
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|\W", "_", name.strip("-")).lower()
    if _ORDINARY_NAME.search(words):
        return False
    # `OPENAI_KEY` is a credential, but in code a `sort_key` or a `graph_key` is none.
    return bool(_SECRET_NAME.search(words)) or (name.isupper() and words.endswith("_key"))


def mask_secrets(text: str) -> str:
    """Call this before cutting a text short, so that no part of a secret is left."""
    return current_masker().mask(text)


def mask_value(name: str, value: str) -> str:
    """Mask the value of a variable, a parameter or an option. `token=5` stays as it is."""
    if is_secret_name(name) and _could_be_secret(value.strip("'\"")):
        return MASK
    return mask_secrets(value)


def mask_arguments(arguments: Sequence[str]) -> list[str]:
    masked = []
    option = ""
    for argument in arguments:
        name, equals, value = argument.partition("=")
        if option and not argument.startswith("-"):
            masked.append(mask_value(option, argument))
        elif equals and re.fullmatch(r"[\w.-]+", name) and is_secret_name(name):
            masked.append(f"{name}={mask_value(name, value)}")
        else:
            masked.append(mask_secrets(argument))
        option = argument if argument.startswith("--") and not equals else ""
    return masked


def mask_ids(ids: Iterable[str]) -> dict[str, str]:
    """Return a new id for each test id that holds a secret. Different ids stay different.

    The second of two that differ only in their secrets has `***2`, and so on.
    """
    masker = current_masker()
    masked = {test: masker.mask(test) for test in ids}
    taken = {test for test, new in masked.items() if new == test}
    renamed = {}
    for test, new in masked.items():
        if new == test:
            continue
        before, _, after = new.rpartition(MASK)
        number = 1
        while new in taken:
            number += 1
            new = f"{before}{MASK}{number}{after}"
        taken.add(new)
        renamed[test] = new
    return renamed


def current_masker() -> Masker:
    return _make_masker(tuple(os.environ.items()))


@lru_cache(maxsize=1)
def _make_masker(environment: tuple[tuple[str, str], ...]) -> Masker:
    return Masker(secret for name, value in environment for secret in _find_secrets(name, value))


class Masker:
    def __init__(self, secrets: Iterable[str]) -> None:
        spellings = {spelling for secret in secrets for spelling in _spell(secret)}
        # The longest goes first, since it may hold a shorter one.
        self._values = sorted(spellings, key=lambda value: (-len(value), value))

    def mask(self, text: str) -> str:
        for value in self._values:
            text = text.replace(value, MASK)
        text = re.sub(rf"{_KEY_START}(?:\\n|\s|[A-Za-z0-9+/=]{{16,}})*", MASK, text)
        text = re.sub(_TOKEN, MASK, text)
        text = re.sub(_ADDRESS, _mask_password, text)
        text = re.sub(_HEADER, _mask_header, text)
        return re.sub(_NAME_END + _ASSIGNED, _mask_assigned, text)


def _mask_group(found: re.Match[str], group: str) -> str:
    start, end = found.span(group)
    return found.string[found.start() : start] + MASK + found.string[end : found.end()]


def _mask_password(found: re.Match[str]) -> str:
    return _mask_group(found, "secret")


def _mask_header(found: re.Match[str]) -> str:
    return found[0] if _WORDS.fullmatch(found["secret"]) else _mask_group(found, "secret")


def _mask_assigned(found: re.Match[str]) -> str:
    before = found.string[max(0, found.start() - 80) : found.start("sign")]
    name = re.split(r"[^\w-]", before)[-1]
    group = found.lastgroup or ""
    if not is_secret_name(name) or not _could_be_secret(found[group]):
        return found[0]
    if found["sign"] == " " and not name.startswith("--"):
        return found[0]
    if group == "bare" and not name.isupper() and _WORDS.fullmatch(found[group]):
        return found[0]
    return _mask_group(found, group)


def _could_be_secret(value: str) -> bool:
    """To mask `postgres` or `true` wherever it stands would garble tests' ids and messages."""
    if len(value) < _SHORTEST or _ORDINARY_VALUE.fullmatch(value):
        return False
    if _PLACEHOLDERS.fullmatch(value):
        return False
    return len(value) >= 12 or not _WORDS.fullmatch(value)


def _find_secrets(name: str, value: str) -> Iterator[str]:
    candidates = []
    if "://" in value:
        candidates += [unquote(password) for password in re.findall(_ADDRESS, value)]
    if is_secret_name(name):
        candidates += [value.strip(), *(line.strip() for line in value.splitlines())]
    return filter(_could_be_secret, candidates)


def _spell(secret: str) -> set[str]:
    """Return a secret as it stands in plain text, an address, JSON, a `repr` and XML."""
    data = secret.encode("utf-8", "replace")
    in_xml = secret.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    return {
        secret,
        quote(data),
        quote(data, safe=""),
        quote_plus(data),
        json.dumps(secret)[1:-1],
        repr(secret)[1:-1],
        repr(data)[2:-1],
        in_xml,
        in_xml.replace('"', "&quot;"),
    }
