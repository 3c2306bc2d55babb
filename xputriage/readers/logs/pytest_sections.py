"""The end of pytest's console output: a section for each failure, then the short summary."""

import re
from collections import Counter, defaultdict, deque
from collections.abc import Container, Sequence
from dataclasses import dataclass, replace

from xputriage.messages.tracebacks import find_own_file
from xputriage.model.causes import Failure
from xputriage.model.ids import UNNAMED, NodeId, ends_in
from xputriage.model.results import Outcome
from xputriage.readers.fragments import FailingOutcome, TextBudget
from xputriage.readers.logs.fragment import LogFragment
from xputriage.readers.logs.lines import Excerpt
from xputriage.readers.logs.node_ids import (
    format_title,
    split_test,
    split_test_or_module,
    strip_xdist_group,
)
from xputriage.readers.logs.pytest_progress import OUTCOMES, RESULT_START
from xputriage.util.regex import compile_lazily

# `____ TestA.test_a ____`, but not the `_ _ _` between the frames of `--tb=long`.
_TITLE = compile_lazily(r"_+ ((?!_ )\S.{0,4000}) _+$")
_TEST_TITLE = compile_lazily(r"(?:ERROR (?:at \w+ of|collecting) )?\S*[Tt]est")
# `ERROR at setup of TestA.test_a[1]`, or a subtest's `TestA.test_a [shape] (i=1)`
_TEST_IN_TITLE = compile_lazily(
    r"(?:ERROR at (?:setup|teardown|call) of |\[doctest\] )?(?:([\w.]+(?:\[.*?\])??) [(\[].*|(.*))"
)
_CAPTURED_HEADING = compile_lazily(r"-+ Captured .{1,60} -+$")
_WORKER_BANNER = compile_lazily(r"\[gw\d+\] \w+ -- Python ")
_WORKER_CRASH = compile_lazily(r"worker '\w+' crashed while running (['\"])(.*)\1$", re.M)
# `  File "a.py", line 3`, `a.py:3: in test_a`, `file a.py, line 3`
_FILE_IN_TRACEBACK = compile_lazily(
    r'^(?: *File "([^"\n]+\.py)", line |(?:file )?([^\s>][^\n:]{0,300}\.py)(?::\d+: |, line ))',
    re.M,
)
_COLLECTION_ERROR = "ERROR collecting "
_MAX_PATHS = 5000
# pytest draws no narrower title.
_MIN_TITLE_WIDTH = 40


@dataclass
class _Section:
    # Without the phase or a subtest's description.
    title: str
    # As pytest counts it.
    outcome: FailingOutcome
    failure: Failure
    # Relative to the rootdir: the test of a worker's crash, or the file of a collection error.
    rooted_id: NodeId | None
    # The first file in the traceback that is not an installed package's.
    file: str
    in_teardown: bool


@dataclass
class _SummaryEntry:
    test: NodeId
    outcome: FailingOutcome
    message: Excerpt
    is_subtest: bool


