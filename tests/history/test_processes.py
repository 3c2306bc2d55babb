"""Real processes that write at once, or die while they write."""

import sqlite3
import subprocess
import sys
from contextlib import ExitStack, closing, nullcontext

import pytest

from tests.builders import day_of, night, nights, record
from tests.support import REPO
from xputriage.errors import XputriageError
from xputriage.history.overview import overview

WRITER = """
import sys
from pathlib import Path
from tests.builders import night, record
writer = int(sys.argv[2])
print("ready", flush=True)
sys.stdin.read()
for day in range(1, 6):
    results = {f"test_a.py::test_of_{writer}": ".A"[day % 2], "test_a.py::test_shared": "."}
    record(Path(sys.argv[1]), night(day, results, device=f"card {writer}"), night(day, "B"))
"""
# Stops after the run's rows are written and before they are committed.
STALLING_WRITER = """
import sys
from pathlib import Path
from tests.builders import night, record
from xputriage import history
def stall(*_args, **_options):
    print("written", flush=True)
    sys.stdin.read()
history.Timeline = stall
record(Path(sys.argv[1]), night(3, {f"test_b.py::test_{i:0200}": "." for i in range(20_000)}))
"""


def start(script, *args):
    command = [sys.executable, "-c", script, *map(str, args)]
    return subprocess.Popen(
        command, cwd=REPO, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    )


def assert_sound(path):
    with closing(sqlite3.connect(path)) as db:
        assert db.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        assert db.execute("PRAGMA foreign_key_check").fetchall() == []


def test_writers_that_race_to_create_and_fill_one_database_lose_nothing(db):
    with ExitStack() as stack:
        writers = [stack.enter_context(start(WRITER, db, number)) for number in range(5)]
        assert all(writer.stdout.readline() == "ready\n" for writer in writers)
        for writer in writers:
            writer.stdin.close()
        assert [writer.wait() for writer in writers] == [0] * 5
    listed = overview(db)
    assert listed.totals["runs"] == 5 * 5 + 5
    assert {(test.id, test.device, test.flips) for test in listed.flakiest} == {
        (f"test_a.py::test_of_{number}", f"card {number}", 4) for number in range(5)
    }
    assert_sound(db)


@pytest.mark.parametrize("earlier", [(".", "A"), ()])
def test_a_kill_in_mid_write_loses_no_earlier_run_and_leaves_no_half_run(db, earlier):
    if earlier:
        nights(db, *earlier)
    with start(STALLING_WRITER, db) as writer:
        assert writer.stdout.readline() == "written\n"
        # The run is larger than SQLite's cache, so part of it is already in the file.
        assert db.stat().st_size > 1_000_000
        writer.kill()
    with nullcontext() if earlier else pytest.raises(XputriageError, match="is empty"):
        assert overview(db).totals["runs"] == len(earlier)
    assert db.stat().st_size < 100_000
    assert day_of(record(db, night(4, "A")).causes["A"].last_good) == (1 if earlier else None)
    assert_sound(db)
