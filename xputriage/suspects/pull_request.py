"""Says what is known of a pull request's part in each cause, and whether its new tests ran."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from xputriage.messages.frames import is_test_module
from xputriage.model.causes import Group, PullRequestFinding
from xputriage.model.ids import NodeId, get_file
from xputriage.model.matching import NameIndex
from xputriage.model.report import AddedTest, PullRequest, Report
from xputriage.model.results import FAILING, PASSING, Outcome, Suite
from xputriage.suspects.clues import ClueFinder, find_test
from xputriage.suspects.commits import Edit, GitHistory
from xputriage.suspects.ranking import EditIndex

_MAX_ADDED_TESTS = 1000


def find_pull_request_range(
    history: GitHistory, request: PullRequest, tested: str
) -> tuple[str, str]:
    """Return the commits between which lie the request's own changes. Either may be missing."""
    parents = history.list_parents(tested)
    # GitHub tests a merge into the base branch, which may have moved since the event.
    if parents[1:] == [request.head_commit]:
        return parents[0], tested
    head = history.resolve(request.head_commit) or tested
    base = history.resolve(request.base_commit)
    return base and history.find_merge_base(base, head), head


def fails_in_baseline(group: Group) -> bool:
    """Return whether the baseline has every unexcused failure of a cause, with the same error."""
    return all(failure.status_kind == "unlisted-again" for failure in group.unexcused)


def find_base_failure(report: Report, group: Group) -> PullRequestFinding | None:
    """Return the finding for a cause that the baseline or the base branch's last run has too."""
    comparison = report.comparison
    # An earlier push to a pull request says nothing of the base branch.
    if comparison and comparison.baseline_pull_request is None and fails_in_baseline(group):
        return PullRequestFinding("fails-on-base", base_commit=comparison.baseline_commit)
    if not report.history or not report.history.line.base:
        return None
    past = report.history.causes.get(group.id)
    if not past or past.newly_failing:
        return None
    # The last count is this run's. More failures than on the base may be the request's doing.
    if len(past.counts) > 1 and past.counts[-2] >= past.counts[-1]:
        onset = past.returned or past.first_seen
        return PullRequestFinding("fails-on-base", base_commit=onset.commit)
    return None


def inspect_diff(report: Report, history: GitHistory, base: str, head: str) -> Report:
    """Mark the causes whose tests ran code that differs, and list the tests that are new."""
    assert report.pull_request
    diff = history.squash(base, head)
    paths = {file.path for file in diff.files}
    edits = history.read_edits([diff], paths)
    index = EditIndex(edits)
    open_groups = [
        group
        for group in report.groups
        if group.pull_request and group.pull_request.kind == "not-shown"
    ]
    finder = ClueFinder(history, head, paths, report, open_groups)
    touched = {}
    for group in open_groups:
        clues = [clue for clue in finder.find_clues(group) if clue.has_run and index.find(clue)]
        if clues:
            position, _ = index.find(max(clues, key=lambda clue: clue.weight))[0]
            edit = edits[position]
            finding = PullRequestFinding("touches-code", edit.path, edit.name)
            touched[group.id] = replace(group, pull_request=finding)
    added_tests = tuple(_list_added_tests(report, history, head, edits))
    return replace(
        report,
        groups=tuple(touched.get(group.id, group) for group in report.groups),
        pull_request=replace(report.pull_request, added_tests=added_tests),
    )


def _list_added_tests(
    report: Report, history: GitHistory, head: str, edits: Iterable[Edit]
) -> Iterator[AddedTest]:
    suites = report.suites
    added = [edit for edit in edits if _adds_test(edit)][:_MAX_ADDED_TESTS]
    scopes = NameIndex[tuple[Suite, str]]()
    for suite in suites:
        for scope in suite.tests:
            scopes.add(get_file(scope), (suite, scope))
    # A test may have run in a job whose results are lost.
    names_every_test = not report.problems and all(
        suite.names_every_test and all(map(get_file, suite.tests)) for suite in suites
    )
    for path, source in history.read_files(head, {edit.path: None for edit in added}).items():
        outcomes = _collect_outcomes(source, scopes.find_longer(path) or scopes.find_shorter(path))
        for name in [edit.name for edit in added if edit.path == path]:
            test = "::".join([path.removeprefix(history.prefix), *name.split(".")])
            if outcomes.get(name, set()) & (PASSING | FAILING):
                yield AddedTest(test, "ran")
            elif name in outcomes:
                yield AddedTest(test, "skipped")
            elif names_every_test and not _may_be_inherited(name, suites):
                yield AddedTest(test, "not-run")
            else:
                yield AddedTest(test, "unknown")


def _adds_test(edit: Edit) -> bool:
    decorators, keyword, _ = edit.new_text.partition("def test")
    is_test = edit.name.rpartition(".")[2].startswith("test") and "fixture" not in decorators
    return edit.verb == "adds" and is_test_module(edit.path) and is_test and bool(keyword)


def _collect_outcomes(source: str, scopes: Iterable[tuple[Suite, str]]) -> dict[str, set[Outcome]]:
    """Return the outcomes of the cases of each test function in a file."""
    outcomes: dict[str, set[Outcome]] = {}
    for suite, scope in scopes:
        cases = {(name.partition("[")[0], outcome) for name, outcome in suite.tests[scope].items()}
        for function, outcome in cases:
            test = find_test(source, NodeId(scope, function))
            if test:
                outcomes.setdefault(test.name, set()).add(outcome)
    return outcomes


def _may_be_inherited(name: str, suites: Sequence[Suite]) -> bool:
    """Whether a method may have run as another class's, or through a file that wraps its own."""
    owner, _, function = name.rpartition(".")
    return bool(owner) and any(
        test.startswith(function)
        for suite in suites
        for scope, tests in suite.tests.items()
        if "::" in scope
        for test in tests
    )
