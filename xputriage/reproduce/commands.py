"""Builds the commands that run one failure, or a whole group, again."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import repeat
from typing import NamedTuple

from xputriage.messages.tracebacks import filter_switches
from xputriage.model.causes import Failure, Group
from xputriage.model.ids import NodeId, get_file, is_absolute
from xputriage.model.results import Suite, SuiteKey
from xputriage.options import Shell
from xputriage.projects.checkout import Checkout
from xputriage.projects.conventions import PLAIN, Project
from xputriage.reproduce import FILE_RUNNERS, RUNNERS, shells
from xputriage.reproduce.runner import FileRunner, Runner
from xputriage.reproduce.shells import Invocation

# JOINED runners.commands: Builds the commands that run one failure, or a whole group, again.

# Windows allows a command 32,767 characters.
LONGEST_COMMAND = 30_000


class _Frame(NamedTuple):
    """A shell line but for its tests."""

    runner: FileRunner
    folder: str
    before: str
    after: str


class Commands:
    """Shell lines that run from the project's root. A runner that we do not know gets none."""

    def __init__(
        self,
        projects: dict[str, Project],
        suites: Iterable[Suite],
        shell: Shell | None = None,
        checkout: Checkout | None = None,
    ) -> None:
        self.suites = {suite.key: suite for suite in suites}
        suites = self.suites.values()
        self._projects = {s.key: projects.get(s.project, projects[PLAIN]) for s in suites}
        self.runners = {s.key: FILE_RUNNERS[s.runner] for s in suites if s.runner in FILE_RUNNERS}
        self._checkout, self._shell = checkout, shell or shells.default_shell()
        self._frames: dict[tuple[object, ...], _Frame] = {}
        self._with_arguments = {test for p in self._projects.values() for test in p.tests}

    def own_arguments(self, suite: SuiteKey, test: NodeId) -> tuple[str, ...]:
        """Return what one test needs besides the arguments of its file."""
        return self._projects[suite].tests.get(test, ())

    def start(self, suite: SuiteKey, file: str, hinted: Mapping[str, str]) -> Invocation:
        """Return how to run a file's tests, but for the arguments that select them."""
        project = self._projects[suite]
        folder = project.get_folder(file)
        arguments, environment = folder.settings
        if own := project.suites.get(suite.name):
            arguments = arguments if own.arguments is None else own.arguments
            environment = environment if own.environment is None else own.environment
        variables = (environment or {}) | filter_switches(hinted)
        return Invocation(folder.path, variables, self.runners[suite].START + (arguments or ()))

    def build_for_test(
        self, suite: SuiteKey, test: NodeId, hinted: Mapping[str, str], traceback: str
    ) -> str:
        """Return an empty line where the input names no test that can be run."""
        frame = self._frames.get((suite, test.scope, *hinted.items()))
        if frame is None or not get_file(test.scope):
            if suite not in self.runners:
                return "; ".join(self._called(suite, [test]))
            stack = test.stack_frame
            if test.is_placeholder and not stack:
                return ""
            test = test if test.file or stack else self._located(suite, test, traceback)
            frame = self._frame(suite, stack[0] if stack else test.scope, hinted)
        words = frame.runner.select(test, frame.folder)
        if test in self._with_arguments:
            words = self.own_arguments(suite, test) + words
        return self._line(frame, words)

    def build_for_group(self, group: Group) -> Group:
        """Return the group with its own line, and with batches where that runs other tests too."""
        if len(chosen := group.to_run) == 1:
            return replace(group, reproduce=chosen[0].reproduce, batches=())
        framed, others = self._gathered(chosen)
        fitted = {frame: _fitted(frame, tests) for frame, tests in framed.items()}
        lines = _distinct([*(self._running(*each) for each in fitted.items()), *others])
        exact = []
        if fitted != framed:
            parts = ((f, part) for f, tests in framed.items() for part in _split(tests, f.folder))
            exact = _distinct([*(self._running(*each) for each in parts), *others])
        return replace(group, reproduce="; ".join(lines), batches=tuple(exact))

    def _gathered(
        self, chosen: Sequence[Failure]
    ) -> tuple[dict[_Frame, dict[NodeId, None]], list[str]]:
        """Return the tests that can share a line, and the lines of the others."""
        batches: dict[_Frame, dict[NodeId, None]] = defaultdict(dict)
        called: dict[SuiteKey, dict[NodeId, None]] = defaultdict(dict)
        alone = []
        # Tests with the same scope and switches share the start of their command.
        alike: dict[tuple[object, ...], dict[NodeId, None]] = {}
        for f in chosen:
            test = f.test
            key = (f.suite, f.device, f.folder, test.scope, *f.environment.items())
            if test in self._with_arguments:
                alone.append(f.reproduce)
                continue
            if key in alike:
                alike[key][test] = None
                continue
            if f.suite_key not in self.runners and self._runner_of(f.suite_key):
                alike[key] = called[f.suite_key]
                alike[key][test] = None
                continue
            if f.reproduce and not (test.file or test.is_placeholder):
                test, key = self._located(f.suite_key, test, f.traceback), (f.id,)
            has_file = test.file and not is_absolute(test.file)
            if not (f.reproduce and has_file and f.suite_key in self.runners):
                alone.append(f.reproduce)
                continue
            # A sample index belongs to one test.
            shared = {name: value for name, value in f.environment.items() if "INDEX" not in name}
            alike[key] = batches[self._frame(f.suite_key, test.scope, shared)]
            alike[key][test] = None
        lines = [line for suite, tests in called.items() for line in self._called(suite, tests)]
        return batches, lines + alone

    def rewrite_commands(self, group: Group) -> Group:
        failures = tuple(
            replace(
                f, reproduce=self.build_for_test(f.suite_key, f.test, f.environment, f.traceback)
            )
            for f in group.failures
        )
        return self.build_for_group(replace(group, failures=failures))

    def _runner_of(self, suite: SuiteKey) -> Runner | None:
        return RUNNERS.get(self.suites[suite].runner) if suite in self.suites else None

    def _called(self, suite: SuiteKey, tests: Iterable[NodeId]) -> Iterator[str]:
        """Yield the lines of a runner that makes its own, with the settings of the suite."""
        runner, named = self._runner_of(suite), [t for t in tests if not t.is_placeholder]
        for call in runner.calls(named, self.suites[suite]) if runner and named else ():
            if build := self._projects[suite].runners.get(self.suites[suite].runner):
                program = build.program.replace("{suite}", suite.name) or call.program
                call = call._replace(folder=build.folder, program=program)
            if own := self._projects[suite].suites.get(suite.name):
                call = call._replace(
                    environment=call.environment | (own.environment or {}),
                    arguments=call.arguments + (own.arguments or ()),
                )
            yield shells.line(call, self._shell)

    def _running(self, frame: _Frame, tests: Iterable[NodeId]) -> str:
        return self._line(frame, [w for t in tests for w in frame.runner.select(t, frame.folder)])

    def _line(self, frame: _Frame, words: Sequence[str]) -> str:
        quoted = " ".join(map(shells.quote, words, repeat(self._shell)))
        return quoted and f"{frame.before} {quoted}{frame.after}"

    def _frame(self, suite: SuiteKey, scope: str, hinted: Mapping[str, str]) -> _Frame:
        key = (suite, scope, *hinted.items())
        if key not in self._frames:
            start = self.start(suite, NodeId(scope).file, hinted)
            around = shells.frame(start, self._shell)
            self._frames[key] = _Frame(self.runners[suite], start.folder, *around)
        return self._frames[key]

    def _located(self, suite: SuiteKey, test: NodeId, traceback: str) -> NodeId:
        """Where the report names no file, the traceback may."""
        runner = self.runners.get(suite)
        if not (file := runner and runner.file_in_traceback(test, traceback)):
            return test
        resolved = self._checkout.resolve(file) if self._checkout else None
        file = resolved or self._projects[suite].relative(file)
        return NodeId("::".join(filter(None, (file, test.scope))), test.name)


