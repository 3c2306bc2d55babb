"""What the terminal, Markdown and HTML reports say, as plain unescaped data.

`CauseView` has the labelled rows of one cause, and `ReportView` the heading and the foot. A format
only chooses how much of them to show, lays it out and escapes it. A row that is added to
`CAUSE_ROWS` appears in all three.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Container, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

from xputriage.messages.tracebacks import is_bare
from xputriage.model.benchmarks import is_model
from xputriage.model.causes import Failure, Group, Status
from xputriage.model.history import CauseHistory, Flips, PastRun
from xputriage.model.ids import NodeId
from xputriage.model.kernels import Launch
from xputriage.model.matching import split_scope
from xputriage.model.report import AddedTest, Comparison, Recheck, Report, ResultRef, StaleEntry
from xputriage.outputs.platform_summary import (
    describe_platforms,
    describe_reference,
    list_platform_tags,
)
from xputriage.outputs.recheck_view import RecheckView
from xputriage.outputs.source_lines import describe_failing_line
from xputriage.reproduce.shells import quote
from xputriage.util.text import fit_on_line, format_count

WIDENED = "One line cannot name them all, so this one runs other tests too."
TEST_COLUMNS = ("Test", "Suite", "Device")

_STATUS_WORDS: dict[Status, str] = {
    "new": "new",
    "changed": "failing in a new way",
    "known": "known",
}
_STALE_WORDS = {"passes": "passes now", "matches-nothing": "matches nothing", "expired": "expired"}
_ENDING_WORDS = {"returned": "", "raised": "raised", "unfinished": "never returned"}
_ADDED_WORDS = {
    "not-run": "did not run",
    "skipped": "skipped or xfailed",
    "unknown": "not named in the input",
    "ran": "ran",
}
_PULL_REQUEST_TAGS = {"touches-code": "PR changes its code", "fails-on-base": "fails on base too"}
_NO_HISTORY = CauseHistory(first_seen=PastRun(0, ""))


class CauseRow(NamedTuple):
    """One labelled row of a cause. A cause that has no lines for it does not show it."""

    # What a format calls the row when it omits, shortens or decorates it.
    key: str
    label: str
    # `prose` has code between backticks. `code` lines are short enough to stand side by side.
    kind: Literal["text", "prose", "code", "link", "command"]
    get_lines: Callable[["CauseView"], Iterable[str]]
    # Shown only on demand: with `-v`, or in a closed section of the page.
    is_detail: bool = False


CAUSE_ROWS = (
    CauseRow("error", "Error", "code", lambda cause: [cause.evidence]),
    CauseRow("location", "Source", "code", lambda cause: [cause.failing_line]),
    CauseRow("kernel", "Kernel", "prose", lambda cause: [cause.kernel]),
    CauseRow("where", "Where", "text", lambda cause: cause.where),
    CauseRow("cost", "Cost", "text", lambda cause: [describe_cost(cause.blocked_tests)]),
    CauseRow("suites", "Suite", "code", lambda cause: cause.suites),
    CauseRow("platforms", "Platforms", "text", lambda cause: [describe_platforms(cause.group)]),
    CauseRow("reference", "Reference", "text", lambda cause: [describe_reference(cause.group)]),
    CauseRow(
        "reference_test",
        "Reference test",
        "code",
        lambda cause: [cause.reference_test],
        is_detail=True,
    ),
    CauseRow("basis", "Basis", "text", lambda cause: [cause.basis]),
    CauseRow("first", "First", "text", lambda cause: cause.device_losses),
    CauseRow("status", "Status", "text", lambda cause: [cause.example.status_reason]),
    CauseRow("pull_request", "This PR", "prose", lambda cause: [cause.pull_request_part]),
    CauseRow("suspects", "Suspects", "prose", lambda cause: cause.suspects),
    CauseRow("why", "Why", "prose", lambda cause: [cause.group.why]),
    CauseRow("next", "Next", "prose", lambda cause: cause.group.next),
    CauseRow("owners", "Owner", "code", lambda cause: cause.group.test_owners),
    CauseRow("rechecks", "Re-check", "text", lambda cause: [r.summary for r in cause.checks]),
    CauseRow("passes", "Passes", "command", lambda cause: cause.passing_commands),
    CauseRow("bundle", "Bundle", "code", lambda cause: cause.bundles),
    CauseRow("history", "History", "text", lambda cause: [cause.history.summary]),
    CauseRow("changes", "Changes", "link", lambda cause: cause.history.links),
    CauseRow("issues", "Listed in", "link", lambda cause: cause.issues.keys()),
    CauseRow("facts", "Facts", "code", lambda cause: cause.facts, is_detail=True),
    CauseRow("launches", "Launched", "prose", lambda cause: cause.other_launches, is_detail=True),
    CauseRow("other_errors", "Also", "text", lambda cause: cause.other_errors, is_detail=True),
    CauseRow("component", "Component", "text", lambda cause: [cause.component], is_detail=True),
    CauseRow("rule", "Rule", "code", lambda cause: [cause.group.rule or ""], is_detail=True),
    CauseRow("links", "See", "link", lambda cause: cause.group.links, is_detail=True),
    CauseRow("id", "Cause", "code", lambda cause: [cause.group.id], is_detail=True),
    CauseRow("bisect", "Bisect", "command", lambda cause: cause.history.commands),
    CauseRow("run", "Run", "command", lambda cause: [cause.example.reproduce]),
    CauseRow("batches", "All", "text", lambda cause: [cause.batches_hint]),
)


@dataclass(frozen=True)
class CauseView:
    """What the reports say about one cause. Each part is worked out only when it is asked for."""

    report: Report
    group: Group
    # How many parameter conditions the row "Where" may give.
    most_conditions: int = 2

    def list_rows(self, omit: Container[str] = ()) -> list[tuple[CauseRow, list[str]]]:
        """Return each row that has something to say with its lines, except the keys in `omit`."""
        rows = []
        for row in CAUSE_ROWS:
            if row.key in omit:
                continue
            lines = [line for line in row.get_lines(self) if line.strip()]
            if lines:
                rows.append((row, lines))
        return rows

    @property
    def title(self) -> str:
        return self.group.title or self.group.id

    @property
    def status_counts(self) -> str:
        """Such as `3 new, 89 known`."""
        return _count_statuses([self.group])

    @property
    def tags(self) -> list[str]:
        """Its rows on the pull request, cost, platforms and reference, for a cause on one line."""
        tags = list_platform_tags(self.group)
        if self.blocked_tests:
            tags.insert(0, f"cost {format_count(len(self.blocked_tests), 'test')}")
        finding = self.group.pull_request
        if finding and finding.kind in _PULL_REQUEST_TAGS:
            tags.insert(0, _PULL_REQUEST_TAGS[finding.kind])
        return tags

    @property
    def pull_request_part(self) -> str:
        """The answer to "Is it mine?"."""
        finding = self.group.pull_request
        if finding is None:
            return ""
        if finding.kind == "touches-code":
            code = f"`{finding.file}`"
            if finding.function:
                code = f"`{finding.function}` in {code}"
            return f"It changes {code}, which a failing test ran."
        if finding.kind == "fails-on-base":
            commit = ""
            if finding.base_commit:
                commit = f", at {finding.base_commit[:10]}"
            return f"The base branch fails like this too{commit}. That excuses nothing."
        request = self.report.pull_request
        if request and request.added_tests is None:
            # Its diff was not read, so every cause would say the same.
            return ""
        return "Unknown: nothing ties this to its diff, or shows it on the base branch."

    @cached_property
    def example(self) -> Failure:
        return self.group.example

    @cached_property
    def rechecks(self) -> tuple[Recheck, ...]:
        return self.report.get_rechecks(self.group)

    @cached_property
    def checks(self) -> list["RecheckView"]:
        return [RecheckView(recheck, self.group) for recheck in self.rechecks]

    @property
    def passing_commands(self) -> list[str]:
        """The test's command under each switch that makes its failure go."""
        return [recheck.reproduce for recheck in self.rechecks if "switch" in recheck.facts]

    @property
    def bundles(self) -> list[str]:
        return list(dict.fromkeys(recheck.bundle for recheck in self.rechecks if recheck.bundle))

    @property
    def suspects(self) -> list[str]:
        return [
            f"{suspect.commit[:10]} {fit_on_line(suspect.subject, 50)}: {suspect.reason}"
            for suspect in self.group.suspects
        ]

    @cached_property
    def failing_launch(self) -> Launch | None:
        """The example's last launch of the kernel that its signature names."""
        example = self.example
        named = [launch for launch in example.kernels if launch.name == example.signature.kernel]
        ended_badly = [launch for launch in named if launch.ending != "returned"]
        return next(reversed(ended_badly or named), None)

    @property
    def kernel(self) -> str:
        """The kernel in which the example failed, with its place and settings."""
        name = self.example.signature.kernel
        if self.failing_launch:
            text = describe_launch(self.failing_launch)
        elif name and f"`{name}`" not in self.title:
            text = f"`{name}`"
        else:
            return ""
        failures = self.group.failures
        alike = sum(failure.signature.kernel == name for failure in failures)
        if alike < len(failures):
            text += f" ({alike:,} of {len(failures):,} failures)"
        return text

    @property
    def other_launches(self) -> list[str]:
        """The example's last launches, oldest first. Nothing shows that one is at fault."""
        launches = self.example.kernels
        return [describe_launch(each) for each in launches if each is not self.failing_launch]

    @property
    def history(self) -> CauseHistory:
        """The cause's past, which is empty where none is on record."""
        if self.report.history is None:
            return _NO_HISTORY
        return self.report.history.causes.get(self.group.id, _NO_HISTORY)

    @cached_property
    def blocked_tests(self) -> set[ResultRef]:
        """The tests of the baseline that its failures kept from running."""
        get_tests = self.report.get_blocked_tests
        return {test for failure in self.group.failures for test in get_tests(failure)}

    @cached_property
    def suites(self) -> list[str]:
        """The suites in which it fails, where the run has several."""
        suites = self.report.suites
        # Folders that stand for platforms are in the row "Platforms" already.
        shows_folders = len(self.group.platforms) < len({(s.device, s.folder) for s in suites})
        keys = {failure.suite_key for failure in self.group.failures}
        if shows_folders and len({(suite.name, suite.folder) for suite in suites}) > 1:
            return sorted({f"{key.name} {key.folder}".strip() for key in keys})
        if len({suite.name for suite in suites}) > 1:
            return sorted({key.name.strip() for key in keys})
        return []

    @property
    def reference_test(self) -> str:
        if self.group.reference is None:
            return ""
        return self.group.reference.test

    @cached_property
    def failing_line(self) -> str:
        return describe_failing_line(self.group)

    @property
    def evidence(self) -> str:
        """The line that decided the cause, unless the title or the failing line says it all."""
        evidence = self.group.evidence
        if evidence in self.title or (is_bare(evidence) and self.failing_line):
            return ""
        return evidence

    @property
    def where(self) -> list[str]:
        """Which tests fail, unless the title or the one failure's command says no less."""
        group = self.group
        lines = describe_where(group, self.most_conditions)
        test = self.example.test
        if len(group.failures) == 1:
            path = test.file.rpartition("/")[2]
            command = self.example.reproduce
            is_said = bool(path) and path in command and test.name in command
        else:
            is_one_function = lines == [f"{test.function} ({len(group.failures):,})"]
            is_said = is_one_function and f"`{test.function}`" in self.title
        if is_said:
            return []
        return lines

    @property
    def basis(self) -> str:
        """What ties the failures together. One failure needs nothing."""
        if len(self.group.failures) > 1:
            return self.group.basis
        return ""

    @property
    def device_losses(self) -> list[str]:
        """A line for each test that lost the device, and that other failures follow."""
        followers = Counter(failure.follows for failure in self.group.failures if failure.follows)
        return [
            f"{test} lost the device first; "
            + format_count(
                count,
                "later failure in its process follows it",
                "later failures in its process follow it",
            )
            for test, count in followers.most_common()
        ]

    @cached_property
    def issues(self) -> dict[str, int]:
        """How many of the failures each issue lists, the largest first."""
        counts = Counter(failure.issue for failure in self.group.failures if failure.issue)
        return dict(counts.most_common())

    @property
    def facts(self) -> list[str]:
        """The facts that all failures share, then those that vary."""
        lines = [f"{name} = {value}" for name, value in self.group.facts.items()]
        for name, values in self.group.varying_facts.items():
            lines.append(f"{name} = {' | '.join(map(str, values))}")
        return lines

    @property
    def other_errors(self) -> list[str]:
        """The distinct errors of the tests' subtests and teardown."""
        messages: set[str] = set()
        for failure in self.group.failures:
            messages.update(fit_on_line(text, 200) for text in failure.further_messages.values())
        return sorted(messages)

    @property
    def component(self) -> str:
        """The layer of the stack to which the rule puts the error down."""
        if not self.group.owner:
            return ""
        return f"probably {self.group.owner}"

    @property
    def run_all_label(self) -> str:
        """`Run all 92`, or `Run 3 of 16` where some follow a lost device or have no command."""
        tests = len({failure.id for failure in self.group.failures})
        runnable = len({failure.id for failure in self.group.to_run if failure.reproduce})
        if runnable < tests:
            return f"Run {runnable:,} of {tests:,}"
        if runnable > 1:
            return f"Run all {runnable:,}"
        return "Run it in each suite"

    @property
    def batches_command(self) -> str:
        """The command that prints the lines which together run exactly the cause's tests."""
        return f"xputriage repro PATH... --group {quote(self.group.id, 'posix')} --per batch"

    @property
    def batches_hint(self) -> str:
        if not self.group.batches:
            return ""
        return f"Too many for one line: {self.batches_command}"


