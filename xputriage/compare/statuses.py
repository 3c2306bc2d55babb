"""Gives each failure its status, and finds what was fixed, went missing or is listed in vain.

Each of a failure's errors is judged alone, and the failure gets the worst status of them:

1. `known`, if an entry that names a cause expects the error, or the baseline has the same error.
2. Else `changed`, if such an entry or the baseline has another error for the test.
3. Else `known`, if a *plain* entry lists the test: one that names no cause.
4. Else `new`.

An error without details is neither like another nor unlike it, so 1 and 2 do not apply. Only a
plain entry, or one that was written for such an error, excuses it.
"""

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
from xputriage.grouping.unknown import is_unknown, list_released_ids, make_no_details_kind
from xputriage.known_failures.entries import Entry
from xputriage.known_failures.matching import Match
from xputriage.model.causes import STATUS_ORDER, Error, Failure, Group, Status, StatusKind
from xputriage.model.ids import NodeId
from xputriage.model.report import Comparison, Report, ResultRef, StaleEntry, sort_by_urgency
from xputriage.model.results import SuiteKey

# The errors of each result that a test has in the baseline. A pass has none.
_EarlierErrors = Sequence[Sequence[Error]]


class _Judgement(NamedTuple):
    status: Status
    kind: StatusKind = ""
    reason: str = ""
    issue: str = ""


_NEW = _Judgement("new")


def add_statuses(
    report: Report, matches: Sequence[Match], earlier: Baseline | None, today: date
) -> Report:
    """Return the report with each failure's status, and with its `comparison`."""
    judge = _StatusJudge(report, matches, earlier, today)
    groups = sort_by_urgency(map(judge.judge_group, report.groups))

    comparison = report.comparison or Comparison()
    if earlier:
        comparison = earlier.compare()
    # A table of expected accuracy records how each model ended, as a baseline does.
    fixed_models = _list_passing_tests(match for match in matches if match.entry.table)
    comparison = replace(
        comparison,
        fixed=tuple(dict.fromkeys([*comparison.fixed, *fixed_models])),
        stale_entries=tuple(_find_stale_entries(matches, judge.used_entries, today)),
    )
    comparison = comparison.mark_flaky(_find_flaky_tests(matches, earlier))
    return replace(report, groups=groups, comparison=comparison)


