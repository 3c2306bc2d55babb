"""One merged JUnit file, with each failure's cause as properties. It reads back as an input."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache, lru_cache
from itertools import chain, islice
from typing import TextIO

from junitparser import junitparser as parts
from junitparser import xunit2

from xputriage.model.causes import Fact, Failure, Group
from xputriage.model.ids import NodeId
from xputriage.model.problems import Problem
from xputriage.model.report import MISSING_RESULTS, Report
from xputriage.model.results import FAILING, Outcome, Suite, SuiteKey, Totals
from xputriage.outputs.csv_table import Annotations, missing_data, recheck_line
from xputriage.util.text import escape_workflow_commands_in_xml, make_printable
from xputriage.version import __version__

_BATCH = 500
_SUITE_END = "</testsuite>"
# A log's summary line can claim any count, and each test costs an element.
_MOST_UNNAMED = 2_000_000

_SKIPS = {"skipped": '<skipped type="pytest.skip"/>', "xfailed": '<skipped type="pytest.xfail"/>'}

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
    cases = [
        _case(MISSING_RESULTS, problem.source, _result("error", problem.message, text))
        for problem, text in zip(problems, texts, strict=True)
    ]
    totals = Totals(total=len(problems), errors=len(problems))
    properties = [("xputriage.problem", text) for text in texts]
    _write_suite(_header(Suite(MISSING_RESULTS), totals, properties), cases, out)


def _run_properties(report: Report) -> Iterator[tuple[str, str]]:
    """Yield what belongs to the whole run. JUnit has no place for it but the first suite."""
    for recheck in report.get_rechecks(None):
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
    header = xunit2.TestSuite(make_printable(suite.name))
    header.tests = totals.total
    header.failures = totals.failed
    header.errors = totals.errors
    header.skipped = totals.skipped + totals.xfailed
    if suite.started:
        header.timestamp = make_printable(suite.started)
    versions = ((f"version.{name}", version) for name, version in suite.versions.items())
    own = {
        "xputriage": __version__,
        "device": suite.device,
        "xputriage.os": suite.os,
        "xputriage.runner": suite.runner * (suite.runner != "pytest"),
        "xputriage.folder": suite.folder,
        "xputriage.failures_only": "true" * suite.failures_only,
    }
    listed = parts.Properties()
    for name, value in [*own.items(), *versions, *more]:
        if value:
            listed.add_property(parts.Property(make_printable(name), make_printable(value)))
    header.append(listed)
    return header


def _write_suite(header: xunit2.TestSuite, cases: Iterable[str], out: TextIO) -> None:
    """Cases are written as text: a nightly's elements would cost several times its triage."""
    out.write(
        escape_workflow_commands_in_xml(str(header.tostring(), "utf-8")).removesuffix(_SUITE_END)
        + "\n"
    )
    remaining = iter(cases)
    while batch := "".join(islice(remaining, _BATCH)):
        out.write(batch)
    out.write(_SUITE_END + "\n")


def _failed_case(suite: Suite, failure: Failure, notes: Mapping[str, str]) -> str:
    tag = "error" if failure.outcome == "error" else "failure"
    children = [
        _properties({"id": failure.id, "reported_as": failure.reported_as, **notes}, failure.facts),
        _result(tag, failure.message, failure.traceback or failure.message),
        *(_result(tag, message, message) for message in failure.further_messages.values()),
        failure.output and f"<system-err>{_text(failure.output)}</system-err>",
    ]
    return _case(*suite.junit_names(failure.test), "".join(children), f' time="{failure.seconds}"')


def _other_cases(suite: Suite, fixed: set[NodeId]) -> Iterator[str]:
    for scope, outcomes in suite.tests.items():
        classname = suite.classnames.get(scope, "")
        for name, outcome in outcomes.items():
            if outcome not in FAILING:
                children = _marks(outcome, bool(fixed) and (scope, name) in fixed)
                yield _case(classname, name, children) if name else _case("", classname, children)
    for outcome, count in suite.unnamed.items():
        for number in range(1, min(count, _MOST_UNNAMED) + 1):
            yield _case("xputriage.unnamed", f"{outcome}_{number}", _marks(outcome, False))


@cache
def _marks(outcome: Outcome, is_fixed: bool) -> str:
    """Return the children of a case that did not fail."""
    notes = {"outcome": "flaky" * (outcome == "flaky"), "status": "fixed" * is_fixed}
    return (_properties(notes, {}) if any(notes.values()) else "") + _SKIPS.get(outcome, "")


def _case(classname: str, name: str, children: str, more: str = "") -> str:
    start = f'<testcase name="{_value(name)}" classname="{_usual_value(classname)}"{more}'
    return f"{start}>{children}</testcase>\n" if children else f"{start}/>\n"


def _result(tag: str, message: str, text: str) -> str:
    stated = f' message="{_value(message)}"' if message else ""
    return f"<{tag}{stated}>{_text(text)}</{tag}>"


def _properties(notes: Mapping[str, str], facts: Mapping[str, Fact]) -> str:
    named = [*notes.items(), *((f"fact.{name}", str(value)) for name, value in facts.items())]
    listed = [
        f'<property name="xputriage.{_usual_value(name)}" value="{_value(value)}"/>'
        for name, value in named
        if value
    ]
    return f"<properties>{''.join(listed)}</properties>"


def _value(text: str) -> str:
    """Return text as the value of an attribute."""
    if text.isidentifier() and text.isascii():
        return text
    text = _escaped(text).replace('"', "&quot;").replace("\n", "&#10;").replace("\t", "&#9;")
    return escape_workflow_commands_in_xml(text) if "#" in text and "##[" in text else text


_usual_value = lru_cache(maxsize=1024)(_value)


def _text(text: str) -> str:
    return escape_workflow_commands_in_xml(_escaped(text))


def _escaped(text: str) -> str:
    """`printable` spells out every character that XML forbids."""
    return make_printable(text).replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
