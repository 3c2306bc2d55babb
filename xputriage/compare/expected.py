"""Keeps a loss in view: a report carries what it lacks, and the next comparison expects it."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace

from xputriage.compare.suite_pairs import Pairing
from xputriage.model.ids import NodeId, get_file
from xputriage.model.problems import Problem
from xputriage.model.report import Expected, Report
from xputriage.model.results import PASSING, Outcome, Suite

_Tests = dict[str, dict[str, Outcome]]


def gaps_in(report: Report) -> list[Problem]:
    """Return the problems that make a run's sizes too small."""
    # A flaw of the baseline's own baseline would otherwise be handed on for ever.
    steps = "input", "count", "baseline"
    return [p for p in report.problems if p.step in steps and p.kind != "unfit-baseline"]


def merge_expected(saved: Sequence[Report]) -> Expected | None:
    """Join what several saved reports expect."""
    parts = [part for part in map(_expected_by, saved) if part]
    if not parts:
        return None
    return Expected(
        tuple(suite for part in parts for suite in part.suites),
        tuple(suite for part in parts for suite in part.replaced),
        tuple(path for part in parts for path in part.reports),
        tuple(path for part in parts for path in part.unread),
    )


def _expected_by(report: Report) -> Expected | None:
    """A report of release ff12330 has no `expected`, but it lists the tests that it lacks."""
    is_short = any(problem.step == "baseline" for problem in gaps_in(report))
    if report.expected or not (is_short and report.comparison):
        return report.expected
    lost: dict[tuple[str, str], _Tests] = defaultdict(dict)
    for test in report.comparison.missing:
        scope, name = NodeId.parse(test.id)
        lost[test.suite, test.device].setdefault(scope, {})[name] = "passed"
    suites = tuple(Suite(*place, tests=tests) for place, tests in lost.items())
    return Expected(suites) if suites else None


def without_suites(expected: Expected, names: Collection[str]) -> Expected:
    return replace(
        expected,
        suites=tuple(suite for suite in expected.suites if suite.name not in names),
        replaced=tuple(suite for suite in expected.replaced if suite.name not in names),
    )


def with_lost_tests(suites: Sequence[Suite], expected: Expected) -> list[Suite]:
    """Return a run's suites as they would have been without its losses."""
    whole = [s for s in suites if not any(_is_same(s, other) for other in expected.replaced)]
    for lost in expected.suites:
        at = next((at for at, suite in enumerate(whole) if _is_same(suite, lost)), None)
        if at is None:
            whole.append(lost)
        else:
            whole[at] = _joined(whole[at], lost)
    return whole


def _is_same(one: Suite, other: Suite) -> bool:
    # `--device` may have named the card since.
    return (one.name, one.folder) == (other.name, other.folder) and one.platform.fits(
        other.platform
    )


def _joined(suite: Suite, lost: Suite) -> Suite:
    files = {get_file(scope) for scope in lost.tests}
    tests: _Tests = {}
    for scope, outcomes in suite.tests.items():
        tests[scope] = dict(outcomes)
        # A module that did not import stood for the tests that now come back.
        if scope in files:
            tests[scope].pop("", None)
    for scope, outcomes in lost.tests.items():
        tests.setdefault(scope, {}).update(outcomes)
    return replace(suite, tests=tests, open_ended=lost.open_ended)


def loss_of(pairing: Pairing, lost: Iterable[NodeId]) -> Expected:
    """Return what to expect beyond the pairing's own results. `lost` are the tests it lacks."""
    before, after = pairing.before, pairing.after
    if not after:
        return Expected(tuple(_compact(old) for old in before if old.size))
    if pairing.has_copies or not all(suite.names_every_test for suite in pairing.suites):
        # No list of names says what is lacking here.
        if len(before) == len(after) == 1:
            before = (replace(before[0], name=after[0].name, folder=after[0].folder),)
        replaced = tuple(Suite(*suite.key, os=suite.os) for suite in after)
        return Expected(tuple(map(_compact, before)), replaced)
    if all(suite.shows_its_end for suite in after):
        lost = _without_renamed(pairing, lost)
    wanted = set(lost)
    earlier = {test: outcome for old in before for test, outcome in old.results()}
    open_ended = tuple(file for old in before for file in old.open_ended)
    suites = []
    for suite in after:
        skipped = {test for test, outcome in suite.results() if outcome == "skipped"}
        tests: _Tests = defaultdict(dict)
        for test in sorted(wanted | {test for test in skipped if earlier.get(test) in PASSING}):
            tests[test.scope][test.name] = earlier[test]
        suites.append(Suite(*suite.key, tests=dict(tests), os=suite.os, open_ended=open_ended))
        # The first shard takes all that are absent; the next pairing follows them to theirs.
        wanted = set()
    return Expected(tuple(suites))


def _without_renamed(pairing: Pairing, lost: Iterable[NodeId]) -> list[NodeId]:
    """Expect no more tests of a class than it had, or each new name would raise the bar."""
    room = _count_by_scope(pairing.before) - _count_by_scope(pairing.after)
    kept = []
    for test in lost:
        if room[test.scope] > 0 or not test.name:
            room[test.scope] -= 1
            kept.append(test)
    return kept


def _count_by_scope(suites: Sequence[Suite]) -> Counter[str]:
    counts = Counter[str]()
    for suite in suites:
        for scope, outcomes in suite.tests.items():
            counts[scope] += len(outcomes.keys() - {""})
    return counts


def _compact(suite: Suite) -> Suite:
    return replace(suite, classnames={}, versions={})
