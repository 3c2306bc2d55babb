"""lit's console output."""

import re
from collections import Counter
from dataclasses import replace

from xputriage.model.causes import Failure
from xputriage.model.ids import NodeId
from xputriage.model.lit_names import format_xml_name, is_shard
from xputriage.model.results import FAILING, Outcome
from xputriage.readers.fragments import TextBudget
from xputriage.readers.journal.recording import describe_status
from xputriage.readers.logs.lines import Excerpt
from xputriage.readers.native import gtest
from xputriage.readers.native.fragment import NativeFragment, death, failures_in
from xputriage.util import limits

# JOINED inputs.formats.native.lit_output: Finds the errors in lit's account of a failed test, which its log and its report share.

UNEXPECTED_PASS = "Unexpected success"
_EXIT_CODE = re.compile(r"^Exit Code: (-?\d{1,12})$", re.M)
_TIMEOUT = re.compile(r"^(?:Timeout: )?(Reached timeout of [\d.]+ seconds)$", re.M)
_SECTION = re.compile(r"^Command Output \(std(?:out|err)\):\n--\n", re.M)
# lit's own shell, from version 18 and before it.
_COMMAND = re.compile(r'^(?:# executed command: |\$ ").*\n', re.M)
_STATUS = re.compile(r"^(?:# )?error: command failed with exit status: (-?\w{1,12})$", re.M)
_OLD_NOTE = re.compile(r"^(?:# command (?:output|stderr):|note: command had no output.*)\n", re.M)
_ERROR_STREAM = re.compile(r"^# (?:\.---)?command stderr.*\n", re.M)
# An external shell traces each line.
_RUN_LINE = re.compile(r"^.*\bRUN: at line \d+.*\n", re.M)
_TRACE = re.compile(r"^\++ .*\n", re.M)
_GTEST_SCRIPT = re.compile(r"^Script:\n--\n.* --gtest_filter=(\S+)\n--\n", re.M)
_GTEST_PLACE = re.compile(r"^(?:unknown file|\S[^\n]{0,500}:\d+)$", re.M)
_SHARD_END = re.compile(r"^--\nexit: (-?\d{1,12})\n--", re.M)
# What a shell returns for SIGILL, SIGABRT, SIGBUS, SIGFPE, SIGKILL and SIGSEGV.
_DEATHS = (132, 134, 135, 136, 137, 139)


def add_failure(
    run: NativeFragment, name: str, text: str, seconds: float, budget: TextBudget
) -> None:
    source, text = run.source, text.replace("\r\n", "\n").strip("\n") + "\n"
    is_run = True
    if text.startswith("Script(shard):"):
        _add_shard(run, name, text, budget)
        return
    if script := _GTEST_SCRIPT.match(text):
        failures = _of_gtest(script[1], text[script.end() :], source, budget)
    elif code := _EXIT_CODE.search(text):
        failures = _of_script(int(code[1]), text[code.end() :], source, budget)
    else:
        failures, is_run = [budget.make_failure(source, text.strip())], not text.strip()
    if timeout := _TIMEOUT.search(text):
        failures = [Failure(source=source, message=timeout[1], output=failures[-1].output)]
    failures[0] = replace(failures[0], traceback=budget.keep_traceback(text, failures[0].message))
    run.add_failure(
        name, "failed" if is_run and not failures[0].crashed else "error", failures, seconds
    )


def _of_script(code: int, text: str, source: str, budget: TextBudget) -> list[Failure]:
    if code == 0:
        return [Failure(source=source, message=UNEXPECTED_PASS)]
    sections = [part.rstrip().removesuffix("--") for part in _SECTION.split(text)[1:]]
    commands = _COMMAND.split(sections[0])[1:] if sections else []
    failed = [(found, c[: found.start()]) for c in commands if (found := _STATUS.search(c))]
    if failed:
        # Only the last line's commands failed it; `not` and `||` outlive the earlier ones.
        last = sections[0].rpartition("RUN: at line")[2]
        failed = [each for each in failed if each[1] + each[0][0] in last] or failed
        printed = "\n".join(_said(block) for _, block in failed)
        codes = [_number(found[1]) for found, _ in failed]
    else:
        # Standard error comes last. Standard output is the program's product.
        said = (_TRACE.sub("", _RUN_LINE.split(part)[-1]).strip() for part in reversed(sections))
        printed, codes = next(filter(None, said), ""), [code]
    # A reader that fails first ends the writer of its pipe with SIGPIPE.
    for status in (-(c - 128) if c in _DEATHS else c for c in codes if c != -13):
        if status < 0 or status > 255:
            return [death(printed, describe_status(status), source, budget)]
    failures = failures_in(printed, source, budget) if printed.strip() else []
    return failures or [Failure(source=source)]


