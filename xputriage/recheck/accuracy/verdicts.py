"""Words what the probe noted of one test."""

from typing import NamedTuple

from xputriage.model.causes import Fact
from xputriage.model.report import RecheckOutcome
from xputriage.recheck.accuracy.overrides import Note
from xputriage.recheck.accuracy.places import Place, Spread, place_of
from xputriage.util.text import fit_on_line, format_count

_FACTS = ("operator", "device_error", "cpu_error", "reference_error", "atol", "rtol", "scale")
# A difference of this share of the values' usual size is beyond any dtype's rounding.
_GROSS = 0.5
_DOUBTS = {
    "between": "is further from float64 than rounding clearly explains, but not clearly wrong",
    "reference": "is not shown to be wrong: the test's reference is itself far from float64",
    "random": "draws random numbers, so there is no float64 result to compare with",
    "not-unique": "differs from float64, but can have several right answers",
    "error": "could not be computed again, in float64 or on the device",
    "unfinished": "is right as far as the test got, but then the test ended early",
}
_RACE = "Do not widen the tolerance. Look for a race, or memory that is read before it is written."


class Verdict(NamedTuple):
    name: str
    outcome: RecheckOutcome
    # It follows the test's name.
    detail: str
    advice: str = ""


def facts_of(note: Note) -> dict[str, Fact]:
    facts = {name: note[name] for name in _FACTS if note.get(name) is not None}
    rounded = {k: float(f"{v:.3g}") if isinstance(v, float) else v for k, v in facts.items()}
    return rounded | ({"place": _place(note).kind} if "spread" in note else {})


def _place(note: Note) -> Place:
    spread = note["spread"]
    return place_of(Spread(*(spread[key] for key in ("shape", "count", "first", "last", "along"))))


def _errors(note: Note) -> str:
    if "device_error" not in note:
        return ""
    other, key = ("CPU", "cpu_error") if "cpu_error" in note else ("reference", "reference_error")
    return (
        f" Against float64, its RMS error is {note['device_error']:.2g} and the {other}'s "
        f"{note[key]:.2g}."
    )


def _amount(note: Note) -> str:
    if note.get("scale") is not None:
        return f", by a factor of {note['scale']:.3g}"
    if note.get("worst") == float("inf"):
        return ", with NaN or infinity on one side only"
    return f", by up to {note['worst']:.3g}" if "worst" in note else ""


def verdict_of(note: Note) -> Verdict:
    name, error = note["verdict"], fit_on_line(note.get("error", ""), 200).rstrip(".")
    if "operator" in note:
        return _of_operator(note, error)
    if name == "differs":
        return _of_tensors(note)
    if name == "passed":
        advice = "Suspect the tests before it, its random inputs, or a different machine."
        return Verdict(
            name, "inconclusive", f"passed {format_count(note['runs'], 'time')} here.", advice
        )
    if name == "other-error":
        detail = f"did not fail in a comparison of two tensors that the probe can read: {error}."
        return Verdict("undecided", "inconclusive", detail)
    reason = f"was skipped here ({error})" if name == "skipped" else f"did not run: {error}"
    advice = note.get("advice", "Check that --python and --root are those of the run.")
    return Verdict("not-run", "unavailable", f"{reason}.", advice)


def _of_operator(note: Note, error: str) -> Verdict:
    name, operator = note["verdict"], note["operator"]
    if name == "rounding":
        detail = f"fails by rounding alone: {operator} is right.{_errors(note)}"
        detail += " Its last digits vary between calls." * note["moves"]
        detail += " It also compares tied indices, which no tolerance mends." * note["also_tied"]
        return Verdict(name, "refuted", detail)
    if name == "equally-valid":
        detail = f"rejects an equally valid answer: {operator}'s indices pick the right values."
        advice = "Compare the values that the indices pick, or use inputs without ties."
        return Verdict(name, "refuted", detail, advice)
    if name == "undecided":
        detail = f"is undecided: {operator} {_DOUBTS[note['doubt']]}{f' ({error})' * bool(error)}."
        detail += f" The differences are {_place(note).words}." if "spread" in note else ""
        advice = "Look for TF32, a narrow accumulator or an approximate function."
        return Verdict(name, "inconclusive", detail + _errors(note), advice * ("spread" in note))
    where = f"{_place(note).words}{_amount(note)}.{_errors(note)}"
    if name == "varies":
        detail = f"gets results that vary between calls: {operator} was wrong {where}"
        return Verdict(name, "confirmed", detail, _RACE)
    detail = f"gets a wrong result: {operator} is off {where}"
    return Verdict(name, "confirmed", detail, "Do not widen the tolerance.")


def _of_tensors(note: Note) -> Verdict:
    detail = (
        f"compares tensors that differ {_place(note).words}{_amount(note)}; their values are "
        f"about {note['typical']:.3g}. "
    )
    is_gross = note["worst"] > _GROSS * note["typical"] > 0
    outcome: RecheckOutcome = "confirmed" if is_gross else "inconclusive"
    runs = format_count(note["runs"], "run")
    if note["passed"] or note["sides_changed"] == 1:
        what = (
            "The places move" if note["places_changed"] else "The places stay, but one side moves"
        )
        moved = f"It passed in {note['passed']} of" if note["passed"] else f"{what} between"
        advice = _RACE if is_gross else ""
        return Verdict("varies", outcome, f"{detail}{moved} {runs} with one seed.", advice)
    if note["failed"] < note["runs"]:
        detail += "When run again, it failed in another way."
    elif note["sides_changed"] == 2:
        detail += "Both sides change between runs, so its inputs may too."
    else:
        detail += f"The values are the same in {runs}."
    advice = (
        "That is too much for rounding, so do not widen the tolerance."
        if is_gross
        else "The probe cannot compute this in float64, so it does not tell rounding from a bug."
    )
    return Verdict("differs", outcome, detail, advice)
