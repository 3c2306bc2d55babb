"""Rules and explanations, for people and for programs."""

import json
import re
import shutil
import textwrap
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import Any

from xputriage.rules import Diagnosis, Rule
from xputriage.rules.authoring import Explanation
from xputriage.rules.context import AdviceStep, Conditions
from xputriage.rules.rule import outline_template
from xputriage.util.text import (
    escape_workflow_commands,
    escape_workflow_commands_in_json,
    fit_on_line,
    make_printable,
)

# JOINED outputs.rules.as_text: Rules and explanations as plain text for a terminal.

_LABEL_WIDTH = 10
_WIDEST = 110
_MOST_CODES = 8


def _width() -> int:
    return max(40, min(shutil.get_terminal_size((100, 24)).columns, _WIDEST))


def _rows(label: str, items: Iterable[str], bullet: str = "", wrap: bool = True) -> Iterator[str]:
    for number, item in enumerate(filter(None, items)):
        lead = f"  {'' if number else label}".ljust(_LABEL_WIDTH + 2) + bullet
        if not wrap:
            yield lead + item.strip().replace("\n", "\n" + " " * len(lead))
            continue
        yield from textwrap.wrap(
            item,
            _width(),
            initial_indent=lead,
            subsequent_indent=" " * len(lead),
            break_long_words=False,
            break_on_hyphens=False,
        )


def _advice(rule: Rule, why: str, steps: Iterable[str]) -> Iterator[str]:
    yield from _rows("Why", [why])
    yield from _rows("Next", steps, "- ")
    yield from _rows("Owner", [rule.owner])
    if rule.probe:
        yield from _rows("Re-check", [f"xputriage recheck --probe {rule.probe}"], wrap=False)
    yield from _rows("Links", rule.links, wrap=False)


def _cause(cause: Diagnosis, bare: bool) -> Iterator[str]:
    title, why, steps = cause.description
    yield f"{title}  [{cause.category}, rule {cause.rule.id}]"
    if not bare:
        yield from _rows("Matched", [cause.evidence])
    facts = (f"{k} = {v}" for k, v in cause.facts.items() if k not in ("status", "code"))
    yield from _rows("Facts", [", ".join(facts)])
    yield from _advice(cause.rule, why, steps)


def format_explanation(explanation: Explanation) -> str:
    causes, codes = explanation
    blocks = [
        [
            f"{code.name} ({code.api} {code.number}): {code.meaning}"
            for code in list(codes)[:_MOST_CODES]
        ]
    ]
    if len(causes) > 1:
        blocks.append(["The meaning depends on what printed the number. It is one of these:"])
    names = {code.name for code in codes}
    blocks += [list(_cause(cause, cause.evidence in names)) for cause in causes]
    if not causes:
        blocks.append(
            ["No rule takes this for a failure."]
            if codes
            else ["No rule knows this error. To write one: xputriage rules draft --text TEXT"]
        )
    return escape_workflow_commands(
        make_printable("\n\n".join("\n".join(block) for block in blocks if block))
    )


def format_rule_list(rules: list[Rule]) -> str:
    width = max(len(rule.id) for rule in rules)
    lines, category = [], ""
    for rule in rules:
        if rule.category != category:
            category = rule.category
            lines += ["", category]
        lines.append(f"  {rule.id:{width}}  {fit_on_line(outline_template(rule.title))}")
    return "\n".join(lines[1:])


def step_text(step: AdviceStep) -> str:
    """Show a step without a failure, so with the conditions under which it is given."""
    kinds = {"when": step.when, "unless": step.unless}
    said = "; ".join(f"{word} {_conditions(each)}" for word, each in kinds.items() if each)
    return f"({said}) {step.text}" if said else step.text


def _conditions(conditions: Conditions) -> str:
    return ", ".join(
        f"{key}: {' or '.join(each) if isinstance(each, tuple) else f'`{each.source}`'}"
        for key, each in conditions.items()
    )


