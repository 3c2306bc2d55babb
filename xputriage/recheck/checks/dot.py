"""Does a Triton `tl.dot` fail at the failure's tile, and what is the least change that works?"""

from dataclasses import asdict

from xputriage.model.causes import Fact, Failure
from xputriage.recheck.attempt import Attempt
from xputriage.recheck.case import Case, Finding, require_control
from xputriage.recheck.tiles.configuration import LIMITS, Tile, failing_tile, tile_of
from xputriage.recheck.tiles.search import changes, difference
from xputriage.util.text import format_count

_OVERRUN = "out of resource: shared memory"


def check(case: Case) -> Finding:
    given = tile_of(case.given)
    if given is None:
        return Finding("inconclusive", f"Not run: the tile is out of bounds. {LIMITS}")
    picked = failing_tile(case.group, case.root, case.given) if case.group else None
    failure, tile = picked or (None, given)
    small = Tile(32, 32, 32, tile.dtype, precision=tile.precision)
    control = _run(case, small)
    require_control(control, f"tl.dot at {small}")
    if case.group and not picked:
        detail = f"The failing tile is not known. A small tl.dot, at {small}, {control.story}."
        advice = "Give --root, so that the test's parameters have names, or --fact m=M (n, k too)."
        return Finding("inconclusive", detail, control, advice)

    subject = _run(case, tile)
    facts = {"tile": str(tile), **_usage(subject), **({"test": failure.id} if failure else {})}
    detail = f"tl.dot at {tile} {subject.story}{_usage_text(subject)}."
    doubt = (
        _doubt_of_pass(case, tile, failure, subject) if subject.worked else _doubt(case, subject)
    )
    if doubt:
        return Finding("inconclusive", f"{detail} {doubt}", subject, facts=facts)
    if subject.worked:
        return Finding("refuted", detail, subject, facts=facts)
    advice, found = _search(case, tile, subject)
    return Finding(
        "confirmed", f"{detail} At {small.shape} it ran.", subject, advice, facts | found
    )


def _run(case: Case, tile: Tile) -> Attempt:
    return case.attempt("triton_dot", tile=asdict(tile))


def _usage(attempt: Attempt) -> dict[str, Fact]:
    return {name: attempt.notes[name] for name in ("shared", "spills") if name in attempt.notes}


def _usage_text(attempt: Attempt) -> str:
    """Triton counts spills in words on CUDA and in bytes on XPU, so its own name stands."""
    usage = _usage(attempt)
    if "spills" not in usage:
        return ""
    return f" ({usage['shared']:,} bytes of shared memory, n_spills={usage['spills']})"


def _doubt_of_pass(case: Case, tile: Tile, failure: Failure | None, subject: Attempt) -> str:
    """Say why a pass of the probe's kernel tells too little about the test's, if it does."""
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
        fits = required <= subject.notes.get("limit", subject.notes["shared"])
        return "" if fits else f"The test's kernel needed more: {required:,} bytes."
    return ""


def _doubt(case: Case, subject: Attempt) -> str:
    """Say why the probe's failure may not be the group's, if it may not."""
    group = case.group
    if subject.stage not in ("build", "launch"):
        return "It did not get as far as the kernel."
    if subject.timed_out:
        expected = group is not None and group.category == "timeout"
        return "" if expected else "A large tile can take long to build: raise --timeout."
    if group is None:
        return ""
    if not subject.refused:
        same = group.category == "accuracy"
    elif "error" not in subject.notes and group.category == "crash":
        same = True
    else:
        diagnosis = case.rules.diagnose(subject.error, subject.ending.output)
        same = diagnosis is not None and diagnosis.rule.id == group.rule
    return "" if same else "That is not how the tests failed."


def _search(case: Case, tile: Tile, subject: Attempt) -> tuple[str, dict[str, Fact]]:
    triton = subject.notes.get("triton", "")
    candidates = changes(tile, _OVERRUN in subject.error, case.target.kind == "xpu", triton)
    failed: list[str] = []
    for candidate in candidates:
        attempt = _run(case, candidate)
        change = difference(tile, candidate)
        if attempt.worked:
            advice = f"Use {change}: that {attempt.story}{_usage_text(attempt)}."
            advice += f" These still fail: {'; '.join(failed)}." if failed else ""
            return advice, {"working_tile": str(candidate), "changes_tried": len(failed) + 1}
        failed.append(change)
    advice = f"None of {format_count(len(failed), 'change')} of launch options or tile works."
    return f"{advice} Skip this case on the device.", {"changes_tried": len(failed)}
