import pytest


@pytest.fixture
def db(tmp_path):
    return tmp_path / "größe #1 %20" / "history.db"
