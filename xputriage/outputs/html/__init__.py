"""The HTML report: one file that loads nothing. Its script draws the page from embedded data."""

import json
import zlib
from base64 import b64encode
from collections.abc import Iterator
from hashlib import sha256
from html import escape
from importlib.resources import files
from typing import TextIO

import msgspec

from xputriage.model.report import Report
from xputriage.outputs.html.data import build_page_data
from xputriage.outputs.view import CAUSE_ROWS, CauseView, ReportView
from xputriage.util.text import (
    escape_workflow_commands,
    escape_workflow_commands_in_json,
    fit_on_line,
    format_count,
    make_printable,
)

_STYLES = ("page.css", "cause.css", "pictures.css")
# They are joined into one program, in this order.
_SCRIPTS = (
    *("dom.js", "state.js", "data.js", "search.js", "failures.js", "cause.js"),
    *("pictures.js", "grid.js", "explorer.js", "page.js"),
)
_MOST_PLAIN_ENTRIES = 20
_PLAIN_ROWS = {
    *("error", "kernel", "where", "platforms", "reference", "pull_request", "suspects"),
    *("why", "next", "rechecks", "bundle"),
}
_HEAD = """<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="{policy}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="referrer" content="no-referrer">
<title>{title}</title>
<link rel="icon" href="data:,">
<style>{style}</style>
</head>
<body>
<pre id="plain">{plain}</pre>
"""


def write(report: Report, out: TextIO) -> None:
    """Write the page: a plain summary, then the packs, the data and the script."""
    style = "".join(map(_read_asset, _STYLES))
    script = '"use strict";\n' + "".join(map(_read_asset, _SCRIPTS))
    # Should report text ever reach the page as markup, it could still neither run nor load.
    policy = (
        f"default-src 'none'; script-src {_hash_source(script)}; style-src {_hash_source(style)}; "
        "img-src data:; base-uri 'none'; form-action 'none'"
    )
    view = ReportView(report)
    title = f"{report.verdict.capitalize()}: {view.headline}"
    plain = escape_workflow_commands(make_printable("\n".join([title, *_iter_plain_lines(view)])))
    out.write(_HEAD.format(policy=policy, title=escape(title), style=style, plain=escape(plain)))

    data = _encode_json(build_page_data(view, _PackWriter(out).add))
    # With no `<` in it, nothing in the data can end its element.
    data = escape_workflow_commands_in_json(data).replace("<", "\\u003c")
    out.write(f'<script type="application/json" id="data">{data}</script>\n')
    out.write(f"<script>{script}</script>\n</body>\n</html>\n")


class _PackWriter:
    """Writes bulky data compressed. The page opens a pack only when someone asks for its text."""

    def __init__(self, out: TextIO) -> None:
        self._out = out
        self._count = 0

    def add(self, value: object) -> int:
        """Write a value as a pack, and return that pack's number."""
        self._count += 1
        try:
            data = msgspec.json.encode(value)
        except UnicodeEncodeError:
            # A test can print a lone surrogate, which only the slower encoder takes.
            data = _encode_json(value).encode()
        text = b64encode(zlib.compress(data, 3)).decode()
        self._out.write(f'<script type="text/plain" id="pack-{self._count}">{text}</script>\n')
        return self._count


def _encode_json(value: object) -> str:
    return json.dumps(value, separators=(",", ":"))


def _read_asset(name: str) -> str:
    return (files(__name__) / "assets" / name).read_text(encoding="utf-8")


def _hash_source(text: str) -> str:
    """Return what a content security policy must list to allow this inline text."""
    return f"'sha256-{b64encode(sha256(text.encode()).digest()).decode()}'"


def _iter_plain_lines(view: ReportView) -> Iterator[str]:
    """Yield what a viewer shows that blocks scripts, as some CI servers do."""
    report = view.report
    yield view.totals
    yield "This viewer runs no scripts. Save the file and open it in a browser for the full report."
    for problem in report.problems[:_MOST_PLAIN_ENTRIES]:
        yield ""
        yield fit_on_line(f"Missing results: {problem.source}: {problem.message}", 600)
    omitted = {row.key for row in CAUSE_ROWS} - _PLAIN_ROWS
    for group in report.groups[:_MOST_PLAIN_ENTRIES]:
        cause = CauseView(report, group)
        yield ""
        yield fit_on_line(f"{cause.title} ({cause.status_counts})")
        for _, lines in cause.list_rows(omitted):
            for line in lines:
                yield f"    {fit_on_line(line, 1500)}"
    for noun, items in (("more problem", report.problems), ("more cause", report.groups)):
        if len(items) > _MOST_PLAIN_ENTRIES:
            yield ""
            yield f"and {format_count(len(items) - _MOST_PLAIN_ENTRIES, noun)}"
