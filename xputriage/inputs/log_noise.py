"""What a process printed between the test runner's own lines, and what it says of a crash."""

import re
from collections import deque
from dataclasses import dataclass, field

from xputriage.inputs import limits
from xputriage.inputs.log_lines import Excerpt

# Signs that a process ended, as Python, pytest-timeout, shells and Intel's libraries print them.
_FATAL = re.compile(
    r"Fatal Python error: |Windows fatal exception: |\+{5} Timeout \+{5}|\(core dumped\)"
    r"|^(?:Segmentation fault|Aborted|Killed|Bus error)\s*$"
    r"|: line \d+: +\d+ (?:Killed|Aborted|Segm)"
    r"|^(?:terminate called|Abort was called|LLVM ERROR: |InvalidModule: |Segmentation fault from)"
)
_FATAL_WORDS = re.compile("[Ff]a[tu]|Timeout|dumped|Abort|Killed|Bus e|terminate|LLVM|InvalidM")
_ALARMING = re.compile(r"(?i)\b(?:error|fatal|abort(?:ed)?|assertion)\b|exit code [1-9]")
_WARNING = re.compile(r"(?i)warn")
_TEST_FRAME = re.compile(r' +File "([^"\n]+\.py)", line \d+,? in (test\w*)')
_STACK_PART = re.compile(r"$| |(?:Current t|T)hread 0x|Extension modules:|~~~|\+\+\+|Binary file")
_FRAME_LINES = re.compile(r'^ +File "[^\n]*", line \d+,? in [^\n]*(?:\n    [^\n]*)*\n?', re.M)
# PyTorch adds parameters and a device to the name of a test's function.
_GENERATED_SUFFIX = re.compile(r"(?=_)\w*?_(?:xpu|cpu|cuda|meta|True|False|\d+)(?:_|$)")
_MOST_PASSAGES = 200


@dataclass(eq=False)
class Passage:
    """Consecutive lines of output."""

    # How many of the runner's events came before it.
    moment: int
    lines: Excerpt = field(default_factory=lambda: Excerpt(limits.OUTPUT // 2))
    fatal: bool = False
    alarming: bool = False
    # The file and function of the test in a crash's stack.
    test: tuple[str, str] | None = None

    def names(self, name: str) -> bool:
        if self.test is None or not name.startswith(self.test[1]):
            return False
        rest = name.partition("[")[0][len(self.test[1]) :]
        return not rest or _GENERATED_SUFFIX.match(rest) is not None


def text_of(passages: list[Passage]) -> str:
    return "\n".join(passage.lines.text() for passage in passages)


def without_source(output: str) -> str:
    """Drop the frames of any stack: their source lines and test names are no evidence."""
    return _FRAME_LINES.sub("", output) if 'File "' in output else output


class Noise:
    def __init__(self) -> None:
        self.moment = 0
        self._passages: deque[Passage] = deque(maxlen=_MOST_PASSAGES)
        self._open: Passage | None = None

    def add(self, line: str) -> None:
        passage = self._open
        # What follows a crash's stack comes from another process, or from the shell.
        if passage is None or (passage.test and not _STACK_PART.match(line)):
            if not line.strip():
                return
            passage = self._open = Passage(self.moment)
            self._passages.append(passage)
        passage.lines.add(line)
        if passage.fatal:
            frame = None if passage.test else _TEST_FRAME.match(line)
            if frame:
                passage.test = frame[1].replace("\\", "/"), frame[2]
        elif _FATAL_WORDS.search(line) and _FATAL.search(line):
            passage.fatal = True
        elif not passage.alarming and _ALARMING.search(line) and not _WARNING.search(line):
            passage.alarming = True

    def event(self) -> int:
        """Note one of the runner's own lines."""
        self._open = None
        self.moment += 1
        return self.moment

    def claim(self, name: str, since: int) -> list[Passage]:
        """Take the stacks that name a test, and the output with no stack from `since` on."""
        if not self._passages:
            return []
        stacks = [passage for passage in self._passages if passage.names(name)]
        # Another worker may have died in a function whose name is the start of this one's.
        own = max(stacks, key=lambda p: len(p.test[1]) if p.test else 0, default=None)
        return self._take(
            [p for p in self._passages if p is own or (not p.test and p.moment >= since)]
        )

    def since(self, moment: int) -> list[Passage]:
        return self._take([passage for passage in self._passages if passage.moment >= moment])

    def _take(self, taken: list[Passage]) -> list[Passage]:
        for passage in taken:
            self._passages.remove(passage)
        self._open = None
        return taken
