"""`skiplist --prune`: rewrites a list without the entries that can go.

The new list is read back, which proves that every other entry still means what it meant.
"""

import difflib
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from xputriage.errors import XputriageError
from xputriage.known_failures.entries import Entry, KnownFailures, PlatformScope, parse_path_scope
from xputriage.known_failures.evidence import Evidence, PruneDecision
from xputriage.known_failures.formats.accuracy_table import expect_passes, has_graph_breaks
from xputriage.known_failures.formats.cases_block import remove_cases
from xputriage.known_failures.formats.edits import Edits
from xputriage.known_failures.formats.pytest_skip import remove_lines
from xputriage.known_failures.formats.skip_dict import remove_keywords
from xputriage.known_failures.formats.yaml_list import remove_tests
from xputriage.known_failures.loading import (
    ListFormat,
    clean_text,
    detect_format,
    find_lists,
    parse_known,
)
from xputriage.model.ids import NodeId
from xputriage.model.problems import Problem
from xputriage.util.files import decode, read_bytes, replace_bytes, replace_lines
from xputriage.util.text import format_count, make_printable

# Each is given all of a list's entries, and the indexes of those to remove.
_REMOVERS: Mapping[ListFormat, Callable[[Edits, Sequence[Entry], Collection[int]], None]] = {
    "yaml": remove_tests,
    "cases": remove_cases,
    "dict": remove_keywords,
    "lines": remove_lines,
    "table": expect_passes,
}
_GRAPH_BREAKS = "passes now; set its status by hand, together with its graph_breaks"


@dataclass(frozen=True)
class PrunedList:
    """A list's bytes before and after pruning, and the decision on each of its entries."""

    path: Path
    before: bytes
    after: bytes
    rulings: Sequence[PruneDecision]

    def lines(self) -> Iterator[str]:
        """Yield the text to print: why entries stay, and the diff."""
        yield from explain_decisions(str(self.path), self.rulings)
        yield from format_diff(self.path.as_posix(), decode(self.before), decode(self.after))

    def write(self) -> None:
        """Replace the file, unless it has changed since it was read."""
        if self.after != self.before:
            replace_bytes(self.path, self.before, self.after)


class _ListFile(NamedTuple):
    path: Path
    data: bytes
    known: KnownFailures


def prune_lists(
    paths: Sequence[Path], evidence: Evidence
) -> tuple[list[PrunedList], list[Problem]]:
    """Work out every list's new bytes, and write nothing. Return the warnings too."""
    files, warnings = _read_lists(paths)
    # The run is indexed once, for the entries of all lists together.
    listed: list[tuple[Entry, PlatformScope]] = []
    for file in files:
        scope = parse_path_scope(file.path)
        listed += [(entry, scope) for entry in file.known.entries]
    all_decisions = iter(evidence.judge(listed))

    pruned = []
    for path, data, known in files:
        decisions = list(islice(all_decisions, len(known.entries)))
        if decisions and decisions[0].entry.table and has_graph_breaks(decode(data)):
            decisions = [
                decision._replace(why_it_stays=decision.why_it_stays or _GRAPH_BREAKS)
                for decision in decisions
            ]
        after = remove_entries(data, path, find_removable_entries(decisions))
        pruned.append(PrunedList(path, data, after, decisions))
    return pruned, warnings


def _read_lists(paths: Sequence[Path]) -> tuple[list[_ListFile], list[Problem]]:
    lists: dict[Path, _ListFile] = {}
    warnings: list[Problem] = []
    for path in paths:
        files, folder_warnings = find_lists(path)
        warnings += folder_warnings
        for file in files:
            if file.resolve() not in lists:
                data = read_bytes(file)
                known = parse_known(decode(data), file)
                lists[file.resolve()] = _ListFile(file, data, known)
                warnings += known.warnings
    return list(lists.values()), warnings


def find_removable_entries(decisions: Sequence[PruneDecision]) -> set[int]:
    """Return the indexes of the entries that can go."""
    return {index for index, decision in enumerate(decisions) if not decision.why_it_stays}


def remove_entries(data: bytes, path: Path, removed: Collection[int]) -> bytes:
    """Return a list's bytes without the entries at these indexes."""
    if not removed:
        return data
    text = clean_text(decode(data))
    known = parse_known(text, path)
    remove = _REMOVERS[detect_format(text, path)]
    # Try the tidier edit first.
    for leaves_separators in (False, True):
        edits = Edits(text, leaves_separators)
        remove(edits, known.entries, removed)
        after = replace_lines(data, edits.changed)
        try:
            read_back = parse_known(decode(after), path)
        except XputriageError:
            continue
        is_as_edited = clean_text(decode(after)) == edits.text
        if is_as_edited and keeps_other_entries(known, removed, read_back):
            return after
    lines = sorted({known.entries[index].line for index in removed})
    raise XputriageError(
        f"{path}: without the entries that can go, the rest would not read the same, so no list "
        f"was changed. Remove them by hand; their lines are {', '.join(map(str, lines))}."
    )


def keeps_other_entries(
    before: KnownFailures, removed: Collection[int], after: KnownFailures
) -> bool:
    """Whether each other entry means what it meant, with its issue and cause, and none is new."""
    kept = [entry for index, entry in enumerate(before.entries) if index not in removed]
    is_same = _strip_sources(kept) == _strip_sources(after.entries)
    return is_same and len(after.warnings) <= len(before.warnings)


def _strip_sources(entries: Sequence[Entry]) -> list[Entry]:
    return [replace(entry, source="") for entry in entries]


def explain_decisions(name: str, decisions: Sequence[PruneDecision]) -> Iterator[str]:
    """Yield how many entries of a list can go, and a line for each reason why others stay."""
    total = format_count(len(decisions), "entry", "entries")
    yield make_printable(f"{name}: {len(find_removable_entries(decisions)):,} of {total} can go.")
    by_reason = defaultdict(list)
    for index, decision in enumerate(decisions):
        if decision.why_it_stays:
            by_reason[decision.why_it_stays].append(index)
    for reason, indexes in by_reason.items():
        text = f"  Kept, {_format_line_ranges(decisions, indexes)}: {reason}"
        example = NodeId.parse(decisions[indexes[0]].test).name
        if example and len(indexes) > 1:
            text += f" (such as {example})"
        elif example:
            text += f" ({example})"
        yield make_printable(text)


def _format_line_ranges(decisions: Sequence[PruneDecision], indexes: Sequence[int]) -> str:
    """Return `lines 2-5, 9`, with one range for each run of consecutive entries."""
    lines = {index: decisions[index].entry.line for index in indexes}
    firsts = [line for index, line in lines.items() if index - 1 not in lines]
    lasts = [line for index, line in lines.items() if index + 1 not in lines]
    ranges = []
    for first, last in dict.fromkeys(zip(firsts, lasts, strict=True)):
        if first == last:
            ranges.append(str(first))
        else:
            ranges.append(f"{first}-{last}")
    if len(set(lines.values())) == 1:
        return f"line {ranges[0]}"
    return f"lines {', '.join(ranges)}"


def format_diff(name: str, before: str, after: str) -> Iterator[str]:
    """Yield the lines of a unified diff."""
    old, new = _split_lines(before), _split_lines(after)
    return map(make_printable, difflib.unified_diff(old, new, name, name, n=1, lineterm=""))


def _split_lines(text: str) -> list[str]:
    if not text:
        return []
    return text.removesuffix("\n").split("\n")
