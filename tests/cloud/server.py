"""HTTP/1.1 with keep-alive on loopback, a thread for each connection."""

import socketserver
import threading
from contextlib import contextmanager
from http import HTTPStatus

from botocore.awsrequest import HeadersDict

from cloud.faults import DroppedReplyError
from cloud.wire import HttpRequest

HOP_BY_HOP = {"content-length", "connection", "transfer-encoding", "status"}


class Connection(socketserver.StreamRequestHandler):
    disable_nagle_algorithm = True

    def handle(self):
        try:
            while request := self.read_request():
                with self.server.answering():
                    reply = self.server.answer(request)
                self.write_reply(request, reply)
        except (DroppedReplyError, ConnectionError):
            return

    def read_request(self):
        start = self.rfile.readline().decode("latin-1").split()
        if len(start) != 3:
            return None
        headers = HeadersDict()
        while line := self.rfile.readline().decode("latin-1").strip():
            name, _, value = line.partition(":")
            headers[name] = value.strip()
        if headers.pop("Expect", None):
            self.wfile.write(b"HTTP/1.1 100 Continue\r\n\r\n")
        length = int(headers.get("Content-Length", 0))
        body = self.rfile.read(length)
        if len(body) < length:
            return None
        path, _, query = start[1].partition("?")
        return HttpRequest(start[0], path, query, headers, body)

    def write_reply(self, request, reply):
        lines = [f"HTTP/1.1 {reply.status} {HTTPStatus(reply.status).phrase}"]
        lines += [f"{k}: {v}" for k, v in reply.headers.items() if k.lower() not in HOP_BY_HOP]
        is_head = request.method == "HEAD"
        length = reply.headers.get("Content-Length", 0) if is_head else len(reply.body)
        head = "\r\n".join([*lines, f"Content-Length: {length}", "", ""])
        self.wfile.write(head.encode("latin-1") + (b"" if is_head else reply.body))


class Server(socketserver.ThreadingTCPServer):
    allow_reuse_address = True
    daemon_threads = True
    request_queue_size = 256

    def __init__(self, answer, port):
        super().__init__(("127.0.0.1", port), Connection)
        self.answer = answer
        self._unanswered = 0
        self._changed = threading.Condition()
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    @contextmanager
    def answering(self):
        self._count(+1)
        try:
            yield
        finally:
            self._count(-1)

    def _count(self, change):
        with self._changed:
            self._unanswered += change
            self._changed.notify_all()

    def wait_until_idle(self):
        with self._changed:
            self._changed.wait_for(lambda: self._unanswered == 0)

    def stop(self):
        self.shutdown()
        self.server_close()
