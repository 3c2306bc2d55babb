"""What is known of the projects that holds whichever of them a report is from."""

import re
from functools import cache
from pathlib import Path

from xputriage.model.ids import get_file
from xputriage.support.yamlfile import load_yaml

_FACTS = load_yaml(Path(__file__).with_name("facts.yaml"))
VERSION_FILES: dict[str, str] = _FACTS["version_files"]
VERSION_KEYS: dict[str, str] = _FACTS["version_keys"]
LIST_PLATFORMS: dict[str, list[str]] = _FACTS["list_platforms"]
REPOSITORIES: dict[str, str] = _FACTS["repositories"]
OWN_REPOSITORIES: dict[str, str] = _FACTS["own_repositories"]
UT_SUITES: frozenset[str] = frozenset(_FACTS["ut_suites"])
UT_JOBS: dict[str, list[str]] = _FACTS["ut_jobs"]
BISECT_WORKFLOW = _FACTS["bisect_workflow"]
OPERATOR_TESTS = frozenset(f"test_{name}" for name in _FACTS["operator_tests"].split())


@cache
def get_fact_pattern(name: str) -> re.Pattern[str]:
    return re.compile(_FACTS[name])


def may_be_renamed(one: str, other: str) -> bool:
    """Whether two suite names could be two file names for one suite, as `old` and `new` are."""
    return not (one in _FACTS["distinct_suites"] and other in _FACTS["distinct_suites"])


def is_project_suite(name: str) -> bool:
    """Whether a list with this name is that suite's, and not a list that someone named freely."""
    return name in _FACTS["distinct_suites"] or bool(get_fact_pattern("triton_suites").match(name))


def get_module_name(scope: str) -> str:
    """Return the name of the module that defines a scope's functions."""
    name = (get_file(scope) or scope).rpartition("/")[2]
    return name.removesuffix(".py").removesuffix(_FACTS["ported_suffix"])
