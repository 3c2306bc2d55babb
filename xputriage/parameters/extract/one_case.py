"""The parameters of one test case, by name."""

from pathlib import Path

from xputriage.model.ids import NodeId
from xputriage.parameters.extract import brackets
from xputriage.parameters.extract.naming import bracket_parameters


def name_parameters(test: NodeId, root: Path | None) -> dict[str, str]:
    """Return `{"M": "64", ...}` for a bracketed id; empty unless its source under `root` agrees."""
    if root is None or test.parameters is None:
        return {}
    parameters = bracket_parameters(root, test.scope, test.function, [test.parameters])
    columns = brackets.columns([test.parameters], parameters)
    return {p.name: column[0] for p, column in zip(parameters, columns, strict=False)}
