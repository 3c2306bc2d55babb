"""Helps people to find, explain, draft and check rules."""

import json
import re
import textwrap
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from xputriage.errors import XputriageError
from xputriage.messages import status_codes as codes
from xputriage.messages.normalising import make_line_pattern
from xputriage.messages.status_codes import StatusCode, find_codes
from xputriage.messages.tracebacks import split_pasted
from xputriage.model.causes import CATEGORIES, Group
from xputriage.model.report import Report
from xputriage.model.results import Suite
from xputriage.rules.context import detect_context
from xputriage.rules.matching import Diagnosis, RuleSet
from xputriage.rules.parsing import DEFAULT_PRIORITY
from xputriage.rules.rule import Example, Rule, list_needed_facts
from xputriage.util.patterns import encode, get_pattern
from xputriage.util.text import (
    escape_workflow_commands_in_json,
    fit_on_line,
    make_printable,
    suggest,
)

# JOINED rules.authoring.lookup: Finds rules by id, word or category.


def find_rule(rules: RuleSet, name: str) -> Rule:
    """Return the rule with this id, or the one behind the group with this id."""
    rule = rules.get(name) or rules.get(re.sub(r"(?:-[0-9a-f]{8})+$", "", name))
    if rule is None:
        fix = suggest(name, [each.id for each in rules], "`xputriage rules list` shows the ids.")
        raise XputriageError(f"There is no rule '{name}'. {fix}")
    return rule


def _mentions(rule: Rule, words: Sequence[str]) -> bool:
    examples = (text for example in rule.examples for text in (example.message, example.output))
    text = " ".join((rule.id, rule.title, rule.why, rule.owner, *rule.status, *examples)).lower()
    return all(word.lower() in text for word in words)


def select_rules(rules: RuleSet, words: Sequence[str], category: str | None) -> list[Rule]:
    """Return the rules that mention every word, in order of category."""
    chosen = [r for r in rules if category in (None, r.category) and _mentions(r, words)]
    if not chosen:
        raise XputriageError("No rule fits. Try fewer words, or `xputriage explain TEXT`.")
    return sorted(chosen, key=lambda rule: CATEGORIES.index(rule.category))


# JOINED rules.authoring.explaining: Explains one pasted error, or one bare status code.

_BARE = re.compile(
    r"\[?(?:(?P<api>ZE|L0|UR|PI|CL|OpenCL)\]?[\s:]+)?(?P<code>-?0x[0-9a-f]{1,16}|-?\d{1,20}|\w+)",
    re.IGNORECASE | re.ASCII,
)
_APIS = {
    "ze": codes.LEVEL_ZERO,
    "l0": codes.LEVEL_ZERO,
    "ur": codes.UNIFIED_RUNTIME,
    "pi": codes.PI,
    "cl": codes.OPENCL,
    "opencl": codes.OPENCL,
}
# Every small number is some signal; these are the ones that end test runs.
_FATAL_SIGNALS = ("SIGILL", "SIGABRT", "SIGBUS", "SIGFPE", "SIGKILL", "SIGSEGV", "SIGTERM")


class Explanation(NamedTuple):
    # One at most, except for a bare number that means different things in different APIs.
    causes: list[Diagnosis]
    # Each code in the text, with the diagnosis that it gets alone.
    codes: dict[StatusCode, Diagnosis | None]


def _codes_numbered(word: str) -> list[StatusCode]:
    value = int(word, 16 if "X" in word else 10)
    found = [code for code in codes.load_codes().values() if code.value == value]
    if len(word) == 8 and (hexadecimal := codes.get_code_by_value(codes.LEVEL_ZERO, int(word, 16))):
        found.append(hexadecimal)
    if (ended := codes.exit_code(value)) and ended not in found:
        found.append(ended)
    likely = [c for c in found if c.api != codes.SIGNAL or c.name in _FATAL_SIGNALS]
    return likely or found


