"""A server that is down, slow or not ours, and the password to it."""

import socket
import sys
import threading
import traceback
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.parse import quote

import pytest
from click.testing import CliRunner

import xputriage
from tests.builders import night, nights, record
from tests.history.stores import TABLES, contents, history, listed, locked, sql
from tests.support import junit, write
from tests.support.postgres import PASSWORD, USER, free_port
from xputriage.cli import cli
from xputriage.history import add_history
from xputriage.history.listing import load_overview
from xputriage.history.store import open_store
from xputriage.options import Options
from xputriage.util.addresses import Server, parse_location

ODD_PASSWORD = "_Zq@:/?#%& '\"\\é=Xw_"


@pytest.fixture
def port(postgres_port):
    return postgres_port


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return write(tmp_path / "run/unit.xml", junit({"test_a": "ValueError: no", "test_b": None}))


def get_warning(server):
    """Check that the verdicts stand and that a listing fails, and return the warning."""
    for results, verdict in (("..", "pass"), ("A", "fail")):
        report = add_history(night(9, results), server)
        assert (report.verdict, report.history) == (verdict, None)
    with pytest.raises(xputriage.XputriageError):
        load_overview(server)
    return report.warnings[0].message


@contextmanager
def proxy_until(port, at):
    """Yield a way to the server on which nothing passes once the client has sent these bytes."""

    def carry(source, target):
        with suppress(OSError):
            while (data := source.recv(65536)) and not (source in clients and at in data):
                target.sendall(data)

    def serve():
        with suppress(OSError):
            while True:
                clients.append(listener.accept()[0])
                servers.append(socket.create_connection(("127.0.0.1", port)))
                for ends in ((clients[-1], servers[-1]), (servers[-1], clients[-1])):
                    threading.Thread(target=carry, args=ends, daemon=True).start()

    clients, servers = [], []
    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=serve, daemon=True).start()
        yield Server(f"postgresql://127.0.0.1:{listener.getsockname()[1]}/postgres")
        for connection in (listener, *clients, *servers):
            with suppress(OSError), connection:
                connection.shutdown(socket.SHUT_RDWR)


def test_both_stores_have_the_same_columns(server, file):
    nights(server, "A")
    nights(file, "A")
    for table in TABLES:
        query = (
            "SELECT column_name FROM information_schema.columns WHERE table_schema = 'xputriage'"
        )
        ours = sql(server, f"{query} AND table_name = '{table}' ORDER BY ordinal_position")
        assert ours == sql(file, f"SELECT name FROM pragma_table_info('{table}')")
    assert sql(server, "SELECT * FROM xputriage_format") == sql(file, "PRAGMA user_version")


def test_a_server_that_is_down_is_a_warning(server):
    message = get_warning(Server(f"postgresql://127.0.0.1:{free_port()}/postgres"))
    assert "cannot connect (Connection refused)" in message


@pytest.mark.slow
@pytest.mark.parametrize(
    ("at", "ending"),
    [
        (b"", "was not recorded."),
        (b"BEGIN", "was not recorded."),
        (b"INSERT INTO appearances", "was not recorded."),
        (b"COPY tests", "was not recorded."),
        (b"ORDER BY started", "was recorded, but not compared."),
    ],
)
def test_a_server_that_stops_answering_is_a_warning(server, port, monkeypatch, at, ending):
    nights(server, ".")
    with proxy_until(port, at) as slow, monkeypatch.context() as patch:
        patch.setenv("XPUTRIAGE_HISTORY_TIMEOUT", "1.5" if "but" in ending else "0.4")
        report = add_history(night(2, "A."), slow)
    assert (report.verdict, report.history) == ("fail", None)
    assert "did not finish within" in report.warnings[0].message
    assert report.warnings[0].message.endswith(ending)
    assert load_overview(server).totals["runs"] == 1 + ("but" in ending)


