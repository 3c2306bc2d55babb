"""Reads lit's console output, and the text about a failed test that its log and report share."""

import re
from collections import Counter
from dataclasses import replace
from itertools import pairwise

from xputriage.messages.status_codes import describe_status
from xputriage.model.causes import Failure
from xputriage.model.ids import NodeId
from xputriage.model.lit_names import format_xml_name, is_shard
from xputriage.model.results import FAILING, Outcome
from xputriage.readers.fragments import TextBudget
from xputriage.readers.logs.lines import Excerpt
from xputriage.readers.native import gtest
from xputriage.readers.native.fragment import NativeFragment, find_failures
from xputriage.util import limits

# A result's code, the summary's label for it, and its outcome.
_CODES: tuple[tuple[str, str, Outcome], ...] = (
    ("PASS", "Passed", "passed"),
    ("FLAKYPASS", "Passed With Retry", "flaky"),
    ("FIXED", "Passed After Update", "flaky"),
    ("XFAIL", "Expectedly Failed", "xfailed"),
    ("UNSUPPORTED", "Unsupported", "skipped"),
    ("SKIPPED", "Skipped", "skipped"),
    ("FAIL", "Failed", "failed"),
    ("XPASS", "Unexpectedly Passed", "failed"),
    ("TIMEOUT", "Timed Out", "failed"),
    ("UNRESOLVED", "Unresolved", "error"),
)
_OUTCOMES = {code: outcome for code, _, outcome in _CODES}
_CODES_BY_LABEL = {label: code for code, label, _ in _CODES}
# What a code says where the log does not show the test's output.
_MESSAGES = {"XPASS": "Unexpected success", "TIMEOUT": "Reached timeout"}

_HEADER = re.compile(
    r"-- Testing: (\d{1,9})(?: of \d+)? tests, (?:\d+ (?:workers|threads)|single process) --"
)
_RESULT = re.compile(
    r"([A-Z][A-Z_]+): ([^:]{1,200} :: .{1,1000}) \(\d+ of (\d{1,9})(?:, \d+ of \d+ attempts)?\)$"
)
OPENING = rf"{_HEADER.pattern}|{_RESULT.pattern}|(?:{'|'.join(_CODES_BY_LABEL)}) Tests \(\d+\):$"
_LIST_TITLE = re.compile(r"([A-Z][\w ]{0,40}) Tests \(\d+\):$")
_COUNT = re.compile(r"  ([A-Z][\w ]{0,40}?) *: +(\d{1,9})(?: \([\d.]+%\))?")
_STOPPED = re.compile(r"(?:reached [a-z ]+|interrupted by user)(?=, skipping remaining tests)")
_STARS = "*" * 20

_EXIT_CODE = re.compile(r"^Exit Code: (-?\d{1,12})$", re.M)
_TIMEOUT = re.compile(r"^(?:Timeout: )?(Reached timeout of [\d.]+ seconds)$", re.M)
_SECTION = re.compile(r"^Command Output \(std(?:out|err)\):\n--\n", re.M)
# lit's own shell, from version 18 and before it.
_COMMAND = re.compile(r'^(?:# executed command: |\$ ").*\n', re.M)
_STATUS = re.compile(r"^(?:# )?error: command failed with exit status: (-?\w{1,12})$", re.M)
_NUMBER = re.compile(r"-?[1-9]\d*|0x[0-9a-fA-F]+")
_OLD_NOTE = re.compile(r"^(?:# command (?:output|stderr):|note: command had no output.*)\n", re.M)
_ERROR_STREAM = re.compile(r"^# (?:\.---)?command stderr.*\n", re.M)
# An external shell traces each line.
_RUN_LINE = re.compile(r"^.*\bRUN: at line \d+.*\n", re.M)
_TRACE = re.compile(r"^\++ .*\n", re.M)
_GTEST_SCRIPT = re.compile(r"^Script:\n--\n.* --gtest_filter=(\S+)\n--\n", re.M)
_GTEST_LOCATION = re.compile(r"^(?:unknown file|\S[^\n]{0,500}:\d+)$", re.M)
_SHARD_END = re.compile(r"^--\nexit: (-?\d{1,12})\n--", re.M)
# What a shell returns for SIGILL, SIGABRT, SIGBUS, SIGFPE, SIGKILL and SIGSEGV.
_SHELL_CRASH_STATUSES = (132, 134, 135, 136, 137, 139)
_SIGPIPE = 13


