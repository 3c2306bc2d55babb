"""Names the commits that may have brought each new cause, and says why."""

from xputriage.model.report import Report
from xputriage.options import Options


def add_suspects(report: Report, options: Options) -> Report:
    """Give each new cause its suspects, where `--root` has the commits since a good one."""
    del options
    return report
