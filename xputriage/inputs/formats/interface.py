"""What an input format is. Each is a module, listed in `dispatch.FORMATS`."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

from xputriage.inputs.discovery.files import Source
from xputriage.inputs.fragments import Fragment
from xputriage.inputs.keeper import TextBudget
from xputriage.model.problems import Problem
from xputriage.model.report import Report


class SavedReport(NamedTuple):
    source: str
    # The user named the file.
    named: bool
    report: Report


class Version(NamedTuple):
    """A version, or the device, of the tests in a folder and below it."""

    folder: str
    name: str
    value: str


Content = Fragment | SavedReport | Version | Problem


class Format(Protocol):
    def recognises(self, source: Source, head: str) -> bool:
        """Whether the file may be of this format. `head` is the start of its text."""

    def read(self, source: Source, keeper: TextBudget) -> Sequence[Content]:
        """Return nothing if it is not of this format after all."""
