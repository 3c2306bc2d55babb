"""Names the commits that may have brought each new cause, and says why.

`commits` reads what each commit changes, `clues` what a cause's failures point to, and `ranking`
matches the two. Nothing here changes a status or the verdict.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

from xputriage.model.causes import Group, PullRequestFinding
from xputriage.model.problems import Problem
from xputriage.model.report import Report
from xputriage.options import Options
from xputriage.suspects.clues import ClueFinder
from xputriage.suspects.commits import MAX_COMMITS, GitHistory
from xputriage.suspects.pull_request import (
    fails_in_baseline,
    find_base_failure,
    find_pull_request_range,
    inspect_diff,
)
from xputriage.suspects.ranking import EditIndex, Rarity, rank_commits
from xputriage.util.git import GitError
from xputriage.util.text import fit_on_line

_DEEPEN = "Run `git fetch --unshallow`, or give actions/checkout `fetch-depth: 0`."


def add_suspects(report: Report, options: Options, bad: str = "") -> Report:
    """Give each new cause its suspects, and say what part a pull request has in it.

    What a saved report says stays, unless the checkout has the commits to say it anew. `bad`
    ends the range in place of the commit that was tested.
    """
    report = replace(report, groups=tuple(_compare_with_base(report, g) for g in report.groups))
    if not (options.root or options.good):
        return report
    search = _SuspectSearch(GitHistory(options.root or Path()), options.good, bad)
    try:
        report = search.run(report)
    except GitError as error:
        search.hints.append(f"Suspects were not sought, as its commits could not be read. {error}")
    if not any(group.unexcused for group in report.groups):
        # Most jobs have a shallow clone, and a green one has no use for more.
        search.hints.clear()
    source = str(search.history.root)
    warnings = [warning for warning in report.warnings if warning.step != "suspects"]
    warnings += [Problem(source, hint, "suspects") for hint in dict.fromkeys(search.hints)]
    return replace(report, warnings=tuple(warnings))


def _compare_with_base(report: Report, group: Group) -> Group:
    if not group.unexcused:
        return replace(group, suspects=(), suspect_range=(), pull_request=None)
    if not report.pull_request:
        return group
    finding = find_base_failure(report, group) or group.pull_request
    return replace(group, pull_request=finding or PullRequestFinding("not-shown"))


class _SuspectSearch:
    """Chooses each cause's range and ranks its commits. What stands in the way becomes a hint."""

    def __init__(self, history: GitHistory, good: str, bad: str) -> None:
        self.history = history
        self.hints: list[str] = []
        self._good = good
        self._bad = bad
        self._resolve = cache(history.resolve)
        self._pull_request_range = ("", "")

    def run(self, report: Report) -> Report:
        if not (report.pull_request or any(group.unexcused for group in report.groups)):
            return report
        if not self._resolve("HEAD"):
            if self._good:
                self.hints.append(
                    "Suspects were not sought, as it is no git checkout. Give one as --root."
                )
            return report
        report = self._inspect_pull_request(report)
        groups_by_range = defaultdict(list)
        for group in report.groups:
            if group.unexcused:
                groups_by_range[self._choose_range(report, group)].append(group)
        groups_by_range.pop(("", ""), None)
        ranked = {}
        for (good, bad), groups in groups_by_range.items():
            ranked.update({group.id: group for group in self._rank(report, groups, good, bad)})
        return replace(report, groups=tuple(ranked.get(g.id, g) for g in report.groups))

    def _inspect_pull_request(self, report: Report) -> Report:
        request = report.pull_request
        if request is None:
            return report
        stated = [suite.versions.get("commit", "") for suite in report.suites]
        commits = [*stated, request.head_commit]
        tested = next(filter(None, map(self._resolve, commits)), "")
        checked_out = self._resolve("HEAD")
        if not any(commits) or self.history.list_parents(checked_out)[1:] == [request.head_commit]:
            tested = checked_out
        if not tested:
            self._hint_at_missing(next(filter(None, commits)))
            return report
        base, head = find_pull_request_range(self.history, request, tested)
        if not base:
            self.hints.append(f"It lacks the commit where the pull request starts. {_DEEPEN}")
            return report
        self._pull_request_range = base, head
        return inspect_diff(report, self.history, base, head)

    def _choose_range(self, report: Report, group: Group) -> tuple[str, str]:
        """Return the first range that the checkout has, or two empty strings."""
        missing = []
        for good, bad in self._list_ranges(report, group):
            unknown = [revision for revision in (good, bad) if not self._resolve(revision)]
            if not unknown:
                return self._resolve(good), self._resolve(bad)
            missing += unknown
        if missing:
            self._hint_at_missing(missing[0])
        return "", ""

    def _list_ranges(self, report: Report, group: Group) -> Iterator[tuple[str, str]]:
        """Yield the good and bad revisions that are known for a cause, the best founded first."""
        tested = report.get_suite(group.example).versions.get("commit", "")
        tested = self._bad or tested or self._pull_request_range[1] or "HEAD"
        if self._good:
            yield self._good, tested
            return
        if report.history and group.id in report.history.causes:
            # One for each repository that moved. The checkout is of one of them.
            for commits in report.history.causes[group.id].ranges:
                yield commits.good, commits.bad
        if report.comparison and report.comparison.baseline_commit and not fails_in_baseline(group):
            yield report.comparison.baseline_commit, tested
        is_on_base = group.pull_request and group.pull_request.kind == "fails-on-base"
        if all(self._pull_request_range) and not is_on_base:
            yield self._pull_request_range
        if group.suspect_range:
            yield group.suspect_range[0], group.suspect_range[-1]

    def _hint_at_missing(self, revision: str) -> None:
        advice = "Fetch it, or give --root the checkout that was tested."
        if self.history.is_shallow:
            advice = f"It is a shallow clone. {_DEEPEN}"
        self.hints.append(
            f"Suspects were not sought, as it has no commit '{fit_on_line(revision, 60)}'. {advice}"
        )

    def _rank(
        self, report: Report, groups: Sequence[Group], good: str, bad: str
    ) -> Iterator[Group]:
        commits = self.history.list_commits(good, bad)
        if not commits and self._good:
            self.hints.append(
                f"Suspects were not sought, as the tested commit {bad[:10]} is not after --good."
            )
        elif len(commits) == MAX_COMMITS:
            self.hints.append(f"Suspects are from the last {MAX_COMMITS:,} commits only.")
        elif any(commit.is_root for commit in commits) and self.history.is_shallow:
            self.hints.append(f"Suspects may be missing, as it is a shallow clone. {_DEEPEN}")
        paths = {file.path for commit in commits for file in commit.files}
        finder = ClueFinder(self.history, bad, paths, report, groups)
        clues = {group.id: finder.find_clues(group) for group in groups}
        passing = []
        if any(path.endswith(".py") for path in paths):
            passing = finder.sample_passing_tests()
            finder.follow_calls([*clues.values(), *passing])
        rarity = Rarity(clues.values(), passing)
        wanted = {clue.key[1] for each in clues.values() for clue in each if clue.key[0] == "code"}
        index = EditIndex(self.history.read_edits(commits, wanted))
        for group in groups:
            suspects = rank_commits(index, clues[group.id], rarity)
            yield replace(group, suspects=suspects, suspect_range=(good, bad))
