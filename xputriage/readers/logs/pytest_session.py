"""One run of pytest in a console log, from its first line to its closing line or its death."""

import re
from collections import Counter
from collections.abc import Sequence
from enum import Enum, auto

from xputriage.model.causes import Failure
from xputriage.model.ids import INTERNAL_ERROR, NodeId
from xputriage.model.platform import detect_system
from xputriage.model.results import FAILING, Outcome
from xputriage.model.run import Process
from xputriage.readers.fragments import TextBudget
from xputriage.readers.logs.crash_output import (
    ProcessOutput,
    is_crash_output,
    join_passages,
    pair_stacks,
    warn_of_unassigned_stacks,
)
from xputriage.readers.logs.fragment import LogFragment
from xputriage.readers.logs.lines import Excerpt
from xputriage.readers.logs.pytest_progress import (
    ProgressParser,
    count_failure_marks,
    is_progress_line,
)
from xputriage.readers.logs.pytest_sections import SectionParser, is_test_title
from xputriage.util.regex import compile_lazily
from xputriage.util.text import fit_on_line, format_count

_COUNT = r"\d{1,9} [a-z ]{1,30}"
# Other tools count things too, so the first word must be one of pytest's.
_PYTEST_WORD = r"(?=\d+(?:/\d+)? (?:x?failed|x?passed|skipped|deselected|warning|error|tests? col))"
# === 1 failed, 2 passed in 61.50s (0:01:01) ===
CLOSING_LINE = compile_lazily(
    rf"(?:=+ )?(?P<counts>{_PYTEST_WORD}(?:\d+/)?(?:{_COUNT}, )*{_COUNT}|no tests ran)"
    r"(?: \([\w ]+\))? in (?P<seconds>\d{1,9}(?:\.\d+)?) ?s(?:econds)?(?: \([^()]*\))?(?: =+)?$"
)
HEADING = compile_lazily(
    r"=+ (FAILURES|ERRORS|short test summary info|warnings summary|PASSES|XFAILURES|XPASSES|RERUNS"
    r"|rerun test summary info|slowest|tests coverage|Hypothesis Statistics)\b[\w ()]{0,40} =+$"
)
# `!!! stopping after 1 failures !!!`, `=== xdist: maximum crashed workers reached: 4 ===`
EARLY_STOP = compile_lazily(
    r"!+ ((?:KeyboardInterrupt|Interrupted|stopping after|session-timeout|Exit:|_pytest\."
    r"|xdist\.).*)(?<![! ])(?: !+)?$"
    r"|=+ (xdist: .*) =+"
)
# `collected 9 items / 2 deselected / 7 selected`, or xdist's `2 workers [7 items]`
_SELECTED = compile_lazily(
    r"(?:collecting \.\.\. )?collected (?P<all>\d{1,9}) items?"
    r"(?:.{0,80} (?P<selected>\d{1,9}) selected)?"
    r"|(?:collecting \.\.\. )?(?:\d+ workers? |gw0 )\[(?P<xdist>\d{1,9})(?: items?)?\]"
)
_OTHER_HEADER_LINE = compile_lazily(
    r"(?:cachedir|configfile|plugins|hypothesis profile|timeout(?: \w+)?|created|testpaths"
    r"|benchmark|metadata|asyncio)[: ]"
)
# Sharding plugins list every test, relative to the rootdir.
_SHARD = compile_lazily(r"Running (\d{1,9}) items in this shard(?:: (\S{1,400}?\.py)::)?")
_REPORT_PATH = compile_lazily(r"-+ generated xml file: (.*) -+$")
_COVERAGE_FAILURE = compile_lazily(r"FAIL Required test coverage|ERROR: Coverage failure")
# pytest raised an error here after its closing line, which was still in the buffer of stdout.
_EXIT_FRAME = ", in _ensure_unconfigure"
_COUNT_WORDS: dict[str, Outcome] = {
    "passed": "passed",
    "xpassed": "passed",
    "failed": "failed",
    "subtests failed": "failed",
    "error": "error",
    "errors": "error",
    "skipped": "skipped",
    "xfailed": "xfailed",
}


