"""Builds the shell lines that run one failure, or all the failures of a cause, again."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from xputriage.messages.tracebacks import filter_switches
from xputriage.model.causes import Failure, Group
from xputriage.model.ids import NodeId, get_file, is_absolute
from xputriage.model.results import RecordedCommand, Suite, SuiteKey
from xputriage.options import SHELLS, Shell
from xputriage.projects.checkout import Checkout
from xputriage.projects.conventions import PLAIN, Project
from xputriage.reproduce import shells
from xputriage.reproduce.runners import RUNNERS, PytestRunner, Runner
from xputriage.reproduce.shells import Invocation

# Windows allows a command 32,767 characters.
LONGEST_COMMAND = 30_000

# Distinct tests, in order.
_Tests = dict[NodeId, None]


class _LineTemplate(NamedTuple):
    """A line of a `PytestRunner`, but for the arguments that select its tests."""

    runner: PytestRunner
    folder: str
    rootdir: str
    prefix: str
    suffix: str

    def select(self, test: NodeId) -> tuple[str, ...]:
        return self.runner.select(test, self.folder, self.rootdir)


class Commands:
    """Builds shell lines that run from the project's root: as recorded, or else by convention."""

    def __init__(
        self,
        projects: dict[str, Project],
        suites: Iterable[Suite],
        shell: Shell | None = None,
        checkout: Checkout | None = None,
    ) -> None:
        self.suites = {suite.key: suite for suite in suites}
        # The runners of the suites whose tests are selected by file.
        self.runners: dict[SuiteKey, PytestRunner] = {}
        self._other_runners: dict[SuiteKey, Runner] = {}
        self._projects: dict[SuiteKey, Project] = {}
        self._tests_with_arguments: set[NodeId] = set()
        for key, suite in self.suites.items():
            project = projects.get(suite.project, projects[PLAIN])
            self._projects[key] = project
            self._tests_with_arguments.update(project.tests)
            runner = RUNNERS.get(suite.runner)
            if isinstance(runner, PytestRunner):
                self.runners[key] = runner
            elif runner:
                self._other_runners[key] = runner
        self._shell = shell or shells.get_default_shell()
        self._checkout = checkout
        self._templates: dict[tuple[object, ...], _LineTemplate] = {}
        # By the `id` of a suite's command.
        self._recorded: dict[int, Invocation | None] = {}

    def rewrite_commands(self, group: Group) -> Group:
        """Return the group with new commands for itself and for each failure."""
        failures = []
        for failure in group.failures:
            line = self.build_for_test(
                failure.suite_key, failure.test, failure.environment, failure.traceback
            )
            failures.append(replace(failure, reproduce=line))
        return self.build_for_group(replace(group, failures=tuple(failures)))

    def build_for_test(
        self, suite: SuiteKey, test: NodeId, switches: Mapping[str, str], traceback: str
    ) -> str:
        """Return the line for one test, which is empty if the input names none that can be run.

        `switches` are the variables of PyTorch's hint.
        """
        if suite not in self.runners:
            return "; ".join(self._build_runner_lines(suite, [test]))
        recorded = self.suites[suite].get_command(test)
        scope = test.scope
        if test.is_placeholder:
            if not test.stack_frame:
                return ""
            scope, _ = test.stack_frame
        elif not get_file(scope):
            test = self._add_file(suite, test, traceback)
            scope = test.scope
        template = self._get_template(suite, scope, switches, recorded)
        arguments = template.select(test)
        if test in self._tests_with_arguments:
            arguments = self.get_test_arguments(suite, test) + arguments
        return self._fill_template(template, arguments)

    def build_for_group(self, group: Group) -> Group:
        """Return the group with one line for its failures, each of which has its own already.

        A line that would be too long selects other tests too. `batches` then has the exact lines.
        """
        failures = group.to_run
        if len(failures) == 1:
            return replace(group, reproduce=failures[0].reproduce, batches=())
        tests_by_template, other_lines = self._partition_failures(failures)
        lines = []
        is_widened = False
        for template, tests in tests_by_template.items():
            selection = _widen_to_fit(tests, template)
            is_widened = is_widened or selection != tests
            lines.append(self._build_line(template, selection))
        batches = []
        if is_widened:
            for template, tests in tests_by_template.items():
                for batch in _split_to_fit(tests, template):
                    batches.append(self._build_line(template, batch))
            batches += other_lines
        return replace(
            group,
            reproduce="; ".join(_deduplicate_lines(lines + other_lines)),
            batches=_deduplicate_lines(batches),
        )

    def plan_invocation(
        self,
        suite: SuiteKey,
        file: str,
        switches: Mapping[str, str],
        recorded: RecordedCommand | None,
    ) -> Invocation:
        """Return how to run a file's tests, but for the arguments that select them."""
        project = self._projects[suite]
        folder = project.get_folder(file)
        settings = folder.settings.override(project.suites.get(suite.name))
        environment = settings.environment or {}
        invocation = self._check_recorded(recorded)
        unrecordable = {}
        if invocation is None:
            program, *arguments = project.program.split()
            arguments += settings.arguments or ()
            invocation = Invocation(folder.path, environment, tuple(arguments), program)
        elif invocation.folder == folder.path:
            from xputriage.recorder.repeatable import is_repeatable_variable

            # The settings are trusted, so they can add what no record may hold, such as a plugin.
            unrecordable = {
                name: value
                for name, value in environment.items()
                if not is_repeatable_variable(name, value, folder.path)
            }
        variables = invocation.environment | unrecordable | filter_switches(switches)
        return invocation._replace(environment=variables)

    def build_for_failure(self, failure: Failure) -> Invocation:
        """Return how to run a failure's test, but for the arguments that select it."""
        suite = failure.suite_key
        recorded = self.suites[suite].get_command(failure.test)
        return self.plan_invocation(suite, failure.test.file, failure.environment, recorded)

    def _check_recorded(self, command: RecordedCommand | None) -> Invocation | None:
        if command is None:
            return None
        if id(command) not in self._recorded:
            # Its checks take a while to load, and most runs have no record.
            from xputriage.reproduce.recorded import build_recorded_invocation

            root = Path()
            if self._checkout:
                root = self._checkout.root
            self._recorded[id(command)] = build_recorded_invocation(command, root)
        return self._recorded[id(command)]

    def get_test_arguments(self, suite: SuiteKey, test: NodeId) -> tuple[str, ...]:
        """Return what one test needs besides the arguments of its file. A record has that."""
        if self._check_recorded(self.suites[suite].get_command(test)):
            return ()
        return self._projects[suite].tests.get(test, ())

    def _partition_failures(
        self, failures: Sequence[Failure]
    ) -> tuple[dict[_LineTemplate, _Tests], list[str]]:
        """Return the tests that can share a `PytestRunner`'s line, and the lines of all others."""
        by_template: dict[_LineTemplate, _Tests] = defaultdict(dict)
        by_suite: dict[SuiteKey, _Tests] = defaultdict(dict)
        own_lines = []
        # Failures with the same file, class and switches share a template, found once for all.
        by_scope: dict[tuple[object, ...], _Tests] = {}
        for failure in failures:
            test = failure.test
            switches = tuple(failure.environment.items())
            suite_key = failure.suite_key
            recorded = None
            if suite_key in self.runners:
                recorded = self.suites[suite_key].get_command(test)
            scope_key = (suite_key, test.scope, switches, id(recorded))
            if test in self._tests_with_arguments:
                own_lines.append(failure.reproduce)
            elif scope_key in by_scope:
                by_scope[scope_key][test] = None
            elif suite_key in self._other_runners:
                by_suite[suite_key][test] = None
            else:
                runnable = self._find_test_with_file(failure)
                if runnable is None:
                    own_lines.append(failure.reproduce)
                    continue
                tests = by_template[self._get_shared_template(failure, runnable, recorded)]
                tests[runnable] = None
                if test.file:
                    by_scope[scope_key] = tests
        lines: list[str] = []
        for suite, tests in by_suite.items():
            lines += self._build_runner_lines(suite, tests)
        return by_template, lines + own_lines

    def _find_test_with_file(self, failure: Failure) -> NodeId | None:
        """Return the id by which a `PytestRunner` selects the failure's test, if there is one."""
        if not failure.reproduce or failure.suite_key not in self.runners:
            return None
        test = failure.test
        if not (test.file or test.is_placeholder):
            test = self._add_file(failure.suite_key, test, failure.traceback)
        if not test.file or is_absolute(test.file):
            return None
        return test

    def _add_file(self, suite: SuiteKey, test: NodeId, traceback: str) -> NodeId:
        """Complete an id that names no file, if the traceback does."""
        file = self.runners[suite].find_test_file(test, traceback)
        if not file:
            return test
        resolved = self._checkout and self._checkout.resolve(file)
        file = resolved or self._projects[suite].strip_checkout(file)
        return NodeId("::".join(filter(None, (file, test.scope))), test.name)

    def _get_shared_template(
        self, failure: Failure, test: NodeId, recorded: RecordedCommand | None
    ) -> _LineTemplate:
        # A sample index belongs to one test.
        switches = {
            name: value for name, value in failure.environment.items() if "INDEX" not in name
        }
        return self._get_template(failure.suite_key, test.scope, switches, recorded)

    def _get_template(
        self,
        suite: SuiteKey,
        scope: str,
        switches: Mapping[str, str],
        recorded: RecordedCommand | None,
    ) -> _LineTemplate:
        key = (suite, scope, id(recorded), *switches.items())
        template = self._templates.get(key)
        if template is None:
            invocation = self.plan_invocation(suite, get_file(scope), switches, recorded)
            prefix, suffix = shells.format_prefix_and_suffix(invocation, self._shell)
            template = _LineTemplate(
                self.runners[suite], invocation.folder, invocation.rootdir, prefix, suffix
            )
            self._templates[key] = template
        return template

    def _build_line(self, template: _LineTemplate, tests: Iterable[NodeId]) -> str:
        arguments: list[str] = []
        for test in tests:
            arguments += template.select(test)
        return self._fill_template(template, arguments)

    def _fill_template(self, template: _LineTemplate, arguments: Sequence[str]) -> str:
        if not arguments:
            return ""
        quoted = " ".join([shells.quote(argument, self._shell) for argument in arguments])
        return f"{template.prefix} {quoted}{template.suffix}"

    def _build_runner_lines(self, key: SuiteKey, tests: Iterable[NodeId]) -> Iterator[str]:
        """Yield the lines of a `Runner`, with the project's settings for it and for the suite."""
        runner = self._other_runners.get(key)
        named_tests = [test for test in tests if not test.is_placeholder]
        if runner is None or not named_tests:
            return
        suite = self.suites[key]
        project = self._projects[key]
        build = project.runners.get(suite.runner)
        settings = project.suites.get(key.name)
        for invocation in runner.build_invocations(named_tests, suite):
            if build:
                program = build.program.replace("{suite}", key.name) or invocation.program
                invocation = invocation._replace(folder=build.folder, program=program)
            if settings:
                invocation = invocation._replace(
                    environment=invocation.environment | (settings.environment or {}),
                    arguments=invocation.arguments + (settings.arguments or ()),
                )
            yield shells.format_command(invocation, self._shell)


