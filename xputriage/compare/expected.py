"""Keeps a loss in view from night to night.

A run that lost tests becomes the next night's baseline, and would lower the bar. So its report
records the loss as `Report.expected`, and the next comparison puts those tests back.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace

from xputriage.compare.suite_pairs import Pairing
from xputriage.model.ids import NodeId, get_file
from xputriage.model.matching import get_source_stem, is_same_suite
from xputriage.model.problems import Problem
from xputriage.model.report import Expected, Report
from xputriage.model.results import PASSING, Outcome, Suite, name_every_test

_Tests = dict[str, dict[str, Outcome]]


def list_gaps(report: Report) -> list[Problem]:
    """Return the problems that make a run's sizes too small."""
    # A flaw of the baseline's own baseline would otherwise be handed on for ever.
    return [
        problem
        for problem in report.problems
        if problem.step in ("input", "count", "baseline") and problem.kind != "unfit-baseline"
    ]


def record_loss(pairing: Pairing, lost: Iterable[NodeId]) -> Expected:
    """Return what to expect beyond the pairing's own results. `lost` are the tests it lacks."""
    if not pairing.after:
        return Expected(tuple(_strip_details(old) for old in pairing.before if old.size))
    if pairing.has_copies or not name_every_test(pairing.suites):
        return _record_whole_suites(pairing)
    if all(suite.shows_its_end for suite in pairing.after):
        lost = _drop_renamed_tests(pairing, lost)

    earlier = {test: outcome for old in pairing.before for test, outcome in old.results()}
    open_ended = tuple(file for old in pairing.before for file in old.open_ended)
    suites: list[Suite] = []
    for suite in pairing.after:
        carried = {
            test
            for test, outcome in suite.results()
            if outcome == "skipped" and earlier.get(test) in PASSING
        }
        # The first shard takes all that are absent; the next pairing follows them to theirs.
        if not suites:
            carried.update(lost)
        tests: _Tests = {}
        for test in sorted(carried):
            tests.setdefault(test.scope, {})[test.name] = earlier[test]
        suites.append(Suite(*suite.key, tests=tests, os=suite.os, open_ended=open_ended))
    return Expected(tuple(suites))


def _record_whole_suites(pairing: Pairing) -> Expected:
    """Expect the baseline's suites in place of ours, where no list of names says what is lost."""
    before, after = pairing.before, pairing.after
    if len(before) == len(after) == 1:
        before = (replace(before[0], name=after[0].name, folder=after[0].folder),)
    replaced = tuple(Suite(*suite.key, os=suite.os) for suite in after)
    return Expected(tuple(map(_strip_details, before)), replaced)


def _strip_details(suite: Suite) -> Suite:
    return replace(suite, classnames={}, versions={})


def _drop_renamed_tests(pairing: Pairing, lost: Iterable[NodeId]) -> list[NodeId]:
    """Expect no more tests of a class than it had, or each new name would raise the bar."""
    shrinkage = _count_by_scope(pairing.before) - _count_by_scope(pairing.after)
    kept = []
    for test in lost:
        if shrinkage[test.scope] > 0 or not test.name:
            shrinkage[test.scope] -= 1
            kept.append(test)
    return kept


def _count_by_scope(suites: Sequence[Suite]) -> Counter[str]:
    counts = Counter[str]()
    for suite in suites:
        for scope, outcomes in suite.tests.items():
            counts[scope] += len(outcomes.keys() - {""})
    return counts


def accept_losses(expected: Expected, suite_names: Collection[str]) -> Expected:
    """Stop expecting what these suites have lost."""
    return replace(
        expected,
        suites=tuple(suite for suite in expected.suites if suite.name not in suite_names),
        replaced=tuple(suite for suite in expected.replaced if suite.name not in suite_names),
        unread=tuple(path for path in expected.unread if get_source_stem(path) not in suite_names),
    )


def join_expected(parts: Iterable[Expected]) -> Expected:
    """Return all that any of the parts expects."""
    suites: list[Suite] = []
    replaced: list[Suite] = []
    reports: list[str] = []
    unread: list[str] = []
    for part in parts:
        suites += part.suites
        replaced += part.replaced
        reports += part.reports
        unread += part.unread
    return Expected(tuple(suites), tuple(replaced), tuple(reports), tuple(unread))


def merge_expected(saved: Sequence[Report]) -> Expected | None:
    """Join what several saved reports expect. None if none was counted against a baseline."""
    parts = list(filter(None, map(_read_expected, saved)))
    if not parts:
        return None
    return join_expected(parts)


def _read_expected(report: Report) -> Expected | None:
    if report.expected:
        return report.expected
    # A report of release ff12330 has no `expected`, but it lists the tests that it lacks.
    is_short = any(gap.step == "baseline" for gap in list_gaps(report))
    if not (is_short and report.comparison and report.comparison.missing):
        return None
    lost: dict[tuple[str, str], _Tests] = defaultdict(dict)
    for test in report.comparison.missing:
        scope, name = NodeId.parse(test.id)
        lost[test.suite, test.device].setdefault(scope, {})[name] = "passed"
    return Expected(tuple(Suite(name, device, tests=lost[name, device]) for name, device in lost))


def restore_lost_tests(suites: Sequence[Suite], expected: Expected) -> list[Suite]:
    """Return a run's suites as they would have been without its losses."""
    restored = []
    for suite in suites:
        if not any(is_same_suite(suite, replaced) for replaced in expected.replaced):
            restored.append(suite)
    for lost in expected.suites:
        for position, suite in enumerate(restored):
            if is_same_suite(suite, lost):
                restored[position] = _add_lost_tests(suite, lost)
                break
        else:
            restored.append(lost)
    return restored


def _add_lost_tests(suite: Suite, lost: Suite) -> Suite:
    lost_files = {get_file(scope) for scope in lost.tests}
    tests: _Tests = {}
    for scope, outcomes in suite.tests.items():
        tests[scope] = dict(outcomes)
        # A module that did not import stood for the tests that are put back.
        if scope in lost_files:
            tests[scope].pop("", None)
    for scope, outcomes in lost.tests.items():
        tests.setdefault(scope, {}).update(outcomes)
    return replace(suite, tests=tests, open_ended=lost.open_ended)
