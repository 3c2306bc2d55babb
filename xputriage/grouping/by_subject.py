"""Groups the failures whose message does not say what broke, by what did."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from zlib import crc32

from xputriage.grouping.classify import ClassifiedFailure
from xputriage.grouping.common_factors import CommonFactors, Occurrence
from xputriage.grouping.describe import GroupDraft
from xputriage.grouping.error_kinds import ErrorKind
from xputriage.grouping.subjects import Subject, Traits, find_assertion_traits, find_name_traits
from xputriage.grouping.unknown import is_unknown, make_unknown_id
from xputriage.model.ids import NodeId
from xputriage.model.results import Suite
from xputriage.util.patterns import encode

# All wrong results are one error, whatever their size and the test's check.
_WRONG_RESULTS = ""


def group_by_subject(
    failures: Iterable[ClassifiedFailure], suites: Sequence[Suite]
) -> Iterator[GroupDraft]:
    """Yield a group for each error and subject. The failures' `ids` are completed in place."""
    failures_by_error = defaultdict(list)
    for classified in failures:
        kind = classified.kind
        if kind.rule and kind.rule.wrong_result:
            failures_by_error[_WRONG_RESULTS].append(classified)
        else:
            failures_by_error[kind.base_id].append(classified)

    factors = CommonFactors(suites)
    for similar in failures_by_error.values():
        traits = _find_traits(similar)
        occurrences = _make_occurrences(similar, traits)
        subjects = factors.choose_subjects(occurrences, similar[0].kind.breaks_process)
        members_by_subject = defaultdict(list)
        for classified, own_traits, subject in zip(similar, traits, subjects, strict=True):
            members_by_subject[subject].append((classified, own_traits.subject))
        for subject, members in members_by_subject.items():
            yield _make_draft(subject, members)


def _find_traits(failures: Sequence[ClassifiedFailure]) -> list[Traits]:
    traits = []
    for failure, test, kind in failures:
        if kind.rule:
            # A comparison or a crash strikes anywhere, so its frame says nothing.
            traits.append(find_name_traits(test, failure))
        else:
            traits.append(find_assertion_traits(failure, test))
    if failures[0].kind.breaks_process:
        return _take_leaders_traits(failures, traits)
    return traits


def _take_leaders_traits(
    failures: Sequence[ClassifiedFailure], own_traits: list[Traits]
) -> list[Traits]:
    """Give each failure that follows a lost device the traits of the test that lost it."""
    traits_by_test = {}
    for (failure, _, _), own in zip(failures, own_traits, strict=True):
        traits_by_test[failure.suite_key, failure.id] = own
    traits = list(own_traits)
    for position, (failure, _, _) in enumerate(failures):
        if failure.follows:
            leader_traits = traits_by_test.get((failure.suite_key, failure.follows))
            traits[position] = leader_traits or find_name_traits(NodeId.parse(failure.follows))
    return traits


def _make_occurrences(
    failures: Sequence[ClassifiedFailure], all_traits: list[Traits]
) -> list[Occurrence]:
    # `test_cumsum` tests the same operator as its suite's `test_out_cumsum`.
    operators_by_test = {}
    for (failure, _, _), (subject, _, _) in zip(failures, all_traits, strict=True):
        if subject.basis == "operator" and not subject.within:
            operators_by_test[failure.suite, f"test_{subject.name}"] = subject

    occurrences = []
    for (failure, _, kind), traits in zip(failures, all_traits, strict=True):
        operator = operators_by_test.get((failure.suite, traits.subject.name))
        if operator:
            traits = traits._replace(subject=operator)
        occurrences.append(Occurrence(traits, failure.suite_key, kind.ids[0]))
    return occurrences


def _make_draft(subject: Subject, members: list[tuple[ClassifiedFailure, Subject]]) -> GroupDraft:
    """Make the group of one subject. Each member comes with the subject that it has alone."""
    group_kind = max((classified.kind for classified, _ in members), key=_rank_kind)
    failures = []
    for (failure, _, kind), own_subject in members:
        # A list that names the group must not excuse, say, NaN for a finite difference.
        shared_subject = own_subject
        if kind.base_id == group_kind.base_id:
            shared_subject = subject
        failure.ids = _add_subject_ids(kind.ids, kind.base_id, shared_subject, own_subject)
        failures.append(failure)
    group = group_kind.make_group(_make_id(group_kind.base_id, subject))
    return GroupDraft(group, failures, group_kind, subject)


def _rank_kind(kind: ErrorKind) -> tuple[int, int, str]:
    """Rank the widest family highest, so that an id stays while sizes change; then the worst."""
    grade = 0
    if kind.rule and kind.family:
        grade = kind.family.index(kind.rule.id)
    return len(kind.family), grade, kind.ids[0]


@lru_cache(maxsize=4096)
def _add_subject_ids(
    ids: tuple[str, ...], base_id: str, shared_subject: Subject, own_subject: Subject
) -> tuple[str, ...]:
    """Return the ids with those of the subjects. The narrowest, its own subject's, comes last."""
    own_id = _make_id(base_id, own_subject)
    wider_ids = dict.fromkeys((*ids, _make_id(base_id, shared_subject)))
    wider_ids.pop(own_id, None)
    return (*wider_ids, own_id)


def _make_id(base_id: str, subject: Subject) -> str:
    if subject.basis == "gpu":
        return base_id
    key = "\n".join((base_id, *subject))
    if is_unknown(base_id):
        return make_unknown_id(key)
    return f"{base_id}-{crc32(encode(key)):08x}"
