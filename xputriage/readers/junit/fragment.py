"""One `<testsuite>`: the ids of its cases, and what can be concluded once it has ended."""

import math
import re
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import chain, pairwise
from typing import NamedTuple

from xputriage.model import benchmarks
from xputriage.model.ids import NodeId, make_module_scope, parse_classname, parse_unittest_id
from xputriage.model.problems import Problem
from xputriage.model.report import MISSING_RESULTS
from xputriage.model.results import OTHER_RUNNER, PASSING, Outcome
from xputriage.readers import native
from xputriage.readers.fragments import Fragment
from xputriage.util.regex import compile_lazily
from xputriage.util.text import format_count

# unittest-xml-reporting takes unittest's descriptions for names.
_SUBTEST = compile_lazily(r"(test\S*) (?:\[.*\]|(?:\[.*\] )?\((?:\w+=.*|<subtest>)\))", re.S)
_FIXTURE = compile_lazily(r"((?:setUp|tearDown)(?:Class|Module)) \(([\w.]+)\)")
# These show that pytest wrote a suite, even if `junit_suite_name` has renamed it.
_PYTEST_ATTRIBUTES = "name errors failures skipped tests time timestamp hostname"
# A classname and a name, as Python's conventions have them and Java's, Go's and Rust's do not.
_PYTHON_TEST = compile_lazily(
    r"(?:[\w/-]*\.)*"
    r"(?:(?:test_[\w-]*|[\w-]+_test)(?:\.\w+)* (?:test|$)|(?:Test\w*|tests\.\w+) test_)"
)
# The properties of a suite in our own report that are fields of a `Fragment`.
_SUITE_FIELDS = {
    "device": "device",
    "xputriage.os": "os",
    "xputriage.runner": "runner",
    "xputriage.folder": "folder",
}


class Scope(NamedTuple):
    """A file or class, and the outcomes of its tests by name."""

    name: str
    outcomes: dict[str, Outcome]


