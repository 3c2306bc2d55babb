"""Tables of expected accuracy, as lists of known failures."""

import pytest

from tests.builders import stale
from tests.support import write, xputriage
from tests.support.models import RUN, by_model, part, raised, write_log, write_rows
from xputriage.errors import XputriageError
from xputriage.options import Options
from xputriage.pipeline import run_triage

ISSUE = "https://github.com/intel/torch-xpu-ops/issues/508"
BY_DTYPE = f"""name,float32,bfloat16
# {ISSUE}
same,fail_accuracy,pass
other_dtype,pass,fail_accuracy
other_status,fail_to_run,pass
mended,fail_accuracy,fail_accuracy
skipped,fail_accuracy,pass
not_run,fail_accuracy,pass
large,pass_due_to_skip,pass_due_to_skip
"""
UPSTREAM = "name,accuracy,graph_breaks\r\n\r\n\r\n\r\na,fail_accuracy,0\r\n"


@pytest.fixture
def table(tmp_path):
    return write(tmp_path / "tables/inductor_huggingface_inference.csv", BY_DTYPE)


def judged(results, known, **options):
    return run_triage([results], Options(known=(known,), **options))


def statuses(report):
    return {model: failure.status for model, failure in by_model(report).items()}


def test_an_entry_excuses_one_model_with_one_dtype_and_status(tmp_path, table):
    wrong = dict.fromkeys(["same", "same_2", "other_dtype", "large"], "fail_accuracy")
    rest = {"other_status": "eager_fail_to_run", "mended": "pass", "skipped": "pass_due_to_skip"}
    report = judged(write_rows(tmp_path, wrong | rest), table.parent)
    expected = dict.fromkeys(wrong, "new") | {"same": "known", "other_status": "changed"}
    assert statuses(report) == expected
    assert [test.id for test in report.comparison.fixed] == [
        "inductor_huggingface::mended[float32-inference]"
    ]
    assert [f.issue for f in report.failures() if f.issue] == [ISSUE]
    assert stale(report) == [
        ("inductor_huggingface::mended[float32-inference]: fail_accuracy", "passes")
    ]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("inference", "training"),
        ("inference", "inference-with-freezing"),
        ("huggingface", "torchbench"),
        ("inductor", "aot_inductor"),
        ("_float32", ""),
    ],
)
def test_a_table_is_for_one_kind_of_run(tmp_path, table, old, new):
    report = judged(write_rows(tmp_path, {"same": "fail_accuracy"}, RUN.replace(old, new)), table)
    assert (statuses(report), stale(report)) == ({"same": "new"}, [])


def test_an_entry_excuses_no_second_status_and_no_crash(tmp_path, table):
    write_rows(tmp_path, [("same", "fail_accuracy"), ("same", "OOM")])
    write_log(tmp_path, part("other_status", -11))
    assert statuses(judged(tmp_path, table)) == {"same": "changed", "other_status": "changed"}


def test_a_baseline_shows_a_new_error_behind_a_listed_status(tmp_path, table):
    for night, error in {"old": "ValueError: odd shape", "new": "KeyError: 'x'"}.items():
        write_rows(tmp_path / night, {"other_status": "fail_to_run"})
        write_log(tmp_path / night, part("other_status", "fail_to_run", raised(error)))
    assert judged(tmp_path / "new", table).verdict == "pass"
    report = judged(tmp_path / "new", table, baseline=(tmp_path / "old",))
    assert statuses(report) == {"other_status": "changed"}


@pytest.mark.slow
@pytest.mark.parametrize("name", ["saved.json", "saved.xml"])
def test_a_saved_report_is_judged_alike(tmp_path, table, name):
    rows = {"same": "fail_accuracy", "other_status": "OOM", "mended": "pass"}
    results = write_rows(tmp_path / "run", rows)
    xputriage("triage", results, "-o", results.with_name(name))
    raw = judged(results, table)
    for report in (judged(results.with_name(name), table), judged(results.parent, table)):
        assert (statuses(report), stale(report)) == (statuses(raw), stale(raw))
        assert report.totals == raw.totals
        assert by_model(report)["same"].reproduce == by_model(raw)["same"].reproduce


@pytest.mark.parametrize(
    ("name", "run", "status"),
    [
        ("inductor_timm_training", "training_timm_models", "known"),
        ("aot_eager_timm_training", "training_timm_models", "known"),
        ("inductor_timm_training", "inference_timm_models", "new"),
        ("inductor_timm_training", "inductor_no_cudagraphs_timm_models_amp_training_xpu", "known"),
        ("inductor_timm_inference", "inductor_timm_models_bfloat16_inference_xpu", "known"),
        ("inductor_timm_inference", "inductor_timm_models_float32_inference_xpu", "new"),
        ("inductor_timm_float32_inference", "inductor_timm_models_float32_inference_xpu", "known"),
        ("cpu_inductor_timm_inference", "inductor_timm_models_float32_inference_xpu", "new"),
    ],
)
def test_pytorchs_tables_are_for_the_dtype_of_its_ci(tmp_path, name, run, status):
    table = write(tmp_path / f"tables/{name}.csv", UPSTREAM)
    report = judged(write_rows(tmp_path, {"a": "fail_accuracy"}, run), table)
    assert statuses(report) == {"a": status}
    is_told = any("is for bfloat16" in warning.message for warning in report.warnings)
    assert is_told == (name == "inductor_timm_inference" and status == "new")


def test_of_a_folder_of_back_ends_only_inductors_table_applies(tmp_path):
    write(tmp_path / "tables/aot_eager_timm_training.csv", UPSTREAM)
    write(tmp_path / "tables/inductor_timm_training.csv", UPSTREAM.replace("\na,", "\nb,"))
    results = write_rows(tmp_path, dict.fromkeys("ab", "fail_accuracy"), "training_timm_models")
    assert statuses(judged(results, tmp_path / "tables")) == {"a": "new", "b": "known"}


def test_results_are_no_table(tmp_path):
    results = write_rows(tmp_path, {"a": "fail_accuracy"})
    assert statuses(judged(results, tmp_path)) == {"a": "new"}
    with pytest.raises(XputriageError, match="--baseline"):
        judged(results, results)


@pytest.mark.parametrize(
    ("name", "text", "why"),
    [
        ("expected", BY_DTYPE, "which suite and mode"),
        ("inductor_huggingface_inference", "name,float32,float16\nsame,fail_accuracy\n", "lacks"),
    ],
)
def test_what_is_not_understood_excuses_nothing(tmp_path, name, text, why):
    table = write(tmp_path / f"{name}.csv", text)
    report = judged(write_rows(tmp_path, {"same": "fail_accuracy"}), table)
    assert statuses(report) == {"same": "new"}
    assert any(why in warning.message for warning in report.warnings)
