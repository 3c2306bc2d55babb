"""The recorder's journals. Each file is read by itself, and `sessions` puts them together."""

import re
from dataclasses import dataclass
from typing import TYPE_CHECKING

from xputriage.model.problems import Problem
from xputriage.readers.discovery import Source
from xputriage.readers.fragments import Fragment, TextBudget

if TYPE_CHECKING:
    from xputriage.readers.journal.records import Part

FILE_NAME = re.compile(r"xputriage-([0-9a-f]{12})\.(jsonl|log|stdout|stderr|stack)")


@dataclass(eq=False, kw_only=True)
class JournalFile(Fragment):
    """It has no tests of its own: their names and their ends are in other files."""

    part: "Part"


def can_read(source: Source, head: str) -> bool:
    return head.startswith('{"xputriage_journal":') or bool(FILE_NAME.fullmatch(source.file_name))


def read(source: Source, budget: TextBudget) -> list[JournalFile | Problem]:
    from xputriage.readers.journal.records import read_part

    part, problems = read_part(source, budget)
    return [JournalFile(source.name, part=part), *problems] if part else [*problems]
