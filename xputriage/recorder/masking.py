"""Replaces secrets with `***`. docs/secrets.md says what counts as one.

The recorder runs this in the tests' environment, so it needs only the standard library.
Elsewhere `support/secrets.py` is quicker on long texts.
"""

from __future__ import annotations

import os
import re
import sys
from binascii import b2a_base64
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from typing import NamedTuple

MASK = "***"

Span = tuple[int, int]

# Patterns are text, so that `re` compiles only those that a run needs.
_SECRET_WORDS = ("token", "secret", "password", "passwd", "passphrase", "credential", "cookie")
_NAME_SUFFIX = r"s?(?:_(?:\d+|base|base64|b64|json|value|ro|rw|read|write|prod|ci))?\d*"
_SECRET_NAME = (
    rf"(?:{'|'.join(_SECRET_WORDS)}|authorization|(?:^|_)(?:jwt|webhook(?:_url)?)"
    rf"|(?:api|access|secret|private|account|auth|signing|license)_?key){_NAME_SUFFIX}$"
)
# `DB_PASS` is a password, but `LLVM_PASS` is none. The value decides.
_DOUBTFUL_NAME = rf"(?:(?:^|_)(?:auth|pat)|_pass|sshpass|_pwd){_NAME_SUFFIX}$"
# A tokenizer's tokens, and keys that open nothing.
_ORDINARY_NAME = (
    r"(?:^|_)(?:(?:[be]os|pad|unk|sep|cls|mask|stop|next|last|per|image|video|audio)_token|tokens"
    r"|(?:gpg|public|pub|cache|restore|hash|sort|dispatch|primary|project|config)_keys?)$"
)

_SHORTEST = 8
_SHORTEST_IN_WORDS = 12
_WORD = r"(?:[A-Z]?[a-z]{1,15}(?:[A-Z][a-z]{2,15})*|[A-Z]{1,15})"
_WORDS = rf"{_WORD}(?:[-_. ]{_WORD})*"
# A name in a program, such as `args.token2`, or a plain value that the rest of a test's id follows.
_CODE = (
    rf"_*{_WORD}(?:\d{{0,2}}(?:[_.]+{_WORD}\d{{0,2}})+)?[.:]?"
    r"|(?:True|False|None|\d{1,4})-.*"
)
_PLACEHOLDER = (
    r"(?i:(?:test|testing|dummy|fake|example|not|needed|my|api|key|token|pass|word|secret|[-_. ])+)"
    r"|\$[A-Z_]+|\$?\{[\w .{}]*\}|%s|<.*>|\*\*\*.*|[*.xX]+"
)
_NUMBER_OR_PATH = r"[-+.\d]{1,15}|(?:~|\.\.?|/[a-z_.]{1,12}|/Users)/.*|[A-Z]:\\.*"

# How pytest, unittest and we mark the place where a long text was cut.
_CUT = r"(?: \.\.\. |\.\.\.|\[\d+ chars\]|\n\[\.\.\.\]\n)"
# A part of a known value is masked from this length on, or from the first if it is next to a cut.
_PART_AT_CUT, _PART = 6, 16

