"""Gives each test of a suite a lasting number, so that a run stores one byte for it."""

import sqlite3
from collections.abc import Collection

from xputriage.history.sqlite.schema import storable
from xputriage.model.results import node_id

_OF_SUITE = "FROM scopes JOIN tests ON tests.scope = scopes.id WHERE suite = ?"


class Slots:
    def __init__(self, db: sqlite3.Connection, suite: str) -> None:
        self._db = db
        self._suite = suite
        (last,) = db.execute(f"SELECT max(slot) {_OF_SUITE}", (suite,)).fetchone()
        self.count: int = 0 if last is None else last + 1

    def assign(self, scope: str, names: Collection[str]) -> list[int]:
        """Return the slot of each name. Tests that are new get the next free ones."""
        key = (self._suite, storable(scope))
        self._db.execute("INSERT OR IGNORE INTO scopes (suite, scope) VALUES (?, ?)", key)
        (scope_id,) = self._db.execute(
            "SELECT id FROM scopes WHERE suite = ? AND scope = ?", key
        ).fetchone()
        known = dict(self._db.execute("SELECT name, slot FROM tests WHERE scope = ?", (scope_id,)))
        stored = list(map(storable, names))
        new = {name: slot for slot, name in enumerate(sorted(set(stored) - set(known)), self.count)}
        self._db.executemany(
            "INSERT INTO tests VALUES (?, ?, ?)", ((scope_id, *test) for test in new.items())
        )
        self.count += len(new)
        known.update(new)
        return [known[name] for name in stored]


def ids_of(db: sqlite3.Connection, suite: str, slots: Collection[int]) -> dict[int, str]:
    """Return the node id in each of these slots."""
    listed = ",".join(f"{slot:d}" for slot in slots)
    rows = db.execute(
        f"SELECT slot, scopes.scope, name {_OF_SUITE} AND slot IN ({listed})", (suite,)
    )
    return {slot: node_id(scope, name) for slot, scope, name in rows}
