"""Puts into words what the `accuracy` probe noted of one test: its verdict, and where errors lie.

`probes/accuracy/summary.py` writes the notes that are read here.
"""

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from xputriage.model.causes import Fact
from xputriage.model.report import RecheckOutcome
from xputriage.recheck.trials import NOT_RUN_ADVICE
from xputriage.util.text import fit_on_line, format_count

Note = Mapping[str, Any]

_FACTS = (
    "operator",
    "sides",
    "device_error",
    "cpu_error",
    "reference_error",
    "atol",
    "rtol",
    "scale",
)
# A difference of this share of the values' usual size is beyond any dtype's rounding.
_GROSS_SHARE = 0.5
# A few of the elements in a bad stretch are right by chance, so this share of it is enough.
_PATTERN_SHARE = 0.7
_TILE_SIZES = (4, 8, 16, 32, 64, 128, 256, 512, 1024)
_UNDECIDED_REASONS = {
    "between": "is further from float64 than rounding clearly explains, but not clearly wrong",
    "reference": "is not shown to be wrong: the test's reference is itself far from float64",
    "random": "draws random numbers, so there is no float64 result to compare with",
    "not-unique": "differs from float64, but can have several right answers",
    "error": "could not be computed again, in float64 or on the device",
    "unfinished": "is right as far as the test got, but then the test ended early",
}
_RACE_ADVICE = (
    "Do not widen the tolerance. Look for a race, or memory that is read before it is written."
)


class AccuracyVerdict(NamedTuple):
    """What the measurement of one test means."""

    name: str
    outcome: RecheckOutcome
    # The rest of a sentence that begins with the test's name.
    detail: str
    advice: str = ""


class ErrorSpread(NamedTuple):
    """Which elements of a tensor are off."""

    shape: Sequence[int]
    errors: int
    # Positions in the flattened tensor.
    first: int
    last: int
    # For each dimension, the indices at which there is an error; empty if they are too many.
    along: Sequence[Sequence[int]]


class ErrorPattern(NamedTuple):
    """The pattern that a tensor's errors form."""

    # element, tail, row, column, slice, tile-edge, everywhere or scattered
    kind: str
    description: str


def read_verdict(note: Note) -> AccuracyVerdict:
    """Return the verdict that the probe's note of a test amounts to."""
    name = note["verdict"]
    error = fit_on_line(note.get("error", ""), 200).rstrip(".")
    if "operator" in note:
        return _read_operator_verdict(note, error)
    if name == "differs":
        return _read_tensor_verdict(note)
    if name == "passed":
        detail = f"passed {format_count(note['runs'], 'time')} here."
        advice = "Suspect the tests before it, its random inputs, or a different machine."
        return AccuracyVerdict(name, "inconclusive", detail, advice)
    if name == "other-error":
        detail = (
            f"failed, but the probe cannot tell which two tensors it compared, if any: {error}."
        )
        return AccuracyVerdict("undecided", "inconclusive", detail)
    advice = note.get("advice", NOT_RUN_ADVICE)
    if name == "skipped":
        return AccuracyVerdict("not-run", "unavailable", f"was skipped here ({error}).", advice)
    return AccuracyVerdict("not-run", "unavailable", f"did not run: {error}.", advice)


def extract_facts(note: Note) -> dict[str, Fact]:
    """Return what a result's `facts` hold of a note, with numbers rounded to three digits."""
    facts: dict[str, Fact] = {}
    for name in _FACTS:
        value = note.get(name)
        if isinstance(value, float):
            facts[name] = float(f"{value:.3g}")
        elif value is not None:
            facts[name] = value
    if "spread" in note:
        facts["place"] = _read_pattern(note).kind
    return facts


def _read_operator_verdict(note: Note, error: str) -> AccuracyVerdict:
    """Word an OpInfo test, whose operator was computed again in float64."""
    name = note["verdict"]
    operator = note["operator"]
    rms_errors = _describe_rms_errors(note)
    if name == "rounding":
        detail = f"fails by rounding alone: {operator} is right.{rms_errors}"
        if note["moves"]:
            detail += " Its last digits vary between calls."
        if note["also_tied"]:
            detail += " It also compares tied indices, which no tolerance mends."
        return AccuracyVerdict(name, "refuted", detail)
    if name == "equally-valid":
        detail = f"rejects an equally valid answer: {operator}'s indices pick the right values."
        advice = "Compare the values that the indices pick, or use inputs without ties."
        return AccuracyVerdict(name, "refuted", detail, advice)
    if name == "undecided":
        reason = _UNDECIDED_REASONS[note["doubt"]]
        if error:
            reason += f" ({error})"
        detail = f"is undecided: {operator} {reason}."
        advice = ""
        if "spread" in note:
            detail += f" The differences are {_read_pattern(note).description}."
            advice = "Look for TF32, a narrow accumulator or an approximate function."
        return AccuracyVerdict(name, "inconclusive", detail + rms_errors, advice)
    differences = f"{_describe_differences(note)}.{rms_errors}"
    if name == "varies":
        detail = f"gets results that vary between calls: {operator} was wrong {differences}"
        return AccuracyVerdict(name, "confirmed", detail, _RACE_ADVICE)
    detail = f"gets a wrong result: {operator} is off {differences}"
    return AccuracyVerdict(name, "confirmed", detail, "Do not widen the tolerance.")


