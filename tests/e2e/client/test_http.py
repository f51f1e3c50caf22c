"""The HTTP layer: what it trusts, what it says about a failure, and its streams."""

import datetime
import ipaddress
import socket
import ssl
import threading

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from cloud.faults import DroppedReplyError
from support.probe import call, reply
from support.waiting import DEADLINE_SECONDS

LOOPBACK = x509.IPAddress(ipaddress.ip_address("127.0.0.1"))


class Certificate:
    """Self-signed, and so its own authority."""

    def __init__(self, path, name):
        key = ec.generate_private_key(ec.SECP256R1())
        subject = x509.Name.from_rfc4514_string(f"CN={path.name}")
        now, day = datetime.datetime.now(datetime.timezone.utc), datetime.timedelta(days=1)
        certificate = (
            x509.CertificateBuilder(subject, subject, key.public_key(), 1, now - day, now + day)
            .add_extension(x509.SubjectAlternativeName([name]), critical=False)
            .sign(key, hashes.SHA256())
        )
        pem = serialization.Encoding.PEM
        self.pem = certificate.public_bytes(pem).decode()
        self.key = key.private_bytes(
            pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
        ).decode()
        self.path = path
        path.write_text(self.pem + self.key)

    def context(self, client=None):
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(self.path)
        if client:
            context.verify_mode = ssl.CERT_REQUIRED
            context.load_verify_locations(cadata=client.pem)
        return context


def test_a_server_is_trusted_only_by_its_authority(probe, serve, tmp_path):
    ours, other = (Certificate(tmp_path / name, LOOPBACK) for name in ("ours", "other"))
    server = serve(reply("hello"), tls=ours.context())
    client = probe()

    assert client.ok("http", url=server.url, ca_pem=ours.pem)["body"] == "hello"
    assert client.ok("http", url=server.url, ca_file=str(ours.path))["status"] == 200
    assert client.ok("http", url=server.url, insecure=True)["status"] == 200
    # None of these may borrow a connection that is already open.
    assert "cannot trust" in client.fails("credentials", "http", url=server.url)["message"]
    client.fails("credentials", "http", url=server.url, ca_pem=other.pem)
    client.fails("credentials", "http", url=server.url, ca_file=str(other.path))
    client.fails("credentials", "http", url=server.url, ca_file=str(tmp_path / "missing"))
    assert len(server.requests) == 3


def test_a_file_of_authorities_is_read_again_once_it_changes(probe, serve, tmp_path):
    old, new = (Certificate(tmp_path / name, LOOPBACK) for name in ("old", "new"))
    bundle, client = tmp_path / "bundle", probe()

    def ask(certificate):
        url = serve(reply(), tls=certificate.context()).url
        return client.ask("http", url=url, ca_file=str(bundle))

    bundle.write_text(old.pem)
    assert "result" in ask(old)
    assert ask(new)["error"]["kind"] == "credentials"
    bundle.write_text(new.pem)
    assert "result" in ask(new)
    assert ask(old)["error"]["kind"] == "credentials"
    bundle.write_text("no certificate")
    assert ask(new)["error"]["kind"] == "credentials"


def test_an_earlier_session_does_not_outlast_its_authority(probe, serve, tmp_path):
    old, new = (Certificate(tmp_path / name, LOOPBACK) for name in ("old", "new"))
    server = serve(reply(), DroppedReplyError(), reply(), tls=old.context())
    bundle, client = tmp_path / "bundle", probe()

    bundle.write_text(old.pem)
    client.ok("http", url=server.url, ca_file=str(bundle))
    client.fails("uncertain", "http", url=server.url, ca_file=str(bundle))  # and so it hangs up
    bundle.write_text(new.pem)
    client.fails("credentials", "http", url=server.url, ca_file=str(bundle))


@pytest.mark.parametrize("variable", [None, "http_proxy", "ALL_PROXY"])
def test_the_authorities_of_a_server_do_not_vouch_for_a_proxy(variable, probe, serve, tmp_path):
    ours = Certificate(tmp_path / "ours", LOOPBACK)
    server, proxy = serve(reply()), serve(reply(), tls=ours.context())
    client = probe(**({variable: proxy.url} if variable else {}))
    route = {} if variable else {"proxy": proxy.url}

    client.fails("credentials", "http", url=server.url, ca_file=str(ours.path), **route)
    assert proxy.requests == []


def test_the_name_in_the_certificate_must_match(probe, serve, tmp_path):
    certificate = Certificate(tmp_path / "named", x509.DNSName("api.invalid"))
    server = serve(reply(), tls=certificate.context())
    client, trust = probe(), {"url": server.url, "ca_pem": certificate.pem}

    client.fails("credentials", "http", **trust)
    client.fails("credentials", "http", **trust, server_name="other.invalid")
    client.ok("http", **trust, server_name="api.invalid")
    assert [request.headers["Host"] for request in server.requests] == [f"127.0.0.1:{server.port}"]


