"""A corrector for Plumbline's `http` corrector, in the standard library alone. Put your own method in `correct`.

Run it as `python3 corrector.py [PORT]`. If CORRECTOR_TOKEN is set, it asks for that bearer token.
"""

import hmac
import json
import os
import sys
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NotRequired, TypedDict

VERSION = "example-1"


class Fix(TypedDict):
    start: int
    end: int
    replacement: str


class Span(TypedDict):
    start: int
    end: int
    fix: NotRequired[Fix]


def correct(response: str, spans: list[Span]) -> str:
    """Put in the source's value where the detector found one, and mark the other false words."""
    # Offsets count code points, as Python does. Going backwards keeps the earlier ones valid.
    for span in reversed(spans):
        fix = span.get("fix") or Fix(start=span["end"], end=span["end"], replacement=" [not in the sources]")
        response = response[: fix["start"]] + fix["replacement"] + response[fix["end"] :]
    return response


class Handler(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        token = os.environ.get("CORRECTOR_TOKEN")
        if token and not hmac.compare_digest(
            self.headers.get("Authorization", "").encode(), f"Bearer {token}".encode()
        ):
            self.send_error(HTTPStatus.UNAUTHORIZED)
            return
        try:
            request = json.loads(body)
            response, spans = request["event"]["response"], request["result"]["spans"] or []
        except (ValueError, KeyError, TypeError):
            self.send_error(HTTPStatus.BAD_REQUEST, 'expected {"event", "result"}')
            return
        reply = json.dumps({"corrected": correct(response, spans), "version": VERSION}).encode()
        self.send_response(HTTPStatus.OK)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(reply)))
        self.end_headers()
        self.wfile.write(reply)


if __name__ == "__main__":
    with ThreadingHTTPServer(("127.0.0.1", int(sys.argv[1]) if len(sys.argv) > 1 else 8490), Handler) as server:
        print(f"http://127.0.0.1:{server.server_port}/correct", flush=True)
        server.serve_forever()
