"""Splits the names that PyTorch generates: function, parameters or operator, device, dtypes.

Everything is joined with underscores. A number, flag or string is written `name_value`, a dtype or
an operator stands bare, and any other value is `name` with its position.
"""

import re
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from itertools import takewhile

from xputriage.model.causes import Parameter
from xputriage.parameters.table import DTYPE, Case, Table, is_dtype, make_table

_TAIL = re.compile(rf"_(xpu|cuda|cpu|mps|meta|hpu)((?:_{DTYPE}){{0,4}})$")
_VALUE = re.compile(r"_(True|False|-?\d+(?:_\d+)*(?:e-\d+)?)(?=_|$)")
_DECIMAL = re.compile(r"-?\d+_\d+(?:e-\d+)?")
_LONGEST_NAME = 1000
_MOST_WORDS = 12

Named = list[tuple[str, Sequence[str]]]
Parts = tuple[str, str, str]


@lru_cache(maxsize=16384)
def split_test_name(name: str) -> Parts:
    """Return a name's stem, device and dtypes: `test_out_add`, `xpu`, `float32`."""
    found = _TAIL.search(name)
    return (name[: found.start()], found[1], found[2][1:]) if found else (name, "", "")


def get_name_prefix(name: str) -> str:
    """Return what precedes the first number or flag in a name, or nothing if it has neither."""
    found = _VALUE.search(name) if len(name) <= _LONGEST_NAME else None
    return name[: found.start()] if found else ""


def _tail_columns(parts: Sequence[Parts], taken: Sequence[str] = ()) -> Named:
    devices = [device or "none" for _, device, _ in parts]
    dtypes = [dtype or "none" for _, _, dtype in parts]
    named: Named = [("device type", devices)] if len(set(devices)) > 1 else []
    if set(dtypes) != {"none"} and "dtype" not in taken:
        named.append(("dtype", dtypes))
    return named


def _decimals(values: Sequence[str]) -> list[str]:
    """PyTorch writes 0.22 as `0_22`."""
    return [value.replace("_", ".") if _DECIMAL.fullmatch(value) else value for value in values]


def declared_table(test: str, cases: Sequence[Case], declared: Sequence[Parameter]) -> Table | None:
    """Tabulate the cases that `test` generated from the parameters that its source declares."""
    names = [parameter.name for parameter in declared]
    # A value ends where the next parameter begins, which keeps matching linear.
    starts = "|".join(rf"{re.escape(name)}[_\d]" for name in names)
    pattern = re.compile(
        re.escape(test)
        + "".join(
            rf"_({name}_(?:(?!_(?:{starts})).)+?|{name}\d+|{DTYPE})"
            for name in map(re.escape, names)
        )
    )
    found = [
        (case, parts, match.groups())
        for case in cases
        if len(case.name) <= _LONGEST_NAME
        and (match := pattern.fullmatch((parts := split_test_name(case.name))[0]))
    ]
    if not found:
        return None
    kept, tails, rows = zip(*found, strict=True)
    named: Named = [
        (p.name, _decimals([p.spellings.get(v) or v.removeprefix(p.name + "_") for v in column]))
        for p, column in zip(declared, zip(*rows, strict=True), strict=True)
    ]
    return make_table(test, kept, named + _tail_columns(tails, names))


def valued_table(start: str, cases: Sequence[Case]) -> Table | None:
    """Tabulate the names that hold numbers or flags after `start`, with no source to go by."""
    cases = [case for case in cases if get_name_prefix(case.name) == start]
    parts = [split_test_name(case.name) for case in cases]
    rows = [_VALUE.split(stem) for stem, _, _ in parts]
    if len({len(row) for row in rows}) != 1 or len({stem for stem, _, _ in parts}) < 2:
        return None
    # Words and values alternate, from the function's name to whatever follows the last value.
    texts = list(zip(*rows, strict=True))
    # Where the function's name ends and the first parameter's begins is not written down.
    label = "..." + "_".join(start.split("_")[1:][-2:])
    named: Named = []
    for values, words in zip(texts[1::2], texts[2::2], strict=True):
        named.append((label, _decimals(values)))
        varying, label = _words(words, [case.name for case in cases])
        if varying is None:
            return None
        named += varying
    return make_table(start + "_*", cases, named + _tail_columns(parts))


def _words(texts: Sequence[str], names: Sequence[str]) -> tuple[Named | None, str]:
    """Return a column for the words between two values if they vary, and the next value's name."""
    tokens = {text: text.split("_")[1:] for text in set(texts)}
    start, end = _shared_ends(list(tokens.values()))
    bare = [at for at, token in enumerate(end) if is_dtype(token)]
    label = "_".join(end[bare[-1] + 1 :] if bare else end)
    if len(tokens) == 1:
        return [], label
    if len(tokens) > _MOST_WORDS:
        return None, ""
    middle = {
        text: "_".join(words[len(start) : len(words) - len(end)]) for text, words in tokens.items()
    }
    column = [middle[text] for text in texts]
    # A condition says "the name has X", so X must be in no other name.
    if any(sum(v in name for name in names) != count for v, count in Counter(column).items()):
        return [], label
    return [("", column)], label


def _shared_ends(rows: Sequence[list[str]]) -> tuple[list[str], list[str]]:
    """Return the words with which all rows start, and those with which they end."""
    if len(rows) == 1:
        return [], rows[0]
    start = _shared_start(rows)
    return start, _shared_start([row[len(start) :][::-1] for row in rows])[::-1]


def _shared_start(rows: Sequence[list[str]]) -> list[str]:
    places = zip(*rows, strict=False)
    return [words[0] for words in takewhile(lambda words: len(set(words)) == 1, places)]


def frame(stems: set[str]) -> tuple[str, str]:
    """Return what several stems start and end with: `test_` and `_addmm`."""
    rows = [stem.split("_") for stem in stems]
    start, end = _shared_ends(rows)
    # The `*` between the two stands for one word at least.
    if len(start) + len(end) >= min(map(len, rows)):
        start, end = (start, end[1:]) if end else (start[:-1], end)
    return "".join(word + "_" for word in start), "".join("_" + word for word in end)


def framed_table(start: str, end: str, cases: Sequence[Case], parts: Sequence[Parts]) -> Table:
    """Tabulate the tests named `start*end`. No evidence tells a function from its operator."""
    middles = [stem[len(start) : len(stem) - len(end)] for stem, _, _ in parts]
    return make_table(
        f"{start}*{end} in {_classes(cases)}", cases, [("*", middles), *_tail_columns(parts)]
    )


def stem_table(stem: str, cases: Sequence[Case]) -> Table:
    """Tabulate one test over its devices and dtypes."""
    several = len({case.scope for case in cases}) > 1
    parts = [split_test_name(case.name) for case in cases]
    return make_table(stem + f" in {_classes(cases)}" * several, cases, _tail_columns(parts))


def _classes(cases: Sequence[Case]) -> str:
    scopes = {case.scope for case in cases}
    return f"{len(scopes)} classes" if len(scopes) > 1 else scopes.pop().rpartition("::")[2]
