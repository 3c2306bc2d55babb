"""Which parameters fail: for each cause, the shortest condition that is true of the run.

`cases` finds the tests in which a cause's failures gather, and `pytest_ids` and `pytorch_names`
split their cases into a `table`. `search` looks for a pattern in it, `statements` and `contrast`
put that into words, and `conditions` chooses among the results.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from xputriage.model.ids import NodeId
from xputriage.model.report import Report
from xputriage.parameters.conditions import ConditionFinder
from xputriage.parameters.pytest_ids import name_recorded_parameters

# No output shows the conditions of more causes than this.
MOST_CAUSES = 200
# A search across operator tests is slow, and a night has a cause for each broken operator.
MOST_POOLED_CAUSES = 30


def add_conditions(
    report: Report,
    root: Path | None,
    recorded: Sequence[Mapping[NodeId, Mapping[str, str]]] = (),
    most_causes: int = MOST_CAUSES,
) -> Report:
    """Fill `Group.conditions`. Names come from the source under `root`, else from a journal."""
    report = replace(report, parameters=report.parameters | name_recorded_parameters(recorded))
    finder = ConditionFinder(report, root)
    groups = []
    for rank, group in enumerate(report.groups):
        conditions = []
        if rank < most_causes:
            conditions = finder.find_conditions(group, may_pool=rank < MOST_POOLED_CAUSES)
        if conditions or group.conditions:
            group = replace(group, conditions=tuple(conditions))
        groups.append(group)
    return replace(report, groups=tuple(groups), parameters=finder.parameters)
