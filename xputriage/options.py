"""The options of a triage, in one table behind the command line, `xputriage.yaml` and the API.

To add an option, add a field to `Options`, and run `python docs/make_reference.py`.
"""

# `_option` returns a `field()`, which ruff cannot see.
# ruff: noqa: RUF009

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any, Literal, NamedTuple, get_args

from xputriage.errors import XputriageError
from xputriage.util.addresses import Location, Server, parse_location, restore_link
from xputriage.util.yamlfile import Section, load_yaml

SETTINGS_FILE = "xputriage.yaml"
# A version whose name has this ending is the commit of the repository that the rest names.
COMMIT_SUFFIX = "_commit"
Shell = Literal["posix", "powershell"]
SHELLS: tuple[Shell, ...] = get_args(Shell)

# A command takes the options of whole groups.
OptionGroup = Literal["input", "environment", "known", "baseline", "gate", "history", "step"]
ArgumentType = Literal["text", "path", "percent", "shell", "flag"]


class ValueKind(NamedTuple):
    """A kind of value, and how the command line, the settings file and the API each give it."""

    default: object
    argument_type: ArgumentType
    read_setting: Callable[[Section, str], object]
    convert_keyword: Callable[[Any], object] = lambda value: value
    is_repeatable: bool = False


class OptionSpec(NamedTuple):
    """One entry of the table."""

    kind: ValueKind
    # None keeps the option off the command line.
    group: OptionGroup | None
    help: str
    metavar: str | None = None
    # Only where the flag does not follow from the field's name.
    flag: str | None = None
    is_setting: bool = True
    is_keyword: bool = True


def _option(kind: ValueKind, group: OptionGroup | None, help: str, **details: Any) -> Any:
    return field(default=kind.default, metadata={"spec": OptionSpec(kind, group, help, **details)})


def _resolve_path(settings: Section, text: str) -> Path:
    if restore_link(text):
        return Path(text)
    # A settings file is shared between Linux and Windows runners, so either slash separates.
    return Path(settings.source).parent / Path(text.replace("\\", "/")).expanduser()


def _read_path(settings: Section, key: str) -> Path:
    return _resolve_path(settings, settings.get_text(key))


def _read_paths(settings: Section, key: str) -> tuple[Path, ...]:
    return tuple(_resolve_path(settings, text) for text in settings.get_texts(key))


def _read_location(settings: Section, key: str) -> Location:
    location = parse_location(settings.get_text(key))
    if isinstance(location, Server):
        return location
    return _read_path(settings, key)


def _read_assignments(settings: Section, key: str) -> tuple[str, ...]:
    value = settings[key]
    if isinstance(value, Section) and any(isinstance(item, float) for item in value.values()):
        raise settings.error(key, "YAML reads 2.10 as 2.1. Put such values in quotes.")
    return _convert_assignments(value)


def _read_percent(settings: Section, key: str) -> float:
    value = settings[key]
    is_number = isinstance(value, int | float) and not isinstance(value, bool)
    if not is_number or not 0 <= value <= 100:
        raise settings.error(key, f"'{key}' must be a number from 0 to 100.")
    return float(value)


def _read_shell(settings: Section, key: str) -> str:
    if settings[key] not in SHELLS:
        raise settings.error(key, f"'{key}' must be {' or '.join(SHELLS)}.")
    return settings.get_text(key)


def _read_sections(settings: Section, key: str) -> tuple[Section, ...]:
    value = settings[key]
    if not isinstance(value, list) or not all(isinstance(item, Section) for item in value):
        raise settings.error(key, f"'{key}' must be a list; start each entry with '- name:'.")
    return tuple(value)


def _list_items(value: Any) -> list[Any]:
    """Return the items of a value that may be one item or several."""
    if isinstance(value, Iterable) and not isinstance(value, str | Mapping):
        return list(value)
    return [value]


def _convert_path(value: str | Path) -> Path:
    if not str(value).strip():
        raise XputriageError("A path is empty. Give it a value, or leave the argument out.")
    return Path(value)


