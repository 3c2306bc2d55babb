"""PyTorch's `DISABLED` issues. While one is open, PyTorch's CI skips the test in its title."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

from xputriage.errors import XputriageError
from xputriage.github.client import Client
from xputriage.github.context import GitHubContext, get_nested
from xputriage.github.issue_drafts import TITLE_LIMIT, Draft, describe_cause
from xputriage.github.issues import Issue, IssueFiler, parse_issues
from xputriage.model.causes import Failure, Group
from xputriage.model.ids import NodeId
from xputriage.model.problems import Problem
from xputriage.model.report import Report
from xputriage.model.results import FAILING, PASSING, Suite
from xputriage.outputs.markdown_text import escape_fenced, format_code, format_prose, join_blocks
from xputriage.projects.facts import get_fact_pattern
from xputriage.util.text import fit_on_line, format_count

_TITLE_PREFIX = "DISABLED "
# A test is skipped if any platform of the line holds, so `xpu, windows` would reach CUDA too.
_PLATFORM = "xpu"
_PROJECTS = ("pytorch", "torch-xpu-ops")
_NON_INTEL_FAMILIES = ("nvidia", "cpu")
# The organizations in which PyTorch's bot checks who files such an issue.
_WATCHED_OWNERS = ("pytorch", "meta-pytorch")
_METHOD_NAME = re.compile(r"test_[\w.+-]+", re.ASCII)
_CLASS_NAME = re.compile(r"\w+", re.ASCII)
# PyTorch also tries a test's name without these endings.
_DTYPE_SUFFIX = re.compile(r"(?:_(?:xpu|cpu|cuda|meta))?_(?:bool|(?:b?float|u?int|complex)\d+)$")
_PLATFORMS_LINE = re.compile(r"^\s*platforms:(.*)", re.IGNORECASE | re.MULTILINE)
_PLATFORMS_WORD = re.compile(r"(platforms):", re.IGNORECASE)


@dataclass(frozen=True)
class DisabledTest:
    """A failing test that an issue would disable."""

    # `test_x (__main__.Class)`
    name: str
    # Its cause, with only this test's failures.
    group: Group
    # The other tests that PyTorch would skip for this title, and that pass.
    also_skips: tuple[str, ...] = ()

    @property
    def title(self) -> str:
        return _TITLE_PREFIX + self.name


def find_tests_to_disable(
    report: Report, groups: Sequence[Group]
) -> tuple[list[DisabledTest], list[Problem]]:
    """Return the upstream tests of these causes, and warnings on the failures left out."""
    # A test that has several causes gets the first.
    group_by_name: dict[str, Group] = {}
    failures_by_name: dict[str, list[Failure]] = defaultdict(list)
    left_out: dict[str, list[str]] = defaultdict(list)
    for group in groups:
        for failure in group.unexcused:
            reason = _explain_exclusion(failure, group, report.get_suite(failure))
            if reason:
                left_out[reason].append(failure.id)
                continue
            name = _format_test_name(failure.test)
            if group_by_name.setdefault(name, group) is group:
                failures_by_name[name].append(failure)

    tests = []
    if failures_by_name:
        passing = _index_passing_tests(report)
        for name, failures in failures_by_name.items():
            group = _narrow_group(group_by_name[name], failures)
            tests.append(DisabledTest(name, group, _list_also_skipped(failures, passing)))
    warnings = []
    for reason, ids in left_out.items():
        count = format_count(len(ids), "failure")
        message = f"left out {count}, such as {fit_on_line(ids[0], 160)}: {reason}"
        warnings.append(Problem("DISABLED", message))
    return tests, warnings


def _format_test_name(test: NodeId) -> str:
    return f"{test.name} (__main__.{test.classes[-1]})"


def _explain_exclusion(failure: Failure, group: Group, suite: Suite) -> str:
    """Return why no issue should disable this test, or nothing if one may."""
    if not _is_upstream(failure.test, suite):
        return "not known to be in PyTorch's own test folder. Ported `_xpu` files are not."
    if not _can_name_in_title(failure.test):
        return "a title can name only a `test_` method of a class."
    if failure.follows or failure.sick_card or group.category == "environment":
        return "put down to the machine or to an earlier test."
    if _is_on_intel_gpu(failure.test, suite):
        return ""
    if suite.device:
        return f"nothing shows that {fit_on_line(suite.device, 60)} is an Intel GPU."
    return "nothing shows that it ran on an Intel GPU. If it did, give --device."


def _is_upstream(test: NodeId, suite: Suite) -> bool:
    return suite.project in _PROJECTS and bool(get_fact_pattern("upstream_tests").match(test.file))


def _can_name_in_title(test: NodeId) -> bool:
    if not test.classes:
        return False
    if not (_METHOD_NAME.fullmatch(test.name) and _CLASS_NAME.fullmatch(test.classes[-1])):
        return False
    return len(_TITLE_PREFIX + _format_test_name(test)) <= TITLE_LIMIT


def _get_device_family(suite: Suite) -> str:
    return suite.platform.key[0].family


def _is_on_intel_gpu(test: NodeId, suite: Suite) -> bool:
    family = _get_device_family(suite)
    if family:
        return family not in _NON_INTEL_FAMILIES
    return suite.project == "torch-xpu-ops" or "xpu" in f"{test} {suite.device}".lower()


def _index_passing_tests(report: Report) -> dict[str, set[NodeId]]:
    """Return the upstream tests that pass and fail nowhere, by each name that would skip them."""
    passing: dict[str, set[NodeId]] = defaultdict(set)
    failing = set()
    for suite in report.suites:
        if _get_device_family(suite) in _NON_INTEL_FAMILIES:
            continue
        for scope, outcomes in suite.tests.items():
            if not (NodeId(scope).classes and _is_upstream(NodeId(scope), suite)):
                continue
            for name, outcome in outcomes.items():
                test = NodeId(scope, name)
                if outcome in FAILING:
                    failing.add(test)
                elif outcome in PASSING:
                    passing[name].add(test)
                    passing[_DTYPE_SUFFIX.sub("", name)].add(test)
    return {name: tests - failing for name, tests in passing.items()}


def _list_also_skipped(
    failures: Sequence[Failure], passing: dict[str, set[NodeId]]
) -> tuple[str, ...]:
    """Return the passing tests that the title fits too. It need only give a class's start."""
    test = failures[0].test
    failing = {failure.test for failure in failures}
    others = passing.get(test.name, set()) - failing
    skipped = {str(other) for other in others if other.classes[-1].startswith(test.classes[-1])}
    return tuple(sorted(skipped))


