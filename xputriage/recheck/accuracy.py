"""The `accuracy` check: is the kernel wrong, or the tolerance too tight?

This module chooses the tests of each cause, has `probes/accuracy/` measure them, and gives one
result for each verdict. `accuracy_verdicts` puts a measurement into words.
"""

import math
import re
import shutil
import zlib
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from xputriage.errors import XputriageError
from xputriage.model.causes import Failure, Group
from xputriage.model.report import Recheck, Report
from xputriage.model.results import SuiteKey
from xputriage.pipeline import Setup
from xputriage.recheck.accuracy_verdicts import Note, extract_facts, read_verdict
from xputriage.recheck.attempt import ProbeAttempt
from xputriage.recheck.case import CheckResult, ProbeCase
from xputriage.recheck.request import Request, Target, make_device_mask
from xputriage.recheck.trials import (
    NotRunnableError,
    PytestCall,
    build_command,
    drop_sample_index,
    plan_pytest_call,
)
from xputriage.reproduce.commands import Commands
from xputriage.util.files import write_text
from xputriage.util.text import fit_on_line, format_count

_MAX_TESTS_PER_GROUP = 8
_VERDICTS_GRAVEST_FIRST = (
    "wrong",
    "varies",
    "differs",
    "undecided",
    "passed",
    "rounding",
    "equally-valid",
    "not-run",
)


class _MeasuredTest(NamedTuple):
    failure: Failure
    note: Note
    # None if no process was started for it.
    attempt: ProbeAttempt | None = None


def check_accuracy(
    report: Report,
    groups: Sequence[Group],
    request: Request,
    setup: Setup,
    base_case: ProbeCase,
    announce: Callable[[str], object],
) -> Iterator[Recheck]:
    """Measure tests of all the groups together, and yield each group's results, gravest first."""
    chosen = {group.id: _choose_failures(group, bool(request.groups)) for group in groups}
    all_chosen = chain.from_iterable(chosen.values())
    commands = setup.make_commands(report.suites)
    measured: dict[tuple[SuiteKey, str], _MeasuredTest] = {}
    for test in _measure_tests(all_chosen, commands, setup.root, base_case, announce):
        measured[test.failure.suite_key, test.failure.id] = test
    wrong_operators = {
        test.note["operator"]
        for test in measured.values()
        if "operator" in test.note and test.note["verdict"] in ("wrong", "varies")
    }

    for group in groups:
        tests = [measured[failure.suite_key, failure.id] for failure in chosen[group.id]]
        unmeasured = len(group.failures) - len(tests)
        for verdict, alike in _split_by_verdict(tests):
            recheck = _make_recheck(replace(base_case, group=group), alike, request.scripts)
            if verdict == "rounding":
                notes = {test.failure.id: test.note for test in alike}
                advice, patch = format_tolerances(notes, wrong_operators)
                recheck = replace(recheck, advice=advice, patch=patch)
            if unmeasured and verdict != "not-run":
                remark = f"{unmeasured:,} more were not measured; --group {group.id} takes all."
                recheck = replace(recheck, detail=f"{recheck.detail} {remark}")
                # Once for each group is enough.
                unmeasured = 0
            yield recheck


def _choose_failures(group: Group, take_all: bool) -> Sequence[Failure]:
    """Prefer unexcused failures, and pick them at even steps, so that dtypes and shapes differ."""
    if take_all or len(group.failures) <= _MAX_TESTS_PER_GROUP:
        return group.failures
    failures = group.unexcused or group.failures
    step = math.ceil(len(failures) / _MAX_TESTS_PER_GROUP)
    return failures[::step]


def _measure_tests(
    failures: Iterable[Failure],
    commands: Commands,
    root: Path,
    case: ProbeCase,
    announce: Callable[[str], object],
) -> Iterator[_MeasuredTest]:
    # The tests of a file share a process, as imports are slow.
    batches: dict[PytestCall, list[Failure]] = defaultdict(list)
    for failure in failures:
        try:
            batches[_plan_file_call(failure, commands, root, case.target)].append(failure)
        except NotRunnableError as reason:
            yield _MeasuredTest(failure, {"verdict": "not-run", "error": str(reason), "advice": ""})

    for call, pending in batches.items():
        # After a crash, a new process takes the tests that are left.
        while pending:
            announce(f"accuracy: {format_count(len(pending), 'test')} of {pending[0].test.file}")
            attempt = case.runner.run(
                "accuracy",
                case.target,
                tests=[_get_name_in_file(failure) for failure in pending],
                folder=call.folder,
                first_on_path=call.first_on_path,
                environment=dict(call.environment),
                arguments=call.arguments,
            )
            notes = _read_test_notes(attempt, pending)
            for failure in pending:
                if failure.id in notes:
                    yield _MeasuredTest(failure, notes[failure.id], attempt)
            pending = [failure for failure in pending if failure.id not in notes]


