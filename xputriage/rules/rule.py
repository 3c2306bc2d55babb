"""A rule: how to recognise one kind of error, and what to say about it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple

from xputriage.model.causes import Category, Fact
from xputriage.rules.context import AdviceStep, FailureContext
from xputriage.rules.templates import Facts, fill_template
from xputriage.support.patterns import Pattern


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
