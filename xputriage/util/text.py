"""Small helpers for untrusted text and for wording."""

import re
from collections.abc import Collection

from xputriage.util.secrets import mask_text

# pytest writes ESC into XML as the four characters `#x1B`.
_ESCAPE_SEQUENCE = re.compile(
    r"(?:\x1b|#x1B)(?:\[[0-?]{0,64}[ -/]{0,4}[@-~]|\][^\x07\x1b\n]{0,2048}(?:\x07|\x1b\\))"
)
_UNPRINTABLE = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)
_HARMLESS = bytes(range(32, 127)) + b"\t\n"

# GitHub's runner obeys `::` at the start of a line, however far indented, and `##[` anywhere.
_RUNNER_COMMAND = re.compile(r"^[^\S\n]*:(?=:)|##(?=\[)", re.MULTILINE)

_GAP = re.compile(r"\n\[\.\.\. (\d[\d,]{0,18}) characters left out \.\.\.\]\n")
# Masking looks this far past a cut, so that it knows a secret which lies across it.
_PAST_CUT = 4096


def strip_colours(text: str) -> str:
    # Looking for one character is many times quicker than looking for four.
    if "\x1b" in text or ("#" in text and "#x1B" in text):
        return _ESCAPE_SEQUENCE.sub("", text)
    return text


def make_printable(text: str) -> str:
    """Spell out the characters that could drive a terminal or reorder a line. Keeps LF and tab."""
    if text.isprintable() or (text.isascii() and not text.encode().translate(None, _HARMLESS)):
        return text
    return _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], text)


def escape_workflow_commands(text: str) -> str:
    """Return text that shows no secret and issues no workflow command when a CI job prints it."""
    text = mask_text(text)
    return _RUNNER_COMMAND.sub(r"\g<0> ", text) if "::" in text or "##[" in text else text


def escape_workflow_commands_in_json(text: str) -> str:
    """Like `defused`, but the data stays the same. No line of JSON starts with `::`."""
    return text.replace("##[", "#\\u0023[")


def escape_workflow_commands_in_xml(text: str) -> str:
    if "::" in text or "##[" in text:
        return _RUNNER_COMMAND.sub(lambda found: f"{found[0][:-1]}&#{ord(found[0][-1])};", text)
    return text


def fit_on_line(text: str, limit: int = 300) -> str:
    """Return printable text on one line, of at most `limit` characters."""
    text = mask_text(text[: 4 * limit + _PAST_CUT])
    line = make_printable(" ".join(text[: 4 * limit].split()))
    return line if len(line) <= limit else line[: limit - 3] + "..."


def shorten(text: str, limit: int) -> str:
    """Keep the start and the end of a long text, and say how much lay between."""
    if len(text) <= limit:
        return text
    half = limit // 2
    # A text may have been shortened before.
    gaps = _GAP.finditer(text, half, len(text) - half)
    count = len(text) - 2 * half + sum(int(g[1].replace(",", "")) - len(g[0]) for g in gaps)
    margin = min(_PAST_CUT, len(text) - half)
    start = mask_text(text[: half + margin])[:-margin]
    end = mask_text(text[-half - margin :])[margin:]
    return f"{start}\n[... {count:,} characters left out ...]\n{end}"


def format_count(count: int, noun: str, plural: str = "") -> str:
    """`1 failure`, `1,204 failures`."""
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def suggest(value: str, choices: Collection[str], otherwise: str) -> str:
    import difflib

    close = difflib.get_close_matches(value, choices, n=1)
    return f"Did you mean '{close[0]}'?" if close else otherwise