def _plan_file_call(failure: Failure, commands: Commands, root: Path, target: Target) -> PytestCall:
    command = build_command([drop_sample_index(failure)], commands, root)
    call = plan_pytest_call(command, root, make_device_mask(target))
    *options, selector = call.arguments
    # With the file alone, one test that is gone does not keep the others from running.
    file = selector.partition("::")[0]
    return call._replace(arguments=(*options, file))


def _get_name_in_file(failure: Failure) -> str:
    return failure.id.partition("::")[2]


def _read_test_notes(attempt: ProbeAttempt, failures: Sequence[Failure]) -> dict[str, Note]:
    """Return a note for each test by its id, except for those that a crash kept from running."""
    notes: dict[str, Note] = {}
    unfinished = []
    for failure in failures:
        key = f"test {_get_name_in_file(failure)}"
        if key in attempt.notes:
            notes[failure.id] = attempt.notes[key]
        else:
            unfinished.append(failure)

    crashed = [f for f in unfinished if _get_name_in_file(f) == attempt.notes.get("running")]
    if crashed:
        error = attempt.error if "error" in attempt.notes else attempt.ending.describe()
        for failure in crashed:
            notes[failure.id] = {"verdict": "other-error", "error": error}
    else:
        for failure in unfinished:
            notes[failure.id] = {"verdict": "not-run", **_explain_not_run(attempt)}
    return notes


def _explain_not_run(attempt: ProbeAttempt) -> Note:
    notes = attempt.notes
    if "missing" in notes:
        return {"error": notes["missing"], "advice": notes["remedy"]}
    if "finished" in notes and "error" not in notes:
        return {"error": notes.get("uncollected", "pytest did not find it")}
    return {"error": f"the probe {attempt.summary}"}


def _split_by_verdict(tests: Iterable[_MeasuredTest]) -> Iterator[tuple[str, list[_MeasuredTest]]]:
    """Yield the tests that share a verdict and an outcome, gravest first."""
    alike: dict[tuple[int, str], list[_MeasuredTest]] = defaultdict(list)
    for test in tests:
        verdict = read_verdict(test.note)
        alike[_VERDICTS_GRAVEST_FIRST.index(verdict.name), verdict.outcome].append(test)
    for rank, outcome in sorted(alike):
        yield _VERDICTS_GRAVEST_FIRST[rank], alike[rank, outcome]


def _make_recheck(case: ProbeCase, tests: Sequence[_MeasuredTest], scripts: Path) -> Recheck:
    """Describe the first test and count the others. Save the script of each."""
    script_paths = {
        test.failure.id: _save_script(test, scripts) for test in tests if "script" in test.note
    }
    failure, note, attempt = tests[0]
    verdict = read_verdict(note)
    detail = f"{fit_on_line(failure.test.name or failure.id, 150)} {verdict.detail}"
    if len(tests) > 1:
        detail += f" The verdict is the same for {format_count(len(tests) - 1, 'more test')}."
    facts = {"verdict": verdict.name, "test": failure.id, **extract_facts(note)}
    advice = verdict.advice
    script = note.get("script", "")
    if script:
        facts["script"] = script_paths[failure.id]
        advice += f" {script_paths[failure.id]} shows it without the test."

    if attempt:
        case = replace(case, attempts=[attempt])
        if attempt.device == "CPU":
            case = replace(case, target=Target("cpu"))
    has_run = verdict.name != "not-run"
    # The process's output matters only where it says why the test did not run.
    result = CheckResult(verdict.outcome, detail, None if has_run else attempt, advice, facts)
    return replace(
        case.make_recheck("accuracy", result),
        execution="ran" if has_run else "nothing",
        tests=tuple(dict.fromkeys(test.failure.id for test in tests)),
        script=script,
    )


