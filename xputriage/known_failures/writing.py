"""Writes a run's failures as a skip list, and says what the list misses or overreaches."""

from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from xputriage.errors import XputriageError
from xputriage.known_failures.formats.cases_block import cases_lines
from xputriage.known_failures.formats.comments import (
    Listed,
    Section,
    format_cause_comment,
    sections_of,
    size_notes,
    whole_suites,
)
from xputriage.known_failures.formats.pytest_skip import deselect_lines, skip_list_lines
from xputriage.known_failures.formats.skip_dict import KEYWORD, dictionary_lines
from xputriage.known_failures.loading import parse_known
from xputriage.known_failures.matching import match_entries
from xputriage.model.causes import Failure, select_groups
from xputriage.model.ids import NodeId
from xputriage.model.problems import Problem
from xputriage.model.report import Report
from xputriage.model.results import Suite
from xputriage.projects.conventions import PLAIN, Project, load_projects
from xputriage.util.patterns import encode
from xputriage.util.text import escape_workflow_commands, fit_on_line, format_count, make_printable

_SOURCE = "skip list"
STYLES: Mapping[str, Callable[[Sequence[Section], Sequence[str]], Iterator[str]]] = {
    "triton": skip_list_lines,
    "cases": cases_lines,
    "dict": dictionary_lines,
    "deselect": deselect_lines,
}


@dataclass(frozen=True)
class SkipList:
    text: str
    warnings: tuple[Problem, ...]


def select_suite(report: Report, name: str) -> Report:
    """Return the part of a report that one suite gave."""
    suites = tuple(suite for suite in report.suites if suite.name == name)
    if not suites:
        present = fit_on_line(", ".join(sorted({suite.name for suite in report.suites})))
        raise XputriageError(f"The run has no suite '{name}'. Use one of: {present}.")
    groups = (
        replace(group, failures=tuple(f for f in group.failures if f.suite == name))
        for group in report.groups
    )
    return replace(report, suites=suites, groups=tuple(g for g in groups if g.failures))


def write_skip_list(
    report: Report,
    style: str | None = None,
    causes: Collection[str] = (),
    everything: bool = False,
    projects: Mapping[str, Project] | None = None,
) -> SkipList:
    """List the failures of `causes`, or of all."""
    projects = projects or load_projects()
    project_of = {s.key: projects.get(s.project, projects[PLAIN]) for s in report.suites}
    usual = Counter(project.skip_list for project in project_of.values()).most_common(1)
    style = style or (usual[0][0] if usual else "deselect")
    if style not in STYLES:
        raise XputriageError(f"'{style}' is no style of skip list. Use one of {', '.join(STYLES)}.")
    left_out: dict[str, list[str]] = {}
    sections = []
    for group in select_groups(report.groups, causes):
        kept = []
        for failure in group.failures:
            if why := _why_left_out(failure, report.get_suite(failure).runner, style, everything):
                left_out.setdefault(why, []).append(failure.id)
            else:
                kept.append(failure)
        for part in sections_of(replace(group, failures=tuple(kept))):
            tests = [
                _listed(report.get_suite(f), f.test, project_of[f.suite_key]) for f in part.failures
            ]
            sections.append(Section(format_cause_comment(part, len({t.id for t in tests})), tests))
    # Known failures count too, so that a list without sizes can be given them.
    excused = {test.suite.key for section in sections for test in section.tests}
    excused.update(f.suite_key for f in report.failures() if f.status == "known")
    sizes = size_notes([suite for suite in whole_suites(report) if suite.key in excused])
    text = "".join(f"{line}\n" for line in STYLES[style](sections, sizes))
    notes = [
        f"left out {format_count(len(ids), 'failure')}, such as {fit_on_line(ids[0], 160)}: {why}"
        for why, ids in left_out.items()
    ]
    listed = {test.suite.name for section in sections for test in section.tests}
    if len(listed) > 1 and style in ("triton", "dict"):
        names = fit_on_line(", ".join(sorted(listed)), 160)
        notes.append(f"spans the suites {names}, but CI keeps a list for each. Add --suite NAME.")
    by_id = {test.id for section in sections for test in section.tests if test.by_id}
    if by_id and style == "cases":
        notes.append(
            f"gives {format_count(len(by_id), 'test')} by node id. torch-xpu-ops' own check of "
            "xpu_distributed reads such lines only from its issue 1624."
        )
    unproven = [file for s in report.suites if s.key in excused for file in s.open_ended]
    if unproven:
        notes.append(
            f"notes no size for {fit_on_line(unproven[0], 160)}, which cannot show that its run "
            "finished. If the list is for --known, give the run's log too."
        )
    if not sections and not left_out:
        notes.append("is empty, because the run has no failures.")
    warnings = [Problem(_SOURCE, note) for note in notes] + list(_overreach(text, style, report))
    return SkipList(text, tuple(warnings))


def _listed(suite: Suite, test: NodeId, project: Project) -> Listed:
    folder, pattern = project.get_folder(str(test)), project.listed_by_id
    by_id = bool(test.name and pattern and pattern.search(encode(test.file)))
    return Listed(suite, test, folder.listed_from or folder.path, by_id)


def _why_left_out(failure: Failure, runner: str, style: str, everything: bool) -> str:
    scope, name = test = failure.test
    if failure.sick_card:
        return "put down to a sick card, and not to the test."
    if test.is_process:
        return "a process that died outside any test cannot be skipped."
    if test.is_placeholder:
        return "the input does not name the test."
    if failure.status == "known" and not everything:
        return "known already; --all lists them too."
    if "\n" in failure.id or escape_workflow_commands(make_printable(failure.id)) != failure.id:
        return "no list can hold an id with control characters or a workflow command."
    if style == "cases":
        return ""
    if runner != "pytest":
        return "pytest does not run it. For --known, write it with --style cases."
    if failure.follows and not everything:
        return "failed only after another test lost the device; --all lists them too."
    if not name:
        return "a module fails to import before any skip list applies; use pytest's --ignore."
    if not test.file or scope.startswith("#"):
        return "the input does not say which file the test is in."
    if style == "dict" and not KEYWORD.match(name):
        return "pytest's -k cannot name it."
    return ""


def _overreach(text: str, style: str, report: Report) -> Iterator[Problem]:
    """Read the list back, and name the entries that would also hit a passing test."""
    written = parse_known(text, Path("list.py" if style == "dict" else "list"))
    for match in match_entries(written.entries, report):
        if passing := match.passing:
            first = passing[0]
            where = " on ".join(filter(None, (first.suite.name, first.suite.device)))
            yield Problem(
                _SOURCE,
                f"'{fit_on_line(match.entry.text, 200)}' also hits "
                f"{format_count(len(passing), 'passing test')}, such as "
                f"{fit_on_line(str(first.id), 200)} in {where}.",
            )
    partial = (suite.failures_only or suite.unnamed.get("passed") for suite in report.suites)
    if style in ("dict", "deselect") and written.entries and any(partial):
        message = (
            "matches parts of names, and the input does not name the passing tests it may hit."
        )
        yield Problem(_SOURCE, message)
