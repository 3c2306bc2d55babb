"""Deletes old runs, and the names that only they used."""

import sqlite3
from dataclasses import dataclass
from pathlib import Path

from xputriage.history.sqlite.connection import connect, transaction
from xputriage.history.sqlite.schema import unpack_outcomes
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
    with connect(database) as db:
        with transaction(db, write=not dry_run):
            timeline = Timeline(db)
            doomed = {
                result.run.number
                for result in timeline.results.values()
                if before is None or result.run.started < before
            }
            for series in timeline.series.values():
                doomed -= {result.run.number for result in series.results[::-1][:keep]}
            pruned = Pruned(len(doomed), timeline.runs - len(doomed))
            if dry_run or not doomed:
                return pruned
            db.executemany("DELETE FROM runs WHERE number = ?", ((run,) for run in doomed))
            _delete_unused(db)
        db.execute("VACUUM")
    return pruned


def _delete_unused(db: sqlite3.Connection) -> None:
    db.execute("DELETE FROM causes WHERE id NOT IN (SELECT cause FROM appearances)")
    for (suite,) in db.execute("SELECT DISTINCT suite FROM scopes").fetchall():
        merged = 0
        for (blob,) in db.execute("SELECT outcomes FROM results WHERE suite = ?", (suite,)):
            merged |= int.from_bytes(unpack_outcomes(blob), "little")
        used = merged.to_bytes((merged.bit_length() + 7) // 8, "little")
        db.execute(
            "DELETE FROM tests WHERE scope IN (SELECT id FROM scopes WHERE suite = ?) "
            "AND hex(substr(?, slot + 1, 1)) IN ('', '00')",
            (suite, used),
        )
    db.execute("DELETE FROM scopes WHERE id NOT IN (SELECT scope FROM tests)")