class _SessionPart(Enum):
    """The part of its output that a session is in. A heading starts each but the first."""

    # The header and the progress lines.
    RUNNING = auto()
    ERRORS = auto()
    FAILURES = auto()
    # The captured output of tests that passed.
    PASSES = auto()
    SUMMARY = auto()
    # Warnings, durations and whatever else holds no results.
    OTHER = auto()


_PARTS_BY_HEADING = {
    "ERRORS": _SessionPart.ERRORS,
    "FAILURES": _SessionPart.FAILURES,
    "PASSES": _SessionPart.PASSES,
    "short test summary info": _SessionPart.SUMMARY,
}
_PARTS_WITH_SECTIONS = (_SessionPart.ERRORS, _SessionPart.FAILURES)


class PytestSession:
    """Hands each line to the parser of its part, and at the end checks that nothing is missing."""

    def __init__(
        self, source: str, budget: TextBudget, has_header: bool, marks: Sequence[str] = ()
    ) -> None:
        """`marks` are the lines of progress marks that came before it showed itself as pytest."""
        self.fragment = LogFragment(source)
        # A session that was pasted, or run with `-q`, has no header.
        self.has_header = has_header
        self.is_closed = False
        self.is_collect_only = False
        self._budget = budget
        self._output = ProcessOutput()
        self._progress = ProgressParser(self.fragment, budget, self._output)
        self._sections = SectionParser(self.fragment, budget)
        self._part = _SessionPart.RUNNING
        # pytest-instafail and pytest-sugar print each failure's section among the progress lines.
        self._in_inline_section = False
        # A test's captured output has begun the sections of a `pytest -q` that the test ran.
        self._in_inner_run = False
        self._in_exit_traceback = False
        self._uses_xdist = self._uses_sugar = self._has_subtests = False
        self._selected: int | None = None
        # The closing line's counts.
        self._counts: Counter[Outcome] = Counter()
        self._stop_reason = ""
        self._internal_error = Excerpt()
        # Why pytest failed apart from its tests: a plugin's reason, or an exception as it ended.
        self._other_failure = ""
        for line in filter(count_failure_marks, marks):
            self._progress.feed(line)
            self._progress.sure_failure_marks += count_failure_marks(line)

    @property
    def in_captured_output(self) -> bool:
        return self._part is _SessionPart.PASSES or self._sections.in_captured_output

    @property
    def _is_parallel(self) -> bool:
        return self._uses_xdist or self._progress.is_parallel

    def feed(self, line: str) -> None:
        """Read the session's next line."""
        if self._in_exit_traceback:
            self._other_failure = line
            self._in_exit_traceback = line.startswith(" ")
            return
        if self._take_banner(line) or self._take_notice(line):
            return
        if self._in_inline_section and is_progress_line(line):
            self._enter(_SessionPart.RUNNING)
        if self._part is _SessionPart.RUNNING:
            if line.startswith("_") and is_test_title(line):
                self._feed_title_without_heading(line)
            elif self.has_header or not self._sections.feed_summary(line, has_heading=False):
                self._progress.feed(line)
        elif self._part in _PARTS_WITH_SECTIONS:
            self._sections.feed_section(line)
        elif self._part is _SessionPart.SUMMARY:
            self._sections.feed_summary(line)

    def feed_quoted(self, line: str) -> None:
        """Read a line of a session that one of this session's tests ran."""
        if self._part is _SessionPart.RUNNING:
            self._output.add(line)
        elif self._part in _PARTS_WITH_SECTIONS:
            self._sections.feed_section(f" {line}")

    def take_quiet_tests(self, tests: Sequence[tuple[NodeId, str]]) -> bool:
        """Record tests in place of their lines if a serial run is under way, and say if it is."""
        is_running = self._part is _SessionPart.RUNNING and self._selected is not None
        if not (self.has_header and is_running) or self._is_parallel:
            return False
        self._progress.record_quiet_tests(tests)
        return True

    def _enter(self, part: _SessionPart) -> None:
        self._progress.end_test()
        self._sections.close_section()
        self._part = part
        self._in_inline_section = False

    def _feed_title_without_heading(self, line: str) -> None:
        is_inline = (
            self._uses_sugar or self._progress.has_just_failed or "_ ERROR collecting " in line
        )
        if is_inline or not self.has_header:
            self._enter(_SessionPart.FAILURES)
            self._in_inline_section = is_inline
            self._sections.feed_section(line)
        else:
            self._progress.feed(line)

    def _take_banner(self, line: str) -> bool:
        """Take a line that ends a part. Its first character spares most lines every pattern."""
        first = line[:1]
        if first not in "=!-n123456789":
            return False
        stop = EARLY_STOP.match(line)
        heading = HEADING.match(line)
        report = _REPORT_PATH.match(line)
        closing = CLOSING_LINE.match(line)
        if stop:
            self._stop_reason = self._stop_reason or stop[1] or stop[2]
            self._enter(_SessionPart.OTHER)
        elif heading:
            part = _PARTS_BY_HEADING.get(heading[1], _SessionPart.OTHER)
            self._in_inner_run |= part is self._part and self.in_captured_output
            self._enter(part)
        elif report:
            self.fragment.report_name = re.split(r"[\\/]", report[1])[-1]
            self._enter(_SessionPart.OTHER)
        elif closing:
            self._read_closing_line(closing)
        return bool(stop or heading or report or closing)

    def _take_notice(self, line: str) -> bool:
        """Take a line that is about the whole session."""
        first = line[:1]
        shard = first == "R" and _SHARD.match(line)
        if shard:
            self._selected = int(shard[1])
            if shard[2]:
                self.fragment.rooted_paths.add(shard[2])
        elif first in "I.FEsx" and line.lstrip(".FEsx").startswith("INTERNALERROR>"):
            self._internal_error.add(line.lstrip(".FEsx")[len("INTERNALERROR> ") :])
        elif first in ("F", "E") and _COVERAGE_FAILURE.match(line):
            self._other_failure = line
            return False
        elif first == " " and line.endswith(_EXIT_FRAME) and not self.in_captured_output:
            self._in_exit_traceback = True
        elif first == "F" and not self.has_header and self._part is _SessionPart.FAILURES:
            # People paste a traceback and its summary line with no heading between them.
            if self._sections.is_summary_start(line):
                self._enter(_SessionPart.SUMMARY)
            return False
        else:
            in_header = self._selected is None and self._part is _SessionPart.RUNNING
            return in_header and self._take_header_line(line)
        return True

    def _take_header_line(self, line: str) -> bool:
        count = _SELECTED.match(line)
        if count:
            self._selected = int(count["selected"] or count["all"] or count["xdist"])
            self._uses_xdist = bool(count["xdist"])
        elif line.startswith("rootdir: "):
            value = line.removeprefix("rootdir: ")
            rootdir = re.split(r", (?:configfile|inifile|testpaths):", value)[0]
            self.fragment.rootdir = rootdir.strip().replace("\\", "/")
        elif self.has_header and line.startswith("platform "):
            self.fragment.os = detect_system(line.partition(" --")[0])
            self._uses_sugar = "pytest-sugar" in line
        else:
            return self.has_header and _OTHER_HEADER_LINE.match(line) is not None
        return True

    def _read_closing_line(self, closing: re.Match[str]) -> None:
        line, counts = closing.group(0, "counts")
        is_green = "failed" not in counts and "error" not in counts
        if is_green and self._sections.in_captured_output:
            self._sections.feed_section(line)
            return
        # Only `-q` writes the closing line bare, so here it ends a run that a test started.
        if (self.has_header or self._in_inner_run) and not line.startswith("="):
            self._in_inner_run = False
            if self._part is not _SessionPart.RUNNING:
                self._sections.mark_summary_as_quoted()
                if self._sections.has_captured_output:
                    self._enter(_SessionPart.FAILURES)
                else:
                    self._enter(_SessionPart.RUNNING)
            return
        self.is_closed = True
        self.is_collect_only = is_green and "collected" in counts
        self.fragment.stamp = line.strip("= ")
        self.fragment.seconds = float(closing["seconds"])
        self._has_subtests = "subtest" in counts
        for item in counts.split(", "):
            count, _, word = item.partition(" ")
            if word in _COUNT_WORDS and count.isdecimal():
                self._counts[_COUNT_WORDS[word]] += int(count)

    def finish(self) -> LogFragment:
        """Return what the session showed, whether or not it got to its end."""
        fragment = self.fragment
        progress = self._progress
        progress.end_test()
        if self.is_closed:
            counts = self._counts
            listed = self._sections.record_failures(progress.failures, counts)
            self._drop_misread_verdicts()
        else:
            counts = progress.marks
            listed = self._sections.record_failures(progress.failures, None)
        if self._internal_error:
            failure = self._budget.make_failure(fragment.source, "", self._internal_error.text())
            fragment.record_failure(INTERNAL_ERROR, "error", failure)
            self._stop_reason = self._stop_reason or "internal error"
        failures = counts["failed"] + counts["error"]
        if failures > listed:
            fragment.nameless_failures = failures - listed
        elif failures and FAILING.isdisjoint(fragment.count_outcomes()):
            # pytest exited with 1, whatever its other lines seemed to say.
            fragment.nameless_failures = 1
        self._count_unnamed(counts)
        self._check_end()
        self._record_bare_failures()
        self._attach_output()
        fragment.forget_failed_attempts()
        if fragment.knows_order:
            if progress.running and not progress.is_parallel:
                # The test in which a serial run died has no result line.
                progress.order[""].extend(progress.running)
            for worker, tests in progress.order.items():
                fragment.processes.append(Process(worker, tuple(tests)))
        return fragment

    def _drop_misread_verdicts(self) -> None:
        """Drop failures beyond pytest's count. With `-s`, a test's output can end in `FAILED`."""
        fragment = self.fragment
        progress = self._progress
        explained = sum(map(len, fragment.failures.values()))
        if explained < self._counts["failed"] + self._counts["error"]:
            return
        # A plugin can count a failure as a pass. Its line is then one of the results, not one more.
        results = sum(map(len, progress.order.values()))
        if progress.percent is not None and results <= self._counts.total():
            return
        for test in {test for test, _ in progress.failures} - fragment.failures.keys():
            del fragment.tests[test.scope][test.name]
            progress.running[test] = 0
        for test, previous in list(fragment.previous_failure.items()):
            if previous not in fragment.failures:
                del fragment.previous_failure[test]

    def _count_unnamed(self, counts: Counter[Outcome]) -> None:
        """Count what the closing line or the marks have beyond the tests that are named."""
        fragment = self.fragment
        if fragment.knows_order and not (self.is_closed and self._progress.running):
            return
        named = fragment.count_outcomes()
        limit = counts.total()
        if fragment.knows_order:
            limit = len(self._progress.running)
        elif self._has_subtests and self._selected is not None:
            # Skipped subtests are counted as if they were tests.
            limit = self._selected - named.total()
        named["passed"] += named["flaky"] + self._sections.counted_twice
        outcomes: tuple[Outcome, ...] = ("passed", "xfailed", "skipped")
        fragment.add_unnamed({kind: counts[kind] - named[kind] for kind in outcomes}, limit)

    def _check_end(self) -> None:
        """Record each sign that tests have no result, or that pytest failed apart from them."""
        fragment = self.fragment
        if self._other_failure:
            message = f"pytest failed apart from its tests: {fit_on_line(self._other_failure, 200)}"
            fragment.add_problem("unexplained-failure", message)
        if self._stop_reason and not self._has_stopped_at_last_test():
            fragment.add_early_stop(self._stop_reason)
        elif self.is_closed:
            self._check_counts()
            # A lost worker can end a quiet run without a word.
            has_total = self._selected is not None or self._progress.percent == 100
            if not has_total and any(fragment.find_crash(t) is not None for t in fragment.failures):
                fragment.open_ended.add(fragment.source)
        elif self._is_list_of_failures():
            fragment.failures_only = not self._record_death()
            fragment.knows_order = False
            fragment.previous_failure = {}
        elif self._part is not _SessionPart.RUNNING and not self._in_inline_section:
            fragment.unfinished = "It stops before pytest's closing line. Get the whole log."
        else:
            running = list(self._progress.running)
            if not self._record_death() and len(running) == 1:
                fragment.interrupted = running[0]
            message = "pytest did not finish"
            if running:
                message += f", during {fit_on_line(str(running[-1]), 200)}"
            fragment.add_problem("unfinished", f"{message}, so later tests have no result.")

    def _check_counts(self) -> None:
        """Hold the closing line against all else that says how many tests there were."""
        progress = self._progress
        selected = self._selected
        total = self._counts.total()
        failures = self._counts["failed"] + self._counts["error"]
        has_extra_marks = progress.sure_marks > total and not self._has_subtests
        if progress.sure_failure_marks > failures or (has_extra_marks and not self.has_header):
            message = "Its progress marks show more than pytest counts, so another session died."
        elif progress.percent == 100 or self.is_collect_only or self._stop_reason:
            # A plugin may drop tests after they are counted, but then the rest are 100%.
            return
        elif selected is not None and total - self._sections.extra_results < selected:
            message = f"pytest selected {format_count(selected, 'test')}, but fewer have a result."
        elif selected is None and progress.percent is not None:
            message = f"pytest's progress stops at {progress.percent}%, so tests have no result."
        else:
            return
        self.fragment.add_problem("unfinished", message)

    def _has_stopped_at_last_test(self) -> bool:
        if "during collection" in self._stop_reason:
            return self._selected == 0
        tests = self.fragment.size - self.fragment.nameless_failures
        if self.fragment.unnamed:
            # An error in teardown also counts as a pass.
            tests -= self._counts["error"]
        has_run_all = self._progress.percent == 100 or tests == self._selected
        return "stopping after" in self._stop_reason and has_run_all

    def _is_list_of_failures(self) -> bool:
        """Return whether it is a pasted summary, or what `grep FAILED` leaves of a `-v` log."""
        if self.has_header or self._progress.marks:
            return False
        return not self.fragment.knows_order or FAILING.issuperset(self.fragment.count_outcomes())

    def _record_death(self) -> bool:
        """Record the crash that the last output shows, and return whether it shows one."""
        fragment = self.fragment
        passages = self._output.take_since(self._progress.last_result)
        # Between two `-v` lines no test runs, and the text may be the reason for a skip.
        during_test = bool(self._progress.running) or (self.has_header and not fragment.knows_order)
        if not is_crash_output(passages, during_test):
            return False
        running = list(self._progress.running)
        stacks = [passage for passage in passages if passage.test][-10:]
        in_stacks = [test for test in running if any(stack.names(test.name) for stack in stacks)]
        suspects = in_stacks or running
        if not self._is_parallel:
            suspects = suspects[-1:]
        if len(suspects) == 1:
            crash = self._budget.make_crash(fragment.source, join_passages(passages))
            fragment.record_failure(suspects[0], "error", crash)
        else:
            fragment.stray = passages
        return True

    def _record_bare_failures(self) -> None:
        """Record the failures that only a progress line shows."""
        fragment = self.fragment
        progress = self._progress
        for test in [test for test, _ in progress.failures] + list(progress.retried):
            if fragment.get_outcome(test) in FAILING and test not in fragment.failures:
                worker = progress.crashed.get(test, "")
                message = worker and f"worker '{worker}' crashed while running '{test}'"
                failure = Failure(source=fragment.source, message=message, crashed=bool(worker))
                fragment.failures[test] = [failure]

    def _attach_output(self) -> None:
        """Give failures what their tests printed, and warn of stacks that fit no one crash."""
        fragment = self.fragment
        test_output = self._progress.test_output
        crashes = [test for test, failures in fragment.failures.items() if failures[-1].crashed]
        passages = self._output.take_since(0)
        if crashes and fragment.knows_order:
            explained = [test.name for test in crashes if test in test_output]
            others = [passage for passage in passages if not any(map(passage.names, explained))]
            fragment.warnings += warn_of_unassigned_stacks(fragment.source, others)
        elif crashes:
            paired = pair_stacks(passages, crashes)
            for test, stack in paired.items():
                test_output.setdefault(test, self._budget.keep_output(join_passages([stack])))
            fragment.warnings += warn_of_unassigned_stacks(
                fragment.source, passages, paired.values()
            )
        for test, output in test_output.items():
            if test in fragment.failures:
                fragment.add_output(test, fragment.find_crash(test) or 0, output)
