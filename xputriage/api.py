"""`xputriage.triage`: the `triage` command as a function."""

from collections.abc import Iterable, Mapping
from pathlib import Path

from xputriage.model.report import Report
from xputriage.options import OPTION_SPECS, build_options
from xputriage.pipeline import run_triage

KeywordValue = str | Path | float | Iterable[str | Path | int] | Mapping[str, str | int] | None


def triage(*paths: str | Path, config: str | Path | None = None, **options: KeywordValue) -> Report:
    """Read a run and return its report. Settings are read only from a `config` that is given.

    A path may be the address of a run, a job or a pull request on GitHub.

    `options` are `step_outcome` and the settings other than `gate` and `projects`, such as
    `root="pytorch"`, `known=["skips.txt"]` or `versions={"driver": "1146"}`. Any other keyword
    raises `TypeError`.

    Missing data is in `Report.problems`. A wrong path, rule or option raises `XputriageError`.
    """
    given = {}
    for name, value in options.items():
        spec = OPTION_SPECS.get(name)
        if spec is None or not spec.is_keyword:
            raise TypeError(f"triage() got an unexpected keyword argument '{name}'")
        if value is not None:
            given[name] = spec.kind.convert_keyword(value)
    settings_file = None
    if config:
        settings_file = Path(config)
    return run_triage(paths, build_options(given, settings_file))
