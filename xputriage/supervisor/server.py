"""The other end of `recorder.link`: takes questions on loopback, from those with the token."""

import itertools
import json
import secrets
import socketserver
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from xputriage.support import limits

# Takes a number for the connection, and a question.
Answerer = Callable[[int, dict[str, Any]], dict[str, object]]
_LONGEST_QUESTION = 16 * limits.MIB


@contextmanager
def serving(answer: Answerer) -> Iterator[dict[str, object]]:
    """Yield what a recorder needs in order to ask."""
    token = secrets.token_hex(16)
    numbers = itertools.count()

    class Handler(socketserver.StreamRequestHandler):
        def handle(self) -> None:
            connection = next(numbers)
            with suppress(OSError):
                while question := _decoded(self.rfile.readline(_LONGEST_QUESTION), token):
                    self.wfile.write(json.dumps(answer(connection, question)).encode() + b"\n")

    class Server(socketserver.ThreadingTCPServer):
        daemon_threads, request_queue_size = True, 256

    with Server(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield {"port": server.server_address[1], "token": token}
        finally:
            server.shutdown()


def _decoded(line: bytes, token: str) -> dict[str, Any] | None:
    with suppress(ValueError, TypeError, RecursionError):
        question = json.loads(line)
        if isinstance(question, dict) and secrets.compare_digest(question.get("token", ""), token):
            return question
    return None
