"""What `xputriage history` prints, as text or JSON. Text from the database is untrusted."""

import json
import shutil
import textwrap
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby

from xputriage.history.branches import format_names
from xputriage.history.causes import format_run, shorten_version
from xputriage.history.listing import (
    CauseEntry,
    Overview,
    PastResult,
    ResultHistory,
    RunEntry,
    RunSelection,
)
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
_LIMIT_HINT = "--limit 0 lists everything."

_Cells = Sequence[str | int]


def format_overview(overview: Overview) -> str:
    """Return the runs, the causes and the flakiest tests, as text."""
    selection = _format_selection(overview.selected)
    if not overview.runs:
        return escape_workflow_commands("\n\n".join(["No run is on record.", *selection]))
    flakiest_title = f"Flakiest tests, over the last {RECENT_RUNS} runs"
    sections = [
        ("runs", "Runs, newest first", _format_runs(overview.runs, overview.selected.branch)),
        ("causes", "Causes", _format_causes(overview.causes)),
        ("flakiest", flakiest_title, _format_flakiest(overview.flakiest)),
    ]
    blocks = list(selection)
    is_cut = False
    for key, title, lines in sections:
        shown = len(getattr(overview, key))
        total = overview.totals[key]
        is_cut |= shown < total
        if not shown:
            blocks.append(f"{title}: none")
        elif shown < total:
            blocks.append("\n".join([f"{title} ({shown:,} of {total:,})", *lines]))
        else:
            blocks.append("\n".join([title, *lines]))
    if is_cut:
        blocks.append(_LIMIT_HINT)
    return escape_workflow_commands("\n\n".join(blocks))


def format_test_history(past: ResultHistory, limit: int | None) -> str:
    """Return one test's results as text. Runs in a row with the same result share a line."""
    blocks = ["\n".join([fit_on_line(past.id, 1000), *_format_selection(past.selected)])]
    is_cut = False
    for place, results in past.results.items():
        streaks = groupby(results, lambda result: (result.outcome, result.cause))
        rows = [_format_streak(list(streak)) for _, streak in streaks]
        shown = rows[:limit]
        is_cut |= len(shown) < len(rows)
        title = fit_on_line(" on ".join(filter(None, map(str, place))), 100)
        table = _format_table(("Result", "Runs", "From", "To", "Cause"), shown)
        blocks.append("\n".join([f"{title}, newest first", *table]))
    if is_cut:
        blocks.append(_LIMIT_HINT)
    return escape_workflow_commands("\n\n".join(blocks))


def format_overview_json(overview: Overview) -> str:
    """Return the runs, the causes and the flakiest tests, as JSON."""
    lists = {
        "runs": [_flatten_entry(entry, "run") for entry in overview.runs],
        "causes": [_flatten_entry(entry, "history") for entry in overview.causes],
        "flakiest": list(map(vars, overview.flakiest)),
    }
    return _encode_document({"totals": overview.totals, **overview.selected._asdict()}, lists)


def format_test_history_json(past: ResultHistory, limit: int | None) -> str:
    """Return one test's results as JSON, at most `limit` for each suite and platform."""
    entries = [
        {"suite": place.suite, **_flatten_entry(result, "run")}
        for place, results in past.results.items()
        for result in results[:limit]
    ]
    return _encode_document({"test": past.id, **past.selected._asdict()}, {"results": entries})


def _encode_document(head: Mapping[str, object], lists: Mapping[str, Sequence[object]]) -> str:
    """Return JSON with one entry to a line: easy on jq and grep, and far faster than `indent`."""
    encode = json.JSONEncoder(default=vars).encode
    head = {"schema_version": _SCHEMA_VERSION, **head}
    members = [f'"{name}": {encode(value)}' for name, value in head.items()]
    for name, entries in lists.items():
        lines = ",".join(f"\n  {encode(entry)}" for entry in entries)
        members.append(f'"{name}": [{lines}]')
    return escape_workflow_commands_in_json("{" + ",\n ".join(members) + "}")


def _flatten_entry(entry: object, nested: str) -> dict[str, object]:
    """Return an entry's fields, with those of its field `nested` in place of that one."""
    fields = dict(vars(entry))
    fields.update(vars(fields.pop(nested)))
    return fields


