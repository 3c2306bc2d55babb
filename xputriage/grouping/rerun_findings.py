"""Corrects a report's blame where a re-check has shown a test or a kernel to be innocent."""

from dataclasses import replace

from xputriage.model.causes import Failure, Group
from xputriage.model.report import Recheck, Report
from xputriage.model.results import SuiteKey

# The tests that passed alone, by suite and id, each with the re-check that showed it.
_ClearedTests = dict[tuple[SuiteKey, str | None], Recheck]


def apply_rerun_findings(report: Report) -> Report:
    """Return the report with what its re-checks found. This excuses no failure.

    Doing it again changes nothing.
    """
    groups = report.groups
    right_results = _find_right_results(report)
    if right_results:
        groups = tuple(_blame_check(group, right_results) for group in groups)
    cleared = _find_cleared_tests(report)
    if cleared:
        groups = tuple(_correct_group(group, cleared) for group in groups)
    return replace(report, groups=groups)


def _find_right_results(report: Report) -> set[tuple[str | None, str]]:
    """Return the tests, each after its group's id, whose results the accuracy probe found right."""
    right = set()
    doubtful = set()
    for recheck in report.rechecks:
        if recheck.probe != "accuracy":
            continue
        tests = {(recheck.group, test) for test in recheck.tests}
        if recheck.outcome == "refuted" and recheck.same_device is not False:
            right |= tests
        elif recheck.outcome in ("confirmed", "inconclusive"):
            doubtful |= tests
    return right - doubtful


def _blame_check(group: Group, right_results: set[tuple[str | None, str]]) -> Group:
    """Reword a group if all of its results are right: its rule's steps hunt for a wrong kernel."""
    if not all((group.id, failure.id) in right_results for failure in group.failures):
        return group
    title = "The check rejects right results"
    if group.subject:
        title += f" for `{group.subject}`"
    why = "The message suggests a wrong result, but against float64 each result is right."
    group = replace(group, title=title, why=why, owner="test")
    return group.replace_steps(["Change the test, as the re-check says."])


def _find_cleared_tests(report: Report) -> _ClearedTests:
    rechecks_by_test = {}
    # Of two findings on one test, the one that names a culprit comes last, and stands.
    for recheck in sorted(report.rechecks, key=lambda recheck: bool(recheck.culprits)):
        if recheck.clears:
            for test in recheck.tests:
                rechecks_by_test[recheck.group, test] = recheck
    if not rechecks_by_test:
        return {}
    cleared: _ClearedTests = {}
    for group in report.groups:
        for failure in group.failures:
            if (group.id, failure.id) in rechecks_by_test:
                cleared[failure.suite_key, failure.id] = rechecks_by_test[group.id, failure.id]
    return cleared


def _correct_group(group: Group, cleared: _ClearedTests) -> Group:
    example = group.example
    has_followers = any(failure.follows == example.id for failure in group.failures)
    failures = tuple(_correct_failure(failure, cleared) for failure in group.failures)
    group = replace(group, failures=failures)
    recheck = cleared.get((example.suite_key, example.id))
    if recheck is None:
        return group
    if recheck.reproduce and group.reproduce == example.reproduce:
        group = replace(group, reproduce=recheck.reproduce)

    search_step = (
        f"{example.id} passes alone, so look at what ran before it: `xputriage bisect order`."
    )
    step = search_step
    if recheck.culprits:
        step = f"Start with {' and '.join(recheck.culprits)}: {example.id} fails only after that."
    if has_followers:
        # Its rule's steps all start from the first test to fail.
        return group.replace_steps([step])
    if not recheck.culprits:
        return group
    other_steps = [other for other in group.next if other not in (step, search_step)]
    return group.replace_steps([step, *other_steps])


def _correct_failure(failure: Failure, cleared: _ClearedTests) -> Failure:
    if (failure.suite_key, failure.follows) in cleared:
        failure = replace(failure, follows=None)
    recheck = cleared.get((failure.suite_key, failure.id))
    if recheck and recheck.reproduce:
        failure = replace(failure, reproduce=recheck.reproduce)
    return failure
