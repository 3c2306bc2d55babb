"""`skiplist`: writes a run's failures as a list, and says what the list misses or overreaches."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from xputriage.errors import XputriageError
from xputriage.known_failures.formats.cases_block import format_cases
from xputriage.known_failures.formats.comments import (
    ListedTest,
    ListSection,
    format_cause_comment,
    format_size_notes,
    split_by_errors,
)
from xputriage.known_failures.formats.pytest_skip import format_deselect_file, format_skip_list
from xputriage.known_failures.formats.skip_dict import KEYWORD, format_skip_dict
from xputriage.known_failures.loading import parse_known
from xputriage.known_failures.matching import match_entries
from xputriage.model.causes import Failure, Group, select_groups
from xputriage.model.problems import Problem
from xputriage.model.report import Report
from xputriage.model.results import FAILING, Suite
from xputriage.projects.conventions import PLAIN, Project, load_projects
from xputriage.util.patterns import encode
from xputriage.util.text import escape_workflow_commands, fit_on_line, format_count, make_printable

# Each is given the sections and the size notes, and yields lines.
STYLES: Mapping[str, Callable[[Sequence[ListSection], Sequence[str]], Iterator[str]]] = {
    "triton": format_skip_list,
    "cases": format_cases,
    "dict": format_skip_dict,
    "deselect": format_deselect_file,
}


@dataclass(frozen=True)
class SkipList:
    """A written list, and what its user should know about it."""

    text: str
    warnings: tuple[Problem, ...]


def select_suite(report: Report, name: str) -> Report:
    """Return the part of a report that one suite gave."""
    suites = tuple(suite for suite in report.suites if suite.name == name)
    if not suites:
        present = fit_on_line(", ".join(sorted({suite.name for suite in report.suites})))
        raise XputriageError(f"The run has no suite '{name}'. Use one of: {present}.")
    groups = []
    for group in report.groups:
        failures = tuple(failure for failure in group.failures if failure.suite == name)
        if failures:
            groups.append(replace(group, failures=failures))
    return replace(report, suites=suites, groups=tuple(groups))


def write_skip_list(
    report: Report,
    style: str | None = None,
    causes: Collection[str] = (),
    everything: bool = False,
    projects: Mapping[str, Project] | None = None,
) -> SkipList:
    """List the failures of `causes`, or of all. `everything` adds known and follow-on failures."""
    projects = projects or load_projects()
    style = style or _choose_style(report, projects)
    if style not in STYLES:
        raise XputriageError(f"'{style}' is no style of skip list. Use one of {', '.join(STYLES)}.")

    sections: list[ListSection] = []
    left_out: dict[str, list[str]] = defaultdict(list)
    for group in select_groups(report.groups, causes):
        kept = []
        for failure in group.failures:
            reason = _explain_omission(failure, report.get_suite(failure), style, everything)
            if reason:
                left_out[reason].append(failure.id)
            else:
                kept.append(failure)
        sections += _make_sections(replace(group, failures=tuple(kept)), report, projects)
    tests = [test for section in sections for test in section.tests]

    # Known failures count too, so that a list without sizes can be given them.
    excused_keys = {test.suite.key for test in tests}
    excused_keys.update(
        failure.suite_key for failure in report.failures() if failure.status == "known"
    )
    excused_suites = [suite for suite in report.suites if suite.key in excused_keys]
    size_notes = format_size_notes(_keep_finished_suites(excused_suites, report))
    text = "".join(f"{line}\n" for line in STYLES[style](sections, size_notes))

    messages = [
        *_describe_omissions(left_out),
        *_describe_pitfalls(tests, excused_suites, style),
    ]
    if not sections and not left_out:
        messages.append("is empty, because the run has no failures.")
    messages += _describe_overreach(text, style, report)
    return SkipList(text, tuple(Problem("skip list", message) for message in messages))


def _get_project(suite: Suite, projects: Mapping[str, Project]) -> Project:
    return projects.get(suite.project, projects[PLAIN])


def _choose_style(report: Report, projects: Mapping[str, Project]) -> str:
    """Return the style that the projects of most suites use."""
    styles = Counter(_get_project(suite, projects).skip_list for suite in report.suites)
    return max(styles, key=styles.__getitem__, default="deselect")


def _explain_omission(failure: Failure, suite: Suite, style: str, everything: bool) -> str:
    """Return why a failure is not listed, or nothing if it is."""
    test = failure.test
    if failure.sick_card:
        return "put down to an unhealthy GPU, and not to the test."
    if test.is_process:
        return "a process that died outside any test cannot be skipped."
    if test.is_placeholder:
        return "the input does not name the test."
    if failure.status == "known" and not everything:
        return "known already; --all lists them too."
    if "\n" in failure.id or escape_workflow_commands(make_printable(failure.id)) != failure.id:
        return "no list can hold an id with control characters or a workflow command."
    # A `Cases:` block only excuses. The other styles make pytest skip the test.
    if style == "cases":
        return ""
    if suite.runner != "pytest":
        return "pytest does not run it. For --known, write it with --style cases."
    if failure.follows and not everything:
        return "failed only after another test lost the device; --all lists them too."
    if not test.name:
        return "a module fails to import before any skip list applies; use pytest's --ignore."
    if not test.file or test.scope.startswith("#"):
        return "the input does not say which file the test is in."
    if style == "dict" and not KEYWORD.match(test.name):
        return "pytest's -k cannot name it."
    return ""


def _make_sections(
    group: Group, report: Report, projects: Mapping[str, Project]
) -> Iterator[ListSection]:
    for part in split_by_errors(group):
        tests = [_make_listed_test(failure, report, projects) for failure in part.failures]
        test_count = len({test.id for test in tests})
        yield ListSection(format_cause_comment(part, test_count), tests)


def _make_listed_test(
    failure: Failure, report: Report, projects: Mapping[str, Project]
) -> ListedTest:
    suite = report.get_suite(failure)
    project = _get_project(suite, projects)
    test = failure.test
    folder = project.get_folder(str(test))
    pattern = project.listed_by_id
    by_id = bool(test.name and pattern and pattern.search(encode(test.file)))
    return ListedTest(suite, test, folder.listed_from or folder.path, by_id)


def _keep_finished_suites(suites: Sequence[Suite], report: Report) -> Iterator[Suite]:
    """Yield the suites that are known to have run to their end."""
    # A damaged file may have been part of any suite.
    if any(problem.step != "known" and problem.kind != "open-ended" for problem in report.problems):
        return
    for suite in suites:
        has_failed_import = any(outcomes.get("") in FAILING for outcomes in suite.tests.values())
        has_dead_process = suite.size != suite.totals.total
        if suite.shows_its_end and not has_failed_import and not has_dead_process:
            yield suite


def _describe_omissions(left_out: Mapping[str, Sequence[str]]) -> Iterator[str]:
    for reason, ids in left_out.items():
        failures = format_count(len(ids), "failure")
        yield f"left out {failures}, such as {fit_on_line(ids[0], 160)}: {reason}"


def _describe_pitfalls(
    tests: Sequence[ListedTest], excused_suites: Sequence[Suite], style: str
) -> Iterator[str]:
    suite_names = {test.suite.name for test in tests}
    if len(suite_names) > 1 and style in ("triton", "dict"):
        names = fit_on_line(", ".join(sorted(suite_names)), 160)
        yield f"spans the suites {names}, but CI keeps a list for each. Add --suite NAME."
    by_id = {test.id for test in tests if test.by_id}
    if by_id and style == "cases":
        yield (
            f"gives {format_count(len(by_id), 'test')} by node id. torch-xpu-ops' own check of "
            "xpu_distributed reads such lines only from its issue 1624."
        )
    open_ended = [file for suite in excused_suites for file in suite.open_ended]
    if open_ended:
        yield (
            f"notes no size for {fit_on_line(open_ended[0], 160)}, which cannot show that its run "
            "finished. If the list is for --known, give the run's log too."
        )


def _describe_overreach(text: str, style: str, report: Report) -> Iterator[str]:
    """Read the list back, and name the entries that would also hit a passing test."""
    path = Path("list.py" if style == "dict" else "list")
    entries = parse_known(text, path).entries
    for match in match_entries(entries, report):
        passing = match.passing
        if passing:
            suite, test, _ = passing[0]
            where = " on ".join(filter(None, (suite.name, suite.device)))
            yield (
                f"'{fit_on_line(match.entry.text, 200)}' also hits "
                f"{format_count(len(passing), 'passing test')}, such as "
                f"{fit_on_line(str(test), 200)} in {where}."
            )
    hides_passes = any(
        suite.failures_only or suite.unnamed.get("passed") for suite in report.suites
    )
    if style in ("dict", "deselect") and entries and hides_passes:
        yield "matches parts of names, and the input does not name the passing tests it may hit."
