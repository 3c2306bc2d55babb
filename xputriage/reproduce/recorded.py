"""Makes a command of what a journal or a saved report says of a session. None of it is trusted."""

from collections.abc import Sequence
from pathlib import Path

from xputriage.model.results import RecordedCommand
from xputriage.projects.checkout import find_source
from xputriage.projects.conventions import PYTEST_PROGRAMS
from xputriage.recorder.repeatable import (
    is_checkout_folder,
    is_repeatable_option,
    is_repeatable_variable,
)
from xputriage.reproduce.shells import Invocation

# Far more than a session has. Each failure's line repeats them.
_MAX_SETTINGS = 60


def build_recorded_invocation(command: RecordedCommand, root: Path) -> Invocation | None:
    """Return the part of a command that is safe to repeat, or None if it is not of the checkout."""
    folder = command.folder
    is_inside = is_checkout_folder(folder) and is_checkout_folder(command.rootdir)
    if not is_inside or command.program not in PYTEST_PROGRAMS:
        return None
    python_path = tuple(
        entry
        for entry in command.python_path[:_MAX_SETTINGS]
        if entry and is_checkout_folder(entry, folder)
    )
    plugin_folders = [command.rootdir, folder, *(str(Path(folder, each)) for each in python_path)]
    program, *arguments = command.program.split()
    for words in command.options[:_MAX_SETTINGS]:
        if len(words) > _MAX_SETTINGS or not is_repeatable_option(words, folder):
            continue
        if words[0] != "-p" or _is_own_plugin(words[1], plugin_folders, root):
            arguments += words
    environment = {
        name: value
        for name, value in sorted(command.variables.items())[:_MAX_SETTINGS]
        if is_repeatable_variable(name, value, folder)
    }
    return Invocation(folder, environment, tuple(arguments), program, python_path, command.rootdir)


def _is_own_plugin(name: str, folders: Sequence[str], root: Path) -> bool:
    """Return whether `-p name` loads nothing, or a module of the checkout."""
    if name.startswith("no:"):
        return True
    module = name.replace(".", "/")
    return any(
        find_source(root, str(Path(folder, file)))
        for folder in folders
        for file in (f"{module}.py", f"{module}/__init__.py")
    )
