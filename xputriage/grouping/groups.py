"""Puts each failing test into exactly one group, by its cause."""

from collections.abc import Iterable, Sequence

from xputriage.grouping.advice import Advisor, list_given
from xputriage.grouping.classify import Classifier
from xputriage.grouping.describe import GroupDraft, describe_group, make_titles_distinct
from xputriage.grouping.identity import ClassifiedFailure
from xputriage.grouping.merging import merge_failures
from xputriage.model.causes import STATUS_ORDER, Failure, Group
from xputriage.model.report import Report, sort_by_urgency
from xputriage.model.run import Run
from xputriage.reproduce.commands import Commands


def group_failures(
    run: Run,
    classifier: Classifier,
    commands: Commands,
    has_root: bool = False,
    in_full: int | None = None,
) -> Report:
    """Return the report of a run, with its unclassified failures in groups.

    With `in_full`, only so many of the largest groups get their next steps and commands.
    """
    failures = _classify_run(run, classifier)
    drafts = list(draft_groups(failures, run).values())
    brief = []
    if in_full is not None:
        drafts.sort(key=lambda draft: (-len(draft.failures), draft.group.id))
        brief = list(map(_describe_draft, drafts[in_full:]))
        del drafts[in_full:]
        wanted = {id(failure) for draft in drafts for failure in draft.failures}
        failures = [classified for classified in failures if id(classified.failure) in wanted]
    _add_commands(failures, commands)
    return make_report(run, [*finish_groups(drafts, run, commands, brief, has_root), *brief])


def classify_failures(
    run: Run, classifier: Classifier, commands: Commands
) -> list[ClassifiedFailure]:
    """Return a failure for each failing test, with its kind of error and its own command."""
    failures = _classify_run(run, classifier)
    _add_commands(failures, commands)
    return failures


def _classify_run(run: Run, classifier: Classifier) -> list[ClassifiedFailure]:
    return [each for suite_run in run.suites for each in classifier.classify_suite(suite_run)]


def _add_commands(failures: Iterable[ClassifiedFailure], commands: Commands) -> None:
    for classified in failures:
        failure = classified.failure
        failure.reproduce = commands.build_for_test(
            failure.suite_key, classified.test, failure.environment, failure.traceback
        )


def draft_groups(failures: Iterable[ClassifiedFailure], run: Run) -> dict[str, GroupDraft]:
    """Sort failures into groups by their own ids, and by what they share."""
    suites = [suite_run.suite for suite_run in run.suites]
    return {draft.group.id: draft for draft in merge_failures(failures, suites)}


def finish_groups(
    drafts: Iterable[GroupDraft],
    run: Run,
    commands: Commands,
    finished: Sequence[Group] = (),
    has_root: bool = False,
) -> list[Group]:
    """Give each draft its wording, its next steps and its command.

    `finished` are the run's other groups, on which a step may depend.
    """
    groups = []
    rules = {}
    for draft in drafts:
        groups.append(_describe_draft(draft))
        rules[draft.group.id] = draft.rule

    suites = [suite_run.suite for suite_run in run.suites]
    given = list_given(run.sources, has_root)
    advisor = Advisor(sort_by_urgency([*groups, *finished]), suites, given)
    for position, group in enumerate(groups):
        rule = rules[group.id]
        if rule:
            group = advisor.add_steps(group, rule)
        groups[position] = commands.build_for_group(group)
    return groups


def _describe_draft(draft: GroupDraft) -> Group:
    return describe_group(draft._replace(failures=sort_failures(draft.failures)))


def sort_failures(failures: Iterable[Failure]) -> list[Failure]:
    """Return the failures in a group's order: unexcused ones first, and then by id."""
    return sorted(failures, key=lambda failure: (STATUS_ORDER[failure.status], failure.id))


def make_report(run: Run, groups: Iterable[Group]) -> Report:
    """Return the report of a run with these groups, most urgent first."""
    return Report(
        problems=run.problems,
        warnings=run.warnings,
        groups=make_titles_distinct(sort_by_urgency(groups)),
        sources=run.sources,
        suites=tuple(suite_run.suite for suite_run in run.suites),
    )
