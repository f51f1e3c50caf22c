"""A real kube-apiserver and etcd on loopback, with no kubelet and none of the controllers."""

import base64
import http.client
import json
import os
import socket
import ssl
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import yaml

from support.binary import ROOT
from support.waiting import DEADLINE_SECONDS, wait_until

TOOLS = Path(os.environ.get("KUBEBUILDER_ASSETS") or ROOT / ".tools/kubernetes/bin").resolve()
WITNESS, ADMIN, READER = "witness", "admin", "reader"  # users, whose tokens are their names
TOKENS = (
    f"{WITNESS},{WITNESS},1,system:masters\n{ADMIN},{ADMIN},2,system:masters\n{READER},{READER},3\n"
)
AUDIT_POLICY = {
    "apiVersion": "audit.k8s.io/v1",
    "kind": "Policy",
    "omitStages": ["RequestReceived", "ResponseStarted"],
    "rules": [{"level": "None", "users": [WITNESS, "system:apiserver"]}, {"level": "Metadata"}],
}
EKS_TOKEN_PREFIX = "k8s-aws-v1."


class ApiError(AssertionError):
    def __init__(self, status, text):
        super().__init__(f"HTTP {status}: {text}")
        self.status, self.text = status, text


class EksAuthenticator(BaseHTTPRequestHandler):
    """Lets in a presigned GetCallerIdentity, as EKS does, and keeps its query for the test."""

    def do_POST(self):
        review = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        token, query = review["spec"]["token"], {}
        if token.startswith(EKS_TOKEN_PREFIX):
            url = base64.urlsafe_b64decode(token.removeprefix(EKS_TOKEN_PREFIX) + "==").decode()
            query = {name: values[0] for name, values in parse_qs(urlsplit(url).query).items()}
            self.server.queries.append(query)
        review["status"] = {
            "authenticated": "x-k8s-aws-id" in query.get("X-Amz-SignedHeaders", ""),
            "user": {"username": "eks", "groups": ["system:masters"]},
        }
        body = json.dumps(review).encode()
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


def free_ports(count):
    sockets = [socket.create_server(("127.0.0.1", 0)) for _ in range(count)]
    ports = [it.getsockname()[1] for it in sockets]
    for it in sockets:
        it.close()
    return ports


def kubeconfig_for(cluster, user):
    return {
        "apiVersion": "v1",
        "kind": "Config",
        "current-context": "test",
        "clusters": [{"name": "test", "cluster": cluster}],
        "users": [{"name": "test", "user": user}],
        "contexts": [{"name": "test", "context": {"cluster": "test", "user": "test"}}],
    }


