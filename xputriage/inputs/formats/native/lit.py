"""lit's console output."""

import re
from collections import Counter

from xputriage.inputs.formats.logs.lines import Excerpt
from xputriage.inputs.formats.native.fragment import NativeFragment
from xputriage.inputs.formats.native.lit_output import UNEXPECTED_PASS, add_failure
from xputriage.inputs.keeper import TextBudget
from xputriage.model.ids import NodeId
from xputriage.model.results import FAILING, Outcome
from xputriage.model.run import Fault
from xputriage.runners.lit import format_xml_name, is_shard
from xputriage.support import limits

# A result's code, the summary's word for it, and its outcome.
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
_BY_LABEL = {label: code for code, label, _ in _CODES}
# What a code says where the log does not show the test's output.
_MESSAGES = {"XPASS": UNEXPECTED_PASS, "TIMEOUT": "Reached timeout"}

HEADER = r"-- Testing: (\d{1,9})(?: of \d+)? tests, (?:\d+ (?:workers|threads)|single process) --"
_RESULT = (
    r"([A-Z][A-Z_]+): ([^:]{1,200} :: .{1,1000}) \(\d+ of (\d{1,9})(?:, \d+ of \d+ attempts)?\)$"
)
_GROUP = r"([A-Z][\w ]{0,40}) Tests \(\d+\):$"
OPENING = rf"{HEADER}|{_RESULT}|(?:{'|'.join(_BY_LABEL)}) Tests \(\d+\):$"
_HEADER_LINE, _RESULT_LINE, _GROUP_LINE = map(re.compile, (HEADER, _RESULT, _GROUP))
_COUNT = re.compile(r"  ([A-Z][\w ]{0,40}?) *: +(\d{1,9})(?: \([\d.]+%\))?")
_STOPPED = re.compile(r"(?:reached [a-z ]+|interrupted by user)(?=, skipping remaining tests)")
_STARS = "*" * 20
_MOST_OUTPUT = 4 * limits.MIB


