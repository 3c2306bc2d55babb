"""`xputriage.triage`: the `triage` command as a function."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from xputriage.errors import XputriageError
from xputriage.model.report import Report
from xputriage.options import Options, Shell, build_options, load_options
from xputriage.pipeline import run_triage
from xputriage.util.addresses import Location, Server, parse_location

_Path = str | Path


def triage(
    *paths: _Path,
    rules: _Path | Iterable[_Path] = (),
    root: _Path | None = None,
    device: str | None = None,
    versions: Mapping[str, str] | None = None,
    project: str | None = None,
    shell: Shell | None = None,
    known: _Path | Iterable[_Path] = (),
    known_issues: str | Iterable[str] = (),
    baseline: _Path | Iterable[_Path] = (),
    compare: _Path | Iterable[_Path] = (),
    reference: _Path | Iterable[_Path] = (),
    expect_tests: int | Mapping[str, int] | None = None,
    max_shrink: float | None = None,
    step_outcome: str | int | Iterable[str | int] = (),
    history: _Path | None = None,
    history_project: str | None = None,
    branch: str | None = None,
    base_branch: str | None = None,
    commit: str | None = None,
    config: _Path | None = None,
) -> Report:
    """Read a run and return its report. Settings are read only from a `config` that is given.

    Missing data is in `Report.problems`. A wrong path, rule or option raises `XputriageError`.
    """
    given = {
        "rules": _paths(rules),
        "root": None if root is None else _path(root),
        "device": device,
        "versions": _assignments(versions or {}),
        "project": project,
        "shell": shell,
        "known": _paths(known),
        "known_issues": (known_issues,) if isinstance(known_issues, str) else tuple(known_issues),
        "baseline": _paths(baseline),
        "compare": _paths(compare),
        "reference": _paths(reference),
        "expect_tests": (
            (str(expect_tests),)
            if isinstance(expect_tests, int)
            else _assignments(expect_tests or {})
        ),
        "max_shrink": max_shrink,
        "step_outcome": _outcomes(step_outcome),
        "history": None if history is None else _location(history),
        "history_project": history_project,
        "branch": branch,
        "base_branch": base_branch,
        "commit": commit,
    }
    return run_triage(paths, load_options(Path(config), **given) if config else _options(given))


def _options(given: Mapping[str, Any]) -> Options:
    return build_options({name: value for name, value in given.items() if value is not None})


def _paths(value: _Path | Iterable[_Path]) -> tuple[Path, ...]:
    return (_path(value),) if isinstance(value, str | Path) else tuple(map(_path, value))


def _path(value: _Path) -> Path:
    if not str(value).strip():
        raise XputriageError("A path is empty. Give it a value, or leave the argument out.")
    return Path(value)


def _outcomes(value: str | int | Iterable[str | int]) -> tuple[str, ...]:
    return (str(value),) if isinstance(value, str | int) else tuple(map(str, value))


def _location(value: _Path) -> Location:
    location = parse_location(value)
    return location if isinstance(location, Server) else _path(value)


def _assignments(values: Mapping[str, object]) -> tuple[str, ...]:
    return tuple(f"{name}={value}" for name, value in values.items())