class SectionParser:
    """Reads the sections and the summary, and then gives each failing test its failures.

    Its state is where further lines go (`_target`): to the open section's traceback, to its
    captured output, to the message of a summary entry, or nowhere.
    """

    def __init__(self, fragment: LogFragment, budget: TextBudget) -> None:
        self._fragment = fragment
        self._budget = budget
        self.has_captured_output = False
        # Failing tests whose own body passed or was skipped, so that pytest counts them twice.
        self.counted_twice = 0
        # The closing line's counts beyond one for each test: those of teardowns and subtests.
        self.extra_results = 0
        self._sections: list[_Section] = []
        self._titles: set[str] = set()
        self._entries: list[_SummaryEntry] = []
        self._quoted_entries = 0
        self._open_title = ""
        self._traceback = Excerpt()
        self._captured = Excerpt()
        self._target: Excerpt | None = None

    @property
    def in_captured_output(self) -> bool:
        return self._target is self._captured

    def feed_section(self, line: str) -> None:
        """Read a line of the sections."""
        title = line.startswith("_") and _TITLE.match(line)
        if title and (len(line) >= _MIN_TITLE_WIDTH or not self.in_captured_output):
            self.close_section()
            self._open_title = title[1]
            self._target = self._traceback = Excerpt()
            self._captured = Excerpt()
        elif line.startswith("-") and _CAPTURED_HEADING.match(line):
            self.has_captured_output = True
            self._target = self._captured if self._open_title else None
        elif self._target is not None and (self._target or not _WORKER_BANNER.match(line)):
            self._target.add(line)

    def feed_summary(self, line: str, has_heading: bool = True) -> bool:
        """Read a line of the summary, and return whether it gave a test's result."""
        text = line.strip()
        result = parse_summary_line(text, self._titles, has_heading)
        if not result:
            if RESULT_START.match(text) or text.startswith("SKIPPED ["):
                self._target = None
            elif self._target is not None and has_heading:
                self._target.add(line)
            return False
        word, test, rest = result
        outcome = OUTCOMES.get(word)
        self._target = None
        if outcome == "failed" or outcome == "error":
            self._target = Excerpt()
            self._target.add(rest.strip().removeprefix("-").strip())
            self._entries.append(_SummaryEntry(test, outcome, self._target, "SUB" in word))
        elif outcome:
            self._fragment.record_outcome(test, outcome)
        return True

    def is_summary_start(self, line: str) -> bool:
        """Return whether it is a summary line of this session, and not a test's output."""
        result = RESULT_START.match(line)
        test_and_rest = result and split_test(line[result.end() :], ())
        if not test_and_rest:
            return False
        title = format_title(test_and_rest[0])
        return (
            not self._open_title or title in self._titles or title == _trim_title(self._open_title)
        )

    def mark_summary_as_quoted(self) -> None:
        """Note that the summary so far may be that of a `pytest -q` which a test ran."""
        self._quoted_entries = len(self._entries)

    def close_section(self) -> None:
        """End the open section or summary entry, if there is one."""
        self._target = None
        full_title = self._open_title
        if not full_title:
            return
        self._open_title = ""
        traceback = self._traceback.text()
        failure = self._budget.make_failure(self._fragment.source, "", traceback)
        failure = replace(failure, output=self._budget.keep_output(self._captured.text()))
        title = _trim_title(full_title)
        rooted_id = _find_rooted_id(full_title, traceback)
        if rooted_id:
            title = format_title(rooted_id)
            self._fragment.rooted_paths.add(rooted_id.file)
        self._titles.add(title)
        outcome: FailingOutcome = "error" if full_title.startswith("ERROR ") else "failed"
        file = find_own_file(self._record_paths(traceback), traceback)
        in_teardown = full_title.startswith("ERROR at teardown")
        self._sections.append(_Section(title, outcome, failure, rooted_id, file, in_teardown))

    def _record_paths(self, traceback: str) -> str:
        """Record the files under the rootdir, and return the first file that is not installed."""
        rootdir = self._fragment.rootdir
        rooted_paths = self._fragment.rooted_paths
        first = ""
        for native_path, pytest_path in _FILE_IN_TRACEBACK.findall(traceback):
            path = (native_path or pytest_path).replace("\\", "/")
            if rootdir and path.startswith(f"{rootdir}/") and len(rooted_paths) < _MAX_PATHS:
                path = path.removeprefix(f"{rootdir}/")
                rooted_paths.add(path)
            if not first and "-packages/" not in path and "/lib/python" not in path:
                first = path
        return first

    def record_failures(
        self, verbose_failures: Sequence[tuple[NodeId, Outcome]], counts: Counter[Outcome] | None
    ) -> int:
        """Give each failing test its failures, and return how many failures were listed.

        Tests can print what looks like any of pytest's lines, so the closing line's `counts`
        settle how many are real.
        """
        self.close_section()
        entries = self._select_entries(counts)
        named: list[tuple[NodeId, Outcome]] = [(entry.test, entry.outcome) for entry in entries]
        in_summary = {outcome for _, outcome in named}
        named += [result for result in verbose_failures if result[1] not in in_summary]
        listed = Counter(outcome for _, outcome in named)
        by_title: dict[tuple[str, str], deque[NodeId]] = defaultdict(deque)
        for test, outcome in named:
            by_title[format_title(test), outcome].append(test)
        # pytest-sugar's summary calls an error a failure.
        lists_errors_as_failures = counts is not None and listed["failed"] > counts["failed"]
        failed_before_teardown = set()
        # pytest prints errors first, but a teardown's error came after the test's own.
        for section in sorted(self._sections, key=lambda section: section.in_teardown):
            owner = _take_test(by_title[section.title, section.outcome], section)
            if owner is None and lists_errors_as_failures:
                owner = _take_test(by_title[section.title, "failed"], section)
            if owner is None:
                if counts is not None and listed[section.outcome] >= counts[section.outcome]:
                    continue
                owner = section.rooted_id or self._guess_test(section)
                if owner is None:
                    continue
                listed[section.outcome] += 1
            self._fragment.record_failure(owner, section.outcome, section.failure)
            # JUnit has a crash as an error.
            if section.failure.crashed and self._fragment.failures[owner][0].crashed:
                self._fragment.tests[owner.scope][owner.name] = "error"
            if not section.in_teardown:
                failed_before_teardown.add(owner)
        self._record_entries(entries, failed_before_teardown)
        return listed.total()

    def _select_entries(self, counts: Counter[Outcome] | None) -> list[_SummaryEntry]:
        """Leave out the entries of another run's summary, which a long message can quote."""
        if counts is not None:
            unquoted = self._entries[self._quoted_entries :]
            with_section = [entry for entry in unquoted if format_title(entry.test) in self._titles]
            for entries in (with_section, unquoted):
                if len(entries) >= counts["failed"] + counts["error"]:
                    return entries
        return self._entries

    def _record_entries(
        self, entries: list[_SummaryEntry], failed_before_teardown: set[NodeId]
    ) -> None:
        """Record the failures that have no section, and note what pytest counts more than once."""
        fragment = self._fragment
        with_section = set(fragment.failures)
        for entry in entries:
            if entry.test not in with_section:
                failure = self._budget.make_failure(fragment.source, entry.message.text())
                fragment.record_failure(entry.test, entry.outcome, failure)
        subtests = [entry.test for entry in entries if entry.is_subtest]
        only_subtests = set(subtests) - {entry.test for entry in entries if not entry.is_subtest}
        self.counted_twice = len((with_section - failed_before_teardown) | only_subtests)
        self.extra_results = len(subtests) + sum(section.in_teardown for section in self._sections)

    def _guess_test(self, section: _Section) -> NodeId | None:
        """Make an id from the title of a section whose test no line names."""
        dotted_name, bracket, parameters = section.title.partition("[")
        if " " in dotted_name or "test" not in dotted_name.lower() or not section.failure.message:
            return None
        *classes, name = dotted_name.split(".")
        file = section.file
        if len(self._fragment.files) == 1:
            [file] = self._fragment.files
        return NodeId("::".join(filter(None, [file, *classes])), name + bracket + parameters)