_TOKEN = (
    rf"(?:gh[pousr]_|github_pat_|glpat-|sk-ant-|sk-proj-)[\w-]{{1,200}}{_CUT}[\w-]*"
    r"|gh[pousr]_[A-Za-z0-9]{20,}|github_pat_\w{30,}|glpat-[\w-]{20,}|xox[abeprs]-[\w-]{20,}"
    r"|sk-(?:ant|proj|svcacct)-[\w-]{20,}|\bsk-[A-Za-z0-9]{32,}|sk_live_[A-Za-z0-9]{20,}"
    r"|pypi-Ag[\w-]{30,}|npm_[A-Za-z0-9]{36,}|dckr_pat_[\w-]{20,}|AIza[\w-]{35,}"
    r"|\bA[KS]IA[A-Z0-9]{16}\b|eyJ[\w-]{8,2000}\.eyJ[\w-]{8,}\.[\w-]*"
    r"|hooks\.slack\.com/services/[\w/]{20,}"
)
_TOKEN_SIGNS = (
    *("ghp_", "gho_", "ghu_", "ghs_", "ghr_", "_pat_", "glpat-", "xox", "sk-", "sk_live_"),
    *("pypi-ag", "npm_", "aiza", "akia", "asia", "eyj", "hooks.slack"),
)
_HUB_TOKEN = rf"hf_(?:[A-Za-z0-9]{{1,100}}{_CUT}[A-Za-z0-9]*|[A-Za-z0-9]{{30,}})"
_KEY_EDGE = r"-----(BEGIN|END) [A-Z ]{0,100}PRIVATE KEY(?: BLOCK)?-----"
_LONGEST_KEY = 8000
_USER = r"[^\s/:@'\"<>\[]{0,200}"
_PASSWORD = r"[^\s/'\"<>][^\s'\"<>@]{0,999}(?:@[^\s/'\"<>@]+)*"
# A token may also stand in the user's place.
_ADDRESS = rf"://(?:{_USER}:({_PASSWORD})|(\w{{20,}}))@"
_HEADER = (
    r"(?i:authorization[\\'\"]*[:=,] ?[b\\'\"]*(?:bearer|basic|token) +([\w.~+/=-]+))"
    r"|[Bb]earer ([\w.~+/=-]{8,})"
)
_NAME_ENDS = (*_SECRET_WORDS, "key", "auth", "authorization", "jwt", "_pat", "_pass", "_pwd")
_SIGNED = r"[?&;](?:sig|X-Amz-Signature|X-Goog-Signature|Signature)=([\w%+/=-]{16,})"
_NAME = rf"(?i:{'|'.join(_NAME_ENDS)})s?(?:_?\d+)?(?P<sign>\\?['\"]?(?:=|: ?| +=+ |\]? = |, | ))"
_VALUE = (
    r"b?\\?'(?P<single>(?:[^'\\\n]|\\[^'\n]){8,4000})"
    r"|b?\\?\"(?P<double>(?:[^\"\\\n]|\\[^\"\n]){8,4000})"
    r"|(?P<bare>[^\s'\":=][^\s'\"]{7,4000})"
)


def is_secret_name(name: str) -> bool:
    """Whether a variable, a test's parameter or an option such as `--api-key` may be a secret."""
    words = _split_name(name)
    if re.search(_ORDINARY_NAME, words):
        return False
    if re.search(_SECRET_NAME, words) or re.search(_DOUBTFUL_NAME, words):
        return True
    # `OPENAI_KEY` is a credential, but in code a `graph_key` is none.
    return name.isupper() and words.endswith("_key")


def mask_secrets(text: str) -> str:
    """Call this before cutting a text short, so that no part of a secret is left."""
    return current_masker().mask(text)


def mask_value(name: str, value: str) -> str:
    """Mask the value of a variable, a parameter or an option. `token=5` stays as it is."""
    return MASK if _is_secret(name, value.strip("'\"")) else mask_secrets(value)


def mask_arguments(arguments: Sequence[str]) -> list[str]:
    masker = Masker([*current_masker().secrets, *_find_in_arguments(arguments)])
    return [masker.mask(argument) for argument in arguments]


def mask_ids(ids: Iterable[str]) -> dict[str, str]:
    """Return a new id for each test id that holds a secret. Different ids stay different.

    Those that differ only in their secrets are numbered: `***1`, `***2`.
    """
    masker = current_masker()
    # Sorted, because xdist reports tests in another order each night.
    masked = {test: masker.mask(test) for test in sorted(ids)}
    taken = {test for test, new in masked.items() if new == test}
    sharing = Counter(masked.values())
    numbers: Counter[str] = Counter()
    renamed = {}
    for test, plain in masked.items():
        if plain == test:
            continue
        before, _, after = plain.rpartition(MASK)
        new = plain
        while sharing[new] > 1 or new in taken:
            numbers[plain] += 1
            new = f"{before}{MASK}{numbers[plain]}{after}"
        taken.add(new)
        renamed[test] = new
    return renamed


