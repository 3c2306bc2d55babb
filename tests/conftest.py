import os
import shutil
from functools import cache

import pytest
from hypothesis import settings

from tests.support import postgres
from xputriage import pipeline
from xputriage.rules import load_rules
from xputriage.util.addresses import Server

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")
# Keeps `run` from reading this machine's kernel log.
os.environ["XPUTRIAGE_HOST_ROOT"] = os.devnull


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Whatever needs a driver, a browser or a database server is slow, marked so or not."""
    for item in items:
        marks = {mark.name for mark in item.iter_markers()}
        if marks & {"driver", "browser"} or "postgres_port" in item.fixturenames:
            item.add_marker("slow")


@pytest.fixture(scope="session")
def git_program():
    if not shutil.which("git"):
        pytest.skip("needs git")


@pytest.fixture(autouse=True)
def outside_ci(monkeypatch):
    """Keep the CI job's own identity, token and colour settings out of the tests."""
    for name in list(os.environ):
        if name.startswith(("GITHUB_", "GH_")) or name in ("FORCE_COLOR", "NO_COLOR", "COLUMNS"):
            monkeypatch.delenv(name)


@pytest.fixture(autouse=True, scope="session")
def pack_loaded_once():
    """Loading the built-in rules would take most of a small triage's time."""
    load_pack = cache(load_rules)

    def load(paths, trust_pack):
        if paths:
            return load_rules(paths, trust_pack)
        return load_pack((), trust_pack)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(pipeline, "load_rules", load)
        yield


@pytest.fixture(scope="session")
def pack():
    return load_rules()


@pytest.fixture(scope="session")
def postgres_port():
    """Each xdist worker has a server of its own."""
    if not postgres.programs():
        missing = "needs PostgreSQL's server; on Debian: apt-get install postgresql"
        (pytest.fail if os.environ.get("XPUTRIAGE_REQUIRE_POSTGRES") else pytest.skip)(missing)
    with postgres.running_server() as port:
        yield port


@pytest.fixture
def server(postgres_port, monkeypatch):
    """An empty database. Whatever an address leaves out, libpq stays on this server."""
    from tests.history.stores import sql

    for name in [name for name in os.environ if name.startswith("PG")]:
        monkeypatch.delenv(name)
    for name, value in (("HOST", "127.0.0.1"), ("PORT", postgres_port), ("USER", postgres.USER)):
        monkeypatch.setenv(f"PG{name}", str(value))
    monkeypatch.setenv("PGPASSWORD", postgres.PASSWORD)
    server = Server(f"postgresql://127.0.0.1:{postgres_port}/postgres")
    sql(server, "DROP SCHEMA IF EXISTS xputriage CASCADE")
    return server