def _convert_paths(value: object) -> tuple[Path, ...]:
    return tuple(_convert_path(item) for item in _list_items(value))


def _convert_location(value: str | Path) -> Location:
    location = parse_location(value)
    if isinstance(location, Server):
        return location
    return _convert_path(value)


def _convert_texts(value: object) -> tuple[str, ...]:
    return tuple(str(item) for item in _list_items(value))


def _convert_assignments(value: object) -> tuple[str, ...]:
    if isinstance(value, Mapping):
        return tuple(f"{name}={item}" for name, item in value.items())
    return _convert_texts(value)


_TEXT = ValueKind("", "text", Section.get_text)
_TEXTS = ValueKind((), "text", Section.get_texts, _convert_texts, is_repeatable=True)
_PATH = ValueKind(None, "path", _read_path, _convert_path)
_PATHS = ValueKind((), "path", _read_paths, _convert_paths, is_repeatable=True)
# A file, or a database server's address.
_LOCATION = ValueKind(None, "text", _read_location, _convert_location)
# `NAME=VALUE` each. The settings file and the API take a mapping.
_ASSIGNMENTS = ValueKind((), "text", _read_assignments, _convert_assignments, is_repeatable=True)
# Several may be given. `build_options` keeps one, and makes versions of the others.
_COMMITS = _TEXTS._replace(default="")
_PERCENT = ValueKind(None, "percent", _read_percent)
_SHELL = ValueKind(None, "shell", _read_shell)
_FLAG = ValueKind(False, "flag", Section.get_flag)
_SECTIONS = ValueKind((), "text", _read_sections)


@dataclass(frozen=True)
class Options:
    """What the user asked for. A field's name is also its settings key and its API keyword."""

    rules: tuple[Path, ...] = _option(
        _PATHS, "input", "Add or override rules from this file or folder."
    )
    root: Path | None = _option(
        _PATH,
        "input",
        "Use this checkout of the tested project; commands run from it.",
        metavar="DIR",
    )
    # It overrides `gpu.txt`.
    device: str = _option(_TEXT, "input", "Name the device on which the tests ran.", metavar="NAME")
    # They override the version files.
    versions: tuple[str, ...] = _option(
        _ASSIGNMENTS,
        "environment",
        "Record a version that the run used, such as driver=1146.",
        metavar="NAME=VALUE",
        flag="--set-version",
    )
    project: str = _option(
        _TEXT, "input", "Use this project's conventions. [default: detected]", metavar="NAME"
    )
    shell: Shell | None = _option(
        _SHELL, "environment", "Quote commands for this shell. [default: this system's]"
    )
    known: tuple[Path, ...] = _option(
        _PATHS,
        "known",
        "Read known failures from a Cases: block, skip list, accuracy table or YAML.",
    )
    known_issues: tuple[str, ...] = _option(
        _TEXTS,
        "known",
        "Read known failures from open GitHub issues with this label, or from OWNER/NAME#NUMBER.",
        metavar="OWNER/NAME:LABEL",
    )
    baseline: tuple[Path, ...] = _option(
        _PATHS, "baseline", "Compare with an earlier run, and excuse the failures that it shares."
    )
    compare: tuple[Path, ...] = _option(
        _PATHS, "baseline", "Compare with an earlier run, and excuse nothing."
    )
    reference: tuple[Path, ...] = _option(
        _PATHS, "gate", "Say which causes also fail in this CUDA or CPU run."
    )
    # It describes one run, so it is no setting.
    good: str = _option(
        _TEXT,
        "gate",
        "Name a commit of --root where the tests passed, to get suspect commits.",
        metavar="REV",
        is_setting=False,
    )
    expect_tests: tuple[str, ...] = _option(
        _ASSIGNMENTS,
        "gate",
        "Expect this many tests in the run, or in one suite.",
        metavar="[SUITE=]N",
    )
    max_shrink: float | None = _option(
        _PERCENT,
        "gate",
        "Let a suite fall this far below its expected size. [default: 5]",
        metavar="PERCENT",
    )
    # It describes one run, so it is no setting.
    step_outcome: tuple[str, ...] = _option(
        _TEXTS,
        "step",
        "Say how the test step ended: success, failure, cancelled, skipped or its exit status.",
        metavar="OUTCOME",
        is_setting=False,
    )
    history: Location | None = _option(
        _LOCATION, "history", "Record the run in this file, or at postgresql://...", metavar="DB"
    )
    history_project: str = _option(
        _TEXT, "history", "Use this project's history. [default: the repository]", metavar="NAME"
    )
    branch: str = _option(
        _TEXT,
        "history",
        "Name the tested branch. [default: from GitHub Actions or git]",
        metavar="NAME",
    )
    base_branch: str = _option(
        _TEXT,
        "history",
        "Compare with this branch's history, without adding to it.",
        metavar="NAME",
    )
    commit: str = _option(
        _COMMITS,
        "history",
        "Name the tested commit, or one for each repository.",
        metavar="[NAME=]SHA",
    )
    gate: bool = _option(
        _FLAG, "gate", "Exit 1 on new failures, and 3 if results are missing.", is_keyword=False
    )
    # In the form of `projects/builtin.yaml`.
    projects: tuple[Section, ...] = _option(
        _SECTIONS, None, "Add conventions for projects of your own.", is_keyword=False
    )

    def __post_init__(self) -> None:
        if self.history is not None:
            object.__setattr__(self, "history", parse_location(self.history))
        if self.baseline and self.compare:
            raise XputriageError(
                "--baseline excuses an earlier run's failures and --compare does not. Give one."
            )


