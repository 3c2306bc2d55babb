"""Serves a repository's known failures on loopback, as GitHub's API would."""

import json
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit


@contextmanager
def serving(repository: str, issues: dict[int, tuple[str, str]]) -> Iterator[str]:
    """Yield the API's address. `issues` maps a number to a label and a body."""
    path = f"/repos/{repository}/issues"

    def issue(number: int) -> dict:
        label, body = issues[number]
        return {"number": number, "state": "open", "labels": [{"name": label}], "body": body}

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            url = urlsplit(self.path)
            labels = parse_qs(url.query).get("labels", [])
            answers: dict[str, object] = {f"{path}/{number}": issue(number) for number in issues}
            answers[path] = [issue(number) for number in issues if issues[number][0] in labels]
            body = json.dumps(answers.get(url.path, {"message": "Not Found"})).encode()
            self.send_response(200 if url.path in answers else 404)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_: object) -> None:
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
