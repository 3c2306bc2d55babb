"""Makes one suite of an accuracy benchmark's CSV and the logs of its GPUs."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from operator import attrgetter
from posixpath import basename, dirname

from xputriage.model.benchmarks import RUNNER, parse_benchmark, parse_model_outcome
from xputriage.model.causes import Failure
from xputriage.model.ids import UNNAMED, NodeId
from xputriage.model.problems import Problem
from xputriage.readers.fragments import FailingOutcome, Fragment, TextBudget
from xputriage.readers.model_accuracy import (
    NO_RESULT,
    TIMEOUT,
    ModelFile,
    ModelLog,
    ModelProcess,
    ModelRows,
    make_model_failure,
    make_process_failure,
)
from xputriage.util.text import fit_on_line, format_count

# One process's part of a log, and the log's name.
_LogPart = tuple[ModelProcess, str]
_get_source = attrgetter("source")

_NO_LOG = (
    "Models in it{} have no log, so only their status is known, and a model whose process died "
    "is not seen at all. Give the benchmark's logs too."
)
_NO_SUMMARY = "It has no closing summary, so it cannot show that every model was started."


def merge_benchmarks(fragments: Sequence[Fragment], warnings: list[Problem]) -> list[Fragment]:
    """Return the fragments with suites in place of the benchmarks' files. Add to `warnings`."""
    tables = _drop_repeats([fragment for fragment in fragments if isinstance(fragment, ModelRows)])
    index = _TableIndex(tables)
    logs = [fragment for fragment in fragments if isinstance(fragment, ModelLog)]
    logs_by_table: dict[ModelRows, list[ModelLog]] = {table: [] for table in tables}
    logs_without_table: dict[tuple[str, str], list[ModelLog]] = defaultdict(list)
    for log in sorted(logs, key=lambda log: log.is_joined):
        log_tables = index.find_tables(log)
        for table in log_tables:
            logs_by_table[table].append(log)
        if not log_tables:
            logs_without_table[dirname(log.source), log.run].append(log)

    merged = [fragment for fragment in fragments if not isinstance(fragment, ModelFile)]
    budget = TextBudget()
    for table, table_logs in logs_by_table.items():
        other_backends = index.list_other_backends(table)
        merged.append(_SuiteBuilder(table, table_logs, budget, other_backends).build())
    for run_logs in logs_without_table.values():
        merged.append(_SuiteBuilder(None, run_logs, budget, set()).build())
    warnings += _check_logs(logs, logs_by_table)
    return merged


def _drop_repeats(tables: list[ModelRows]) -> list[ModelRows]:
    """Drop a summary's copies of the tables in files below it."""
    originals = sorted((table for table in tables if not table.is_joined), key=_get_source)

    def is_repeat(table: ModelRows) -> bool:
        if not table.is_joined or table.problems:
            return False
        folder = dirname(table.source)
        start = bisect_left(originals, folder, key=_get_source)
        end = bisect_left(originals, folder + "\U0010ffff", key=_get_source)
        return any(
            other.statuses == table.statuses
            and parse_benchmark(other.run) == parse_benchmark(table.run)
            for other in originals[start:end]
        )

    return [table for table in tables if not is_repeat(table)]


class _TableIndex:
    """Looks up tables by their run's name and their folder, since every job has the same names."""

    def __init__(self, tables: list[ModelRows]) -> None:
        self._by_run: dict[str, list[ModelRows]] = defaultdict(list)
        self._by_folder: dict[str, list[ModelRows]] = defaultdict(list)
        self._by_run_and_folder: dict[tuple[str, str], list[ModelRows]] = defaultdict(list)
        self._by_run_and_parent: dict[tuple[str, str], list[ModelRows]] = defaultdict(list)
        for table in tables:
            folder = dirname(table.source)
            self._by_run[table.run].append(table)
            self._by_folder[folder].append(table)
            self._by_run_and_folder[table.run, folder].append(table)
            self._by_run_and_parent[table.run, dirname(folder)].append(table)

    def find_tables(self, log: ModelLog) -> list[ModelRows]:
        """Find the log's CSV, which has a table for each device."""
        folder = dirname(log.source)
        above = self._by_run_and_folder[log.run, dirname(folder)]
        below = self._by_run_and_parent[log.run, folder]
        candidates = (
            self._by_run_and_folder[log.run, folder]
            or [*above, *below]
            or [table for table in self._by_run[log.run] if _has_same_statuses(table, log)]
        )
        if not candidates and not parse_benchmark(log.run).mode:
            # The log's name says nothing.
            models = {part.model for part in log.parts}
            in_folder = self._by_folder[folder]
            candidates = [table for table in in_folder if not models.isdisjoint(table.statuses)]
        if len({(table.source, table.run) for table in candidates}) > 1:
            return []
        return candidates

    def list_other_backends(self, table: ModelRows) -> set[str]:
        """Return the devices whose parts of the log go to other rows of the same CSV."""
        namesakes = self._by_run_and_folder[table.run, dirname(table.source)]
        backends = {other.backend for other in namesakes if other.source == table.source}
        return backends - {table.backend, ""}


def _has_same_statuses(table: ModelRows, log: ModelLog) -> bool:
    ended = [part for part in log.parts if part.status]
    return bool(ended) and all(part.status in table.statuses.get(part.model, ()) for part in ended)


