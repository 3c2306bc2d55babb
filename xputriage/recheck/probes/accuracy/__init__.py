"""Runs tests under pytest, and measures each comparison of tensors that fails in them."""

import os
import sys
from importlib.util import find_spec
from pathlib import Path

from ..notes import note, scratch_folder
from ..torch_device import require


def run(
    kind: str,
    index: int,
    folder: str,
    environment: dict[str, str],
    arguments: list[str],
    tests: list[str],
) -> None:
    os.environ.update(environment)
    # A tolerance must suit every sample, and a later one may be wrong.
    os.environ.pop("PYTORCH_OPINFO_SAMPLE_INPUT_INDEX", None)
    os.chdir(folder)
    sys.path.insert(0, str(Path.cwd()))
    pytest = require("pytest")
    # A conftest.py may have to set variables before torch is imported.
    if not find_spec("torch"):
        require("torch")
    from .session import Session

    note(stage="open")
    pytest.main([*arguments, "-o", f"cache_dir={scratch_folder()}"], plugins=[Session(tests)])