def describe_where(group: Group, most: int = 2) -> list[str]:
    """Say which tests fail: by up to `most` parameter conditions, else by test or by file."""
    total = len(group.failures)
    conditions = group.conditions[:most]
    described = sum(condition.failures for condition in conditions)
    if 2 * described >= total:
        lines = []
        # Several files or classes may each have a test of one name.
        for line, count in Counter(f"{each.test} {each.text}" for each in conditions).items():
            if count > 1:
                line += f", in each of {count} places"
            lines.append(line)
        if described < total:
            lines.append(f"and {format_count(total - described, 'other failure')}")
        return lines
    if total == 1:
        return [group.failures[0].id]
    return [_list_commonest_tests(group, most + 1)]


def _list_commonest_tests(group: Group, most: int) -> str:
    """Return `test_a (12), test_b (1)`, or the same for files where there are more tests."""
    tests = [failure.test for failure in group.failures]
    counts = Counter(test.function or test.scope for test in tests)
    noun = "more model"
    if len(counts) > most and not all(map(is_model, tests)):
        paths = (test.file or test.scope or test.name for test in tests)
        counts = Counter(path.rpartition("/")[2] for path in paths)
        noun = "more file"
    line = ", ".join(f"{name} ({count:,})" for name, count in counts.most_common(most))
    if len(counts) > most:
        line += f" and {format_count(len(counts) - most, noun)}"
    return line