class Masker:
    """Masks the given secrets, and whatever looks like one."""

    def __init__(self, secrets: Iterable[str]) -> None:
        self.secrets = frozenset(secrets)
        self._spellings = {spelling for secret in self.secrets for spelling in _spell(secret)}

    def mask(self, text: str) -> str:
        spans = list(_find_by_shape(text))
        for spelling in self._spellings:
            spans += _find_value(text, spelling)
        kept: list[str] = []
        done = 0
        for start, end in sorted(spans):
            if start > done or not kept:
                kept += text[done:start], MASK
            done = max(done, end)
        return "".join([*kept, text[done:]])

    def re2_pattern(self) -> str:
        """Return a pattern that is found in every text that `mask` would change."""
        # Upper bounds keep `re` from taking quadratic time. They only make RE2's automaton large.
        shapes = [re.sub(r",\d{3,}\}", ",}", shape.pattern) for shape in _SHAPES]
        ends = {end for s in self._spellings for end in (s[:_PART_AT_CUT], s[-_PART_AT_CUT:])}
        literals = ["".join(f"\\x{byte:02x}" for byte in _encode(end)) for end in sorted(ends)]
        return "|".join([*shapes, *literals])


class _Surroundings:
    """The secrets in this process's variables and arguments."""

    def __init__(self) -> None:
        # A test may clear the environment while its failure is being recorded.
        self._at_start = dict(os.environ)
        self._seen: tuple[object, ...] = ()
        self._masker = Masker(())

    def masker(self) -> Masker:
        # Reading `os.environ` itself decodes each variable, which is fifty times as slow.
        variables = getattr(os.environ, "_data", os.environ)
        if self._seen != (variables, sys.argv):
            secrets = list(_find_in_arguments(sys.argv))
            for name, value in {*self._at_start.items(), *os.environ.items()}:
                secrets += _find_in_variable(name, value)
            self._masker = Masker(secrets)
            self._seen = dict(variables), list(sys.argv)
        return self._masker


current_masker = _Surroundings().masker


def _split_name(name: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])|\W", "_", name.strip("-")).lower()


def _is_secret(name: str, value: str) -> bool:
    if not _could_be_secret(value) or not is_secret_name(name):
        return False
    if re.search(_SECRET_NAME, _split_name(name)):
        return True
    return not re.fullmatch(_WORDS, value.strip("_"))


def _could_be_secret(value: str) -> bool:
    """To mask `postgres` or `true` wherever it stands would garble tests' ids and messages."""
    if len(value) < _SHORTEST or re.fullmatch(_NUMBER_OR_PATH, value):
        return False
    if re.fullmatch(_PLACEHOLDER, value):
        return False
    return len(value) >= _SHORTEST_IN_WORDS or not re.fullmatch(_WORDS, value)


def _find_in_variable(name: str, value: str) -> list[str]:
    value = value.strip()
    # Such as the password in `https_proxy`, or an option in `PYTEST_ADDOPTS`.
    secrets = [value[start:end] for start, end in _find_by_shape(value)]
    if "%" in value and secrets:
        from urllib.parse import unquote

        secrets += [unquote(secret) for secret in secrets]
    if _is_secret(name, value):
        secrets.append(value)
        # A traceback puts a margin before each line. A key's first line and JSON's are no secrets.
        lines = (line.strip() for line in value.splitlines())
        secrets += (line for line in lines if not line.startswith(("-----", '"')))
    return [secret for secret in secrets if _could_be_secret(secret)]


def _find_in_arguments(arguments: Sequence[str]) -> Iterator[str]:
    option = ""
    for argument in map(str, arguments):
        name, equals, value = argument.partition("=")
        yield from _find_in_variable("" if argument.startswith("--") else option, argument)
        if equals and re.fullmatch(r"[\w.-]+", name):
            yield from _find_in_variable(name, value)
        option = argument if argument.startswith("--") and not equals else ""


