"""Splits the names that PyTorch generates: function, parameters or operator, device, dtypes.

Everything is joined with underscores. A number, flag or string is written `name_value`, a dtype or
an operator stands bare, and any other value is `name` with its position.
"""

import re
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

from xputriage.model.causes import Parameter
from xputriage.parameters.decorators import read_module
from xputriage.parameters.table import (
    DTYPE,
    CaseResult,
    CaseTable,
    Column,
    NamedColumn,
    is_dtype,
    make_table,
)
from xputriage.util.regex import compile_lazily

_DEVICE_AND_DTYPES = compile_lazily(rf"_(xpu|cuda|cpu|mps|meta|hpu)((?:_{DTYPE}){{0,4}})$")
_VALUE = compile_lazily(r"_(True|False|-?\d+(?:_\d+)*(?:e-\d+)?)(?=_|$)")
# PyTorch writes 0.22 as `0_22`.
_DECIMAL = compile_lazily(r"-?\d+_\d+(?:e-\d+)?")
_LONGEST_NAME = 1000
# More variants than this between two values are different tests, not one parameter.
_MOST_VARIANTS = 12

# A name's stem, device and dtypes.
NameParts = tuple[str, str, str]


@lru_cache(maxsize=16384)
def split_test_name(name: str) -> NameParts:
    """Return a name's stem, device and dtypes: `test_out_add`, `xpu`, `float32`."""
    match = _DEVICE_AND_DTYPES.search(name)
    if not match:
        return name, "", ""
    return name[: match.start()], match[1], match[2].removeprefix("_")


def get_name_prefix(name: str) -> str:
    """Return what precedes the first number or flag in a name, or nothing if it has neither."""
    if len(name) > _LONGEST_NAME:
        return ""
    match = _VALUE.search(name)
    if not match:
        return ""
    return name[: match.start()]


def read_pytorch_parameters(root: Path, scope: str, name: str) -> tuple[str, tuple[Parameter, ...]]:
    """Return the function from which PyTorch generated `name`, and its declared parameters."""
    module = read_module(root, scope)
    if module is None:
        return "", ()
    test, declarations = module.find_pytorch_parameters(name)
    parameters = tuple(
        Parameter(declared.name, declared.map_numbered_values(numbers_none=True))
        for declared in declarations
    )
    return test, parameters


def tabulate_declared(
    test: str, cases: Sequence[CaseResult], parameters: Sequence[Parameter]
) -> CaseTable | None:
    """Tabulate the cases that `test` generated from the parameters that its source declares."""
    names = [parameter.name for parameter in parameters]
    pattern = _compile_stem_pattern(test, names)
    matching_cases = []
    name_parts = []
    rows = []
    for case in cases:
        if len(case.name) > _LONGEST_NAME:
            continue
        parts = split_test_name(case.name)
        match = pattern.fullmatch(parts[0])
        if match:
            matching_cases.append(case)
            name_parts.append(parts)
            rows.append(match.groups())
    if not rows:
        return None
    columns: list[NamedColumn] = []
    for parameter, texts in zip(parameters, zip(*rows, strict=True), strict=True):
        prefix = parameter.name + "_"
        values = [parameter.spellings.get(text) or text.removeprefix(prefix) for text in texts]
        columns.append((parameter.name, list(map(_restore_decimal_point, values))))
    return make_table(test, matching_cases, columns + _list_suffix_columns(name_parts, names))


def _compile_stem_pattern(test: str, parameter_names: Sequence[str]) -> re.Pattern[str]:
    """Return a pattern for the stems of a test's cases, with a group for each parameter."""
    names = list(map(re.escape, parameter_names))
    # A value ends where the next parameter begins, which keeps matching linear.
    next_parameter = "|".join(rf"{name}[_\d]" for name in names)
    groups = [rf"_({name}_(?:(?!_(?:{next_parameter})).)+?|{name}\d+|{DTYPE})" for name in names]
    return re.compile(re.escape(test) + "".join(groups))


