"""Finds the built-in rules, and reads them quickly.

Every command pays for this, so it skips the examples and builds on the parser's events, which takes
a third of the time of `load_yaml`. `rules check` reads the pack the strict way, and a test proves
that the two agree.
"""

import re
from pathlib import Path
from typing import Any

import yaml

from xputriage.errors import XputriageError
from xputriage.support.files import read_text
from xputriage.support.yamlfile import Section

_Parser: Any = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_EXAMPLES = re.compile(r"\n  (?:counter)?examples:.*(?:\n    .*)*")
_FLAGS = {"true": True, "false": False}


def pack_folder() -> Path:
    package = Path(__file__).resolve().parent.parent
    for folder in (package / "_rules", package.parent / "rules"):
        if folder.is_dir():
            return folder
    raise XputriageError(f"{package}: the built-in rules are missing. Install xputriage again.")


def skim(file: Path) -> list[Section]:
    """Return the rules in one of the pack's files, without their examples."""
    # The lines stay, so that each rule knows where it stands.
    text = _EXAMPLES.sub(lambda found: "\n" * found[0].count("\n"), read_text(file))
    next_event, source = _Parser(text).get_event, str(file)
    anchors: dict[str | None, Any] = {}

    def build(event: Any) -> Any:
        kind = type(event)
        value: Any
        if kind is yaml.ScalarEvent:
            value = event.value
            if event.implicit[0]:
                value = int(value) if value.isdecimal() else _FLAGS.get(value, value)
        elif kind is yaml.SequenceStartEvent:
            value = []
            while type(item := next_event()) is not yaml.SequenceEndEvent:
                value.append(build(item))
        elif kind is yaml.MappingStartEvent:
            value = Section()
            value.source, value.line, value.key_lines = source, event.start_mark.line + 1, {}
            while type(key := next_event()) is not yaml.MappingEndEvent:
                value[key.value] = build(next_event())
        else:
            return anchors[event.anchor]
        anchors[event.anchor] = value
        return value

    try:
        _stream, _document = next_event(), next_event()
        return list(build(next_event()))
    except (yaml.YAMLError, AttributeError, KeyError) as error:
        fix = "`xputriage rules check` says where; or install xputriage again."
        raise XputriageError(f"{file}: this built-in rule file is damaged. {fix}") from error
