"""Advice fits where a failure happened, and leads with what changed."""

import re

import pytest

from tests.support import junit, write
from xputriage.errors import XputriageError
from xputriage.model.results import Suite
from xputriage.options import Options
from xputriage.outputs import render
from xputriage.pipeline import run_triage
from xputriage.rules import load_rules
from xputriage.rules.authoring import explain_error
from xputriage.rules.context import FailureContext, detect_context

RULES = load_rules()
GROSS = (
    "AssertionError: Tensor-likes are not close!\nGreatest absolute difference: 38.1 at index (1,) "
    "(up to 0.001 allowed)\nGreatest relative difference: 9.0 at index (1,) (up to 0.01 allowed)"
)
MEMORY = (
    "RuntimeError: level_zero backend failed with error: 39 (UR_RESULT_ERROR_OUT_OF_DEVICE_MEMORY)"
)
LOST = "RuntimeError: level_zero backend failed with error: 20 (UR_RESULT_ERROR_DEVICE_LOST)"
RANGE = "RuntimeError: Non-uniform work-groups are not supported by the target device"
INTEL = r"\bZE_|UR_L0|SYCL_|NEORead|IGC_|_INTEL_|torch\.xpu|xpu-smi|sycl-ls|torch-xpu-ops"


def triage(folder, cases, classname="tests.test_a", **options):
    return run_triage([write(folder / "r.xml", junit(cases, classname))], Options(**options))


def get_steps(report, rule):
    return next(group.next for group in report.groups if group.rule == rule)


def save(folder, report):
    return write(folder / "saved.json", render(report, "json"))


@pytest.mark.parametrize(
    ("classname", "device", "triton", "intel"),
    [
        ("test_ops_xpu.TestCommonXPU", "Arc A770", False, False),
        ("language.test_core", "Arc A770", True, True),
        ("language.test_core", "NVIDIA H100", True, False),
    ],
)
def test_triton_advice_needs_triton_and_intel_advice_intel(
    tmp_path, classname, device, triton, intel
):
    report = triage(tmp_path, {"test_a": GROSS}, classname, device=device)
    text = " ".join(get_steps(report, "accuracy-gross"))
    assert ("TRITON_INTERPRET" in text, "TRITON_INTEL" in text) == (triton, intel)


def test_the_name_of_the_test_counts(tmp_path):
    large = get_steps(triage(tmp_path, {"test_softmax_64bit_indexing": RANGE}), "work-group-size")
    small = get_steps(triage(tmp_path, {"test_softmax": RANGE}), "work-group-size")
    assert "int64_t" in large[0]
    assert large[1:] == small


def test_the_other_causes_count(tmp_path):
    rule = "driver-out-of-device-memory"
    after_loss = get_steps(triage(tmp_path, {"test_a": MEMORY, "test_b": LOST}), rule)
    assert "also lost the device" in after_loss[0]
    assert after_loss[1:] == get_steps(triage(tmp_path, {"test_a": MEMORY}), rule)


def test_a_huge_request_is_not_blamed_on_a_lost_device(tmp_path):
    huge = "torch.OutOfMemoryError: XPU out of memory. Tried to allocate 1024.00 GiB."
    report = triage(tmp_path, {"test_a": huge, "test_b": LOST})
    assert "lost" not in " ".join(get_steps(report, "torch-out-of-memory"))


def test_other_failures_show_the_back_end_of_an_unnamed_device(tmp_path):
    cases = {"test_a": GROSS, "test_b": "RuntimeError: CUDA error: misaligned address"}
    text = " ".join(get_steps(triage(tmp_path, cases, "language.test_core"), "accuracy-gross"))
    assert "TRITON_INTERPRET" in text
    assert not re.search(INTEL, text)


@pytest.mark.parametrize(
    ("text", "first"),
    [
        ("PermissionError: [Errno 13] Permission denied: 'D:\\\\t\\\\k.zebin'", "still open"),
        ("PermissionError: [Errno 13] Permission denied: '/t/k.zebin'", "ls -ld"),
        ("error: 7: Invalid capability operand: 6257", "spirv-dis"),
        ("RuntimeError: CUDA error: unknown error", "CUDA_LAUNCH_BLOCKING"),
        (
            "RuntimeError: Expected all tensors to be on the same device, but got other is on cpu, "
            "different from other tensors on xpu:0",
            "device_check",
        ),
        ('RuntimeError: x.is_cuda() INTERNAL ASSERT FAILED at "a.cpp":1', "tensor's device"),
    ],
)
def test_a_pasted_error_is_its_own_context(text, first):
    assert first in explain_error(RULES, text).causes[0].description.next[0]


def test_no_pytest_flag_for_another_runner():
    context = FailureContext(runner="lit", kernel="triton")
    flag = re.compile(r"pytest|with -s\b|without -n\b")
    ids = [rule.id for rule in RULES if flag.search(" ".join(rule.describe({}, [context]).next))]
    assert ids == ["fixture-missing"]


@pytest.mark.parametrize(
    "raised",
    [
        GROSS,
        "torch.OutOfMemoryError: CUDA out of memory.",
        "RuntimeError: CUDA error: invalid configuration argument",
        "RuntimeError: CUDA error: invalid device ordinal",
        "RuntimeError: CUDA error: no kernel image is available for execution on the device",
        "RuntimeError: Triton Error [CUDA]: device kernel image is invalid",
        "RuntimeError: 0 active drivers ([]). There should only be one.",
        "RuntimeError: \"add\" not implemented for 'Half'",
        "Fatal Python error: Segmentation fault",
    ],
)
def test_no_intel_setting_on_cuda(raised):
    context = detect_context(Suite("unit", "H100", project="triton"), raised)
    advice = RULES.diagnose(raised)._replace(context=context).description.next
    assert not re.search(INTEL, " ".join(advice))


