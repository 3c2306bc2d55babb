"""A report's findings as flat text, for the files that other programs read."""

from collections import defaultdict

from xputriage.model.causes import Failure, Group
from xputriage.model.history import Flips, History
from xputriage.model.problems import Problem
from xputriage.model.report import Recheck, Report
from xputriage.outputs.recheck_view import describe_recheck_device
from xputriage.outputs.view import describe_cost
from xputriage.util.text import format_count


class FailureFields:
    """What triage found out about each failure: CSV's columns and JUnit's properties."""

    def __init__(self, report: Report) -> None:
        history = report.history or History(runs=0)
        self._report = report
        self._histories = history.causes
        self._flips = {(test.id, test.suite, test.device, test.os): test for test in history.flips}
        # By cause: the tests for which each re-check speaks, and its line.
        self._rechecks: dict[str | None, list[tuple[tuple[str, ...], str]]] = defaultdict(list)
        for recheck in report.rechecks:
            self._rechecks[recheck.group].append((recheck.tests, format_recheck_field(recheck)))

    def collect(self, group: Group, failure: Failure) -> dict[str, str]:
        """Return the failure's fields that are not empty."""
        rechecks = [
            line
            for tests, line in self._rechecks.get(group.id, ())
            if not tests or failure.id in tests
        ]
        fields = {
            "status": failure.status,
            "cause": group.id,
            "category": group.category,
            "title": group.title,
            "evidence": failure.evidence or failure.message,
            "follows": failure.follows,
            "reason": failure.status_reason,
            "issue": failure.issue,
            "recheck": " / ".join(rechecks),
            "history": self._format_history(group),
            "flips": self._format_flips(failure),
            "reproduce": failure.reproduce,
            "cost": describe_cost(self._report.get_blocked_tests(failure)),
            "kernel": failure.signature.kernel,
        }
        return {name: value for name, value in fields.items() if value}

    def get_flips(self, failure: Failure) -> Flips | None:
        """Return how often the failure's test has flipped, if the history lists it."""
        system = self._report.get_suite(failure).os
        return self._flips.get((failure.id, failure.suite, failure.device, system))

    def _format_history(self, group: Group) -> str:
        history = self._histories.get(group.id)
        if history is None:
            return ""
        return " ".join([history.summary, *history.links])

    def _format_flips(self, failure: Failure) -> str:
        test = self.get_flips(failure)
        if test is None:
            return ""
        return f"{test.flips} in {format_count(test.runs, 'run')}"


def format_recheck_field(recheck: Recheck) -> str:
    """Return `shared-memory confirmed (ran on Arc A770): ...`."""
    device = describe_recheck_device(recheck)
    details = f"{recheck.detail} {recheck.advice}\n{recheck.patch}"
    return f"{recheck.probe} {recheck.outcome} ({device}): {details}".strip()


def list_problems(report: Report) -> tuple[Problem, ...]:
    """Return the problems. An empty run is one too: a file with no rows would read as a pass."""
    if report.problems or report.totals.total:
        return report.problems
    return (Problem("run", "No test results were found."),)