def _number(text: str) -> int:
    return int(text, 0) if re.fullmatch(r"-?[1-9]\d*|0x[0-9a-fA-F]+", text) else 1


def _said(block: str) -> str:
    """Return a command's standard error, or else its output."""
    block = _ERROR_STREAM.split(block)[-1]
    if block.startswith(("# .---", "# |")):
        return "\n".join(line[4:] for line in block.split("\n") if line.startswith("# |"))
    return _OLD_NOTE.sub("", block.replace("# note: command had", "note: command had"))


def _of_gtest(test: str, text: str, source: str, budget: TextBudget) -> list[Failure]:
    """Before version 15 the text is the program's output. Now the failures follow that."""
    if failures := gtest.failures_within(text, test, source, budget):
        return failures
    starts = [found.start() for found in _GTEST_PLACE.finditer(text)]
    parts = (text[start:end] for start, end in zip(starts, [*starts[1:], None], strict=False))
    failures = [gtest.failure_of(part, source, budget) for part in parts]
    return failures or failures_in(text, source, budget)


def _add_shard(run: NativeFragment, name: str, text: str, budget: TextBudget) -> None:
    """A shard stands for the tests that it names, and for itself only if it names none."""
    _, *cases = _GTEST_SCRIPT.split(text)
    suite, _, path = name.partition(" :: ")
    # lit cuts two parts off the path even where they are no shard's numbers.
    folder = "".join(f"{part}/" for part in path.split("/")[:-2])
    for test, told in zip(cases[::2], cases[1::2], strict=True):
        failures = _of_gtest(test, told, run.source, budget)
        run.add_failure(f"{suite} :: {folder}{test.replace('.', '/')}", "failed", failures)
    if cases:
        return
    end = _SHARD_END.search(text)
    printed = text[: end.start() if end else None].partition("\n--\n")[2].partition("\n--\n")[2]
    failures = gtest.failures_within(printed, "", run.source, budget)
    last = failures.pop() if failures and failures[-1].crashed else Failure(output=printed)
    if timeout := _TIMEOUT.search(text):
        failures.append(
            Failure(
                source=run.source, message=timeout[1], location=last.location, output=last.output
            )
        )
    elif last.crashed or "shard JSON output does not exist" in text:
        ending = describe_status(int(end[1])) if end else ""
        failure = death(last.output, ending, run.source, budget)
        failures.append(replace(failure, location=last.location))
    else:
        run.add_failure(name, "error", failures or failures_in(printed, run.source, budget))
        return
    run.add_failure(name, "error", failures)
    what = "shard" if is_shard(name) else "program"
    run.add_problem(
        "unfinished", f"A {what} of GoogleTest stopped, so its later tests did not run."
    )


# JOINED inputs.formats.native.lit: lit's console output.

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
    def __init__(self, source: str, budget: TextBudget) -> None:
        self.fragment, self._budget = NativeFragment(source, runner="lit"), budget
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
            add_failure(self.fragment, self._last, self._output.text(), 0.0, self._budget)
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
        for test in [test for test in run.failures if str(test) not in failing]:
            del run.failures[test], run.tests[test.scope][test.name]

    def _add(self, name: str, code: str) -> None:
        run, outcome = self.fragment, _outcome(code)
        if outcome is None or NodeId.parse(name) in run.failures:
            return
        if outcome not in FAILING:
            run.add(name, outcome)
        elif name not in self._heard or name in self._listed:
            failure = Failure(source=run.source, message=_MESSAGES.get(code, ""))
            run.add_failure(name, "error" if outcome == "error" else "failed", [failure])
            run.unheard.add(NodeId.parse(name))
            if is_shard(name):
                run.cut_short("A shard of GoogleTest failed as a whole")

    def _check_counts(self, failures: int) -> None:
        run, counts = self.fragment, self._counts
        run.check_count("failure", failures, len(run.failures))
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
