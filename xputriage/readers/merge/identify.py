"""Gives each fragment its project, suite, device and versions, and ids relative to the root."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from xputriage.model.ids import NodeId, get_file, is_absolute, make_classname, replace_file
from xputriage.model.platform import Platform, detect_system
from xputriage.projects.checkout import Checkout
from xputriage.projects.conventions import PLAIN, Project, detect_project, find_report_folder
from xputriage.readers import native
from xputriage.readers.discovery import STDIN
from xputriage.readers.fragments import FolderVersion, Fragment
from xputriage.readers.logs.fragment import LogFragment
from xputriage.readers.logs.node_ids import without_group
from xputriage.readers.native.fragment import NativeFragment

_EXTENSION = re.compile(r"\.(?:xml|log|txt|out|err|json)$", re.I)


def stem_of(path: str) -> str:
    return _EXTENSION.sub("", posixpath.basename(path))


class Overrides(NamedTuple):
    """What the user says of the run. It wins over what the files say."""

    projects: dict[str, Project]
    project: Project | None
    device: str
    versions: dict[str, str]
    checkout: Checkout | None
    # Of a baseline, the device holds only where the files name none.
    device_is_fallback: bool = False


class Identifier:
    def __init__(self, stated: Overrides, versions: Iterable[FolderVersion]) -> None:
        self._stated, self.projects = stated, stated.projects
        self.project, self.checkout = stated.project, stated.checkout
        self._by_folder: dict[str, dict[str, str]] = defaultdict(dict)
        for folder, name, value in versions:
            if value:
                self._by_folder[folder][name] = value
        self._spellings: dict[object, str] = {}

    def _beside(self, source: str) -> dict[str, str]:
        """The nearest file at or above a report wins."""
        values: dict[str, str] = {}
        while source != (source := posixpath.dirname(source)):
            values = self._by_folder.get(source, {}) | values
        return dict(sorted(values.items()))

    def state_platform(self, fragment: Fragment, keeps_device: bool = False) -> None:
        stated = self._stated
        if not (keeps_device or (fragment.device and stated.device_is_fallback)):
            fragment.device = stated.device or fragment.device
        # One card has one name within a run.
        card = Platform(fragment.device).key if fragment.device else None
        fragment.device = self._spellings.setdefault(card, fragment.device)
        fragment.versions = fragment.versions | stated.versions
        fragment.os = detect_system(fragment.versions.get("os", "")) or fragment.os

    def identify(self, fragment: Fragment) -> None:
        beside = self._beside(fragment.source)
        device = beside.pop("device", "")
        fragment.device, fragment.versions = fragment.device or device, beside | fragment.versions
        self.state_platform(fragment)
        if isinstance(fragment, NativeFragment):
            self._identify_native(fragment)
        elif isinstance(fragment, LogFragment):
            self._identify_log(fragment)
        else:
            stem = fragment.suite or stem_of(fragment.source)
            project = self.project or detect_project(self.projects, stem, _places(fragment))
            fragment.project = project.name
            if fragment.runner not in native.RUNNERS:
                _drop_groups(fragment)
            if fragment.source == STDIN and not fragment.suite:
                stem = project.get_folder(next(iter(fragment.tests), "")).suite or stem
            fragment.suite = fragment.suite or project.suite_name(stem)
        self.complete(fragment)

    def complete(self, fragment: Fragment) -> None:
        if self.checkout and fragment.runner not in native.RUNNERS:
            folder_of = self.projects.get(fragment.project, self.projects[PLAIN]).get_folder
            resolved = ((s, self.checkout.resolve(s)) for s in fragment.tests if ".py" in s)
            # A root that is not the checkout's top must not cost a test its folder's options.
            fragment.rename_scopes(
                {
                    old: new
                    for old, new in resolved
                    if new and (not folder_of(old).path or folder_of(old) == folder_of(new))
                }
            )
        for scope in fragment.tests:
            fragment.classnames.setdefault(scope, make_classname(scope))

    def _identify_native(self, run: NativeFragment) -> None:
        stem = stem_of(run.source)
        # CTest runs in a build folder, somewhere inside the checkout.
        holding = (p for p in self.projects.values() if p.runners)
        built = next((p for p in holding if p.relative(run.rootdir) != run.rootdir), None)
        project = self.project or built or detect_project(self.projects, stem, _places(run))
        run.project, run.suite = project.name, project.suite_name(stem)
        run.classnames = {scope: scope for scope in run.tests}

    def _cut_runners_paths(self, log: LogFragment) -> None:
        """A pasted traceback has only the path on the machine that ran it."""
        projects, cut = [self.project] if self.project else self.projects.values(), {}
        for scope in filter(is_absolute, log.tests):
            cut[scope] = min((project.relative(scope) for project in projects), key=len)
            log.rooted_paths.add(get_file(cut[scope]))
        log.rename_scopes(cut)

    def _identify_log(self, log: LogFragment) -> None:
        stem = log.suite or stem_of(log.report_name or log.source)
        self._cut_runners_paths(log)
        for passage in log.stray:
            if passage.test and log.rootdir and passage.test[0].startswith(f"{log.rootdir}/"):
                log.rooted_paths.add(passage.test[0][len(log.rootdir) + 1 :])
        if log.interrupted:
            log.files.add(get_file(log.interrupted[0]))
        paths = {get_file(scope) for scope in log.tests} | log.files
        folder = _working_folder(paths, log.rooted_paths)
        if folder is None:
            folder = find_report_folder(self.projects, log.report_name)
        rooted = {path: _joined(folder, path, log.rooted_paths) for path in paths}
        scopes = [replace_file(s, rooted[get_file(s)]) for s in log.tests] + [*rooted.values()]
        project = self.project or detect_project(self.projects, stem, scopes, log.rootdir)
        log.project, log.suite = project.name, project.suite_name(stem)
        if folder is None:
            rooted = {
                path: full if path.startswith("../") else project.from_root(full, log.suite)
                for path, full in rooted.items()
            }
        log.rename_scopes({s: replace_file(s, rooted[get_file(s)]) for s in log.tests})
        log.files = {rooted[path] for path in log.files if path}
        if log.interrupted:
            scope, name = log.interrupted
            log.interrupted = NodeId(replace_file(scope, rooted[get_file(scope)]), name)
        suites = {project.get_folder(path).suite for path in rooted.values()}
        named = log.report_name or (project.reports and project.reports.search(stem.encode()))
        if not named and len(suites) == 1:
            log.suite = suites.pop() or log.suite


def _places(fragment: Fragment) -> Iterable[str]:
    """lit's ids are one name, with no scope."""
    return fragment.tests.get("", ()) if fragment.runner in native.RUNNERS else fragment.tests


def _drop_groups(report: Fragment) -> None:
    if any("@" in "".join(names) for names in report.tests.values()):
        report.rename_tests(lambda test: NodeId(test.scope, without_group(test.name)))


def _working_folder(paths: set[str], rooted: set[str]) -> str | None:
    """Find where pytest ran, from a file that the log gives relative to both places."""
    relative = paths - rooted
    for full in sorted(rooted):
        parts = full.split("/")
        for start in range(len(parts)):
            if "/".join(parts[start:]) in relative:
                return "/".join(parts[:start])
    return "" if paths and paths <= rooted else None


def _joined(folder: str | None, path: str, rooted: set[str]) -> str:
    if not path or path in rooted:
        return path
    if folder is None:
        return path.rpartition("../")[2]
    return posixpath.normpath(posixpath.join(folder, path))
