"""Records the tests of the process that runs them: what was collected, and how each one ended."""

from __future__ import annotations

import enum
import hashlib
import os
import sys
import threading
import traceback
from collections.abc import Generator, Iterator, Sequence
from functools import cache
from itertools import groupby
from pathlib import Path
from typing import Any, cast

import pytest

from .crashes import CrashOutput
from .journal import (
    Journal,
    encode_json,
    format_header,
    get_journal_path,
    label_tests,
    mask_and_shorten,
    now,
)
from .launches import LaunchRecorder
from .machine import identify_card
from .masking import mask_ids, mask_secrets, mask_value
from .supervised import SessionState, SupervisorClient

_PHASES = {"setup": 0, "call": 1, "teardown": 2}
_LONGEST_TRACEBACK = 512 * 1024
_LONGEST_PARAMETER = 100
_PLAIN_TYPES = (str, int, float, bool, type(None))


class ResultRecorder:
    """The plugin of a serial process or an xdist worker. It runs for every test, so it is brief."""

    def __init__(
        self,
        session: pytest.Session,
        journal: Journal,
        session_id: str,
        supervisor: SupervisorClient | None,
        state: SessionState,
    ) -> None:
        self._session = session
        self._journal = journal
        self._session_id = session_id
        self._supervisor = supervisor
        self._state = state
        self._card = identify_card(os.environ)
        self._importing = ""
        # Each test's position in the collection, by the `id` of its item.
        self._positions: dict[int, int] = {}
        self._item: pytest.Item | None = None
        # The open attempt: its test as the journal names it, its outcome and its phases' times.
        self._test = ""
        self._outcome = ""
        self._seconds = [0.0, 0.0, 0.0]
        self._crash_output = CrashOutput(session.config, journal)
        self._launches = LaunchRecorder(journal, session.config.rootpath)
        # pytest-timeout has no hook for the moment before it ends the process.
        self._timeout_plugin = cast(Any, sys.modules.get("pytest_timeout"))
        self._real_timeout_timer = getattr(self._timeout_plugin, "timeout_timer", None)
        if self._real_timeout_timer:
            self._timeout_plugin.timeout_timer = self._record_timeout
        elif self._timeout_plugin:
            journal.event("limit", what="timeout")

    def close(self) -> None:
        """Undo what was changed in the process."""
        if self._real_timeout_timer:
            self._timeout_plugin.timeout_timer = self._real_timeout_timer
        self._launches.close()
        self._crash_output.close()

    @pytest.hookimpl(tryfirst=True)
    def pytest_make_collect_report(self, collector: pytest.Collector) -> Any:
        """Note which file is being imported, and skip one whose import crashed before."""
        # Collecting a folder imports its conftest.py.
        path = collector.nodeid.partition("::")[0]
        if path in self._state.fatal_files:
            return pytest.CollectReport(collector.nodeid, "passed", None, [])
        if path != self._importing:
            self._importing = path
            self._journal.event("importing", file=path)
        return None

    @pytest.hookimpl(tryfirst=True)
    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        """Record a file that failed to import, or that was skipped whole."""
        if report.failed:
            self._journal.event("uncollected", id=report.nodeid, failed=True, **_get_texts(report))
        elif not report.passed:
            self._journal.event("uncollected", id=report.nodeid, failed=False)

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> Generator[None, Any, None]:
        """Save the list of tests, and drop those that an earlier process has finished."""
        self._journal.event("importing", file="")
        # Other plugins choose and shard first, so that they choose the same in every round.
        yield
        # A conftest may have given this worker its card.
        self._card = identify_card(os.environ)
        masked = mask_ids(item.nodeid for item in items)
        ids = [masked.get(item.nodeid, item.nodeid) for item in items]
        try:
            collection = save_collection(self._journal.path.parent, self._session_id, items, ids)
        except OSError:
            collection = "unwritten"
        self._journal.event("collected", collection=collection, card=self._card)
        self._ask("ready", collection=collection)
        self._positions = {id(item): position for position, item in enumerate(items)}
        finished = set(self._state.finished_tests)
        if finished:
            # They do not count as deselected, since their results are reported again.
            labels = label_tests(ids)
            items[:] = [item for n, item in enumerate(items) if labels[n] not in finished]

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_protocol(self, item: pytest.Item) -> bool | None:
        """Decline to run tests on an unhealthy GPU."""
        self._item = item
        if self._card in self._state.unhealthy_cards:
            self._session.shouldstop = "xputriage: this GPU is unhealthy"
            return True
        return None

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_logstart(self, nodeid: str) -> None:
        """Open an attempt. A test is named by its position, or by its id if it has none."""
        item = self._item
        if item and item.nodeid == nodeid and id(item) in self._positions:
            self._test = str(self._positions[id(item)])
        else:
            self._test = encode_json(mask_secrets(nodeid))
        self._outcome = ""
        self._seconds = [0.0, 0.0, 0.0]
        self._crash_output.clear()
        self._launches.clear()
        self._journal.append(f"[{self._test}]\n")

    # First, because torch-xpu-ops' conftest exits in this hook.
    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        """Fold the report of a phase or a subtest into the attempt's outcome."""
        # pytest and pytest-subtests spell the class differently.
        is_subtest = type(report).__name__.lower() == "subtestreport"
        if not is_subtest:
            self._seconds[_PHASES.get(report.when, 1)] = report.duration
        if report.outcome not in ("passed", "skipped"):
            self._record_failure(report)
        elif is_subtest:
            return
        elif report.outcome == "skipped":
            if not self._outcome:
                self._outcome = "xfailed" if hasattr(report, "wasxfail") else "skipped"
        elif report.when == "call":
            if not self._outcome:
                self._outcome = "passed"
            elif self._outcome == "retried":
                # pytest-retry runs a test again within one attempt.
                self._outcome = "flaky"

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_logfinish(self) -> None:
        """Close the attempt with its outcome and its phases' milliseconds."""
        setup, call, teardown = (round(1000 * seconds) for seconds in self._seconds)
        self._journal.append(f'[{self._test},"{self._outcome}",{setup},{call},{teardown}]\n')

    def _record_failure(self, report: pytest.TestReport) -> None:
        if str(report.outcome) == "retried":
            self._outcome = "retried"
        elif not report.failed:
            self._outcome = "rerun"
        elif report.when == "call":
            self._outcome = "failed"
        elif self._outcome != "failed":
            self._outcome = "error"
        texts = _get_texts(report)
        time = now()
        kernels = self._launches.read(texts["message"] + texts["traceback"])
        self._journal.event(
            "failure",
            phase=report.when,
            seconds=report.duration,
            time=time,
            kernels=kernels,
            **texts,
        )
        stop_reason = self._ask("failed", test=report.nodeid, time=time, **texts).get("stop")
        if stop_reason:
            self._journal.event("leaving")
            self._session.shouldstop = stop_reason

    def _record_timeout(self, item: pytest.Item, settings: Any) -> None:
        """Record a timeout, from the thread in which pytest-timeout will empty the capture."""
        try:
            frame = sys._current_frames().get(threading.main_thread().ident or 0)
            self._journal.event(
                "timeout",
                seconds=getattr(settings, "timeout", settings),
                stack=mask_and_shorten("".join(traceback.format_stack(frame))),
                output=self._crash_output.read(),
            )
        finally:
            if self._real_timeout_timer:
                self._real_timeout_timer(item, settings)

    def _ask(self, question: str, **fields: object) -> dict[str, Any]:
        """Ask `xputriage run`, if it is there, and say which process this is."""
        if not self._supervisor:
            return {}
        header = self._journal.header
        return self._supervisor.ask(
            question,
            card=(header["host"], self._card, header["python"]),
            journal=self._journal.id,
            controller=header["controller"],
            worker=header["worker"],
            **fields,
        )


