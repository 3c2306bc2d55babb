"""Makes one suite of a benchmark's CSV and the logs of its cards."""

import posixpath
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from xputriage.model.benchmarks import RUNNER, parse_benchmark, parse_model_outcome
from xputriage.model.causes import Failure
from xputriage.model.ids import UNNAMED, NodeId
from xputriage.model.problems import Problem
from xputriage.readers.fragments import FailingOutcome, Fragment, TextBudget
from xputriage.readers.merge.logs import is_beside
from xputriage.readers.model_accuracy import (
    NO_RESULT,
    TIMEOUT,
    ModelFile,
    ModelLog,
    ModelRows,
    Part,
    death_of,
    failure_of,
)
from xputriage.util.text import fit_on_line, format_count

# A part, and the log that it is in.
_Logged = tuple[Part, str]

_NO_LOG = (
    "Models in it{} have no log, so only their status is known, and a model whose process died "
    "is not seen at all. Give the benchmark's logs too."
)
_NO_SUMMARY = "It has no closing summary, so it cannot show that every model was started."


def with_models(fragments: Sequence[Fragment], warnings: list[Problem]) -> list[Fragment]:
    """Return the fragments with suites in place of the benchmarks' files."""
    tables = _without_repeats([each for each in fragments if isinstance(each, ModelRows)])
    joined: dict[ModelRows, list[ModelLog]] = {table: [] for table in tables}
    alone: dict[tuple[str, str], list[ModelLog]] = defaultdict(list)
    logs = [each for each in fragments if isinstance(each, ModelLog)]
    for log in sorted(logs, key=lambda log: log.is_joined):
        for table in (own := _tables_of(log, tables)):
            joined[table].append(log)
        if not own:
            alone[_folder(log), log.run].append(log)
    budget = TextBudget()
    suites = [
        _Suite(table, own, budget, _other_backends(table, tables)).built()
        for table, own in joined.items()
    ]
    suites += (_Suite(None, own, budget, set()).built() for own in alone.values())
    warnings += [
        Problem(log.source, _NO_SUMMARY)
        for log in logs
        if len(log.parts) > 1 and log.parts[-1].status and not (log.is_closed or log.is_joined)
    ]
    unlogged = (table.source for table, own in joined.items() if not _is_logged(table, own))
    if bare := list(dict.fromkeys(unlogged)):
        others = f" (and in {format_count(len(bare) - 1, 'other CSV')})" if bare[1:] else ""
        warnings.append(Problem(bare[0], _NO_LOG.format(others)))
    return [*(each for each in fragments if not isinstance(each, ModelFile)), *suites]


def _folder(file: Fragment) -> str:
    return posixpath.dirname(file.source)


def _without_repeats(tables: list[ModelRows]) -> list[ModelRows]:
    """Leave out what a summary repeats of the files below it."""
    originals = [table for table in tables if not table.is_joined]
    return [
        table
        for table in tables
        if not table.is_joined
        or table.problems
        or not any(
            other.statuses == table.statuses
            and parse_benchmark(other.run) == parse_benchmark(table.run)
            and other.source.startswith(_folder(table))
            for other in originals
        )
    ]


def _tables_of(log: ModelLog, tables: list[ModelRows]) -> list[ModelRows]:
    """Find the log's CSV, which has a table for each device. Other jobs' have the same name."""
    named = [table for table in tables if table.run == log.run]
    here = [table for table in tables if _folder(table) == _folder(log)]
    models = {part.model for part in log.parts}
    choices = (
        [table for table in named if table in here],
        [table for table in named if is_beside(table.source, log.source)],
        [table for table in named if _agree(table, log)],
        # A log whose name says nothing.
        [t for t in here if not (parse_benchmark(log.run).mode or models.isdisjoint(t.statuses))],
    )
    found = next(filter(None, choices), [])
    return found if len({(table.source, table.run) for table in found}) == 1 else []


def _other_backends(table: ModelRows, tables: list[ModelRows]) -> set[str]:
    """Return the devices whose parts of the log go to other rows of the same CSV."""
    same = (other for other in tables if (other.source, other.run) == (table.source, table.run))
    return {other.backend for other in same} - {table.backend, ""}


def _is_logged(table: ModelRows, logs: list[ModelLog]) -> bool:
    """A model that timed out may not have got as far as its name."""
    logged = {part.model for log in logs for part in log.parts}
    return bool(logs) and all(m in logged or TIMEOUT in own for m, own in table.statuses.items())