class LitConsole:
    """The `NativeConsole` for one run of lit."""

    def __init__(self, source: str, budget: TextBudget) -> None:
        self._run = NativeFragment(source, runner="lit")
        self._budget = budget
        self.has_header = self.has_ended = False
        # The code of each test, as its result gave it and as the summary lists it.
        self._results: dict[str, str] = {}
        self._listed: dict[str, str] = {}
        self._counts: Counter[str] = Counter()
        self._last_test = self._list_code = ""
        self._output: Excerpt | None = None
        self._tests_with_output: set[str] = set()
        self._planned = self._discovered = 0

    def is_test_output(self, line: str) -> bool:
        return self._output is not None

    def is_next_run(self, line: str) -> bool:
        return bool((self.has_header or self._results) and _HEADER.match(line))

    def feed(self, line: str) -> bool:
        if self.has_ended:
            return self._take_summary_line(line)
        if self._output is None:
            self._add_lit_line(line)
        elif line == _STARS:
            self._end_output()
        else:
            self._output.add(line)
        return True

    def finish(self) -> NativeFragment:
        run = self._run
        self._end_output()
        failure_count = sum(count for code, count in self._counts.items() if _is_failing(code))
        failing = {name for name, code in self._listed.items() if _is_failing(code)}
        # A program of GoogleTest runs as shards, but is listed as the tests in them.
        results = {
            name: code
            for name, code in self._results.items()
            if code != "PASS" or not is_shard(name)
        }
        if self._counts and len(failing) == failure_count:
            results = {name: code for name, code in results.items() if not _is_failing(code)}
            for test in [test for test in run.failures if str(test) not in failing]:
                del run.failures[test], run.tests[test.scope][test.name]
        for name, code in (results | self._listed).items():
            self._add_result(name, code)
        if self._counts:
            run.check_count("failure", failure_count, len(run.failures))
            self._apply_counts()
        elif not run.problems:
            run.mark_unfinished("It ends before lit's summary")
        return run

    def _add_lit_line(self, line: str) -> None:
        result = _RESULT.match(line)
        list_title = _LIST_TITLE.match(line)
        header = _HEADER.match(line)
        stopped = _STOPPED.search(line[:200])
        if result:
            self._last_test = format_xml_name(result[2])
            self._planned = int(result[3])
            if not _is_failing(self._results.get(self._last_test, "PASS")):
                self._results[self._last_test] = result[1]
        elif line.startswith(f"{_STARS} TEST '"):
            self._output = Excerpt(4 * limits.MIB)
        elif self._last_test and line.startswith(("Exit Code: ", "Script:")):
            # With -a, a test that passes shows its output too.
            self._output = Excerpt()
        elif list_title:
            self._list_code = _CODES_BY_LABEL.get(list_title[1], list_title[1])
        elif self._list_code and line.startswith("  ") and " :: " in line:
            self._listed[format_xml_name(line.strip())] = self._list_code
        elif line.startswith(("Testing Time: ", "Total Discovered Tests: ")):
            self.has_ended = True
            self._take_summary_line(line)
        elif header:
            self.has_header = True
            self._planned = int(header[1])
        elif stopped:
            self._run.mark_unfinished(f"lit stopped early ({stopped[0]})")

    def _end_output(self) -> None:
        test = self._last_test
        if self._output is not None and test and _is_failing(self._results[test]):
            self._tests_with_output.add(test)
            add_failure(self._run, test, self._output.text(), 0.0, self._budget)
        self._output = None

    def _take_summary_line(self, line: str) -> bool:
        label, _, value = line.partition(": ")
        count = _COUNT.fullmatch(line)
        if count:
            self._counts[_CODES_BY_LABEL.get(count[1], count[1])] += int(count[2])
        elif label == "Testing Time" and not self._counts:
            self._run.stamp = line
        elif label == "Total Discovered Tests" and value.isdecimal() and not self._counts:
            self._discovered = int(value[:9])
        else:
            return not line
        return True

    def _add_result(self, name: str, code: str) -> None:
        run = self._run
        outcome = _get_outcome(code)
        if outcome is None or NodeId.parse(name) in run.failures:
            return
        if outcome not in ("failed", "error"):
            run.add_test(name, outcome)
        elif name not in self._tests_with_output or name in self._listed:
            failure = Failure(source=run.source, message=_MESSAGES.get(code, ""))
            run.add_failures(name, outcome, [failure])
            run.unheard.add(NodeId.parse(name))
            if is_shard(name):
                run.mark_unfinished("A shard of GoogleTest failed as a whole")

    def _apply_counts(self) -> None:
        run = self._run
        counts = self._counts
        for outcome in ("passed", "flaky", "xfailed", "skipped"):
            total = sum(counts[code] for code in counts if _get_outcome(code) == outcome)
            run.apply_total(outcome, total)
        if not self.has_header:
            # -q counts nothing but failures.
            run.failures_only = self._discovered > counts.total()
            return
        if run.problems:
            return
        # Each shard of GoogleTest is one test before the run, and several after it.
        has_shards = any(map(is_shard, self._results))
        if self._discovered or not has_shards:
            run.check_count("test", self._discovered or self._planned, counts.total())
        # lit says on standard error that it stopped, and counts the rest as GoogleTest's skips.
        has_no_gtest = not has_shards and self._discovered - counts["Excluded"] == self._planned
        lacks_results = "PASS" in self._results.values() and len(self._results) < self._planned
        if counts["SKIPPED"] and (has_no_gtest or lacks_results):
            run.mark_unfinished("lit stopped early")


