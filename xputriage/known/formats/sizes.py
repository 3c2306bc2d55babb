"""The comments in which a list notes how many tests a suite had: `# [size: unit=120 on A770]`.

XML cannot show that a run went on after its last failure. The size of a whole run can.
"""

import re
from collections.abc import Iterator
from urllib.parse import quote, unquote

from xputriage.known.entries import SuiteSize
from xputriage.model.report import Report
from xputriage.model.results import FAILING, Suite

_NOTE = r"# \[size: ([^\s=\]]+)=([0-9]{1,12})(?: on ([^\]\n]+))?\]"
_ALONE = re.compile(_NOTE)
_IN_A_LIST = re.compile(rf"^[ \t]*(?:--deselect=)?{_NOTE}[ \t\r]*$", re.MULTILINE)


def is_size_note(comment: str) -> bool:
    return _ALONE.fullmatch(comment) is not None


def read_sizes(text: str, source: str) -> tuple[SuiteSize, ...]:
    return tuple(
        SuiteSize(source, unquote(name), unquote(device), int(tests))
        for name, tests, device in _IN_A_LIST.findall(text)
    )


def size_notes(suites: list[Suite]) -> list[str]:
    """Names come from a report, so whatever could end the comment is escaped."""
    notes = set()
    for suite in suites:
        name, device = (
            quote(text, safe=safe, errors="replace")
            for text, safe in ((suite.name, ""), (suite.device, " ()"))
        )
        where = f" on {device}" if device else ""
        notes.add(f"# [size: {name}={suite.size}{where}]")
    return sorted(notes)


def whole_suites(report: Report) -> Iterator[Suite]:
    """Yield the suites that are known to have run to their end."""
    # A damaged file may have been part of any suite.
    if any(p.step != "known" and p.kind != "open-ended" for p in report.problems):
        return
    for suite in report.suites:
        lost_a_file = any(outcomes.get("") in FAILING for outcomes in suite.tests.values())
        if suite.shows_its_end and not lost_a_file and suite.size == suite.totals.total:
            yield suite
