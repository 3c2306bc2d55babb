"""Traces a cause back through the recorded runs, and sums up its past in data and in words."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import inf
from typing import Literal

from xputriage.history.store import PASSED, RAN
from xputriage.history.timeline import RECENT_RUNS, Members, RecordedResult, Series
from xputriage.model.causes import Error
from xputriage.model.history import CauseHistory, PastRun, VersionChange
from xputriage.model.platform import UNNAMED_DEVICE, Platform
from xputriage.util.text import fit_on_line, format_count

# `absent`: the latest run does not have the cause, but its tests have not been seen to pass.
CauseState = Literal["failing", "absent", "passing"]

_FULL_HASH_LENGTH = 40
_SHORT_HASH_LENGTH = 10
_HASH_DIGITS = frozenset("0123456789abcdef")


@dataclass(frozen=True)
class GoodRun:
    """A result in which most of a cause's tests passed."""

    result: RecordedResult
    passed: int
    tests: int


@dataclass(frozen=True)
class CauseTrace:
    """A cause's past in one suite on one platform."""

    first: RecordedResult
    # Where its latest stretch of failures began.
    onset: RecordedResult
    last: RecordedResult
    # The last good run before `onset`.
    good: GoodRun | None
    # Whether the suite has any run on this platform before `first`.
    has_earlier_runs: bool
    state: CauseState
    # Failures by `RecordedResult.order`, for the recent runs in which its tests ran.
    counts: dict[int, int]
    # How many of its tests passed in the run before the last, which had the cause too.
    newly_failing: int

    @property
    def changes(self) -> tuple[VersionChange, ...]:
        """The versions that differ between the good run and the onset, where both are known."""
        if self.good is None:
            return ()
        before = self.good.result.versions
        after = self.onset.versions
        return tuple(
            VersionChange(component, before[component], after[component])
            for component in sorted(before.keys() & after.keys())
            if before[component] != after[component]
        )


def trace_cause(
    series: Series, latest: RecordedResult, cause: str, errors: Mapping[int, Error]
) -> CauseTrace:
    """Trace a cause that gave these errors in `latest`, the last result that has it."""
    results = series.results
    tests = list(errors)
    members = Members.from_errors(errors)
    # The cause's failing tests, by the index of each result that has it.
    failures: dict[int, list[int]] = {}
    for index, result in enumerate(results):
        if result.order < latest.order:
            slots = result.find_similar_failures(cause, errors, members)
            if slots:
                failures[index] = slots
    last = results.index(latest)
    failures[last] = tests
    first = min(failures)
    onset, good = _find_onset(series, failures)

    counts = {}
    for index in range(len(results))[-RECENT_RUNS:]:
        result = results[index]
        if index in failures or any(result.get_code(slot) in RAN for slot in tests):
            counts[result.order] = len(failures.get(index, ()))
    newly_failing = 0
    if last - 1 in failures:
        newly_failing = sum(results[last - 1].get_code(slot) in PASSED for slot in tests)
    return CauseTrace(
        first=results[first],
        onset=results[onset],
        last=latest,
        good=good,
        has_earlier_runs=first > 0,
        state=_find_state(results[last + 1 :], tests),
        counts=counts,
        newly_failing=newly_failing,
    )


def _find_onset(series: Series, failures: Mapping[int, list[int]]) -> tuple[int, GoodRun | None]:
    """Return the index at which the latest stretch of failures began, and the good run before."""
    indexes = sorted(failures)
    previous_indexes = [-1, *indexes[:-1]]
    for index, previous in zip(reversed(indexes), reversed(previous_indexes), strict=True):
        good = _find_good_run(series, range(previous + 1, index), failures[index])
        if good:
            return index, good
    return indexes[0], None


def _find_good_run(series: Series, candidates: range, tests: Sequence[int]) -> GoodRun | None:
    """Find the last run in which all of these tests ran and most of them passed."""
    if not candidates:
        return None
    # Tests that had never passed by then, such as new ones, say nothing either way.
    once_passing = [slot for slot in tests if series.find_first_pass(slot) < candidates.stop]
    if not once_passing:
        return None
    for index in reversed(candidates):
        result = series.results[index]
        codes = list(map(result.get_code, once_passing))
        passed = sum(code in PASSED for code in codes)
        if RAN.issuperset(codes) and 2 * passed > len(codes):
            return GoodRun(result, passed, len(tests))
    return None


def _find_state(later_results: Sequence[RecordedResult], tests: Sequence[int]) -> CauseState:
    if not later_results:
        return "failing"
    for slot in tests:
        if not any(result.get_code(slot) in PASSED for result in later_results):
            return "absent"
    return "passing"


