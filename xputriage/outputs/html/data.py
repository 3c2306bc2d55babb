"""What the HTML page shows, as plain data. The page's script escapes all of it.

Failures are numbered in the order of their causes, and suites in the order of the report. Causes
and grids refer to them by those numbers.
"""

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import asdict
from typing import NamedTuple

from xputriage.compare.platforms import split_by_platform
from xputriage.model.causes import Fact, Failure, Group
from xputriage.model.platform import UNNAMED_DEVICE
from xputriage.model.report import Report
from xputriage.model.results import Suite, SuiteKey
from xputriage.outputs import platform_summary
from xputriage.outputs.flat_fields import FailureFields
from xputriage.outputs.html.grids import build_grids
from xputriage.outputs.recheck_view import RecheckView
from xputriage.outputs.view import (
    CAUSE_ROWS,
    TEST_COLUMNS,
    CauseView,
    ReportView,
    describe_launch,
    describe_where,
)
from xputriage.reproduce import FILE_RUNNERS
from xputriage.reproduce.commands import LONGEST_COMMAND, CommandParts, split_commands
from xputriage.util.text import fit_on_line, format_count, shorten
from xputriage.version import __version__

_FAILURES_PER_PACK = 250
_SEARCHED_CHARACTERS = 400
_LONGEST_EVIDENCE = 2000
_LONGEST_TEXT = 100_000
_MOST_CONDITIONS = 5
_SUITE_COLUMNS = ("Suite", "Device", "Tests", "Passed", "Failed", "Skipped", "Xfailed", "Versions")

# The page has these under each test, or in the section that runs the cause.
_OMITTED_ROWS = frozenset({"status", "other_errors", "batches"})
# The script draws these from the failures that match its filter, or from richer data than lines.
_ROWS_WITHOUT_LINES = frozenset({"suites", "rechecks", "history", "issues", "facts", "suspects"})
# These stand with the details, in a closed section.
_FOLDED_ROWS = frozenset({"changes"})
_FACTS_IN_ANSWER = frozenset({"verdict", "kernel", "location", "setting", "layer", "switch"})

_Data = dict[str, object]
# Stores a value outside the page's data, and returns its number.
_Pack = Callable[[object], int]


def build_page_data(view: ReportView, pack: _Pack) -> _Data:
    """Return all that the page's script reads, with bulky values handed to `pack`."""
    report = view.report
    failures = list(report.failures())
    places = _PlaceIndex(report, failures)
    group_ids = {group.id for group in report.groups}
    causes = [_build_cause(report, group, places, pack) for group in report.groups]
    return {
        "version": __version__,
        **_build_heading(view),
        "compared": view.has_statuses,
        "problems": [[problem.source, problem.message] for problem in report.problems],
        "causeRows": _list_row_headers(),
        "causes": causes,
        "failures": _build_failure_columns(report, failures, places, pack),
        "places": places.describe_all(),
        "platforms": places.platform_columns,
        "commandParts": pack(_build_command_parts(report, failures)),
        "longestCommand": LONGEST_COMMAND,
        "grids": build_grids(report),
        "rechecks": [
            _build_recheck(RecheckView(recheck))
            for recheck in report.rechecks
            if recheck.group not in group_ids
        ],
        "tables": [
            {"title": table.title, "header": table.columns, "pack": pack(table.rows)}
            for table in _iter_foot_tables(view)
            if table.rows
        ],
    }


def _build_heading(view: ReportView) -> _Data:
    report = view.report
    heading: _Data = {
        "verdict": report.verdict,
        "headline": view.headline,
        "setting": [*report.devices, view.totals],
        "totals": None,
    }
    if not all(suite.failures_only for suite in report.suites):
        heading["totals"] = asdict(report.totals)
    if report.rechecks and not (report.suites or report.problems or report.statuses):
        heading.update(verdict="", headline="Re-checks", setting=[])
    return heading