def _format_selection(selected: RunSelection) -> list[str]:
    """Return a line that names the project and the branch, or no line."""
    sentences = []
    if selected.project:
        sentences.append(f"Project: {fit_on_line(selected.project, 100)}.")
    if selected.branch:
        sentences.append(f"Branch: {fit_on_line(selected.branch, 100)}.")
    if selected.other_branches:
        sentences.append(f"--branch lists others: {format_names(selected.other_branches)}.")
    if not sentences:
        return []
    return [" ".join(sentences)]


def _format_streak(results: Sequence[PastResult]) -> _Cells:
    """Return the cells for equal results of consecutive runs, which are newest first."""
    newest = results[0]
    end = ""
    if len(results) > 1:
        end = format_run(newest.run)
    start = format_run(results[-1].run)
    return newest.outcome, len(results), start, end, fit_on_line(newest.title, 60)


def _format_runs(entries: Sequence[RunEntry], selected_branch: str) -> Iterator[str]:
    shows_branches = any(entry.branch not in ("", selected_branch) for entry in entries)
    header = ("Run", "Started (UTC)", "Branch", "Commit", "Device", "Suite", "Tests", "Failing", "")
    return _format_table(header, [_format_run_cells(entry, shows_branches) for entry in entries])


def _format_run_cells(entry: RunEntry, shows_branch: bool) -> _Cells:
    branch = ""
    if shows_branch:
        branch = fit_on_line(entry.branch, 40)
    suites = format_count(len(entry.suites), "suite")
    if len(entry.suites) == 1:
        suites = fit_on_line(entry.suites[0], 40)
    return (
        entry.run.number,
        fit_on_line(entry.run.started[:16]).replace("T", " "),
        branch,
        shorten_version(entry.run.commit),
        fit_on_line(str(entry.run.platform), 60),
        suites,
        entry.tests,
        entry.failures,
        "" if entry.complete else "incomplete",
    )


def _format_causes(entries: Sequence[CauseEntry]) -> Iterator[str]:
    width = min(shutil.get_terminal_size((_WIDEST, 0)).columns, _WIDEST)
    for entry in entries:
        title = fit_on_line(entry.title, max(width - len(_INDENT), 40))
        yield entry.state.ljust(len(_INDENT)) + title
        facts = [
            fit_on_line(entry.id, 100),
            fit_on_line(str(Platform(entry.device, entry.os)), 60),
            _format_trend(entry.history.counts),
        ]
        yield _INDENT + "; ".join(filter(None, facts))
        summary = entry.history.summary
        if entry.state != "failing":
            summary = f"Last seen in {format_run(entry.last_seen)}. {summary}"
        yield textwrap.fill(
            summary,
            max(width, 40),
            initial_indent=_INDENT,
            subsequent_indent=_INDENT,
            break_on_hyphens=False,
        )


def _format_trend(counts: Sequence[int]) -> str:
    if not counts:
        return ""
    latest = " ".join(map(str, counts[-_COUNTS_SHOWN:]))
    if len(counts) > _COUNTS_SHOWN:
        return f"failures ... {latest}"
    return f"failures {latest}"


def _format_flakiest(tests: Sequence[Flips]) -> Iterator[str]:
    rows = [
        (
            test.flips,
            test.flaky,
            test.runs,
            fit_on_line(str(Platform(test.device, test.os)), 60),
            fit_on_line(test.suite, 40),
            fit_on_line(test.id, 1000),
        )
        for test in tests
    ]
    return _format_table(("Flips", "Reruns", "Runs", "Device", "Suite", "Test"), rows)


def _format_table(header: Sequence[str], rows: Sequence[_Cells]) -> Iterator[str]:
    """Yield the lines of a table, without the columns that are empty."""
    columns = []
    for index, title in enumerate(header):
        cells = [row[index] for row in rows]
        if any(cell != "" for cell in cells):
            columns.append(_align_column(title, cells))
    for line in zip(*columns, strict=True):
        yield "  ".join(line).rstrip()


def _align_column(title: str, cells: _Cells) -> list[str]:
    """Pad a column to one width: numbers to the right, and text to the left."""
    if isinstance(cells[0], int):
        texts = [title, *(f"{cell:,}" for cell in cells)]
        align = str.rjust
    else:
        texts = [title, *map(str, cells)]
        align = str.ljust
    width = max(map(len, texts))
    return [align(text, width) for text in texts]