def _bare_codes(text: str) -> list[StatusCode]:
    bare = _BARE.fullmatch(text)
    if bare is None:
        return []
    word = bare["code"].upper()
    if re.fullmatch(r"[7C][0-9A-F]{7}", word) and not word.isdigit():
        word = f"0X{word}"
    if re.fullmatch(r"-?0X[0-9A-F]+|-?\d+", word):
        found = _codes_numbered(word)
    elif named := codes.get_code_by_name(word):
        found = [named]
    else:
        found = [code for code in codes.load_codes().values() if "_" in word and code.stem == word]
    return [code for code in found if not bare["api"] or code.api == _APIS[bare["api"].lower()]]


def explain_error(rules: RuleSet, text: str, device: str = "") -> Explanation:
    if not (text := text.strip()):
        raise XputriageError("Nothing to explain. Give an error message or a status code.")
    context = detect_context(Suite("", device, project=""), text)
    if bare := _bare_codes(text):
        alone = {code: rules.diagnose(code.name, device=device) for code in bare}
        causes: dict[str, Diagnosis] = {}
        for diagnosis in filter(None, alone.values()):
            causes.setdefault(diagnosis.rule.id, diagnosis._replace(context=context))
        return Explanation(list(causes.values()), alone)
    readings = (rules.diagnose(*parts, device=device) for parts in split_pasted(text))
    cause = next(filter(None, readings), None)
    seen = find_codes(encode(text))
    names = sorted(seen, key=seen.__getitem__)
    alone = {codes.load_codes()[name]: rules.diagnose(name, device=device) for name in names}
    return Explanation([cause._replace(context=context)] if cause else [], alone)


# JOINED rules.authoring.checking: Proves that each rule wins its examples against the whole set, and matches no counterexample.

# What a draft holds where its author has yet to write.
BLANK = "FILL IN"


def _diagnose(rules: RuleSet, example: Example) -> Diagnosis | None:
    message, output = example.message, example.output
    return rules.diagnose(message, output, example.test, example.suite, example.device)


def _quoted_checking(example: Example) -> str:
    return f'"{fit_on_line(example.message or example.output, 100)}"'


def _example_problems(rules: RuleSet, rule: Rule, example: Example) -> Iterator[str]:
    diagnosis = _diagnose(rules, example)
    if diagnosis is None:
        hint = " Output counts only under a wrapper or with no exception." * bool(example.output)
        yield f"does not match its example {_quoted_checking(example)}.{hint}"
        return
    if (winner := diagnosis.rule) is not rule:
        yield (
            f"its example {_quoted_checking(example)} goes to {winner.id} (priority {winner.priority}, "
            f"against {rule.priority}). Check the pattern, or raise the priority."
        )
        return
    for name, expected in example.facts.items():
        if (actual := diagnosis.facts.get(name)) != expected:
            yield f"its example {_quoted_checking(example)} gives {name} = {actual!r}, not {expected!r}."
    needed = list_needed_facts("\n".join((rule.title, rule.why, *rule.next)))
    for name in sorted(needed - diagnosis.facts.keys()):
        yield (
            f"its example {_quoted_checking(example)} has no '{name}'. Write {{{name}|other words}}, "
            "or put [[ ]] around the part that needs it."
        )


def _problems(rules: RuleSet, rule: Rule) -> Iterator[str]:
    if any(BLANK in text for text in (rule.title, rule.why, rule.owner, *rule.next)):
        yield f"is still a draft. Replace each '{BLANK}'."
    if not rule.examples:
        yield "has no example. Add a real message under 'examples'."
    for each in rule.search.match:
        if each.search(b"") and not (rule.when or rule.search.requires):
            yield f"its pattern '{each.source}' matches an empty message. Narrow it."
    for example in rule.examples:
        yield from _example_problems(rules, rule, example)
    alone = RuleSet([rule])
    for example in rule.counterexamples:
        diagnoses = (_diagnose(alone, example), _diagnose(rules, example))
        if any(diagnosis and diagnosis.rule is rule for diagnosis in diagnoses):
            yield f"matches its counterexample {_quoted_checking(example)}. Narrow it, or add 'unless'."


def check_rules(rules: RuleSet) -> list[str]:
    """Return a line for each problem, starting with the rule's file and line."""
    return [
        f"{rule.location}: {rule.id}: {problem}"
        for rule in rules
        for problem in _problems(rules, rule)
    ]


# JOINED rules.authoring.drafting: Drafts a rule from the messages of failures that no rule knows.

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
