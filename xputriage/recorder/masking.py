"""Replaces secrets with `***`. docs/reference/secrets.md says what counts as one.

The recorder imports this in the tests' environment and `witness.py` runs it by its path, so it
imports only the standard library. Elsewhere `util/secrets.py` is quicker on long texts.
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

_SHORTEST_SECRET = 8
# For a value that reads as plain words.
_SHORTEST_PASSPHRASE = 12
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
# A part of a known secret is masked if it has this length, or the shorter one next to a cut.
_SHORTEST_PART = 16
_PART_AT_CUT = 6

_TOKEN = (
    rf"(?:gh[pousr]_|github_pat_|glpat-|sk-ant-|sk-proj-)[\w-]{{1,200}}{_CUT}[\w-]*"
    r"|gh[pousr]_[A-Za-z0-9]{20,}|github_pat_\w{30,}|glpat-[\w-]{20,}|xox[abeprs]-[\w-]{20,}"
    r"|sk-(?:ant|proj|svcacct)-[\w-]{20,}|\bsk-[A-Za-z0-9]{32,}|sk_live_[A-Za-z0-9]{20,}"
    r"|pypi-Ag[\w-]{30,}|npm_[A-Za-z0-9]{36,}|dckr_pat_[\w-]{20,}|AIza[\w-]{35,}"
    r"|\bA[KS]IA[A-Z0-9]{16}\b|eyJ[\w-]{8,2000}\.eyJ[\w-]{8,}\.[\w-]*"
    r"|hooks\.slack\.com/services/[\w/]{20,}"
)
_TOKEN_KEYWORDS = (
    *("ghp_", "gho_", "ghu_", "ghs_", "ghr_", "_pat_", "glpat-", "xox", "sk-", "sk_live_"),
    *("pypi-ag", "npm_", "aiza", "akia", "asia", "eyj", "hooks.slack"),
)
_HUB_TOKEN = rf"hf_(?:[A-Za-z0-9]{{1,100}}{_CUT}[A-Za-z0-9]*|[A-Za-z0-9]{{30,}})"
_KEY_BOUNDARY = r"-----(BEGIN|END) [A-Z ]{0,100}PRIVATE KEY(?: BLOCK)?-----"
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
_URL_SIGNATURE = r"[?&;](?:sig|X-Amz-Signature|X-Goog-Signature|Signature)=([\w%+/=-]{16,})"
_NAME = (
    rf"(?i:{'|'.join(_NAME_ENDS)})s?(?:_?\d+)?(?P<separator>\\?['\"]?(?:=|: ?| +=+ |\]? = |, | ))"
)
_VALUE = (
    r"b?\\?'(?P<single>(?:[^'\\\n]|\\[^'\n]){8,4000})"
    r"|b?\\?\"(?P<double>(?:[^\"\\\n]|\\[^\"\n]){8,4000})"
    r"|(?P<bare>[^\s'\":=][^\s'\"]{7,4000})"
)


def is_secret_name(name: str) -> bool:
    """Return whether a variable, a parameter or an option such as `--api-key` may be a secret."""
    words = _to_snake_case(name)
    if re.search(_ORDINARY_NAME, words):
        return False
    if re.search(_SECRET_NAME, words) or re.search(_DOUBTFUL_NAME, words):
        return True
    # `OPENAI_KEY` is a credential, but in code a `graph_key` is none.
    return name.isupper() and words.endswith("_key")


def mask_secrets(text: str) -> str:
    """Mask a text. Do so before cutting it short, so that no part of a secret is left."""
    return get_masker().mask(text)


def mask_value(name: str, value: str) -> str:
    """Mask the value of a variable, a parameter or an option. `token=5` stays as it is."""
    if _is_secret(name, value.strip("'\"")):
        return MASK
    return mask_secrets(value)


def mask_arguments(arguments: Sequence[str]) -> list[str]:
    """Mask a command line, in which an option's name tells whether the next word is a secret."""
    masker = Masker([*get_masker().secrets, *_find_in_arguments(arguments)])
    return [masker.mask(argument) for argument in arguments]


def mask_ids(ids: Iterable[str]) -> dict[str, str]:
    """Return a new id for each test id that holds a secret. Different ids stay different.

    Those that differ only in their secrets are numbered: `***1`, `***2`.
    """
    masker = get_masker()
    # Sorted, because xdist reports tests in another order each night.
    masked_ids = {test: masker.mask(test) for test in sorted(ids)}
    taken = {test for test, masked in masked_ids.items() if masked == test}
    occurrences = Counter(masked_ids.values())
    numbers: Counter[str] = Counter()
    renamed = {}
    for test, masked in masked_ids.items():
        if masked == test:
            continue
        before, _, after = masked.rpartition(MASK)
        new_id = masked
        while occurrences[new_id] > 1 or new_id in taken:
            numbers[masked] += 1
            new_id = f"{before}{MASK}{numbers[masked]}{after}"
        taken.add(new_id)
        renamed[test] = new_id
    return renamed


