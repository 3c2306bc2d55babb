"""Describes Triton's and Inductor's objects with the keys of `Launch`."""

from __future__ import annotations

import inspect
import linecache
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from .masking import mask_secrets, mask_value

_LONGEST_CONSTANT = 80
_LONGEST_TEXT = 200


def describe_function(launchable: Any, rootdir: Path) -> dict[str, Any]:
    """Return the name and place of a Triton function, or of Inductor's tuner around one."""
    function = launchable.fn
    code = getattr(function, "__code__", None)
    if code:
        file, first_line = code.co_filename, code.co_firstlineno
    else:
        file, first_line = launchable.filename or "", 1
    name = function.__name__
    location = ""
    if file:
        location = f"{_shorten_path(file, rootdir)}:{_find_definition(file, first_line, name)}"
    return {"name": mask_secrets(name)[:_LONGEST_TEXT], "location": mask_secrets(location)}


def _shorten_path(file: str, rootdir: Path) -> str:
    path = Path(file)
    if path.is_relative_to(rootdir):
        path = path.relative_to(rootdir)
    return re.split("(?:site|dist)-packages/", path.as_posix())[-1][-_LONGEST_TEXT:]


def _find_definition(file: str, first_line: int, name: str) -> int:
    """Return the line of `def`. A function's code starts at its first decorator."""
    lines = linecache.getlines(file)[first_line - 1 :]
    for number, line in enumerate(lines, first_line):
        if line.lstrip().startswith(f"def {name}("):
            return number
    return first_line


def describe_arguments(
    function: Any, args: Sequence[Any], kwargs: Mapping[str, Any]
) -> dict[str, Any]:
    """Return what a call of a Triton function says, before anything is compiled."""
    parameters = inspect.signature(function.fn).parameters
    values = {**dict(zip(parameters, args)), **kwargs}  # noqa: B905
    constants = {
        name: values.get(name, parameter.default)
        for name, parameter in parameters.items()
        if "constexpr" in str(parameter.annotation)
    }
    numbers = _keep_numbers(warps=kwargs.get("num_warps"), stages=kwargs.get("num_stages"))
    return {"constants": _format_constants(constants), **numbers}


def describe_binary(kernel: Any) -> dict[str, Any]:
    """Return the figures of a compiled kernel. Its registers are known once it is loaded."""
    # Inductor's static launcher has them on itself.
    metadata = getattr(kernel, "metadata", kernel)
    return _keep_numbers(
        warps=getattr(metadata, "num_warps", None),
        stages=getattr(metadata, "num_stages", None),
        shared_memory=getattr(metadata, "shared", None),
        # Before Triton 3.4, `getattr` could load the kernel.
        registers=vars(kernel).get("n_regs"),
        spills=vars(kernel).get("n_spills"),
    )


def describe_compile_result(result: Any) -> dict[str, Any]:
    """Return the configuration and figures of a kernel that Inductor has compiled."""
    config = result.config
    return {
        "constants": _format_constants(config.kwargs),
        **_keep_numbers(warps=config.num_warps, stages=config.num_stages),
        **describe_binary(result.kernel),
    }


def describe_error(error: BaseException) -> str:
    """Return the start of an error as a traceback shows it."""
    text = mask_secrets(f"{type(error).__name__}: {error}")
    return text.partition("\n")[0][:_LONGEST_CONSTANT].rstrip(": ")


def _keep_numbers(**values: object) -> dict[str, int]:
    return {name: value for name, value in values.items() if type(value) is int}


def _format_constants(constants: Mapping[str, Any]) -> dict[str, str]:
    return {
        name: mask_value(name, _format_constant(value))[:_LONGEST_CONSTANT]
        for name, value in constants.items()
        if value is not inspect.Parameter.empty
    }


def _format_constant(value: Any) -> str:
    """Format a value of a known type. An unknown `repr`, as of a tensor, may wait for the GPU."""
    kind = type(value)
    if kind.__name__ == "constexpr":
        return _format_constant(value.value)
    if kind in (str, int, float, bool, type(None)) or kind.__name__ == "dtype":
        return repr(value)
    if isinstance(value, tuple):
        return f"({', '.join(map(_format_constant, value))}{',' * (len(value) == 1)})"
    if kind.__module__ == "numpy" or isinstance(value, (int, float, str)):
        return str(value)
    return str(getattr(value, "__name__", f"<{kind.__name__}>"))
