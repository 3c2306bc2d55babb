"""The parameters of one test case, by name."""

from pathlib import Path

from xputriage.model.results import split_node_id
from xputriage.parameters.extract import brackets
from xputriage.parameters.extract.naming import bracket_parameters


def named_parameters(test_id: str, root: Path | None) -> dict[str, str]:
    """Return `{"M": "64", ...}` for a bracketed id; empty unless its source under `root` agrees."""
    scope, name = split_node_id(test_id)
    test, bracket, text = name.partition("[")
    if root is None or not bracket or not text.endswith("]"):
        return {}
    parameters = bracket_parameters(root, scope, test, [text[:-1]])
    columns = brackets.columns([text[:-1]], parameters)
    return {p.name: column[0] for p, column in zip(parameters, columns, strict=False)}
