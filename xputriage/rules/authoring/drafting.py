"""Drafts a rule from the messages of failures that no rule knows."""

import json
import re
import textwrap
from collections.abc import Sequence

from xputriage.errors import XputriageError
from xputriage.messages.normalising import make_line_pattern
from xputriage.messages.pasted import split_pasted
from xputriage.model.causes import CATEGORIES, Group
from xputriage.model.report import Report
from xputriage.rules.authoring.checking import BLANK
from xputriage.rules.matching import RuleSet
from xputriage.rules.parsing import DEFAULT_PRIORITY
from xputriage.support.patterns import encode, get_pattern
from xputriage.support.text import escape_workflow_commands_in_json, make_printable, suggest

_MOST_EXAMPLES, _MOST_WORDS, _LONGEST_EXAMPLE = 3, 24, 1000
_EXCEPTION_TYPE = re.compile(r"[\w.]+(?:Error|Exception|Warning)\b:?\s*")


def _wording(message: str) -> str:
    """Return the first line that says more than an exception's type, without the type."""
    for line in message[:_LONGEST_EXAMPLE].splitlines():
        named = _EXCEPTION_TYPE.match(line := line.strip())
        if words := line[named.end() if named else 0 :].split():
            return " ".join(words[:_MOST_WORDS])
    return ""


def _quoted(text: str) -> str:
    if text.isascii() and text.isprintable() and "##[" not in text:
        return "'" + text.replace("'", "''") + "'"
    # JSON's escapes are YAML's too, except for the surrogate pairs of `ensure_ascii`.
    return escape_workflow_commands_in_json(make_printable(json.dumps(text, ensure_ascii=False)))


def _fresh_id(rules: RuleSet, wording: str) -> str:
    words = [word for word in re.findall(r"\b[a-z]{3,}\b", wording.lower()) if word != "unknown"]
    name = "-".join(words[:4]) or "new-rule"
    while rules.get(name):
        name += "-2"
    return name


def _draft(rules: RuleSet, messages: Sequence[str], test: str = "") -> str:
    """Return YAML for a rule that wins `messages`. `test` names where a bare error was raised."""
    distinct = [message[:_LONGEST_EXAMPLE].strip() for message in dict.fromkeys(messages)]
    wording = _wording(distinct[0])
    if not wording and not (test and distinct[0]):
        raise XputriageError("The message has no words to match. Give the whole error message.")
    match = make_line_pattern(wording or distinct[0].rstrip(":"))
    examples = [each for each in distinct if get_pattern(match).search(encode(each))][
        :_MOST_EXAMPLES
    ]
    rivals = [found.rule.priority + 1 for each in examples if (found := rules.diagnose(each))]
    lines = [
        f"- id: {_fresh_id(rules, wording or test.replace('_', ' '))}",
        *textwrap.wrap(", ".join(CATEGORIES), 98, initial_indent="  # ", subsequent_indent="  # "),
        "  category: other",
        f"  priority: {max([DEFAULT_PRIORITY, *rivals])}",
        f"  title: {BLANK} with what went wrong, in a few plain words",
        "  # (?P<name>...) captures a fact, and {name} puts it in the title or the advice.",
        f"  match: {_quoted(match)}",
    ]
    if not wording:
        lines += ["  when:", f"    test: {_quoted(re.escape(test))}"]
    lines += [f"  why: {BLANK} with the cause", "  next:", f"    - {BLANK} with a step to take"]
    lines.append("  examples:")
    for example in examples:
        lines.append(f"    - message: {_quoted(example)}")
        if not wording:
            lines.append(f"      test: {_quoted(test)}")
    return "\n".join(lines) + "\n"


def draft_from_text(rules: RuleSet, text: str) -> str:
    message = split_pasted(text)[-1][0]
    raised = re.search(f"^{_EXCEPTION_TYPE.pattern}", message, re.MULTILINE)
    return _draft(rules, [message[raised.start() if raised else 0 :]])


def _chosen(report: Report, group_id: str | None) -> Group:
    if group_id is None:
        unknown = [group for group in report.groups if group.rule is None]
        if not unknown:
            raise XputriageError("Every failure in this run has a rule. Name a group with --group.")
        return max(unknown, key=lambda group: len(group.failures))
    groups = {group.id: group for group in report.groups}
    if group_id not in groups:
        fix = suggest(group_id, groups, "`xputriage triage --format json` gives the ids.")
        raise XputriageError(f"This run has no group '{group_id}'. {fix}")
    return groups[group_id]


def draft_from_report(rules: RuleSet, report: Report, group_id: str | None) -> str:
    """Draft a rule for one group; by default the largest that no rule knows."""
    failures = _chosen(report, group_id).failures
    test = failures[0].test.function
    return _draft(rules, [failure.message for failure in failures], test)
