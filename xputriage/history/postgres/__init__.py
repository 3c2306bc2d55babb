"""The history store on a PostgreSQL server, through the optional psycopg."""

from contextlib import AbstractContextManager

from xputriage.history.database import Access, Database, HistoryError
from xputriage.support.addresses import Server


def connect_if_installed(
    server: Server, access: Access, seconds: float
) -> AbstractContextManager[Database]:
    if server.place is None:
        raise malformed()
    try:
        import psycopg  # noqa: F401
    except ImportError:
        raise HistoryError(
            server,
            "needs psycopg. Install xputriage with its extra, as 'xputriage[postgres]', "
            "or run: pip install 'psycopg[binary]'.",
        ) from None
    from xputriage.history.postgres.connection import connect

    return connect(server, access, seconds)


def malformed() -> HistoryError:
    """No part of such an address is shown, as any part could be of the password."""
    return HistoryError(
        Server(""),
        "not a usable address. Write postgresql://USER@HOST:PORT/DATABASE with libpq's "
        "parameters, and put the password in PGPASSWORD or percent-encode it (@ is %40).",
    )
