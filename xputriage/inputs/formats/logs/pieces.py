"""The end of one pytest log in several files, as Hugging Face's `--make-reports` writes it."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator

from xputriage.inputs.discovery.files import Source
from xputriage.inputs.formats import logs
from xputriage.inputs.formats.interface import Content
from xputriage.inputs.formats.logs.fragment import LogFragment
from xputriage.inputs.keeper import TextBudget
from xputriage.support import limits
from xputriage.support.files import decode

# In the order of a log, with what each starts with.
_PIECES = {
    "errors": "ERRORS =",
    "failures_long": "FAILURES =",
    "failures_short": "FAILURES SHORT STACK =",
    "failures_line": "FAILURES =",
    "warnings": "warnings summary",
    "passes": "PASSES =",
    "summary_short": "short test summary info =",
    "stats": r"(?:\d+ \w|no tests ran).* in \d",
}
_NAME = re.compile(rf"(?:(.*)_)?({'|'.join(_PIECES)})\.txt")
# Each says again, and more briefly, what those before it say.
_FAILURES = ("failures_long", "failures_short", "failures_line")


class Pieces:
    def __init__(self) -> None:
        self._runs: dict[tuple[str, str], dict[str, tuple[Source, str]]] = defaultdict(dict)

    def takes(self, source: Source, head: str) -> bool:
        name = _NAME.fullmatch(source.file_name)
        # Only `-q` leaves the closing line bare.
        if not name or not re.match(rf"\s*(?:=+ )?{_PIECES[name[2]]}", head):
            return False
        text = decode(data := source.head(limits.EMBEDDED))
        if len(data) == limits.EMBEDDED:
            return False
        self._runs[source.folder, name[1] or ""][name[2]] = source.holding(""), text
        return True

    def read(self, keeper: TextBudget) -> Iterator[Content]:
        for (folder, prefix), pieces in self._runs.items():
            repeated = [name for name in _FAILURES if name in pieces][1:]
            used = [pieces[name] for name in _PIECES if name in pieces and name not in repeated]
            text = "\n".join(text for _, text in used).replace(" SHORT STACK =", " =", 1)
            if pieces.keys() <= {"warnings"}:
                continue
            source = pieces.get("summary_short", used[0])[0]
            for content in logs.read(source.holding(text), keeper):
                if isinstance(content, LogFragment):
                    content.suite, content.is_pieced = prefix or posixpath.basename(folder), True
                yield content
