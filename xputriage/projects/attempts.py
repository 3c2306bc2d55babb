"""Reads from a folder's or an archive's name which attempt of which job it holds."""

from functools import lru_cache
from typing import NamedTuple

from xputriage.projects.facts import get_fact_pattern


class Attempt(NamedTuple):
    # The path without the number.
    job: str
    number: int
    path: str


@lru_cache(maxsize=1024)
def parse_attempts(path: str) -> tuple[Attempt, ...]:
    """Return them outermost first: a job that uploads what it downloaded nests its attempts."""
    attempts, above = [], ""
    for name in path.split("/"):
        stem = name.removesuffix(".zip")
        if found := get_fact_pattern("attempt_names").match(stem):
            start, end = found.span(found.lastindex or 0)
            job = f"{above}{stem[:start]}*{stem[end:]}"
            attempts.append(Attempt(job, int(stem[start:end]), above + name))
        above += f"{name}/"
    return tuple(attempts)
