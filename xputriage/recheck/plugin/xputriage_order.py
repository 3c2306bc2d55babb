"""A pytest plugin that runs a list of tests in order, in one process, whatever the settings say."""

import json
import os
from collections.abc import Generator
from functools import cache
from pathlib import Path

import pytest

# It holds pairs of a file's real path and what follows the file in the test's id.
_ORDER_FILE = Path(os.environ["XPUTRIAGE_ORDER"])
_resolve_path = cache(os.path.realpath)


@pytest.hookimpl(hookwrapper=True)
def pytest_cmdline_main(config: pytest.Config) -> Generator[None, None, None]:
    """Switch off whatever would stop the run before its last test."""
    config.option.maxfail = 0
    config.option.continue_on_collection_errors = True
    yield


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_collection_modifyitems(items: list[pytest.Item]) -> Generator[None, None, None]:
    """Select and order the tests, after every other plugin has had its turn."""
    yield
    collected = {_identify_test(item): item for item in items}
    order = map(tuple, json.loads(_ORDER_FILE.read_text(encoding="utf-8")))
    items[:] = [collected[test] for test in order if test in collected]


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_protocol(item: pytest.Item) -> None:
    """Record which test is running, in case the process dies."""
    running_file = _ORDER_FILE.with_suffix(".running")
    running_file.write_text(json.dumps(_identify_test(item)), encoding="utf-8")


def _identify_test(item: pytest.Item) -> tuple[str, str]:
    return _resolve_path(str(item.path)), item.nodeid.partition("::")[2]
