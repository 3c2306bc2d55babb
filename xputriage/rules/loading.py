"""Reads the built-in rule files and the user's. Every mistake names its file and line."""

import math
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

from xputriage.errors import XputriageError
from xputriage.messages.status_codes import load_codes, match_code_names
from xputriage.model.causes import CATEGORIES, Category, Fact
from xputriage.model.report import PROBES
from xputriage.rules.context import NAME_CONDITIONS, PATTERN_CONDITIONS, AdviceStep, Conditions
from xputriage.rules.facts import DERIVATIONS
from xputriage.rules.known_bad import KnownBad, parse_range
from xputriage.rules.matching import RuleSet
from xputriage.rules.rule import FORMATS, Example, Rule, RuleSearch, list_placeholders
from xputriage.rules.searching import NO_PACK, Pack, RuleIndex, index_rules
from xputriage.util.keywords import KeywordTable, build_keyword_table
from xputriage.util.packaged import PACKAGE, load_parsed
from xputriage.util.patterns import Pattern, get_pattern
from xputriage.util.text import suggest
from xputriage.util.yamlfile import Section, load_yaml, parse_yaml

DEFAULT_PRIORITY = 50
# It lies among the built-in rules, and holds none.
SWITCHES_FILE = "_switches.yaml"

# What the parsed copy of the pack depends on, besides the rules.
_INDEXING_FILES = (
    *("rules/loading.py", "rules/searching.py", "util/keywords.py"),
    *("messages/status_codes.py", "messages/status_values.txt"),
)
_RULE_KEYS = (
    *("id", "category", "priority", "title", "why", "next", "owner", "probe", "links"),
    *("match", "status", "requires", "unless", "extract", "in", "wrapper", "sudden", "when"),
    *("facts", "derive", "group_by", "breaks_process", "examples", "counterexamples", "enabled"),
    *("family", "strikes_anywhere", "subject", "hides_child", "wrong_result", "fatal", "vague"),
    *("known_bad", "general", "formerly"),
)
_WHEN_KEYS = ("test", "suite", "device")
_STEP_KEYS = ("do", "when", "unless")
_KNOWN_BAD_KEYS = ("name", "versions", "fixed", "issue", "note", "when", "unless")
_SCOPES = ("raised", "printed", "both")
_CATEGORIES_THAT_STRIKE_ANYWHERE = ("device-lost", "out-of-memory", "timeout", "crash")
_ID = re.compile(r"[A-Za-z0-9][\w.-]*", re.ASCII)
_Choice = TypeVar("_Choice", bound=str)


def load_rules(paths: Sequence[Path] = (), trust_pack: bool = False) -> RuleSet:
    """Load the built-in pack, then the files and folders in `paths`, which override it by id.

    With `trust_pack`, the built-in rules have no examples and are not checked. Each is parsed only
    when it is needed, as most never are.
    """
    pack = NO_PACK
    rules = {}
    if trust_pack:
        pack = _load_pack()
    else:
        rules = _parse_rules(_read_sections([find_pack_folder()]))
    built_in = RuleSet(rules.values(), pack)
    disabled = set()
    for rule_id, section in _read_sections(paths).items():
        replaced = built_in.get(rule_id)
        if section.get_flag("enabled", True):
            if replaced:
                _inherit_comparison_keys(section, replaced)
            rules[rule_id] = _parse_rule(section)
        elif replaced:
            rules.pop(rule_id, None)
            disabled.add(rule_id)
        elif section.keys() == {"id", "enabled"}:
            fix = suggest(rule_id, {*rules, *pack.ids}, "`xputriage rules list` shows the ids.")
            raise section.error("id", f"there is no rule '{rule_id}' to switch off. {fix}")
    return RuleSet(rules.values(), pack._replace(ids=pack.ids - disabled))


def _load_pack() -> Pack:
    folder = find_pack_folder()
    inputs = [*_list_rule_files(folder), *(PACKAGE / name for name in _INDEXING_FILES)]
    parsed = load_parsed("rules", inputs, _index_pack)

    @cache
    def parse_rule(rule_id: str) -> Rule:
        file, line, section = parsed["rules"][rule_id]
        section.source = str(folder / file)
        section.line = line
        return _parse_rule(section)

    index = RuleIndex(*parsed["index"])
    return Pack(frozenset(parsed["rules"]), parse_rule, index, KeywordTable(*parsed["keywords"]))


def _index_pack() -> dict[str, object]:
    """Return the built-in rules and the tables that lead to them, as plain data."""
    folder = find_pack_folder()
    sections = _read_sections([folder], is_trusted=True)
    index = index_rules(_parse_rules(sections).values())
    rules = {}
    for rule_id, section in sections.items():
        keys = {key: value for key, value in section.items() if not key.endswith("examples")}
        rules[rule_id] = (Path(section.source).relative_to(folder).as_posix(), section.line, keys)
    return {"rules": rules, "index": index, "keywords": build_keyword_table(index.by_pattern)}


