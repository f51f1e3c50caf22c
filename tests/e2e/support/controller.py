"""Runs `stackctl controller` with only the rights that `stackctl install` gives it."""

import json
import signal
import urllib.request

import yaml

from support.cluster import ApiError, Namespace
from support.objects import CRD, DEFINITION, GRAPH, POLICY, REVISION, SECRET
from support.waiting import wait_until

HOME = "stackctl-system"


def condition(stored, name="Ready"):
    """The condition if it is about the object's present generation, else {}."""
    for it in (stored or {}).get("status", {}).get("conditions", []):
        if it["type"] == name and it.get("observedGeneration") == stored["metadata"]["generation"]:
            return it
    return {}


def is_established(stored):
    conditions = (stored or {}).get("status", {}).get("conditions") or []
    return any(it["type"] == "Established" and it["status"] == "True" for it in conditions)


def install(cluster, stackctl):
    """Once for each cluster. Returns the controller's own namespace."""
    if not hasattr(cluster, "home"):
        cluster.home = Namespace(cluster, HOME)
        objects = list(yaml.safe_load_all(stackctl("install").stdout))
        assert "Warning" not in cluster.kubectl("apply", "--server-side", *objects)
        cluster.kubectl("wait", "--for=condition=Established", "crd", "--all")
    return cluster.home


def clear(cluster):
    """Removes all that a later test's controller would otherwise serve."""
    made = f"{cluster.path(CRD)}?labelSelector=kro.run/owned"
    kinds = [GRAPH, DEFINITION, POLICY, REVISION] + [
        f"{it['spec']['group']}/{it['spec']['versions'][0]['name']}/{it['spec']['names']['kind']}"
        for it in cluster.request("GET", made)["items"]
        if is_established(it)
    ]
    unheld = {"metadata": {"finalizers": None}}
    for kind in kinds:
        for it in cluster.request("GET", cluster.path(kind))["items"]:
            path = cluster.path(kind, it["metadata"]["name"], it["metadata"].get("namespace"))
            cluster.request("PATCH", path, unheld, "application/merge-patch+json")
            try:
                cluster.request("DELETE", path)
            except ApiError as error:
                if error.status != 404:
                    raise
    cluster.request("DELETE", made)
    cluster.request("DELETE", cluster.path(SECRET, None, HOME))
    cluster.request("DELETE", cluster.path("coordination.k8s.io/v1/Lease", None, HOME))
    wait_until(lambda: not cluster.request("GET", made)["items"], "the CRDs to go")


def serve(controller, namespace, *definitions):
    for it in definitions:
        namespace.put(it)
        stored = controller.wait_for_ready(namespace, DEFINITION, it["metadata"]["name"])
    return stored


class Controller:
    def __init__(self, stackctl, cluster, *arguments, kubeconfig=None):
        install(cluster, stackctl)
        kubeconfig = kubeconfig or cluster.kubeconfig(cluster.token_of(HOME, "stackctl"))
        self.process = stackctl.start(
            "controller", "--listen=127.0.0.1:0", *arguments, env={"KUBECONFIG": kubeconfig}
        )
        self.port = self.wait_for_log("started")["port"]

    @property
    def log(self):
        return [json.loads(line) for line in self.process.stderr.split("\n")[:-1]]

    def wait_for(self, check, what):
        """As wait_until(), but fails at once if the controller ends, and shows its log."""
        try:
            return wait_until(lambda: check() if self.process.running else self._died(), what)
        except AssertionError as error:
            raise AssertionError(f"{error}\n{self.process.stderr[-6000:]}") from None

    def _died(self):
        raise AssertionError("the controller has ended")

    def wait_for_log(self, message):
        def find():
            return next((it for it in self.log if it["message"] == message), None)

        return self.wait_for(find, f"the log to say {message}")

    def wait_for_ready(self, namespace, kind, name, status="True", saying=""):
        """Returns the object once its Ready condition is current, and as given."""
        last = {}

        def check():
            stored = last["stored"] = namespace.get(kind, name)
            ready = condition(stored)
            text = f"{ready.get('reason')} {ready.get('message')}"
            return ready.get("status") == status and saying in text and stored

        try:
            return self.wait_for(check, f"{name} to be Ready={status} {saying}")
        except AssertionError as error:
            raise AssertionError(f"{error}\n{(last.get('stored') or {}).get('status')}") from None

    def wait_until_gone(self, namespace, kind, name):
        self.wait_for(lambda: not namespace.get(kind, name), f"{name} to go")

    def fetch(self, path):
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with opener.open(f"http://127.0.0.1:{self.port}{path}") as reply:
            return reply.read().decode()

    def metric(self, prefix):
        """The sum of the samples whose name and labels begin so."""
        lines = self.fetch("/metrics").splitlines()
        return sum(float(line.split()[-1]) for line in lines if line.startswith(prefix))

    def wait_until_idle(self):
        self.wait_for(lambda: self.metric("stackctl_queue_depth") == 0, "the queue to drain")

    def stop(self):
        """An orderly end, after which the sanitizer looks for leaks."""
        if self.process.running:
            self.process.signal(signal.SIGTERM)
            self.process.wait()