class Masker:
    """Masks the given secrets, and whatever looks like one."""

    def __init__(self, secrets: Iterable[str]) -> None:
        self.secrets = frozenset(secrets)
        self._spellings: set[str] = set()
        for secret in self.secrets:
            self._spellings |= _list_spellings(secret)

    def mask(self, text: str) -> str:
        """Return the text with one `***` for each stretch of secrets."""
        spans = list(_find_by_shape(text))
        for spelling in self._spellings:
            spans += _find_prefixes(text, spelling)
            spans += _find_suffixes(text, spelling)
        parts: list[str] = []
        position = 0
        for start, end in sorted(spans):
            if start > position or not parts:
                parts += [text[position:start], MASK]
            position = max(position, end)
        return "".join([*parts, text[position:]])

    def build_re2_pattern(self) -> str:
        """Return a pattern that is found in every text that `mask` would change."""
        # Upper bounds keep `re` from taking quadratic time. They only make RE2's automaton large.
        shapes = [re.sub(r",\d{3,}\}", ",}", shape.pattern) for shape in _SHAPES]
        ends = {spelling[:_PART_AT_CUT] for spelling in self._spellings}
        ends |= {spelling[-_PART_AT_CUT:] for spelling in self._spellings}
        return "|".join([*shapes, *map(_escape_bytes, sorted(ends))])


class _ProcessSecrets:
    """The secrets in this process's variables and arguments."""

    def __init__(self) -> None:
        # A test may clear the environment while its failure is being recorded.
        self._initial_environment = dict(os.environ)
        self._cache_key: tuple[object, ...] = ()
        self._masker = Masker(())

    def get_masker(self) -> Masker:
        """Return the masker for the variables and arguments as they are at this moment."""
        # Reading `os.environ` itself decodes each variable, which is fifty times as slow.
        variables = getattr(os.environ, "_data", os.environ)
        if self._cache_key != (variables, sys.argv):
            secrets = list(_find_in_arguments(sys.argv))
            for name, value in {*self._initial_environment.items(), *os.environ.items()}:
                secrets += _find_in_variable(name, value)
            self._masker = Masker(secrets)
            self._cache_key = (dict(variables), list(sys.argv))
        return self._masker


get_masker = _ProcessSecrets().get_masker


def _to_snake_case(name: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])|\W", "_", name.strip("-")).lower()


def _is_secret(name: str, value: str) -> bool:
    if not _could_be_secret(value) or not is_secret_name(name):
        return False
    if re.search(_SECRET_NAME, _to_snake_case(name)):
        return True
    return not re.fullmatch(_WORDS, value.strip("_"))


def _could_be_secret(value: str) -> bool:
    """Rule out values such as `postgres` or `true`, whose masking would garble ids and messages."""
    if len(value) < _SHORTEST_SECRET or re.fullmatch(_NUMBER_OR_PATH, value):
        return False
    if re.fullmatch(_PLACEHOLDER, value):
        return False
    return len(value) >= _SHORTEST_PASSPHRASE or not re.fullmatch(_WORDS, value)


def _find_in_variable(name: str, value: str) -> list[str]:
    value = value.strip()
    # Such as the password in `https_proxy`, or an option in `PYTEST_ADDOPTS`.
    secrets = [value[start:end] for start, end in _find_by_shape(value)]
    if "%" in value and secrets:
        from urllib.parse import unquote

        secrets += [unquote(secret) for secret in secrets]
    if _is_secret(name, value):
        secrets.append(value)
        # A traceback puts a prefix before each line, so each line is a secret by itself. A key's
        # first line and JSON's lines are none.
        lines = (line.strip() for line in value.splitlines())
        secrets += (line for line in lines if not line.startswith(("-----", '"')))
    return [secret for secret in secrets if _could_be_secret(secret)]


def _find_in_arguments(arguments: Sequence[str]) -> Iterator[str]:
    # The option before this argument, if it still awaits its value.
    option = ""
    for argument in map(str, arguments):
        is_option = argument.startswith("--")
        if is_option:
            option = ""
        yield from _find_in_variable(option, argument)
        name, equals, value = argument.partition("=")
        if equals and re.fullmatch(r"[\w.-]+", name):
            yield from _find_in_variable(name, value)
        option = ""
        if is_option and not equals:
            option = argument