def _check_logs(
    logs: list[ModelLog], logs_by_table: dict[ModelRows, list[ModelLog]]
) -> Iterator[Problem]:
    for log in logs:
        if len(log.parts) > 1 and log.parts[-1].status and not (log.is_closed or log.is_joined):
            yield Problem(log.source, _NO_SUMMARY)
    unlogged: dict[str, None] = {}
    for table, table_logs in logs_by_table.items():
        logged = {part.model for log in table_logs for part in log.parts}
        # A model that timed out may not have got as far as its name.
        expected = {model for model, statuses in table.statuses.items() if TIMEOUT not in statuses}
        if not table_logs or expected - logged:
            unlogged[table.source] = None
    if unlogged:
        others = ""
        if len(unlogged) > 1:
            others = f" (and in {format_count(len(unlogged) - 1, 'other CSV')})"
        yield Problem(next(iter(unlogged)), _NO_LOG.format(others))


def _is_failure(status: str) -> bool:
    return parse_model_outcome(status) == "failed"


class _SuiteBuilder:
    """Makes the suite of one table and its logs, or of logs alone."""

    def __init__(
        self,
        table: ModelRows | None,
        logs: list[ModelLog],
        budget: TextBudget,
        other_backends: set[str],
    ) -> None:
        self._table = table
        self._logs = logs
        self._budget = budget
        self._other_backends = other_backends
        if table:
            self._statuses = table.statuses
            backend = table.backend
        else:
            self._statuses = {}
            backend = next((part.backend for log in logs for part in log.parts if part.backend), "")
        file = table or logs[0]
        name = file.run
        if backend and parse_benchmark(name).device != backend:
            name += f"_{backend}"
        self._benchmark = parse_benchmark(name)
        self._suite = Fragment(
            file.source, name, runner=RUNNER, problems=file.problems, stamp=file.stamp
        )
        # `xpu` is no GPU's name, and would stand in the way of one.
        if self._benchmark.device != "xpu":
            self._suite.device = self._benchmark.device

    def build(self) -> Fragment:
        parts_by_model: dict[str, list[_LogPart]] = {model: [] for model in self._statuses}
        for part, source in self._list_parts():
            if part.model:
                parts_by_model.setdefault(part.model, []).append((part, source))
            else:
                self._add_unnamed(part, source)
        for model, parts in parts_by_model.items():
            self._add_model(model, parts)
        for log in self._logs:
            self._check_end(log)
        return self._suite

    def _list_parts(self) -> Iterator[_LogPart]:
        # The log of all GPUs comes last, and adds only what each GPU's own log lacks.
        seen: set[tuple[str, int | None]] = set()
        for log in self._logs:
            for part in log.parts:
                if part.backend in self._other_backends:
                    continue
                if not log.is_joined:
                    seen.add((part.model, part.exit_status))
                if not log.is_joined or (part.model, part.exit_status) not in seen:
                    yield part, log.source

    def _add_model(self, model: str, parts: list[_LogPart]) -> None:
        """Record a model's result. A failure in any row or log stands."""
        test = self._benchmark.test(model)
        rows = self._statuses.get(model, [])
        failing_rows = list(filter(_is_failure, dict.fromkeys(rows)))
        logged = {part.status for part, _ in parts}
        unlogged = [status for status in failing_rows if status not in logged]
        failures: list[tuple[str, Failure]] = []
        for part, source in parts:
            status = part.status
            if not status and part.exit_status is None and rows:
                # It timed out, has a status that we do not know, or the log is cut.
                status = (unlogged or rows)[0]
            if not status:
                failures.append((NO_RESULT, make_process_failure(self._budget, source, part)))
            elif _is_failure(status):
                failures.append((status, make_model_failure(self._budget, source, status, part)))
                failing_rows = [other for other in failing_rows if other != status]
            elif self._table and not rows:
                message = f"the CSV has no row for this model, whose log says {status}"
                failures.append((NO_RESULT, Failure(source=source, message=message)))
            else:
                self._suite.record_outcome(test, parse_model_outcome(status))
        for status in failing_rows:
            failures.append(
                (status, make_model_failure(self._budget, self._suite.source, status, None))
            )

        for status in rows:
            self._suite.record_outcome(test, parse_model_outcome(status))
        statuses = dict.fromkeys(fit_on_line(status, 80) or "nothing" for status, _ in failures)
        reported_as = " and ".join(statuses)
        for status, failure in failures:
            outcome: FailingOutcome = "error" if status == NO_RESULT else "failed"
            self._suite.record_failure(test, outcome, replace(failure, reported_as=reported_as))

    def _add_unnamed(self, part: ModelProcess, source: str) -> None:
        """Record the failure of a process that never named its model."""
        is_process = part.is_loading or part.exit_status is not None
        if not is_process and not part.lines.text().strip():
            return
        failure = make_process_failure(self._budget, source, part)
        if is_process or not failure.crashed:
            where = f"after {part.after}" if part.after else "before any model"
            test = NodeId("", f"{UNNAMED}a process {where} in {basename(source)}")
            self._suite.record_failure(test, "error", failure)

    def _check_end(self, log: ModelLog) -> None:
        if log.is_closed or not log.parts:
            return
        last = log.parts[-1]
        has_failed = last.model and any(map(_is_failure, self._statuses.get(last.model, [])))
        if last.status or last.exit_status is not None or has_failed:
            return
        where = f"in {fit_on_line(last.model, 80)}" if last.model else "before it names a model"
        message = f"It stops {where}, so later models may not have run. See how the job ended."
        self._suite.problems.append(Problem(log.source, message, kind="unfinished"))
