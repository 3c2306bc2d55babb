"""Accuracy CSVs of PyTorch's benchmarks, and their logs."""

import cProfile
import shutil

import pytest

from tests.support import FIXTURES, write, xputriage
from tests.support.models import (
    LOADING,
    RUN,
    by_model,
    outcomes,
    part,
    raised,
    write_log,
    write_rows,
)
from xputriage.options import Options
from xputriage.outputs.view import describe_where
from xputriage.pipeline import run_triage
from xputriage.readers.discovery import find_sources
from xputriage.readers.dispatch import read_inputs
from xputriage.readers.merge.model_accuracy import merge_benchmarks

pytestmark = pytest.mark.slow

REAL = FIXTURES / "models"
(REAL_CSV,), (REAL_LOG,) = REAL.glob("*.csv"), REAL.glob("*.log")
RMSE = (
    "E0624 11:30:26.757000 16 torch/_dynamo/utils.py:3706] RMSE (res-fp64): 2.4, (ref-fp64): 1.1\n"
)


def triage(*paths, **options):
    return run_triage(paths, Options(**options))


def list_causes(report):
    return sorted(sorted(f.test.function for f in group.failures) for group in report.groups)


def list_problem_kinds(report):
    return [problem.kind for problem in report.problems]


def test_each_model_of_a_real_run_has_its_own_error():
    report = triage(REAL)
    failures = by_model(report)
    assert {model: (f.rule, f.reported_as) for model, f in failures.items()} == {
        "Wrong": ("model-mismatch", "fail_accuracy"),
        "WrongToo": ("model-mismatch", "fail_accuracy"),
        "Unsteady": ("model-not-repeatable", "eager_two_runs_differ"),
        "Raises": (failures["RaisesToo"].rule, "fail_to_run"),
        "RaisesToo": (failures["Raises"].rule, "fail_to_run"),
        "Segfaults": ("segmentation-fault", "no result"),
        "Killed": ("killed", "no result"),
        "NoLoad": (failures["NoLoad"].rule, "eager_fail_to_run"),
        "EagerRaises": (failures["EagerRaises"].rule, "eager_1st_run_fail"),
    }
    assert failures["NoLoad"].message == "ModuleNotFoundError: No module named 'fbgemm_gpu'"
    assert failures["EagerRaises"].message == "RuntimeError: Unsupported dtype BFloat16"
    assert [failures[model].facts["error"] for model in ("Wrong", "WrongToo")] == [0.06989, 2.86917]
    assert [cause for cause in list_causes(report) if cause[1:]] == [["Raises", "RaisesToo"]]
    assert (outcomes(report)["Passes"], outcomes(report)["Large"]) == ("passed", "skipped")
    assert not report.problems + report.warnings
    assert "pytest" not in str([(group.why, group.next) for group in report.groups])


def test_a_log_alone_says_the_same():
    assert outcomes(triage(REAL_LOG)) == outcomes(triage(REAL))


@pytest.mark.parametrize(
    ("ending", "printed"),
    [
        ("fail_to_run", raised("torch._inductor.exc.InductorError: RuntimeError: odd widget 7")),
        (-6, "python: /src/Layout.cpp:80: void f(): Assertion `rank == 2' failed.\n"),
    ],
)
def test_seventeen_models_with_one_crash_are_one_cause(tmp_path, ending, printed):
    crashing, passing = [f"net_{n:02}" for n in range(17)], [f"ok_{n}" for n in range(30)]
    rows = dict.fromkeys(crashing if ending == "fail_to_run" else (), ending)
    write_rows(tmp_path, rows | dict.fromkeys(passing, "pass"))
    write_log(tmp_path, *(part(model, ending, printed) for model in crashing[:9]))
    rest = [part(model, ending, printed) for model in crashing[9:]]
    write_log(tmp_path, *rest, *(part(model, "pass") for model in passing), card="card1")
    report = triage(tmp_path)
    assert list_causes(report) == [crashing]
    assert describe_where(report.groups[0])[0].endswith("net_02 (1) and 14 more models")


def test_wrong_results_are_one_cause_for_each_model_whatever_the_dtype(tmp_path):
    wrong = [f"detectron2_r_{n}_fpn" for n in range(10)]
    passing = {f"ok_{n}": "pass" for n in range(30)}
    for dtype, failing in {"bfloat16": wrong, "float16": wrong[:1], "float32": []}.items():
        run = RUN.replace("float32", dtype)
        write_rows(tmp_path, dict.fromkeys(failing, "fail_accuracy") | passing, run)
        write_log(tmp_path, *(part(model, "fail_accuracy", RMSE) for model in failing), run=run)
    assert list_causes(triage(tmp_path)) == [wrong[:1] * 2, *([model] for model in wrong[1:])]


