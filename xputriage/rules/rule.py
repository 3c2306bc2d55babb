"""A rule: how to recognise one kind of error, and what to say about it."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple

from xputriage.messages.status_codes import get_code_by_name
from xputriage.model.causes import Category, Fact
from xputriage.rules.context import AdviceStep, FailureContext
from xputriage.util.patterns import Pattern

# JOINED rules.templates: Fills a rule's title and advice with the facts of a group.

Facts = Mapping[str, Sequence[Fact]]
_PLACEHOLDER = re.compile(r"\{(\{\w+\})\}|(?<!\$)\{([A-Za-z_]\w*)(?::(\w+))?(?:\|([^{}]*))?\}")
_OPTIONAL = re.compile(r"\[\[(.*?)\]\](?!\])", re.DOTALL)
_MOST_LISTED = 3
_UNITS = {"GiB": 1 << 30, "MiB": 1 << 20, "KiB": 1 << 10, "bytes": 1}
_SIZE = re.compile(rf"(\d+(?:\.\d+)?) ({'|'.join(_UNITS)})")


def _plain(value: Fact) -> str:
    return f"{value:.4g}" if isinstance(value, float) else str(value)


def _bytes(value: Fact) -> str:
    if isinstance(value, str):
        return value
    for unit, size in _UNITS.items():
        if value >= size:
            return f"{value / size:.2f}".rstrip("0").rstrip(".") + f" {unit}"
    return f"{value} bytes"


def _meaning(value: Fact) -> str:
    code = get_code_by_name(str(value))
    return code.meaning if code else "a code that xputriage's tables do not have"


FORMATS: dict[str, Callable[[Fact], str]] = {
    "": _plain,
    "max": _plain,
    "bytes": _bytes,
    "meaning": _meaning,
}


class Placeholder(NamedTuple):
    fact: str
    format: str


def placeholders(template: str) -> Iterator[Placeholder]:
    for _, fact, format_name, _ in _PLACEHOLDER.findall(template):
        if fact:
            yield Placeholder(fact, format_name)


def list_needed_facts(template: str) -> set[str]:
    """Return the facts for whose absence the template has no wording."""
    found = _PLACEHOLDER.finditer(_OPTIONAL.sub("", template))
    return {each[2] for each in found if each[2] and each[4] is None}


def _amount(value: Fact) -> float | None:
    if not isinstance(value, str):
        return value
    size = _SIZE.fullmatch(value)
    return float(size[1]) * _UNITS[size[2]] if size else None


def _values(values: Sequence[Fact], format_name: str) -> str:
    show = FORMATS[format_name]
    amounts = {value: amount for value in values if (amount := _amount(value)) is not None}
    if len(amounts) == len(values):
        values = sorted(amounts, key=amounts.__getitem__)
        if format_name == "max":
            return show(values[-1])
        if len(values) > 2:
            return " to ".join(dict.fromkeys((show(values[0]), show(values[-1]))))
    shown = list(dict.fromkeys(map(show, values)))
    if len(shown) > _MOST_LISTED:
        return f"{', '.join(shown[:_MOST_LISTED])} and others"
    return " or ".join(filter(None, (", ".join(shown[:-1]), shown[-1])))


def fill_template(template: str, facts: Facts) -> str:
    def optional(found: re.Match[str]) -> str:
        return found[1] if all(facts.get(fact) for fact in list_needed_facts(found[1])) else ""

    def value(found: re.Match[str]) -> str:
        escaped, fact, format_name, fallback = found.groups()
        if escaped:
            return escaped
        if facts.get(fact):
            return _values(facts[fact], format_name or "")
        return "(unknown)" if fallback is None else fallback

    return _PLACEHOLDER.sub(value, _OPTIONAL.sub(optional, template)).strip()


def outline_template(template: str) -> str:
    """Show a template without a failure: `{limit:bytes}` becomes `<limit>`."""

    def name(found: re.Match[str]) -> str:
        escaped, fact, format_name, _ = found.groups()
        return escaped or f"<{'meaning' if format_name == 'meaning' else fact}>"

    return _PLACEHOLDER.sub(name, _OPTIONAL.sub(r"\1", template)).strip()


# JOINED rules.rule: A rule: how to recognise one kind of error, and what to say about it.


class Description(NamedTuple):
    title: str
    why: str
    next: tuple[str, ...]


class Example(NamedTuple):
    facts: dict[str, Fact]
    message: str = ""
    output: str = ""
    # Where it was seen.
    source: str = ""
    test: str = ""
    suite: str = ""
    device: str = ""


class Search(NamedTuple):
    """What a rule looks for. Rules with equal searches share one result."""

    match: tuple[Pattern, ...]
    status: frozenset[str]
    requires: tuple[Pattern, ...]
    unless: tuple[Pattern, ...]
    extract: tuple[Pattern, ...]
    derive: tuple[str, ...]


@cache
def shared(search: Search) -> Search:
    """Return the one object that stands for all equal searches."""
    return search


@dataclass(frozen=True, eq=False)
class Rule:
    """The fields follow the keys of a rule file."""

    id: str
    category: Category
    priority: int
    title: str
    why: str
    steps: tuple[AdviceStep, ...]
    search: Search
    # `file:line`.
    location: str
    # The `status` entries as they were written, wildcards included.
    status: tuple[str, ...] = ()
    # The `in` key: raised, printed or both.
    scope: str = "raised"
    # The categories that printed output may override this rule with.
    wraps: tuple[Category, ...] = ()
    # Native code ended the process, so a Python exception in its output had been handled.
    sudden: bool = False
    # Where the output also has this, the rule shows a death that explains a plain assertion.
    fatal: Pattern | None = None
    # It knows an assertion that says no more than a plain one does.
    vague: bool = False
    # Keyed by `test`, `suite` and `device`.
    when: dict[str, Pattern] = field(default_factory=dict)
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
    # It says only that a child process failed, whose own exception is the error.
    hides_child: bool = False
    # All such rules are one kind of error to a subject, whatever the size and the test's check.
    wrong_result: bool = False
    owner: str = ""
    probe: str | None = None
    links: tuple[str, ...] = ()
    examples: tuple[Example, ...] = ()
    counterexamples: tuple[Example, ...] = ()

    @property
    def next(self) -> tuple[str, ...]:
        return tuple(step.text for step in self.steps)

    def describe(
        self, facts: Facts, contexts: Sequence[FailureContext] = (FailureContext(),)
    ) -> Description:
        """Word the rule for a group, given each fact's distinct values and where it failed."""
        steps = (
            fill_template(step.text, facts) for step in self.steps if any(map(step.fits, contexts))
        )
        return Description(
            fill_template(self.title, facts),
            fill_template(self.why, facts),
            tuple(filter(None, steps)),
        )
