"""One run of pytest in a console log, from its first line to its closing line or its death."""

import re
from collections import Counter
from collections.abc import Sequence

from xputriage.model.causes import Failure
from xputriage.model.ids import INTERNAL_ERROR, NodeId
from xputriage.model.platform import detect_system
from xputriage.model.results import FAILING, Outcome
from xputriage.model.run import Process
from xputriage.readers.fragments import TextBudget
from xputriage.readers.logs.crash_output import (
    Passage,
    ProcessOutput,
    pair_stacks,
    text_of,
    unassigned,
)
from xputriage.readers.logs.fragment import LogFragment
from xputriage.readers.logs.lines import Excerpt
from xputriage.readers.logs.pytest_progress import Progress, is_progress
from xputriage.readers.logs.pytest_sections import TITLE, Sections
from xputriage.util.text import fit_on_line, format_count

_COUNT = r"\d{1,9} [a-z ]{1,30}"
# Other tools count things too, so the first word must be one of pytest's.
_PYTEST_WORD = r"(?=\d+(?:/\d+)? (?:x?failed|x?passed|skipped|deselected|warning|error|tests? col))"
CLOSING_LINE = re.compile(
    rf"(?:=+ )?({_PYTEST_WORD}(?:\d+/)?(?:{_COUNT}, )*{_COUNT}|no tests ran)(?: \([\w ]+\))?"
    r" in (?P<seconds>\d{1,9}(?:\.\d+)?) ?s(?:econds)?(?: \([^()]*\))?(?: =+)?$"
)
HEADING = re.compile(
    r"=+ (FAILURES|ERRORS|short test summary info|warnings summary|PASSES|XFAILURES|XPASSES|RERUNS"
    r"|rerun test summary info|slowest|tests coverage|Hypothesis Statistics)\b[\w ()]{0,40} =+$"
)
_SELECTED = re.compile(
    r"(?:collecting \.\.\. )?collected (\d{1,9}) items?(?:.{0,80} (\d{1,9}) selected)?"
    r"|(?:collecting \.\.\. )?(?:\d+ workers? |gw0 )\[(\d{1,9})(?: items?)?\]"
)
_HEADER = re.compile(
    r"(?:cachedir|configfile|plugins|hypothesis profile|timeout(?: \w+)?|created|testpaths"
    r"|benchmark|metadata|asyncio)[: ]"
)
# Sharding plugins list every test, relative to the rootdir.
_SHARD = re.compile(r"Running (\d{1,9}) items in this shard(?:: (\S{1,400}?\.py)::)?")
_REPORT = re.compile(r"-+ generated xml file: (.*) -+$")
STOPPED = re.compile(
    r"!+ ((?:KeyboardInterrupt|Interrupted|stopping after|session-timeout|Exit:|_pytest\."
    r"|xdist\.).*)(?<![! ])(?: !+)?$"
    r"|=+ (xdist: .*) =+"
)
_OBJECTION = re.compile(r"FAIL Required test coverage|ERROR: Coverage failure")
# pytest raised this after its closing line, which was still in the buffer of standard output.
_LAST_FRAME = ", in _ensure_unconfigure"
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
_RUNNING, _FAILURES, _SUMMARY = "running", "FAILURES", "short test summary info"