class Cluster:
    def __init__(self, folder, *, audits=True):
        self.folder = folder
        self._audits = audits
        self._processes = {}
        self._resources = {}
        self._local = threading.local()
        self.port, self._etcd_port, self._peer_port = free_ports(3)
        self.url = f"https://127.0.0.1:{self.port}"
        self.ca_file = folder / "server.crt"
        self._authenticator = ThreadingHTTPServer(("127.0.0.1", 0), EksAuthenticator)
        self.eks_sign_ins = self._authenticator.queries = []
        threading.Thread(target=self._authenticator.serve_forever, daemon=True).start()

    def start(self):
        self._write_settings()
        etcd_url = f"http://127.0.0.1:{self._etcd_port}"
        self._spawn(
            "etcd",
            "--data-dir=etcd",
            f"--listen-client-urls={etcd_url}",
            f"--advertise-client-urls={etcd_url}",
            f"--listen-peer-urls=http://127.0.0.1:{self._peer_port}",
        )
        self.start_api_server()

    def _write_settings(self):
        self.make_certificate("server", "/CN=server", "-addext", "subjectAltName=IP:127.0.0.1")
        self.make_certificate("client", f"/CN={ADMIN}/O=system:masters")
        (self.folder / "tokens.csv").write_text(TOKENS)
        (self.folder / "audit.json").write_text(json.dumps(AUDIT_POLICY))
        webhook = {"server": f"http://127.0.0.1:{self._authenticator.server_address[1]}"}
        (self.folder / "webhook.json").write_text(json.dumps(kubeconfig_for(webhook, {})))
        self._witness_config = self.kubeconfig(WITNESS)

    def make_certificate(self, name, subject, *options):
        command = ["openssl", "req", "-x509", "-nodes", "-subj", subject, *options]
        command += ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:prime256v1"]
        command += ["-keyout", f"{name}.key", "-out", f"{name}.crt"]
        subprocess.run(command, cwd=self.folder, check=True, capture_output=True)

    def _spawn(self, program, *arguments):
        with (self.folder / f"{program}.log").open("a") as log:
            self._processes[program] = subprocess.Popen(
                [TOOLS / program, *arguments], cwd=self.folder, env={}, stdout=log, stderr=log
            )

    def start_api_server(self):
        audit = ["--audit-policy-file=audit.json", "--audit-log-path=audit.log"]
        self._spawn(
            "kube-apiserver",
            f"--etcd-servers=http://127.0.0.1:{self._etcd_port}",
            "--bind-address=127.0.0.1",
            "--advertise-address=127.0.0.1",
            f"--secure-port={self.port}",
            "--endpoint-reconciler-type=none",
            "--tls-cert-file=server.crt",
            "--tls-private-key-file=server.key",
            "--client-ca-file=client.crt",
            "--token-auth-file=tokens.csv",
            "--authentication-token-webhook-config-file=webhook.json",
            "--authorization-mode=RBAC",
            "--service-account-key-file=server.crt",
            "--service-account-signing-key-file=server.key",
            "--service-account-issuer=https://kubernetes.default.svc",
            "--service-cluster-ip-range=10.96.0.0/12",
            "--disable-admission-plugins=StorageObjectInUseProtection",  # nothing would lift it
            *(audit if self._audits else []),
        )
        wait_until(self._is_ready, "the API server")

    def _is_ready(self):
        for program, process in self._processes.items():
            assert process.poll() is None, (self.folder / f"{program}.log").read_text()[-3000:]
        try:
            self.request("GET", "/readyz")
            return self.request("GET", "/api/v1/namespaces/default")
        except (OSError, http.client.HTTPException, ApiError):
            return False

    def start_namespace_controller(self):
        self._spawn(
            "kube-controller-manager",
            f"--kubeconfig={self._witness_config}",
            "--controllers=namespace",
            "--leader-elect=false",
            "--secure-port=0",
        )

    @property
    def pids(self):
        return [process.pid for process in self._processes.values()]

    def kill(self, program):
        if process := self._processes.pop(program, None):
            process.kill()
            process.wait()

    def stop(self):
        for program in list(self._processes):
            self.kill(program)
        self._authenticator.shutdown()
        self._authenticator.server_close()

    @property
    def eks_endpoint(self):
        """For `cloud.eks_api_server`, so that this cluster stands in for a new EKS cluster."""
        return self.url, base64.b64encode(self.ca_file.read_bytes()).decode()

    def kubeconfig(self, token=ADMIN):
        """The path of a new kubeconfig."""
        cluster = {"server": self.url, "certificate-authority": str(self.ca_file)}
        path = self.folder / f"kubeconfig-{len(list(self.folder.glob('kubeconfig-*')))}"
        path.write_text(json.dumps(kubeconfig_for(cluster, {"token": token})))
        return path

    def token_of(self, namespace, account):
        path = self.path("v1/ServiceAccount", account, namespace) + "/token"
        return self.request("POST", path, {"spec": {}})["status"]["token"]

    def kubectl(self, *arguments, status=0):
        """Dict arguments are manifests, and become `-f -`."""
        documents = [it for it in arguments if isinstance(it, dict)]
        words = [str(it) for it in arguments if not isinstance(it, dict)]
        done = subprocess.run(
            [TOOLS / "kubectl", *words, *(["-f", "-"] if documents else [])],
            env={"KUBECONFIG": str(self._witness_config), "HOME": str(self.folder)},
            input=yaml.safe_dump_all(documents, sort_keys=False),
            capture_output=True,
            text=True,
            timeout=DEADLINE_SECONDS,
        )
        assert status in (None, done.returncode), done.stdout + done.stderr
        return done.stdout + done.stderr

    # Starting kubectl is dear, so tests look, and play other actors, through these.

    def _send(self, *request):
        if not hasattr(self._local, "connection"):
            context = ssl.create_default_context(cafile=self.ca_file)
            self._local.connection = http.client.HTTPSConnection(
                "127.0.0.1", self.port, context=context, timeout=DEADLINE_SECONDS
            )
        try:
            self._local.connection.request(*request)
            reply = self._local.connection.getresponse()
            return reply, reply.read().decode()
        except (OSError, http.client.HTTPException):
            self._local.connection.close()
            raise

    def request(self, method, path, body=None, content_type="application/json"):
        headers = {"Authorization": f"Bearer {WITNESS}", "Content-Type": content_type}
        request = (method, path, None if body is None else json.dumps(body), headers)
        try:
            reply, text = self._send(*request)
        except (OSError, http.client.HTTPException):  # the kept connection has been closed
            reply, text = self._send(*request)
        if reply.status >= 300:
            raise ApiError(reply.status, text)
        return json.loads(text) if "json" in reply.headers.get("Content-Type", "") else text

    def path(self, kind, name=None, namespace=None):
        """`kind` is API_VERSION/KIND, as "apps/v1/Deployment"."""
        api_version = kind.rpartition("/")[0]
        root = f"/apis/{api_version}" if "/" in api_version else f"/api/{api_version}"
        if kind not in self._resources:
            for it in self.request("GET", root)["resources"]:
                if "/" not in it["name"]:
                    self._resources[f"{api_version}/{it['kind']}"] = it
        if not (resource := self._resources.get(kind)):
            raise ApiError(404, f"{kind} is not served")
        scope = f"/namespaces/{namespace}" if namespace and resource["namespaced"] else ""
        return f"{root}{scope}/{resource['name']}" + (f"/{name}" if name else "")

    def version(self, kind):
        return self.request("GET", self.path(kind) + "?limit=1")["metadata"]["resourceVersion"]

    def states_since(self, kind, version):
        """Every state that the objects of a kind have had since version()."""
        path = f"{self.path(kind)}?watch=1&timeoutSeconds=1&resourceVersion={version}"
        _, text = self._send("GET", path, None, {"Authorization": f"Bearer {WITNESS}"})
        events = [json.loads(line) for line in text.splitlines()]
        assert all(it["type"] != "ERROR" for it in events), text
        return [it["object"] for it in events]

    def audit(self, start=0):
        """What everyone but the test itself has asked of the server, from entry `start` on."""
        lines = (self.folder / "audit.log").read_text().split("\n")[:-1]
        return [json.loads(line) for line in lines[start:]]


