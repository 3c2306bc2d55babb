"""Records the tests of the process that runs them."""

from __future__ import annotations

import os
import sys
import threading
import traceback
from collections.abc import Generator, Mapping
from typing import Any, cast

import pytest

from . import collection
from .journal import Journal, encode, label_tests, now, shorten
from .last_words import LastWords
from .link import Link
from .machine import identify_card
from .masking import mask_secrets

_PHASES = {"setup": 0, "call": 1, "teardown": 2}


class TestRecorder:
    def __init__(
        self,
        session: pytest.Session,
        journal: Journal,
        key: str,
        link: Link | None,
        earlier: Mapping[str, Any],
    ) -> None:
        self._session, self._journal, self._key = session, journal, key
        self._link, self._earlier = link, earlier
        self._card = identify_card(os.environ)
        self._importing = ""
        self._positions: dict[int, int] = {}
        self._item: pytest.Item | None = None
        # The open attempt: its test as the journal names it, its outcome and its phases' times.
        self._test, self._outcome, self._seconds = "", "", [0.0, 0.0, 0.0]
        self._last_words = LastWords(session.config, journal)
        self._timeouts = cast(Any, sys.modules.get("pytest_timeout"))
        self._end_process = getattr(self._timeouts, "timeout_timer", None)
        if self._timeouts and self._end_process:
            self._timeouts.timeout_timer = self._time_out
        elif self._timeouts:
            journal.event("limit", what="timeout")

    def close(self) -> None:
        if self._end_process:
            self._timeouts.timeout_timer = self._end_process
        self._last_words.close()

    def _time_out(self, item: pytest.Item, settings: Any) -> None:
        """Runs in pytest-timeout's thread, which is about to empty the capture and exit."""
        try:
            frame = sys._current_frames().get(threading.main_thread().ident or 0)
            self._journal.event(
                "timeout",
                seconds=getattr(settings, "timeout", settings),
                stack=shorten("".join(traceback.format_stack(frame))),
                output=self._last_words.output(),
            )
        finally:
            if self._end_process:
                self._end_process(item, settings)

    @pytest.hookimpl(tryfirst=True)
    def pytest_make_collect_report(self, collector: pytest.Collector) -> Any:
        # Collecting a folder imports its conftest.py.
        path = collector.nodeid.partition("::")[0]
        if path in self._earlier.get("fatal", ()):
            return pytest.CollectReport(collector.nodeid, "passed", None, [])
        if path != self._importing:
            self._importing = path
            self._journal.event("importing", file=path)
        return None

    @pytest.hookimpl(tryfirst=True)
    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if not report.passed:
            texts = _texts(report) if report.failed else {}
            self._journal.event("uncollected", id=report.nodeid, failed=report.failed, **texts)

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> Generator[None, Any, None]:
        self._journal.event("importing", file="")
        # Other plugins choose and shard first, so that they choose the same in every round.
        yield
        # A conftest may have given this worker its card.
        self._card = identify_card(os.environ)
        ids = collection.list_ids(items)
        try:
            saved = collection.save(self._journal.path.parent, self._key, items, ids)
        except OSError:
            saved = "unwritten"
        self._journal.event("collected", collection=saved, card=self._card)
        self._ask("ready", collection=saved)
        self._positions = {id(item): position for position, item in enumerate(items)}
        if done := set(self._earlier.get("done", ())):
            # They do not count as deselected, since their results are reported again.
            items[:] = [items[n] for n, label in enumerate(label_tests(ids)) if label not in done]

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_protocol(self, item: pytest.Item) -> bool | None:
        self._item = item
        if self._card in self._earlier.get("sick", ()):
            self._session.shouldstop = "xputriage: this card is sick"
            return True
        return None

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_logstart(self, nodeid: str) -> None:
        item = self._item
        position = self._positions.get(id(item)) if item and item.nodeid == nodeid else None
        self._test = encode(mask_secrets(nodeid)) if position is None else str(position)
        self._outcome, self._seconds = "", [0.0, 0.0, 0.0]
        self._last_words.forget()
        self._journal.append(f"[{self._test}]\n")

    # First, because torch-xpu-ops' conftest exits in this hook.
    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        is_subtest = type(report).__name__.lower() == "subtestreport"
        if not is_subtest:
            self._seconds[_PHASES.get(report.when, 1)] = report.duration
        if report.outcome not in ("passed", "skipped"):
            self._fail(report)
        elif is_subtest:
            return
        elif report.outcome == "skipped":
            self._outcome = self._outcome or (
                "xfailed" if hasattr(report, "wasxfail") else "skipped"
            )
        elif report.when == "call":
            # pytest-retry runs a test again within one attempt.
            self._outcome = {"": "passed", "retried": "flaky"}.get(self._outcome, self._outcome)

    def _fail(self, report: pytest.TestReport) -> None:
        if not report.failed:
            self._outcome = "retried" if str(report.outcome) == "retried" else "rerun"
        elif self._outcome != "failed":
            self._outcome = "failed" if report.when == "call" else "error"
        texts, time = _texts(report), now()
        self._journal.event(
            "failure", phase=report.when, seconds=report.duration, time=time, **texts
        )
        if why := self._ask("failed", test=report.nodeid, time=time, **texts).get("leave"):
            self._journal.event("leaving")
            self._session.shouldstop = why

    def _ask(self, question: str, **facts: object) -> dict[str, Any]:
        own = self._journal.facts
        card = own["host"], self._card, own["python"]
        who = {
            "journal": self._journal.id,
            "controller": own["controller"],
            "worker": own["worker"],
        }
        return self._link.ask(question, card=card, **who, **facts) if self._link else {}

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_logfinish(self) -> None:
        setup, call, teardown = (round(1000 * seconds) for seconds in self._seconds)
        self._journal.append(f'[{self._test},"{self._outcome}",{setup},{call},{teardown}]\n')


def _texts(report: Any) -> dict[str, str]:
    """The message and the traceback are those that JUnit would hold."""
    text = str(report.longrepr or "")
    crash = getattr(report.longrepr, "reprcrash", None)
    message = "collection failure" if report.when == "collect" else getattr(crash, "message", text)
    printed = (body for title, body in report.sections if title.startswith("Captured std"))
    return {
        "message": shorten(str(message)),
        "traceback": shorten(text, 512 * 1024),
        "output": shorten("\n".join(printed)),
    }
