"""Recording launches, with real Triton and PyTorch: compiled for a pretend GPU, or interpreted."""

import os
import shutil
import subprocess
from dataclasses import replace
from pathlib import Path
from textwrap import dedent

import pytest

from tests.recheck.helpers import needs
from tests.support import write
from tests.support.recording import outcomes, record, run, suite
from xputriage import triage
from xputriage.model.kernels import Launch

pytestmark = pytest.mark.slow

KERNELS = """
import torch, triton, triton.language as tl

@triton.jit
def fill(x, xnumel, XBLOCK: tl.constexpr):
    at = tl.program_id(0) * XBLOCK + tl.arange(0, XBLOCK)
    tl.store(x + at, 1.0, at < xnumel)

@triton.jit
def square(x, N: tl.constexpr, KIND: tl.constexpr = tl.float32):
    at = tl.arange(0, N)[:, None] * N + tl.arange(0, N)[None, :]
    tl.store(x + at, tl.dot(tl.load(x + at), tl.load(x + at)))

@triton.jit
def wild(x, OFFSET: tl.constexpr):
    tl.store(x + OFFSET, 1.0)

def tune(function, name, sizes):
    return triton.autotune([triton.Config({name: size}) for size in sizes], key=[])(function)
"""
COMPILED = """
import gc, weakref, torch, triton
import pretend_gpu as gpu
from kernels import fill, square, wild, tune

x = torch.zeros(100)
def die(): os.kill(os.getpid(), signal.SIGSEGV)
def grid(meta): return (triton.cdiv(100, meta["XBLOCK"]),)

@pytest.fixture(autouse=True)
def quiet_gpu():
    yield
    gpu.on_launch.clear(), gpu.on_wait.clear()

def test_passes():
    y = torch.zeros(100)
    alive = weakref.ref(y)
    gc.disable()
    fill[grid](y, 100, 32)
    del y
    assert not alive()
def test_without_launch(): assert 0
def test_wrong():
    for _ in range(2): fill[grid](x, 100, XBLOCK=64, num_warps=2, num_stages=1)
    wild.warmup(x, 1, grid=(1,))
    assert x.all()
def test_many():
    for size in range(1, 41): fill[(size, 2)](x, 100, 32)
    assert 0
def test_build(): fill[grid](x, 100, 33, num_warps=8)
def test_too_large(): square[(1,)](x, 32)
def test_handled():
    with pytest.raises(triton.OutOfResources): square[(1,)](x, 32)
    raise KeyError("later")
def test_tuned():
    tune(fill, "XBLOCK", [32, 16])[grid](x, 100)
    tune(square, "N", [32, 16])[(1,)](x)
    assert 0
def test_tuning_raises():
    gpu.on_wait.append(lambda: 1 / 0)
    tune(fill, "XBLOCK", [16, 32])[grid](x, 100)
@pytest.mark.parametrize("is_static", [False, True])
def test_inductor(is_static):
    kernel = gpu.make_inductor_kernel(fill, [64, 16], is_static)
    for size in (100, 200): kernel.run(x, size, stream=0)
    assert 0
def test_inductor_build(): gpu.make_inductor_kernel(fill, [1], True).run(x, stream=0)
def test_graph_break():
    from torch._dynamo import trace_rules
    assert trace_rules.check_file(triton.JITFunction.run.__code__.co_filename).skipped
"""
DYING = """
def test_dies_tuning():
    gpu.on_wait.append(die)
    tune(fill, "XBLOCK", [16, 32])[grid](x, 100)
def test_dies_building(monkeypatch):
    fill[grid](x, 100, 32)
    monkeypatch.setattr(triton.compiler.compiler, "get_cache_key", lambda *_, **__: die())
    wild[(1,)](x, 7, num_warps=2)
"""


def list_failures(report):
    return {failure.test.name: failure for failure in report.failures()}


@pytest.fixture(scope="module")
def torch_pytest():
    python = Path(os.environ.get("XPUTRIAGE_TEST_STACK", ""), "torch", "bin", "python")
    needs(python.exists(), "the environment torch")
    return [python, "-m", "pytest", "-p", "no:cacheprovider"]


@pytest.fixture(scope="module")
def compiled(tmp_path_factory, torch_pytest):
    folder = tmp_path_factory.mktemp("compiled")
    suite(folder, COMPILED + DYING)
    write(folder / "kernels.py", KERNELS)
    shutil.copy(Path(__file__).parents[1] / "support" / "pretend_gpu.py", folder)
    env = {"TRITON_CACHE_DIR": str(folder / "cache")}
    _, report = run(folder, "--junitxml=out/unit.xml", command=torch_pytest, env=env)
    return folder, report


def test_a_failure_keeps_its_own_last_launches(compiled):
    _, report = compiled
    failures = list_failures(report)
    assert outcomes(report)["test_passes"] == outcomes(report)["test_graph_break"] == "passed"
    assert failures["test_without_launch"].kernels == ()
    launch = Launch("fill", "kernels.py:5", (2,), {"XBLOCK": "64"}, 2, 1, 0, 32, 2)
    assert failures["test_wrong"].kernels == (launch, launch)
    grids = [launch.grid for launch in failures["test_many"].kernels]
    assert grids == [(size, 2) for size in range(25, 41)]
    for name in ("test_inductor[False]", "test_inductor[True]"):
        expected = replace(launch, grid=(2, 1, 1)), replace(launch, grid=(4, 1, 1))
        assert failures[name].kernels == expected


