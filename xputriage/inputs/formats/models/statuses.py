"""The statuses that PyTorch's `benchmarks/dynamo/common.py` gives a model."""

import re

# With these nothing was raised, and the log has only what the comparison printed.
MISMATCHES = {
    "fail_accuracy": "the compiled model's results are not those of eager mode",
    "eager_two_runs_differ": "two runs in eager mode gave different results",
}
TIMEOUT = "timeout"
# Ours, for a model that the benchmark started and gave no status.
NO_RESULT = "no result"

_STATUS = re.compile(
    r"pass|pass_due_to_skip|fail_accuracy|eager_two_runs_differ|timeout|OOM|infra_error|core_dump"
    r"|(?:eager_)?fail_to_run|model_fail_to_load|eager_(?:1st|2nd)_run_(?:fail|OOM)"
    r"|not_bitwise_equivalent|fail_to_run_at_batch_\d+|fail_batch_invariance_at_\d+"
)


def is_status(text: str) -> bool:
    return _STATUS.fullmatch(text) is not None
