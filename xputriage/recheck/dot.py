"""The `dot` check: does a Triton `tl.dot` fail at the failure's tile, and which change cures it?

The tile comes from the parameters of a failed test. If the probe's kernel fails at that tile as the
test did, changes to it are tried, smallest first, and the first that works becomes the advice.
"""

import re
from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

from xputriage.model.causes import Fact, Failure, Group
from xputriage.parameters.pytest_ids import name_parameters
from xputriage.recheck.attempt import ProbeAttempt
from xputriage.recheck.case import CheckResult, ProbeCase, require_control
from xputriage.util.text import format_count

TILE_FACTS = ("m", "n", "k", "dtype", "warps", "stages", "precision")
MAX_CHANGES = 12

# The values that a tile may have. They are text, as a test's id gives them.
_SIDES = [str(2**power) for power in range(10)]
_WARPS = ["0", *_SIDES[:8]]
_STAGES = [str(count) for count in range(17)]
_DTYPES = ("float16", "bfloat16", "float32", "float64", "int8", "float8e4nv", "float8e5")
_PRECISIONS = ("", "tf32", "tf32x3", "ieee", "bf16x3", "bf16x6")
_LIMITS = (
    "The sides are powers of 2 up to 512, warps a power of 2 up to 128, stages at most 16, and "
    f"dtype one of {', '.join(_DTYPES)}."
)

# Each value of a tile, and the parameter names that give it, best first.
_PARAMETER_NAMES = {
    "m": ("block_m", "block_size_m", "m"),
    "n": ("block_n", "block_size_n", "n"),
    "k": ("block_k", "block_size_k", "k"),
    "dtype": ("in_dtype", "in_dtype_str", "in_type_str", "dtype_src_str", "dtype", "dtype_str"),
    "out_dtype": ("out_dtype", "out_dtype_str", "dtype_dst_str"),
    "warps": ("num_warps", "warps"),
    "stages": ("num_stages", "stages"),
    "precision": ("input_precision", "precision"),
    "col_a": ("col_a",),
    "col_b": ("col_b",),
    "epilogue": ("epilogue",),
}
# Marks values whose M, N and K may be the sizes of whole matrices.
_WHOLE_MATRICES = "whole_matrices"
# Triton's own `test_dot`. Its later fields change between releases, so the source may not match.
_TRITON_TEST_DOT = re.compile(
    r"\btest_dot\[\d+-(?P<m>\d+)-(?P<n>\d+)-(?P<k>\d+)-(?P<warps>\d+)"
    r"-(?P<col_a>True|False)-(?P<col_b>True|False)-(?P<epilogue>[a-z]+(?:-[a-z]+)?)"
    r"-(?P<precision>\w+)-(?P<in_dtype>(?:b?float|int)\w+)-(?P<out_dtype>(?:b?float|int)\d+)"
)
_MATRIX_PRODUCT = re.compile("dot|matmul|gemm")
_TRACEBACK_ARGUMENT = re.compile(r"(?:^|, )(\w+) = '?([\w.-]+)'?(?=,|$)", re.MULTILINE)
_MAX_ARGUMENTS_LENGTH = 4000
# Naming a failure's parameters can mean parsing its test file.
_MAX_FAILURES_READ = 200

_OVERRUN = "out of resource: shared memory"
_DEFAULT_WARPS = 4
_MAX_WARPS_TRIED = 32
_MIN_SIDE_TRIED = 16
# Triton compiles no 8-bit product with a shorter K.
_MIN_8_BIT_K = 32
_8_BIT_DTYPES = ("int8", "float8e4nv", "float8e5")
_TRITON_UP_TO_3_5 = re.compile(r"2\.|3\.[0-5](?!\d)")


@dataclass(frozen=True)
class Tile:
    """The shape, dtype and launch options of a `tl.dot`."""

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
    # Whether each operand is column-major.
    col_a: bool = False
    col_b: bool = False
    # How the test's own product may differ from this one.
    caveat: str = field(default="", compare=False)

    @property
    def shape(self) -> str:
        return f"{self.m}x{self.n}x{self.k}"

    def __str__(self) -> str:
        options = {"num_warps": self.warps, "num_stages": self.stages, "grf_mode": self.grf}
        assignments = [f"{name}={value!r}" for name, value in options.items() if value]
        return ", ".join([f"{self.shape} {self.dtype}", *assignments])


