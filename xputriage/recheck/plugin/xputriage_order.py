"""Makes pytest run a list of tests in that order, in one process, whatever its settings say."""

import json
import os
from collections.abc import Generator
from functools import cache
from pathlib import Path

import pytest

# It holds pairs of a file's real path and what follows the file in the test's id.
_PLAN = Path(os.environ["XPUTRIAGE_ORDER"])
_real = cache(os.path.realpath)


def _name(item: pytest.Item) -> tuple[str, str]:
    return _real(str(item.path)), item.nodeid.partition("::")[2]


@pytest.hookimpl(hookwrapper=True)
def pytest_cmdline_main(config: pytest.Config) -> Generator[None, None, None]:
    vars(config.option).update(numprocesses=0, dist="no", tx=[], maxfail=0)
    config.option.continue_on_collection_errors = True
    yield


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_collection_modifyitems(items: list[pytest.Item]) -> Generator[None, None, None]:
    yield
    found = {_name(item): item for item in items}
    wanted = map(tuple, json.loads(_PLAN.read_text(encoding="utf-8")))
    items[:] = [found[name] for name in wanted if name in found]


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_protocol(item: pytest.Item) -> None:
    """Leave word of the test that runs, in case the process dies."""
    _PLAN.with_suffix(".running").write_text(json.dumps(_name(item)), encoding="utf-8")
