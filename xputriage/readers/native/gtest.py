"""Reads GoogleTest's console output, and the failures that its log and its report share."""

import re
from dataclasses import replace

from xputriage.model.causes import Failure
from xputriage.model.ids import UNNAMED, NodeId
from xputriage.model.results import Outcome
from xputriage.readers.fragments import TextBudget
from xputriage.readers.logs.lines import Excerpt
from xputriage.readers.native.fragment import NativeFragment
from xputriage.util.text import fit_on_line

ENVIRONMENT = f"{UNNAMED}GoogleTest's global environment"
_HEADER = re.compile(r"\[==========\] Running (\d{1,9}) tests? from \d")
OPENING = (
    rf"Running main\(\) from \S|{_HEADER.pattern}|\[ RUN      \] \S+$"
    r"|(?:unknown file|\S{1,500}\.(?:cc|cpp|cxx|cu|h|hpp|mm):\d+): (?:Failure|Skipped)$"
    r"|\[  FAILED  \] (?:\S+\.\S.* \(\d+ ms\)|\d+ tests?, listed below:)$"
    r"|\[==========\] \d+ tests? from \d+ test \w+ ran\.|Repeating all tests \(iteration "
)
# Visual C++ gets `a.cpp(12): error: ` with the message on the same line.
_MESSAGE_START = re.compile(
    r"(?P<location>unknown file|\S.{0,500}?(?::\d+|\(\d+\))): "
    r"(?:(?P<failed>Failure$|(?<=[e)]: )error: ?)|Skipped$|(?<=\): )Skipped)"
)
# It may stand in the middle of a line, since a test's output may lack its last line break.
_TAG = re.compile(
    r"\[( RUN      |       OK |  FAILED  |  SKIPPED |  PASSED  | DISABLED |-{10}|={10})\] (.*)"
)
_RESULT = re.compile(r"([^\s,]+\.[^\s,]+)(?:, where .*?)?(?: \((\d{1,12}) ms\))?")
_TOTAL = re.compile(r"\[={10}\] (\d{1,9}) tests? from \d+ test \w+ ran\.")
_COUNT = re.compile(r"(\d{1,9}) tests?[.,]")
_SUITE = re.compile(r"\d+ tests? from ([^\s,]+)(?:, where .*)?")
_FAILED_SUITE = re.compile(r"(\S+): SetUpTestSuite or TearDownTestSuite")
_OTHER_SUMMARY_LINE = re.compile(r"$| *\d+ FAILED TEST| +YOU HAVE \d+ DISABLED")
_LISTED_SUITE = re.compile(r"[\w/]+\.(?:  # TypeParam = .*)?")
_OUTCOMES: dict[str, Outcome] = {"OK": "passed", "SKIPPED": "skipped", "FAILED": "failed"}


class FixtureFailures:
    """The failures outside any test, in the set-up or tear-down of a suite or the environment."""

    def __init__(self, run: NativeFragment) -> None:
        self._run = run
        # By a suite's name, or `ENVIRONMENT`.
        self.by_owner: dict[str, list[Failure]] = {}
        self._recorded: set[str] = set()

    def add(self, owner: str, failures: list[Failure]) -> None:
        """Keep any failures of a suite or of `ENVIRONMENT`."""
        if failures:
            self.by_owner.setdefault(owner, []).extend(failures)

    def fail_unstarted(self, test: str) -> bool:
        """Fail a test that never started if its set-up failed. Return whether it did."""
        for owner in (test.partition(".")[0], ENVIRONMENT):
            if owner in self.by_owner:
                self._recorded.add(owner)
                self._run.add_failures(test, "error", self.by_owner[owner])
                return True
        return False

    def record_rest(self) -> None:
        """Record those that kept no test from running, as in a tear-down."""
        for owner, failures in self.by_owner.items():
            if owner not in self._recorded:
                name = owner if owner == ENVIRONMENT else f"{owner}.*"
                self._run.add_failures(name, "error", failures)


