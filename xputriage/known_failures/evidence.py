"""Judges which entries can go. Pruning a list and striking out an issue's lines both ask here."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from datetime import datetime, timedelta
from itertools import dropwhile
from math import ceil
from typing import NamedTuple

from xputriage.known_failures.entries import Entry, Place, PlatformScope
from xputriage.known_failures.index import Hit
from xputriage.known_failures.matching import Match, match_entries
from xputriage.model.ids import NodeId
from xputriage.model.platform import Platform
from xputriage.model.report import Report
from xputriage.model.results import FAILING, Outcome, Suite
from xputriage.projects.conventions import is_project_suite
from xputriage.util.text import format_count

PASSES = 3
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


class SuiteResult(NamedTuple):
    """One suite on one platform in one run."""

    suite: str
    platform: Platform
    started: datetime | None
    # The passes of a run that lost results do not count; its failures do.
    complete: bool
    outcome: Callable[[NodeId], Outcome | None]


class PastResults(NamedTuple):
    # Oldest first.
    results: Sequence[SuiteResult] = ()
    # The tests that those results know, spelled as the run spells them. Outcomes mean nothing here.
    suites: tuple[Suite, ...] = ()


class PruneDecision(NamedTuple):
    entry: Entry
    # Empty where the entry can go.
    why_it_stays: str = ""
    # The test of which that is said.
    test: str = ""


class _Lane(NamedTuple):
    """One suite on one platform."""

    platform: Platform
    now: list[SuiteResult]
    before: list[SuiteResult]


class Evidence:
    """What a run and the runs before it show. `given` are the report's suites, in their order."""

    def __init__(
        self, report: Report, given: Sequence[SuiteResult], past: PastResults, passes: int
    ) -> None:
        self._report, self._given, self._past, self._passes = report, given, past, passes
        self._lanes: dict[tuple[str, PlatformScope, tuple[str, ...]], list[_Lane]] = {}

    def judge(self, listed: Sequence[tuple[Entry, PlatformScope]]) -> list[PruneDecision]:
        entries = [entry for entry, _ in listed]
        now = match_entries(entries, self._report)
        before = match_entries(entries, Report(suites=self._past.suites))
        return [
            PruneDecision(entry, *next(self._objections(match, earlier, reach), ()))
            for (entry, reach), match, earlier in zip(listed, now, before, strict=True)
        ]

    def _objections(
        self, match: Match, earlier: Match, reach: PlatformScope
    ) -> Iterator[tuple[str, str]]:
        entry = match.entry
        if why := _never_goes(match):
            yield why, ""
        # `_shows_all` weighs a report that cannot show its end, entry by entry.
        if any(problem.kind != "open-ended" for problem in self._report.problems):
            yield "the run is incomplete", ""
        hits = [hit for hit in match.hits if reach.covers(hit.suite.platform)]
        if hits and is_project_suite(entry.suite) and hits[0].suite.name != entry.suite:
            yield f"is for the suite {entry.suite}, but ran in {hits[0].suite.name}", ""
        for hit in hits:
            if hit.outcome in _NOT_WORKING:
                yield _WHY_NOT_PASSED[hit.outcome] + _on(hit.suite.platform), str(hit.id)
        if why := self._other_platform(entry, reach, hits or match.selection.hits):
            yield why, ""
        if not hits:
            yield "did not run", ""
        if not all(_shows_all(hit, entry) for hit in hits):
            yield "the input may not name all of its tests; give a whole run's XML", ""
        yield from self._doubts(hits, earlier, reach)

    def _doubts(
        self, hits: Sequence[Hit], earlier: Match, reach: PlatformScope
    ) -> Iterator[tuple[str, str]]:
        """Ask each platform about each test that the entry matches, or lately matched."""
        tests: dict[str, dict[NodeId, None]] = defaultdict(dict)
        for hit in hits:
            tests[hit.suite.name][hit.id] = None
        for hit in earlier.selection.hits:
            if hit.suite.name in tests:
                tests[hit.suite.name][hit.id] = None
        for suite, own in tests.items():
            for lane in self._lanes_of(suite, earlier.entry, reach):
                for test in own:
                    if why := self._doubt(lane, test):
                        yield why, str(test)

    def _other_platform(self, entry: Entry, reach: PlatformScope, hits: Sequence[Hit]) -> str:
        """Say so if the tests ran, but not where the entry is meant for."""
        ran_on = {hit.suite.platform for hit in hits}
        if not ran_on:
            return ""
        names = ", ".join(sorted(map(str, ran_on)))
        where = f"ran on {names}" if names else "ran on an unnamed device (see --device)"
        for place in (*reach.places, *(Place(d, (Platform(d),)) for d in entry.devices)):
            if not any(map(place.covers, ran_on)):
                return f"is for {place.name}, but {where}"
        return "" if any(map(reach.covers, ran_on)) else f"{where}, which has a list of its own"

    def _lanes_of(self, suite: str, entry: Entry, reach: PlatformScope) -> list[_Lane]:
        def meant(results: Sequence[SuiteResult]) -> Iterator[SuiteResult]:
            own = (result for result in results if result.suite == suite)
            return (r for r in own if reach.covers(r.platform) and entry.is_for(r.platform))

        key = suite, reach, entry.devices
        if key not in self._lanes:
            lanes = self._lanes[key] = []
            for result in meant(self._given):
                _lane_for(result.platform, lanes, exactly=True).now.append(result)
            for result in meant(self._past.results):
                _lane_for(result.platform, lanes, exactly=False).before.append(result)
        return self._lanes[key]

    def _doubt(self, lane: _Lane, test: NodeId) -> str:
        on = _on(lane.platform)
        now = [result.outcome(test) for result in lane.now]
        if now and "passed" not in now:
            return _WHY_NOT_PASSED[now[-1]] + on
        outcomes = _in_order(lane, test)
        passes, needed = _passes_in_a_row(outcomes), self._passes
        if not passes:
            last = next(filter(None, reversed(outcomes)), None)
            why = _WHY_NOT_PASSED[last if last != "passed" else None]
            return f"{why}{on}, by the history"
        if flaky := _passes_if_flaky(outcomes):
            needed = max(needed, flaky)
        if passes >= needed:
            return ""
        short = f"has passed {format_count(passes, 'time')} in a row{on}, and needs {needed}"
        return f"was flaky: it {short}" if flaky else short


