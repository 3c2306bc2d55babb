"""Decides which entries can leave a list. Pruning a file and striking out an issue both ask here.

An entry can go once each of its tests has passed several times in a row on each of its platforms.
"""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from datetime import datetime, timedelta
from itertools import dropwhile
from math import ceil
from typing import NamedTuple

from xputriage.known_failures.entries import Entry, PlatformAlias, PlatformScope
from xputriage.known_failures.index import Hit
from xputriage.known_failures.matching import Match, match_entries
from xputriage.model.ids import NodeId
from xputriage.model.platform import UNNAMED_DEVICE, Platform
from xputriage.model.report import Report
from xputriage.model.results import FAILING, Outcome, Suite
from xputriage.projects.facts import is_project_suite
from xputriage.util.text import format_count

DEFAULT_PASSES = 3
# Of each suite on each platform, so many results count.
RECENT_RUNS = 30
_FEWEST_PASSES_IF_FLAKY = 10
# A test that fails every n runs passes 3n times in a row with a chance of under 5%.
_GAPS_IF_FLAKY = 3
# A run is recorded under the start of its first job, which can be hours before a later job's.
_ONE_NIGHT = timedelta(hours=12)
_NOT_WORKING = FAILING | {"flaky", "xfailed"}
_WHY_NOT_PASSED: Mapping[Outcome | None, str] = {
    "failed": "fails",
    "error": "fails",
    "flaky": "passed only when it was run again",
    "xfailed": "is an expected failure",
    "skipped": "was skipped",
    None: "did not run",
}


class SuiteOutcomes(NamedTuple):
    """One suite on one platform in one run."""

    suite: str
    platform: Platform
    started: datetime | None
    # The passes of a run that lost results do not count; its failures do.
    complete: bool
    get_outcome: Callable[[NodeId], Outcome | None]


class PastResults(NamedTuple):
    """What a history has of the run's suites."""

    # Oldest first.
    runs: Sequence[SuiteOutcomes] = ()
    # The tests that those runs know, spelled as this run spells them. Outcomes mean nothing here.
    suites: tuple[Suite, ...] = ()


class PruneDecision(NamedTuple):
    """Whether an entry can go."""

    entry: Entry
    # Empty where the entry can go.
    why_it_stays: str = ""
    # The test of which that is said.
    test: str = ""


class _PlatformSeries(NamedTuple):
    """The runs of one suite on one platform."""

    platform: Platform
    given: list[SuiteOutcomes]
    recorded: list[SuiteOutcomes]


