"""One run of unittest in a console log, as `python test_x.py` prints it."""

from collections import Counter
from dataclasses import dataclass, field, replace

from xputriage.model.causes import Failure
from xputriage.model.ids import NodeId, parse_unittest_id
from xputriage.model.results import FAILING, Outcome
from xputriage.readers.fragments import FailingOutcome, TextBudget
from xputriage.readers.logs.crash_output import ProcessOutput, is_crash_output, join_passages
from xputriage.readers.logs.fragment import LogFragment
from xputriage.readers.logs.lines import Excerpt
from xputriage.util.regex import compile_lazily
from xputriage.util.text import fit_on_line, format_count

# `test_dim_-1 (module.Class)`. PyTorch puts values such as `-1` into a test's name.
_TEST = r"([^\s()]{1,1000}) \((\w+(?:\.[^\s()]{1,1000})?)\)"
# test_a (module.Class) ... ok
_TEST_START = compile_lazily(rf" {{0,2}}(?=test){_TEST}(?: \.\.\. ?(.*)|\s*)$")
# FAIL [0.01s]: test_a (module.Class)
_SECTION_START = compile_lazily(
    r"(FAIL|ERROR|UNEXPECTED SUCCESS)(?: \[[\d.]+s\])?: "
    rf"(?=\S*(?:[Tt]est|setUp|tearDown)|\S+ \(unittest\.){_TEST}"
)
_TOTAL = compile_lazily(r"Ran (\d{1,9}) tests? in [\d.]+s$")
UNITTEST_LINE = compile_lazily(f"{_TEST_START.pattern}|{_SECTION_START.pattern}|{_TOTAL.pattern}")
# `... ok (0.01s)`, `skipped 'no device'`
_VERDICT = compile_lazily(
    r"(?:^|\.\.\. )(?:(ok|FAIL|ERROR|expected failure|unexpected success)(?: \([\d.]+s\))?$"
    r"|(skip)(?:ped ['\"]|: | \([\d.]+s\)))"
)
# FAILED (failures=1, skipped=2)
_CLOSING_LINE = compile_lazily(r"(OK|FAILED|NO TESTS RAN)(?: \((.*)\))?$")
_COUNT = compile_lazily(r"([a-z][a-z ]*)=(\d{1,9})")
_BUFFERED_OUTPUT = compile_lazily(r"\n\nStd(?:out|err):\n")
_RULE = compile_lazily(r"(?:={70}|-{70})$")
_OUTCOMES: dict[str, Outcome] = {
    "ok": "passed",
    "FAIL": "failed",
    "ERROR": "error",
    "skip": "skipped",
    "expected failure": "xfailed",
    "unexpected success": "failed",
}


@dataclass
class _UnittestSection:
    test: NodeId
    outcome: FailingOutcome = "failed"
    body: Excerpt = field(default_factory=Excerpt)
    # Neither the rule below its title nor its traceback has come yet.
    in_heading: bool = True


