"""Console logs of pytest and unittest."""

import re

from xputriage.readers.discovery import Source
from xputriage.readers.fragments import Content, TextBudget

LOG_START = re.compile(r"=+ (?:test session starts|FAILURES|short test summary info) =")
LOG_EXTENSION = re.compile(r"|\.(?:log|txt|out|err|output|stdout|stderr|xml|\d+)")
NEVER_LOGS = (".py", ".md", ".rst", ".html", ".yaml", ".yml", ".csv", ".json", ".sh")


def can_read(source: Source, head: str) -> bool:
    if source.named:
        return True
    if source.extension in NEVER_LOGS:
        return False
    return bool(LOG_EXTENSION.fullmatch(source.extension) or LOG_START.search(head))


def read(source: Source, budget: TextBudget) -> list[Content]:
    # Its many patterns take a while to compile.
    from xputriage.readers.logs.reader import read_log

    return read_log(source, budget)
