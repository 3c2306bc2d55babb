"""Writes one run to a history, under a digest that recognises the run if it comes again."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime, timezone
from typing import NamedTuple

from xputriage.history.encoding import make_storable, pack_errors, pack_slots
from xputriage.history.store import CODES, FOLLOW_ON, Appearance, RunRow, Store
from xputriage.model.causes import Error, Failure, Group
from xputriage.model.history import BranchRef
from xputriage.model.ids import NodeId, get_file
from xputriage.model.matching import match_scopes
from xputriage.model.platform import Platform
from xputriage.model.report import Report, ResultRef
from xputriage.model.results import PASSING, Outcome, Suite, Totals

# The key of `Suite.versions` that names the commit.
_COMMIT = "commit"

# Each test's slot, by its scope and name as this run spells them.
_Slots = dict[str, dict[str, int]]


class NewResult(NamedTuple):
    """A result that was just recorded, and the slots of the tests that the report is about."""

    id: int
    # By cause, the error in each failing slot.
    errors: dict[str, dict[int, Error]]
    # The ids of the failing tests, as this run spells them.
    failing: dict[int, str]
    # The tests that failed in the baseline and pass in this run.
    fixed: dict[int, ResultRef]
    slots: _Slots


def record_run(
    store: Store, report: Report, commit: str, branch_ref: BranchRef
) -> tuple[int, list[NewResult]]:
    """Record the run unless it is there, and return its number and its results."""
    run = _add_run(store, report, commit, branch_ref)
    # Folders are named anew every night, so the copies of a suite in several are merged.
    suites_by_place: dict[tuple[str, Platform], list[Suite]] = defaultdict(list)
    for suite in report.suites:
        platform = Platform(make_storable(suite.device), suite.os)
        suites_by_place[make_storable(suite.name), platform].append(suite)
    failures_by_suite = defaultdict(list)
    for group in report.groups:
        for failure in group.failures:
            failures_by_suite[failure.suite_key].append((group, failure))

    results = []
    # Those that name their system go first, or they would be taken for a result that names none.
    for (name, platform), suites in sorted(suites_by_place.items(), reverse=True):
        slots, codes = _encode_outcomes(store, name, suites)
        failures = []
        for suite in suites:
            failures += failures_by_suite[suite.key]
        errors, failing, follow_ons = _index_failures(failures, slots)
        for slot in follow_ons:
            codes[slot] = FOLLOW_ON
        totals = Totals.count(suites)
        result_id = store.add_result(
            run, name, platform, totals.total, totals.failed + totals.errors, bytes(codes)
        )
        store.add_versions(result_id, merge_versions(suite.versions for suite in suites))
        appearances = {cause: _pack_appearance(by_slot) for cause, by_slot in errors.items()}
        # A pull request leaves no mark on its base branch.
        store.set_appearances(result_id, appearances, update_titles=not branch_ref.base)
        fixed = _index_fixed_tests(report, suites[0], slots)
        results.append(NewResult(result_id, errors, failing, fixed, slots))
    return run, results


def _add_run(store: Store, report: Report, commit: str, branch_ref: BranchRef) -> int:
    lacks_results = any(problem.step != "known" for problem in report.problems)
    lacks_passes = any(suite.failures_only for suite in report.suites)
    is_complete = not (lacks_results or lacks_passes)
    commit = make_storable(commit or _find_commit(report))
    run = store.add_run(
        RunRow(_hash_run(report), commit, find_start_time(report), is_complete, branch_ref)
    )
    # The run may have been recorded before, without the log or the size that shows this.
    if is_complete and all(suite.shows_its_end for suite in report.suites):
        store.mark_finished(run)
    return run


def _encode_outcomes(store: Store, name: str, suites: Sequence[Suite]) -> tuple[_Slots, bytearray]:
    """Return each test's slot, and each slot's code. Of two outcomes, the greater code stands."""
    scopes: list[tuple[str, Mapping[str, Outcome]]] = []
    for suite in suites:
        scopes += suite.tests.items()
    # A module in which a test passed has passed, so that an import error has a last good run.
    imported_files = {
        get_file(scope) for scope, outcomes in scopes if not PASSING.isdisjoint(outcomes.values())
    }
    scopes += [(file, {"": "passed"}) for file in sorted(imported_files - {""})]

    stored_spellings = match_scopes((scope for scope, _ in scopes), store.load_scopes(name))
    stored_tests: dict[str, dict[str, Outcome]] = defaultdict(dict)
    for scope, outcomes in scopes:
        stored_tests[stored_spellings.get(scope, scope)].update(outcomes)
    stored_slots = store.assign_slots(name, stored_tests)

    last_slots = [max(by_name.values(), default=0) for by_name in stored_slots.values()]
    codes = bytearray(1 + max(last_slots, default=0))
    slots = {}
    for scope, outcomes in scopes:
        slot_by_name = stored_slots[stored_spellings.get(scope, scope)]
        slots[scope] = slot_by_name
        for test, outcome in outcomes.items():
            slot = slot_by_name[test]
            if CODES[outcome] > codes[slot]:
                codes[slot] = CODES[outcome]
    return slots, codes


def _index_failures(
    failures: Iterable[tuple[Group, Failure]], slots: _Slots
) -> tuple[dict[str, dict[int, Error]], dict[int, str], set[int]]:
    """Return `NewResult.errors` and `.failing`, and the slots that have only follow-on failures."""
    errors: dict[str, dict[int, Error]] = defaultdict(dict)
    failing = {}
    failed_by_itself = set()
    for group, failure in failures:
        scope, name = failure.test
        slot = slots[scope][name]
        errors[make_storable(group.id)][slot] = group.get_errors(failure)[0]
        failing[slot] = failure.id
        if not (failure.follows or failure.sick_card):
            failed_by_itself.add(slot)
    return errors, failing, failing.keys() - failed_by_itself


def _index_fixed_tests(report: Report, suite: Suite, slots: _Slots) -> dict[int, ResultRef]:
    if report.comparison is None:
        return {}
    fixed = {}
    for test in report.comparison.fixed:
        if test.suite == suite.name and test.device == suite.device:
            scope, name = NodeId.parse(test.id)
            if name in slots.get(scope, ()):
                fixed[slots[scope][name]] = test
    return fixed


def _pack_appearance(errors: Mapping[int, Error]) -> Appearance:
    first = next(iter(errors.values()))
    title = make_storable(first.title)
    return Appearance(first.category, title, pack_slots(errors), pack_errors(errors))


def _hash_run(report: Report) -> str:
    """Hash what the run did. Paths, file order, rules and the gate's verdict play no part.

    The digest is part of the stored format.
    """
    failures = sorted(
        (failure.suite, failure.device, failure.id, failure.message)
        for failure in report.failures()
    )
    suite_hashes = sorted(map(_hash_suite, report.suites))
    return _hash_json([suite_hashes, list(map(_hash_json, failures))])


def _hash_suite(suite: Suite) -> str:
    versions = merge_versions([suite.versions])
    tests = {scope: _hash_json(outcomes) for scope, outcomes in suite.tests.items()}
    return _hash_json([suite.name, suite.device, suite.started, versions, tests, suite.unnamed])


def _hash_json(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


def _find_commit(report: Report) -> str:
    """Return the commit that the suites name, unless they disagree."""
    commits = {suite.versions.get(_COMMIT, "") for suite in report.suites} - {""}
    if len(commits) != 1:
        return ""
    return commits.pop()


def merge_versions(all_versions: Iterable[Mapping[str, str]]) -> dict[str, str]:
    """Merge several suites' versions, less the commit. Where they disagree, all values stand."""
    values: dict[str, set[str]] = defaultdict(set)
    for versions in all_versions:
        for component, version in versions.items():
            if version and component != _COMMIT:
                values[component].add(version)
    return {component: " and ".join(sorted(values[component])) for component in sorted(values)}


def find_start_time(report: Report) -> str:
    """Return the earliest timestamp of the suites, or the present where they have none."""
    timestamps = [convert_to_utc(suite.started) for suite in report.suites]
    now = datetime.now(timezone.utc).isoformat(timespec="seconds")
    return min(filter(None, timestamps), default=now)


def convert_to_utc(stamp: str) -> str | None:
    """Rewrite an ISO 8601 time so that it sorts as text. A time with no zone is taken as UTC."""
    try:
        moment = datetime.fromisoformat(stamp.replace("Z", "+00:00"))
        moment = moment.replace(tzinfo=moment.tzinfo or timezone.utc).astimezone(timezone.utc)
    except (ValueError, OverflowError):
        return None
    return moment.isoformat(timespec="seconds")
