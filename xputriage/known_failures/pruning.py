"""Rewrites a list without the entries that can go, and proves that nothing else changed."""

import difflib
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from xputriage.errors import XputriageError
from xputriage.known_failures.entries import Entry, KnownFailures, reach_of_file
from xputriage.known_failures.evidence import Evidence, PruneDecision, why_they_stay
from xputriage.known_failures.formats.accuracy_table import counts_graph_breaks, expect_passes
from xputriage.known_failures.formats.cases_block import remove_cases
from xputriage.known_failures.formats.edits import Edits
from xputriage.known_failures.formats.pytest_skip import remove_lines
from xputriage.known_failures.formats.skip_dict import remove_keywords
from xputriage.known_failures.formats.yaml_list import remove_tests
from xputriage.known_failures.loading import format_of, lists_in, parse_known, plain
from xputriage.model.problems import Problem
from xputriage.util.files import decode, read_bytes, replace_bytes, replace_lines
from xputriage.util.text import format_count, make_printable

# Each is given all of a list's entries, and the places among them of those that go.
Remover = Callable[[Edits, Sequence[Entry], Collection[int]], None]
_REMOVERS: Mapping[str, Remover] = {
    "yaml": remove_tests,
    "cases": remove_cases,
    "dict": remove_keywords,
    "lines": remove_lines,
    "table": expect_passes,
}
_GRAPH_BREAKS = "passes now; set its status by hand, together with its graph_breaks"


@dataclass(frozen=True)
class Pruned:
    path: Path
    before: bytes
    after: bytes
    rulings: Sequence[PruneDecision]

    def lines(self) -> Iterator[str]:
        yield from explain_decisions(str(self.path), self.rulings)
        yield from format_diff(self.path.as_posix(), decode(self.before), decode(self.after))

    def write(self) -> None:
        if self.after != self.before:
            replace_bytes(self.path, self.before, self.after)


def prune_lists(paths: Sequence[Path], evidence: Evidence) -> tuple[list[Pruned], list[Problem]]:
    """Work out every list's new bytes, and write nothing. Return the warnings too."""
    read: dict[Path, tuple[Path, bytes, KnownFailures]] = {}
    warnings: list[Problem] = []
    for found in (found for path in paths for found in lists_in(path)):
        if isinstance(found, Problem):
            warnings.append(found)
        elif found.resolve() not in read:
            data = read_bytes(found)
            known = parse_known(decode(data), found)
            read[found.resolve()] = found, data, known
            warnings += known.warnings
    listed = [
        (entry, reach)
        for path, _, known in read.values()
        for reach in [reach_of_file(path)]
        for entry in known.entries
    ]
    rulings, pruned = iter(evidence.judge(listed)), []
    for path, data, known in read.values():
        own = [next(rulings) for _ in known.entries]
        if own and own[0].entry.table and counts_graph_breaks(decode(data)):
            own = [each._replace(why_it_stays=each.why_it_stays or _GRAPH_BREAKS) for each in own]
        pruned.append(Pruned(path, data, without(data, path, find_removable_entries(own)), own))
    return pruned, warnings


def find_removable_entries(rulings: Sequence[PruneDecision]) -> set[int]:
    return {at for at, ruling in enumerate(rulings) if not ruling.why_it_stays}


def without(data: bytes, path: Path, gone: Collection[int]) -> bytes:
    """Return a list's bytes without the entries at these places."""
    if not gone:
        return data
    text = plain(decode(data))
    known, remove = parse_known(text, path), _REMOVERS.get(format_of(text, path))
    if remove is None:
        raise XputriageError(f"{path}: lists of this kind cannot be pruned. Edit it by hand.")
    for separates in (False, True):
        edits = Edits(text, separates)
        remove(edits, known.entries, gone)
        after = replace_lines(data, edits.changed)
        try:
            read_back = parse_known(decode(after), path)
        except XputriageError:
            continue
        if plain(decode(after)) == edits.text and keeps_other_entries(known, gone, read_back):
            return after
    lines = ", ".join(map(str, sorted({known.entries[at].line for at in gone})))
    raise XputriageError(
        f"{path}: without the entries that can go, the rest would not read the same, so no list "
        f"was changed. Remove them by hand; their lines are {lines}."
    )


def keeps_other_entries(before: KnownFailures, gone: Collection[int], after: KnownFailures) -> bool:
    """Whether each other entry means what it meant, with its issue and cause, and none is new."""
    kept = [replace(e, source="") for at, e in enumerate(before.entries) if at not in gone]
    is_same = kept == [replace(entry, source="") for entry in after.entries]
    return is_same and len(after.warnings) <= len(before.warnings)


def explain_decisions(name: str, rulings: Sequence[PruneDecision]) -> Iterator[str]:
    total = format_count(len(rulings), "entry", "entries")
    yield make_printable(f"{name}: {len(find_removable_entries(rulings)):,} of {total} can go.")
    yield from map(make_printable, why_they_stay(rulings))


def format_diff(name: str, before: str, after: str) -> Iterator[str]:
    old, new = (text.removesuffix("\n").split("\n") if text else [] for text in (before, after))
    return map(make_printable, difflib.unified_diff(old, new, name, name, n=1, lineterm=""))
