"""An id that a release stored matches the errors that it matched then, and no others."""

import json
from zlib import crc32

import pytest

from tests.support import junit, write, xputriage
from xputriage import triage
from xputriage.grouping.unknown import classify_by_message

CHOICE = "ValueError: Unknown scheduler: cosine"
DEVICE = "RuntimeError: expected device cpu but got device cuda:0"
NOT_CLOSE = "AssertionError: Tensor-likes are not close!"


def judge(tmp_path, messages, cause, tests="*"):
    known = write(tmp_path / "known.yaml", json.dumps([{"tests": tests, "cause": cause}]))
    report = triage(write(tmp_path / "r.xml", junit(messages)), known=known)
    return {failure.test.name: failure.status == "known" for failure in report.failures()}


@pytest.mark.parametrize(
    ("cause", "moved", "other"),
    [
        (
            "tensor-shapes-conflict-b22cf768",
            "RuntimeError: Boolean value of Tensor with more than one value is ambiguous",
            "ValueError: The truth value of a Series is ambiguous.",
        ),
        (
            "call-signature-mismatch-d5a7e2ae",
            "TypeError: TestA.test_add() missing 1 required positional argument: 'device'",
            "TypeError: TestA.test_sub() missing 1 required positional argument: 'device'",
        ),
        (
            "torch-operator-backend-6c42c92d",
            "Could not run 'aten::empty_strided' with arguments from the 'XPU' backend",
            "AssertionError: Torch not compiled with XPU enabled",
        ),
        (
            "triton-wrong-package",
            "ModuleNotFoundError: No module named 'triton._C.libproton'",
            "ModuleNotFoundError: No module named 'yaml'",
        ),
        (
            "cuda-device-required",
            "RuntimeError: pin_memory=True requires a CUDA or other accelerator backend; no pinned "
            "memory allocator is available on this system.",
            "RuntimeError: No XPU devices are available.",
        ),
        (
            "accuracy-unexpected-nan",
            "ValueError: Input contains NaN",
            "ValueError: math domain error",
        ),
        ("accuracy-custom-check", "RuntimeError: tensors are not equal in size", DEVICE),
        ("cuda-assumption", "OSError: libcuda.so.1: cannot open shared object file", CHOICE),
        ("triton-diagnostic", 'a.py:8:9: error: Module has no attribute "b"', "a.c:1: error: no"),
        (classify_by_message(DEVICE).base_id, DEVICE, "ValueError: Device mismatch"),
        (
            "unknown-3b81412774",
            "bad luck\nrun_test.py says that the file failed.",
            "run_test.py says that the file failed. Received signal: SIGBUS",
        ),
    ],
)
def test_an_id_matches_an_error_that_has_moved(tmp_path, cause, moved, other):
    excused = judge(tmp_path, {"test_a": moved, "test_b": other}, cause)
    assert excused == {"test_a": True, "test_b": False}


@pytest.mark.parametrize(
    ("test", "tests", "is_excused"),
    [
        ("test_out_add_xpu_bfloat16", "test_out_add_xpu_bfloat16", True),
        ("test_out_add_xpu_float32", "test_out_add_xpu_float32", False),
        ("test_out_add_xpu_bfloat16", "*", False),
    ],
)
def test_the_id_of_a_dtype_matches_a_listed_test_that_fails_alone(
    tmp_path, test, tests, is_excused
):
    checksum = crc32(b"accuracy-mismatch\ndtype\nbfloat16\n")
    cause = f"accuracy-mismatch-{checksum:08x}"
    assert judge(tmp_path, {test: NOT_CLOSE}, cause, tests) == {test: is_excused}


@pytest.mark.parametrize(
    ("rule", "message"),
    [
        ("gpu-reset", "amdgpu *ERROR* ring gfx_0.0.0 timeout"),
        ("worker-died-unexplained", "Lost. There are some potential root causes. (1) OOM killer"),
    ],
)
def test_a_fingerprint_outlives_a_new_rule_for_a_crash(tmp_path, rule, message):
    xml, known = write(tmp_path / "r.xml", junit({"test_a": message})), tmp_path / "known.txt"
    rules = write(tmp_path / "off.yaml", json.dumps([{"id": rule, "enabled": False}]))
    xputriage("skiplist", xml, "--rules", rules, "--style", "deselect", "--all", "-o", known)
    assert triage(xml, known=known).statuses == {"known": 1}
    write(xml, junit({"test_a": "Segmentation fault"}))
    assert triage(xml, known=known).statuses == {"changed": 1}


def test_a_general_rule_changes_no_cause_of_a_list_a_baseline_or_a_history(tmp_path):
    messages = {
        "test_a": CHOICE,
        "test_b": "ValueError: Unknown optimizer: lion",
        "test_c": "AssertionError: 2 != 3",
        "test_d": "AssertionError: False is not true",
    }
    xml, history = write(tmp_path / "r.xml", junit(messages)), tmp_path / "history.db"
    names = ("choice-unknown", "counts-differ", "assertion-without-values", "assumption-stated")
    rules = write(tmp_path / "off.yaml", json.dumps([{"id": n, "enabled": False} for n in names]))
    before = triage(xml, rules=rules, history=history, commit="aaa1111")
    assert {group.rule for group in before.groups} == {None}

    now = triage(xml, history=history, commit="bbb2222")
    assert {group.rule for group in now.groups} == set(names[:3])
    assert {(g.id, g.title) for g in now.groups} == {(g.id, g.title) for g in before.groups}
    assert {past.first_seen.number for past in now.history.causes.values()} == {1}
    saved = tmp_path / "before.json"
    xputriage("triage", xml, "--rules", rules, "-o", saved)
    assert triage(xml, baseline=saved).statuses == {"known": 4}
    for group in before.groups:
        excused = judge(tmp_path, messages, group.id)
        assert [name for name in excused if excused[name]] == [group.failures[0].test.name]