class Console:
    def __init__(self, source: str, keeper: TextBudget) -> None:
        self.fragment, self._keeper = NativeFragment(source, runner="lit"), keeper
        self.is_headed = self.has_ended = False
        # By name: the codes of the results as they came, and as the summary lists them.
        self._results: dict[str, str] = {}
        self._listed: dict[str, str] = {}
        self._counts: Counter[str] = Counter()
        self._last = self._group = ""
        self._output: Excerpt | None = None
        self._heard: set[str] = set()
        self._planned = self._discovered = 0

    def is_quoting(self, line: str) -> bool:
        return self._output is not None

    def starts_anew(self, line: str) -> bool:
        return bool(self.is_headed or self._results) and _HEADER_LINE.match(line) is not None

    def feed(self, line: str) -> bool:
        if self.has_ended:
            return self._summary(line)
        if self._output is not None:
            if line == _STARS:
                self._end_output()
            else:
                self._output.add(line)
        elif result := _RESULT_LINE.match(line):
            self._last, self._planned = format_xml_name(result[2]), int(result[3])
            if _outcome(self._results.get(self._last, "PASS")) not in FAILING:
                self._results[self._last] = result[1]
        elif line.startswith(f"{_STARS} TEST '"):
            self._output = Excerpt(_MOST_OUTPUT)
        elif self._last and line.startswith(("Exit Code: ", "Script:")):
            # With -a, a test that passes shows its output too.
            self._output = Excerpt()
        else:
            self._remark(line)
        return True

    def _remark(self, line: str) -> None:
        if group := _GROUP_LINE.match(line):
            self._group = _BY_LABEL.get(group[1], group[1])
        elif self._group and line.startswith("  ") and " :: " in line:
            self._listed[format_xml_name(line.strip())] = self._group
        elif line.startswith(("Testing Time: ", "Total Discovered Tests: ")):
            self.has_ended = True
            self._summary(line)
        elif header := _HEADER_LINE.match(line):
            self.is_headed, self._planned = True, int(header[1])
        elif stopped := _STOPPED.search(line[:200]):
            self.fragment.cut_short(f"lit stopped early ({stopped[0]})")

    def _end_output(self) -> None:
        assert self._output is not None
        if self._last and _outcome(self._results[self._last]) in FAILING:
            self._heard.add(self._last)
            add_failure(self.fragment, self._last, self._output.text(), 0.0, self._keeper)
        self._output = None

    def _summary(self, line: str) -> bool:
        label, _, value = line.partition(": ")
        if count := _COUNT.fullmatch(line):
            self._counts[_BY_LABEL.get(count[1], count[1])] += int(count[2])
        elif label == "Testing Time" and not self._counts:
            self.fragment.stamp = line
        elif label == "Total Discovered Tests" and value.isdecimal() and not self._counts:
            self._discovered = int(value[:9])
        else:
            return not line
        return True

    def finish(self) -> NativeFragment:
        run = self.fragment
        if self._output is not None:
            self._end_output()
        stated = sum(n for code, n in self._counts.items() if _outcome(code) in FAILING)
        failing = {name for name, code in self._listed.items() if _outcome(code) in FAILING}
        results = {n: c for n, c in self._results.items() if c != "PASS" or not is_shard(n)}
        if self._counts and len(failing) == stated:
            # A program of GoogleTest fails as shards, but is listed as the tests in them.
            results = {n: c for n, c in results.items() if _outcome(c) not in FAILING}
            self._drop_unlisted(failing)
        for name, code in (results | self._listed).items():
            self._add(name, code)
        if self._counts:
            self._check_counts(stated)
        elif not run.problems:
            run.cut_short("It ends before lit's summary")
        return run

    def _drop_unlisted(self, failing: set[str]) -> None:
        run = self.fragment
        for test in [test for test in run.faults if str(test) not in failing]:
            del run.faults[test], run.tests[test.scope][test.name]

    def _add(self, name: str, code: str) -> None:
        run, outcome = self.fragment, _outcome(code)
        if outcome is None or NodeId.parse(name) in run.faults:
            return
        if outcome not in FAILING:
            run.add(name, outcome)
        elif name not in self._heard or name in self._listed:
            fault = Fault(run.source, _MESSAGES.get(code, ""))
            run.add_failure(name, "error" if outcome == "error" else "failed", [fault])
            run.unheard.add(NodeId.parse(name))
            if is_shard(name):
                run.cut_short("A shard of GoogleTest failed as a whole")

    def _check_counts(self, failures: int) -> None:
        run, counts = self.fragment, self._counts
        run.check_count("failure", failures, len(run.faults))
        for outcome in ("passed", "flaky", "xfailed", "skipped"):
            run.count_unnamed(outcome, sum(n for c, n in counts.items() if _outcome(c) == outcome))
        if not self.is_headed:
            # -q counts nothing else.
            run.failures_only = self._discovered > counts.total()
        elif not run.problems:
            self._check_size()

    def _check_size(self) -> None:
        run, counts = self.fragment, self._counts
        # Each shard of GoogleTest is one test before the run, and several after it.
        has_shards = any(map(is_shard, self._results))
        run.check_count(
            "test", self._discovered or self._planned * (not has_shards), counts.total()
        )
        # lit says on standard error that it stopped, and counts the rest as GoogleTest's skips.
        is_plain = not has_shards and self._discovered - counts["Excluded"] == self._planned
        is_short = "PASS" in self._results.values() and len(self._results) < self._planned
        if counts["SKIPPED"] and (is_plain or is_short):
            run.cut_short("lit stopped early")


def _outcome(code: str) -> Outcome | None:
    """A suite can add codes of its own. None is taken for a pass."""
    return None if code in ("Excluded", "EXCLUDED") else _OUTCOMES.get(code, "error")
