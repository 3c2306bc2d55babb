"""One `<testsuite>` while it is read, and what can be concluded once it has ended."""

import math
import re
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import pairwise

from xputriage.model.ids import NodeId, make_module_scope, parse_classname, parse_unittest_id
from xputriage.model.problems import Problem
from xputriage.model.report import MISSING_RESULTS
from xputriage.model.results import OTHER_RUNNER, PASSING, Outcome
from xputriage.readers.fragments import Fragment
from xputriage.util.text import format_count

_UNNAMED = "xputriage.unnamed"
# unittest-xml-reporting takes unittest's descriptions for names.
_SUBTEST = re.compile(r"(test\S*) (?:\[.*\]|(?:\[.*\] )?\((?:\w+=.*|<subtest>)\))", re.S)
# `junit_suite_name` gives it another name.
_PYTESTS_HEADER = "name errors failures skipped tests time timestamp hostname"
# A classname and a name, as Python's conventions have them and Java's, Go's and Rust's do not.
_PYTHON_TEST = re.compile(
    r"(?:[\w/-]*\.)*"
    r"(?:(?:test_[\w-]*|[\w-]+_test)(?:\.\w+)* (?:test|$)|(?:Test\w*|tests\.\w+) test_)"
)
_FIXTURE = re.compile(r"((?:setUp|tearDown)(?:Class|Module)) \(([\w.]+)\)")


@lru_cache(maxsize=8192)
def seconds(text: str) -> float:
    """Some runners write thousands with a comma, and some locales the decimal point."""
    try:
        value = float(text.replace(",", "" if "." in text else ".") if "," in text else text)
    except ValueError:
        return 0.0
    return value if 0 < value < math.inf else 0.0


