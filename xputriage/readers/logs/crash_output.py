"""What a process printed between the test runner's own lines, and what it says of a crash."""

import re
from collections import defaultdict, deque
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import accumulate

from xputriage.model.ids import NodeId
from xputriage.model.problems import Problem
from xputriage.projects.conventions import get_module_name
from xputriage.readers.logs.lines import Excerpt
from xputriage.util import limits
from xputriage.util.text import fit_on_line

# Signs that a process ended, as Python, pytest-timeout, shells and Intel's libraries print them.
FATAL = re.compile(
    r"Fatal Python error: |Windows fatal exception: |\+{5} Timeout \+{5}|\(core dumped\)"
    r"|^(?:Segmentation fault|Aborted|Killed|Bus error)$"
    r"|: line \d+: +\d+ (?:Killed|Aborted|Segm|Bus e)|^Got exit code -\d+ \(SIG"
    r"|^(?:terminate called|Abort was called|LLVM ERROR: |InvalidModule: |Segmentation fault from)"
)
# A quick sign of one. A search passes over all letters but those with which these start.
_FATAL_WORDS = re.compile(r"Fatal|Windows|Timeout|\(core|Abort|Kill|Bus e|Segm|SIG|LLVM|InvalidM")
_DUMP = re.compile(r"(?:Fatal Python error|Windows fatal exception): .*")
_ALARMING = re.compile(r"(?i)\b(?:error|fatal|abort(?:ed)?|assertion)\b|exit code [1-9]")
_WARNING = re.compile(r"(?i)warn")
_TEST_FRAME = re.compile(r' +File "([^"\n]+\.py)", line \d+,? in (test\w*)')
_STACK_PART = re.compile(r"$| |(?:Current t|T)hread 0x|Extension modules:|~~~|\+\+\+|Binary file")
# PyTorch adds parameters and a device to the name of a test's function.
_GENERATED_SUFFIX = re.compile(r"(?=_)\w*?_(?:xpu|cpu|cuda|meta|True|False|\d+)(?:_|$)")
# How many of the runner's lines a worker's output may come before.
_MOST_OVERTAKEN = 10
_MOST_PASSAGES = 200
_MOST_CRASHES = 5000
_MOST_WORDS = 30
_MOST_WARNINGS = 20
_WHOSE = "Nothing shows to which of that function's tests or attempts this crash belongs."
# Where no line marks a test's start, older output is likely another test's.
_LINES_BEFORE_CRASH = 40


