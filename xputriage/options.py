"""The options of a triage, and `xputriage.yaml`, which can hold them."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal, get_args

from xputriage.errors import XputriageError
from xputriage.util.addresses import Location, Server, parse_location
from xputriage.util.yamlfile import Section, load_yaml

SETTINGS_FILE = "xputriage.yaml"
# A version with this ending is the commit of the repository that the rest names.
COMMIT_SUFFIX = "_commit"
Shell = Literal["posix", "powershell"]
SHELLS: tuple[Shell, ...] = get_args(Shell)


@dataclass(frozen=True)
class Options:
    """What the user said, on the command line or in a file."""

    rules: tuple[Path, ...] = ()
    root: Path | None = None
    # The device on which the tests ran; it overrides `gpu.txt`.
    device: str = ""
    # `NAME=VALUE` each; they override the version files.
    versions: tuple[str, ...] = ()
    project: str = ""
    # None means this machine's.
    shell: Shell | None = None
    known: tuple[Path, ...] = ()
    # `OWNER/NAME:LABEL` or `OWNER/NAME#NUMBER` each.
    known_issues: tuple[str, ...] = ()
    baseline: tuple[Path, ...] = ()
    # Like a baseline, but it excuses nothing.
    compare: tuple[Path, ...] = ()
    # A CUDA or CPU run of the same tests. It excuses nothing either.
    reference: tuple[Path, ...] = ()
    # `N` or `SUITE=N` each.
    expect_tests: tuple[str, ...] = ()
    # By how many percent a suite may shrink; None if the user has not said.
    max_shrink: float | None = None
    # How each test step ended: GitHub's word, or an exit status. It is of one run, so no setting.
    step_outcome: tuple[str, ...] = ()
    history: Location | None = None
    # Under what the history keeps the run. Each comes from GitHub Actions or git where it is empty.
    history_project: str = ""
    branch: str = ""
    base_branch: str = ""
    commit: str = ""
    gate: bool = False
    # Project conventions, in the form of `projects/builtin.yaml`.
    projects: tuple[Section, ...] = ()

    def __post_init__(self) -> None:
        if self.history is not None:
            object.__setattr__(self, "history", parse_location(self.history))
        if self.baseline and self.compare:
            raise XputriageError(
                "--baseline excuses an earlier run's failures and --compare does not. Give one."
            )


def is_commit(version: str) -> bool:
    return version == "commit" or version.endswith(COMMIT_SUFFIX)


def _path(settings: Section, value: str) -> Path:
    # A settings file is shared between Linux and Windows runners, so either slash separates.
    return Path(settings.source).parent / Path(value.replace("\\", "/")).expanduser()


def _one_path(settings: Section, key: str) -> Path:
    return _path(settings, settings.text(key))


def _location(settings: Section, key: str) -> Location:
    location = parse_location(settings.text(key))
    return location if isinstance(location, Server) else _one_path(settings, key)


def _paths(settings: Section, key: str) -> tuple[Path, ...]:
    return tuple(_path(settings, value) for value in settings.texts(key))


def _assignments(settings: Section, key: str) -> tuple[str, ...]:
    value = settings[key]
    if isinstance(value, Section):
        if any(isinstance(item, float) for item in value.values()):
            raise settings.error(key, "YAML reads 2.10 as 2.1. Put such values in quotes.")
        return tuple(f"{name}={item}" for name, item in value.items())
    return tuple(map(str, value if isinstance(value, list) else [value]))


def _percent(settings: Section, key: str) -> float:
    value = settings[key]
    if isinstance(value, bool) or not isinstance(value, int | float) or not 0 <= value <= 100:
        raise settings.error(key, f"'{key}' must be a number from 0 to 100.")
    return float(value)


def _shell(settings: Section, key: str) -> str:
    if settings[key] not in SHELLS:
        raise settings.error(key, f"'{key}' must be {' or '.join(SHELLS)}.")
    return settings.text(key)


def _sections(settings: Section, key: str) -> tuple[Section, ...]:
    value = settings[key]
    if not isinstance(value, list) or not all(isinstance(item, Section) for item in value):
        raise settings.error(key, f"'{key}' must be a list; start each entry with '- name:'.")
    return tuple(value)


_READERS: dict[str, Callable[[Section, str], Any]] = {
    "rules": _paths,
    "root": _one_path,
    "device": Section.text,
    "versions": _assignments,
    "project": Section.text,
    "shell": _shell,
    "known": _paths,
    "known_issues": Section.texts,
    "baseline": _paths,
    "compare": _paths,
    "reference": _paths,
    "expect_tests": _assignments,
    "max_shrink": _percent,
    "history": _location,
    "history_project": Section.text,
    "branch": Section.text,
    "base_branch": Section.text,
    "commit": Section.texts,
    "gate": Section.flag,
    "projects": _sections,
}


def load_options(config: Path | None = None, **given: Any) -> Options:
    """Read `config`, or the current folder's settings file. Options that are given win."""
    if config is None and Path(SETTINGS_FILE).is_file():
        config = Path(SETTINGS_FILE)
    settings = load_yaml(config) if config else None
    values: dict[str, Any] = {}
    if settings is not None:
        if not isinstance(settings, Section):
            raise XputriageError(f"{config}:1: not a list of settings. Write 'key: value' lines.")
        settings.allow_only(_READERS)
        for key, value in settings.items():
            items = value if isinstance(value, list) else [value]
            if any(item is None or not str(item).strip() for item in items):
                raise settings.error(key, f"'{key}' is empty. Give it a value or remove it.")
            values[key] = _READERS[key](settings, key)
    if given.get("baseline") or given.get("compare"):
        values.update(baseline=(), compare=())
    values.update((key, value) for key, value in given.items() if value not in (None, ()))
    return build_options(values)


def build_options(values: dict[str, Any]) -> Options:
    """A commit `NAME=SHA` is recorded as a version, and a bare one is the run's own."""
    own, given, versions = "", values.get("commit", ()), values.get("versions", ())
    for text in (given,) if isinstance(given, str) else given:
        name, equals, commit = (part.strip() for part in text.partition("="))
        if not equals:
            own = text
        elif name and commit:
            versions = (*versions, f"{name}{COMMIT_SUFFIX}={commit}")
        else:
            raise XputriageError(f"'{text}' is no commit. Write SHA or NAME=SHA: pytorch=4f2a9c0.")
    return replace(Options(**values), commit=own, versions=versions)