class _StatusJudge:
    """Judges the failures of one run."""

    def __init__(
        self, report: Report, matches: Iterable[Match], baseline: Baseline | None, today: date
    ) -> None:
        self._report = report
        self._baseline = baseline
        self._today = today
        # The entries for any test whose cause has occurred.
        self.used_entries: set[Entry] = set()
        self._by_test: dict[tuple[SuiteKey, NodeId], list[Entry]] = defaultdict(list)
        # Entries for any test select every failure, so they are looked up by cause instead.
        # Those with only a message are under "".
        self._by_cause: dict[str, list[Match]] = defaultdict(list)
        for match in matches:
            if match.entry.is_for_any_test:
                for name in match.entry.causes or ("",):
                    self._by_cause[name].append(match)
            else:
                for test in match.selection.failing:
                    self._by_test[test].append(match.entry)
        self._lists_unknown_causes = any(map(is_unknown, self._by_cause))

    def judge_group(self, group: Group) -> Group:
        failures = [
            _set_status(failure, self._judge_failure(failure, group)) for failure in group.failures
        ]
        failures.sort(key=lambda failure: STATUS_ORDER[failure.status])
        return replace(group, failures=tuple(failures))

    def _judge_failure(self, failure: Failure, group: Group) -> _Judgement:
        test = failure.suite_key, failure.test
        may_be_listed = test in self._by_test or self._by_cause
        if not may_be_listed and not any(self._find_earlier_errors(failure)):
            return _NEW

        errors = group.get_errors(failure)
        listed = self._by_test.get(test, [])
        if self._by_cause:
            listed = [*listed, *self._find_entries_by_cause(test, errors)]
        valid = [entry for entry in listed if not self._explain_void_entry(entry, failure)]
        self.used_entries.update(entry for entry in valid if entry.is_for_any_test)

        excusing_results: _EarlierErrors = []
        if self._baseline and self._baseline.excuses:
            excusing_results = self._baseline.find_errors(failure)
        excuses = [_find_excuse(error, valid, excusing_results) for error in errors]
        if excuses[0] and all(excuses):
            return excuses[0]

        before = self._find_earlier_errors(failure)
        is_first_excused = excuses[0] is not None
        judgements = [
            excuse or _judge_unexpected_error(error, failure, valid, before, is_first_excused)
            for error, excuse in zip(errors, excuses, strict=True)
        ]
        worst = min(judgements, key=lambda judgement: STATUS_ORDER[judgement.status])

        if worst == _NEW:
            return self._explain_new_failure(failure, errors, listed, before)
        if worst.status == "known":
            return self._keep_earlier_change(failure, worst)
        return worst

    def _find_earlier_errors(self, failure: Failure) -> _EarlierErrors:
        if self._baseline:
            return self._baseline.find_errors(failure)
        return []

    def _keep_earlier_change(self, failure: Failure, by_plain_entry: _Judgement) -> _Judgement:
        """Do not let a plain entry undo what a baseline once showed: that the error changed."""
        if self._baseline:
            # On the second night the earlier run has the new error, but excuses nothing.
            reason = self._baseline.find_earlier_change(failure)
            has_changed = bool(reason)
        else:
            # A saved report is judged again without its baseline.
            reason = failure.status_reason
            has_changed = failure.status_kind == "otherwise-in-baseline"
        if not has_changed:
            return by_plain_entry
        status: Status = "changed"
        if failure.has_no_details:
            status = "new"
        return _Judgement(status, "otherwise-in-baseline", reason, by_plain_entry.issue)

    def _explain_new_failure(
        self,
        failure: Failure,
        errors: Sequence[Error],
        listed: Sequence[Entry],
        before: _EarlierErrors,
    ) -> _Judgement:
        """Say why nothing excuses a failure, where its reader might expect something to."""
        for entry in listed:
            if all(_is_expected(error, entry) for error in errors):
                reason = self._explain_void_entry(entry, failure)
                if _is_for_another_status(entry, failure):
                    return _Judgement("changed", "listed-otherwise", reason, entry.issue)
                return _Judgement("new", "void-entry", reason, entry.issue)
        if any(_has_same_cause(errors[0], old_errors) for old_errors in before):
            reason = "it failed so in the earlier run too, and no list has it"
            return _Judgement("new", "unlisted-again", reason)
        return _NEW

    def _find_entries_by_cause(
        self, test: tuple[SuiteKey, NodeId], errors: Iterable[Error]
    ) -> Iterator[Entry]:
        for error in errors:
            names = ["", *error.names]
            if self._lists_unknown_causes:
                names += list_released_ids(error)
            for name in names:
                for match in self._by_cause.get(name, ()):
                    if match.entry.expects(error) and test in match.selection.failing:
                        yield match.entry

    def _explain_void_entry(self, entry: Entry, failure: Failure) -> str:
        """Return why an entry that lists the test does not hold, or nothing if it does."""
        if entry.has_expired(self._today):
            return f"its entry in {entry.source} expired on {entry.expires}"
        if _is_for_another_status(entry, failure):
            status = failure.reported_as or "something else"
            return f"listed in {entry.source} for {entry.reported_as}, but it ended with {status}"
        if entry.is_for(self._report.get_suite(failure).platform):
            return ""
        reason = f"its entry in {entry.source} is for {' or '.join(entry.devices)}"
        if failure.device:
            return f"{reason}, not {failure.device}"
        return f"{reason}, and no --device was given"


def _is_for_another_status(entry: Entry, failure: Failure) -> bool:
    """Whether a table expects a model to time out, say, and it gave a wrong result."""
    return entry.reported_as not in ("", failure.reported_as)


def _set_status(failure: Failure, judgement: _Judgement) -> Failure:
    if (failure.status, failure.status_kind, failure.status_reason, failure.issue) == judgement:
        return failure
    failure = failure.copy()
    failure.status, failure.status_kind, failure.status_reason, failure.issue = judgement
    return failure


def _find_excuse(
    error: Error, entries: Sequence[Entry], before: _EarlierErrors
) -> _Judgement | None:
    """Find an entry or a baseline that expects this very error of this test."""
    alike_by_result = []
    earlier_grades = []
    for old_errors in before:
        alike = [old for old in old_errors if _is_known_alike(error, old)]
        alike_by_result.append(alike)
        earlier_grades += [old.cause for old in alike if old.is_measured]
    worse_than_baseline = describe_worsening(error, earlier_grades)

    expecting = [entry for entry in entries if entry.names_a_cause and _is_expected(error, entry)]
    if expecting:
        entry = expecting[0]
        worsening = ""
        if error.is_measured:
            # Prefer an entry whose grade the error has not outgrown.
            entry = min(expecting, key=lambda entry: bool(describe_worsening(error, entry.causes)))
            listed_grades = [*entry.causes, *find_fingerprint_grades(entry.errors, error)]
            worsening = describe_worsening(error, listed_grades) or worse_than_baseline
        reason = f"listed with this cause in {entry.source}{worsening}"
        return _Judgement("known", "listed", reason, entry.issue)

    # Where it is unclear which result of the baseline is this test's, all must agree.
    if not alike_by_result or not all(alike_by_result):
        return None
    reason = f"same cause in the baseline{worse_than_baseline}"
    plain = _find_plain_entry(entries)
    if plain is None:
        return _Judgement("known", "same-in-baseline", reason)
    reason = f"listed in {plain.source}; {reason}"
    return _Judgement("known", "same-in-baseline", reason, plain.issue)


