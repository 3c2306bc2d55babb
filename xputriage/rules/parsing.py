"""Turns one YAML mapping into a rule, or into an error with its file and line."""

import math
import re
from collections.abc import Collection
from typing import Any, TypeVar

from xputriage.messages.status_codes import load_codes, match_code_names
from xputriage.model.causes import CATEGORIES, Category, Fact
from xputriage.model.report import PROBES
from xputriage.rules.context import NAMED, SEARCHED, AdviceStep, Conditions
from xputriage.rules.facts import DERIVATIONS
from xputriage.rules.rule import FORMATS, Example, Rule, Search, placeholders, shared
from xputriage.util.patterns import Pattern, get_pattern
from xputriage.util.text import suggest
from xputriage.util.yamlfile import Section

KEYS = (
    *("id", "category", "priority", "title", "why", "next", "owner", "probe", "links"),
    *("match", "status", "requires", "unless", "extract", "in", "wrapper", "sudden", "when"),
    *("facts", "derive", "group_by", "breaks_process", "examples", "counterexamples", "enabled"),
    *("family", "strikes_anywhere", "subject", "hides_child", "wrong_result", "fatal", "vague"),
)
DEFAULT_PRIORITY = 50
_STRIKE_ANYWHERE = ("device-lost", "out-of-memory", "timeout", "crash")
_CONTEXT = ("test", "suite", "device")
_STEP_KEYS = ("do", "when", "unless")
_ID = re.compile(r"[A-Za-z0-9][\w.-]*", re.ASCII)
_Choice = TypeVar("_Choice", bound=str)


def rule_id(section: Section) -> str:
    section.allow_only(KEYS)
    if not _ID.fullmatch(name := section.text("id")) or name.startswith("unknown-"):
        fix = "Use letters, digits and hyphens, and do not start with 'unknown-'."
        raise section.error("id", f"'{name}' cannot be an id. {fix}")
    return name


def _choice(section: Section, key: str, value: str, choices: Collection[_Choice]) -> _Choice:
    for choice in choices:
        if choice == value:
            return choice
    fix = suggest(value, choices, f"Use: {', '.join(choices)}.")
    raise section.error(key, f"'{value}' is not a value of '{key}'. {fix}")


def _mapping(section: Section, key: str) -> Section | None:
    value = section.get(key)
    if value is not None and not isinstance(value, Section):
        raise section.error(key, f"'{key}' must hold 'name: value' lines.")
    return value


def _facts(section: Section) -> dict[str, Fact]:
    facts: dict[str, Any] = _mapping(section, "facts") or {}
    for name, value in facts.items():
        if type(value) not in (str, int) and not (type(value) is float and math.isfinite(value)):
            raise section.error("facts", f"'{name}' must be text or a number; put it in quotes.")
    return dict(facts)


def _examples(section: Section, key: str) -> tuple[Example, ...]:
    value = section.get(key) or []
    examples = []
    for item in value if isinstance(value, list) else [value]:
        if isinstance(item, str):
            printed = section.get("in") == "printed"
            examples.append(Example({}, output=item) if printed else Example({}, item))
        elif isinstance(item, Section):
            if not item.keys() <= set(Example._fields):
                raise item.error(
                    "",
                    f"an example has only the keys {', '.join(Example._fields)}. "
                    "Put a message that holds ': ' in quotes.",
                )
            texts = {name: item.text(name) for name in item if name != "facts"}
            examples.append(Example(_facts(item), **texts))
        else:
            raise section.error(key, f"each of '{key}' must be text; put it in quotes.")
    return tuple(examples)


def _status(section: Section) -> frozenset[str]:
    names: set[str] = set()
    for wanted in section.texts("status"):
        if not (found := match_code_names(wanted)):
            fix = suggest(wanted, load_codes(), "`xputriage explain CODE` gives a code's name.")
            raise section.error("status", f"no status code is named '{wanted}'. {fix}")
        names.update(found)
    return frozenset(names)


def _wraps(section: Section) -> tuple[Category, ...]:
    if isinstance(value := section.get("wrapper", False), bool):
        return tuple(CATEGORIES) if value else ()
    return tuple(_choice(section, "wrapper", each, CATEGORIES) for each in section.texts("wrapper"))


