"""Drives tests/probes/client_probe.c, and scripts the servers that it talks to."""

import json
import subprocess
import tempfile

from cloud.server import Server
from cloud.wire import HttpReply
from support.binary import BINARY
from support.waiting import DEADLINE_SECONDS


class Probe:
    def __init__(self, environment, profile):
        self._stderr = tempfile.TemporaryFile("w+")  # noqa: SIM115 (closed by close())
        self.popen = subprocess.Popen(
            [BINARY.parent / "probes/client", *([profile] if profile else [])],
            env={name: str(value) for name, value in environment.items() if value is not None},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._stderr,
            text=True,
        )

    @property
    def trace(self):
        with open(f"/proc/self/fd/{self._stderr.fileno()}") as written:
            return written.read()

    def send(self, do, **arguments):
        print(json.dumps({"do": do, **arguments}), file=self.popen.stdin, flush=True)

    def receive(self):
        line = self.popen.stdout.readline()
        assert line, f"the probe ended:\n{self.trace}"
        return json.loads(line)

    def ask(self, do, **arguments):
        self.send(do, **arguments)
        return self.receive()

    def ok(self, do, **arguments):
        answer = self.ask(do, **arguments)
        assert "result" in answer, answer
        return answer["result"]

    def fails(self, kind, do, **arguments):
        answer = self.ask(do, **arguments)
        assert answer.get("error", {}).get("kind") == kind, answer
        return answer["error"]

    def close(self):
        """Fails on a sanitizer's report. A probe that the test has killed is let be."""
        was_killed = self.popen.returncode is not None
        self.popen.communicate(timeout=DEADLINE_SECONDS)
        trace = self.trace
        self._stderr.close()
        assert was_killed or self.popen.returncode == 0, trace


def call(service, operation, parameters=None, **options):
    """The arguments of the probe's `call`."""
    named = {"do": "call", "service": service, "operation": operation}
    return named | {"input": parameters or {}} | options


def reply(body="", status=200, headers=None):
    text = body if isinstance(body, str) else json.dumps(body)
    return HttpReply(status, headers or {}, text.encode())


class Scripted(Server):
    """Answers with each of `script` in turn, and then with its last for ever. An entry is a reply,
    an exception to raise, or a function of the request."""

    def __init__(self, script, tls=None):
        self.script = list(script)
        self.requests = []
        self.connections = 0
        self._tls = tls
        super().__init__(self._answer, 0)
        self.port = self.server_address[1]
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.port}"

    def get_request(self):
        connection, address = super().get_request()
        self.connections += 1
        if self._tls:
            connection = self._tls.wrap_socket(connection, server_side=True)
        return connection, address

    def _answer(self, request):
        self.requests.append(request)
        entry = self.script.pop(0) if len(self.script) > 1 else self.script[0]
        if isinstance(entry, Exception):
            raise entry
        return entry(request) if callable(entry) else entry
