"""Writes report.schema.json from the model: python docs/make_schema.py"""

import json
import types
from dataclasses import fields, is_dataclass
from pathlib import Path
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints

from xputriage.model.report import SCHEMA_VERSION, Report, Verdict
from xputriage.model.results import Totals

TARGET = Path(__file__).with_name("report.schema.json")
SCALARS = {str: "string", int: "integer", float: "number", bool: "boolean", type(None): "null"}


def describe(kind: Any, records: dict[str, Any]) -> dict[str, Any]:
    origin, arguments = get_origin(kind), get_args(kind)
    if is_dataclass(kind):
        records[kind.__name__] = record(kind, records)
        return {"$ref": f"#/$defs/{kind.__name__}"}
    if origin is tuple:
        return {"type": "array", "items": describe(arguments[0], records)}
    if origin is dict:
        return {"type": "object", "additionalProperties": describe(arguments[1], records)}
    if origin is Literal:
        return {"enum": list(arguments)}
    if origin in (Union, types.UnionType):
        return {"anyOf": [describe(argument, records) for argument in arguments]}
    return {"type": SCALARS[kind]}


def record(kind: Any, records: dict[str, Any]) -> dict[str, Any]:
    hints = get_type_hints(kind)
    properties = {field.name: describe(hints[field.name], records) for field in fields(kind)}
    return {"type": "object", "properties": properties, "required": list(properties)}


def schema() -> dict[str, Any]:
    records: dict[str, Any] = {}
    properties = {
        "schema_version": {"const": SCHEMA_VERSION},
        "xputriage": {"type": "string"},
        "verdict": describe(Verdict, records),
        "totals": describe(Totals, records),
        **record(Report, records)["properties"],
    }
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": "xputriage report",
        "type": "object",
        "properties": properties,
        "required": list(properties),
        "$defs": dict(sorted(records.items())),
    }


if __name__ == "__main__":
    TARGET.write_text(json.dumps(schema(), indent=1) + "\n", encoding="utf-8", newline="\n")