class Namespace:
    """One test's view of a cluster. A name is in this namespace unless its kind has none."""

    def __init__(self, cluster, name):
        self.cluster, self.name = cluster, name
        cluster.request("POST", "/api/v1/namespaces", {"metadata": {"name": name}})

    def kubectl(self, *arguments, **options):
        return self.cluster.kubectl("--namespace", self.name, *arguments, **options)

    def get(self, kind, name):
        """None if there is no such object."""
        try:
            return self.cluster.request("GET", self.cluster.path(kind, name, self.name))
        except ApiError as error:
            if error.status != 404:
                raise
            return None

    def list(self, kind):
        return self.cluster.request("GET", self.cluster.path(kind, None, self.name))["items"]

    def names(self, kind):
        return [it["metadata"]["name"] for it in self.list(kind)]

    def put(self, *manifests):
        """Creates or updates by server-side apply. Returns the last object."""
        for manifest in manifests:
            kind, name = (
                f"{manifest['apiVersion']}/{manifest['kind']}",
                manifest["metadata"]["name"],
            )
            path = self.cluster.path(kind, name, self.name) + "?fieldManager=test&force=true"
            stored = self.cluster.request("PATCH", path, manifest, "application/apply-patch+yaml")
        return stored

    def patch(self, kind, name, patch, subresource=""):
        path = self.cluster.path(kind, name, self.name) + subresource
        return self.cluster.request("PATCH", path, patch, "application/merge-patch+json")

    def delete(self, kind, name):
        self.cluster.request("DELETE", self.cluster.path(kind, name, self.name))


def writes_in(audit):
    """ "VERB RESOURCE/NAME" for each write among audit entries. A dry run is none."""
    return [
        f"{it['verb']} {it['objectRef']['resource']}/{it['objectRef'].get('name', '')}"
        for it in audit
        if it["verb"] in ("create", "update", "patch", "delete", "deletecollection")
        and "dryRun" not in it["requestURI"]
    ]
