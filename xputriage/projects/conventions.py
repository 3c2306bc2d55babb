"""How each project names its reports and runs its tests, and which project a report is from.

`builtin.yaml` defines the built-in projects, and the settings may add more in the same form.
"""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

from xputriage.errors import XputriageError
from xputriage.model.ids import NodeId, ends_in
from xputriage.util.packaged import load_packaged_yaml
from xputriage.util.patterns import Pattern, encode, get_pattern
from xputriage.util.yamlfile import Section

# The project of a report that no other recognises.
PLAIN = "pytest"
# The ways to start pytest. The first also imports from the working folder.
PYTEST_PROGRAMS = ("python -m pytest", "pytest")


class CommandSettings(NamedTuple):
    """What a command needs besides its tests. None means that the key was not given."""

    arguments: tuple[str, ...] | None = None
    environment: dict[str, str] | None = None

    def override(self, overrides: "CommandSettings | None") -> "CommandSettings":
        """Return these settings with each key that `overrides` gives replaced."""
        settings = self
        if overrides and overrides.arguments is not None:
            settings = settings._replace(arguments=overrides.arguments)
        if overrides and overrides.environment is not None:
            settings = settings._replace(environment=overrides.environment)
        return settings


class WorkingFolder(NamedTuple):
    """A folder from which pytest is run."""

    # Empty for the project's root.
    path: str
    settings: CommandSettings = CommandSettings()
    # Recognises a log's paths that are relative to this folder.
    holds: Pattern | None = None
    # The suite of a log whose name does not give one.
    suite: str = ""
    # Recognises the name of a report that pytest wrote from here.
    reports: Pattern | None = None
    # The folder from which the project's lists name these tests, if it is another.
    listed_from: str = ""


class NativeBuild(NamedTuple):
    """How a project runs lit, CTest or GoogleTest."""

    # `*` is a wildcard.
    folder: str
    # `{suite}` stands for the suite's name.
    program: str


@dataclass(frozen=True, eq=False)
class Project:
    """How one project names its reports and runs its tests. The fields follow the YAML keys."""

    name: str
    # These three recognise the project: by a test's path, a report's name, or a checkout's name.
    detect: tuple[Pattern, ...]
    reports: Pattern | None
    checkout: Pattern | None
    # The first that matches a report's name captures the suite's.
    suite_names: tuple[Pattern, ...]
    folders: tuple[WorkingFolder, ...]
    suites: dict[str, CommandSettings]
    # The style in which `skiplist` writes by default.
    skip_list: str
    # Further arguments for the tests that are skipped without them.
    tests: dict[NodeId, tuple[str, ...]]
    # Recognises the files whose tests its CI compares by node id, and not by a `Cases:` line.
    listed_by_id: Pattern | None
    runners: dict[str, NativeBuild]
    # One of `PYTEST_PROGRAMS`.
    program: str

    def get_folder(self, path: str) -> WorkingFolder:
        """Return the deepest folder that holds `path`, or the root."""
        folders = [
            folder
            for folder in self.folders
            if not folder.path or path.startswith(f"{folder.path}/")
        ]
        return max(folders, key=lambda folder: len(folder.path), default=WorkingFolder(""))

    def parse_suite_name(self, stem: str) -> str:
        """Return the suite's name, given the name of its report without the extension."""
        data = encode(stem)
        for pattern in self.suite_names:
            spans = pattern.search(data)
            if spans:
                # The first capture, or else the whole match.
                start, end = spans[:2][-1]
                return data[start:end].decode("utf-8", "replace") or stem
        return stem

    def complete_path(self, path: str, suite: str) -> str:
        """Complete a path that a log gives relative to the folder in which pytest ran."""
        if not path.endswith(".py") or self.get_folder(path).path:
            return path
        folders = [folder for folder in self.folders if suite and folder.suite == suite]
        if not folders:
            folders = [folder for folder in self.folders if _is_found(folder.holds, path)]
        if folders and folders[0].path:
            return f"{folders[0].path}/{path}"
        return path

    def strip_checkout(self, path: str) -> str:
        """Cut a traceback's path down to what follows the checkout's folder."""
        parts = path.split("/")
        for index in reversed(range(len(parts))):
            if self.is_checkout(parts[index]):
                return "/".join(parts[index + 1 :])
        return path

    def is_checkout(self, folder_name: str) -> bool:
        """Return whether the project's checkouts have this name."""
        if self.checkout is None:
            return False
        data = encode(folder_name)
        spans = self.checkout.search(data)
        return spans is not None and spans[0] == (0, len(data))


def load_projects(custom: Sequence[Section] = ()) -> dict[str, Project]:
    """Return the projects by name. The user's come first, and replace built-in ones."""
    projects = {project.name: project for project in map(_parse_project, custom)}
    for project in _load_builtin_projects():
        projects.setdefault(project.name, project)
    return projects


def choose_project(projects: dict[str, Project], name: str) -> Project:
    """Return the project that the user named."""
    if name not in projects:
        raise XputriageError(
            f"No project '{name}'. Use one of {', '.join(projects)}, or define it in the settings."
        )
    return projects[name]


def detect_project(
    projects: dict[str, Project], stem: str, scopes: Iterable[str], rootdir: str = ""
) -> Project:
    """Recognise a project by its report's name, its tests' paths, or its checkout's name."""
    paths = encode("\n".join(scopes))
    for project in projects.values():
        if _is_found(project.reports, stem):
            return project
        if any(pattern.search(paths) for pattern in project.detect):
            return project
    # Of two projects that share a checkout, the later is the more general.
    for project in reversed(projects.values()):
        if project.is_checkout(rootdir.rpartition("/")[2]):
            return project
    return projects[PLAIN]


