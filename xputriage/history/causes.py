"""Sums up a cause's past over the suites and devices where it fails, and puts it in words."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from xputriage.history.store import CODES, FAILED, PASSED, RAN
from xputriage.history.timeline import RECENT_RUNS, Place, RecordedResult, Series
from xputriage.model.causes import Error
from xputriage.model.history import CauseHistory, Flips, PastRun, VersionChange
from xputriage.model.platform import Platform
from xputriage.util.text import fit_on_line, format_count

# JOINED history.trace: Follows one cause back through the runs of one suite on one platform.

# `absent`: the latest run does not have the cause, but its tests have not been seen to pass.
State = Literal["failing", "absent", "passing"]


@dataclass(frozen=True)
class GoodRun:
    result: RecordedResult
    # How many of the cause's `tests` passed in it.
    passed: int
    tests: int


@dataclass(frozen=True)
class Trace:
    first: RecordedResult
    # Where its latest stretch of failures began.
    onset: RecordedResult
    last: RecordedResult
    good: GoodRun | None
    # Whether the suite has any run on this platform before `first`.
    has_past: bool
    state: State
    # Failures by `Result.order`, for the recent runs in which its tests ran.
    counts: dict[int, int]
    # How many of its tests passed in the run before the last, which had the cause too.
    joined: int

    @property
    def changes(self) -> tuple[VersionChange, ...]:
        """The versions that are known on both sides and differ."""
        before, after = self.good.result.versions if self.good else {}, self.onset.versions
        return tuple(
            VersionChange(component, before[component], after[component])
            for component in sorted(before.keys() & after.keys())
            if before[component] != after[component]
        )


def trace(series: Series, latest: RecordedResult, cause: str, errors: Mapping[int, Error]) -> Trace:
    """Trace a cause that gave these errors in its `latest` result."""
    results = series.results
    earlier = (result for result in results if result.order < latest.order)
    appearances = {r: slots for r in earlier if (slots := r.find_failing_like(cause, errors))}
    appearances[latest] = list(errors)
    seen = [index for index, result in enumerate(results) if result in appearances]
    onset, good = seen[0], None
    for start, previous in zip(reversed(seen), reversed([-1, *seen[:-1]]), strict=True):
        between = range(previous + 1, start)
        if between and (good := _last_good_trace(series, between, appearances[results[start]])):
            onset = start
            break
    tests = appearances[latest]
    counts = {
        result.order: len(appearances.get(result, ()))
        for result in results[-RECENT_RUNS:]
        if result in appearances or any(result.code(slot) in RAN for slot in tests)
    }
    before = results[seen[-1] - 1] if seen[-1] - 1 in seen else None
    joined = sum(before.code(slot) in PASSED for slot in tests) if before else 0
    state = _state(results[seen[-1] + 1 :], tests)
    return Trace(
        results[seen[0]],
        results[onset],
        results[seen[-1]],
        good,
        seen[0] > 0,
        state,
        counts,
        joined,
    )


def _last_good_trace(series: Series, candidates: range, tests: Sequence[int]) -> GoodRun | None:
    """Find the last run in which all of these tests ran and most of them passed.

    Tests that had never passed by then, such as new ones, say nothing either way.
    """
    witnesses = [slot for slot in tests if series.first_pass(slot) < candidates.stop]
    for index in reversed(candidates if witnesses else ()):
        result = series.results[index]
        codes = list(map(result.code, witnesses))
        passed = sum(code in PASSED for code in codes)
        if RAN.issuperset(codes) and 2 * passed > len(codes):
            return GoodRun(result, passed, len(tests))
    return None


def _state(later: Sequence[RecordedResult], tests: Sequence[int]) -> State:
    if not later:
        return "failing"
    passed = all(any(result.code(slot) in PASSED for result in later) for slot in tests)
    return "passing" if passed else "absent"


# JOINED history.summary: Sums up a cause's past over the suites and devices where it fails, and puts it in words.

_COMMIT_LENGTH = 10
_HASH_DIGITS = frozenset("0123456789abcdef")


def cause_history(
    traces: Sequence[Trace], this_run: int | None = None, elsewhere: RecordedResult | None = None
) -> CauseHistory:
    """`elsewhere` is the cause's first appearance in any suite on any device."""
    first = min((trace.first for trace in traces), key=lambda result: result.order)
    lead = min(traces, key=_precedence)
    returned = lead.onset.run if lead.onset.order > first.order else None
    counts: Counter[int] = Counter()
    for trace in traces:
        counts.update(trace.counts)
    sentences = [_onset(lead, first.run, returned, this_run), _last_good(lead, len(traces) > 1)]
    if this_run and (joined := sum(trace.joined for trace in traces)):
        sentences.append(f"{joined:,} of its tests passed in the run before this one.")
    if elsewhere and elsewhere.order < first.order:
        sentences.append(f"Seen earlier in {_place(elsewhere)}: {format_run(elsewhere.run)}.")
    sentences += _other_platforms(traces, lead, this_run)
    return CauseHistory(
        first_seen=first.run,
        last_good=lead.good.result.run if lead.good else None,
        changes=lead.changes,
        counts=tuple(counts[order] for order in sorted(counts)[-RECENT_RUNS:]),
        summary=" ".join(filter(None, sentences)),
        returned=returned,
    )