class _PlaceIndex:
    """Where results come from, as the page filters and draws them: suite, device and platform."""

    def __init__(self, report: Report, failures: Sequence[Failure]) -> None:
        self._keys = [suite.key for suite in report.suites]
        failing_keys = dict.fromkeys(failure.suite_key for failure in failures)
        suite_keys = set(self._keys)
        self._keys += [key for key in failing_keys if key not in suite_keys]
        self._numbers = {key: number for number, key in enumerate(self._keys)}

        short_devices = platform_summary.shorten_devices(report.devices)
        self._short_devices = {
            device: fit_on_line(short, 60)
            for device, short in zip(report.devices, short_devices, strict=True)
        }
        if report.devices:
            self._short_devices[""] = UNNAMED_DEVICE
        # Every cause has counts for all platforms of the run, in one order.
        platforms = next((group.platforms for group in report.groups if group.platforms), ())
        names = platform_summary.name_platforms(platforms)
        names_by_platform = {
            (platform.device, platform.os): name
            for platform, name in zip(platforms, names, strict=True)
        }
        self._platform_names = {
            suite.key: names_by_platform.get((run.platform.device, run.platform.os), "")
            for run in split_by_platform(report.suites)
            for suite in run.suites
            # The name of the only one would tell nothing, and a search would find it everywhere.
            if len(platforms) > 1
        }
        # The columns of the picture of platforms. It has none where no cause has two to name.
        self.platform_columns = []
        if any(map(platform_summary.describe_platforms, report.groups)):
            self.platform_columns = names

    def get_number(self, failure: Failure) -> int:
        return self._numbers[failure.suite_key]

    def describe_all(self) -> list[dict[str, str]]:
        return [
            {
                "suite": _name_suite(key),
                "device": self._short_devices.get(key.device, key.device),
                "platform": self._platform_names.get(key, ""),
                "deviceInFull": key.device,
            }
            for key in self._keys
        ]

    def count_states(self, group: Group) -> list[dict[str, int]]:
        """Count how the cause's tests ended in each of `platform_columns`."""
        if len(group.platforms) != len(self.platform_columns):
            return []
        return list(map(platform_summary.count_states, group.platforms))


def _name_suite(key: SuiteKey) -> str:
    return " / ".join(filter(None, (key.name, key.folder)))


def _list_row_headers() -> list[_Data]:
    return [
        {
            "key": row.key,
            "label": row.label,
            "kind": row.kind,
            "isFolded": row.is_detail or row.key in _FOLDED_ROWS,
        }
        for row in CAUSE_ROWS
        if row.key not in _OMITTED_ROWS
    ]


def _build_cause(report: Report, group: Group, places: _PlaceIndex, pack: _Pack) -> _Data:
    cause = CauseView(report, group)
    if group.conditions:
        cause = CauseView(report, group, _MOST_CONDITIONS)
    omitted = _OMITTED_ROWS | _ROWS_WITHOUT_LINES | {"where"}
    rows = {row.key: lines for row, lines in cause.list_rows(omitted)}
    # A closed card shows this row, and no command.
    rows["where"] = describe_where(group, cause.most_conditions)
    if "error" in rows:
        rows["error"] = [shorten(line, _LONGEST_EVIDENCE) for line in rows["error"]]
    varying = {name: ", ".join(map(str, values)) for name, values in group.varying_facts.items()}
    data = _drop_empty(
        id=group.id,
        size=len(group.failures),
        title=cause.title,
        excused=not group.unexcused,
        category=group.category,
        rule=group.rule,
        owner=group.owner,
        tags=cause.tags,
        states=places.count_states(group),
        rows=rows,
        facts=_list_facts(group.facts),
        varying=_list_facts(varying),
        issues=list(cause.issues.items()),
        rechecks=list(map(_build_recheck, cause.checks)),
        suspects=list(map(asdict, group.suspects)),
    )
    if cause.history.summary or cause.history.counts:
        data["history"] = {"summary": cause.history.summary, "counts": cause.history.counts}
    if len(group.failures) > 1 and group.reproduce not in ("", cause.example.reproduce):
        data["runAll"] = cause.run_all_label
        data["everyCommand"] = pack({"line": group.reproduce, "batches": group.batches})
    return data


def _build_recheck(view: RecheckView) -> _Data:
    recheck = view.recheck
    is_elsewhere = recheck.same_device is False
    # Another kind of device settles nothing, and green is only for a cause that is cleared.
    colour: str = recheck.outcome
    if is_elsewhere or (recheck.outcome == "refuted" and not view.clears_cause):
        colour = "plain"
    facts = recheck.facts
    if view.answer:
        facts = {name: value for name, value in facts.items() if name not in _FACTS_IN_ANSWER}
    tests = recheck.tests
    if view.group and view.is_for_whole_cause:
        tests = ()
    return _drop_empty(
        probe=recheck.probe,
        outcome=view.outcome,
        colour=colour,
        answer=view.answer,
        tests=tests,
        setting=view.device,
        elsewhere=is_elsewhere,
        detail=recheck.detail,
        advice=recheck.advice,
        patch=recheck.patch,
        script=recheck.script,
        facts=_list_facts(facts),
        stderr=shorten(recheck.stderr, _LONGEST_TEXT),
    )


