"""The work behind `xputriage rules` and `xputriage explain`: find, explain, check and draft."""

import json
import re
import textwrap
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from xputriage.errors import XputriageError
from xputriage.messages import status_codes
from xputriage.messages.non_evidence import RAISED_MASKS, blank_masks
from xputriage.messages.normalising import make_line_pattern
from xputriage.messages.status_codes import StatusCode
from xputriage.messages.tracebacks import split_pasted
from xputriage.model.causes import CATEGORIES, Group, select_groups
from xputriage.model.report import Report
from xputriage.model.results import Suite
from xputriage.rules.context import detect_context
from xputriage.rules.loading import DEFAULT_PRIORITY
from xputriage.rules.matching import RuleMatch, RuleSet
from xputriage.rules.rule import Example, Rule, list_needed_facts
from xputriage.util.patterns import encode, get_pattern
from xputriage.util.text import (
    escape_workflow_commands_in_json,
    fit_on_line,
    make_printable,
    suggest,
)

# What a draft holds where its author has yet to write.
_FILL_IN = "FILL IN"


# Finding rules

# What a cause's id adds to its rule's: `-2e1535e6`.
_HASH_SUFFIX = re.compile(r"(?:-[0-9a-f]{8})+$")


def find_rule(rules: RuleSet, name: str) -> Rule:
    """Return the rule with this id, or the one behind the cause with this id."""
    rule = rules.get(name) or rules.get(_HASH_SUFFIX.sub("", name))
    if rule is None:
        fix = suggest(name, [rule.id for rule in rules], "`xputriage rules list` shows the ids.")
        raise XputriageError(f"There is no rule '{name}'. {fix}")
    return rule


def select_rules(rules: RuleSet, words: Sequence[str], category: str | None) -> list[Rule]:
    """Return the rules that mention every word, in order of category."""
    selected = [
        rule for rule in rules if category in (None, rule.category) and _has_words(rule, words)
    ]
    if not selected:
        raise XputriageError("No rule fits. Try fewer words, or `xputriage explain TEXT`.")
    return sorted(selected, key=lambda rule: CATEGORIES.index(rule.category))


def _has_words(rule: Rule, words: Sequence[str]) -> bool:
    texts = [rule.id, rule.title, rule.why, rule.owner, *rule.status]
    for example in rule.examples:
        texts += [example.message, example.output]
    text = " ".join(texts).lower()
    return all(word.lower() in text for word in words)


# Explaining a pasted error, or a bare status code

_BARE_CODE = re.compile(
    r"""
    \[?(?:(?P<api>ZE|L0|UR|PI|CL|OpenCL)\]?[\s:]+)?    # `[ZE]: `, `CL `
    (?P<code>-?0x[0-9a-f]{1,16}|-?\d{1,20}|\w+)        # a number or a name
    """,
    re.IGNORECASE | re.ASCII | re.VERBOSE,
)
_NUMBER = re.compile(r"-?0X[0-9A-F]+|-?\d+")
# A code of Level Zero or Windows without its `0x`: `C0000005`.
_UNPREFIXED_HEX = re.compile(r"[7C][0-9A-F]{7}")
_API_BY_ABBREVIATION = {
    "ze": status_codes.LEVEL_ZERO,
    "l0": status_codes.LEVEL_ZERO,
    "ur": status_codes.UNIFIED_RUNTIME,
    "pi": status_codes.PI,
    "cl": status_codes.OPENCL,
    "opencl": status_codes.OPENCL,
}
# Every small number is some signal; these are the ones that end test runs.
_FATAL_SIGNALS = ("SIGILL", "SIGABRT", "SIGBUS", "SIGFPE", "SIGKILL", "SIGSEGV", "SIGTERM")


class Explanation(NamedTuple):
    """What the rules and the table of status codes say about a text."""

    # One at most, except for a bare number that means different things in different APIs.
    causes: list[RuleMatch]
    # Each code in the text, with the rule that matches it alone.
    codes: dict[StatusCode, RuleMatch | None]


def explain_error(rules: RuleSet, text: str, device: str = "") -> Explanation:
    """Explain an error as someone pasted it, or a status code's name or number."""
    text = text.strip()
    if not text:
        raise XputriageError("Nothing to explain. Give an error message or a status code.")
    bare_codes = _parse_bare_code(text)
    codes = bare_codes or _list_codes_in_text(text)
    match_by_code = {code: rules.diagnose(code.name, device=device) for code in codes}
    if bare_codes:
        matches = [match for match in match_by_code.values() if match]
    else:
        matches = _diagnose_pasted(rules, text, device)
    context = detect_context(Suite("", device, project=""), text)
    match_by_rule: dict[str, RuleMatch] = {}
    for match in matches:
        match_by_rule.setdefault(match.rule.id, match._replace(context=context))
    return Explanation(list(match_by_rule.values()), match_by_code)


