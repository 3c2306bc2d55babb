"""GoogleTest's console output, and the failures that it words alike in its reports."""

import re
from dataclasses import replace

from xputriage.model.causes import Failure
from xputriage.model.ids import UNNAMED, NodeId
from xputriage.model.results import Outcome
from xputriage.readers.fragments import TextBudget
from xputriage.readers.logs.lines import Excerpt
from xputriage.readers.native.fragment import NativeFragment, death
from xputriage.util.text import fit_on_line

ENVIRONMENT = f"{UNNAMED}GoogleTest's global environment"
_PLACE = r"(?:unknown file|\S{1,500}\.(?:cc|cpp|cxx|cu|h|hpp|mm):\d+): (?:Failure|Skipped)$"
# Visual C++ gets `a.cpp(12): error: ` with the message on the same line.
_MARK = re.compile(
    r"(?P<place>unknown file|\S.{0,500}?(?::\d+|\(\d+\))): "
    r"(?:(?P<failed>Failure$|(?<=[e)]: )error: ?)|Skipped$|(?<=\): )Skipped)"
)
HEADER = r"\[==========\] Running (\d{1,9}) tests? from \d"
OPENING = (
    rf"Running main\(\) from \S|{HEADER}|\[ RUN      \] \S+$|{_PLACE}"
    r"|\[  FAILED  \] (?:\S+\.\S.* \(\d+ ms\)|\d+ tests?, listed below:)$"
    r"|\[==========\] \d+ tests? from \d+ test \w+ ran\.|Repeating all tests \(iteration "
)
_HEADER = re.compile(HEADER)
# A test's last words may lack the end of their line.
_TAG = re.compile(
    r"\[( RUN      |       OK |  FAILED  |  SKIPPED |  PASSED  | DISABLED |-{10}|={10})\] (.*)"
)
_RESULT = re.compile(r"([^\s,]+\.[^\s,]+)(?:, where .*?)?(?: \((\d{1,12}) ms\))?")
_RAN = re.compile(r"(\d{1,9}) tests? from \d+ test \w+ ran\.")
_COUNT = re.compile(r"(\d{1,9}) tests?[.,]")
_SUITE = re.compile(r"\d+ tests? from ([^\s,]+)(?:, where .*)?")
_FAILED_SUITE = re.compile(r"(\S+): SetUpTestSuite or TearDownTestSuite")
_AFTERWORD = re.compile(r"$| *\d+ FAILED TEST| +YOU HAVE \d+ DISABLED")
_LISTING = re.compile(r"[\w/]+\.(?:  # TypeParam = .*)?")
_OUTCOMES: dict[str, Outcome] = {"OK": "passed", "SKIPPED": "skipped", "FAILED": "failed"}


def failure_of(text: str, source: str, budget: TextBudget) -> Failure:
    """Read a failure as a report has it: its place, and then its message."""
    place, _, message = text.strip().partition("\n")
    if not re.fullmatch(r"unknown file|.*:\d+", place):
        place, message = "", text
    # `FAIL() << "why"` says this first.
    message = message.strip().removeprefix("Failed\n")
    place = place.replace("\\", "/")[-300:].replace("unknown file", "")
    return replace(budget.make_failure(source, message), location=place)


def id_of_fixture(owner: str) -> str:
    """For a failure that kept no test from running, as in a tear-down."""
    return owner if owner == ENVIRONMENT else f"{owner}.*"


