"""Sums up a cause's past over the suites and devices where it fails, and puts it in words."""

from collections import Counter
from collections.abc import Sequence

from xputriage.history.timeline import RECENT_RUNS, RecordedResult
from xputriage.history.trace import Trace
from xputriage.model.history import CauseHistory, PastRun
from xputriage.model.platform import Platform
from xputriage.support.text import fit_on_line, format_count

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