def _diagnose_pasted(rules: RuleSet, text: str, device: str) -> list[RuleMatch]:
    """Return the match of the first reading of the text that has one."""
    for raised, printed in split_pasted(text):
        match = rules.diagnose(raised, printed, device=device)
        if match:
            return [match]
    return []


def _list_codes_in_text(text: str) -> list[StatusCode]:
    spans = status_codes.find_codes(encode(text))
    names = sorted(spans, key=lambda name: spans[name])
    return [status_codes.load_codes()[name] for name in names]


def _parse_bare_code(text: str) -> list[StatusCode]:
    """Return each code that the text may be, if it is only a name or a number."""
    match = _BARE_CODE.fullmatch(text)
    if match is None:
        return []
    word = match["code"].upper()
    if _UNPREFIXED_HEX.fullmatch(word) and not word.isdigit():
        word = f"0X{word}"
    is_number = _NUMBER.fullmatch(word)
    codes = _find_codes_by_number(word) if is_number else _find_codes_by_name(word)
    if match["api"]:
        api = _API_BY_ABBREVIATION[match["api"].lower()]
        return [code for code in codes if code.api == api]
    return codes


def _find_codes_by_name(name: str) -> list[StatusCode]:
    code = status_codes.get_code_by_name(name)
    if code:
        return [code]
    # A stem of one word, such as `UNKNOWN`, is more likely just a word.
    if "_" not in name:
        return []
    return [code for code in status_codes.load_codes().values() if code.stem == name]


def _find_codes_by_number(number: str) -> list[StatusCode]:
    value = status_codes.parse_number(number)
    codes = [code for code in status_codes.load_codes().values() if code.value == value]
    if len(number) == 8:
        # Some tools print Level Zero's hexadecimal digits without `0x`.
        level_zero = status_codes.get_code_by_value(status_codes.LEVEL_ZERO, int(number, 16))
        if level_zero:
            codes.append(level_zero)
    exit_status = status_codes.decode_exit_status(value)
    if exit_status and exit_status not in codes:
        codes.append(exit_status)
    likely = [
        code for code in codes if code.api != status_codes.SIGNAL or code.name in _FATAL_SIGNALS
    ]
    return likely or codes


# Checking rules against their examples


def check_rules(rules: RuleSet) -> list[str]:
    """Check that each rule wins its examples against all others, and matches no counterexample.

    Return a line for each problem, starting with the rule's file and line.
    """
    lines = []
    for rule in rules:
        for problem in _check_rule(rules, rule):
            lines.append(f"{rule.location}: {rule.id}: {problem}")
    return lines


def _check_rule(rules: RuleSet, rule: Rule) -> Iterator[str]:
    if any(_FILL_IN in text for text in (rule.title, rule.why, rule.owner, *rule.next)):
        yield f"is still a draft. Replace each '{_FILL_IN}'."
    if not rule.examples:
        yield "has no example. Add a real message under 'examples'."
    for pattern in rule.search.match:
        if pattern.search(b"") and not (rule.when or rule.search.requires):
            yield f"its pattern '{pattern.source}' matches an empty message. Narrow it."
    for example in rule.examples:
        yield from _check_example(rules, rule, example)
    alone = RuleSet([rule])
    for example in rule.counterexamples:
        matches = (_diagnose_example(alone, example), _diagnose_example(rules, example))
        if any(match and match.rule is rule for match in matches):
            quote = _quote_example(example)
            yield f"matches its counterexample {quote}. Narrow it, or add 'unless'."


def _check_example(rules: RuleSet, rule: Rule, example: Example) -> Iterator[str]:
    match = _diagnose_example(rules, example)
    quote = _quote_example(example)
    if match is None:
        problem = f"does not match its example {quote}."
        if example.output:
            problem += " Output counts only under a wrapper or with no exception."
        yield problem
        return
    if match.rule is not rule:
        yield (
            f"its example {quote} goes to {match.rule.id} (priority {match.rule.priority}, "
            f"against {rule.priority}). Check the pattern, or raise the priority."
        )
        return
    for name, expected in example.facts.items():
        actual = match.facts.get(name)
        if actual != expected:
            yield f"its example {quote} gives {name} = {actual!r}, not {expected!r}."
    needed = list_needed_facts("\n".join((rule.title, rule.why, *rule.next)))
    for name in sorted(needed - match.facts.keys()):
        yield (
            f"its example {quote} has no '{name}'. Write {{{name}|other words}}, "
            "or put [[ ]] around the part that needs it."
        )


def _diagnose_example(rules: RuleSet, example: Example) -> RuleMatch | None:
    return rules.diagnose(
        example.message, example.output, example.test, example.suite, example.device
    )


def _quote_example(example: Example) -> str:
    return f'"{fit_on_line(example.message or example.output, 100)}"'


# Drafting a rule for failures that no rule knows