def _never_goes(match: Match) -> str:
    if match.entry.flaky:
        return "marked as flaky, so passes prove nothing"
    if match.entry.is_cause_alone:
        return "excuses a cause in any test"
    return match.selection.why_ignored.rstrip(".")


def _on(platform: Platform) -> str:
    return f" on {platform}" if str(platform) else ""


def _shows_all(hit: Hit, entry: Entry) -> bool:
    """An entry for one test needs only that one. A wider one may match tests that are not named."""
    is_one = entry.kind in ("case", "test") and entry.scope and hit.id.name == entry.name
    suite = hit.suite
    return bool(is_one or entry.table) or (suite.names_every_test and suite.shows_its_end)


def _lane_for(platform: Platform, lanes: list[_Lane], exactly: bool) -> _Lane:
    """A result that fits two lanes, as `Max` fits two models, is evidence for neither."""
    fitting = [lane for lane in lanes if lane.platform.key == platform.key]
    if not (fitting or exactly):
        fitting = [lane for lane in lanes if lane.now and lane.platform.fits(platform)]
    if len(fitting) == 1:
        return fitting[0]
    lanes.append(_Lane(platform, [], []))
    return lanes[-1]


def _in_order(lane: _Lane, test: NodeId) -> list[Outcome | None]:
    """Return a test's outcomes, oldest first, with each run once."""
    results = list(lane.before)
    unclaimed = list(results)
    # Copies of one run start at the same time, or at no stated time.
    for result in {r.started: r for r in lane.now if r.outcome(test)}.values():
        same = [r for r in unclaimed if _may_be_recorded_as(result, r) and r.outcome(test)]
        if same and same[-1].outcome(test) == result.outcome(test):
            unclaimed.remove(same[-1])
            results[results.index(same[-1])] = same[-1]._replace(complete=True)
        else:
            results.append(result)
    dated = sorted((r for r in results if r.started), key=lambda r: r.started or datetime.min)
    pairs = ((r.outcome(test), r.complete) for r in dated + [r for r in results if not r.started])
    return [outcome for outcome, complete in pairs if complete or outcome in _NOT_WORKING]


def _may_be_recorded_as(given: SuiteResult, recorded: SuiteResult) -> bool:
    if given.started is None or recorded.started is None:
        return True
    return timedelta() <= given.started - recorded.started < _ONE_NIGHT


def _passes_in_a_row(outcomes: Sequence[Outcome | None]) -> int:
    failures = [at for at, outcome in enumerate(outcomes) if outcome in _NOT_WORKING]
    if failures:
        return outcomes[failures[-1] :].count("passed")
    # Passes that are followed by the first skip are from before the entry was written.
    known = list(dropwhile(lambda outcome: outcome is None, outcomes))
    return (list(dropwhile(lambda outcome: outcome == "passed", known)) or known).count("passed")


def _passes_if_flaky(outcomes: Sequence[Outcome | None]) -> int:
    """Return how many passes rule out luck, or 0 for a test that just broke and was mended."""
    ran = [o for o in outcomes if o == "passed" or o in _NOT_WORKING]
    failures = [at for at, outcome in enumerate(ran) if outcome != "passed"]
    if not failures:
        return 0
    is_one_spell = failures[-1] - failures[0] + 1 == len(failures)
    is_lone = len(failures) == 1 and failures[0] > 0
    if is_one_spell and not is_lone and "flaky" not in ran:
        return 0
    passes = ceil(_GAPS_IF_FLAKY * (failures[-1] + 1) / len(failures))
    return min(max(passes, _FEWEST_PASSES_IF_FLAKY), RECENT_RUNS)


def why_they_stay(rulings: Sequence[PruneDecision]) -> Iterator[str]:
    """Yield a line for each reason, with the lines of its entries. Sources end in `:LINE`."""
    by_reason: dict[str, list[int]] = defaultdict(list)
    for at, ruling in enumerate(rulings):
        if ruling.why_it_stays:
            by_reason[ruling.why_it_stays].append(at)
    for why, places in by_reason.items():
        spans: list[list[int]] = []
        for at in places:
            if spans and spans[-1][-1] == at - 1:
                spans[-1].append(at)
            else:
                spans.append([at])
        ends = ((rulings[span[0]].entry.line, rulings[span[-1]].entry.line) for span in spans)
        lines = dict.fromkeys(f"{a}-{b}" if a != b else str(a) for a, b in ends)
        several = len({rulings[at].entry.line for at in places}) > 1
        test = NodeId.parse(rulings[places[0]].test).name
        example = f" ({'such as ' * (len(places) > 1)}{test})" if test else ""
        yield f"  Kept, line{'s' * several} {', '.join(lines)}: {why}{example}"