def _get_outcome(code: str) -> Outcome | None:
    if code in ("Excluded", "EXCLUDED"):
        return None
    # A suite can add codes of its own, and none of those is taken for a pass.
    return _OUTCOMES.get(code, "error")


def _is_failing(code: str) -> bool:
    return _get_outcome(code) in FAILING


def add_failure(
    run: NativeFragment, name: str, text: str, seconds: float, budget: TextBudget
) -> None:
    """Record a failed test from the text that lit gives for it."""
    source = run.source
    text = text.replace("\r\n", "\n").strip("\n") + "\n"
    if text.startswith("Script(shard):"):
        _add_shard(run, name, text, budget)
        return
    script = _GTEST_SCRIPT.match(text)
    exit_code = _EXIT_CODE.search(text)
    if script:
        failures = _parse_gtest_case(script[1], text[script.end() :], source, budget)
    elif exit_code:
        failures = _parse_script(int(exit_code[1]), text[exit_code.end() :], source, budget)
    else:
        failures = [budget.make_failure(source, text.strip())]
    timeout = _TIMEOUT.search(text)
    if timeout:
        failures = [Failure(source=source, message=timeout[1], output=failures[-1].output)]
    failures[0] = replace(failures[0], traceback=budget.keep_traceback(text, failures[0].message))
    # Any other text is lit's reason for not running the test.
    has_run = script or exit_code or not text.strip()
    is_error = not has_run or failures[0].crashed
    run.add_failures(name, "error" if is_error else "failed", failures, seconds)


def _parse_script(exit_code: int, text: str, source: str, budget: TextBudget) -> list[Failure]:
    if exit_code == 0:
        return [Failure(source=source, message=_MESSAGES["XPASS"])]
    output, statuses = _find_failed_commands(text)
    for status in statuses or [exit_code]:
        if status in _SHELL_CRASH_STATUSES:
            status = 128 - status
        # A reader that fails first ends the writer of its pipe with SIGPIPE.
        if status != -_SIGPIPE and not 0 <= status <= 255:
            return [budget.make_crash(source, f"{output}\nThe process {describe_status(status)}.")]
    if not output.strip():
        return [Failure(source=source)]
    return find_failures(output, source, budget)