def _encode(text: str) -> bytes:
    return text.encode("utf-8", "replace")


def _spell(secret: str) -> set[str]:
    """Return a secret as it stands in plain text, Base64, an address, JSON, a `repr` and XML."""
    data = _encode(secret)
    spellings = {secret, b2a_base64(data).decode().rstrip("=\n")}
    if re.fullmatch(r"[\w.-]+", secret, re.ASCII):
        return spellings
    import html
    import json
    import shlex
    from urllib.parse import quote, quote_plus

    in_xml = html.escape(secret, quote=False)
    return spellings | {
        *(quote(data), quote(data, safe=""), quote_plus(data)),
        *(json.dumps(secret)[1:-1], json.dumps(secret, ensure_ascii=False)[1:-1]),
        *(repr(secret)[1:-1], repr(data)[2:-1], repr(repr(secret)[1:-1])[1:-1]),
        *(in_xml, in_xml.replace('"', "&quot;"), html.escape(secret)),
        # As in a shell's command, and in a test's id.
        shlex.quote(f" {secret}")[2:-1],
        secret.encode("unicode_escape").decode(),
    }


def _find_all(text: str, part: str) -> Iterator[int]:
    place = text.find(part)
    while place >= 0:
        yield place
        place = text.find(part, place + 1)


def _count_shared(one: str, other: str) -> int:
    """Return the length of the start that two texts have in common."""
    size = min(len(one), len(other))
    return next((place for place in range(size) if one[place] != other[place]), size)


def _find_value(text: str, value: str) -> Iterator[Span]:
    """Find a value, and the start or the end of it that is left where a text was shortened."""
    # All addresses start alike.
    is_address = "://" in value[:12]
    for start in _find_all(text, value[:_PART_AT_CUT]):
        end = start + _count_shared(value, text[start : start + len(value)])
        cut = re.compile(_CUT).match(text, end)
        if end - start == len(value):
            yield start, end
        elif cut and not is_address:
            rests = (value[-size:] for size in range(_PART_AT_CUT, 0, -1))
            rest = next((rest for rest in rests if text.startswith(rest, cut.end())), "")
            yield start, cut.end() + len(rest)
        elif end - start >= _PART and not is_address:
            yield start, end
    for place in _find_all(text, value[-_PART_AT_CUT:]):
        end = place + _PART_AT_CUT
        start = end - _count_shared(value[::-1], text[max(0, end - len(value)) : end][::-1])
        if end - start == len(value):
            continue
        cut = re.compile(rf"{_CUT}\Z").search(text, max(0, start - 20), start)
        if cut:
            rests = (value[:size] for size in range(_PART_AT_CUT, 0, -1))
            rest = next((rest for rest in rests if text.endswith(rest, 0, cut.start())), "")
            yield cut.start() - len(rest), end
        elif end - start >= _PART:
            yield start, end


def _find_tokens(text: str) -> Iterator[Span]:
    for found in re.finditer(f"{_TOKEN}|{_SIGNED}", text):
        yield found.span(found.lastindex or 0)


def _find_hub_tokens(text: str) -> Iterator[Span]:
    """Hugging Face's tokens start as the names of models do, such as `hf_DistilBert`."""
    for found in re.finditer(_HUB_TOKEN, text):
        letters = re.sub(_CUT, "", found[0][3:])
        if len(letters) >= 12 and not re.fullmatch(rf"{_WORD}(?:LM|QA)?", letters):
            yield found.span()


