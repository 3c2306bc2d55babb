"""Loads YAML strictly, keeping line numbers for error messages."""

from collections.abc import Collection
from pathlib import Path
from typing import Any

from xputriage.errors import XputriageError
from xputriage.util.files import read_text
from xputriage.util.text import suggest


class Section(dict[str, Any]):
    """A YAML mapping that knows where it and each of its keys stand.

    A key that came through a merge key (`<<: *anchor`) has the line on which it is written.
    """

    source: str
    line: int
    key_lines: dict[str, int]
    # It comes with xputriage and is tested with it, so costly checks may be left out.
    is_trusted: bool

    def locate(self, key: str = "") -> str:
        """Return `file:line` of a key, or of the mapping if it has no such key."""
        return f"{self.source}:{self.key_lines.get(key, self.line)}"

    def error(self, key: str, message: str) -> XputriageError:
        """Return an error that points at a key."""
        return XputriageError(f"{self.locate(key)}: {message}")

    def allow_only(self, allowed: Collection[str]) -> None:
        """Raise an error for the first key that is not allowed."""
        for key in self:
            if key not in allowed:
                fix = suggest(key, allowed, f"Use: {', '.join(allowed)}.")
                raise self.error(key, f"unknown key '{key}'. {fix}")

    def get_text(self, key: str, default: str | None = None) -> str:
        """Return a string; without a default the key is required."""
        value = self.get(key, default)
        if isinstance(value, str):
            return value
        if key in self:
            raise self.error(key, f"'{key}' must be text; put it in quotes.")
        raise self.error(key, f"'{key}' is missing; add it.")

    def get_texts(self, key: str) -> tuple[str, ...]:
        """Return a list of strings, which may be written as one string or left out."""
        values = self.get(key)
        if values is None:
            return ()
        if not isinstance(values, list):
            values = [values]
        if not all(isinstance(value, str) for value in values):
            raise self.error(key, f"'{key}' must be text or a list of texts; put each in quotes.")
        return tuple(values)

    def get_flag(self, key: str, default: bool = False) -> bool:
        """Return a boolean."""
        value = self.get(key, default)
        if not isinstance(value, bool):
            raise self.error(key, f"'{key}' must be true or false.")
        return value


def load_yaml(path: Path) -> Any:
    """Parse a file. Every mapping in it is a `Section`."""
    return parse_yaml(read_text(path), str(path))


def parse_yaml(text: str, source: str, is_trusted: bool = False) -> Any:
    """Parse one document. Every mapping in it is a `Section`."""
    from xputriage.util.yamlloader import parse_document

    return parse_document(text, source, is_trusted)
