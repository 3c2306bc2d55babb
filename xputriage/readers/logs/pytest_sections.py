"""The end of pytest's console output: a section for each failure, then the short summary."""

import re
from collections import Counter, defaultdict, deque
from collections.abc import Sequence
from dataclasses import dataclass, replace

from xputriage.messages.tracebacks import find_own_file
from xputriage.model.causes import Failure
from xputriage.model.ids import UNNAMED, NodeId, ends_in
from xputriage.model.results import Outcome
from xputriage.readers.fragments import FailingOutcome, TextBudget
from xputriage.readers.logs.fragment import LogFragment
from xputriage.readers.logs.lines import Excerpt
from xputriage.readers.logs.node_ids import split_module, split_test, title_of, without_group
from xputriage.readers.logs.pytest_progress import OUTCOMES, RESULT_START

# `--tb=long` parts its frames with `_ _ _`.
TITLE = re.compile(r"_+ ((?!_ )\S.{0,4000}) _+$")
_CAPTURED = re.compile(r"-+ Captured .{1,60} -+$")
_WORKER_BANNER = re.compile(r"\[gw\d+\] \w+ -- Python ")
_TEST_IN_TITLE = re.compile(
    r"(?:ERROR at (?:setup|teardown|call) of |\[doctest\] )?(?:([\w.]+(?:\[.*?\])??) [(\[].*|(.*))"
)
_CRASHED_IN = re.compile(r"worker '\w+' crashed while running (['\"])(.*)\1$", re.M)
_PYTHON_FILE = re.compile(
    r'^(?: *File "([^"\n]+\.py)", line |(?:file )?([^\s>][^\n:]{0,300}\.py)(?::\d+: |, line ))',
    re.M,
)
_COLLECTING = "ERROR collecting "
_MOST_PATHS = 5000
# pytest draws no narrower title.
_NARROWEST = 40


@dataclass
class _Section:
    title: str
    # As pytest counts it.
    outcome: FailingOutcome
    failure: Failure
    # A crash's section gives its test's whole id, and a collection error's its file.
    rooted: NodeId | None
    # The first file in the traceback that is not an installed package's.
    file: str
    in_teardown: bool


@dataclass
class _Entry:
    """A line of the short summary."""

    key: NodeId
    outcome: FailingOutcome
    message: Excerpt
    subtest: bool


