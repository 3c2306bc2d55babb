"""Merges failures into causes by the components that they share, where `scoring` is for it.

Each step proposes merges. The failures keep their own ids whatever they are merged with.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import takewhile
from typing import NamedTuple, TypeVar

from xputriage.grouping import scoring
from xputriage.grouping.describe import GroupDraft
from xputriage.grouping.error_kinds import ErrorKind
from xputriage.grouping.identity import (
    WRONG_RESULTS,
    ClassifiedFailure,
    add_subject_id,
    make_cause_id,
)
from xputriage.grouping.neighbours import find_clusters
from xputriage.grouping.scoring import (
    UNCONTESTED,
    ExecutedTests,
    Rates,
    estimate_rates,
    score_broken_value,
)
from xputriage.grouping.subjects import (
    Subject,
    Traits,
    find_failed_launch,
    find_name_traits,
    make_kernel_subject,
    make_line_subject,
)
from xputriage.model.ids import NodeId
from xputriage.model.kernels import Launch
from xputriage.model.results import Suite, SuiteKey

_MAX_NAME_WORDS = 20
_QUOTED = re.compile(r"'[^']*'")

_Item = TypeVar("_Item")
_Key = TypeVar("_Key", bound=Hashable)


class _Cause(NamedTuple):
    """Failures that have been put together so far."""

    id: str
    kind: ErrorKind
    subject: Subject | None
    members: list[ClassifiedFailure]
    # As in `GroupDraft`.
    is_mixed: bool = False
    shared_words: tuple[str, ...] = ()


def merge_failures(
    failures: Iterable[ClassifiedFailure], suites: Sequence[Suite]
) -> Iterator[GroupDraft]:
    """Yield a group for each cause. The failures' `ids` are completed in place."""
    executed = ExecutedTests(suites)
    causes: list[_Cause] = []
    for similar in _sort_by(failures, lambda classified: classified.error).values():
        causes += _merge_by_broad_components(similar, executed)
    causes = _merge_by_line(causes)
    causes = _merge_neighbours(causes, executed)
    causes = _regroup_by_kernel(causes)
    # A cause that is put down to a GPU or a wording has the id of its kind, as another may.
    for namesakes in _sort_by(causes, lambda cause: cause.id).values():
        first = max(namesakes, key=lambda cause: bool(cause.subject))
        members = [member.failure for cause in namesakes for member in cause.members]
        group = first.kind.make_group(first.id)
        yield GroupDraft(
            group, members, first.kind, first.subject, first.is_mixed, first.shared_words
        )


def _sort_by(items: Iterable[_Item], get_key: Callable[[_Item], _Key]) -> dict[_Key, list[_Item]]:
    items_by_key = defaultdict(list)
    for item in items:
        items_by_key[get_key(item)].append(item)
    return items_by_key


# Broad components: a dtype, a test function that runs for every operator, a GPU, or a wording


def _merge_by_broad_components(
    failures: Sequence[ClassifiedFailure], executed: ExecutedTests
) -> Iterator[_Cause]:
    """Yield the causes among the failures with one error."""
    subjects = [classified.subject for classified in failures]
    with_traits = [position for position, each in enumerate(failures) if each.traits]
    shared = _choose_shared_subjects([failures[position] for position in with_traits], executed)
    if failures[0].kind.is_known_by_words:
        subjects = _merge_by_wording(failures)

    shared_by_position = dict(zip(with_traits, shared, strict=True))
    for position, subject in shared_by_position.items():
        own = subjects[position]
        if subject and own and own.basis != "line":
            subjects[position] = subject
    for subject, positions in _sort_by(range(len(failures)), subjects.__getitem__).items():
        kind = max((failures[position].kind for position in positions), key=_rank_kind)
        for position in positions:
            shared_subject = shared_by_position.get(position)
            # A list that names the group must not excuse, say, NaN for a finite difference.
            if shared_subject and failures[position].kind.base_id == kind.base_id:
                _add_shared_id(failures[position], shared_subject)
        cause_id = kind.ids[-1]
        if subject:
            cause_id = make_cause_id(kind.base_id, subject)
        yield _Cause(cause_id, kind, subject, [failures[position] for position in positions])


def _merge_by_wording(failures: Sequence[ClassifiedFailure]) -> list[Subject | None]:
    """Return the subjects of failures that have the same words."""
    subjects = [classified.subject for classified in failures]
    lines = set(subjects)
    if score_broken_value(len(lines), UNCONTESTED) > 0:
        return [Subject("wording", "")] * len(failures)
    # The line of a test only sets them apart from others. Alone, they are known by their words.
    if len(lines) == 1 and not failures[0].failure.signature.own_frame:
        return [None] * len(failures)
    return subjects


