"""One run of pytest in a console log, from its first line to its closing line or its death."""

import re
from collections import Counter

from xputriage.inputs.log_lines import Excerpt
from xputriage.inputs.log_noise import Noise, Passage, text_of
from xputriage.inputs.log_reading import LogReading
from xputriage.inputs.pytest_progress import Progress
from xputriage.inputs.pytest_sections import Sections
from xputriage.inputs.readings import DIED_IN_TEST, Fault, Keeper, Key
from xputriage.model.results import FAILING, UNNAMED, Outcome, node_id
from xputriage.text import counted, one_line

_COUNT = r"\d{1,9} [a-z ]{1,30}"
CLOSING_LINE = re.compile(
    rf"(?:=+ )?((?:{_COUNT}, )*{_COUNT}|no tests ran) in [\d.]+ ?s(?:econds)?"
    r"(?: \(.*\))?(?: =+)?\s*$"
)
HEADING = re.compile(
    r"=+ (FAILURES|ERRORS|short test summary info|warnings summary|PASSES|XFAILURES|XPASSES|RERUNS"
    r"|rerun test summary info|slowest |tests coverage|Hypothesis St).* =*\s*$"
)
_SELECTED = re.compile(
    r"(?:collecting \.\.\. )?collected (\d{1,9}) items?(?:.* (\d{1,9}) selected)?"
    r"|\d+ workers? \[(\d{1,9}) items?\]"
)
_HEADER = re.compile(
    r"(?:platform|cachedir|configfile|plugins|hypothesis profile|timeout(?: \w+)?|created|testpaths"
    r"|benchmark|metadata|asyncio)[: ]"
)
_REPORT = re.compile(r"-+ generated xml file: (.*?) -+\s*$")
_STOPPED = re.compile(r"!{3,} (.*) !{3,}\s*$|=+ (xdist: maximum crashed workers reached)")
_COUNT_WORDS: dict[str, Outcome] = {
    "passed": "passed",
    "xpassed": "passed",
    "failed": "failed",
    "error": "error",
    "errors": "error",
    "skipped": "skipped",
    "xfailed": "xfailed",
}
_RUNNING, _SUMMARY = "running", "short test summary info"


