"""Chooses the tests of each cause, has them measured, and gives one result for each verdict."""

import re
import shutil
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from xputriage.errors import XputriageError
from xputriage.model.causes import Failure, Group
from xputriage.model.report import Recheck, Report
from xputriage.pipeline import Setup
from xputriage.recheck.accuracy.overrides import Note, override
from xputriage.recheck.accuracy.running import Measured, measure
from xputriage.recheck.accuracy.verdicts import facts_of, verdict_of
from xputriage.recheck.case import Case, Finding
from xputriage.recheck.request import Request, Target
from xputriage.util.files import write_text
from xputriage.util.text import fit_on_line, format_count

MOST_TESTS = 8
_GRAVEST_FIRST = (
    *("wrong", "varies", "differs", "undecided", "passed", "rounding", "equally-valid", "not-run"),
)


def _chosen(group: Group, every: bool) -> list[Failure]:
    """Unexcused failures come first, and are picked evenly, so that dtypes and shapes differ."""
    if every or len(group.failures) <= MOST_TESTS:
        return list(group.failures)
    failures = group.unexcused or group.failures
    return list(failures[:: -(-len(failures) // MOST_TESTS)])


def accuracy(
    report: Report,
    groups: Sequence[Group],
    request: Request,
    setup: Setup,
    blank: Case,
    announce: Callable[[str], object],
) -> Iterator[Recheck]:
    if not groups:
        return
    chosen = {group.id: _chosen(group, bool(request.groups)) for group in groups}
    root = setup.root
    failures = [failure for each in chosen.values() for failure in each]
    commands = setup.commands(report.suites)
    measured = measure(failures, commands, root, blank.bench, request.target, announce)
    wrong = {
        note["operator"]
        for note, _ in measured.values()
        if "operator" in note and note["verdict"] in ("wrong", "varies")
    }
    for group in groups:
        alike: dict[tuple[int, str], list[tuple[Failure, Measured]]] = defaultdict(list)
        for failure in chosen[group.id]:
            result = measured[failure.suite_key, failure.id]
            verdict = verdict_of(result.note)
            alike[_GRAVEST_FIRST.index(verdict.name), verdict.outcome].append((failure, result))
        unmeasured = len(group.failures) - len(chosen[group.id])
        for (rank, _), results in sorted(alike.items()):
            name = _GRAVEST_FIRST[rank]
            recheck = _recheck(replace(blank, group=group), results, request.scripts)
            if name == "rounding":
                notes = {failure.id: result.note for failure, result in results}
                advice, patch = override(notes, report.get_suite(results[0][0]).project, wrong)
                recheck = replace(recheck, advice=advice, patch=patch)
            if unmeasured and name != "not-run":
                more = f" {unmeasured:,} more were not measured; --group {group.id} takes all."
                recheck, unmeasured = replace(recheck, detail=recheck.detail + more), 0
            yield recheck


def _recheck(case: Case, results: Sequence[tuple[Failure, Measured]], folder: Path) -> Recheck:
    """The result tells of the first test, and counts the others. Each gets its script."""
    failure, (note, attempt) = results[0]
    paths = {f.id: _save(done.note, f, folder) for f, done in results if "script" in done.note}
    verdict = verdict_of(note)
    detail = f"{fit_on_line(failure.test.name or failure.id, 150)} {verdict.detail}"
    if len(results) > 1:
        detail += f" The verdict is the same for {format_count(len(results) - 1, 'more test')}."
    facts = {"verdict": verdict.name, "test": failure.id, **facts_of(note)}
    advice, script = verdict.advice, note.get("script", "")
    if script:
        facts["script"] = path = paths[failure.id]
        advice += f" {path} shows it without the test."
    if attempt:
        on_cpu = attempt.device == "CPU"
        case = replace(case, attempts=[attempt], target=Target("cpu") if on_cpu else case.target)
    recheck = case.recheck("accuracy", Finding(verdict.outcome, detail, None, advice, facts))
    return replace(
        recheck,
        execution="nothing" if verdict.name == "not-run" else "ran",
        stderr=attempt.ending.output if attempt and verdict.name == "not-run" else "",
        tests=tuple(dict.fromkeys(each.id for each, _ in results)),
        script=script,
    )


def _save(note: Note, failure: Failure, folder: Path) -> str:
    # Without `test_`, so that pytest leaves it alone. Other files and cards have the same tests.
    name = re.sub(r"\W+", "_", failure.test.name.removeprefix("test_"), flags=re.ASCII)[-100:]
    tag = zlib.crc32(repr((failure.id, failure.suite_key)).encode())
    path = folder / f"{name}_{tag:08x}.py"
    write_text(path, note["script"])
    try:
        if "inputs" in note:
            shutil.move(note["inputs"], path.with_suffix(".pt"))
    except OSError as error:
        raise XputriageError(
            f"{folder}: cannot be written ({error.strerror}). Give --scripts another folder."
        ) from error
    return str(path)
