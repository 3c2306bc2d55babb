"""Console logs of pytest and unittest: which files are logs, alone or in pieces."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator

from xputriage.readers.discovery import Source
from xputriage.readers.fragments import Content, TextBudget
from xputriage.readers.logs.fragment import LogFragment
from xputriage.util import limits
from xputriage.util.files import decode

LOG_START = re.compile(r"=+ (?:test session starts|FAILURES|short test summary info) =")
LOG_EXTENSION = re.compile(r"|\.(?:log|txt|out|err|output|stdout|stderr|xml|\d+)")
NEVER_LOGS = (".py", ".md", ".rst", ".html", ".yaml", ".yml", ".csv", ".json", ".sh")

# The files of `--make-reports` in the order of a log, and how each starts.
_PIECE_STARTS = {
    "errors": "ERRORS =",
    "failures_long": "FAILURES =",
    "failures_short": "FAILURES SHORT STACK =",
    "failures_line": "FAILURES =",
    "warnings": "warnings summary",
    "passes": "PASSES =",
    "summary_short": "short test summary info =",
    "stats": r"(?:\d+ \w|no tests ran).* in \d",
}
# tests_xpu_failures_long.txt
_PIECE_NAME = re.compile(rf"(?:(?P<run>.*)_)?(?P<piece>{'|'.join(_PIECE_STARTS)})\.txt")
# Each repeats the one before it more briefly.
_FAILURE_PIECES = ("failures_long", "failures_short", "failures_line")


def can_read(source: Source, head: str) -> bool:
    """Return whether the file may be a console log."""
    if source.named:
        return True
    if source.extension in NEVER_LOGS:
        return False
    return bool(LOG_EXTENSION.fullmatch(source.extension) or LOG_START.search(head))


def read(source: Source, budget: TextBudget) -> list[Content]:
    """Return the sessions, crashes and problems that a log shows."""
    # Its many patterns take a while to compile, and a run may have no log.
    from xputriage.readers.logs.reader import read_log

    return read_log(source, budget)


class Pieces:
    """Collects the files into which Hugging Face's `--make-reports` splits the end of a log."""

    def __init__(self) -> None:
        # By folder and run, and then by piece.
        self._runs: dict[tuple[str, str], dict[str, tuple[Source, str]]] = defaultdict(dict)

    def take(self, source: Source, head: str) -> bool:
        """Keep the file if it is such a piece, and return whether it is."""
        name = _PIECE_NAME.fullmatch(source.file_name)
        # Under `-q` the closing line has no `=`.
        if not name or not re.match(rf"\s*(?:=+ )?{_PIECE_STARTS[name['piece']]}", head):
            return False
        data = source.read_head(limits.EMBEDDED)
        if len(data) == limits.EMBEDDED:
            return False
        pieces = self._runs[source.folder, name["run"] or ""]
        pieces[name["piece"]] = source.make_part(""), decode(data)
        return True

    def read(self, budget: TextBudget) -> Iterator[Content]:
        """Read the pieces of each run as one log."""
        for (folder, run), pieces in self._runs.items():
            if pieces.keys() <= {"warnings"}:
                continue
            repeats = [name for name in _FAILURE_PIECES if name in pieces][1:]
            used = [
                pieces[name] for name in _PIECE_STARTS if name in pieces and name not in repeats
            ]
            log = "\n".join(text for _, text in used).replace(" SHORT STACK =", " =", 1)
            source, _ = pieces.get("summary_short", used[0])
            for content in read(source.make_part(log), budget):
                if isinstance(content, LogFragment):
                    content.suite = run or posixpath.basename(folder)
                    content.is_pieced = True
                yield content