_MAX_EXAMPLES = 3
_MAX_EXAMPLE_LENGTH = 1000
_MAX_PATTERN_WORDS = 24
_EXCEPTION_TYPE = re.compile(r"^[\w.]+(?:Error|Exception|Warning)\b:?\s*", re.MULTILINE)


def draft_from_text(rules: RuleSet, text: str) -> str:
    """Return YAML for a rule that matches a pasted error."""
    # The last reading of the text leaves no line out.
    message, _ = split_pasted(text)[-1]
    exception = _EXCEPTION_TYPE.search(message)
    if exception:
        message = message[exception.start() :]
    return _draft_rule(rules, [message])


def draft_from_report(rules: RuleSet, report: Report, group_id: str | None) -> str:
    """Return YAML for a rule that matches one cause; by default the largest that has no rule."""
    failures = _choose_group(report, group_id).failures
    messages = [failure.message for failure in failures]
    return _draft_rule(rules, messages, failures[0].test.function)


def _choose_group(report: Report, group_id: str | None) -> Group:
    if group_id is None:
        # One that has only a general rule's advice comes after those that have none.
        groups = [group for group in report.groups if group.rule is None]
        groups = groups or [group for group in report.groups if group.id.startswith("unknown-")]
    else:
        groups = select_groups(report.groups, [group_id])
    if not groups:
        raise XputriageError("Every failure in this run has a rule. Name a cause with --group.")
    return max(groups, key=lambda group: len(group.failures))


def _draft_rule(rules: RuleSet, messages: Sequence[str], test: str = "") -> str:
    """Return YAML for a rule that wins `messages`.

    An exception without words could be any test's, so its rule is limited to `test`.
    """
    distinct = [message[:_MAX_EXAMPLE_LENGTH].strip() for message in dict.fromkeys(messages)]
    visible = _cut_at_first_mask(distinct[0])
    wording = _find_wording(visible)
    if wording.strip("\"'(") in ("", "assert"):
        wording = ""
    if not wording and not (test and visible):
        raise XputriageError("The message has no words to match. Give the whole error message.")
    source = make_line_pattern(wording or visible.rstrip(": "))
    pattern = get_pattern(source)
    examples = [message for message in distinct if pattern.search(encode(message))]
    examples = examples[:_MAX_EXAMPLES]
    lines = [
        f"- id: {_make_unused_id(rules, wording or test.replace('_', ' '))}",
        *textwrap.wrap(", ".join(CATEGORIES), 98, initial_indent="  # ", subsequent_indent="  # "),
        "  category: other",
        f"  priority: {_find_winning_priority(rules, examples)}",
        f"  title: {_FILL_IN} with what went wrong, in a few plain words",
        "  # (?P<name>...) captures a fact, and {name} puts it in the title or the advice.",
        f"  match: {_quote_yaml(source)}",
    ]
    if not wording:
        lines += ["  when:", f"    test: {_quote_yaml(re.escape(test))}"]
    lines += [
        f"  why: {_FILL_IN} with the cause",
        "  next:",
        f"    - {_FILL_IN} with a step to take",
        "  examples:",
    ]
    for example in examples:
        lines.append(f"    - message: {_quote_yaml(example)}")
        if not wording:
            lines.append(f"      test: {_quote_yaml(test)}")
    return "\n".join(lines) + "\n"


def _cut_at_first_mask(message: str) -> str:
    """Return the start of a message. No rule sees a text that a test expected or compared."""
    original = encode(message)
    masked = blank_masks(original, RAISED_MASKS)
    if masked == original:
        return message
    return masked.partition(b"___")[0].decode(errors="replace")


def _find_wording(message: str) -> str:
    """Return the first line that says more than an exception's type, without the type."""
    for line in message.splitlines():
        words = _EXCEPTION_TYPE.sub("", line.strip(), count=1).split()
        if words:
            return " ".join(words[:_MAX_PATTERN_WORDS])
    return ""


def _make_unused_id(rules: RuleSet, wording: str) -> str:
    words = [word for word in re.findall(r"\b[a-z]{3,}\b", wording.lower()) if word != "unknown"]
    rule_id = "-".join(words[:4]) or "new-rule"
    while rules.get(rule_id):
        rule_id += "-2"
    return rule_id


def _find_winning_priority(rules: RuleSet, messages: Sequence[str]) -> int:
    priority = DEFAULT_PRIORITY
    for message in messages:
        rival = rules.diagnose(message)
        if rival:
            priority = max(priority, rival.rule.priority + 1)
    return priority


def _quote_yaml(text: str) -> str:
    if text.isascii() and text.isprintable() and "##[" not in text:
        return "'" + text.replace("'", "''") + "'"
    # JSON's escapes are YAML's too, except for the surrogate pairs of `ensure_ascii`.
    return escape_workflow_commands_in_json(make_printable(json.dumps(text, ensure_ascii=False)))