def _deduplicate_lines(lines: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(filter(None, lines)))


# Keeping a line short enough


def _widen_to_fit(tests: _Tests, template: _LineTemplate) -> _Tests:
    """Return the tests, or else the narrowest selection that holds them and fits in a line."""
    selection = tests
    for widen in template.runner.WIDENINGS:
        if _is_short_enough(selection, template):
            break
        selection = dict.fromkeys(map(widen, selection))
    return selection


def _is_short_enough(tests: Iterable[NodeId], template: _LineTemplate) -> bool:
    length = 0
    for test in tests:
        length += _estimate_length(test, template)
        if length > LONGEST_COMMAND:
            return False
    return True


def _split_to_fit(tests: Iterable[NodeId], template: _LineTemplate) -> Iterator[list[NodeId]]:
    """Yield batches that each fit in a line. pytest takes a file of arguments only since 8.2."""
    batch: list[NodeId] = []
    batch_length = 0
    for test in tests:
        length = _estimate_length(test, template)
        if batch and batch_length + length > LONGEST_COMMAND:
            yield batch
            batch = []
            batch_length = 0
        batch.append(test)
        batch_length += length
    yield batch


def _estimate_length(test: NodeId, template: _LineTemplate) -> int:
    # Two quotes and a space.
    return sum(map(len, template.select(test))) + 3


