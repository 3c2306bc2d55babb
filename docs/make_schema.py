"""Writes report.schema.json from the model: python docs/make_schema.py"""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import msgspec

from xputriage.model.report import SCHEMA_VERSION, Report, Verdict
from xputriage.model.results import Totals


@dataclass
class Heading:
    """The keys that stand before those of the report itself."""

    schema_version: Literal[SCHEMA_VERSION]
    xputriage: str
    verdict: Verdict
    totals: Totals
    schema_revision: int = 1


def make_schema() -> dict[str, Any]:
    """Return the JSON Schema of a report."""
    parts, definitions = msgspec.json.schema_components([Heading, Report])
    # Only a failure that is still being read has no id.
    definitions["Failure"]["required"] = ["id"]
    del definitions["Failure"]["properties"]["id"]["default"]
    schema = {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": "xputriage report",
        "description": "A key that is not required may be absent from an earlier release's report.",
        "allOf": parts,
        "required": ["problems", "groups", "suites"],
        "$defs": definitions,
    }
    # This turns tuples into lists, as they are in the file.
    return json.loads(json.dumps(schema))


if __name__ == "__main__":
    text = json.dumps(make_schema(), indent=1) + "\n"
    Path(__file__).with_name("report.schema.json").write_text(text, encoding="utf-8", newline="\n")
