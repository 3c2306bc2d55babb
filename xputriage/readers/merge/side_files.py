"""Checks that the run has all that each side file reports, such as a job's summary in JSON."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from xputriage.model.ids import get_file, make_dotted
from xputriage.model.matching import is_same_scope
from xputriage.model.problems import Problem
from xputriage.model.results import FAILING, Outcome
from xputriage.readers.fragments import Fragment
from xputriage.readers.merge.identify import Identifier
from xputriage.readers.side_files import ReportedResult, SideFile
from xputriage.util.secrets import mask_text
from xputriage.util.text import fit_on_line, format_count

_PHASE = re.compile(r"::(?:setup|call|teardown|collect)$")
_PYTHON_TEST = re.compile(r"\.py\b|(?:^|[.#:])test_")
_FIX = "Give that run's JUnit XML or whole log too, or leave this file out."


class _KnownResult(NamedTuple):
    """A test that was read, or a function, class, file or suite with one of its outcomes."""

    # Without parameters.
    dotted_name: str
    outcome: Outcome
    suite: Fragment


# By the last part of their names, both with and without parameters.
_Index = dict[str, set[_KnownResult]]


def check_side_files(
    side_files: Sequence[SideFile], suites: Sequence[Fragment], identifier: Identifier
) -> Iterator[Problem]:
    """Yield a problem for each side file that reports more than the run has."""
    index: _Index = {}
    if any(side_file.results for side_file in side_files):
        index = _index_results(suites)
    for side_file in side_files:
        stand_in = Fragment(side_file.source)
        identifier.identify(stand_in)
        on_platform = {suite for suite in suites if suite.platform.fits(stand_in.platform)}
        excess = _describe_excess(side_file, on_platform, index)
        if excess:
            yield Problem(side_file.source, f"{excess} {_FIX}", kind="not-understood")


def _parse_name(name: str) -> tuple[str, str]:
    """Return any spelling of a name with dots, and its last part with the parameters."""
    head, bracket, parameters = _PHASE.sub("", name).partition("[")
    if parameters:
        # Some reports undo pytest's escapes, and a journal has its secrets masked.
        parameters = mask_text(parameters).encode("unicode_escape").decode().replace("\\", "")
    dotted = make_dotted(head.replace("#", "."))
    return dotted, dotted.rpartition(".")[2] + bracket + parameters


def _index_results(suites: Sequence[Fragment]) -> _Index:
    index: _Index = defaultdict(set)
    for suite in suites:
        for scope, outcomes in suite.tests.items():
            dotted_scope = _parse_name(scope)[0]
            for name, outcome in outcomes.items():
                dotted, last_part = _parse_name(name)
                known = _KnownResult(f"{dotted_scope}.{dotted}".lstrip("."), outcome, suite)
                index[last_part].add(known)
                index[last_part.partition("[")[0]].add(known)
            for group in scope, get_file(scope), suite.suite:
                dotted = _parse_name(group)[0]
                for outcome in set(outcomes.values()):
                    index[dotted.rpartition(".")[2]].add(_KnownResult(dotted, outcome, suite))
    index.pop("", None)
    return index


def _find_outcomes(
    result: ReportedResult, source: str, suites: set[Fragment], index: _Index
) -> set[Outcome]:
    """Return how the tests of this name ended, in the suites that are nearest to the side file."""
    dotted, last_part = _parse_name(result.name)
    module = _parse_name(result.file)[0].rpartition(".")[2]
    by_nearness: dict[int, set[Outcome]] = defaultdict(set)
    for known_name, outcome, suite in index.get(last_part, ()):
        if suite not in suites or not is_same_scope(dotted, known_name):
            continue
        # A name that starts with its class says nothing of its module.
        has_module = suite.runner == "pytest" and "." in known_name and not known_name[0].isupper()
        if module and has_module and module not in known_name.split("."):
            continue
        shared_path = posixpath.commonprefix([source, suite.source])
        by_nearness[shared_path.count("/")].add(outcome)
    return by_nearness[max(by_nearness, default=0)]


def _describe_excess(side_file: SideFile, suites: set[Fragment], index: _Index) -> str:
    """Say what the side file reports that the suites lack, if anything."""
    failure_count = sum(map(_count_failures, suites))
    unread: dict[str, ReportedResult] = {}
    flaky = set()
    # Failures come first, as they matter most.
    for result in sorted(side_file.results, key=lambda result: not result.is_failure):
        outcomes = _find_outcomes(result, side_file.source, suites, index)
        if result.is_failure and not result.name:
            if not failure_count:
                return f"It has the status '{fit_on_line(result.status, 40)}', but no test failed."
        elif not outcomes:
            unread.setdefault(result.name, result)
        elif result.is_failure and outcomes.isdisjoint(FAILING):
            if "flaky" not in outcomes:
                return f"It reports {_quote(result)}, but that test was read as {min(outcomes)}."
            flaky.add(result.name)
    results = list(unread.values())
    if results and not _are_only_counted(results, suites):
        more = f" and {len(results) - 1:,} more" if len(results) > 1 else ""
        return f"It reports tests that were not read: {_quote(results[0])}{more}."
    if side_file.failures > failure_count + len(flaky):
        counted = format_count(side_file.failures, "failure")
        return f"It counts {counted}, but {failure_count:,} were read."
    return ""


def _quote(result: ReportedResult) -> str:
    return f"{fit_on_line(result.name, 200)} as '{fit_on_line(result.status, 40)}'"


def _are_only_counted(results: Sequence[ReportedResult], suites: set[Fragment]) -> bool:
    """A log that is not verbose counts its passes and skips without naming them."""
    if any(result.is_failure or not _PYTHON_TEST.search(result.name) for result in results):
        return False
    return len(results) <= sum(suite.unnamed.total() for suite in suites)


def _count_failures(suite: Fragment) -> int:
    # A test that fails, and fails again in its teardown, is two in pytest's counts.
    named = sum(map(len, suite.failures.values()))
    return named + sum(suite.unnamed[outcome] for outcome in FAILING)