class Console:
    """One program's run. Nothing marks a test's start in brief mode, nor a pass."""

    def __init__(self, source: str, budget: TextBudget) -> None:
        self.fragment, self._budget = NativeFragment(source, runner="gtest"), budget
        self.fragment.is_iteration = True
        self.is_headed = False
        # It has counted its tests, so only their summary follows.
        self.has_ended = False
        self._running = self._suite = self._last_failed = ""
        self._planned = self._ran = self._results = 0
        self._counts: dict[str, int] = {}
        self._printed = Excerpt()
        # The failures since the last of GoogleTest's own lines; a skip has no place.
        self._parts: list[tuple[str, Excerpt]] = []
        # The failures outside any test, by suite or `ENVIRONMENT`, and those that a test has taken.
        self._outside: dict[str, list[Failure]] = {}
        self._taken: set[str] = set()
        self._blank_skips = 0
        self._only_lists = self._follows_main = False

    def is_quoting(self, line: str) -> bool:
        return False

    def starts_anew(self, line: str) -> bool:
        # A death test's child says `Running main()` too.
        return self.is_headed and _HEADER.match(line) is not None

    def feed(self, line: str) -> bool:
        tag = _TAG.search(line) if "] " in line else None
        if self.has_ended:
            return self._summary(tag) if tag else _AFTERWORD.match(line) is not None
        if tag is None:
            return self._output(line)
        if tag.start():
            self._output(line[: tag.start()])
        kind, text, self._follows_main = tag[1].strip(), tag[2], False
        if kind == "RUN":
            self._start(text)
        elif kind == "DISABLED":
            self.fragment.add(text, "skipped")
        elif kind == "-" * 10:
            self._between_tests()
            suite = _SUITE.fullmatch(text)
            self._suite = suite[1] if suite else ""
        elif header := _HEADER.match(tag[0]):
            self._between_tests()
            self.is_headed, self._planned = True, int(header[1])
        elif ran := _RAN.match(text) if kind == "=" * 10 else None:
            self._between_tests()
            self.has_ended, self._ran, self.fragment.stamp = True, int(ran[1]), text
        elif kind == "FAILED" and _COUNT.match(text):
            self.has_ended = True
            self._summary(tag)
        elif kind in _OUTCOMES and (result := _RESULT.fullmatch(text)):
            self._end(result[1], _OUTCOMES[kind], int(result[2] or 0) / 1000)
        else:
            self._output(tag[0])
        return True

    def finish(self) -> NativeFragment | None:
        fragment = self.fragment
        if self._only_lists:
            return None
        if self._running:
            fragment.cut_short(f"It ends in {fit_on_line(self._running, 100)}")
            self._die()
        elif "PASSED" not in self._counts:
            self._die_outside()
        else:
            self._check_counts()
        for owner in self._outside.keys() - self._taken:
            fragment.add_failure(id_of_fixture(owner), "error", self._outside[owner])
        return fragment

    def _output(self, line: str) -> bool:
        if self._follows_main and _LISTING.fullmatch(line):
            self._only_lists = True
            return False
        self._follows_main = line.startswith("Running main() from ") and not self._running
        if self._follows_main:
            self.fragment.is_iteration = False
            return True
        if mark := _MARK.match(line) if ": " in line else None:
            place = re.sub(r"\((\d+)\)$", r":\1", mark["place"]) if mark["failed"] else ""
            self._parts.append((place, Excerpt()))
            line = line[mark.end() :]
            if not line:
                return True
        (self._parts[-1][1] if self._parts else self._printed).add(line)
        return True

    def _take(self) -> tuple[list[Failure], str]:
        """Return the failures since GoogleTest's last line, and what was printed before them."""
        source, printed = self.fragment.source, self._printed.text()
        texts = dict.fromkeys(f"{place}\n{text.text()}" for place, text in self._parts if place)
        failures = [failure_of(text, source, self._budget) for text in texts]
        self._printed, self._parts = Excerpt(), []
        return failures, printed

    def _between_tests(self) -> None:
        if self._running:
            self._die()
        if failures := self._take()[0]:
            self._outside.setdefault(self._suite or ENVIRONMENT, []).extend(failures)

    def _start(self, name: str) -> None:
        self._between_tests()
        self._running = name

    def _end(self, name: str, outcome: Outcome, seconds: float) -> None:
        if self._running not in ("", name):
            self._output(name)
            return
        is_blank = not any(text.text() for _, text in self._parts)
        failures, printed = self._take()
        self._running, self._results = "", self._results + 1
        owners = [o for o in (name.partition(".")[0], ENVIRONMENT) if o in self._outside]
        is_unstarted = outcome == "skipped" and is_blank
        if outcome == "failed":
            output = self._budget.keep_output(printed)
            failures = [
                replace(f, output=output)
                for f in failures or [Failure(source=self.fragment.source)]
            ]
            self.fragment.add_failure(name, "failed", failures, seconds)
            self._last_failed, self._blank_skips = name, 0
        elif is_unstarted and owners:
            self._taken.add(owners[0])
            self.fragment.add_failure(name, "error", self._outside[owners[0]])
        else:
            self.fragment.add(name, outcome)
            self._blank_skips += 1
            self._last_failed *= is_unstarted

    def _last_words(self) -> tuple[list[Failure], Failure]:
        last = self._parts[-1][1].text() if self._parts else ""
        failures, printed = self._take()
        return failures, death(f"{printed}\n{last}", "", self.fragment.source, self._budget)

    def _die(self) -> None:
        failures, end = self._last_words()
        self.fragment.add_failure(self._running, "error", [*failures, end])
        self._running = ""

    def _die_outside(self) -> None:
        failures, end = self._last_words()
        if failures:
            self.fragment.add_failure(f"{UNNAMED}GoogleTest's last test", "error", failures)
        said = fit_on_line(end.output.rpartition("\n")[2], 160)
        after = f", after '{said}'" if said and not self.has_ended else ""
        self.fragment.cut_short(f"It ends before GoogleTest's summary{after}")

    def _summary(self, tag: re.Match[str]) -> bool:
        kind, text = tag[1].strip(), tag[2]
        if kind not in ("PASSED", "FAILED", "SKIPPED", "DISABLED"):
            return False
        if count := _COUNT.match(text):
            self._counts[kind] = int(count[1])
        elif suite := _FAILED_SUITE.fullmatch(text):
            if suite[1] not in self._outside:
                # Brief mode does not say in which suite a failure was.
                self._outside[suite[1]] = self._outside.pop(ENVIRONMENT, [])
        elif (result := _RESULT.fullmatch(text)) and not result[2]:
            if kind == "FAILED" and NodeId.parse(result[1]) not in self.fragment.failures:
                self.fragment.add_failure(result[1], "failed", [])
        else:
            return kind == "DISABLED"
        return True

    def _check_counts(self) -> None:
        fragment, counts = self.fragment, self._counts
        skipped, passed = counts.get("SKIPPED", 0), counts["PASSED"]
        failed = max(counts.get("FAILED", 0), self._ran - passed - skipped)
        fragment.check_count("failure", failed, fragment.count("failed"))
        if counts.get("FAILED") == 0 and not self._outside:
            self._outside[ENVIRONMENT] = []
        if self.is_headed:
            fragment.check_count("test", max(self._planned, self._ran), self._results)
        else:
            fragment.count_unnamed("passed", passed)
            fragment.count_unnamed("skipped", skipped)
        if self._last_failed and self._blank_skips:
            fragment.cut_short("It skips every test after a failure, as --gtest_fail_fast does")


def failures_within(printed: str, test: str, source: str, budget: TextBudget) -> list[Failure]:
    """Return the errors of a program's tests, where another runner counts it as one `test`.

    Each names its own test, so that a baseline does not take one for another.
    """
    if "[ RUN      ]" not in printed and "[  FAILED  ]" not in printed:
        return []
    consoles = [Console(source, budget)]
    for line in map(str.rstrip, printed.split("\n")):
        if consoles[-1].starts_anew(line):
            consoles.append(Console(source, budget))
        if not consoles[-1].feed(line) and re.match(OPENING, line):
            consoles.append(Console(source, budget))
            consoles[-1].feed(line)
    runs = filter(None, (console.finish() for console in consoles))
    return [
        failure
        if is_own(str(inner), test)
        else replace(failure, location=f"{failure.location}: {inner}")
        for run in runs
        for inner, failures in run.failures.items()
        for failure in failures
    ]


def is_own(inner: str, outer: str) -> bool:
    """CMake's gtest_discover_tests writes a type or a value in place of its number."""
    words = {word for word in re.findall(r"\w+", inner) if not word.isdecimal()}
    return words <= set(re.findall(r"\w+", outer))
