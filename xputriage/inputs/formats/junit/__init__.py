"""JUnit XML."""

import re
from collections.abc import Sequence

from xputriage.inputs.discovery.files import Source
from xputriage.inputs.formats import logs
from xputriage.inputs.formats.interface import Content
from xputriage.inputs.formats.junit.fragment import JUnitFragment
from xputriage.inputs.formats.logs import LOG_START, NEVER_LOGS
from xputriage.inputs.fragments import Fragment
from xputriage.inputs.keeper import TextBudget
from xputriage.model.problems import Problem
from xputriage.support.text import format_count

_JUNIT = re.compile(r"(?:^|>)\s*<test(?:suites?|case)[\s/>]", re.M)


def recognises(source: Source, head: str) -> bool:
    if not source.named and source.extension in NEVER_LOGS:
        return False
    found = _JUNIT.search(head)
    if found is None:
        return "<!ENTITY" in head and "<!DOCTYPE test" in head
    # The reader of logs finds the reports in a log, and tells them from a test's output.
    if source.extension == ".xml":
        return True
    return head.lstrip().startswith("<") and not LOG_START.search(head, 0, found.start())


def read(source: Source, keeper: TextBudget) -> Sequence[Content]:
    from xputriage.inputs.formats.junit.reader import read_junit

    contents, outside = read_junit(source, keeper)
    return [*contents, *(logs.read(source.holding(outside), keeper) if outside else ())]


def oddities(fragments: Sequence[Fragment]) -> list[Problem]:
    """A night has hundreds of reports, so each kind of oddity gets one line."""
    reports = [fragment for fragment in fragments if isinstance(fragment, JUnitFragment)]
    warnings = []
    if odd := [report for report in reports if report.miscount]:
        more = f" (as in {format_count(len(odd) - 1, 'other report')})" if len(odd) > 1 else ""
        message = f"Its header's counts differ from the tests that it holds{more}. Subtests cause"
        warnings.append(Problem(odd[0].source, f"{message} this, and so do edits."))
    if odd := [report for report in reports if report.untraced_attempts]:
        attempts = format_count(sum(report.untraced_attempts for report in odd), "attempt")
        message = f"{attempts} crashed and ran again; only the run's log can name the tests."
        warnings.append(Problem(odd[0].source, message, kind="retried"))
    return warnings