def _add_shared_id(classified: ClassifiedFailure, subject: Subject) -> None:
    ids = classified.failure.ids
    shared_id = make_cause_id(classified.kind.base_id, subject)
    if shared_id not in ids:
        classified.failure.ids = (*ids[:-1], shared_id, ids[-1])


def _rank_kind(kind: ErrorKind) -> tuple[int, int, str]:
    """Rank the widest family highest, so that an id stays while sizes change; then the worst."""
    grade = 0
    if kind.rule and kind.family:
        grade = kind.family.index(kind.rule.id)
    return len(kind.family), grade, kind.ids[0]


def _choose_shared_subjects(
    failures: Sequence[ClassifiedFailure], executed: ExecutedTests
) -> list[Subject | None]:
    """Return for each failure the subject that it shares with others, if any."""
    if not failures:
        return []
    own_traits = [classified.traits for classified in failures if classified.traits]
    breaks_process = failures[0].kind.breaks_process
    traits = own_traits
    if breaks_process:
        traits = _take_leaders_traits(failures, traits)
    traits = _join_operators_tests(failures, traits)
    shared: dict[int, Subject] = {}
    # After a lost device, the order of the tests decides what fails.
    if not breaks_process:
        shared = _blame_traits(traits, executed)

    unblamed = (position for position in range(len(failures)) if position not in shared)
    for suite, positions in _sort_by(unblamed, lambda at: failures[at].failure.suite_key).items():
        ran = executed.count_suite(suite)
        rates = None
        if breaks_process:
            rates = UNCONTESTED
        elif ran:
            rates = Rates(min(len(positions) / ran, 1), scoring.SOUND_GPU_RATE)
        if score_broken_value(len({traits[at].subject for at in positions}), rates) > 0:
            shared.update(dict.fromkeys(positions, Subject("gpu", "")))

    for position, (own, taken) in enumerate(zip(own_traits, traits, strict=True)):
        if own.subject != taken.subject:
            shared.setdefault(position, taken.subject)
            if breaks_process:
                _take_leaders_id(failures[position], taken.subject)
    return list(map(shared.get, range(len(failures))))


def _take_leaders_id(classified: ClassifiedFailure, leader: Subject) -> None:
    """Name a follow-on failure after the test that lost the device, and not after its own."""
    failure = classified.failure
    failure.ids = add_subject_id(failure.ids[:-1], classified.kind.base_id, leader)


def _take_leaders_traits(
    failures: Sequence[ClassifiedFailure], own_traits: list[Traits]
) -> list[Traits]:
    """Give each failure that follows a lost device the traits of the test that lost it."""
    traits_by_test = {}
    for classified, own in zip(failures, own_traits, strict=True):
        traits_by_test[classified.failure.suite_key, classified.failure.id] = own
    traits = list(own_traits)
    for position, (failure, *_) in enumerate(failures):
        if failure.follows:
            leader_traits = traits_by_test.get((failure.suite_key, failure.follows))
            traits[position] = leader_traits or find_name_traits(NodeId.parse(failure.follows))
    return traits


def _join_operators_tests(
    failures: Sequence[ClassifiedFailure], all_traits: list[Traits]
) -> list[Traits]:
    """Give `test_cumsum` the subject of its suite's `test_out_cumsum`."""
    operators_by_test = {}
    for classified, (subject, *_) in zip(failures, all_traits, strict=True):
        if subject.basis == "operator" and not subject.within:
            operators_by_test[classified.failure.suite, f"test_{subject.name}"] = subject
    joined = []
    for classified, traits in zip(failures, all_traits, strict=True):
        operator = operators_by_test.get((classified.failure.suite, traits.subject.name))
        if operator:
            traits = traits._replace(subject=operator)
        joined.append(traits)
    return joined


