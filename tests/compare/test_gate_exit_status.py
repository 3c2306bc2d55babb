"""Each verdict, from files to the exit status."""

import json

import pytest

from tests.support import FIXTURES, junit, run_pytest, triage_json, write, xputriage

pytestmark = pytest.mark.slow

SHARED = "OutOfResources: out of resource: shared memory, Required: {}, Hardware limit: {}."
MEMORY = SHARED.format(98304, 65536)
LOST = "RuntimeError: Native API returns: 20 (UR_RESULT_ERROR_DEVICE_LOST)"
NOT_CLOSE = """AssertionError: Tensor-likes are not close!

Mismatched elements: 1 / 100 (1.0%)
Greatest absolute difference: {} at index (3,) (up to 1e-05 allowed)
Greatest relative difference: {} at index (3,) (up to 1.3e-06 allowed)"""
PASSES = {f"test_ok[{n}]": None for n in range(40)}
CASES = "Cases:\nunit,tests.test_a,test_a\n"
TIED = "- tests: test_a\n  cause: resource-limit\n"


@pytest.fixture
def gate(tmp_path):
    def run(report, *flags, known=None, baseline=None):
        write(tmp_path / "unit.xml", report if isinstance(report, str) else junit(report))
        if known:
            flags += "--known", write(tmp_path / "known", known)
        if baseline:
            flags += "--baseline", write(tmp_path / "before.xml", junit(baseline))
        done = xputriage("triage", "unit.xml", "--gate", "--format", "json", *flags, cwd=tmp_path)
        document = json.loads(done.stdout)
        statuses = [f["status"] for group in document["groups"] for f in group["failures"]]
        assert document["verdict"] == {0: "pass", 1: "fail", 3: "incomplete"}[done.returncode]
        return done.returncode, statuses

    return run


def test_no_failures(gate):
    assert gate(PASSES) == (0, [])


def test_a_failure_that_a_rule_explains_is_still_new(gate):
    assert gate({"test_a": MEMORY}) == (1, ["new"])


@pytest.mark.parametrize("known", [CASES, TIED, "tests/test_a.py::test_a\n"])
def test_every_failure_is_known(gate, known):
    assert gate({"test_a": MEMORY, **PASSES}, known=known) == (0, ["known"])


def test_every_failure_is_known_but_the_file_is_cut_short(gate):
    whole = junit({"test_a": MEMORY, **PASSES})
    assert gate(whole[: len(whole) // 2], known=CASES) == (3, ["known"])


def test_a_known_test_fails_with_another_cause(gate):
    assert gate({"test_a": LOST}, known=TIED) == (1, ["changed"])
    assert gate({"test_a": LOST}, known=CASES, baseline={"test_a": MEMORY}) == (1, ["changed"])


@pytest.mark.parametrize(
    ("before", "now", "expected"),
    [
        (MEMORY, SHARED.format(262144, 131072), (0, ["known"])),
        ("FooError: 3 of 10 rows differ", "FooError: 1234 of 2000 rows differ", (0, ["known"])),
        (NOT_CLOSE.format(2e-5, 1e-5), NOT_CLOSE.format(40.0, 9.0), (0, ["known"])),
        ("FooError: rows differ", "FooError: columns differ", (1, ["changed"])),
        (
            "RuntimeError: Triton Error [ZE]: 0x78000011",
            "RuntimeError: Triton Error [ZE]: 0x70000001",
            (1, ["changed"]),
        ),
        (None, MEMORY, (1, ["new"])),
    ],
)
def test_against_a_baseline(gate, before, now, expected):
    assert gate({"test_a": now, **PASSES}, baseline={"test_a": before, **PASSES}) == expected


def test_too_few_tests(gate):
    two = dict.fromkeys(["test_ok[0]", "test_ok[1]"])
    assert gate(two, "--expect-tests", "unit=178548") == (3, [])
    assert gate(two, baseline=PASSES) == (3, [])
    assert gate(two, "--max-shrink", "100", baseline=PASSES) == (0, [])


def test_without_gate_the_status_is_zero(tmp_path):
    assert triage_json(write(tmp_path / "r.xml", junit({"test_a": LOST})))["verdict"] == "fail"


@pytest.mark.parametrize("flag", ["--known", "--baseline"])
def test_an_absent_list_or_baseline_is_no_pass(tmp_path, flag):
    report = write(tmp_path / "r.xml", junit(PASSES))
    done = xputriage("triage", report, flag, tmp_path / "absent", "--gate")
    assert done.returncode in (2, 3)
    assert "absent" in done.stdout + done.stderr


@pytest.mark.parametrize(("source", "status"), [("h100/dot.xml", 0), ("a770/test_dot.log", 3)])
def test_a_saved_report_is_a_baseline_but_a_summary_is_no_pass(tmp_path, source, status):
    xputriage("triage", FIXTURES / source, "-o", tmp_path / "saved.json")
    flags = "--baseline", tmp_path / "saved.json", "--expect-tests", 72 if status == 0 else 0
    done = xputriage("triage", FIXTURES / source, *flags, "--gate")
    assert done.returncode == status, done.stdout


SUITE = """
import os
import pytest

@pytest.fixture
def device():
    yield
    if os.environ.get("BREAK_TEARDOWN"):
        raise OSError("the queue did not drain")

def test_a(device):
    raise ValueError("wrong answer")

def test_ok():
    pass
"""


def test_a_console_log_is_a_baseline_and_a_new_teardown_error_is_not_excused(tmp_path):
    write(tmp_path / "test_real.py", SUITE)
    write(tmp_path / "before.log", run_pytest(tmp_path, "--junitxml=same.xml").stdout)
    run_pytest(tmp_path, "--junitxml=worse.xml", env={"BREAK_TEARDOWN": "1"})
    flags = "--baseline", "before.log", "--gate"
    assert xputriage("triage", "same.xml", *flags, cwd=tmp_path).returncode == 0
    worse = xputriage("triage", "worse.xml", *flags, "--format", "json", cwd=tmp_path)
    (failure,) = (f for group in json.loads(worse.stdout)["groups"] for f in group["failures"])
    assert (worse.returncode, failure["status"]) == (1, "changed")
    assert "the queue did not drain" in failure["status_reason"]


@pytest.mark.parametrize("saved_with_root", [True, False])
def test_a_saved_baseline_fits_with_and_without_root(tmp_path, saved_with_root):
    run, root = FIXTURES / "h100/dot.xml", ("--root", FIXTURES / "h100/suite")
    first, second = (root, ()) if saved_with_root else ((), root)
    xputriage("triage", run, *first, "--expect-tests", 72, "-o", tmp_path / "saved.json")
    report = triage_json(run, *second, "--baseline", tmp_path / "saved.json")
    assert (report["verdict"], report["comparison"]["missing"]) == ("pass", [])
