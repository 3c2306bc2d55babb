"""Reads CTest's console output, and the results that its log and its report share."""

import re
from collections import defaultdict
from dataclasses import replace
from typing import NamedTuple

from xputriage.model.causes import Failure
from xputriage.model.ids import NodeId
from xputriage.readers.fragments import TextBudget
from xputriage.readers.logs.lines import Excerpt
from xputriage.readers.native import gtest
from xputriage.readers.native.fragment import NativeFragment, find_failures
from xputriage.util import limits
from xputriage.util.text import fit_on_line

_HEADER = re.compile(r"Test project ((?:[A-Za-z]:)?[/\\].*)")
_TOTALS = re.compile(r"\d+% tests passed(?:, (\d{1,9}) tests? failed)? out of (\d{1,9})")
_FAILED_LIST = "The following tests FAILED:"
OPENING = rf"{_HEADER.pattern}|{_TOTALS.pattern}|{_FAILED_LIST}| *\d+/\d+ +Test +#\d+: .+? \.\.\."
_START = re.compile(r" +Start +(\d+): (.+)")
_RESULT = re.compile(
    r" *(?:\d+/(\d{1,9}) +)?Test +#(\d+): (.{1,4000}?) \.+ *((?:Passed|[\w ]{0,40}\*\*\*).*)"
)
_TIME = re.compile(r" *(\d+\.\d+) sec$")
# With -V, a test's number precedes each line of its settings and its output.
_VERBOSE = re.compile(r"(\d+):(?: (.*)|$)")
_SETTING = re.compile(
    r"Test command:|Working Directory: |Test timeout computed to be: |Environment variable"
)
_WHY_NOT_RUN = ("Unable to find executable", "Unable to find required", "Failed test dependencies")
_LISTED_TEST = re.compile(r"\s+(\d+) - (.{1,4000}?) \(([^()]*)\)(?: {2,}\S.*)?")
_OTHER_SUMMARY_LINE = re.compile(
    r"$|Total Test time|(?:Label|Subproject) Time Summary:|.* = +[\d.]+ sec\*proc"
    r"|The following tests (?:FAILED|did not run):|Errors while running CTest"
)
# A result's line, the summary and the report each have their own word.
_SIGNALS = {
    "segfault": "SIGSEGV",
    "illegal": "SIGILL",
    "numerical": "SIGFPE",
    "interrupt": "SIGINT",
    "subprocess aborted": "SIGABRT",
    "child aborted": "SIGABRT",
    "subprocess killed": "SIGKILL",
    "child killed": "SIGKILL",
    "subprocess terminated": "SIGTERM",
    "child terminated": "SIGTERM",
    "bus error": "SIGBUS",
}
_OTHER_CRASH = re.compile(r"SIG[A-Z]+|OTHER_FAULT|Other|Exit code 0x\w+")
_NOT_RUN = ("Not Run", "BAD_COMMAND")
_NOT_FAILED = ("Passed", "Skipped", "Disabled", "Not Run (Disabled)")


class _CTestResult(NamedTuple):
    name: str
    status: str
    seconds: float = 0.0


