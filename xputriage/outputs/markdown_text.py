"""Turns untrusted text into Markdown that shows it and does nothing else.

GitHub finds mentions, issue numbers, emoji and formulas after it has undone backslash escapes,
and leaves only code alone. So a word that could be one of those is set as code.
"""

import re
from functools import lru_cache
from itertools import count

from xputriage.util.text import fit_on_line, make_printable

# A span of code with the punctuation around it, or any other word that is not plainly harmless.
_WORD = re.compile(
    r"(?<!\S)(?![A-Za-z0-9,;()]+(?!\S))"
    r"(?:(?P<open>\(?)`(?P<code>[^`]+)`(?P<close>[.,;:)]*)(?!\S)|\S+)"
)
# What GitHub may act on even where it is escaped.
_ACTIVE = re.compile(r"[@#$`_\[]|:\S*[:/]|www\.|gh-\d", re.IGNORECASE)
_MARKUP = re.compile(r"[\\*~\]<>&]")
# The start of a line that would make it a list item or underline a heading.
_LIST_MARK = re.compile(r"^(\d+(?=[.)](?: |$))|(?=[-+=]))")
# A line that would close a fence, or that a runner would take for a workflow command.
_ACTIVE_LINE = re.compile(r"^(?=[^\n!-~]*(?:```|::))", re.MULTILINE)
_URL = re.compile(r"https?://(?P<address>[\w.-]+(?::\d+)?(?:/[\w./#?=&%+~:-]*)?)", re.ASCII)
_GITHUB_ISSUE = re.compile(r"github\.com/([\w.-]+/[\w.-]+)/(?:issues|pull)/(\d+)(?:[/#?].*)?")
_LONGEST_URL = 300


def escape_fenced(text: str) -> str:
    """Return text that can close no fence and issues no workflow command when it is printed."""
    text = make_printable(text)
    if "```" in text or "::" in text:
        text = _ACTIVE_LINE.sub(r"\\", text)
    # A runner obeys `##[command]` anywhere in a line.
    return text.replace("##[", "## [")


def is_verbatim(line: str) -> bool:
    """Return whether `format_block` would show this as one line, character for character."""
    return "\n" not in line and escape_fenced(line) == line


def format_block(text: str, language: str = "text") -> str:
    """Return text as a fenced code block."""
    return f"```{language}\n{escape_fenced(text)}\n```"


def format_code(text: str, limit: int = 300) -> str:
    """Return text as inline code, on one line."""
    line = fit_on_line(text, limit).replace("##[", "## [")
    if not line:
        return ""
    if "`" not in line:
        return f"`{line}`"
    run_lengths = {len(run) for run in re.findall("`+", line)}
    # The shortest free length, since GitHub takes a very long run of backticks for plain text.
    ticks = "`" * next(length for length in count(1) if length not in run_lengths)
    return f"{ticks} {line} {ticks}"


def format_prose(text: str, limit: int = 300) -> str:
    """Return one line of running text. Of its own markup, only `code` is kept."""
    return _escape_line(fit_on_line(text, limit))


# The causes of one rule repeat its advice.
@lru_cache(maxsize=1024)
def _escape_line(line: str) -> str:
    return _LIST_MARK.sub(r"\1\\", _WORD.sub(_escape_word, line))


def _escape_word(match: re.Match[str]) -> str:
    word = match[0]
    if (match["code"] or "").strip():
        return f"{match['open']}{format_code(match['code'], len(word))}{match['close']}"
    if not _ACTIVE.search(word):
        return _MARKUP.sub(r"\\\g<0>", word)
    # The sentence's own punctuation stays outside the code.
    core = word.rstrip(".,;:")
    if "(" not in core[1:]:
        core = core.removeprefix("(").removesuffix(")")
    before, core, after = word.partition(core or word)
    return before + format_code(core, len(word)) + after


def format_link(url: str, label: str = "") -> str:
    """Link to a web address, by default under its own name. Anything else is shown as code."""
    if len(url) > _LONGEST_URL:
        return format_code(url)
    match = _URL.fullmatch(url)
    if not match:
        return format_code(url)
    address = match["address"]
    issue = _GITHUB_ISSUE.fullmatch(address)
    if issue:
        name = format_code(f"{issue[1]}#{issue[2]}")
        # A plain link would add a "mentioned this" line to that issue for every comment.
        return f"[{name}](https://redirect.{address})"
    return f"[{label or format_code(address)}]({url})"


def format_bullets(items: list[str]) -> str:
    """Return a list of items that are Markdown already."""
    return "\n".join(f"- {item}" for item in items)


def format_table(header: tuple[str, ...], rows: list[tuple[str, ...]]) -> str:
    """Return a table of cells that are Markdown already."""
    lines = []
    for row in (header, ("---",) * len(header), *rows):
        cells = [cell.replace("|", "\\|") for cell in row]
        lines.append(f"| {' | '.join(cells)} |")
    return "\n".join(lines)


def fold(summary: str, *blocks: str) -> str:
    """Fold blocks away. `summary` is HTML, so it must hold no text from a report."""
    if not any(blocks):
        return ""
    return join_blocks(f"<details><summary>{summary}</summary>", *blocks, "</details>")


def join_blocks(*blocks: str) -> str:
    """Join the blocks that are not empty, with a blank line between them."""
    return "\n\n".join(filter(None, blocks))