def _get_texts(report: Any) -> dict[str, str]:
    """Return a failure's output, and the message and traceback that JUnit would hold."""
    text = str(report.longrepr or "")
    if report.when == "collect":
        message = "collection failure"
    else:
        crash = getattr(report.longrepr, "reprcrash", None)
        message = str(getattr(crash, "message", text))
    output = [body for title, body in report.sections if title.startswith("Captured std")]
    return {
        "message": mask_and_shorten(message),
        "traceback": mask_and_shorten(text, _LONGEST_TRACEBACK),
        "output": mask_and_shorten("\n".join(output)),
    }


def save_collection(folder: Path, session_id: str, items: Sequence[Any], ids: Sequence[str]) -> str:
    """Write the list of tests unless another process of the session has, and return its id."""
    content = "\n".join([session_id, *ids])
    collection_id = hashlib.sha256(content.encode("utf-8", "replace")).hexdigest()[:12]
    path = get_journal_path(folder, collection_id)
    if not path.exists():
        draft = path.with_name(f".{path.name}.{os.getpid()}.tmp")
        with draft.open("w", encoding="ascii", newline="") as out:
            out.write(format_header("collection", collection_id, count=len(items)))
            for record in _build_records(items, ids):
                out.write(encode_json(record) + "\n")
        draft.replace(path)
    return collection_id


