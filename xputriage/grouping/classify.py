"""Finds each failure's kind of error: by a rule, or else by its words."""

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from functools import cached_property

from xputriage.grouping.describe import make_error_title
from xputriage.grouping.error_kinds import (
    ErrorKind,
    make_rule_kind,
    make_unhealthy_gpu_kind,
)
from xputriage.grouping.identity import ClassifiedFailure, identify
from xputriage.grouping.same_cause import make_fingerprint
from xputriage.grouping.unknown import classify_unknown, make_no_details_kind
from xputriage.messages.printed_errors import find_printed_errors
from xputriage.messages.tracebacks import NATIVE_START, drop_frames, is_exit_status
from xputriage.model.causes import Error, Failure
from xputriage.model.ids import NodeId
from xputriage.model.results import Suite
from xputriage.model.run import SuiteRun
from xputriage.rules.matching import RuleMatch, RuleSet

# A logger's line prefix may stand before it.
_EXCEPTION = re.compile(r"(?<![\w.'\"(])(?:\w+\.)*[A-Z]\w*(?:Error|Exception)(?:: \S.*|$)", re.M)
_ERROR_LINE = re.compile(r"\b(?:\w*Error|\w+Exception|(?i:(?:fatal )?error|fatal)): \S.*")
_MAX_CHILD_ERRORS = 3


class Classifier:
    """Classifies failures. It loads the rules at the first one, so a green run never does."""

    def __init__(self, load_rules: Callable[[], RuleSet], takes_failures: bool = False) -> None:
        """With `takes_failures` it empties each suite, so that no failure is in memory twice."""
        self._load_rules = load_rules
        self._takes_failures = takes_failures
        # The kinds that follow from a message alone.
        self._kinds_by_message: dict[str, ErrorKind] = {}

    @cached_property
    def rules(self) -> RuleSet:
        return self._load_rules()

    def classify_suite(self, suite_run: SuiteRun) -> list[ClassifiedFailure]:
        """Return one failure for each failing test: its first, holding any others' errors."""
        suite = suite_run.suite
        failures = []
        # The tests of which any error, not just the first, leaves the process broken.
        breaking = []
        for test, test_failures in suite_run.failures.items():
            first, *further = self._classify_distinct(test_failures, test, suite)
            if self._takes_failures:
                suite_run.failures[test] = []
            failures.append(first)
            breaks_process = first.kind.breaks_process
            if further:
                first.failure.further_errors = tuple(map(_make_further_error, further))
                breaks_process |= any(other.kind.breaks_process for other in further)
            if breaks_process:
                breaking.append(test)

        if not suite_run.previous_failure:
            return failures
        leaders = _find_leaders(suite_run.previous_failure, dict.fromkeys(sorted(breaking)))
        for failure, test, kind, *_ in failures:
            # Only a failure whose own error is the lost device follows one.
            if test in leaders and kind.breaks_process:
                failure.follows = str(leaders[test])
        return failures

    def _classify_distinct(
        self, failures: Sequence[Failure], test: NodeId, suite: Suite
    ) -> list[ClassifiedFailure]:
        """Classify the failures of one test, and drop those that repeat an earlier one."""
        if len(failures) == 1:
            return [self._classify(failures[0], test, suite)]
        distinct: dict[tuple[str, str], ClassifiedFailure] = {}
        for failure in [failure for failure in failures if failure.message] or failures:
            classified = self._classify(failure, test, suite)
            # One broad rule can cover errors that a baseline must tell apart.
            fingerprint = make_fingerprint(_make_error(classified))
            distinct.setdefault((classified.kind.ids[-1], fingerprint), classified)
        return list(distinct.values())

    def _classify(self, failure: Failure, test: NodeId, suite: Suite) -> ClassifiedFailure:
        """Return a copy of a failure, with its test and its kind of error filled in."""
        failure = failure.copy()
        failure.id = str(test)
        failure.suite, failure.device, failure.folder = suite.key
        if suite.tests[test.scope][test.name] == "error":
            failure.outcome = "error"

        kind, failure.message = self._find_kind(failure, test)
        failure.evidence = kind.evidence
        failure.facts = kind.facts
        if kind.rule:
            failure.rule = kind.rule.id
            failure.family = kind.rule.family
            failure.category = kind.rule.category
        else:
            failure.category = "other"
        return identify(failure, test, kind)

    def _find_kind(self, failure: Failure, test: NodeId) -> tuple[ErrorKind, str]:
        """Return a failure's kind, and its message with any error of a child process before it."""
        message, output = failure.message, failure.output
        if failure.sick_card:
            return make_unhealthy_gpu_kind(failure.sick_card, message), message
        if failure.has_no_details:
            return make_no_details_kind(test), message
        if not output and message in self._kinds_by_message:
            return self._kinds_by_message[message], message

        def diagnose(error: str, output: str, location: str = "") -> ErrorKind:
            output = output and drop_frames(output)
            match = self.rules.diagnose(error, output, failure.id, failure.suite, failure.device)
            if not match:
                return classify_unknown(error, location, test)
            return _make_matched_kind(match, error, location, test)

        if output and is_exit_status(message):
            printed_errors = "\n".join(find_printed_errors(output, message))
            wrapper = diagnose(message, "")
            return _add_wrapper_ids(diagnose(printed_errors or message, output), wrapper), message

        kind = diagnose(message, output, failure.raised_at)
        if kind.rule and kind.rule.hides_child:
            child_error = self._find_child_error(message, output)
            if child_error:
                if child_error not in message:
                    message = f"{child_error}\n{message}"
                return _add_wrapper_ids(diagnose(child_error, output), kind), message

        depends_on_location = bool(kind.subject_title)
        if not (output or depends_on_location or self.rules.has_conditions):
            self._kinds_by_message[message] = kind
        return kind, message

    def _find_child_error(self, message: str, output: str) -> str:
        """Return the exceptions of a child process that failed, innermost first, or nothing."""
        exceptions = _EXCEPTION.findall(message.partition("\n")[2])
        # Only an exception that ends a traceback was raised; others are talked about.
        for traceback in output.split(NATIVE_START)[1:]:
            exception = _EXCEPTION.search(drop_frames(traceback))
            if exception:
                exceptions.append(exception[0])
        errors = [line for line in dict.fromkeys(exceptions) if not self._is_wrapper(line)]
        if not errors:
            # A program that is not Python leaves a line instead.
            lines = [line for line in _ERROR_LINE.findall(output) if not self._is_wrapper(line)]
            errors = lines[-1:]
        # Where there are more, the earlier ones were handled.
        return "\n".join(errors[-_MAX_CHILD_ERRORS:])

    def _is_wrapper(self, line: str) -> bool:
        """Return whether a line says only that a child process failed."""
        match = self.rules.diagnose(line)
        return match is not None and match.rule.hides_child