class GTestConsole:
    """The `NativeConsole` for one program's run. Brief mode shows no test's start, and no pass."""

    def __init__(self, source: str, budget: TextBudget) -> None:
        self._run = NativeFragment(source, runner="gtest", may_be_iteration=True)
        self._budget = budget
        self._fixtures = FixtureFailures(self._run)
        self.has_header = self.has_ended = False
        self._is_listing = self._follows_main = False
        self._running_test = self._suite = ""
        self._planned = self._total = self._result_count = 0
        self._counts: dict[str, int] = {}
        # Since GoogleTest's last line: the output, then each message and its location.
        # A skip's message has no location.
        self._output = Excerpt()
        self._messages: list[tuple[str, Excerpt]] = []
        # Whether no test has started since one failed, and how many were skipped meanwhile.
        self._follows_failure = False
        self._skips_after_failure = 0

    def is_test_output(self, line: str) -> bool:
        return False

    def is_next_run(self, line: str) -> bool:
        # A death test's child says `Running main()` too.
        return self.has_header and _HEADER.match(line) is not None

    def feed(self, line: str) -> bool:
        tag = "] " in line and _TAG.search(line)
        if not tag and self.has_ended:
            return _OTHER_SUMMARY_LINE.match(line) is not None
        if not tag:
            return self._take_output(line)
        if self.has_ended:
            return self._take_summary_line(tag[1].strip(), tag[2])
        if tag.start():
            self._take_output(line[: tag.start()])
        self._follows_main = False
        self._add_tagged_line(tag[0], tag[1].strip(), tag[2])
        return True

    def finish(self) -> NativeFragment | None:
        if self._is_listing:
            return None
        if self._running_test:
            self._run.mark_unfinished(f"It ends in {fit_on_line(self._running_test, 100)}")
            self._crash_running_test()
        elif "PASSED" not in self._counts:
            self._record_missing_summary()
        else:
            self._check_counts()
        self._fixtures.record_rest()
        return self._run

    def _add_tagged_line(self, line: str, kind: str, text: str) -> None:
        header = _HEADER.match(line)
        total = _TOTAL.match(line)
        result = kind in _OUTCOMES and _RESULT.fullmatch(text)
        if kind == "RUN":
            self._leave_test()
            self._running_test = text
        elif kind == "DISABLED":
            self._run.add_test(text, "skipped")
        elif kind.startswith("-"):
            self._leave_test()
            suite = _SUITE.fullmatch(text)
            self._suite = suite[1] if suite else ""
        elif header:
            self._leave_test()
            self.has_header = True
            self._planned = int(header[1])
        elif total:
            self._leave_test()
            self.has_ended = True
            self._total = int(total[1])
            self._run.stamp = text
        elif kind == "FAILED" and _COUNT.match(text):
            self.has_ended = True
            self._take_summary_line(kind, text)
        elif result and self._running_test in ("", result[1]):
            self._end_test(result[1], _OUTCOMES[kind], int(result[2] or 0) / 1000)
        elif result:
            self._take_output(result[1])
        else:
            self._take_output(line)

    def _take_output(self, line: str) -> bool:
        if self._follows_main and _LISTED_SUITE.fullmatch(line):
            self._is_listing = True
            return False
        self._follows_main = line.startswith("Running main() from ") and not self._running_test
        if self._follows_main:
            self._run.may_be_iteration = False
            return True
        start = ": " in line and _MESSAGE_START.match(line)
        if start:
            location = ""
            if start["failed"]:
                location = re.sub(r"\((\d+)\)$", r":\1", start["location"])
            self._messages.append((location, Excerpt()))
            line = line[start.end() :]
        if not self._messages:
            self._output.add(line)
        elif line or not start:
            self._messages[-1][1].add(line)
        return True

    def _pop_failures(self) -> tuple[list[Failure], str]:
        """Return the failures since GoogleTest's last line, and what was printed before them."""
        texts = [f"{location}\n{lines.text()}" for location, lines in self._messages if location]
        source = self._run.source
        failures = [parse_failure(text, source, self._budget) for text in dict.fromkeys(texts)]
        output = self._output.text()
        self._output = Excerpt()
        self._messages = []
        return failures, output

    def _leave_test(self) -> None:
        if self._running_test:
            self._crash_running_test()
        failures, _ = self._pop_failures()
        self._fixtures.add(self._suite or ENVIRONMENT, failures)

    def _end_test(self, name: str, outcome: Outcome, seconds: float) -> None:
        is_unstarted = outcome == "skipped" and not any(lines.text() for _, lines in self._messages)
        failures, output = self._pop_failures()
        self._running_test = ""
        self._result_count += 1
        if outcome == "failed":
            output = self._budget.keep_output(output)
            failures = failures or [Failure(source=self._run.source)]
            failures = [replace(failure, output=output) for failure in failures]
            self._run.add_failures(name, "failed", failures, seconds)
            self._follows_failure = True
            self._skips_after_failure = 0
        elif not is_unstarted:
            self._run.add_test(name, outcome)
            self._follows_failure = False
        elif not self._fixtures.fail_unstarted(name):
            self._run.add_test(name, outcome)
            self._skips_after_failure += 1

    def _pop_crash(self) -> tuple[list[Failure], Failure]:
        last_message = self._messages[-1][1].text() if self._messages else ""
        failures, output = self._pop_failures()
        return failures, self._budget.make_crash(self._run.source, f"{output}\n{last_message}")

    def _crash_running_test(self) -> None:
        failures, crash = self._pop_crash()
        self._run.add_failures(self._running_test, "error", [*failures, crash])
        self._running_test = ""

    def _record_missing_summary(self) -> None:
        failures, crash = self._pop_crash()
        if failures:
            self._run.add_failures(f"{UNNAMED}GoogleTest's last test", "error", failures)
        reason = "It ends before GoogleTest's summary"
        last_line = fit_on_line(crash.output.rpartition("\n")[2], 160)
        if last_line and not self.has_ended:
            reason += f", after '{last_line}'"
        self._run.mark_unfinished(reason)

    def _take_summary_line(self, kind: str, text: str) -> bool:
        if kind not in ("PASSED", "FAILED", "SKIPPED", "DISABLED"):
            return False
        count = _COUNT.match(text)
        suite = _FAILED_SUITE.fullmatch(text)
        result = _RESULT.fullmatch(text)
        if count:
            self._counts[kind] = int(count[1])
        elif suite:
            by_owner = self._fixtures.by_owner
            if suite[1] not in by_owner:
                # Brief mode does not say in which suite a failure was.
                by_owner[suite[1]] = by_owner.pop(ENVIRONMENT, [])
        elif result and not result[2]:
            if kind == "FAILED" and NodeId.parse(result[1]) not in self._run.failures:
                self._run.add_failures(result[1], "failed", [])
        else:
            return kind == "DISABLED"
        return True

    def _check_counts(self) -> None:
        run = self._run
        passed = self._counts["PASSED"]
        skipped = self._counts.get("SKIPPED", 0)
        failed = max(self._counts.get("FAILED", 0), self._total - passed - skipped)
        run.check_count("failure", failed, run.count("failed"))
        # `0 tests, listed below` means that the run failed outside its tests.
        if self._counts.get("FAILED") == 0 and not self._fixtures.by_owner:
            self._fixtures.by_owner[ENVIRONMENT] = []
        if self.has_header:
            run.check_count("test", max(self._planned, self._total), self._result_count)
        else:
            run.apply_total("passed", passed)
            run.apply_total("skipped", skipped)
        if self._follows_failure and self._skips_after_failure:
            run.mark_unfinished("It skips every test after a failure, as --gtest_fail_fast does")


