"""Says what kind of error a fault is: by a rule, or else by its words."""

import re
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

from xputriage.grouping import unhealthy_gpu as sick_cards
from xputriage.grouping import unknown
from xputriage.grouping.describe import make_empty_group
from xputriage.grouping.same_cause import make_fingerprint
from xputriage.grouping.subjects import traits_in_name
from xputriage.grouping.unknown import Unknown
from xputriage.messages.printed_errors import find_printed_errors
from xputriage.messages.tracebacks import NATIVE_START, drop_frames, is_bare, is_exit_status
from xputriage.model.causes import Fact, Failure, Group
from xputriage.model.ids import NodeId
from xputriage.model.results import Suite
from xputriage.model.run import SuiteRun
from xputriage.rules.matching import RuleSet
from xputriage.rules.rule import Rule

# JOINED causes.wrappers: Finds the error of a child process behind a message that says only that the child failed.

# A logger's margin may stand before it.
_EXCEPTION = re.compile(r"(?<![\w.'\"(])(?:\w+\.)*[A-Z]\w*(?:Error|Exception)(?:: \S.*|$)", re.M)
_COMPLAINT = re.compile(r"\b(?:\w*Error|\w+Exception|(?i:(?:fatal )?error|fatal)): \S.*")
_MOST_ERRORS = 3


def child_error(message: str, output: str, is_wrapper: Callable[[str], bool]) -> str:
    """Return the child's exceptions, innermost first, or nothing."""
    quoted = _EXCEPTION.findall(message.partition("\n")[2])
    # Only an exception that ends a traceback was raised; others are talked about.
    printed = (_EXCEPTION.search(drop_frames(part)) for part in output.split(NATIVE_START)[1:])
    lines = [*quoted, *(found[0] for found in printed if found)]
    errors = [line for line in dict.fromkeys(lines) if not is_wrapper(line)]
    # A program that is not Python leaves a line instead.
    errors = errors or [line for line in _COMPLAINT.findall(output) if not is_wrapper(line)][-1:]
    # Where there are more, the earlier ones were handled.
    return "\n".join(errors[-_MOST_ERRORS:])


# JOINED causes.classifying: Says what kind of error a fault is: by a rule, or else by its words.

# Facts that name what broke, so that a rule which groups by them needs no other subject.
_NAMING_FACTS = frozenset({"kernel", "operator", "function"})


class Cause(NamedTuple):
    # As in `Failure`. Unless it needs a subject, the last is its group's id.
    ids: tuple[str, ...]
    evidence: str
    facts: dict[str, Fact]
    name: Rule | Unknown
    needs_subject: bool
    rule_id: str | None = None
    family: tuple[str, ...] = ()
    breaks_process: bool = False

    @property
    def kind(self) -> Group:
        name = self.name
        return make_empty_group(self.ids[0], name) if isinstance(name, Rule) else Group(self.ids[0])


def _by_rule(kind: str, evidence: str, facts: dict[str, Fact], rule: Rule) -> Cause:
    is_named = rule.group_by and not _NAMING_FACTS.isdisjoint(facts.keys() & rule.group_by)
    needs_subject = bool(rule.subject) and not is_named
    return Cause(
        (kind,), evidence, facts, rule, needs_subject, rule.id, rule.family, rule.breaks_process
    )


def _by_words(message: str, location: str, test: NodeId) -> Cause:
    name = unknown.name_of(message, location, test)
    if is_bare(message) and traits_in_name(test).subject.basis != "operator":
        # With no values at all, the place is the subject.
        return Cause((name.group_id,), name.evidence, {}, name, needs_subject=False)
    ids = (name.group_id,) if name.subject else (name.group_id, unknown.unknown_id(name.key))
    return Cause(tuple(dict.fromkeys(ids)), name.evidence, {}, name, bool(name.subject))