def test_a_runner_that_freezes_loses_the_lock(server, monkeypatch):
    nights(server, ".")
    monkeypatch.setenv("XPUTRIAGE_HISTORY_TIMEOUT", "1")
    with suppress(xputriage.XputriageError), open_store(server, "create"):
        monkeypatch.delenv("XPUTRIAGE_HISTORY_TIMEOUT")
        record(server, night(2, "A"))
    assert load_overview(server).totals["runs"] == 2


def test_a_listing_does_not_wait_for_a_writer(server):
    nights(server, "A")
    with locked(server):
        assert listed(server)["totals"]["runs"] == 1


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (
            "UPDATE xputriage_format SET version = 99",
            "newer xputriage wrote this history (format 99",
        ),
        ("DROP TABLE xputriage_format", "is not an xputriage history"),
    ],
)
def test_a_schema_that_cannot_be_used_is_left_alone(server, change, reason):
    nights(server, ".")
    sql(server, change)
    before = contents(server)
    assert reason in get_warning(server)
    assert contents(server) == before


def test_damage_costs_no_verdict(server):
    nights(server, ".")
    sql(server, "UPDATE results SET outcomes = substr(outcomes, 1, 4)")
    assert "is damaged" in add_history(night(2, "A"), server).warnings[0].message


def test_a_user_needs_only_a_schema_and_a_reader_only_to_select(server, port, monkeypatch):
    for user in ("owner", "reader"):
        sql(server, f"DROP ROLE IF EXISTS {user}", f"CREATE USER {user} PASSWORD '{PASSWORD}'")
    owner, reader = (Server(f"{server.url}?user={user}") for user in ("owner", "reader"))
    assert "Let the user create the schema" in get_warning(owner)
    sql(server, "CREATE SCHEMA xputriage AUTHORIZATION owner")
    nights(owner, "A")
    assert "permission denied" in get_warning(reader)
    sql(server, "GRANT USAGE ON SCHEMA xputriage TO reader")
    sql(server, "GRANT SELECT ON ALL TABLES IN SCHEMA xputriage TO reader")
    assert listed(reader.url)["totals"]["runs"] == 1


def test_a_wrong_password_or_database_is_told(server):
    assert "(password authentication failed for user)" in get_warning(
        Server(f"{server}?password=run")
    )
    assert "(database does not exist)" in get_warning(Server(f"{server}2"))


def test_without_psycopg_the_message_has_the_fix(server, monkeypatch):
    monkeypatch.setitem(sys.modules, "psycopg", None)
    # An earlier test may have imported it.
    monkeypatch.delitem(sys.modules, "xputriage.history.postgres", raising=False)
    assert "xputriage[postgres]" in get_warning(server)


@pytest.mark.parametrize(
    "address",
    ["postgres://odd:{0}@{1}/postgres", " postgresql://{1}/postgres?user=odd&password={0}\n"],
)
def test_an_address_works_wherever_a_file_does(server, port, run, monkeypatch, address):
    sql(server, "DROP ROLE IF EXISTS odd", f"CREATE USER odd SUPERUSER PASSWORD $${ODD_PASSWORD}$$")
    monkeypatch.delenv("PGPASSWORD")
    url = address.format(quote(ODD_PASSWORD, safe=""), f"127.0.0.1:{port}")
    assert xputriage.triage(run, history=url, commit="aaa").history.runs == 1
    write(run.parents[1] / "xputriage.yaml", f"history: {url.strip()}\n")
    assert "_Zq" not in collect_all_output("triage", run, "--commit", "bbb")
    assert listed()["totals"]["runs"] == 2
    assert "_Zq" not in repr(Options(history=url))


def collect_all_output(*args):
    """Run a command in the current folder. Return its output, and the files' names and text."""
    files = [f"-oout/r.{kind}" for kind in ("json", "html", "md", "xml", "csv")]
    words = [*map(str, args), *(files if args[0] == "triage" else ())]
    done = CliRunner().invoke(cli, words, env={"XPUTRIAGE_DEBUG": "1"})
    assert done.exit_code in (0, 2), done.output
    texts = [path.read_text(encoding="utf-8") for path in Path().glob("out/*")]
    return "\n".join([done.output, *texts, *map(str, Path().rglob("*"))])


