"""PyTorch's model benchmarks as a `Runner`. Its commands run from PyTorch's root."""

import re
from collections.abc import Iterator, Sequence

from xputriage.model.benchmarks import BACKENDS, VARIANTS, Benchmark, parse_benchmark
from xputriage.model.ids import NodeId
from xputriage.model.results import Suite
from xputriage.reproduce.shells import Invocation

# `--only path:FILE,class:NAME` would run any file that a report names.
_MODEL = re.compile(r"\w[\w./-]{0,200}", re.A)
_AMP = {"amp_bf16": "bfloat16", "amp_fp16": "float16"}
_VARIABLES = {
    "max_autotune": "TORCHINDUCTOR_MAX_AUTOTUNE",
    "cpp_wrapper": "TORCHINDUCTOR_CPP_WRAPPER",
}


def calls(tests: Sequence[NodeId], suite: Suite) -> Iterator[Invocation]:
    benchmark = parse_benchmark(suite.name)
    models = sorted({test.function for test in tests if _MODEL.fullmatch(test.function)})
    if not (models and benchmark.suite and benchmark.mode):
        return
    # With `-k` each model has a process of its own. Unlike `--only`, it heeds the skip lists.
    pattern = "|".join(model.replace(".", "[.]") for model in models)
    selection = ("--no-skip", "-k", f"^({pattern})$") if models[1:] else ("--only", models[0])
    environment = {_VARIABLES[word]: "1" for word in benchmark.variant if word in _VARIABLES}
    script = f"benchmarks/dynamo/{benchmark.suite}.py"
    yield Invocation("", environment, (script, "--accuracy", *_options(benchmark), *selection))


def _options(benchmark: Benchmark) -> Iterator[str]:
    dtype = benchmark.upstream_dtype
    yield from ("--amp", "--amp-dtype", _AMP[dtype]) if dtype in _AMP else (f"--{dtype}",)
    yield from (f"--{benchmark.mode}", "-d", benchmark.device or "xpu")
    has_backend = not set(BACKENDS).isdisjoint(benchmark.variant)
    for word in benchmark.variant if has_backend else ("inductor", *benchmark.variant):
        yield from VARIANTS[word]
    if "with_cudagraphs" not in benchmark.variant:
        yield "--disable-cudagraphs"
