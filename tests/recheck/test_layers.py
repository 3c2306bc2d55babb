"""The `layers` probe, with real pytest. The bugs in torch.compile are planted in a real PyTorch."""

import os
import subprocess
import sys

import pytest

import xputriage
from tests.support import write
from xputriage.options import Options
from xputriage.pipeline import Setup
from xputriage.recheck import layers
from xputriage.recheck.attempt import ProbeRunner
from xputriage.recheck.layers_switches import (
    Switch,
    System,
    explain_ignored,
    fill_in_overloads,
    load_switches,
)
from xputriage.recheck.request import Request

CURE = Switch("cure", {"CURE": "1"}, "the cured layer", "https://example.com")
# `run` counts the processes: 0 is the run in CI.
PLAIN = """
import os, pathlib, pytest

def test_it():
    with open("runs", "a") as file:
        run = file.tell()
        file.write("x")
    cured = "CURE" in os.environ
    {}
        raise ValueError("the cause")
"""
COMPILED = """
import torch
from torch._inductor import decomposition, lowering

def scale(x):
    return torch.nn.functional.hardswish(x).neg()

{}

def test_it():
    x = torch.arange(4.0, 8.0)
    torch.testing.assert_close(compiled(x), -x)
"""
# Its error names the back end, which a switch changes.
IN_DECOMPOSITION = """
decomposition.decompositions[torch.ops.aten.hardswish.default] = lambda x: x.view(3, -1)
compiled = torch.compile(scale)
"""
IN_INDUCTOR = """
lowering.lowerings[torch.ops.aten.neg.default] = lambda x: x
compiled = torch.compile(scale)
"""
IN_EAGER = 'compiled = torch.compile(lambda x: scale(x) + 1, backend="aot_eager")'
# This way of compiling does not read TORCH_BISECT_BACKEND.
BEHIND_OWN_BACKEND = """
from torch._dynamo.backends.common import aot_autograd
backend = aot_autograd(fw_compiler=lambda graph, inputs: lambda x: [x])
compiled = torch._dynamo.optimize(backend)(scale)
"""


@pytest.fixture
def check(tmp_path, monkeypatch):
    """Run a test as CI would, and return what the probe says of its failure."""
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    monkeypatch.setenv("TORCHINDUCTOR_CACHE_DIR", str(tmp_path / "cache"))
    # With empty caches, Inductor would try out each of the CPU's instruction sets in every run.
    monkeypatch.setenv("TORCHINDUCTOR_VEC_ISA_OK", "0")
    root = tmp_path / "root"

    def run(source, python=sys.executable, switches=None, reruns=0):
        if switches:
            monkeypatch.setattr(layers, "load_switches", lambda: switches)
        write(root / "pytest.ini", "[pytest]\n")
        write(root / "test_it.py", source)
        xml = tmp_path / "run.xml"
        subprocess.run([python, "-m", "pytest", f"--junitxml={xml}"], cwd=root, check=False)
        report = xputriage.triage(xml)
        (group,) = report.groups
        request = Request(python=str(python), reruns=reruns)
        runner = ProbeRunner(request.python, None, tmp_path)
        setup = Setup(Options(root=root))
        (recheck,) = layers.check_layers(report, group, request, setup, runner, print)
        print(recheck.detail, recheck.advice)
        return recheck

    return run


@pytest.mark.slow
def test_a_steady_failure_takes_five_runs_in_each_arm(check, tmp_path):
    useless = Switch("useless", {"USELESS": "1"}, "another layer", "")
    elsewhere = Switch("elsewhere", {"CURE": "2"}, "another layer", "", os="plan9")
    recheck = check(PLAIN.format("if not cured:"), switches=[useless, elsewhere, CURE])
    facts = recheck.facts
    assert (recheck.outcome, recheck.tests) == ("confirmed", ("test_it.py::test_it",))
    assert (facts["switch"], facts["stays"]) == ("CURE=1", "USELESS=1")
    assert (facts["runs"], facts["same_cause"], facts["switch_runs"]) == (5, 5, 5)
    assert facts["left_out"].startswith("CURE=2")
    assert not recheck.clears
    if os.name == "posix":
        line = recheck.reproduce.replace("python", sys.executable, 1)
        assert subprocess.run(line, shell=True, cwd=tmp_path / "root", check=False).returncode == 0


@pytest.mark.slow
@pytest.mark.parametrize(
    ("condition", "reruns", "fact"),
    [
        # It ceases by itself, just as the switch is first tried.
        ("if run < 2:", 3, "chance"),
        ("if not cured:", 1, "chance"),
        ("if run % 3 != 2:", 0, "stays"),
        ("if not cured or pytest.skip():", 0, "skipped"),
        ("if not cured or {}['key']:", 0, "other_error"),
        ("if run == 0:", 1, "test"),
    ],
)
def test_luck_a_skip_and_another_error_confirm_nothing(check, condition, reruns, fact):
    recheck = check(PLAIN.format(condition), switches=[CURE], reruns=reruns)
    assert recheck.outcome == "inconclusive"
    assert fact in recheck.facts
    assert "switch" not in recheck.facts