def _make_matched_kind(match: RuleMatch, error: str, location: str, test: NodeId) -> ErrorKind:
    """Return the kind of an error that a rule matched. Under a general rule, its words name it."""
    wrapper = None
    if match.wrapper:
        wrapper = _make_matched_kind(match.wrapper, error, location, test)
        error = str(match.wrapper.facts["inner_error"])
    if match.rule.general:
        unknown = classify_unknown(error, location, test)
        return unknown._replace(rule=match.rule, facts=match.facts, wrapper=wrapper)
    kind = make_rule_kind(match.rule, match.group_id, match.evidence, match.facts)
    if wrapper:
        return kind._replace(wrapper=wrapper)
    return kind


def _add_wrapper_ids(kind: ErrorKind, wrapper: ErrorKind) -> ErrorKind:
    """Add the ids of the error that hid this one, so that lists which name it keep matching."""
    return kind._replace(ids=(kind.ids[0], *wrapper.ids, kind.ids[-1]), is_from_child=True)


def _make_error(classified: ClassifiedFailure) -> Error:
    """Return the digest of one of a test's several failures."""
    failure, _, kind, *_ = classified
    # With no output of its own, nothing is known of what it printed.
    printed = find_printed_errors(failure.output, failure.message, failure.statement) or None
    group = kind.make_group(kind.ids[0])
    return group.make_error(
        failure.message,
        failure.evidence,
        failure.location,
        failure.facts,
        printed,
        failure.signature,
    )


def _make_further_error(classified: ClassifiedFailure) -> Error:
    kind = classified.kind
    return replace(_make_error(classified), title=make_error_title(kind), aliases=kind.ids[1:])


def _find_leaders(
    previous_failure: Mapping[NodeId, NodeId], breaking: Collection[NodeId]
) -> dict[NodeId, NodeId]:
    """Map each test that shows a broken process to the first one in that process that did.

    `previous_failure` links the failures of a process into chains, which a passing test ends.
    """
    # For each test visited, the first breaking one at or before it in its chain.
    first_breaking: dict[NodeId, NodeId | None] = {}
    for test in breaking:
        unvisited = []
        while test not in first_breaking:
            first_breaking[test] = None
            unvisited.append(test)
            test = previous_failure.get(test, test)
        leader = first_breaking[test]
        for later_test in reversed(unvisited):
            if leader is None and later_test in breaking:
                leader = later_test
            first_breaking[later_test] = leader

    leaders = {}
    for test in breaking:
        leader = first_breaking[test]
        if leader and leader != test:
            leaders[test] = leader
    return leaders