def _build_failure_columns(
    report: Report, failures: Sequence[Failure], places: _PlaceIndex, pack: _Pack
) -> _Data:
    """Return a column for each field that is listed or searched. The rest waits in packs."""
    packs = []
    for start in range(0, len(failures), _FAILURES_PER_PACK):
        chunk = failures[start : start + _FAILURES_PER_PACK]
        packs.append(pack(list(map(_build_failure_details, chunk))))
    ids = [failure.id.partition("::") for failure in failures]
    flips = map(FailureFields(report).get_flips, failures)
    return {
        "file": _encode_column(path + separator for path, separator, _ in ids),
        "name": [name for _, _, name in ids],
        "place": list(map(places.get_number, failures)),
        "traced": _encode_column(bool(failure.traceback) for failure in failures),
        "runnable": _encode_column(bool(failure.reproduce) for failure in failures),
        "status": _encode_column(failure.status for failure in failures),
        "follows": _encode_column(failure.follows or "" for failure in failures),
        "flips": _encode_column(test and (test.flips, test.runs) for test in flips),
        "evidence": _encode_column(failure.evidence[:_SEARCHED_CHARACTERS] for failure in failures),
        "message": _encode_column(failure.message[:_SEARCHED_CHARACTERS] for failure in failures),
        "perPack": _FAILURES_PER_PACK,
        "packs": packs,
    }


def _build_failure_details(failure: Failure) -> _Data:
    return _drop_empty(
        message=shorten(failure.message, _LONGEST_TEXT),
        traceback=shorten(failure.traceback, _LONGEST_TEXT),
        output=shorten(failure.output, _LONGEST_TEXT),
        otherErrors=[shorten(text, _LONGEST_TEXT) for text in failure.further_messages.values()],
        facts=_list_facts(failure.facts),
        location=failure.location,
        launches=list(map(describe_launch, failure.kernels)),
        source=failure.source,
        reason=failure.status_reason,
        issue=failure.issue,
        command=failure.reproduce,
    )


def _build_command_parts(report: Report, failures: Sequence[Failure]) -> _Data:
    """Return each failure's command in parts, which the page joins for what matches a filter."""
    commands = []
    for failure, parts in zip(failures, split_commands(failures), strict=True):
        if report.get_suite(failure).runner in FILE_RUNNERS:
            commands.append(parts)
        else:
            commands.append(CommandParts(failure.reproduce))
    return {
        "frame": _encode_column((parts.before, parts.after) for parts in commands),
        "word": [parts.word for parts in commands],
    }


class _FootTable(NamedTuple):
    title: str
    columns: Sequence[str]
    rows: Sequence[Sequence[str | int]]


def _iter_foot_tables(view: ReportView) -> Iterator[_FootTable]:
    """Yield the lists that every report has at its foot, then those that only the page has."""
    report = view.report
    for section in view.foot:
        yield _FootTable(section.title, section.columns, [entry.cells for entry in section.entries])

    retried = list(_iter_retried_tests(report.suites))
    title = f"{format_count(len(retried), 'test')} passed only after a failed attempt"
    yield _FootTable(title, TEST_COLUMNS, retried)

    warnings = [(warning.source, warning.message) for warning in report.warnings]
    yield _FootTable(format_count(len(warnings), "warning"), ("Source", "Warning"), warnings)

    suites = [_list_suite_cells(suite, bool(report.devices)) for suite in report.suites]
    yield _FootTable(format_count(len(suites), "suite"), _SUITE_COLUMNS, suites)

    sources = [(source,) for source in report.sources]
    yield _FootTable(f"{format_count(len(sources), 'file')} read", ("File",), sources)


def _iter_retried_tests(suites: Iterable[Suite]) -> Iterator[tuple[str, str, str]]:
    for suite in suites:
        if not suite.counts["flaky"]:
            continue
        for test, outcome in suite.results():
            if outcome == "flaky":
                yield str(test), suite.name, suite.device


def _list_suite_cells(suite: Suite, has_devices: bool) -> list[str | int]:
    totals = suite.totals
    failed = totals.failed + totals.errors
    counts: list[str | int] = [totals.total, totals.passed, failed, totals.skipped, totals.xfailed]
    if suite.failures_only:
        counts = ["not listed", "not listed", failed, "not listed", "not listed"]
    versions = ", ".join(f"{component} {version}" for component, version in suite.versions.items())
    device = suite.device
    if has_devices and not device:
        device = UNNAMED_DEVICE
    return [_name_suite(suite.key), device, *counts, versions]


def _encode_column(values: Iterable[Hashable]) -> _Data:
    """Return each distinct value once, and for each row the index of its value."""
    indexes: dict[Hashable, int] = {}
    codes = [indexes.setdefault(value, len(indexes)) for value in values]
    return {"codes": codes, "values": list(indexes)}


def _list_facts(facts: dict[str, Fact] | dict[str, str]) -> list[tuple[str, str]]:
    """Return the facts as text, since JSON has no NaN and JavaScript rounds large integers."""
    return [(name, str(value)) for name, value in facts.items()]


def _drop_empty(**fields: object) -> _Data:
    return {name: value for name, value in fields.items() if value}
