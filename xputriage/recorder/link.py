"""The line to `xputriage run`, which has the rules and the probes: a question, then its answer."""

from __future__ import annotations

import socket
from json import loads
from typing import Any

from .journal import encode


class Link:
    def __init__(self, port: int, token: str) -> None:
        self._token = token
        self._socket = socket.create_connection(("127.0.0.1", port))
        self._socket.settimeout(None)
        self._answers = self._socket.makefile("rb")

    def ask(self, question: str, **facts: object) -> dict[str, Any]:
        """Return nothing if the line is dead."""
        try:
            line = encode({"token": self._token, "question": question, **facts}) + "\n"
            self._socket.sendall(line.encode())
            return dict(loads(self._answers.readline()))
        except (OSError, ValueError):
            return {}

    def close(self) -> None:
        self._answers.close()
        self._socket.close()
