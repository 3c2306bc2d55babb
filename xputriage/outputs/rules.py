"""What `xputriage explain` and `xputriage rules` print: text, JSON and the Markdown reference."""

import json
import re
import shutil
import textwrap
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

from xputriage.rules import Rule, RuleMatch
from xputriage.rules.authoring import Explanation
from xputriage.rules.context import AdviceStep, Conditions
from xputriage.rules.rule import outline_template
from xputriage.util.text import (
    escape_workflow_commands,
    escape_workflow_commands_in_json,
    fit_on_line,
    make_printable,
)

_SCHEMA_VERSION = 1
_LABEL_WIDTH = 10
_WIDEST = 110
_MOST_CODES = 8
_CODE_OR_MARKUP = re.compile(r"(`[^`]+`)|([<*\[\\`]|(?<!\w)_)")
_REFERENCE_INTRODUCTION = """\
# Rules

Every kind of error that xputriage knows, by category. `<name>` stands for a fact taken from the
failure. `xputriage explain TEXT` finds the rule for a message, `xputriage rules show ID` adds its
patterns, and [Writing a rule](../guides/write-a-rule.md) says how to add your own.

This page is generated: `xputriage rules list --format markdown > docs/reference/rules.md`.
"""
# What `explain --json` gives where no single rule knows the error.
_UNKNOWN_ERROR: dict[str, Any] = {
    "rule": None,
    "category": "other",
    "title": "",
    "evidence": "",
    "facts": {},
    "why": "",
    "next": [],
    "owner": "",
    "probe": None,
    "links": [],
}


def format_explanation(explanation: Explanation) -> str:
    """Return what an error's status codes mean and what its rule says, for a terminal."""
    diagnoses, codes = explanation
    meanings = [f"{code.name} ({code.api} {code.number}): {code.meaning}" for code in codes]
    blocks = ["\n".join(meanings[:_MOST_CODES])]
    if len(diagnoses) > 1:
        blocks.append("The meaning depends on what printed the number. It is one of these:")
    code_names = {code.name for code in codes}
    for diagnosis in diagnoses:
        shows_evidence = diagnosis.evidence not in code_names
        blocks.append("\n".join(_format_diagnosis(diagnosis, shows_evidence)))
    if not diagnoses and codes:
        blocks.append("No rule takes this for a failure.")
    elif not diagnoses:
        blocks.append("No rule knows this error. To write one: xputriage rules draft --text TEXT")
    return escape_workflow_commands(make_printable("\n\n".join(filter(None, blocks))))


def _format_diagnosis(diagnosis: RuleMatch, shows_evidence: bool) -> Iterator[str]:
    title, why, steps, links = diagnosis.description
    yield f"{title}  [{diagnosis.category}, rule {diagnosis.rule.id}]"
    if shows_evidence:
        yield from _wrap_rows("Matched", [diagnosis.evidence])
    facts = [
        f"{name} = {value}"
        for name, value in diagnosis.facts.items()
        if name not in ("status", "code")
    ]
    yield from _wrap_rows("Facts", [", ".join(facts)])
    yield from _format_advice(diagnosis.rule, why, steps, links)


def format_rule_list(rules: list[Rule]) -> str:
    """Return each rule's id and title, for a terminal. `rules` are in order of category."""
    width = max(len(rule.id) for rule in rules)
    blocks = []
    for category, members in _group_by_category(rules).items():
        lines = [
            f"  {rule.id:{width}}  {fit_on_line(outline_template(rule.title))}" for rule in members
        ]
        blocks.append("\n".join([category, *lines]))
    return "\n\n".join(blocks)


def format_rule(rule: Rule) -> str:
    """Return one rule with its advice, patterns and examples, for a terminal."""
    search = rule.search
    steps = [outline_template(_format_step(step)) for step in rule.steps]
    traits = f"priority {rule.priority}"
    if rule.wraps:
        traits += ", wrapper"
    conditions = [
        f"{key} matches {pattern.source}" for key, pattern in (rule.when | rule.when_facts).items()
    ]
    examples = [fit_on_line(f"{example.message} {example.output}") for example in rule.examples]
    lines = [
        f"{outline_template(rule.title)}  [{rule.category}, rule {rule.id}]",
        *_format_advice(rule, outline_template(rule.why), steps, rule.links),
        *_wrap_rows("Versions", _list_known_bad(rule), bullet="- "),
        "",
        *_indent_rows("Defined", [f"{rule.location} ({traits}, in {rule.scope})"]),
        *_indent_rows("Match", [pattern.source for pattern in search.match]),
        *_wrap_rows("Status", [", ".join(rule.status)]),
        *_indent_rows("Requires", [pattern.source for pattern in search.requires]),
        *_indent_rows("Unless", [pattern.source for pattern in search.unless]),
        *_indent_rows("Extract", [pattern.source for pattern in search.extract]),
        *_indent_rows("When", conditions),
        *_wrap_rows("Group by", [", ".join(rule.group_by)]),
        *_wrap_rows("Examples", examples, bullet="- "),
    ]
    return make_printable("\n".join(lines))


def _format_advice(
    rule: Rule, why: str, steps: Iterable[str], links: Iterable[str]
) -> Iterator[str]:
    yield from _wrap_rows("Why", [why])
    yield from _wrap_rows("Next", steps, bullet="- ")
    yield from _wrap_rows("Component", [rule.owner])
    if rule.probe:
        yield from _indent_rows("Re-check", [f"xputriage recheck --probe {rule.probe}"])
    yield from _indent_rows("See", links)


def _list_known_bad(rule: Rule) -> list[str]:
    """Word each entry of `known_bad`, with its conditions and its issue."""
    return [
        _format_step(entry.note._replace(text=f"{entry.describe()} {entry.issue}"))
        for entry in rule.known_bad
    ]


