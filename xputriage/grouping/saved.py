"""Makes the report of a run that has saved reports among its inputs, in one of three ways.

One saved report is reopened as it is. Several, or any with raw files, are merged by cause. Only the
user's own rules make their failures be classified again.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from xputriage.grouping.classify import Classifier
from xputriage.grouping.describe import GroupDraft
from xputriage.grouping.error_kinds import ErrorKind, make_rule_kind
from xputriage.grouping.groups import (
    classify_failures,
    draft_groups,
    finish_groups,
    group_failures,
    make_report,
    sort_failures,
)
from xputriage.grouping.identity import identify
from xputriage.grouping.unknown import classify_by_message, classify_unknown, is_unknown
from xputriage.model.causes import Failure, Group
from xputriage.model.ids import NodeId
from xputriage.model.report import Comparison, Report
from xputriage.model.results import SuiteKey
from xputriage.model.run import Run
from xputriage.reproduce.commands import LONGEST_COMMAND, Commands


def reopen_report(run: Run, commands: Commands) -> Report:
    """Return the one saved report that a run consists of."""
    [saved] = run.saved
    for failure in saved.failures():
        # An earlier release wrote none.
        failure.restore_signature()
    report = make_report(run, [_keep_group(group, commands) for group in saved.groups])
    return replace(_add_saved_findings(report, run), history=saved.history)


def merge_reports(run: Run, classifier: Classifier, commands: Commands, has_root: bool) -> Report:
    """Return one report of a run's saved reports and raw files.

    A saved failure keeps its kind of error and its status. A group that gains or loses failures is
    worded again.
    """
    failures = classify_failures(run, classifier, commands)
    saved_groups: dict[str, Group] = {}
    staying: dict[str, list[Failure]] = defaultdict(list)
    for group, failure in _list_saved_failures(run.saved):
        # What one shard's failures have in common may look different among all.
        has_subject = group.basis or group.subject
        kind = has_subject and _restore_failure_kind(failure, classifier)
        if kind:
            # Only the saved signature still shows whether its frames lead to its error.
            is_from_child = bool(failure.signature.template) and not failure.signature.origin
            kind = kind._replace(is_from_child=is_from_child)
            failures.append(identify(failure.copy(), failure.test, kind))
        else:
            saved_groups.setdefault(group.id, group)
            staying[group.id].append(failure)

    drafts = draft_groups(failures, run)
    unchanged = []
    for group_id, group in saved_groups.items():
        # A saved report's history does not hold for a run that has more in it.
        group = group.replace_history_step("")
        if group_id in drafts:
            drafts[group_id].failures.extend(staying[group_id])
        elif len(staying[group_id]) == len(group.failures):
            group = replace(group, failures=tuple(staying[group_id]))
            unchanged.append(_keep_group(group, commands))
        else:
            kind = _restore_group_kind(group, classifier)
            drafts[group_id] = GroupDraft(group, staying[group_id], kind)
    groups = finish_groups(drafts.values(), run, commands, unchanged, has_root)
    return _add_saved_findings(make_report(run, [*groups, *unchanged]), run)


def reclassify_reports(
    run: Run, classifier: Classifier, commands: Commands, has_root: bool
) -> Report:
    """Return a run's report as if its saved failures had just been read.

    New causes void the statuses, the comparison and the re-checks that rested on the old ones.
    """
    report = group_failures(_unpack_saved_failures(run), classifier, commands, has_root)
    report = _add_saved_findings(report, run)
    group_ids = {None, *(group.id for group in report.groups)}
    rechecks = tuple(recheck for recheck in report.rechecks if recheck.group in group_ids)
    return replace(report, rechecks=rechecks, comparison=None)


def _keep_group(group: Group, commands: Commands) -> Group:
    """Return a saved group with its wording and its commands."""
    # `--root` may have changed the failures' ids, and so their order.
    group = replace(group, failures=tuple(sort_failures(group.failures)))
    fits_one_line = sum(len(failure.reproduce) for failure in group.failures) < LONGEST_COMMAND // 2
    if group.batches or fits_one_line:
        return group
    # Release c4764f0 did not say where a line runs other tests too.
    return replace(group, batches=commands.build_for_group(group).batches)


def _list_saved_failures(reports: Sequence[Report]) -> list[tuple[Group, Failure]]:
    """Return each failure after its group, in an order that the reports' order does not change."""
    pairs: list[tuple[Group, Failure]] = []
    for report in reports:
        for group in report.groups:
            pairs += [(group, failure) for failure in group.failures]
    return sorted(pairs, key=lambda pair: (pair[1].suite_key, pair[1].id))


