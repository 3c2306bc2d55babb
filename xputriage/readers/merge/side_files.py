"""Holds what each side file reports against what the run has read."""

import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from xputriage.model.ids import NodeId, make_dotted
from xputriage.model.platform import Platform
from xputriage.model.problems import Problem
from xputriage.model.results import FAILING, Outcome
from xputriage.readers.fragments import Fragment
from xputriage.readers.merge.identify import Identifier
from xputriage.readers.side_files import Result, SideFile
from xputriage.util.secrets import mask_text
from xputriage.util.text import fit_on_line, format_count

_PHASE = re.compile(r"::(?:setup|call|teardown|collect)$")
_PYTHON_TEST = re.compile(r"\.py\b|(?:^|[.#:])test_")
_FIX = "Give that run's JUnit XML or whole log too, or leave this file out."


class _Read(NamedTuple):
    """A test that was read, or a function, class, file or suite with one of its outcomes."""

    # With a dot before each part, and no parameters.
    path: str
    outcome: Outcome
    part: Fragment


def unaccounted(
    side_files: Sequence[SideFile], parts: Sequence[Fragment], identifier: Identifier
) -> Iterator[Problem]:
    """Yield a problem for each side file that reports more than the run has."""
    index = _index(parts) if any(each.results for each in side_files) else {}
    for side_file in side_files:
        stand_in = Fragment(side_file.source)
        identifier.identify(stand_in)
        if excess := _excess(side_file, stand_in.platform, parts, index):
            yield Problem(side_file.source, f"{excess} {_FIX}", kind="not-understood")


def _spelled(name: str) -> tuple[str, str]:
    """Return a name's path and its last part with the parameters, however it was written."""
    head, bracket, parameters = _PHASE.sub("", name).partition("[")
    if parameters:
        # Some reports undo pytest's escapes, and a journal has its secrets masked.
        parameters = mask_text(parameters).encode("unicode_escape").decode().replace("\\", "")
    path = "." + make_dotted(head.replace("#", "."))
    return path, path.rpartition(".")[2] + bracket + parameters


def _index(parts: Sequence[Fragment]) -> dict[str, set[_Read]]:
    index: dict[str, set[_Read]] = defaultdict(set)
    for part in parts:
        for scope, outcomes in part.tests.items():
            above = _spelled(scope)[0].rstrip(".")
            for name, outcome in outcomes.items():
                path, last = _spelled(name)
                read = _Read(above + path, outcome, part)
                index[last].add(read)
                index[last.partition("[")[0]].add(read)
            for outcome in set(outcomes.values()):
                for group in (above, _spelled(NodeId(scope).file)[0], _spelled(part.suite)[0]):
                    index[group.rpartition(".")[2]].add(_Read(group, outcome, part))
    index.pop("", None)
    return index


def _outcomes(
    result: Result, source: str, parts: set[Fragment], index: dict[str, set[_Read]]
) -> set[Outcome]:
    """Return how the tests of this name ended. Of several suites, the nearest speaks."""
    path, last = _spelled(result.name)
    module = _spelled(result.file)[0].rpartition(".")[2]
    by_nearness: dict[int, set[Outcome]] = defaultdict(set)
    for read in index.get(last, ()):
        is_alike = path.endswith(read.path) or read.path.endswith(path)
        if module and "." in read.path[1:] and read.part.runner == "pytest":
            is_alike = is_alike and (f".{module}." in f"{read.path}." or read.path[1].isupper())
        if is_alike and read.part in parts:
            shared = posixpath.commonprefix([source, read.part.source])
            by_nearness[shared.count("/")].add(read.outcome)
    return by_nearness[max(by_nearness, default=0)]


def _excess(
    side_file: SideFile, platform: Platform, parts: Sequence[Fragment], index: dict[str, set[_Read]]
) -> str:
    """Say what it reports that the run lacks."""
    here = {part for part in parts if part.platform.fits(platform)}
    unread: dict[str, Result] = {}
    flaky = set()
    # Failures come first, as they matter most.
    for result in sorted(side_file.results, key=lambda result: not result.is_failure):
        outcomes = _outcomes(result, side_file.source, here, index)
        if result.is_failure and not result.name:
            if not _failures(here):
                return f"It has the status '{fit_on_line(result.status, 40)}', but no test failed."
        elif not outcomes:
            unread.setdefault(result.name, result)
        elif result.is_failure and outcomes.isdisjoint(FAILING):
            if "flaky" not in outcomes:
                return f"It reports {_quoted(result)}, but that test was read as {min(outcomes)}."
            flaky.add(result.name)
    if unread and not _are_only_counted(list(unread.values()), here):
        more = f" and {len(unread) - 1:,} more" if len(unread) > 1 else ""
        return f"It reports tests that were not read: {_quoted(next(iter(unread.values())))}{more}."
    if side_file.failures and side_file.failures > _failures(here) + len(flaky):
        counts = format_count(side_file.failures, "failure")
        return f"It counts {counts}, but {_failures(here):,} were read."
    return ""


def _quoted(result: Result) -> str:
    return f"{fit_on_line(result.name, 200)} as '{fit_on_line(result.status, 40)}'"


def _are_only_counted(results: Sequence[Result], parts: set[Fragment]) -> bool:
    """A log that is not verbose counts its passes and skips without naming them."""
    if any(each.is_failure or not _PYTHON_TEST.search(each.name) for each in results):
        return False
    unnamed = sum((part.unnamed for part in parts), Counter[Outcome]())
    return len(results) <= unnamed.total()


def _failures(parts: set[Fragment]) -> int:
    """A test that fails, and fails again in its teardown, is two in pytest's counts."""
    named = sum(len(failures) for part in parts for failures in part.failures.values())
    return named + sum(part.unnamed[outcome] for part in parts for outcome in FAILING)
