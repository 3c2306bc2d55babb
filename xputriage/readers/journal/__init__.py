"""The journals that the recorder writes.

`records` reads one file, `recording` relates the files of one run, `sessions` gives each test its
result, and `console` adds what only the console shows. They load only for a run that has journals.
"""

import re
from dataclasses import dataclass
from typing import TYPE_CHECKING

from xputriage.readers.discovery import Source
from xputriage.readers.fragments import Content, Fragment, TextBudget

if TYPE_CHECKING:
    from xputriage.readers.journal.records import RecordedFile

FILE_NAME = re.compile(
    r"xputriage-(?P<id>[0-9a-f]{12})\.(?P<kind>jsonl|log|stdout|stderr|stack|launches|coredump)"
)


@dataclass(eq=False, kw_only=True)
class JournalFile(Fragment):
    """One file of a recording. It has no tests yet, since their names are in another file."""

    part: "RecordedFile"


def can_read(source: Source, head: str) -> bool:
    """Return whether the file is a journal, or one of the files that go with a journal."""
    return head.startswith('{"xputriage_journal":') or bool(FILE_NAME.fullmatch(source.file_name))


def read(source: Source, budget: TextBudget) -> list[Content]:
    """Return the file's content, and a problem if it is damaged."""
    from xputriage.readers.journal.records import read_recorded_file

    return read_recorded_file(source, budget)
