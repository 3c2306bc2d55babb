"""Describes how a session was started, with nothing that holds only on this machine."""

from __future__ import annotations

import argparse
import os
import re
import shlex
import sys
from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import pytest

from . import COPY, LOADER
from .masking import mask_arguments
from .repeatable import END_OF_VALUES, is_repeatable_option, is_repeatable_variable

# Native code reads these where `VariableWatcher` cannot see it.
_GPU_STACK = re.compile(
    r"(?:ZE[ST]?|SYCL|UR|ONEAPI|IGC|NEO|DNNL|ONEDNN|MKL|OMP|CCL|FI|IPEX|XPU|CUDA|CUBLAS|NCCL"
    r"|MLIR|VLLM|AOT)_|TRITON|TORCH|PYTORCH|NEOReadDebugKeys|PYTHON|TZ$"
)
# The driver's debug keys share no prefix, but few other variables are spelled like them.
_DEBUG_KEY = re.compile(r"(?:[A-Z][a-z]+[A-Z0-9]*){2,}")
_SHORT_OPTIONS = ("-c", "-o", "-p", "-W")


class Invocation:
    """One start of pytest. Its paths are relative to its folder, and that to the checkout."""

    def __init__(
        self, config: pytest.Config, environment: Mapping[str, str], run_folder: str
    ) -> None:
        """`environment` is as pytest found it. `xputriage run`, if any, started in `run_folder`."""
        self._config = config
        self._environment = environment
        self._started_in = config.invocation_params.dir.resolve()
        self._rootdir = config.rootpath.resolve()
        self._top = _find_checkout(self._rootdir, run_folder, self._started_in)
        self._folder = self._top
        if self._started_in.is_relative_to(self._top):
            self._folder = self._started_in
        self.variables = self._find_repeatable_variables()

    def describe(self, set_by_command: Collection[str]) -> dict[str, object]:
        """Return the fields of the event `invoked`. `read` events add more variables."""
        first_on_path = _find_first_on_path(self._started_in)
        search_path = self._environment.get("PYTHONPATH", "").split(os.pathsep)
        program = "pytest"
        if first_on_path == self._folder:
            program = "python -m pytest"
        elif first_on_path:
            search_path.insert(0, str(first_on_path))
        return {
            "folder": self._spell_from_top(self._folder),
            "rootdir": self._spell_from_top(self._rootdir),
            "program": program,
            "python_path": list(dict.fromkeys(self._list_own_folders(search_path))),
            "options": list(self._list_options()),
            "variables": {
                name: value
                for name, value in self.variables.items()
                if name in set_by_command or self._is_of_gpu_stack(name)
            },
        }

    def _is_of_gpu_stack(self, name: str) -> bool:
        if "NEOReadDebugKeys" in self._environment and _DEBUG_KEY.fullmatch(name):
            return True
        return bool(_GPU_STACK.match(name))

    def _find_repeatable_variables(self) -> dict[str, str]:
        folder = self._spell_from_top(self._folder)
        variables = {}
        for name, value in self._environment.items():
            relative = self._make_relative(value)
            if is_repeatable_variable(name, relative, folder):
                variables[name] = relative
        return variables

    def _list_own_folders(self, search_path: Sequence[str]) -> Iterator[str]:
        for entry in filter(None, search_path):
            path = Path(os.path.realpath(self._started_in / entry))
            is_recorder = os.access(path / COPY, os.F_OK)
            is_installed = path.name in ("bin", "Scripts", "site-packages")
            if path.is_relative_to(self._top) and not (is_recorder or is_installed):
                yield self._make_relative(str(path))

    def _list_options(self) -> Iterator[list[str]]:
        arguments = shlex.split(self._environment.get("PYTEST_ADDOPTS", ""))
        for plugin in self._environment.get("PYTEST_PLUGINS", "").split(","):
            if plugin not in ("", LOADER):
                arguments += ["-p", plugin]
        arguments += map(str, self._config.invocation_params.args)
        # A masked value has no plain shape, so its option is left out.
        arguments = mask_arguments(arguments)
        for action, name, given in _parse_options(self._config, arguments):
            values = [self._make_relative(value) for value in given]
            words = [name, *values]
            if name.startswith("--") and given and f"{name}={given[0]}" in arguments:
                words = [f"{name}={values[0]}"]
            if is_repeatable_option(words, self._spell_from_top(self._folder)):
                yield words
                if action.nargs in ("?", "*", "+"):
                    yield [END_OF_VALUES]

    def _make_relative(self, value: str) -> str:
        """Spell an absolute path inside the checkout from the folder. Leave other values alone."""
        if not Path(value).is_absolute():
            return value
        path = Path(os.path.realpath(value))
        if not path.is_relative_to(self._top):
            return value
        return Path(os.path.relpath(path, self._folder)).as_posix()

    def _spell_from_top(self, path: Path) -> str:
        return "/".join(path.relative_to(self._top).parts)


def _find_checkout(rootdir: Path, run_folder: str, started_in: Path) -> Path:
    """Return the top of the repository, or else the folder from which the job was started."""
    for folder in (rootdir, *rootdir.parents):
        if os.access(folder / ".git", os.F_OK):
            return folder
    for folder in (Path(run_folder), started_in):
        if folder.name and rootdir.is_relative_to(folder):
            return folder
    return rootdir


def _find_first_on_path(started_in: Path) -> Path | None:
    """Return the folder that Python put first on `sys.path`, before any conftest changed it."""
    if sys.flags.isolated or getattr(sys.flags, "safe_path", False):
        return None
    main = sys.modules.get("__main__")
    script = getattr(main, "__file__", None)
    module = getattr(getattr(main, "__spec__", None), "name", "__main__")
    if not script or module != "__main__":
        # `python -c` or `python -m`.
        return started_in
    return Path(os.path.realpath(script)).parent


def _parse_options(
    config: pytest.Config, arguments: Sequence[str]
) -> list[tuple[argparse.Action, str, list[str]]]:
    """Return each option with its name and its values as text, split as pytest's parser does."""
    found = []

    class NoteOption(argparse.Action):
        def __call__(self, _parser: Any, _namespace: Any, values: Any, name: Any = None) -> None:
            if isinstance(values, str):
                values = [values]
            found.append((self, _choose_name(name, self.option_strings), list(values or ())))

    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False, conflict_handler="resolve")
    pytest_parser = config._parser.optparser
    parser.fromfile_prefix_chars = pytest_parser.fromfile_prefix_chars
    for action in pytest_parser._actions:
        if action.option_strings:
            nargs: Any = action.nargs
            parser.add_argument(*action.option_strings, action=NoteOption, nargs=nargs, dest="_")
    parser.parse_known_args(arguments)
    return list(found)


def _choose_name(typed: str, names: Sequence[str]) -> str:
    """Return the name under which `is_repeatable_option` knows an option."""
    for name in names:
        if name in _SHORT_OPTIONS:
            return name
    if typed.startswith("--"):
        return typed
    return max(names, key=len)
