"""The configuration of a `tl.dot`, as a test's parameters give it."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from xputriage.model.causes import Fact, Failure, Group
from xputriage.parameters.pytest_ids import name_parameters

# Each field, and the parameter names that give it, best first.
_NAMES = {
    **{side: (f"block_{side}", f"block_size_{side}", side) for side in "mnk"},
    "dtype": ("in_dtype", "in_dtype_str", "in_type_str", "dtype_src_str", "dtype", "dtype_str"),
    "out_dtype": ("out_dtype", "out_dtype_str", "dtype_dst_str"),
    "warps": ("num_warps", "warps"),
    "stages": ("num_stages", "stages"),
    "precision": ("input_precision", "precision"),
    "col_a": ("col_a",),
    "col_b": ("col_b",),
    "epilogue": ("epilogue",),
}
TILE_FACTS = ("m", "n", "k", "dtype", "warps", "stages", "precision")
_DTYPES = ("float16", "bfloat16", "float32", "float64", "int8", "float8e4nv", "float8e5")
_PRECISIONS = ("", "tf32", "tf32x3", "ieee", "bf16x3", "bf16x6")
_SIDES = [str(2**power) for power in range(10)]
_WARPS = ["0", *_SIDES[:8]]
_STAGES = [str(count) for count in range(17)]
LIMITS = (
    "The sides are powers of 2 up to 512, warps a power of 2 up to 128, stages at most 16, and "
    f"dtype one of {', '.join(_DTYPES)}."
)
# Triton's own `test_dot`. Its later fields change between releases, so the source may not match.
_TRITON_TEST_DOT = re.compile(
    r"\btest_dot\[\d+-(?P<m>\d+)-(?P<n>\d+)-(?P<k>\d+)-(?P<warps>\d+)"
    r"-(?P<col_a>True|False)-(?P<col_b>True|False)-(?P<epilogue>[a-z]+(?:-[a-z]+)?)"
    r"-(?P<precision>\w+)-(?P<in_dtype>(?:b?float|int)\w+)-(?P<out_dtype>(?:b?float|int)\d+)"
)
_PRODUCT = re.compile("dot|matmul|gemm")
_WHOLE = "whole_matrices"
_ARGUMENT = re.compile(r"(?:^|, )(\w+) = '?([\w.-]+)'?(?=,|$)", re.MULTILINE)
_LONGEST_ARGUMENTS = 4000
# Naming a failure's parameters can mean parsing its test file.
_MOST_FAILURES = 200


@dataclass(frozen=True)
class Tile:
    m: int = 64
    n: int = 64
    k: int = 64
    dtype: str = "float16"
    half_output: bool = False
    # 0 and "" leave the choice to Triton. With stages, the product is a loop along K.
    warps: int = 0
    stages: int = 0
    precision: str = ""
    grf: str = ""
    col_a: bool = False
    col_b: bool = False
    # How the test's own product may differ from this one.
    caveat: str = field(default="", compare=False)

    @property
    def shape(self) -> str:
        return f"{self.m}x{self.n}x{self.k}"

    def __str__(self) -> str:
        options = {"num_warps": self.warps, "num_stages": self.stages, "grf_mode": self.grf}
        given = [f"{name}={value!r}" for name, value in options.items() if value]
        return ", ".join([f"{self.shape} {self.dtype}", *given])


def tile_of(values: Mapping[str, Fact]) -> Tile | None:
    """Return None unless the values are within `LIMITS`. Those not given take their defaults."""
    text = {name: str(value) for name, value in values.items()}
    m, n, k = (text.get(side, "64") for side in "mnk")
    warps, stages = text.get("warps", "0"), text.get("stages", "0")
    dtype = text.get("dtype", "float16").removeprefix("torch.").removeprefix("tl.")
    precision = text.get("precision", "").replace("None", "")
    if dtype == "tensorfloat32":
        dtype, precision = "float32", "tf32"
    if not (
        all(side in _SIDES for side in (m, n, k))
        and (warps in _WARPS and stages in _STAGES)
        and (dtype in _DTYPES and precision in _PRECISIONS)
    ):
        return None
    return Tile(
        *(int(m), int(n), int(k), dtype),
        half_output=dtype == text.get("out_dtype") == "float16",
        warps=int(warps),
        stages=int(stages),
        precision=precision,
        col_a=text.get("col_a") == "True",
        col_b=text.get("col_b") == "True",
        caveat=_caveat(text),
    )


def _caveat(values: Mapping[str, str]) -> str:
    if values.get("epilogue", "none") != "none":
        return "The test has an epilogue, which the probe leaves out."
    if "dtype" not in values:
        return "The test's dtype is not known."
    return "The test's M, N and K may be no tile but whole matrices." if _WHOLE in values else ""


def _arguments(traceback: str) -> dict[str, str]:
    """Read `m = 64, dtype = 'float32'`, with which pytest's long traceback of a test begins."""
    return dict(_ARGUMENT.findall(traceback[:_LONGEST_ARGUMENTS].partition("\n\n")[0]))


def _values_of(failure: Failure, root: Path | None) -> dict[str, Fact]:
    # Other tests have an M, N and K too, which are no tile.
    test = str(failure.test.strip_parameters()).lower()
    if not _PRODUCT.search(test):
        return {}
    found = _TRITON_TEST_DOT.search(failure.id)
    named = found.groupdict() if found else name_parameters(failure.test, root)
    lowered = {
        key.lower(): value for key, value in (named or _arguments(failure.traceback)).items()
    }
    is_tile = "dot" in test or lowered.keys() & {"block_m", "block_size_m"}
    values: dict[str, Fact] = {} if is_tile else {_WHOLE: 1}
    return values | {
        ours: lowered[theirs]
        for ours, names in _NAMES.items()
        for theirs in reversed(names)
        if theirs in lowered
    }


def _demand(pair: tuple[Failure, Tile]) -> tuple[bool, int, int]:
    failure, tile = pair
    required = failure.facts.get("required")
    return (
        not tile.caveat,
        required if isinstance(required, int) else 0,
        tile.m * tile.n * tile.k // (tile.warps or 4),
    )


def failing_tile(
    group: Group, root: Path | None, given: Mapping[str, Fact]
) -> tuple[Failure, Tile] | None:
    """Pick the group's most demanding tile, as a change that cures it may cure the others."""
    pairs = []
    for failure in (group.unexcused or group.failures)[:_MOST_FAILURES]:
        values = {**_values_of(failure, root), **given}
        if values.keys() >= {"m", "n", "k"} and (tile := tile_of(values)):
            pairs.append((failure, tile))
    return max(pairs, key=_demand, default=None)