class CTestConsole:
    """The `NativeConsole` for one run of CTest. It knows each test by its number."""

    def __init__(self, source: str, budget: TextBudget) -> None:
        self._run = NativeFragment(source, runner="ctest")
        self._budget = budget
        self.has_header = self.has_ended = False
        self._is_verbose = self._is_listing = False
        self._started: dict[str, str] = {}
        self._results: dict[str, _CTestResult] = {}
        self._outputs: dict[str, Excerpt] = defaultdict(lambda: Excerpt(4 * limits.MIB))
        self._retried: set[str] = set()
        # The test whose output follows its result, and the one whose result has a second line.
        self._quoted_test = self._continued_test = ""
        self._why_not_run = ""
        self._planned = 0
        # How many tests failed, and how many ran.
        self._totals: tuple[int, int] | None = None

    def is_test_output(self, line: str) -> bool:
        return bool(self._quoted_test or (self._is_verbose and _VERBOSE.match(line)))

    def is_next_run(self, line: str) -> bool:
        return bool((self.has_header or self._results) and _HEADER.match(line))

    def feed(self, line: str) -> bool:
        if self.has_ended:
            return self._take_summary_line(line)
        if self._continued_test:
            self._continue_result(line)
        elif not (self._take_verbose_line(line) or self._take_progress_line(line)):
            self._add_other_line(line)
        return True

    def finish(self) -> NativeFragment | None:
        if self._is_listing:
            return None
        for number, (name, status, seconds) in self._results.items():
            if status == "Passed":
                self._run.add_test(name, "flaky" if number in self._retried else "passed")
                continue
            output = self._outputs[number].text()
            if status in _NOT_FAILED:
                add_skip(self._run, name, output, self._budget)
            else:
                add_failure(self._run, name, status, output, seconds, self._budget)
                if not (output or self._is_verbose):
                    self._run.unheard.add(NodeId.parse(name))
        self._check_totals()
        return self._run

    def _take_verbose_line(self, line: str) -> bool:
        verbose = _VERBOSE.match(line)
        if not verbose or verbose[1] not in self._started or self._quoted_test:
            return False
        self._is_verbose = True
        number, text = verbose.groups("")
        if not _SETTING.match(text):
            self._outputs[number].add(text)
        return True

    def _take_progress_line(self, line: str) -> bool:
        start = _START.fullmatch(line)
        result = "#" in line[:40] and _RESULT.fullmatch(line)
        totals = _TOTALS.match(line)
        if not (start or result or totals):
            return False
        self._quoted_test = ""
        if start:
            self._started[start[1]] = start[2]
        elif result:
            self._start_result(*result.groups("0"))
        elif totals:
            self.has_ended = True
            self._totals = (int(totals[1] or 0), int(totals[2]))
        return True

    def _add_other_line(self, line: str) -> None:
        header = _HEADER.match(line)
        if line.startswith(_WHY_NOT_RUN):
            self._why_not_run = line
        elif line == _FAILED_LIST:
            self.has_ended = True
        elif self._quoted_test:
            self._outputs[self._quoted_test].add(line)
        elif header:
            self.has_header = True
            self._run.rootdir = header[1].replace("\\", "/")
        elif line.startswith(("Total Tests: ", "No tests were found")):
            self.has_ended = True
            self._totals = (0, 0)
            self._is_listing = line.startswith("Total")

    def _start_result(self, planned: str, number: str, name: str, text: str) -> None:
        self._planned = max(self._planned, int(planned))
        if number in self._results and self._results[number].status != "Passed":
            self._retried.add(number)
            if not self._is_verbose:
                self._outputs.pop(number, None)
        self._results[number] = _CTestResult(self._started.get(number, name), "")
        self._continued_test = number
        self._continue_result(text)

    def _continue_result(self, line: str) -> None:
        number = self._continued_test
        name, text, seconds = self._results[number]
        time = _TIME.search(line[-40:])
        if time:
            seconds = float(time[1])
            line = line.removesuffix(time[0])
        text = f"{text} {line}"
        # A regular expression that decided the result comes with a line break of its own.
        if not time and "Regex=[" in text and len(text) < limits.KIB:
            self._results[number] = _CTestResult(name, text)
            return
        status = _parse_status(text)
        self._results[number] = _CTestResult(name, status, seconds)
        if status in _NOT_RUN:
            self._outputs[number].add(self._why_not_run)
        elif status == "Passed":
            self._outputs.pop(number, None)
        elif status not in _NOT_FAILED and not self._is_verbose:
            self._quoted_test = number
        self._continued_test = self._why_not_run = ""

    def _take_summary_line(self, line: str) -> bool:
        listed = _LISTED_TEST.fullmatch(line)
        if listed:
            self._results.setdefault(listed[1], _CTestResult(listed[2], listed[3]))
        elif line.startswith("Total Test time"):
            self._run.stamp = line
        return bool(listed or _OTHER_SUMMARY_LINE.match(line))

    def _check_totals(self) -> None:
        run = self._run
        if self._totals is None:
            running = [name for key, name in self._started.items() if key not in self._results]
            if running:
                run.mark_unfinished(f"CTest ends in {fit_on_line(', '.join(running), 200)}")
            else:
                run.mark_unfinished("CTest ends before its summary")
            return
        failed, total = self._totals
        statuses = [result.status for result in self._results.values()]
        if not (total or statuses):
            message = "CTest found no test. Check its folder and what it selects."
            run.add_problem("no-results", message)
        run.check_count("failure", failed, sum(status not in _NOT_FAILED for status in statuses))
        expected = max(self._planned, total)
        if not self.has_header:
            shown = sum("Disabled" not in status for status in statuses)
            run.apply_total("passed", total - shown + statuses.count("Passed"))
        elif len(statuses) < expected:
            run.mark_unfinished(f"CTest shows {len(statuses):,} of {expected:,} results")


def _parse_status(text: str) -> str:
    status = re.sub(r"\*\*\*(?:Exception:|Failed +(?=\S))?", "", text).strip()
    if "***Exception" in text and not _find_signal(status):
        return "OTHER_FAULT"
    if status.startswith("Passed"):
        return "Passed"
    return status


def _find_signal(status: str) -> str | None:
    if _OTHER_CRASH.fullmatch(status):
        return status
    return _SIGNALS.get(status.lower())


def add_failure(
    run: NativeFragment, name: str, status: str, output: str, seconds: float, budget: TextBudget
) -> None:
    """Record a failed test. `status` is CTest's word for how it ended; older reports have none."""
    source = run.source
    status = " ".join(status.split())
    failures = gtest.find_inner_failures(output, name, source, budget)
    signal = _find_signal(status)
    if signal or status == "Timeout":
        run.stopped.add(NodeId.parse(name))
        # Where a program died, only the output of its last test is about that.
        crashes = (failure for failure in failures if failure.crashed)
        last = next(crashes, Failure(output=output))
        if signal:
            crash_output = f"{last.output}\nThe process was killed by {signal}."
            ending = budget.make_crash(source, crash_output)
        else:
            last_output = budget.keep_output(last.output)
            ending = Failure(source=source, message="***Timeout", output=last_output)
        failures = [failure for failure in failures if not failure.crashed]
        failures.append(replace(ending, location=last.location))
    elif "regular expression" in status:
        failures = failures or find_failures(output, source, budget)
        message = f"{status.replace(' ]', ']')}\n{failures[0].message}".strip()
        failures[0] = replace(failures[0], message=message)
    elif output.strip():
        failures = failures or find_failures(output, source, budget)
    elif status == "Failed":
        failures = [Failure(source=source)]
    else:
        failures = [Failure(source=source, message=status)]
    is_error = status in _NOT_RUN or failures[0].crashed
    run.add_failures(name, "error" if is_error else "failed", failures, seconds)


def add_skip(run: NativeFragment, name: str, output: str, budget: TextBudget) -> None:
    """Record a skip, or the failed set-up that gtest_discover_tests took for one."""
    failures = gtest.find_inner_failures(output, name, run.source, budget)
    # A program that exits with SKIP_RETURN_CODE looks as if it had crashed.
    failures = [failure for failure in failures if not failure.crashed]
    if failures:
        run.add_failures(name, "error", failures)
    else:
        run.add_test(name, "skipped")
