"""Stands before a real API server, and does what that does only under load or in time."""

import contextlib
import json
import select
import socket
import ssl
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

from support.waiting import DEADLINE_SECONDS


def status(code, reason):
    return {"kind": "Status", "status": "Failure", "code": code, "reason": reason}


class Handler(BaseHTTPRequestHandler):
    def handle_any(self):
        relay = self.server
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        url = urlsplit(self.path)
        query = parse_qs(url.query)
        watched = (url.path, query["resourceVersion"][0]) if "watch" in query else None
        if watched and not relay.watchable.is_set():
            relay.expired.add(watched)
            relay.watchable.wait(DEADLINE_SECONDS)

        if self.headers["Authorization"] != f"Bearer {relay.accepted_token}":
            self.answer(401, status(401, "Unauthorized"))
        elif watched in relay.expired:
            self.answer(200, {"type": "ERROR", "object": status(410, "Expired")})
        elif relay.throttles(self.command, url.path):
            self.answer(429, status(429, "TooManyRequests"))
        else:
            with contextlib.suppress(OSError):  # either side may hang up
                self.forward(body, watched)

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = handle_any  # noqa: N815 (their names)

    def answer(self, code, document):
        self.send_response(code)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(document).encode() + b"\n")

    def forward(self, body, watched):
        relay = self.server
        headers = dict(self.headers) | {"Authorization": f"Bearer {relay.real_token}"}
        lines = [f"{self.command} {self.path} HTTP/1.0", *map(": ".join, headers.items()), "", ""]
        plain = socket.create_connection(("127.0.0.1", relay.cluster.port))
        with relay.tls.wrap_socket(plain, server_hostname="127.0.0.1") as upstream:
            upstream.sendall("\r\n".join(lines).encode() + body)
            upstream.settimeout(0.1)
            while not watched or relay.watchable.is_set():
                try:
                    data = upstream.recv(1 << 16)
                except TimeoutError:
                    if select.select([self.connection], [], [], 0)[0]:
                        return
                    continue
                if not data:
                    return
                if not watched or watched[0] not in relay.lagging:
                    self.wfile.write(data)

    def log_message(self, *_):
        pass


class Relay(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self, cluster, real_token):
        super().__init__(("127.0.0.1", 0), Handler)
        self.cluster, self.real_token = cluster, real_token
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.tls = ssl.create_default_context(cafile=cluster.ca_file)
        self.accepted_token = "first"
        self.throttles = lambda method, path: False
        # While this is clear, watches are cut off, and the versions that they go on from expire.
        self.watchable = threading.Event()
        self.watchable.set()
        self.expired = set()
        self.lagging = set()  # the paths whose watches stay open and tell nothing more
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()
