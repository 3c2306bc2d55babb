"""Rewrites the lines of pytest-sugar and pytest-pretty as those that pytest would have written."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain

from xputriage.messages.tracebacks import NATIVE_START
from xputriage.model.causes import Failure
from xputriage.model.ids import NodeId, ends_in, get_file
from xputriage.model.results import FAILING, PASSING
from xputriage.readers import logs
from xputriage.readers.discovery import Source
from xputriage.readers.fragments import Content, TextBudget
from xputriage.readers.logs.fragment import LogFragment
from xputriage.readers.logs.lines import SESSION_START
from xputriage.readers.logs.node_ids import split_module, split_test
from xputriage.readers.logs.pytest_session import CLOSING_LINE, HEADING
from xputriage.util import limits
from xputriage.util.files import decode

# JOINED inputs.formats.logs.pytest.nesting: Finds the pytest sessions in a log that a test of another session ran.


@dataclass
class _Span:
    first: int
    last: int = 0
    rootdir: str = ""
    # It has got to its sections, in which tests' captured output stands.
    reporting: bool = False
    inner: list[tuple["_Span", bool]] = field(default_factory=list)


@dataclass
class Nesting:
    """From the number of a session's first line to that of its closing line."""

    closed: dict[int, int] = field(default_factory=dict)
    # The sessions that stand inside another.
    inner: dict[int, int] = field(default_factory=dict)


def find_nesting(lines: Iterable[str]) -> Nesting:
    """Only the end of the log tells a session that ran another from one that died before it."""
    nesting = Nesting()
    spans: list[_Span] = []
    for number, line in enumerate(lines):
        if SESSION_START in line:
            spans.append(_Span(number))
        elif spans and line.startswith("rootdir: "):
            spans[-1].rootdir = spans[-1].rootdir or line
        elif spans and line.startswith("="):
            if HEADING.match(line):
                spans[-1].reporting = True
            elif CLOSING_LINE.match(line):
                span = spans.pop()
                span.last = number
                _note(span, nesting)
                if spans:
                    spans[-1].inner.append((span, spans[-1].reporting))
    return nesting


def _note(span: _Span, nesting: Nesting) -> None:
    nesting.closed[span.first] = span.last
    for inner, captured in span.inner:
        # Two sessions of one project that write to one log at once overlap in the same way.
        if captured or inner.rootdir != span.rootdir:
            nesting.inner[inner.first] = inner.last


# JOINED inputs.formats.logs.pieces: The end of one pytest log in several files, as Hugging Face's `--make-reports` writes it.

# In the order of a log, with what each starts with.
_PIECES = {
    "errors": "ERRORS =",
    "failures_long": "FAILURES =",
    "failures_short": "FAILURES SHORT STACK =",
    "failures_line": "FAILURES =",
    "warnings": "warnings summary",
    "passes": "PASSES =",
    "summary_short": "short test summary info =",
    "stats": r"(?:\d+ \w|no tests ran).* in \d",
}
_NAME = re.compile(rf"(?:(.*)_)?({'|'.join(_PIECES)})\.txt")
# Each says again, and more briefly, what those before it say.
_FAILURES = ("failures_long", "failures_short", "failures_line")


class Pieces:
    def __init__(self) -> None:
        self._runs: dict[tuple[str, str], dict[str, tuple[Source, str]]] = defaultdict(dict)

    def takes(self, source: Source, head: str) -> bool:
        name = _NAME.fullmatch(source.file_name)
        # Only `-q` leaves the closing line bare.
        if not name or not re.match(rf"\s*(?:=+ )?{_PIECES[name[2]]}", head):
            return False
        text = decode(data := source.head(limits.EMBEDDED))
        if len(data) == limits.EMBEDDED:
            return False
        self._runs[source.folder, name[1] or ""][name[2]] = source.holding(""), text
        return True

    def read(self, budget: TextBudget) -> Iterator[Content]:
        for (folder, prefix), pieces in self._runs.items():
            repeated = [name for name in _FAILURES if name in pieces][1:]
            used = [pieces[name] for name in _PIECES if name in pieces and name not in repeated]
            text = "\n".join(text for _, text in used).replace(" SHORT STACK =", " =", 1)
            if pieces.keys() <= {"warnings"}:
                continue
            source = pieces.get("summary_short", used[0])[0]
            for content in logs.read(source.holding(text), budget):
                if isinstance(content, LogFragment):
                    content.suite, content.is_pieced = prefix or posixpath.basename(folder), True
                yield content


# JOINED inputs.formats.logs.retries: PyTorch's run_test.py stops a file at each failure, retries that test alone, and goes on.

# Another session of the same file follows each of these.
GOES_ON = re.compile(
    r"Retrying single test|(?:Got exit code|Command took) \S{1,20}, retrying"
    r"|Test succee+ded in new process|Test failed consistently, continuing"
)
CONSISTENT = "FAILED CONSISTENTLY: "
LINE_STARTS = ("Retrying ", "Got exit code", "Command took", "Test ", CONSISTENT)
FAILED_FILE = re.compile(r"([\w/\\.-]{1,300}) \d+/\d+ failed!(.{0,100})")
_TOO_LONG = re.compile(r"^Command took >\w{1,20}", re.M)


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
                if outcome in PASSING and earlier.get_outcome(NodeId(scope, name)) in FAILING:
                    earlier.tests[scope][name] = "flaky"
                    earlier.failures.pop(NodeId(scope, name), None)
        if earlier.interrupted and later.get_outcome(earlier.interrupted) in PASSING:
            later.record_outcome(earlier.interrupted, "flaky")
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
    if key not in fragment.failures and not fragment.retried:
        return False
    fragment.rooted_paths.add(get_file(scope))
    if key not in fragment.failures:
        fragment.record_failure(
            key,
            "error",
            Failure(source=fragment.source, message="run_test.py gave up after three attempts"),
        )
    return True


def failed_file(source: str, line: re.Match[str], printed: str, budget: TextBudget) -> LogFragment:
    """A file that cannot be imported fails before pytest starts. `printed` came before `line`."""
    module = line[1].replace("\\", "/")
    _, start, traceback = printed.rpartition(NATIVE_START)
    traceback, ended, _ = traceback.partition("\nGot exit code")
    if start and ended and not line[2]:
        failure = budget.make_failure(source, "", start + traceback)
    else:
        why = line[2].strip() or "".join(_TOO_LONG.findall(printed)[-1:])
        failure = Failure(
            source=source, message=f"run_test.py says that the file failed. {why}".strip()
        )
    fragment = LogFragment(source, failed_file=module)
    fragment.record_failure(NodeId(f"test/{module}.py"), "error", failure)
    return fragment
