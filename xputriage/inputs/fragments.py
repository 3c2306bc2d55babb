"""What a reader makes of one test suite in a report, or of one session in a log."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Literal

from xputriage.messages.tracebacks import condense
from xputriage.model.report import Problem
from xputriage.model.results import FAILING, Outcome
from xputriage.projects.conventions import PLAIN
from xputriage.support import limits
from xputriage.support.text import shorten, strip_colours

# A test's scope (`path.py::Class`) and name.
Key = tuple[str, str]
FailingOutcome = Literal["failed", "error"]

DIED_IN_TEST = "the process died while running this test"
DIED_OUTSIDE_TESTS = "the process died outside any test"
_CRASHED_WORKER = "crashed while running a test"
# Where two inputs hold one result, the greater stands: nothing hides a failure.
_WEIGHT = {"skipped": 0, "xfailed": 1, "passed": 2, "flaky": 3, "error": 4, "failed": 5}


@dataclass(slots=True)
class Fault:
    """One error of one test."""

    source: str
    message: str
    location: str = ""
    environment: dict[str, str] = field(default_factory=dict)
    traceback: str = ""
    output: str = ""
    seconds: float = 0.0

    @property
    def is_crash(self) -> bool:
        return self.message.endswith(_CRASHED_WORKER) or self.message == DIED_IN_TEST


class Keeper:
    """Makes faults, and bounds the memory that a night's tracebacks and output take."""

    _TRACEBACK_ROOM = 24 * limits.MIB
    _EXAMPLE_ROOM = 8 * limits.MIB
    _EXAMPLES = 3
    _OUTPUT_ROOM = 48 * limits.MIB
    _SHORT_OUTPUT = 2 * limits.KIB

    def __init__(self) -> None:
        self._tracebacks = self._outputs = 0
        self._examples: Counter[bytes] = Counter()
        self._texts: dict[str, str] = {}

    @property
    def is_full(self) -> bool:
        """From now on only a few tracebacks of each kind are kept."""
        return self._tracebacks > self._TRACEBACK_ROOM

    def fault(self, source: str, message: str, traceback: str = "") -> Fault:
        raised, location, environment = condense(message, traceback)
        raised = self._texts.setdefault(raised, raised)
        return Fault(source, raised, location, environment, self._traceback(traceback, raised))

    def output(self, text: str) -> str:
        limit = limits.OUTPUT if self._outputs < self._OUTPUT_ROOM else self._SHORT_OUTPUT
        text = strip_colours(shorten(text, limit)).strip()
        if text not in self._texts:
            self._outputs += len(text)
        return self._texts.setdefault(text, text)

    def _traceback(self, text: str, message: str) -> str:
        if self.is_full:
            kind = message[:60].encode("ascii", "ignore").translate(None, b"0123456789")
            seen = self._examples[kind]
            full = self._tracebacks > self._TRACEBACK_ROOM + self._EXAMPLE_ROOM
            if full or seen >= self._EXAMPLES:
                return ""
            self._examples[kind] = seen + 1
        text = strip_colours(shorten(text, limits.TRACEBACK)).strip("\n")
        self._tracebacks += len(text)
        return text


@dataclass(eq=False)
class Fragment:
    source: str
    # These six are as in `Suite`. A reader fills what its file states; placing fills the rest.
    suite: str = ""
    device: str = ""
    folder: str = ""
    project: str = ""
    versions: dict[str, str] = field(default_factory=dict)
    started: str = ""

    tests: dict[str, dict[str, Outcome]] = field(default_factory=dict)
    classnames: dict[str, str] = field(default_factory=dict)
    unnamed: Counter[Outcome] = field(default_factory=Counter)
    failures_only: bool = False
    faults: dict[Key, list[Fault]] = field(default_factory=dict)
    # A failing test to the one that failed before it in its process, with no pass between them.
    after: dict[Key, Key] = field(default_factory=dict)
    problems: list[Problem] = field(default_factory=list)
    # Tells two runs with the same results from two copies of one run.
    stamp: str = ""
    # xputriage wrote the file.
    derived: bool = False

    def outcome(self, key: Key) -> Outcome | None:
        names = self.tests.get(key[0])
        return names.get(key[1]) if names else None

    def record(self, key: Key, outcome: Outcome) -> None:
        names = self.tests.setdefault(key[0], {})
        if _WEIGHT[outcome] >= _WEIGHT[names.get(key[1], "skipped")]:
            names[key[1]] = outcome

    def fail(self, key: Key, outcome: FailingOutcome, fault: Fault) -> None:
        self.record(key, outcome)
        self.faults.setdefault(key, []).append(fault)

    def problem(self, message: str) -> None:
        self.problems.append(Problem(self.source, message))

    def forget_failed_attempts(self) -> None:
        tests = self.tests
        for key in [key for key in self.faults if tests[key[0]].get(key[1]) not in FAILING]:
            del self.faults[key]

    def merge(self, other: "Fragment") -> None:
        """Add another part of the same suite."""
        for scope, names in other.tests.items():
            mine = self.tests.setdefault(scope, names)
            if mine is not names:
                for name, outcome in names.items():
                    self.record((scope, name), outcome)
        for key, faults in other.faults.items():
            if (earlier := self.faults.setdefault(key, faults)) is not faults:
                earlier += faults
        for scope, classname in other.classnames.items():
            self.classnames.setdefault(scope, classname)
        self.after.update(other.after)
        self.project = other.project if self.project == PLAIN else self.project
        self.unnamed += other.unnamed
        self.problems += other.problems
        self.versions = other.versions | self.versions
        self.failures_only = self.failures_only and other.failures_only
        self.started = min(filter(None, (self.started, other.started)), default="")

    def rename_scopes(self, names: dict[str, str]) -> None:
        """Scopes that are not in `names` stay as they are."""
        if all(old == new for old, new in names.items()):
            return

        def renamed(key: Key) -> Key:
            return names.get(key[0], key[0]), key[1]

        tests, faults, self.tests, self.faults = self.tests, self.faults, {}, {}
        for scope, outcomes in tests.items():
            for name, outcome in outcomes.items():
                self.record(renamed((scope, name)), outcome)
        for key, errors in faults.items():
            self.faults.setdefault(renamed(key), []).extend(errors)
        self.classnames = {names.get(s, s): name for s, name in self.classnames.items()}
        self.after = {renamed(key): renamed(before) for key, before in self.after.items()}
