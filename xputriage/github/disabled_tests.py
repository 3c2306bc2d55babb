"""PyTorch's `DISABLED` issues. While one is open, PyTorch's CI skips the test in its title."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice

from xputriage.errors import XputriageError
from xputriage.github.client import Client, Json
from xputriage.github.context import GitHubContext, dig
from xputriage.github.issue_drafts import Draft, description
from xputriage.github.issues import filing_client
from xputriage.model.causes import Failure, Group
from xputriage.model.ids import NodeId
from xputriage.model.problems import Problem
from xputriage.model.report import Report
from xputriage.model.results import FAILING, PASSING, Suite
from xputriage.outputs.markdown_text import escape_fenced, format_code, format_prose, join_blocks
from xputriage.projects.conventions import get_fact_pattern
from xputriage.util.text import fit_on_line, format_count

_PREFIX, _LONGEST_TITLE, _NEWEST = "DISABLED ", 256, 100
# A test is skipped if any platform of the line holds, so `xpu, windows` would reach CUDA too.
_PLATFORM = "xpu"
_PROJECTS = ("pytorch", "torch-xpu-ops")
# The organizations in which PyTorch's bot checks who files such an issue.
_WATCHED_OWNERS = ("pytorch", "meta-pytorch")
_NAME = re.compile(r"test_[\w.+-]+", re.ASCII)
_CLASS = re.compile(r"\w+", re.ASCII)
# PyTorch also tries a test's name without these endings.
_DTYPE = re.compile(r"(?:_(?:xpu|cpu|cuda|meta))?_(?:bool|(?:b?float|u?int|complex)\d+)$")
_PLATFORMS_LINE = re.compile(r"^\s*platforms:(.*)", re.IGNORECASE | re.MULTILINE)
_PLATFORMS_WORD = re.compile(r"(platforms):", re.IGNORECASE)


@dataclass(frozen=True)
class Disabled:
    # `test_x (__main__.Class)`
    name: str
    # Of its cause, the part that this test has.
    group: Group
    # The other tests that PyTorch would skip for this title, and that pass.
    also_skips: tuple[str, ...] = ()

    @property
    def title(self) -> str:
        return _PREFIX + self.name


def find_tests_to_disable(
    report: Report, groups: Sequence[Group]
) -> tuple[list[Disabled], list[Problem]]:
    """Return the upstream tests of these causes, and warnings on the failures left out."""
    found: dict[str, tuple[Group, list[Failure]]] = {}
    left_out: dict[str, list[str]] = defaultdict(list)
    for group in groups:
        for failure in group.unexcused:
            if why := _why_left_out(failure, group, report.get_suite(failure)):
                left_out[why].append(failure.id)
            elif (own := found.setdefault(_name(failure.test), (group, [])))[0] is group:
                own[1].append(failure)
    passing = _passing(report) if found else {}
    tests = []
    for name, (group, failures) in found.items():
        test, failing = failures[0].test, {failure.test for failure in failures}
        others = {
            str(other)
            for other in passing.get(test.name, ())
            if other not in failing and other.classes[-1].startswith(test.classes[-1])
        }
        alone = replace(group, failures=tuple(failures), conditions=(), batches=(), platforms=())
        alone = replace(alone, reproduce=failures[0].reproduce)
        tests.append(Disabled(name, alone, tuple(sorted(others))))
    notes = [
        f"left out {format_count(len(ids), 'failure')}, such as {fit_on_line(ids[0], 160)}: {why}"
        for why, ids in left_out.items()
    ]
    return tests, [Problem("DISABLED", note) for note in notes]


def _name(test: NodeId) -> str:
    return f"{test.name} (__main__.{test.classes[-1]})"


def _is_upstream(test: NodeId, suite: Suite) -> bool:
    return suite.project in _PROJECTS and bool(get_fact_pattern("upstream_tests").match(test.file))


def _why_left_out(failure: Failure, group: Group, suite: Suite) -> str:
    test, family = failure.test, suite.platform.key[0].family
    if not _is_upstream(test, suite):
        return "not known to be in PyTorch's own test folder. Ported `_xpu` files are not."
    is_named = test.classes and _NAME.fullmatch(test.name) and _CLASS.fullmatch(test.classes[-1])
    if not is_named or len(_PREFIX + _name(test)) > _LONGEST_TITLE:
        return "a title can name only a `test_` method of a class."
    if failure.follows or failure.sick_card or group.category == "environment":
        return "put down to the machine or to an earlier test."
    is_xpu = family or suite.project == "torch-xpu-ops" or "xpu" in f"{test} {suite.device}".lower()
    if family in ("nvidia", "cpu") or not is_xpu:
        return "nothing shows that it ran on an Intel GPU. If it did, give --device."
    return ""


def _passing(report: Report) -> dict[str, set[NodeId]]:
    """Return the upstream tests that pass and fail nowhere, by each name that would skip them."""
    tests: dict[str, set[NodeId]] = defaultdict(set)
    failing = set()
    for suite in report.suites:
        if suite.platform.key[0].family in ("nvidia", "cpu"):
            continue
        for scope, outcomes in suite.tests.items():
            if not (NodeId(scope).classes and _is_upstream(NodeId(scope), suite)):
                continue
            for name, outcome in outcomes.items():
                if outcome in FAILING:
                    failing.add(NodeId(scope, name))
                elif outcome in PASSING:
                    for called in (name, _DTYPE.sub("", name)):
                        tests[called].add(NodeId(scope, name))
    return {name: own - failing for name, own in tests.items()}


def draft_disabling_issue(report: Report, test: Disabled, context: GitHubContext) -> Draft:
    failures = test.group.failures
    where = ", ".join(sorted({str(report.get_suite(f).platform) for f in failures} - {""}))
    opening = f"{format_code(failures[0].id, 600)} fails on {format_prose(where) or 'XPU'}."
    wider = ""
    if test.also_skips:
        count = format_count(len(test.also_skips), "passing test")
        wider = f"This title also skips {count}, such as {format_code(test.also_skips[0], 600)}."
    text = join_blocks(opening, wider, description(report, test.group, context))
    # PyTorch reads every such line, even one in a traceback.
    text = _PLATFORMS_WORD.sub(r"\1 :", text).replace("**Platforms :**", "**Platforms:**")
    return Draft(test.title, f"Platforms: {_PLATFORM}\n\n{text}\n")


def file_disabling_issues(
    report: Report,
    tests: Sequence[Disabled],
    context: GitHubContext,
    labels: Sequence[str],
    most: int,
) -> Iterator[str]:
    """File at most `most` issues, and yield a line on what became of each test."""
    client = filing_client(report)
    path = f"/repos/{context.require_repository()}/issues"
    listing = partial(client.items, path, state="open", sort="created", direction="desc")
    existing = [
        issue
        for issue in listing()
        if str(issue.get("title")).startswith(_PREFIX) and not issue.get("pull_request")
    ]

    def just_filed(title: str) -> Json | None:
        return next((i for i in islice(listing(), _NEWEST) if i.get("title") == title), None)

    filed = unfiled = 0
    for test in tests:
        if said := _already(existing, test):
            yield escape_fenced(f"{said} ({test.name})")
        elif test.also_skips:
            other = fit_on_line(test.also_skips[0])
            yield escape_fenced(f"Not filed: {test.name} would also skip {other}, which passes.")
        elif filed < most:
            if not filed:
                _require_write_access(client, context.repository)
            filed += 1
            text = draft_disabling_issue(report, test, context)
            fields = {"title": text.title, "body": text.body, "labels": list(labels)}
            made = client.create(path, fields, partial(just_filed, text.title))
            yield escape_fenced(f"Filed: {fit_on_line(str(made.get('html_url')))} ({test.name})")
        else:
            unfiled += 1
    if unfiled:
        yield f"Not filed: {format_count(unfiled, 'more test')}. Run again, or raise --limit."


def _require_write_access(client: Client, repository: str) -> None:
    """Otherwise the issue would mute nothing, and each run would file it again."""
    if repository.partition("/")[0].lower() not in _WATCHED_OWNERS:
        return
    if not dig(client.get(f"/repos/{repository}"), "permissions", "push"):
        raise XputriageError(
            f"{repository}: PyTorch's bot closes a DISABLED issue unless its author can write to "
            "the repository, and this token's account cannot. Nothing was filed. "
            "Leave out --create, and give the drafts to a maintainer."
        )


def _already(issues: Sequence[Json], test: Disabled) -> str:
    said = ""
    for issue in issues:
        title, body = str(issue["title"]), str(issue.get("body") or "")
        if title.split() == test.title.split():
            lists = _PLATFORMS_LINE.findall(body)
        elif title.startswith(f"{_PREFIX}MULTIPLE ") and test.name in body:
            lists = re.findall(rf"(?m)^\s*{re.escape(test.name)}:?(.*)", body) or ["?"]
        else:
            continue
        platforms = {name.strip().lower() for each in lists for name in each.split(",")} - {""}
        url = fit_on_line(str(issue.get("html_url")))
        if not platforms or _PLATFORM in platforms:
            return f"Already disabled: {url}"
        said = f"Disabled for other platforms; add {_PLATFORM} to {url}"
    return said
