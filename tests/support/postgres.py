"""Starts a real PostgreSQL that listens only on loopback."""

import os
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

USER, PASSWORD = "runner", "_ZqsecretXw_"


def programs():
    """Return the folder of the server's programs, or None. Debian keeps them off PATH."""
    candidates = [shutil.which("initdb"), *sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))]
    folders = (Path(value).resolve().parent for value in candidates if value and os.name == "posix")
    return next((folder for folder in folders if (folder / "postgres").exists()), None)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as holder:
        return holder.getsockname()[1]


@contextmanager
def running_server(durable=False, files=None):
    """Yield the port. Only a `durable` server waits for the disk, as a real one does.

    `files` has the names and texts of files for the server's data folder.
    """
    with tempfile.TemporaryDirectory(prefix="xputriage-postgres-") as scratch:
        folder, process_options = Path(scratch), {"cwd": scratch}
        (folder / "password").write_text(PASSWORD)
        if os.geteuid() == 0:
            # PostgreSQL refuses to run as root.
            process_options["user"] = "nobody"
            for path in (folder, folder / "password"):
                shutil.chown(path, "nobody")
        options = f"-D data -U {USER} -A scram-sha-256 --pwfile password -E UTF8 --no-locale -N"
        initdb = subprocess.run(
            [programs() / "initdb", *options.split()],
            capture_output=True,
            check=False,
            **process_options,
        )
        assert initdb.returncode == 0, initdb.stderr
        for name, text in (files or {}).items():
            path = folder / "data" / name
            path.write_text(text)
            path.chmod(0o600)
            if "user" in process_options:
                shutil.chown(path, process_options["user"])
        settings = ["listen_addresses=127.0.0.1", "unix_socket_directories=", f"fsync={durable}"]
        command = [programs() / "postgres", "-D", "data", *(f"--{value}" for value in settings)]
        # Another test may take the port first.
        for port in (free_port() for _ in range(5)):
            with (
                (folder / "log").open("w") as log,
                subprocess.Popen(
                    [*command, f"--port={port}"], stderr=log, **process_options
                ) as server,
            ):
                try:
                    if _wait_until_ready(server, folder / "data/postmaster.pid"):
                        yield port
                        return
                finally:
                    server.send_signal(signal.SIGQUIT)
        raise AssertionError((folder / "log").read_text())


def _wait_until_ready(server, status):
    while server.poll() is None:
        try:
            if status.read_text().split()[-1:] == ["ready"]:
                return True
        except FileNotFoundError:
            pass
        time.sleep(0.02)
    return False
