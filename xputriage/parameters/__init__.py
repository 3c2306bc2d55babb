"""Which parameters fail: for each cause, the shortest condition that is true of the run."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from xputriage.model.ids import NodeId
from xputriage.model.report import Report
from xputriage.parameters.conditions import Selection

# No output shows the conditions of more causes than this.
MOST_CAUSES = 200
# A search across operator tests is slow, and a night has a cause for each broken operator.
MOST_POOLED_CAUSES = 30


def add_conditions(
    report: Report,
    root: Path | None,
    recorded: Sequence[Mapping[NodeId, Mapping[str, str]]] = (),
) -> Report:
    """Fill `Group.conditions`. Names come from the source under `root`, else from a journal."""
    if any(recorded):
        from xputriage.parameters.pytest_ids import recorded_parameters

        report = replace(report, parameters=report.parameters | recorded_parameters(recorded))
    study = Selection(report, root)
    groups = list(report.groups)
    for rank, group in enumerate(groups):
        findings = study.findings(group, rank < MOST_POOLED_CAUSES) if rank < MOST_CAUSES else []
        conditions = tuple(finding.condition for finding in findings if finding.condition)
        groups[rank] = replace(group, conditions=conditions)
    return replace(report, groups=tuple(groups), parameters=study.parameters)