# Taking lines apart, so that the HTML page can join those of any few failures into one


class CommandParts(NamedTuple):
    """A line is `before`, a space, `word` and `after`. Without a word, it is `before` alone."""

    before: str
    word: str = ""
    after: str = ""


def split_commands(failures: Iterable[Failure]) -> Iterator[CommandParts]:
    """Split each failure's line around its test's id.

    Lines of a `PytestRunner` that differ only in that word can be one line with all of the words.
    """
    id_start = 0
    shell: Shell = "posix"
    for failure in failures:
        # Neighbours mostly run from one folder, so the last spelling is tried first.
        parts = _split_command(failure, id_start, shell)
        if not parts:
            for id_start, shell in _list_id_spellings(failure.id):
                parts = _split_command(failure, id_start, shell)
                if parts:
                    break
        yield parts or CommandParts(failure.reproduce)


def _list_id_spellings(test_id: str) -> Iterator[tuple[int, Shell]]:
    """Yield each offset from which a line may spell the id, with each shell that may quote it."""
    file = test_id.partition("::")[0]
    after_slashes = [index + 1 for index, character in enumerate(file) if character == "/"]
    for id_start in (0, *after_slashes):
        for shell in SHELLS:
            yield id_start, shell


def _split_command(failure: Failure, id_start: int, shell: Shell) -> CommandParts | None:
    if id_start and not failure.id.startswith("/", id_start - 1):
        return None
    word = shells.quote(failure.id[id_start:], shell)
    before, separator, after = failure.reproduce.rpartition(f" {word}")
    # After `-k`, the word is that option's value.
    if not separator or not shells.is_suffix(after) or before.endswith(" -k"):
        return None
    return CommandParts(before, word, after)
