"""What triage found out about a failure, as flat fields: CSV's columns and JUnit's properties."""

from collections import defaultdict

from xputriage.model.causes import Failure, Group
from xputriage.model.history import History
from xputriage.model.problems import Problem
from xputriage.model.recheck import Recheck
from xputriage.model.report import Report
from xputriage.outputs.view import recheck_setting
from xputriage.support.text import format_count


def missing_data(report: Report) -> tuple[Problem, ...]:
    """Return the problems. An empty run is one too: a file with no rows would read as a pass."""
    if report.problems or report.totals.total:
        return report.problems
    return (Problem("run", "No test results were found."),)


def recheck_line(recheck: Recheck) -> str:
    """`shared-memory confirmed (ran on Arc A770): ...`."""
    setting = recheck_setting(recheck)
    said = f"{recheck.detail} {recheck.advice}\n{recheck.patch}"
    return f"{recheck.probe} {recheck.outcome} ({setting}): {said}".strip()


class Annotations:
    def __init__(self, report: Report) -> None:
        history = report.history or History(0)
        self._report = report
        self._causes = history.causes
        self._flips = {(test.id, test.suite, test.device, test.os): test for test in history.flips}
        self._rechecks: dict[str | None, list[tuple[tuple[str, ...], str]]] = defaultdict(list)
        for recheck in report.rechecks:
            self._rechecks[recheck.group].append((recheck.tests, recheck_line(recheck)))

    def of(self, group: Group, failure: Failure) -> dict[str, str]:
        """Return the fields that are not empty."""
        past = self._causes.get(group.id)
        test = self._flips.get(
            (failure.id, failure.suite, failure.device, self._report.get_suite(failure).os)
        )
        rechecks = self._rechecks.get(group.id, ())
        fields = {
            "status": failure.status,
            "cause": group.id,
            "category": group.category,
            "title": group.title,
            "evidence": failure.evidence or failure.message,
            "follows": failure.follows,
            "reason": failure.status_reason,
            "issue": failure.issue,
            "recheck": " / ".join(
                line for tests, line in rechecks if not tests or failure.id in tests
            ),
            "history": " ".join([past.summary, *past.links]) if past else "",
            "flips": f"{test.flips} in {format_count(test.runs, 'run')}" if test else "",
            "reproduce": failure.reproduce,
        }
        return {name: value for name, value in fields.items() if value}
