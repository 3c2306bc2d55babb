"""Loads the conventions of each project, and recognises a project from its report."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple

from xputriage.errors import XputriageError
from xputriage.model.ids import NodeId, ends_in, get_file
from xputriage.util.patterns import Pattern, encode, get_pattern
from xputriage.util.yamlfile import Section, load_yaml

# JOINED projects.conventions: Loads the conventions of each project, and recognises a project from its report.

PLAIN = "pytest"
_KEYS = (
    "name",
    "detect",
    "reports",
    "checkout",
    "suite_names",
    "folders",
    "suites",
    "tests",
    "skip_list",
    "listed_by_id",
    "runners",
)
_VARIABLE = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")


class Settings(NamedTuple):
    """What a command needs besides its tests. None leaves the folder's value in place."""

    arguments: tuple[str, ...] | None
    environment: dict[str, str] | None


class Folder(NamedTuple):
    """A folder from which pytest is run."""

    path: str
    settings: Settings
    # Recognises a log's paths that are relative to this folder.
    holds: Pattern | None = None
    # The suite of a log whose name does not give one.
    suite: str = ""
    # Recognises the name of a report that pytest wrote from here.
    reports: Pattern | None = None
    # The folder from which the project's lists name these tests, if it is another.
    listed_from: str = ""


class Build(NamedTuple):
    """How a project runs lit, CTest or GoogleTest. In `folder`, `*` is a wildcard."""

    folder: str
    # `{suite}` stands for the suite's name.
    program: str


@dataclass(frozen=True, eq=False)
class Project:
    """How one project names its reports and runs its tests."""

    name: str
    detect: tuple[Pattern, ...]
    reports: Pattern | None
    checkout: Pattern | None
    suite_names: tuple[Pattern, ...]
    folders: tuple[Folder, ...]
    suites: dict[str, Settings]
    # The style in which `skiplist` writes by default.
    skip_list: str
    # Further arguments for the tests that are skipped without them.
    tests: dict[NodeId, tuple[str, ...]]
    # Recognises the files whose tests its CI compares by node id, and not by a `Cases:` line.
    listed_by_id: Pattern | None
    runners: dict[str, Build]

    def get_folder(self, path: str) -> Folder:
        """Return the deepest folder that holds `path`, or the root."""
        holding = (f for f in self.folders if not f.path or path.startswith(f"{f.path}/"))
        return max(holding, key=lambda f: len(f.path), default=Folder("", Settings(None, None)))

    def suite_name(self, stem: str) -> str:
        data = encode(stem)
        for each in self.suite_names:
            for spans in each.matches(data):
                start, end = spans[min(1, len(spans) - 1)]
                return data[start:end].decode("utf-8", "replace") or stem
        return stem

    def from_root(self, path: str, suite: str) -> str:
        """Complete a path that a log gives relative to the folder in which pytest ran."""
        if not path.endswith(".py") or self.get_folder(path).path:
            return path
        named = (f for f in self.folders if f.suite and f.suite == suite)
        holding = (f for f in self.folders if f.holds and f.holds.search(encode(path)))
        folder = next(named, None) or next(holding, None)
        return f"{folder.path}/{path}" if folder and folder.path else path

    def relative(self, path: str) -> str:
        """Cut a traceback's path down to what follows the checkout's folder."""
        parts = path.split("/")
        inside = [n + 1 for n, part in enumerate(parts) if self.is_checkout(part)]
        return "/".join(parts[max(inside, default=0) :])

    def is_checkout(self, folder_name: str) -> bool:
        if self.checkout is None:
            return False
        data = encode(folder_name)
        return any(spans[0] == (0, len(data)) for spans in self.checkout.matches(data))


def load_projects(custom: Sequence[Section] = ()) -> dict[str, Project]:
    """The user's projects come first, and replace built-in ones of the same name."""
    projects = {project.name: project for project in map(_project, custom)}
    return projects | {p.name: p for p in _builtin() if p.name not in projects}


def choose_project(projects: dict[str, Project], name: str) -> Project:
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
        named = project.reports and project.reports.search(encode(stem))
        if named or any(each.search(paths) for each in project.detect):
            return project
    # Of two projects that share a checkout, the later is the more general.
    for project in reversed(projects.values()):
        if project.is_checkout(rootdir.rpartition("/")[2]):
            return project
    return projects[PLAIN]


def find_report_folder(projects: dict[str, Project], name: str) -> str | None:
    """Return where pytest ran, if the report's name says so."""
    folders = (folder for project in projects.values() for folder in project.folders)
    return next((f.path for f in folders if f.reports and f.reports.search(encode(name))), None)


def find_suite_in_folder(name: str) -> str:
    """Return the suite that runs from a folder of this name."""
    folders = (folder for project in _builtin() for folder in project.folders)
    return next((f.suite for f in folders if f.suite and ends_in(f.path, name)), "")


@cache
def _builtin() -> tuple[Project, ...]:
    return tuple(map(_project, load_yaml(Path(__file__).with_name("builtin.yaml"))))