class UnittestSession:
    """Reads a session line by line, in four states.

    Running: tests start and end. In a section (`_section`): a failure's heading and traceback.
    Counted (`_total`): after `Ran 3 tests`. Closed (`is_closed`): after `OK` or `FAILED`.
    """

    def __init__(self, source: str, budget: TextBudget) -> None:
        self.fragment = LogFragment(source)
        self.is_closed = False
        self._budget = budget
        self._output = ProcessOutput()
        self._running: NodeId | None = None
        self._last_failure: NodeId | None = None
        self._test_output: dict[NodeId, str] = {}
        self._section: _UnittestSection | None = None
        self._section_count = 0
        self._not_imported: set[str] = set()
        self._total: int | None = None
        self._counts: Counter[str] = Counter()

    def feed(self, line: str) -> None:
        """Read the session's next line."""
        start = _SECTION_START.match(line)
        total = _TOTAL.match(line)
        closing = self._total is not None and _CLOSING_LINE.match(line)
        section = self._section
        if start:
            self._open_section(*start.groups())
        elif total:
            self._close_section()
            self._total = int(total[1])
            self.fragment.stamp = line
        elif closing:
            self.is_closed = True
            for word, count in _COUNT.findall(closing[2] or ""):
                self._counts[word] = int(count)
        elif not section:
            self._feed_progress(line)
        elif not _RULE.match(line):
            section.body.add(line)
            if line.startswith("Traceback"):
                section.in_heading = False
        elif section.in_heading:
            # What stood above the first rule was the test's docstring.
            section.body = Excerpt()
            section.in_heading = False

    def _feed_progress(self, line: str) -> None:
        start = _TEST_START.match(line)
        if start:
            self._running = parse_unittest_id(start[1], start[2])
            self._output.advance()
            line = start[3] or ""
        test = self._running
        verdict = test and _VERDICT.search(line[-1000:])
        if not test or not verdict:
            self._output.add(line)
            return
        outcome = _OUTCOMES[verdict[1] or verdict[2]]
        self._running = None
        self.fragment.record_outcome(test, outcome)
        self.fragment.knows_order = True
        if outcome in FAILING:
            passages = self._output.take_since(self._output.position)
            self._test_output[test] = self._budget.keep_output(join_passages(passages))
            if self._last_failure:
                self.fragment.previous_failure[test] = self._last_failure
            self._last_failure = test
        elif outcome == "passed":
            self._last_failure = None
        self._output.advance()

    def _open_section(self, word: str, name: str, qualified_class: str) -> None:
        self._close_section()
        section = self._section = _UnittestSection(parse_unittest_id(name, qualified_class))
        if "_FailedTest" in qualified_class:
            self._not_imported.add(section.test.scope)
        if word == "ERROR":
            section.outcome = "error"
        elif word == "UNEXPECTED SUCCESS":
            section.body.add("Unexpected success")
            section.in_heading = False

    def _close_section(self) -> None:
        section = self._section
        if not section:
            return
        self._section = None
        self._section_count += 1
        traceback, *buffered = _BUFFERED_OUTPUT.split(section.body.text())
        failure = self._budget.make_failure(self.fragment.source, "", traceback)
        output = "\n".join([self._test_output.pop(section.test, ""), *buffered])
        failure = replace(failure, output=self._budget.keep_output(output))
        self.fragment.record_failure(section.test, section.outcome, failure)

    def finish(self) -> LogFragment:
        """Return what the session showed, whether or not it got to its end."""
        self._close_section()
        fragment = self.fragment
        counts = self._counts
        failures = counts["failures"] + counts["errors"] + counts["unexpected successes"]
        named = Counter[Outcome]()
        for scope, names in fragment.tests.items():
            for name, outcome in list(names.items()):
                test = NodeId(scope, name)
                if outcome in FAILING and test not in fragment.failures:
                    if self.is_closed and self._section_count >= failures:
                        # The test printed a word that looked like its verdict.
                        del names[name]
                        continue
                    output = self._test_output.get(test, "")
                    fragment.failures[test] = [Failure(source=fragment.source, output=output)]
                # A module that cannot be imported counts as a test; a class's set-up does not.
                if name or scope in self._not_imported:
                    named[outcome] += 1
        if not self.is_closed:
            self._record_unfinished()
            return fragment
        listed = max(self._section_count, len(fragment.failures))
        fragment.nameless_failures = max(0, failures - listed)
        others = (self._total or 0) - named.total() - fragment.nameless_failures
        skipped = counts["skipped"] - named["skipped"]
        xfailed = counts["expected failures"] - named["xfailed"]
        fragment.add_unnamed({"skipped": skipped, "xfailed": xfailed, "passed": others}, others)
        return fragment

    def _record_unfinished(self) -> None:
        fragment = self.fragment
        passages = self._output.take_since(self._output.position)
        if not is_crash_output(passages, during_test=self._running is not None):
            fragment.interrupted = self._running
        elif self._running:
            crash = self._budget.make_crash(fragment.source, join_passages(passages))
            fragment.record_failure(self._running, "error", crash)
        else:
            fragment.stray = passages

        if self._running:
            test = fit_on_line(str(self._running), 200)
            message = f"unittest did not finish, during {test}, so later tests have no result."
        elif self._total is not None:
            message = f"It stops before the verdict on its {format_count(self._total, 'test')}."
        elif fragment.knows_order:
            message = "It stops before unittest's closing line. Get the whole log."
        else:
            fragment.failures_only = True
            return
        fragment.add_problem("unfinished", message)
