"""What an error is, in components that do not vary between two occurrences of it.

A reader takes the frames from the whole traceback, before any of its text is dropped.
Classification fills in the rest. Grouping and comparing never go back to the traceback.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

from xputriage.messages.frames import Frame, parse_stack
from xputriage.messages.tracebacks import add_statement, clean_text

# Raise it when a component changes its meaning. Signatures of two versions are not compared.
SIGNATURE_VERSION = 1
# The `origin` of an error whose frames were looked at, and have no line that sets it apart.
NO_LINE = "no line"

_MAX_OWN_FRAMES = 3


@dataclass(frozen=True)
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

    @cached_property
    def own_frame(self) -> Frame | None:
        """The last frame of the code under test, unless that code called the tests' again."""
        return next(reversed(_select_own_frames(self.frames)), None)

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
        texts = [self.raised_at]
        for frame in self.frames:
            texts += (frame.file, frame.function, frame.statement)
        return texts

    def replace_texts(self, change: Callable[[str], str]) -> "Signature":
        """Return the signature with each of `list_texts` changed."""
        frames = tuple(
            Frame(change(old.file), old.line, change(old.function), change(old.statement), old.role)
            for old in self.frames
        )
        return replace(self, frames=frames, raised_at=change(self.raised_at))


NO_SIGNATURE = Signature()


def extract_signature(traceback: str, raised_at: str) -> Signature:
    """Return the part of a signature that a traceback gives. Equal ones are one object."""
    exception, stack = parse_stack(clean_text(traceback))
    return _make_signature(exception, stack, raised_at)


@lru_cache(maxsize=4096)
def _make_signature(exception: str, stack: tuple[Frame, ...], raised_at: str) -> Signature:
    frames = tuple(frame for frame in stack if not frame.is_incidental)
    incidental_lines = {f"{frame.file}:{frame.line}" for frame in stack if frame.is_incidental}
    if not frames or raised_at.partition(": ")[0].partition(" in ")[0] not in incidental_lines:
        raised_at = ""
    tests = [frame for frame in frames if frame.role == "test"]
    test_functions = [frame for frame in tests if frame.function.startswith("test")]
    own = _select_own_frames(frames)[-_MAX_OWN_FRAMES:]
    kept = {*test_functions[:1], *test_functions[-1:], *tests[-1:], *own, *frames[-1:]}
    # A recursion repeats its frames. The last of each stands.
    innermost_first = dict.fromkeys(frame for frame in reversed(frames) if frame in kept)
    return Signature(SIGNATURE_VERSION, exception, tuple(reversed(innermost_first)), raised_at)


def _select_own_frames(frames: tuple[Frame, ...]) -> list[Frame]:
    """Return the project's frames below the tests' last.

    Where all of them are installed, the project is the package that the tests called.
    """
    called: list[Frame] = []
    for frame in frames:
        called.append(frame)
        if frame.role == "test":
            called.clear()
    in_checkout = [frame for frame in called if frame.role == "library"]
    if in_checkout or not called:
        return in_checkout
    package = called[0].file.partition("/")[0]
    return [frame for frame in called if frame.file.partition("/")[0] == package]