class FailingTile(NamedTuple):
    """A tile, and the failure whose parameters give it."""

    failure: Failure
    tile: Tile


def check_dot(case: ProbeCase) -> CheckResult:
    """Check whether `tl.dot` fails at the group's tile, and if so search for a cure."""
    tile = parse_tile(case.given_facts)
    if tile is None:
        return CheckResult("inconclusive", f"Not run: the tile is out of bounds. {_LIMITS}")
    failure = None
    if case.group:
        failure, tile = find_failing_tile(case.group, case.root, case.given_facts) or (None, tile)

    small = Tile(32, 32, 32, tile.dtype, precision=tile.precision)
    control = _run_tile(case, small)
    require_control(control, f"tl.dot at {small}")
    if case.group and not failure:
        detail = f"The failing tile is not known. A small tl.dot, at {small}, {control.summary}."
        advice = "Give --root, so that the test's parameters have names, or --fact m=M (n, k too)."
        return CheckResult("inconclusive", detail, control, advice)

    subject = _run_tile(case, tile)
    facts: dict[str, Fact] = {"tile": str(tile)}
    facts |= {name: subject.notes[name] for name in ("shared", "spills") if name in subject.notes}
    if failure:
        facts["test"] = failure.id
    detail = f"tl.dot at {tile} {_describe_attempt(subject)}."
    if subject.is_correct:
        caveat = _find_caveat_to_pass(case, subject, tile, failure)
    else:
        caveat = _find_caveat_to_failure(case, subject)
    if caveat:
        return CheckResult("inconclusive", f"{detail} {caveat}", subject, facts=facts)
    if subject.is_correct:
        return CheckResult("refuted", detail, subject, facts=facts)
    advice, search_facts = _search_for_cure(case, tile, subject)
    detail += f" At {small.shape} it ran."
    return CheckResult("confirmed", detail, subject, advice, facts | search_facts)


def _run_tile(case: ProbeCase, tile: Tile) -> ProbeAttempt:
    return case.run_program("triton_dot", tile=asdict(tile))


def _describe_attempt(attempt: ProbeAttempt) -> str:
    notes = attempt.notes
    if "spills" not in notes:
        return attempt.summary
    # Triton counts spills in words on CUDA and in bytes on XPU, so they keep its name and no unit.
    usage = f"{notes['shared']:,} bytes of shared memory, n_spills={notes['spills']}"
    return f"{attempt.summary} ({usage})"


def _find_caveat_to_pass(
    case: ProbeCase, subject: ProbeAttempt, tile: Tile, failure: Failure | None
) -> str:
    """Return why a pass of the probe's kernel says too little about the test's, if it does."""
    if subject.notes.get("interpreted"):
        return "The interpreter compiles nothing and has no limits."
    if failure is None or case.group is None:
        return ""
    if tile.caveat:
        return tile.caveat
    if case.group.category == "accuracy":
        return "Its inputs are exact in every dtype, so it does not measure rounding."
    required = failure.facts.get("required")
    if isinstance(required, int) and case.group.probe == "shared-memory":
        available = subject.notes.get("limit", subject.notes["shared"])
        if required > available:
            return f"The test's kernel needed more: {required:,} bytes."
    return ""


def _find_caveat_to_failure(case: ProbeCase, subject: ProbeAttempt) -> str:
    """Return why the probe's failure may not be the group's, if it may not."""
    group = case.group
    if not subject.has_reached_kernel:
        return "It did not get as far as the kernel."
    if subject.has_timed_out:
        if group and group.category == "timeout":
            return ""
        return "A large tile can take long to build: raise --timeout."
    if group is None:
        return ""
    if not subject.is_refused:
        is_same_failure = group.category == "accuracy"
    elif "error" not in subject.notes and group.category == "crash":
        is_same_failure = True
    else:
        diagnosis = case.rules.diagnose(subject.error, subject.ending.output)
        is_same_failure = diagnosis is not None and diagnosis.rule.id == group.rule
    if is_same_failure:
        return ""
    return "That is not how the tests failed."