@dataclass(eq=False, repr=False)
class JUnitFragment(Fragment):
    """Its own fields serve only the reading of its report."""

    header: dict[str, str] = field(default_factory=dict)
    # A `classname`, with its `file` where it has one, to its scope and that scope's tests.
    scopes: dict[str, tuple[str, dict[str, Outcome]]] = field(default_factory=dict)
    # Each named `<testcase>`'s `time`, in order.
    times: list[str] = field(default_factory=list)
    failing_elements: int = 0
    # Those of them that the header counts as skipped.
    not_started: int = 0
    # The place in `times` and the key of each element that did not pass; skips count once a
    # failure has been seen.
    trail: list[tuple[int, NodeId]] = field(default_factory=list)
    # How many named elements stood before each nameless one.
    nameless: list[int] = field(default_factory=list)
    after_nameless: list[NodeId] = field(default_factory=list)
    has_suites: bool = False
    has_python_files: bool = False
    inner_problems: bool = False
    # Tests that have an element with no failure, and then another.
    passed_twice: list[NodeId] = field(default_factory=list)
    # How far the header's count of tests is from what the suite holds.
    miscount: int = 0
    # The header counts more tests than there are elements.
    is_short: bool = False
    # Attempts that crashed and were run again, where the report does not show of which tests.
    untraced_attempts: int = 0

    @property
    def is_pytests(self) -> bool:
        return self.header.get("name") == "pytest"

    def without_subtest(self, name: str) -> str:
        subtest = None if self.is_pytests or self.is_derived else _SUBTEST.fullmatch(name)
        return subtest[1] if subtest else name

    def special_case(self, classname: str, name: str, file: str) -> NodeId | None:
        """Return what failed, where the case is no test of a Python file."""
        if fixture := _FIXTURE.fullmatch(name):
            return parse_unittest_id(fixture[1], fixture[2], file)
        if classname.endswith("_FailedTest"):
            return parse_unittest_id(name, classname)
        if name.endswith((".txt", ".rst", ".md")) and f".{classname}".endswith(f".{name}"):
            # A doctest.
            path = classname.removesuffix(name).replace(".", "/") + name
            self.classnames.setdefault(path, classname)
            return NodeId(path, name)
        return None

    def add_scope(self, classname: str, file: str) -> tuple[str, dict[str, Outcome]]:
        scope = parse_classname(classname, file)
        if file and not file.endswith(".py"):
            scope = classname
        rewritten = file and "." not in classname and parse_classname(classname) != scope
        if rewritten and self.is_pytests:
            # PyTorch's run_test.py splits the classname, and drops its leading `test.`.
            scope = scope if scope.startswith(("test/", "third_party/")) else f"test/{scope}"
        self.classnames.setdefault(scope, classname)
        return scope, self.tests.setdefault(scope, {})

    def add_module(self, dotted: str) -> tuple[str, dict[str, Outcome]]:
        scope = make_module_scope(dotted)
        self.classnames.setdefault(scope, dotted)
        return scope, self.tests.setdefault(scope, {})

    def note_failure(self, key: NodeId) -> None:
        self.failing_elements += 1
        self.trail.append((len(self.times), key))

    def note_skip(self, scope: str, name: str) -> None:
        place = len(self.times)
        if self.trail and self.trail[-1][0] >= place - 1:
            self.trail.append((place, NodeId(scope, name)))
        else:
            self.trail.clear()

    def add_property(self, name: str, value: str) -> None:
        """Take back what xputriage's own merged report says of a suite."""
        if name == "xputriage":
            self.is_derived, self.suite = True, self.header.get("name", "")
        elif self.is_derived and name == "device":
            self.device = value
        elif self.is_derived and name.startswith("version."):
            self.versions[name.removeprefix("version.")] = value
        elif self.is_derived and name == "xputriage.os":
            self.os = value
        elif self.is_derived and name == "xputriage.runner":
            self.runner = value
        elif self.is_derived and name == "xputriage.folder":
            self.folder = value
        elif self.is_derived and name == "xputriage.failures_only":
            self.failures_only = True
        elif name == "xputriage.problem":
            source, _, message = value.partition(": ")
            self.problems.append(Problem(source, message))

    def conclude(self, whole: bool, repaired: bool) -> None:
        self.started = self.stamp = self.header.get("timestamp", "")[:40]
        self.seconds = seconds(self.header.get("time", ""))
        if whole:
            self._check_header(repaired)
        if self.nameless and self.nameless[-1] == len(self.times):
            self.add_problem(
                "unfinished", "The run was interrupted, so tests have no result. See its log."
            )
        elif self.nameless and self._ran_in_parallel():
            self.untraced_attempts = len(self.nameless)
        else:
            for key in self.after_nameless:
                if self.get_outcome(key) == "passed":
                    self.record_outcome(key, "flaky")
        # The header counts a test that was repeated each time, and one that was retried once.
        for key in self.passed_twice if self._count("tests") != len(self.times) else ():
            if self.get_outcome(key) == "passed":
                self.record_outcome(key, "flaky")
        self.forget_failed_attempts()
        if whole and not self.is_derived:
            self._link_last_failures()
            if self._may_have_stopped():
                self.open_ended.add(self.source)
        if self.is_derived:
            self._restore_derived()
        self.tests = {scope: names for scope, names in self.tests.items() if names}
        self.classnames = {s: name for s, name in self.classnames.items() if s in self.tests}
        self.scopes, self.times, self.trail = {}, [], []
        if self.tests and not (self.is_derived or self._shows_python()):
            self.runner = OTHER_RUNNER

    def _shows_python(self) -> bool:
        """Whether pytest can run its tests, as it can unittest's. Any runner may write JUnit."""
        if self.is_pytests or self.has_python_files or " ".join(self.header) == _PYTESTS_HEADER:
            return True
        if any(
            ".py:" in failure.location
            for failures in self.failures.values()
            for failure in failures
        ):
            return True
        names = ((self.classnames.get(s, ""), name) for s, ns in self.tests.items() for name in ns)
        return any(_PYTHON_TEST.match(f"{classname} {name}") for classname, name in names)

    def _count(self, attribute: str) -> int:
        text = self.header.get(attribute, "")
        return int(text) if text.isdecimal() and len(text) < 12 else 0

    def _check_header(self, repaired: bool) -> None:
        failures = self._count("failures") + self._count("errors") + self.not_started
        tests, held = self._count("tests"), len(self.times) + len(self.nameless)
        self.is_short = tests > held and not self.has_suites
        if failures > self.failing_elements and not self.inner_problems:
            self.add_problem(
                "damaged",
                f"Its header counts {format_count(failures, 'failure')}, but it holds "
                f"{self.failing_elements:,}. Get the report again, or give the run's log too.",
            )
        elif self.has_suites:
            return
        elif tests > held and (repaired or not held):
            self.add_problem(
                "damaged",
                f"Its header counts {format_count(tests, 'test')}, but {held:,} could be read. "
                "Get the report again.",
            )
        elif tests > held + self.failing_elements or failures < len(self.failures) * bool(tests):
            self.miscount = max(abs(tests - held), 1)

    def _may_have_stopped(self) -> bool:
        """`-x` ends a run at a failure; under xdist, other workers' results follow it."""
        if not self.failures or not self.is_pytests:
            return False
        if any(place == len(self.times) and key in self.failures for place, key in self.trail[-2:]):
            return True
        return self._has_crash() or self._ran_in_parallel()

    def _has_crash(self) -> bool:
        return any(failure.crashed for failures in self.failures.values() for failure in failures)

    def _ran_in_parallel(self) -> bool:
        wall = self.seconds
        return bool(wall) and sum(map(seconds, self.times)) > 1.02 * wall + 0.05

    def _link_last_failures(self) -> None:
        """XML names no process. Order shows one only where nothing passed from a failure on."""
        last: list[NodeId] = []
        expected = len(self.times)
        for position, key in reversed(self.trail):
            if position < expected or self.get_outcome(key) in PASSING:
                break
            expected = position - 1
            if key in self.failures and key not in last[-1:]:
                last.append(key)
        if len(last) > 1 and not (self._has_crash() or self.nameless or self._ran_in_parallel()):
            self.previous_failure = dict(pairwise(last))

    def _restore_derived(self) -> None:
        self.unnamed.update(self.tests.pop(parse_classname(_UNNAMED), {}).values())
        if self.suite == MISSING_RESULTS:
            self.tests, self.failures = {}, {}