def parse_failure(text: str, source: str, budget: TextBudget) -> Failure:
    """Parse a failure as a report has it: its location, and then its message."""
    location, _, message = text.strip().partition("\n")
    if not re.fullmatch(r"unknown file|.*:\d+", location):
        location = ""
        message = text
    # `FAIL() << "why"` says this first.
    message = message.strip().removeprefix("Failed\n")
    location = location.replace("\\", "/")[-300:].replace("unknown file", "")
    return replace(budget.make_failure(source, message), location=location)


def find_inner_failures(output: str, test: str, source: str, budget: TextBudget) -> list[Failure]:
    """Return the failures in the output of a program that another runner counts as one `test`.

    Each location names the inner test, so that a baseline does not take one for another.
    """
    if "[ RUN      ]" not in output and "[  FAILED  ]" not in output:
        return []
    consoles = [GTestConsole(source, budget)]
    for line in map(str.rstrip, output.split("\n")):
        if consoles[-1].is_next_run(line):
            consoles.append(GTestConsole(source, budget))
        if not consoles[-1].feed(line) and re.match(OPENING, line):
            consoles.append(GTestConsole(source, budget))
            consoles[-1].feed(line)
    inner_failures = []
    for run in filter(None, [console.finish() for console in consoles]):
        for inner_test, failures in run.failures.items():
            suffix = "" if _is_same_test(str(inner_test), test) else f": {inner_test}"
            for failure in failures:
                inner_failures.append(replace(failure, location=failure.location + suffix))
    return inner_failures


def _is_same_test(inner: str, outer: str) -> bool:
    # CMake's gtest_discover_tests writes a type or a value in place of its number.
    words = {word for word in re.findall(r"\w+", inner) if not word.isdecimal()}
    return words <= set(re.findall(r"\w+", outer))
