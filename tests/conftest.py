import os

import pytest
from hypothesis import settings

from xputriage.rules import load_rules

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def outside_ci(monkeypatch):
    """Keep the CI job's own identity, token and colour settings out of the tests."""
    for name in list(os.environ):
        if name.startswith(("GITHUB_", "GH_")) or name in ("FORCE_COLOR", "NO_COLOR", "COLUMNS"):
            monkeypatch.delenv(name)


@pytest.fixture(scope="session")
def pack():
    return load_rules(thorough=True)
