"""Finds rule files, and lays the user's rules over the built-in pack."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from xputriage.errors import XputriageError
from xputriage.rules.matching import RuleSet
from xputriage.rules.pack import pack_folder, skim
from xputriage.rules.parsing import parse_rule, rule_id
from xputriage.support.text import suggest
from xputriage.support.yamlfile import Section, load_yaml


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
