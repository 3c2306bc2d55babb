"""One run of unittest in a console log, as `python test_x.py` prints it."""

import re
from collections import Counter
from dataclasses import replace

from xputriage.model.causes import Failure
from xputriage.model.ids import NodeId, parse_unittest_id
from xputriage.model.results import FAILING, Outcome
from xputriage.readers.fragments import FailingOutcome, TextBudget
from xputriage.readers.logs.crash_output import ProcessOutput, text_of
from xputriage.readers.logs.fragment import LogFragment
from xputriage.readers.logs.lines import Excerpt
from xputriage.util.text import fit_on_line, format_count

# PyTorch puts values such as `-1` into a test's name.
_TEST = r"([^\s()]{1,1000}) \((\w+(?:\.[^\s()]{1,1000})?)\)"
_STARTED = re.compile(rf" {{0,2}}(?=test){_TEST}(?: \.\.\. ?(.*)|\s*)$")
_BLOCK = re.compile(
    r"(FAIL|ERROR|UNEXPECTED SUCCESS)(?: \[[\d.]+s\])?: "
    rf"(?=\S*(?:[Tt]est|setUp|tearDown)|\S+ \(unittest\.){_TEST}"
)
_RAN = re.compile(r"Ran (\d{1,9}) tests? in [\d.]+s$")
FIRST_LINE = re.compile("|".join(each.pattern for each in (_STARTED, _BLOCK, _RAN)))
_VERDICT = re.compile(
    r"(?:^|\.\.\. )(?:(ok|FAIL|ERROR|expected failure|unexpected success)(?: \([\d.]+s\))?$"
    r"|(skip)(?:ped ['\"]|: | \([\d.]+s\)))"
)
_CLOSING = re.compile(r"(OK|FAILED|NO TESTS RAN)(?: \((.*)\))?$")
_BUFFERED = re.compile(r"\n\nStd(?:out|err):\n")
_RULE = re.compile(r"(?:={70}|-{70})$")
_OUTCOMES: dict[str, Outcome] = {
    "ok": "passed",
    "FAIL": "failed",
    "ERROR": "error",
    "skip": "skipped",
    "expected failure": "xfailed",
    "unexpected success": "failed",
}


class UnittestSession:
    def __init__(self, source: str, budget: TextBudget) -> None:
        self.fragment = LogFragment(source)
        self.closed = False
        self._budget, self._printed = budget, ProcessOutput()
        self._running: NodeId | None = None
        self._last_failure: NodeId | None = None
        self._block: tuple[NodeId, FailingOutcome, Excerpt] | None = None
        self._in_heading = False
        self._blocks = 0
        self._not_imported: set[str] = set()
        self._output: dict[NodeId, str] = {}
        self._ran: int | None = None
        self._counts: Counter[str] = Counter()

    def feed(self, line: str) -> None:
        if block := _BLOCK.match(line):
            self._close_block()
            outcome: FailingOutcome = "error" if block[1] == "ERROR" else "failed"
            self._block = parse_unittest_id(block[2], block[3]), outcome, Excerpt()
            if "_FailedTest" in block[3]:
                self._not_imported.add(self._block[0][0])
            self._in_heading = block[1] != "UNEXPECTED SUCCESS"
            if not self._in_heading:
                self._block[2].add("Unexpected success")
        elif ran := _RAN.match(line):
            self._close_block()
            self._ran, self.fragment.stamp = int(ran[1]), line
        elif self._ran is not None and (closing := _CLOSING.match(line)):
            self.closed = True
            for word, count in re.findall(r"([a-z][a-z ]*)=(\d{1,9})", closing[2] or ""):
                self._counts[word] = int(count)
        elif self._block and not _RULE.match(line):
            self._block[2].add(line)
            self._in_heading = self._in_heading and not line.startswith("Traceback")
        elif self._block:
            # What stood above the first rule was the test's docstring.
            if self._in_heading:
                self._block, self._in_heading = (*self._block[:2], Excerpt()), False
        else:
            self._progress_line(line)

    def _progress_line(self, line: str) -> None:
        if started := _STARTED.match(line):
            self._running, line = parse_unittest_id(started[1], started[2]), started[3] or ""
            self._printed.event()
        verdict = _VERDICT.search(line[-1000:]) if self._running else None
        if not verdict or not self._running:
            self._printed.add(line)
            return
        key, outcome, self._running = self._running, _OUTCOMES[verdict[1] or verdict[2]], None
        if outcome in FAILING:
            self._output[key] = self._budget.keep_output(
                text_of(self._printed.since(self._printed.moment))
            )
        self._printed.event()
        self.fragment.record_outcome(key, outcome)
        self.fragment.knows_order = True
        if outcome in FAILING and self._last_failure:
            self.fragment.previous_failure[key] = self._last_failure
        if outcome in FAILING or outcome == "passed":
            self._last_failure = key if outcome in FAILING else None

    def _close_block(self) -> None:
        if self._block:
            (key, outcome, body), self._block = self._block, None
            self._blocks += 1
            traceback, *printed = _BUFFERED.split(body.text())
            failure = self._budget.make_failure(self.fragment.source, "", traceback)
            output = self._budget.keep_output("\n".join([self._output.pop(key, ""), *printed]))
            self.fragment.record_failure(key, outcome, replace(failure, output=output))

    def finish(self) -> LogFragment:
        self._close_block()
        fragment, counts = self.fragment, self._counts
        failures = counts["failures"] + counts["errors"] + counts["unexpected successes"]
        named = Counter[Outcome]()
        for scope, names in fragment.tests.items():
            for name, outcome in list(names.items()):
                if outcome in FAILING and (key := NodeId(scope, name)) not in fragment.failures:
                    if self.closed and self._blocks >= failures:
                        # The test printed a word that looked like its verdict.
                        del names[name]
                        continue
                    output = self._output.get(key, "")
                    fragment.failures[key] = [Failure(source=fragment.source, output=output)]
                # A module that cannot be imported counts as a test; a class's set-up does not.
                named[outcome] += bool(name) or scope in self._not_imported
        if not self.closed:
            self._cut_short()
            return fragment
        fragment.nameless_failures = max(0, failures - max(self._blocks, len(fragment.failures)))
        room = (self._ran or 0) - named.total() - fragment.nameless_failures
        others: tuple[tuple[Outcome, int], ...] = (
            ("skipped", counts["skipped"] - named["skipped"]),
            ("xfailed", counts["expected failures"] - named["xfailed"]),
            ("passed", room),
        )
        for outcome, count in others:
            if (count := min(count, room)) > 0:
                fragment.unnamed[outcome] = count
                room -= count
        return fragment

    def _cut_short(self) -> None:
        fragment = self.fragment
        passages = self._printed.since(self._printed.moment)
        if any(p.fatal or (p.alarming and self._running) for p in passages):
            if self._running:
                failure = self._budget.make_crash(fragment.source, text_of(passages))
                fragment.record_failure(self._running, "error", failure)
            else:
                fragment.stray = passages
        else:
            fragment.interrupted = self._running
        if self._running:
            test = fit_on_line(str(self._running), 200)
            fragment.add_problem(
                "unfinished",
                f"unittest did not finish, during {test}, so later tests have no result.",
            )
        elif self._ran is not None:
            fragment.add_problem(
                "unfinished",
                f"It stops before the verdict on its {format_count(self._ran, 'test')}.",
            )
        elif fragment.knows_order:
            fragment.add_problem(
                "unfinished", "It stops before unittest's closing line. Get the whole log."
            )
        else:
            fragment.failures_only = True
