"""Builds the commands that run one failure, or a whole group, again."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from xputriage.model.causes import Failure, Group
from xputriage.model.results import Suite, SuiteKey, is_placeholder, node_id, split_node_id
from xputriage.projects.checkout import Checkout, find_source
from xputriage.projects.conventions import PLAIN, Project
from xputriage.runners import shells
from xputriage.runners.shells import Invocation
from xputriage.settings import Shell

# Windows allows a command 32,767 characters.
_LONGEST_COMMAND = 30_000
_SWITCH = re.compile(r"PYTORCH_[A-Z0-9_]+")
_TEST_FRAME = re.compile(
    r'File "([^"\n]+\.py)", line \d+,? in (test\w*)|^(\S[^\n:]{0,300}\.py):\d+: in (test\w*)', re.M
)
_PYTHON_TEST = re.compile(r"(?:\w+::)*test\w*")
_HINTED_FILE = re.compile(r"base repo dir:\s*(?:\w+=\S* )*python (\S+\.py) ")
_WIDENINGS: tuple[Callable[[str], str], ...] = (
    lambda test: test.partition("[")[0],
    lambda test: test.rpartition("::")[0] or test,
    lambda test: test.partition("::")[0],
)


def invocation(
    project: Project,
    suite_name: str,
    test_ids: Sequence[str],
    environment: dict[str, str],
    root: Path | None = None,
) -> Invocation | None:
    """Return how to run tests of one folder. With `root`, each must be a file inside it."""
    paths = [test_id.partition("::")[0] for test_id in test_ids]
    if not paths or any(map(is_placeholder, test_ids)):
        return None
    if not all(path.endswith(".py") and (not root or find_source(root, path)) for path in paths):
        return None
    start = _start(project, suite_name, paths[0], environment)
    tests = (_argument(test_id, start.folder) for test_id in test_ids)
    return start._replace(arguments=(*start.arguments, *tests))


def _start(project: Project, suite_name: str, path: str, hinted: dict[str, str]) -> Invocation:
    folder = project.folder_of(path)
    arguments, environment = folder.settings
    if suite := project.suites.get(suite_name):
        arguments = arguments if suite.arguments is None else suite.arguments
        environment = environment if suite.environment is None else suite.environment
    # A saved report can hold any name here.
    switches = {name: value for name, value in hinted.items() if _SWITCH.fullmatch(name)}
    return Invocation(
        folder.path, (environment or {}) | switches, ("-m", "pytest", *(arguments or ()))
    )


def _argument(test_id: str, folder: str) -> str:
    argument = test_id.removeprefix(f"{folder}/") if folder else test_id
    # pytest would take these for an option, or for a file of options.
    return f"./{argument}" if argument.startswith(("-", "@")) else argument


def file_in_traceback(traceback: str, name: str) -> str:
    """Return the file of the test's own frame. PyTorch's test names extend their function's."""
    for found in _TEST_FRAME.finditer(traceback):
        if name.startswith(found[2] or found[4]):
            return (found[1] or found[3]).replace("\\", "/")
    hinted = _HINTED_FILE.search(traceback)
    return hinted[1] if hinted else ""


class Commands:
    """Shell lines that run from the project's root."""

    def __init__(
        self,
        projects: dict[str, Project],
        suites: Iterable[Suite],
        shell: Shell | None,
        root: Path | None,
    ) -> None:
        self._projects = {s.key: projects.get(s.project, projects[PLAIN]) for s in suites}
        self._checkout = Checkout(root) if root else None
        self._shell = shell or shells.default_shell()
        self._frames: dict[tuple[object, ...], tuple[str, str, str]] = {}

    def for_test(
        self, suite: SuiteKey, test_id: str, environment: dict[str, str], traceback: str
    ) -> str:
        """Return an empty line where the input names no Python test."""
        if is_placeholder(test_id):
            return ""
        test_id, path = self._located(suite, test_id, traceback)
        folder, before, after = self._frame(suite, path, environment)
        if path.endswith(".py"):
            return f"{before} {shells.quote(_argument(test_id, folder), self._shell)}{after}"
        if not _PYTHON_TEST.fullmatch(test_id.partition("[")[0]):
            return ""
        return f"{before} -k {shells.quote(_keywords(test_id), self._shell)}{after}"

    def for_group(self, failures: Sequence[Failure]) -> str:
        """Followers are left out: the test that lost the device would only fail them again."""
        chosen = [failure for failure in failures if not failure.follows] or failures
        if len(chosen) == 1:
            return chosen[0].reproduce
        batches: dict[tuple[str, str, str], list[str]] = defaultdict(list)
        alone = []
        # Tests with the same file and switches share the start of their command.
        alike: dict[tuple[object, ...], list[str]] = {}
        for f in chosen:
            key = (f.suite, f.device, f.folder, f.id.partition("::")[0], *f.environment.items())
            if key in alike:
                alike[key].append(f.id)
                continue
            test_id, path = self._located(f.suite_key, f.id, f.traceback)
            if not path.endswith(".py") or is_placeholder(test_id):
                alone.append(f.reproduce)
                continue
            # A sample index belongs to one test.
            shared = {name: value for name, value in f.environment.items() if "INDEX" not in name}
            batch = batches[self._frame(f.suite_key, path, shared)]
            batch.append(test_id)
            if test_id == f.id:
                alike[key] = batch
        lines = [self._batch(frame, tests) for frame, tests in batches.items()]
        return "; ".join(dict.fromkeys(filter(None, lines + alone)))

    def rewritten(self, group: Group) -> Group:
        failures = tuple(
            replace(f, reproduce=self.for_test(f.suite_key, f.id, f.environment, f.traceback))
            for f in group.failures
        )
        return replace(group, failures=failures, reproduce=self.for_group(failures))

    def _batch(self, frame: tuple[str, str, str], tests: Iterable[str]) -> str:
        folder, before, after = frame
        chosen = dict.fromkeys(tests)
        for widen in _WIDENINGS:
            if sum(map(len, chosen)) + (3 - len(folder)) * len(chosen) > _LONGEST_COMMAND:
                chosen = dict.fromkeys(map(widen, chosen))
        arguments = (shells.quote(_argument(test, folder), self._shell) for test in chosen)
        return f"{before} {' '.join(arguments)}{after}"

    def _frame(self, suite: SuiteKey, path: str, hinted: dict[str, str]) -> tuple[str, str, str]:
        key = (suite, path, *hinted.items())
        if key not in self._frames:
            start = _start(self._projects[suite], suite.name, path, hinted)
            self._frames[key] = (start.folder, *shells.frame(start, self._shell))
        return self._frames[key]

    def _located(self, suite: SuiteKey, test_id: str, traceback: str) -> tuple[str, str]:
        """Return the id and its file. Where the report names no file, the traceback may."""
        path = test_id.partition("::")[0]
        if path.endswith(".py"):
            return test_id, path
        scope, name = split_node_id(test_id)
        file = file_in_traceback(traceback, name)
        if not file:
            return test_id, path
        resolved = self._checkout.resolve(file) if self._checkout else None
        file = resolved or self._projects[suite].relative(file)
        return node_id(node_id(file, scope), name), file


def _keywords(test_id: str) -> str:
    return test_id.partition("[")[0].replace("::", " and ")