@dataclass(eq=False, repr=False)
class JUnitFragment(Fragment):
    """A suite of a report. Its own fields serve only the reading of that report."""

    header: dict[str, str] = field(default_factory=dict)
    # By `classname`, or by `file` and `classname` where the scope depends on both.
    scopes: dict[str | tuple[str, str], Scope] = field(default_factory=dict)
    # The `time` of each named case. A case's position is the length of this list after it.
    times: list[str] = field(default_factory=list)
    failure_count: int = 0
    # The failures that the header counts as skipped.
    not_started: int = 0
    # The position and id of each failure, and of the skips that directly follow one.
    non_passing: list[tuple[int, NodeId]] = field(default_factory=list)
    # pytest leaves a case with no name for a crashed attempt, and for an interruption.
    nameless: list[int] = field(default_factory=list)
    after_nameless: list[NodeId] = field(default_factory=list)
    passed_twice: list[NodeId] = field(default_factory=list)
    has_suites: bool = False
    has_inner_problems: bool = False
    has_python_files: bool = False
    # The header's counts are off, though by nothing that shows a loss.
    is_miscounted: bool = False
    # The header counts more tests than there are cases.
    lacks_cases: bool = False
    # Attempts that crashed and were run again, where the report does not show of which tests.
    untraced_attempts: int = 0

    @property
    def is_from_pytest(self) -> bool:
        return self.header.get("name") == "pytest"

    @property
    def lone_failure(self) -> NodeId | None:
        """The suite's only test, if that has failed."""
        if len(self.times) != 1:
            return None
        return next(iter(self.failures), None)

    def locate_case(self, attributes: dict[str, str]) -> tuple[Scope, str]:
        """Return the scope and the name of the test that a `<testcase>` is about."""
        classname = attributes.get("classname", "")
        name = attributes.get("name", "")
        scope = self.scopes.get(classname)
        if "name" not in attributes or not (scope or name):
            return Scope("", {}), ""
        if scope is None:
            scope, name = self._locate_in_new_class(classname, name, attributes.get("file", ""))
        if " " in name and not (self.is_from_pytest or self.is_derived):
            subtest = _SUBTEST.fullmatch(name)
            if subtest:
                name = subtest[1]
        return scope, name

    def _locate_in_new_class(self, classname: str, name: str, file: str) -> tuple[Scope, str]:
        if self.runner in native.RUNNERS or self.runner == benchmarks.RUNNER:
            # Our own report has their ids as they are.
            return self.add_scope(classname, classname), name
        self.has_python_files |= file.endswith(".py")
        test = _parse_setup_failure(classname, name, file)
        if test:
            return Scope(test.scope, self.tests.setdefault(test.scope, {})), test.name
        if name.endswith((".txt", ".rst", ".md")) and f".{classname}".endswith(f".{name}"):
            doctest_path = classname.removesuffix(name).replace(".", "/") + name
            return self.add_scope(doctest_path, classname), name
        if classname == name and not name.startswith("test"):
            # CTest repeats the name, which is no Python module.
            classname = ""
        elif not classname and "." in name and "[" not in name and " " not in name:
            return self.add_module(name), ""
        key: str | tuple[str, str] = (file, classname)
        if classname and ("." in classname or not file):
            key = classname
        if key not in self.scopes:
            self.scopes[key] = self.add_scope(self._parse_scope(classname, file), classname)
        return self.scopes[key], name

    def _parse_scope(self, classname: str, file: str) -> str:
        scope = classname
        if not file or file.endswith(".py"):
            scope = parse_classname(classname, file)
        # PyTorch's run_test.py splits the classname, and drops its leading `test.`.
        is_split = file and "." not in classname and parse_classname(classname) != scope
        if is_split and self.is_from_pytest and not scope.startswith(("test/", "third_party/")):
            return f"test/{scope}"
        return scope

    def add_scope(self, scope: str, classname: str) -> Scope:
        """Return a scope, which is added if it is new."""
        self.classnames.setdefault(scope, classname)
        return Scope(scope, self.tests.setdefault(scope, {}))

    def add_module(self, dotted_name: str) -> Scope:
        """Return the scope of a module that has a result of its own."""
        return self.add_scope(make_module_scope(dotted_name), dotted_name)

    def note_failure(self, test: NodeId) -> None:
        """Count a failure of the current case, and note its position."""
        self.failure_count += 1
        self.non_passing.append((len(self.times), test))

    def note_skip(self, scope: str, name: str) -> None:
        """Note the position of a skipped case, unless a test has passed since the last failure."""
        position = len(self.times)
        if self.non_passing and self.non_passing[-1][0] >= position - 1:
            self.non_passing.append((position, NodeId(scope, name)))
        else:
            self.non_passing.clear()

    def add_property(self, name: str, value: str) -> None:
        """Restore what xputriage's own merged report says of a suite."""
        if name == "xputriage":
            self.is_derived = True
            self.suite = self.header.get("name", "")
        elif name == "xputriage.problem":
            source, _, message = value.partition(": ")
            self.problems.append(Problem(source, message))
        elif self.is_derived and name in _SUITE_FIELDS:
            setattr(self, _SUITE_FIELDS[name], value)
        elif self.is_derived and name.startswith("version."):
            self.versions[name.removeprefix("version.")] = value
        elif self.is_derived and name == "xputriage.failures_only":
            self.failures_only = True

    def conclude(self, is_whole: bool, is_repaired: bool) -> None:
        """Check the suite against its header, and infer what the order of its cases shows."""
        self.started = self.stamp = self.header.get("timestamp", "")[:40]
        self.seconds = parse_seconds(self.header.get("time", ""))
        if is_whole:
            self._check_header(is_repaired)
        self._infer_retries()
        self.forget_failed_attempts()
        if self.is_derived:
            self.unnamed.update(self.tests.pop(parse_classname("xputriage.unnamed"), {}).values())
            if self.suite == MISSING_RESULTS:
                self.tests = {}
                self.failures = {}
        elif is_whole:
            self._link_last_failures()
            if self._may_have_stopped_early():
                self.open_ended.add(self.source)
        self.tests = {scope: outcomes for scope, outcomes in self.tests.items() if outcomes}
        self.classnames = {
            scope: classname for scope, classname in self.classnames.items() if scope in self.tests
        }
        self.scopes.clear()
        self.times.clear()
        self.non_passing.clear()
        if self.tests and not (self.is_derived or self._has_python_tests()):
            self.runner = OTHER_RUNNER

    def _check_header(self, is_repaired: bool) -> None:
        failures = self._get_count("failures") + self._get_count("errors") + self.not_started
        tests = self._get_count("tests")
        cases = len(self.times) + len(self.nameless)
        self.lacks_cases = tests > cases and not self.has_suites
        if failures > self.failure_count and not self.has_inner_problems:
            self.add_problem(
                "damaged",
                f"Its header counts {format_count(failures, 'failure')}, but it holds "
                f"{self.failure_count:,}. Get the report again, or give the run's log too.",
            )
        elif self.lacks_cases and (is_repaired or not cases):
            self.add_problem(
                "damaged",
                f"Its header counts {format_count(tests, 'test')}, but {cases:,} could be read. "
                "Get the report again.",
            )
        elif tests and not self.has_suites:
            self.is_miscounted = tests > cases + self.failure_count or failures < len(self.failures)

    def _get_count(self, attribute: str) -> int:
        text = self.header.get(attribute, "")
        if text.isdecimal() and len(text) < 12:
            return int(text)
        return 0

    def _infer_retries(self) -> None:
        retried: list[NodeId] = []
        if self.nameless and self.nameless[-1] == len(self.times):
            self.add_problem(
                "unfinished", "The run was interrupted, so tests have no result. See its log."
            )
        elif self.nameless and self._is_parallel():
            self.untraced_attempts = len(self.nameless)
        else:
            retried += self.after_nameless
        # The header counts a test that was repeated each time, and one that was retried once.
        if self._get_count("tests") != len(self.times):
            retried += self.passed_twice
        for test in retried:
            if self.get_outcome(test) == "passed":
                self.record_outcome(test, "flaky")

    def _link_last_failures(self) -> None:
        """Chain the failures after which nothing passed. Only these surely shared a process."""
        chained: list[NodeId] = []
        expected_position = len(self.times)
        for position, test in reversed(self.non_passing):
            if position < expected_position or self.get_outcome(test) in PASSING:
                break
            expected_position = position - 1
            if test in self.failures and test not in chained[-1:]:
                chained.append(test)
        if len(chained) > 1 and not (self._has_crash() or self.nameless or self._is_parallel()):
            self.previous_failure = dict(pairwise(chained))

    def _may_have_stopped_early(self) -> bool:
        if not self.failures or not self.is_from_pytest:
            return False
        # `-x` ends a run at a failure. Under xdist, other workers' results follow it.
        for position, test in self.non_passing[-2:]:
            if position == len(self.times) and test in self.failures:
                return True
        return self._has_crash() or self._is_parallel()

    def _has_crash(self) -> bool:
        return any(failure.crashed for failure in chain.from_iterable(self.failures.values()))

    def _is_parallel(self) -> bool:
        total = sum(map(parse_seconds, self.times))
        return self.seconds > 0 and total > 1.02 * self.seconds + 0.05

    def _has_python_tests(self) -> bool:
        """Return whether pytest can run its tests, as it can unittest's."""
        has_pytest_header = self.is_from_pytest or " ".join(self.header) == _PYTEST_ATTRIBUTES
        if has_pytest_header or self.has_python_files:
            return True
        failures = chain.from_iterable(self.failures.values())
        if any(".py:" in failure.location for failure in failures):
            return True
        for scope, outcomes in self.tests.items():
            classname = self.classnames.get(scope, "")
            if any(_PYTHON_TEST.match(f"{classname} {name}") for name in outcomes):
                return True
        return False


def _parse_setup_failure(classname: str, name: str, file: str) -> NodeId | None:
    """Return what failed, if the case is one of unittest's fixtures or imports."""
    fixture = _FIXTURE.fullmatch(name)
    if fixture:
        return parse_unittest_id(fixture[1], fixture[2], file)
    if classname.endswith("_FailedTest"):
        return parse_unittest_id(name, classname)
    return None


@lru_cache(maxsize=8192)
def parse_seconds(text: str) -> float:
    """Parse a `time` attribute. Anything but a positive number gives 0."""
    # Some runners write thousands with a comma, and some locales the decimal point.
    if "." in text:
        text = text.replace(",", "")
    try:
        seconds = float(text.replace(",", "."))
    except ValueError:
        return 0.0
    if 0 < seconds < math.inf:
        return seconds
    return 0.0
