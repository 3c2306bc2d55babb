"""A pytest plugin that writes down which functions the tests and their fixtures execute."""

import cProfile
import inspect
import json
import os
from collections.abc import Generator
from pathlib import Path

import pytest

# It gets pairs of a file and a function's first line.
_FILE = Path(os.environ["XPUTRIAGE_EXECUTED"])
# It is written in C, so `torch.compile` finds no frames of ours.
_PROFILE = cProfile.Profile(subcalls=False, builtins=False)


@pytest.hookimpl(hookwrapper=True)
def pytest_runtestloop() -> Generator[None, None, None]:
    """Leave out the collection, in which every module is imported."""
    _PROFILE.enable()
    yield
    _PROFILE.disable()
    functions = [
        (str(Path(entry.code.co_filename).absolute()), entry.code.co_firstlineno)
        for entry in _PROFILE.getstats()
        # The body of a module or a class lacks this flag. It runs on import.
        if not isinstance(entry.code, str) and entry.code.co_flags & inspect.CO_OPTIMIZED
    ]
    _FILE.write_text(json.dumps(functions), encoding="utf-8")
