"""Chooses what a report shows of a stack: the line that failed, and no frames of the runner."""

from collections import defaultdict
from functools import lru_cache

from xputriage.messages.frames import Frame
from xputriage.model.causes import Failure, Group
from xputriage.model.ids import ends_in, is_absolute
from xputriage.util.regex import compile_lazily

_RUNNER_FILE = compile_lazily(
    r"(?:^|[/\\])(?:_?pytest|pluggy|unittest|expecttest|xdist|execnet)[/\\]"
    r"|[/\\](?:runpy\.py|bin/pytest)$|^<frozen runpy>"
)
# Python's frames and those of `--tb=short` have their statement below them, indented further.
_OPENING = compile_lazily(r' *File "([^"]*)", line \d+|(\S.{0,300}?):\d+: in \S+$')
# With `--tb=long` a frame's place comes last, after its arguments, its source and any error.
_CLOSING = compile_lazily(r"(?!E |>)(\S.{0,300}?\.py):\d+:(?: [\w.]*)?$")
_BOUNDARY = compile_lazily(r"(?:_ ){3}|The above exception was|During handling of the above")


def describe_failing_line(group: Group) -> str:
    """Return the place and the statement at which most of a cause's failures happen, if any."""
    # Such an error surfaces in whichever call comes next.
    if group.strikes_anywhere:
        return ""
    by_line: dict[tuple[str, str, str], list[tuple[Failure, Frame]]] = defaultdict(list)
    for failure in group.failures:
        frame = failure.signature.failing_frame
        if frame:
            # Folders and line numbers differ between machines and commits.
            line = frame.file.rpartition("/")[2], frame.function, frame.statement or frame.place
            by_line[line].append((failure, frame))
    alike = max(by_line.values(), key=len, default=[])
    if 2 * len(alike) <= len(group.failures):
        return ""
    failure, frame = alike[0]
    text = frame.place.removeprefix(_find_checkout_folder(failure))
    if len(alike) < len(group.failures):
        text += f" ({len(alike):,} of {len(group.failures):,})"
    # `raise` only repeats the error. An empty statement is in every title.
    if frame.statement not in group.title and not frame.statement.startswith("raise "):
        text += f": {frame.statement}"
    return text


def _find_checkout_folder(failure: Failure) -> str:
    """Return the folder on the test machine to which the failure's id is relative, if it shows."""
    test_file = failure.test.file
    for frame in failure.signature.frames:
        if test_file and is_absolute(frame.file) and ends_in(frame.file, test_file):
            return frame.file.removesuffix(test_file)
    return ""


def drop_runner_frames(text: str) -> str:
    """Return a traceback or a crash's stack without the frames of pytest, unittest and their like.

    Their errors stay, and so does a stack that has no other frames.
    """
    kept: list[str] = []
    has_other_frames = False
    # Where the present frame of `--tb=long` starts in `kept`.
    frame_start = 0
    # The indentation of the source lines of a frame that is dropped.
    dropped_indent = ""
    for line in text.split("\n"):
        if dropped_indent and line.startswith(dropped_indent):
            continue
        dropped_indent = ""
        opening = _OPENING.match(line)
        place = opening or _CLOSING.match(line)
        if not place or not _is_runner_file("".join(place.groups(""))):
            has_other_frames = has_other_frames or place is not None
            is_second_separator = line.startswith("_ _ _") and kept[-1:] == [line]
            if not is_second_separator:
                kept.append(line)
        elif opening:
            dropped_indent = " " * (len(line) - len(line.lstrip()) + 1)
        else:
            kept[frame_start:] = [old for old in kept[frame_start:] if old[:2] in ("E", "E ")]
        if place or _BOUNDARY.match(line):
            frame_start = len(kept)
    if has_other_frames:
        return "\n".join(kept)
    return text


@lru_cache(maxsize=1024)
def _is_runner_file(path: str) -> bool:
    return _RUNNER_FILE.search(path) is not None