def describe_cost(blocked: Collection[ResultRef]) -> str:
    """Say how many tests a failure kept from running."""
    if not blocked:
        return ""
    own = sum(_is_within(test.id, test.blocked_by) for test in blocked)
    cost = f"{format_count(own or len(blocked), 'test')} of the baseline did not run"
    if 0 < own < len(blocked):
        cost += f", nor did {len(blocked) - own:,} more"
    if own < len(blocked):
        cost += ", as pytest stopped at collection"
    return cost


def _is_within(test_id: str, scope: str) -> bool:
    parts = split_scope(scope)
    return split_scope(NodeId.parse(test_id).scope)[: len(parts)] == parts


def shorten_title(title: str, limit: int) -> str:
    """Cut a title before its closing brackets, which may be all that tells two causes apart."""
    head, bracket, label = title.rpartition(" (")
    ends_in_brackets = bracket and label.endswith(")")
    if len(title) <= limit or not ends_in_brackets or len(label) > limit - 20:
        return fit_on_line(title, limit)
    short_head = fit_on_line(head, limit - len(label) - 2)
    return fit_on_line(f"{short_head} ({label}", limit)


def describe_launch(launch: Launch) -> str:
    """Return "`add` at ops.py:12 raised: grid (4,), BLOCK=128, num_warps=4"."""
    text = f"`{launch.name}`"
    if launch.location:
        text += f" at {launch.location}"
    text = f"{text} {_ENDING_WORDS[launch.ending]}".rstrip()
    settings = []
    if launch.grid:
        settings.append(f"grid {launch.grid}")
    constants = ", ".join(f"{name}={value}" for name, value in launch.constants.items())
    settings.append(fit_on_line(constants, 120))
    for name, value in {"num_warps": launch.warps, "num_stages": launch.stages}.items():
        if value is not None:
            settings.append(f"{name}={value}")
    if launch.shared_memory:
        settings.append(f"{launch.shared_memory:,} bytes shared")
    if launch.spills:
        settings.append(f"n_spills={launch.spills}")
    if launch.interpreted:
        settings.append("interpreted")
    return ": ".join(filter(None, (text, ", ".join(filter(None, settings)))))