@pytest.mark.parametrize(
    "status", ["", "0.0000", "PASS", "passed", "pass_not", "timeout", "OOM", "infra_error", "nan"]
)
def test_only_pass_passes(tmp_path, status):
    report = triage(write_rows(tmp_path, {"a": "pass", "b": status}))
    assert outcomes(report) == {"a": "passed", "b": "failed"}
    assert status in by_model(report)["b"].message


def test_without_a_log_only_the_status_is_known():
    report = triage(REAL_CSV)
    assert all("only this status is known" in f.message for f in report.failures())
    assert len(report.groups) == len(by_model(report)) == 7
    assert "no log" in report.warnings[0].message


@pytest.mark.parametrize("order", [1, -1])
def test_a_second_row_hides_no_failure(tmp_path, order):
    report = triage(write_rows(tmp_path, [("a", "fail_to_run"), ("a", "pass")][::order]))
    assert outcomes(report) == {"a": "failed"}


@pytest.mark.parametrize(
    ("row", "logged", "outcome", "rule"),
    [
        ("pass", part("b", "fail_accuracy", RMSE), "failed", "model-mismatch"),
        ("pass", part("b", -11), "error", "segmentation-fault"),
        (None, part("b", "pass"), "error", "model-row-lost"),
        (None, part("b", "fail_accuracy", RMSE), "failed", "model-mismatch"),
        (None, part("b", 3221225477), "error", "segmentation-fault"),
        (None, part("b", ""), "error", "worker-crashed"),
        ("timeout", part("b", ""), "failed", "model-timeout"),
    ],
)
def test_the_worse_of_row_and_log_stands(tmp_path, row, logged, outcome, rule):
    write_rows(tmp_path, {"a": "pass"} | ({"b": row} if row else {}))
    # The parent's own output is buffered, so its `timeout` comes after the last model.
    write_log(tmp_path, logged, part("a", "pass"), "timeout\n")
    report = triage(tmp_path)
    assert outcomes(report) == {"a": "passed", "b": outcome}
    assert by_model(report)["b"].rule == rule


def test_a_crash_while_loading_is_not_blamed_on_a_neighbour(tmp_path):
    write_rows(tmp_path, {"a": "pass", "c": "pass"})
    crash = f"{LOADING}Run failed with return code:  -9\n"
    for card in ("card0", "all"):
        write_log(tmp_path, part("a", "pass"), crash, part("c", "pass"), card=card)
    (failure,) = triage(tmp_path).failures()
    assert (failure.rule, failure.reproduce) == ("killed", "")
    assert failure.id.startswith("(unnamed) a process after a in ")


def test_a_benchmark_that_could_not_start_fails_with_its_error(tmp_path):
    write_log(tmp_path, raised("ModuleNotFoundError: No module named 'timm'"), end="")
    report = triage(tmp_path)
    assert [f.message for f in report.failures()] == ["ModuleNotFoundError: No module named 'timm'"]
    assert list_problem_kinds(report) == ["unfinished"]


@pytest.mark.parametrize("last", [part("b", ""), LOADING])
def test_a_log_that_stops_in_a_model_is_unfinished(tmp_path, last):
    write_rows(tmp_path, {"a": "pass"})
    write_log(tmp_path, part("a", "pass"), last, end="")
    report = triage(tmp_path)
    assert (list_problem_kinds(report), len(list(report.failures()))) == (["unfinished"], 1)


def test_a_traceback_that_the_benchmark_handled_is_no_cause(tmp_path):
    handled = raised("RuntimeError: Required aspect fp64 is not supported on the device").replace(
        "ERROR:common:", "WARNING:common:fp64 golden ref were not generated for a."
    )
    write_log(tmp_path, part("a", 1, handled))
    assert "aspect" not in str(by_model(triage(tmp_path))["a"])


def test_no_cut_within_a_row_passes(tmp_path):
    text = write_rows(tmp_path, {"a": "pass", "b": "pass_due_to_skip"}).read_text(encoding="utf-8")
    for end in (0, 9, *range(text.index("xpu,b") + 1, text.rindex(",") + 1)):
        report = triage(write(tmp_path / f"{RUN}.csv", text[:end]))
        assert (list_problem_kinds(report), outcomes(report).get("b")) == (["damaged"], None)


