"""Takes the blame off tests that passed alone, wherever a report would put it."""

from dataclasses import replace

from xputriage.model.causes import Failure, Group
from xputriage.model.report import Recheck, Report


def apply_rerun_findings(report: Report) -> Report:
    """No failure is excused by this, and doing it again changes nothing."""
    report = _with_right_kernels(report)
    # Of two findings on one test, the one that names a culprit stands.
    clearing = sorted((r for r in report.rechecks if r.clears), key=lambda r: bool(r.culprits))
    found = {(recheck.group, test): recheck for recheck in clearing for test in recheck.tests}
    if not found:
        return report
    cleared = {
        (failure.suite_key, failure.id): found[group.id, failure.id]
        for group in report.groups
        for failure in group.failures
        if (group.id, failure.id) in found
    }

    def corrected(failure: Failure) -> Failure:
        if (failure.suite_key, failure.follows) in cleared:
            failure = replace(failure, follows=None)
        own = cleared.get((failure.suite_key, failure.id))
        return replace(failure, reproduce=own.reproduce) if own and own.reproduce else failure

    def reworded(group: Group) -> Group:
        example = group.example
        after = replace(group, failures=tuple(map(corrected, group.failures)))
        finding = cleared.get((example.suite_key, example.id))
        if finding is None:
            return after
        if group.reproduce == example.reproduce:
            after = replace(after, reproduce=corrected(example).reproduce)
        step = _step(example, finding)
        if any(failure.follows == example.id for failure in group.failures):
            # Its rule's steps all start from the first test to fail.
            return replace(after, next=(step,)).replace_history_step(group.history_step)
        if not finding.culprits:
            return after
        others = (each for each in group.next if each not in (step, _step(example, None)))
        return replace(after, next=(step, *others)).replace_history_step(group.history_step)

    return replace(report, groups=tuple(map(reworded, report.groups)))


def _with_right_kernels(report: Report) -> Report:
    """A rule's steps hunt for a wrong kernel. They go once every test is shown to have none."""
    right = {
        (recheck.group, test)
        for recheck in report.rechecks
        if (recheck.probe, recheck.outcome) == ("accuracy", "refuted")
        and recheck.same_device is not False
        for test in recheck.tests
    }
    right -= {
        (recheck.group, test)
        for recheck in report.rechecks
        if recheck.probe == "accuracy" and recheck.outcome in ("confirmed", "inconclusive")
        for test in recheck.tests
    }

    def reworded(group: Group) -> Group:
        if not all((group.id, failure.id) in right for failure in group.failures):
            return group
        why = "The message suggests a wrong result, but against float64 each result is right."
        step = "Change the test, as the re-check says."
        title = "The check rejects right results" + f" for `{group.subject}`" * bool(group.subject)
        cleared = replace(group, title=title, why=why, next=(step,), owner="test")
        return cleared.replace_history_step(group.history_step)

    return replace(report, groups=tuple(map(reworded, report.groups))) if right else report


def _step(example: Failure, finding: Recheck | None) -> str:
    if finding and finding.culprits:
        return f"Start with {' and '.join(finding.culprits)}: {example.id} fails only after that."
    return f"{example.id} passes alone, so look at what ran before it: `xputriage bisect order`."