def test_a_launch_that_raises_is_kept_as_far_as_it_got(compiled):
    failures = list_failures(compiled[1])
    build = Launch("fill", "kernels.py:5", (), {"XBLOCK": "33"}, 8, ending="raised")
    assert failures["test_build"].kernels == (build,)
    [large] = failures["test_too_large"].kernels
    assert (large.ending, large.grid, large.registers) == ("raised", (1,), None)
    assert large.constants == {"N": "32", "KIND": "triton.language.float32"}
    assert large.shared_memory > 4096
    assert failures["test_handled"].kernels == (replace(large, handled=True),)
    assert failures["test_inductor_build"].kernels[-1].ending == "raised"


def test_tuning_is_left_out_unless_it_raises_or_kills(compiled):
    failures = list_failures(compiled[1])

    def summarise(test):
        return [(k.name, k.ending, k.tuning, *k.constants.values()) for k in failures[test].kernels]

    assert summarise("test_tuned") == [
        ("fill", "returned", False, "32"),
        ("square", "raised", True, "32", "triton.language.float32"),
        ("square", "returned", False, "16", "triton.language.float32"),
    ]
    assert summarise("test_tuning_raises") == [("fill", "raised", True, "16")]
    assert summarise("test_dies_tuning") == [("fill", "unfinished", True, "16")]
    assert summarise("test_dies_building") == [
        ("fill", "returned", False, "32"),
        ("wild", "unfinished", False, "7"),
    ]


def test_the_kernel_is_the_subject_beside_the_xml(compiled):
    subjects = {f.test.name: group.subject for group in compiled[1].groups for f in group.failures}
    assert subjects["test_too_large"] == "square"
    assert subjects["test_build"] == subjects["test_tuning_raises"] == "fill"
    assert subjects["test_dies_building"] == "wild"
    assert not {subjects["test_handled"], subjects["test_wrong"]} & {"fill", "square"}


def test_errors_are_the_same_without_the_recorder(compiled, torch_pytest):
    folder, report = compiled
    options = "-k", "test_build or test_too_large or test_tuning_raises", "--junitxml=plain.xml"
    env = {**os.environ, "TRITON_CACHE_DIR": str(folder / "cache")}
    subprocess.run([*torch_pytest, *options], cwd=folder, env=env, check=False)
    plain = list_failures(triage(folder / "plain.xml"))
    assert len(plain) == 3
    for name, failure in plain.items():
        recorded = list_failures(report)[name]
        assert recorded.signature.frames == failure.signature.frames
        assert "recorder" not in recorded.traceback
        assert set(failure.ids) <= set(recorded.ids)


def test_the_interpreter(tmp_path, torch_pytest):
    write(tmp_path / "kernels.py", KERNELS)
    suite(
        tmp_path,
        """
        def test_nothing_is_imported(): assert not {"torch", "triton"} & set(sys.modules)
        def test_wrong():
            import torch, kernels
            kernels.fill[lambda meta: (2,)](torch.zeros(9), 9, XBLOCK=8)
            assert 0
        def test_dies():
            import torch, kernels
            kernels.wild[(1,)](torch.zeros(1), 1 << 50)
        """,
    )
    _, report = run(tmp_path, command=torch_pytest, env={"TRITON_INTERPRET": "1"})
    failures = list_failures(report)
    assert failures.keys() == {"test_wrong", "test_dies"}
    marks = {"interpreted": True, "blocking": True}
    launch = Launch("fill", "kernels.py:5", (2, 1, 1), {"XBLOCK": "8"}, **marks)
    assert failures["test_wrong"].kernels == (launch,)
    [fatal] = failures["test_dies"].kernels
    assert (fatal.name, fatal.ending, fatal.interpreted) == ("wild", "unfinished", True)


def test_a_triton_of_another_shape_changes_no_test(tmp_path):
    modules = {
        "runtime/jit": "class JITFunction:\n def run(me, *args, **kwargs): return args, kwargs",
        "runtime/autotuner": "Autotuner = None",
        "compiler/compiler": "class CompiledKernel:\n def launch_metadata(me): return 1",
        "runtime/interpreter": "raise ImportError('no numpy')",
    }
    for name, code in modules.items():
        write(tmp_path / "triton" / f"{name}.py", code)
    suite(
        tmp_path,
        """
        from triton.runtime import jit, autotuner
        from triton.compiler import compiler
        def test_calls():
            assert jit.JITFunction().run(1, function=2) == ((1,), {"function": 2})
            assert compiler.CompiledKernel().launch_metadata() == 1
            with pytest.raises(ImportError, match="no numpy"):
                import triton.runtime.interpreter
        def test_fails():
            jit.JITFunction().run()
            assert 0
        """,
    )
    record(tmp_path)
    report = triage(tmp_path / "out")
    assert outcomes(report) == {"test_calls": "passed", "test_fails": "failed"}
    assert {path.suffix for path in (tmp_path / "out").iterdir()} == {".jsonl"}


def test_the_gpu_is_named_only_once_the_tests_start_it(tmp_path, torch_pytest):
    start = """
        import torch
        def test_start():
            assert not torch.cuda.is_initialized()
            torch.cuda.device_count = lambda: 2
            torch.cuda.get_device_name = lambda card: "NVIDIA H100 80GB HBM3"
            torch.cuda._queued_calls[:] = [
                call for call in torch.cuda._queued_calls if call[0].__module__ != "torch.cuda"
            ]
            torch._C._cuda_getDeviceCount = torch._C._cuda_init = lambda: 2
            torch.cuda._cudart = object()
            torch.cuda.init()
            os._exit(3)
        def test_after(): pass
    """
    suite(tmp_path, dedent(start))
    _, report = run(tmp_path, command=torch_pytest)
    assert [part.device for part in report.suites] == ["NVIDIA H100 80GB HBM3"]
