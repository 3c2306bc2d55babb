"""Finds rule files, and lays the user's rules over the built-in pack."""

import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import yaml

from xputriage.errors import XputriageError
from xputriage.rules.matching import RuleSet
from xputriage.rules.parsing import parse_rule, rule_id
from xputriage.util.files import read_text
from xputriage.util.text import suggest
from xputriage.util.yamlfile import Section, load_yaml

# JOINED rules.pack: Finds the built-in rules, and reads them quickly.
#
# Every command pays for this, so it skips the examples and builds on the parser's events, which takes
# a third of the time of `load_yaml`. `rules check` reads the pack the strict way, and a test proves
# that the two agree.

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


# JOINED rules.loading: Finds rule files, and lays the user's rules over the built-in pack.


def _files(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    files = sorted(
        file
        for file in path.rglob("*")
        if file.suffix.lower() in (".yaml", ".yml") and not file.name.startswith(".")
    )
    if not files:
        raise XputriageError(f"{path}: has no .yaml file. Give a rule file or a folder of them.")
    return files


def _entries(file: Path) -> Iterator[Section]:
    document = load_yaml(file)
    if document is None:
        return
    for entry in document if isinstance(document, list) else [document]:
        if not isinstance(entry, Section) or (entry is document and "id" not in entry):
            raise XputriageError(f"{file}:1: not a list of rules. Start each rule with '- id:'.")
        yield entry


def _sections(paths: Iterable[Path]) -> dict[str, Section]:
    files = {file.resolve(): file for path in paths for file in _files(Path(path))}
    sections: dict[str, Section] = {}
    for file in files.values():
        for section in _entries(file):
            if (name := rule_id(section)) in sections:
                first = sections[name].where("id")
                raise section.error("id", f"duplicate id '{name}', first at {first}. Rename one.")
            sections[name] = section
    return sections


def load_rules(paths: Sequence[Path] = (), thorough: bool = False) -> RuleSet:
    """Load the built-in pack, then the files and folders in `paths`, which override it by id.

    Only `thorough` checks the pack as strictly as a user's rules, and keeps its examples.
    """
    built_in: Iterable[Section]
    if thorough:
        built_in = _sections([pack_folder()]).values()
    else:
        built_in = (section for file in _files(pack_folder()) for section in skim(file))
    rules = {section.text("id"): parse_rule(section, thorough) for section in built_in}
    for name, section in _sections(paths).items():
        if section.flag("enabled", True):
            if replaced := rules.get(name):
                # Rewording a rule does not change which errors are alike.
                section.setdefault("family", list(replaced.family))
                if section.get("category") == replaced.category:
                    section.setdefault("strikes_anywhere", replaced.strikes_anywhere)
            rules[name] = parse_rule(section)
        elif rules.pop(name, None) is None and len(section) == 2:
            fix = suggest(name, rules, "`xputriage rules list` shows the ids.")
            raise section.error("id", f"there is no rule '{name}' to switch off. {fix}")
    return RuleSet(rules.values())
