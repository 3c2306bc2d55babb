"""Rules and explanations as plain text for a terminal."""

import shutil
import textwrap
from collections.abc import Iterable, Iterator

from xputriage.rules import Diagnosis, Rule
from xputriage.rules.authoring.explaining import Explanation
from xputriage.rules.context import AdviceStep, Conditions
from xputriage.rules.templates import outline_template
from xputriage.support.text import escape_workflow_commands, fit_on_line, make_printable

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