def _format_step(step: AdviceStep) -> str:
    """Return a step of advice after the conditions under which it is given."""
    clauses = []
    if step.when:
        clauses.append(f"when {_format_conditions(step.when)}")
    if step.unless:
        clauses.append(f"unless {_format_conditions(step.unless)}")
    if not clauses:
        return step.text
    return f"({'; '.join(clauses)}) {step.text}"


def _format_conditions(conditions: Conditions) -> str:
    parts = []
    for key, wanted in conditions.items():
        if isinstance(wanted, tuple):
            parts.append(f"{key}: {' or '.join(wanted)}")
        else:
            parts.append(f"{key}: `{wanted.source}`")
    return ", ".join(parts)


def _wrap_rows(label: str, texts: Iterable[str], bullet: str = "") -> Iterator[str]:
    """Yield prose beside a label, wrapped to the terminal."""
    width = max(40, min(shutil.get_terminal_size((100, 24)).columns, _WIDEST))
    for lead, text in _attach_label(label, texts):
        yield from textwrap.wrap(
            text,
            width,
            initial_indent=lead + bullet,
            subsequent_indent=" " * len(lead + bullet),
            break_long_words=False,
            break_on_hyphens=False,
        )


def _indent_rows(label: str, texts: Iterable[str]) -> Iterator[str]:
    """Yield patterns, commands or links beside a label, with their own line breaks only."""
    for lead, text in _attach_label(label, texts):
        yield lead + text.strip().replace("\n", "\n" + " " * len(lead))


def _attach_label(label: str, texts: Iterable[str]) -> Iterator[tuple[str, str]]:
    """Yield each text that is not empty with what precedes it: the label, and after that spaces."""
    for text in filter(None, texts):
        yield f"  {label:{_LABEL_WIDTH}}", text
        label = ""


def format_explanation_json(explanation: Explanation) -> str:
    """Return an explanation as JSON. A number with several meanings has them all under `codes`."""
    document = {"schema_version": _SCHEMA_VERSION, **_UNKNOWN_ERROR}
    if len(explanation.causes) == 1:
        diagnosis = explanation.causes[0]
        document.update(
            diagnosis.description._asdict(),
            rule=diagnosis.rule.id,
            category=diagnosis.category,
            evidence=diagnosis.evidence,
            facts=diagnosis.facts,
            owner=diagnosis.rule.owner,
            probe=diagnosis.rule.probe,
        )
    codes = []
    for code, code_diagnosis in explanation.codes.items():
        entry = {
            "name": code.name,
            "api": code.api,
            "code": code.number,
            "meaning": code.meaning,
            "rule": None,
            "category": "other",
        }
        if code_diagnosis:
            entry.update(rule=code_diagnosis.rule.id, category=code_diagnosis.category)
        codes.append(entry)
    document["codes"] = codes
    return escape_workflow_commands_in_json(json.dumps(document, indent=2))


def format_rules_json(rules: Iterable[Rule]) -> str:
    """Return the rules as JSON, without their patterns."""
    entries = [
        {
            "id": rule.id,
            "category": rule.category,
            "priority": rule.priority,
            "title": rule.title,
            "why": rule.why,
            "next": rule.next,
            "owner": rule.owner,
            "probe": rule.probe,
            "links": rule.links,
            "known_bad": _list_known_bad(rule),
            "location": rule.location,
        }
        for rule in rules
    ]
    return json.dumps({"schema_version": _SCHEMA_VERSION, "rules": entries}, indent=2)


def format_rule_reference(rules: list[Rule]) -> str:
    """Return the manual's page of rules, in Markdown. `rules` are in order of category."""
    sections = _group_by_category(rules)
    lines = [_REFERENCE_INTRODUCTION, "| Category | Rules |", "|---|---|"]
    for category, members in sections.items():
        links = ", ".join(f"[{rule.id}](#{rule.id})" for rule in members)
        lines.append(f"| [{category}](#{category}) | {links} |")
    lines.append("")
    for category, members in sections.items():
        lines.append(f"## {category}\n")
        for rule in members:
            lines += _format_reference_entry(rule)
    return "\n".join(lines).rstrip()


def _format_reference_entry(rule: Rule) -> Iterator[str]:
    yield f"### {rule.id}\n"
    yield f"**{_format_template(rule.title)}**\n"
    if rule.examples:
        example = rule.examples[0]
        text = example.message
        if example.output and rule.scope != "raised":
            text = example.output
        yield f"    {fit_on_line(text, 200)}\n"
    if rule.why:
        yield f"{_format_template(rule.why)}\n"
    if rule.next:
        steps = [*map(_format_step, rule.steps), *_list_known_bad(rule)]
        yield "".join(f"- {_format_template(step)}\n" for step in steps)
    notes = []
    if rule.owner:
        notes.append(f"Owner: {_format_template(rule.owner)}.")
    if rule.probe:
        notes.append(f"Probe: `{rule.probe}`.")
    notes += [f"<{link}>" for link in rule.links]
    if notes:
        yield " ".join(notes) + "\n"


def _format_template(template: str) -> str:
    """Return a rule's text as Markdown, with all markup but its code escaped."""
    text = fit_on_line(outline_template(template), 10_000)
    return _CODE_OR_MARKUP.sub(lambda match: match[1] or "\\" + match[2], text)


def _group_by_category(rules: Iterable[Rule]) -> dict[str, list[Rule]]:
    by_category: dict[str, list[Rule]] = defaultdict(list)
    for rule in rules:
        by_category[rule.category].append(rule)
    return by_category