class Sections:
    def __init__(self, fragment: LogFragment, budget: TextBudget) -> None:
        self._fragment, self._budget = fragment, budget
        self.has_captured = False
        # Failing tests whose own body passed or was skipped, so that pytest counts them twice.
        self.counted_twice = 0
        # The closing line's counts beyond one for each test: those of teardowns and subtests.
        self.counted_again = 0
        self._sections: list[_Section] = []
        self._titles: set[str] = set()
        self._entries: list[_Entry] = []
        self._quoted_entries = 0
        self._open: tuple[str, Excerpt, Excerpt] | None = None
        self._body: Excerpt | None = None

    @property
    def in_captured_output(self) -> bool:
        return self._open is not None and self._body is self._open[2]

    def feed_section(self, line: str) -> None:
        title = TITLE.match(line) if line.startswith("_") else None
        if title and (len(line) >= _NARROWEST or not self.in_captured_output):
            self.close()
            self._body = Excerpt()
            self._open = title[1], self._body, Excerpt()
        elif line.startswith("-") and _CAPTURED.match(line):
            self._body, self.has_captured = self._open[2] if self._open else None, True
        elif self._body is not None and (self._body or not _WORKER_BANNER.match(line)):
            self._body.add(line)

    def feed_summary(self, line: str, strict: bool = False) -> bool:
        """Return whether it was a result line. `strict` is for lines outside a summary."""
        text = line.strip()
        result = RESULT_START.match(text)
        rest = text[result.end() :] if result else ""
        found = (split_test(rest, self._titles) or split_module(rest)) if rest else None
        if found and strict and not found[0][1] and " " in found[0][0]:
            found = None
        if not result or not found:
            if result or text.startswith("SKIPPED ["):
                self._body = None
            elif self._body is not None and not strict:
                self._body.add(line)
            return False
        outcome, self._body = OUTCOMES.get(result[1]), None
        if outcome == "failed" or outcome == "error":
            self._body = Excerpt()
            self._body.add(found[1].strip().removeprefix("-").strip())
            self._entries.append(_Entry(found[0], outcome, self._body, "SUB" in result[1]))
        elif outcome:
            self._fragment.record_outcome(found[0], outcome)
        return True

    def ends_with(self, line: str) -> bool:
        """Whether it is a summary line that is not part of some captured output."""
        result = RESULT_START.match(line)
        found = split_test(line[result.end() :], ()) if result else None
        if not found or not self._open:
            return bool(found)
        title = title_of(found[0])
        return title in self._titles or title == _test_in(self._open[0])

    def mark_quoted(self) -> None:
        """The summary so far may be that of a `pytest -q` which one of the tests ran."""
        self._quoted_entries = len(self._entries)

    def close(self) -> None:
        self._body = None
        if not self._open:
            return
        (title, body, captured), self._open = self._open, None
        text = body.text()
        failure = self._budget.make_failure(self._fragment.source, "", text)
        failure = replace(failure, output=self._budget.keep_output(captured.text()))
        test, rooted = _test_in(title), None
        if title == f"{_COLLECTING}test session":
            # pytest 7 does not say which conftest.py broke, here or in its report.
            rooted = NodeId("", f"{UNNAMED}1")
        elif title.startswith(_COLLECTING):
            rooted = NodeId(title.removeprefix(_COLLECTING).replace("\\", "/"))
        elif crashed := _CRASHED_IN.match(text):
            scope, name = NodeId.parse(crashed[2].replace("\\\\", "\\").replace("\\'", "'"))
            rooted = NodeId(scope, without_group(name))
        if rooted:
            test = title_of(rooted)
            self._fragment.rooted_paths.add(rooted.file)
        self._titles.add(test)
        outcome: FailingOutcome = "error" if title.startswith("ERROR ") else "failed"
        file = find_own_file(self._note_files(text), text)
        in_teardown = title.startswith("ERROR at teardown")
        self._sections.append(_Section(test, outcome, failure, rooted, file, in_teardown))

    def _note_files(self, text: str) -> str:
        root, paths, first = f"{self._fragment.rootdir}/", self._fragment.rooted_paths, ""
        for native, relative in _PYTHON_FILE.findall(text):
            path = (native or relative).replace("\\", "/")
            if len(root) > 1 and path.startswith(root) and len(paths) < _MOST_PATHS:
                path = path.removeprefix(root)
                paths.add(path)
            if not first and "-packages/" not in path and "/lib/python" not in path:
                first = path
        return first

    def record(
        self, shown: Sequence[tuple[NodeId, Outcome]], counts: Counter[Outcome] | None
    ) -> int:
        """Give each failing test its failures, and return how many failures were listed.

        `shown` are the failures in the `-v` lines, and `counts` is the closing line. Tests can
        print what looks like any of pytest's lines, so that line settles how many are real.
        """
        self.close()
        entries = self._entries if counts is None else self._real_entries(counts)
        in_summary = Counter[Outcome](entry.outcome for entry in entries)
        named: list[tuple[NodeId, Outcome]] = [(entry.key, entry.outcome) for entry in entries]
        named += [(key, outcome) for key, outcome in shown if not in_summary[outcome]]
        listed = Counter(outcome for _, outcome in named)
        waiting: dict[tuple[str, str], deque[NodeId]] = defaultdict(deque)
        for key, outcome in named:
            waiting[title_of(key), outcome].append(key)
        own_failures = set()
        # pytest-sugar's summary calls an error a failure.
        errors_as_failures = counts is not None and listed["failed"] > counts["failed"]
        # pytest prints errors first, but a teardown's error came after the test's own.
        for section in sorted(self._sections, key=lambda section: section.in_teardown):
            test = _take(waiting.get((section.title, section.outcome)), section)
            if test is None and errors_as_failures:
                test = _take(waiting.get((section.title, "failed")), section)
            if test is None:
                if counts is not None and listed[section.outcome] >= counts[section.outcome]:
                    continue
                if (test := section.rooted or self._from_title(section)) is None:
                    continue
                listed[section.outcome] += 1
            self._fail(test, section)
            if not section.in_teardown:
                own_failures.add(test)
        self._explain_from_summary(entries, own_failures)
        return listed.total()

    def _real_entries(self, counts: Counter[Outcome]) -> list[_Entry]:
        """A message of several lines can quote another run's summary."""
        failures = counts["failed"] + counts["error"]
        later = self._entries[self._quoted_entries :]
        titled = [entry for entry in later if title_of(entry.key) in self._titles]
        return next((each for each in (titled, later) if len(each) >= failures), self._entries)

    def _fail(self, key: NodeId, section: _Section) -> None:
        fragment = self._fragment
        fragment.record_failure(key, section.outcome, section.failure)
        # JUnit has a crash as an error.
        if section.failure.crashed and fragment.failures[key][0].crashed:
            fragment.tests[key[0]][key[1]] = "error"

    def _explain_from_summary(self, entries: list[_Entry], own_failures: set[NodeId]) -> None:
        fragment, explained = self._fragment, set(self._fragment.failures)
        subtests, whole = set[NodeId](), set[NodeId]()
        for entry in entries:
            (subtests if entry.subtest else whole).add(entry.key)
            if entry.key not in explained:
                failure = self._budget.make_failure(fragment.source, entry.message.text())
                fragment.record_failure(entry.key, entry.outcome, failure)
        self.counted_twice = len((explained - own_failures) | (subtests - whole))
        teardowns = sum(section.in_teardown for section in self._sections)
        self.counted_again = teardowns + sum(entry.subtest for entry in entries)

    def _from_title(self, section: _Section) -> NodeId | None:
        head, bracket, parameters = section.title.partition("[")
        if " " in head or "test" not in head.lower() or not section.failure.message:
            return None
        *classes, name = head.split(".")
        files = self._fragment.files
        file = next(iter(files)) if len(files) == 1 else section.file
        return NodeId("::".join(filter(None, [file, *classes])), name + bracket + parameters)


def _test_in(title: str) -> str:
    """Leave out the phase before a test's name, and a subtest's description after it."""
    found = _TEST_IN_TITLE.match(title)
    return without_group(found[1] or found[2]) if found else title


def _take(keys: deque[NodeId] | None, section: _Section) -> NodeId | None:
    """Two files can have one title; their sections come in the order of the tests."""
    if not keys:
        return None
    if section.rooted:
        return next(
            (k for k in keys if ends_in(section.rooted.scope, k.scope.rpartition("../")[2])), None
        )
    return keys.popleft() if len(keys) > 1 else keys[0]
