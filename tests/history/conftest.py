"""A test that takes `db` runs once on each store."""

import pytest


@pytest.fixture
def file(tmp_path):
    return tmp_path / "größe #1 %20" / "history.db"


@pytest.fixture(params=["file", pytest.param("server", marks=pytest.mark.slow)])
def db(request):
    return request.getfixturevalue(request.param)