class Evidence:
    """What the given runs, and those that a history recorded, show of listed tests.

    `given` are the report's suites. `passes` is how often in a row a steady test must pass.
    """

    def __init__(
        self, report: Report, given: Sequence[SuiteOutcomes], past: PastResults, passes: int
    ) -> None:
        self._report = report
        self._given = given
        self._past = past
        self._passes = passes
        self._series: dict[tuple[str, PlatformScope, tuple[str, ...]], list[_PlatformSeries]] = {}

    def judge(self, listed: Sequence[tuple[Entry, PlatformScope]]) -> list[PruneDecision]:
        """Return a decision for each entry, which comes with the platforms of its list."""
        entries = [entry for entry, _ in listed]
        matches = match_entries(entries, self._report)
        past_matches = match_entries(entries, Report(suites=self._past.suites))
        return [
            self._judge_entry(match, past_match, scope)
            for (_, scope), match, past_match in zip(listed, matches, past_matches, strict=True)
        ]

    def _judge_entry(self, match: Match, past_match: Match, scope: PlatformScope) -> PruneDecision:
        entry = match.entry
        hits = [hit for hit in match.hits if scope.covers(hit.suite.platform)]
        reason = self._explain_unusable_passes(match, hits)
        if reason:
            return PruneDecision(entry, reason)
        for hit in hits:
            if hit.outcome in _NOT_WORKING:
                reason = _WHY_NOT_PASSED[hit.outcome] + _format_platform(hit.suite.platform)
                return PruneDecision(entry, reason, str(hit.id))
        reason = _explain_wrong_platform(entry, scope, hits or match.selection.hits)
        if reason:
            return PruneDecision(entry, reason)
        if not hits:
            return PruneDecision(entry, "did not run")
        if any(_may_hide_tests(hit, entry) for hit in hits):
            reason = "the input may not name all of its tests; give a whole run's XML"
            return PruneDecision(entry, reason)

        for suite, tests in _collect_tests(hits, past_match.selection.hits).items():
            for series in self._find_series(suite, entry, scope):
                for test in tests:
                    reason = self._explain_too_few_passes(series, test)
                    if reason:
                        return PruneDecision(entry, reason, str(test))
        return PruneDecision(entry)

    def _explain_unusable_passes(self, match: Match, hits: Sequence[Hit]) -> str:
        """Return why no pass of this run could show that the entry can go, if that is so."""
        entry = match.entry
        if entry.flaky:
            return "marked as flaky, so passes prove nothing"
        if entry.is_for_any_test:
            return "excuses a cause in any test"
        if match.selection.why_ignored:
            return match.selection.why_ignored.rstrip(".")
        # `_may_hide_tests` weighs a report that cannot show its end, entry by entry.
        if any(problem.kind != "open-ended" for problem in self._report.problems):
            return "the run is incomplete"
        if hits and is_project_suite(entry.suite) and hits[0].suite.name != entry.suite:
            return f"is for the suite {entry.suite}, but ran in {hits[0].suite.name}"
        return ""

    def _find_series(self, suite: str, entry: Entry, scope: PlatformScope) -> list[_PlatformSeries]:
        """Return a suite's runs on each platform that the entry and its list are for."""

        def is_relevant(run: SuiteOutcomes) -> bool:
            return run.suite == suite and scope.covers(run.platform) and entry.is_for(run.platform)

        key = suite, scope, entry.devices
        if key not in self._series:
            given = list(filter(is_relevant, self._given))
            recorded = list(filter(is_relevant, self._past.runs))
            self._series[key] = _split_by_platform(given, recorded)
        return self._series[key]

    def _explain_too_few_passes(self, series: _PlatformSeries, test: NodeId) -> str:
        where = _format_platform(series.platform)
        given = [run.get_outcome(test) for run in series.given]
        if given and "passed" not in given:
            return _WHY_NOT_PASSED[given[-1]] + where

        outcomes = _list_outcomes(series, test)
        passes = _count_recent_passes(outcomes)
        if not passes:
            last = next(filter(None, reversed(outcomes)), None)
            if last == "passed":
                last = None
            return f"{_WHY_NOT_PASSED[last]}{where}, by the history"
        needed_if_flaky = _count_passes_needed_if_flaky(outcomes)
        needed = max(self._passes, needed_if_flaky)
        if passes >= needed:
            return ""
        reason = f"has passed {format_count(passes, 'time')} in a row{where}, and needs {needed}"
        if needed_if_flaky:
            return f"was flaky: it {reason}"
        return reason


def _format_platform(platform: Platform) -> str:
    if str(platform):
        return f" on {platform}"
    return ""


def _explain_wrong_platform(entry: Entry, scope: PlatformScope, hits: Sequence[Hit]) -> str:
    """Say so if the tests ran, but not where the entry is meant for."""
    platforms = {hit.suite.platform for hit in hits}
    if not platforms:
        return ""
    names = ", ".join(sorted(map(str, platforms))) or f"{UNNAMED_DEVICE} (see --device)"
    devices = [PlatformAlias(device, (Platform(device),)) for device in entry.devices]
    for alias in (*scope.required, *devices):
        if not any(map(alias.covers, platforms)):
            return f"is for {alias.name}, but ran on {names}"
    if not any(map(scope.covers, platforms)):
        return f"ran on {names}, which has a list of its own"
    return ""


def _may_hide_tests(hit: Hit, entry: Entry) -> bool:
    """Whether the entry could match more tests than the hit's suite names."""
    is_one_test = entry.kind in ("case", "test") and entry.scope and hit.id.name == entry.name
    if is_one_test or entry.table:
        return False
    return not (hit.suite.names_every_test and hit.suite.shows_its_end)


