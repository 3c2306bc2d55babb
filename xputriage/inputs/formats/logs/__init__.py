"""Console logs of pytest and unittest."""

import re

from xputriage.inputs.discovery.files import Source
from xputriage.inputs.formats.logs.fragment import LogFragment
from xputriage.inputs.keeper import Keeper

LOG_START = re.compile(r"=+ (?:test session starts|FAILURES|short test summary info) =")
LOG_EXTENSION = re.compile(r"|\.(?:log|txt|out|err|output|stdout|stderr|xml|\d+)")
NEVER_LOGS = (".py", ".md", ".rst", ".html", ".yaml", ".yml", ".csv", ".json", ".sh")
_OWN_TERMINAL_REPORT = re.compile(r"[\d,]+ failures?, [\d,]+ causes?\b")


def recognises(source: Source, head: str) -> bool:
    if source.named:
        return True
    if source.extension in NEVER_LOGS or _OWN_TERMINAL_REPORT.match(head):
        return False
    return bool(LOG_EXTENSION.fullmatch(source.extension) or LOG_START.search(head))


def read(source: Source, keeper: Keeper) -> list[LogFragment]:
    # Its many patterns take a while to compile.
    from xputriage.inputs.formats.logs.reader import read_log

    return read_log(source, keeper)