def find_report_folder(projects: dict[str, Project], name: str) -> str | None:
    """Return where pytest ran, if the report's name says so."""
    for project in projects.values():
        for folder in project.folders:
            if _is_found(folder.reports, name):
                return folder.path
    return None


def find_suite_in_folder(name: str) -> str:
    """Return the built-in suite that runs from a folder of this name, if there is one."""
    for project in _load_builtin_projects():
        for folder in project.folders:
            if folder.suite and ends_in(folder.path, name):
                return folder.suite
    return ""


def _is_found(pattern: Pattern | None, text: str) -> bool:
    return pattern is not None and pattern.search(encode(text)) is not None


# Parsing

_PROJECT_KEYS = (
    *("name", "detect", "reports", "checkout", "suite_names", "folders", "suites", "tests"),
    *("skip_list", "listed_by_id", "runners", "program"),
)
_FOLDER_KEYS = ("path", "holds", "suite", "reports", "listed_from", *CommandSettings._fields)
_NATIVE_RUNNERS = ("lit", "ctest", "gtest")
_VARIABLE_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")


@cache
def _load_builtin_projects() -> tuple[Project, ...]:
    sections = load_packaged_yaml("projects/builtin.yaml")
    return tuple(map(_parse_project, sections))


def _parse_project(section: Section) -> Project:
    section.allow_only(_PROJECT_KEYS)
    return Project(
        name=section.get_text("name"),
        detect=_parse_patterns(section, "detect"),
        reports=_parse_pattern(section, "reports"),
        checkout=_parse_pattern(section, "checkout"),
        suite_names=_parse_patterns(section, "suite_names"),
        folders=_parse_folders(section),
        suites=_parse_suites(section),
        skip_list=section.get_text("skip_list", "deselect"),
        tests=_parse_test_arguments(section),
        listed_by_id=_parse_pattern(section, "listed_by_id"),
        runners=_parse_runners(section),
        program=_parse_program(section),
    )


def _parse_program(project: Section) -> str:
    program = project.get_text("program", PYTEST_PROGRAMS[0])
    if program not in PYTEST_PROGRAMS:
        raise project.error("program", "'program' must be 'pytest' or 'python -m pytest'.")
    return program


def _parse_folders(project: Section) -> tuple[WorkingFolder, ...]:
    folders = project.get("folders", [])
    if not isinstance(folders, list) or not _are_sections(folders):
        raise project.error("folders", "'folders' must be a list; start each with '- path:'.")
    return tuple(map(_parse_folder, folders))


def _parse_folder(section: Section) -> WorkingFolder:
    section.allow_only(_FOLDER_KEYS)
    path = section.get_text("path").replace("\\", "/").removeprefix("./").rstrip("/")
    if path == ".":
        path = ""
    return WorkingFolder(
        path=path,
        settings=_parse_settings(section),
        holds=_parse_pattern(section, "holds"),
        suite=section.get_text("suite", ""),
        reports=_parse_pattern(section, "reports"),
        listed_from=section.get_text("listed_from", ""),
    )


def _parse_suites(project: Section) -> dict[str, CommandSettings]:
    suites = project.get("suites", {})
    if not isinstance(suites, dict) or not _are_sections(suites.values()):
        raise project.error("suites", "'suites' must give each suite's name its settings.")
    for suite in suites.values():
        suite.allow_only(CommandSettings._fields)
    return {name: _parse_settings(suite) for name, suite in suites.items()}


def _parse_test_arguments(project: Section) -> dict[NodeId, tuple[str, ...]]:
    if "tests" not in project:
        return {}
    tests = project["tests"]
    if not isinstance(tests, Section):
        raise project.error("tests", "'tests' must give each test's id a list of arguments.")
    return {NodeId.parse_typed(test_id): tests.get_texts(test_id) for test_id in tests}


def _parse_runners(project: Section) -> dict[str, NativeBuild]:
    if "runners" not in project:
        return {}
    runners = project["runners"]
    if not isinstance(runners, Section) or not _are_sections(runners.values()):
        raise project.error("runners", "'runners' must give each runner a folder or a program.")
    runners.allow_only(_NATIVE_RUNNERS)
    builds = {}
    for name, runner in runners.items():
        runner.allow_only(NativeBuild._fields)
        builds[name] = NativeBuild(runner.get_text("folder", ""), runner.get_text("program", ""))
    return builds


def _parse_settings(section: Section) -> CommandSettings:
    arguments = None
    if "arguments" in section:
        arguments = section.get_texts("arguments")
    return CommandSettings(arguments, _parse_environment(section))


def _parse_environment(section: Section) -> dict[str, str] | None:
    variables = section.get("environment")
    if variables is None:
        return None
    is_valid = isinstance(variables, dict) and all(
        _VARIABLE_NAME.fullmatch(name) and type(value) in (str, int)
        for name, value in variables.items()
    )
    if not is_valid:
        raise section.error("environment", "'environment' must be 'NAME: \"value\"' lines.")
    return {name: str(value) for name, value in variables.items()}


def _parse_pattern(section: Section, key: str) -> Pattern | None:
    if not section.get_text(key, ""):
        return None
    return _parse_patterns(section, key)[0]


def _parse_patterns(section: Section, key: str) -> tuple[Pattern, ...]:
    patterns = tuple(map(get_pattern, section.get_texts(key)))
    for pattern in patterns:
        if pattern.error:
            message = f"bad pattern '{pattern.source}' ({pattern.error}). Correct it."
            raise section.error(key, message)
    return patterns


def _are_sections(values: Iterable[object]) -> bool:
    return all(isinstance(value, Section) for value in values)
