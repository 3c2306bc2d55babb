"""Gives each fragment its project, suite, device and versions, and ids relative to the root."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from xputriage.model.ids import NodeId, get_file, is_absolute, make_classname, replace_file
from xputriage.model.platform import Platform, detect_system
from xputriage.model.results import RecordedCommand
from xputriage.projects.checkout import Checkout
from xputriage.projects.conventions import PLAIN, Project, detect_project, find_report_folder
from xputriage.readers import native
from xputriage.readers.discovery import STDIN
from xputriage.readers.fragments import FolderVersion, Fragment
from xputriage.readers.logs.fragment import LogFragment
from xputriage.readers.logs.node_ids import strip_xdist_group
from xputriage.readers.native.fragment import NativeFragment

_EXTENSION = re.compile(r"\.(?:xml|log|txt|out|err|json)$", re.I)


class Overrides(NamedTuple):
    """What the user says of the run. It wins over what the files say."""

    projects: dict[str, Project]
    project: Project | None
    device: str
    versions: dict[str, str]
    checkout: Checkout | None
    # Of a baseline, the device holds only where the files name none.
    device_is_fallback: bool = False


def get_stem(path: str) -> str:
    """Return the part of a report's or a log's name that its suite is named after."""
    return _EXTENSION.sub("", posixpath.basename(path))


class Identifier:
    """Fills in fragments from the user's overrides, version files and the projects' conventions."""

    def __init__(self, overrides: Overrides, versions: Iterable[FolderVersion]) -> None:
        self._overrides = overrides
        self.projects = overrides.projects
        self.project = overrides.project
        self._versions_by_folder: dict[str, dict[str, str]] = defaultdict(dict)
        for folder, name, value in versions:
            if value:
                self._versions_by_folder[folder][name] = value
        self._device_names: dict[object, str] = {}

    def identify(self, fragment: Fragment) -> None:
        """Fill in a fragment that a reader has just made."""
        versions = self._find_versions(fragment.source)
        device = versions.pop("device", "")
        fragment.device = fragment.device or device
        fragment.versions = versions | fragment.versions
        self.set_platform(fragment)
        if isinstance(fragment, NativeFragment):
            self._identify_native_run(fragment)
        elif isinstance(fragment, LogFragment):
            self._identify_log(fragment)
        else:
            self._identify_report(fragment)
        self.resolve_scopes(fragment)

    def set_platform(self, fragment: Fragment, keeps_device: bool = False) -> None:
        """Apply the user's device and versions."""
        overrides = self._overrides
        if not (keeps_device or (fragment.device and overrides.device_is_fallback)):
            fragment.device = overrides.device or fragment.device
        if fragment.device:
            # One GPU has one name within a run.
            gpu = Platform(fragment.device).key
            fragment.device = self._device_names.setdefault(gpu, fragment.device)
        fragment.versions = fragment.versions | overrides.versions
        fragment.os = detect_system(fragment.versions.get("os", "")) or fragment.os

    def resolve_scopes(self, fragment: Fragment) -> None:
        """Make the tests' paths relative to the checkout, and give each scope a classname."""
        checkout = self._overrides.checkout
        if checkout and fragment.runner not in native.RUNNERS:
            project = self.projects.get(fragment.project, self.projects[PLAIN])
            new_scopes = {}
            for scope in fragment.tests:
                new_scope = ".py" in scope and checkout.resolve(scope)
                if not new_scope:
                    continue
                # A root that is not the checkout's top must not cost a test its folder's options.
                folder = project.get_folder(scope)
                if not folder.path or folder == project.get_folder(new_scope):
                    new_scopes[scope] = new_scope
            _move_commands(fragment, new_scopes)
            fragment.rename_scopes(new_scopes)
        for scope in fragment.tests:
            fragment.classnames.setdefault(scope, make_classname(scope))

    def _find_versions(self, path: str) -> dict[str, str]:
        """Return what the files beside and above a path say. The nearest one wins."""
        versions: dict[str, str] = {}
        while path != posixpath.dirname(path):
            path = posixpath.dirname(path)
            versions = self._versions_by_folder.get(path, {}) | versions
        return dict(sorted(versions.items()))

    def _detect_project(self, stem: str, fragment: Fragment) -> Project:
        # lit's ids are one name, with no scope.
        paths = fragment.tests.get("", ()) if fragment.runner in native.RUNNERS else fragment.tests
        return detect_project(self.projects, stem, paths)

    def _identify_report(self, report: Fragment) -> None:
        stem = report.suite or get_stem(report.source)
        project = self.project or self._detect_project(stem, report)
        report.project = project.name
        has_xdist_groups = any("@" in "".join(names) for names in report.tests.values())
        if has_xdist_groups and report.runner not in native.RUNNERS:
            report.rename_tests(lambda test: NodeId(test.scope, strip_xdist_group(test.name)))
        if not report.suite:
            if report.source == STDIN:
                stem = project.get_folder(next(iter(report.tests), "")).suite or stem
            report.suite = project.parse_suite_name(stem)

    def _identify_native_run(self, run: NativeFragment) -> None:
        stem = get_stem(run.source)
        # CTest runs in a build folder, somewhere inside the checkout.
        enclosing = (
            project
            for project in self.projects.values()
            if project.runners and project.strip_checkout(run.rootdir) != run.rootdir
        )
        project = self.project or next(enclosing, None) or self._detect_project(stem, run)
        run.project = project.name
        run.suite = project.parse_suite_name(run.suite or stem)
        run.classnames = {scope: scope for scope in run.tests}

    def _identify_log(self, log: LogFragment) -> None:
        """A log's paths start in the working folder, and are made to start at the rootdir."""
        stem = log.suite or get_stem(log.report_name or log.source)
        checkout = self._add_rooted_paths(log)
        if log.interrupted:
            log.files.add(log.interrupted.file)
        paths = set(map(get_file, log.tests)) | log.files
        folder = _find_working_folder(paths, log.rooted_paths)
        if folder is None:
            folder = find_report_folder(self.projects, log.report_name)
        rooted = {path: _make_rooted(path, folder, log.rooted_paths) for path in paths}

        def root_scope(scope: str) -> str:
            return replace_file(scope, rooted[get_file(scope)])

        scopes = [*map(root_scope, log.tests), *rooted.values()]
        project = self.project or detect_project(self.projects, stem, scopes, checkout)
        log.project = project.name
        log.suite = project.parse_suite_name(stem)
        for path in paths:
            if folder is None and not path.startswith("../"):
                rooted[path] = project.complete_path(rooted[path], log.suite)
        log.rename_scopes({scope: root_scope(scope) for scope in log.tests})
        log.files = {rooted[path] for path in log.files if path}
        if log.interrupted:
            log.interrupted = NodeId(root_scope(log.interrupted.scope), log.interrupted.name)

        suites = {project.get_folder(path).suite for path in rooted.values()}
        is_named = log.report_name or (project.reports and project.reports.search(stem.encode()))
        if not is_named and len(suites) == 1:
            log.suite = suites.pop() or log.suite

    def _add_rooted_paths(self, log: LogFragment) -> str:
        """Cut the absolute paths of pasted tracebacks and of stacks. Return where they started."""
        checkout = log.rootdir
        projects = [self.project] if self.project else self.projects.values()
        new_scopes = {}
        for scope in filter(is_absolute, log.tests):
            new_scopes[scope] = min(
                (project.strip_checkout(scope) for project in projects), key=len
            )
            log.rooted_paths.add(get_file(new_scopes[scope]))
            checkout = checkout or scope.removesuffix(new_scopes[scope]).rstrip("/")
        log.rename_scopes(new_scopes)
        for passage in log.stray:
            if passage.test and log.rootdir and passage.test[0].startswith(f"{log.rootdir}/"):
                log.rooted_paths.add(passage.test[0].removeprefix(f"{log.rootdir}/"))
        return checkout


