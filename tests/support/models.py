"""Writes what PyTorch's model benchmarks write. `fixtures/models` has the real thing."""

from tests.support import write

RUN = "inductor_huggingface_float32_inference_xpu_accuracy"
LOADING = "\rloading model: 0it [00:00, ?it/s]\rloading model: 0it [00:03, ?it/s]\n"
SUMMARY = "accuracy            pass_rate=50.00%\n"


def write_rows(folder, rows, run=RUN):
    pairs = rows.items() if isinstance(rows, dict) else rows
    lines = "".join(f"xpu,{model},1,{status},12\n" for model, status in pairs)
    return write(folder / f"{run}.csv", f"dev,name,batch_size,accuracy,calls_captured\n{lines}")


def part(model, ending, printed=""):
    """`ending` is a status, or the process's exit status."""
    if isinstance(ending, int):
        ending = f"Run failed with return code:  {ending}\nOutput:  None\nError:  None"
    return f"{LOADING}xpu  eval  {model:34} \n{printed}{ending}\n"


def raised(error):
    return (
        "ERROR:common:\nTraceback (most recent call last):\n"
        f'  File "/ci/common.py", line 9, in check_accuracy\n    run()\n{error}\n'
        "TorchDynamo optimized model failed to run because of following error\n"
    )


def write_log(folder, *parts, card="card0", run=RUN, end=SUMMARY):
    return write(folder / f"{run}_{card}.log", "".join(parts) + end)


def by_model(report):
    return {failure.test.function: failure for failure in report.failures()}


def outcomes(report):
    return {test.function: outcome for s in report.suites for test, outcome in s.results()}
