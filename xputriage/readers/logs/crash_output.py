"""What a process printed between the test runner's own lines, and what that shows of a crash."""

from collections import defaultdict, deque
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import accumulate

from xputriage.model.ids import NodeId
from xputriage.model.problems import Problem
from xputriage.projects.facts import get_module_name
from xputriage.readers.logs.lines import Excerpt
from xputriage.util import limits
from xputriage.util.regex import compile_lazily
from xputriage.util.text import fit_on_line

# Signs that a process ended, as Python, pytest-timeout, shells and Intel's libraries print them.
FATAL = compile_lazily(
    r"Fatal Python error: |Windows fatal exception: |\+{5} Timeout \+{5}|\(core dumped\)"
    r"|^(?:Segmentation fault|Aborted|Killed|Bus error)$"
    r"|: line \d+: +\d+ (?:Killed|Aborted|Segm|Bus e)|^Got exit code -\d+ \(SIG"
    r"|^(?:terminate called|Abort was called|LLVM ERROR: |InvalidModule: |Segmentation fault from)"
)
# A quick test before `FATAL`. It is quick because few letters start these words.
_FATAL_CUE = compile_lazily(r"Fatal|Windows|Timeout|\(core|Abort|Kill|Bus e|Segm|SIG|LLVM|InvalidM")
_DUMP_START = compile_lazily(r"(?:Fatal Python error|Windows fatal exception): .*")
_ERROR_WORD = compile_lazily(r"(?i)\b(?:error|fatal|abort(?:ed)?|assertion)\b|exit code [1-9]")
_WARNING_WORD = compile_lazily(r"(?i)warn")
#   File "/r/test_a.py", line 3 in test_a
_TEST_FRAME = compile_lazily(r' +File "([^"\n]+\.py)", line \d+,? in (test\w*)')
_STACK_LINE = compile_lazily(
    r"$| |(?:Current t|T)hread 0x|Extension modules:|~~~|\+\+\+|Binary file"
)
# `_xpu_float32`. PyTorch adds parameters and a device to the name of a test's function.
_GENERATED_SUFFIX = compile_lazily(r"(?=_)\w*?_(?:xpu|cpu|cuda|meta|True|False|\d+)(?:_|$)")
# How many of the runner's lines a worker's output may overtake.
_MAX_OVERTAKEN = 10
_MAX_PASSAGES = 200
_MAX_CRASHES = 5000
_MAX_WORDS_IN_NAME = 30
_MAX_WARNINGS = 20
# Where no line marks a test's start, older output is likely another test's.
_LINES_BEFORE_CRASH = 40


