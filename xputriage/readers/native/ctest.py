"""CTest's console output, and what a failure in it or in its report comes to."""

import re
from collections import defaultdict
from dataclasses import replace
from typing import NamedTuple

from xputriage.model.causes import Failure
from xputriage.model.ids import NodeId
from xputriage.readers.fragments import TextBudget
from xputriage.readers.logs.lines import Excerpt
from xputriage.readers.native.fragment import NativeFragment, death, failures_in
from xputriage.readers.native.gtest import failures_within
from xputriage.util import limits
from xputriage.util.text import fit_on_line

HEADER = r"Test project ((?:[A-Za-z]:)?[/\\].*)"
_CLOSING = r"\d+% tests passed(?:, (\d{1,9}) tests? failed)? out of (\d{1,9})"
_RESULT = r" *(?:\d+/(\d{1,9}) +)?Test +#(\d+): (.{1,4000}?) \.+ *((?:Passed|[\w ]{0,40}\*\*\*).*)"
OPENING = rf"{HEADER}|{_CLOSING}|The following tests FAILED:| *\d+/\d+ +Test +#\d+: .+? \.\.\."
_HEADER_LINE, _CLOSING_LINE, _RESULT_LINE = map(re.compile, (HEADER, _CLOSING, _RESULT))
_START = re.compile(r" +Start +(\d+): (.+)")
_VERBOSE = re.compile(r"(\d+):(?: (.*)|$)")
_SETTING = re.compile(
    r"Test command:|Working Directory: |Test timeout computed to be: |Environment variable"
)
_WHY_NOT_RUN = ("Unable to find executable", "Unable to find required", "Failed test dependencies")
_TIME = re.compile(r" *(\d+\.\d+) sec$")
_LISTED = re.compile(r"\s+(\d+) - (.{1,4000}?) \(([^()]*)\)(?: {2,}\S.*)?")
_AFTERWORD = re.compile(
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
_OTHER_DEATH = re.compile(r"SIG[A-Z]+|OTHER_FAULT|Other|Exit code 0x\w+")
_NOT_RUN = ("Not Run", "BAD_COMMAND")
_MOST_OUTPUT = 4 * limits.MIB


def add_failure(
    run: NativeFragment, name: str, status: str, printed: str, seconds: float, budget: TextBudget
) -> None:
    """`status` is CTest's word for how the test ended, which older reports leave out."""
    source, status = run.source, " ".join(status.split())
    inner = failures_within(printed, name, source, budget)
    signal = _SIGNALS.get(status.lower()) or (status if _OTHER_DEATH.fullmatch(status) else "")
    checked = [failure for failure in inner if not failure.crashed]
    # Where a program died, only its last test's words are about that.
    last = next(
        (failure for failure in inner if failure.crashed), Failure(source=source, output=printed)
    )
    if signal or status == "Timeout":
        run.stopped.add(NodeId.parse(name))
        end = Failure(source=source, message="***Timeout", output=budget.keep_output(last.output))
        end = death(last.output, f"was killed by {signal}", source, budget) if signal else end
        failures = [*checked, replace(end, location=last.location)]
    elif "regular expression" in status:
        first, *rest = inner or failures_in(printed, source, budget)
        message = f"{status.replace(' ]', ']')}\n{first.message}".strip()
        failures = [replace(first, message=message), *rest]
    elif inner or printed.strip():
        failures = inner or failures_in(printed, source, budget)
    else:
        failures = [Failure(source=source, message="" if status == "Failed" else status)]
    is_error = status in _NOT_RUN or failures[0].crashed
    run.add_failure(name, "error" if is_error else "failed", failures, seconds)


def add_skip(run: NativeFragment, name: str, printed: str, budget: TextBudget) -> None:
    """gtest_discover_tests takes any skip for the result, even one that a failed set-up caused."""
    failures = failures_within(printed, name, run.source, budget)
    # A program that leaves with SKIP_RETURN_CODE looks as if it had died.
    if failed := [failure for failure in failures if not failure.crashed]:
        run.add_failure(name, "error", failed)
    else:
        run.add(name, "skipped")


class _Result(NamedTuple):
    name: str
    status: str
    seconds: float = 0.0


class Console:
    def __init__(self, source: str, budget: TextBudget) -> None:
        self.fragment, self._budget = NativeFragment(source, runner="ctest"), budget
        self.is_headed = self.has_ended = False
        # By the test's number.
        self._started: dict[str, str] = {}
        self._results: dict[str, _Result] = {}
        self._outputs: dict[str, Excerpt] = defaultdict(lambda: Excerpt(_MOST_OUTPUT))
        self._retried: set[str] = set()
        # The test whose output follows its result, and the one whose result has a second line.
        self._quoted = self._broken = ""
        self._why_not_run = ""
        self._planned = 0
        self._counts: tuple[int, int] | None = None
        self._is_verbose = self._only_lists = False

    def is_quoting(self, line: str) -> bool:
        return bool(self._quoted) or (self._is_verbose and _VERBOSE.match(line) is not None)

    def starts_anew(self, line: str) -> bool:
        return bool(self.is_headed or self._results) and _HEADER_LINE.match(line) is not None

    def feed(self, line: str) -> bool:
        if self.has_ended:
            return self._summary(line)
        if self._broken:
            self._continue_result(line)
        elif (verbose := _VERBOSE.match(line)) and verbose[1] in self._started and not self._quoted:
            self._is_verbose = True
            if not _SETTING.match(verbose[2] or ""):
                self._outputs[verbose[1]].add(verbose[2] or "")
        elif start := _START.fullmatch(line):
            self._started[start[1]], self._quoted = start[2], ""
        elif result := _RESULT_LINE.fullmatch(line) if "#" in line[:40] else None:
            self._result(result)
        elif closing := _CLOSING_LINE.match(line):
            self.has_ended, self._counts = True, (int(closing[1] or 0), int(closing[2]))
            self._quoted = ""
        elif line.startswith(_WHY_NOT_RUN):
            self._why_not_run = line
        elif line == "The following tests FAILED:":
            self.has_ended = True
        elif self._quoted:
            self._outputs[self._quoted].add(line)
        else:
            self._remark(line)
        return True

    def _remark(self, line: str) -> None:
        if header := _HEADER_LINE.match(line):
            self.is_headed, self.fragment.rootdir = True, header[1].replace("\\", "/")
        elif line.startswith(("Total Tests: ", "No tests were found")):
            self.has_ended, self._counts = True, (0, 0)
            self._only_lists = line.startswith("Total")

    def _result(self, found: re.Match[str]) -> None:
        planned, number, name, text = found.groups()
        self._planned = max(self._planned, int(planned or 0))
        earlier = self._results.get(number)
        self._results[number] = _Result(self._started.get(number, name), "")
        if earlier and earlier.status != "Passed":
            self._retried.add(number)
            if not self._is_verbose:
                self._outputs.pop(number, None)
        self._broken, self._quoted = number, ""
        self._continue_result(text)

    def _continue_result(self, line: str) -> None:
        """A regular expression that decided the result comes with an end of line of its own."""
        number, time = self._broken, _TIME.search(line[-40:])
        name, text, _ = self._results[number]
        text = f"{text} {line.removesuffix(time[0]) if time else line}"
        if not time and "Regex=[" in text and len(text) < limits.KIB:
            self._results[number] = _Result(name, text)
            return
        status = re.sub(r"\*\*\*(?:Exception:|Failed +(?=\S))?", "", text).strip()
        if "***Exception" in text and status.lower() not in _SIGNALS:
            status = status if _OTHER_DEATH.fullmatch(status) else "OTHER_FAULT"
        status = "Passed" if status.startswith("Passed") else status
        self._results[number] = _Result(name, status, float(time[1]) if time else 0.0)
        self._broken = ""
        if status in _NOT_RUN:
            self._outputs[number].add(self._why_not_run)
        elif status == "Passed":
            self._outputs.pop(number, None)
        elif _has_failed(status) and not self._is_verbose:
            self._quoted = number
        self._why_not_run = ""

    def _summary(self, line: str) -> bool:
        if listed := _LISTED.fullmatch(line):
            self._results.setdefault(listed[1], _Result(listed[2], listed[3]))
        elif line.startswith("Total Test time"):
            self.fragment.stamp = line
        return bool(listed or _AFTERWORD.match(line))

    def finish(self) -> NativeFragment | None:
        run, results = self.fragment, self._results
        if self._only_lists:
            return None
        for number, (name, status, seconds) in results.items():
            if _has_failed(status):
                printed = self._outputs[number].text()
                add_failure(run, name, status, printed, seconds, self._budget)
                if not (printed or self._is_verbose):
                    run.unheard.add(NodeId.parse(name))
            elif status == "Passed":
                run.add(name, "flaky" if number in self._retried else "passed")
            else:
                add_skip(run, name, self._outputs[number].text(), self._budget)
        self._check_counts()
        return run

    def _check_counts(self) -> None:
        run, statuses = self.fragment, [result.status for result in self._results.values()]
        if self._counts is None:
            running = [name for n, name in self._started.items() if n not in self._results]
            where = (
                f"in {fit_on_line(', '.join(running), 200)}" if running else "before its summary"
            )
            run.cut_short(f"CTest ends {where}")
            return
        failed, total = self._counts
        if not (total or statuses):
            run.add_problem(
                "no-results", "CTest found no test. Check its folder and what it selects."
            )
        run.check_count("failure", failed, sum(map(_has_failed, statuses)))
        if not self.is_headed:
            counted = sum("Disabled" not in status for status in statuses)
            run.count_unnamed("passed", total - counted + statuses.count("Passed"))
        elif len(statuses) < max(self._planned, total):
            run.cut_short(f"CTest shows {len(statuses):,} of {max(self._planned, total):,} results")


def _has_failed(status: str) -> bool:
    return status not in ("Passed", "Skipped", "Disabled", "Not Run (Disabled)")
