"""Writes report.schema.json from the model: python docs/make_schema.py"""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import msgspec

from xputriage.model import report
from xputriage.model.results import Totals


@dataclass
class Heading:
    schema_version: Literal[report.SCHEMA_VERSION]
    xputriage: str
    verdict: report.Verdict
    totals: Totals
    schema_revision: int = 1


def schema() -> dict[str, Any]:
    parts, records = msgspec.json.schema_components([Heading, report.Report])
    # Only a failure that is still being read has no id.
    records["Failure"]["required"] = ["id"]
    whole = {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": "xputriage report",
        "description": "A key that is not required may be absent from an earlier release's report.",
        "allOf": parts,
        "required": ["problems", "groups", "suites"],
        "$defs": records,
    }
    return json.loads(json.dumps(whole))


if __name__ == "__main__":
    text = json.dumps(schema(), indent=1) + "\n"
    Path(__file__).with_name("report.schema.json").write_text(text, encoding="utf-8", newline="\n")
