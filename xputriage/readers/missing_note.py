"""A file `NAME.missing`, which says why the results of `NAME` are not there."""

from xputriage.model.problems import Problem
from xputriage.readers.discovery import Source
from xputriage.readers.fragments import TextBudget
from xputriage.util.files import decode
from xputriage.util.text import fit_on_line


def can_read(source: Source, head: str) -> bool:
    return source.extension == ".missing"


def read(source: Source, budget: TextBudget) -> list[Problem]:
    why = fit_on_line(decode(source.head(4096)), 500) or "It is marked as missing."
    return [Problem(source.name.removesuffix(".missing"), why, kind="no-results")]