def _save_script(test: _MeasuredTest, folder: Path) -> str:
    """Write the script that shows a wrong result, with its inputs, and return its path."""
    failure = test.failure
    # Without `test_`, so that pytest leaves it alone.
    name = re.sub(r"\W+", "_", failure.test.name.removeprefix("test_"), flags=re.ASCII)[-100:]
    # Other files and GPUs have tests of the same name.
    checksum = zlib.crc32(repr((failure.id, failure.suite_key)).encode())
    path = folder / f"{name}_{checksum:08x}.py"
    write_text(path, test.note["script"])
    try:
        if "inputs" in test.note:
            shutil.move(test.note["inputs"], path.with_suffix(".pt"))
    except OSError as error:
        raise XputriageError(
            f"{folder}: cannot be written ({error.strerror}). Give --scripts another folder."
        ) from error
    return str(path)


class _OverrideKey(NamedTuple):
    """The names by which a tolerance override finds its tests."""

    operator: str
    test_class: str
    function: str
    device_type: str


def format_tolerances(
    notes: Mapping[str, Note], wrong_operators: Collection[str]
) -> tuple[str, str]:
    """Return advice on where the tolerances of these tests go, and their code to paste.

    The wrong operators get none: an entry covers all variants, and would hide the bug.
    """
    overrides: dict[_OverrideKey, list[Note]] = defaultdict(list)
    in_xpu_table: dict[_OverrideKey, list[Note]] = defaultdict(list)
    lines = []
    for test_id, note in notes.items():
        if note["operator"] in wrong_operators:
            continue
        if "class" not in note:
            lines.append(f"{_format_tolerance(note['atol'], note['rtol'])}  # {test_id}")
            continue
        key = _OverrideKey(note["operator"], note["class"], note["function"], note["device_type"])
        if "xpu_table" in note:
            in_xpu_table[key].append(note)
        else:
            overrides[key].append(note)

    places = []
    if lines:
        places.append("in the test's own comparison")
    if in_xpu_table:
        places.append("in _xpu_tolerance_override, in test/xpu/xpu_test_utils.py")
        lines += _format_xpu_overrides(in_xpu_table)
    if overrides:
        places.append("last among the decorators of the operator's OpInfo")
        lines += _format_decorators(overrides)
    if not places:
        return "Another test shows that this operator is wrong. Mend that first.", ""
    return f"Put this tolerance {', or '.join(places)}:", "\n".join(lines)


def _format_xpu_overrides(overrides: Mapping[_OverrideKey, Sequence[Note]]) -> Iterator[str]:
    for operator in dict.fromkeys(key.operator for key in overrides):
        own = {key: notes for key, notes in overrides.items() if key.operator == operator}
        if any(operator in notes[0]["xpu_table"] for notes in own.values()):
            yield f'# Merge this into the table\'s "{operator}": a second key would replace it.'
        yield f'"{operator}": {{'
        for key, notes in own.items():
            yield f'    ("{key.test_class}", "{key.function}"): {{'
            yield from _format_dtype_entries(notes, indent=8)
            yield "    },"
        yield "},"


def _format_decorators(overrides: Mapping[_OverrideKey, Sequence[Note]]) -> Iterator[str]:
    has_several_operators = len({key.operator for key in overrides}) > 1
    for key, notes in overrides.items():
        opening = "DecorateInfo(toleranceOverride({"
        if has_several_operators:
            opening += f"  # {key.operator}"
        yield opening
        yield from _format_dtype_entries(notes, indent=4)
        yield f'}}), "{key.test_class}", "{key.function}", device_type="{key.device_type}"),'


def _format_dtype_entries(notes: Sequence[Note], indent: int) -> Iterator[str]:
    """Yield a line for each dtype. Variants of an operator share it, so it must suit them all."""
    for dtype in dict.fromkeys(note["dtype"] for note in notes):
        atol = max(note["atol"] for note in notes if note["dtype"] == dtype)
        rtol = max(note["rtol"] for note in notes if note["dtype"] == dtype)
        yield f"{' ' * indent}torch.{dtype}: tol({_format_tolerance(atol, rtol)}),"


def _format_tolerance(atol: float, rtol: float) -> str:
    return f"atol={atol:g}, rtol={rtol:g}"
