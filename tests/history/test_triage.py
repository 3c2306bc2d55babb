"""`triage --history`, through the command line."""

import json

import pytest

from tests.history.stores import contents
from tests.support import junit, triage_json, write, xputriage

pytestmark = pytest.mark.slow

KERNEL_MISSING = "RuntimeError: Triton Error [ZE]: 0x78000011"


def artifact(folder, message, driver):
    write(folder / "language.xml", junit({"test_dot": message, "test_add": None}))
    write(folder / "gpu.txt", "Intel(R) Arc(TM) A770 Graphics\n")
    write(folder / "agama_driver_version.txt", f"{driver}\n")
    write(folder / "triton_commit_id.txt", f"abc{driver}\n")
    return folder


def test_a_report_says_what_changed_and_its_saved_json_is_the_same_run(tmp_path, db):
    saved = tmp_path / "saved.json"
    triage_json(artifact(tmp_path / "monday", None, 1099), "--history", db)
    tuesday = artifact(tmp_path / "tuesday", KERNEL_MISSING, 1146)
    done = xputriage("triage", tuesday, "--history", db, "--gate", "-o", saved)
    assert done.returncode == 1
    assert "driver 1099 -> 1146" in " ".join(done.stdout.split())
    (cause,) = json.loads(saved.read_text(encoding="utf-8"))["history"]["causes"].values()
    assert (cause["last_good"]["commit"], cause["first_seen"]["commit"]) == ("abc1099", "abc1146")
    before = contents(db)
    for same_run in (saved, tuesday.rename(tmp_path / "moved")):
        assert triage_json(same_run, "--history", db)["history"]["runs"] == 2
    assert contents(db) == before


def test_a_history_that_is_refused_is_a_warning_and_the_gate_still_decides(tmp_path):
    notes = write(tmp_path / "notes.txt", "not a database")
    run = artifact(tmp_path / "run", KERNEL_MISSING, 1146)
    done = xputriage("triage", run, "--history", notes, "--gate")
    assert done.returncode == 1
    assert "This run was not recorded" in done.stderr
