"""Prints an overview, or one test's past, as text or JSON. Text from the database is untrusted."""

import json
import shutil
import textwrap
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby

from xputriage.history.branches import format_names
from xputriage.history.causes import format_run, shorten_version
from xputriage.history.listing import CauseEntry, HistoryOfTest, Overview, RunEntry, RunSelection
from xputriage.history.timeline import RECENT_RUNS
from xputriage.model.history import Flips
from xputriage.model.platform import Platform
from xputriage.util.text import (
    escape_workflow_commands,
    escape_workflow_commands_in_json,
    fit_on_line,
    format_count,
)

_SCHEMA_VERSION = 1
_COUNTS_SHOWN = 12
_WIDEST = 120
_INDENT = " " * 9


def as_json(found: Overview) -> str:
    lists = {
        "runs": [_flat(entry, "run") for entry in found.runs],
        "causes": [_flat(entry, "history") for entry in found.causes],
        "flakiest": list(map(vars, found.flakiest)),
    }
    return _document({"totals": found.totals, **found.selected._asdict()}, lists)


def past_as_json(past: HistoryOfTest, limit: int | None) -> str:
    results = [
        {"suite": place.suite, **_flat(result, "run")}
        for place, results in past.results.items()
        for result in results[:limit]
    ]
    return _document({"test": past.id, **past.selected._asdict()}, {"results": results})


def _document(head: Mapping[str, object], lists: Mapping[str, Sequence[object]]) -> str:
    """One flat entry a line: easy on jq and grep, and far faster than `indent`."""
    encode = json.JSONEncoder(default=vars).encode
    head = {"schema_version": _SCHEMA_VERSION, **head}
    members = [f'"{name}": {encode(value)}' for name, value in head.items()]
    for name, entries in lists.items():
        lines = ",".join(f"\n  {encode(entry)}" for entry in entries)
        members.append(f'"{name}": [{lines}]')
    return escape_workflow_commands_in_json("{" + ",\n ".join(members) + "}")


def _flat(entry: object, inner: str) -> dict[str, object]:
    fields = dict(vars(entry))
    fields.update(vars(fields.pop(inner)))
    return fields


def as_text(found: Overview) -> str:
    if not found.runs:
        return escape_workflow_commands(
            "\n\n".join(["No run is on record.", *_selection(found.selected)])
        )
    sections = (
        ("Runs, newest first", "runs", found.runs, _runs(found.runs, found.selected.branch)),
        ("Causes", "causes", found.causes, _causes(found.causes)),
        (
            f"Flakiest tests, over the last {RECENT_RUNS} runs",
            "flakiest",
            found.flakiest,
            _flakiest(found.flakiest),
        ),
    )
    blocks = []
    for title, key, listed, lines in sections:
        total = found.totals[key]
        share = f" ({len(listed):,} of {total:,})" if len(listed) < total else ""
        blocks.append("\n".join([title + share, *lines]) if listed else f"{title}: none")
    if any(len(listed) < found.totals[key] for _, key, listed, _ in sections):
        blocks.append("--limit 0 lists everything.")
    return escape_workflow_commands("\n\n".join([*_selection(found.selected), *blocks]))


def _selection(selected: RunSelection) -> list[str]:
    named = (("Project", selected.project), ("Branch", selected.branch))
    parts = [f"{label}: {fit_on_line(name, 100)}." for label, name in named if name]
    if selected.other_branches:
        parts.append(f"--branch lists others: {format_names(selected.other_branches)}.")
    return [" ".join(parts)] if parts else []


def past_as_text(past: HistoryOfTest, limit: int | None) -> str:
    """Runs in a row that had the same result share a line."""
    blocks, is_cut = ["\n".join([fit_on_line(past.id, 1000), *_selection(past.selected)])], False
    for place, results in past.results.items():
        stretches = [list(each) for _, each in groupby(results, lambda r: (r.outcome, r.cause))]
        rows = [
            (
                each[0].outcome,
                len(each),
                format_run(each[-1].run),
                format_run(each[0].run) if len(each) > 1 else "",
                fit_on_line(each[0].title, 60),
            )
            for each in stretches[:limit]
        ]
        is_cut |= len(rows) < len(stretches)
        title = fit_on_line(" on ".join(filter(None, map(str, place))), 100)
        table = _table(("Result", "Runs", "From", "To", "Cause"), rows)
        blocks.append("\n".join([f"{title}, newest first", *table]))
    return escape_workflow_commands("\n\n".join(blocks + ["--limit 0 lists everything."] * is_cut))


def _runs(entries: Sequence[RunEntry], branch: str) -> Iterator[str]:
    is_mixed = any(entry.branch not in ("", branch) for entry in entries)
    rows = [
        (
            entry.run.number,
            fit_on_line(entry.run.started[:16]).replace("T", " "),
            fit_on_line(entry.branch, 40) if is_mixed else "",
            shorten_version(entry.run.commit),
            fit_on_line(str(entry.run.platform), 60),
            fit_on_line(entry.suites[0], 40)
            if len(entry.suites) == 1
            else format_count(len(entry.suites), "suite"),
            entry.tests,
            entry.failures,
            "" if entry.complete else "incomplete",
        )
        for entry in entries
    ]
    header = ("Run", "Started (UTC)", "Branch", "Commit", "Device", "Suite", "Tests", "Failing", "")
    yield from _table(header, rows)


def _causes(entries: Sequence[CauseEntry]) -> Iterator[str]:
    width = min(shutil.get_terminal_size((_WIDEST, 0)).columns, _WIDEST)
    for entry in entries:
        counts = entry.history.counts
        trend = "... " * (len(counts) > _COUNTS_SHOWN) + " ".join(map(str, counts[-_COUNTS_SHOWN:]))
        facts = [
            fit_on_line(entry.id, 100),
            fit_on_line(str(Platform(entry.device, entry.os)), 60),
            trend and f"failures {trend}",
        ]
        summary = entry.history.summary
        if entry.state != "failing":
            summary = f"Last seen in {format_run(entry.last_seen)}. {summary}"
        yield f"{entry.state:{len(_INDENT)}}{fit_on_line(entry.title, max(width - len(_INDENT), 40))}"
        yield _INDENT + "; ".join(filter(None, facts))
        yield textwrap.fill(
            summary,
            max(width, 40),
            initial_indent=_INDENT,
            subsequent_indent=_INDENT,
            break_on_hyphens=False,
        )


def _flakiest(entries: Sequence[Flips]) -> Iterator[str]:
    rows = [
        (
            test.flips,
            test.flaky,
            test.runs,
            fit_on_line(str(Platform(test.device, test.os)), 60),
            fit_on_line(test.suite, 40),
            fit_on_line(test.id, 1000),
        )
        for test in entries
    ]
    yield from _table(("Flips", "Reruns", "Runs", "Device", "Suite", "Test"), rows)


def _table(header: Sequence[str], rows: Sequence[Sequence[str | int]]) -> Iterator[str]:
    """Align numbers right and text left, and leave out the columns that are empty."""
    columns = []
    for title, cells in zip(header, zip(*rows, strict=True), strict=True):
        if all(cell == "" for cell in cells):
            continue
        texts = [title, *(f"{cell:,}" if isinstance(cell, int) else cell for cell in cells)]
        align = str.rjust if isinstance(cells[0], int) else str.ljust
        width = max(map(len, texts))
        columns.append([align(text, width) for text in texts])
    for line in zip(*columns, strict=True):
        yield "  ".join(line).rstrip()
