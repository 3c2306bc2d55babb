"""Makes the changes that the migration guide asks for. A block's first line says where it goes."""

import re
import textwrap
from pathlib import Path

import yaml

PAGE = Path(__file__).resolve().parents[2] / "docs/guides/migrating.md"


class Mismatch(Exception):
    """The checkout is not as the guide, or the stand-in for Actions, expects."""


def block(file: str) -> tuple[str, str]:
    """Return the place that the guide names in a file, and the text to put there."""
    found = re.search(rf"```\w+\n# {re.escape(file)}, (.*)\n((?s:.*?))```", PAGE.read_text("utf-8"))
    if not found:
        raise Mismatch(f"{PAGE.name} has no block for {file}.")
    return found[1], found[2]


def migrated(workflow: dict, file: str) -> dict:
    """Return the job that the guide changes."""
    place, text = block(file)
    job = workflow["jobs"][place.removeprefix("job ")]
    steps, waiting = list(job["steps"]), []
    for step in yaml.safe_load(text):
        names = [each.get("name") for each in steps]
        waiting.append(step)
        if step["name"] in names:
            position = names.index(step["name"])
            steps[position : position + 1], waiting = waiting, []
    if waiting:
        raise Mismatch(f"{file} has no step '{waiting[-1]['name']}'.")
    return {**job, "steps": steps}


def patched(source: str, file: str) -> str:
    place, text = block(file)
    line = place.removeprefix("after: ")
    found = re.search(rf"^( *){re.escape(line)}\n", source, re.M)
    if not found:
        raise Mismatch(f"{file} has no line '{line}'.")
    return source[: found.end()] + textwrap.indent(text, found[1]) + source[found.end() :]
