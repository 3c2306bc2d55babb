"""The pytest plugin: it picks the tests, repeats them where it must, and notes what they show."""

from collections.abc import Generator
from typing import Any

import pytest
from _pytest.runner import runtestprotocol

from ..notes import note

# For a test that has no operator to call again.
_RUNS = 3


def _name(item: Any) -> str:
    return str(item.nodeid.partition("::")[2])


class Session:
    def __init__(self, tests: list[str]) -> None:
        self._tests = tests
        self._raised: BaseException | None = None

    @pytest.hookimpl(hookwrapper=True)
    def pytest_cmdline_main(self, config: Any) -> Generator[None, None, None]:
        # xdist's workers would not have this plugin.
        config.option.numprocesses, config.option.dist, config.option.tx = 0, "no", []
        yield

    @pytest.hookimpl(trylast=True)
    def pytest_collection_modifyitems(self, items: list[Any]) -> None:
        items[:] = [item for item in items if _name(item) in self._tests]

    def pytest_collectreport(self, report: Any) -> None:
        if report.failed:
            note(uncollected=report.longreprtext.strip().rpartition("\n")[2].removeprefix("E "))

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_makereport(self, call: Any) -> Generator[None, None, None]:
        yield
        if call.excinfo and not self._raised:
            self._raised = call.excinfo.value

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_protocol(self, item: Any, nextitem: Any) -> bool:
        from .summary import summarise
        from .watching import Watch

        note(stage="launch", running=_name(item))
        runs: list[Watch] = []
        while len(runs) < _RUNS:
            self._raised = None
            with Watch() as watch:
                reports = runtestprotocol(item, log=False, nextitem=nextitem)
            watch.end(self._raised, any(report.skipped for report in reports))
            runs.append(watch)
            if watch.measured or (watch.raised and not watch.failed) or watch.skipped:
                break
        note(**{f"test {_name(item)}": summarise(item, runs)})
        return True