RULE = "- {id: mine, category: other, title: Mine, match: boom, next: [Always., %s]}"


def test_a_users_step_has_conditions(tmp_path):
    step = "{when: {project: [pytest, other]}, unless: {test: quiet}, do: Sometimes.}"
    rules = (write(tmp_path / "mine.yaml", RULE % step),)
    assert get_steps(triage(tmp_path, {"test_a": "boom"}, rules=rules), "mine")[1:] == (
        "Sometimes.",
    )
    assert get_steps(triage(tmp_path, {"test_quiet": "boom"}, rules=rules), "mine") == ("Always.",)


@pytest.mark.parametrize(
    ("suite", "text", "uses"),
    [
        (Suite("unit"), "tests/test_orm.py: session.expunge(row) in xputriage_recorder", set()),
        (Suite("unit", versions={"driver": "1.14.36711"}), "assert 1 == 2", set()),
        (Suite("unit"), GROSS, {"pytorch"}),
        (Suite("unit", versions={"pytorch": "2.9.0+cpu"}), "assert 1 == 2", {"pytorch"}),
        (Suite("unit", versions={"pytorch": "2.9.0+xpu"}), "assert 1 == 2", {"pytorch", "gpu"}),
        (Suite("unit", project="torch-xpu-ops"), "assert 1 == 2", {"pytorch", "gpu"}),
        (Suite("unit", "Arc A770"), "assert 1 == 2", {"gpu"}),
        (Suite("unit", "cpu", project="triton"), "assert 1 == 2", {"pytorch"}),
        (Suite("unit"), LOST, {"gpu"}),
    ],
)
def test_what_a_project_uses_needs_evidence(suite, text, uses):
    context = detect_context(suite, text)
    assert context.uses == uses
    assert (context.backend == "xpu") == ("gpu" in uses)


def test_advice_does_not_ask_for_what_was_given(tmp_path):
    steps = "{unless: {given: root}, do: Root.}, {unless: {given: [log, journal]}, do: Log.}"
    rules = (write(tmp_path / "mine.yaml", RULE % steps),)
    cases = {"test_a": "boom"}
    assert get_steps(triage(tmp_path, cases, rules=rules), "mine")[1:] == ("Root.", "Log.")
    assert get_steps(triage(tmp_path, cases, rules=rules, root=tmp_path), "mine")[1:] == ("Log.",)
    log = write(tmp_path / "job.log", "FAILED tests/test_a.py::test_a - boom\n1 failed in 0.1s\n")
    assert get_steps(run_triage([log], Options(rules=rules)), "mine")[1:] == ("Root.",)


@pytest.mark.parametrize(
    ("step", "error"),
    [
        ("{when: {backend: xpus}, do: A.}", "'xpus' is not a value of 'backend'"),
        ("{when: {host: a}, do: A.}", "unknown key 'host'"),
        ("{when: {test: '('}, do: A.}", "bad pattern"),
        ("{when: {os: linux}}", "'do' is missing"),
        ("{Note: a colon}", "in quotes"),
        ("{do: '{nothing}'}", "no fact of this rule"),
    ],
)
def test_a_bad_step_names_its_file(tmp_path, step, error):
    with pytest.raises(XputriageError, match=rf"mine\.yaml:1: .*{re.escape(error)}"):
        load_rules([write(tmp_path / "mine.yaml", RULE % step)])


def test_a_saved_report_keeps_its_advice(tmp_path):
    file = save(tmp_path, triage(tmp_path, {"test_a": MEMORY, "test_b": LOST}))
    write(file, file.read_text("utf-8").replace("This run also lost", "Once we lost"))
    again = run_triage([file], Options())
    assert get_steps(again, "driver-out-of-device-memory")[0].startswith("Once we lost")


def test_merged_shards_get_the_steps_that_fit_their_suite(tmp_path):
    report = triage(tmp_path, {"test_a": GROSS}, "language.test_core", device="Arc A770")
    shard = write(tmp_path / "other.xml", junit({"test_b": None}, "tests.test_b"))
    merged = run_triage([save(tmp_path, report), shard], Options())
    assert get_steps(merged, "accuracy-gross") == get_steps(report, "accuracy-gross")


def test_what_changed_comes_first_and_once(tmp_path):
    history = tmp_path / "history.db"
    triage(tmp_path, {"test_a": None}, history=history, versions=("driver=1",), commit="aaa")
    options = {"history": history, "versions": ("driver=2",), "commit": "bbb"}
    report = triage(tmp_path, {"test_a": LOST}, **options)
    first, *rest = get_steps(report, "device-lost")
    assert "driver 1 -> 2, commit aaa -> bbb" in first
    assert tuple(rest) == get_steps(triage(tmp_path, {"test_a": LOST}), "device-lost")
    terminal = " ".join(render(report, "terminal").split())
    assert first in terminal
    assert rest[0] in terminal
    file = save(tmp_path, report)
    for again in (Options(), Options(**options)):
        assert run_triage([file], again).groups[0].next == (first, *rest)
    shard = write(tmp_path / "other.xml", junit({"test_b": None}, "tests.test_b"))
    assert run_triage([file, shard], Options()).groups[0].next == tuple(rest)


def test_without_a_good_run_history_adds_no_step(tmp_path):
    report = triage(tmp_path, {"test_a": LOST}, history=tmp_path / "history.db", commit="aaa")
    assert report.groups[0].next == triage(tmp_path, {"test_a": LOST}).groups[0].next