def _distinct(lines: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(filter(None, lines)))


def _fitted(frame: _Frame, tests: dict[NodeId, None]) -> dict[NodeId, None]:
    """Return the tests, or as few others with them as lets the line fit."""
    for selection in (tests, *(map(widen, tests) for widen in frame.runner.WIDENINGS)):
        if chosen := _if_short(selection, frame.folder):
            return chosen
    return dict.fromkeys(map(frame.runner.WIDENINGS[-1], tests))


def _if_short(tests: Iterable[NodeId], folder: str) -> dict[NodeId, None]:
    distinct, room = dict[NodeId, None](), LONGEST_COMMAND
    for test in tests:
        if test not in distinct:
            distinct[test] = None
            room -= _length(test, folder)
            if room < 0:
                return {}
    return distinct


def _split(tests: Iterable[NodeId], folder: str) -> Iterator[list[NodeId]]:
    """Several lines do what an argument file would, which pytest takes only since 8.2."""
    batch, room = list[NodeId](), LONGEST_COMMAND
    for test in tests:
        if (length := _length(test, folder)) > room and batch:
            yield batch
            batch, room = [], LONGEST_COMMAND
        batch.append(test)
        room -= length
    yield batch


def _length(test: NodeId, folder: str) -> int:
    return len(test.scope) + len(test.name) + 5 - len(folder)


# JOINED runners.joining: Takes failures' own commands apart, so that a reader can join any few into one line.

_SHELLS: tuple[Shell, ...] = ("posix", "powershell")


class CommandParts(NamedTuple):
    """A line is `before`, a space, `word` and `after`. Without a word, it is `before` alone."""

    before: str
    word: str = ""
    after: str = ""


def split_commands(failures: Iterable[Failure]) -> Iterator[CommandParts]:
    """Lines that differ only in their word can be one line with all of the words.

    That holds for the failures of a `FileRunner`, whose lines end with the test's id.
    """
    start, shell = 0, _SHELLS[0]
    for failure in failures:
        # Neighbours mostly run from one folder.
        if not (parts := _cut(failure, start, shell)):
            for start, shell in _spellings(failure.id):
                if parts := _cut(failure, start, shell):
                    break
        yield parts or CommandParts(failure.reproduce)


def _spellings(test_id: str) -> Iterator[tuple[int, Shell]]:
    """A line spells the id from the folder in which it runs."""
    file = test_id.partition("::")[0]
    for start in (0, *(at + 1 for at, character in enumerate(file) if character == "/")):
        for shell in _SHELLS:
            yield start, shell


def _cut(failure: Failure, start: int, shell: Shell) -> CommandParts | None:
    if start and failure.id[start - 1 : start] != "/":
        return None
    word = shells.quote(failure.id[start:], shell)
    before, found, after = failure.reproduce.rpartition(f" {word}")
    # After `-k`, the word is that option's value.
    is_selection = found and shells.is_ending(after) and not before.endswith(" -k")
    return CommandParts(before, word, after) if is_selection else None
