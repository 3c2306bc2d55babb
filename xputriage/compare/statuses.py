"""Gives each failure its status, and finds what was fixed, went missing or is listed in vain."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence, Set
from dataclasses import replace
from datetime import date
from typing import NamedTuple

from xputriage.compare.baseline import Baseline
from xputriage.grouping.same_cause import (
    describe_difference,
    describe_worsening,
    find_fingerprint_grades,
    is_same_cause,
    matches_ignoring_output,
)
from xputriage.grouping.unknown import is_unknown, list_released_ids
from xputriage.known_failures.entries import Entry
from xputriage.known_failures.matching import Match
from xputriage.model.causes import STATUS_ORDER, Error, Failure, Group, Status, StatusKind
from xputriage.model.ids import NodeId
from xputriage.model.report import Comparison, Report, ResultRef, StaleEntry, sort_by_urgency
from xputriage.model.results import SuiteKey


class _Ruling(NamedTuple):
    status: Status
    kind: StatusKind = ""
    reason: str = ""
    issue: str = ""


def add_statuses(
    report: Report, matches: Sequence[Match], earlier: Baseline | None, today: date
) -> Report:
    judge = _Judge(report, matches, earlier, today)
    groups = sort_by_urgency(judge.judged(group) for group in report.groups)
    saved = report.comparison or Comparison()
    # A table records how each model ended, as a baseline does.
    mended = (
        ResultRef(str(hit.id), hit.suite.name, hit.suite.device)
        for match in matches
        if match.entry.table
        for hit in match.passing
    )
    comparison = Comparison(
        fixed=tuple(dict.fromkeys((*(earlier.fixed() if earlier else saved.fixed), *mended))),
        missing=tuple(earlier.missing()) if earlier else saved.missing,
        stale_entries=tuple(_stale(matches, judge.expected, today)),
        flaky=() if earlier else saved.flaky,
    )
    unsteady = {
        ResultRef(str(hit.id), hit.suite.name, hit.suite.device)
        for match in matches
        if match.entry.flaky and not match.entry.is_cause_alone
        for hit in match.passing
    }
    flips = earlier.report.history.flips if earlier and earlier.report.history else ()
    # Two flips that end in the baseline's failure: it failed, passed and failed again.
    unsteady.update(ResultRef(test.id, test.suite, test.device) for test in flips)
    return replace(report, groups=groups, comparison=comparison.add_doubts(unsteady))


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
        self._report = report
        self._baseline, self._today = baseline, today
        # The entries for any test whose cause has occurred.
        self.expected: set[Entry] = set()
        self._entries: dict[tuple[SuiteKey, NodeId], list[Entry]] = defaultdict(list)
        # These select every failure, so they are looked up by cause; "" holds those with none.
        self._for_any_test: dict[str, list[Match]] = defaultdict(list)
        for match in matches:
            if match.entry.is_cause_alone:
                for name in match.entry.causes or ("",):
                    self._for_any_test[name].append(match)
            else:
                for test in match.selection.failing:
                    self._entries[test].append(match.entry)
        self._names_unknowns = any(map(is_unknown, self._for_any_test))

    def judged(self, group: Group) -> Group:
        failures = [_with(failure, self._find(failure, group)) for failure in group.failures]
        failures.sort(key=lambda failure: STATUS_ORDER[failure.status])
        return replace(group, failures=tuple(failures))

    def _find(self, failure: Failure, group: Group) -> _Ruling:
        test = failure.suite_key, failure.test
        before = self._baseline.causes(failure) if self._baseline else []
        if test not in self._entries and not self._for_any_test and not any(before):
            return _Ruling("new")
        causes = group.get_errors(failure)
        listed = [*self._entries.get(test, ()), *self._expecting(test, causes)]
        valid = [e for e in listed if not self._why_void(e, failure)]
        self.expected.update(entry for entry in valid if entry.is_cause_alone)
        excusing = before if self._baseline and self._baseline.excuses else []
        excuses = [_excuse(cause, valid, excusing) for cause in causes]
        is_further = excuses[0] is not None
        rulings = [
            excuse or _unexplained(cause, valid, before, is_further)
            for cause, excuse in zip(causes, excuses, strict=True)
        ]
        worst = min(rulings, key=lambda ruling: STATUS_ORDER[ruling.status])
        is_unproven = worst.status == "known" and not all(excuses)
        if is_unproven and not self._baseline and failure.status_kind == "otherwise-in-baseline":
            # An entry with no cause does not undo what a saved report's baseline showed.
            return _Ruling("changed", failure.status_kind, failure.status_reason, worst.issue)
        # Nor does a second night, where the earlier run excuses nothing.
        if is_unproven and self._baseline and (why := self._baseline.earlier_change(failure)):
            return _Ruling("changed", "otherwise-in-baseline", why, worst.issue)
        if worst.status != "new":
            return worst
        void = (e for e in listed if all(e.expects(cause) for cause in causes))
        for entry in void:
            if entry.reported_as not in ("", failure.reported_as):
                why = self._why_void(entry, failure)
                return _Ruling("changed", "listed-otherwise", why, entry.issue)
            return _Ruling("new", "void-entry", self._why_void(entry, failure), entry.issue)
        if any(is_same_cause(causes[0], old) for olds in before for old in olds):
            return _Ruling(
                "new", "unlisted-again", "it failed so in the earlier run too, and no list has it"
            )
        return _Ruling("new")

    def _expecting(self, test: tuple[SuiteKey, NodeId], causes: Iterable[Error]) -> Iterator[Entry]:
        for cause in causes:
            for name in ("", *self._names_of(cause)):
                for match in self._for_any_test.get(name, ()):
                    if match.entry.expects(cause) and test in match.selection.failing:
                        yield match.entry

    def _names_of(self, error: Error) -> Sequence[str]:
        return (*error.names, *list_released_ids(error)) if self._names_unknowns else error.names

    def _why_void(self, entry: Entry, failure: Failure) -> str:
        if entry.has_expired(self._today):
            return f"its entry in {entry.source} expired on {entry.expires}"
        if entry.reported_as not in ("", failure.reported_as):
            now = failure.reported_as or "something else"
            return f"listed in {entry.source} for {entry.reported_as}, but it ended with {now}"
        if entry.is_for(self._report.get_suite(failure).platform):
            return ""
        here = f"not {failure.device}" if failure.device else "and no --device was given"
        return f"its entry in {entry.source} is for {' or '.join(entry.devices)}, {here}"


def _with(failure: Failure, ruling: _Ruling) -> Failure:
    if (failure.status, failure.status_kind, failure.status_reason, failure.issue) == ruling:
        return failure
    return replace(
        failure,
        status=ruling.status,
        status_kind=ruling.kind,
        status_reason=ruling.reason,
        issue=ruling.issue,
    )


def _listed(entry: Entry) -> _Ruling:
    how = "with this cause " if entry.names_a_cause else ""
    return _Ruling("known", "listed", f"listed {how}in {entry.source}", entry.issue)


def _expects(entry: Entry, cause: Error) -> bool:
    """With and without its output, one failure can have two causes."""
    return entry.expects(cause) or any(
        matches_ignoring_output(cause, known) for known in entry.errors
    )


def _excuse(cause: Error, entries: Sequence[Entry], before: list[list[Error]]) -> _Ruling | None:
    """Find a list or baseline that expects this very cause of this test."""
    alike = [[old for old in olds if is_same_cause(cause, old)] for olds in before]
    since_baseline = describe_worsening(
        cause, (o.cause for olds in alike for o in olds if o.is_measured)
    )
    if tied := [entry for entry in entries if entry.names_a_cause and _expects(entry, cause)]:
        entry = min(tied, key=lambda each: bool(describe_worsening(cause, each.causes)))
        worse = (
            describe_worsening(
                cause, (*entry.causes, *find_fingerprint_grades(entry.errors, cause))
            )
            or since_baseline
        )
        return _Ruling("known", "listed", _listed(entry).reason + worse, entry.issue)
    # Where it is unclear which result of the baseline is this test's, all must agree.
    if alike and all(alike):
        reason = f"same cause in the baseline{since_baseline}"
        plain = next((entry for entry in entries if not entry.names_a_cause), None)
        if plain is None:
            return _Ruling("known", "same-in-baseline", reason)
        return _Ruling(
            "known", "same-in-baseline", f"{_listed(plain).reason}; {reason}", plain.issue
        )
    return None


def _unexplained(
    cause: Error, entries: Sequence[Entry], before: list[list[Error]], is_further: bool
) -> _Ruling:
    """Judge a cause that nothing expects. A plain entry excuses it if nothing says otherwise."""
    plain = next((entry for entry in entries if not entry.names_a_cause), None)
    # `*` says nothing about any one test, and a narrower wildcard less than a line of its own.
    tied = [e for e in entries if e.names_a_cause and (is_further or not e.is_cause_alone)]
    if plain is not None:
        tied = [entry for entry in tied if entry.kind != "glob"]
    also = f"; it now also fails with: {cause.summary}" if is_further else ""
    if tied:
        entry = tied[0]
        wanted = [" or ".join(entry.causes), f"'{entry.message}'" if entry.message else ""]
        reason = f"listed in {entry.source} for {', '.join(filter(None, wanted))}"
        return _Ruling(
            "changed",
            "listed-otherwise",
            reason
            + (
                also
                or (", but with another error" if entry.errors else ", which is not its cause now")
            ),
            entry.issue,
        )
    others = [olds for olds in before if olds and not any(is_same_cause(cause, o) for o in olds)]
    if others:
        reason = "in the baseline it failed with: " + describe_difference(others[0][0], cause)
        return _Ruling(
            "changed", "otherwise-in-baseline", reason + also, plain.issue if plain else ""
        )
    return _listed(plain) if plain else _Ruling("new")