def _agree(table: ModelRows, log: ModelLog) -> bool:
    ended = [part for part in log.parts if part.status]
    return bool(ended) and all(p.status in table.statuses.get(p.model, ()) for p in ended)


class _Suite:
    def __init__(
        self, table: ModelRows | None, logs: list[ModelLog], budget: TextBudget, foreign: set[str]
    ) -> None:
        self._foreign = foreign
        self._table, self._logs, self._budget = table, logs, budget
        self._rows = table.statuses if table else {}
        file = table or logs[0]
        logged = (part.backend for log in logs for part in log.parts if part.backend)
        self._backend = table.backend if table else next(logged, "")
        is_named = parse_benchmark(file.run).device == self._backend
        name = f"{file.run}_{self._backend}" if self._backend and not is_named else file.run
        self._benchmark = parse_benchmark(name)
        # `xpu` is no card's name, and would stand in the way of one.
        device = "" if self._benchmark.device == "xpu" else self._benchmark.device
        self._suite = Fragment(
            file.source, name, device, runner=RUNNER, problems=file.problems, stamp=file.stamp
        )

    def built(self) -> Fragment:
        parts: dict[str, list[_Logged]] = {model: [] for model in self._rows}
        for part, source in self._parts():
            if part.model:
                parts.setdefault(part.model, []).append((part, source))
            else:
                self._add_unnamed(part, source)
        for model, own in parts.items():
            self._add(model, own)
        for log in self._logs:
            self._check_end(log)
        return self._suite

    def _parts(self) -> Iterator[_Logged]:
        """The log of all cards adds only what the cards' own logs lack."""
        seen: set[tuple[str, int | None]] = set()
        for log in self._logs:
            own = [p for p in log.parts if p.backend not in self._foreign]
            for part in own:
                if not (log.is_joined and (part.model, part.exit_status) in seen):
                    yield part, log.source
            if not log.is_joined:
                seen.update((part.model, part.exit_status) for part in own)

    def _add(self, model: str, parts: list[_Logged]) -> None:
        """A failure in any row or part stands."""
        suite, test, rows = self._suite, self._benchmark.test(model), self._rows.get(model, [])
        failing = [
            status for status in dict.fromkeys(rows) if parse_model_outcome(status) == "failed"
        ]
        unexplained, failures = list(failing), list[tuple[str, Failure]]()
        for part, source in parts:
            status = part.status
            if not status and part.exit_status is None and rows:
                # It timed out, has a status that we do not know, or the log is cut.
                logged = {other.status for other, _ in parts}
                status = next((each for each in failing if each not in logged), rows[0])
            if not status:
                failures.append((NO_RESULT, death_of(self._budget, source, part)))
            elif parse_model_outcome(status) == "failed":
                failures.append((status, failure_of(self._budget, source, status, part)))
                unexplained = [each for each in unexplained if each != status]
            elif self._table and not rows:
                message = f"the CSV has no row for this model, whose log says {status}"
                failures.append((NO_RESULT, Failure(source=source, message=message)))
            else:
                suite.record_outcome(test, parse_model_outcome(status))
        failures += ((s, failure_of(self._budget, suite.source, s, None)) for s in unexplained)
        for status in rows:
            suite.record_outcome(test, parse_model_outcome(status))
        reported_as = " and ".join(
            dict.fromkeys(fit_on_line(s, 80) or "nothing" for s, _ in failures)
        )
        for status, failure in failures:
            outcome: FailingOutcome = "error" if status == NO_RESULT else "failed"
            suite.record_failure(test, outcome, replace(failure, reported_as=reported_as))

    def _add_unnamed(self, part: Part, source: str) -> None:
        if part.lines.text().strip() or part.is_loading or part.exit_status is not None:
            where = f"after {part.after}" if part.after else "before any model"
            test = NodeId("", f"{UNNAMED}a process {where} in {posixpath.basename(source)}")
            failure = death_of(self._budget, source, part)
            if part.is_loading or part.exit_status is not None or not failure.crashed:
                self._suite.record_failure(test, "error", failure)

    def _check_end(self, log: ModelLog) -> None:
        last = log.parts[-1] if log.parts else None
        if log.is_closed or last is None or last.status or last.exit_status is not None:
            return
        rows = self._rows.get(last.model, [])
        if last.model and any(parse_model_outcome(status) == "failed" for status in rows):
            return
        where = f"in {fit_on_line(last.model, 80)}" if last.model else "before it names a model"
        message = f"It stops {where}, so later models may not have run. See how the job ended."
        self._suite.problems.append(Problem(log.source, message, kind="unfinished"))
