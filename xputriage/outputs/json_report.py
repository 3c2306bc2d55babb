"""The JSON report: the model's fields as they are, one failure to a line."""

import json
from collections.abc import Iterator
from dataclasses import fields, is_dataclass
from functools import cache
from typing import Any, TextIO

from xputriage.model.causes import Group
from xputriage.model.report import SCHEMA_REVISION, SCHEMA_VERSION, Report
from xputriage.model.results import Suite
from xputriage.util.text import escape_workflow_commands_in_json
from xputriage.version import __version__


@cache
def _field_names(kind: type) -> tuple[str, ...]:
    return tuple(field.name for field in fields(kind))


def _as_dict(record: Any) -> dict[str, Any]:
    kind: type = type(record)
    return {name: getattr(record, name) for name in _field_names(kind)}


# ASCII, so that no console or redirection can damage it.
_encode = json.JSONEncoder(default=_as_dict).encode


def write(report: Report, out: TextIO) -> None:
    document = {
        "schema_version": SCHEMA_VERSION,
        "xputriage": __version__,
        "schema_revision": SCHEMA_REVISION,
        "verdict": report.verdict,
        "totals": report.totals,
        **_as_dict(report),
    }
    out.writelines(map(escape_workflow_commands_in_json, _object(document, "")))
    out.write("\n")


def _object(members: dict[str, Any], indent: str) -> Iterator[str]:
    inner, separator = indent + "  ", "{"
    for name, value in members.items():
        yield f'{separator}\n{inner}"{name}": '
        if isinstance(value, tuple) and value and is_dataclass(value[0]):
            yield from _list(value, inner)
        else:
            yield _encode(value)
        separator = ","
    yield f"\n{indent}}}"


def _list(records: tuple[Any, ...], indent: str) -> Iterator[str]:
    inner, separator = indent + "  ", "["
    for record in records:
        yield f"{separator}\n{inner}"
        if isinstance(record, Group | Suite):
            yield from _object(_as_dict(record), inner)
        else:
            yield _encode(record)
        separator = ","
    yield f"\n{indent}]"