class CategoryFold(NamedTuple):
    """The small causes of one category, which share a line."""

    category: str
    groups: list[Group]

    @property
    def failures(self) -> int:
        return sum(len(group.failures) for group in self.groups)

    @property
    def status_counts(self) -> str:
        return _count_statuses(self.groups)

    @property
    def title(self) -> str:
        names = dict.fromkeys(
            group.subject or shorten_title(group.title or group.id, 40)
            for group in self.groups[:12]
        )
        causes = format_count(len(self.groups), f"more {self.category} cause")
        return f"in {causes}: {', '.join(names)}"


def fold_causes(groups: Sequence[Group], lines: int) -> tuple[Sequence[Group], list[CategoryFold]]:
    """Return the first causes, and the rest under their categories, in about `lines` in all."""
    if len(groups) <= lines:
        return groups, []
    categories = {get_category(group) for group in groups[lines // 2 :]}
    shown = max(lines - len(categories), min(lines, 3))
    by_category = defaultdict(list)
    for group in groups[shown:]:
        by_category[get_category(group)].append(group)
    return groups[:shown], [CategoryFold(name, members) for name, members in by_category.items()]


def get_category(group: Group) -> str:
    """Return the cause's category, or `unknown` where no rule knows its error."""
    if group.rule:
        return group.category
    return "unknown"


class FootEntry(NamedTuple):
    """One entry of a list at the foot, as a line of text and as the cells of a table."""

    line: str
    cells: tuple[str | int, ...]


class FootSection(NamedTuple):
    """One list at the foot of a report, such as the tests that are fixed."""

    key: str
    # One word, for the terminal's margin.
    label: str
    # A sentence with the count. It holds no text from the report.
    title: str
    columns: tuple[str, ...]
    entries: list[FootEntry]
    # What the terminal calls one entry.
    noun: str = "test"
    # The terminal gives the title, where one entry would not speak for the others.
    is_mixed: bool = False


@dataclass(frozen=True)
class ReportView:
    """What the reports say above and below the causes."""

    report: Report

    @property
    def headline(self) -> str:
        return format_headline(self.report)

    @property
    def totals(self) -> str:
        """Such as `320 tests: 204 passed, 116 failed`."""
        suites = self.report.suites
        if suites and all(suite.failures_only for suite in suites):
            return "the input lists only failures"
        totals = self.report.totals
        parts = []
        if totals.flaky:
            parts.append(f"{totals.passed:,} passed ({totals.flaky:,} flaky)")
        elif totals.passed:
            parts.append(f"{totals.passed:,} passed")
        if totals.failed:
            parts.append(f"{totals.failed:,} failed")
        if totals.errors:
            parts.append(format_count(totals.errors, "error"))
        if totals.skipped:
            parts.append(f"{totals.skipped:,} skipped")
        if totals.xfailed:
            parts.append(f"{totals.xfailed:,} xfailed")
        tests = format_count(totals.total, "test")
        if not parts:
            return tests
        return f"{tests}: {', '.join(parts)}"

    @property
    def has_statuses(self) -> bool:
        """Whether "new" and "known" mean anything in this report."""
        return self.report.comparison is not None or not set(self.report.statuses) <= {"new"}

    @cached_property
    def foot(self) -> list[FootSection]:
        """What comparing with earlier runs and with lists found, without the empty sections."""
        comparison = self.report.comparison or Comparison()
        sections = [
            _list_added_tests(self.report.added_tests),
            _list_tests("missing", "Gone", "of the baseline did not run", comparison.gone),
            _list_tests(
                "skipped",
                "Skipped",
                "that failed before, now skipped or xfailed",
                self.report.now_skipped,
                suffix=" failed before, and is now skipped or xfailed",
            ),
            _list_tests("fixed", "Fixed", "now fixed", comparison.fixed),
            _list_tests(
                "flaky",
                "Flaky",
                "passed, but flipped before",
                comparison.flaky,
                suffix=" passed, but has flipped before",
            ),
            _list_stale_entries(comparison.stale_entries),
        ]
        if self.report.history:
            sections.append(_list_flips(self.report.history.flips))
        return [section for section in sections if section.entries]


def format_headline(report: Report) -> str:
    """Return `116 failures, 3 causes`, split by status where anything was compared."""
    failures = report.statuses.total()
    if failures:
        line = f"{format_count(failures, 'failure')}, {format_count(report.cause_count, 'cause')}"
        if report.comparison is not None:
            line += f" ({_format_statuses(report.statuses)})"
        if report.problems:
            line += "; results are missing"
        if len(report.groups) < report.cause_count:
            line += f"; {len(report.groups):,} shown"
        return line
    if not report.totals.total:
        return "no test results"
    if report.problems:
        return "no failures, but results are missing"
    if report.totals.skipped == report.totals.total:
        return "no failures, but every test was skipped"
    return "no failures"


def _count_statuses(groups: Iterable[Group]) -> str:
    failures = (failure for group in groups for failure in group.failures)
    return _format_statuses(Counter(failure.status for failure in failures))


def _format_statuses(counts: Counter[Status]) -> str:
    return ", ".join(
        f"{counts[status]:,} {words}" for status, words in _STATUS_WORDS.items() if counts[status]
    )


def _list_tests(
    key: str, label: str, predicate: str, tests: Sequence[ResultRef], suffix: str = ""
) -> FootSection:
    entries = [FootEntry(test.id + suffix, (test.id, test.suite, test.device)) for test in tests]
    title = f"{format_count(len(tests), 'test')} {predicate}"
    return FootSection(key, label, title, TEST_COLUMNS, entries)


def _list_added_tests(tests: Sequence[AddedTest]) -> FootSection:
    entries = [
        FootEntry(f"{test.id} ({_ADDED_WORDS[test.state]})", (test.id, _ADDED_WORDS[test.state]))
        for test in tests
    ]
    counts = Counter[str](test.state for test in tests)
    states = [
        f"{counts[state]:,} {words}" for state, words in _ADDED_WORDS.items() if counts[state]
    ]
    title = f"The pull request adds {format_count(len(tests), 'test')}: {', '.join(states)}"
    return FootSection("added", "Added", title, ("Test", "In this run"), entries, is_mixed=True)


def _list_stale_entries(stale_entries: Sequence[StaleEntry]) -> FootSection:
    entries = [
        FootEntry(
            f"{stale.source}: {stale.entry} ({stale.reason.replace('-', ' ')})",
            (stale.entry, _STALE_WORDS[stale.reason], stale.source),
        )
        for stale in stale_entries
    ]
    count = format_count(len(entries), "known-failure entry", "known-failure entries")
    title = f"{count} excused nothing"
    columns = ("Entry", "Why", "Source")
    return FootSection("stale", "Stale", title, columns, entries, noun="known-failure line")


def _list_flips(tests: Sequence[Flips]) -> FootSection:
    entries = [
        FootEntry(
            f"{test.id} ({test.flips} in {format_count(test.runs, 'run')})",
            (test.id, test.suite, test.device, test.flips, test.runs),
        )
        for test in tests
    ]
    title = f"{format_count(len(tests), 'failing test')} flipped before"
    return FootSection("flips", "Flips", title, (*TEST_COLUMNS, "Flips", "Runs"), entries)