@dataclass(eq=False, repr=False)
class Passage:
    """Consecutive lines of output."""

    # How many of the runner's events came before it.
    moment: int
    lines: Excerpt = field(default_factory=lambda: Excerpt(limits.OUTPUT // 2))
    fatal: bool = False
    # The line with which Python began its dump of the stack.
    dump: str = ""
    # The file and function of the test in a crash's stack.
    test: tuple[str, str] | None = None

    @property
    def alarming(self) -> bool:
        lines = self.lines.text().split("\n")
        return any(_ALARMING.search(line) and not _WARNING.search(line) for line in lines)

    def names(self, name: str) -> bool:
        if self.test is None or not name.startswith(self.test[1]):
            return False
        rest = name.partition("[")[0][len(self.test[1]) :]
        return not rest or _GENERATED_SUFFIX.match(rest) is not None


def text_of(passages: list[Passage]) -> str:
    return "\n".join(passage.lines.text() for passage in passages)


def pair_stacks(stacks: Iterable[Passage], crashes: Sequence[NodeId]) -> dict[NodeId, Passage]:
    """Give each crashed test its stack. Both are in order; a stack names no parameters."""
    by_function: dict[tuple[str, str] | None, list[Passage]] = defaultdict(list)
    for stack in stacks:
        by_function[stack.test].append(stack)
    candidates = by_function_name(crashes)
    paired: dict[NodeId, Passage] = {}
    # One function's name may be the start of another's.
    for test in sorted(filter(None, by_function), key=lambda test: -len(test[1])):
        own = by_function[test]
        keys = [key for key in candidates[test[1]] if key not in paired and own[0].names(key[1])]
        keys = [key for key in keys if get_module_name(key[0]) == get_module_name(test[0])] or keys
        if len(keys) == len(own):
            paired.update(zip(keys, own, strict=True))
        # Reruns leave more stacks than crashes, which does no harm while they all say the same.
        elif len(keys) < len(own) and len({stack.dump for stack in own}) == 1:
            paired.update(dict.fromkeys(keys, own[-1]))
    return paired


def unassigned(
    source: str, passages: Iterable[Passage], assigned: Iterable[Passage] = ()
) -> list[Problem]:
    """Warn of each stack that went to no test, unless one just like it did."""
    shown = {(stack.test, stack.dump) for stack in assigned}
    left = dict.fromkeys((p.test, p.dump) for p in passages if p.dump)
    return [
        Problem(source, fit_on_line(f"{dump}, in {test[1]} of {_name(test[0])}. {_WHOSE}", 400))
        for test, dump in left
        if test and (test, dump) not in shown
    ][:_MOST_WARNINGS]


def _name(path: str) -> str:
    return path.rpartition("/")[2]


def by_function_name(keys: Iterable[NodeId]) -> dict[str, list[NodeId]]:
    """Index tests by each name that their function could have."""
    index = defaultdict(list)
    for key in keys:
        words = key.function.split("_", _MOST_WORDS)
        for name in accumulate(words, "{}_{}".format):
            index[name].append(key)
    return index


class ProcessOutput:
    def __init__(self) -> None:
        self.moment = 0
        self._plain: deque[Passage] = deque(maxlen=_MOST_PASSAGES)
        self._fatal: deque[Passage] = deque(maxlen=_MOST_CRASHES)
        self._open: Passage | None = None

    def add(self, line: str) -> None:
        passage = self._open
        if passage is None or (passage.fatal and _ends(passage, line)):
            if not line.strip():
                return
            passage = self._open = Passage(self.moment)
            self._plain.append(passage)
        passage.lines.add(line)
        if passage.fatal and not passage.test and (frame := _TEST_FRAME.match(line)):
            passage.test = frame[1].replace("\\", "/"), frame[2]
        elif (_FATAL_WORDS.search(line) or line.startswith("terminate")) and FATAL.search(line):
            self._note_crash(passage, line)

    def _note_crash(self, passage: Passage, line: str) -> None:
        if dump := _DUMP.search(line):
            passage.dump = dump[0]
        if not passage.fatal:
            passage.fatal = True
            self._fatal.append(self._plain.pop())
            if not self.moment:
                passage.lines = passage.lines.keep_last(_LINES_BEFORE_CRASH)

    def event(self) -> int:
        """Note one of the runner's own lines."""
        self._open = None
        self.moment += 1
        return self.moment

    def claim(self, name: str, since: int, crashed: bool) -> list[Passage]:
        """Take the stack that names a test, and the output with no stack from `since` on."""
        passages = self.since(since)
        self._fatal.extend(passage for passage in passages if passage.test)
        # A worker's stack can overtake the line that reports its previous test.
        stacks = [passage for passage in self._fatal if passage.names(name)] if crashed else []
        stacks = stacks or [passage for passage in passages if passage.names(name)]
        # Another worker may have died in a function whose name is the start of this one's.
        own = max(stacks, key=lambda p: len(p.test[1]) if p.test else 0, default=None)
        if crashed and not own and not any(passage.fatal for passage in passages):
            # So can its last words, where it left no stack.
            recent = (p for p in reversed(self._fatal) if p.moment >= since - _MOST_OVERTAKEN)
            own = next((passage for passage in recent if not passage.test), None)
        if own:
            self._fatal.remove(own)
        return [passage for passage in passages if not passage.test] + ([own] if own else [])

    def since(self, moment: int) -> list[Passage]:
        """Take all output from `moment` on."""
        taken: deque[Passage] = deque()
        for passages in (self._plain, self._fatal):
            while passages and passages[-1].moment >= moment:
                taken.appendleft(passages.pop())
        self._open = None
        return sorted(taken, key=lambda passage: passage.moment)


def _ends(crash: Passage, line: str) -> bool:
    """What follows a crash's stack comes from another process, or from the shell."""
    if crash.test:
        return not _STACK_PART.match(line)
    return bool(crash.dump and _DUMP.search(line))
