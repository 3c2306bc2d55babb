"""Turns untrusted text into Markdown that shows it and does nothing else.

GitHub finds mentions, issue numbers, emoji and formulas after it has undone backslash escapes,
and leaves only code alone. So a word that could be one of those is set as code.
"""

import re
from itertools import count

from xputriage.util.text import fit_on_line, make_printable

_WORD = re.compile(r"(?P<open>\(?)`(?P<code>[^`]+)`(?P<close>[.,;:)]*)(?!\S)|\S+")
_ACTIVE = re.compile(r"[@#$`_\[]|:\S*[:/]|www\.|gh-\d", re.IGNORECASE)
_MARKUP = re.compile(r"[\\*~\]<>&]")
_LIST_MARK = re.compile(r"^(\d+(?=[.)](?: |$))|(?=[-+=]))")
# A line that would close a fence, or that a runner would take for a workflow command.
_ACTIVE_LINE = re.compile(r"^(?=[^\n!-~]*(?:```|::))", re.MULTILINE)
_URL = re.compile(r"https?://(?P<place>[\w.-]+(?::\d+)?(?:/[\w./#?=&%+~:-]*)?)", re.ASCII)
_GITHUB_ISSUE = re.compile(r"github\.com/([\w.-]+/[\w.-]+)/(?:issues|pull)/(\d+)(?:[/#?].*)?")
_LONGEST_URL = 300


def escape_fenced(text: str) -> str:
    """Return text that can close no fence and issues no workflow command when it is printed."""
    # A runner obeys `##[command]` anywhere in a line.
    return _ACTIVE_LINE.sub(r"\\", make_printable(text)).replace("##[", "## [")


def is_verbatim(line: str) -> bool:
    """Say whether `block` would show this as one line, character for character."""
    return "\n" not in line and escape_fenced(line) == line


def format_block(text: str, language: str = "text") -> str:
    return f"```{language}\n{escape_fenced(text)}\n```"


def format_code(text: str, limit: int = 300) -> str:
    line = fit_on_line(text, limit).replace("##[", "## [")
    if not line:
        return ""
    # The shortest free length, since GitHub takes a very long run of backticks for plain text.
    taken = {len(run) for run in re.findall("`+", line)}
    ticks = "`" * next(length for length in count(1) if length not in taken)
    space = " " if taken else ""
    return f"{ticks}{space}{line}{space}{ticks}"


def format_prose(text: str, limit: int = 300) -> str:
    """Return one line of running text. Of its own markup, only `code` is kept."""
    return _LIST_MARK.sub(r"\1\\", _WORD.sub(_word, fit_on_line(text, limit)))


def _word(found: re.Match[str]) -> str:
    word = found[0]
    if (found["code"] or "").strip():
        return f"{found['open']}{format_code(found['code'], len(word))}{found['close']}"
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
    found = _URL.fullmatch(url) if len(url) <= _LONGEST_URL else None
    if not found:
        return format_code(url)
    if issue := _GITHUB_ISSUE.fullmatch(found["place"]):
        # A plain link would add a "mentioned this" line to that issue for every comment.
        return f"[{format_code(f'{issue[1]}#{issue[2]}')}](https://redirect.{found['place']})"
    return f"[{label or format_code(found['place'])}]({url})"


def format_bullets(items: list[str]) -> str:
    return "\n".join(f"- {item}" for item in items)


def format_table(header: tuple[str, ...], rows: list[tuple[str, ...]]) -> str:
    """Lay out cells that are Markdown already."""
    lines = [header, ("---",) * len(header), *rows]
    return "\n".join(
        "| " + " | ".join(cell.replace("|", "\\|") for cell in line) + " |" for line in lines
    )


def fold(summary: str, *blocks: str) -> str:
    """Fold blocks away. `summary` is HTML, so it must hold no text from a report."""
    if not any(blocks):
        return ""
    return join_blocks(f"<details><summary>{summary}</summary>", *blocks, "</details>")


def join_blocks(*blocks: str) -> str:
    return "\n\n".join(filter(None, blocks))
