"""Gives each failure its status, and finds what was fixed, went missing or is listed in vain."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence, Set
from dataclasses import replace
from datetime import date, datetime, timezone
from typing import NamedTuple

from xputriage.causes.likeness import (
    Cause,
    causes_by_group,
    causes_of,
    is_expected,
    is_same_cause,
    what_differed,
    worsening,
)
from xputriage.gate.baseline import Baseline
from xputriage.gate.counts import check_counts, is_counted_again, parse_expectations
from xputriage.known.entries import Entry, KnownFailures, ignored_line
from xputriage.known.matching import Match, is_for_device, match_entries
from xputriage.model.causes import Failure, Group, Status
from xputriage.model.comparison import Comparison, StaleEntry
from xputriage.model.report import Problem, Report, by_urgency
from xputriage.model.results import SuiteKey

_STATUS_ORDER = {"new": 0, "changed": 1, "known": 2}
_WAS_OTHERWISE = "in the baseline it failed with: "


class _Ruling(NamedTuple):
    status: Status
    reason: str = ""
    issue: str = ""


def apply_gate(
    report: Report,
    known: KnownFailures | None,
    baseline: Report | None,
    expect_tests: Sequence[str] = (),
    max_shrink: float = 5.0,
    today: date | None = None,
) -> Report:
    """Judge the run. What a saved report says stands until the same thing is checked again."""
    expected = parse_expectations(expect_tests)
    earlier = Baseline(baseline, report.suites) if baseline is not None else None
    short, oddities = check_counts(report, earlier, expected, max_shrink)
    lists = known or KnownFailures()

    def standing(found: Iterable[Problem]) -> Iterator[Problem]:
        return (p for p in found if not is_counted_again(p, report, earlier, expected))

    problems = [
        problem
        for problem in standing(report.problems)
        if problem.step != "known" or problem.source not in lists.fetched
    ]
    warnings = [w for w in standing(report.warnings) if w.step != "known" or known is None]
    judged = report
    matches = match_entries(lists.entries, report)
    if known is not None or earlier is not None:
        judged = _with_statuses(
            report, matches, earlier, today or datetime.now(timezone.utc).date()
        )
    problems += (*_as_known(lists.problems), *short)
    warnings += (*oddities, *_as_known(lists.warnings), *_ambiguities(matches))
    return replace(
        judged, problems=tuple(dict.fromkeys(problems)), warnings=tuple(dict.fromkeys(warnings))
    )


def _with_statuses(
    report: Report, matches: Sequence[Match], earlier: Baseline | None, today: date
) -> Report:
    judge = _Judge(report, matches, earlier, today)
    groups = by_urgency(judge.judged(group) for group in report.groups)
    saved = report.comparison or Comparison()
    comparison = Comparison(
        fixed=tuple(earlier.fixed()) if earlier else saved.fixed,
        missing=tuple(earlier.missing()) if earlier else saved.missing,
        stale_entries=tuple(_stale(matches, judge.expected, today)),
    )
    return replace(report, groups=groups, comparison=comparison)


def _as_known(problems: Iterable[Problem]) -> Iterator[Problem]:
    return (replace(problem, step="known") for problem in problems)


def _ambiguities(matches: Iterable[Match]) -> Iterator[Problem]:
    for match in matches:
        if match.selection.ambiguous:
            places = " and ".join(match.selection.ambiguous[:2])
            why = f"it fits tests in both {places}. Write the whole class name."
            yield ignored_line(match.entry.source, match.entry.text, why)


def _stale(matches: Iterable[Match], expected: Set[Entry], today: date) -> Iterator[StaleEntry]:
    for match in matches:
        entry = match.entry
        if entry.has_expired(today):
            yield StaleEntry(entry.source, entry.text, "expired")
        elif entry.is_cause_alone:
            if match.covered and not entry.flaky and entry not in expected:
                yield StaleEntry(entry.source, entry.text, "matches-nothing")
        elif match.only_passes and not entry.flaky:
            yield StaleEntry(entry.source, entry.text, "passes")
        elif match.matches_nothing and not entry.removes_tests:
            yield StaleEntry(entry.source, entry.text, "matches-nothing")


class _Judge:
    def __init__(
        self, report: Report, matches: Iterable[Match], baseline: Baseline | None, today: date
    ) -> None:
        self._groups = causes_by_group(report)
        self._baseline, self._today = baseline, today
        # The entries for any test whose cause has occurred.
        self.expected: set[Entry] = set()
        self._entries: dict[tuple[SuiteKey, str], list[Entry]] = defaultdict(list)
        # These select every failure, so they are looked up by cause; "" holds those with none.
        self._for_any_test: dict[str, list[Match]] = defaultdict(list)
        for match in matches:
            if match.entry.is_cause_alone:
                for name in match.entry.causes or ("",):
                    self._for_any_test[name].append(match)
            else:
                for test in match.selection.failing:
                    self._entries[test].append(match.entry)

    def judged(self, group: Group) -> Group:
        failures = [_with(failure, self._find(failure, group)) for failure in group.failures]
        failures.sort(key=lambda failure: _STATUS_ORDER[failure.status])
        return replace(group, failures=tuple(failures))

    def _find(self, failure: Failure, group: Group) -> _Ruling:
        test = failure.suite_key, failure.id
        before = self._baseline.causes(failure) if self._baseline else []
        if test not in self._entries and not self._for_any_test and not any(before):
            return _Ruling("new")
        causes = causes_of(failure, group, self._groups)
        listed = [*self._entries.get(test, ()), *self._expecting(test, causes)]
        valid = [e for e in listed if not self._why_void(e, failure)]
        self.expected.update(entry for entry in valid if entry.is_cause_alone)
        excuses = [_excuse(cause, valid, before) for cause in causes]
        is_further = excuses[0] is not None
        findings = [
            excuse or _unexplained(cause, valid, before, is_further)
            for cause, excuse in zip(causes, excuses, strict=True)
        ]
        worst = min(findings, key=lambda finding: _STATUS_ORDER[finding.status])
        is_unproven = worst.status == "known" and not all(excuses)
        if is_unproven and not self._baseline and failure.status_reason.startswith(_WAS_OTHERWISE):
            # An entry with no cause does not undo what a saved report's baseline showed.
            return _Ruling("changed", failure.status_reason, worst.issue)
        if worst.status != "new":
            return worst
        void = (e for e in listed if all(is_expected(cause, e) for cause in causes))
        return next(
            (_Ruling("new", self._why_void(e, failure), e.issue) for e in void), _Ruling("new")
        )

    def _expecting(self, test: tuple[SuiteKey, str], causes: Iterable[Cause]) -> Iterator[Entry]:
        for cause in causes:
            for name in ("", *cause.names):
                for match in self._for_any_test.get(name, ()):
                    if is_expected(cause, match.entry) and test in match.selection.failing:
                        yield match.entry

    def _why_void(self, entry: Entry, failure: Failure) -> str:
        if entry.has_expired(self._today):
            return f"its entry in {entry.source} expired on {entry.expires}"
        if is_for_device(entry, failure.device):
            return ""
        here = f"not {failure.device}" if failure.device else "and no --device was given"
        return f"its entry in {entry.source} is for {' or '.join(entry.devices)}, {here}"


def _with(failure: Failure, finding: _Ruling) -> Failure:
    if (failure.status, failure.status_reason, failure.issue) == finding:
        return failure
    return replace(
        failure, status=finding.status, status_reason=finding.reason, issue=finding.issue
    )


def _listed(entry: Entry) -> _Ruling:
    how = "with this cause " if entry.names_a_cause else ""
    return _Ruling("known", f"listed {how}in {entry.source}", entry.issue)


def _excuse(cause: Cause, entries: Sequence[Entry], before: list[list[Cause]]) -> _Ruling | None:
    """Find a list or baseline that expects this very cause of this test."""
    alike = [[old for old in olds if is_same_cause(cause, old)] for olds in before]
    since_baseline = worsening(cause, (o.group.id for olds in alike for o in olds if o.is_measured))
    if tied := [entry for entry in entries if entry.names_a_cause and is_expected(cause, entry)]:
        entry = min(tied, key=lambda each: bool(worsening(cause, each.causes)))
        worse = worsening(cause, entry.causes) or since_baseline
        return _Ruling("known", _listed(entry).reason + worse, entry.issue)
    # Where it is unclear which result of the baseline is this test's, all must agree.
    if alike and all(alike):
        reason = f"same cause in the baseline{since_baseline}"
        plain = next((entry for entry in entries if not entry.names_a_cause), None)
        if plain is None:
            return _Ruling("known", reason)
        return _Ruling("known", f"{_listed(plain).reason}; {reason}", plain.issue)
    return None


def _unexplained(
    cause: Cause, entries: Sequence[Entry], before: list[list[Cause]], is_further: bool
) -> _Ruling:
    """Judge a cause that nothing expects. A plain entry excuses it if nothing says otherwise."""
    plain = next((entry for entry in entries if not entry.names_a_cause), None)
    # `*` says nothing about any one test, and a narrower wildcard less than a line of its own.
    tied = [e for e in entries if e.names_a_cause and (is_further or not e.is_cause_alone)]
    if plain is not None:
        tied = [entry for entry in tied if entry.kind != "glob"]
    also = f"; it now also fails with: {cause.title}" if is_further else ""
    if tied:
        entry = tied[0]
        wanted = [" or ".join(entry.causes), f"'{entry.message}'" if entry.message else ""]
        reason = f"listed in {entry.source} for {', '.join(filter(None, wanted))}"
        return _Ruling("changed", reason + (also or ", which is not its cause now"), entry.issue)
    others = [olds for olds in before if olds and not any(is_same_cause(cause, o) for o in olds)]
    if others:
        reason = _WAS_OTHERWISE + what_differed(others[0][0], cause)
        return _Ruling("changed", reason + also, plain.issue if plain else "")
    return _listed(plain) if plain else _Ruling("new")
