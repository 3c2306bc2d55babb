"""`--rerun`, with real pytest on both sides."""

import json
import sys
import venv

import pytest

from tests.recheck.helpers import recheck_json, rechecks
from tests.support import junit, run_pytest, write, xputriage

pytestmark = pytest.mark.slow

HEADER = "import os, pathlib, time, pytest\n"
NO_PLUGINS = ("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
XDIST = ("-p", "xdist.plugin", "-n", "1")
UNKNOWN_EXTENSION = b"\ninput SPIR-V module uses unknown extension 'SPV_INTEL_predicated_io'\n"
FAILS = "def test_a():\n    raise ValueError('first cause')\n"
LOSES_DEVICE = """
lost = []

def use_device():
    if lost:
        raise RuntimeError("Native API returns: 20 (UR_RESULT_ERROR_DEVICE_LOST)")

def test_wild_store():
    lost.append(True)
    use_device()

@pytest.mark.parametrize("size", [1, 2, 3])
def test_after(size):
    use_device()
"""


@pytest.fixture
def root(tmp_path, monkeypatch):
    monkeypatch.setenv(*NO_PLUGINS)
    write(tmp_path / "root" / "pytest.ini", "[pytest]\n")
    return tmp_path / "root"


def record_run(root, source, then=None, options=()):
    """Run `source` as CI would, and leave `then` in its place for the rerun."""
    write(root / "test_it.py", HEADER + source)
    results = root.parent / "results"
    done = run_pytest(
        root, "-v", f"--junitxml={results / 'run.xml'}", *options, env=dict([NO_PLUGINS])
    )
    write(results / "run.log", done.stdout)
    write(root / "test_it.py", HEADER + (source if then is None else then))
    return results


def run_again(results, root, *options, times=1):
    all_rechecks = rechecks(results, "--root", root, "--rerun", times, *options)
    return [recheck for recheck in all_rechecks if recheck["probe"] == "rerun"]


@pytest.mark.parametrize(
    ("body", "result", "outcome", "phrase"),
    [
        ("raise ValueError('first cause')", "same-cause", "confirmed", "with the same cause"),
        ("raise KeyError('second cause')", "another-cause", "inconclusive", "second cause"),
        ("pass", "passes-alone", "refuted", "passed alone in 1 of 1 run"),
        ("pytest.skip('no GPU')", "not-run", "unavailable", "skipped"),
    ],
)
def test_the_result_is_classified(root, body, result, outcome, phrase):
    (rerun,) = run_again(record_run(root, FAILS, f"def test_a():\n    {body}\n"), root)
    assert (rerun["facts"]["result"], rerun["outcome"]) == (result, outcome)
    assert phrase in rerun["detail"]


@pytest.mark.parametrize(
    ("death", "settings"),
    [
        ("os._exit(0)", ""),
        ("os._exit(1)", "-qq"),
        ("os._exit(4)", " ".join(XDIST)),
        ("os.abort()", "-qq"),
    ],
)
def test_any_death_counts_as_a_crash(root, death, settings):
    results = record_run(root, FAILS, f"def test_a():\n    {death}\n")
    write(root / "pytest.ini", f"[pytest]\naddopts = {settings}\n")
    (rerun,) = run_again(results, root)
    assert (rerun["facts"]["result"], rerun["facts"]["other_category"]) == (
        "another-cause",
        "crash",
    )


def test_a_crash_before_pytests_first_line_is_a_crash(root):
    results = record_run(root, FAILS)
    write(root / "conftest.py", "import os\nos.abort()\n")
    assert run_again(results, root)[0]["facts"]["other_category"] == "crash"


def test_a_silent_exit_repeats_a_crashed_worker(root):
    (rerun,) = run_again(record_run(root, "def test_a():\n    os._exit(0)\n", options=XDIST), root)
    assert rerun["outcome"] == "confirmed"
    assert "a crash; the process exited with status 0" in rerun["detail"]


def test_a_log_that_just_stops_is_not_taken_for_a_pass(root):
    results = record_run(root, "def test_a():\n    os._exit(0)\n")
    done = xputriage("recheck", results, "--root", root, "--rerun", "1", "--gate")
    assert done.returncode in (1, 3)
    assert "refuted" not in done.stdout


def test_an_intermittent_failure_is_k_of_n(root):
    source = """
def test_a():
    count = pathlib.Path("count")
    with count.open("a") as out:
        out.write("x")
    assert count.stat().st_size % 2 == 0, "odd"
"""
    (rerun,) = run_again(record_run(root, source), root, times=3)
    assert (rerun["outcome"], rerun["same_device"]) == ("confirmed", None)
    facts = rerun["facts"]
    assert (facts["result"], facts["same_cause"], facts["passed"]) == ("k-of-n", 1, 2)


def test_follow_on_failures_pass_without_the_test_that_lost_the_device(root):
    culprit, follow_ons = run_again(record_run(root, LOSES_DEVICE), root)
    assert (culprit["facts"]["test"], culprit["outcome"]) == (
        "test_it.py::test_wild_store",
        "confirmed",
    )
    assert (follow_ons["facts"]["result"], follow_ons["facts"]["tests"]) == ("passes-alone", 3)
    assert follow_ons["advice"] == "Fix test_it.py::test_wild_store first."


@pytest.mark.parametrize("options", [(), XDIST])
def test_a_crash_is_the_same_cause_with_or_without_xdist(root, options):
    (rerun,) = run_again(record_run(root, "def test_a():\n    os.abort()\n", options=options), root)
    assert rerun["facts"]["result"] == "same-cause"


def test_a_death_that_the_report_does_not_explain_is_explained(root):
    source = f"def test_a():\n    os.write(2, {UNKNOWN_EXTENSION!r})\n    os._exit(10)\n"
    (rerun,) = run_again(record_run(root, source, options=XDIST) / "run.xml", root)
    assert rerun["facts"]["result"] == "same-cause"
    assert "SPV_INTEL_predicated_io" in rerun["detail"]


def test_a_python_without_pytest_is_unavailable(root, tmp_path):
    venv.create(tmp_path / "bare")
    python = tmp_path / "bare" / ("Scripts/python.exe" if sys.platform == "win32" else "bin/python")
    (rerun,) = run_again(record_run(root, FAILS), root, "--python", python)
    assert rerun["outcome"] == "unavailable"
    assert "No module named 'pytest'" in rerun["detail"]


@pytest.mark.parametrize(("seconds", "outcome"), [(1, "confirmed"), (600, "inconclusive")])
def test_a_hang_repeats_a_timeout_only_if_it_was_given_as_long(root, seconds, outcome):
    write(root / "test_it.py", HEADER + "def test_a():\n    time.sleep(300)\n")
    text = junit({"test_a": f"Failed: Timeout >{seconds}.0s"}, "test_it")
    report = write(root / "run.xml", text)
    (rerun,) = run_again(report, root, "--timeout", "1")
    assert rerun["outcome"] == outcome


def test_a_hang_is_stopped(root):
    results = record_run(root, FAILS, "def test_a():\n    time.sleep(300)\n")
    (rerun,) = run_again(results, root, "--timeout", "2")
    assert rerun["outcome"] == "inconclusive"
    assert "time limit of 2 s" in rerun["detail"]


@pytest.mark.parametrize("then", ["def test_renamed(): pass\n", "import absent_module\n"])
def test_a_test_that_cannot_be_collected_is_no_pass(root, then):
    (rerun,) = run_again(record_run(root, FAILS, then), root, times=3)
    assert (rerun["outcome"], rerun["facts"]["runs"]) == ("unavailable", 1)


def test_a_module_that_failed_to_import_fails_again(root):
    (rerun,) = run_again(record_run(root, "import absent_module\n"), root)
    assert rerun["facts"]["result"] == "same-cause"


def test_passing_alone_clears_nothing(root):
    results = record_run(root, FAILS, "def test_a(): pass\n")
    done = xputriage("recheck", results, "--root", root, "--rerun", "1", "--gate")
    assert "passed alone" in " ".join(done.stdout.split())
    assert done.returncode == 1


def test_an_odd_id_reaches_pytest_as_it_is(root):
    source = """
@pytest.mark.parametrize("text", ["a b; echo $(x) > made | 'q' --co ::", "fine"])
def test_a(text):
    assert text == "fine"
"""
    (rerun,) = run_again(record_run(root, source), root)
    assert rerun["facts"]["result"] == "same-cause"
    assert not (root / "made").exists()


def test_a_saved_report_sets_only_pytorchs_test_switches(root, tmp_path):
    then = """
def test_a():
    assert os.environ["PYTORCH_OPINFO_SAMPLE_INPUT_INDEX"] == "3"
    assert not {"FROM_REPORT", "PYTORCH_JIT_LOG_LEVEL"} & set(os.environ)
"""
    report = recheck_json(record_run(root, FAILS, then))
    report["groups"][0]["failures"][0]["environment"] = {
        "PYTORCH_OPINFO_SAMPLE_INPUT_INDEX": "3",
        "PYTORCH_JIT_LOG_LEVEL": "1",
        "FROM_REPORT": "1",
    }
    (rerun,) = run_again(write(tmp_path / "saved.json", json.dumps(report)), root)
    assert rerun["facts"]["result"] == "passes-alone"
