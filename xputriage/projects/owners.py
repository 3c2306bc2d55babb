"""Says who owns a test file, by its `# Owner(s):` line or else by CODEOWNERS."""

import re
from collections import Counter
from dataclasses import replace
from pathlib import Path

from xputriage.model.causes import Group
from xputriage.model.report import Report
from xputriage.projects.checkout import find_source
from xputriage.support.patterns import Pattern, encode, escape
from xputriage.support.text import fit_on_line

_HEADER = re.compile(r"^# ?Owner\(s\):(.*)", re.MULTILINE)
_QUOTED = re.compile(r"""["']([^"']+)["']""")
# PyTorch's label for a file that nobody has claimed.
_NOBODY = "module: unknown"
_HEAD_BYTES = 8192
# GitHub takes the first of these that exists, and ignores one that is larger.
_PLACES = (".github/CODEOWNERS", "CODEOWNERS", "docs/CODEOWNERS")
_LARGEST = 3 << 20
_FIELD = re.compile(r"(?:\\.|\S)+")
_GLOB = re.compile(r"\*\*/|\*\*|\\?.")
_WILDCARDS = {"**/": "(?:.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]"}
_MOST_OWNERS = 5

_Entries = list[tuple[Pattern, tuple[str, ...]]]


def add_owners(report: Report, root: Path) -> Report:
    owners = _Owners(root)
    groups = (replace(group, test_owners=owners.of_group(group)) for group in report.groups)
    return replace(report, groups=tuple(groups))


class _Owners:
    def __init__(self, root: Path) -> None:
        self._root = root.resolve()
        self._by_file: dict[str, tuple[str, ...]] = {}
        self._by_repository: dict[Path, _Entries] = {}

    def of_group(self, group: Group) -> tuple[str, ...]:
        """Those with the most failures come first."""
        counts: Counter[str] = Counter()
        for file, count in Counter(f.id.partition("::")[0] for f in group.failures).items():
            if file not in self._by_file:
                self._by_file[file] = self._of_file(file)
            counts.update({fit_on_line(name, 80): count for name in self._by_file[file]})
        return tuple(name for name, _ in counts.most_common(_MOST_OWNERS))

    def _of_file(self, file: str) -> tuple[str, ...]:
        if not (source := find_source(self._root, file)):
            return ()
        path = source.resolve()
        header = _HEADER.search(_start_of(path, _HEAD_BYTES))
        if header and (labels := [x for x in _QUOTED.findall(header[1]) if x != _NOBODY]):
            return tuple(labels)
        # A repository inside the checkout, such as torch-xpu-ops in PyTorch, has its own owners.
        top = next(up for up in path.parents if up == self._root or (up / ".git").exists())
        if top not in self._by_repository:
            self._by_repository[top] = _codeowners(top)
        name = encode(path.relative_to(top).as_posix())
        entries = reversed(self._by_repository[top])
        return next((owners for paths, owners in entries if paths.search(name)), ())


def _start_of(path: Path, size: int) -> str:
    try:
        with path.open("rb") as file:
            return file.read(size).decode("utf-8-sig", "replace")
    except OSError:
        return ""


def _codeowners(top: Path) -> _Entries:
    places = (top / place for place in _PLACES)
    file = next((p for p in places if p.is_file() and p.resolve().is_relative_to(top)), None)
    entries = []
    for line in _start_of(file, _LARGEST).splitlines() if file else ():
        if fields := _FIELD.findall(f" {line}".replace("\t", " ").partition(" #")[0]):
            entries.append((_paths(fields[0]), tuple(name for name in fields[1:] if "@" in name)))
    return entries


def _paths(glob: str) -> Pattern:
    """As in .gitignore, but that `folder/*` leaves out the folders inside."""
    start = r"\A" if "/" in glob.rstrip("/") else r"(?:\A|/)"
    end = "/" if glob.endswith("/") else r"\z" if glob.endswith("/*") else r"(?:/|\z)"
    parts = (_WILDCARDS.get(part) or escape(part[-1]) for part in _GLOB.findall(glob.strip("/")))
    return Pattern(start + "".join(parts) + end, exact=True)