@pytest.mark.slow
def test_an_intermittent_failure_takes_more_runs(check):
    recheck = check(PLAIN.format("if not cured and run % 3 != 2:"), switches=[CURE])
    assert recheck.outcome == "confirmed"
    assert recheck.facts["runs"] > recheck.facts["same_cause"] > 5


@pytest.mark.slow
def test_no_run_starts_after_the_time_limit(check, monkeypatch):
    monkeypatch.setattr(layers, "SECONDS_PER_CAUSE", 0)
    recheck = check(PLAIN.format("if not cured:"), switches=[CURE])
    assert (recheck.outcome, recheck.facts["no_time"]) == ("inconclusive", "CURE=1")


@pytest.mark.slow
def test_a_failure_that_needs_the_machines_cache_is_put_down_to_it(check, tmp_path):
    write(tmp_path / "cache" / "stale", "")
    is_stale = "pathlib.Path(os.environ['TORCHINDUCTOR_CACHE_DIR'], 'stale').exists()"
    condition = f"if {is_stale} and 'TORCHINDUCTOR_FORCE_DISABLE_CACHES' not in os.environ:"
    recheck = check(PLAIN.format(condition), reruns=3)
    assert "TORCHINDUCTOR_FORCE_DISABLE_CACHES=1" in recheck.facts["switch"]


@pytest.mark.slow
@pytest.mark.driver
@pytest.mark.parametrize(
    ("bug", "switch", "layer"),
    [
        (IN_INDUCTOR, "TORCH_BISECT_BACKEND=aot_eager_decomp_partition", "Inductor, or the"),
        (IN_DECOMPOSITION, "TORCH_BISECT_BACKEND=aot_eager", "a decomposition or the partitioner"),
        (BEHIND_OWN_BACKEND, "TORCHDYNAMO_DISABLE=1", "torch.compile"),
    ],
    ids=["inductor", "decomposition", "own-backend"],
)
def test_a_bug_in_torch_compile_is_traced_to_its_layer(check, cpu_torch, bug, switch, layer):
    recheck = check(COMPILED.format(bug), cpu_torch, reruns=3)
    assert (recheck.outcome, recheck.facts["switch"]) == ("confirmed", switch)
    assert recheck.facts["layer"].startswith(layer)


@pytest.mark.slow
@pytest.mark.driver
def test_a_bug_in_eager_code_stays_under_every_switch(check, cpu_torch):
    recheck = check(COMPILED.format(IN_EAGER), cpu_torch)
    assert recheck.outcome == "inconclusive"
    assert recheck.facts["stays"].endswith("TORCHDYNAMO_DISABLE=1")
    assert "aot_eager_decomp_partition" in recheck.facts["left_out"]


@pytest.mark.slow
@pytest.mark.driver
def test_an_operator_gets_the_overloads_that_have_a_kernel(cpu_torch):
    program = (
        "import runpy, sys, torch\n"
        "list_overloads = runpy.run_path(sys.argv[1])['list_overloads']\n"
        "for name in sys.argv[2:]: print(*list_overloads(torch, name, 'CPU'))"
    )
    file = layers.__file__.replace("layers.py", "layers_system.py")
    names = ["abs", "nn_functional_gelu", "div_trunc_rounding", "aten::abs.out", "nothing", ""]
    output = subprocess.check_output([cpu_torch, "-c", program, file, *names], text=True)
    absolute, gelu, div, qualified, *unknown = [line.split() for line in output.splitlines()]
    assert absolute == qualified == ["abs.out"]
    assert {"gelu.out", "gelu_backward.grad_input"} <= set(gelu)
    assert "div.out_mode" in div
    assert unknown == [[], []]


def list_heeded(uses=(), **system):
    switches = load_switches()
    read = frozenset((switch.read_by, name) for switch in switches for name in switch.variables)
    system = System(**{"read": read, "os": "linux", **system})
    filled = [fill_in_overloads(switch, system) for switch in switches]
    return {s.id: str(s) for s in filled if not explain_ignored(s, system, set(uses))}


def test_a_switch_is_tried_only_where_it_is_read():
    assert list_heeded(backend="cpu").keys() == {"no-caches"}
    assert list_heeded(["dynamo"], backend="cpu", read=frozenset()).keys() == {"no-caches"}
    assert "no-dynamo" not in list_heeded(
        ["dynamo"], backend="cpu", environment={"TORCHDYNAMO_DISABLE": "1"}
    )
    on_windows = list_heeded(backend="xpu", adapter="v2", os="windows")
    assert on_windows.keys() == {"no-caches", "old-adapter", "no-copy-offload", "serial-launches"}
    on_linux = list_heeded(backend="xpu", adapter="v1", overloads=("div.out", "div.out_mode"))
    assert {"new-adapter", "no-copy-engine", "scratch-pages"} <= on_linux.keys()
    assert on_linux["cpu-fallback"] == "PYTORCH_XPU_FALLBACK_OP=div.out,div.out_mode"


def test_each_switch_has_a_source_and_follows_the_one_that_narrows_it():
    earlier = {""}
    for switch in load_switches():
        assert switch.source.startswith("https://")
        assert switch.id not in earlier
        assert switch.after in earlier
        assert bool(switch.after) == bool(switch.layer_after)
        assert {switch.uses, switch.avoids} <= {"", "triton", *layers._TRACE_SIGNS}
        earlier.add(switch.id)