def _parse_rules(sections: dict[str, Section]) -> dict[str, Rule]:
    return {rule_id: _parse_rule(section) for rule_id, section in sections.items()}


def _inherit_comparison_keys(section: Section, replaced: Rule) -> None:
    """Keep the keys that say which errors are alike, which rewording a rule does not change."""
    section.setdefault("family", list(replaced.family))
    if section.get("category") == replaced.category:
        section.setdefault("strikes_anywhere", replaced.strikes_anywhere)


# Files


def find_pack_folder() -> Path:
    """Return the folder of the built-in rules: in an installed package, or in a checkout."""
    for folder in (PACKAGE / "_rules", PACKAGE.parent / "rules"):
        if folder.is_dir():
            return folder
    raise XputriageError(f"{PACKAGE}: the built-in rules are missing. Install xputriage again.")


def _read_sections(paths: Iterable[Path], is_trusted: bool = False) -> dict[str, Section]:
    """Return each rule's mapping by its id. A file that is named twice is read once."""
    files = {}
    for path in paths:
        for file in _list_rule_files(Path(path)):
            files[file.resolve()] = file
    sections: dict[str, Section] = {}
    for file in files.values():
        for section in _read_rule_file(file, is_trusted):
            section.allow_only(_RULE_KEYS)
            rule_id = _parse_id(section)
            if rule_id in sections:
                first = sections[rule_id].locate("id")
                message = f"duplicate id '{rule_id}', first at {first}. Rename one."
                raise section.error("id", message)
            sections[rule_id] = section
    return sections


