"""The JSON report: the model's fields as they are, one failure to a line."""

import json
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import fields, is_dataclass
from functools import cache
from typing import Any, TextIO

import msgspec

from xputriage.model.causes import Failure, Group
from xputriage.model.report import SCHEMA_REVISION, SCHEMA_VERSION, Report
from xputriage.model.results import Results, Suite
from xputriage.util.text import escape_workflow_commands_in_json
from xputriage.version import __version__

# A write for each line would take three times as long.
_LINES_AT_ONCE = 50


def write(report: Report, out: TextIO) -> None:
    """Write the report piece by piece, so that its text is never in memory whole."""
    document = {
        "schema_version": SCHEMA_VERSION,
        "xputriage": __version__,
        "schema_revision": SCHEMA_REVISION,
        "verdict": report.verdict,
        "totals": report.totals,
        **_get_members(report),
    }
    out.writelines(map(escape_workflow_commands_in_json, _encode_object(document, "")))
    out.write("\n")


def _encode_object(members: dict[str, Any], indent: str) -> Iterator[str]:
    """Yield an object with one member to a line."""
    inner_indent = indent + "  "
    separator = "{"
    for name, value in members.items():
        yield f'{separator}\n{inner_indent}"{name}": '
        if isinstance(value, tuple) and value and is_dataclass(value[0]):
            yield from _encode_records(value, inner_indent)
        elif name == "tests" and value:
            yield from _encode_results(value)
        else:
            yield _encode_on_one_line(value)
        separator = ","
    yield f"\n{indent}}}"


def _encode_results(results: Results) -> Iterator[str]:
    """Yield a suite's results on one line, a scope at a time: together they take many megabytes."""
    separator = "{"
    for scope, outcomes in results.items():
        yield f"{separator}{_ENCODER.encode(scope)}: "
        yield _encode_on_one_line(outcomes)
        separator = ", "
    yield "}"


def _encode_records(records: tuple[Any, ...], indent: str) -> Iterator[str]:
    """Yield a list with one record to a line. Groups and suites are too large for one."""
    inner_indent = indent + "  "
    comma = f",\n{inner_indent}"
    separator = f"[\n{inner_indent}"
    if isinstance(records[0], Group | Suite):
        for record in records:
            yield separator
            yield from _encode_object(_get_members(record), inner_indent)
            separator = comma
    else:
        for start in range(0, len(records), _LINES_AT_ONCE):
            lines = map(_encode_on_one_line, records[start : start + _LINES_AT_ONCE])
            yield separator + comma.join(lines)
            separator = comma
    yield f"\n{indent}]"


def _get_members(record: Any) -> dict[str, Any]:
    record_type: type = type(record)
    return {name: getattr(record, name) for name in _list_field_names(record_type)}


@cache
def _list_field_names(record_type: type) -> tuple[str, ...]:
    return tuple(field.name for field in fields(record_type))


def _encode_on_one_line(value: object) -> str:
    """Return ASCII, so that no console or redirection can damage the report."""
    # msgspec is several times as fast, so it gets the bulk. It cannot escape other characters, and
    # of a loaded record without slots it leaves out the defaults.
    if isinstance(value, Failure | dict):
        with suppress(UnicodeEncodeError):
            line = msgspec.json.encode(value)
            if line.isascii() and b"\x7f" not in line:
                return msgspec.json.format(line, indent=0).decode()
    return _ENCODER.encode(value)


_ENCODER = json.JSONEncoder(default=_get_members)
