"""Writes one run to a store."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime, timezone
from typing import NamedTuple

from xputriage.history.store import (
    CODES,
    FOLLOW_ON,
    RunRow,
    Sighting,
    Store,
    pack_errors,
    pack_slots,
    storable,
)
from xputriage.model.causes import Error
from xputriage.model.history import BranchRef
from xputriage.model.ids import NodeId, get_file, match_scopes
from xputriage.model.platform import Platform
from xputriage.model.report import Report, ResultRef
from xputriage.model.results import PASSING, Outcome, Suite, Totals

# JOINED history.identity: What makes a run the same run: its results, time, commit and versions.

# The key of `Suite.versions` that names the commit.
_COMMIT = "commit"


def digest_of(report: Report) -> str:
    """Hash what the run did. Paths, file order, rules and the gate's verdict play no part."""
    failures = sorted((f.suite, f.device, f.id, f.message) for f in report.failures())
    return _hash([sorted(map(_suite_digest, report.suites)), [_hash(f) for f in failures]])


def _suite_digest(suite: Suite) -> str:
    versions = merge_versions([suite.versions])
    tests = {scope: _hash(outcomes) for scope, outcomes in suite.tests.items()}
    return _hash([suite.name, suite.device, suite.started, versions, tests, suite.unnamed])


def _hash(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


def commit_of(report: Report) -> str:
    """Return the commit that the reports name, unless they disagree."""
    commits = {suite.versions.get(_COMMIT, "") for suite in report.suites} - {""}
    return commits.pop() if len(commits) == 1 else ""


def merge_versions(parts: Iterable[Mapping[str, str]]) -> dict[str, str]:
    """Join several suites' versions, less the commit. Where they disagree, all values stand."""
    values: dict[str, set[str]] = defaultdict(set)
    for part in parts:
        for component, version in part.items():
            if version and component != _COMMIT:
                values[component].add(version)
    return {component: " and ".join(sorted(values[component])) for component in sorted(values)}


def started_at(report: Report) -> str:
    """Return the earliest timestamp in the reports, or the present where they have none."""
    stamps = filter(None, (convert_to_utc(suite.started) for suite in report.suites))
    return min(stamps, default=datetime.now(timezone.utc).isoformat(timespec="seconds"))


def convert_to_utc(stamp: str) -> str | None:
    """Rewrite an ISO 8601 time so that it sorts as text. A time with no zone is taken as UTC."""
    try:
        moment = datetime.fromisoformat(stamp.replace("Z", "+00:00"))
        moment = moment.replace(tzinfo=moment.tzinfo or timezone.utc).astimezone(timezone.utc)
    except (ValueError, OverflowError):
        return None
    return moment.isoformat(timespec="seconds")


# JOINED history.record: Writes one run to a store.


class Recorded(NamedTuple):
    """What went into one result. Folders are named anew every night, so they are merged."""

    result: int
    # By group id, the error in each failing slot.
    errors: dict[str, dict[int, Error]]
    # The failing tests, as this run spells them.
    tests: dict[int, str]
    # The tests that failed in the baseline and pass now.
    fixed: dict[int, ResultRef]


def record(
    store: Store, report: Report, commit: str, line: BranchRef
) -> tuple[int, list[Recorded]]:
    """Return the run's number too."""
    complete = all(problem.step == "known" for problem in report.problems) and not any(
        suite.failures_only for suite in report.suites
    )
    commit = storable(commit or commit_of(report))
    run = store.add_run(RunRow(digest_of(report), commit, started_at(report), complete, line))
    # The run may have been recorded before, without the log or the size that shows this.
    if complete and all(suite.shows_its_end for suite in report.suites):
        store.mark_finished(run)
    places: dict[tuple[str, Platform], list[Suite]] = defaultdict(list)
    for suite in report.suites:
        places[storable(suite.name), Platform(storable(suite.device), suite.os)].append(suite)
    failures = defaultdict(list)
    for group in report.groups:
        for failure in group.failures:
            failures[failure.suite_key].append((group, failure))
    recorded = []
    # Those that name their system first, lest they be taken for a result that names none.
    for (name, platform), suites in sorted(places.items(), reverse=True):
        failing = [pair for suite in suites for pair in failures[suite.key]]
        slots, codes = _outcomes(store, name, suites)
        errors: dict[str, dict[int, Error]] = defaultdict(dict)
        tests, own = {}, set()
        for group, failure in failing:
            scope, test = failure.test
            slot = slots[scope][test]
            errors[storable(group.id)][slot], tests[slot] = group.get_errors(failure)[0], failure.id
            if not (failure.follows or failure.sick_card):
                own.add(slot)
        for slot in tests.keys() - own:
            codes[slot] = FOLLOW_ON
        totals = Totals.of(suites)
        counts = totals.total, totals.failed + totals.errors
        result = store.add_result(run, name, platform, *counts, bytes(codes))
        store.add_versions(result, merge_versions(suite.versions for suite in suites))
        sightings = {cause: _sighting(each) for cause, each in errors.items()}
        store.set_sightings(result, sightings, retitle=not line.base)
        fixed = {
            slots[own_id.scope][own_id.name]: ref
            for ref in (report.comparison.fixed if report.comparison else ())
            if (ref.suite, ref.device) == suites[0].key[:2]
            and (own_id := NodeId.parse(ref.id)).name in slots.get(own_id.scope, ())
        }
        recorded.append(Recorded(result, errors, tests, fixed))
    return run, recorded


def _sighting(errors: Mapping[int, Error]) -> Sighting:
    first = next(iter(errors.values()))
    return Sighting(first.category, storable(first.title), pack_slots(errors), pack_errors(errors))


def _outcomes(
    store: Store, name: str, suites: Sequence[Suite]
) -> tuple[dict[str, dict[str, int]], bytearray]:
    """Return each test's slot, and each slot's code. Of two results, the greater code stands."""
    parts = [pair for suite in suites for pair in suite.tests.items()]
    # A module in which a test passed has passed, so that an import error has a last good run.
    imported = {get_file(scope) for scope, names in parts if not PASSING.isdisjoint(names.values())}
    parts += [(file, {"": "passed"}) for file in sorted(imported - {""})]
    stored = match_scopes((scope for scope, _ in parts), store.scopes(name))
    tests: dict[str, dict[str, Outcome]] = defaultdict(dict)
    for scope, outcomes in parts:
        tests[stored.get(scope, scope)].update(outcomes)
    found = store.slots(name, tests)
    slots = {scope: found[stored.get(scope, scope)] for scope, _ in parts}
    codes = bytearray(
        1 + max((max(each.values(), default=0) for each in found.values()), default=0)
    )
    for scope, outcomes in parts:
        of_scope = slots[scope]
        for test, outcome in outcomes.items():
            if CODES[outcome] > codes[slot := of_scope[test]]:
                codes[slot] = CODES[outcome]
    return slots, codes