def test_torch_xpu_ops_copies_count_once(tmp_path):
    folder = shutil.copytree(REAL, tmp_path / "huggingface/float32")
    shutil.copy(REAL_LOG, folder / REAL_LOG.name.replace("card0", "all"))
    rows = REAL_CSV.read_text(encoding="utf-8").replace("\n", f",{REAL_CSV.name}\n")
    write(folder / REAL_CSV.name, rows)
    summary = write(tmp_path / "summary_accuracy.csv", rows)
    report, real = triage(tmp_path), triage(REAL)
    assert (report.suites, list_causes(report)) == (real.suites, list_causes(real))
    assert triage(summary).suites == triage(REAL_CSV).suites


def test_each_job_keeps_its_own_log(tmp_path):
    for job, error in {"a770": "ValueError: one", "b580": "KeyError: 'two'"}.items():
        write_rows(tmp_path / job, {"a": "fail_to_run"})
        write_log(tmp_path / job / "logs", part("a", "fail_to_run", raised(error)))
    write_rows(tmp_path / "pvc", {"a": "pass"})
    failures = {f.folder: f.message for f in triage(tmp_path).failures()}
    assert failures == {"a770": "ValueError: one", "b580": "KeyError: 'two'"}


def test_a_jobs_log_keeps_its_other_tests(tmp_path):
    write_rows(tmp_path, {"a": "fail_accuracy"})
    session = "= test session starts =\n= short test summary info =\n"
    session += "FAILED test_a.py::test_x - KeyError\n= 1 failed in 0.10s =\n"
    lines = (part("a", "fail_accuracy", RMSE) + session).replace("\r", "").splitlines(True)
    write(tmp_path / "job.txt", "".join(f"2026-08-01T10:00:00.1234567Z {line}" for line in lines))
    report = triage(tmp_path)
    assert (set(by_model(report)), list_problem_kinds(report)) == ({"a", "test_x"}, [])
    assert by_model(report)["a"].facts["error"] == 2.4


def test_a_status_that_was_not_read_stops_a_pass(tmp_path):
    write_rows(tmp_path, {"a": "pass"})
    write(tmp_path / "job.txt", "Collecting torch\n" * 5000 + part("b", "fail_accuracy"))
    assert list_problem_kinds(triage(tmp_path)) == ["not-understood"]


def test_other_files_neither_fail_nor_pass(tmp_path):
    speed = RUN.replace("accuracy", "performance")
    write(tmp_path / f"{speed}.csv", "dev,name,batch_size,speedup,abs_latency\nxpu,a,8,1.5,3.1\n")
    write_log(tmp_path, part("a", "1.500x"), run=speed, end="")
    write(tmp_path / "speed.log", part("a", "1.500x"))
    write(tmp_path / "training.log", "cpu eval loss 0.5\n")
    write(tmp_path / "inductor_timm_training.csv", "name,accuracy,graph_breaks\n\n\na,pass,0\n")
    write(tmp_path / "inductor_torchbench_training.csv", "name,float32,amp_bf16\na,pass,OOM\n")
    assert xputriage("triage", REAL, "-o", tmp_path / "ours.csv").returncode == 0
    report = triage(tmp_path)
    assert (report.suites, list_problem_kinds(report)) == ((), ["no-results"])
    write_rows(tmp_path, {"a": "pass"})
    assert triage(tmp_path).verdict == "pass"


def test_an_output_never_replaces_the_results(tmp_path):
    path = write_rows(tmp_path, {"a": "fail_accuracy"})
    assert "would write over" in xputriage("triage", tmp_path, "-o", path).stderr


def test_a_baseline_knows_a_mismatch_with_or_without_its_log(tmp_path):
    write_rows(tmp_path / "old", {"a": "fail_accuracy", "b": "fail_accuracy", "c": "OOM"})
    write_rows(tmp_path / "new", {"a": "fail_accuracy", "b": "eager_two_runs_differ", "c": "pass"})
    write_log(tmp_path / "new", part("a", "fail_accuracy", RMSE))
    report = triage(tmp_path / "new", baseline=(tmp_path / "old",))
    assert {m: f.status for m, f in by_model(report).items()} == {"a": "known", "b": "changed"}
    assert [test.id for test in report.comparison.fixed] == [
        "inductor_huggingface::c[float32-inference]"
    ]


