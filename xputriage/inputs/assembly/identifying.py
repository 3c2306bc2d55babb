"""Gives each fragment its project, suite, device and versions, and ids relative to the root."""

import posixpath
import re
from dataclasses import dataclass

from xputriage.inputs.discovery.files import STDIN
from xputriage.inputs.formats.logs.fragment import LogFragment
from xputriage.inputs.formats.logs.node_ids import without_group
from xputriage.inputs.formats.version_files import DEVICE, Environments
from xputriage.inputs.fragments import Fragment, Key
from xputriage.model.classnames import classname_of
from xputriage.projects.checkout import Checkout
from xputriage.projects.conventions import Project, detect

_EXTENSION = re.compile(r"\.(?:xml|log|txt|out|err|json)$", re.I)
# PyTorch's run_test.py names its reports so, and runs pytest in `test`.
_RUN_TEST_REPORT = re.compile(r"test\w*-[0-9a-f]{16}\.xml$")


def stem_of(path: str) -> str:
    return _EXTENSION.sub("", posixpath.basename(path))


@dataclass
class Identifier:
    projects: dict[str, Project]
    environments: Environments
    # These come from options, and win over what the files say.
    project: Project | None
    device: str
    versions: dict[str, str]
    checkout: Checkout | None

    def place(self, fragment: Fragment) -> None:
        beside = self.environments.of(posixpath.dirname(fragment.source))
        device = beside.pop(DEVICE, "")
        fragment.device = self.device or fragment.device or device
        fragment.versions = beside | fragment.versions | self.versions
        if isinstance(fragment, LogFragment):
            self._place_log(fragment)
        else:
            stem = fragment.suite or stem_of(fragment.source)
            project = self.project or detect(self.projects, stem, fragment.tests)
            fragment.project = project.name
            _drop_groups(fragment)
            if fragment.source == STDIN and not fragment.suite:
                stem = project.folder_of(next(iter(fragment.tests), "")).suite or stem
            fragment.suite = fragment.suite or project.suite_name(stem)
        self.complete(fragment)

    def complete(self, fragment: Fragment) -> None:
        if self.checkout:
            folder_of = self.projects[fragment.project].folder_of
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
            fragment.classnames.setdefault(scope, classname_of(scope))

    def _place_log(self, log: LogFragment) -> None:
        stem = stem_of(log.report_name or log.source)
        for passage in log.stray:
            if passage.test and log.rootdir and passage.test[0].startswith(f"{log.rootdir}/"):
                log.rooted_paths.add(passage.test[0][len(log.rootdir) + 1 :])
        if log.interrupted:
            log.files.add(_path(log.interrupted[0]))
        paths = {_path(scope) for scope in log.tests} | log.files
        folder = _working_folder(paths, log.rooted_paths)
        if folder is None and _RUN_TEST_REPORT.search(log.report_name):
            folder = "test"
        rooted = {path: _joined(folder, path, log.rooted_paths) for path in paths}
        scopes = [rooted[_path(s)] + s[len(_path(s)) :] for s in log.tests] + [*rooted.values()]
        project = self.project or detect(self.projects, stem, scopes, log.rootdir)
        log.project, log.suite = project.name, project.suite_name(stem)
        if folder is None:
            rooted = {
                path: full if path.startswith("../") else project.from_root(full, log.suite)
                for path, full in rooted.items()
            }
        log.rename_scopes({s: rooted[_path(s)] + s[len(_path(s)) :] for s in log.tests})
        log.files = {rooted[path] for path in log.files if path}
        if log.interrupted:
            scope, name = log.interrupted
            log.interrupted = rooted[_path(scope)] + scope[len(_path(scope)) :], name
        suites = {project.folder_of(path).suite for path in rooted.values()}
        named = log.report_name or (project.reports and project.reports.search(stem.encode()))
        if not named and len(suites) == 1:
            log.suite = suites.pop() or log.suite


def _drop_groups(report: Fragment) -> None:
    grouped = [scope for scope, names in report.tests.items() if "@" in "".join(names)]
    if not grouped:
        return

    def plain(key: Key) -> Key:
        return key[0], without_group(key[1])

    for scope in grouped:
        for name, outcome in report.tests.pop(scope).items():
            report.record(plain((scope, name)), outcome)
    faults, report.faults = report.faults, {}
    for key, errors in faults.items():
        report.faults.setdefault(plain(key), []).extend(errors)
    report.after = {plain(key): plain(before) for key, before in report.after.items()}


def _path(scope: str) -> str:
    path = scope.partition("::")[0]
    return path if path.endswith(".py") else ""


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