def _find_failed_commands(text: str) -> tuple[str, list[int]]:
    """Return what they printed, and their exit statuses where lit's own shell gives them."""
    sections = [section.rstrip().removesuffix("--") for section in _SECTION.split(text)[1:]]
    if not sections:
        return "", []
    failed = list(filter(None, map(_STATUS.search, _COMMAND.split(sections[0])[1:])))
    if not failed:
        # Standard error comes last. Standard output is the program's product.
        outputs = [_TRACE.sub("", _RUN_LINE.split(section)[-1]).strip() for section in sections]
        return next(filter(None, reversed(outputs)), ""), []
    # Only the last line's commands failed the test; `not` and `||` outlive the earlier ones.
    last_line = sections[0].rpartition("RUN: at line")[2]
    failed = [status for status in failed if status.string[: status.end()] in last_line] or failed
    outputs = [_extract_output(status.string[: status.start()]) for status in failed]
    statuses = [int(status[1], 0) if _NUMBER.fullmatch(status[1]) else 1 for status in failed]
    return "\n".join(outputs), statuses


def _extract_output(command: str) -> str:
    """Return a command's standard error, or else its standard output."""
    stream = _ERROR_STREAM.split(command)[-1]
    if stream.startswith(("# .---", "# |")):
        return "\n".join(line[4:] for line in stream.split("\n") if line.startswith("# |"))
    return _OLD_NOTE.sub("", stream.replace("# note: command had", "note: command had"))


def _parse_gtest_case(test: str, text: str, source: str, budget: TextBudget) -> list[Failure]:
    # Before lit 15 the text is the program's output. From then on, the failures follow that.
    failures = gtest.find_inner_failures(text, test, source, budget)
    if not failures:
        starts = [location.start() for location in _GTEST_LOCATION.finditer(text)]
        for start, end in pairwise([*starts, len(text)]):
            failures.append(gtest.parse_failure(text[start:end], source, budget))
    return failures or find_failures(text, source, budget)


def _add_shard(run: NativeFragment, name: str, text: str, budget: TextBudget) -> None:
    """Record the failed tests that a shard names, or the shard itself if it names none."""
    _, *cases = _GTEST_SCRIPT.split(text)
    if not cases:
        _add_whole_shard(run, name, text, budget)
    suite, _, path = name.partition(" :: ")
    # lit cuts two parts off the path even where they are no shard's numbers.
    folder = "".join(f"{part}/" for part in path.split("/")[:-2])
    for test, case_text in zip(cases[::2], cases[1::2], strict=True):
        failures = _parse_gtest_case(test, case_text, run.source, budget)
        run.add_failures(f"{suite} :: {folder}{test.replace('.', '/')}", "failed", failures)


def _add_whole_shard(run: NativeFragment, name: str, text: str, budget: TextBudget) -> None:
    source = run.source
    before_exit, *exit_statuses = _SHARD_END.split(text, maxsplit=1)
    output = before_exit.partition("\n--\n")[2].partition("\n--\n")[2]
    failures = gtest.find_inner_failures(output, "", source, budget)
    last = Failure(output=output)
    if failures and failures[-1].crashed:
        last = failures.pop()
    timeout = _TIMEOUT.search(text)
    if timeout:
        ending = Failure(source=source, message=timeout[1], output=last.output)
    elif last.crashed or "shard JSON output does not exist" in text:
        crash_output = last.output
        if exit_statuses:
            crash_output += f"\nThe process {describe_status(int(exit_statuses[0]))}."
        ending = budget.make_crash(source, crash_output)
    else:
        run.add_failures(name, "error", failures or find_failures(output, source, budget))
        return
    run.add_failures(name, "error", [*failures, replace(ending, location=last.location)])
    noun = "shard" if is_shard(name) else "program"
    message = f"A {noun} of GoogleTest stopped, so its later tests did not run."
    run.add_problem("unfinished", message)
