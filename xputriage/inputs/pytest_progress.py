"""The part of pytest's console output in which tests run: dots, `-v` lines and xdist's lines."""

import re
from collections import Counter

from xputriage.inputs.log_ids import split_test
from xputriage.inputs.log_noise import Noise, text_of
from xputriage.inputs.log_reading import LogReading
from xputriage.inputs.readings import Keeper, Key
from xputriage.model.results import FAILING, Outcome

OUTCOMES: dict[str, Outcome] = {
    "PASSED": "passed",
    "XPASS": "passed",
    "FAILED": "failed",
    "SUBFAILED": "failed",
    "SUBFAIL": "failed",
    "ERROR": "error",
    "SKIPPED": "skipped",
    "XFAIL": "xfailed",
}
_WORD = r"(PASSED|FAILED|ERROR|SKIPPED|XFAIL|XPASS|RERUN|SUB(?:FAIL|PASS|SKIP|XFAIL)(?:P?ED)?)"
# A subtest's description stands before the word in pytest-subtests, and after it in pytest 9.
_SUBTEST = r"(?:(?:\[.{0,300}?\]|\(.{0,300}?\)) ?){1,2}"
_PHASE = "(?:at (?:setup|teardown) of )?"
RESULT_START = re.compile(
    rf"(?:{_SUBTEST})?{_WORD}(?:{_SUBTEST}| )(?:\[[\d.]+s\] )?{_PHASE}(?=[^\s\[(])"
)
_WORKER = re.compile(r"\[(gw\d+)\] (?:\[[ \d/%]+\] )?")
_PROGRESS = r"\s*(?:\[ *\d+(?:%|/\d+)\])?\s*$"
_VERDICT = re.compile(rf"{_WORD}(?:'|\b)(?: ?[\[(,].{{0,400}}?[\])])?{_PROGRESS}")
# Output can follow the dots at once, and its first letter is no dot.
_DOTS = re.compile(
    r"(?:(?P<file>[^\s:]{1,400}\.py|\.) |(?=[.FEsxXRu]))(?P<dots>[.FEsxXRu,]*)"
    rf"(?:{_PROGRESS}|(?P<output>(?:(?<=[. ])|(?=[A-Z+]))(?:[A-Z+\[].*|[a-z]{{3}}.*)))"
)
_DOT_OUTCOMES: dict[str, Outcome] = {
    ".": "passed",
    "X": "passed",
    "F": "failed",
    "E": "error",
    "s": "skipped",
    "x": "xfailed",
}
_HOUSEKEEPING = ("replacing crashed worker", "!RESTART", "scheduling tests", "bringing up nodes")


class Progress:
    def __init__(self, reading: LogReading, keeper: Keeper, noise: Noise) -> None:
        self._reading, self._keeper, self._noise = reading, keeper, noise
        self.dots: Counter[Outcome] = Counter()
        self.failure_lines = 0
        self.parallel = False
        # Tests that have started and not ended, with the moment of their start.
        self.running: dict[Key, int] = {}
        # What was printed while a test failed or its worker crashed.
        self.output: dict[Key, str] = {}
        self.last_result = 0
        self._retried: set[Key] = set()
        self._down: set[str] = set()
        self._worker_moments: dict[str, int] = {}
        self._last_failures: dict[str, Key] = {}
        # With `-s` the verdict comes after the test's output, which may hold such words too.
        self._pending: tuple[Key, str] | None = None

    def feed(self, line: str) -> None:
        if "[gw" in line and self._worker_line(line):
            return
        if started := split_test(line):
            self._test_line(*started)
        elif self._pending and (verdict := _verdict(line)):
            self._noise.add(line[: verdict.start()])
            self._pending = self._pending[0], verdict[1]
        elif not line.startswith(_HOUSEKEEPING) and not self._dots_line(line):
            self._noise.add(line)

    def settle(self) -> None:
        if self._pending and self._pending[1]:
            self._result("", *self._pending)
        self._pending = None

    def _worker_line(self, line: str) -> bool:
        worker = _WORKER.search(line)
        if not worker:
            return False
        rest = line[worker.end() :]
        result = RESULT_START.match(rest)
        test = split_test(rest[result.end() :]) if result else None
        if rest.startswith("node down"):
            self._down.add(worker[1])
        elif result and test:
            self.parallel, self._pending = True, None
            self._noise.add(line[: worker.start()])
            self._result(worker[1], test[0], result[1])
            self._noise.add(test[1].strip())
        return bool(test) or not worker.start()

    def _test_line(self, key: Key, rest: str) -> None:
        if " " in key[0] and not _verdict(rest) and rest.strip():
            self._noise.add(f"{key[0]}::{key[1]}{rest}")
            return
        self.settle()
        self.running.setdefault(key, self._noise.event())
        verdict = _verdict(rest)
        if not self.parallel:
            self._pending = key, verdict[1] if verdict else ""
        if not rest.startswith(" <- "):
            self._noise.add(rest[: verdict.start() if verdict else None].strip())

    def _dots_line(self, line: str) -> bool:
        dots = _DOTS.match(line)
        if not dots or (dots["output"] and not dots["file"] and "." not in dots["dots"]):
            return False
        if dots["file"] not in (None, "."):
            self._reading.files.add(dots["file"].replace("\\", "/"))
        self.dots.update(_DOT_OUTCOMES[dot] for dot in dots["dots"] if dot in _DOT_OUTCOMES)
        self.last_result = self._noise.event()
        self._noise.add(dots["output"] or "")
        return True

    def _result(self, worker: str, key: Key, word: str) -> None:
        reading, outcome = self._reading, OUTCOMES.get(word)
        started = self.running.get(key, self._noise.moment)
        if worker in self._down or (not worker and outcome in FAILING):
            since = self._worker_moments.get(worker, 0) if worker else started
            if passages := self._noise.claim(key[1], since):
                self.output[key] = self._keeper.output(text_of(passages))
        self.last_result = self._worker_moments[worker] = self._noise.event()
        if not word.startswith("SUB"):
            self.running.pop(key, None)
        if word == "RERUN":
            self._retried.add(key)
            # It stays a failure unless a later attempt is seen to pass.
            reading.record(key, "failed")
        elif outcome:
            if key in self._retried and outcome not in FAILING:
                reading.tests[key[0]][key[1]] = "flaky" if outcome == "passed" else outcome
            self._retried.discard(key)
            reading.record(key, outcome)
            self._link(worker, key, outcome)

    def _link(self, worker: str, key: Key, outcome: Outcome) -> None:
        self._reading.knows_order = True
        if outcome in FAILING:
            self.failure_lines += 1
            before = self._last_failures.get(worker)
            if before and before != key:
                self._reading.after[key] = before
            self._last_failures[worker] = key
        elif outcome == "passed":
            self._last_failures.pop(worker, None)


def _verdict(text: str) -> re.Match[str] | None:
    return _VERDICT.search(text, max(0, len(text) - 600))
