"""PyTorch's run_test.py stops a file at each failure, retries that test alone, and goes on."""

import re
from collections.abc import Iterator

from xputriage.messages.non_evidence import SURVIVED
from xputriage.messages.tracebacks import NATIVE_START
from xputriage.model.causes import Failure
from xputriage.model.ids import NodeId, ends_in, get_file
from xputriage.model.results import FAILING, PASSING
from xputriage.readers.fragments import TextBudget
from xputriage.readers.logs.fragment import LogFragment
from xputriage.readers.logs.node_ids import split_test_or_module
from xputriage.util.regex import compile_lazily
from xputriage.util.text import fit_on_line

# Another session of the same file follows such a line. run_test.py has written `succeeeded` too.
CONTINUATION = compile_lazily(
    r"Retrying single test|(?:Got exit code|Command took) \S{1,20}, retrying"
    r"|Test succee+ded in new process|Test failed consistently, continuing"
)
CONSISTENT_FAILURE = "FAILED CONSISTENTLY: "
LINE_STARTS = ("Retrying ", "Got exit code", "Command took", "Test ", CONSISTENT_FAILURE)
# nn/test_a 1/1 failed! Received signal: SIGBUS
FAILED_FILE = compile_lazily(r"(?P<module>[\w/\\.-]{1,300}) \d+/\d+ failed!(?P<reason>.{0,100})")
_TIMED_OUT = compile_lazily(r"^Command took >\w{1,20}", re.M)
# run_test.py's own lines before and after what a file printed.
_OUTPUT_START = compile_lazily(r"^(?:PRINTING LOG FILE of|Running) (\S+) \d+/\d+ .*", re.M)
_OUTPUT_END = compile_lazily(
    r"^(?:Got exit code|Command took|FINISHED PRINTING LOG FILE|Finished \S+ \d+/\d+ )", re.M
)
# The command, a warning, or an indented line that continues another.
_NO_REASON = compile_lazily(rf"^(?:Executing \[|Running |\s|$)|{SURVIVED}")
_TROUBLE = compile_lazily(
    r"(?i)error|fail|fatal|cannot|can't|unable|\bnot?\b|must|should|requir|miss"
)


def is_same_file(earlier: LogFragment, later: LogFragment) -> bool:
    """Return whether two sessions may have run the same file.

    They may not have, since a process that fails before pytest starts leaves no session.
    """
    files = set(map(get_file, later.tests))
    if not files or not earlier.tests or not files.isdisjoint(map(get_file, earlier.files)):
        return True
    return not files.isdisjoint(map(get_file, _iter_latest_scopes(earlier)))


def _iter_latest_scopes(fragment: LogFragment) -> Iterator[str]:
    if fragment.interrupted:
        yield fragment.interrupted.scope
    yield from reversed(fragment.tests)


def merge_sessions(earlier: LogFragment, later: LogFragment, continuation: str) -> None:
    """Add a file's later session to its earlier one. `continuation` is the line between them."""
    if "retrying" in continuation.lower():
        for scope, names in later.tests.items():
            for name, outcome in names.items():
                if outcome in PASSING and earlier.get_outcome(NodeId(scope, name)) in FAILING:
                    earlier.tests[scope][name] = "flaky"
                    earlier.failures.pop(NodeId(scope, name), None)
        if earlier.interrupted and later.get_outcome(earlier.interrupted) in PASSING:
            later.record_outcome(earlier.interrupted, "flaky")
    # That the earlier session stopped has cost no result.
    earlier.problems = []
    earlier.retried = True
    earlier.merge(later)
    earlier.files |= later.files
    earlier.rooted_paths |= later.rooted_paths
    earlier.nameless_failures += later.nameless_failures
    earlier.stray += later.stray
    earlier.knows_order |= later.knows_order
    earlier.report_name = later.report_name or earlier.report_name
    earlier.unfinished = later.unfinished
    earlier.interrupted = later.interrupted
    earlier.stamp = later.stamp


def record_consistent_failure(fragment: LogFragment, line: str) -> bool:
    """Record the test that run_test.py gave up on, and return whether it is this fragment's.

    For a test that hung, the line is the only sign of failure.
    """
    test_and_rest = split_test_or_module(line.removeprefix(CONSISTENT_FAILURE))
    if not test_and_rest:
        return False
    (rooted_scope, name), _ = test_and_rest
    scopes = (scope for scope in _iter_latest_scopes(fragment) if ends_in(rooted_scope, scope))
    test = NodeId(next(scopes, rooted_scope), name)
    if test not in fragment.failures:
        if not fragment.retried:
            return False
        message = "run_test.py gave up after three attempts"
        fragment.record_failure(test, "error", Failure(source=fragment.source, message=message))
    fragment.rooted_paths.add(get_file(rooted_scope))
    return True


def read_failed_file(
    source: str, line: re.Match[str], output: str, budget: TextBudget
) -> LogFragment:
    """Return the failure in a `FAILED_FILE` line, explained by the `output` before it.

    A file that cannot be imported fails before pytest starts, so no session shows it.
    """
    module = line["module"].replace("\\", "/")
    printed = _find_own_output(line["module"], output)
    _, traceback_start, traceback = printed.rpartition(NATIVE_START)
    if traceback_start and not line["reason"]:
        failure = budget.make_failure(source, "", traceback_start + traceback)
    else:
        reason = line["reason"].strip() or "".join(_TIMED_OUT.findall(output)[-1:])
        message = f"run_test.py says that the file failed. {reason}".strip()
        # What a file last printed does not say why it was killed.
        if not reason:
            message = f"{_find_last_complaint(printed)}\n{message}".strip()
        failure = Failure(source=source, message=message, output=budget.keep_output(printed))
    fragment = LogFragment(source, failed_file=module)
    fragment.record_failure(NodeId(f"test/{module}.py"), "error", failure)
    return fragment


def _find_own_output(module: str, output: str) -> str:
    """Return what a file printed: in its last attempt with a traceback, or else in its first."""
    starts = [start for start in _OUTPUT_START.finditer(output) if start[1] == module]
    if starts:
        output = output[starts[-1].end() :]
    # With files in parallel, what follows another's log is not this one's.
    output = f"\n{output}".partition("\nPRINTING LOG FILE of ")[0]
    *attempts, _ = _OUTPUT_END.split(output)
    with_traceback = [attempt for attempt in attempts if NATIVE_START in attempt]
    return "".join(with_traceback[-1:] or attempts[:1]).strip("\n")


def _find_last_complaint(printed: str) -> str:
    """Return the last line that speaks of trouble, or else the last line. Warnings do not count."""
    lines = [line for line in printed.split("\n") if not _NO_REASON.search(line)]
    complaints = list(filter(_TROUBLE.search, lines)) or lines
    return fit_on_line("".join(complaints[-1:]), 500)


def shows_an_attempt(output: str) -> bool:
    """Return whether any file ran to its end in this output."""
    return _OUTPUT_END.search(output) is not None
