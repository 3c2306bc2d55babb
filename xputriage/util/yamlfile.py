"""Loads YAML strictly, keeping line numbers for error messages."""

from collections.abc import Collection
from pathlib import Path
from typing import Any

import yaml

from xputriage.errors import XputriageError
from xputriage.util.files import read_text
from xputriage.util.text import suggest

_BaseLoader: Any = getattr(yaml, "CSafeLoader", yaml.SafeLoader)


class Section(dict[str, Any]):
    """A YAML mapping that knows where it and each of its keys stand."""

    source: str
    line: int
    key_lines: dict[str, int]

    def where(self, key: str = "") -> str:
        return f"{self.source}:{self.key_lines.get(key, self.line)}"

    def error(self, key: str, message: str) -> XputriageError:
        return XputriageError(f"{self.where(key)}: {message}")

    def allow_only(self, allowed: Collection[str]) -> None:
        for key in self:
            if key not in allowed:
                fix = suggest(key, allowed, f"Use: {', '.join(allowed)}.")
                raise self.error(key, f"unknown key '{key}'. {fix}")

    def text(self, key: str, default: str | None = None) -> str:
        """Return a string; without a default the key is required."""
        value = self.get(key, default)
        if not isinstance(value, str):
            cause = "must be text; put it in quotes" if key in self else "is missing; add it"
            raise self.error(key, f"'{key}' {cause}.")
        return value

    def texts(self, key: str) -> tuple[str, ...]:
        """Return a list of strings, which may be written as one string or left out."""
        if (value := self.get(key)) is None:
            return ()
        values = value if isinstance(value, list) else [value]
        if not all(isinstance(item, str) for item in values):
            raise self.error(key, f"'{key}' must be text or a list of texts; put each in quotes.")
        return tuple(values)

    def flag(self, key: str, default: bool = False) -> bool:
        value = self.get(key, default)
        if not isinstance(value, bool):
            raise self.error(key, f"'{key}' must be true or false.")
        return value


class _Loader(_BaseLoader):  # type: ignore[misc]
    source: str


def _construct_section(loader: _Loader, node: yaml.MappingNode) -> Section:
    section = Section()
    section.source, section.line, section.key_lines = loader.source, node.start_mark.line + 1, {}
    for key_node, value_node in node.value:
        key, line = str(loader.construct_object(key_node)), key_node.start_mark.line + 1
        if key in section:
            raise XputriageError(f"{loader.source}:{line}: '{key}' is given twice. Remove one.")
        section[key] = loader.construct_object(value_node, deep=True)
        section.key_lines[key] = line
    return section


_Loader.add_constructor("tag:yaml.org,2002:map", _construct_section)


def parse_yaml(text: str, source: str) -> Any:
    """Parse one document. Every mapping in it is a `Section`."""
    try:
        loader = _Loader(text)
        loader.source = source
        return loader.get_single_data()
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        mark = getattr(error, "problem_mark", None)
        place = f"{source}:{mark.line + 1}" if mark else source
        cause = getattr(error, "problem", None) or str(error).splitlines()[0]
        raise XputriageError(
            f"{place}: not valid YAML ({cause}). Indent with spaces, and put patterns and "
            "Windows paths in single quotes."
        ) from error


def load_yaml(path: Path) -> Any:
    return parse_yaml(read_text(path), str(path))