def _encode(text: str) -> bytes:
    return text.encode("utf-8", "replace")


def _escape_bytes(text: str) -> str:
    return "".join(f"\\x{byte:02x}" for byte in _encode(text))


def _list_spellings(secret: str) -> set[str]:
    """Return a secret as it stands in plain text, Base64, an address, JSON, a `repr` and XML."""
    data = _encode(secret)
    spellings = {secret, b2a_base64(data).decode().rstrip("=\n")}
    if re.fullmatch(r"[\w.-]+", secret, re.ASCII):
        return spellings
    # Few secrets need these, and every command imports this module.
    import html
    import json
    import shlex
    from urllib.parse import quote, quote_plus

    in_xml = html.escape(secret, quote=False)
    in_repr = repr(secret)[1:-1]
    return spellings | {
        quote(data),
        quote(data, safe=""),
        quote_plus(data),
        json.dumps(secret)[1:-1],
        json.dumps(secret, ensure_ascii=False)[1:-1],
        in_repr,
        repr(in_repr)[1:-1],
        repr(data)[2:-1],
        in_xml,
        in_xml.replace('"', "&quot;"),
        html.escape(secret),
        # As in a shell's command, and in a test's id.
        shlex.quote(f" {secret}")[2:-1],
        secret.encode("unicode_escape").decode(),
    }


def _find_all(text: str, part: str) -> Iterator[int]:
    place = text.find(part)
    while place >= 0:
        yield place
        place = text.find(part, place + 1)


def _measure_common_prefix(one: str, other: str) -> int:
    size = min(len(one), len(other))
    return next((place for place in range(size) if one[place] != other[place]), size)


def _find_prefixes(text: str, secret: str) -> Iterator[Span]:
    """Find a whole secret, and the start of it that is left where a text was shortened."""
    # All addresses start alike.
    is_address = "://" in secret[:12]
    for start in _find_all(text, secret[:_PART_AT_CUT]):
        length = _measure_common_prefix(secret, text[start : start + len(secret)])
        end = start + length
        cut = re.compile(_CUT).match(text, end)
        if length == len(secret):
            yield start, end
        elif is_address:
            continue
        elif cut:
            suffixes = (secret[-size:] for size in range(_PART_AT_CUT, 0, -1))
            after_cut = next((part for part in suffixes if text.startswith(part, cut.end())), "")
            yield start, cut.end() + len(after_cut)
        elif length >= _SHORTEST_PART:
            yield start, end


def _find_suffixes(text: str, secret: str) -> Iterator[Span]:
    """Find the end of a secret that is left where a text was shortened."""
    for place in _find_all(text, secret[-_PART_AT_CUT:]):
        end = place + _PART_AT_CUT
        candidate = text[max(0, end - len(secret)) : end]
        length = _measure_common_prefix(secret[::-1], candidate[::-1])
        if length == len(secret):
            continue
        start = end - length
        cut = re.compile(rf"{_CUT}\Z").search(text, max(0, start - 20), start)
        if cut:
            prefixes = (secret[:size] for size in range(_PART_AT_CUT, 0, -1))
            before_cut = next(
                (part for part in prefixes if text.endswith(part, 0, cut.start())), ""
            )
            yield cut.start() - len(before_cut), end
        elif length >= _SHORTEST_PART:
            yield start, end


def _find_tokens(text: str) -> Iterator[Span]:
    for match in re.finditer(f"{_TOKEN}|{_URL_SIGNATURE}", text):
        yield match.span(match.lastindex or 0)


def _find_hub_tokens(text: str) -> Iterator[Span]:
    """Find Hugging Face's tokens, which start as the names of models do: `hf_DistilBert`."""
    for match in re.finditer(_HUB_TOKEN, text):
        letters = re.sub(_CUT, "", match[0][3:])
        if len(letters) >= 12 and not re.fullmatch(rf"{_WORD}(?:LM|QA)?", letters):
            yield match.span()


def _find_private_keys(text: str) -> Iterator[Span]:
    """Find a key's lines of Base64. Lines between them stay, since they may report a failure."""
    base64_line = re.compile(r"(?<![\\\w+/])[A-Za-z0-9+/]{16,}=*|(?<=\\n)[A-Za-z0-9+/]{16,}=*")
    short_line = re.compile(r"(?:\\n|\r?\n(?:.{0,80} )?)([A-Za-z0-9+/=]{2,15})(?=\\n|\r?\n)")
    for start, end in _find_key_bodies(text):
        for line in base64_line.finditer(text, start, end):
            if re.fullmatch(f"{_WORD}|{_NUMBER_OR_PATH}|[0-9a-z/]+", line[0]):
                continue
            yield line.span()
            last_line = short_line.match(text, line.end(), end)
            if last_line and "-----END" in text[last_line.end() : last_line.end() + 100]:
                yield last_line.span(1)