def errors_printed_by(fault: Failure) -> tuple[str, ...] | None:
    """For a further error. With no output of its own, nothing is known of what it printed."""
    return (
        find_printed_errors(fault.output, fault.message, fault.location.partition(": ")[2]) or None
    )


class Classifier:
    def __init__(self, rules: Callable[[], RuleSet]) -> None:
        self._load_rules = rules
        # The causes that follow from a message alone.
        self._by_message: dict[str, Cause] = {}

    @cached_property
    def rules(self) -> RuleSet:
        return self._load_rules()

    def causes_of(self, part: SuiteRun, test: NodeId) -> list[tuple[Cause, Failure]]:
        """Return a test's distinct errors. The first is the test's cause."""
        faults = part.failures[test]
        if len(faults) == 1:
            return [self.cause_of(faults[0], test, part.suite)]
        distinct: dict[tuple[str, str], tuple[Cause, Failure]] = {}
        for fault in [fault for fault in faults if fault.message] or faults:
            cause, fault = self.cause_of(fault, test, part.suite)
            # One broad rule can cover errors that a baseline must tell apart.
            printed = errors_printed_by(fault)
            error = cause.kind.error(fault.message, cause.evidence, fault.location, (), printed)
            distinct.setdefault((cause.ids[-1], make_fingerprint(error)), (cause, fault))
        return list(distinct.values())

    def cause_of(self, fault: Failure, test: NodeId, suite: Suite) -> tuple[Cause, Failure]:
        """Behind a wrapper, the fault that is returned has the child's error in its message."""
        message, printed = fault.message, fault.output
        if fault.sick_card:
            return _by_rule(*sick_cards.cause(fault.sick_card, message), sick_cards.RULE), fault
        if not printed and (cause := self._by_message.get(message)):
            return cause, fault
        if printed and is_exit_status(message):
            return self._by_output(message, printed, test, suite), fault
        cause = self._diagnose(message, printed, fault.location, test, suite)
        is_wrapper = isinstance(cause.name, Rule) and cause.name.hides_child
        if is_wrapper and (child := child_error(message, printed, self._is_wrapper)):
            inner = self._diagnose(child, printed, "", test, suite)
            # Lists that name the wrapper keep matching.
            ids = (inner.ids[0], *cause.ids, *inner.ids[-1:])
            whole = message if child in message else f"{child}\n{message}"
            return inner._replace(ids=ids), replace(fault, message=whole)
        is_by_place = isinstance(cause.name, Unknown) and cause.name.subject
        if not (printed or is_by_place or self.rules.looks_at_context):
            self._by_message[message] = cause
        return cause, fault

    def saved_cause(self, failure: Failure, test: NodeId) -> Cause | None:
        """Return None where its rule is not at hand."""
        if not failure.ids:
            return None
        if failure.rule is None:
            cause = _by_words(failure.message, failure.location, test)
        elif rule := self.rules.get(failure.rule):
            cause = _by_rule(failure.ids[0], failure.evidence, failure.facts, rule)
        else:
            return None
        return cause._replace(ids=failure.ids[:1])

    def _diagnose(
        self, message: str, printed: str, place: str, test: NodeId, suite: Suite
    ) -> Cause:
        printed = printed and drop_frames(printed)
        found = self.rules.diagnose(message, printed, str(test), suite.name, suite.device)
        if found:
            return _by_rule(found.group_id, found.evidence, found.facts, found.rule)
        return _by_words(message, place, test)

    def _by_output(self, message: str, printed: str, test: NodeId, suite: Suite) -> Cause:
        outer = self._diagnose(message, "", "", test, suite)
        errors = "\n".join(find_printed_errors(printed, message))
        inner = self._diagnose(errors or message, printed, "", test, suite)
        # Lists that name the exit status keep matching.
        return inner._replace(ids=(inner.ids[0], *outer.ids, inner.ids[-1]))

    def _is_wrapper(self, line: str) -> bool:
        found = self.rules.diagnose(line)
        return found is not None and found.rule.hides_child