def _read_tensor_verdict(note: Note) -> AccuracyVerdict:
    """Word any other test, of which only the two sides of its comparison are known."""
    sides = "tensors that"
    if "sides" in note:
        sides = f"{fit_on_line(note['sides'], 150)}, which"
    detail = (
        f"compares {sides} differ {_describe_differences(note)}; their values are "
        f"about {note['typical']:.3g}. "
    )
    if "sides" in note:
        detail += "Small differences are not counted, and either may be the reference. "
    is_gross = note.get("gross", note["worst"] > _GROSS_SHARE * note["typical"] > 0)
    runs = format_count(note["runs"], "run")
    if note["passed"] or note["sides_changed"] == 1:
        if note["passed"]:
            detail += f"It passed in {note['passed']} of {runs} with one seed."
        elif note["places_changed"]:
            detail += f"The places move between {runs} with one seed."
        else:
            detail += f"The places stay, but one side moves between {runs} with one seed."
        if is_gross:
            return AccuracyVerdict("varies", "confirmed", detail, _RACE_ADVICE)
        return AccuracyVerdict("varies", "inconclusive", detail)

    if note["failed"] < note["runs"]:
        detail += "When run again, it failed in another way."
    elif note["sides_changed"] == 2:
        detail += "Both sides change between runs, so its inputs may too."
    else:
        detail += f"The values are the same in {runs}."
    if is_gross:
        advice = "That is too much for rounding, so do not widen the tolerance."
        return AccuracyVerdict("differs", "confirmed", detail, advice)
    advice = "The probe cannot compute this in float64, so it does not tell rounding from a bug."
    return AccuracyVerdict("differs", "inconclusive", detail, advice)


def _describe_rms_errors(note: Note) -> str:
    if "device_error" not in note:
        return ""
    if "cpu_error" in note:
        other = f"the CPU's {note['cpu_error']:.2g}"
    else:
        other = f"the reference's {note['reference_error']:.2g}"
    return f" Against float64, its RMS error is {note['device_error']:.2g} and {other}."


def _describe_differences(note: Note) -> str:
    """Return where a tensor is off, and by how much."""
    where = _read_pattern(note).description
    if note.get("scale") is not None:
        return f"{where}, by a factor of {note['scale']:.3g}"
    if "worst" not in note:
        return where
    if note["worst"] == math.inf:
        return f"{where}, with NaN or infinity on one side only"
    return f"{where}, by up to {note['worst']:.3g}"


def _read_pattern(note: Note) -> ErrorPattern:
    spread = note["spread"]
    return find_pattern(
        ErrorSpread(
            spread["shape"], spread["count"], spread["first"], spread["last"], spread["along"]
        )
    )


def find_pattern(spread: ErrorSpread) -> ErrorPattern:
    """Return where in a tensor its errors lie."""
    total = math.prod(spread.shape)
    if total == 1:
        return ErrorPattern("everywhere", "in its only element")
    if spread.errors == 1:
        index = [indices[0] for indices in spread.along]
        description = f"in one element of {total:,}, at {index}"
        if spread.last == total - 1:
            description += ", the last"
        return ErrorPattern("element", description)
    tail = total - spread.first
    if 2 * tail <= total and spread.errors >= _PATTERN_SHARE * tail:
        return ErrorPattern("tail", f"in the tail, the last {tail:,} of {total:,} elements")

    share = f"{spread.errors:,} of {format_count(total, 'element')}"
    for dim in reversed(range(len(spread.shape))):
        pattern = _find_pattern_along(spread, dim)
        if pattern:
            return ErrorPattern(pattern.kind, f"{pattern.description} ({share})")
    if 2 * spread.errors >= total:
        return ErrorPattern("everywhere", f"everywhere ({share})")
    return ErrorPattern("scattered", f"scattered over {share}")


def _find_pattern_along(spread: ErrorSpread, dim: int) -> ErrorPattern | None:
    """Find errors that fill most of a few rows, columns or slices of one dimension."""
    size = spread.shape[dim]
    indices = spread.along[dim]
    if not indices or 2 * len(indices) > size:
        return None
    elements_there = len(indices) * math.prod(spread.shape) // size
    if 2 * spread.errors <= elements_there:
        return None

    rank = len(spread.shape)
    kind = noun = {1: "column", 2: "row"}.get(rank - dim, "slice")
    suffix = ""
    if rank == 1:
        kind = "slice"
        noun = "element"
    elif noun == "slice":
        suffix = f" of dimension {dim}"

    if indices[0] == size - len(indices):
        description = f"in the tail, the last {len(indices):,} of {size:,} {noun}s{suffix}"
        return ErrorPattern("tail", description)
    if len(indices) == 1:
        return ErrorPattern(kind, f"in {noun} {indices[0]}{suffix}")
    if indices[-1] - indices[0] + 1 == len(indices):
        return ErrorPattern(kind, f"in {noun}s {indices[0]} to {indices[-1]}{suffix}")
    for tile in _TILE_SIZES:
        if _is_at_tile_edges(indices, size, tile):
            return ErrorPattern("tile-edge", f"at the edge of each tile of {tile} {noun}s{suffix}")
    return None


def _is_at_tile_edges(indices: Sequence[int], size: int, tile: int) -> bool:
    offsets = {index % tile for index in indices}
    edge_width = max(1, tile // 8)
    is_at_edge = all(min(offset, tile - 1 - offset) < edge_width for offset in offsets)
    tile_count = size // tile
    is_in_most_tiles = len(indices) >= _PATTERN_SHARE * len(offsets) * tile_count
    return is_at_edge and tile_count >= 2 and is_in_most_tiles