def find_failing_tile(
    group: Group, root: Path | None, given_facts: Mapping[str, Fact]
) -> FailingTile | None:
    """Return the group's most demanding tile, as a change that cures it may cure the others."""
    candidates = []
    for failure in (group.unexcused or group.failures)[:_MAX_FAILURES_READ]:
        values = {**_read_tile_values(failure, root), **given_facts}
        tile = parse_tile(values)
        if tile and values.keys() >= {"m", "n", "k"}:
            candidates.append(FailingTile(failure, tile))
    return max(candidates, key=_rank_by_demand, default=None)


def _rank_by_demand(candidate: FailingTile) -> tuple[bool, int, int]:
    failure, tile = candidate
    required = failure.facts.get("required")
    if not isinstance(required, int):
        required = 0
    work_per_warp = tile.m * tile.n * tile.k // (tile.warps or _DEFAULT_WARPS)
    return not tile.caveat, required, work_per_warp


def _read_tile_values(failure: Failure, root: Path | None) -> dict[str, Fact]:
    test_name = str(failure.test.strip_parameters()).lower()
    # Other tests have an M, N and K too, which are no tile.
    if not _MATRIX_PRODUCT.search(test_name):
        return {}
    parameters = {name.lower(): value for name, value in _read_parameters(failure, root).items()}
    values: dict[str, Fact] = {}
    if "dot" not in test_name and not parameters.keys() & {"block_m", "block_size_m"}:
        values[_WHOLE_MATRICES] = 1
    for key, names in _PARAMETER_NAMES.items():
        present = [name for name in names if name in parameters]
        if present:
            values[key] = parameters[present[0]]
    return values


def _read_parameters(failure: Failure, root: Path | None) -> Mapping[str, Fact]:
    """Name a test's parameters from its id, its source or its traceback."""
    match = _TRITON_TEST_DOT.search(failure.id)
    if match:
        return match.groupdict()
    parameters = name_parameters(failure.test, root)
    if parameters:
        return parameters
    # pytest's long traceback begins with the test's arguments: `m = 64, dtype = 'float32'`.
    arguments = failure.traceback[:_MAX_ARGUMENTS_LENGTH].partition("\n\n")[0]
    return dict(_TRACEBACK_ARGUMENT.findall(arguments))


def parse_tile(values: Mapping[str, Fact]) -> Tile | None:
    """Return the tile with these values, or None if one is out of bounds. Each has a default."""
    texts = {name: str(value) for name, value in values.items()}
    sides = [texts.get(side, "64") for side in "mnk"]
    warps = texts.get("warps", "0")
    stages = texts.get("stages", "0")
    dtype = texts.get("dtype", "float16").removeprefix("torch.").removeprefix("tl.")
    precision = texts.get("precision", "").replace("None", "")
    if dtype == "tensorfloat32":
        dtype = "float32"
        precision = "tf32"
    is_in_bounds = (
        all(side in _SIDES for side in sides)
        and warps in _WARPS
        and stages in _STAGES
        and dtype in _DTYPES
        and precision in _PRECISIONS
    )
    if not is_in_bounds:
        return None
    m, n, k = map(int, sides)
    return Tile(
        m=m,
        n=n,
        k=k,
        dtype=dtype,
        half_output=dtype == texts.get("out_dtype") == "float16",
        warps=int(warps),
        stages=int(stages),
        precision=precision,
        col_a=texts.get("col_a") == "True",
        col_b=texts.get("col_b") == "True",
        caveat=_find_caveat_to_tile(texts),
    )


def _find_caveat_to_tile(values: Mapping[str, str]) -> str:
    if values.get("epilogue", "none") != "none":
        return "The test has an epilogue, which the probe leaves out."
    if "dtype" not in values:
        return "The test's dtype is not known."
    if _WHOLE_MATRICES in values:
        return "The test's M, N and K may be no tile but whole matrices."
    return ""


