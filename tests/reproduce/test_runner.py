"""The commands that run benchmark models again.

Those of lit, CTest and GoogleTest are run by the real programs in tests/readers/native.
"""

import re
import shlex

import pytest

from tests.support import xputriage
from tests.support.models import RUN, part, raised, write_log, write_rows
from xputriage.options import Options
from xputriage.pipeline import run_triage


def triage_one_group(folder):
    (group,) = run_triage([folder], Options(shell="posix")).groups
    return group


@pytest.mark.parametrize(
    ("run", "words"),
    [
        (RUN, "huggingface.py --accuracy --float32 --inference -d xpu --backend=inductor"),
        ("inductor_timm_models_amp_fp16_training_xpu", "--amp --amp-dtype float16 --training"),
        ("inductor_torchbench_float16_inference-with-freezing_xpu", "inductor --freezing"),
        ("inductor_aot_inductor_torchbench_amp_inference_xpu", "xpu --export-aot-inductor --dis"),
        ("inference_torchbench", "torchbench.py --accuracy --bfloat16 --inference -d xpu"),
    ],
)
def test_the_files_name_gives_the_options(tmp_path, run, words):
    write_rows(tmp_path, {"meta-llama/Llama-3.2-1B": "fail_accuracy"}, run)
    command = triage_one_group(tmp_path).reproduce
    assert words in command
    assert command.endswith(" --only meta-llama/Llama-3.2-1B")


def test_a_groups_command_selects_just_its_models(tmp_path):
    failing = ["net.v2", "resnet50"]
    write_log(tmp_path, *(part(model, "fail_to_run", raised("KeyError: 'x'")) for model in failing))
    *_, option, pattern = shlex.split(triage_one_group(tmp_path).reproduce)
    all_models = [*failing, "net_v2", "resnet50_quantized_qat", "se_resnet50"]
    assert (option, [model for model in all_models if re.search(pattern, model, re.I)]) == (
        "-k",
        failing,
    )


@pytest.mark.parametrize(
    ("model", "run"), [('"path:/a.py,class:B"', RUN), ("--help", RUN), ("a", "results")]
)
def test_no_command_is_guessed_or_runs_a_reports_own_file(tmp_path, model, run):
    write_rows(tmp_path, {model: "fail_accuracy"}, run)
    assert triage_one_group(tmp_path).reproduce == ""


@pytest.mark.slow
def test_a_model_has_no_order_to_bisect(tmp_path):
    write_rows(tmp_path, {"a": "fail_accuracy"})
    error = xputriage("bisect", "order", tmp_path, "--root", tmp_path).stderr
    assert "process of its own" in error