def is_test_title(line: str) -> bool:
    """Return whether the line is the title of a test's section."""
    title = line.startswith("_") and _TITLE.match(line)
    return bool(title and _TEST_TITLE.match(title[1]))


def parse_summary_line(
    text: str, titles: Container[str] = (), has_heading: bool = False
) -> tuple[str, NodeId, str] | None:
    """Parse `FAILED a.py::test_a - message` into the word, the test and the rest."""
    result = RESULT_START.match(text)
    test_and_rest = result and split_test_or_module(text[result.end() :], titles)
    if not result or not test_and_rest:
        return None
    test, rest = test_and_rest
    # Outside a summary, `ERROR cannot read setup.py` is a sentence.
    if not has_heading and not test.name and " " in test.scope:
        return None
    return result["word"], test, rest


def _trim_title(title: str) -> str:
    """Leave out the phase before a test's name, and a subtest's description after it."""
    match = _TEST_IN_TITLE.match(title)
    assert match, "it matches any text"
    return strip_xdist_group(match[1] or match[2])


def _find_rooted_id(title: str, traceback: str) -> NodeId | None:
    if title == f"{_COLLECTION_ERROR}test session":
        # pytest 7 does not say which conftest.py broke, here or in its report.
        return NodeId("", f"{UNNAMED}1")
    if title.startswith(_COLLECTION_ERROR):
        return NodeId(title.removeprefix(_COLLECTION_ERROR).replace("\\", "/"))
    crash = _WORKER_CRASH.match(traceback)
    if not crash:
        return None
    scope, name = NodeId.parse(crash[2].replace("\\\\", "\\").replace("\\'", "'"))
    return NodeId(scope, strip_xdist_group(name))


def _take_test(tests: deque[NodeId], section: _Section) -> NodeId | None:
    """Return the section's test among those with its title. Both come in the same order."""
    if section.rooted_id:
        for test in tests:
            if ends_in(section.rooted_id.scope, test.scope.rpartition("../")[2]):
                return test
        return None
    if len(tests) > 1:
        return tests.popleft()
    return next(iter(tests), None)
