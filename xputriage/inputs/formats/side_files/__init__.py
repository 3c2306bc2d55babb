"""Files that speak of tests but give no errors to triage: pages, JSON reports, tables and TAP."""

from dataclasses import dataclass
from typing import NamedTuple

from xputriage.inputs.discovery.files import Source
from xputriage.inputs.formats import unrelated
from xputriage.inputs.keeper import TextBudget
from xputriage.model.problems import Problem
from xputriage.support.lazy import regex

_EXTENSION = regex(r"\.(?:jsonl?|ndjson|html?|[ct]sv|md|ya?ml|tap|trx)")
_TAP_START = regex(r"\s*(?:TAP version \d|# TAP |1\.\.\d|(?:not )?ok 1\b)")


class Result(NamedTuple):
    """What a side file says of one test, in its own spelling."""

    name: str
    status: str
    is_failure: bool
    # Where the file is given apart from the name.
    file: str = ""


@dataclass(frozen=True)
class SideFile(Problem):
    """It is a problem until assembly finds that the run has all that it reports."""

    results: tuple[Result, ...] = ()
    # The failures that its totals count.
    failures: int = 0


def recognises(source: Source, head: str) -> bool:
    """Other text is read as a side file only once it has turned out to be no log."""
    if unrelated.is_code_or_binary(source, head) or unrelated.is_quiet(source, head):
        return False
    if source.extension == ".xml":
        # A log may have that name, and may print JUnit.
        return head.lstrip().startswith("<") and "<testsuite" not in head
    return bool(_EXTENSION.fullmatch(source.extension) or _TAP_START.match(head))


def read(source: Source, keeper: TextBudget) -> list[Problem]:
    from xputriage.inputs.formats.side_files.reader import read_side_file

    return read_side_file(source)