def format_rule(rule: Rule) -> str:
    search = rule.search
    kind = f"priority {rule.priority}" + ", wrapper" * bool(rule.wraps)
    when = [f"{key} matches {each.source}" for key, each in (rule.when | rule.when_facts).items()]
    lines = [
        f"{outline_template(rule.title)}  [{rule.category}, rule {rule.id}]",
        *_advice(
            rule,
            outline_template(rule.why),
            (outline_template(step_text(step)) for step in rule.steps),
        ),
        "",
        *_rows("Defined", [f"{rule.location} ({kind}, in {rule.scope})"], wrap=False),
        *_rows("Match", (each.source for each in search.match), wrap=False),
        *_rows("Status", [", ".join(rule.status)]),
        *_rows("Requires", (each.source for each in search.requires), wrap=False),
        *_rows("Unless", (each.source for each in search.unless), wrap=False),
        *_rows("Extract", (each.source for each in search.extract), wrap=False),
        *_rows("When", when, wrap=False),
        *_rows("Group by", [", ".join(rule.group_by)]),
        *_rows("Examples", (fit_on_line(f"{e.message} {e.output}") for e in rule.examples), "- "),
    ]
    return make_printable("\n".join(lines))


# JOINED outputs.rules.as_json: Rules and explanations as JSON.

_UNKNOWN: dict[str, Any] = {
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


def _pointers(rule: Rule) -> dict[str, Any]:
    return {"owner": rule.owner, "probe": rule.probe, "links": rule.links}


def format_explanation_json(explanation: Explanation) -> str:
    """A number with several meanings gets no rule; `codes` then gives each meaning."""
    document = {"schema_version": 1, **_UNKNOWN}
    if len(explanation.causes) == 1:
        cause = explanation.causes[0]
        document.update(cause.description._asdict(), **_pointers(cause.rule))
        document.update(rule=cause.rule.id, category=cause.category)
        document.update(evidence=cause.evidence, facts=cause.facts)
    document["codes"] = [
        {
            "name": code.name,
            "api": code.api,
            "code": code.number,
            "meaning": code.meaning,
            "rule": alone and alone.rule.id,
            "category": alone.category if alone else "other",
        }
        for code, alone in explanation.codes.items()
    ]
    return escape_workflow_commands_in_json(json.dumps(document, indent=2))


def format_rules_json(rules: Iterable[Rule]) -> str:
    listed = [
        {
            "id": rule.id,
            "category": rule.category,
            "priority": rule.priority,
            "title": rule.title,
            "why": rule.why,
            "next": rule.next,
            **_pointers(rule),
            "location": rule.location,
        }
        for rule in rules
    ]
    return json.dumps({"schema_version": 1, "rules": listed}, indent=2)


# JOINED outputs.rules.reference: The rule reference in Markdown; docs/rules.md is this, for the built-in pack.

_INTRODUCTION = """\
# Rules

Every kind of error that xputriage knows, by category. `<name>` stands for a fact taken from the
failure. `xputriage explain TEXT` finds the rule for a message, `xputriage rules show ID` adds its
patterns, and [Writing rules](writing-rules.md) says how to add your own.

This page is generated: `xputriage rules list --format markdown > docs/rules.md`.
"""
_CODE_OR_MARKUP = re.compile(r"(`[^`]+`)|([<*\[\\`]|(?<!\w)_)")


def _prose(template: str) -> str:
    text = fit_on_line(outline_template(template), 10_000)
    return _CODE_OR_MARKUP.sub(lambda found: found[1] or "\\" + found[2], text)


def _entry(rule: Rule) -> Iterator[str]:
    yield f"### {rule.id}\n"
    yield f"**{_prose(rule.title)}**\n"
    if rule.examples:
        example = rule.examples[0]
        shown = example.output if example.output and rule.scope != "raised" else example.message
        yield f"    {fit_on_line(shown, 200)}\n"
    if rule.why:
        yield f"{_prose(rule.why)}\n"
    if rule.next:
        yield "".join(f"- {_prose(step_text(step))}\n" for step in rule.steps)
    notes = [f"Owner: {_prose(rule.owner)}."] if rule.owner else []
    if rule.probe:
        notes.append(f"Probe: `{rule.probe}`.")
    notes += [f"<{link}>" for link in rule.links]
    if notes:
        yield " ".join(notes) + "\n"


def format_rule_reference(rules: list[Rule]) -> str:
    """`rules` are in order of category."""
    sections = {name: list(members) for name, members in groupby(rules, lambda r: r.category)}
    lines = [_INTRODUCTION, "| Category | Rules |", "|---|---|"]
    for category, members in sections.items():
        links = ", ".join(f"[{rule.id}](#{rule.id})" for rule in members)
        lines.append(f"| [{category}](#{category}) | {links} |")
    lines.append("")
    for category, members in sections.items():
        lines.append(f"## {category}\n")
        lines += [line for rule in members for line in _entry(rule)]
    return "\n".join(lines).rstrip()
