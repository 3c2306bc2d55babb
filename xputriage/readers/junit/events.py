"""Turns JUnit's elements into one outcome for each test."""

from dataclasses import replace
from typing import NamedTuple
from xml.parsers.expat import XMLParserType

from xputriage.model.ids import INTERNAL_ERROR, UNNAMED, NodeId
from xputriage.model.results import FAILING, Outcome
from xputriage.readers import native
from xputriage.readers.fragments import FailingOutcome, TextBudget
from xputriage.readers.junit.fragment import JUnitFragment, parse_seconds
from xputriage.util import limits
from xputriage.util.text import shorten

_COLLECTION_FAILURE = "collection failure"
_INTERNAL_FAILURE = "internal error"
# pytest gives these to a case that is no test.
SPECIAL_MESSAGES = (_COLLECTION_FAILURE, _INTERNAL_FAILURE)
_FAILURE_TAGS: dict[str, FailingOutcome] = {"failure": "failed", "error": "error"}
# Parsed together, failures take a quarter less time: the code stays in the CPU's caches.
_FAILURES_AT_ONCE = 100
_OUTPUT_TAGS = ("system-out", "system-err")
# PyTorch's and Surefire's failed attempts.
_ATTEMPT_TAGS = ("rerun", "flakyFailure", "flakyError")
# The properties of our own reports that are fields of a `Failure`.
_FAILURE_FIELDS = {"xputriage.fact.sick_card": "sick_card", "xputriage.reported_as": "reported_as"}


class RefusedXmlError(Exception):
    """The XML is of a kind that no test runner writes, and that could exhaust the machine."""


class FailureElement(NamedTuple):
    """The `<failure>` or `<error>` of a plain case, and what the case printed."""

    tag: str
    message: str
    text: str
    outputs: list[str]


