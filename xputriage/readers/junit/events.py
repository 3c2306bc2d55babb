"""Turns JUnit's elements into one outcome for each test."""

from dataclasses import replace
from xml.parsers.expat import XMLParserType

from xputriage.model import benchmarks
from xputriage.model.ids import INTERNAL_ERROR, UNNAMED, NodeId
from xputriage.model.results import FAILING, Outcome
from xputriage.readers import native
from xputriage.readers.fragments import FailingOutcome, TextBudget
from xputriage.readers.junit.fragment import JUnitFragment, seconds
from xputriage.util import limits
from xputriage.util.text import shorten

RESULTS: dict[str, FailingOutcome] = {"failure": "failed", "error": "error"}
SPECIAL_MESSAGES = _NOT_COLLECTED, _INTERNAL = "collection failure", "internal error"
_OUTPUTS = ("system-out", "system-err")
# PyTorch's and Surefire's failed attempts.
_ATTEMPTS = ("rerun", "flakyFailure", "flakyError")
# The properties of our own reports that are fields of a `Failure`.
_KEPT_FIELDS = {"xputriage.fact.sick_card": "sick_card", "xputriage.reported_as": "reported_as"}


class RefusedXmlError(Exception):
    pass


class JUnitEvents:
    def __init__(
        self,
        source: str,
        budget: TextBudget,
        parser: XMLParserType | None = None,
        repaired: bool = False,
    ) -> None:
        self._source, self._budget, self._parser, self._repaired = source, budget, parser, repaired
        self._suite = JUnitFragment(source)
        self._open_suites: list[JUnitFragment] = []
        self._fragments: list[JUnitFragment] = []
        self._depth = 0
        # The open test case: its attributes, its scope's outcomes, and its earlier outcome.
        self._case: dict[str, str] | None = None
        self._scope = self._name = ""
        self._names: dict[str, Outcome] = {}
        self._earlier: Outcome | None = None
        self._follows_nameless = False
        # Whether `end` has more to do than to count.
        self._busy = self._implies_failure = False
        # Its errors, by test and position.
        self._failures: list[tuple[NodeId, int]] = []
        self._outputs: list[str] = []
        # The element whose text is being collected.
        self._reading: tuple[str, dict[str, str], int] | None = None
        self._text: list[str] = []

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        self._depth += 1
        if self._depth > limits.XML_DEPTH:
            raise RefusedXmlError(f"its elements nest more than {limits.XML_DEPTH} deep")
        if tag != "testcase":
            self._start_other(tag, attributes)
            return
        if self._busy:
            self._end_case()
        suite = self._suite
        self._case = attributes
        try:
            self._scope, names = suite.scopes[attributes["classname"]]
            name = attributes["name"]
        except KeyError:
            names, name = self._place(attributes)
        if " " in name:
            name = suite.without_subtest(name)
        self._names, self._name = names, name
        suite.times.append(attributes.get("time", ""))
        self._earlier = earlier = names.get(name)
        if earlier is None:
            names[name] = "passed"
        # A retried attempt is never written as a failure, so a later pass ends none.
        elif earlier == "passed":
            suite.passed_twice.append(NodeId(self._scope, name))
        if self._follows_nameless:
            self._note_nameless()
        if "status" in attributes:
            self._note_status(attributes["status"].lower())

    def end(self, tag: str) -> None:
        self._depth -= 1
        if self._busy:
            if self._reading and self._reading[2] > self._depth:
                self._end_text()
            if tag == "testcase":
                self._end_case()
        if tag == "testcase":
            self._case = None
        elif tag == "testsuite":
            self._end_suite(whole=True)

    @property
    def is_between_cases(self) -> bool:
        return self._depth > 0 and self._case is None and not self._busy

    @property
    def awaits_name(self) -> bool:
        """Whether the next case follows one that had no name."""
        return self._follows_nameless

    @property
    def suite(self) -> JUnitFragment:
        return self._suite

    def text(self, text: str) -> None:
        if self._reading:
            self._text.append(text)

    def bound_text(self) -> None:
        """Keep only the ends of a long text that is still being read."""
        if sum(map(len, self._text)) > 2 * limits.TEXT:
            self._text[:] = [shorten("".join(self._text), limits.TEXT)]

    def abandon_case(self) -> None:
        """The open case was cut: a failure in it stands, but it has not passed."""
        if self._reading:
            self._end_text()
        if self._case is not None and not self._failures:
            self._names.pop(self._name, None)
            if self._earlier:
                self._names[self._name] = self._earlier
        self._end_case()
        self._case = None

    def finish(self, damage: str) -> list[JUnitFragment]:
        self.abandon_case()
        while self._open_suites:
            self._end_suite(whole=False)
        outermost = self._suite
        outermost.conclude(whole=not damage, repaired=self._repaired)
        if damage:
            outermost.add_problem("damaged", damage)
        if outermost.tests or outermost.problems or not self._fragments:
            self._fragments.append(outermost)
        return self._fragments

    def _place(self, attributes: dict[str, str]) -> tuple[dict[str, Outcome], str]:
        suite = self._suite
        classname, name = attributes.get("classname", ""), attributes.get("name", "")
        file = attributes.get("file", "")
        if not name:
            self._follows_nameless, self._scope = True, ""
            return {}, ""
        if suite.runner in native.RUNNERS or suite.runner == benchmarks.RUNNER:
            # Our own report has their ids as they are.
            self._scope = classname
            suite.classnames.setdefault(classname, classname)
            return suite.tests.setdefault(classname, {}), name
        suite.has_python_files |= file.endswith(".py")
        if special := suite.special_case(classname, name, file):
            self._scope, name = special
            return suite.tests.setdefault(self._scope, {}), name
        if classname == name and not name.startswith("test"):
            # ctest repeats the name, which is no Python module.
            classname = ""
        elif not classname and "." in name and "[" not in name and " " not in name:
            self._scope, names = suite.add_module(name)
            return names, ""
        # Only a scope that depends on the classname alone may be found under it.
        label = (
            classname if classname and ("." in classname or not file) else f"{file}\0{classname}"
        )
        if label not in suite.scopes:
            suite.scopes[label] = suite.add_scope(classname, file)
        self._scope, names = suite.scopes[label]
        return names, name

    def _note_nameless(self) -> None:
        """pytest leaves an element with no name for a crashed attempt, and for an interruption."""
        suite = self._suite
        if self._scope or self._name:
            self._follows_nameless = False
            suite.after_nameless.append(NodeId(self._scope, self._name))
        else:
            suite.times.pop()
            suite.nameless.append(len(suite.times))

    def _note_status(self, status: str) -> None:
        """Some runners state a result in an attribute alone."""
        if status in ("notrun", "skipped", "disabled"):
            self._skip("skipped")
        elif status.startswith(("fail", "error")):
            self._busy = self._implies_failure = True

    def _start_other(self, tag: str, attributes: dict[str, str]) -> None:
        if tag == "skipped":
            if self._case is not None and _could_not_start(self._case, attributes):
                self._busy = True
                self._suite.not_started += 1
                self._fail("error", attributes["message"], "")
            elif self._case is not None and not self._failures:
                self._skip("xfailed" if attributes.get("type") == "pytest.xfail" else "skipped")
        elif tag == "testsuite":
            self._suite.has_suites = True
            self._open_suites.append(self._suite)
            self._suite = JUnitFragment(self._source, header=attributes)
        elif self._reading:
            return
        elif tag in RESULTS or (
            tag in _OUTPUTS and (self._case is not None or self._lone_failure())
        ):
            self._busy, self._reading = True, (tag, attributes, self._depth)
            if self._parser:
                self._parser.CharacterDataHandler = self._text.append
        elif tag in _ATTEMPTS:
            self._mark_flaky()
        elif tag in ("rerunFailure", "rerunError"):
            self._note_status("failed")
        elif tag == "property":
            self._property(attributes.get("name", ""), attributes.get("value", ""))
        elif tag == "testsuites" and not self._open_suites and not self._suite.has_suites:
            self._suite.header = attributes

    def _lone_failure(self) -> NodeId | None:
        """The output of a suite with one test is that test's. Bazel puts a test's log there."""
        suite = self._suite
        return next(iter(suite.failures), None) if len(suite.times) == 1 else None

    def _skip(self, outcome: Outcome) -> None:
        self._names[self._name] = self._earlier if self._earlier in FAILING else outcome
        self._suite.note_skip(self._scope, self._name)

    def _mark_flaky(self) -> None:
        if self._case is not None and self._names.get(self._name) == "passed":
            self._names[self._name] = "flaky"

    def _property(self, name: str, value: str) -> None:
        if self._case is None:
            self._suite.add_property(name, value)
        elif name in _KEPT_FIELDS and self._suite.is_derived:
            self._case[_KEPT_FIELDS[name]] = value
        elif name == "xputriage.outcome" and value == "flaky":
            self._mark_flaky()
        elif (
            name == "xputriage.id"
            and self._suite.is_derived
            and not (self._earlier or self._failures)
        ):
            classname = self._suite.classnames.get(self._scope, "")
            self._names.pop(self._name, None)
            self._scope, self._name = NodeId.parse(value)
            self._suite.classnames.setdefault(self._scope, classname)
            self._names = self._suite.tests.setdefault(self._scope, {})
            self._names.setdefault(self._name, "passed")

    def _end_text(self) -> None:
        assert self._reading
        tag, attributes, _ = self._reading
        self._reading = None
        if self._parser:
            self._parser.CharacterDataHandler = None
        text = "".join(self._text)
        self._text.clear()
        if tag in _OUTPUTS and self._case is None:
            if test := self._lone_failure():
                self._suite.add_output(test, 0, self._budget.keep_output(text))
            return
        if tag in _OUTPUTS:
            self._outputs.append(text)
            return
        message, kind = attributes.get("message", ""), attributes.get("type")
        if self._implies_failure and not text.strip() and message in ("", "Failed"):
            # CTest says no more than this, so the error is what the test printed.
            return
        if (
            kind
            and kind.endswith(("Error", "Exception"))
            and kind not in message
            and kind not in text
        ):
            message = f"{kind}: {message}"
        self._fail(RESULTS[tag], message, text)

    def _fail(self, outcome: FailingOutcome, message: str, text: str) -> None:
        suite = self._suite
        time = seconds(self._case.get("time", "")) if self._case else 0.0
        if self._case is None or not (self._scope or self._name):
            self._scope, self._name = "", f"{UNNAMED}{suite.failing_elements + 1}"
        elif message == _NOT_COLLECTED and not self._scope:
            self._names.pop(self._name, None)
            self._scope, self._name = suite.add_module(self._name)[0], ""
        elif message == _INTERNAL:
            if self._name == "internal":
                self._names.pop(self._name, None)
                self._scope, self._name = INTERNAL_ERROR
            suite.add_problem(
                "unfinished", "pytest stopped with an internal error, so tests may not have run."
            )
        key = NodeId(self._scope, self._name)
        failure = self._budget.make_failure(self._source, message, text, time)
        if suite.is_derived and self._case:
            card, word = self._case.get("sick_card", ""), self._case.get("reported_as", "")
            failure = replace(failure, sick_card=card, reported_as=word)
        suite.record_failure(key, "failed" if self._earlier == "failed" else outcome, failure)
        suite.note_failure(key)
        self._failures.append((key, len(suite.failures[key]) - 1))

    def _end_case(self) -> None:
        if self._implies_failure and not self._failures:
            self._fail("failed", "", "\n".join(self._outputs))
        if self._failures and self._outputs:
            output = self._budget.keep_output("\n".join(self._outputs))
            for key, position in self._failures:
                self._suite.add_output(key, position, output)
        self._busy = self._implies_failure = False
        self._failures.clear()
        self._outputs.clear()

    def _end_suite(self, whole: bool) -> None:
        if self._open_suites:
            suite, self._suite = self._suite, self._open_suites.pop()
            self._follows_nameless = False
            suite.conclude(whole, self._repaired)
            self._suite.failing_elements += suite.failing_elements
            self._suite.inner_problems |= bool(suite.problems) or suite.inner_problems
            if suite.tests or suite.problems or not suite.has_suites:
                self._fragments.append(suite)


def _could_not_start(case: dict[str, str], skipped: dict[str, str]) -> bool:
    """CTest writes a test whose program or fixture is missing as a skip, yet fails the run."""
    reason = skipped.get("message", "")
    intended = not reason or reason.startswith(("SKIP_", "Disabled"))
    return case.get("status") == "notrun" and not intended
