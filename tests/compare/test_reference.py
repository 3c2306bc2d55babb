"""Whether a cause's tests fail in a CUDA or CPU run too."""

import json
from dataclasses import replace

import pytest

from tests.builders import LOST, MEMORY, Error, difference, run, suite
from tests.support import junit, write, xputriage
from xputriage import triage
from xputriage.compare.platforms import add_platform_counts
from xputriage.compare.reference import add_reference
from xputriage.github.context import GitHubContext
from xputriage.github.issue_drafts import draft_issue
from xputriage.model.problems import Problem
from xputriage.outputs import view

PORTED = "third_party/torch-xpu-ops/test/xpu"


def compare_with_reference(ours, theirs, **fields):
    report = add_platform_counts(run(suite(ours, device="B580")))
    return add_reference(report, run(suite(theirs, **fields))).groups[0]


@pytest.mark.parametrize(
    ("ours", "theirs", "name"),
    [
        (
            f"{PORTED}/test_ops_xpu.py::TestCommonXPU::test_out_add_xpu_float32",
            "test/test_ops.py::TestCommonCUDA::test_out_add_cuda_float32",
            "CUDA",
        ),
        (
            f"{PORTED}/test_matmul_cuda_xpu.py::TestMatmulCudaXPU::test_xpu_copy_xpu",
            "test_matmul_cuda.py::TestMatmulCudaCPU::test_xpu_copy_cpu",
            "CPU",
        ),
        (
            "inductor/test_i.py::GPUTests::test_a_xpu",
            "test/inductor/test_i.py::GPUTests::test_a_cuda",
            "CUDA",
        ),
        ("test_i.py::GPUTests::test_a_xpu", "test_i.py::CpuTests::test_a_cpu", "CPU"),
        ("test_core.py::test_dot[xpu-16]", "test_core.py::test_dot[cuda-16]", "CUDA"),
        (
            "language/test_core.py::test_dot[16]",
            "unit/language/test_core.py::test_dot[16]",
            "the reference",
        ),
    ],
)
def test_a_reference_pairs_tests_across_devices_and_ported_files(ours, theirs, name):
    group = compare_with_reference({ours: MEMORY}, {theirs: "passed"})
    assert (group.reference.finding, group.reference.test) == ("ours", theirs)
    assert view.describe_reference(group) == f"Ours: passes on {name}"


def test_a_file_of_the_same_name_in_another_folder_is_another_test():
    theirs = {"test/a/test_ops.py::test_x": MEMORY, "test/b/test_ops.py::test_x": "passed"}
    assert (
        compare_with_reference(
            {f"{PORTED}/b/test_ops_xpu.py::test_x": MEMORY}, theirs
        ).reference.finding
        == "ours"
    )
    assert (
        compare_with_reference(
            {f"{PORTED}/test_ops_xpu.py::test_x": MEMORY}, theirs
        ).reference.finding
        == "not-run"
    )


def test_the_cpu_tests_of_a_cuda_machine_do_not_speak_for_its_gpu():
    ours = {"test_o.py::TXPU::test_a_xpu": MEMORY}
    cpu = {"test_o.py::TCPU::test_a_cpu": "passed"}
    assert (
        view.describe_reference(compare_with_reference(ours, cpu, device="H100"))
        == "Ours: passes on CPU"
    )
    both = cpu | {"test_o.py::TCUDA::test_a_cuda": "skipped"}
    assert (
        view.describe_reference(compare_with_reference(ours, both, device="H100"))
        == "Undecided: is skipped on H100"
    )


@pytest.mark.parametrize(
    ("theirs", "finding", "words"),
    [
        ((MEMORY, MEMORY), "shared", "Not only ours: fails the same way on H100"),
        (
            (MEMORY, "passed"),
            "partly-shared",
            "Partly ours: 1 fails the same way and 1 passes on H100",
        ),
        (
            (LOST, LOST),
            "fails-otherwise",
            f"Undecided: fails with another error on H100 ({LOST.message})",
        ),
        (("xfailed", "xfailed"), "not-run", "Undecided: is expected to fail on H100"),
    ],
)
def test_the_finding_follows_the_results_there(theirs, finding, words):
    group = compare_with_reference(
        {"a": MEMORY, "b": MEMORY}, dict(zip("ab", theirs, strict=True)), device="NVIDIA H100"
    )
    assert (group.reference.finding, view.describe_reference(group)) == (finding, words)


def test_the_name_of_the_device_does_not_make_two_errors_differ():
    ours, theirs = (
        Error(d, f"TypeError: no {d} kernel for '{d.upper()}'") for d in ("xpu", "cuda")
    )
    assert compare_with_reference({"a": ours}, {"a": theirs}).reference.finding == "shared"