def _blame_traits(all_traits: Sequence[Traits], executed: ExecutedTests) -> dict[int, Subject]:
    """Map the positions of the failures that a dtype or a test function explains to that."""
    proposals = defaultdict(list)
    for position, traits in enumerate(all_traits):
        if traits.dtype:
            proposals[Subject("dtype", traits.dtype)].append(position)
        if traits.function:
            proposals[Subject("function", traits.function)].append(position)
    failed = Counter[str]()
    for shared, positions in proposals.items():
        failed[shared.basis] += len(positions)

    def score(shared: Subject, positions: list[int], taken: int) -> float:
        subjects = len({all_traits[position].subject for position in positions})
        # Too few whatever passed, which saves counting that.
        if score_broken_value(subjects, UNCONTESTED) <= 0:
            return 0
        ran, all_ran = executed.count_trait(shared.basis, shared.name)
        rates = estimate_rates(subjects, len(positions), ran, failed[shared.basis] - taken, all_ran)
        return score_broken_value(subjects, rates)

    # The best proposal takes its failures first, so that a dtype is not blamed for a function.
    blamed: dict[int, Subject] = {}
    for shared in sorted(proposals, key=lambda each: (-score(each, proposals[each], 0), each)):
        free = [position for position in proposals[shared] if position not in blamed]
        if score(shared, free, len(blamed)) > 0:
            blamed.update(dict.fromkeys(free, shared))
    broken = set(blamed.values())
    # A test that fails with more sound values than broken ones has a bug of its own.
    balance = Counter[tuple[str, Traits]]()
    for shared, positions in proposals.items():
        weight = -1
        if shared in broken:
            weight = 1
        unexplained = (at for at in positions if blamed.get(at, shared) == shared)
        for test in {_leave_out(all_traits[at], shared) for at in unexplained}:
            balance[test] += weight
    return {
        position: shared
        for position, shared in blamed.items()
        if balance[_leave_out(all_traits[position], shared)] >= 0
    }


def _leave_out(traits: Traits, shared: Subject) -> tuple[str, Traits]:
    """Return what a test is apart from its dtype, or apart from its function."""
    if shared.basis == "dtype":
        return shared.basis, traits._replace(dtype="")
    return shared.basis, traits._replace(function="")


# Narrow components: a line, a kernel, and where the tests are


def _join(causes: Sequence[_Cause], subject: Subject) -> _Cause:
    """Return one cause for several. It has the id of the largest, which a newcomer seldom is."""
    largest = max(causes, key=lambda cause: (len(cause.members), cause.id))
    members = [member for cause in causes for member in cause.members]
    counts = Counter(_get_wording(member.kind) for member in members)
    kind = largest.kind
    if 2 * counts[_get_wording(kind)] <= len(members):
        # No rule's explanation is true of most of them.
        kind = ErrorKind(kind.ids, kind.evidence, {}, kind.base_id)
    return _Cause(largest.id, kind, subject, members, is_mixed=len(counts) > 1)


def _get_wording(kind: ErrorKind) -> str:
    """Return what is the same for the kinds that one title can describe."""
    if not kind.rule or kind.rule.general:
        return kind.base_id
    if kind.rule.wrong_result:
        return WRONG_RESULTS
    return kind.rule.id


def _merge_by_line(causes: Iterable[_Cause]) -> list[_Cause]:
    """Merge the causes of which one line raised every error, whatever its words."""
    merged = []
    for line, alike in _sort_by(causes, _find_common_line).items():
        frame = alike[0].members[0].failure.signature.own_frame
        if line and frame and len(alike) > 1:
            merged.append(_join(alike, make_line_subject(frame)))
        else:
            merged += alike
    return merged


def _find_common_line(cause: _Cause) -> Hashable:
    """Return what all of a cause's failures have of one line, or None if they have no one line."""
    if not cause.kind.is_ordinary:
        return None
    lines = set()
    for member in cause.members:
        signature = member.failure.signature
        own = signature.own_frame
        if not (own and own.statement):
            return None
        last = signature.frames[-1]
        # Errors pass through a line that raises a text which it was given, or that calls native
        # code for any project. Those must start alike.
        has_own_words = "'" in last.statement or '"' in last.statement or last.statement[-1:] == "("
        passes_errors = last.role == "installed" and not last.raises
        start = ""
        if passes_errors or signature.raised_at or (last.raises and not has_own_words):
            start = " ".join(_QUOTED.sub("", signature.template).split(" ", 3)[:3])
        # A generator on the line has a frame with no name.
        last_key = last != own and last.key
        lines.add((signature.exception, own.key[0], own.line, own.statement, last_key, start))
        if len(lines) > 1:
            return None
    return lines.pop()


def _regroup_by_kernel(causes: Iterable[_Cause]) -> list[_Cause]:
    """Make one cause of each error in each Triton kernel that is known to have failed."""
    regrouped = []
    by_kernel = defaultdict(list)
    for cause in causes:
        for location, part in _split_by_kernel(cause):
            if part.subject and part.subject.basis == "kernel":
                errors = frozenset(member.error for member in part.members)
                by_kernel[part.subject, location, errors].append(part)
            else:
                regrouped.append(part)
    return regrouped + [_join(parts, subject) for (subject, *_), parts in by_kernel.items()]