def _list_rule_files(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    files = sorted(
        file
        for file in path.rglob("*")
        if file.suffix.lower() in (".yaml", ".yml")
        and not file.name.startswith(".")
        and file.name != SWITCHES_FILE
    )
    if not files:
        raise XputriageError(f"{path}: has no .yaml file. Give a rule file or a folder of them.")
    return files


def _read_rule_file(file: Path, is_trusted: bool) -> Iterator[Section]:
    """Yield the rules of a file, which holds a list of them or just one."""
    if is_trusted:
        document = parse_yaml(file.read_text("utf-8"), str(file), is_trusted)
    else:
        document = load_yaml(file)
    for entry in _wrap_in_list(document):
        if not isinstance(entry, Section) or (entry is document and "id" not in entry):
            raise XputriageError(f"{file}:1: not a list of rules. Start each rule with '- id:'.")
        yield entry


# One rule


def _parse_rule(section: Section) -> Rule:
    category = _check_choice(section, "category", section.get_text("category"), CATEGORIES)
    when, when_facts = _parse_when(section)
    rule = Rule(
        id=section.get_text("id"),
        category=category,
        priority=_parse_priority(section),
        title=section.get_text("title"),
        why=section.get_text("why", ""),
        steps=tuple(_parse_step(section, item) for item in _wrap_in_list(section.get("next"))),
        search=_parse_search(section),
        location=section.locate(),
        status=section.get_texts("status"),
        scope=_check_choice(section, "in", section.get_text("in", "raised"), _SCOPES),
        wraps=_parse_wrapper(section),
        sudden=section.get_flag("sudden"),
        fatal=_parse_fatal(section),
        vague=section.get_flag("vague", section.get_flag("general")),
        general=section.get_flag("general"),
        formerly=_parse_formerly(section),
        when=when,
        when_facts=when_facts,
        facts=_parse_facts(section),
        group_by=section.get_texts("group_by"),
        breaks_process=section.get_flag("breaks_process", category == "device-lost"),
        family=section.get_texts("family"),
        strikes_anywhere=section.get_flag(
            "strikes_anywhere", category in _CATEGORIES_THAT_STRIKE_ANYWHERE
        ),
        subject=section.get_text("subject", ""),
        wrong_result=section.get_flag("wrong_result", category == "accuracy"),
        hides_child=section.get_flag("hides_child"),
        owner=section.get_text("owner", ""),
        probe=_parse_probe(section),
        links=section.get_texts("links"),
        known_bad=tuple(
            _parse_known_bad(section, item) for item in _wrap_in_list(section.get("known_bad"))
        ),
        examples=_parse_examples(section, "examples"),
        counterexamples=_parse_examples(section, "counterexamples"),
    )
    if rule.family and rule.id not in rule.family:
        raise section.error("family", f"'family' must list '{rule.id}' too. Add it.")
    if not section.is_trusted:
        _check_fact_names(section, rule)
    return rule


def _parse_id(section: Section) -> str:
    rule_id = section.get_text("id")
    if not _ID.fullmatch(rule_id) or rule_id.startswith("unknown-"):
        fix = "Use letters, digits and hyphens, and do not start with 'unknown-'."
        raise section.error("id", f"'{rule_id}' cannot be an id. {fix}")
    return rule_id


def _parse_priority(section: Section) -> int:
    priority = section.get("priority", DEFAULT_PRIORITY)
    if type(priority) is not int:
        raise section.error("priority", "'priority' must be a whole number; the higher one wins.")
    return priority


def _parse_probe(section: Section) -> str | None:
    if not section.get("probe"):
        return None
    return _check_choice(section, "probe", section.get_text("probe"), PROBES)


def _parse_wrapper(section: Section) -> tuple[Category, ...]:
    value = section.get("wrapper", False)
    if value is False:
        return ()
    if value is True:
        return tuple(CATEGORIES)
    return _parse_choices(section, "wrapper", CATEGORIES)


def _parse_fatal(section: Section) -> Pattern | None:
    value = section.get("fatal", False)
    if value is False:
        return None
    if value is True:
        # This is in every output.
        return get_pattern("")
    return _compile_pattern(section, "fatal", section.get_text("fatal"))


def _parse_formerly(section: Section) -> dict[str, Pattern]:
    rules = _get_mapping(section, "formerly")
    if rules is None:
        return {}
    return {name: _compile_pattern(rules, name, rules.get_text(name)) for name in rules}


def _parse_search(section: Section) -> RuleSearch:
    match = _parse_patterns(section, "match")
    status = _parse_status(section)
    if not match and not status:
        raise section.error("match", "the rule looks for nothing. Add 'match' or 'status'.")
    search = RuleSearch(
        match=match,
        status=status,
        requires=_parse_patterns(section, "requires"),
        unless=_parse_patterns(section, "unless"),
        extract=_parse_patterns(section, "extract"),
        derive=_parse_choices(section, "derive", DERIVATIONS),
    )
    return _intern_search(search)


@cache
def _intern_search(search: RuleSearch) -> RuleSearch:
    """Return one object for all equal searches, so that matching can key its results by `id`."""
    return search


def _parse_status(section: Section) -> frozenset[str]:
    names: set[str] = set()
    for wildcard in section.get_texts("status"):
        matching = match_code_names(wildcard)
        if not matching:
            fix = suggest(wildcard, load_codes(), "`xputriage explain CODE` gives a code's name.")
            raise section.error("status", f"no status code is named '{wildcard}'. {fix}")
        names.update(matching)
    return frozenset(names)


def _parse_when(section: Section) -> tuple[dict[str, Pattern], dict[str, Pattern]]:
    """Return the rule's conditions on the test, suite and device, and those on its facts."""
    when = _get_mapping(section, "when")
    if when is None:
        return {}, {}
    when.allow_only((*_WHEN_KEYS, "facts"))
    on_context = {
        key: _compile_pattern(when, key, when.get_text(key)) for key in _WHEN_KEYS if key in when
    }
    on_facts = {
        name: _compile_pattern(when, "facts", rf"\A(?:{value})\z")
        for name, value in _parse_facts(when).items()
    }
    return on_context, on_facts


def _parse_facts(section: Section) -> dict[str, Fact]:
    facts: dict[str, Any] = dict(_get_mapping(section, "facts") or {})
    for name, value in facts.items():
        is_finite_float = type(value) is float and math.isfinite(value)
        if type(value) not in (str, int) and not is_finite_float:
            raise section.error("facts", f"'{name}' must be text or a number; put it in quotes.")
    return facts


def _parse_step(section: Section, item: object) -> AdviceStep:
    if isinstance(item, str):
        return AdviceStep(item, {}, {})
    if not isinstance(item, Section) or item.keys().isdisjoint(_STEP_KEYS):
        fix = "Put text that holds ': ' in quotes."
        raise section.error("next", f"each of 'next' must be text, or have 'do'. {fix}")
    item.allow_only(_STEP_KEYS)
    return _make_step(item, item.get_text("do"))


def _make_step(item: Section, text: str) -> AdviceStep:
    return AdviceStep(
        text=text,
        when=_parse_step_conditions(item, "when"),
        unless=_parse_step_conditions(item, "unless"),
    )


def _parse_step_conditions(step: Section, key: str) -> Conditions:
    mapping = _get_mapping(step, key)
    if mapping is None:
        return {}
    mapping.allow_only((*NAME_CONDITIONS, *PATTERN_CONDITIONS))
    conditions: Conditions = {}
    for name in mapping:
        if name in PATTERN_CONDITIONS:
            conditions[name] = _compile_pattern(mapping, name, mapping.get_text(name))
        elif NAME_CONDITIONS[name]:
            conditions[name] = _parse_choices(mapping, name, NAME_CONDITIONS[name])
        else:
            conditions[name] = mapping.get_texts(name)
    return conditions


def _parse_known_bad(section: Section, item: object) -> KnownBad:
    if not isinstance(item, Section):
        message = "each of 'known_bad' must have 'name', 'versions' and 'issue'."
        raise section.error("known_bad", message)
    item.allow_only(_KNOWN_BAD_KEYS)
    name = item.get_text("name")
    ranges = []
    for text in item.get_texts("versions"):
        versions = parse_range(name, text)
        if versions is None:
            fix = "Write '2.7.1' or '>=2.7, <2.9', with both bounds numbered in one way."
            raise item.error("versions", f"'{text}' is no version or range of '{name}'. {fix}")
        ranges.append(versions)
    if not ranges:
        raise item.error("versions", "'versions' is missing; add it.")
    fixed = item.get_text("fixed", "")
    entry = KnownBad(
        name,
        tuple(ranges),
        fixed,
        item.get_text("issue"),
        _make_step(item, item.get_text("note", "")),
    )
    if not entry.issue.startswith(("https://", "http://")):
        raise item.error("issue", "'issue' must be a URL. Give the upstream issue's.")
    if entry.judge(fixed) == "among":
        raise item.error("fixed", f"{fixed} is among the bad versions. End their range before it.")
    return entry


def _parse_examples(section: Section, key: str) -> tuple[Example, ...]:
    if section.is_trusted:
        return ()
    return tuple(
        _parse_example(section, key, item) for item in _wrap_in_list(section.get(key) or None)
    )


def _parse_example(section: Section, key: str, item: object) -> Example:
    if isinstance(item, str):
        if section.get("in") == "printed":
            return Example({}, output=item)
        return Example({}, message=item)
    if not isinstance(item, Section):
        raise section.error(key, f"each of '{key}' must be text; put it in quotes.")
    if not item.keys() <= set(Example._fields):
        fix = "Put a message that holds ': ' in quotes."
        raise item.error("", f"an example has only the keys {', '.join(Example._fields)}. {fix}")
    texts = {name: item.get_text(name) for name in item if name != "facts"}
    return Example(_parse_facts(item), **texts)


def _check_fact_names(section: Section, rule: Rule) -> None:
    """Raise if the rule uses a fact that it cannot have, or a format that does not exist."""
    uses = [("group_by", name) for name in rule.group_by]
    uses += [("when", name) for name in rule.when_facts]
    templates = {"title": rule.title, "why": rule.why, "next": "\n".join(rule.next)}
    for key, template in templates.items():
        for name, format_name in list_placeholders(template):
            if format_name not in FORMATS:
                fix = f"Use: {', '.join(filter(None, FORMATS))}."
                raise section.error(key, f"'{format_name}' is not a placeholder format. {fix}")
            uses.append((key, name))
    known = _list_fact_names(rule)
    for key, name in uses:
        if name not in known:
            fix = suggest(name, known, f"Capture it with (?P<{name}>...) in a pattern.")
            raise section.error(key, f"'{key}' uses '{name}', which is no fact of this rule. {fix}")


def _list_fact_names(rule: Rule) -> set[str]:
    search = rule.search
    names = set(rule.facts)
    for pattern in (*search.match, *search.requires, *search.extract):
        names.update(pattern.name_set)
    if search.status:
        names.update(("status", "code"))
    for derivation in search.derive:
        names.update(DERIVATIONS[derivation].fact_names)
    return names


# Values


def _wrap_in_list(value: object) -> list[object]:
    """Return the items of a list that may be written as its only item, or left out."""
    if value is None:
        return []
    if isinstance(value, list):
        return value
    return [value]


def _get_mapping(section: Section, key: str) -> Section | None:
    value = section.get(key)
    if value is not None and not isinstance(value, Section):
        raise section.error(key, f"'{key}' must hold 'name: value' lines.")
    return value


def _parse_choices(section: Section, key: str, choices: Collection[_Choice]) -> tuple[_Choice, ...]:
    return tuple(_check_choice(section, key, value, choices) for value in section.get_texts(key))


def _check_choice(section: Section, key: str, value: str, choices: Collection[_Choice]) -> _Choice:
    for choice in choices:
        if choice == value:
            return choice
    fix = suggest(value, choices, f"Use: {', '.join(choices)}.")
    raise section.error(key, f"'{value}' is not a value of '{key}'. {fix}")


def _parse_patterns(section: Section, key: str) -> tuple[Pattern, ...]:
    return tuple(_compile_pattern(section, key, source) for source in section.get_texts(key))


def _compile_pattern(section: Section, key: str, source: str) -> Pattern:
    pattern = get_pattern(source)
    if not section.is_trusted and pattern.error:
        fix = "RE2 has no look-around or back-references; to match ( or [, put \\ before it."
        raise section.error(key, f"bad pattern '{source}' ({pattern.error}). {fix}")
    return pattern