class Session:
    def __init__(
        self, source: str, budget: TextBudget, headed: bool, marks: Sequence[str] = ()
    ) -> None:
        self.fragment = LogFragment(source)
        self.closed = False
        # A session that was pasted, or run with `-q`, has no first line.
        self.headed = headed
        self._budget, self._printed = budget, ProcessOutput()
        self._progress = Progress(self.fragment, budget, self._printed)
        self._sections = Sections(self.fragment, budget)
        self._part = _RUNNING
        self._selected: int | None = None
        self._uses_xdist = self._has_subtests = self.only_collected = False
        self._counts: Counter[Outcome] = Counter()
        self._stopped = ""
        # A test's captured output has begun the sections of a `pytest -q` that the test ran.
        self._quoting = False
        self._internal_error = Excerpt()
        # pytest-instafail and pytest-sugar print each failure's section among the progress lines.
        self._is_inline = self._has_sugar = False
        # Why pytest failed apart from its tests: a plugin's reason, or an exception as it ended.
        self._objection = ""
        self._is_in_own_traceback = False
        for line in marks:
            if "F" in line or "E" in line:
                self._progress.feed(line)
                self._progress.marked_failures += line.count("F") + line.count("E")

    @property
    def in_captured_output(self) -> bool:
        return self._part == "PASSES" or self._sections.in_captured_output

    def feed(self, line: str) -> None:
        if self._is_in_own_traceback:
            self._objection, self._is_in_own_traceback = line, line.startswith(" ")
            return
        if self._landmark(line):
            return
        if self._is_inline and is_progress(line):
            self._enter(_RUNNING)
        if self._part == _RUNNING:
            if line.startswith("_") and self._is_inline_title(line):
                self._enter(_FAILURES)
                self._is_inline = True
                self._sections.feed_section(line)
            elif self.headed or not self._pasted_line(line):
                self._progress.feed(line)
        elif self._part in (_FAILURES, "ERRORS"):
            self._sections.feed_section(line)
        elif self._part == _SUMMARY:
            self._sections.feed_summary(line)

    def passes_over(self, tests: Sequence[tuple[NodeId, str]]) -> bool:
        """Take tests and verdicts in place of their lines, if this is a serial run under way."""
        is_serial = self._selected is not None and not (self._uses_xdist or self._progress.parallel)
        if is_running := self.headed and is_serial and self._part == _RUNNING:
            self._progress.pass_over(tests)
        return is_running

    def quote(self, line: str) -> None:
        """Take a line of a session that one of this one's tests ran."""
        if self._part == _RUNNING:
            self._printed.add(line)
        elif self._part in (_FAILURES, "ERRORS"):
            self._sections.feed_section(f" {line}")

    def _is_inline_title(self, line: str) -> bool:
        if not is_test_title(line):
            return False
        return self._has_sugar or self._progress.has_just_failed or "_ ERROR collecting " in line

    def _pasted_line(self, line: str) -> bool:
        if is_test_title(line):
            self._enter(_FAILURES)
            self._sections.feed_section(line)
            return True
        return self._sections.feed_summary(line, strict=True)

    def _landmark(self, line: str) -> bool:
        first = line[:1]
        if first in ("=", "!") and (stopped := STOPPED.match(line)):
            self._stopped = self._stopped or stopped[1] or stopped[2]
            self._enter("stopped")
        elif first == "=" and (heading := HEADING.match(line)):
            self._quoting |= heading[1] == self._part and self.in_captured_output
            self._enter(heading[1])
        elif first == "-" and (report := _REPORT.match(line)):
            self.fragment.report_name = re.split(r"[\\/]", report[1])[-1]
            self._enter("report")
        elif first in "I.FEsx" and line.lstrip(".FEsx").startswith("INTERNALERROR>"):
            self._internal_error.add(line.lstrip(".FEsx")[15:])
        elif first in "=n123456789" and (closing := CLOSING_LINE.match(line)):
            self._close(closing)
        elif first == "R" and (shard := _SHARD.match(line)):
            self.fragment.rooted_paths.update(filter(None, [shard[2]]))
            self._selected = int(shard[1])
        elif first in ("F", "E") and _OBJECTION.match(line):
            self._objection = line
            return False
        elif first == " " and line.endswith(_LAST_FRAME) and not self.in_captured_output:
            self._is_in_own_traceback = True
        elif first == "F" and not self.headed and self._part == _FAILURES:
            # People paste a traceback and its summary line with no heading between them.
            if not self._sections.ends_with(line):
                return False
            self._enter(_SUMMARY)
            self._sections.feed_summary(line)
        else:
            return self._part == _RUNNING and self._selected is None and self._header_line(line)
        return True

    def _enter(self, part: str) -> None:
        self._progress.settle()
        self._sections.close()
        self._part, self._is_inline = part, False

    def _header_line(self, line: str) -> bool:
        if line.startswith("rootdir: "):
            rootdir = re.split(r", (?:configfile|inifile|testpaths):", line[9:])[0]
            self.fragment.rootdir = rootdir.strip().replace("\\", "/")
        elif self.headed and line.startswith("platform "):
            self.fragment.os = detect_system(line.partition(" --")[0])
            self._has_sugar = "pytest-sugar" in line
        elif selected := _SELECTED.match(line):
            self._selected = int(selected[2] or selected[1] or selected[3])
            self._uses_xdist = bool(selected[3])
        else:
            return self.headed and _HEADER.match(line) is not None
        return True

    def _close(self, closing: re.Match[str]) -> None:
        green = "failed" not in closing[1] and "error" not in closing[1]
        if green and self._sections.in_captured_output:
            self._sections.feed_section(closing[0])
            return
        # Only `-q` writes the closing line bare.
        if (self.headed or self._quoting) and not closing[0].startswith("="):
            self._quoting = False
            if self._part != _RUNNING:
                self._sections.mark_quoted()
                self._enter(_FAILURES if self._sections.has_captured else _RUNNING)
            return
        self.closed, self.fragment.stamp = True, closing[0].strip("= ")
        self.fragment.seconds = float(closing["seconds"])
        self._has_subtests = "subtest" in closing[1]
        self.only_collected = green and "collected" in closing[1]
        for part in closing[1].split(", "):
            count, _, word = part.partition(" ")
            if word in _COUNT_WORDS and count.isdecimal():
                self._counts[_COUNT_WORDS[word]] += int(count)

    def finish(self) -> LogFragment:
        fragment, progress = self.fragment, self._progress
        progress.settle()
        counts = self._counts if self.closed else progress.dots
        listed = self._sections.record(progress.failures, counts if self.closed else None)
        fragment.nameless_failures = max(0, counts["failed"] + counts["error"] - listed)
        if self.closed:
            self._drop_misread_verdicts()
        if self._internal_error:
            failure = self._budget.make_failure(fragment.source, "", self._internal_error.text())
            fragment.record_failure(INTERNAL_ERROR, "error", failure)
            self._stopped = self._stopped or "internal error"
        if not fragment.nameless_failures and counts["failed"] + counts["error"]:
            # pytest exited with 1, whatever its other lines seemed to say.
            outcomes = (o for names in fragment.tests.values() for o in names.values())
            fragment.nameless_failures = int(FAILING.isdisjoint(outcomes))
        self._count_unnamed(counts)
        self._check_whole(counts)
        self._add_output()
        fragment.forget_failed_attempts()
        if fragment.knows_order:
            # The test in which a serial run died has no result line.
            for key in () if progress.parallel else progress.running:
                progress.order[""].append(key)
            fragment.processes = [Process(w, tuple(tests)) for w, tests in progress.order.items()]
        return fragment

    def _drop_misread_verdicts(self) -> None:
        """With `-s`, output that ends in such a word looks like a verdict."""
        fragment, progress = self.fragment, self._progress
        explained = sum(map(len, fragment.failures.values()))
        if explained < self._counts["failed"] + self._counts["error"]:
            return
        # A plugin can count a failure as a pass. Its line is then one of the results, not one more.
        results = sum(map(len, progress.order.values()))
        if progress.percent is not None and results <= self._counts.total():
            return
        for key in {key for key, _ in progress.failures} - fragment.failures.keys():
            del fragment.tests[key[0]][key[1]]
            progress.running[key] = 0
        fragment.previous_failure = {
            k: v for k, v in fragment.previous_failure.items() if v in fragment.failures
        }

    def _add_output(self) -> None:
        fragment, output = self.fragment, self._progress.output
        for key in (*(key for key, _ in self._progress.failures), *self._progress.retried):
            if fragment.get_outcome(key) in FAILING and key not in fragment.failures:
                worker = self._progress.crashed.get(key)
                message = f"worker '{worker}' crashed while running '{key}'" if worker else ""
                fragment.failures[key] = [
                    Failure(source=fragment.source, message=message, crashed=bool(worker))
                ]
        crashes = [key for key, failures in fragment.failures.items() if failures[-1].crashed]
        if crashes and not fragment.knows_order:
            passages = self._printed.since(0)
            paired = pair_stacks(passages, crashes)
            for key, stack in paired.items():
                output.setdefault(key, self._budget.keep_output(text_of([stack])))
            fragment.warnings += unassigned(fragment.source, passages, paired.values())
        elif crashes:
            claimed = [key for key in crashes if key in output]
            left = (p for p in self._printed.since(0) if not any(p.names(k.name) for k in claimed))
            fragment.warnings += unassigned(fragment.source, left)
        for key, printed in output.items():
            if key in fragment.failures:
                fragment.add_output(key, fragment.find_crash(key) or 0, printed)

    def _count_unnamed(self, counts: Counter[Outcome]) -> None:
        """Count what the closing line or the dots have beyond the tests that are named."""
        fragment = self.fragment
        if fragment.knows_order and not (self.closed and self._progress.running):
            return
        named = Counter(o for names in fragment.tests.values() for o in names.values())
        named["passed"] += named.pop("flaky", 0)
        room = counts.total()
        if fragment.knows_order:
            room = len(self._progress.running)
        elif self._has_subtests and self._selected is not None:
            # Skipped subtests are counted as if they were tests.
            room = self._selected - named.total()
        named["passed"] += self._sections.counted_twice
        for outcome in ("passed", "xfailed", "skipped"):
            if (count := min(counts[outcome] - named[outcome], room)) > 0:
                fragment.unnamed[outcome] = count
                room -= count

    def _check_whole(self, counts: Counter[Outcome]) -> None:
        fragment, progress = self.fragment, self._progress
        if self._objection:
            message = f"pytest failed apart from its tests: {fit_on_line(self._objection, 200)}"
            fragment.add_problem("unexplained-failure", message)
        if self._stopped and not self._stopped_at_the_end():
            fragment.stopped_early(self._stopped)
        elif self.closed:
            if doubt := self._doubt(counts):
                fragment.add_problem("unfinished", doubt)
            # A lost worker can end a quiet run without a word.
            is_counted = self._selected is not None or progress.percent == 100
            if not is_counted and any(
                fragment.find_crash(k) is not None for k in fragment.failures
            ):
                fragment.open_ended.add(fragment.source)
        elif not self.headed and not progress.dots and self._names_only_failures():
            fragment.failures_only = not self._died()
            fragment.knows_order, fragment.previous_failure = False, {}
        elif self._part != _RUNNING and not self._is_inline:
            fragment.unfinished = "It stops before pytest's closing line. Get the whole log."
        else:
            running = next(reversed(progress.running), None)
            if not self._died() and len(progress.running) == 1:
                fragment.interrupted = running
            during = f", during {fit_on_line(str(running), 200)}" if running else ""
            fragment.add_problem(
                "unfinished", f"pytest did not finish{during}, so later tests have no result."
            )

    def _doubt(self, counts: Counter[Outcome]) -> str:
        """Hold the closing line against all else that says how many tests there were."""
        progress, selected = self._progress, self._selected
        failures, total = counts["failed"] + counts["error"], counts.total()
        marked = 0 if self.headed else progress.marked
        if progress.marked_failures > failures or (marked > total and not self._has_subtests):
            return "Its progress marks show more than pytest counts, so another session died."
        # A plugin may drop tests after they are counted, but then the rest are 100%.
        if progress.percent == 100 or self.only_collected or self._stopped:
            return ""
        if selected is not None and total - self._sections.counted_again < selected:
            return f"pytest selected {format_count(selected, 'test')}, but fewer have a result."
        if selected is None and progress.percent is not None:
            return f"pytest's progress stops at {progress.percent}%, so tests have no result."
        return ""

    def _stopped_at_the_end(self) -> bool:
        if "during collection" in self._stopped:
            return self._selected == 0
        fragment = self.fragment
        tests = sum(map(len, fragment.tests.values())) + fragment.unnamed.total()
        # An error in teardown also counts as a pass.
        tests -= self._counts["error"] * bool(fragment.unnamed)
        is_all = self._progress.percent == 100 or tests == self._selected
        return "stopping after" in self._stopped and is_all

    def _names_only_failures(self) -> bool:
        """As a pasted summary does, and the lines that `grep FAILED` leaves of a `-v` log."""
        outcomes = (o for names in self.fragment.tests.values() for o in names.values())
        return not self.fragment.knows_order or all(outcome in FAILING for outcome in outcomes)

    def _died(self) -> bool:
        """Record the death that the last output shows, for the test that was running."""
        progress = self._progress
        passages = self._printed.since(progress.last_result)
        # Between two `-v` lines no test runs, and the text may be the reason for a skip.
        begun = progress.running or (self.headed and not self.fragment.knows_order)
        if not any(p.fatal or (p.alarming and begun) for p in passages):
            return False
        key = self._victim(passages)
        if key is None:
            self.fragment.stray = passages
        else:
            self.fragment.record_failure(
                key, "error", self._budget.make_crash(self.fragment.source, text_of(passages))
            )
        return True

    def _victim(self, passages: list[Passage]) -> NodeId | None:
        running = list(self._progress.running)
        stacks = [passage for passage in passages if passage.test][-10:]
        if named := [key for key in running if any(stack.names(key[1]) for stack in stacks)]:
            running = named
        if not self._progress.parallel and not self._uses_xdist:
            running = running[-1:]
        return running[0] if len(running) == 1 else None


def is_test_title(line: str) -> bool:
    title = TITLE.match(line) if line.startswith("_") else None
    return bool(title and re.match(r"(?:ERROR (?:at \w+ of|collecting) )?\S*[Tt]est", title[1]))
