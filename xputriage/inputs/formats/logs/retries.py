"""PyTorch's run_test.py stops a file at each failure, retries that test alone, and goes on."""

import re
from itertools import chain

from xputriage.inputs.formats.logs.fragment import LogFragment
from xputriage.inputs.formats.logs.node_ids import split_module, split_test
from xputriage.inputs.keeper import TextBudget
from xputriage.messages.tracebacks import NATIVE_START
from xputriage.model.ids import NodeId, ends_in, get_file
from xputriage.model.results import FAILING, PASSING
from xputriage.model.run import Fault
from xputriage.support.lazy import regex

# Another session of the same file follows each of these.
GOES_ON = regex(
    r"Retrying single test|(?:Got exit code|Command took) \S{1,20}, retrying"
    r"|Test succee+ded in new process|Test failed consistently, continuing"
)
CONSISTENT = "FAILED CONSISTENTLY: "
LINE_STARTS = ("Retrying ", "Got exit code", "Command took", "Test ", CONSISTENT)
FAILED_FILE = regex(r"([\w/\\.-]{1,300}) \d+/\d+ failed!(.{0,100})")
_TOO_LONG = regex(r"^Command took >\w{1,20}", re.M)


def is_same_file(earlier: LogFragment, later: LogFragment) -> bool:
    """A process that failed before pytest started leaves no session to go on from."""
    files = set(map(get_file, later.tests))
    scopes = chain((earlier.interrupted or ())[:1], earlier.files, reversed(earlier.tests))
    found = (get_file(scope) in files for scope in scopes)
    return not files or not earlier.tests or any(found)


def continue_with(earlier: LogFragment, later: LogFragment, marker: str) -> None:
    """Make one fragment of a file's sessions. `marker` is the line that stood between them."""
    if "retrying" in marker.lower():
        for scope, names in later.tests.items():
            for name, outcome in names.items():
                if outcome in PASSING and earlier.outcome(NodeId(scope, name)) in FAILING:
                    earlier.tests[scope][name] = "flaky"
                    earlier.faults.pop(NodeId(scope, name), None)
        if earlier.interrupted and later.outcome(earlier.interrupted) in PASSING:
            later.record(earlier.interrupted, "flaky")
    # That the earlier session stopped has cost no result.
    earlier.problems, earlier.retried = [], True
    earlier.merge(later)
    earlier.files |= later.files
    earlier.rooted_paths |= later.rooted_paths
    earlier.nameless_failures += later.nameless_failures
    earlier.stray += later.stray
    earlier.knows_order = earlier.knows_order or later.knows_order
    earlier.report_name = later.report_name or earlier.report_name
    earlier.unfinished, earlier.interrupted = later.unfinished, later.interrupted
    earlier.stamp = later.stamp


def note_consistent_failure(fragment: LogFragment, line: str) -> bool:
    """It is the only word of a test that hung. Return whether the test is this fragment's."""
    text = line.removeprefix(CONSISTENT)
    found = split_test(text, ()) or split_module(text)
    if not found:
        return False
    scope, name = found[0]
    scopes = chain((fragment.interrupted or ())[:1], reversed(fragment.tests))
    key = NodeId(next((s for s in scopes if ends_in(scope, s)), scope), name)
    if key not in fragment.faults and not fragment.retried:
        return False
    fragment.rooted_paths.add(get_file(scope))
    if key not in fragment.faults:
        fragment.fail(
            key, "error", Fault(fragment.source, "run_test.py gave up after three attempts")
        )
    return True


def failed_file(source: str, line: re.Match[str], printed: str, keeper: TextBudget) -> LogFragment:
    """A file that cannot be imported fails before pytest starts. `printed` came before `line`."""
    module = line[1].replace("\\", "/")
    _, start, traceback = printed.rpartition(NATIVE_START)
    traceback, ended, _ = traceback.partition("\nGot exit code")
    if start and ended and not line[2]:
        fault = keeper.fault(source, "", start + traceback)
    else:
        why = line[2].strip() or "".join(_TOO_LONG.findall(printed)[-1:])
        fault = Fault(source, f"run_test.py says that the file failed. {why}".strip())
    fragment = LogFragment(source, failed_file=module)
    fragment.fail(NodeId(f"test/{module}.py"), "error", fault)
    return fragment