def test_a_client_certificate_is_shown_only_when_given(probe, serve, tmp_path):
    theirs, ours = (Certificate(tmp_path / name, LOOPBACK) for name in ("theirs", "ours"))
    server = serve(reply(), tls=theirs.context(client=ours))
    client, trust = probe(), {"url": server.url, "ca_pem": theirs.pem}

    client.ok("http", **trust, certificate_pem=ours.pem, key_pem=ours.key)
    assert "error" in client.ask("http", **trust)
    assert len(server.requests) == 1


def test_aws_ca_bundle_is_honoured(probe, serve, tmp_path):
    certificate = Certificate(tmp_path / "bundle", LOOPBACK)
    server = serve(reply({"Keys": []}), tls=certificate.context())
    variables = {
        "AWS_ENDPOINT_URL": server.url,
        "AWS_REGION": "eu-west-1",
        "AWS_ACCESS_KEY_ID": "key",
        "AWS_SECRET_ACCESS_KEY": "secret",
    }

    refusal = probe(**variables).fails("credentials", **call("kms", "ListKeys"))
    assert "AWS_CA_BUNDLE" in refusal["hint"]
    probe(**variables, AWS_CA_BUNDLE=certificate.path).ok(**call("kms", "ListKeys"))


@pytest.mark.parametrize("method", ["POST", "GET"])
def test_a_request_on_a_reused_connection_is_never_resent(method, probe, serve):
    server = serve(reply(), DroppedReplyError(), reply())
    client = probe()
    client.ok("http", url=server.url)

    client.fails("uncertain", "http", url=server.url, method=method)
    assert [request.method for request in server.requests] == ["GET", method]


def test_connections_are_shared(probe, serve):
    server, client = serve(reply()), probe()
    for _ in range(5):
        client.ok("http", url=server.url)
    assert server.connections == 1


def test_a_failure_says_whether_anything_was_sent(probe, serve):
    done = threading.Event()
    silent = serve(lambda request: done.wait(DEADLINE_SECONDS) and reply())
    client = probe()

    client.fails("unavailable", "http", url="http://127.0.0.1:1")
    client.fails("uncertain", "http", url=silent.url, timeout_ms=1500)
    done.set()
    client.fails("uncertain", "http", url=serve(reply("x" * 101)).url, reply_limit=100)
    client.fails("invalid", "http", url="file:///dev/null")


def test_text_in_a_header_stays_text(probe, serve):
    server, client = serve(reply()), probe()
    for headers in ({"a": "1\r\nb: 2"}, {"a": "1\0"}, {"a: 1\r\nb": "2"}):
        client.fails("invalid", "http", url=server.url, headers=headers)
    client.ok("http", url=server.url, headers={"empty": ""})
    assert [request.headers["empty"] for request in server.requests] == [""]


def test_proxies_follow_the_environment_unless_told_otherwise(probe, serve):
    server, proxy = serve(reply("direct")), serve(reply("proxied"))
    client = probe(http_proxy=proxy.url)

    assert client.ok("http", url=server.url)["body"] == "proxied"
    assert client.ok("http", url=server.url, proxy="")["body"] == "direct"
    exempt = probe(http_proxy=proxy.url, NO_PROXY="127.0.0.1")
    assert exempt.ok("http", url=server.url)["body"] == "direct"


def test_a_proxy_that_refuses_is_named_as_the_cause(probe, serve):
    proxy = serve(reply(status=403))
    error = probe(https_proxy=proxy.url).fails("unavailable", "http", url="https://127.0.0.1:1/")
    assert "the proxy answered with status" in error["message"]


def test_the_trace_keeps_secrets(probe, serve):
    server, client = serve(reply("hush")), probe()
    url = f"http://user:hush@127.0.0.1:{server.port}/path?signature=hush"

    client.ok("http", url=url, method="PUT", headers={"authorization": "hush"}, body="hush")
    assert client.trace.startswith(f"PUT /path at 127.0.0.1:{server.port}: 200 after ")
    assert "hush" not in client.trace


@pytest.fixture
def open_stream(probe):
    """Gives a probe that reads a stream, and the socket that feeds it."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        client = probe()
        client.send("stream", url=f"http://127.0.0.1:{listener.getsockname()[1]}", reply_limit=20)
        feed, _ = listener.accept()
        with feed:
            feed.recv(65536)
            feed.sendall(b"HTTP/1.1 200 OK\r\nConnection: close\r\n\r\n")
            assert client.receive() == {"result": 200}
            yield client, feed


def test_a_stream_gives_lines_as_they_come(open_stream):
    client, feed = open_stream
    feed.sendall(b"one\r\n\ntw")
    assert [client.ok("line"), client.ok("line")] == ["one", ""]
    feed.sendall(b"o\nlast")
    assert client.ok("line") == "two"
    feed.shutdown(socket.SHUT_WR)
    assert [client.ok("line"), client.ok("line")] == ["last", None]


def test_a_stream_refuses_an_endless_line(open_stream):
    client, feed = open_stream
    feed.sendall(b"x" * 21)
    client.fails("uncertain", "line")


def test_cancelling_wakes_the_reader_and_hangs_up(open_stream):
    client, feed = open_stream
    read, _ = client.ok("together", commands=[{"do": "line"}, {"do": "cancel"}])
    assert read["error"]["kind"] == "cancelled"
    assert feed.recv(1) == b""
