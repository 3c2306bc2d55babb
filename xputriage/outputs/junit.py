"""One merged JUnit file, with each failure's cause as properties. It reads back as an input.

Test cases are written as text: a nightly's elements would cost several times its triage.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache, lru_cache
from itertools import chain, islice
from typing import TextIO

from junitparser import Properties, Property, xunit2

from xputriage.model.causes import Failure, Group
from xputriage.model.ids import NodeId
from xputriage.model.problems import Problem
from xputriage.model.report import MISSING_RESULTS, Report
from xputriage.model.results import FAILING, Outcome, Suite, SuiteKey, Totals
from xputriage.outputs.flat_fields import FailureFields, format_recheck_field, list_problems
from xputriage.util.text import escape_workflow_commands_in_xml, make_printable
from xputriage.version import __version__

_CASES_PER_WRITE = 500
_SUITE_END = "</testsuite>"
# A log's summary line can claim any count, and each test costs an element.
_MOST_UNNAMED = 2_000_000
_SKIPS = {"skipped": '<skipped type="pytest.skip"/>', "xfailed": '<skipped type="pytest.xfail"/>'}

# Names and values. A name can repeat.
_SuiteProperties = Iterable[tuple[str, str]]
# Tests' times, by scope and name.
Seconds = Mapping[tuple[str, str], float]


def write(report: Report, out: TextIO, times: Mapping[SuiteKey, Seconds] = {}) -> None:
    """Write every result: missing results first, then the suites with unexcused failures."""
    problems = list_problems(report)
    totals = report.totals
    out.write(
        '<?xml version="1.0" encoding="utf-8"?>\n'
        f'<testsuites name="xputriage" tests="{totals.total + len(problems)}" '
        f'failures="{totals.failed}" errors="{totals.errors + len(problems)}" '
        f'skipped="{totals.skipped + totals.xfailed}">\n'
    )
    if problems:
        _write_problems(problems, out)

    failures = _index_failures(report)
    failing_suites = {
        failure.suite_key for failure in report.failures() if failure.status != "known"
    }
    fields = FailureFields(report)
    # JUnit has no place but the first suite for what belongs to the whole run.
    run_properties = list(_iter_run_properties(report))
    for suite in sorted(report.suites, key=lambda suite: suite.key not in failing_suites):
        seconds = times.get(suite.key, {})
        failed_cases = (
            _format_failed_case(suite, failure, fields.collect(group, failure), seconds)
            for group, failure in failures[suite.key]
        )
        other_cases = _format_other_cases(suite, _find_fixed_tests(report, suite), seconds)
        header = _build_header(suite, suite.totals, run_properties)
        if seconds:
            header.time = round(sum(seconds.values()), 3)
        _write_suite(header, chain(failed_cases, other_cases), out)
        run_properties = []
    out.write("</testsuites>\n")


def _index_failures(report: Report) -> dict[SuiteKey, list[tuple[Group, Failure]]]:
    """Return each suite's failures with their causes, the known ones last."""
    by_suite = defaultdict(list)
    for group in report.groups:
        for failure in group.failures:
            by_suite[failure.suite_key].append((group, failure))
    for pairs in by_suite.values():
        pairs.sort(key=lambda pair: pair[1].status == "known")
    return by_suite


def _write_problems(problems: Sequence[Problem], out: TextIO) -> None:
    """Write each problem as a property and, since most viewers show none, as a test in error."""
    properties = []
    cases = []
    for problem in problems:
        text = f"{problem.source}: {problem.message}"
        properties.append(("xputriage.problem", text))
        error = _format_result("error", problem.message, text)
        cases.append(_format_case(MISSING_RESULTS, problem.source, error))
    totals = Totals(total=len(problems), errors=len(problems))
    _write_suite(_build_header(Suite(MISSING_RESULTS), totals, properties), cases, out)


def _iter_run_properties(report: Report) -> Iterator[tuple[str, str]]:
    for recheck in report.get_rechecks(None):
        yield "xputriage.recheck", format_recheck_field(recheck)
    for test in report.now_skipped:
        yield "xputriage.now_skipped", f"{test.suite}: {test.id}"
    if report.comparison:
        for test in report.comparison.gone:
            yield "xputriage.missing", f"{test.suite}: {test.id}"
        for stale in report.comparison.stale_entries:
            yield "xputriage.stale", f"{stale.source}: {stale.entry} ({stale.reason})"


def _find_fixed_tests(report: Report, suite: Suite) -> set[NodeId]:
    if report.comparison is None:
        return set()
    return {
        NodeId.parse(test.id)
        for test in report.comparison.fixed
        if test.suite == suite.name and test.device == suite.device
    }


