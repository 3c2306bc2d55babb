"""A rule, and the templates in which it words its title and advice.

A template's placeholders are `{fact}`, `{fact:format}` and `{fact|fallback}`. A part in `[[ ]]` is
left out unless all of its facts are known, and `{{name}}` stands for `{name}` itself.
"""

import re
from collections.abc import Callable, Mapping, Sequence, Set
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

from xputriage.messages.status_codes import get_code_by_name
from xputriage.model.causes import Category, Fact
from xputriage.rules.context import AdviceStep, FailureContext
from xputriage.rules.known_bad import KnownBad, get_version
from xputriage.util.patterns import Pattern

# Each fact's distinct values among the failures of one cause.
Facts = Mapping[str, Sequence[Fact]]


class Description(NamedTuple):
    """A rule's texts, with the facts filled in."""

    title: str
    why: str
    next: tuple[str, ...]
    links: tuple[str, ...]


class Example(NamedTuple):
    """One of a rule's `examples` or `counterexamples`."""

    facts: dict[str, Fact]
    message: str = ""
    output: str = ""
    # Where it was seen.
    source: str = ""
    test: str = ""
    suite: str = ""
    device: str = ""


class RuleSearch(NamedTuple):
    """What a rule looks for. Rules with equal searches share one result."""

    match: tuple[Pattern, ...]
    # The names of the status codes, with wildcards expanded.
    status: frozenset[str]
    requires: tuple[Pattern, ...]
    unless: tuple[Pattern, ...]
    extract: tuple[Pattern, ...]
    derive: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class Rule:
    """One entry of a rule file. The fields follow its keys, as the manual has them."""

    id: str
    category: Category
    priority: int
    title: str
    why: str
    # The `next` key.
    steps: tuple[AdviceStep, ...]
    search: RuleSearch
    # Where the rule is defined: `file:line`.
    location: str
    # The `status` entries as they were written, wildcards included.
    status: tuple[str, ...] = ()
    # The `in` key: raised, printed or both.
    scope: str = "raised"
    # The `wrapper` key: the categories whose rules may override this one from printed output.
    wraps: tuple[Category, ...] = ()
    # Native code ended the process, so a Python exception in its output had been handled.
    sudden: bool = False
    # If the output also has this, the rule shows a crash that explains a plain assertion.
    fatal: Pattern | None = None
    # The rule matches an assertion that says no more than a plain one does.
    vague: bool = False
    # It only adds advice. Its errors have the ids and titles of those that no rule knows.
    general: bool = False
    # By the id of each rule that had some of its errors in a release: a pattern for those errors.
    formerly: dict[str, Pattern] = field(default_factory=dict)
    # Keyed by `test`, `suite` and `device`.
    when: dict[str, Pattern] = field(default_factory=dict)
    # The `facts` key of `when`.
    when_facts: dict[str, Pattern] = field(default_factory=dict)
    facts: dict[str, Fact] = field(default_factory=dict)
    group_by: tuple[str, ...] = ()
    # Later tests in the same process fail too.
    breaks_process: bool = False
    # These two are as in `Group`.
    family: tuple[str, ...] = ()
    strikes_anywhere: bool = False
    # Set where the message does not say what broke: a title, with `{subject}` for what did.
    subject: str = ""
    # The message says only that a child process failed, whose own exception is the error.
    hides_child: bool = False
    # All such rules are one kind of error to a subject, whatever the size and the test's check.
    wrong_result: bool = False
    owner: str = ""
    probe: str | None = None
    links: tuple[str, ...] = ()
    known_bad: tuple[KnownBad, ...] = ()
    examples: tuple[Example, ...] = ()
    counterexamples: tuple[Example, ...] = ()

    @property
    def next(self) -> tuple[str, ...]:
        """The templates of all steps, whatever their conditions."""
        return tuple(step.text for step in self.steps)

    def describe(self, facts: Facts, contexts: Sequence[FailureContext] = ()) -> Description:
        """Word the rule for a cause, with the steps that apply in any of its contexts.

        A known-bad version that the run has comes before the steps, and any other after them.
        """
        steps = [step for step in self.steps if any(map(step.is_for, contexts))]
        advice = [fill_template(step.text, facts) for step in steps]
        links = list(self.links)
        for entry in self.known_bad:
            versions = _list_versions(entry, facts, contexts)
            if not versions:
                continue
            verdict, step = entry.advise(versions)
            if verdict == "among":
                advice.insert(0, step)
                links.insert(0, entry.issue)
            else:
                advice.append(step)
                links.append(entry.issue)
        return Description(
            title=fill_template(self.title, facts),
            why=fill_template(self.why, facts),
            next=tuple(filter(None, advice)),
            links=tuple(dict.fromkeys(links)),
        )


def _list_versions(entry: KnownBad, facts: Facts, contexts: Sequence[FailureContext]) -> list[str]:
    """Return the version, or an empty text, in each context for which an entry is meant.

    One that the error states is of the process that failed, so it wins over the suite's.
    """
    fitting = [context for context in contexts if entry.note.is_for(context)]
    stated = facts.get(f"{entry.name}_version")
    if fitting and stated:
        return [str(version) for version in stated]
    # With neither the card nor the version known, nothing ties a bug of some cards to this run.
    is_for_some_cards = "device" in entry.note.when or "device" in entry.note.unless
    versions = []
    for context in fitting:
        version = get_version(entry.name, context.versions)
        if version or not is_for_some_cards or context.device not in ("", "xpu"):
            versions.append(version)
    return versions


