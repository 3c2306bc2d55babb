"""`xputriage recheck`: tests each diagnosis on a device, and runs failed tests again.

`schedule` decides what runs. The programs in `probes/` touch the device, in the user's Python.
`checks`, `dot` and `accuracy` judge what those programs noted. `trials` runs a test again and
judges it, for `rerun` and for `xputriage bisect`.
"""

from xputriage.recheck.request import Request
from xputriage.recheck.schedule import run_rechecks

__all__ = ["Request", "run_rechecks"]