def _find_private_keys(text: str) -> Iterator[Span]:
    """Only the lines of Base64 go. Others may stand between them, and may report a failure."""
    edges = list(re.finditer(_KEY_EDGE, text))
    line = re.compile(r"(?<![\\\w+/])[A-Za-z0-9+/]{16,}=*|(?<=\\n)[A-Za-z0-9+/]{16,}=*")
    last_line = re.compile(r"(?:\\n|\r?\n(?:.{0,80} )?)([A-Za-z0-9+/=]{2,15})(?=\\n|\r?\n)")
    for number, edge in enumerate(edges):
        if edge[1] == "BEGIN":
            limit = edges[number + 1].start() if number + 1 < len(edges) else len(text)
            start, end = edge.end(), min(limit, edge.end() + _LONGEST_KEY)
        else:
            limit = edges[number - 1].end() if number else 0
            start, end = max(limit, edge.start() - _LONGEST_KEY), edge.start()
        for found in line.finditer(text, start, end):
            if re.fullmatch(f"{_WORD}|{_NUMBER_OR_PATH}|[0-9a-z/]+", found[0]):
                continue
            yield found.span()
            last = last_line.match(text, found.end(), end)
            if last and "-----END" in text[last.end() : last.end() + 100]:
                yield last.span(1)


def _find_passwords_in_addresses(text: str) -> Iterator[Span]:
    for found in re.finditer(_ADDRESS, text):
        group = found.lastindex or 0
        is_port = re.match(r"\d{1,5}[/?,]", found[group])
        is_image = text.startswith("sha256:", found.end())
        if not (is_port or is_image or re.fullmatch(_PLACEHOLDER, found[group])):
            yield found.span(group)


def _find_headers(text: str) -> Iterator[Span]:
    for found in re.finditer(_HEADER, text):
        if found[1]:
            yield found.span(1)
        elif not re.fullmatch(_CODE, found[2]):
            yield found.span(2)


def _find_named_values(text: str) -> Iterator[Span]:
    """Such as `HF_TOKEN=x`, `'password': 'x'` and `--api-key x`."""
    for found in re.finditer(f"{_NAME}(?={_VALUE})", text):
        before = text[max(0, found.start() - 80) : found.start("sign")]
        name = re.split(r"[^\w-]", before)[-1]
        is_option = name.startswith("--")
        group = found.lastgroup or ""
        value = found[group]
        if found["sign"].strip("\\'\"") in (" ", ", ") and not is_option:
            continue
        if name.startswith("test_") or (is_option and value.startswith("--")):
            continue
        if group == "bare":
            value = _trim_value(value, is_setting=name.isupper() or is_option)
        elif " " in value and "pass" not in name.lower():
            continue
        if _is_secret(name, value):
            yield found.start(group), found.start(group) + len(value)


def _trim_value(word: str, is_setting: bool) -> str:
    """Return the value that an unquoted word starts with; nothing if it is a program's source."""
    if re.match(r"[A-Za-z_.]+[(\[]", word):
        return ""
    if is_setting:
        return re.split(r"\\n|[&;,](?=[\w-]+=)", word)[0].rstrip("\\,;)]}")
    value = re.split(r"[\\&,;<>()\[\]{}]", word)[0]
    return "" if re.fullmatch(_CODE, value) else value


class _Shape(NamedTuple):
    # In lower case. A text with none of them is not searched.
    signs: Collection[str]
    # For both `re` and RE2. It matches wherever `find` finds anything.
    pattern: str
    find: Callable[[str], Iterator[Span]]


_SHAPES = (
    _Shape((*_TOKEN_SIGNS, "sig=", "signature="), f"{_TOKEN}|{_SIGNED}", _find_tokens),
    _Shape(("hf_",), _HUB_TOKEN, _find_hub_tokens),
    _Shape(("private key",), _KEY_EDGE, _find_private_keys),
    _Shape(("://",), _ADDRESS, _find_passwords_in_addresses),
    _Shape(("authorization", "bearer"), _HEADER, _find_headers),
    _Shape(_NAME_ENDS, f"{_NAME}(?:{_VALUE})", _find_named_values),
)


def _find_by_shape(text: str) -> Iterator[Span]:
    lowered = text.lower()
    for shape in _SHAPES:
        if any(map(lowered.__contains__, shape.signs)):
            yield from shape.find(text)
