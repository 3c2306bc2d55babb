"""What an error is, in components that do not vary between two occurrences of it.

A reader takes the frames from the whole traceback, before any of its text is dropped.
Classification fills in the rest. Grouping and comparing never go back to the traceback.
"""

import sys
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

from xputriage.messages.frames import INCIDENTAL_ROLES, Code, Frame, parse_stack
from xputriage.messages.tracebacks import NATIVE_START, add_statement, clean_text

# Raise it when a component changes its meaning. Signatures of two versions are not compared.
SIGNATURE_VERSION = 1
# The `origin` of an error whose frames were looked at, and have no line that sets it apart.
NO_LINE = "no line"

_MAX_OWN_FRAMES = 3
_MAX_SOURCE_LENGTH = 2000


# Not frozen, which would make building one four times as slow. Change only a copy.
@dataclass(unsafe_hash=True, slots=True)
class Signature:
    """The components of one error. Any of them is empty where the input does not show it."""

    # 0 for an error that was stored without a signature.
    version: int = 0
    # Its type, without the module.
    exception: str = ""
    # Outermost first: the test, the tests' last frame, the project's last few, and the last of
    # all. None is a runner's or a helper's.
    frames: tuple[Frame, ...] = ()
    # The runner's or helper's frame that raised it, if one did, in the form of `Failure.location`.
    raised_at: str = ""
    # The end of the test's body, down to the failing statement. Only `--tb=long` shows it.
    test_source: str = ""

    # Classification fills in the others. The message's first line, with its values masked.
    template: str = ""
    rule: str = ""
    kernel: str = ""
    operator: str = ""
    dtype: str = ""
    test_function: str = ""
    # Where another line would make it another cause: its line without number or folder, or NO_LINE.
    origin: str = ""

    @property
    def failing_frame(self) -> Frame | None:
        """The line to show: the last of the project's own, or else of its tests."""
        return self.own_frame or next(reversed(self.frames), None)

    @property
    def own_frame(self) -> Frame | None:
        """The last frame of the code under test, unless that code called the tests' again."""
        positions = _find_own_frames(self.frames, range(len(self.frames)))
        if positions:
            return self.frames[positions[-1]]
        return None

    @property
    def statement(self) -> str:
        """The statement of `failing_frame`."""
        frame = self.failing_frame
        if frame:
            return frame.statement
        return ""

    @property
    def has_line_in_id(self) -> bool:
        """Whether its own id has a line, and so follows the id that release ff12330 gave it."""
        return self.origin not in ("", NO_LINE)

    def locate_caller(self, message: str) -> str:
        """Return the location of the frame that called the runner or helper of `raised_at`."""
        frame = self.frames[-1]
        return add_statement(frame.place, frame.function, frame.statement, message)

    def list_texts(self) -> list[str]:
        """Return the texts that it quotes from the traceback."""
        texts = [self.raised_at, self.test_source]
        for frame in self.frames:
            texts += (frame.file, frame.function, frame.statement)
        return texts

    def replace_texts(self, change: Callable[[str], str]) -> "Signature":
        """Return the signature with each of `list_texts` changed."""
        frames = tuple(
            Frame(change(old.file), old.line, change(old.function), change(old.statement), old.role)
            for old in self.frames
        )
        return replace(
            self,
            frames=frames,
            raised_at=change(self.raised_at),
            test_source=change(self.test_source),
        )


NO_SIGNATURE = Signature()


def extract_signature(traceback: str, raised_at: str) -> Signature:
    """Return the part of a signature that a traceback gives."""
    traceback = clean_text(traceback)
    exception, stack, lines = parse_stack(traceback)
    kept = _select_frames(stack)
    if not (kept and _is_incidental(raised_at, stack, lines)):
        raised_at = ""
    frames = tuple([_make_frame(stack[at], lines[at]) for at in kept])
    return Signature(SIGNATURE_VERSION, exception, frames, raised_at, _find_test_source(traceback))


def _find_test_source(traceback: str) -> str:
    if traceback.startswith(NATIVE_START):
        return ""
    above, marker, rest = traceback.partition("def test")[2].partition("\n>")
    if not marker:
        return ""
    source = above.partition("\n")[2] + rest.partition("\n")[0]
    if len(source) > _MAX_SOURCE_LENGTH:
        # Part of a line could be part of a secret, which masking would not know.
        source = source[-_MAX_SOURCE_LENGTH:].partition("\n")[2]
    # The cases of one test share it.
    return sys.intern(source)


@lru_cache(maxsize=8192)
def _make_frame(code: Code, line: str) -> Frame:
    return Frame(code.file, int(line), code.function, code.statement, code.role)


def _select_frames(stack: Sequence[Code]) -> list[int]:
    """Return the positions of a signature's frames."""
    others = [at for at, code in enumerate(stack) if code.role not in INCIDENTAL_ROLES]
    kept = {*others[-1:], *_find_own_frames(stack, others)[-_MAX_OWN_FRAMES:]}
    tests = [at for at in others if stack[at].role == "test"]
    if tests:
        test_functions = [at for at in tests if stack[at].function.startswith("test")]
        kept.update(test_functions[:1], test_functions[-1:], tests[-1:])
    return sorted(kept)


def _is_incidental(location: str, stack: Sequence[Code], lines: Sequence[str]) -> bool:
    """Return whether a location is that of a runner's or helper's frame in the stack."""
    file, _, line = location.partition(": ")[0].partition(" in ")[0].rpartition(":")
    for at in reversed(range(len(stack))):
        if lines[at] == line and stack[at].file == file and stack[at].role in INCIDENTAL_ROLES:
            return True
    return False


def _find_own_frames(stack: Sequence[Code | Frame], positions: Iterable[int]) -> list[int]:
    """Return those of the positions that have the project's frames below the tests' last.

    Where all of them are installed, the project is the package that the tests called.
    """
    in_checkout: list[int] = []
    installed: list[int] = []
    for position in positions:
        role = stack[position].role
        if role == "installed":
            installed.append(position)
        elif role == "library":
            in_checkout.append(position)
        elif role == "test":
            in_checkout, installed = [], []
    if in_checkout or not installed:
        return in_checkout
    package = stack[installed[0]].file.partition("/")[0]
    return [at for at in installed if stack[at].file.partition("/")[0] == package]
