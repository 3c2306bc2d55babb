"""What is known of the projects that holds whichever of them a report is from.

`facts.yaml` has the data, and says what each entry means.
"""

import re
from functools import cache, lru_cache
from typing import NamedTuple

from xputriage.model.ids import get_file
from xputriage.util.packaged import load_packaged_yaml

_FACTS = load_packaged_yaml("projects/facts.yaml")

VERSION_FILES: dict[str, str] = _FACTS["version_files"]
VERSION_KEYS: dict[str, str] = _FACTS["version_keys"]
LIST_PLATFORMS: dict[str, list[str]] = _FACTS["list_platforms"]
REPOSITORIES: dict[str, str] = _FACTS["repositories"]
OWN_REPOSITORIES: dict[str, str] = _FACTS["own_repositories"]
UT_SUITES: frozenset[str] = frozenset(_FACTS["ut_suites"])
UT_JOBS: dict[str, list[str]] = _FACTS["ut_jobs"]
BISECT_WORKFLOW = _FACTS["bisect_workflow"]
OPERATOR_TESTS = frozenset(f"test_{name}" for name in _FACTS["operator_tests"].split())
_DISTINCT_SUITES = frozenset(_FACTS["distinct_suites"])


@cache
def get_fact_pattern(name: str) -> re.Pattern[str]:
    """Return the regular expression that `facts.yaml` has under this key."""
    return re.compile(_FACTS[name])


def may_be_renamed(one: str, other: str) -> bool:
    """Return whether two names could be file names for one suite, as `old` and `new` are."""
    return not (one in _DISTINCT_SUITES and other in _DISTINCT_SUITES)


def is_project_suite(name: str) -> bool:
    """Return whether a list with this name is that suite's, and not one that was named freely."""
    return name in _DISTINCT_SUITES or bool(get_fact_pattern("triton_suites").match(name))


def get_module_name(scope: str) -> str:
    """Return the name of the module that defines a scope's functions."""
    file_name = (get_file(scope) or scope).rpartition("/")[2]
    return file_name.removesuffix(".py").removesuffix(_FACTS["ported_suffix"])


class JobAttempt(NamedTuple):
    """One attempt of a CI job, as the name of a folder or an archive gives it."""

    # The path with `*` for the number.
    job: str
    number: int
    path: str


@lru_cache(maxsize=1024)
def parse_attempts(path: str) -> tuple[JobAttempt, ...]:
    """Return the attempts that a path names, outermost first.

    There are several where a job uploads what it downloaded.
    """
    attempts = []
    parent = ""
    for name in path.split("/"):
        stem = name.removesuffix(".zip")
        match = get_fact_pattern("attempt_names").match(stem)
        if match:
            # Each of the pattern's alternatives has its own group for the number.
            start, end = match.span(match.lastindex or 0)
            job = f"{parent}{stem[:start]}*{stem[end:]}"
            attempts.append(JobAttempt(job, int(stem[start:end]), parent + name))
        parent += f"{name}/"
    return tuple(attempts)