@pytest.mark.parametrize(
    ("ours", "theirs", "finding"), [(9.0, 1.1e-05, "fails-otherwise"), (9.0, 7.0, "shared")]
)
def test_a_milder_difference_there_does_not_share_ours(tmp_path, ours, theirs, finding):
    for name, size in (("xpu", ours), ("cuda", theirs)):
        write(tmp_path / f"{name}.xml", junit({f"test_a_{name}": difference(size)}))
    report = triage(tmp_path / "xpu.xml", reference=tmp_path / "cuda.xml")
    assert report.groups[0].reference.finding == finding


def test_a_reference_never_changes_the_verdict():
    lacking = run({"a": MEMORY}, problems=[Problem("cuda.xml", "It is cut short.")])
    for tests, verdict in (({"a": MEMORY}, "fail"), ({"a": "passed"}, "pass")):
        report = add_reference(run(tests), lacking)
        assert report.verdict == verdict
        assert [w.message for w in report.warnings] == ["In the reference run: It is cut short."]


def test_what_a_shards_reference_words_is_dropped_for_more_tests():
    shard = compare_with_reference({"a": MEMORY}, {"a": "passed"})
    whole = run({"a": MEMORY, "b": MEMORY})
    whole = replace(whole, groups=(replace(whole.groups[0], reference=shard.reference),))
    assert add_platform_counts(whole).groups[0].reference is None


@pytest.mark.slow
def test_every_output_of_a_merged_night_says_where_it_fails_and_what_the_reference_did(tmp_path):
    oom = "torch.OutOfMemoryError: {} out of memory. Tried to allocate 2.00 GiB"
    jobs = {
        "b580": ({"test_a_xpu": oom.format("XPU")}, "B580", "linux"),
        "win": ({"test_a_xpu": None}, "B580", "windows"),
    }
    for job, (cases, device, system) in jobs.items():
        xml = write(tmp_path / job / "ut.xml", junit(cases, "test_m_xpu.TestXPU"))
        stated = ["--device", device, f"--set-version=os={system}", "--commit=aaaaaaa"]
        xputriage("triage", xml, *stated, "-o", tmp_path / f"night/{job}.json")
    cuda = write(
        tmp_path / "cuda.xml", junit({"test_a_cuda": oom.format("CUDA")}, "test_m.TestCUDA")
    )
    xputriage("triage", cuda, "--commit=bbbbbbb", "-o", tmp_path / "cuda.json")
    files = ["-o", "all.json", "-o", "all.md"]
    done = xputriage("triage", "night", "--reference=cuda.json", "--gate", *files, cwd=tmp_path)
    assert done.returncode == 1, done.stderr
    report = triage(tmp_path / "all.json")
    issue = draft_issue(report, report.groups[0], GitHubContext()).body
    again = xputriage("triage", "all.json", cwd=tmp_path).stdout
    for text in (done.stdout, (tmp_path / "all.md").read_text(encoding="utf-8"), issue, again):
        assert "fails on Linux; passes on Windows" in text
        assert "fails the same way on CUDA; but CUDA ran commit bbbbbbb, not aaaaaaa" in text
    (group,) = json.loads((tmp_path / "all.json").read_text())["groups"]
    assert [(p["name"], p["failed"], p["passed"]) for p in group["platforms"]] == [
        ("B580 (linux)", 1, 0),
        ("B580 (windows)", 0, 1),
    ]


def test_a_reference_with_no_results_is_only_a_warning(tmp_path):
    (tmp_path / "cuda").mkdir()
    write(tmp_path / "ut.xml", junit({"test_a": None}))
    done = xputriage("triage", "ut.xml", "--reference=cuda", "--gate", cwd=tmp_path)
    assert done.returncode == 0
    assert "Warning: cuda: In the reference run:" in done.stderr


@pytest.mark.parametrize(("theirs", "finding"), [("passed", "ours"), (MEMORY, "shared")])
def test_a_test_without_a_scope_is_found_by_its_name(theirs, finding):
    name = "TRITON :: python/dot.py"
    ours = add_platform_counts(run(suite({name: MEMORY}, device="B580")))
    reference = add_reference(ours, run(suite({name: theirs}))).groups[0].reference
    assert (reference.finding, reference.test) == (finding, name)


@pytest.mark.parametrize(("ours", "theirs"), [("", ""), ("", "KeyError: 1"), ("KeyError: 1", "")])
def test_nothing_is_said_of_a_failure_without_details(tmp_path, ours, theirs):
    run_file = write(tmp_path / "ours.xml", junit({"test_a": ours}))
    other_file = write(tmp_path / "theirs.xml", junit({"test_a": theirs}))
    [group] = triage(run_file, reference=other_file).groups
    assert group.reference is None
