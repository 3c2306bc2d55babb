"""Rewrites the lines of pytest-sugar and pytest-pretty as those that pytest would have written."""

import re
from collections.abc import Iterable, Iterator

FIRST_LINE = "Test session starts (platform: "


_TITLE = re.compile(r"―+ (.*) ―+$")


_PROGRESS = re.compile(r" (?:.* )?(\d{1,3})% [▏▎▍▌▋▊▉█ ]*$")


RESULTS = r"Results \(([\d.]+s)(?: \([^()]*\))?\):"


_RESULTS = re.compile(f"{RESULTS}$")


_COUNT = re.compile(r" {1,9}(\d{1,9} [a-z ]+|no tests ran)$")


# pytest-pretty tells of a failure at once, and the next tests' marks follow on that line.
_NOTICE = re.compile(r"(.*?\[ *\d+%\])\S+\.py:\d+ \S+(?: - .*…)?(.*)")


_RULE = "=" * 20


def as_pytest(lines: Iterable[str]) -> Iterator[str]:
    took, counts, is_open = "", list[str](), False
    for line in lines:
        if took:
            if count := _COUNT.match(line):
                counts.append(count[1])
            if count or line.startswith("         - "):
                continue
            if counts or is_open:
                yield _closing(counts, took)
            took, counts, is_open = "", [], False
        if line.startswith(FIRST_LINE):
            is_open = True
            yield f"{_RULE} test session starts {_RULE}"
            yield "platform " + line.removeprefix(FIRST_LINE).replace(",", " --", 1)
        elif results := _RESULTS.match(line):
            took = results[1]
        # Its summary has a pass for each set-up, even that of a test that was skipped.
        elif not (is_open and line.startswith("PASSED ")):
            yield from _rewrite(line)
    if took and (counts or is_open):
        yield _closing(counts, took)


def _rewrite(line: str) -> Iterator[str]:
    if title := _TITLE.match(line):
        yield f"{'_' * 20} {title[1]} {'_' * 20}"
    elif "% " in line[-14:] and (progress := _PROGRESS.match(line)):
        yield f"[{progress[1]:>3}%]"
    elif ".py:" in line and "%]" in line and (notice := _NOTICE.match(line[:1000])):
        yield from notice.groups()
    else:
        yield line


def _closing(counts: list[str], took: str) -> str:
    return f"{_RULE} {', '.join(counts) or 'no tests ran'} in {took} {_RULE}"