def _search_for_cure(
    case: ProbeCase, tile: Tile, subject: ProbeAttempt
) -> tuple[str, dict[str, Fact]]:
    """Try changes to a failing tile until one works. Return the advice, and facts."""
    candidates = list_changes(
        tile,
        is_overrun=_OVERRUN in subject.error,
        on_xpu=case.target.kind == "xpu",
        triton_version=subject.notes.get("triton", ""),
    )
    failed: list[str] = []
    for candidate in candidates:
        attempt = _run_tile(case, candidate)
        change = describe_change(tile, candidate)
        if attempt.is_correct:
            advice = f"Use {change}: that {_describe_attempt(attempt)}."
            if failed:
                advice += f" These still fail: {'; '.join(failed)}."
            return advice, {"working_tile": str(candidate), "changes_tried": len(failed) + 1}
        failed.append(change)
    advice = f"None of {format_count(len(failed), 'change')} of launch options or tile works."
    return f"{advice} Skip this case on the device.", {"changes_tried": len(failed)}


def list_changes(
    tile: Tile, is_overrun: bool, on_xpu: bool, triton_version: str = ""
) -> list[Tile]:
    """Return the variants of a failing tile to try, smallest change first.

    Launch options come before the shape, since they leave the kernel's source as it is. More warps
    or registers do little for an overrun of shared memory, so there they are not tried.
    """
    if is_overrun:
        variants = list(_reduce_stages(tile))
    else:
        variants = list(_add_registers(tile, on_xpu, triton_version))
    variants += _shrink_shape(tile)
    return list(dict.fromkeys(variants))[:MAX_CHANGES]


def _reduce_stages(tile: Tile) -> Iterator[Tile]:
    for stages in (tile.stages - 1, 3, 2, 1):
        if 1 <= stages < tile.stages:
            yield replace(tile, stages=stages)


def _add_registers(tile: Tile, on_xpu: bool, triton_version: str) -> Iterator[Tile]:
    warps = tile.warps or _DEFAULT_WARPS
    counts = (2 * warps, 4 * warps)
    if warps >= _MAX_WARPS_TRIED:
        counts = (warps // 2, warps // 4)
    for count in counts:
        if count <= _MAX_WARPS_TRIED:
            yield replace(tile, warps=count)
    if on_xpu and warps <= _MAX_WARPS_TRIED:
        # Up to 3.5, Triton has another name for this mode, and silently ignores "256".
        if _TRITON_UP_TO_3_5.match(triton_version):
            yield replace(tile, grf="large")
        else:
            yield replace(tile, grf="256")
    if tile.stages > 1:
        yield replace(tile, stages=1)


def _shrink_shape(tile: Tile) -> Iterator[Tile]:
    """Halve each side alone, then go on halving the longest, with one stage."""
    yield from _halve_each_side(tile)
    halves = _halve_each_side(replace(tile, stages=min(tile.stages, 1)))
    while halves:
        yield halves[0]
        halves = _halve_each_side(halves[0])


def _halve_each_side(tile: Tile) -> list[Tile]:
    """Return a tile for each side that can be halved, longest side first."""
    # Of equal sides K goes first, as it changes neither the result's shape nor the grid.
    halves = [
        (tile.k, replace(tile, k=tile.k // 2)),
        (tile.m, replace(tile, m=tile.m // 2)),
        (tile.n, replace(tile, n=tile.n // 2)),
    ]
    if tile.dtype in _8_BIT_DTYPES and tile.k <= _MIN_8_BIT_K:
        del halves[0]
    halves.sort(key=lambda pair: -pair[0])
    return [half for side, half in halves if side > _MIN_SIDE_TRIED]


def describe_change(before: Tile, after: Tile) -> str:
    """Return how two tiles differ: `num_stages=1 and a tile of 64x64x32`."""
    differences = []
    if after.warps != before.warps:
        differences.append(f"num_warps={after.warps}")
    if after.stages != before.stages:
        differences.append(f"num_stages={after.stages}")
    if after.grf != before.grf:
        differences.append(f"grf_mode={after.grf!r}")
    if after.shape != before.shape:
        differences.append(f"a tile of {after.shape}")
    return " and ".join(differences)