class Session:
    def __init__(self, source: str, keeper: Keeper, headed: bool) -> None:
        self.reading = LogReading(source)
        self.closed = False
        # A session that was pasted, or run with `-q`, has no first line.
        self._headed = headed
        self._keeper, self._noise = keeper, Noise()
        self._progress = Progress(self.reading, keeper, self._noise)
        self._sections = Sections(self.reading, keeper)
        self._part = _RUNNING
        self._selected: int | None = None
        self._counts: Counter[Outcome] = Counter()
        self._stopped = ""
        self._internal_error = Excerpt()

    def feed(self, line: str) -> None:
        if self._landmark(line):
            return
        if self._part == _RUNNING:
            if self._headed or not self._sections.feed_summary(line, strict=True):
                self._progress.feed(line)
        elif self._part in ("FAILURES", "ERRORS"):
            self._sections.feed_section(line, "failed" if self._part == "FAILURES" else "error")
        elif self._part == _SUMMARY:
            self._sections.feed_summary(line)

    def _landmark(self, line: str) -> bool:
        first = line[:1]
        if first in ("=", "!") and (stopped := _STOPPED.match(line)):
            self._stopped = self._stopped or stopped[1] or stopped[2]
            self._enter("stopped")
        elif first == "=" and (heading := HEADING.match(line)):
            self._enter(heading[1])
        elif first == "-" and (report := _REPORT.match(line)):
            self.reading.report_name = re.split(r"[\\/]", report[1])[-1]
            self._enter("report")
        elif line.startswith("INTERNALERROR>"):
            self._internal_error.add(line[15:])
        # Only `-q` writes the closing line bare; elsewhere such a line is some test's output.
        elif (first == "=" or not self._headed) and (closing := CLOSING_LINE.match(line)):
            self._close(closing)
        else:
            return self._part == _RUNNING and self._selected is None and self._header_line(line)
        return True

    def _enter(self, part: str) -> None:
        self._progress.settle()
        self._sections.close()
        self._part = part

    def _header_line(self, line: str) -> bool:
        if line.startswith("rootdir: "):
            rootdir = re.split(r", (?:configfile|inifile|testpaths):", line[9:])[0]
            self.reading.rootdir = rootdir.strip().replace("\\", "/")
        elif selected := _SELECTED.match(line):
            self._selected = int(selected[2] or selected[1] or selected[3])
        else:
            return self._headed and _HEADER.match(line) is not None
        return True

    def _close(self, closing: re.Match[str]) -> None:
        self.closed, self.reading.stamp = True, closing[0].strip("= ")
        for part in closing[1].split(", "):
            count, _, word = part.partition(" ")
            if word in _COUNT_WORDS:
                self._counts[_COUNT_WORDS[word]] += int(count)

    def finish(self) -> LogReading:
        reading, progress = self.reading, self._progress
        progress.settle()
        listed = max(self._sections.record(), progress.failure_lines)
        if self._internal_error:
            fault = self._keeper.fault(reading.source, "", self._internal_error.text())
            reading.fail(("", f"{UNNAMED}pytest's internal error"), "error", fault)
            self._stopped = self._stopped or "internal error"
        counts = self._counts if self.closed else progress.dots
        reading.nameless_failures = max(0, counts["failed"] + counts["error"] - listed)
        self._count_unnamed(counts)
        self._check_whole(counts)
        for scope, names in reading.tests.items():
            for name, outcome in names.items():
                if outcome in FAILING:
                    self._complete((scope, name))
        reading.forget_failed_attempts()
        return reading

    def _complete(self, key: Key) -> None:
        faults = self.reading.faults.setdefault(key, [])
        if not faults:
            faults.append(Fault(self.reading.source, ""))
        if printed := self._progress.output.get(key):
            fault = next((fault for fault in faults if fault.is_crash), faults[0])
            fault.output = f"{fault.output}\n{printed}".strip()

    def _count_unnamed(self, counts: Counter[Outcome]) -> None:
        reading = self.reading
        if reading.knows_order:
            return
        named = Counter(o for names in reading.tests.values() for o in names.values())
        # A test with a failing subtest or teardown is counted as passed as well.
        room = counts.total() if self._selected is None else self._selected - named.total()
        for outcome in ("xfailed", "skipped", "passed"):
            count = counts[outcome] - named[outcome]
            reading.unnamed[outcome] = max(0, min(count, room) if room > 0 or named else count)
            room -= reading.unnamed[outcome]
        reading.unnamed = +reading.unnamed

    def _check_whole(self, counts: Counter[Outcome]) -> None:
        reading = self.reading
        if self._stopped and "during collection" not in self._stopped:
            reading.problem(f"pytest stopped early ({one_line(self._stopped, 100)}).")
        elif self.closed:
            if self._selected is not None and counts.total() < self._selected:
                selected = counted(self._selected, "test")
                reading.problem(f"pytest selected {selected}, but reported {counts.total():,}.")
        elif not self._headed and not reading.knows_order and not self._progress.dots:
            reading.failures_only = not self._died()
        elif self._part != _RUNNING:
            reading.unfinished = "It stops before pytest's closing line. Get the whole log."
        else:
            self._died()
            running = next(reversed(self._progress.running), None)
            during = f", during {one_line(node_id(*running), 200)}" if running else ""
            reading.problem(f"pytest did not finish{during}, so later tests have no result.")

    def _died(self) -> bool:
        """Record the death that the last output shows, for the test that was running."""
        progress = self._progress
        passages = self._noise.since(progress.last_result)
        begun = self._headed or progress.running
        if not any(p.fatal or (p.alarming and begun) for p in passages):
            return False
        key = self._victim(passages)
        if key is None:
            self.reading.stray = passages
        else:
            output = self._keeper.output(text_of(passages))
            self.reading.fail(key, "error", Fault(self.reading.source, DIED_IN_TEST, output=output))
        return True

    def _victim(self, passages: list[Passage]) -> Key | None:
        running = list(self._progress.running)
        if named := [key for key in running if any(p.names(key[1]) for p in passages)]:
            running = named
        if not self._progress.parallel:
            running = running[-1:]
        return running[0] if len(running) == 1 else None
