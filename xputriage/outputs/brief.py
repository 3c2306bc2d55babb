"""The brief: JSON for programs, of at most 32 KiB for any run.

Parts are added in order of urgency while they fit, and `left_out` counts the others. Prose is cut.
What a program would run or look up, such as a command or an id, is exact or absent.
"""

import json
import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict
from itertools import islice
from typing import Any, TextIO

from xputriage.model.causes import STATUS_ORDER, Fact, Group, Status
from xputriage.model.kernels import Launch
from xputriage.model.problems import Problem
from xputriage.model.report import Comparison, Report
from xputriage.outputs.platform_summary import describe_platforms, describe_reference
from xputriage.outputs.recheck_view import RecheckView
from xputriage.outputs.source_lines import drop_runner_frames
from xputriage.outputs.view import CauseView, ReportView
from xputriage.util.text import escape_workflow_commands_in_json, fit_on_line, shorten
from xputriage.version import __version__

# Adding a key does not change it.
BRIEF_VERSION = 1
SIZE_LIMIT = 32 * 1024

# These are in bytes of JSON. The first is kept for the lists' keys, and for `left_out`.
_RESERVED = 1000
_ROOM_FOR_PROBLEMS = 4000
_ROOM_FOR_WARNINGS = 1600
_ROOM_FOR_TESTS = 800
# While other causes are waiting, this much is kept to name them in short.
_ROOM_FOR_SHORT_CAUSES = 8000
_LONGEST_NAME = 600
_LONGEST_COMMAND = 4000
_LONGEST_TRACEBACK = 6000
_LONGEST_OUTPUT = 2000
_MOST_ITEMS = 20

_Data = dict[str, Any]


def write(report: Report, out: TextIO) -> None:
    """Write the brief. It has each cause's detail where `--group` chose the causes."""
    out.write(_encode(_BriefWriter(report).build()) + "\n")


class _BriefWriter:
    def __init__(self, report: Report) -> None:
        self._report = report
        self._room = SIZE_LIMIT - _RESERVED
        self._left_out = Counter[str]()

    def build(self) -> _Data:
        report = self._report
        brief: _Data = {
            "brief_version": BRIEF_VERSION,
            "xputriage": __version__,
            "verdict": report.verdict,
            "headline": ReportView(report).headline,
            "totals": asdict(report.totals),
            "counts": {status: report.statuses[status] for status in STATUS_ORDER},
            "culprit": _keep_exact(report.culprit or "", _LONGEST_NAME),
        }
        self._reserve(brief)
        brief["problems"] = self._take_problems("problems", report.problems, _ROOM_FOR_PROBLEMS)
        # The causes stand here, but take what room the short lists leave.
        brief["causes"] = []
        comparison = report.comparison or Comparison()
        lists = {
            "now_skipped": report.now_skipped,
            "gone": comparison.gone,
            "fixed": comparison.fixed,
        }
        for name, tests in lists.items():
            ids = list(dict.fromkeys(test.id for test in tests))
            brief[name] = self._take(name, ids, len(ids), _ROOM_FOR_TESTS)
        added = report.added_tests
        brief["added_tests"] = self._take(
            "added_tests", map(asdict, added), len(added), _ROOM_FOR_TESTS
        )
        checks = [_describe_recheck(RecheckView(each)) for each in report.get_rechecks(None)]
        brief["rechecks"] = self._take("rechecks", checks, len(checks), _ROOM_FOR_PROBLEMS)
        brief["warnings"] = self._take_problems("warnings", report.warnings, _ROOM_FOR_WARNINGS)
        brief["causes"] = self._take_causes()
        brief["left_out"] = dict(+self._left_out)
        return brief

    def _reserve(self, value: object, keep_free: int = 0) -> bool:
        """Take room for a value, if there is enough."""
        text = _encode(value)
        # In its place each line is indented further, and a comma follows.
        size = len(text) + 3 * (text.count("\n") + 2)
        if size > self._room - keep_free:
            return False
        self._room -= size
        return True

    def _take(self, name: str, items: Iterable[Any], count: int, room: int) -> list[Any]:
        """Return the first of `count` items, as many as fit into `room`."""
        keep_free = max(0, self._room - room)
        taken = []
        for item in items:
            if not self._reserve(item, keep_free):
                break
            taken.append(item)
        self._left_out[name] += count - len(taken)
        return taken

    def _take_problems(self, name: str, problems: Sequence[Problem], room: int) -> list[_Data]:
        described = (
            {"kind": each.kind, "source": _cut(each.source, 150), "message": _cut(each.message)}
            for each in problems
        )
        return self._take(name, described, len(problems), room)

    def _take_causes(self) -> list[_Data]:
        """Return the first causes whole, and the next in short."""
        report = self._report
        groups = sorted(report.groups, key=lambda group: STATUS_ORDER[_get_status(group)])
        causes: list[_Data] = []
        for group in groups:
            keep_free = min(_ROOM_FOR_SHORT_CAUSES, 300 * (len(groups) - len(causes) - 1))
            cause = _name_cause(group) | _summarize_cause(CauseView(report, group))
            if not self._reserve(cause, keep_free):
                break
            self._left_out["commands"] += bool(group.example.reproduce and not cause["command"])
            causes.append(cause)
        whole = len(causes)
        for group in groups[whole:]:
            cause = _name_cause(group) | {"short": True}
            if not self._reserve(cause):
                break
            causes.append(cause)
        if report.omitted:
            for group, cause in zip(groups[:whole], causes, strict=False):
                self._add_detail(cause, CauseView(report, group))

        shown = [failure for group in groups[: len(causes)] for failure in group.failures]
        statuses = report.statuses - Counter(failure.status for failure in shown)
        self._left_out["causes"] = report.cause_count - len(causes)
        self._left_out["failures"] = statuses.total()
        self._left_out["unexcused_failures"] = statuses.total() - statuses["known"]
        self._left_out["summaries"] = len(causes) - whole
        return causes

    def _add_detail(self, data: _Data, cause: CauseView) -> None:
        for key, value in _detail_cause(cause).items():
            if value in ("", [], {}):
                continue
            if value is not None and self._reserve({key: value}):
                data[key] = value
            else:
                self._left_out["details"] += 1
        tests = list(dict.fromkeys(failure.id for failure in cause.group.failures))
        if self._reserve({"tests": [""]}):
            data["tests"] = self._take("tests", tests, len(tests), 3 * _ROOM_FOR_TESTS)
        else:
            self._left_out["tests"] += len(tests)


