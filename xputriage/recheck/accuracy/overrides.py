"""A tolerance, spelled so that it can be pasted."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from typing import Any

Note = Mapping[str, Any]


def _tol(note: Note) -> str:
    return f"atol={note['atol']:g}, rtol={note['rtol']:g}"


def override(notes: Mapping[str, Note], project: str, wrong: Collection[str]) -> tuple[str, str]:
    """Return advice on where the tolerances of these tests go, and their code.

    The `wrong` operators get none: an entry covers all variants, and would hide the bug.
    """
    notes = {test: note for test, note in notes.items() if note["operator"] not in wrong}
    if not notes:
        return "Another test shows that this operator is wrong. Mend that first.", ""
    tables: dict[tuple[str, ...], list[Note]] = defaultdict(list)
    lines = []
    for test, note in notes.items():
        if "class" in note:
            tables[note["operator"], note["class"], note["function"], note["device_type"]].append(
                note
            )
        else:
            lines.append(f"{_tol(note)}  # {test}")
    places = ["in the test's own comparison"] * bool(lines)
    operators = dict.fromkeys(key[0] for key in tables)
    if tables and project == "torch-xpu-ops":
        places.append("in _xpu_tolerance_override, in test/xpu/xpu_test_utils.py")
        for operator in operators:
            lines.append(f'"{operator}": {{')
            for (name, cls, function, _), table in tables.items():
                if name == operator:
                    lines += [f'    ("{cls}", "{function}"): {{', *_entries(table, 8), "    },"]
            lines.append("},")
    elif tables:
        places.append("last among the decorators of the operator's OpInfo")
        for (operator, cls, function, kind), table in tables.items():
            lines.append(
                "DecorateInfo(toleranceOverride({" + f"  # {operator}" * (len(operators) > 1)
            )
            lines += [*_entries(table, 4), f'}}), "{cls}", "{function}", device_type="{kind}"),']
    return f"Put this tolerance {', or '.join(places)}:", "\n".join(lines)


def _entries(table: Sequence[Note], indent: int) -> list[str]:
    """Variants of an operator share one entry, which must suit them all."""
    widest: dict[str, dict[str, float]] = defaultdict(lambda: {"atol": 0, "rtol": 0})
    for note in table:
        widest[note["dtype"]] = {k: max(v, note[k]) for k, v in widest[note["dtype"]].items()}
    return [f"{' ' * indent}torch.{dtype}: tol({_tol(each)})," for dtype, each in widest.items()]