OPTION_SPECS: dict[str, OptionSpec] = {
    option.name: option.metadata["spec"] for option in fields(Options)
}


def is_commit(version: str) -> bool:
    """Return whether the version of this name is a repository's commit."""
    return version == "commit" or version.endswith(COMMIT_SUFFIX)


def load_options(config: Path | None = None, **given: Any) -> Options:
    """Return a command's options, with the settings of `config` or else of the current folder."""
    if config is None and Path(SETTINGS_FILE).is_file():
        config = Path(SETTINGS_FILE)
    return build_options(given, config)


def build_options(given: Mapping[str, Any], config: Path | None) -> Options:
    """Return the settings of `config`, overridden by each `given` value that is not None or ()."""
    values = {}
    if config is not None:
        values = _read_settings(config)
    if given.get("baseline") or given.get("compare"):
        # Only one of the two is allowed, so either one overrides both settings.
        values.update(baseline=(), compare=())
    for name, value in given.items():
        if value not in (None, ()):
            values[name] = value
    commit, commit_versions = _parse_commits(values.get("commit", ()))
    values["commit"] = commit
    values["versions"] = (*values.get("versions", ()), *commit_versions)
    return Options(**values)


def _read_settings(config: Path) -> dict[str, Any]:
    settings = load_yaml(config)
    if settings is None:
        return {}
    if not isinstance(settings, Section):
        raise XputriageError(f"{config}:1: not a list of settings. Write 'key: value' lines.")
    settings.allow_only([name for name, spec in OPTION_SPECS.items() if spec.is_setting])
    values = {}
    for key, value in settings.items():
        if any(item is None or not str(item).strip() for item in _list_items(value)):
            raise settings.error(key, f"'{key}' is empty. Give it a value or remove it.")
        values[key] = OPTION_SPECS[key].kind.read_setting(settings, key)
    return values


def _parse_commits(texts: Iterable[str]) -> tuple[str, list[str]]:
    """Return the run's own commit, which is a bare SHA, and a version for each `NAME=SHA`."""
    run_commit = ""
    versions = []
    for text in texts:
        if "=" not in text:
            run_commit = text
            continue
        name, commit = (part.strip() for part in text.split("=", 1))
        if not name or not commit:
            raise XputriageError(f"'{text}' is no commit. Write SHA or NAME=SHA: pytorch=4f2a9c0.")
        versions.append(f"{name}{COMMIT_SUFFIX}={commit}")
    return run_commit, versions
