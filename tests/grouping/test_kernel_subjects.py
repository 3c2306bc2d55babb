"""When recorded launches make a kernel the subject of a cause."""

import csv
import io
from dataclasses import replace
from types import SimpleNamespace

import msgspec
import pytest

from xputriage import outputs, triage
from xputriage.model.kernels import Launch
from xputriage.recorder.journal import Journal
from xputriage.recorder.results import save_collection

TOO_LARGE = (
    "triton.runtime.errors.OutOfResources: out of resource: shared memory, Required: 200000, "
    "Hardware limit: 131072. Reducing block sizes or `num_stages` may help."
)
FAULT = "RuntimeError: CUDA error: an illegal memory access was encountered"
ASSERT = "RuntimeError: CUDA error: device-side assert triggered"
TIMEOUT = "Failed: Timeout (>5.0s) from pytest-timeout."
RAN = Launch("scan", "ops.py:3", registers=32)
OTHER = Launch("norm", "ops.py:9", registers=32)
RAISED = replace(RAN, ending="raised")


def triage_failures(folder, *failures):
    """Return the report of a journal with a test for each message and its launches."""
    ids = [f"test_{n}.py::test_{'abcdefgh'[n]}" for n in range(len(failures))]
    journal = Journal(folder, "serial")
    saved = save_collection(folder, journal.id, [SimpleNamespace() for _ in ids], ids)
    journal.event("collected", collection=saved)
    for position, (message, launches) in enumerate(failures):
        journal.append(f"[{position}]\n")
        journal.event("failure", message=message, kernels=msgspec.to_builtins(launches))
        journal.append(f'[{position},"failed",0,0,0]\n')
    journal.event("end", status=1)
    journal.close()
    return triage(folder)


def block(*launches):
    return [replace(launch, blocking=True) for launch in launches]


@pytest.mark.parametrize(
    ("message", "launches", "kernel"),
    [
        (TOO_LARGE, [OTHER, RAISED], "scan"),
        ("OddError: something of its own went wrong", [RAISED, OTHER], "scan"),
        ("KeyError: 'x'", [replace(RAISED, handled=True)], ""),
        ("KeyError: 'x'", [replace(RAN, ending="unfinished")], ""),
        ("AssertionError: Tensor-likes are not close!", [RAN], ""),
        (TIMEOUT, [RAISED], ""),
        (FAULT, [RAN, RAN], "scan"),
        (FAULT, [RAN] * 16, ""),
        (FAULT, [OTHER, RAN], ""),
        (FAULT, [RAISED], ""),
        (FAULT, [OTHER, RAISED], "norm"),
        (FAULT, [replace(RAISED, tuning=True)], "scan"),
        (FAULT, block(OTHER, RAISED), "scan"),
        (FAULT, block(RAN), ""),
        (ASSERT, [RAN], ""),
        (ASSERT, block(OTHER, RAISED), "scan"),
    ],
)
def test_a_kernel_is_named_only_on_evidence(tmp_path, message, launches, kernel):
    [group] = triage_failures(tmp_path / "with", (message, launches)).groups
    [plain] = triage_failures(tmp_path / "without", (message, [])).groups
    assert group.failures[0].signature.kernel == kernel
    assert group.subject == (kernel or plain.subject)
    assert kernel in group.title
    assert (group.id, group.failures[0].ids) == (plain.id, plain.failures[0].ids)


def test_each_kernel_is_a_cause_and_old_ids_still_name_it(tmp_path):
    other = replace(OTHER, ending="raised")
    failures = [(TOO_LARGE, [launch]) for launch in (RAISED, other, RAISED)]
    report = triage_failures(tmp_path / "with", *failures)
    [plain] = triage_failures(tmp_path / "without", (TOO_LARGE, [])).groups
    assert {g.subject: len(g.failures) for g in report.groups} == {"scan": 2, "norm": 1}
    for group in report.groups:
        assert {plain.id, group.id} <= set(group.failures[0].ids)

    texts = {name: io.StringIO() for name in ("csv", "junit", "json")}
    for name, out in texts.items():
        outputs.write(report, name, out)
    rows = csv.DictReader(texts["csv"].getvalue().splitlines())
    assert sorted(row["kernel"] for row in rows) == ["norm", "scan", "scan"]
    assert 'name="xputriage.kernel" value="norm"' in texts["junit"].getvalue()
    (tmp_path / "saved.json").write_text(texts["json"].getvalue(), encoding="utf-8")
    triage_failures(tmp_path / "more" / "shard", ("KeyError: 'x'", []))
    merged = triage(tmp_path / "saved.json", tmp_path / "more")
    kept = {g.id: (g.subject, g.failures[0].kernels) for g in merged.groups}
    for group in report.groups:
        assert kept[group.id] == (group.subject, group.failures[0].kernels)


def test_tests_that_fault_in_one_kernel_are_one_cause(tmp_path):
    report = triage_failures(tmp_path, (FAULT, [RAN]), (FAULT, []))
    assert [(group.subject, len(group.failures)) for group in report.groups] == [("scan", 2)]


def test_what_strikes_many_kernels_stays_one_cause(tmp_path):
    failures = [(TOO_LARGE, [replace(RAISED, name=f"k{n}")]) for n in range(6)]
    [group] = triage_failures(tmp_path, *failures).groups
    assert not group.subject
    assert len({failure.signature.kernel for failure in group.failures}) == 6