def _get_status(group: Group) -> Status:
    """Return the most urgent status among a cause's failures."""
    statuses = {failure.status for failure in group.failures}
    return min(statuses, key=STATUS_ORDER.__getitem__)


def _name_cause(group: Group) -> _Data:
    return {
        "id": group.id,
        "title": _cut(group.title, 160),
        "status": _get_status(group),
        "counts": dict(Counter(failure.status for failure in group.failures)),
    }


def _summarize_cause(cause: CauseView) -> _Data:
    group = cause.group
    summary: _Data = {
        "category": group.category,
        "rule": group.rule,
        "evidence": _cut(group.evidence),
        "source": _cut(cause.failing_line, 200),
        "kernel": _cut(cause.example.signature.kernel, 200),
        "test": _keep_exact(cause.example.id, _LONGEST_NAME),
        "command": _keep_exact(cause.example.reproduce, _LONGEST_COMMAND),
        "suspects": [
            {"commit": each.commit, "subject": _cut(each.subject, 100), "reason": _cut(each.reason)}
            for each in group.suspects
        ],
    }
    if group.pull_request:
        text = _cut(cause.pull_request_part)
        summary["pull_request"] = {"kind": group.pull_request.kind, "text": text}
    if cause.checks:
        summary["rechecks"] = list(map(_describe_recheck, cause.checks))
    return summary


def _detail_cause(cause: CauseView) -> _Data:
    """Return the keys that `--group` adds, the most useful first. None is too long to give."""
    group = cause.group
    example = cause.example
    detail: _Data = {
        "why": _cut(group.why, 1000),
        "next": [_cut(step, 600) for step in group.next],
        "traceback": _trim(drop_runner_frames(example.traceback or example.message)),
        "conditions": [_cut(f"{each.test} {each.text}") for each in group.conditions[:_MOST_ITEMS]],
        "kernels": list(map(_describe_launch, example.kernels)),
        "facts": _cut_facts(group.facts),
        "suspect_range": list(group.suspect_range),
        "status_reason": _cut(example.status_reason),
        "history": _cut(cause.history.summary),
        "platforms": _cut(describe_platforms(group)),
        "reference": _cut(describe_reference(group)),
        "output": _trim(example.output, _LONGEST_OUTPUT),
    }
    if group.batches:
        # The cause's one line would run other tests too.
        detail["command_for_all"] = None
    elif group.reproduce:
        detail["command_for_all"] = _keep_exact(group.reproduce, _LONGEST_COMMAND)
    return detail


def _describe_recheck(check: RecheckView) -> _Data:
    recheck = check.recheck
    return {
        "probe": recheck.probe,
        "outcome": recheck.outcome,
        "whole_cause": check.is_for_whole_cause,
        "summary": _cut(check.summary),
        "detail": _cut(recheck.detail, 600),
        "advice": _cut(recheck.advice),
        "facts": _cut_facts(recheck.facts),
        "command": _keep_exact(recheck.reproduce, _LONGEST_COMMAND),
        "bundle": _keep_exact(recheck.bundle, _LONGEST_NAME),
    }


def _describe_launch(launch: Launch) -> _Data:
    texts = {"name": _cut(launch.name, 200), "location": _cut(launch.location, 200)}
    return asdict(launch) | texts | {"constants": _cut_facts(launch.constants)}


def _cut_facts(facts: Mapping[str, Fact]) -> _Data:
    shown = {}
    for name, value in islice(facts.items(), _MOST_ITEMS):
        # JSON has no NaN and no infinity.
        if isinstance(value, str) or (isinstance(value, float) and not math.isfinite(value)):
            value = _cut(str(value), 150)
        shown[_cut(name, 50)] = value
    return shown


def _cut(text: str, limit: int = 400) -> str:
    """Return one line of at most `limit` bytes of JSON, in which a character can take twelve."""
    line = fit_on_line(text, limit)
    while len(_encode(line)) > limit + 2:
        line = fit_on_line(text, len(line) * 7 // 8)
    return line


def _trim(text: str, limit: int = _LONGEST_TRACEBACK) -> str:
    """Return the start and the end of a text, in at most `limit` bytes of JSON."""
    length = limit
    while len(_encode(shorten(text, length))) > limit:
        length = length * 7 // 8
    return shorten(text, length)


def _keep_exact(text: str, limit: int) -> str | None:
    """Return the text, or None if it is empty or too long. Part of a command runs another."""
    if text and len(_encode(text)) <= limit:
        return text
    return None


def _encode(value: object) -> str:
    # It writes ASCII, so each character is one byte.
    return escape_workflow_commands_in_json(json.dumps(value, indent=1))