class JUnitHandler:
    """The `XmlHandler` for any runner's JUnit. It asks `parser` only for the text that it keeps."""

    def __init__(
        self,
        source: str,
        budget: TextBudget,
        parser: XMLParserType | None = None,
        is_repaired: bool = False,
    ) -> None:
        self._source = source
        self._budget = budget
        self._parser = parser
        self._is_repaired = is_repaired
        self._depth = 0
        self.suite = JUnitFragment(source)
        self._outer_suites: list[JUnitFragment] = []
        self._fragments: list[JUnitFragment] = []
        # The open test case: its attributes, its id, and the outcomes of its scope.
        self._case: dict[str, str] | None = None
        self._scope = self._name = ""
        self._outcomes: dict[str, Outcome] = {}
        self._earlier_outcome: Outcome | None = None
        self._follows_nameless = False
        # Whether it has a failure or output to record when it ends. Most cases have neither.
        self._has_details = False
        self._has_failed_status = False
        # Its failures, by test and position.
        self._failures: list[tuple[NodeId, int]] = []
        self._outputs: list[str] = []
        # The tag, attributes and depth of the element whose text is being collected.
        self._text_element: tuple[str, dict[str, str], int] | None = None
        self._text: list[str] = []
        # The test, time and element of each plain failure that is still to be parsed.
        self._unparsed: list[tuple[NodeId, str, FailureElement]] = []

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        self._depth += 1
        if self._depth > limits.XML_DEPTH:
            raise RefusedXmlError(f"its elements nest more than {limits.XML_DEPTH} deep")
        if tag == "testcase":
            self._start_case(attributes)
        elif tag == "skipped":
            self._start_skip(attributes)
        elif tag == "testsuite":
            self.suite.has_suites = True
            self._outer_suites.append(self.suite)
            self.suite = JUnitFragment(self._source, header=attributes)
        elif not self._text_element:
            self._start_detail(tag, attributes)

    def add_text(self, text: str) -> None:
        if self._text_element:
            self._text.append(text)

    def end(self, tag: str) -> None:
        self._depth -= 1
        if self._text_element and self._text_element[2] > self._depth:
            self._end_text()
        if tag == "testcase":
            if self._has_details:
                self._record_details()
            self._case = None
        elif tag == "testsuite" and self._outer_suites:
            self._end_suite(is_whole=True)

    def abandon_case(self) -> None:
        if self._text_element:
            self._end_text()
        if self._case is not None and not self._failures:
            self._outcomes.pop(self._name, None)
            if self._earlier_outcome:
                self._outcomes[self._name] = self._earlier_outcome
        self._record_details()
        self._case = None

    def finish(self, damage: str = "") -> list[JUnitFragment]:
        self.abandon_case()
        while self._outer_suites:
            self._end_suite(is_whole=False)
        self.suite.conclude(is_whole=not damage, is_repaired=self._is_repaired)
        if damage:
            self.suite.add_problem("damaged", damage)
        if self.suite.tests or self.suite.problems or not self._fragments:
            self._fragments.append(self.suite)
        return self._fragments

    def shorten_text(self) -> None:
        """Keep only the ends of a long text that is still being read."""
        if sum(map(len, self._text)) > 2 * limits.TEXT:
            self._text[:] = [shorten("".join(self._text), limits.TEXT)]

    # The shortcut records plain cases through these six, in place of their events.

    @property
    def is_between_cases(self) -> bool:
        return self._depth > 0 and self._case is None and not self._has_details

    def enter_class(self, classname: str, file: str | None) -> bool:
        """Choose the class of the next plain cases. Return False if the next needs events."""
        scope = self.suite.scopes.get(classname)
        if file and scope is None:
            scope = self.suite.scopes.get((file, classname))
        if scope is None or self._follows_nameless:
            return False
        self._scope, self._outcomes = scope
        return True

    def add_plain_case(self, name: str, time: str, outcome: Outcome) -> bool:
        """Record a test of the chosen class. Return False for a repeat, which needs events."""
        if name in self._outcomes:
            return False
        self._outcomes[name] = outcome
        self.suite.times.append(time)
        if outcome != "passed" and self.suite.non_passing:
            self.suite.note_skip(self._scope, name)
        return True

    def add_plain_run(self, names: list[str], times: list[str], outcomes: list[Outcome]) -> bool:
        """Record tests of the chosen class that did not fail. Return False if order matters."""
        # After a pass, it is of no interest which skips followed a failure.
        if "passed" not in outcomes:
            return False
        recorded = self._outcomes
        earlier_count = len(recorded)
        list(map(recorded.setdefault, names, outcomes))
        if len(recorded) < earlier_count + len(names):
            # A test is repeated.
            while len(recorded) > earlier_count:
                recorded.popitem()
            return False
        self.suite.times += times
        return True

    def fail_plain_case(self, name: str, element: FailureElement) -> None:
        """Record the failure of the plain case that was just added."""
        test = NodeId(self._scope, name)
        self._outcomes[name] = _FAILURE_TAGS[element.tag]
        self.suite.note_failure(test)
        self._unparsed.append((test, self.suite.times[-1], element))
        if len(self._unparsed) >= _FAILURES_AT_ONCE:
            self.finish_plain_cases()

    def finish_plain_cases(self) -> None:
        """Complete the plain cases so far. This must come before any further event."""
        for test, time, (_, message, text, outputs) in self._unparsed:
            failure = self._budget.make_failure(self._source, message, text, parse_seconds(time))
            if outputs:
                failure.output = self._budget.keep_output("\n".join(outputs))
            self.suite.failures[test] = [failure]
        self._unparsed.clear()

    def _start_case(self, attributes: dict[str, str]) -> None:
        if self._has_details:
            self._record_details()
        suite = self.suite
        self._case = attributes
        (self._scope, self._outcomes), name = suite.locate_case(attributes)
        self._name = name
        self._earlier_outcome = self._outcomes.get(name)
        self._outcomes.setdefault(name, "passed")
        # A retried attempt is never written as a failure, so a later pass cancels none.
        if self._earlier_outcome == "passed":
            suite.passed_twice.append(NodeId(self._scope, name))
        if self._scope or name:
            suite.times.append(attributes.get("time", ""))
            if self._follows_nameless:
                suite.after_nameless.append(NodeId(self._scope, name))
            self._follows_nameless = False
        else:
            suite.nameless.append(len(suite.times))
            self._follows_nameless = True
        # Some runners give a result in this attribute alone.
        status = attributes.get("status", "").lower()
        if status in ("notrun", "skipped", "disabled"):
            self._record_skip("skipped")
        elif status.startswith(("fail", "error")):
            self._has_details = self._has_failed_status = True

    def _start_skip(self, attributes: dict[str, str]) -> None:
        if self._case is None:
            return
        reason = attributes.get("message", "")
        if self._case.get("status") == "notrun" and native.is_failure_to_start(reason):
            self.suite.not_started += 1
            self._record_failure("error", reason, "")
        elif not self._failures:
            self._record_skip("xfailed" if attributes.get("type") == "pytest.xfail" else "skipped")

    def _start_detail(self, tag: str, attributes: dict[str, str]) -> None:
        is_output = tag in _OUTPUT_TAGS and (self._case is not None or self.suite.lone_failure)
        if tag in _FAILURE_TAGS or is_output:
            self._has_details = True
            self._text_element = (tag, attributes, self._depth)
            if self._parser:
                self._parser.CharacterDataHandler = self._text.append
        elif tag in _ATTEMPT_TAGS:
            self._mark_flaky()
        elif tag in ("rerunFailure", "rerunError"):
            self._has_details = self._has_failed_status = True
        elif tag == "property":
            self._add_property(attributes.get("name", ""), attributes.get("value", ""))
        elif tag == "testsuites" and not self._outer_suites and not self.suite.has_suites:
            self.suite.header = attributes

    def _add_property(self, name: str, value: str) -> None:
        suite = self.suite
        is_first_result = not (self._earlier_outcome or self._failures)
        if self._case is None:
            suite.add_property(name, value)
        elif name in _FAILURE_FIELDS and suite.is_derived:
            self._case[_FAILURE_FIELDS[name]] = value
        elif name == "xputriage.outcome" and value == "flaky":
            self._mark_flaky()
        elif name == "xputriage.id" and suite.is_derived and is_first_result:
            classname = suite.classnames.get(self._scope, "")
            self._rename_case(NodeId.parse(value))
            self._outcomes = suite.add_scope(self._scope, classname).outcomes
            self._outcomes.setdefault(self._name, "passed")

    def _rename_case(self, test: NodeId) -> None:
        self._outcomes.pop(self._name, None)
        self._scope, self._name = test

    def _mark_flaky(self) -> None:
        if self._case is not None and self._outcomes.get(self._name) == "passed":
            self._outcomes[self._name] = "flaky"

    def _record_skip(self, outcome: Outcome) -> None:
        if self._earlier_outcome in FAILING:
            outcome = self._earlier_outcome
        self._outcomes[self._name] = outcome
        self.suite.note_skip(self._scope, self._name)

    def _end_text(self) -> None:
        assert self._text_element
        tag, attributes, _ = self._text_element
        self._text_element = None
        if self._parser:
            self._parser.CharacterDataHandler = None
        text = "".join(self._text)
        self._text.clear()
        if tag in _FAILURE_TAGS:
            message = attributes.get("message", "")
            if self._has_failed_status and not text.strip() and message in ("", "Failed"):
                # CTest says no more than this, so the error is what the test printed.
                return
            kind = attributes.get("type", "")
            if kind.endswith(("Error", "Exception")) and kind not in message and kind not in text:
                message = f"{kind}: {message}"
            self._record_failure(_FAILURE_TAGS[tag], message, text)
        elif self._case is not None:
            self._outputs.append(text)
        elif self.suite.lone_failure:
            # Bazel puts a test's log in the output of a suite that has only that test.
            self.suite.add_output(self.suite.lone_failure, 0, self._budget.keep_output(text))

    def _record_failure(self, outcome: FailingOutcome, message: str, text: str) -> None:
        suite = self.suite
        if self._case is None or not (self._scope or self._name):
            self._scope = ""
            self._name = f"{UNNAMED}{suite.failure_count + 1}"
        elif message == _COLLECTION_FAILURE and not self._scope:
            self._rename_case(NodeId(suite.add_module(self._name).name, ""))
        elif message == _INTERNAL_FAILURE:
            if self._name == "internal":
                self._rename_case(INTERNAL_ERROR)
            suite.add_problem(
                "unfinished", "pytest stopped with an internal error, so tests may not have run."
            )
        case = self._case or {}
        seconds = parse_seconds(case.get("time", ""))
        failure = self._budget.make_failure(self._source, message, text, seconds)
        if suite.is_derived:
            sick_card = case.get("sick_card", "")
            failure = replace(failure, sick_card=sick_card, reported_as=case.get("reported_as", ""))
        if self._earlier_outcome == "failed":
            outcome = "failed"
        test = NodeId(self._scope, self._name)
        suite.record_failure(test, outcome, failure)
        suite.note_failure(test)
        self._has_details = True
        self._failures.append((test, len(suite.failures[test]) - 1))

    def _record_details(self) -> None:
        if self._has_failed_status and not self._failures:
            self._record_failure("failed", "", "\n".join(self._outputs))
        if self._failures and self._outputs:
            output = self._budget.keep_output("\n".join(self._outputs))
            for test, position in self._failures:
                self.suite.add_output(test, position, output)
        self._has_details = self._has_failed_status = False
        self._failures.clear()
        self._outputs.clear()

    def _end_suite(self, is_whole: bool) -> None:
        inner = self.suite
        inner.conclude(is_whole, self._is_repaired)
        if inner.tests or inner.problems or not inner.has_suites:
            self._fragments.append(inner)
        self.suite = self._outer_suites.pop()
        self.suite.failure_count += inner.failure_count
        self.suite.has_inner_problems |= bool(inner.problems) or inner.has_inner_problems
        self._follows_nameless = False
