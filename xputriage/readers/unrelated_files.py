"""The files in a folder that plainly hold no results of the run, whatever they quote."""

import re

from xputriage.readers.discovery import Source

_DOCUMENT = re.compile(
    r"(?i)(?:readme|changelog|changes|contributing|licen[cs]e|news|notice)"
    r"(?:[._-][a-z]{2})?(?:\.(?:md|rst|txt))?|METADATA|PKG-INFO"
)


# The starts of our terminal, Markdown and CSV reports.
_OWN_START = re.compile(
    r"(?:## \S+ \w+: )?(?:[\d,]+ failures?, [\d,]+ causes?\b|no failures\b|no test results\b)"
    r"|kind,status,suite,device,test,|<!-- xputriage "
)


# `--export` writes these, as torch-xpu-ops and Triton do from the same reports.
_EXPORT = re.compile(r"(?:new_)?ut_failure_list\.csv|pass_rate\.json")


# The header of a table of the accuracy that models are expected to have.
_EXPECTED = re.compile(
    r"(?:#.*\n|\n)*name,(?:accuracy,graph_breaks|(?:b?float\d\d|amp_[bf][fp]16|,)+)\n"
)


# coverage.py's pages, which show source code, and our own page.
_QUIET_PAGE = re.compile(
    r'<a class="nav" href="https://coverage\.readthedocs\.io'
    r"|form-action 'none'\">\n.*\n<meta name=\"referrer\" content=\"no-referrer\">\n<title>"
)


_SESSION = re.compile(r"= test session starts =|\[100%\]|^Ran \d+ test| in [\d.]+s$", re.M)


_CODE = re.compile(
    r"\.(?:pyi?|ipynb|sh|bash|ps1|bat|c|cc|cpp|h|hpp|cu|js|css|rs|go|java|cmake"
    r"|toml|ini|cfg|patch|diff)"
)


def is_quiet(source: Source, head: str) -> bool:
    """Whether it is documentation, a program, or a report of ours that cannot be read back."""
    if _DOCUMENT.fullmatch(source.file_name) or _EXPORT.fullmatch(source.file_name):
        return True
    if source.extension == ".csv" and _EXPECTED.match(head):
        return True
    if source.extension == ".html" and _QUIET_PAGE.search(head):
        return True
    if _OWN_START.match(head):
        # A job's log may go on after it.
        return source.extension in (".md", ".csv") or not _SESSION.search(head)
    # A script or a test program holds the words that it prints.
    return source.extension not in (".log", ".txt") and head.startswith(("#!/", "\x7fELF"))


def is_code_or_binary(source: Source, head: str) -> bool:
    is_binary = "\0" in head and source.extension not in (".csv", ".tsv")
    return is_binary or bool(_CODE.fullmatch(source.extension))