def _split_by_kernel(cause: _Cause) -> Iterator[tuple[str, _Cause]]:
    """Yield a cause's part for each kernel, after that kernel's location."""
    launches = _name_kernels(cause.members)
    if not launches:
        yield "", cause
        return
    members_by_kernel = defaultdict(list)
    for member in cause.members:
        failure = member.failure
        launch = launches.get((failure.suite_key, failure.follows or failure.id))
        kernel = launch and (make_kernel_subject(launch), launch.location)
        members_by_kernel[kernel].append(member)
    # What strikes many kernels alike is the compiler's or the GPU's, and none of theirs.
    is_spread = cause.subject and cause.subject.is_shared and len(members_by_kernel) > 1
    if is_spread or score_broken_value(len(members_by_kernel), UNCONTESTED) > 0:
        yield "", cause
        return
    for kernel, members in members_by_kernel.items():
        kind = max((member.kind for member in members), key=_rank_kind)
        is_mixed = len({_get_wording(member.kind) for member in members}) > 1
        part = cause._replace(kind=kind, members=members, is_mixed=is_mixed)
        if not kernel:
            yield "", part
            continue
        subject, location = kernel
        # A cause that stays whole keeps the id that it has without launches.
        if len(members_by_kernel) > 1:
            part = part._replace(id=make_cause_id(kind.base_id, subject))
            for member in members:
                # The first and the last id keep their meanings.
                first, *others = member.failure.ids
                member.failure.ids = (first, part.id, *(others or [first]))
        yield location, part._replace(subject=subject)


def _name_kernels(members: Iterable[ClassifiedFailure]) -> dict[tuple[SuiteKey, str], Launch]:
    """Name the failed kernels in the signatures. Return their launches, by suite and test."""
    launches = {}
    for member in members:
        failure = member.failure
        launch = failure.kernels and find_failed_launch(failure, member.kind.rule)
        # The message may name another.
        if launch and failure.signature.kernel in ("", launch.name):
            failure.signature = replace(failure.signature, kernel=launch.name)
            launches[failure.suite_key, failure.id] = launch
    return launches


def _merge_neighbours(causes: Sequence[_Cause], executed: ExecutedTests) -> list[_Cause]:
    """Merge the causes whose tests are alike, where no operator or device is to blame."""
    by_choice = _sort_by(causes, _may_have_neighbours)
    merged, candidates = by_choice[False], by_choice[True]
    for cluster in find_clusters([cause.members for cause in candidates], executed):
        alike = [candidates[position] for position in cluster.positions]
        if len(alike) > 1:
            joined = _join(alike, _name_tests(alike))
            merged.append(joined._replace(shared_words=cluster.shared_words))
        else:
            merged += alike
    return merged


def _may_have_neighbours(cause: _Cause) -> bool:
    rule = cause.kind.rule
    if not (cause.kind.is_ordinary or (rule and rule.wrong_result)):
        return False
    if cause.subject and cause.subject.basis not in ("test", "line"):
        return False
    # Every operator's tests have one source, so theirs are alike whatever fails them.
    signatures = (member.failure.signature for member in cause.members)
    return all(signature.frames and not signature.operator for signature in signatures)


def _name_tests(causes: Sequence[_Cause]) -> Subject:
    """Name tests by their function, words of their names, or their class, file or folder."""
    members = [member for cause in causes for member in cause.members]
    functions = {member.failure.signature.test_function for member in members}
    if len(functions) == 1:
        # Two classes or files may each have a test of that name.
        if len({member.test.scope for member in members}) > 1:
            return Subject("tests", functions.pop())
        return Subject("test", functions.pop())
    words = _find_common_start(function.split("_") for function in functions)
    if len(words) > 1:
        return Subject("tests", f"{'_'.join(words)}*")
    phrase = _find_common_phrase(functions)
    if phrase:
        return Subject("tests", f"test_*{phrase}*")
    path = _find_common_start(re.split("/|::", member.test.scope) for member in members)
    if any(name.endswith(".py") for name in path):
        return Subject("tests", path[-1])
    return Subject("tests", "/".join([*path[-1:], "test_*"]))


def _find_common_phrase(functions: set[str]) -> str:
    """Return the longest run of two or more words that all the names have, or nothing."""
    words = min(functions).split("_")[1:_MAX_NAME_WORDS]
    for length in range(len(words), 1, -1):
        for start in range(len(words) - length + 1):
            phrase = "_".join(words[start : start + length])
            if all(f"_{phrase}_" in f"{function}_" for function in functions):
                return phrase
    return ""


def _find_common_start(sequences: Iterable[Sequence[str]]) -> list[str]:
    columns = zip(*sequences, strict=False)
    return [column[0] for column in takewhile(lambda column: len(set(column)) == 1, columns)]