def _narrow_group(group: Group, failures: Sequence[Failure]) -> Group:
    """Return the cause with only these failures, and without what describes its other tests."""
    return replace(
        group,
        failures=tuple(failures),
        reproduce=failures[0].reproduce,
        conditions=(),
        batches=(),
        platforms=(),
    )


def draft_disabling_issue(report: Report, test: DisabledTest, context: GitHubContext) -> Draft:
    """Write the issue that makes PyTorch's CI skip the test on XPU."""
    failures = test.group.failures
    platforms = {str(report.get_suite(failure).platform) for failure in failures} - {""}
    where = format_prose(", ".join(sorted(platforms))) or "XPU"
    blocks = [f"{format_code(failures[0].id, 600)} fails on {where}."]
    if test.also_skips:
        count = format_count(len(test.also_skips), "passing test")
        example = format_code(test.also_skips[0], 600)
        blocks.append(f"This title also skips {count}, such as {example}.")
    text = join_blocks(*blocks, describe_cause(report, test.group, context))
    # PyTorch reads every line that starts so, even one in a traceback.
    text = _PLATFORMS_WORD.sub(r"\1 :", text).replace("**Platforms :**", "**Platforms:**")
    return Draft(test.title, f"Platforms: {_PLATFORM}\n\n{text}\n")


def file_disabling_issues(
    report: Report,
    tests: Sequence[DisabledTest],
    context: GitHubContext,
    labels: Sequence[str],
    limit: int,
) -> Iterator[str]:
    """File at most `limit` issues, and yield a line on what became of each test."""
    filer = IssueFiler(report, context, labels)
    open_issues = parse_issues(filer.iter_newest_first("open"))
    existing = [issue for issue in open_issues if issue.title.startswith(_TITLE_PREFIX)]
    filed = 0
    over_limit = 0
    for test in tests:
        duplicate = _describe_duplicate(existing, test)
        if duplicate:
            yield escape_fenced(f"{duplicate} ({test.name})")
        elif test.also_skips:
            other = fit_on_line(test.also_skips[0])
            yield escape_fenced(f"Not filed: {test.name} would also skip {other}, which passes.")
        elif filed < limit:
            if not filed:
                _require_write_access(filer.client, context.repository)
            filed += 1
            draft = draft_disabling_issue(report, test, context)
            created = filer.file(draft, partial(_has_title, draft.title))
            yield escape_fenced(f"Filed: {Issue(created).url} ({test.name})")
        else:
            over_limit += 1
    if over_limit:
        yield f"Not filed: {format_count(over_limit, 'more test')}. Run again, or raise --limit."


def _has_title(title: str, issue: Issue) -> bool:
    return issue.title == title


def _require_write_access(client: Client, repository: str) -> None:
    """Raise if PyTorch's bot would close the issue. Each run would then file it again, in vain."""
    if repository.partition("/")[0].lower() not in _WATCHED_OWNERS:
        return
    if not get_nested(client.get(f"/repos/{repository}"), "permissions", "push"):
        raise XputriageError(
            f"{repository}: PyTorch's bot closes a DISABLED issue unless its author can write to "
            "the repository, and this token's account cannot. Nothing was filed. "
            "Leave out --create, and give the drafts to a maintainer."
        )


def _describe_duplicate(issues: Sequence[Issue], test: DisabledTest) -> str:
    """Return a line on the open issue that names the test, if there is one."""
    description = ""
    for issue in issues:
        platforms = _read_platforms(issue, test)
        if platforms is None:
            continue
        if not platforms or _PLATFORM in platforms:
            return f"Already disabled: {issue.url}"
        description = f"Disabled for other platforms; add {_PLATFORM} to {issue.url}"
    return description


def _read_platforms(issue: Issue, test: DisabledTest) -> set[str] | None:
    """Return where the issue disables the test: empty for everywhere, None for another test's."""
    if issue.title.split() == test.title.split():
        lists = _PLATFORMS_LINE.findall(issue.body)
    elif issue.title.startswith(f"{_TITLE_PREFIX}MULTIPLE ") and test.name in issue.body:
        lists = re.findall(rf"(?m)^\s*{re.escape(test.name)}:?(.*)", issue.body)
        if not lists:
            # It names the test in passing, which disables nothing on XPU.
            return {"unknown"}
    else:
        return None
    return {name.strip().lower() for name in ",".join(lists).split(",")} - {""}
