"""A JSON report that xputriage saved."""

import re

from xputriage.inputs.discovery.files import Source
from xputriage.inputs.formats.interface import SavedReport
from xputriage.inputs.keeper import TextBudget
from xputriage.model.problems import Problem
from xputriage.support.files import decode

_SAVED = re.compile(r'\s*\{.*?"schema_version"\s*:', re.S)
_SAVED_START = '{"schema_version":1,"xputriage'
_SAVED_KEYS = re.compile(r'"(?:verdict|groups|totals|xputriage)"\s*:')


def recognises(source: Source, head: str) -> bool:
    if _SAVED.match(head) and _SAVED_KEYS.search(head):
        return True
    # Its keys may have been sorted, or it may be cut before the second of them.
    start = "".join(head[:200].split())
    is_cut = source.extension == ".json" and len(start) > 3 and _SAVED_START.startswith(start[:29])
    return is_cut or start.startswith('{"comparison":')


def read(source: Source, keeper: TextBudget) -> list[SavedReport | Problem]:
    from xputriage.model.saved.reading import load_report

    loaded = load_report(decode(b"".join(source.chunks())), source.name)
    return [
        loaded if isinstance(loaded, Problem) else SavedReport(source.name, source.named, loaded)
    ]
