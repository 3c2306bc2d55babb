"""Collects what a cause's failures say about the code at fault: what ran, and what they name."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from pathlib import PurePosixPath
from typing import Literal, NamedTuple

from xputriage.messages.frames import Frame, make_code, parse_stack
from xputriage.messages.tracebacks import clean_text
from xputriage.model.causes import Failure, Group
from xputriage.model.ids import NodeId, ends_in
from xputriage.model.matching import NameIndex, split_path
from xputriage.model.report import Report
from xputriage.model.results import FAILING, PASSING
from xputriage.suspects.commits import GitHistory
from xputriage.suspects.definitions import (
    Definition,
    find_definition,
    join_words,
    list_definitions,
    list_strings,
    strip_prose,
)

# What a clue is compared with. `code`: one definition of one file. `file`: any of the file's.
# `name`: a function, class or constant in any file. `callee`: the same, but of a class only what
# runs without being named. `method`: one of any class. `module`: a file that is gone. `title`: all
# the words of a name. `phrase`: some of them, in a row. `folder`: a word of a folder's name.
# `text`: a string that comes or goes.
Target = Literal[
    "code", "file", "name", "callee", "method", "module", "title", "phrase", "folder", "text"
]
Key = tuple[Target, str, str]
# Clues from different sources add up. Of one source only the strongest counts. The first of these
# that fits gives the reason.
Source = Literal["text", "traceback", "rerun", "names", "methods", "words", "parameters"]

# What runs when a class is only called.
IMPLICIT_METHODS = ("", "__new__", "__init__", "__post_init__", "__call__", "forward")
_MAX_FAILURES = 5
_MAX_PASSING_TESTS = 60
_MAX_WORDS = 16
_MAX_MESSAGE_LENGTH = 500
# How far the calls from a named function are followed, and what each step leaves of its weight.
_MAX_CALL_DEPTH = 2
_PER_CALL = 0.7
# What is left of the weight of a name such as `join`, and of one that any class may have.
_PLAIN_NAME = 0.7
_METHOD = 0.8
# A name that more files define could be any of them. A few are one for each backend.
_MAX_NAMESAKES = 10
_IDENTIFIER = re.compile(r"[A-Za-z_]\w{2,}")
# What is called, an attribute, a class or a constant: not the test's own variables.
_USED_NAME = re.compile(r"\b[A-Za-z_]\w+(?=[(\[])|(?<=\.)[A-Za-z_]\w+|\b[A-Z]\w+")
_DEFINED_NAME = re.compile(r"\bdef \w+")
# A quoted word, or one that is spelled as only code is.
_QUOTED_NAME = re.compile(r"""(?<=['"`.])\w{3,}(?=['"`])|\b\w+(?=\(\))|\b\w+?[a-z](?:_|[A-Z])\w+""")
_EXPECTED_TEXT = re.compile(r"""(?:match=|Regex\(\s*[\w.]+,)\s*(?:re\.escape\(\s*)?(\w*["'].*)""")
_CRASH_STACK = re.compile(r"Current thread .*(?:\n *File .*)+")
_CRASH_FRAME = re.compile(r'File "(.*)", line (\d{1,9}) in (\S+)')
_NATIVE_FILE = re.compile(r"\b\w+\.(?:cpp|cc|cu|cuh|h|hpp)\b")
_TORCH_CALL = re.compile(r"\b(?:torch|F|nn)\.(?:\w+\.)*(\w+)\(")
_TENSOR_FACTORY = re.compile("tensor|empty|zeros|ones|full|arange|randn?|device")
_COMPILED_FILE = re.compile(rf"({_NATIVE_FILE.pattern})[:(][\d:,)]+ (?:fatal )?error")
_WORD = re.compile(r"\d[dD](?![a-z])|[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+")
# These are part of so many names that they tell none apart.
_COMMON_WORDS = frozenset(
    "test tests kernel kernels functor impl stub template op ops out aten nn functional "  # noqa: SIM905
    "xpu cuda cpu sycl init utils".split()
)


class Clue(NamedTuple):
    """A reason to suspect whichever commit changes the code that `key` stands for."""

    key: Key
    source: Source
    # From 10, for the function that raised the error, down to 1.
    weight: float
    # Reads on from "changes `name`, ".
    reason: str
    # The failing tests ran that code.
    has_run: bool = False
    # The line that failed there.
    statement: str = ""
    # Code that ran has this name, so what it calls may have run too.
    is_used: bool = False


@lru_cache(maxsize=65536)
def split_words(name: str) -> tuple[str, ...]:
    """Return the telling words of a name in any spelling: `MaxPool3dKernel` is max, pool, 3d."""
    words = (word.lower() for word in _WORD.findall(name))
    return tuple(word for word in words if word not in _COMMON_WORDS)[:_MAX_WORDS]


def list_phrases(words: Sequence[str]) -> Iterator[tuple[str, int]]:
    """Yield each run of words, joined so that `SoftMax` equals `softmax`, and its length."""
    for start in range(len(words)):
        for end in range(start + 1, len(words) + 1):
            yield "".join(words[start:end]), end - start


class ClueFinder:
    """Finds the clues of causes in the source that a commit has."""

    def __init__(
        self,
        history: GitHistory,
        commit: str,
        changed_paths: Collection[str],
        report: Report,
        groups: Sequence[Group],
    ) -> None:
        self._history = history
        self._commit = commit
        self._report = report
        self._changed = NameIndex[str](split_path)
        for path in sorted(changed_paths):
            self._changed.add(path, path)
        self._stacks = {
            group.id: [(failure, _list_frames(failure)) for failure in _choose_failures(group)]
            for group in groups
        }
        paths = set()
        for stacks in self._stacks.values():
            for failure, frames in stacks:
                paths.add(history.get_path(failure.test.file))
                for frame in (*frames, *_list_kernel_frames(failure)):
                    paths.update(self._list_paths(frame))
        self._sources = history.read_files(commit, paths)

    def sample_passing_tests(self) -> list[list[Clue]]:
        """Return the names that each of some passing tests uses, from all over the run."""
        outcomes = defaultdict(set)
        for suite in self._report.suites:
            for scope, tests in suite.tests.items():
                for name, outcome in tests.items():
                    outcomes[scope, name.partition("[")[0]].add(outcome)
        passing = [test for test, seen in outcomes.items() if seen & PASSING and not seen & FAILING]
        sample = [NodeId(*test) for test in passing[:: len(passing) // _MAX_PASSING_TESTS + 1]]
        paths = [self._history.get_path(test.file) for test in sample]
        sources = self._history.read_files(self._commit, paths)
        found = [
            find_test(sources.get(path, ""), test) for path, test in zip(paths, sample, strict=True)
        ]
        return [
            list(_make_name_clues(_list_used_names(test.text), 5, "the test uses"))
            for test in filter(None, found)
        ]

    def follow_calls(self, all_clues: Iterable[list[Clue]]) -> None:
        """Add to each list the names that its functions, classes and methods use in turn."""
        paths_by_name = self._history.index_names(self._commit)
        # Each list, and the names to follow with their weights and where they started.
        frontiers = [
            (clues, {c.key[1]: (c.weight, c.key[1]) for c in clues if c.is_used})
            for clues in all_clues
        ]
        for depth in range(_MAX_CALL_DEPTH):
            wanted = {name for _, names in frontiers for name in names}
            uses = self._read_uses(wanted, paths_by_name, whole_classes=not depth)
            for clues, frontier in frontiers:
                reached = {}
                for name, (weight, start) in sorted(frontier.items(), key=lambda item: item[::-1]):
                    use = f"`{start}` uses"
                    if name != start:
                        use += f" through `{name}`"
                    for used in uses[name] - {name, start}:
                        reached[used] = weight * _PER_CALL, start, use
                frontier.clear()
                for name, (weight, start, use) in sorted(reached.items()):
                    clues += _make_name_clues([name], weight, use, "callee")
                    frontier[name] = weight, start

    def _read_uses(
        self,
        names: Collection[str],
        paths_by_name: Mapping[str, Collection[str]],
        whole_classes: bool,
    ) -> dict[str, set[str]]:
        """Return for each name those that its definitions use, and the project defines."""
        names_by_path = defaultdict(set)
        for name in (*names, *(f".{name}" for name in names)):
            paths = paths_by_name.get(name, ())
            if len(paths) <= _MAX_NAMESAKES:
                for path in paths:
                    names_by_path[path].add(name)
        uses: dict[str, set[str]] = defaultdict(set)
        for path, source in self._history.read_files(self._commit, names_by_path).items():
            for definition in list_definitions(source):
                outer, dot, method = definition.name.partition(".")
                own_names = {dot + method}
                if whole_classes or method in IMPLICIT_METHODS:
                    own_names.add(outer)
                for name in names_by_path[path] & own_names:
                    uses[name.lstrip(".")].update(
                        used
                        for used in filter(_is_distinctive, _list_used_names(definition.text))
                        if used in paths_by_name or f".{used}" in paths_by_name
                    )
        return uses

    def find_clues(self, group: Group) -> list[Clue]:
        """Return a cause's clues, the weakest first."""
        clues = list(self._read_reruns(group))
        for failure, frames in self._stacks[group.id]:
            clues += self._read_frames(frames, failure.signature.failing_frame)
            clues += self._read_test(failure, frames)
            clues += self._read_kernels(failure)
            clues += _read_words(failure)
            clues += _read_message(failure.message)
            clues += _read_failed_build(failure)
        return sorted(set(clues), key=lambda clue: (clue.weight, clue))

    def _list_paths(self, frame: Frame) -> list[str]:
        """Return the files that a frame may be in. An installed copy has another path."""
        return [self._history.get_path(frame.file), *self._changed.find_nearest(frame.file)]

    def _locate(self, frame: Frame) -> tuple[str, Definition] | None:
        """Return a frame's file and definition, if the source has it."""
        for path in self._list_paths(frame):
            source = self._sources.get(path)
            if not source:
                continue
            is_same_file = ends_in(path, frame.file) or ends_in(frame.file, path)
            if not is_same_file and not (frame.function and frame.statement):
                continue
            # The checkout may be a few commits from what ran, and its lines may have moved.
            for definition in (find_definition(source, frame.line), *list_definitions(source)):
                if definition and _has_frame(definition, frame):
                    return path, definition
        return None

    def _read_frames(self, frames: Sequence[Frame], failing: Frame | None) -> Iterator[Clue]:
        depth = 0
        for frame in reversed(frames):
            place = self._locate(frame)
            if place is None:
                continue
            path, definition = place
            weight, reason = max(7 - depth, 4), "which is in the traceback"
            statement = frame.statement
            if frame.role == "test":
                weight, statement = 4, ""
            elif frame.role == "helper":
                weight = 3
            elif frame == frames[-1]:
                weight, reason = 10, "where the error is raised"
            elif frame == failing:
                weight, reason = 9, "whose call raises the error"
            key: Key = ("code", path, definition.name)
            yield Clue(key, "traceback", weight, reason, True, statement)
            if frame.role in ("library", "installed"):
                if not depth:
                    yield Clue(("file", path, ""), "words", 1, "in the file that fails")
                    names = _list_used_names(definition.text)
                    user = definition.name or path
                    yield from _make_name_clues(names, 3, f"`{user}` uses", "callee")
                depth += 1
        if failing:
            names = _list_used_names(failing.statement)
            yield from _make_name_clues(names, 6, "the failing statement uses")

    def _read_test(self, failure: Failure, frames: Sequence[Frame]) -> Iterator[Clue]:
        """Yield the test itself, and the names that it and its helpers use."""
        places = [self._locate(frame) for frame in frames if frame.role == "test"]
        path = self._history.get_path(failure.test.file)
        test = find_test(self._sources.get(path, ""), failure.test)
        if test:
            yield Clue(("code", path, test.name), "traceback", 6, "the test that fails", True)
            places.append((path, test))
        titles = (failure.test.function, *failure.test.classes, PurePosixPath(path).stem)
        phrases = {phrase for title in titles for phrase, _ in list_phrases(split_words(title))}
        for path, definition in filter(None, places):
            names = _list_used_names(definition.text)
            yield from _make_name_clues(names, 5, "the test uses")
            subjects = [name for name in names if "".join(split_words(name)) in phrases]
            yield from _make_name_clues(subjects, 8, "the test uses and is named after")
            yield from _read_operators(definition.text)
            for pattern in _EXPECTED_TEXT.findall(definition.text):
                for text in list_strings(pattern):
                    yield Clue(("text", text, ""), "text", 8, "with text that the test expects")
            # A fixture is named as an argument.
            arguments = _IDENTIFIER.findall(definition.text.partition("):")[0])
            for helper in list_definitions(self._sources[path]):
                if helper.name in names or helper.name in arguments:
                    yield Clue(("code", path, helper.name), "names", 4, "which the test uses")
                    reason = f"`{helper.name}` uses"
                    yield from _make_name_clues(_list_used_names(helper.text), 3, reason)

    def _read_kernels(self, failure: Failure) -> Iterator[Clue]:
        if failure.signature.kernel:
            key: Key = ("name", failure.signature.kernel, "")
            yield Clue(key, "traceback", 10, "the kernel that fails", is_used=True)
        reason = "a kernel that the test launched"
        for frame in _list_kernel_frames(failure):
            place = self._locate(frame)
            if place:
                yield Clue(("code", place[0], place[1].name), "traceback", 7, reason, True)
            # The name leads on to the functions that the kernel calls.
            yield Clue(
                ("name", frame.function, ""),
                "names",
                5,
                "the name of a kernel that ran",
                is_used=True,
            )

    def _read_reruns(self, group: Group) -> Iterator[Clue]:
        for recheck in self._report.get_rechecks(group):
            for file, names in recheck.executed.items():
                path = self._history.get_path(file)
                for name in names:
                    # That the test itself ran is no news.
                    if not name.rpartition(".")[2].startswith("test"):
                        yield Clue(
                            ("code", path, name), "rerun", 6, "which the test executed", True
                        )


def find_test(source: str, test: NodeId) -> Definition | None:
    """Return a test's function. PyTorch adds a device and a dtype to its name and its class's."""
    classes = ".".join(test.classes)
    by_function = _index_by_function(source)
    function = test.function
    while function:
        fitting = [
            definition
            for owner, definition in by_function.get(function, ())
            if classes.startswith(owner) and bool(owner) == bool(classes)
        ]
        if fitting:
            return max(fitting, key=lambda definition: len(definition.name))
        function = function.rpartition("_")[0]
    return None


@lru_cache(maxsize=64)
def _index_by_function(source: str) -> dict[str, list[tuple[str, Definition]]]:
    index = defaultdict(list)
    for definition in list_definitions(source):
        owner, _, function = definition.name.rpartition(".")
        index[function].append((owner, definition))
    return index


def _choose_failures(group: Group) -> list[Failure]:
    """Return a few unexcused failures, each of another test function."""
    chosen: dict[str, Failure] = {}
    for failure in group.unexcused:
        if len(chosen) < _MAX_FAILURES and not failure.follows:
            chosen.setdefault(failure.id.partition("[")[0], failure)
    return list(chosen.values())


def _list_frames(failure: Failure) -> list[Frame]:
    """Return a failure's frames, outermost first. A signature keeps only a few."""
    _, stack, lines = parse_stack(clean_text(failure.traceback))
    frames = [
        Frame(code.file, int(line), code.function, code.statement, code.role)
        for code, line in zip(stack, lines, strict=True)
    ]
    return frames or list(failure.signature.frames) or _list_crash_frames(failure)


def _list_crash_frames(failure: Failure) -> list[Frame]:
    """Return the frames that faulthandler printed for the thread that crashed."""
    stack = _CRASH_STACK.search(f"{failure.traceback}\n{failure.output}")
    if stack is None:
        return []
    frames = []
    for path, line, function in reversed(_CRASH_FRAME.findall(stack[0])):
        code = make_code(path, function, "")
        frames.append(Frame(code.file, int(line), code.function, "", code.role))
    return frames


def _list_kernel_frames(failure: Failure) -> list[Frame]:
    """Return the definition of each kernel that a test launched, as if it were in a stack."""
    frames = []
    for launch in failure.kernels:
        code = make_code(launch.location.rpartition(":")[0], launch.name, "")
        frames.append(Frame(code.file, 0, launch.name))
    return frames


def _has_frame(definition: Definition, frame: Frame) -> bool:
    if frame.function and not re.search(rf"def {re.escape(frame.function)}\b", definition.text):
        return False
    return frame.statement in definition.text


@lru_cache(maxsize=1024)
def _list_used_names(code: str) -> frozenset[str]:
    return frozenset(_USED_NAME.findall(_DEFINED_NAME.sub("", strip_prose(".py", code))))


def _is_distinctive(name: str) -> bool:
    """Many libraries have a `sum` or a `load`, and many classes a `forward`."""
    return not name.islower() or "_" in name.strip("_")


def _make_name_clues(
    names: Iterable[str], weight: float, use: str, target: Target = "name"
) -> Iterator[Clue]:
    """Yield the clues of names. `use` is a clause such as "the test uses"."""
    for name in names:
        share = _PLAIN_NAME
        if _is_distinctive(name):
            share = 1
        yield Clue((target, name, ""), "names", share * weight, f"which {use}", is_used=True)
        reason = f"a name that {use}"
        yield Clue(("method", name, ""), "methods", share * weight * _METHOD, reason)


def _read_message(message: str) -> Iterator[Clue]:
    text = message.partition(": ")[2][:_MAX_MESSAGE_LENGTH]
    yield Clue(("text", join_words(text), ""), "text", 8, "with text of the error's message")
    names = _QUOTED_NAME.findall(text)
    for clue in _make_name_clues(names, 5, "the error names"):
        yield clue._replace(is_used=False)
    for name in names:
        yield Clue(("module", name, ""), "names", 8, "which the error names")
    for file in _NATIVE_FILE.findall(text)[:1]:
        yield Clue(("file", file, ""), "traceback", 5, "in a file that the error names")


def _read_failed_build(failure: Failure) -> Iterator[Clue]:
    if failure.test.is_process:
        for file in _COMPILED_FILE.findall(failure.output)[-1:]:
            yield Clue(("file", file, ""), "traceback", 8, "in the file that does not compile")


def _read_operators(code: str) -> Iterator[Clue]:
    for operator in _TORCH_CALL.findall(code):
        words = split_words(operator)
        if words and not _TENSOR_FACTORY.fullmatch(operator):
            reason = f"whose name fits `{operator}`, which the test calls"
            yield Clue(("title", "".join(words), ""), "words", 3, reason)


def _read_words(failure: Failure) -> Iterator[Clue]:
    """Yield the operator, and the words in the test's id. For C++ there is little else."""
    operator = failure.signature.operator.rpartition("::")[2]
    words = split_words(operator)
    if words:
        reason = f"whose name fits the operator `{operator}`"
        yield Clue(("title", "".join(words), ""), "words", 7, reason)
        yield Clue(("phrase", "".join(words), ""), "words", 5, reason)
    test = failure.test
    if test.is_process:
        # A step's name is no test's.
        return
    file_name = test.scope.partition("::")[0].rpartition("/")[2].removesuffix(".py")
    reason = "whose name is in the test's id"
    for name in (test.function, *test.classes, test.parameters or "", file_name):
        for phrase, length in list_phrases(split_words(name)):
            yield Clue(("title", phrase, ""), "words", min(1 + length, 4), reason)
    # Too weak alone, but it tells one backend's method from its namesakes.
    for word in split_words(test.parameters or ""):
        yield Clue(("folder", word, ""), "parameters", 0.5, "in a folder that the test's id names")
    # A name tends to start with what matters: `test_topk_nan`, `div_floor_rounding`.
    words = words or split_words(test.function)
    for length in range(1, len(words) + 1):
        reason = "whose name shares words with the test's id"
        yield Clue(("phrase", "".join(words[:length]), ""), "words", min(1 + length, 4), reason)
