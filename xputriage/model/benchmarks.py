"""How PyTorch's model benchmarks name a run, a model's test and its result."""

from functools import lru_cache
from typing import NamedTuple

from xputriage.model.ids import NodeId
from xputriage.model.results import Outcome
from xputriage.util.regex import compile_lazily

RUNNER = "dynamo-benchmarks"
DTYPES = ("amp_bf16", "amp_fp16", "bfloat16", "float16", "float32", "amp")
DEVICES = ("xpu", "cuda", "cpu", "mps", "hpu", "xla", "mtia", "npu")
# The words of a file's name that say how the models were compiled, and the options that they mean.
VARIANTS: dict[str, tuple[str, ...]] = {
    "aot_inductor": ("--export-aot-inductor",),
    "aot_eager": ("--backend=aot_eager",),
    "dynamo_eager": ("--backend=eager",),
    "export": ("--export",),
    "inductor": ("--backend=inductor",),
    "dynamic": ("--dynamic-shapes", "--dynamic-batch-only"),
    "freezing": ("--freezing",),
    "max_autotune": (),
    "cpp_wrapper": (),
    "with_cudagraphs": (),
    "batch_invariant": ("--batch-invariant",),
}
# The variants that exclude each other. Of several in one name, the first here counts.
BACKENDS = ("aot_inductor", "aot_eager", "dynamo_eager", "export", "inductor")
# Any other status is a failure, whatever it holds.
_NOT_FAILING: dict[str, Outcome] = {"pass": "passed", "pass_due_to_skip": "skipped"}

_SUITES = ("huggingface", "timm_models", "timm", "torchbench")
_MODES = ("inference", "training")
_WORD = compile_lazily(
    rf"(?<![a-z0-9])(?:{'|'.join((*_SUITES, *DTYPES, *_MODES, *DEVICES, *VARIANTS))})(?![a-z0-9])"
)
_SCOPE = compile_lazily(rf"(?:\w+_)?(?:{'|'.join(_SUITES)}|models)")


class Benchmark(NamedTuple):
    """One run of a benchmark, as its file's name describes it. Any part may be empty."""

    suite: str
    variant: tuple[str, ...]
    dtype: str
    mode: str
    device: str

    def test(self, model: str) -> NodeId:
        """Return a model's test id, such as `inductor_huggingface::T5Small[float32-inference]`."""
        scope = "_".join((*self.variant, self.suite or "models"))
        case = "-".join(filter(None, (self.dtype, self.mode)))
        return NodeId(scope, f"{model}[{case or 'accuracy'}]")

    @property
    def upstream_dtype(self) -> str:
        """The dtype, or else the one that PyTorch's CI has for this kind of job and never names."""
        if self.dtype:
            return self.dtype
        if self.device == "cpu":
            return "float32"
        if self.mode == "training":
            return "amp"
        return "bfloat16"


@lru_cache(maxsize=1024)
def parse_benchmark(name: str) -> Benchmark:
    """Parse a name such as `inductor_huggingface_float32_inference_xpu`, in any order."""
    words = _WORD.findall(name.lower())

    def find_last(choices: tuple[str, ...]) -> str:
        return next((word for word in reversed(words) if word in choices), "")

    backends = [word for word in BACKENDS if word in words]
    options = [word for word in VARIANTS if word in words and word not in BACKENDS]
    suite = find_last(_SUITES)
    if suite == "timm":
        suite = "timm_models"
    variant = (*backends[:1], *options)
    return Benchmark(suite, variant, find_last(DTYPES), find_last(_MODES), find_last(DEVICES))


def is_model(test: NodeId) -> bool:
    """Return whether a test is a benchmark's run of a model."""
    return test.name.endswith("]") and _SCOPE.fullmatch(test.scope) is not None


def parse_model_outcome(status: str) -> Outcome:
    """Return the outcome that a benchmark's status means."""
    return _NOT_FAILING.get(status, "failed")