def _collect_tests(hits: Sequence[Hit], past_hits: Sequence[Hit]) -> dict[str, list[NodeId]]:
    """Return, for each suite with a hit, the tests that the entry matches or lately matched."""
    tests = defaultdict(list)
    for hit in hits:
        tests[hit.suite.name].append(hit.id)
    for hit in past_hits:
        if hit.suite.name in tests:
            tests[hit.suite.name].append(hit.id)
    return {suite: list(dict.fromkeys(ids)) for suite, ids in tests.items()}


def _split_by_platform(
    given: Sequence[SuiteOutcomes], recorded: Sequence[SuiteOutcomes]
) -> list[_PlatformSeries]:
    by_key: dict[object, _PlatformSeries] = {}
    for run in given:
        series = by_key.setdefault(run.platform.key, _PlatformSeries(run.platform, [], []))
        series.given.append(run)
    given_series = list(by_key.values())
    for run in recorded:
        if run.platform.key not in by_key:
            fitting = [series for series in given_series if series.platform.fits(run.platform)]
            # A run that fits two platforms, as `Max` fits two models, is evidence for neither.
            if len(fitting) == 1:
                fitting[0].recorded.append(run)
                continue
            by_key[run.platform.key] = _PlatformSeries(run.platform, [], [])
        by_key[run.platform.key].recorded.append(run)
    return list(by_key.values())


def _list_outcomes(series: _PlatformSeries, test: NodeId) -> list[Outcome | None]:
    """Return a test's outcomes, oldest first. A run that is given and recorded counts once."""
    runs = list(series.recorded)
    unclaimed = [run for run in runs if run.get_outcome(test)]
    # Copies of one run start at the same time, or at no stated time.
    distinct = {run.started: run for run in series.given if run.get_outcome(test)}
    for given in distinct.values():
        records = [run for run in unclaimed if _may_be_recorded_as(given, run)]
        if records and records[-1].get_outcome(test) == given.get_outcome(test):
            record = records[-1]
            unclaimed.remove(record)
            runs[runs.index(record)] = record._replace(complete=True)
        else:
            runs.append(given)

    # Runs with no stated time come last.
    runs.sort(key=lambda run: (run.started is None, run.started))
    outcomes = []
    for run in runs:
        outcome = run.get_outcome(test)
        if run.complete or outcome in _NOT_WORKING:
            outcomes.append(outcome)
    return outcomes


def _may_be_recorded_as(given: SuiteOutcomes, recorded: SuiteOutcomes) -> bool:
    if given.started is None or recorded.started is None:
        return True
    return timedelta() <= given.started - recorded.started < _ONE_NIGHT


def _count_recent_passes(outcomes: Sequence[Outcome | None]) -> int:
    """Count the passes since the test last failed, or else since it was first skipped."""
    failures = [index for index, outcome in enumerate(outcomes) if outcome in _NOT_WORKING]
    if failures:
        return outcomes[failures[-1] :].count("passed")
    since_first_run = list(dropwhile(lambda outcome: outcome is None, outcomes))
    # Passes that are followed by the first skip are from before the entry was written.
    since_first_skip = list(dropwhile(lambda outcome: outcome == "passed", since_first_run))
    return (since_first_skip or since_first_run).count("passed")


def _count_passes_needed_if_flaky(outcomes: Sequence[Outcome | None]) -> int:
    """Return how many passes rule out luck, or 0 for a test that just broke and was mended."""
    ran = [outcome for outcome in outcomes if outcome == "passed" or outcome in _NOT_WORKING]
    failures = [index for index, outcome in enumerate(ran) if outcome != "passed"]
    if not failures:
        return 0
    are_consecutive = failures[-1] - failures[0] + 1 == len(failures)
    is_one_among_passes = len(failures) == 1 and failures[0] > 0
    if are_consecutive and not is_one_among_passes and "flaky" not in ran:
        return 0
    passes = ceil(_GAPS_IF_FLAKY * (failures[-1] + 1) / len(failures))
    return min(max(passes, _FEWEST_PASSES_IF_FLAKY), RECENT_RUNS)
