"""The errors that users see, and the exit statuses."""

from enum import IntEnum


class ExitStatus(IntEnum):
    """How a command ended. docs/reference/commands.md explains each status."""

    OK = 0
    NEW_FAILURES = 1
    USAGE = 2
    INCOMPLETE = 3
    INTERNAL = 70
    INTERRUPTED = 130
    CLOSED_PIPE = 141


class XputriageError(Exception):
    """A problem that the user can fix. The message names the file, the cause and the fix."""
