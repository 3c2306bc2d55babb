"""Re-checks diagnoses on a device: `probes/` run there, and `checks/` judge what they saw."""

from xputriage.recheck.request import Request
from xputriage.recheck.schedule import with_rechecks

__all__ = ["Request", "with_rechecks"]