def _restore_failure_kind(failure: Failure, classifier: Classifier) -> ErrorKind | None:
    """Return the kind that a saved failure was given, or None if its rule is not at hand."""
    if not failure.ids:
        return None
    rule = classifier.rules.get(failure.rule or "")
    if failure.rule is None or is_unknown(failure.ids[0]):
        kind = classify_unknown(failure.message, failure.raised_at, failure.test)
        kind = kind._replace(rule=rule, facts=failure.facts)
        if kind.is_known_by_words and kind.ids[0] == failure.ids[0]:
            return kind
        return kind._replace(ids=failure.ids[:1])
    if rule is None:
        return None
    return make_rule_kind(rule, failure.ids[0], failure.evidence, failure.facts)


def _restore_group_kind(group: Group, classifier: Classifier) -> ErrorKind | None:
    """Return the kind that words a saved group, or None if that cannot be told."""
    if not group.rule:
        return classify_by_message(group.failures[0].message)
    rule = classifier.rules.get(group.rule)
    if rule is None:
        return None
    if rule.general:
        return _restore_failure_kind(group.failures[0], classifier)
    return make_rule_kind(rule, group.id, group.evidence, group.facts)


def _unpack_saved_failures(run: Run) -> Run:
    """Return a run with its saved failures back among the unclassified ones."""
    saved_by_suite: dict[SuiteKey, list[Failure]] = defaultdict(list)
    for report in run.saved:
        for failure in report.failures():
            saved_by_suite[failure.suite_key].append(failure)

    suites = []
    for suite_run in run.suites:
        failures = dict(suite_run.failures)
        previous_failure = dict(suite_run.previous_failure)
        for saved in saved_by_suite[suite_run.suite.key]:
            test = saved.test
            failures[test] = [*failures.get(test, ()), *_strip_classification(saved)]
            if saved.follows:
                previous_failure[test] = NodeId.parse(saved.follows)
        suites.append(suite_run._replace(failures=failures, previous_failure=previous_failure))
    return run._replace(suites=tuple(suites), saved=())


def _strip_classification(saved: Failure) -> list[Failure]:
    """Return a saved failure and its further errors as a reader would have made them."""
    first = Failure(
        source=saved.source,
        seconds=saved.seconds,
        message=saved.message,
        location=saved.location,
        traceback=saved.traceback,
        output=saved.output,
        environment=saved.environment,
        crashed=saved.crashed,
        sick_card=saved.sick_card,
        reported_as=saved.reported_as,
        signature=saved.signature,
        kernels=saved.kernels,
    )
    further = [
        Failure(
            source=saved.source,
            message=error.message,
            location=error.location,
            signature=error.signature,
        )
        for error in saved.further_errors
    ]
    return [first, *further]


def _add_saved_findings(report: Report, run: Run) -> Report:
    """Add what the saved reports had found out after grouping."""
    comparisons = []
    for saved in run.saved:
        report = replace(
            report,
            rechecks=report.rechecks + saved.rechecks,
            parameters=report.parameters | saved.parameters,
        )
        if saved.comparison:
            comparisons.append(saved.comparison)
    if comparisons:
        report = replace(report, comparison=_merge_comparisons(comparisons))
    if run.is_one_saved_report:
        report = replace(report, culprit=run.saved[0].culprit)
    return report


def _merge_comparisons(comparisons: list[Comparison]) -> Comparison:
    merged = comparisons[0]
    for other in comparisons[1:]:
        # An entry that excused nothing in one report may have been used in another.
        also_stale = set(other.stale_entries)
        merged = Comparison(
            fixed=merged.fixed + other.fixed,
            missing=merged.missing + other.missing,
            stale_entries=tuple(entry for entry in merged.stale_entries if entry in also_stale),
            flaky=merged.flaky + other.flaky,
            skipped=merged.skipped + other.skipped,
            baseline_pull_request=merged.baseline_pull_request or other.baseline_pull_request,
        )
    return merged
