"""Deletes old runs, and the names that only they used."""

from collections import defaultdict
from dataclasses import dataclass

from xputriage.history.lines import select_project
from xputriage.history.selection import ANY, RunFilter
from xputriage.history.store import open_store
from xputriage.history.timeline import Timeline
from xputriage.support.addresses import Location


@dataclass(frozen=True)
class Pruned:
    deleted: int
    kept: int


def prune_runs(
    location: Location,
    keep: int = 0,
    before: str | None = None,
    dry_run: bool = False,
    wanted: RunFilter = ANY,
) -> Pruned:
    """Delete a project's runs that started `before` a time in UTC, or any time where that is None.

    The newest `keep` runs of each suite on each device and branch stay, however old they are.
    All pull requests count as one branch.
    """
    with open_store(location, "read" if dry_run else "change") as store:
        rows = select_project(location, store.results(), wanted.project, wanted.nearby_project)
        doomed = {row.run.number for row in rows if before is None or row.run.started < before}
        branches = defaultdict(list)
        for row in rows:
            line = row.line
            branches[None if line.base else "" if line.is_main else line.branch].append(row)
        for of_branch in branches.values():
            for series in Timeline(store, of_branch).series.values():
                doomed -= {result.run.number for result in series.results[::-1][:keep]}
        if doomed and not dry_run:
            store.delete(doomed)
    return Pruned(len(doomed), len({row.run.number for row in rows}) - len(doomed))