def _move_commands(fragment: Fragment, new_scopes: dict[str, str]) -> None:
    """Make the recorded commands start at the root from which `new_scopes` are spelled."""
    moved: dict[tuple[int, str], RecordedCommand] = {}
    # The copy keeps each old command alive, and so its `id` its own.
    for test, command in list(fragment.commands.items()):
        if test.scope not in new_scopes:
            continue
        key = (id(command), test.scope)
        if key not in moved:
            folder = posixpath.dirname(get_file(new_scopes[test.scope]))
            rootdir = posixpath.join(folder, "../" * test.file.count("/"))
            moved[key] = command.move_rootdir(rootdir)
        fragment.commands[test] = moved[key]


def _find_working_folder(paths: set[str], rooted_paths: set[str]) -> str | None:
    """Find where pytest ran, from a file that the log gives relative to both places."""
    relative_paths = paths - rooted_paths
    if paths and not relative_paths:
        return ""
    for path in sorted(rooted_paths):
        parts = path.split("/")
        for start in range(len(parts)):
            if "/".join(parts[start:]) in relative_paths:
                return "/".join(parts[:start])
    return None


def _make_rooted(path: str, working_folder: str | None, rooted_paths: set[str]) -> str:
    if not path or path in rooted_paths:
        return path
    if working_folder is None:
        return path.rpartition("../")[2]
    return posixpath.normpath(posixpath.join(working_folder, path))