def _precedence(trace: Trace) -> tuple[object, ...]:
    """The suite that broke first; of several, the one whose good run claims the least."""
    good = trace.good.result.order if trace.good else float("inf")
    return trace.state != "failing", trace.onset.order, good, not trace.has_past, trace.onset.place


def format_run(run: PastRun, this_run: int | None = None) -> str:
    """`run 12 (2026-01-12, 4f2a9c01de)`."""
    if run.number == this_run:
        return "this run"
    details = filter(None, (fit_on_line(run.started[:10]), shorten_version(run.commit)))
    return f"run {run.number} ({', '.join(details)})"


def shorten_version(version: str) -> str:
    """Make a version or commit safe to print, and cut a full hash as git does."""
    is_hash = len(version) >= 40 and _HASH_DIGITS.issuperset(version)
    return version[:_COMMIT_LENGTH] if is_hash else fit_on_line(version, 60)


def _place(result: RecordedResult) -> str:
    return fit_on_line(" on ".join(filter(None, map(str, result.place))), 100)


def _onset(lead: Trace, first: PastRun, returned: PastRun | None, this_run: int | None) -> str:
    name = format_run(first, this_run)
    if returned:
        return f"First seen in {name}; back in {format_run(returned, this_run)}."
    if lead.has_past:
        return f"First seen in {name}."
    if first.number == this_run:
        return f"No earlier run of {_place(lead.first) or 'this suite'} is on record."
    return f"Already there in {name}, the oldest on record."


def _last_good(lead: Trace, several_places: bool) -> str:
    good = lead.good
    if good is None:
        return "No earlier run shows its tests passing." if lead.has_past else ""
    text = f"Last good: {format_run(good.result.run)}"
    if several_places:
        text += f" of {_place(good.result)}"
    if good.passed < good.tests:
        text += f", where {good.passed:,} of its {format_count(good.tests, 'test')} passed"
    changes = ", ".join(
        f"{fit_on_line(c.component, 40)} {shorten_version(c.before)} -> {shorten_version(c.after)}"
        for c in lead.changes
    )
    if changes:
        return f"{text}. Changed: {changes}."
    if good.result.versions.keys() & lead.onset.versions.keys():
        return f"{text}. No recorded version changed."
    return f"{text}. No versions to compare."


def _other_platforms(traces: Sequence[Trace], lead: Trace, this_run: int | None) -> list[str]:
    """Name the platforms to which the cause came later."""
    onsets: dict[Platform, RecordedResult] = {}
    for trace in sorted(traces, key=_precedence):
        onsets.setdefault(trace.onset.place.platform, trace.onset)
    return [
        f"On {fit_on_line(str(platform), 60) or 'an unnamed device'} "
        f"since {format_run(onset.run, this_run)}."
        for platform, onset in onsets.items()
        if onset.order > lead.onset.order
    ]


# JOINED history.flips: Counts how often each test of a suite changed between passing and failing.

# A test that broke, or was fixed, flipped once. That is no sign of flakiness.
_FEWEST_FLIPS = 2


@dataclass(frozen=True)
class FlipCounts:
    """Each holds one count for each slot."""

    place: Place
    flips: bytes
    runs: bytes
    flaky: bytes

    def unsteady(self, slots: Iterable[int]) -> list[int]:
        flips, flaky, size = self.flips, self.flaky, len(self.flips)
        return [s for s in slots if s < size and (flips[s] >= _FEWEST_FLIPS or flaky[s])]

    def rank(self, slot: int) -> tuple[int, int]:
        """Sorts the flakiest first."""
        return -self.flips[slot] - self.flaky[slot], self.runs[slot]

    def of(self, slot: int, test_id: str, on: Platform) -> Flips:
        counts = self.flips[slot], self.runs[slot], self.flaky[slot]
        return Flips(test_id, self.place.suite, on.device, *counts, on.os)


def count_flips(series: Series) -> FlipCounts:
    """Count for all tests at once: each is one byte of a long integer."""
    recent = series.results[-RECENT_RUNS:]
    flips = runs = flaky = ran_before = failed_before = 0
    for result in recent:
        ran, failed = _ones(result.codes, RAN), _ones(result.codes, FAILED)
        flips += (failed ^ failed_before) & ran & ran_before
        runs += ran
        flaky += _ones(result.codes, {CODES["flaky"]})
        ran_before |= ran
        failed_before = failed_before & ~ran | failed
    size = max(len(result.codes) for result in recent)
    return FlipCounts(recent[0].place, *(n.to_bytes(size, "little") for n in (flips, runs, flaky)))


def _ones(codes: bytes, wanted: Collection[int]) -> int:
    return int.from_bytes(codes.translate(bytes(code in wanted for code in range(256))), "little")
