"""Finds a model's error in its part of the log."""

import re

from xputriage.inputs.formats.journal.recording import describe_status
from xputriage.inputs.formats.models.log import Part
from xputriage.inputs.formats.models.statuses import MISMATCHES, TIMEOUT, is_status
from xputriage.inputs.keeper import TextBudget
from xputriage.messages.tracebacks import NATIVE_START
from xputriage.model.run import Fault
from xputriage.support.text import fit_on_line

_RECORD = re.compile(
    r"^(?=(?:DEBUG|INFO|WARNING|ERROR|CRITICAL):[\w.]+:|\[?[IWE]\d{3,4} \d\d:\d\d"
    r"|TorchDynamo optimized model failed to run)",
    re.M,
)
# The benchmark goes on without a float64 reference, so that traceback is never the failure.
_HANDLED = re.compile(r"WARNING:\w+:fp64 golden ref.*")
# Which output differs is left out: with gradients, it is another one each night.
_COMPARISON = re.compile(
    r"(?:RMSE \(res-fp64\)|Similarity score=|IoU accuracy failed|Accuracy failed(?::| \()"
    r"|dtype mismatch |Length mismatch).*"
)
_NO_LOG = "only this status is known, as no log of the model was given"


def fault_of(keeper: TextBudget, source: str, status: str, part: Part | None) -> Fault:
    """`source` is the file that says most: the log, if there is a part."""
    printed, traceback = _split(part)
    if status in MISMATCHES:
        found = _COMPARISON.search(printed)
        detail = found[0] if found else "" if part else f"({_NO_LOG})"
        fault = Fault(source, f"{status}: {MISMATCHES[status]}\n{detail}".strip())
    elif status == TIMEOUT:
        fault = Fault(source, f"{status}: the benchmark stopped the model at its time limit")
    elif traceback:
        fault = keeper.fault(source, "", traceback)
        printed = printed.replace(traceback, "")
    elif is_status(status):
        fault = Fault(source, f"{status}: {'the log shows no error' if part else _NO_LOG}")
    else:
        fault = Fault(
            source, f"the benchmark's status '{fit_on_line(status, 80)}' is not understood"
        )
    return fault._replace(output=keeper.output(printed))


def death_of(keeper: TextBudget, source: str, part: Part) -> Fault:
    """The process gave no status. Python exits with 1 after an exception that nothing caught."""
    printed, traceback = _split(part)
    if traceback and (part.exit_status == 1 or (part.exit_status is None and not part.model)):
        fault = keeper.fault(source, "", traceback)
        return fault._replace(output=keeper.output(printed.replace(traceback, "")))
    if part.exit_status is not None:
        printed += f"\nThe process {describe_status(part.exit_status)}."
    return keeper.death(source, printed)


def _split(part: Part | None) -> tuple[str, str]:
    """Return what was printed, and of that the last traceback with those that it is chained to."""
    records = _RECORD.split(part.lines.text()) if part else []
    records = [f"{found[0]}\n" if (found := _HANDLED.match(each)) else each for each in records]
    last = next((record for record in reversed(records) if NATIVE_START in record), "")
    return "".join(records), "".join(last.partition(NATIVE_START)[1:]).rstrip()
