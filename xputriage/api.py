"""`xputriage.triage`: the `triage` command as a function."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from xputriage.model.report import Report
from xputriage.pipeline import run_triage
from xputriage.settings import Options, Shell, load_options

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
    expect_tests: int | Mapping[str, int] | None = None,
    max_shrink: float | None = None,
    history: _Path | None = None,
    commit: str | None = None,
    config: _Path | None = None,
) -> Report:
    """Read a run and return its report. Settings are read only from a `config` that is given.

    Missing data is in `Report.problems`. A wrong path, rule or option raises `XputriageError`.
    """
    given = {
        "rules": _paths(rules),
        "root": Path(root) if root else None,
        "device": device,
        "versions": _assignments(versions or {}),
        "project": project,
        "shell": shell,
        "known": _paths(known),
        "known_issues": (known_issues,) if isinstance(known_issues, str) else tuple(known_issues),
        "baseline": _paths(baseline),
        "expect_tests": (
            (str(expect_tests),)
            if isinstance(expect_tests, int)
            else _assignments(expect_tests or {})
        ),
        "max_shrink": max_shrink,
        "history": Path(history) if history else None,
        "commit": commit,
    }
    return run_triage(paths, load_options(Path(config), **given) if config else _options(given))


def _options(given: Mapping[str, Any]) -> Options:
    return Options(**{name: value for name, value in given.items() if value is not None})


def _paths(value: _Path | Iterable[_Path]) -> tuple[Path, ...]:
    return (Path(value),) if isinstance(value, str | Path) else tuple(map(Path, value))


def _assignments(values: Mapping[str, object]) -> tuple[str, ...]:
    return tuple(f"{name}={value}" for name, value in values.items())
