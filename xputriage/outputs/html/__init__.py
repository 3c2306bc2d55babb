"""The HTML report: one file that loads nothing. Its script draws the page from embedded data."""

import json
import zlib
from base64 import b64encode
from hashlib import sha256
from html import escape
from importlib.resources import files
from typing import TextIO

from xputriage.model.report import Report
from xputriage.outputs import view
from xputriage.outputs import view as whereabouts
from xputriage.outputs.html.data import page_data
from xputriage.util.text import (
    escape_workflow_commands,
    escape_workflow_commands_in_json,
    fit_on_line,
    format_count,
    make_printable,
)

# JOINED outputs.html.report: The HTML report: one file that loads nothing. Its script draws the page from embedded data.

# One program, in this order.
_SCRIPTS = (
    *("dom", "view", "folds", "copying", "theme", "data", "search", "filters", "links"),
    *("commands", "failure", "recheck", "cause", "cells", "axes", "grid", "platforms", "pictures"),
    *("toolbar", "keys", "explorer", "page"),
)
_MOST_PLAIN_ENTRIES = 20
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
    style = _asset("page.css") + _asset("cause.css") + _asset("pictures.css")
    script = '"use strict";\n' + "".join(_asset(f"{name}.js") for name in _SCRIPTS)
    # Should report text ever reach the page as markup, it could still neither run nor load.
    policy = (
        f"default-src 'none'; script-src {_digest(script)}; style-src {_digest(style)}; "
        "img-src data:; base-uri 'none'; form-action 'none'"
    )
    title = f"{report.verdict.capitalize()}: {view.headline(report)}"
    plain = escape(
        escape_workflow_commands(make_printable("\n".join([title, *_plain_lines(report)])))
    )
    out.write(_HEAD.format(policy=policy, title=escape(title), style=style, plain=plain))
    packs = _Packs(out)
    # With no `<` in it, nothing in the data can end its element.
    data = escape_workflow_commands_in_json(_json(page_data(report, packs.add))).replace(
        "<", "\\u003c"
    )
    out.write(f'<script type="application/json" id="data">{data}</script>\n')
    out.write(f"<script>{script}</script>\n</body>\n</html>\n")


class _Packs:
    """Writes bulky data compressed. The page opens a pack only when someone asks for its text."""

    def __init__(self, out: TextIO) -> None:
        self._out = out
        self._count = 0

    def add(self, value: object) -> int:
        self._count += 1
        text = b64encode(zlib.compress(_json(value).encode(), 3)).decode()
        self._out.write(f'<script type="text/plain" id="pack-{self._count}">{text}</script>\n')
        return self._count


def _json(value: object) -> str:
    return json.dumps(value, separators=(",", ":"))


def _asset(name: str) -> str:
    return (files("xputriage.outputs.html") / "assets" / name).read_text(encoding="utf-8")


def _digest(text: str) -> str:
    return f"'sha256-{b64encode(sha256(text.encode()).digest()).decode()}'"


def _plain_lines(report: Report) -> list[str]:
    """What a viewer that blocks scripts shows, as some CI servers do."""
    lines = [
        view.scale(report),
        "This viewer runs no scripts. Save the file and open it in a browser for the full report.",
    ]
    for problem in report.problems[:_MOST_PLAIN_ENTRIES]:
        lines += ["", fit_on_line(f"Missing results: {problem.source}: {problem.message}", 600)]
    for group in report.groups[:_MOST_PLAIN_ENTRIES]:
        lines += ["", fit_on_line(f"{group.title or group.id} ({view.status_of(group)})")]
        details = [group.evidence, *view.where(group), whereabouts.platforms(group)]
        details += [whereabouts.reference(group), group.why, *group.next]
        lines += [f"    {fit_on_line(line, 1500)}" for line in details if line]
    for noun, items in (("more problem", report.problems), ("more cause", report.groups)):
        if len(items) > _MOST_PLAIN_ENTRIES:
            lines += ["", f"and {format_count(len(items) - _MOST_PLAIN_ENTRIES, noun)}"]
    return lines
