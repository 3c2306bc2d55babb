"""The end of pytest's console output: a section for each failure, then the short summary."""

import re
from collections import defaultdict, deque
from dataclasses import dataclass

from xputriage.inputs.log_ids import split_module, split_test, title_of
from xputriage.inputs.log_lines import Excerpt
from xputriage.inputs.log_reading import LogReading
from xputriage.inputs.pytest_progress import OUTCOMES, RESULT_START
from xputriage.inputs.readings import FailingOutcome, Fault, Keeper, Key
from xputriage.model.results import FAILING, split_node_id

_TITLE = re.compile(
    r"_+ (ERROR .*|\[\w+\] .*|[^\[]*\.py|_*[^\W_][\w.]*(?:\[.*\])?(?: [(\[].*)?) _+$"
)
_CAPTURED = re.compile(r"-+ Captured .{1,60} -+$")
_WORKER_BANNER = re.compile(r"\[gw\d+\] \w+ -- Python ")
_PHASE = re.compile(r"ERROR at (?:setup|teardown|call) of ")
_SUBTEST_SUFFIX = re.compile(r"^([\w.]+(?:\[.*?\])??) [(\[].*")
_CRASHED_IN = re.compile(r"worker '\w+' crashed while running (['\"])(.*)\1$", re.M)
_PYTHON_FILE = re.compile(r'File "([^"\n]+\.py)", line |^(\S[^\n:]{0,300}\.py):\d+: ', re.M)
_COLLECTING = "ERROR collecting "
_MOST_PATHS = 5000


@dataclass
class _Section:
    title: str
    outcome: FailingOutcome
    fault: Fault
    # A crash's section gives its test's whole id, and a collection error's its file.
    rooted: Key | None
    # The first file in the traceback that is not an installed package's.
    file: str
    in_teardown: bool


@dataclass
class _Entry:
    key: Key
    outcome: FailingOutcome
    message: Excerpt


class Sections:
    def __init__(self, reading: LogReading, keeper: Keeper) -> None:
        self._reading, self._keeper = reading, keeper
        self._sections: list[_Section] = []
        self._titles: set[str] = set()
        self._entries: list[_Entry] = []
        self._open: tuple[str, FailingOutcome, Excerpt, Excerpt] | None = None
        self._body: Excerpt | None = None

    def feed_section(self, line: str, outcome: FailingOutcome) -> None:
        if line.startswith("_") and len(line) < 4000 and (title := _TITLE.match(line.rstrip())):
            self.close()
            self._body = Excerpt()
            self._open = title[1], outcome, self._body, Excerpt()
        elif self._open and self._body is not None:
            if line.startswith("-") and _CAPTURED.match(line):
                self._body = self._open[3]
            elif self._body or not _WORKER_BANNER.match(line):
                self._body.add(line)

    def feed_summary(self, line: str, strict: bool = False) -> bool:
        """Return whether it was a result line. `strict` is for lines outside a summary."""
        text = line.strip()
        result = RESULT_START.match(text)
        rest = text[result.end() :].removeprefix("CONSISTENTLY: ") if result else ""
        found = split_test(rest, self._titles) or split_module(rest)
        if found and strict and not found[0][1] and " " in found[0][0]:
            found = None
        if not result or not found:
            if result:
                self._body = None
            elif self._body is not None and not strict:
                self._body.add(line)
            return False
        outcome, self._body = OUTCOMES.get(result[1]), None
        if outcome == "failed" or outcome == "error":
            self._body = Excerpt()
            self._body.add(found[1].strip().removeprefix("-").strip())
            self._entries.append(_Entry(found[0], outcome, self._body))
        elif outcome:
            self._reading.record(found[0], outcome)
        return True

    def close(self) -> None:
        self._body = None
        if not self._open:
            return
        (title, outcome, body, captured), self._open = self._open, None
        text = body.text()
        fault = self._keeper.fault(self._reading.source, "", text)
        fault.output = self._keeper.output(captured.text())
        rooted = None
        if title.startswith(_COLLECTING):
            rooted = title.removeprefix(_COLLECTING).replace("\\", "/"), ""
        elif crashed := _CRASHED_IN.match(text):
            quoted = crashed[2].replace("\\\\", "\\").replace("\\'", "'")
            rooted, outcome = split_node_id(quoted), "error"
        test = _SUBTEST_SUFFIX.sub(r"\1", _PHASE.sub("", title, 1))
        self._titles.add(test)
        file, in_teardown = self._note_files(text), title.startswith("ERROR at teardown")
        self._sections.append(_Section(test, outcome, fault, rooted, file, in_teardown))
        if rooted:
            self._reading.rooted_paths.add(rooted[0].partition("::")[0])

    def _note_files(self, text: str) -> str:
        root, paths, first = f"{self._reading.rootdir}/", self._reading.rooted_paths, ""
        for native, relative in _PYTHON_FILE.findall(text):
            path = (native or relative).replace("\\", "/")
            if len(root) > 1 and path.startswith(root) and len(paths) < _MOST_PATHS:
                path = path.removeprefix(root)
                paths.add(path)
            if not first and "-packages/" not in path and "/lib/python" not in path:
                first = path
        return first

    def record(self) -> int:
        """Give each failing test its faults. Return how many failures were listed."""
        self.close()
        reading = self._reading
        for entry in self._entries:
            reading.record(entry.key, entry.outcome)
        waiting = self._waiting()
        listed = {entry.outcome for entry in self._entries}
        # pytest prints errors first, but a teardown's error came after the test's own.
        for section in sorted(self._sections, key=lambda section: section.in_teardown):
            title = title_of(section.rooted) if section.rooted else section.title
            key = _take(waiting.get((title, "")) if section.rooted else None, section.rooted)
            key = key or _take(waiting.get((title, section.outcome)) or waiting.get((title, "")))
            # Captured output can look like a title, but then the summary has no such test.
            if key is None and section.outcome in listed and not section.rooted:
                continue
            key = key or section.rooted or _from_title(section)
            if key[0] or section.fault.message:
                reading.fail(key, section.outcome, section.fault)
            if section.fault.is_crash and len(reading.faults.get(key, ())) == 1:
                reading.tests[key[0]][key[1]] = "error"
        explained = set(reading.faults)
        for entry in self._entries:
            if entry.key not in explained:
                fault = self._keeper.fault(reading.source, entry.message.text())
                reading.fail(entry.key, entry.outcome, fault)
        return max(len(self._entries), len(self._sections))

    def _waiting(self) -> dict[tuple[str, str], deque[Key]]:
        """Map a title to its tests. Two files can have one title; they come in the same order."""
        waiting: dict[tuple[str, str], deque[Key]] = defaultdict(deque)
        for entry in self._entries:
            waiting[title_of(entry.key), entry.outcome].append(entry.key)
        for scope, names in self._reading.tests.items():
            for name, outcome in names.items():
                if outcome in FAILING or outcome == "flaky":
                    waiting[title_of((scope, name)), ""].append((scope, name))
        return waiting


def _take(keys: deque[Key] | None, rooted: Key | None = None) -> Key | None:
    if not keys:
        return None
    if rooted:
        return next((key for key in keys if _is_same_file(key, rooted)), None)
    return keys.popleft() if len(keys) > 1 else keys[0]


def _is_same_file(key: Key, rooted: Key) -> bool:
    path = key[0].rpartition("../")[2]
    return f"/{rooted[0]}".endswith(f"/{path}")


def _from_title(section: _Section) -> Key:
    head, bracket, parameters = section.title.partition("[")
    *classes, name = head.split(".")
    return "::".join(filter(None, [section.file, *classes])), name + bracket + parameters
