"""A history of format 2 opens whole. Never edit the samples in `history-2/`."""

from pathlib import Path

from tests.builders import day_of, night, record
from tests.history.stores import listed, restore
from tests.released.test_c4764f0 import includes, load_json

SAMPLES = Path(__file__).with_name("history-2")


def test_it_lists_what_it_listed_and_is_the_main_branchs_past(tmp_path):
    file = restore(tmp_path / "history.db", SAMPLES / "history.sql")
    assert includes(listed(file), load_json(SAMPLES / "listing.json"))
    last = night(5, "AA..", os="linux", versions={"driver": "1146"})
    assert record(file, last, commit="c5", project="o/r", branch="main").runs == 7
    assert includes(listed(file), load_json(SAMPLES / "listing.json"))
    pushed = night(6, "A..E", os="linux")
    causes = record(file, pushed, project="o/r", branch="pull/7", base="main").causes
    # Run 9 was pruned.
    assert (day_of(causes["A"].last_good), causes["E"].first_seen.number) == (3, 10)