def _build_header(suite: Suite, totals: Totals, extra: _SuiteProperties) -> xunit2.TestSuite:
    """Return the suite's element without its cases."""
    header = xunit2.TestSuite(make_printable(suite.name))
    header.tests = totals.total
    header.failures = totals.failed
    header.errors = totals.errors
    header.skipped = totals.skipped + totals.xfailed
    if suite.started:
        header.timestamp = make_printable(suite.started)
    properties = Properties()
    for name, value in chain(_iter_suite_properties(suite), extra):
        if value:
            properties.add_property(Property(make_printable(name), make_printable(value)))
    header.append(properties)
    return header


def _iter_suite_properties(suite: Suite) -> Iterator[tuple[str, str]]:
    yield "xputriage", __version__
    yield "device", suite.device
    yield "xputriage.os", suite.os
    if suite.runner != "pytest":
        yield "xputriage.runner", suite.runner
    yield "xputriage.folder", suite.folder
    if suite.failures_only:
        yield "xputriage.failures_only", "true"
    for component, version in suite.versions.items():
        yield f"version.{component}", version


def _write_suite(header: xunit2.TestSuite, cases: Iterable[str], out: TextIO) -> None:
    start = str(header.tostring(), "utf-8").removesuffix(_SUITE_END)
    out.write(escape_workflow_commands_in_xml(start) + "\n")
    remaining = iter(cases)
    while batch := "".join(islice(remaining, _CASES_PER_WRITE)):
        out.write(batch)
    out.write(_SUITE_END + "\n")


def _format_failed_case(
    suite: Suite, failure: Failure, fields: Mapping[str, str], seconds: Seconds
) -> str:
    properties = {"id": failure.id, "reported_as": failure.reported_as, **fields}
    for name, value in failure.facts.items():
        properties[f"fact.{name}"] = str(value)
    tag = "error" if failure.outcome == "error" else "failure"
    children = [
        _format_properties(properties),
        _format_result(tag, failure.message, failure.traceback or failure.message),
    ]
    for message in failure.further_messages.values():
        children.append(_format_result(tag, message, message))
    if failure.output:
        children.append(f"<system-err>{_escape_content(failure.output)}</system-err>")
    classname, name = suite.get_junit_names(failure.test)
    time = seconds.get(failure.test, failure.seconds)
    return _format_case(classname, name, "".join(children), f' time="{time}"')


def _format_other_cases(suite: Suite, fixed: set[NodeId], seconds: Seconds) -> Iterator[str]:
    """Yield the cases that did not fail, those that a log only counts included."""
    for scope, outcomes in suite.tests.items():
        classname = suite.classnames.get(scope, "")
        for name, outcome in outcomes.items():
            if outcome in FAILING:
                continue
            children = _format_marks(outcome, bool(fixed) and (scope, name) in fixed)
            if seconds and (scope, name) in seconds:
                yield _format_case(classname, name, children, f' time="{seconds[scope, name]}"')
            elif name:
                yield _format_case(classname, name, children)
            else:
                yield _format_case("", classname, children)
    for outcome, count in suite.unnamed.items():
        children = _format_marks(outcome, False)
        for number in range(1, min(count, _MOST_UNNAMED) + 1):
            yield _format_case("xputriage.unnamed", f"{outcome}_{number}", children)


@cache
def _format_marks(outcome: Outcome, is_fixed: bool) -> str:
    """Return the children of a case that did not fail."""
    properties = {}
    if outcome == "flaky":
        properties["outcome"] = "flaky"
    if is_fixed:
        properties["status"] = "fixed"
    return _format_properties(properties) + _SKIPS.get(outcome, "")


def _format_case(classname: str, name: str, children: str, attributes: str = "") -> str:
    start = (
        f'<testcase name="{_escape_attribute(name)}" '
        f'classname="{_escape_repeated_attribute(classname)}"{attributes}'
    )
    if children:
        return f"{start}>{children}</testcase>\n"
    return f"{start}/>\n"


def _format_result(tag: str, message: str, text: str) -> str:
    if message:
        return f'<{tag} message="{_escape_attribute(message)}">{_escape_content(text)}</{tag}>'
    return f"<{tag}>{_escape_content(text)}</{tag}>"


def _format_properties(properties: Mapping[str, str]) -> str:
    elements = [
        f'<property name="xputriage.{_escape_repeated_attribute(name)}" '
        f'value="{_escape_attribute(value)}"/>'
        for name, value in properties.items()
        if value
    ]
    if not elements:
        return ""
    return f"<properties>{''.join(elements)}</properties>"


def _escape_attribute(text: str) -> str:
    if text.isidentifier() and text.isascii():
        return text
    text = _escape_markup(text).replace('"', "&quot;").replace("\n", "&#10;").replace("\t", "&#9;")
    # Looking for one character first is quicker. No line starts inside an attribute.
    if "#" in text and "##[" in text:
        return escape_workflow_commands_in_xml(text)
    return text


_escape_repeated_attribute = lru_cache(maxsize=1024)(_escape_attribute)


def _escape_content(text: str) -> str:
    return escape_workflow_commands_in_xml(_escape_markup(text))


def _escape_markup(text: str) -> str:
    # `make_printable` spells out every character that XML forbids.
    return make_printable(text).replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
