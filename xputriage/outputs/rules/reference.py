"""The rule reference in Markdown; docs/rules.md is this, for the built-in pack."""

import re
from collections.abc import Iterator
from itertools import groupby

from xputriage.outputs.rules.as_text import step_text
from xputriage.rules import Rule
from xputriage.rules.templates import outline_template
from xputriage.support.text import fit_on_line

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