def test_a_model_that_the_baseline_has_cannot_vanish(tmp_path):
    models = {f"net_{n}": "pass" for n in range(200)}
    write_rows(tmp_path / "old", models | {"died": "pass"})
    new, baseline = write_rows(tmp_path / "new", models), (tmp_path / "old",)
    (problem,) = triage(new, baseline=baseline).problems
    assert "1 model of the baseline: inductor_huggingface::died[" in problem.message
    assert triage(new, baseline=baseline, max_shrink=5).verdict == "pass"


def test_a_log_of_some_models_cannot_show_the_others(tmp_path):
    write_rows(tmp_path, {"a": "pass", "b": "pass"})
    write_log(tmp_path, part("b", "pass"), end="")
    assert ["no log" in warning.message for warning in triage(tmp_path).warnings] == [True]


def test_an_error_after_the_last_model_is_not_lost(tmp_path):
    write_rows(tmp_path, {"a": "pass"})
    write_log(tmp_path, part("a", "pass"), raised("EmptyDataError: No columns"), end="")
    assert [f.message for f in triage(tmp_path).failures()] == ["EmptyDataError: No columns"]


def test_each_device_of_a_csv_is_a_suite_and_no_part_of_the_log_is_lost(tmp_path):
    write(tmp_path / f"{RUN}.csv", "dev,name,accuracy\nxpu:0,a,pass\ncpu,a,fail_accuracy\n")
    on_cpu = part("a", "fail_accuracy", RMSE).replace("xpu ", "cpu ")
    write_log(tmp_path, part("a", "pass"), on_cpu, part("b", -11))
    failures = {(f.device, f.test.function) for f in triage(tmp_path).failures()}
    assert failures >= {("cpu", "a"), ("", "b")}
    assert ("", "a") not in failures


def test_tritons_env_gives_the_card_and_versions(tmp_path):
    write_rows(tmp_path / "huggingface/float32", {"a": "pass"})
    lines = "TOKEN=secret\nE2E_SUITE=huggingface\nGPU_DEVICE=Arc B580\nAGAMA_VERSION=1146\nOS=Linux"
    write(tmp_path / ".env", lines)
    (suite,) = triage(tmp_path).suites
    assert (suite.device, suite.os) == ("Arc B580", "linux")
    assert suite.versions == {"driver": "1146", "os": "Linux"}


def test_a_launcher_with_a_log_for_each_model(tmp_path):
    """As torch-xpu-ops' `run_benchmarks` writes them."""
    header = "dev,backend,suite,dtype,mode,name,scenario,batch_size,elapsed,accuracy,graph_breaks\n"
    start = "xpu,inductor,torchbench,float32,inference"
    rows = f"{start},timm_nfnet,accuracy,1,9.1,fail_to_run,0\n{start},b,accuracy,0,2.0,core_dump"
    write(tmp_path / "summary_accuracy.csv", f"{header}{rows},\n")
    folder = tmp_path / "torchbench/float32"
    write(folder / "inductor-torchbench-float32-inference-xpu-accuracy.csv", f"{header}{rows}\n")
    logs = {
        "timm_nfnet": part("timm_nfnet", "fail_to_run", raised("KeyError: 'x'")),
        "b": part("b", "", "Fatal Python error: Segmentation fault\n"),
    }
    for model, text in logs.items():
        stamped = "".join(f"[2026-07-17 01:59:02] {line}\n" for line in text.splitlines())
        write(folder / f"logs-{model}-worker0-card0.log", stamped)
    report = triage(tmp_path)
    failures = by_model(report)
    assert (len(report.suites), report.problems + report.warnings) == (1, ())
    assert failures["timm_nfnet"].id == "inductor_torchbench::timm_nfnet[float32-inference]"
    assert (failures["timm_nfnet"].message, failures["b"].rule) == (
        "KeyError: 'x'",
        "segmentation-fault",
    )


@pytest.mark.parametrize("log_folder", ["", "logs"])
def test_the_work_of_joining_logs_to_their_tables_is_linear(tmp_path, log_folder):
    def count_calls(jobs):
        folder = tmp_path / str(jobs)
        for job in range(jobs):
            write_rows(folder / f"job{job}", {f"model{job}": "pass"})
            write_log(folder / f"job{job}" / log_folder, part(f"model{job}", "pass"))
        fragments = read_inputs(find_sources([folder])).fragments
        profile = cProfile.Profile()
        warnings = []
        suites = profile.runcall(merge_benchmarks, fragments, warnings)
        assert (len(suites), warnings) == (jobs, [])
        return sum(entry.callcount for entry in profile.getstats())

    assert count_calls(80) < 5 * count_calls(20)