def _find_key_bodies(text: str) -> Iterator[Span]:
    """Yield what follows each BEGIN line and precedes each END line, as one may be cut off."""
    boundaries = list(re.finditer(_KEY_BOUNDARY, text))
    previous_ends = [0, *(boundary.end() for boundary in boundaries)]
    starts = [*(boundary.start() for boundary in boundaries), len(text)]
    for number, boundary in enumerate(boundaries):
        if boundary[1] == "BEGIN":
            yield boundary.end(), min(starts[number + 1], boundary.end() + _LONGEST_KEY)
        else:
            yield max(previous_ends[number], boundary.start() - _LONGEST_KEY), boundary.start()


def _find_passwords_in_addresses(text: str) -> Iterator[Span]:
    for match in re.finditer(_ADDRESS, text):
        group = match.lastindex or 0
        is_port = re.match(r"\d{1,5}[/?,]", match[group])
        is_image = text.startswith("sha256:", match.end())
        if not (is_port or is_image or re.fullmatch(_PLACEHOLDER, match[group])):
            yield match.span(group)


def _find_headers(text: str) -> Iterator[Span]:
    for match in re.finditer(_HEADER, text):
        if match[1]:
            yield match.span(1)
        elif not re.fullmatch(_CODE, match[2]):
            yield match.span(2)


def _find_named_values(text: str) -> Iterator[Span]:
    """Find values by their names, as in `HF_TOKEN=x`, `'password': 'x'` and `--api-key x`."""
    # The search is slow, and few of a traceback's lines need it.
    find_keyword = re.compile("|".join(_NAME_ENDS)).search
    offset = 0
    for line in text.split("\n"):
        if find_keyword(line.lower()):
            for start, end in _find_named_values_in_line(line):
                yield offset + start, offset + end
        offset += len(line) + 1


def _find_named_values_in_line(text: str) -> Iterator[Span]:
    for match in re.finditer(f"{_NAME}(?={_VALUE})", text):
        before = text[max(0, match.start() - 80) : match.start("separator")]
        name = re.split(r"[^\w-]", before)[-1]
        is_option = name.startswith("--")
        group = match.lastgroup or ""
        value = match[group]
        if match["separator"].strip("\\'\"") in (" ", ", ") and not is_option:
            continue
        if name.startswith("test_") or (is_option and value.startswith("--")):
            continue
        if group == "bare":
            value = _trim_value(value, is_setting=name.isupper() or is_option)
        elif " " in value and "pass" not in name.lower():
            continue
        if _is_secret(name, value):
            yield match.start(group), match.start(group) + len(value)


def _trim_value(word: str, is_setting: bool) -> str:
    """Return the value that an unquoted word starts with; nothing if it is a program's source."""
    if re.match(r"[A-Za-z_.]+[(\[]", word):
        return ""
    if is_setting:
        return re.split(r"\\n|[&;,](?=[\w-]+=)", word)[0].rstrip("\\,;)]}")
    value = re.split(r"[\\&,;<>()\[\]{}]", word)[0]
    return "" if re.fullmatch(_CODE, value) else value


class _Shape(NamedTuple):
    """One way to know a secret by its look or its place, without knowing its value."""

    # In lower case. A text with none of them is not searched.
    keywords: Collection[str]
    # For both `re` and RE2. It matches wherever `find` finds anything.
    pattern: str
    find: Callable[[str], Iterator[Span]]


_SHAPES = (
    _Shape((*_TOKEN_KEYWORDS, "sig=", "signature="), f"{_TOKEN}|{_URL_SIGNATURE}", _find_tokens),
    _Shape(("hf_",), _HUB_TOKEN, _find_hub_tokens),
    _Shape(("private key",), _KEY_BOUNDARY, _find_private_keys),
    _Shape(("://",), _ADDRESS, _find_passwords_in_addresses),
    _Shape(("authorization", "bearer"), _HEADER, _find_headers),
    _Shape(_NAME_ENDS, f"{_NAME}(?:{_VALUE})", _find_named_values),
)


def _find_by_shape(text: str) -> Iterator[Span]:
    lowered = text.lower()
    for shape in _SHAPES:
        if any(keyword in lowered for keyword in shape.keywords):
            yield from shape.find(text)
