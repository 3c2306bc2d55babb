"""The `accuracy` program: runs tests under pytest, and measures each failed comparison of tensors.

`session` is the pytest plugin, `watching` catches calls and comparisons, `own_comparisons` finds
those that a project wrote itself, `measuring` judges one against float64, and `summary` makes a
test's note. Only `session` may be imported before the tests are collected, as a conftest.py may
have to set variables before torch is imported.
"""

import os
import sys
from importlib.util import find_spec

from ..notes import get_scratch_folder, note
from ..torch_programs import import_package


def run_accuracy(
    kind: str,
    index: int,
    folder: str,
    first_on_path: str,
    environment: dict[str, str],
    arguments: list[str],
    tests: list[str],
) -> None:
    """Start pytest in `folder` with `arguments`, and note a verdict for each of `tests`."""
    os.environ.update(environment)
    # A tolerance must suit every sample, and a later one may be wrong.
    os.environ.pop("PYTORCH_OPINFO_SAMPLE_INPUT_INDEX", None)
    os.chdir(folder)
    # Python has started, so it no longer reads PYTHONPATH.
    search_path = [first_on_path, *environment.get("PYTHONPATH", "").split(os.pathsep)]
    sys.path[:0] = filter(None, search_path)
    pytest = import_package("pytest")
    if not find_spec("torch"):
        # This raises the usual error.
        import_package("torch")
    from .session import AccuracyPlugin

    note(stage="open")
    cache_option = f"cache_dir={get_scratch_folder()}"
    pytest.main([*arguments, "-o", cache_option], plugins=[AccuracyPlugin(tests)])