@dataclass(eq=False, repr=False)
class Passage:
    """Consecutive lines of output."""

    # How many of the runner's own lines came before it.
    position: int
    lines: Excerpt = field(default_factory=lambda: Excerpt(limits.OUTPUT // 2))
    is_fatal: bool = False
    # The line with which Python began its dump of the stack.
    dump: str = ""
    # The file and function of the test in a crash's stack.
    test: tuple[str, str] | None = None

    @property
    def function(self) -> str:
        return self.test[1] if self.test else ""

    def names(self, name: str) -> bool:
        """Return whether the stack is in the function of the test with this name."""
        if not self.test or not name.startswith(self.function):
            return False
        suffix = name.partition("[")[0].removeprefix(self.function)
        return not suffix or _GENERATED_SUFFIX.match(suffix) is not None


class ProcessOutput:
    """Collects output into passages, which end at each of the runner's lines and at each crash."""

    def __init__(self) -> None:
        self.position = 0
        self._ordinary: deque[Passage] = deque(maxlen=_MAX_PASSAGES)
        self._fatal: deque[Passage] = deque(maxlen=_MAX_CRASHES)
        self._current: Passage | None = None

    def add(self, line: str) -> None:
        passage = self._current
        if passage is None or (passage.is_fatal and _is_after_crash(passage, line)):
            if not line.strip():
                return
            passage = self._current = Passage(self.position)
            self._ordinary.append(passage)
        passage.lines.add(line)
        frame = passage.is_fatal and not passage.test and _TEST_FRAME.match(line)
        if frame:
            passage.test = frame[1].replace("\\", "/"), frame[2]
        elif (_FATAL_CUE.search(line) or line.startswith("terminate")) and FATAL.search(line):
            self._mark_fatal(passage, line)

    def _mark_fatal(self, passage: Passage, line: str) -> None:
        dump = _DUMP_START.search(line)
        if dump:
            passage.dump = dump[0]
        if not passage.is_fatal:
            passage.is_fatal = True
            self._fatal.append(self._ordinary.pop())
            if self.position == 0:
                passage.lines = passage.lines.copy_last(_LINES_BEFORE_CRASH)

    def advance(self) -> int:
        """Count one of the runner's own lines, and return the position after it."""
        self._current = None
        self.position += 1
        return self.position

    def take_since(self, position: int) -> list[Passage]:
        """Remove and return all output from `position` on."""
        taken: deque[Passage] = deque()
        for passages in (self._ordinary, self._fatal):
            while passages and passages[-1].position >= position:
                taken.appendleft(passages.pop())
        self._current = None
        return sorted(taken, key=lambda passage: passage.position)

    def take_for_test(self, name: str, since: int, has_crashed: bool) -> list[Passage]:
        """Remove and return the output from `since` on, leaving the stacks of other tests."""
        passages = self.take_since(since)
        self._fatal.extend(passage for passage in passages if passage.test)
        taken = [passage for passage in passages if not passage.test]
        # A worker's stack can overtake the line that reports its previous test.
        candidates = self._fatal if has_crashed else passages
        stacks = [passage for passage in candidates if passage.names(name)]
        # Another worker may have died in a function whose name is the start of this one's.
        crash = max(stacks, key=lambda stack: len(stack.function), default=None)
        if has_crashed and not crash and not any(passage.is_fatal for passage in passages):
            # Crash output with no stack can overtake it too.
            for passage in reversed(self._fatal):
                if passage.position >= since - _MAX_OVERTAKEN and not passage.test:
                    crash = passage
                    break
        if crash:
            self._fatal.remove(crash)
            taken.append(crash)
        return taken


def _is_after_crash(crash: Passage, line: str) -> bool:
    # What follows a crash's stack comes from another process, or from the shell.
    if crash.test:
        return not _STACK_LINE.match(line)
    return bool(crash.dump and _DUMP_START.search(line))


def join_passages(passages: list[Passage]) -> str:
    """Return the passages as one text."""
    return "\n".join(passage.lines.text() for passage in passages)


def is_crash_output(passages: list[Passage], during_test: bool) -> bool:
    """Return whether a process's last output shows that it died. In a test, any error does."""
    if any(passage.is_fatal for passage in passages):
        return True
    lines = join_passages(passages).split("\n")
    return during_test and any(
        _ERROR_WORD.search(line) and not _WARNING_WORD.search(line) for line in lines
    )


def pair_stacks(stacks: Iterable[Passage], crashes: Sequence[NodeId]) -> dict[NodeId, Passage]:
    """Give each crashed test its stack. Both are in order; a stack names no parameters."""
    by_frame: dict[tuple[str, str], list[Passage]] = defaultdict(list)
    for stack in stacks:
        if stack.test:
            by_frame[stack.test].append(stack)
    candidates = index_by_function(crashes)
    paired: dict[NodeId, Passage] = {}
    # The longest name goes first, since one function's name may be the start of another's.
    for file, function in sorted(by_frame, key=lambda frame: -len(frame[1])):
        alike = by_frame[file, function]
        tests = [t for t in candidates[function] if t not in paired and alike[0].names(t.name)]
        module = get_module_name(file)
        tests = [test for test in tests if get_module_name(test.scope) == module] or tests
        if len(tests) == len(alike):
            paired.update(zip(tests, alike, strict=True))
        # Reruns leave more stacks than crashes, which does no harm while they all say the same.
        elif len(tests) < len(alike) and len({stack.dump for stack in alike}) == 1:
            paired.update(dict.fromkeys(tests, alike[-1]))
    return paired


def index_by_function(tests: Iterable[NodeId]) -> dict[str, list[NodeId]]:
    """Index tests by each name that their function could have."""
    index = defaultdict(list)
    for test in tests:
        words = test.function.split("_", _MAX_WORDS_IN_NAME)
        for name in accumulate(words, "{}_{}".format):
            index[name].append(test)
    return index


def warn_of_unassigned_stacks(
    source: str, passages: Iterable[Passage], assigned: Iterable[Passage] = ()
) -> list[Problem]:
    """Return a warning for each stack that went to no test, unless one just like it did."""
    seen = {(stack.test, stack.dump) for stack in assigned}
    warnings = []
    for stack in passages:
        if stack.test and stack.dump and (stack.test, stack.dump) not in seen:
            seen.add((stack.test, stack.dump))
            path, function = stack.test
            message = (
                f"{stack.dump}, in {function} of {path.rpartition('/')[2]}. "
                "Nothing shows to which of that function's tests or attempts this crash belongs."
            )
            warnings.append(Problem(source, fit_on_line(message, 400)))
    return warnings[:_MAX_WARNINGS]
