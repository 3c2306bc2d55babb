"""The table of status codes: Level Zero, Unified Runtime, PI, OpenCL, signals and Windows."""

import re
from functools import cache
from pathlib import Path
from typing import NamedTuple

LEVEL_ZERO, UNIFIED_RUNTIME, PI, OPENCL = "Level Zero", "Unified Runtime", "PI", "OpenCL"
SIGNAL, WINDOWS = "Linux signal", "Windows"
_API_OF_PREFIX = {
    "ZE_RESULT_": LEVEL_ZERO,
    "UR_RESULT_": UNIFIED_RUNTIME,
    "PI_": PI,
    "CL_": OPENCL,
    "SIG": SIGNAL,
    "STATUS_": WINDOWS,
}
_PREFIX = re.compile("|".join(_API_OF_PREFIX))
_ERROR_WORD = re.compile(r"^(?:EX[PT]_)?(?:ERROR_)?")
_ALIASES = {"SIGIOT": "SIGABRT", "PI_ERROR_PROGRAM_BUILD_FAILURE": "PI_ERROR_BUILD_PROGRAM_FAILURE"}


class StatusCode(NamedTuple):
    name: str
    api: str
    value: int
    # The name without its API, which several APIs may share: `DEVICE_LOST`.
    stem: str

    @property
    def number(self) -> str | int:
        """The value as its API usually prints it."""
        if self.api == WINDOWS:
            return f"0x{self.value:08X}"
        return f"0x{self.value:08x}" if self.api == LEVEL_ZERO else self.value

    @property
    def meaning(self) -> str:
        return _meanings().get(self.stem) or self.stem.replace("_", " ").lower()


def _rows(file_name: str) -> list[tuple[str, str]]:
    lines = Path(__file__).with_name(file_name).read_text("utf-8").splitlines()
    return [line.partition(" ")[::2] for line in lines if line and not line.startswith("#")]


@cache
def _meanings() -> dict[str, str]:
    return dict(_rows("meanings.txt"))


@cache
def load_codes() -> dict[str, StatusCode]:
    """Return every code by its name."""
    codes = {}
    for name, value in _rows("values.txt"):
        prefix = _PREFIX.findall(name)[0]
        stem = name if prefix == "SIG" else _ERROR_WORD.sub("", name[len(prefix) :])
        codes[name] = StatusCode(name, _API_OF_PREFIX[prefix], int(value, 0), stem)
    return codes


@cache
def _by_value() -> dict[tuple[str, int], StatusCode]:
    return {(code.api, code.value): code for code in load_codes().values()}


def get_code_by_name(name: str) -> StatusCode | None:
    if name.startswith("PI_") and not name.startswith(("PI_ERROR_", "PI_SUCCESS")):
        name = f"PI_ERROR_{name[3:]}"  # as runtimes spelled it until 2022
    elif name.startswith("EXCEPTION_"):
        name = name.replace("EXCEPTION", "STATUS", 1)
    return load_codes().get(_ALIASES.get(name, name))


def get_code_by_value(api: str, value: int) -> StatusCode | None:
    return _by_value().get((api, value))


def exit_code(value: int) -> StatusCode | None:
    """Decode how a process ended: Python's -N, a shell's 128 + N, or a Windows status."""
    # -1 is any program's plain failure far more often than it is SIGHUP.
    if -64 < value < -1:
        return get_code_by_value(SIGNAL, -value)
    if 128 < value < 192:
        return get_code_by_value(SIGNAL, value - 128)
    return get_code_by_value(WINDOWS, value & 0xFFFFFFFF) if abs(value) < 1 << 32 else None


def _fits(name: str, parts: list[str]) -> bool:
    """As `fnmatch`, which would compile an expression for each of the pack's wildcards."""
    first, *middle, last = parts
    if not name.startswith(first):
        return False
    rest = name[len(first) :]
    for part in middle:
        if part not in rest:
            return False
        rest = rest[rest.index(part) + len(part) :]
    return rest.endswith(last)


def match_code_names(wanted: str) -> list[str]:
    """Return the names that `wanted` stands for; `*` is any text."""
    if "*" not in wanted:
        return [wanted] if wanted in load_codes() else []
    parts = wanted.split("*")
    longest = max(parts, key=len)
    return [name for name in load_codes() if longest in name and _fits(name, parts)]
