"""The pytest plugin: it picks the tests, repeats them where it must, and notes what they show."""

from collections.abc import Generator
from typing import Any

import pytest
from _pytest.runner import runtestprotocol

from ..notes import note

# For a test that has no operator to call again.
_MAX_RUNS = 3


class AccuracyPlugin:
    """Runs the named tests of one file, each under a `ComparisonWatcher`."""

    def __init__(self, tests: list[str]) -> None:
        self._tests = tests
        self._first_error: BaseException | None = None

    @pytest.hookimpl(hookwrapper=True)
    def pytest_cmdline_main(self, config: Any) -> Generator[None, None, None]:
        # xdist's workers would not have this plugin.
        vars(config.option).update(numprocesses=0, dist="no", tx=[])
        yield

    @pytest.hookimpl(trylast=True)
    def pytest_collection_modifyitems(self, items: list[Any]) -> None:
        items[:] = [item for item in items if _get_name_in_file(item) in self._tests]

    def pytest_collectreport(self, report: Any) -> None:
        if report.failed:
            last_line = report.longreprtext.strip().rpartition("\n")[2]
            note(uncollected=last_line.removeprefix("E "))

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_makereport(self, call: Any) -> Generator[None, None, None]:
        yield
        if call.excinfo and not self._first_error:
            self._first_error = call.excinfo.value

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_protocol(self, item: Any, nextitem: Any) -> bool:
        # These import torch.
        from .summary import summarize_test
        from .watching import ComparisonWatcher

        name = _get_name_in_file(item)
        note(stage="launch", running=name)
        runs = []
        for _ in range(_MAX_RUNS):
            self._first_error = None
            with ComparisonWatcher() as run:
                reports = runtestprotocol(item, log=False, nextitem=nextitem)
            run.finish(self._first_error, is_skipped=any(report.skipped for report in reports))
            runs.append(run)
            has_other_error = run.error and not run.failed_comparison
            if run.measurements or has_other_error or run.is_skipped:
                break
        note(**{f"test {name}": summarize_test(item, runs)})
        return True


def _get_name_in_file(item: Any) -> str:
    return str(item.nodeid.partition("::")[2])