def tabulate_undeclared(prefix: str, cases: Sequence[CaseResult]) -> CaseTable | None:
    """Tabulate the names that hold numbers or flags after `prefix`, with no source to go by."""
    cases = [case for case in cases if get_name_prefix(case.name) == prefix]
    case_names = [case.name for case in cases]
    name_parts = list(map(split_test_name, case_names))
    stems = [stem for stem, _, _ in name_parts]
    rows = list(map(_VALUE.split, stems))
    if len(set(map(len, rows))) != 1 or len(set(stems)) < 2:
        return None
    # Words and values alternate, from the function's name to whatever follows the last value.
    texts = list(zip(*rows, strict=True))
    # Where the function's name ends and the first parameter's begins is not written down.
    name = "..." + "_".join(prefix.split("_")[1:][-2:])
    columns: list[NamedColumn] = []
    for values, between in zip(texts[1::2], texts[2::2], strict=True):
        columns.append((name, list(map(_restore_decimal_point, values))))
        variants = {text: text.split("_")[1:] for text in set(between)}
        if len(variants) > _MOST_VARIANTS:
            return None
        head, tail = _find_shared_ends(list(variants.values()))
        name = _name_next_value(tail)
        if len(variants) > 1:
            middles = {text: _join_middle(words, head, tail) for text, words in variants.items()}
            column = [middles[text] for text in between]
            if _is_distinctive(column, case_names):
                columns.append(("", column))
    return make_table(prefix + "_*", cases, columns + _list_suffix_columns(name_parts))


def _name_next_value(words: list[str]) -> str:
    """Return the words after the last dtype, which is a value that stands bare."""
    start = 0
    for index, word in enumerate(words):
        if is_dtype(word):
            start = index + 1
    return "_".join(words[start:])


def _join_middle(words: list[str], head: list[str], tail: list[str]) -> str:
    return "_".join(words[len(head) : len(words) - len(tail)])


def _is_distinctive(column: Column, case_names: Sequence[str]) -> bool:
    """Return whether each value is only in its own cases' names, as "the name has X" claims."""
    for value, count in Counter(column).items():
        if sum(value in name for name in case_names) != count:
            return False
    return True


def find_affixes(stems: set[str]) -> tuple[str, str]:
    """Return the prefix and the suffix that several stems share: `test_` and `_addmm`."""
    rows = [stem.split("_") for stem in stems]
    head, tail = _find_shared_ends(rows)
    # The `*` between the two stands for one word at least.
    if len(head) + len(tail) >= min(map(len, rows)):
        if tail:
            tail = tail[1:]
        else:
            head = head[:-1]
    return "".join(word + "_" for word in head), "".join("_" + word for word in tail)


def tabulate_pattern(
    prefix: str, suffix: str, cases: Sequence[CaseResult], name_parts: Sequence[NameParts]
) -> CaseTable:
    """Tabulate the tests named `prefix*suffix`. No evidence tells a function from its operator."""
    middles = [stem[len(prefix) : len(stem) - len(suffix)] for stem, _, _ in name_parts]
    columns = [("*", middles), *_list_suffix_columns(name_parts)]
    return make_table(f"{prefix}*{suffix} in {_name_classes(cases)}", cases, columns)


def tabulate_stem(stem: str, cases: Sequence[CaseResult]) -> CaseTable:
    """Tabulate one test over its devices and dtypes."""
    test = stem
    if len({case.scope for case in cases}) > 1:
        test += f" in {_name_classes(cases)}"
    name_parts = [split_test_name(case.name) for case in cases]
    return make_table(test, cases, _list_suffix_columns(name_parts))


def _list_suffix_columns(
    name_parts: Sequence[NameParts], taken_names: Sequence[str] = ()
) -> list[NamedColumn]:
    """Return a column for the device type if it varies, and one for the dtypes if there are any."""
    devices = [device or "none" for _, device, _ in name_parts]
    dtypes = [dtype or "none" for _, _, dtype in name_parts]
    columns: list[NamedColumn] = []
    if len(set(devices)) > 1:
        columns.append(("device type", devices))
    if set(dtypes) != {"none"} and "dtype" not in taken_names:
        columns.append(("dtype", dtypes))
    return columns


def _restore_decimal_point(value: str) -> str:
    if _DECIMAL.fullmatch(value):
        return value.replace("_", ".")
    return value


def _find_shared_ends(rows: Sequence[list[str]]) -> tuple[list[str], list[str]]:
    """Return the words with which all rows start, and those with which they end."""
    if len(rows) == 1:
        return [], rows[0]
    head = _find_shared_start(rows)
    reversed_rests = [row[len(head) :][::-1] for row in rows]
    return head, _find_shared_start(reversed_rests)[::-1]


def _find_shared_start(rows: Sequence[list[str]]) -> list[str]:
    shared = []
    for words in zip(*rows, strict=False):
        if len(set(words)) > 1:
            break
        shared.append(words[0])
    return shared


def _name_classes(cases: Sequence[CaseResult]) -> str:
    scopes = {case.scope for case in cases}
    if len(scopes) > 1:
        return f"{len(scopes)} classes"
    return scopes.pop().rpartition("::")[2]
