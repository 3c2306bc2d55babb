"""Recognises the files in a folder that hold no results of the run, whatever they quote."""

import re

from xputriage.readers.discovery import Source
from xputriage.util.regex import compile_lazily

_DOCUMENT_NAME = compile_lazily(
    r"(?i)(?:readme|changelog|changes|contributing|licen[cs]e|news|notice)"
    r"(?:[._-][a-z]{2})?(?:\.(?:md|rst|txt))?|METADATA|PKG-INFO"
)
# `--export` writes these, as torch-xpu-ops and Triton do from the same reports.
_EXPORT_NAME = compile_lazily(r"(?:new_)?ut_failure_list\.csv|pass_rate\.json")
# The header of a table of the accuracy that models are expected to have.
_EXPECTED_ACCURACY = compile_lazily(
    r"(?:#.*\n|\n)*name,(?:accuracy,graph_breaks|(?:b?float\d\d|amp_[bf][fp]16|,)+)\n"
)
# coverage.py's pages, which show source code, and our own page.
_UNRELATED_PAGE = compile_lazily(
    r'<a class="nav" href="https://coverage\.readthedocs\.io'
    r"|form-action 'none'\">\n.*\n<meta name=\"referrer\" content=\"no-referrer\">\n<title>"
)
# The starts of our terminal, Markdown and CSV reports.
_OUR_REPORT = compile_lazily(
    r"(?:## \S+ \w+: )?(?:[\d,]+ failures?, [\d,]+ causes?\b|no failures\b|no test results\b)"
    r"|kind,status,suite,device,test,|<!-- xputriage "
)
_SESSION_LINE = compile_lazily(r"= test session starts =|\[100%\]|^Ran \d+ test| in [\d.]+s$", re.M)
_CODE_EXTENSION = compile_lazily(
    r"\.(?:pyi?|ipynb|sh|bash|ps1|bat|c|cc|cpp|h|hpp|cu|js|css|rs|go|java|cmake"
    r"|toml|ini|cfg|patch|diff)"
)


def is_unrelated(source: Source, head: str) -> bool:
    """Return whether it is documentation, a program, or a report of ours that cannot be loaded."""
    if _DOCUMENT_NAME.fullmatch(source.file_name) or _EXPORT_NAME.fullmatch(source.file_name):
        return True
    if source.extension == ".csv" and _EXPECTED_ACCURACY.match(head):
        return True
    if source.extension == ".html" and _UNRELATED_PAGE.search(head):
        return True
    if _OUR_REPORT.match(head):
        # A job's log may go on after it.
        return source.extension in (".md", ".csv") or not _SESSION_LINE.search(head)
    # A script or a test program holds the words that it prints.
    return source.extension not in (".log", ".txt") and head.startswith(("#!/", "\x7fELF"))


def is_code_or_binary(source: Source, head: str) -> bool:
    """Return whether the file is source code, or no text at all."""
    is_binary = "\0" in head and source.extension not in (".csv", ".tsv")
    return is_binary or bool(_CODE_EXTENSION.fullmatch(source.extension))
