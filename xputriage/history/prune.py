"""Deletes old runs, and the names that only they used."""

from dataclasses import dataclass
from pathlib import Path

from xputriage.history.store import open_store
from xputriage.history.timeline import Timeline


@dataclass(frozen=True)
class Pruned:
    deleted: int
    kept: int


def prune(
    database: Path, keep: int = 0, before: str | None = None, dry_run: bool = False
) -> Pruned:
    """Delete the runs that started `before` a time in UTC, or any time where that is None.

    The newest `keep` runs of each suite on each device stay, however old they are.
    """
    with open_store(database, "read" if dry_run else "change") as store:
        timeline = Timeline(store)
        runs = (result.run for result in timeline.results.values())
        doomed = {run.number for run in runs if before is None or run.started < before}
        for series in timeline.series.values():
            doomed -= {result.run.number for result in series.results[::-1][:keep]}
        if doomed and not dry_run:
            store.delete(doomed)
    return Pruned(len(doomed), timeline.runs - len(doomed))