def _is_expected(error: Error, entry: Entry) -> bool:
    # Its fingerprint is empty, and would fit any other.
    if error.has_no_details and entry.names_a_cause and set(entry.causes).isdisjoint(error.names):
        return False
    if entry.expects(error):
        return True
    # With and without its output, one failure can have two causes.
    return any(matches_ignoring_output(error, fingerprint) for fingerprint in entry.errors)


def _judge_unexpected_error(
    error: Error,
    failure: Failure,
    entries: Sequence[Entry],
    before: _EarlierErrors,
    is_further: bool,
) -> _Judgement:
    """Judge an error that nothing expects. `is_further` says that the test's first was excused."""
    plain = _find_plain_entry(entries)
    # `*` says nothing about any one test, and a narrower wildcard less than a line of its own.
    with_cause = [entry for entry in entries if entry.names_a_cause]
    if not is_further:
        with_cause = [entry for entry in with_cause if not entry.is_for_any_test]
    if plain is not None:
        with_cause = [entry for entry in with_cause if entry.kind != "glob"]
    addition = ""
    if is_further:
        addition = f"; it now also fails with: {error.summary}"

    if with_cause:
        return _judge_by_entry(error, failure.test, with_cause[0], addition)
    unexplained = _NEW
    for old_errors in filter(None, before):
        if _has_same_cause(error, old_errors):
            continue
        if error.has_no_details:
            reason = "it failed in the baseline too, but this run does not show how it fails"
            unexplained = _Judgement("new", "", reason)
        elif any(old.has_no_details for old in old_errors):
            reason = "it failed in the baseline too, but that run does not show how"
            unexplained = _Judgement("new", "", reason)
        else:
            difference = describe_difference(old_errors[0], error)
            reason = f"in the baseline it failed with: {difference}{addition}"
            issue = plain.issue if plain else ""
            return _Judgement("changed", "otherwise-in-baseline", reason, issue)
    if plain is not None:
        return _Judgement("known", "listed", f"listed in {plain.source}", plain.issue)
    return unexplained


def _judge_by_entry(error: Error, test: NodeId, entry: Entry, addition: str) -> _Judgement:
    """Judge an error of a test that an entry lists for another cause."""
    if error.has_no_details:
        reason = f"listed in {entry.source} for a cause, but this run does not show how it fails"
        return _Judgement("new", "void-entry", reason, entry.issue)
    if entry.causes and set(entry.causes) <= set(make_no_details_kind(test).ids):
        reason = f"listed in {entry.source} from a run that did not show how it failed"
        return _Judgement("new", "void-entry", reason, entry.issue)
    reason = _describe_mismatch(entry, addition)
    return _Judgement("changed", "listed-otherwise", reason, entry.issue)


def _describe_mismatch(entry: Entry, addition: str) -> str:
    listed_for = [" or ".join(entry.causes)]
    if entry.message:
        listed_for.append(f"'{entry.message}'")
    reason = f"listed in {entry.source} for {', '.join(filter(None, listed_for))}"
    if addition:
        return reason + addition
    if entry.errors:
        return f"{reason}, but with another error"
    return f"{reason}, which is not its cause now"


def _find_plain_entry(entries: Iterable[Entry]) -> Entry | None:
    return next((entry for entry in entries if not entry.names_a_cause), None)


def _has_same_cause(error: Error, others: Iterable[Error]) -> bool:
    return any(_is_known_alike(error, other) for other in others)


def _is_known_alike(error: Error, other: Error) -> bool:
    return not (error.has_no_details or other.has_no_details) and is_same_cause(error, other)


def _find_stale_entries(
    matches: Iterable[Match], used_entries: Set[Entry], today: date
) -> Iterator[StaleEntry]:
    for match in matches:
        entry = match.entry
        if entry.has_expired(today):
            yield StaleEntry(entry.source, entry.text, "expired")
        elif entry.is_for_any_test:
            if match.covered and not entry.flaky and entry not in used_entries:
                yield StaleEntry(entry.source, entry.text, "matches-nothing")
        elif match.only_passes and not entry.flaky:
            yield StaleEntry(entry.source, entry.text, "passes")
        elif match.matches_nothing and not entry.removes_tests:
            yield StaleEntry(entry.source, entry.text, "matches-nothing")


def _find_flaky_tests(matches: Iterable[Match], baseline: Baseline | None) -> set[ResultRef]:
    """Return the tests of which one pass does not show that they are fixed."""
    marked = (match for match in matches if match.entry.flaky and not match.entry.is_for_any_test)
    flaky = set(_list_passing_tests(marked))
    if baseline and baseline.report.history:
        # Two flips that end in the baseline's failure: it failed, passed and failed again.
        flips = baseline.report.history.flips
        flaky.update(ResultRef(test.id, test.suite, test.device) for test in flips)
    return flaky


def _list_passing_tests(matches: Iterable[Match]) -> Iterator[ResultRef]:
    for match in matches:
        for hit in match.passing:
            yield ResultRef(str(hit.id), hit.suite.name, hit.suite.device)