def _build_records(items: Sequence[Any], ids: Sequence[str]) -> Iterator[dict[str, object]]:
    """Yield a record for each stretch of tests that share a scope and their parameters' names."""
    # Most values repeat, and masking is slow.
    mask = cache(mask_value)
    # `strict` came with Python 3.10.
    for (prefix, parameters), stretch in groupby(zip(items, ids), _get_record_key):  # noqa: B905
        tests = list(stretch)
        record: dict[str, object] = {
            "event": "tests",
            "start": prefix,
            "names": [test_id[len(prefix) :] for _, test_id in tests],
        }
        values = {}
        for name in parameters:
            values[name] = [mask(name, _format_parameter(item.callspec, name)) for item, _ in tests]
        if values:
            record["parameters"] = values
        yield record


def _get_record_key(test: tuple[Any, str]) -> tuple[str, tuple[str, ...]]:
    item, test_id = test
    # Parameters may hold `::` themselves.
    scope, separator, _ = test_id.partition("[")[0].rpartition("::")
    callspec = getattr(item, "callspec", None)
    return scope + separator, tuple(getattr(callspec, "params", ()))


def _format_parameter(callspec: Any, name: str) -> str:
    """Return a parameter's value, or else its name and index, as pytest's ids have it."""
    text = _format_value(callspec.params[name])
    if text is None or len(text) > _LONGEST_PARAMETER:
        index = getattr(callspec, "indices", {}).get(name, "")
        return f"{name}{index}"
    return text


def _format_value(value: Any, depth: int = 0) -> str | None:
    """Format a value of a known type. An unknown `repr`, as of a tensor, may wait for the GPU."""
    kind = type(value)
    if kind is int and value.bit_length() > 256:
        return None
    if kind in _PLAIN_TYPES or (kind.__module__, kind.__name__) == ("torch", "dtype"):
        return repr(value) if depth else str(value)
    if kind in (tuple, list) and len(value) <= 8 and depth < 2:
        return _format_sequence(value, depth)
    if issubclass(kind, enum.Enum):
        return f"{kind.__name__}.{value.name}"
    return None


def _format_sequence(values: Sequence[Any], depth: int) -> str | None:
    parts = []
    for value in values:
        part = _format_value(value, depth + 1)
        if part is None:
            return None
        parts.append(part)
    if isinstance(values, list):
        return f"[{', '.join(parts)}]"
    if len(parts) == 1:
        return f"({parts[0]},)"
    return f"({', '.join(parts)})"
