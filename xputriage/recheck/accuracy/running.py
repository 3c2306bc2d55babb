"""Runs the tests to be measured. A file's tests share a process, as imports are slow."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from xputriage.model.causes import Failure
from xputriage.model.results import SuiteKey
from xputriage.recheck.accuracy.overrides import Note
from xputriage.recheck.attempt import Attempt, ProbeRunner
from xputriage.recheck.request import Target, device_mask
from xputriage.recheck.trials import NotRunnable, build_command
from xputriage.reproduce.commands import Commands
from xputriage.util.text import format_count


class Measured(NamedTuple):
    note: Note
    attempt: Attempt | None = None


def _name(failure: Failure) -> str:
    return failure.id.partition("::")[2]


def measure(
    failures: Iterable[Failure],
    commands: Commands,
    root: Path,
    bench: ProbeRunner,
    target: Target,
    announce: Callable[[str], object],
) -> dict[tuple[SuiteKey, str], Measured]:
    results = {}
    batches: dict[object, list[Failure]] = defaultdict(list)
    arguments = {}
    for failure in failures:
        switches = {k: v for k, v in failure.environment.items() if "INDEX" not in k}
        try:
            call = build_command([replace(failure, environment=switches)], commands, root)
            environment = call.environment | device_mask(target)
        except NotRunnable as reason:
            note = {"verdict": "not-run", "error": str(reason), "advice": ""}
            results[failure.suite_key, failure.id] = Measured(note)
            continue
        # With the file alone, one test that is gone does not keep the others from running.
        words = (*call.arguments[2:-1], call.arguments[-1].partition("::")[0])
        key = (call.folder, words, *environment.items())
        batches[key].append(failure)
        arguments[key] = {
            "folder": str(root / call.folder),
            "environment": environment,
            "arguments": words,
        }
    for key, start in arguments.items():
        left = batches[key]
        while left:
            announce(f"accuracy: {format_count(len(left), 'test')} of {left[0].test.file}")
            attempt = bench.run("accuracy", target, tests=list(map(_name, left)), **start)
            notes = _notes(attempt, left)
            results |= {
                (f.suite_key, f.id): Measured(notes[f.id], attempt) for f in left if f.id in notes
            }
            left = [failure for failure in left if failure.id not in notes]
    return results


def _notes(attempt: Attempt, failures: Sequence[Failure]) -> dict[str, Note]:
    """Leave out the tests that a death kept from running."""
    seen = attempt.notes
    notes = {f.id: seen[key] for f in failures if (key := f"test {_name(f)}") in seen}
    rest = [failure for failure in failures if failure.id not in notes]
    if dying := [failure for failure in rest if _name(failure) == seen.get("running")]:
        reason = attempt.error if "error" in seen else attempt.ending.describe()
        return notes | {f.id: {"verdict": "other-error", "error": reason} for f in dying}
    if "missing" in seen:
        why = {"error": seen["missing"], "advice": seen["remedy"]}
    elif "finished" in seen and "error" not in seen:
        why = {"error": seen.get("uncollected", "pytest did not find it")}
    else:
        why = {"error": f"the probe {attempt.story}"}
    return notes | {failure.id: {"verdict": "not-run", **why} for failure in rest}