# Templates

_PLACEHOLDER = re.compile(
    r"""
      \{(?P<escaped>\{\w+\})\}
    | (?<!\$)                      # `${HOME}` is the shell's
      \{(?P<fact>[A-Za-z_]\w*)(?::(?P<format>\w+))?(?:\|(?P<fallback>[^{}]*))?\}
    """,
    re.VERBOSE,
)
_OPTIONAL_PART = re.compile(r"\[\[(.*?)\]\](?!\])", re.DOTALL)
_MAX_LISTED_VALUES = 3
_UNITS = {"GiB": 1 << 30, "MiB": 1 << 20, "KiB": 1 << 10, "bytes": 1}
_SIZE = re.compile(rf"(?P<number>\d+(?:\.\d+)?) (?P<unit>{'|'.join(_UNITS)})")


def fill_template(template: str, facts: Facts) -> str:
    """Return the template with the values of the facts in place of its placeholders."""

    def fill_optional_part(match: re.Match[str]) -> str:
        part = match[1]
        if all(facts.get(name) for name in list_needed_facts(part)):
            return part
        return ""

    def fill_placeholder(match: re.Match[str]) -> str:
        if match["escaped"]:
            return match["escaped"]
        values = facts.get(match["fact"])
        if values:
            return _format_values(values, match["format"] or "")
        if match["fallback"] is None:
            return "(unknown)"
        return match["fallback"]

    if "{" not in template and "[[" not in template:
        return template.strip()
    template = _OPTIONAL_PART.sub(fill_optional_part, template)
    return _PLACEHOLDER.sub(fill_placeholder, template).strip()


def outline_template(template: str) -> str:
    """Show a template without a failure: `{limit:bytes}` becomes `<limit>`."""

    def name_placeholder(match: re.Match[str]) -> str:
        if match["format"] == "meaning":
            return "<meaning>"
        return match["escaped"] or f"<{match['fact']}>"

    template = _OPTIONAL_PART.sub(r"\1", template)
    return _PLACEHOLDER.sub(name_placeholder, template).strip()


def list_placeholders(template: str) -> list[tuple[str, str]]:
    """Return the fact and the format of each placeholder."""
    matches = _PLACEHOLDER.finditer(template)
    return [(match["fact"], match["format"] or "") for match in matches if match["fact"]]


@lru_cache(maxsize=1024)
def list_needed_facts(template: str) -> Set[str]:
    """Return the facts that have no fallback and are in no optional part."""
    matches = _PLACEHOLDER.finditer(_OPTIONAL_PART.sub("", template))
    return {match["fact"] for match in matches if match["fact"] and match["fallback"] is None}


def _format_values(values: Sequence[Fact], format_name: str) -> str:
    """Word one fact's values: `16 or 32`, `16 to 128`, `a, b, c and others`."""
    format_value = FORMATS[format_name]
    ordered = _sort_amounts(values)
    if ordered and format_name == "max":
        return format_value(ordered[-1])
    if len(ordered) > 2:
        lowest = format_value(ordered[0])
        highest = format_value(ordered[-1])
        if lowest == highest:
            return lowest
        return f"{lowest} to {highest}"
    texts = list(dict.fromkeys(map(format_value, ordered or values)))
    if len(texts) > _MAX_LISTED_VALUES:
        return f"{', '.join(texts[:_MAX_LISTED_VALUES])} and others"
    *first_texts, last_text = texts
    return " or ".join(filter(None, (", ".join(first_texts), last_text)))


def _sort_amounts(values: Sequence[Fact]) -> list[Fact]:
    """Sort numbers, and sizes such as `1.5 GiB`. Return nothing if any value is neither."""
    amounts: dict[Fact, float] = {}
    for value in values:
        if isinstance(value, str):
            size = _SIZE.fullmatch(value)
            if not size:
                return []
            amounts[value] = float(size["number"]) * _UNITS[size["unit"]]
        else:
            amounts[value] = value
    return sorted(amounts, key=lambda value: amounts[value])


def _format_plain(value: Fact) -> str:
    if isinstance(value, float):
        return f"{value:.4g}"
    return str(value)


def _format_bytes(value: Fact) -> str:
    if isinstance(value, str):
        return value
    for unit, size in _UNITS.items():
        if value >= size:
            number = f"{value / size:.2f}".rstrip("0").rstrip(".")
            return f"{number} {unit}"
    return f"{value} bytes"


def _format_meaning(value: Fact) -> str:
    code = get_code_by_name(str(value))
    if code is None:
        return "a code that xputriage's tables do not have"
    return code.meaning


# By the name that follows the colon in a placeholder.
FORMATS: dict[str, Callable[[Fact], str]] = {
    "": _format_plain,
    "max": _format_plain,
    "bytes": _format_bytes,
    "meaning": _format_meaning,
}