@pytest.mark.parametrize(
    "address",
    [
        "postgresql://{user}:_ZqXw_@{host}/postgres",
        "postgresql://{user}:{right}@{host}/absent",
        "postgresql://{host}/postgres?password=_ZqXw_",
        "postgresql://{host}/postgres?pass%77ord=_ZqXw_&sslmode=wrong",
        "postgresql://{host}/postgres?password=_Zq&Xw_",
        "postgresql://{host}/postgres?password=_Zq&Xw_=1",
        "postgresql://{host}/postgres?pasword=_ZqXw_",
        "postgresql://{host}/postgres?sslmode=_ZqXw_",
        "postgresql://{host}/postgres?connect_timeout=_ZqXw_",
        "postgresql://{host}/postgres&password=_ZqXw_",
        "postgresql://{host}?password=_Zq@Xw_",
        "postgresql://{user};_ZqXw_@{host}/postgres",
        *(f"postgresql://{{user}}:_Zq{odd}Xw_@{{host}}/postgres" for odd in "@/?#% '\"\n\udcff"),
        "postgresql://{host}/postgres?sslmode=_Zq%0AXw_",
        "postgresql://{user}:_Zq%ffXw_@{host}/postgres",
        "postgresql://{user}:_Zq%00Xw_@{host}/postgres",
        "postgresql://{user}:12/_ZqXw_@{host}/postgres",
        "postgresql://{user}:_ZqXw_/postgres",
        "postgresql://{user}:_ZqXw_@[::1/postgres",
        "postgresql:/{user}:_ZqXw_@{host}/postgres",
        "postgresql//{user}:_ZqXw_@{host}/postgres",
        "postgresql+psycopg://{user}:_ZqXw_@{host}/postgres",
        "jdbc:postgresql://{host}/postgres?password=_ZqXw_",
        "'postgresql://{user}:_ZqXw_@{host}/postgres'",
        "mysql://{user}:_ZqXw_@{host}/postgres",
        "{user}:_ZqXw_@{host}/postgres",
        "host=127.0.0.1 password=_ZqXw_",
    ],
)
def test_no_part_of_a_password_reaches_any_output(server, port, run, address):
    url = address.format(user=USER, right=PASSWORD, host=f"127.0.0.1:{port}")
    text = collect_all_output("triage", run, "--history", url)
    assert "This run was not recorded" in text
    text += history(url, status=2)
    with pytest.raises(xputriage.XputriageError) as raised:
        load_overview(parse_location(url))
    text += "".join(traceback.format_exception(raised.value))
    assert ("_Zq" in text, "Xw_" in text) == (False, False), text


@pytest.mark.parametrize(
    "words",
    [
        "URL",
        "triage RUN URL",
        "triage RUN --baseline URL",
        "triage RUN --format=URL",
        "triage RUN --histroy=URL",
        "history cpy h.db URL",
        "history copy h.db h.db URL",
        "history test test_a URL",
        "history prune --keep URL",
    ],
)
def test_an_address_in_the_wrong_place_shows_no_password(run, words):
    url = "postgresql://me:_Zq '\\Xw_@127.0.0.1:1/db"
    text = collect_all_output(
        *(w.replace("URL", url).replace("RUN", str(run)) for w in words.split())
    )
    assert ("Error" in text, "_Zq" in text, "Xw_" in text) == (True, False, False), text


@pytest.mark.parametrize(
    "path", ["h.db", "C:\\ci\\job@2\\h.db", "c:/ci/h.db", "/ws/job@2/h.db", "postgres/h.db", "a:b"]
)
def test_a_path_is_no_address(path):
    assert not isinstance(parse_location(path), Server)
