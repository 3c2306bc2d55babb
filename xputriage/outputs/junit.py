"""One merged JUnit file, with each failure's cause as properties. It reads back as an input."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice
from typing import TextIO

from junitparser import junitparser as parts
from junitparser import xunit2

from xputriage.model.causes import Failure, Group
from xputriage.model.ids import NodeId
from xputriage.model.problems import Problem
from xputriage.model.report import MISSING_RESULTS, Report
from xputriage.model.results import FAILING, Outcome, Suite, SuiteKey, Totals
from xputriage.outputs.flat_fields import Annotations, missing_data, recheck_line
from xputriage.support.text import defused_xml, printable
from xputriage.version import __version__

_BATCH = 2000
_SUITE_END = "</testsuite>"
# A log's summary line can claim any count, and each test costs an element.
_MOST_UNNAMED = 2_000_000

_Properties = Iterable[tuple[str, str]]


def write(report: Report, out: TextIO) -> None:
    failures: dict[SuiteKey, list[tuple[Group, Failure]]] = defaultdict(list)
    for group in report.groups:
        for failure in group.failures:
            failures[failure.suite_key].append((group, failure))
    annotations = Annotations(report)
    problems, totals = missing_data(report), report.totals
    out.write(
        '<?xml version="1.0" encoding="utf-8"?>\n'
        f'<testsuites name="xputriage" tests="{totals.total + len(problems)}" '
        f'failures="{totals.failed}" errors="{totals.errors + len(problems)}" '
        f'skipped="{totals.skipped + totals.xfailed}">\n'
    )
    if problems:
        _write_problems(problems, out)
    notes = list(_run_properties(report))
    for suite in sorted(
        report.suites, key=lambda s: all(f.status == "known" for _, f in failures[s.key])
    ):
        failing = sorted(failures[suite.key], key=lambda pair: pair[1].status == "known")
        cases = chain(
            (_failed_case(suite, f, annotations.of(group, f)) for group, f in failing),
            _other_cases(suite, _fixed(report, suite)),
        )
        _write_suite(_header(suite, suite.totals, notes), cases, out)
        notes = []
    out.write("</testsuites>\n")


def _write_problems(problems: Sequence[Problem], out: TextIO) -> None:
    """Most viewers show no properties, so each problem is also a test that errored."""
    texts = [f"{problem.source}: {problem.message}" for problem in problems]
    cases = []
    for problem, text in zip(problems, texts, strict=True):
        cases.append(_case(MISSING_RESULTS, problem.source))
        cases[-1].append(_result(parts.Error, problem.message, text))
    totals = Totals(total=len(problems), errors=len(problems))
    properties = [("xputriage.problem", text) for text in texts]
    _write_suite(_header(Suite(MISSING_RESULTS), totals, properties), cases, out)


def _run_properties(report: Report) -> Iterator[tuple[str, str]]:
    """Yield what belongs to the whole run. JUnit has no place for it but the first suite."""
    for recheck in report.rechecks_of(None):
        yield "xputriage.recheck", recheck_line(recheck)
    if comparison := report.comparison:
        for test in comparison.missing:
            yield "xputriage.missing", f"{test.suite}: {test.id}"
        for stale in comparison.stale_entries:
            yield "xputriage.stale", f"{stale.source}: {stale.entry} ({stale.reason})"


def _fixed(report: Report, suite: Suite) -> set[NodeId]:
    fixed = report.comparison.fixed if report.comparison else ()
    return {NodeId.parse(t.id) for t in fixed if (t.suite, t.device) == (suite.name, suite.device)}


def _header(suite: Suite, totals: Totals, more: _Properties) -> xunit2.TestSuite:
    header = xunit2.TestSuite(printable(suite.name))
    header.tests = totals.total
    header.failures = totals.failed
    header.errors = totals.errors
    header.skipped = totals.skipped + totals.xfailed
    if suite.started:
        header.timestamp = printable(suite.started)
    versions = ((f"version.{name}", version) for name, version in suite.versions.items())
    own = {
        "xputriage": __version__,
        "device": suite.device,
        "xputriage.os": suite.os,
        "xputriage.runner": suite.runner * (suite.runner != "pytest"),
        "xputriage.folder": suite.folder,
        "xputriage.failures_only": "true" * suite.failures_only,
    }
    _add_properties(header, [*own.items(), *versions, *more])
    return header


def _write_suite(header: xunit2.TestSuite, cases: Iterable[xunit2.TestCase], out: TextIO) -> None:
    """Serialise a batch at a time: a whole nightly as one tree would take a gigabyte."""
    out.write(_serialised(header).removesuffix(_SUITE_END) + "\n")
    remaining = iter(cases)
    while batch := list(islice(remaining, _BATCH)):
        holder = xunit2.TestSuite()
        holder.extend(batch)
        elements = _serialised(holder).partition(">")[2].removesuffix(_SUITE_END)
        out.write(elements.replace("><testcase ", ">\n<testcase ") + "\n")
    out.write(_SUITE_END + "\n")


def _serialised(suite: xunit2.TestSuite) -> str:
    return defused_xml(str(suite.tostring(), "utf-8"))


def _failed_case(suite: Suite, failure: Failure, notes: Mapping[str, str]) -> xunit2.TestCase:
    case = _case(*suite.junit_names(failure.test))
    case.time = failure.seconds
    _add_properties(
        case,
        [
            ("xputriage.id", failure.id),
            *((f"xputriage.{name}", value) for name, value in notes.items()),
            *((f"xputriage.fact.{name}", str(value)) for name, value in failure.facts.items()),
        ],
    )
    kind = parts.Error if failure.outcome == "error" else parts.Failure
    case.append(_result(kind, failure.message, failure.traceback or failure.message))
    for message in failure.other_errors.values():
        case.append(_result(kind, message, message))
    if failure.output:
        case.append(parts.SystemErr(printable(failure.output)))
    return case


def _other_cases(suite: Suite, fixed: set[NodeId]) -> Iterator[xunit2.TestCase]:
    for test, outcome in suite.results():
        if outcome not in FAILING:
            yield _other_case(*suite.junit_names(test), outcome, test in fixed)
    for outcome, count in suite.unnamed.items():
        for number in range(1, min(count, _MOST_UNNAMED) + 1):
            yield _other_case("xputriage.unnamed", f"{outcome}_{number}", outcome, fixed=False)


def _other_case(classname: str, name: str, outcome: Outcome, fixed: bool) -> xunit2.TestCase:
    case = _case(classname, name)
    if outcome == "flaky" or fixed:
        flaky = "flaky" if outcome == "flaky" else ""
        _add_properties(case, [("xputriage.outcome", flaky), ("xputriage.status", "fixed" * fixed)])
    if outcome in ("skipped", "xfailed"):
        case.append(parts.Skipped(type_="pytest.skip" if outcome == "skipped" else "pytest.xfail"))
    return case


def _case(classname: str, name: str) -> xunit2.TestCase:
    return xunit2.TestCase(printable(name), printable(classname))


def _result(kind: type[parts.FinalResult], message: str, text: str) -> parts.FinalResult:
    result = kind(printable(message))
    result.text = printable(text)
    return result


def _add_properties(element: parts.Element, properties: _Properties) -> None:
    """`printable` spells out every character that XML forbids."""
    listed = parts.Properties()
    for name, value in properties:
        if value:
            listed.add_property(parts.Property(printable(name), printable(value)))
    element.append(listed)
