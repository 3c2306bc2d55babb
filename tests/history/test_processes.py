"""Real processes that write at once, or die while they write."""

import subprocess
import sys
from contextlib import nullcontext
from pathlib import Path

import pytest

from tests.builders import day_of, night, nights, record
from tests.history.stores import sql
from tests.support import REPO
from xputriage.errors import XputriageError
from xputriage.history.listing import load_overview

pytestmark = pytest.mark.slow

# Stops after the run's rows are written and before they are committed.
STALLING_WRITER = """
import sys
from xputriage.util.addresses import parse_location
from tests.builders import night, record
from xputriage.history.store import Store
def stall(*_args, **_options):
    print("written", flush=True)
    sys.stdin.read()
Store.stop_writing = stall
tests = {f"test_b.py::test_{i:0200}": "." for i in range(20_000)}
record(parse_location(sys.argv[1]), night(3, tests))
"""


def start(script, *args):
    command = [sys.executable, "-c", script, *map(str, args)]
    return subprocess.Popen(
        command, cwd=REPO, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    )


def assert_sound(db):
    assert not sql(db, "SELECT slot FROM tests GROUP BY slot HAVING count(*) > 1")
    assert not sql(db, "SELECT name FROM tests GROUP BY scope, name HAVING count(*) > 1")
    if isinstance(db, Path):
        assert sql(db, "PRAGMA integrity_check") == [("ok",)]
        assert sql(db, "PRAGMA foreign_key_check") == []


def test_sixteen_writers_that_race_to_create_and_fill_one_database_lose_nothing(db):
    subprocess.run([sys.executable, "-m", "tests.history.racing", str(db)], cwd=REPO, check=True)
    listed = load_overview(db)
    assert listed.totals["runs"] == 16 * 3 + 3
    assert {(test.id, test.device, test.flips) for test in listed.flakiest} == {
        (f"test_a.py::test_of_{number}", f"card {number}", 2) for number in range(16)
    }
    assert_sound(db)


@pytest.mark.parametrize("earlier", [(".", "A"), ()])
def test_a_kill_in_mid_write_loses_no_earlier_run_and_leaves_no_half_run(db, earlier):
    if earlier:
        nights(db, *earlier)
    with start(STALLING_WRITER, db) as writer:
        assert writer.stdout.readline() == "written\n"
        # The run is larger than SQLite's cache, so part of it is already in the file.
        assert not isinstance(db, Path) or db.stat().st_size > 1_000_000
        writer.kill()
    with nullcontext() if earlier else pytest.raises(XputriageError, match="is empty"):
        assert load_overview(db).totals["runs"] == len(earlier)
    assert not isinstance(db, Path) or db.stat().st_size < 100_000
    assert day_of(record(db, night(4, "A")).causes["A"].last_good) == (1 if earlier else None)
    assert_sound(db)
