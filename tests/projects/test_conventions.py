"""Commands and lists as Triton's and torch-xpu-ops' own scripts need them."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support import junit, write
from xputriage import XputriageError, triage
from xputriage.known_failures.writing import write_skip_list

BOOM = "RuntimeError: boom"
TUTORIALS = """
import pytest

@pytest.mark.parametrize("mode", ["default", "fp8_only", "skip_fp8"])
def test_06_fused_attention(mode, request):
    if request.config.getoption("tutorial06_mode") != mode:
        pytest.skip()
    raise RuntimeError("boom")
"""
OPTIONS = """
def pytest_addoption(parser):
    parser.addoption("--device")
    parser.addoption("--tutorial06-mode", default="default")
"""


def triage_failures(tmp_path, report, classname, *names, **options):
    path = write(tmp_path / report, junit(dict.fromkeys(names or ["test_x"], BOOM), classname))
    return triage(path, shell="posix", **options)


@pytest.mark.parametrize(
    ("report", "classname", "needed"),
    [
        ("triton_kernels", "python.triton_kernels.tests.test_matmul", "--device xpu"),
        ("vllm_tdesc", "tests.kernels.moe.test_batched_moe", "VLLM_TRITON_USE_TD=1"),
        ("vllm_triton_attn", "tests.v1.attention.test_mla", "VLLM_USE_V2_MODEL_RUNNER=1"),
        ("gluon", "python.test.gluon.test_core", "TRITON_DISABLE_LINE_INFO=1"),
        ("debug", "python.test.unit.test_debuginfo", "TRITON_DISABLE_LINE_INFO=1"),
        (
            "instrumentation",
            "python.test.unit.instrumentation.test_gpuhello",
            "TRITON_DISABLE_LINE_INFO=0 LLVM_PASS_PLUGIN_PATH=../../triton/instrumentation/lib",
        ),
    ],
)
def test_a_suite_of_triton_gets_its_settings_and_its_kind_of_list(
    tmp_path, report, classname, needed
):
    result = triage_failures(tmp_path, f"{report}.xml", classname)
    assert needed in result.groups[0].reproduce
    assert write_skip_list(result).text.endswith(f"\n{classname.replace('.', '/')}.py::test_x\n")


@pytest.mark.slow
@pytest.mark.skipif(os.name == "nt", reason="needs a POSIX shell")
def test_every_variant_of_tutorial_6_runs_when_its_cause_is_pasted_back(tmp_path):
    write(tmp_path / "python/test/tutorials/test_tutorials.py", TUTORIALS)
    write(tmp_path / "python/test/tutorials/conftest.py", OPTIONS)
    names = [f"test_06_fused_attention[{mode}]" for mode in ("default", "fp8_only", "skip_fp8")]
    result = triage_failures(
        tmp_path, "tutorials.xml", "python.test.tutorials.test_tutorials", *names
    )
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    done = subprocess.run(
        ["sh", "-c", result.groups[0].reproduce],
        cwd=tmp_path,
        env={**os.environ, "PATH": path, "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"},
        capture_output=True,
        encoding="utf-8",
        check=False,
    )
    assert done.stdout.count("1 failed") == 3


@pytest.mark.parametrize(
    ("report", "classname", "project"),
    [
        ("run.xml", "test.nn.conv.test_gcn_conv", "pytest"),
        ("run.xml", "test.nn.test_pooling.TestPooling", "pytest"),
        ("run.xml", "test.quantization.test_quant_api.TestQuantFlow", "pytest"),
        ("run.xml", "test.test_ops.TestRoIAlign", "pytest"),
        ("run.xml", "test.dtypes.test_nf4.TestNF4XPU", "pytest"),
        ("run.xml", "tests.test_kernels_xpu", "pytest"),
        ("run.xml", "python.test.unit.fem.test_forms", "pytest"),
        ("loop_utils.xml", "tests.test_a", "pytest"),
        ("run.xml", "test.nn.test_convolution.TestConvolutionNNDeviceTypeXPU", "pytorch"),
        ("run.xml", "test.test_ops.TestCommonXPU", "pytorch"),
        ("run.xml", "test.dynamo.test_misc.MiscTests", "pytorch"),
        ("nn.test_init-0123456789abcdef.xml", "test.nn.test_init.TestNNInit", "pytorch"),
        ("run.xml", "dynamo.test_misc_xpu.MiscTests", "torch-xpu-ops"),
    ],
)
def test_a_project_is_detected_only_by_what_is_its_own(tmp_path, report, classname, project):
    assert triage_failures(tmp_path, report, classname).suites[0].project == project


def test_settings_say_how_a_project_starts_pytest(tmp_path):
    config = write(tmp_path / "xputriage.yaml", "projects:\n- {name: mine, program: pytest}\n")
    result = triage_failures(tmp_path, "run.xml", "test_a", config=config, project="mine")
    assert result.groups[0].reproduce == "pytest test_a.py::test_x"
    write(config, "projects:\n- {name: mine, program: tox}\n")
    with pytest.raises(XputriageError, match="'program' must be"):
        triage_failures(tmp_path, "run.xml", "test_a", config=config)


def test_arguments_of_tests_that_are_no_mapping_are_explained(tmp_path):
    config = write(tmp_path / "xputriage.yaml", "projects:\n- name: mine\n  tests: [a]\n")
    with pytest.raises(XputriageError, match="'tests' must give"):
        triage_failures(tmp_path, "run.xml", "tests.test_a", config=config)


def test_a_skip_dictionary_names_an_upstream_test_from_test_xpu(tmp_path):
    report = "op_ut_with_all.............test.nn.test_pruning.xml", "test.nn.test_pruning.TestNN"
    text = write_skip_list(triage_failures(tmp_path, *report), "dict").text
    assert '"../../../../test/nn/test_pruning.py"' in text
    known = write(tmp_path / "skip_list_common.py", text)
    assert triage_failures(tmp_path, *report, known=[known]).statuses == {"known": 1}


@pytest.mark.parametrize(
    ("module", "file"),
    [
        ("test.distributed.fsdp.test_wrap", "../../../../test/distributed/fsdp/test_wrap.py"),
        ("third_party.torch-xpu-ops.test.xpu.distributed.test_xccl", "distributed/test_xccl.py"),
    ],
)
def test_a_distributed_test_is_listed_as_its_jobs_log_spells_it(tmp_path, module, file):
    report = "op_ut_with_all.xml", f"{module}.TestA"
    listed = write_skip_list(triage_failures(tmp_path, *report))
    assert listed.text.endswith(f"\n{file}::TestA::test_x\n")
    assert "1624" in listed.warnings[0].message
    known = write(tmp_path / "known.txt", listed.text)
    assert triage_failures(tmp_path, *report, known=[known]).statuses == {"known": 1}
