"""PyYAML's part in `yamlfile`. It is imported on first use, since most runs parse no YAML."""

from typing import Any

import yaml

from xputriage.errors import XputriageError
from xputriage.util.yamlfile import Section

# libyaml is many times quicker, but PyYAML can be built without it.
_BaseLoader: Any = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_MAPPING_TAG = "tag:yaml.org,2002:map"
_TEXT_TAG = "tag:yaml.org,2002:str"
_MERGE_TAG = "tag:yaml.org,2002:merge"


def parse_document(text: str, source: str, is_trusted: bool) -> Any:
    """Parse YAML, and turn its mistakes into errors for the user."""
    try:
        return _Loader(text, source, is_trusted).get_single_data()
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        place = source
        mark = getattr(error, "problem_mark", None)
        if mark:
            place += f":{mark.line + 1}"
        reason = getattr(error, "problem", None) or str(error).splitlines()[0]
        raise XputriageError(
            f"{place}: not valid YAML ({reason}). Indent with spaces, and put patterns and "
            "Windows paths in single quotes."
        ) from error


class _Loader(_BaseLoader):  # type: ignore[misc]
    """PyYAML's safe loader, which by itself forgets lines and lets a repeated key win."""

    def __init__(self, text: str, source: str, is_trusted: bool) -> None:
        super().__init__(text)
        self._source = source
        self._is_trusted = is_trusted

    def construct_object(self, node: yaml.Node, deep: bool = False) -> Any:
        # Most nodes are text, for which PyYAML's own way takes ten times as long.
        if node.tag == _TEXT_TAG and isinstance(node, yaml.ScalarNode):
            return node.value
        return super().construct_object(node, deep)

    def construct_section(self, node: yaml.MappingNode) -> Section:
        section = Section()
        section.source = self._source
        section.line = node.start_mark.line + 1
        section.key_lines = {}
        section.is_trusted = self._is_trusted
        written_keys = set()
        for key_node, value_node in node.value:
            is_merge = key_node.tag == _MERGE_TAG
            key = "<<" if is_merge else str(self.construct_object(key_node))
            line = key_node.start_mark.line + 1
            if key in written_keys:
                raise XputriageError(f"{self._source}:{line}: '{key}' is given twice. Remove one.")
            written_keys.add(key)
            if is_merge:
                self._merge_into(section, value_node, line)
            else:
                section[key] = self.construct_object(value_node, deep=True)
                section.key_lines[key] = line
        return section

    def _merge_into(self, section: Section, node: yaml.Node, line: int) -> None:
        """Add the keys that `section` lacks. Of several mappings the first wins, as YAML says."""
        parent_nodes = [node]
        if isinstance(node, yaml.SequenceNode):
            parent_nodes = node.value
        for parent_node in parent_nodes:
            parent = self.construct_object(parent_node, deep=True)
            if not isinstance(parent, Section):
                raise XputriageError(
                    f"{self._source}:{line}: '<<' must be a mapping or a list of mappings. "
                    "Write it as <<: *name."
                )
            for key, value in parent.items():
                section.setdefault(key, value)
                section.key_lines.setdefault(key, parent.key_lines[key])


_Loader.add_constructor(_MAPPING_TAG, _Loader.construct_section)