class _Parser:
    def __init__(self, section: Section, strict: bool) -> None:
        self.section, self.strict = section, strict

    def _pattern(self, section: Section, key: str, source: str) -> Pattern:
        made = get_pattern(source)
        if self.strict and made.error:
            fix = "RE2 has no look-around or back-references; to match ( or [, put \\ before it."
            raise section.error(key, f"bad pattern '{source}' ({made.error}). {fix}")
        return made

    def _patterns(self, key: str) -> tuple[Pattern, ...]:
        if key not in self.section:
            return ()
        return tuple(self._pattern(self.section, key, each) for each in self.section.texts(key))

    def search(self) -> Search:
        section = self.section
        match, status = self._patterns("match"), _status(section)
        if not match and not status:
            raise section.error("match", "the rule looks for nothing. Add 'match' or 'status'.")
        derive = tuple(_choice(section, "derive", d, DERIVATIONS) for d in section.texts("derive"))
        others = (self._patterns(key) for key in ("requires", "unless", "extract"))
        requires, unless, extract = others
        return shared(Search(match, status, requires, unless, extract, derive))

    def fatal(self) -> Pattern | None:
        if isinstance(value := self.section.get("fatal", False), bool):
            return get_pattern("") if value else None
        return self._pattern(self.section, "fatal", self.section.text("fatal"))

    def steps(self) -> tuple[AdviceStep, ...]:
        value = self.section.get("next")
        items = [] if value is None else value if isinstance(value, list) else [value]
        return tuple(map(self._step, items))

    def _step(self, item: object) -> AdviceStep:
        if isinstance(item, str):
            return AdviceStep(item, {}, {})
        if not isinstance(item, Section) or not item.keys() & _STEP_KEYS:
            fix = "Put text that holds ': ' in quotes."
            raise self.section.error("next", f"each of 'next' must be text, or have 'do'. {fix}")
        item.allow_only(_STEP_KEYS)
        return AdviceStep(item.text("do"), self._fit(item, "when"), self._fit(item, "unless"))

    def _fit(self, step: Section, key: str) -> Conditions:
        given = _mapping(step, key)
        if given is None:
            return {}
        given.allow_only((*NAMED, *SEARCHED))
        conditions: Conditions = {}
        for name in given:
            if name in SEARCHED:
                conditions[name] = self._pattern(given, name, given.text(name))
            else:
                names = given.texts(name)
                conditions[name] = tuple(
                    _choice(given, name, n, NAMED[name] or names) for n in names
                )
        return conditions

    def conditions(self) -> tuple[dict[str, Pattern], dict[str, Pattern]]:
        when = _mapping(self.section, "when")
        if when is None:
            return {}, {}
        when.allow_only((*_CONTEXT, "facts"))
        context = {key: self._pattern(when, key, when.text(key)) for key in _CONTEXT if key in when}
        facts = _facts(when).items()
        return context, {k: self._pattern(when, "facts", rf"\A(?:{v})\z") for k, v in facts}


def _check_fact_names(section: Section, rule: Rule) -> None:
    search = rule.search
    capturing = (*search.match, *search.requires, *search.extract)
    known = {name for each in capturing for name, _ in each.groups}
    known.update(rule.facts, ("status", "code") if search.status else ())
    known.update(fact for name in search.derive for fact in DERIVATIONS[name].gives)
    used = [("group_by", name) for name in rule.group_by] + [("when", n) for n in rule.when_facts]
    for key, text in (("title", rule.title), ("why", rule.why), ("next", "\n".join(rule.next))):
        for fact, format_name in placeholders(text):
            used.append((key, fact))
            if format_name not in FORMATS:
                fix = f"Use: {', '.join(filter(None, FORMATS))}."
                raise section.error(key, f"'{format_name}' is not a placeholder format. {fix}")
    for key, name in used:
        if name not in known:
            fix = suggest(name, known, f"Capture it with (?P<{name}>...) in a pattern.")
            raise section.error(key, f"'{key}' uses '{name}', which is no fact of this rule. {fix}")


def parse_rule(section: Section, strict: bool = True) -> Rule:
    """Without `strict`, a bad pattern shows only once it is used, and facts go unchecked."""
    parser = _Parser(section, strict)
    category = _choice(section, "category", section.text("category"), CATEGORIES)
    if type(priority := section.get("priority", DEFAULT_PRIORITY)) is not int:
        raise section.error("priority", "'priority' must be a whole number; the higher one wins.")
    scope = _choice(section, "in", section.text("in", "raised"), ("raised", "printed", "both"))
    probe = section.get("probe") and _choice(section, "probe", section.text("probe"), PROBES)
    when, when_facts = parser.conditions()
    rule = Rule(
        id=section.text("id"),
        category=category,
        priority=priority,
        title=section.text("title"),
        why=section.text("why", ""),
        steps=parser.steps(),
        search=parser.search(),
        location=section.where(),
        status=section.texts("status"),
        scope=scope,
        wraps=_wraps(section),
        sudden=section.flag("sudden", False),
        fatal=parser.fatal(),
        vague=section.flag("vague"),
        when=when,
        when_facts=when_facts,
        facts=_facts(section),
        group_by=section.texts("group_by"),
        breaks_process=section.flag("breaks_process", category == "device-lost"),
        family=section.texts("family"),
        strikes_anywhere=section.flag("strikes_anywhere", category in _STRIKE_ANYWHERE),
        subject=section.text("subject", ""),
        wrong_result=section.flag("wrong_result", category == "accuracy"),
        hides_child=section.flag("hides_child"),
        owner=section.text("owner", ""),
        probe=probe or None,
        links=section.texts("links"),
        examples=_examples(section, "examples"),
        counterexamples=_examples(section, "counterexamples"),
    )
    if rule.family and rule.id not in rule.family:
        raise section.error("family", f"'family' must list '{rule.id}' too. Add it.")
    if strict:
        _check_fact_names(section, rule)
    return rule
