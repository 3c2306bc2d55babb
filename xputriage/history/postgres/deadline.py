"""Bounds the time spent on a server, whatever it does. Its own time limits need it to be alive."""

import socket
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait
from contextlib import contextmanager, suppress
from typing import TypeVar

_Value = TypeVar("_Value")


class Deadline:
    def __init__(self, seconds: float) -> None:
        self._end = time.monotonic() + seconds
        self.has_struck = False

    @property
    def left(self) -> float:
        return max(self._end - time.monotonic(), 0)

    def call(self, function: Callable[[], _Value]) -> _Value:
        """Nothing can interrupt the look-up of a host's name, so a thread is left to it."""
        future: Future[_Value] = Future()

        def work() -> None:
            try:
                future.set_result(function())
            except Exception as error:
                future.set_exception(error)

        threading.Thread(target=work, daemon=True).start()
        if not wait([future], self.left).done:
            self.has_struck = True
            raise TimeoutError
        return future.result()

    @contextmanager
    def cutting(self, descriptor: int) -> Iterator[None]:
        """Shut a socket down when the time is up, which fails whatever waits on it."""
        # A copy, as the number may be another file's once libpq has closed its own.
        with socket.socket(fileno=socket.dup(descriptor)) as line:

            def cut() -> None:
                self.has_struck = True
                with suppress(OSError):
                    line.shutdown(socket.SHUT_RDWR)

            timer = threading.Timer(self.left, cut)
            timer.daemon = True
            timer.start()
            try:
                yield
            finally:
                timer.cancel()
                timer.join()