def summarize_traces(
    traces: Sequence[CauseTrace],
    this_run: int | None = None,
    first_elsewhere: RecordedResult | None = None,
) -> CauseHistory:
    """Sum up a cause's past over the suites and platforms where it fails.

    `first_elsewhere` is its first appearance in any other suite, or on any other platform.
    """
    first = min((trace.first for trace in traces), key=lambda result: result.order)
    lead = min(traces, key=_rank_trace)
    returned = None
    if lead.onset.order > first.order:
        returned = lead.onset.run
    last_good = None
    if lead.good:
        last_good = lead.good.result.run
    counts: Counter[int] = Counter()
    for trace in traces:
        counts.update(trace.counts)

    sentences = [_describe_onset(lead, first.run, returned, this_run)]
    if lead.good:
        sentences.append(_describe_good_run(lead.good, name_place=len(traces) > 1))
        sentences.append(_describe_changes(lead, lead.good))
    elif lead.has_earlier_runs:
        sentences.append("No earlier run shows its tests passing.")
    newly_failing = sum(trace.newly_failing for trace in traces)
    if this_run and newly_failing:
        sentences.append(f"{newly_failing:,} of its tests passed in the run before this one.")
    if first_elsewhere and first_elsewhere.order < first.order:
        place = _format_place(first_elsewhere)
        sentences.append(f"Seen earlier in {place}: {format_run(first_elsewhere.run)}.")
    sentences += _describe_later_platforms(traces, lead, this_run)

    return CauseHistory(
        first_seen=first.run,
        last_good=last_good,
        changes=lead.changes,
        counts=tuple(counts[order] for order in sorted(counts)[-RECENT_RUNS:]),
        summary=" ".join(sentences),
        returned=returned,
        newly_failing=newly_failing,
    )


def _rank_trace(trace: CauseTrace) -> tuple[object, ...]:
    """Put first the suite that broke first; of several, the one with the oldest good run."""
    good_order = inf
    if trace.good:
        good_order = trace.good.result.order
    return (
        trace.state != "failing",
        trace.onset.order,
        good_order,
        not trace.has_earlier_runs,
        trace.onset.place,
    )


def _describe_onset(
    lead: CauseTrace, first: PastRun, returned: PastRun | None, this_run: int | None
) -> str:
    name = format_run(first, this_run)
    if returned:
        return f"First seen in {name}; back in {format_run(returned, this_run)}."
    if lead.has_earlier_runs:
        return f"First seen in {name}."
    if first.number == this_run:
        return f"No earlier run of {_format_place(lead.first) or 'this suite'} is on record."
    return f"Already there in {name}, the oldest on record."


def _describe_good_run(good: GoodRun, name_place: bool) -> str:
    text = f"Last good: {format_run(good.result.run)}"
    if name_place:
        text += f" of {_format_place(good.result)}"
    if good.passed < good.tests:
        text += f", where {good.passed:,} of its {format_count(good.tests, 'test')} passed"
    return f"{text}."


def _describe_changes(trace: CauseTrace, good: GoodRun) -> str:
    if trace.changes:
        return f"Changed: {', '.join(map(format_change, trace.changes))}."
    if good.result.versions.keys() & trace.onset.versions.keys():
        return "No recorded version changed."
    return "No versions to compare."


def _describe_later_platforms(
    traces: Sequence[CauseTrace], lead: CauseTrace, this_run: int | None
) -> list[str]:
    """Return a sentence for each platform to which the cause came later."""
    onsets: dict[Platform, RecordedResult] = {}
    for trace in sorted(traces, key=_rank_trace):
        onsets.setdefault(trace.onset.place.platform, trace.onset)
    sentences = []
    for platform, onset in onsets.items():
        if onset.order > lead.onset.order:
            name = fit_on_line(str(platform), 60) or UNNAMED_DEVICE
            sentences.append(f"On {name} since {format_run(onset.run, this_run)}.")
    return sentences


def _format_place(result: RecordedResult) -> str:
    names = (result.place.suite, str(result.place.platform))
    return fit_on_line(" on ".join(filter(None, names)), 100)


def format_run(run: PastRun, this_run: int | None = None) -> str:
    """Name a run, as in `run 12 (2026-01-12, 4f2a9c01de)`."""
    if run.number == this_run:
        return "this run"
    details = (fit_on_line(run.started[:10]), shorten_version(run.commit))
    return f"run {run.number} ({', '.join(filter(None, details))})"


def format_change(change: VersionChange) -> str:
    """Describe a change, as in `driver 1099 -> 1146`."""
    component = fit_on_line(change.component, 40)
    return f"{component} {shorten_version(change.before)} -> {shorten_version(change.after)}"


def shorten_version(version: str) -> str:
    """Make a version or commit safe to print, and cut a full hash as git does."""
    if len(version) >= _FULL_HASH_LENGTH and _HASH_DIGITS.issuperset(version):
        return version[:_SHORT_HASH_LENGTH]
    return fit_on_line(version, 60)