def _project(section: Section) -> Project:
    section.allow_only(_KEYS)
    folders, suites = section.get("folders", []), section.get("suites", {})
    if not isinstance(folders, list) or not all(isinstance(f, Section) for f in folders):
        raise section.error("folders", "'folders' must be a list; start each with '- path:'.")
    if not isinstance(suites, dict) or not all(isinstance(s, Section) for s in suites.values()):
        raise section.error("suites", "'suites' must give each suite's name its settings.")
    for suite in suites.values():
        suite.allow_only(Settings._fields)
    tests = section.get("tests", {})
    if not isinstance(tests, dict) or not all(isinstance(test, str) for test in tests):
        raise section.error("tests", "'tests' must give each test's id a list of arguments.")
    return Project(
        name=section.text("name"),
        detect=_patterns(section, "detect"),
        reports=_one_pattern(section, "reports"),
        checkout=_one_pattern(section, "checkout"),
        suite_names=_patterns(section, "suite_names"),
        folders=tuple(map(_folder, folders)),
        suites={name: _settings(suite) for name, suite in suites.items()},
        skip_list=section.text("skip_list", "deselect"),
        tests={NodeId.typed(test): section["tests"].texts(test) for test in tests},
        listed_by_id=_one_pattern(section, "listed_by_id"),
        runners=_builds(section),
    )


def _builds(project: Section) -> dict[str, Build]:
    runners = project.get("runners", {})
    if not isinstance(runners, dict) or not all(isinstance(r, Section) for r in runners.values()):
        raise project.error("runners", "'runners' must give each runner a folder or a program.")
    if isinstance(runners, Section):
        runners.allow_only(("lit", "ctest", "gtest"))
    for runner in runners.values():
        runner.allow_only(Build._fields)
    return {name: Build(*(r.text(key, "") for key in Build._fields)) for name, r in runners.items()}


def _folder(section: Section) -> Folder:
    section.allow_only(("path", "holds", "suite", "reports", "listed_from", *Settings._fields))
    path = section.text("path").replace("\\", "/").removeprefix("./").rstrip("/")
    holds, reports = (_one_pattern(section, key) for key in ("holds", "reports"))
    suite, listed_from = (section.text(key, "") for key in ("suite", "listed_from"))
    return Folder(
        "" if path == "." else path, _settings(section), holds, suite, reports, listed_from
    )


def _settings(section: Section) -> Settings:
    arguments = section.texts("arguments") if "arguments" in section else None
    given = section.get("environment")
    if given is None:
        return Settings(arguments, None)
    if not isinstance(given, dict) or not all(
        _VARIABLE.fullmatch(name) and type(value) in (str, int) for name, value in given.items()
    ):
        raise section.error("environment", "'environment' must be 'NAME: \"value\"' lines.")
    return Settings(arguments, {name: str(value) for name, value in given.items()})


def _one_pattern(section: Section, key: str) -> Pattern | None:
    return _patterns(section, key)[0] if section.text(key, "") else None


def _patterns(section: Section, key: str) -> tuple[Pattern, ...]:
    patterns = tuple(map(get_pattern, section.texts(key)))
    for each in patterns if not section.source.endswith("builtin.yaml") else ():
        if each.error:
            raise section.error(key, f"bad pattern '{each.source}' ({each.error}). Correct it.")
    return patterns


# JOINED projects.facts: What is known of the projects that holds whichever of them a report is from.

_FACTS = load_yaml(Path(__file__).with_name("facts.yaml"))
VERSION_FILES: dict[str, str] = _FACTS["version_files"]
VERSION_KEYS: dict[str, str] = _FACTS["version_keys"]
LIST_PLATFORMS: dict[str, list[str]] = _FACTS["list_platforms"]
REPOSITORIES: dict[str, str] = _FACTS["repositories"]
OWN_REPOSITORIES: dict[str, str] = _FACTS["own_repositories"]
UT_SUITES: frozenset[str] = frozenset(_FACTS["ut_suites"])
UT_JOBS: dict[str, list[str]] = _FACTS["ut_jobs"]
BISECT_WORKFLOW = _FACTS["bisect_workflow"]
OPERATOR_TESTS = frozenset(f"test_{name}" for name in _FACTS["operator_tests"].split())


@cache
def get_fact_pattern(name: str) -> re.Pattern[str]:
    return re.compile(_FACTS[name])


def may_be_renamed(one: str, other: str) -> bool:
    """Whether two suite names could be two file names for one suite, as `old` and `new` are."""
    return not (one in _FACTS["distinct_suites"] and other in _FACTS["distinct_suites"])


def is_project_suite(name: str) -> bool:
    """Whether a list with this name is that suite's, and not a list that someone named freely."""
    return name in _FACTS["distinct_suites"] or bool(get_fact_pattern("triton_suites").match(name))


def get_module_name(scope: str) -> str:
    """Return the name of the module that defines a scope's functions."""
    name = (get_file(scope) or scope).rpartition("/")[2]
    return name.removesuffix(".py").removesuffix(_FACTS["ported_suffix"])


# JOINED projects.attempts: Reads from a folder's or an archive's name which attempt of which job it holds.


class Attempt(NamedTuple):
    # The path without the number.
    job: str
    number: int
    path: str


@lru_cache(maxsize=1024)
def parse_attempts(path: str) -> tuple[Attempt, ...]:
    """Return them outermost first: a job that uploads what it downloaded nests its attempts."""
    attempts, above = [], ""
    for name in path.split("/"):
        stem = name.removesuffix(".zip")
        if found := get_fact_pattern("attempt_names").match(stem):
            start, end = found.span(found.lastindex or 0)
            job = f"{above}{stem[:start]}*{stem[end:]}"
            attempts.append(Attempt(job, int(stem[start:end]), above + name))
        above += f"{name}/"
    return tuple(attempts)
