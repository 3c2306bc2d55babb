"""Makes untrusted text safe to print and short enough, and words counts and suggestions."""

import re
from collections.abc import Collection

from xputriage.util.regex import compile_lazily
from xputriage.util.secrets import mask_text

# pytest writes ESC into XML as the four characters `#x1B`.
_ESCAPE_SEQUENCE = compile_lazily(
    r"(?:\x1b|#x1B)(?:\[[0-?]{0,64}[ -/]{0,4}[@-~]|\][^\x07\x1b\n]{0,2048}(?:\x07|\x1b\\))"
)
_UNPRINTABLE = compile_lazily(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)
_PRINTABLE_ASCII = bytes(range(32, 127)) + b"\t\n"

# GitHub's runner obeys `::` at the start of a line, however far indented, and `##[` anywhere.
_WORKFLOW_COMMAND = compile_lazily(r"^[^\S\n]*:(?=:)|##(?=\[)", re.MULTILINE)

_GAP = compile_lazily(r"\n\[\.\.\. (\d[\d,]{0,18}) characters left out \.\.\.\]\n")
# Masking looks this far past a cut, so that it knows a secret which lies across it.
_PAST_CUT = 4096


def strip_colours(text: str) -> str:
    """Remove a terminal's escape sequences."""
    # Looking for one character is many times quicker than looking for four.
    if "\x1b" in text or ("#" in text and "#x1B" in text):
        return _ESCAPE_SEQUENCE.sub("", text)
    return text


def make_printable(text: str) -> str:
    """Spell out the characters that could drive a terminal or reorder a line. Keeps LF and tab."""
    if text.isprintable():
        return text
    # For a long text of many lines, this is much quicker than the pattern.
    if text.isascii() and not text.encode().translate(None, _PRINTABLE_ASCII):
        return text
    return _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], text)


def escape_workflow_commands(text: str) -> str:
    """Return text that shows no secret and issues no workflow command when a CI job prints it."""
    text = mask_text(text)
    if "::" in text or "##[" in text:
        return _WORKFLOW_COMMAND.sub(r"\g<0> ", text)
    return text


def escape_workflow_commands_in_json(text: str) -> str:
    """Return JSON with the same data that issues no workflow command. No line starts with `::`."""
    if "#" in text:
        return text.replace("##[", "#\\u0023[")
    return text


def escape_workflow_commands_in_xml(text: str) -> str:
    """Return XML with the same data that issues no workflow command."""
    if "::" in text or "##[" in text:
        return _WORKFLOW_COMMAND.sub(lambda match: f"{match[0][:-1]}&#{ord(match[0][-1])};", text)
    return text


def fit_on_line(text: str, limit: int = 300) -> str:
    """Return printable text on one line, of at most `limit` characters."""
    # Runs of white space shrink, so more than `limit` characters may fit.
    considered = 4 * limit
    text = mask_text(text[: considered + _PAST_CUT])
    line = make_printable(" ".join(text[:considered].split()))
    if len(line) <= limit:
        return line
    return line[: limit - 3] + "..."


def shorten(text: str, limit: int) -> str:
    """Keep the start and the end of a long text, and say how much lay between."""
    if len(text) <= limit:
        return text
    half = limit // 2
    left_out = len(text) - 2 * half
    # A text may have been shortened before.
    for gap in _GAP.finditer(text, half, len(text) - half):
        left_out += int(gap[1].replace(",", "")) - len(gap[0])
    overlap = min(_PAST_CUT, len(text) - half)
    start = mask_text(text[: half + overlap])[:-overlap]
    end = mask_text(text[-half - overlap :])[overlap:]
    return f"{start}\n[... {left_out:,} characters left out ...]\n{end}"


def format_count(count: int, noun: str, plural: str = "") -> str:
    """Return a count with its noun: `1 failure`, `1,204 failures`."""
    if count == 1:
        return f"1 {noun}"
    return f"{count:,} {plural or noun + 's'}"


def suggest(value: str, choices: Collection[str], otherwise: str) -> str:
    """Return a sentence that offers the closest choice, or `otherwise` if none is close."""
    import difflib

    closest = difflib.get_close_matches(value, choices, n=1)
    if closest:
        return f"Did you mean '{closest[0]}'?"
    return otherwise
