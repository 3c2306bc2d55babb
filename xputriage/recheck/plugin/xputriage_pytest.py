"""Runs pytest in this one process: `python xputriage_pytest.py FOLDER ARGUMENT...`.

FOLDER goes first on `sys.path`, as with `python -m pytest`. It is empty to run as `pytest` does.
"""

import sys
from collections.abc import Generator
from pathlib import Path

if __name__ == "__main__":
    first_folder = sys.argv.pop(1)
    if first_folder:
        sys.path.insert(0, first_folder)
    # For `-p xputriage_order`, even under PYTHONSAFEPATH.
    sys.path.append(str(Path(__file__).parent))

import pytest


class SerialPlugin:
    """Switches off xdist, whose `--tx` options would choose the card."""

    @pytest.hookimpl(hookwrapper=True)
    def pytest_cmdline_main(self, config: pytest.Config) -> Generator[None, None, None]:
        vars(config.option).update(numprocesses=0, dist="no", tx=[])
        yield


if __name__ == "__main__":
    sys.exit(pytest.main(plugins=[SerialPlugin()]))
