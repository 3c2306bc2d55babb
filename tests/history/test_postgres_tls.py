"""A real server with TLS: each failure names the parameter to mend, and no password."""

import os
import shutil
import socket
import subprocess

import pytest

from tests.builders import night
from tests.support.postgres import PASSWORD, USER, running_server
from xputriage.history import add_history
from xputriage.util.addresses import Server

pytestmark = pytest.mark.skipif(not shutil.which("openssl"), reason="needs openssl")

ACCESS = """\
hostssl template1 all 127.0.0.1/32 scram-sha-256 clientcert=verify-ca
hostssl postgres all 127.0.0.1/32 scram-sha-256
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("certificates")
    new = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=db.example"
    for command in (
        f"{new} -keyout server.key -out server.crt",
        f"{new} -keyout other.key -out other.crt",
        "pkey -in server.key -aes128 -passout pass:right -out locked.key",
    ):
        subprocess.run(["openssl", *command.split()], cwd=folder, capture_output=True, check=True)
    return folder


@pytest.fixture(scope="module")
def tls_port(folder, postgres_port):
    files = {name: (folder / name).read_text() for name in ("server.key", "server.crt")}
    files["postgresql.auto.conf"] = "ssl=on\nssl_ca_file='server.crt'\n"
    files["pg_hba.conf"] = ACCESS
    with running_server(files=files) as port:
        yield port


@pytest.fixture
def record(folder, tls_port, monkeypatch):
    monkeypatch.chdir(folder)
    monkeypatch.setenv("HOME", str(folder))
    for name in [name for name in os.environ if name.startswith("PG")]:
        monkeypatch.delenv(name)

    def record(query, port=tls_port):
        url = f"postgresql://{USER}:{PASSWORD}@127.0.0.1:{port}/postgres?{query}"
        return add_history(night(1, "."), Server(url))

    return record


def test_a_verified_server_records(record):
    query = "sslmode=verify-full&sslrootcert=server.crt&host=db.example&hostaddr=127.0.0.1"
    assert record(query).history.runs == 1


@pytest.mark.parametrize(
    ("query", "named"),
    [
        ("sslmode=verify-full&sslrootcert=server.crt", '"db.example" does not match host name'),
        ("sslmode=verify-full&sslrootcert=server.crt&host=_Zq&hostaddr=127.0.0.1", "db.example"),
        ("sslmode=verify-full", "sslrootcert"),
        ("sslmode=verify-full&sslrootcert=ca.crt;_ZqXw_", "sslrootcert"),
        ("sslmode=verify-full&sslrootcert=%22_Zq%22%0AXw_", "sslrootcert"),
        ("sslmode=verify-ca&sslrootcert=other.crt", "sslrootcert"),
        ("sslmode=verify-ca&sslrootcert=other.key", "sslrootcert"),
        ("sslrootcert=other.crt", "sslrootcert"),
        ("sslmode=disable", "sslmode=require"),
        ("dbname=template1", "sslcert"),
        ("sslmode=require&sslcert=other.crt&sslkey=other.key", "sslcert"),
        ("sslmode=require&sslcert=server.crt&sslkey=_ZqXw_", "sslkey"),
        ("sslmode=require&sslcert=server.crt&sslkey=locked.key&sslpassword=_ZqXw_", "sslpassword"),
        ("password=_ZqXw_", "the password"),
    ],
)
def test_a_failure_names_its_fix(record, query, named):
    (warning,) = record(query).warnings
    assert named in warning.message
    assert ("_Zq" in repr(warning), "Xw_" in repr(warning)) == (False, False)


def test_a_server_without_tls(record, postgres_port):
    assert "sslmode" in record("sslmode=require", postgres_port).warnings[0].message


def test_the_address_that_answered_is_the_one_explained(record, tls_port):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        ports = f"{tls_port},{closed.getsockname()[1]}"
        report = record(f"sslmode=verify-full&host=127.0.0.1,127.0.0.1&port={ports}")
    assert "sslrootcert" in report.warnings[0].message
